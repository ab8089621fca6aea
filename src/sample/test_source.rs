//! Makes any test of a suite from its number.
//!
//! Only covering tests depend on those before them, so those of a shard must be asked for in order.

use std::collections::HashMap;

use super::arguments::Values;
use super::concrete::UniqueNames;
use super::cover::Tours;
use super::fits::{Fitter, Sight};
use super::random::{Dice, Purpose};
use super::replay::Replay;
use super::selection::{Scenarios, Searched};
use super::strata::CertainStratum;
use super::witness::Witness;
use super::{Ranking, TestBuilder};
use crate::base::diagnostic::Diagnostic;
use crate::chain::Chain;
use crate::machine::{Decide, Label, Machine, Script, Value};
use crate::suite::{self, Assumption, Header, Test};

pub struct TestSource<'g, 'm> {
    machine: &'m Machine,
    header: &'g Header,
    scenarios: &'g Scenarios<'m>,
    seed: u64,
    max_steps: usize,
    pub builder: TestBuilder<'m>,
    /// The scenario of the latest test.
    pub labels: Vec<Label>,
    /// It is made when it is first needed, as is `scratch`.
    witness: Option<Witness<'g>>,
    /// Builds the uses that are no tests of this suite, so that they do not count as covered.
    scratch: Option<TestBuilder<'m>>,
    /// How often covering tests have drawn from each partition.
    draws: HashMap<Value, usize>,
}

impl<'g, 'm> TestSource<'g, 'm> {
    pub(super) fn new(
        machine: &'m Machine,
        header: &'g Header,
        scenarios: &'g Scenarios<'m>,
        seed: u64,
        max_steps: usize,
    ) -> Result<Self, Diagnostic> {
        Ok(TestSource {
            machine,
            header,
            scenarios,
            seed,
            max_steps,
            builder: TestBuilder::new(machine, max_steps)?,
            labels: vec![],
            witness: None,
            scratch: None,
            draws: HashMap::new(),
        })
    }

    /// Tests are numbered from 1.
    pub fn test(&mut self, number: u64) -> Result<Test<'m>, Diagnostic> {
        let mut test = match self.scenarios {
            Scenarios::Walks => self.with_random_values(number, &mut self.dice(number, Purpose::Path))?,
            Scenarios::Paths(chain, _) => {
                let mut dice = self.dice(number, Purpose::Path);
                let script = chain.script(self.machine, dice.walk(chain, self.max_steps)?);
                self.with_random_values(number, &mut Replay::drawing(script, dice))?
            }
            Scenarios::Ranked(chain, ranking) => self.ranked(number, chain, ranking)?,
            Scenarios::Searched(searched) => self.searched(number, searched)?,
            Scenarios::Tours(tours) => self.tour(number, tours)?,
            Scenarios::Strata(certain) if number <= certain.tests.len() as u64 => self.certain(number, certain)?,
            Scenarios::Strata(certain) => self.outside(number, certain)?,
        };
        test.id = suite::test_id(number, &self.header.tag);
        Ok(test)
    }

    fn dice(&self, number: u64, purpose: Purpose) -> Dice {
        Dice::new(self.seed, number, purpose)
    }

    fn names(&self, number: u64) -> UniqueNames {
        UniqueNames::new(number, "n", &self.header.tag)
    }

    fn with_random_values(&mut self, number: u64, decide: &mut impl Decide) -> Result<Test<'m>, Diagnostic> {
        let mut values = Values::Random(self.dice(number, Purpose::Values), self.names(number));
        self.builder.build(decide, &mut values, &mut self.labels)
    }

    fn ranked(&mut self, number: u64, chain: &'g Chain, ranking: &Ranking) -> Result<Test<'m>, Diagnostic> {
        let rank = number as usize - 1;
        let witness = self.witness.get_or_insert_with(|| Witness::new(chain));
        let arcs = witness.find(&ranking.sights(rank), |label| ranking.sight(chain, label));
        self.with_rank(number, chain.script(self.machine, arcs), ranking)
    }

    fn searched(
        &mut self,
        number: u64,
        Searched { sliced, passing, ranking }: &Searched,
    ) -> Result<Test<'m>, Diagnostic> {
        let labels = ranking.sights(number as usize - 1).into_iter().map(|sight| ranking.label(None, sight));
        let sights = labels.map(|label| if ranking.by_flow { Sight::Flow(label) } else { Sight::Label(label) });
        let script = Fitter::new(sliced.as_ref().unwrap_or(self.machine), &passing.marks).witness(sights)?;
        self.with_rank(number, script, ranking)
    }

    /// The test of this path, with the probability of its ranked scenario or flow.
    fn with_rank(&mut self, number: u64, script: Script, ranking: &Ranking) -> Result<Test<'m>, Diagnostic> {
        let test = self.with_random_values(number, &mut Replay::new(script))?;
        // A ranking through something is of the uses that pass it, and a test's probability is among all.
        let log_through = self.header.through.as_ref().map_or(0.0, |through| libm::log(through.probability));
        let log_probability = ranking.log(number as usize - 1) + log_through;
        Ok(Test { log_probability, probability: libm::exp(log_probability), ..test })
    }

    fn tour(&mut self, number: u64, tours: &Tours) -> Result<Test<'m>, Diagnostic> {
        let script = |number: u64| tours.tour(self.machine, number as usize - 1).map(Replay::new);
        // Which end of a range a test gets depends on the tests before it, in other shards too.
        let skipped = self.header.shard.map_or(0, |shard| (shard.of - 1).min(number - 1));
        for earlier in number - skipped..number {
            let mut values =
                Values::Boundaries(self.dice(earlier, Purpose::Values), self.names(earlier), &mut self.draws);
            let scratch = builder_in(&mut self.scratch, self.machine, self.max_steps)?;
            scratch.build(&mut script(earlier)?, &mut values, &mut self.labels)?;
        }
        let mut values = Values::Boundaries(self.dice(number, Purpose::Values), self.names(number), &mut self.draws);
        self.builder.build(&mut script(number)?, &mut values, &mut self.labels)
    }

    fn certain(&mut self, number: u64, certain: &CertainStratum) -> Result<Test<'m>, Diagnostic> {
        let (path, combination) = certain.tests[number as usize - 1];
        let mut script = certain.paths[path].clone();
        if self.header.strata.as_ref().is_some_and(|strata| strata.assumes == Assumption::Repeatable) {
            let mut values = Values::Numbered { number: combination, combinations: None };
            self.builder.build(&mut script, &mut values, &mut self.labels)
        } else {
            self.with_random_values(number, &mut script)
        }
    }

    /// Drawing until a use is none of the certain ones is exact, and costs no more than the plain plan's draws.
    fn outside(&mut self, number: u64, certain: &CertainStratum) -> Result<Test<'m>, Diagnostic> {
        let mut values = Values::Random(self.dice(number, Purpose::Values), self.names(number));
        let mut path = self.dice(number, Purpose::Path);
        loop {
            let mut same_path = path.clone();
            let scratch = builder_in(&mut self.scratch, self.machine, self.max_steps)?;
            scratch.build(&mut path, &mut values, &mut self.labels)?;
            if !certain.scenarios.contains(&self.labels) {
                return self.builder.build(&mut same_path, &mut values, &mut self.labels);
            }
        }
    }
}

/// The builder in this place, which is made if there is none yet.
fn builder_in<'s, 'm>(
    place: &'s mut Option<TestBuilder<'m>>,
    machine: &'m Machine,
    max_steps: usize,
) -> Result<&'s mut TestBuilder<'m>, Diagnostic> {
    match place {
        Some(builder) => Ok(builder),
        None => Ok(place.insert(TestBuilder::new(machine, max_steps)?)),
    }
}
