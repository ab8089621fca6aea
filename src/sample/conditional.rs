//! Which uses a conditional sample is drawn from, and the exact parts of all use that its claim rests on.

use std::borrow::Cow;

use super::Steering;
use super::replay::{chain_if_it_fits, sliced};
use crate::analysis::{Element, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::base::job::Job;
use crate::chain::{Chain, Landmark, Reach, Sought, Wording};
use crate::machine::{Machine, Mark, Value};
use crate::model::{Severity, Shape, Source};
use crate::suite::{SampleCondition, Through, severe_step};

/// What rounding, and the tolerance for the system's own choices, can move a mass by, as a part of it.
const SLACK: f64 = 1e-9;

const THROUGH_WAYS: &str = "draw a plain sample, and add `--by use-case`; \
    or, for tests that support no claim, use `--most-likely` with `--through`";
const SEVERITY_WAYS: &str = "leave out --severity: a plain sample bounds every failure, the severe ones too";
const KNOWN_WAYS: &str = "leave out --known, and allow for the fault with --failures or --sequential";

/// What a sample leaves out, beyond `--through`.
#[derive(Clone, Debug, Default)]
pub struct Focus {
    /// The uses with no step this severe.
    pub severity: Option<Severity>,
    /// The uses that meet any of these.
    pub known: Vec<Element>,
}

/// The uses that a sample is drawn from.
pub(super) struct Drawn<'m> {
    pub paths: Box<Chain>,
    pub steering: Option<Box<Steering<'m>>>,
    pub through: Option<Through>,
    pub condition: Option<SampleCondition>,
    pub is_sliced: bool,
}

/// A landmark, with what a use that passes it does.
#[derive(Clone)]
pub(super) struct Named {
    pub landmark: Landmark,
    deed: String,
    other_ways: &'static str,
}

struct Weigher<'a> {
    chain: &'a Chain,
    /// The one that the chain was built from.
    machine: &'a Machine,
    /// Only a sample on which a claim may rest must have the true mix.
    is_for_claim: bool,
    job: &'a Job,
}

impl Focus {
    pub fn is_empty(&self) -> bool {
        self.severity.is_none() && self.known.is_empty()
    }

    /// The option that an error blames.
    fn option(&self) -> &'static str {
        match self.severity {
            Some(_) => "--severity",
            None if self.known.is_empty() => "--through",
            None => "--known",
        }
    }

    pub(super) fn severe(&self) -> Option<Named> {
        let severity = self.severity?;
        let landmark = Landmark::of(vec![Mark::Severity(severity)]);
        Some(Named { landmark, deed: format!("has {}", severe_step(severity)), other_ways: SEVERITY_WAYS })
    }

    pub(super) fn faulty(&self) -> Option<Named> {
        self.known.first()?;
        let marks = self.known.iter().flat_map(|element| element.marks.clone()).collect();
        let partitions = self.known.iter().flat_map(|element| element.partitions.clone()).collect();
        let deed = format!("meets {}", list(self.names(), "or"));
        Some(Named { landmark: Landmark { marks, partitions }, deed, other_ways: KNOWN_WAYS })
    }

    /// Their order on the command line decides nothing.
    fn names(&self) -> Vec<String> {
        let names: std::collections::BTreeSet<&String> = self.known.iter().map(|element| &element.name).collect();
        names.into_iter().cloned().collect()
    }
}

impl<'m> Drawn<'m> {
    /// Without the full chain, paths come from the sliced one, and each test draws what that leaves out.
    pub(super) fn new(
        machine: &Machine,
        chain: Option<&'m Chain>,
        through: Option<&Element>,
        focus: &Focus,
        is_for_claim: bool,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        let too_large = || no_exact_part(focus.option());
        let (chain, sliced) = match chain {
            Some(chain) => (Cow::Borrowed(chain), None),
            None => {
                let sliced = Some(sliced(machine)?).filter(Machine::is_sliced).ok_or_else(too_large)?;
                require_partitions(&sliced, &focus.known)?;
                (Cow::Owned(chain_if_it_fits(&sliced, job)?.ok_or_else(too_large)?), Some(sliced))
            }
        };
        let source = sliced.as_ref().unwrap_or(machine);
        let weigher = Weigher { chain: &chain, machine: source, is_for_claim, job };
        let passing = through.map(|element| weigher.through(element)).transpose()?;
        let stored =
            through.zip(passing.as_ref()).map(|(element, (_, reach))| passed(element, reach.mass(), is_for_claim));
        let (reach, condition) = match passing {
            Some((_, reach)) if focus.is_empty() => (reach, None),
            passing => weigher.focused(passing, focus).map(|(reach, condition)| (reach, Some(condition)))?,
        };
        let paths = Box::new(chain.through(&reach));
        let is_sliced = sliced.is_some();
        let steering = source.has_veils().then(|| Box::new(Steering::new(chain, sliced, reach)));
        Ok(Drawn { paths, steering, through: stored, condition, is_sliced })
    }
}

impl Weigher<'_> {
    fn through(&self, element: &Element) -> Result<(Named, Reach), Diagnostic> {
        let landmark = Landmark::of(element.marks.clone());
        let named = Named { landmark, deed: format!("passes through {}", element.name), other_ways: THROUGH_WAYS };
        let reach = reach_through(self.chain, element, self.job)?;
        self.require_steerable(&reach, &[&named])?;
        Ok((named, reach))
    }

    /// Each mass that the claim multiplies or adds must be the same, however the system chooses.
    fn focused(&self, passing: Option<(Named, Reach)>, focus: &Focus) -> Result<(Reach, SampleCondition), Diagnostic> {
        let whole = passing.as_ref().map_or(1.0, |(_, reach)| reach.mass() * (1.0 - SLACK) - reach.error);
        let part = |reach: &Reach| ((reach.mass() * (1.0 + SLACK) + reach.error) / whole).min(1.0);
        let (severe, faulty) = (focus.severe(), focus.faulty());
        let wanted: Vec<&Named> = passing.iter().map(|(named, _)| named).chain(&severe).collect();
        let all: Vec<&Named> = wanted.iter().copied().chain(&faulty).collect();
        let landmarks = |names: &[&Named]| Vec::from_iter(names.iter().map(|named| named.landmark.clone()));

        let sought = Sought::new(landmarks(&wanted), faulty.as_ref().map(|named| named.landmark.clone()));
        let marked = sought.marked(self.chain);
        let usage = Usage::solve(marked.as_ref().unwrap_or(self.chain), |_| false, self.job)?;
        let mut lost = 0.0;
        if faulty.is_some() {
            let reach = usage.reach(Sought::new(landmarks(&all), None))?;
            if let Err(refusal) = self.require_steerable(&reach, &all) {
                // The known faults are to blame only if the sample could be drawn without them.
                self.require_steerable(&usage.reach(Sought::new(landmarks(&wanted), None))?, &wanted)?;
                return Err(refusal);
            }
            lost = part(&reach);
        }
        let reach = usage.reach(sought)?;
        if reach.mass() < f64::MIN_POSITIVE {
            return Err(nothing_to_draw(&wanted, faulty.as_ref().filter(|_| lost > 0.0)));
        }
        self.require_steerable(&reach, &all)?;
        let condition = SampleCondition { severity: focus.severity, known: focus.names(), drawn: part(&reach), lost };
        Ok((reach, condition))
    }

    fn require_steerable(&self, reach: &Reach, names: &[&Named]) -> Result<(), Diagnostic> {
        let Some(last) = names.last().filter(|_| self.is_for_claim) else { return Ok(()) };
        self.chain.require_steerable(self.machine, reach, Wording { deed: &deeds(names), other_ways: last.other_ways })
    }
}

fn deeds(names: &[&Named]) -> String {
    list(names.iter().map(|named| &named.deed), "and")
}

fn nothing_to_draw(wanted: &[&Named], faulty: Option<&Named>) -> Diagnostic {
    let Some(faulty) = faulty else {
        return Diagnostic::general(format!("no use {}", deeds(wanted)))
            .help("write `severity` under a System step; `usecast analyze` tells how many uses have one");
    };
    let which = if wanted.is_empty() { String::new() } else { format!(" that {}", deeds(wanted)) };
    Diagnostic::general(format!("every use{which} {}, so none is left to test", faulty.deed))
        .help("fix the fault, or name a narrower place for it, such as a partition or a branch")
}

/// The chain of the figures has no part of all use for a partition that it leaves out.
pub(super) fn require_partitions(sliced: &Machine, known: &[Element]) -> Result<(), Diagnostic> {
    for (_, left_out) in sliced.left_out() {
        let (Source::Pool { pool, .. } | Source::Computed(_, Shape::Partition(pool))) = &left_out.written else {
            continue;
        };
        let is_of_pool = |value: &Value| matches!(value, Value::Partition { pool: own, .. } if own == pool);
        if let Some(element) = known.iter().find(|element| element.partitions.iter().any(is_of_pool)) {
            let need = format!("--known needs the exact part of all use that meets {}", element.name);
            return Err(Diagnostic::general(format!(
                "{need}, and the chain with all data does not fit (--max-states)"
            ))
            .help("raise the limit, or name the step that draws from the pool"));
        }
    }
    Ok(())
}

/// Each state's probability of still passing through an element. The start's is above 0.
pub(super) fn reach_through(chain: &Chain, element: &Element, job: &Job) -> Result<Reach, Diagnostic> {
    let Element { name, marks, .. } = element;
    let usage = Usage::solve(chain, |_| false, job)?;
    let reach = usage.reach(Sought::new([Landmark::of(marks.clone())], None))?;
    if reach.mass() < f64::MIN_POSITIVE && marks.iter().any(|mark| usage.reaches(*mark)) {
        let message = format!("the chance that a use passes through {name} is below 1e-308");
        return Err(Diagnostic::general(message).help("make it likelier with --set or --profile"));
    }
    if reach.mass() == 0.0 { Err(never_passed(name)) } else { Ok(reach) }
}

pub(super) fn passed(element: &Element, probability: f64, steerable: bool) -> Through {
    Through { name: element.name.clone(), probability, steerable, fairness: None }
}

pub(super) fn no_exact_part(option: &str) -> Diagnostic {
    let need = format!("{option} needs the exact part of all use that passes there");
    let plain = match option {
        "--through" => "leave out --through; `assess --by` tells what a plain sample shows of each use case".into(),
        _ => format!("leave out {option}; a plain sample needs no chain"),
    };
    Diagnostic::general(format!("{need}, and the chain of this model does not fit (--max-states)"))
        .note("note", "an estimate in its place could overstate reliability")
        .help("raise the limit, or see what `usecast check --explain-size` says of the model")
        .help(plain)
}

pub fn by_conditional() -> Diagnostic {
    Diagnostic::general("a sample with --severity or --known cannot be split with --by")
        .note("note", "each part has its own share of the uses that were not drawn")
        .help("for one profile, plan with --profile; for one use case, with --through")
}

pub(super) fn never_passed(name: &str) -> Diagnostic {
    Diagnostic::general(format!("no use passes through {name}")).help("`usecast check` tells what no use reaches")
}
