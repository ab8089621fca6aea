//! A suite from a strategy: its header at once, and then its tests as a stream.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::mpsc;

use super::random::{Dice, Purpose};
use super::test_builder::Values;
use super::witness::Witness;
use super::{Ranking, TestBuilder, Wanted, catalog, cover, origin, postman, strata};
use crate::analysis::{Element, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{Chain, OwnChoices, StepChain};
use crate::machine::{Label, Machine};
use crate::solve::is_cut;
use crate::suite::{self, Assumption, Header, Plan, Shard, Strategy, Test, Through, Trailer};

/// The steps that are handed from the core that makes tests to the one that writes them at a time.
const BATCH_STEPS: usize = 4096;
/// The arcs of a chain whose outline a header holds.
const OUTLINED_ARCS: usize = 3000;

pub const CHECKS_NOTHING: &str = "the model has no System step, so its tests check nothing and can support no claim";

#[derive(Clone, Debug)]
pub enum SamplingPlan {
    Random(Plan),
    /// So many random uses, on which no claim will rest.
    Examples(u64),
    /// The plan is the plain one for its target.
    Stratified(Plan, Assumption),
    MostLikely {
        wanted: Wanted,
        by_flow: bool,
    },
    Cover,
    CoverArcs,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub sampling: SamplingPlan,
    pub seed: u64,
    pub through: Option<Element>,
    pub shard: Option<Shard>,
}

impl Request {
    /// Whether the machine alone is not enough.
    pub fn needs_chain(&self) -> bool {
        self.through.is_some() || !matches!(self.sampling, SamplingPlan::Random(_) | SamplingPlan::Examples(_))
    }
}

enum Scenarios<'m> {
    /// Random walks on the machine.
    Walks,
    /// Random walks on a chain.
    Paths(Cow<'m, Chain>),
    Ranked(Cow<'m, Chain>, Ranking),
    Tours(&'m Chain, Vec<Vec<usize>>),
    /// These, and then random walks that are none of them.
    Strata(&'m Chain, strata::CertainStratum),
}

pub struct Generator<'m> {
    pub header: Header,
    /// Those that the chain has. Without one, nothing is known of them.
    pub own_choices: OwnChoices,
    /// What the user should know of this suite.
    pub notes: Vec<String>,
    pub machine: &'m Machine,
    pub chain: Option<&'m Chain>,
    job: &'m Job,
    scenarios: Scenarios<'m>,
    pub seed: u64,
    /// In all shards.
    pub tests: u64,
}

/// Makes any test of a suite from its number.
pub struct TestSource<'g, 'm> {
    generator: &'g Generator<'m>,
    pub builder: TestBuilder<'m>,
    /// The scenario of the latest test.
    pub labels: Vec<Label>,
    witness: Option<Witness<'g>>,
    /// Tells the uses that are no tests of this suite, so that they do not count as covered.
    scout: Option<TestBuilder<'m>>,
    draws: HashMap<crate::machine::Value, usize>,
}

impl<'m> Generator<'m> {
    /// The chain may be left out unless the request needs it.
    pub fn new(
        machine: &'m Machine,
        chain: Option<&'m Chain>,
        request: &Request,
        job: &'m Job,
    ) -> Result<Self, Diagnostic> {
        let whole = || chain.ok_or_else(|| Diagnostic::general("this strategy needs the chain"));
        let (mut through, mut notes) = (None, Vec::new());
        let mut restricted = || -> Result<Cow<'m, Chain>, Diagnostic> {
            let Some(Element { name, marks }) = &request.through else { return whole().map(Cow::Borrowed) };
            let chain = whole()?;
            let usage = Usage::solve(chain, |_| false, job)?;
            let reach = usage.reach(marks)?;
            if reach[0] < f64::MIN_POSITIVE && marks.iter().any(|mark| usage.reaches(*mark)) {
                return Err(Diagnostic::general(format!(
                    "the chance that a use passes through {name} is below 1e-308"
                ))
                .help("make it likelier with --set or --profile"));
            }
            if reach[0] == 0.0 {
                return Err(Diagnostic::general(format!("no use passes through {name}"))
                    .help("`usecast check` tells what no use reaches"));
            }
            let steerable = matches!(request.sampling, SamplingPlan::Random(_));
            if steerable {
                chain.require_steerable(machine, name, |arc| is_cut(chain, arc, marks), &reach)?;
            }
            through = Some(Through { name: name.clone(), probability: reach[0].min(1.0), steerable, fairness: None });
            Ok(Cow::Owned(chain.through(|arc| is_cut(chain, arc, marks), &reach)))
        };
        let (mut plan, mut strata) = (None, None);
        if let SamplingPlan::Random(given) | SamplingPlan::Stratified(given, _) = &request.sampling {
            plan = Some(given.clone());
        }
        let (strategy, scenarios) = match &request.sampling {
            SamplingPlan::Stratified(plain, assumes) => {
                let (found, certain) = strata::stratify(machine, whole()?, *assumes, plan.insert(plain.clone()), job)?;
                strata = Some(found);
                (Strategy::Stratified, Scenarios::Strata(whole()?, certain))
            }
            SamplingPlan::Random(_) | SamplingPlan::Examples(_) if request.through.is_none() => {
                (Strategy::Random, Scenarios::Walks)
            }
            SamplingPlan::Random(_) | SamplingPlan::Examples(_) => (Strategy::Random, Scenarios::Paths(restricted()?)),
            SamplingPlan::MostLikely { wanted, by_flow } => {
                let chain = restricted()?;
                let ranking = Ranking::new(&chain, *wanted, *by_flow, job)?;
                if !ranking.proven {
                    notes.push("the order is unproven, since so many paths show the same steps or their chances are so small: each probability is right, but a likelier scenario may be missing".into());
                } else if matches!(wanted, Wanted::Count(count) if ranking.len() < *count) {
                    notes.push(format!(
                        "there {} only {}",
                        if ranking.len() == 1 { "is" } else { "are" },
                        counted(ranking.len() as u64, "such scenario")
                    ));
                }
                (
                    if *by_flow { Strategy::MostLikelyFlows } else { Strategy::MostLikely },
                    Scenarios::Ranked(chain, ranking),
                )
            }
            SamplingPlan::Cover => (Strategy::Cover, Scenarios::Tours(whole()?, cover::cover(machine, whole()?, job)?)),
            SamplingPlan::CoverArcs => (Strategy::CoverArcs, Scenarios::Tours(whole()?, postman::tour(whole()?, job)?)),
        };
        let random = match request.sampling {
            SamplingPlan::Examples(tests) => tests,
            _ => plan.as_ref().map_or(0, |plan| plan.tests),
        };
        let tests = match &scenarios {
            Scenarios::Strata(_, certain) => certain.tests.len() as u64 + random,
            Scenarios::Ranked(_, ranking) => ranking.len() as u64,
            Scenarios::Tours(_, tours) => tours.len() as u64,
            Scenarios::Walks | Scenarios::Paths(_) => random,
        };
        if plan.as_ref().is_some_and(|plan| plan.is_for_claim()) && machine.model.checks_nothing() {
            notes.push(CHECKS_NOTHING.into());
        }
        let own_choices = match &scenarios {
            Scenarios::Walks => chain.map(|chain| OwnChoices::find(chain, &machine.model, job)).unwrap_or_default(),
            _ => OwnChoices::find(whole()?, &machine.model, job),
        };
        let (model, seed) = (origin(machine), request.seed.to_string());
        let header = Header {
            format: suite::FORMAT.into(),
            version: suite::VERSION,
            tool: suite::TOOL.into(),
            // Where the strata end decides what each test is.
            tag: fingerprint(
                &(
                    &model.digest,
                    strategy.name(),
                    through.as_ref().map(|through: &Through| &through.name),
                    strata.as_ref().map(|strata| (strata.assumes.name(), strata.masses.len())),
                    &seed,
                ),
                3,
            ),
            strata,
            chain: chain
                .filter(|chain| chain.arcs().len() <= 100 * OUTLINED_ARCS)
                .and_then(|chain| StepChain::new(chain, job).ok())
                .filter(|outline| outline.arcs() <= OUTLINED_ARCS),
            strategy,
            seed,
            model,
            through,
            plan,
            shard: request.shard,
            own_choices: !own_choices.choices.is_empty(),
            family: None,
            catalog: catalog(machine),
        };
        let generator =
            Generator { header, own_choices, notes, machine, chain, job, scenarios, seed: request.seed, tests };
        // A scenario that the system may leave cannot be run for certain, live or not.
        if let Some(refusal) = generator.header.strata.as_ref().and_then(|_| generator.require_script().err()) {
            return Err(match refusal.span() {
                Some(span) => Diagnostic::error(
                    span,
                    "a stratified plan must run each of its scenarios, and the system makes choices of its own",
                )
                .help("leave out --assume; or, where a test can cause the outcome, put an actor's step before it"),
                None => refusal,
            });
        }
        Ok(generator)
    }

    /// The numbers of the tests of this shard.
    pub fn numbers(&self) -> impl Iterator<Item = u64> + use<> {
        let Shard { index, of } = self.header.shard.unwrap_or(Shard { index: 1, of: 1 });
        (index..=self.tests).step_by(of as usize)
    }

    /// The chain of the uses that pass through something, if a random sample is drawn from those.
    pub fn restricted(&self) -> Option<&Chain> {
        if let Scenarios::Paths(chain) = &self.scenarios { Some(chain) } else { None }
    }

    pub fn test_source(&self) -> Result<TestSource<'_, 'm>, Diagnostic> {
        let witness = if let Scenarios::Ranked(chain, _) = &self.scenarios { Some(Witness::new(chain)) } else { None };
        Ok(TestSource {
            generator: self,
            builder: TestBuilder::new(self.machine, self.job.max_steps)?,
            labels: vec![],
            witness,
            scout: None,
            draws: HashMap::new(),
        })
    }

    /// Fails if a test of any shard meets a choice of the system's, or might in another sample.
    pub fn require_script(&self) -> Result<(), Diagnostic> {
        let mut met = self.own_choices.clone();
        if met.choices.is_empty() && (!met.complete || self.machine.model.system_draws_from_pool()) {
            // Where the whole cannot be searched, it is enough that this very sample can be followed.
            let mut test_source = self.test_source()?;
            self.job.progress.begin("looking for the system's own choices", Some(self.tests));
            for number in 1..=self.tests {
                test_source.test(number)?;
                self.job.progress.advance(1)?;
                if !test_source.builder.own_choices.choices.is_empty() {
                    break;
                }
            }
            met = test_source.builder.own_choices;
        }
        met.refusal(&self.machine.model).map_or(Ok(()), Err)
    }

    /// Hands each test to `sink`, while the next ones are made on another core.
    pub fn stream<E: From<Diagnostic>>(
        &self,
        mut sink: impl FnMut(&Test<'m>) -> Result<(), E>,
    ) -> Result<(Trailer, OwnChoices), E> {
        let (full, batches) = mpsc::sync_channel::<Vec<Test>>(2);
        // A batch is freed by the core that allocated it, which is far quicker.
        let (spent, returned) = mpsc::channel::<Vec<Test>>();
        self.job.progress.begin("writing tests", Some(self.numbers().size_hint().0 as u64));
        let make = move || -> Result<(Trailer, OwnChoices), Diagnostic> {
            let (mut test_source, mut batch, mut numbers) =
                (self.test_source()?, Vec::new(), self.numbers().peekable());
            let (mut tests, mut steps, mut batched, mut mass, mut keys) =
                (0, 0, 0, 0.0, std::collections::HashSet::new());
            let is_sample = self.header.plan.is_some();
            while let Some(number) = numbers.next() {
                let test = test_source.test(number)?;
                (tests, steps, batched) = (tests + 1, steps + test.steps.len() as u64, batched + test.steps.len() + 1);
                // Two tours can show one scenario, which counts once.
                if !is_sample && (!matches!(self.scenarios, Scenarios::Tours(..)) || keys.insert(test.key.clone())) {
                    mass += test.probability;
                }
                batch.push(test);
                if batched >= BATCH_STEPS || numbers.peek().is_none() {
                    self.job.progress.advance(batch.len())?;
                    if full.send(std::mem::replace(&mut batch, returned.try_recv().unwrap_or_default())).is_err() {
                        break;
                    }
                    batch.clear();
                    batched = 0;
                }
            }
            let coverage = test_source.builder.covered.statement(
                &self.machine.model,
                Some(&self.machine.product),
                (!is_sample).then_some(f64::min(mass, 1.0)),
            );
            Ok((Trailer { end: true, tests, steps, coverage }, test_source.builder.own_choices))
        };
        std::thread::scope(|scope| {
            let maker = crate::base::job::spawn(scope, make);
            for batch in batches {
                batch.iter().try_for_each(&mut sink)?;
                // The maker may have finished.
                let _ = spent.send(batch);
            }
            Ok(crate::base::job::join(maker)?)
        })
    }
}

impl<'m> TestSource<'_, 'm> {
    pub fn test(&mut self, number: u64) -> Result<Test<'m>, Diagnostic> {
        let Generator { header, scenarios, seed, job, .. } = self.generator;
        let dice = |number, purpose| Dice::new(*seed, number, purpose);
        let (builder, labels, index) = (&mut self.builder, &mut self.labels, number as usize - 1);
        let mut values = Values::Random(dice(number, Purpose::Values));
        let mut test = match (scenarios, &mut self.witness) {
            (Scenarios::Paths(chain), _) => builder.tell(
                &mut chain.script(dice(number, Purpose::Path).walk(chain, job.max_steps)?),
                &mut values,
                labels,
            )?,
            (Scenarios::Tours(chain, tours), _) => {
                // Which end of a range a test gets depends on the tests before it, in other shards too.
                let skipped = header.shard.map_or(0, |shard| (shard.of as usize - 1).min(index));
                for (earlier, tour) in tours.iter().enumerate().take(index).skip(index - skipped) {
                    let mut values = Values::Boundaries(dice(earlier as u64 + 1, Purpose::Values), &mut self.draws);
                    scout(&mut self.scout, self.generator)?.tell(
                        &mut chain.script(tour.iter().copied()),
                        &mut values,
                        labels,
                    )?;
                }
                let mut values = Values::Boundaries(dice(number, Purpose::Values), &mut self.draws);
                builder.tell(&mut chain.script(tours[index].iter().copied()), &mut values, labels)?
            }
            (Scenarios::Strata(chain, certain), _) => match (certain.tests.get(index), &header.strata) {
                (Some(&(path, combination)), Some(strata)) => {
                    if strata.assumes == Assumption::Repeatable {
                        values = Values::Numbered { number: combination, combinations: None };
                    }
                    builder.tell(&mut chain.script(certain.paths[path].iter().copied()), &mut values, labels)?
                }
                // Drawing until a use is none of the certain ones is exact, and costs no more than the plain plan's draws.
                _ => {
                    let mut path = dice(number, Purpose::Path);
                    loop {
                        let mut before = path.clone();
                        scout(&mut self.scout, self.generator)?.tell(&mut path, &mut values, labels)?;
                        if !certain.scenarios.contains(labels) {
                            break builder.tell(&mut before, &mut values, labels)?;
                        }
                    }
                }
            },
            (Scenarios::Ranked(chain, ranking), Some(witness)) => {
                let arcs = witness.find(&ranking.sights(index), |label| ranking.sight(chain, label));
                let test = builder.tell(&mut chain.script(arcs), &mut values, labels)?;
                let log_probability =
                    ranking.log(index) + header.through.as_ref().map_or(0.0, |through| libm::log(through.probability));
                Test { log_probability, probability: libm::exp(log_probability), ..test }
            }
            _ => builder.tell(&mut dice(number, Purpose::Path), &mut values, labels)?,
        };
        test.id = suite::test_id(number, &header.tag);
        Ok(test)
    }
}

fn scout<'s, 'm>(
    scout: &'s mut Option<TestBuilder<'m>>,
    generator: &Generator<'m>,
) -> Result<&'s mut TestBuilder<'m>, Diagnostic> {
    match scout {
        Some(builder) => Ok(builder),
        none => Ok(none.insert(TestBuilder::new(generator.machine, generator.job.max_steps)?)),
    }
}
