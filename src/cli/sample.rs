//! The options that say how a random sample is drawn, which `generate` and `run` share.

use super::console::{Console, Failure};
use super::options::{ClaimOptions, positive};
use crate::analysis::Element;
use crate::model::Model;
use crate::sample::{Request, SamplingPlan};
use crate::stats::Probability;
use crate::suite::{Assumption, Header, Plan, Shard};

/// The failures that a sequential plan goes on after, unless it is told.
const SEQUENTIAL_FAILURES: u64 = 10;

#[derive(clap::Args)]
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

/// The further methods, which `plan` shares too.
#[derive(clap::Args)]
pub struct MethodOptions {
    /// Only uses that pass this requirement, use case, state or step
    #[arg(long, value_name = "X")]
    pub through: Option<String>,
    /// Stop as soon as the claim is shown, and go on after failures [up to --failures, by default 10]
    #[arg(long, requires = "reliability")]
    pub sequential: bool,
    /// Run the likeliest scenarios once each, and draw only from the rest. Far fewer tests, if this is true
    #[arg(long, value_name = "WHAT", value_delimiter = ',', requires = "reliability", conflicts_with_all = ["sequential", "through"])]
    pub assume: Vec<Assumption>,
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let shard = text
        .split_once('/')
        .and_then(|(index, of)| Some(Shard { index: index.trim().parse().ok()?, of: of.trim().parse().ok()? }));
    shard
        .filter(|shard| (1..=shard.of).contains(&shard.index))
        .ok_or("write which part of how many, counting from 1, as in 2/8")
}

impl MethodOptions {
    pub fn sampling(&self, reliability: &Probability, claim: &ClaimOptions) -> Result<SamplingPlan, Failure> {
        let (tests, failures) = if self.sequential {
            claim
                .sequential(reliability, claim.failures.unwrap_or(SEQUENTIAL_FAILURES))
                .map(|outlook| (outlook.tests, outlook.failures))?
        } else {
            claim.outlook(reliability).map(|outlook| (outlook.tests, outlook.failures))?
        };
        let plan = Plan {
            tests,
            failures,
            reliability: Some(reliability.decimal()),
            confidence: claim.confidence.decimal(),
            sequential: self.sequential,
        };
        Ok(match self.assume.iter().max() {
            Some(assumes) => SamplingPlan::Stratified(plan, *assumes),
            None => SamplingPlan::Random(plan),
        })
    }

    pub fn element(&self, model: &Model) -> Result<Option<Element>, Failure> {
        Ok(self.through.as_ref().map(|name| Element::find(model, name)).transpose()?)
    }
}

impl SampleOptions {
    /// The random sample that was asked for, if one was.
    pub fn sampling(&self) -> Result<Option<SamplingPlan>, Failure> {
        let plan = |tests| Plan {
            tests,
            failures: self.claim.failures.unwrap_or(0),
            reliability: None,
            confidence: self.claim.confidence.decimal(),
            sequential: false,
        };
        match &self.reliability {
            Some(reliability) => self.method.sampling(reliability, &self.claim).map(Some),
            None => Ok(self.random.map(plan).map(SamplingPlan::Random)),
        }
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
        (self.seed, self.shard) = (self.seed.or(header.seed.parse().ok()), self.shard.or(header.shard));
        if let (Some(plan), None, None) = (&header.plan, self.random, &self.reliability) {
            (self.reliability, self.random) = (plan.target().map(|(reliability, _)| reliability), Some(plan.tests));
            self.claim = ClaimOptions {
                confidence: plan.confidence.parse().unwrap_or(self.claim.confidence.clone()),
                failures: Some(plan.failures),
            };
            let assume = header.strata.iter().map(|strata| strata.assumes).collect();
            self.method = MethodOptions {
                through: header.through.as_ref().map(|through| through.name.clone()),
                sequential: plan.sequential,
                assume,
            };
        }
    }

    pub fn request(&self, sampling: SamplingPlan, model: &Model) -> Result<Request, Failure> {
        let seed = match (self.seed, &sampling) {
            (Some(seed), _) => seed,
            (None, SamplingPlan::MostLikely { .. } | SamplingPlan::Cover | SamplingPlan::CoverArcs) => 0,
            (None, _) if self.shard.is_some() => {
                return Err(Failure::new("the shards of one sample need the same seed; give --seed"));
            }
            (None, _) => u64::from(rand::random::<u32>()),
        };
        Ok(Request { sampling, seed, through: self.method.element(model)?, shard: self.shard })
    }

    /// Says the seed if it was drawn.
    pub fn announce(&self, request: &Request, console: &Console) {
        if self.seed.is_none() && request.seed != 0 {
            console.tell(format!("seed {0}; `--seed {0}` gives the same tests again", request.seed));
        }
    }
}
