//! Chooses a suite's scenarios by its strategy. No test is made here, and no random number drawn.

use std::borrow::Cow;

use super::cover::Tours;
use super::machine_course::Passing;
use super::replay::{chain_if_it_fits, sliced};
use super::strata::{self, CertainStratum};
use super::{Ranking, Request, SamplingPlan, Steering, Wanted};
use crate::analysis::{Element, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::base::job::Job;
use crate::chain::{Arc, Chain, START};
use crate::machine::Machine;
use crate::solve::is_cut;
use crate::suite::{Plan, Strata, Strategy, Through};

/// Where the scenario of each test comes from.
pub(super) enum Scenarios<'m> {
    /// Random walks on the machine.
    Walks,
    /// Random walks on the chain of the uses that pass through something.
    Paths(Box<Chain>, Option<Box<Steering<'m>>>),
    Ranked(Cow<'m, Chain>, Box<Ranking>),
    /// A ranking that was found with no chain.
    Searched(Box<Searched>),
    Tours(Box<Tours<'m>>),
    /// These, and then random walks that are none of them.
    Strata(CertainStratum),
}

pub(super) struct Searched {
    /// The machine that flows were ranked on. Scenarios are ranked on the suite's own.
    pub sliced: Option<Machine>,
    pub passing: Passing,
    pub ranking: Ranking,
}

/// The scenarios, with what a header says of how they were chosen.
pub(super) struct Selection<'m> {
    pub strategy: Strategy,
    pub scenarios: Scenarios<'m>,
    /// In all shards.
    pub tests: u64,
    pub plan: Option<Plan>,
    pub through: Option<Through>,
    pub strata: Option<Strata>,
    pub notes: Vec<String>,
    /// What else decides which test has which number, where that is not the usual.
    pub method: Option<String>,
}

impl<'m> Selection<'m> {
    pub(super) fn new(
        machine: &Machine,
        chain: Option<&'m Chain>,
        request: &Request,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        let random = |tests: u64| match &request.through {
            None => Ok(Selection::of(Strategy::Random, Scenarios::Walks, tests)),
            Some(element) => Selection::random_through(machine, chain, request, element, tests, job),
        };
        match &request.sampling {
            SamplingPlan::Examples(tests) => random(*tests),
            SamplingPlan::Random(plan) => Ok(Selection { plan: Some(plan.clone()), ..random(plan.tests)? }),
            SamplingPlan::Stratified(plain, assumes) => {
                let mut plan = plain.clone();
                let (strata, certain) = strata::stratify(machine, chain, *assumes, &mut plan, job)?;
                let tests = certain.tests.len() as u64 + plan.tests;
                let selection = Selection::of(Strategy::Stratified, Scenarios::Strata(certain), tests);
                let method = chain.is_none().then(|| "searched".into());
                Ok(Selection { plan: Some(plan), strata: Some(strata), method, ..selection })
            }
            SamplingPlan::MostLikely { wanted, by_flow } => match chain {
                Some(chain) => Selection::ranked(Cow::Borrowed(chain), request, *wanted, *by_flow, job),
                None => Selection::searched(machine, request, *wanted, *by_flow, job),
            },
            SamplingPlan::Cover(covering) => Ok(Selection::tours(Tours::new(machine, chain, *covering, None, job)?)),
        }
    }

    fn of(strategy: Strategy, scenarios: Scenarios<'m>, tests: u64) -> Self {
        Selection { strategy, scenarios, tests, plan: None, through: None, strata: None, notes: vec![], method: None }
    }

    pub(super) fn tours(mut tours: Tours<'m>) -> Self {
        let (notes, method) = (std::mem::take(&mut tours.notes), tours.method.take());
        let (strategy, tests) = (tours.strategy, tours.len() as u64);
        Selection { notes, method, ..Selection::of(strategy, Scenarios::Tours(Box::new(tours)), tests) }
    }

    /// Without the full chain, paths come from the sliced one, and each test draws what that leaves out.
    fn random_through(
        machine: &Machine,
        chain: Option<&'m Chain>,
        request: &Request,
        element: &Element,
        tests: u64,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        let (chain, sliced) = match chain {
            Some(chain) => (Cow::Borrowed(chain), None),
            None => {
                let sliced = Some(sliced(machine)?).filter(Machine::is_sliced).ok_or_else(no_exact_part)?;
                (Cow::Owned(chain_if_it_fits(&sliced, job)?.ok_or_else(no_exact_part)?), Some(sliced))
            }
        };
        let source = sliced.as_ref().unwrap_or(machine);
        let reach = reach(&chain, element, job)?;
        let is_marked = |arc: &Arc| is_cut(&chain, arc, &element.marks);
        // Only a sample on which a claim may rest must have the true mix.
        let steerable = matches!(request.sampling, SamplingPlan::Random(_));
        if steerable {
            chain.require_steerable(source, &element.name, is_marked, &reach)?;
        }
        let paths = Box::new(chain.through(is_marked, &reach));
        let through = Some(passed(element, reach[START as usize], steerable));
        let method = sliced.is_some().then(|| "sliced".into());
        let steering = source.has_veils().then(|| Box::new(Steering::new(chain, sliced, reach, element.marks.clone())));
        Ok(Selection { through, method, ..Selection::of(Strategy::Random, Scenarios::Paths(paths, steering), tests) })
    }

    fn ranked(
        chain: Cow<'m, Chain>,
        request: &Request,
        wanted: Wanted,
        by_flow: bool,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        let (chain, through) = restrict(chain, request, job)?;
        let ranking = Ranking::new(&chain, wanted, by_flow, job)?;
        let method = (Ranking::may_keep_near(&chain) && matches!(wanted, Wanted::Count(_))).then(|| "near".into());
        let why = "so many paths show the same steps or their chances are so small";
        let selection = Selection::of_ranking(ranking, wanted, why, |ranking| Scenarios::Ranked(chain, ranking.into()));
        Ok(Selection { through, method, ..selection })
    }

    /// The likeliest scenarios where the full chain does not fit. The sliced one has the same flows and figures.
    fn searched(
        machine: &Machine,
        request: &Request,
        wanted: Wanted,
        by_flow: bool,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        let (sliced, chain) = if by_flow || request.through.is_some() {
            let sliced = sliced(machine)?;
            let chain = chain_if_it_fits(&sliced, job)?;
            (Some(sliced).filter(|_| by_flow), chain)
        } else {
            (None, None)
        };
        let (passing, through) = match (chain, &request.through) {
            (Some(chain), _) if by_flow => {
                let selection = Selection::ranked(Cow::Owned(chain), request, wanted, by_flow, job)?;
                return Ok(Selection { method: Some("sliced".into()), ..selection });
            }
            (_, None) => (Passing::default(), None),
            (None, Some(_)) => return Err(no_exact_part()),
            (Some(chain), Some(element)) => {
                let through = passed(element, reach(&chain, element, job)?[START as usize], false);
                (Passing { marks: element.marks.clone(), log: libm::log(through.probability) }, Some(through))
            }
        };
        let ranking = Ranking::among(sliced.as_ref().unwrap_or(machine), &passing, wanted, by_flow, job)?;
        let why = "the chain does not fit (--max-states) and the uses are too many to search";
        let is_doubtful = !ranking.proven && !by_flow;
        let scenarios = |ranking| Scenarios::Searched(Box::new(Searched { sliced, passing, ranking }));
        let mut selection = Selection::of_ranking(ranking, wanted, why, scenarios);
        if is_doubtful {
            selection
                .notes
                .push("these may be far from the likeliest; `--by flow` has far fewer ways to search".into());
        }
        Ok(Selection { through, method: Some("searched".into()), ..selection })
    }

    /// `why` is the reason that its order is unproven, if it is.
    fn of_ranking(
        ranking: Ranking,
        wanted: Wanted,
        why: &str,
        scenarios: impl FnOnce(Ranking) -> Scenarios<'m>,
    ) -> Self {
        let tests = ranking.len() as u64;
        let mut notes = Vec::new();
        if !ranking.proven {
            notes.push(format!(
                "the order is unproven, since {why}: each probability is right, but a likelier scenario may be missing"
            ));
        } else if matches!(wanted, Wanted::Count(count) if ranking.len() < count) {
            let verb = if tests == 1 { "is" } else { "are" };
            notes.push(format!("there {verb} only {}", counted(tests, "such scenario")));
        }
        let strategy = if ranking.by_flow { Strategy::MostLikelyFlows } else { Strategy::MostLikely };
        Selection { notes, ..Selection::of(strategy, scenarios(ranking), tests) }
    }
}

/// The chain of the uses that pass through what the request names. If it names nothing, that is the whole chain.
fn restrict<'m>(
    chain: Cow<'m, Chain>,
    request: &Request,
    job: &Job,
) -> Result<(Cow<'m, Chain>, Option<Through>), Diagnostic> {
    let Some(element) = &request.through else { return Ok((chain, None)) };
    let reach = reach(&chain, element, job)?;
    let is_marked = |arc: &Arc| is_cut(&chain, arc, &element.marks);
    Ok((Cow::Owned(chain.through(is_marked, &reach)), Some(passed(element, reach[START as usize], false))))
}

/// Each state's probability of still passing through an element. The start's is above 0.
fn reach(chain: &Chain, Element { name, marks }: &Element, job: &Job) -> Result<Vec<f64>, Diagnostic> {
    let usage = Usage::solve(chain, |_| false, job)?;
    let reach = usage.reach(marks)?;
    let probability = reach[START as usize];
    if probability < f64::MIN_POSITIVE && marks.iter().any(|mark| usage.reaches(*mark)) {
        let message = format!("the chance that a use passes through {name} is below 1e-308");
        return Err(Diagnostic::general(message).help("make it likelier with --set or --profile"));
    }
    if probability == 0.0 { Err(never_passed(name)) } else { Ok(reach) }
}

fn passed(element: &Element, probability: f64, steerable: bool) -> Through {
    Through { name: element.name.clone(), probability: probability.min(1.0), steerable, fairness: None }
}

fn no_exact_part() -> Diagnostic {
    let need = "--through needs the exact part of all use that passes there";
    Diagnostic::general(format!("{need}, and the chain of this model does not fit (--max-states)"))
        .note("note", "an estimate in its place could overstate reliability")
        .help("raise the limit, or see what `usecast check --explain-size` says of the model")
        .help("leave out --through; `assess --by` tells what a plain sample shows of each use case")
}

pub(super) fn never_passed(name: &str) -> Diagnostic {
    Diagnostic::general(format!("no use passes through {name}")).help("`usecast check` tells what no use reaches")
}
