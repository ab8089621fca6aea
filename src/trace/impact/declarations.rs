//! A bound model as named declarations, each a list of lines that hold its whole meaning and none of its layout.
//!
//! Structures are taken apart field by field, so that one that gains a field fails to compile here.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::effect::Effect;
use super::notation::{Notation, exact, quoted};
use crate::base::diagnostic::Sources;
use crate::base::ids::TiSlice;
use crate::machine::Machine;
use crate::model::{
    Actor, Attribute, ChoiceKind, Class, Collection, DefaultRule, Domain, Extension, Flow, Input, Interrupt, Model,
    Param, Pool, Profile, Requirement, RequirementId, Setting, Shape, Statement, StatementKind, Step, StepId,
    ThinkTime, TimeLimit, Values, Variable, VariableId, Variation, Workload, statements,
};

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub text: String,
    /// What it means if this line comes, goes or moves.
    pub effect: Effect,
    /// The steps that it is, governs or follows.
    pub steps: Vec<StepId>,
    pub requirements: Vec<RequirementId>,
    /// The declarations that it depends on or, in a profile, sets.
    pub names: BTreeSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct DeclarationKey {
    /// As a reader is told it, such as `use case`.
    kind: &'static str,
    /// It is empty where a model has only one of the kind.
    pub name: String,
}

impl DeclarationKey {
    pub(super) fn title(&self) -> String {
        if self.kind == "flow" { self.name.clone() } else { format!("{} {}", self.kind, self.name).trim_end().into() }
    }

    /// Whether expressions and steps can name it.
    pub(super) fn is_referred_to_by_name(&self) -> bool {
        matches!(self.kind, "param" | "data" | "pool" | "class")
    }

    pub(super) fn sets_params(&self) -> bool {
        matches!(self.kind, "profile" | "settings")
    }
}

pub(super) type Declarations = BTreeMap<DeclarationKey, Vec<Line>>;

struct Writer<'m> {
    notation: Notation<'m>,
    /// What to call each step.
    texts: &'m TiSlice<StepId, &'m str>,
    declarations: Declarations,
    current: DeclarationKey,
    /// Whether a use can depend on the current declaration.
    used: bool,
}

/// `texts` gives each step's, so that a reworded step can go by its new one.
pub(super) fn declarations_of(machine: &Machine, sources: &Sources, texts: &TiSlice<StepId, &str>) -> Declarations {
    let notation = Notation { model: &machine.model, sources, named: Default::default() };
    let mut writer =
        Writer { notation, texts, declarations: Declarations::new(), current: Default::default(), used: true };
    writer.model(machine);
    let mut open: Vec<_> = machine.model.interrupts.iter().map(|it| it.flow).chain([machine.model.entry]).collect();
    let mut called = BTreeSet::from_iter(open.iter().copied());
    while let Some(flow) = open.pop() {
        for statement in machine.model.flows[flow].statements() {
            if let StatementKind::Call { flow, .. } = statement.kind
                && called.insert(flow)
            {
                open.push(flow);
            }
        }
    }
    for (id, flow) in machine.model.flows.iter_enumerated() {
        writer.begin(if flow.is_session { "flow" } else { "use case" }, &flow.name, called.contains(&id));
        writer.flow(flow, machine.model.interrupt_of(id));
    }
    writer.declarations
}

impl<'m> Writer<'m> {
    /// The lines that follow belong to this declaration.
    fn begin(&mut self, kind: &'static str, name: &str, used: bool) -> &mut Self {
        self.current = DeclarationKey { kind, name: name.into() };
        self.used = used;
        self
    }

    /// The line depends on all that the notation has named since the line before.
    fn line(&mut self, effect: Effect, text: String) -> &mut Line {
        let effect = if self.used { effect } else { Effect::Links };
        let lines = self.declarations.entry(self.current.clone()).or_default();
        lines.push_mut(Line { text, effect, steps: vec![], requirements: vec![], names: self.notation.named.take() })
    }

    /// A line on which uses depend.
    fn rule(&mut self, text: String) -> &mut Line {
        self.line(Effect::Behaviour, text)
    }

    /// For a declaration whose order of lines means nothing.
    fn sort_lines(&mut self) {
        if let Some(lines) = self.declarations.get_mut(&self.current) {
            lines.sort_by(|a, b| a.text.cmp(&b.text));
        }
    }

    /// All but its flows.
    fn model(&mut self, machine: &'m Machine) {
        let model = &*machine.model;
        let Model {
            name,
            actors,
            requirements,
            params,
            settings,
            pools,
            invariants,
            entry,
            steps,
            defaults,
            workloads,
            // These have a method each.
            profiles: _,
            variables: _,
            classes: _,
            attributes: _,
            family: _,
            // These are written where flows use them.
            symbols: _,
            flows: _,
            states: _,
            choices: _,
            branches: _,
            interrupts: _,
            // These follow from the flows.
            lanes: _,
            doubles: _,
        } = model;
        self.begin("model", "", true).line(Effect::Links, format!("is called {name}"));
        self.rule(format!("a use runs {}", model.flows[*entry].name));
        for (id, Actor { name, class, span: _ }) in actors.iter_enumerated() {
            let class = class.as_ref().map(|class| format!(" as {class}")).unwrap_or_default();
            let own = steps.keys().filter(|&step| steps[step].actor == id).collect();
            self.begin("actor", name, true).line(Effect::Links, format!("{name}{class}")).steps = own;
        }
        for (index, Requirement { id, source, text, span: _ }) in requirements.iter_enumerated() {
            self.begin("requirement", id, true).line(Effect::Wording, text.clone()).requirements = vec![index];
            if let Some(source) = source {
                self.line(Effect::Links, format!("from {source:?}")).requirements = vec![index];
            }
        }
        for Param { name, value, shape, span: _ } in params {
            self.begin("param", name, true);
            self.rule(format!("{name} = {}", self.notation.expr(value, *shape)));
        }
        self.begin("settings", "", true).settings(settings);
        self.profiles(machine);
        self.data_and_classes();
        self.pools(pools);
        self.begin("invariants", "", true);
        for invariant in invariants {
            self.rule(self.notation.condition(invariant));
        }
        self.sort_lines();
        self.begin("defaults", "", true);
        for DefaultRule { ignore, text } in defaults {
            self.rule(format!("{}: {text}", if *ignore { "ignore" } else { "inconclusive" }));
        }
        self.order_of_interrupts();
        self.family(machine);
        for workload in workloads {
            self.workload(workload);
        }
    }

    fn pools(&mut self, pools: impl IntoIterator<Item = &'m Pool>) {
        let model = self.notation.model;
        for Pool { name, partitions, percentages: _, span: _ } in pools {
            self.begin("pool", name, true);
            for partition in partitions {
                self.rule(self.notation.partition(partition));
                // Uses depend on a column's values, and not on where they stand.
                if let Values::Column { file, heading, values: _ } = &partition.values {
                    let name = &model.symbols[partition.symbol];
                    self.line(Effect::Links, format!("{name}: column({}, {})", quoted(file), quoted(heading)));
                }
            }
        }
    }

    /// Among certain interrupts of one priority the first is taken, so here the order of declarations does count.
    fn order_of_interrupts(&mut self) {
        let model = self.notation.model;
        let mut ranks = BTreeMap::<i64, Vec<&Flow>>::new();
        for interrupt in model.interrupts.iter().filter(|it| it.branch.weight.is_none()) {
            ranks.entry(interrupt.priority).or_default().push(&model.flows[interrupt.flow]);
        }
        self.begin("order of interrupts", "", true);
        for flows in ranks.into_values().filter(|flows| flows.len() > 1) {
            let names: Vec<_> = flows.iter().map(|flow| flow.name.as_str()).collect();
            self.rule(names.join(", then ")).steps = flows.iter().flat_map(|flow| steps_in(&flow.body)).collect();
        }
    }

    fn interrupt(&mut self, interrupt: &Interrupt) {
        let Interrupt { flow, branch, is_rate, priority, during, id: _, position: _, comes: _, span: _ } = interrupt;
        let flows = &self.notation.model.flows;
        let steps = steps_in(&flows[*flow].body);
        self.rule(format!("interrupts:{}", self.notation.coming(branch, *is_rate))).steps = steps.clone();
        if *priority != 0 {
            self.rule(format!("priority: {priority}")).steps = steps.clone();
        }
        for name in BTreeSet::from_iter(during.iter().map(|&scope| &flows[scope].name)) {
            self.rule(format!("during: {name}")).steps = steps.clone();
        }
    }

    fn settings(&mut self, settings: &[Setting]) {
        let params = &self.notation.model.params;
        // Of two settings of one param the later wins, and the sort keeps their order.
        let mut settings: Vec<&Setting> = settings.iter().collect();
        settings.sort_by_key(|setting| &params[setting.param].name);
        for Setting { param, value, text: _ } in settings {
            let param = &params[*param];
            self.rule(format!("{} = {}", self.notation.name(&param.name), self.notation.expr(value, param.shape)));
        }
    }

    fn profiles(&mut self, machine: &Machine) {
        let profiles = &machine.model.profiles;
        // Where one profile is chosen, no use depends on the shares.
        let share_effect = if machine.binding.profile.is_some() { Effect::Links } else { Effect::Behaviour };
        for (id, Profile { name, share, settings }) in profiles.iter().enumerate() {
            let is_drawn = machine.bound_profiles.iter().any(|bound_profile| bound_profile.profile == Some(id));
            self.begin("profile", name, is_drawn);
            self.line(share_effect, share.map_or("no share".into(), |share| format!("share {}", exact(&share))));
            self.settings(settings);
        }
        self.begin("population", "", true);
        for id in machine.bound_profiles.iter().filter_map(|bound_profile| bound_profile.profile) {
            self.rule(profiles[id].name.clone());
        }
        self.sort_lines();
    }

    fn data_and_classes(&mut self) {
        let Model { variables, classes, attributes, .. } = self.notation.model;
        let mut of_objects: BTreeSet<VariableId> =
            attributes.iter().flat_map(|attribute| attribute.variables.iter().copied()).collect();
        for (_, collection) in self.notation.model.collections() {
            of_objects.extend(collection.exists.iter().chain([&collection.count]));
        }
        for (id, variable) in variables.iter_enumerated() {
            if variable.flow.is_none() && !of_objects.contains(&id) {
                self.begin("data", &variable.name, true);
                self.rule(self.notation.declaration(variable));
            }
        }
        for Class { name, objects, collection } in classes {
            self.begin("class", name, true);
            self.rule(match collection {
                Some(Collection { capacity, exists: _, count: _ }) => {
                    format!("up to {}", self.notation.number(capacity))
                }
                None => self.notation.symbols(objects).join(", "),
            });
        }
        for Attribute { class, variables: own, name } in attributes {
            self.begin("class", &classes[*class].name, true);
            // Every object has it alike.
            self.rule(self.notation.declaration(&Variable { name: name.clone(), ..variables[own[0]].clone() }));
        }
    }

    /// Uses depend only on the variants that the product has.
    fn family(&mut self, machine: &Machine) {
        let family = &machine.model.family;
        for Variation { name, variants, least, most, span: _ } in &family.variations {
            let names = &family.variants[variants.range()];
            self.begin("variation", name, true).line(Effect::Links, format!("{least}..{most}: {}", names.join(", ")));
            for variant in variants.clone().filter(|&variant| machine.product.has[variant]) {
                self.rule(format!("the product has {}", family.variants[variant]));
            }
        }
        self.begin("rules", "", false);
        for rule in &family.rules {
            self.rule(family.rule_text(rule));
        }
    }

    /// It says how to load the system, so no claim about uses depends on it.
    fn workload(&mut self, workload: &Workload) {
        let Workload { flow, setup, users, duration, think_time, ramp_up, start_delay, dependability, limits, span: _ } =
            workload;
        let model = self.notation.model;
        self.begin("workload", &model.flows[*flow].name, false);
        self.rule(format!("users {}", self.notation.number(users)));
        for &flow in setup {
            self.rule(format!("setup {}", model.flows[flow].name));
        }
        let numbers = [
            ("duration", duration),
            ("ramp up", ramp_up),
            ("start delay", start_delay),
            ("dependability", dependability),
        ];
        for (name, value) in numbers {
            self.rule(format!("{name} {}", exact(value)));
        }
        self.rule(match think_time {
            ThinkTime::Fixed(seconds) => format!("think time {}", exact(seconds)),
            ThinkTime::Drawn(kind, all) => {
                format!("think time {}({})", kind.name(), all.iter().map(exact).collect::<Vec<_>>().join(", "))
            }
        });
        for TimeLimit { share, low, high, steps } in limits {
            let measure = share.map_or("average".into(), |share| format!("percentage {}", exact(&share)));
            let of = steps.first().map(|&step| format!(": {}", self.texts[step])).unwrap_or_default();
            self.rule(format!("{measure} {}..{}{of}", exact(low), exact(high)));
        }
    }

    fn flow(&mut self, flow: &'m Flow, interrupt: Option<&Interrupt>) {
        let Flow { goal, preconditions, postconditions, inputs, locals, body, extensions, .. } = flow;
        // A use case that comes or goes shows as a change, even if it is empty.
        self.rule("begins".into());
        if let Some(goal) = goal {
            self.line(Effect::Links, format!("goal: {goal}"));
        }
        if let Some(interrupt) = interrupt {
            self.interrupt(interrupt);
        }
        for (keyword, conditions) in [("precondition", preconditions), ("postcondition", postconditions)] {
            for condition in conditions {
                self.rule(format!("{keyword}: {}", self.notation.condition(condition))).steps = steps_in(body);
            }
        }
        self.own_variables(inputs, locals);
        let labels = self.labels(flow);
        self.block(body, &labels);
        for (index, Extension { branch, taken_at: _ }) in extensions.iter().enumerate() {
            let mut sites = String::new();
            for statement in flow.statements() {
                for (word, site) in [("instead of", &statement.instead), ("after", &statement.after)] {
                    if site.as_ref().is_some_and(|site| site.extensions.contains(&index)) {
                        sites += &format!(", {word} {}", labels[&statement.index]);
                    }
                }
            }
            self.rule(format!("extension{}{sites}", self.notation.branch(branch))).steps = steps_in(&branch.body);
            self.block(&branch.body, &labels);
        }
    }

    /// The order of inputs and of locals means nothing.
    fn own_variables(&mut self, inputs: &[Input], locals: &[VariableId]) {
        let variables = &self.notation.model.variables;
        // Where an extension was taken follows from the flow itself.
        let mut own: Vec<VariableId> =
            locals.iter().copied().filter(|&id| !matches!(variables[id].domain, Domain::Site(_))).collect();
        own.sort_by_key(|&id| &variables[id].name);
        for id in own {
            self.rule(match inputs.iter().find(|input| input.variable == id) {
                Some(Input { default, variable: _ }) => {
                    let input = Variable { initial: default.clone(), ..variables[id].clone() };
                    format!("input {}", self.notation.declaration(&input))
                }
                None => format!("local {}", self.notation.declaration(&variables[id])),
            });
        }
    }

    /// A name for each statement that is jumped to or has extensions, which no change of numbers moves.
    fn labels(&self, flow: &Flow) -> HashMap<usize, String> {
        let target = |it: &Statement| if let StatementKind::Goto(target) = it.kind { Some(target) } else { None };
        let targets: BTreeSet<usize> = flow.statements().filter_map(target).collect();
        let (mut labels, mut seen) = (HashMap::new(), HashMap::new());
        for statement in flow.statements() {
            let head = self.head(statement);
            let nth = seen.entry(head.clone()).and_modify(|nth| *nth += 1).or_insert(1);
            if targets.contains(&statement.index) || statement.instead.is_some() || statement.after.is_some() {
                labels.insert(
                    statement.index,
                    if *nth == 1 { format!("«{head}»") } else { format!("«{head}» no. {nth}") },
                );
            }
        }
        labels
    }

    /// A statement without its expressions.
    fn head(&self, statement: &Statement) -> String {
        let model = self.notation.model;
        match &statement.kind {
            StatementKind::Step(step) => {
                let kind = &model.steps[step.kind];
                let to = kind.to.map(|to| format!(" to {}", model.actors[to].name)).unwrap_or_default();
                format!("{}{to}: {}", model.actors[kind.actor].name, self.texts[step.kind])
            }
            StatementKind::Set { .. } => "set".into(),
            StatementKind::If { .. } => "if".into(),
            StatementKind::Choose { choice, .. } => match model.choices[*choice].kind {
                ChoiceKind::Vary(variation) => format!("vary {}", model.family.variations[variation].name),
                _ => "either".into(),
            },
            StatementKind::Repeat(_) => "repeat".into(),
            StatementKind::Parallel { .. } => "parallel".into(),
            StatementKind::Call { flow, tries, arguments: _ } => {
                format!("{} {}", if *tries { "try" } else { "do" }, model.flows[*flow].name)
            }
            StatementKind::New { class, target: _ } => format!("new {}", model.classes[*class].name),
            StatementKind::Delete { .. } => "delete".into(),
            StatementKind::State(state) => format!("state {}", model.states[*state].name),
            StatementKind::Goto(_) => "goto".into(),
            StatementKind::Covers(_) => "covers".into(),
            StatementKind::Leave(leave) => format!("{leave:?}").to_lowercase(),
        }
    }

    fn block(&mut self, block: &[Statement], labels: &HashMap<usize, String>) {
        let model = self.notation.model;
        // The step that a line with no step of its own is laid to.
        let mut latest = None;
        for statement in block {
            let head = self.head(statement);
            match &statement.kind {
                StatementKind::Step(step) => {
                    latest = Some(step.kind);
                    self.step(&head, step);
                }
                StatementKind::Set { target, value } => {
                    let shape = self.notation.shape(target).unwrap_or(Shape::Number);
                    let target = self.notation.expr(target, shape);
                    let value = self.notation.expr(value, shape);
                    self.rule(format!("set {target} = {value}")).steps.extend(latest);
                }
                StatementKind::If { arms, otherwise } => {
                    for (index, (condition, body)) in arms.iter().enumerate() {
                        let keyword = if index == 0 { "if" } else { "else if" };
                        self.arm(format!("{keyword} {}", self.notation.condition(condition)), body, labels);
                    }
                    if !otherwise.is_empty() {
                        self.arm("else".into(), otherwise, labels);
                    }
                }
                StatementKind::Choose { branches, .. } => {
                    for (index, branch) in branches.iter().enumerate() {
                        let keyword = if index == 0 { &head } else { "or" };
                        self.arm(format!("{keyword}{}", self.notation.branch(branch)), &branch.body, labels);
                    }
                }
                StatementKind::Repeat(body) | StatementKind::Parallel { lanes: body, .. } => {
                    self.arm(head, body, labels)
                }
                StatementKind::Goto(target) => self.rule(format!("goto {}", labels[target])).steps.extend(latest),
                StatementKind::Covers(covered) => {
                    // One that is jumped to, or has extensions, is a point of the flow too.
                    if labels.contains_key(&statement.index) {
                        self.rule(labels[&statement.index].clone());
                    }
                    for &id in covered {
                        self.line(Effect::Links, format!("covers {}", model.requirements[id].id)).requirements =
                            vec![id];
                    }
                }
                StatementKind::Call { arguments, .. } => {
                    self.rule(head + &self.notation.arguments(arguments)).steps.extend(latest)
                }
                StatementKind::New { class, target: object } | StatementKind::Delete { class, object } => {
                    self.notation.name(&model.classes[*class].name);
                    let link = if matches!(statement.kind, StatementKind::New { .. }) { " as" } else { "" };
                    self.rule(format!("{head}{link} {}", self.notation.expr(object, Shape::Symbol)))
                        .steps
                        .extend(latest)
                }
                StatementKind::State(_) | StatementKind::Leave(_) => self.rule(head).steps.extend(latest),
            }
            if !statement.blocks().is_empty() {
                latest = None;
                self.rule("end".into());
            }
        }
    }

    fn step(&mut self, head: &str, step: &Step) {
        self.rule(format!("{head}{}", self.notation.details(step))).steps = vec![step.kind];
        if let Some(time) = &step.costs {
            self.line(Effect::Links, format!("{head} [costs {}]", self.notation.time(time))).steps = vec![step.kind];
        }
    }

    /// A line that opens a block, and that block.
    fn arm(&mut self, text: String, body: &[Statement], labels: &HashMap<usize, String>) {
        self.rule(text).steps = steps_in(body);
        self.block(body, labels);
    }
}

fn steps_in(block: &[Statement]) -> Vec<StepId> {
    statements(block)
        .filter_map(|it| if let StatementKind::Step(step) = &it.kind { Some(step.kind) } else { None })
        .collect()
}
