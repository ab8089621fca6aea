//! What the runs record of their rig, operator, firmware and so on. Every value is kept, and so is every gap.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use crate::base::diagnostic::Diagnostic;
use crate::suite::{Meta, names_the_system};
use crate::syntax::tidy_name;

/// What stands before a key in the name of a JUnit property, or in a sheet's heading.
pub(super) const PREFIX: &str = "meta.";

/// Each key's values, in the order in which they came. The last is `None` if some results have no value for it.
pub type MetaValues = BTreeMap<String, Vec<Option<String>>>;

#[derive(Clone, Debug, Default)]
pub struct Circumstances {
    /// What the user says of all the results.
    given: Meta,
    recorded: BTreeMap<String, Recorded>,
}

#[derive(Clone, Debug, Default)]
struct Recorded {
    /// Each with the first file that has it.
    values: IndexMap<String, String>,
    /// The runs that have a value.
    runs: BTreeSet<u32>,
    /// Whether a run has it only for its later tests.
    is_late: bool,
}

impl Circumstances {
    pub fn new(given: Meta) -> Circumstances {
        Circumstances { given, recorded: BTreeMap::new() }
    }

    /// Fails if the user says otherwise, or if another value shows that another system was tested.
    pub(super) fn add(&mut self, key: &str, value: &str, run: u32, file: &str) -> Result<(), Diagnostic> {
        let (key, value) = (tidy_name(key).to_lowercase(), tidy_name(value));
        if key.is_empty() || value.is_empty() {
            return Ok(());
        }
        if let Some(given) = self.given.get(&key).filter(|given| **given != value) {
            return Err(Diagnostic::general(format!("`{file}` records {key} `{value}`, but --meta says `{given}`"))
                .help("--meta only fills in what the results do not record"));
        }
        let recorded = self.recorded.entry(key.clone()).or_default();
        if let Some((known, first)) = recorded.values.first()
            && *known != value
            && names_the_system(&key)
        {
            let message = format!("`{file}` records {key} `{value}`, but `{first}` records `{known}`");
            return Err(Diagnostic::general(message)
                .note(
                    "note",
                    format!("another {key} is another build, and results of different builds are never pooled"),
                )
                .help("assess each on its own, and give each run its own --build"));
        }
        recorded.values.entry(value).or_insert_with(|| file.into());
        recorded.runs.insert(run);
        Ok(())
    }

    /// Notes that a run began without this key.
    pub(super) fn add_gap(&mut self, key: &str) {
        self.recorded.entry(key.into()).or_default().is_late = true;
    }

    /// `runs` are those that have a result.
    pub(super) fn values(&self, runs: &[u32]) -> MetaValues {
        let mut all = MetaValues::new();
        for (key, recorded) in self.recorded.iter().filter(|(_, recorded)| !recorded.values.is_empty()) {
            let has_gap = recorded.is_late || runs.iter().any(|run| !recorded.runs.contains(run));
            all.insert(key.clone(), recorded.values.keys().cloned().map(Some).chain(has_gap.then_some(None)).collect());
        }
        all.extend(self.given.iter().map(|(key, value)| (key.clone(), vec![Some(value.clone())])));
        all
    }
}
