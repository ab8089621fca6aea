//! Plays saved tests on the new model, with their concrete values, to see which of them still hold.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::Value as Json;

use crate::base::diagnostic::Diagnostic;
use crate::machine::{Belief, Label, Machine, Walk};
use crate::model::StepId;
use crate::sample::{Dice, Given, Live, Purpose, Way, catalog};
use crate::suite::{Argument, Catalog, Requirement, Severity, Step, StepIndex, Test};
use crate::trace::steps::match_steps;

/// What a change has made of a saved test.
#[derive(Clone, Debug, PartialEq)]
pub enum Validity {
    /// No use of the new model takes these steps with these values.
    Impossible(String),
    /// One does, but the test would now be written otherwise, or stands for other requirements.
    Changed(String),
    Untouched {
        reweighted: bool,
    },
}

/// The tests' ids.
#[derive(Debug, Default, Serialize)]
pub struct SavedTests {
    pub impossible: Vec<String>,
    pub changed: Vec<String>,
    pub untouched: Vec<String>,
    /// How many of the untouched have another probability now.
    pub reweighted: u64,
    /// The impossible and the changed, by the first cause in each.
    pub causes: BTreeMap<String, Vec<String>>,
}

impl SavedTests {
    pub fn add(&mut self, id: &str, fate: Validity) {
        match fate {
            Validity::Impossible(cause) => {
                self.impossible.push(id.into());
                self.causes.entry(format!("impossible: {cause}")).or_default().push(id.into());
            }
            Validity::Changed(cause) => {
                self.changed.push(id.into());
                self.causes.entry(format!("changed: {cause}")).or_default().push(id.into());
            }
            Validity::Untouched { reweighted } => {
                self.untouched.push(id.into());
                self.reweighted += u64::from(reweighted);
            }
        }
    }
}

/// How a saved step fits the new model.
enum Fit<'a> {
    Impossible(&'static str),
    Possible {
        ways: Vec<Way<'a>>,
        /// What the step is in a scenario.
        label: Label,
        /// Why the step would now be written otherwise.
        difference: Option<&'static str>,
    },
}

pub struct Replayer<'a> {
    machine: &'a Machine,
    start: Live<'a>,
    index: StepIndex<'a>,
    /// For each of the suite's steps, the new model's.
    steps: Vec<Option<StepId>>,
    /// The requirements that are gone or reworded.
    altered: BTreeSet<&'a str>,
    /// Those that the change touches.
    touched: &'a BTreeSet<String>,
    same_defaults: bool,
}

impl<'a> Replayer<'a> {
    /// `saved` is the suite's.
    pub fn new(machine: &'a Machine, saved: &'a Catalog, touched: &'a BTreeSet<String>) -> Result<Self, Diagnostic> {
        let now = catalog(machine);
        let texts: BTreeMap<_, _> = now.requirements.iter().map(|now| (&now.id, &now.text)).collect();
        let is_kept = |was: &Requirement| texts.get(&was.id) == Some(&&was.text);
        Ok(Replayer {
            machine,
            start: Live::new(machine, Dice::new(0, 0, Purpose::Detour), Default::default())?,
            index: StepIndex::new(saved),
            steps: match_steps(&saved.steps, &now.steps),
            altered: saved.requirements.iter().filter(|was| !is_kept(was)).map(|was| &*was.id).collect(),
            touched,
            same_defaults: saved.defaults == now.defaults,
        })
    }

    fn kind(&self, step: &Step) -> Option<StepId> {
        self.steps[self.index.of(step)? as usize]
    }

    pub fn replay(&self, test: &Test) -> Result<Validity, Diagnostic> {
        let mut live = self.start.clone();
        let mut labels = Vec::new();
        let mut first_change = None;
        for step in &test.steps {
            let describe = |fault: &str| format!("`{}: {}` {fault}", step.actor, step.text);
            let (ways, label, difference) = match self.fit(&live, step)? {
                Fit::Impossible(fault) => return Ok(Validity::Impossible(describe(fault))),
                Fit::Possible { ways, label, difference } => (ways, label, difference),
            };
            if first_change.is_none() {
                let has_same_alternatives = self.has_same_alternatives(&live, step)?;
                if let Some(difference) = difference {
                    first_change = Some(describe(difference));
                } else if !has_same_alternatives {
                    first_change = Some(describe("has other alternatives beside it"));
                }
            }
            labels.push(label);
            live.take(ways)?;
        }
        if live.log_end() == f64::NEG_INFINITY {
            return Ok(Validity::Impossible("a use can no longer end where the test does".into()));
        }
        if let Some(change) = first_change {
            return Ok(Validity::Changed(change));
        }
        if !self.allows_just(&live, &test.alternatives, None)? {
            return Ok(Validity::Changed("the system may say other things at its end".into()));
        }
        live.finish();
        if let Some(change) = self.change_of_requirements(&live, test) {
            return Ok(Validity::Changed(change));
        }
        if !self.same_defaults {
            return Ok(Validity::Changed("the defaults differ".into()));
        }
        Ok(Validity::Untouched { reweighted: (self.log_probability(&labels)? - test.log_probability).abs() > 1e-9 })
    }

    /// That of a scenario, which takes in the uses that carry other values too.
    fn log_probability(&self, labels: &[Label]) -> Result<f64, Diagnostic> {
        let mut belief = Belief::unmarked(Walk::new(self.machine))?;
        let mut sum = 0.0;
        for label in labels {
            let Some((next, log)) = belief.after(label)? else { return Ok(f64::NEG_INFINITY) };
            (belief, sum) = (next, sum + log);
        }
        Ok(sum + belief.log_end())
    }

    fn fit(&self, live: &Live<'a>, step: &Step) -> Result<Fit<'a>, Diagnostic> {
        let Some(kind) = self.kind(step) else { return Ok(Fit::Impossible("is no longer in the model")) };
        // `true` stands in for a wildcard's value, since any wildcard admits it.
        let shown: Vec<_> = step.args.iter().map(|arg| arg.value.clone().or(Some(Json::Bool(true)))).collect();
        let ways_to_step = |strict: bool| {
            live.ways(|next| (next == kind).then_some(Given { shown: Some(&shown), strict, ..Given::default() }))
        };
        // No one value stands for a formula or a range, so these are held against each other as they are written.
        let is_plain = step.args.iter().all(|arg| arg.formulas().next().is_none());
        let mut ways = ways_to_step(is_plain)?;
        ways.retain(|way| is_plain || step.args.iter().zip(&way.step.args).all(has_same_value));
        let has_other_values = ways.is_empty();
        if has_other_values {
            ways = ways_to_step(false)?;
            if ways.is_empty() {
                return Ok(Fit::Impossible("can no longer come there"));
            }
            if !step.is_observation() {
                return Ok(Fit::Impossible("can no longer have these values"));
            }
        }
        prefer(&mut ways, |now| now.lane == step.lane);
        // Two partitions may hold one value, and two lines that look alike may differ in their time.
        prefer(&mut ways, |now| {
            now.args.iter().map(|arg| &arg.partition).eq(step.args.iter().map(|arg| &arg.partition))
        });
        prefer(&mut ways, |now| is_same_time(now.takes, step.takes));
        // `None` is least, so one way with no difference is enough.
        let nearest = ways.iter().map(|way| (difference(step, &way.step), &way.label)).min();
        let (difference, label) = nearest.map(|(difference, label)| (difference, label.clone())).unwrap_or_default();
        let difference = if has_other_values { Some("expects other values") } else { difference };
        Ok(Fit::Possible { ways, label, difference })
    }

    /// Whether the system may say, or leave unsaid, just what it could when this step was saved.
    fn has_same_alternatives(&self, live: &Live, step: &Step) -> Result<bool, Diagnostic> {
        let could_be_silent = !step.is_observation() || step.optional;
        if live.silence().is_some() != could_be_silent {
            return Ok(false);
        }
        self.allows_just(live, &step.alternatives, step.is_observation().then_some(step))
    }

    /// For a test that has been replayed to its end.
    fn change_of_requirements(&self, live: &Live, test: &Test) -> Option<String> {
        let saved: Vec<&str> = test.requirements.iter().map(|id| &**id).collect();
        let covered: Vec<&str> =
            live.requirements.iter().map(|&id| self.machine.model.requirements[id].id.as_str()).collect();
        if let Some(id) = saved.iter().find(|&id| self.altered.contains(id)) {
            return Some(format!("requirement {id} is reworded or gone"));
        }
        // Where steps leave the path open, a requirement is not surely covered, though nothing has changed.
        if let Some(id) = saved.iter().find(|&id| self.touched.contains(*id) && !covered.contains(id)) {
            return Some(format!("it may no longer cover {id}"));
        }
        let gained = covered.iter().find(|id| !saved.contains(id))?;
        Some(format!("it now covers {gained}"))
    }

    /// Whether these are the steps that the system may take now, each in its lane and the others with their severity.
    fn allows_just(&self, live: &Live, others: &[Step], own: Option<&Step>) -> Result<bool, Diagnostic> {
        let own = own.map(|step| (self.kind(step), step.lane));
        let note = |all: &mut BTreeMap<_, Option<Severity>>, kind: Option<StepId>, step: &Step| {
            let worst = all.entry((kind, step.lane)).or_default();
            *worst = step.severity.max(*worst).filter(|_| own != Some((kind, step.lane)));
        };
        let (mut saved, mut now) = (BTreeMap::from_iter(own.map(|own| (own, None))), BTreeMap::new());
        for step in others {
            note(&mut saved, self.kind(step), step);
        }
        for way in live.expected()? {
            note(&mut now, Some(way.label.step), &way.step);
        }
        Ok(now == saved)
    }
}

/// Keeps the ways whose step is so, if there are any.
fn prefer(ways: &mut Vec<Way>, is_so: impl Fn(&Step) -> bool) {
    if ways.iter().any(|way| is_so(&way.step)) {
        ways.retain(|way| is_so(&way.step));
    }
}

/// A suite's reader may round the last digit.
fn is_same_time(one: Option<f64>, other: Option<f64>) -> bool {
    one.zip(other).map_or(one == other, |(one, other)| (one - other).abs() <= 1e-12 * one)
}

/// Whether the new model has this value or formula, or takes any. What else either accepts is left aside.
fn has_same_value((saved, now): (&Argument, &Argument)) -> bool {
    match &saved.value {
        _ if now.wildcard.is_some() => true,
        Some(value) => Argument { accepts: None, ..now.clone() }.admits(Some(value)),
        None => saved.formula.is_some() && saved.formula == now.formula,
    }
}

fn difference(saved: &Step, now: &Step) -> Option<&'static str> {
    let is_same_kind = |(was, now): (&Argument, &Argument)| {
        (&was.name, &was.partition, was.wildcard, was.carried) == (&now.name, &now.partition, now.wildcard, now.carried)
    };
    if saved.text != now.text || saved.use_case != now.use_case {
        Some("is reworded")
    } else if saved.actor != now.actor || saved.to != now.to {
        Some("has another actor")
    } else if saved.lane != now.lane {
        Some("is in another lane")
    } else if saved.severity != now.severity {
        Some("has another severity")
    } else if !is_same_time(saved.takes, now.takes) {
        Some("takes another time")
    } else if !is_same_time(saved.costs, now.costs) {
        Some("costs another time")
    } else if (saved.within, saved.not_before, saved.eventually) != (now.within, now.not_before, now.eventually) {
        Some("has another timer")
    } else if saved.args.len() != now.args.len() || !saved.args.iter().zip(&now.args).all(is_same_kind) {
        Some("has values of another kind")
    } else if saved.args.iter().zip(&now.args).any(|(was, now)| was.accepts != now.accepts) {
        Some("accepts other values")
    } else if saved.args.iter().zip(&now.args).any(|(was, now)| was.into.is_some() != now.into.is_some()) {
        Some("captures other values")
    } else {
        None
    }
}
