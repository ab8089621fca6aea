//! Chooses a suite's scenarios by its strategy. No test is made here, and no random number drawn.

use std::borrow::Cow;

use super::strata::{self, CertainStratum};
use super::{Ranking, Request, SamplingPlan, Wanted, cover, postman};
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
    Paths(Cow<'m, Chain>),
    Ranked(Cow<'m, Chain>, Ranking),
    /// The arcs of each test.
    Tours(&'m Chain, Vec<Vec<usize>>),
    /// These, and then random walks that are none of them.
    Strata(&'m Chain, CertainStratum),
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
}

impl<'m> Selection<'m> {
    pub(super) fn new(
        machine: &Machine,
        chain: Option<&'m Chain>,
        request: &Request,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        let needed_chain = || chain.ok_or_else(|| Diagnostic::general("this strategy needs the chain"));
        let random = |tests: u64| {
            if request.through.is_none() {
                return Ok(Selection::of(Strategy::Random, Scenarios::Walks, tests));
            }
            let (chain, through) = restrict(machine, needed_chain()?, request, job)?;
            Ok(Selection { through, ..Selection::of(Strategy::Random, Scenarios::Paths(chain), tests) })
        };
        match &request.sampling {
            SamplingPlan::Examples(tests) => random(*tests),
            SamplingPlan::Random(plan) => Ok(Selection { plan: Some(plan.clone()), ..random(plan.tests)? }),
            SamplingPlan::Stratified(plain, assumes) => {
                let chain = needed_chain()?;
                let mut plan = plain.clone();
                let (strata, certain) = strata::stratify(machine, chain, *assumes, &mut plan, job)?;
                let tests = certain.tests.len() as u64 + plan.tests;
                let selection = Selection::of(Strategy::Stratified, Scenarios::Strata(chain, certain), tests);
                Ok(Selection { plan: Some(plan), strata: Some(strata), ..selection })
            }
            SamplingPlan::MostLikely { wanted, by_flow } => {
                let (chain, through) = restrict(machine, needed_chain()?, request, job)?;
                Ok(Selection { through, ..Selection::most_likely(chain, *wanted, *by_flow, job)? })
            }
            SamplingPlan::Cover => {
                let chain = needed_chain()?;
                Ok(Selection::tours(Strategy::Cover, chain, cover::cover(machine, chain, job)?))
            }
            SamplingPlan::CoverArcs => {
                let chain = needed_chain()?;
                Ok(Selection::tours(Strategy::CoverArcs, chain, postman::tour(chain, job)?))
            }
        }
    }

    fn of(strategy: Strategy, scenarios: Scenarios<'m>, tests: u64) -> Self {
        Selection { strategy, scenarios, tests, plan: None, through: None, strata: None, notes: vec![] }
    }

    fn tours(strategy: Strategy, chain: &'m Chain, tours: Vec<Vec<usize>>) -> Self {
        let tests = tours.len() as u64;
        Selection::of(strategy, Scenarios::Tours(chain, tours), tests)
    }

    fn most_likely(chain: Cow<'m, Chain>, wanted: Wanted, by_flow: bool, job: &Job) -> Result<Self, Diagnostic> {
        let ranking = Ranking::new(&chain, wanted, by_flow, job)?;
        let tests = ranking.len() as u64;
        let mut notes = Vec::new();
        if !ranking.proven {
            notes.push("the order is unproven, since so many paths show the same steps or their chances are so small: each probability is right, but a likelier scenario may be missing".into());
        } else if matches!(wanted, Wanted::Count(count) if ranking.len() < count) {
            let verb = if tests == 1 { "is" } else { "are" };
            notes.push(format!("there {verb} only {}", counted(tests, "such scenario")));
        }
        let strategy = if by_flow { Strategy::MostLikelyFlows } else { Strategy::MostLikely };
        Ok(Selection { notes, ..Selection::of(strategy, Scenarios::Ranked(chain, ranking), tests) })
    }
}

/// The chain of the uses that pass through what the request names. If it names nothing, that is the whole chain.
fn restrict<'m>(
    machine: &Machine,
    chain: &'m Chain,
    request: &Request,
    job: &Job,
) -> Result<(Cow<'m, Chain>, Option<Through>), Diagnostic> {
    let Some(Element { name, marks }) = &request.through else { return Ok((Cow::Borrowed(chain), None)) };
    let usage = Usage::solve(chain, |_| false, job)?;
    let reach = usage.reach(marks)?;
    let probability = reach[START as usize];
    if probability < f64::MIN_POSITIVE && marks.iter().any(|mark| usage.reaches(*mark)) {
        let message = format!("the chance that a use passes through {name} is below 1e-308");
        return Err(Diagnostic::general(message).help("make it likelier with --set or --profile"));
    }
    if probability == 0.0 {
        return Err(never_passed(name));
    }
    let is_marked = |arc: &Arc| is_cut(chain, arc, marks);
    // Only a sample on which a claim may rest must have the true mix.
    let steerable = matches!(request.sampling, SamplingPlan::Random(_));
    if steerable {
        chain.require_steerable(machine, name, is_marked, &reach)?;
    }
    let through = Through { name: name.clone(), probability: probability.min(1.0), steerable, fairness: None };
    Ok((Cow::Owned(chain.through(is_marked, &reach)), Some(through)))
}

pub(super) fn never_passed(name: &str) -> Diagnostic {
    Diagnostic::general(format!("no use passes through {name}")).help("`usecast check` tells what no use reaches")
}
