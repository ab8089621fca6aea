//! A suite from a request: its header at once, and then any of its tests by number.

use super::selection::{Scenarios, Selection};
use super::{Request, Steering, TestSource, catalog, origin};
use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{Chain, OwnChoices, StepChain};
use crate::machine::Machine;
use crate::suite::{self, Header, Plan, SampleCondition, Severity, Shard};

/// The arcs of a step chain that a header may hold.
const MAX_STORED_ARCS: usize = 3000;

pub const CHECKS_NOTHING: &str = "the model has no System step, so its tests check nothing and can support no claim";

pub struct Generator<'m> {
    pub header: Header,
    /// Those that the chain has. Without one, nothing is known of them.
    pub own_choices: OwnChoices,
    /// What the user should know of this suite.
    pub notes: Vec<String>,
    pub machine: &'m Machine,
    pub chain: Option<&'m Chain>,
    pub(super) job: &'m Job,
    pub(super) scenarios: Scenarios<'m>,
    pub seed: u64,
    /// In all shards.
    pub tests: u64,
}

impl<'m> Generator<'m> {
    /// The chain is the full one. It is left out where it does not fit, and a request that needs it is then refused.
    pub fn new(
        machine: &'m Machine,
        chain: Option<&'m Chain>,
        request: &Request,
        job: &'m Job,
    ) -> Result<Self, Diagnostic> {
        Generator::of(machine, chain, request, Selection::new(machine, chain, request, job)?, job)
    }

    /// Likewise, for scenarios that have been chosen.
    pub(super) fn of(
        machine: &'m Machine,
        chain: Option<&'m Chain>,
        request: &Request,
        selection: Selection<'m>,
        job: &'m Job,
    ) -> Result<Self, Diagnostic> {
        let Selection { strategy, scenarios, tests, plan, through, condition, time, strata, mut notes, method } =
            selection;
        if plan.as_ref().is_some_and(Plan::is_for_claim) && machine.model.checks_nothing() {
            notes.push(CHECKS_NOTHING.into());
        }
        let own_choices = chain.map(|chain| OwnChoices::find(chain, &machine.model, job)).unwrap_or_default();
        let is_newer = machine.model.needs_newer_suite() || condition.is_some();
        let mut header = Header {
            format: suite::FORMAT.into(),
            version: if is_newer { suite::VERSION } else { suite::PLAIN_VERSION },
            tool: suite::TOOL.into(),
            tag: String::new(),
            strata,
            chain: chain.and_then(|chain| stored_chain(chain, job)),
            strategy,
            seed: request.seed.to_string(),
            model: origin(machine),
            through,
            condition,
            time,
            plan,
            shard: request.shard,
            own_choices: !own_choices.choices.is_empty(),
            family: None,
            catalog: catalog(machine),
        };
        // Which tests these are depends on the chain's states, and a shared inclusion leaves it other ones.
        let is_reshaped = machine.shares_inclusions() && !matches!(scenarios, Scenarios::Walks);
        let method = if is_reshaped { Some(method.unwrap_or_default() + " shared") } else { method };
        header.tag = tag(&header, method);
        let generator =
            Generator { header, own_choices, notes, machine, chain, job, scenarios, seed: request.seed, tests };
        if generator.header.strata.is_some() {
            generator.require_certain_scenarios()?;
        }
        Ok(generator)
    }

    /// The numbers of the tests of this shard.
    pub fn numbers(&self) -> impl Iterator<Item = u64> + use<> {
        let Shard { index, of } = self.header.shard.unwrap_or(Shard { index: 1, of: 1 });
        (index..=self.tests).step_by(of as usize)
    }

    /// The chain of the uses that a random sample is drawn from, unless that is all of them.
    pub fn restricted(&self) -> Option<&Chain> {
        if let Scenarios::Paths(chain, _) = &self.scenarios { Some(chain) } else { None }
    }

    /// What a live test is steered by, where the labels of that chain cannot do it.
    pub fn steering(&self) -> Option<&Steering<'m>> {
        if let Scenarios::Paths(_, steering) = &self.scenarios { steering.as_deref() } else { None }
    }

    pub fn test_source(&self) -> Result<TestSource<'_, 'm>, Diagnostic> {
        TestSource::new(self.machine, &self.header, &self.scenarios, self.seed, self.job.max_steps)
    }

    /// Fails if a test of any shard meets a choice of the system's, or might in another sample.
    pub fn require_script(&self) -> Result<(), Diagnostic> {
        let model = &self.machine.model;
        let may_have_more =
            !self.own_choices.complete || model.system_draws_from_pool() || model.system_shows_carried();
        let refusal = if self.own_choices.choices.is_empty() && may_have_more {
            // Where the whole cannot be searched, it is enough that this very sample can be followed.
            self.first_own_choices_met()?.refusal(model)
        } else {
            self.own_choices.refusal(model)
        };
        match refusal {
            Some(refusal) => Err(refusal),
            None => Ok(()),
        }
    }

    /// Those of the first test that meets any.
    fn first_own_choices_met(&self) -> Result<OwnChoices, Diagnostic> {
        let mut test_source = self.test_source()?;
        self.job.progress.begin("looking for the system's own choices", Some(self.tests));
        for number in 1..=self.tests {
            test_source.test(number)?;
            self.job.progress.advance(1)?;
            if !test_source.builder.own_choices.choices.is_empty() {
                break;
            }
        }
        Ok(test_source.builder.own_choices)
    }

    /// A scenario that the system may leave cannot be run for certain, live or not.
    fn require_certain_scenarios(&self) -> Result<(), Diagnostic> {
        let Err(refusal) = self.require_script() else { return Ok(()) };
        let Some(span) = refusal.span() else { return Err(refusal) };
        let message = "a stratified plan must run each of its scenarios, and the system makes choices of its own";
        let help = "leave out --assume; or, where a test can cause the outcome, put an actor's step before it";
        Err(Diagnostic::error(span, message).help(help))
    }
}

/// A fingerprint of all that decides which test has which number. That includes where the strata end.
fn tag(header: &Header, method: Option<String>) -> String {
    let through = header.through.as_ref().map(|through| &through.name);
    let strata = header.strata.as_ref().map(|strata| (strata.assumes.name(), strata.masses.len()));
    let name = header.strategy.name();
    let mut strategy = method.map_or(name.into(), |method| format!("{name} {method}"));
    if let Some(SampleCondition { severity, known, .. }) = &header.condition {
        strategy += &fingerprint(&(severity.map(Severity::name), known), 16);
    }
    fingerprint(&(&header.model.digest, strategy.as_str(), through, strata, &header.seed), 3)
}

/// The step chain, if it is small enough for a header.
fn stored_chain(chain: &Chain, job: &Job) -> Option<StepChain> {
    if chain.arcs().len() > 100 * MAX_STORED_ARCS {
        return None;
    }
    StepChain::new(chain, job).ok().filter(|steps| steps.arcs() <= MAX_STORED_ARCS)
}
