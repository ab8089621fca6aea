//! What evidence says of itself: its inputs, what was asked of them, the plan, and the claim that it states.

use std::fs::File;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agreement::{Keys, difference};
use super::fault::Fault;
use super::layout::{CONTENTS, MODEL, PLAN, failures_of, is_page};
use super::manifest::Hashes;
use super::names::is_inner;
use crate::assess::{Assessment, Claim, ResultSet, Reweighed};
use crate::suite::{self, Header};

const FORMAT: &str = "usecast-evidence";
const VERSION: u32 = 1;

/// The stored form of `evidence.json`. Every name is one within the archive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Contents {
    format: String,
    version: u32,
    tool: String,
    /// A hash of the program that packed it. Two builds of one version may word their pages otherwise.
    program: Option<String>,
    pub model: String,
    /// The suites and results that the claim is made from. A folder stands for the reports in it.
    pub files: Vec<String>,
    /// The suites of runs that drew their tests from the model.
    pub drawn: Vec<String>,
    /// The words of the report's options.
    pub options: Vec<String>,
    /// One for each build.
    pub claims: Vec<StatedClaim>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StatedClaim {
    pub statement: String,
    /// Without any wording, so that a later release can check them.
    figures: Value,
}

impl StatedClaim {
    pub fn new(statement: String, assessment: &Assessment, other_weights: Option<&Reweighed>) -> StatedClaim {
        let of_claim = |claim: &Claim| json!(Claim { about: None, withheld: vec![], ..claim.clone() });
        let mut figures = of_claim(&assessment.headline);
        figures["build"] = json!(assessment.build);
        figures["parts"] = assessment.parts.iter().map(of_claim).collect();
        if let Some(Reweighed { model, claim, lower_bound, .. }) = other_weights {
            figures["other_weights"] = json!({"model": model, "claim": claim, "lower_bound": lower_bound});
        }
        StatedClaim { statement, figures }
    }
}

impl Contents {
    pub fn new(model: String, files: Vec<String>, options: Vec<String>) -> Contents {
        let (format, tool, program) = (FORMAT.into(), suite::TOOL.into(), this_program());
        Contents { format, version: VERSION, tool, program, model, files, drawn: vec![], options, claims: vec![] }
    }

    /// Reads it, or gives the reason why it cannot be read.
    pub fn parse(text: &str) -> Result<Contents, String> {
        let document: Value = serde_json::from_str(text).map_err(|error| format!("it is damaged: {error}"))?;
        if document["format"] != FORMAT {
            return Err("it describes no evidence".into());
        }
        if let Some(version) = document["version"].as_u64().filter(|version| *version > VERSION.into()) {
            return Err(suite::SuiteError::TooNew { version, newest: VERSION }.to_string());
        }
        let contents: Contents = serde_json::from_value(document).map_err(|error| format!("it is damaged: {error}"))?;
        if let Some(name) = contents.inputs().find(|name| !is_inner(name)) {
            return Err(format!("it names `{name}`, which is not within the archive"));
        }
        Ok(contents)
    }

    fn inputs(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.model).chain(&self.files).chain(&self.drawn)
    }

    /// Whether it says that this very program packed it, which must then make the same pages.
    pub fn is_of_this_program(&self) -> bool {
        self.program.is_some() && self.program == this_program()
    }

    /// The files that it has no use for, such as results that the claim leaves out. Pages are not among them.
    pub fn unused(&self, hashes: &Hashes) -> Vec<Fault> {
        let is_used = |name: &str| {
            let folder = name.rsplit_once('/').map(|(folder, _)| folder);
            [CONTENTS, PLAN].contains(&name)
                || name.split('/').next() == Some(MODEL)
                || is_page(name)
                || self.inputs().any(|input| input == name || Some(input.as_str()) == folder)
                || self.files.iter().any(|results| Some(&*failures_of(results)) == folder)
        };
        let unused = hashes.keys().filter(|name| !is_used(name));
        unused.map(|name| Fault::inconsistent(name, "has no part in the claim")).collect()
    }

    /// Whether it has the sentences of these claims.
    pub fn says(&self, following: &[StatedClaim]) -> bool {
        self.claims.iter().map(|claim| &claim.statement).eq(following.iter().map(|claim| &claim.statement))
    }

    /// Each claim that it states with other figures than those that follow.
    pub fn false_claims(&self, following: &[StatedClaim]) -> Vec<Fault> {
        if self.claims.len() != following.len() {
            return vec![Fault::inconsistent(CONTENTS, "does not state one claim for each build of the results")];
        }
        let fault = |(stated, fresh): (&StatedClaim, &StatedClaim)| {
            let why = difference(&stated.figures, &fresh.figures, Keys::Stored)?;
            let reason = format!("states a claim that does not follow: {why}. The results give “{}”", fresh.statement);
            Some(Fault::inconsistent(CONTENTS, reason))
        };
        self.claims.iter().zip(following).filter_map(fault).collect()
    }
}

fn this_program() -> Option<String> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    std::env::current_exe().and_then(File::open).and_then(|mut file| std::io::copy(&mut file, &mut hasher)).ok()?;
    Some(format!("{:016x}", hasher.digest()))
}

/// What `plan.json` holds: each build's suites, as they were fixed before their first test.
pub fn plans<'r>(builds: impl IntoIterator<Item = &'r ResultSet>) -> Value {
    let mut plans = Vec::new();
    for result_set in builds {
        for suite in &result_set.suites {
            let mut plan = json!(Header { chain: None, shard: None, ..suite.header.clone() });
            if let (Some(plan), Value::Object(catalog)) = (plan.as_object_mut(), json!(suite.header.catalog)) {
                plan.retain(|key, _| !catalog.contains_key(key) && key != "format" && key != "version");
                plan.insert("build".into(), json!(result_set.builds.name()));
            }
            plans.push(plan);
        }
    }
    plans.into()
}

/// What is wrong with a stored `plan.json`, if anything.
pub fn plan_fault(stored: &[u8], plans: &Value) -> Option<Fault> {
    let why = difference(&serde_json::from_slice(stored).unwrap_or_default(), plans, Keys::Stored)?;
    Some(Fault::inconsistent(PLAN, format!("is not the plan of the results: {why}")))
}
