//! A model with all its data, which tells scenarios apart. Its chain may not fit where that of its figures does.

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, OwnChoices};
use crate::machine::Machine;
use crate::sample::{Generator, Ranking, Request, SamplingPlan, Wanted};

/// The steps, and the uses, in which the system's own choices are looked for where no chain tells them.
const STEPS_FOR_CHOICES: f64 = 5000.0;
const USES_FOR_CHOICES: u64 = 500;

pub struct Unsliced<'s> {
    pub machine: &'s Machine,
    /// The chain of its figures, where slicing left nothing out.
    pub(super) shared: Option<&'s Chain>,
    /// A chain of its own, where slicing did.
    pub own: Option<Chain>,
}

impl Unsliced<'_> {
    pub fn chain(&self) -> Option<&Chain> {
        self.shared.or(self.own.as_ref())
    }

    /// So many of the most likely scenarios.
    pub fn ranking(&self, scenarios: usize, job: &Job) -> Result<Ranking, Diagnostic> {
        match self.chain() {
            Some(chain) => Ranking::new(chain, Wanted::Count(scenarios), false, job),
            None => Ranking::of_machine(self.machine, Wanted::Count(scenarios), false, job),
        }
    }

    /// Those that a generator found in the chain or, without one, those that some random uses of this length meet.
    pub fn own_choices(&self, generator: &Generator, mean_length: f64, job: &Job) -> OwnChoices {
        if self.chain().is_some() {
            return generator.own_choices.clone();
        }
        let sampling = SamplingPlan::Examples(((STEPS_FOR_CHOICES / mean_length) as u64).clamp(1, USES_FOR_CHOICES));
        let request = Request { sampling, seed: generator.seed, through: None, shard: None };
        let met = Generator::new(self.machine, None, &request, job)
            .and_then(|examples| examples.stream(|_| Ok::<_, Diagnostic>(())));
        // A use too long to be a test is refused where tests are made.
        met.map(|(_, own_choices)| own_choices).unwrap_or_default()
    }
}
