//! What may be asked of results, beyond the claim.

use super::meta::{meta_of, meta_pair};
use super::values::{build_name, long_time};
use crate::assess::{ClaimRequest, Grouping, Inputs};
use crate::base::display::{hours_exactly, shell_word};
use crate::commands::Error;
use crate::stats::Probability;
use crate::suite::{Assumption, Severity};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Assessment")]
pub struct AssessmentOptions {
    /// The mean time between failing uses to show, such as 1000h [default: the plan's]
    #[arg(long, value_name = "TIME", value_parser = long_time, conflicts_with = "reliability")]
    pub mtbf: Option<f64>,
    /// Use the bound that holds wherever testing stops, on the tests that have finished from the first on
    #[arg(long)]
    pub sequential: bool,
    /// Accept what a stratified suite assumes
    #[arg(long, value_name = "WHAT", value_delimiter = ',', conflicts_with = "sequential")]
    pub assume: Vec<Assumption>,
    /// Make the claim about the uses that pass through this, from a sample that was drawn so
    #[arg(long, value_name = "X")]
    pub through: Option<String>,
    /// Make the claim about failures at steps this severe or worse, from a sample that was drawn so
    #[arg(long, value_name = "LEVEL")]
    pub severity: Option<Severity>,
    /// Require that the sample was drawn with this known fault, and with no other that is not named; may be repeated
    #[arg(long, value_name = "X")]
    pub known: Vec<String>,
    #[command(flatten)]
    pub parts: PartOptions,
    /// The build that all the results are of: runs that name none are then pooled, and those that name another refused
    #[arg(long, value_name = "NAME", value_parser = build_name)]
    pub build: Option<String>,
    /// A circumstance of the results that do not record it, such as the rig, operator or firmware; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = meta_pair)]
    pub meta: Vec<(String, String)>,
}

#[derive(clap::Args, Clone, Debug, Default)]
pub struct PartOptions {
    /// Add a claim for each profile, or each use case
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    pub by: Vec<Grouping>,
    /// Add where the risk lies, by Miller's model, and the Kullback discriminant
    #[arg(long)]
    pub by_step: bool,
}

impl AssessmentOptions {
    /// Without a reliability or a confidence, the plan's holds.
    pub fn claim_request(&self, reliability: Option<&Probability>, confidence: Option<&Probability>) -> ClaimRequest {
        ClaimRequest {
            reliability: reliability.cloned(),
            confidence: confidence.cloned(),
            sequential: self.sequential,
            assume: self.assume.iter().copied().max(),
            through: self.through.clone(),
            mtbf: self.mtbf,
            severity: self.severity,
            known: self.known.clone(),
            by: self.parts.by.clone(),
            by_step: self.parts.by_step,
            one_shard: false,
        }
    }

    /// Tells the inputs what the user says of all the results.
    pub fn vouch_for(&self, inputs: &mut Inputs) -> Result<(), Error> {
        inputs.build = self.build.clone();
        inputs.meta = meta_of(&self.meta)?;
        Ok(())
    }

    /// These options, as a shell would take them.
    pub fn arguments(&self) -> Vec<String> {
        let mut words = Vec::new();
        if self.sequential {
            words.push("--sequential".into());
        }
        if self.parts.by_step {
            words.push("--by-step".into());
        }
        for assumption in &self.assume {
            words.push(format!("--assume {}", assumption.name()));
        }
        if let Some(name) = &self.through {
            words.push(format!("--through {}", shell_word(name)));
        }
        words.extend(self.mtbf.map(|mtbf| format!("--mtbf {}", hours_exactly(mtbf))));
        words.extend(self.severity.map(|severity| format!("--severity {}", severity.name())));
        words.extend(self.known.iter().map(|name| format!("--known {}", shell_word(name))));
        for grouping in &self.parts.by {
            words.push(match grouping {
                Grouping::Profile => "--by profile".into(),
                Grouping::UseCase => "--by use-case".into(),
            });
        }
        if let Some(name) = &self.build {
            words.push(format!("--build {}", shell_word(name)));
        }
        for (key, value) in &self.meta {
            words.push(format!("--meta {}", shell_word(&format!("{key}={value}"))));
        }
        words
    }
}
