//! The options that say what a claim allows, and how its random sample is drawn.

use super::ModelOptions;
use super::values::{CONFIDENCE, long_time, positive};
use crate::analysis::{Element, Outlook};
use crate::chain::Chain;
use crate::commands::{Error, Host};
use crate::machine::Machine;
use crate::model::Model;
use crate::sample::{Focus, Request, SamplingPlan, plan_of_count, plan_of_outlook};
use crate::stats::Probability;
use crate::study::Study;
use crate::suite::{Assumption, Header, Plan, Severity, Shard};

/// The failures that a sequential plan goes on after, unless it is told.
const SEQUENTIAL_FAILURES: u64 = 10;

/// What a plan is to show.
#[derive(Clone, Debug)]
pub enum Aim {
    Reliability(Probability),
    /// The seconds between failing uses.
    Mtbf(f64),
}

impl Aim {
    pub fn of(reliability: Option<&Probability>, mtbf: Option<f64>) -> Option<Aim> {
        mtbf.map(Aim::Mtbf).or(reliability.cloned().map(Aim::Reliability))
    }
}

/// What a claim allows, beside its reliability.
#[derive(clap::Args, Clone, Debug)]
pub struct ClaimOptions {
    /// The confidence of the claim
    #[arg(long, value_name = "C", default_value = CONFIDENCE)]
    pub confidence: Probability,
    /// The failures that the plan allows [default: 0]
    #[arg(long, value_name = "F")]
    pub failures: Option<u64>,
}

impl ClaimOptions {
    /// The plan with a fixed number of tests.
    pub fn fixed(&self, reliability: &Probability) -> Result<Outlook, Error> {
        Ok(Outlook::new(reliability.clone(), self.confidence.clone(), self.failures.unwrap_or(0))?)
    }

    /// The sequential plan. Unless the options say, it goes on after `usual_failures`.
    pub fn sequential(&self, reliability: &Probability, usual_failures: u64) -> Result<Outlook, Error> {
        Ok(Outlook::sequential(reliability.clone(), self.confidence.clone(), self.goes_on_after(usual_failures)?)?)
    }

    fn goes_on_after(&self, usual_failures: u64) -> Result<u64, Error> {
        match self.failures.unwrap_or(usual_failures) {
            failures @ ..=1000 => Ok(failures),
            _ => Err(Error::new("a sequential plan may go on after 1,000 failures at most")),
        }
    }

    /// The plan of so many tests, with no target.
    pub fn of_count(&self, tests: u64) -> Plan {
        plan_of_count(tests, self.failures.unwrap_or(0), Some(&self.confidence))
    }
}

/// The further methods, which `plan` shares too.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct MethodOptions {
    /// Only uses that pass this requirement, use case, state or step
    #[arg(long, value_name = "X")]
    pub through: Option<String>,
    /// Claim only that no use fails at a step this severe or worse, and draw only the uses that have one
    #[arg(long, value_name = "LEVEL")]
    pub severity: Option<Severity>,
    /// A step, branch or partition with a known fault: its uses count as failing, and are not drawn; may be repeated
    #[arg(long, value_name = "X")]
    pub known: Vec<String>,
    /// Stop as soon as the claim is shown, and go on after failures [up to --failures, by default 10]
    #[arg(long, requires = "target")]
    pub sequential: bool,
    /// Run the likeliest scenarios once each, and draw only from the rest. Far fewer tests, if this is true
    #[arg(long, value_name = "WHAT", value_delimiter = ',', requires = "target")]
    #[arg(conflicts_with_all = ["sequential", "through"])]
    pub assume: Vec<Assumption>,
}

impl MethodOptions {
    pub fn sampling(&self, aim: &Aim, claim: &ClaimOptions) -> Result<SamplingPlan, Error> {
        let sequential = self.sequential;
        let plan = match aim {
            Aim::Reliability(target) if sequential => {
                plan_of_outlook(&claim.sequential(target, SEQUENTIAL_FAILURES)?, true)
            }
            Aim::Reliability(target) => plan_of_outlook(&claim.fixed(target)?, false),
            // The model's times will give it its reliability and its tests.
            &Aim::Mtbf(mtbf) => {
                let plan = claim.of_count(0);
                let failures = if sequential { claim.goes_on_after(SEQUENTIAL_FAILURES)? } else { plan.failures };
                Plan { mtbf: Some(mtbf), failures, sequential, ..plan }
            }
        };
        Ok(match self.assume.iter().max() {
            Some(assumes) => SamplingPlan::Stratified(plan, *assumes),
            None => SamplingPlan::Random(plan),
        })
    }

    pub fn is_conditional(&self) -> bool {
        self.severity.is_some() || !self.known.is_empty()
    }

    /// The request for these tests, among the uses that these options leave.
    pub fn request(&self, sampling: SamplingPlan, seed: u64, model: &Model) -> Result<Request, Error> {
        let through = self.through.as_ref().map(|name| Element::find(model, name)).transpose()?;
        let sampling = match sampling {
            sampling if !self.is_conditional() => sampling,
            SamplingPlan::Random(plan) => {
                let known = self.known.iter().map(|name| Element::find_fault(model, name)).collect::<Result<_, _>>()?;
                SamplingPlan::Conditional(plan, Focus { severity: self.severity, known })
            }
            SamplingPlan::Stratified(..) => {
                return Err(Error::with_help(
                    "--assume runs the likeliest of all uses, and --severity and --known draw from only some",
                    "leave out one of them",
                ));
            }
            _ => {
                return Err(Error::with_help(
                    "--severity and --known are about a claim, and only random tests support one",
                    "give --reliability, --mtbf or --random; or choose these tests with --through",
                ));
            }
        };
        Ok(Request { sampling, seed, through, shard: None })
    }
}

#[derive(clap::Args, Clone, Debug)]
pub struct SampleOptions {
    /// N tests drawn at random from the usage profile
    #[arg(long, value_name = "N", value_parser = positive::<u64>, conflicts_with_all = ["reliability", "mtbf"])]
    pub random: Option<u64>,
    /// As many random tests as it takes to show this reliability, as 0.999 or 99.9%
    #[arg(long, value_name = "R", group = "target")]
    pub reliability: Option<Probability>,
    /// As many random tests as it takes to show this mean time between failing uses, such as 1000h
    #[arg(long, value_name = "TIME", value_parser = long_time, group = "target")]
    pub mtbf: Option<f64>,
    #[command(flatten)]
    pub claim: ClaimOptions,
    #[command(flatten)]
    pub method: MethodOptions,
    /// The seed [default: drawn and printed for random tests, else 0]
    #[arg(long, value_name = "S")]
    pub seed: Option<u64>,
    /// Only every Nth test, from the Ith
    #[arg(long, value_name = "I/N", value_parser = shard)]
    pub shard: Option<Shard>,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    if let Some((index, of)) = text.split_once('/')
        && let (Ok(index), Ok(of)) = (index.trim().parse(), of.trim().parse())
        && (1..=of).contains(&index)
    {
        return Ok(Shard { index, of });
    }
    Err("write which part of how many, counting from 1, as in 2/8")
}

impl SampleOptions {
    /// The random sample that was asked for, if one was.
    pub fn sampling(&self) -> Result<Option<SamplingPlan>, Error> {
        match self.aim() {
            Some(aim) => self.method.sampling(&aim, &self.claim).map(Some),
            None => Ok(self.random.map(|tests| SamplingPlan::Random(self.claim.of_count(tests)))),
        }
    }

    pub fn aim(&self) -> Option<Aim> {
        Aim::of(self.reliability.as_ref(), self.mtbf)
    }

    pub fn is_given(&self) -> bool {
        self.random.is_some()
            || self.aim().is_some()
            || self.method.is_conditional()
            || self.seed.is_some()
            || self.shard.is_some()
            || self.method.through.is_some()
    }

    /// Takes from a run that is being resumed what was not said again.
    pub fn resume(&mut self, header: &Header) {
        self.seed = self.seed.or(header.seed.parse().ok());
        self.shard = self.shard.or(header.shard);
        let Some(plan) = &header.plan else { return };
        if self.random.is_some() || self.aim().is_some() {
            return;
        }
        self.reliability = plan.target().map(|(reliability, _)| reliability);
        self.mtbf = plan.mtbf;
        self.random = Some(plan.tests);
        self.claim = ClaimOptions {
            confidence: plan.confidence.parse().unwrap_or(self.claim.confidence.clone()),
            failures: Some(plan.failures),
        };
        // A condition that is named anew is kept, so that another one is refused and not passed over.
        let (severity, known) = match &header.condition {
            Some(stored) if !self.method.is_conditional() => (stored.severity, stored.known.clone()),
            _ => (self.method.severity, self.method.known.clone()),
        };
        self.method = MethodOptions {
            severity,
            known,
            through: header.through.as_ref().map(|through| through.name.clone()),
            sequential: plan.sequential,
            assume: header.strata.iter().map(|strata| strata.assumes).collect(),
        };
    }

    pub fn request(&self, sampling: SamplingPlan, model: &Model) -> Result<Request, Error> {
        let seed = match (self.seed, &sampling) {
            (Some(seed), _) => seed,
            (None, SamplingPlan::MostLikely { .. } | SamplingPlan::Cover(_)) => 0,
            (None, _) if self.shard.is_some() => {
                return Err(Error::new("the shards of one sample need the same seed; give --seed"));
            }
            (None, _) => u64::from(rand::random::<u32>()),
        };
        Ok(Request { shard: self.shard, ..self.method.request(sampling, seed, model)? })
    }

    /// Says the seed if it was drawn.
    pub fn announce(&self, request: &Request, host: &mut dyn Host) {
        if self.seed.is_none() && request.seed != 0 {
            host.status(format!("seed {0}; `--seed {0}` gives the same tests again", request.seed));
        }
    }
}

/// The chain to make the requested tests from, if it fits. It tells of the warnings.
pub(in crate::commands) fn chain_for(
    request: &Request,
    options: &ModelOptions,
    study: &Study,
    machine: &Machine,
    host: &mut dyn Host,
) -> Result<Option<Chain>, Error> {
    if !request.wants_chain() {
        return options.explore(study, machine, host);
    }
    let job = options.job(host);
    let (chain, findings) = study.chain_within_limit(machine, &Chain::worth_trying(machine, &job))?.unzip();
    job.progress.advance(0)?;
    host.model_warnings(study, &study.warnings(machine, findings.as_ref()));
    Ok(chain)
}
