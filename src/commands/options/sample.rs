//! The options that say what a claim allows, and how its random sample is drawn.

use super::ModelOptions;
use super::values::{CONFIDENCE, positive};
use crate::analysis::{Element, Outlook};
use crate::chain::Chain;
use crate::commands::{Error, Host};
use crate::machine::Machine;
use crate::model::Model;
use crate::sample::{Request, SamplingPlan, plan_of_count, plan_of_outlook};
use crate::stats::Probability;
use crate::study::Study;
use crate::suite::{Assumption, Header, Shard};

/// The failures that a sequential plan goes on after, unless it is told.
const SEQUENTIAL_FAILURES: u64 = 10;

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
        let failures = self.failures.unwrap_or(usual_failures);
        if failures > 1000 {
            return Err(Error::new("a sequential plan may go on after 1,000 failures at most"));
        }
        Ok(Outlook::sequential(reliability.clone(), self.confidence.clone(), failures)?)
    }
}

/// The further methods, which `plan` shares too.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct MethodOptions {
    /// Only uses that pass this requirement, use case, state or step
    #[arg(long, value_name = "X")]
    pub through: Option<String>,
    /// Stop as soon as the claim is shown, and go on after failures [up to --failures, by default 10]
    #[arg(long, requires = "reliability")]
    pub sequential: bool,
    /// Run the likeliest scenarios once each, and draw only from the rest. Far fewer tests, if this is true
    #[arg(long, value_name = "WHAT", value_delimiter = ',', requires = "reliability")]
    #[arg(conflicts_with_all = ["sequential", "through"])]
    pub assume: Vec<Assumption>,
}

impl MethodOptions {
    pub fn sampling(&self, reliability: &Probability, claim: &ClaimOptions) -> Result<SamplingPlan, Error> {
        let outlook = if self.sequential {
            claim.sequential(reliability, SEQUENTIAL_FAILURES)?
        } else {
            claim.fixed(reliability)?
        };
        let plan = plan_of_outlook(&outlook, self.sequential);
        Ok(match self.assume.iter().max() {
            Some(assumes) => SamplingPlan::Stratified(plan, *assumes),
            None => SamplingPlan::Random(plan),
        })
    }

    pub fn element(&self, model: &Model) -> Result<Option<Element>, Error> {
        Ok(self.through.as_ref().map(|name| Element::find(model, name)).transpose()?)
    }
}

#[derive(clap::Args, Clone, Debug)]
pub struct SampleOptions {
    /// N tests drawn at random from the usage profile
    #[arg(long, value_name = "N", value_parser = positive::<u64>, conflicts_with = "reliability")]
    pub random: Option<u64>,
    /// As many random tests as it takes to show this reliability, as 0.999 or 99.9%
    #[arg(long, value_name = "R")]
    pub reliability: Option<Probability>,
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
        if let Some(reliability) = &self.reliability {
            return self.method.sampling(reliability, &self.claim).map(Some);
        }
        let Some(tests) = self.random else { return Ok(None) };
        let plan = plan_of_count(tests, self.claim.failures.unwrap_or(0), Some(&self.claim.confidence));
        Ok(Some(SamplingPlan::Random(plan)))
    }

    pub fn is_given(&self) -> bool {
        self.random.is_some()
            || self.reliability.is_some()
            || self.seed.is_some()
            || self.shard.is_some()
            || self.method.through.is_some()
    }

    /// Takes from a run that is being resumed what was not said again.
    pub fn resume(&mut self, header: &Header) {
        self.seed = self.seed.or(header.seed.parse().ok());
        self.shard = self.shard.or(header.shard);
        let Some(plan) = &header.plan else { return };
        if self.random.is_some() || self.reliability.is_some() {
            return;
        }
        self.reliability = plan.target().map(|(reliability, _)| reliability);
        self.random = Some(plan.tests);
        self.claim = ClaimOptions {
            confidence: plan.confidence.parse().unwrap_or(self.claim.confidence.clone()),
            failures: Some(plan.failures),
        };
        self.method = MethodOptions {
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
        Ok(Request { sampling, seed, through: self.method.element(model)?, shard: self.shard })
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
