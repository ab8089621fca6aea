//! What to write in place of a costly variable, and the states that would then be left.

use std::collections::BTreeSet;

use heck::ToUpperCamelCase;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::census::Projection;
use super::readers::Role;
use super::shapes::{drawn_range, increment, thresholds};
use super::subject::{Line, Subject};
use crate::base::diagnostic::Span;
use crate::base::display::{count, counted, first_of, number};
use crate::model::{ClassId, Domain, Expr, ExprKind, FlowId, Interrupt, Shape, Statement, StatementKind, VariableId};

/// The partitions that a pool may need and still be the simpler thing to write.
const MOST_PARTITIONS: usize = 12;
/// The values that are left by larger units.
const FEW_VALUES: usize = 20;
/// The states up to which a change is tried by exploring the changed model.
const TRIED_STATES: f64 = 2e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    Pool,
    Cap,
    Counts,
    Local,
    Reset,
    Units,
    /// Fewer objects in a collection.
    Capacity,
    /// `text` or `number` in place of a finite type.
    Carry,
    /// A choice by weights in place of a decision by data.
    Chance,
    /// A check that is left out.
    Unchecked,
    OneInclusion,
    OneProfile,
    FewerLanes,
    /// One priority for interrupts that need not come inside one another.
    FewerPriorities,
}

impl Remedy {
    pub(super) fn keeps_figures(self) -> bool {
        matches!(self, Remedy::Pool | Remedy::Cap | Remedy::Counts | Remedy::OneInclusion)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Advice {
    pub remedy: Remedy,
    /// The variable, class, use case or profile.
    pub about: String,
    #[serde(flatten)]
    pub line: Line,
    pub text: String,
    /// Lines of the model, where the text cannot hold them.
    pub write: Option<String>,
    /// Those that would be left if this alone were done.
    pub states: f64,
}

/// What the states hold of a collection.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Objects {
    pub capacity: i64,
    /// The combinations of the values of its attributes.
    pub kinds: f64,
}

impl Subject<'_> {
    pub(super) fn advise(&self, remedy: Remedy, about: &str, span: Span, text: String, states: f64) -> Advice {
        Advice { remedy, about: about.into(), line: self.line(span), text, write: None, states }
    }

    pub(super) fn advice_on(&self, variable: VariableId) -> Vec<Advice> {
        if self.tally.collection(variable).is_some() {
            return Vec::from_iter(self.capacity(variable));
        }
        let is_number = matches!(self.model.variables[variable].domain, Domain::Range(..) | Domain::Whole);
        let narrower = || self.pool(variable).or_else(|| self.cap(variable)).or_else(|| self.units(variable));
        let shorter_lived = self.local(variable).or_else(|| self.reset(variable));
        is_number.then(narrower).flatten().into_iter().chain(shorter_lived).chain(self.carry(variable)).collect()
    }

    /// There are none unless the variable stands for a collection.
    pub(super) fn objects(&self, variable: VariableId) -> Option<Objects> {
        let class = self.tally.collection(variable)?;
        let capacity = self.model.existence(class).len() as i64;
        Some(Objects { capacity, kinds: self.tally.kinds(class, |attribute| self.census.width(attribute)) })
    }

    fn capacity(&self, variable: VariableId) -> Option<Advice> {
        let class = &self.model.classes[self.tally.collection(variable)?];
        let (written, Objects { kinds, .. }) = (&class.collection.as_ref()?.capacity, self.objects(variable)?);
        let most = *self.census.values.get(&variable)?.iter().max().filter(|&&most| most > 2)?;
        let room = (most + 1) / 2;
        let counts = if kinds > 1.0 {
            format!("how many objects of each of {} kinds `{}` has", number(kinds), class.name)
        } else {
            format!("how many objects `{}` has", class.name)
        };
        let change = match written.kind {
            ExprKind::Param(param) => format!("Set `{} = {room}`", self.model.params[param].name),
            _ => format!("Write `up to {room}`"),
        };
        let text = format!(
            "The states count {counts}, up to {most} in all. {change}, and let the conditions before each `new` follow. \
            The figures change for the uses that made more."
        );
        let states = self.census.states_with_room(variable, room);
        Some(self.advise(Remedy::Capacity, &class.name, written.span, text, states))
    }

    /// For a variable that decides nothing, and is held only because it could leave its range or lack a value.
    fn carry(&self, variable: VariableId) -> Option<Advice> {
        let uses = &self.readers.of[variable];
        if !uses.draws.is_empty() || !self.readers.deciders(variable).is_empty() {
            return None;
        }
        let kind = match self.model.variables[variable].domain {
            Domain::Range(..) => "number",
            Domain::Alternatives(_) => "text",
            _ => return None,
        };
        let name = self.name(variable);
        let fed =
            if uses.feeds.iter().all(|(fed, _)| *fed == variable) { "" } else { ", and so what is computed from it" };
        let text = format!(
            "`{name}` decides nothing: it is only passed on and shown. Give it the type `{kind}`{fed}. \
            The tests then carry its value, and no state holds it."
        );
        let states = self.states_without(&[variable]);
        Some(self.advise(Remedy::Carry, &name, self.model.variables[variable].span, text, states))
    }

    pub(super) fn pool(&self, variable: VariableId) -> Option<Advice> {
        let range = drawn_range(&self.readers, variable)?;
        let cuts = thresholds(&self.readers, variable)?;
        let inner = cuts.iter().copied().filter(|cut| range.start() < cut && cut <= range.end());
        let lows: Vec<i64> = [*range.start()].into_iter().chain(inner).collect();
        let values = range.end().abs_diff(*range.start()).saturating_add(1);
        if lows.len() > MOST_PARTITIONS || lows.len() as u64 * 2 > values {
            return None;
        }
        let name = self.name(variable);
        let pool = name.to_upper_camel_case();
        let mut lines = vec![format!("pool {pool}")];
        for (index, &low) in lows.iter().enumerate() {
            let high = lows.get(index + 1).map_or(*range.end(), |next| next - 1);
            let word = low.to_string().replace('-', "minus_");
            lines.push(match high.abs_diff(low).saturating_add(1) {
                1 => format!("  just_{word} 1: {low}"),
                weight => format!("  from_{word} {weight}: uniform({low}, {high})"),
            });
        }
        let is_declared = matches!(self.model.variables[variable].domain, Domain::Range(..));
        let draw = if is_declared { format!("Give it the type `{pool}`, draw") } else { "Draw".into() };
        let text = format!(
            "`{name}` is drawn from {} numbers, but is only compared with constants. \
            {draw} `{{{name} from {pool}}}`, and compare it with the partitions. The tests get the same numbers.",
            count(values)
        );
        let states = self.census.count(&Projection::Classes(variable, &|value| cuts.range(..=value).count() as i64));
        let advice = self.advise(Remedy::Pool, &name, self.readers.of[variable].draws[0].1, text, states);
        Some(Advice { write: Some(lines.join("\n") + "\nend"), ..advice })
    }

    fn cap(&self, variable: VariableId) -> Option<Advice> {
        let added = increment(&self.readers, variable)?;
        let mut cuts = thresholds(&self.readers, variable)?;
        let top = *self.machine.range_at(self.census.nodes().last()?, variable).end();
        // A comparison with the top of the range only keeps the counter inside it.
        let has_limit = !cuts.split_off(&top.saturating_sub(added - 1)).is_empty();
        let cap = *cuts.last()?;
        let name = self.name(variable);
        let attribute = self.tally.member(variable).and_then(|member| member.attribute);
        let place = attribute.map_or(name.clone(), |attribute| format!("x.{attribute}"));
        let set = format!("`set {place} = min({place} + {added}, {cap})`");
        let text = if has_limit {
            format!(
                "`{name}` counts to {top}, but only its limit tells the values from {cap} on apart. \
                If uses seldom get that far, drop the test of the limit and write {set}."
            )
        } else {
            format!("`{name}` counts on, but nothing tells its values from {cap} on apart. Write {set}.")
        };
        let shown = if self.readers.of[variable].shown.is_empty() {
            ""
        } else {
            " Show a second counter in the steps, of the type `number`."
        };
        let states = self.census.count(&Projection::Classes(variable, &|value| value.min(cap)));
        let span = self.readers.of[variable].sets.iter().find(|value| value.as_constant().is_none())?.span;
        Some(self.advise(Remedy::Cap, &name, span, text + shown, states))
    }

    fn units(&self, variable: VariableId) -> Option<Advice> {
        let values = self.census.values.get(&variable).filter(|values| values.len() > FEW_VALUES)?;
        let left = |unit: i64| values.iter().map(|value| value.div_euclid(unit)).collect::<FxHashSet<_>>().len();
        let unit = (1..=18).map(|digits| 10i64.pow(digits)).find(|&unit| left(unit) <= FEW_VALUES)?;
        let name = self.name(variable);
        let text = format!(
            "`{name}` takes {}. Count it in units of {}, so that it takes {}. The figures become coarser.",
            counted(values.len() as u64, "value"),
            count(unit as u64),
            left(unit)
        );
        let states = self.census.count(&Projection::Classes(variable, &|value| value.div_euclid(unit)));
        Some(self.advise(Remedy::Units, &name, self.model.variables[variable].span, text, states))
    }

    /// The flows that read or write a plain variable of the whole use, unless something outside them reads it.
    fn flows_using(&self, variable: VariableId) -> Option<BTreeSet<FlowId>> {
        let model = self.model;
        let reads = |expr: &Expr| expr.reads(model).any(|(read, _)| read == variable);
        let pool_weights = model.pools.iter().flat_map(|pool| &pool.partitions).flat_map(|part| &part.weight);
        let is_attribute = model.attributes.iter().any(|attribute| attribute.variables.contains(&variable));
        if model.variables[variable].flow.is_some() || is_attribute || pool_weights.chain(&model.invariants).any(reads)
        {
            return None;
        }
        let uses = &self.readers.of[variable];
        let read = uses.deciding.iter().map(|(_, expr)| expr.span).chain(uses.feeds.iter().map(|(_, span)| *span));
        let written = uses.sets.iter().map(|value| value.span).chain(uses.draws.iter().map(|(_, span)| *span));
        read.chain(written).chain(uses.shown.iter().copied()).map(|span| self.flow_at(span)).collect()
    }

    fn local(&self, variable: VariableId) -> Option<Advice> {
        let flows = self.flows_using(variable).filter(|flows| flows.len() == 1)?;
        let flow = *flows.first().filter(|&&flow| flow != self.model.entry)?;
        // Its runs in several lanes share the variable, and an interrupt reads it before it has any locals.
        let is_read_before = |it: &Interrupt| {
            let mut terms = it.branch.expressions().chain(&self.model.flows[flow].preconditions);
            terms.any(|expr| expr.reads(self.model).any(|(read, _)| read == variable))
        };
        if self.model.doubles.iter().any(|it| it.flow == flow)
            || self.model.interrupt_of(flow).is_some_and(is_read_before)
        {
            return None;
        }
        let states = if self.census.is_exact() && self.census.states <= TRIED_STATES {
            self.states_after(|model| {
                model.variables[variable].flow = Some(flow);
                model.flows[flow].locals.push(variable);
            })?
        } else {
            let outside: FxHashSet<_> = self.census.nodes().filter(|&node| self.flow_of(node) != Some(flow)).collect();
            self.census.count(&Projection::Without(&[variable], &|node| outside.contains(&node)))
        };
        let name = self.name(variable);
        let text = format!(
            "Only `{}` uses `{name}`, but it is kept from one run to the next. \
            If it may start afresh each time, declare it there with `local` in place of `data`.",
            self.model.flows[flow].name
        );
        Some(self.advise(Remedy::Local, &name, self.model.variables[variable].span, text, states))
    }

    /// Tries to put a variable back at the end of each use case that decides by it and leaves it as it is.
    fn reset(&self, variable: VariableId) -> Option<Advice> {
        let initial = self.model.variables[variable].initial.as_ref()?;
        self.flows_using(variable).filter(|_| self.census.is_exact() && self.census.states <= TRIED_STATES)?;
        let deciding = self.readers.of[variable].deciding.iter();
        let readers: BTreeSet<FlowId> = deciding.filter_map(|(_, expr)| self.flow_at(expr.span)).collect();
        let writes =
            |flow: FlowId| self.model.flows[flow].statements().any(|it| it.writes(self.model).contains(&variable));
        let tried = readers.into_iter().filter(|&flow| flow != self.model.entry && !writes(flow)).take(3);
        let reset_in = |id: FlowId| {
            let states = self.states_after(|model| {
                let flow = &mut model.flows[id];
                let target = Expr { kind: ExprKind::Variable(variable), span: flow.span };
                let kind = StatementKind::Set { target, value: initial.clone() };
                flow.body.push(Statement { index: flow.size, kind, instead: None, after: None, span: flow.span });
                flow.size += 1;
            });
            Some((id, states?))
        };
        let (flow, states) = tried.filter_map(reset_in).min_by(|a, b| a.1.total_cmp(&b.1))?;
        let (name, flow) = (self.name(variable), &self.model.flows[flow]);
        let text = format!(
            "`{name}` keeps its value after `{}` has used it. If it is spent by then, end that use case with \
            `set {name} = {}`.",
            flow.name,
            self.sources.slice(initial.span)
        );
        Some(self.advise(Remedy::Reset, &name, flow.span, text, states))
    }

    /// For a class whose objects no line names, so that they all behave alike.
    pub(super) fn counts(&self, id: ClassId) -> Option<Advice> {
        let (model, class) = (self.model, &self.model.classes[id]);
        let attributes: Vec<_> = model.attributes.iter().filter(|attribute| attribute.class == id).collect();
        let kept: Vec<_> =
            attributes.iter().filter(|it| it.variables.iter().any(|&own| self.census.width(own) > 1)).collect();
        let first = kept.first()?.variables[0];
        // The chain forgets which is which of a collection's objects anyway. It tells those apart that they link to.
        let is_linked = model.links_to(id).any(|link| self.tally.member(link).is_some() && self.census.width(link) > 1);
        if class.objects.len() < 2 || class.collection.is_some() || is_linked || self.names_an_object(id) {
            return None;
        }
        let of_object = |index: usize| attributes.iter().map(|attribute| attribute.variables[index]).collect();
        let objects: Vec<_> = class.objects.iter().zip(0..).map(|(it, index)| (it.value(), of_object(index))).collect();
        let is_link = |&link: &VariableId| {
            matches!(model.variables[link].domain, Domain::Class(linked) if linked == id)
                && attributes.iter().all(|attribute| !attribute.variables.contains(&link))
        };
        let links: Vec<_> = model.variables.keys().filter(is_link).collect();
        let states = self.census.count(&Projection::Unordered { objects: &objects, links: &links });
        let names: Vec<_> = kept.iter().map(|attribute| format!("`{}`", attribute.name)).collect();
        let text = format!(
            "The {} of `{}` behave alike, yet the states say which is which. In their place, keep one count for each \
            {} of {}: how many objects have it. The steps then name no object.",
            counted(objects.len() as u64, "object"),
            class.name,
            if names.len() == 1 { "value" } else { "combination" },
            first_of(&names, 4),
        );
        Some(self.advise(Remedy::Counts, &class.name, model.variables[first].span, text, states))
    }

    fn names_an_object(&self, class: ClassId) -> bool {
        let model = self.model;
        let is_object = |text: &str| model.classes[class].objects.iter().any(|&object| model.symbols[object] == text);
        let initials =
            model.variables.iter().filter(|it| it.domain.shape() == Shape::Symbol).flat_map(|it| &it.initial);
        let deciding = self.readers.of.iter().flat_map(|uses| uses.deciding.iter().map(|(_, expr)| *expr));
        let written = model.statements().flat_map(Statement::expressions);
        let mut parts = initials.chain(deciding).chain(written).flat_map(Expr::parts);
        parts.any(|part| self.sources.slice(part.span).split('.').next().is_some_and(is_object))
    }

    /// For a line that alone keeps these variables, and without which `states` are left.
    pub(super) fn without_line(&self, role: Role, span: Span, kept: &[VariableId], states: f64) -> Advice {
        let names: Vec<_> = kept.iter().map(|&variable| format!("`{}`", self.name(variable))).collect();
        let (remedy, instead) = match role {
            Role::Guard if self.model.interrupts.iter().any(|it| it.span.contains(span)) => (
                Remedy::Chance,
                "If the tests need not check this rule, write a chance in its place, as in `interrupts: 1%`.",
            ),
            Role::Condition | Role::Guard | Role::Precondition | Role::Lane | Role::Interrupt => (
                Remedy::Chance,
                "If the tests need not check this rule, write a weight in its place, as in `maybe 30%`.",
            ),
            Role::Weight | Role::Time => (Remedy::Chance, "Write its average as a constant."),
            Role::Bound => (Remedy::Chance, "If any value will do, draw without it."),
            Role::Invariant | Role::Postcondition => (Remedy::Unchecked, "Once `check` has shown it, leave it out."),
            Role::PossibleError => (
                Remedy::Unchecked,
                "Make it safe for every value: keep a result in range with `min`, `max` or `mod`, \
                and declare an initial value.",
            ),
        };
        let text = format!("Only this {} keeps {}. {instead}", role.name(), first_of(&names, 3));
        self.advise(remedy, &self.name(kept[0]), span, text, states)
    }
}
