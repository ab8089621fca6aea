//! A bound model as named declarations, each a list of lines that hold its whole meaning and none of its layout.
//!
//! Structures are taken apart field by field, so that one that gains a field fails to compile here.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Effect;
use super::notation::{Notation, exact};
use crate::machine::Machine;
use crate::model::{
    Actor, Attribute, ChoiceKind, Class, DefaultRule, Domain, Extension, Flow, Model, Param, Pool, Profile,
    Requirement, RequirementId, Setting, Shape, Statement, StatementKind, StepId, ThinkTime, TimeLimit, Variable,
    VariableId, Variation, Workload, statements,
};

#[derive(Clone, Debug)]
pub struct Line {
    pub text: String,
    /// What it means if this line comes, goes or moves.
    pub effect: Effect,
    /// The steps that it is, governs or follows.
    pub steps: Vec<StepId>,
    pub requirements: Vec<RequirementId>,
    /// The declarations that it depends on or, in a profile, sets.
    pub names: BTreeSet<String>,
}

/// By their kind and name.
pub type Declarations = BTreeMap<(&'static str, String), Vec<Line>>;

struct Writer<'m> {
    notation: Notation<'m>,
    /// What to call each step.
    texts: &'m [&'m str],
    outline: Declarations,
    current: (&'static str, String),
    /// Whether a use can depend on the current declaration.
    used: bool,
}

/// `texts` gives each step's, so that a reworded step can go by its new one.
pub fn outline(machine: &Machine, texts: &[&str]) -> Declarations {
    let notation = Notation { model: &machine.model, named: Default::default() };
    let mut writer = Writer { notation, texts, outline: Declarations::new(), current: Default::default(), used: true };
    writer.declarations(machine);
    let (mut called, mut open) = (BTreeSet::from([machine.model.entry]), vec![machine.model.entry]);
    while let Some(flow) = open.pop() {
        for statement in machine.model.flows[flow].statements() {
            if let StatementKind::Call { flow, .. } = statement.kind {
                open.extend(called.insert(flow).then_some(flow));
            }
        }
    }
    for (id, flow) in machine.model.flows.iter_enumerated() {
        writer.begin(if flow.is_session { "flow" } else { "use case" }, &flow.name, called.contains(&id));
        writer.flow(flow);
    }
    writer.outline
}

impl<'m> Writer<'m> {
    fn begin(&mut self, kind: &'static str, name: &str, used: bool) -> &mut Self {
        (self.current, self.used) = ((kind, name.into()), used);
        self
    }

    fn line(&mut self, effect: Effect, text: String) -> &mut Line {
        let effect = if self.used { effect } else { Effect::Links };
        let lines = self.outline.entry(self.current.clone()).or_default();
        lines.push_mut(Line { text, effect, steps: vec![], requirements: vec![], names: self.notation.named.take() })
    }

    fn rule(&mut self, write: impl FnOnce(&Notation) -> String) -> &mut Line {
        let text = write(&self.notation);
        self.line(Effect::Behaviour, text)
    }

    fn declarations(&mut self, machine: &'m Machine) {
        let model = &*machine.model;
        let Model {
            name,
            actors,
            requirements,
            params,
            settings,
            profiles,
            variables,
            invariants,
            pools,
            classes,
            attributes,
            entry,
            steps,
            defaults,
            family,
            workloads,
            // These are written where flows use them.
            symbols: _,
            flows: _,
            states: _,
            choices: _,
            branches: _,
        } = model;
        self.begin("model", "", true).line(Effect::Links, format!("is called {name}"));
        self.rule(|_| format!("a use runs {}", model.flows[*entry].name));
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
            self.begin("param", name, true).rule(|it| format!("{name} = {}", it.expr(value, *shape)));
        }
        let set = |writer: &mut Self, settings: &[Setting]| {
            // Of two settings of one param the later wins, and the sort keeps their order.
            let mut settings: Vec<&Setting> = settings.iter().collect();
            settings.sort_by_key(|setting| &params[setting.param].name);
            for Setting { param, value, text: _ } in settings {
                writer
                    .rule(|it| format!("{} = {}", it.name(&params[*param].name), it.expr(value, params[*param].shape)));
            }
        };
        set(self.begin("settings", "", true), settings);
        for (id, Profile { name, share, settings }) in profiles.iter().enumerate() {
            let drawn = machine.bound_profiles.iter().any(|bound_profile| bound_profile.profile == Some(id));
            self.begin("profile", name, drawn);
            let effect = if machine.binding.profile.is_some() { Effect::Links } else { Effect::Behaviour };
            self.line(effect, share.map_or("no share".into(), |share| format!("share {}", exact(&share))));
            set(self, settings);
        }
        let mut population: Vec<&str> =
            machine.bound_profiles.iter().filter_map(|it| Some(&*profiles[it.profile?].name)).collect();
        population.sort_unstable();
        for name in population.into_iter() {
            _ = self.begin("population", "", true).rule(|_| name.into())
        }
        let of_objects: BTreeSet<VariableId> = attributes.iter().flat_map(|it| it.variables.iter().copied()).collect();
        for (_, variable) in
            variables.iter_enumerated().filter(|(id, it)| it.flow.is_none() && !of_objects.contains(id))
        {
            self.begin("data", &variable.name, true).rule(|it| it.declaration(variable));
        }
        for Class { name, objects } in classes {
            self.begin("class", name, true).rule(|it| it.symbols(objects).join(", "));
        }
        for Attribute { class, variables: own, name: _ } in attributes {
            self.begin("class", &classes[*class].name, true);
            for &id in own.iter() {
                _ = self.rule(|it| it.declaration(&variables[id]))
            }
        }
        for Pool { name, partitions, percentages: _, span: _ } in pools {
            self.begin("pool", name, true);
            for partition in partitions.iter() {
                _ = self.rule(|it| it.partition(partition))
            }
        }
        self.begin("invariants", "", true);
        for invariant in invariants.iter() {
            _ = self.rule(|it| it.condition(invariant))
        }
        for DefaultRule { ignore, text } in defaults {
            self.begin("defaults", "", true)
                .rule(|_| format!("{}: {text}", if *ignore { "ignore" } else { "inconclusive" }));
        }
        for Variation { name, variants, least, most, span: _ } in &family.variations {
            let names = &family.variants[variants.range()];
            self.begin("variation", name, true).line(Effect::Links, format!("{least}..{most}: {}", names.join(", ")));
            let chosen = variants.clone().filter(|&variant| machine.product.has[variant]);
            chosen.for_each(|variant| _ = self.rule(|_| format!("the product has {}", family.variants[variant])));
        }
        family.rules.iter().for_each(|rule| _ = self.begin("rules", "", false).rule(|_| family.rule_text(rule)));
        for workload in workloads.iter() {
            self.workload(workload);
        }
        for key in [("invariants", String::new()), ("population", String::new())] {
            self.outline.entry(key).and_modify(|lines| lines.sort_by(|a, b| a.text.cmp(&b.text)));
        }
    }

    /// It says how to load the system, so no claim about uses depends on it.
    fn workload(&mut self, workload: &Workload) {
        let Workload { flow, setup, users, duration, think_time, ramp_up, start_delay, dependability, limits, span: _ } =
            workload;
        let model = self.notation.model;
        self.begin("workload", &model.flows[*flow].name, false).rule(|it| format!("users {}", it.number(users)));
        for &flow in setup.iter() {
            _ = self.rule(|_| format!("setup {}", model.flows[flow].name))
        }
        let numbers = [
            ("duration", duration),
            ("ramp up", ramp_up),
            ("start delay", start_delay),
            ("dependability", dependability),
        ];
        for (name, value) in numbers.into_iter() {
            _ = self.rule(|_| format!("{name} {}", exact(value)))
        }
        self.rule(|_| match think_time {
            ThinkTime::Fixed(seconds) => format!("think time {}", exact(seconds)),
            ThinkTime::Drawn(kind, all) => {
                format!("think time {}({})", kind.name(), all.iter().map(exact).collect::<Vec<_>>().join(", "))
            }
        });
        for TimeLimit { share, low, high, steps } in limits {
            let measure = share.map_or("average".into(), |share| format!("percentage {}", exact(&share)));
            let of = steps.first().map(|&step| format!(": {}", self.texts[step])).unwrap_or_default();
            self.rule(|_| format!("{measure} {}..{}{of}", exact(low), exact(high)));
        }
    }

    fn flow(&mut self, flow: &'m Flow) {
        let Flow { goal, preconditions, postconditions, locals, body, extensions, .. } = flow;
        let model = self.notation.model;
        self.rule(|_| "begins".into());
        for goal in goal.iter() {
            _ = self.line(Effect::Links, format!("goal: {goal}"))
        }
        for (keyword, conditions) in [("precondition", preconditions), ("postcondition", postconditions)] {
            for condition in conditions {
                self.rule(|it| format!("{keyword}: {}", it.condition(condition))).steps = steps_in(body);
            }
        }
        // Where an extension was taken follows from the flow itself.
        let locals = locals.iter().map(|&id| &model.variables[id]).filter(|it| !matches!(it.domain, Domain::Site(_)));
        let mut locals: Vec<&Variable> = locals.collect();
        locals.sort_by_key(|local| &local.name);
        for local in locals.into_iter() {
            _ = self.rule(|it| format!("local {}", it.declaration(local)))
        }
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
            self.rule(|it| format!("extension{}{sites}", it.branch(branch))).steps = steps_in(&branch.body);
            self.block(&branch.body, &labels);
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
            StatementKind::Call { flow, tries } => {
                format!("{} {}", if *tries { "try" } else { "do" }, model.flows[*flow].name)
            }
            StatementKind::State(state) => format!("state {}", model.states[*state].name),
            StatementKind::Goto(_) => "goto".into(),
            StatementKind::Covers(_) => "covers".into(),
            StatementKind::Leave(leave) => format!("{leave:?}").to_lowercase(),
        }
    }

    fn block(&mut self, block: &[Statement], labels: &HashMap<usize, String>) {
        let (model, mut latest) = (self.notation.model, None);
        for statement in block {
            let head = self.head(statement);
            let mut arm = |writer: &mut Self, text: String, body: &[Statement]| {
                latest = None;
                writer.line(Effect::Behaviour, text).steps = steps_in(body);
                writer.block(body, labels);
            };
            match &statement.kind {
                StatementKind::Step(step) => {
                    latest = Some(step.kind);
                    self.rule(|it| head + &it.details(step)).steps = vec![step.kind];
                }
                StatementKind::Set { target, value } => {
                    let shape = self.notation.shape(target).unwrap_or(Shape::Number);
                    self.rule(|it| format!("set {} = {}", it.expr(target, shape), it.expr(value, shape)))
                        .steps
                        .extend(latest);
                }
                StatementKind::If { arms, otherwise } => {
                    for (index, (condition, body)) in arms.iter().enumerate() {
                        let text = format!(
                            "{}if {}",
                            if index == 0 { "" } else { "else " },
                            self.notation.condition(condition)
                        );
                        arm(self, text, body);
                    }
                    if !otherwise.is_empty() {
                        arm(self, "else".into(), otherwise);
                    }
                }
                StatementKind::Choose { branches, .. } => {
                    for (index, branch) in branches.iter().enumerate() {
                        let text = format!("{}{}", if index == 0 { &head } else { "or" }, self.notation.branch(branch));
                        arm(self, text, &branch.body);
                    }
                }
                StatementKind::Repeat(body) => arm(self, head, body),
                StatementKind::Goto(target) => self.rule(|_| format!("goto {}", labels[target])).steps.extend(latest),
                StatementKind::Covers(covered) => {
                    // One that is jumped to, or has extensions, is a point of the flow too.
                    if labels.contains_key(&statement.index) {
                        self.rule(|_| labels[&statement.index].clone());
                    }
                    for &id in covered {
                        self.line(Effect::Links, format!("covers {}", model.requirements[id].id)).requirements =
                            vec![id];
                    }
                }
                StatementKind::Call { .. } | StatementKind::State(_) | StatementKind::Leave(_) => {
                    self.rule(|_| head).steps.extend(latest)
                }
            }
            if !statement.blocks().is_empty() {
                self.rule(|_| "end".into());
            }
        }
    }
}

fn steps_in(block: &[Statement]) -> Vec<StepId> {
    statements(block)
        .filter_map(|it| if let StatementKind::Step(step) = &it.kind { Some(step.kind) } else { None })
        .collect()
}
