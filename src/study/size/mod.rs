//! What multiplies the states of a model, and what to write in its place.
//!
//! A factor is the number of states over the number that are left when something is no longer told apart. Where the
//! chain does not fit, both are those of all combinations of the values that random uses met.

mod advice;
mod census;
mod copies;
mod nesting;
mod readers;
mod shapes;
mod strands;
mod subject;

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use super::{Diagnostics, Study};
use crate::base::diagnostic::Span;
use crate::base::job::Job;
use crate::machine::Binding;
use crate::model::{Domain, NONE, Tally, VariableId};
use census::Census;
use readers::Readers;
use subject::Subject;

pub use advice::{Advice, Objects, Remedy};
pub use copies::Copies;
pub use readers::Role;
pub use subject::Line;

/// The factor below which a change is not worth its words.
const WORTHWHILE: f64 = 1.15;
/// The numbers of a draw from which it is worth a pool, though no state holds them.
const WIDE_DRAW: u64 = 100;
/// The variables, and the lines, that get advice.
const ADVISED: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub struct Size {
    /// The profile, product or workload, if it is one of those that is the largest.
    pub case: Option<String>,
    pub states: f64,
    /// There is one if the chain does not fit, so that every number here is a rough one.
    pub estimated: Option<Estimated>,
    pub variables: Vec<Cost>,
    pub lines: Vec<LineCost>,
    pub copies: Vec<Copies>,
    pub advice: Vec<Advice>,
    /// The data that no state holds, since it is only stored and shown.
    pub only_shown: Vec<String>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Estimated {
    pub uses: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Cost {
    pub name: String,
    #[serde(flatten)]
    pub line: Line,
    /// Of a collection, these are the numbers of objects that it can have.
    pub values: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub collection: Option<Objects>,
    pub factor: f64,
    pub kept_by: Vec<Reader>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Reader {
    pub role: Role,
    #[serde(flatten)]
    pub line: Line,
    /// The variable that is read there, if that is one which is computed from this one.
    pub through: Option<String>,
}

/// A line without which some variables would cost nothing.
#[derive(Clone, Debug, Serialize)]
pub struct LineCost {
    pub role: Role,
    #[serde(flatten)]
    pub line: Line,
    pub keeps: Vec<String>,
    pub factor: f64,
}

impl Study {
    /// Explains the size of one case of a model that has no errors.
    pub fn explain_size(&self, case: &Binding, job: &Job) -> Result<Size, Diagnostics> {
        let sliced = self.machine(&case.for_figures())?;
        let tally = &Tally::new(&self.model);
        let (census, reached, estimated) = match self.chain_within_limit(&sliced, job)? {
            Some((chain, findings)) => (Census::of_chain(chain, &sliced, tally), findings.reached, None),
            None => {
                let (census, uses) = Census::of_uses(&sliced, tally, job).map_err(|error| self.reject(error))?;
                (census, HashSet::new(), Some(Estimated { uses }))
            }
        };
        let (model, sources) = (&*self.model, self.sources());
        let subject = Subject {
            model,
            sources,
            machine: &sliced,
            readers: Readers::new(sliced.whole(), tally),
            tally,
            census,
            reached,
            job,
        };
        job.progress.begin("explaining the size", None);
        let costs = subject.costs();
        let (lines, mut advice) = subject.lines(&costs);
        let (mut copies, on_copies): (Vec<_>, Vec<_>) =
            subject.profiles().into_iter().chain(subject.inclusions()).unzip();
        copies.retain(|copies| copies.factor >= WORTHWHILE);
        copies.sort_by(|a, b| b.factor.total_cmp(&a.factor));
        advice.extend(on_copies.into_iter().chain(subject.fewer_lanes()).chain(subject.fewer_priorities()));
        let advice = subject.best_advice(&costs, advice);
        let mut variables: Vec<_> = costs.into_iter().map(|(_, cost)| cost).chain(subject.positions()).collect();
        variables.sort_by(|a, b| b.factor.total_cmp(&a.factor));
        Ok(Size {
            case: self.name_of(case),
            states: subject.census.states,
            estimated,
            advice,
            variables,
            lines,
            copies,
            only_shown: subject.only_shown(),
        })
    }

    fn name_of(&self, case: &Binding) -> Option<String> {
        let workload = case.workload.map(|index| &self.model.flows[self.model.workloads[index].flow].name);
        let parts = [("product", case.product.as_ref()), ("profile", case.profile.as_ref()), ("workload", workload)];
        let named = parts.into_iter().filter_map(|(kind, name)| Some(format!("{kind} {}", name?)));
        named.reduce(|all, next| format!("{all}, {next}"))
    }
}

impl Subject<'_> {
    /// The variables that the user wrote. Where an extension was taken is none, and one stands for each collection, for
    /// each attribute of one, and for the twins of a local.
    fn variables(&self) -> impl Iterator<Item = VariableId> {
        let is_site = |id: VariableId| matches!(self.model.variables[id].domain, Domain::Site(_));
        self.model.variables.keys().filter(move |&id| !is_site(id) && self.tally.first(id) == id)
    }

    /// Of each variable that has several values in the states, the dearest first.
    fn costs(&self) -> Vec<(VariableId, Cost)> {
        let mut costs = Vec::new();
        for variable in self.variables().filter(|&variable| self.census.width(variable) > 1) {
            let mut kept_by: Vec<Reader> = Vec::new();
            for (span, keeper) in self.readers.keepers(variable) {
                let through = keeper.through.map(|other| self.name(other));
                kept_by.push(Reader { role: keeper.role, line: self.line(span), through });
            }
            kept_by.dedup_by(|a, b| a.line == b.line);
            let cost = Cost {
                name: self.name(variable),
                line: self.line(self.model.variables[variable].span),
                values: self.census.width(variable),
                collection: self.objects(variable),
                factor: self.census.states / self.states_without(&[variable]),
                kept_by,
            };
            match self.tally.linked(variable) {
                // Most links only point at the object in hand, and are part of what its collection costs.
                Some(_) if cost.factor < WORTHWHILE => {}
                Some(class) => {
                    let kinds = self.tally.kinds(class, |attribute| self.census.width(attribute));
                    let unlinked = self.census.values[&variable].contains(&NONE.value());
                    let values = cost.values.min((kinds as usize).saturating_add(unlinked.into()));
                    costs.push((variable, Cost { values, ..cost }));
                }
                None => costs.push((variable, cost)),
            }
        }
        costs.sort_by(|(_, a), (_, b)| b.factor.total_cmp(&a.factor));
        costs
    }

    /// The lines that are each the only one to keep some variables, the dearest first, and advice on those.
    fn lines(&self, costs: &[(VariableId, Cost)]) -> (Vec<LineCost>, Vec<Advice>) {
        let mut alone = BTreeMap::<Line, (Role, Span, Vec<VariableId>)>::new();
        for (variable, cost) in costs {
            // No one line keeps a collection: there must be room for each `new`.
            if cost.collection.is_none()
                && let ([only], Some(span)) = (&cost.kept_by[..], self.readers.keepers(*variable).into_keys().next())
            {
                alone.entry(only.line.clone()).or_insert((only.role, span, vec![])).2.push(*variable);
            }
        }
        let mut found = Vec::new();
        for (line, (role, span, mut kept)) in alone {
            kept.sort_unstable();
            let states = self.states_without(&kept);
            let keeps = kept.iter().map(|&variable| self.name(variable)).collect();
            let cost = LineCost { role, line, keeps, factor: self.census.states / states };
            found.push((cost, self.without_line(role, span, &kept, states)));
        }
        found.sort_by(|(a, _), (b, _)| b.factor.total_cmp(&a.factor));
        let (lines, mut advice): (Vec<_>, Vec<_>) = found.into_iter().unzip();
        advice.truncate(ADVISED);
        (lines, advice)
    }

    /// Adds the advice on variables and classes to the `other`, and keeps what is worth it. What keeps the figures
    /// comes first, and then what leaves the fewest states.
    fn best_advice(&self, costs: &[(VariableId, Cost)], other: Vec<Advice>) -> Vec<Advice> {
        let dearest = || costs.iter().take(ADVISED).map(|(variable, _)| *variable);
        let mut advice: Vec<_> = dearest().flat_map(|variable| self.advice_on(variable)).collect();
        advice.extend(self.model.classes.keys().filter_map(|class| self.counts(class)));
        // To give up a rule is the last resort, so it is not offered where a pool or a cap does nearly as well.
        let is_matched = |last: &Advice| {
            let keeps_rules = |it: &&Advice| it.about == last.about && it.remedy.keeps_figures();
            advice.iter().filter(keeps_rules).any(|it| it.states <= 5.0 * last.states)
        };
        let other: Vec<_> = other.into_iter().filter(|last| !is_matched(last)).collect();
        advice.extend(other);
        advice.retain(|advice| advice.states * WORTHWHILE <= self.census.states);
        advice.sort_by(|a, b| {
            b.remedy.keeps_figures().cmp(&a.remedy.keeps_figures()).then(a.states.total_cmp(&b.states))
        });
        // A number that is drawn and compared at once is in no state, but each of its values is an arc.
        let is_wide = |variable: &VariableId| {
            let range = shapes::drawn_range(&self.readers, *variable);
            range.is_some_and(|range| range.end().abs_diff(*range.start()) >= WIDE_DRAW - 1)
                && !self.readers.of[*variable].deciding.is_empty()
                && advice.iter().all(|it| it.remedy != Remedy::Pool || it.about != self.name(*variable))
        };
        let wide: Vec<_> = self.variables().filter(is_wide).take(ADVISED).filter_map(|it| self.pool(it)).collect();
        advice.extend(wide);
        advice
    }

    fn only_shown(&self) -> Vec<String> {
        let is_free = |&variable: &VariableId| {
            let uses = &self.readers.of[variable];
            self.census.width(variable) <= 1
                && self.tally.linked(variable).is_none()
                && !(uses.shown.is_empty() && uses.feeds.is_empty())
                && self.readers.deciders(variable).is_empty()
        };
        let names: indexmap::IndexSet<_> = self.variables().filter(is_free).map(|it| self.name(it)).collect();
        names.into_iter().collect()
    }
}
