//! Chooses a suite's scenarios by its strategy. No test is made here, and no random number drawn.

use std::borrow::Cow;

use super::conditional::{Drawn, Focus, no_exact_part, passed, reach_through};
use super::cover::Tours;
use super::field_time::{field_time, mtbf_through};
use super::machine_course::Passing;
use super::replay::{chain_if_it_fits, sliced};
use super::sizing::size;
use super::strata::{self, CertainStratum};
use super::{Ranking, Request, SamplingPlan, Steering, Wanted};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::Machine;
use crate::stats::FieldTime;
use crate::suite::{Plan, SampleCondition, Strata, Strategy, Through};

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
    pub condition: Option<SampleCondition>,
    pub time: Option<FieldTime>,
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
        let time_for = |plan: &Plan| match (plan.mtbf, &request.through) {
            (None, _) => Ok(None),
            (Some(_), None) => field_time(machine, chain, job).map(Some),
            (Some(_), Some(_)) => Err(mtbf_through()),
        };
        let planned = |plain: &Plan, focus: &Focus| {
            let (mut plan, time) = (plain.clone(), time_for(plain)?);
            let selection = Selection::random(machine, chain, request, focus, job)?;
            size(&mut plan, time, selection.condition.as_ref())?;
            Ok(Selection { tests: plan.tests, plan: Some(plan), time, ..selection })
        };
        match &request.sampling {
            &SamplingPlan::Examples(tests) => {
                Ok(Selection { tests, ..Selection::random(machine, chain, request, &Focus::default(), job)? })
            }
            SamplingPlan::Random(plan) => planned(plan, &Focus::default()),
            SamplingPlan::Conditional(plan, focus) => planned(plan, focus),
            SamplingPlan::Stratified(plain, assumes) => {
                let (mut plan, time) = (plain.clone(), time_for(plain)?);
                size(&mut plan, time, None)?;
                let (strata, certain) = strata::stratify(machine, chain, *assumes, &mut plan, job)?;
                let tests = certain.tests.len() as u64 + plan.tests;
                let selection = Selection::of(Strategy::Stratified, Scenarios::Strata(certain), tests);
                let method = chain.is_none().then(|| "searched".into());
                Ok(Selection { plan: Some(plan), strata: Some(strata), time, method, ..selection })
            }
            SamplingPlan::MostLikely { wanted, by_flow } => match chain {
                Some(chain) => Selection::ranked(Cow::Borrowed(chain), request, *wanted, *by_flow, job),
                None => Selection::searched(machine, request, *wanted, *by_flow, job),
            },
            SamplingPlan::Cover(covering) => Ok(Selection::tours(Tours::new(machine, chain, *covering, None, job)?)),
        }
    }

    fn of(strategy: Strategy, scenarios: Scenarios<'m>, tests: u64) -> Self {
        Selection {
            strategy,
            scenarios,
            tests,
            plan: None,
            through: None,
            condition: None,
            time: None,
            strata: None,
            notes: vec![],
            method: None,
        }
    }

    pub(super) fn tours(mut tours: Tours<'m>) -> Self {
        let (notes, method) = (std::mem::take(&mut tours.notes), tours.method.take());
        let (strategy, tests) = (tours.strategy, tours.len() as u64);
        Selection { notes, method, ..Selection::of(strategy, Scenarios::Tours(Box::new(tours)), tests) }
    }

    /// Random uses, of all or of those that the request and the focus leave.
    fn random(
        machine: &Machine,
        chain: Option<&'m Chain>,
        request: &Request,
        focus: &Focus,
        job: &Job,
    ) -> Result<Self, Diagnostic> {
        if request.through.is_none() && focus.is_empty() {
            return Ok(Selection::of(Strategy::Random, Scenarios::Walks, 0));
        }
        let is_for_claim = !matches!(request.sampling, SamplingPlan::Examples(_));
        let Drawn { paths, steering, through, condition, is_sliced } =
            Drawn::new(machine, chain, request.through.as_ref(), focus, is_for_claim, job)?;
        let strategy = if condition.is_some() { Strategy::Conditional } else { Strategy::Random };
        let mut selection = Selection::of(strategy, Scenarios::Paths(paths, steering), 0);
        if condition.as_ref().is_some_and(|condition| !condition.known.is_empty() && condition.lost == 0.0) {
            selection.notes.push("no use that could be drawn meets a known fault, so --known changes nothing".into());
        }
        Ok(Selection { through, condition, method: is_sliced.then(|| "sliced".into()), ..selection })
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
            (None, Some(_)) => return Err(no_exact_part("--through")),
            (Some(chain), Some(element)) => {
                let through = passed(element, reach_through(&chain, element, job)?.mass(), false);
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
    let reach = reach_through(&chain, element, job)?;
    Ok((Cow::Owned(chain.through(&reach)), Some(passed(element, reach.mass(), false))))
}
