//! What a run would have recorded of saved tests, had each gone to its end. It is worked out on all cores.

use rustc_hash::FxHashSet;

use crate::suite::{self, Batch, Record, StepIndex, Test};

/// Those of some tests in a row.
#[derive(Clone)]
pub(super) struct WholeRecords<'a> {
    index: &'a StepIndex<'a>,
    /// The numbers of the tests that must be kept, unless all must.
    needed: Option<&'a FxHashSet<u64>>,
    /// Each with whether its test is kept. Those past `used` only lend their memory to later ones.
    records: Vec<(Record, bool)>,
    used: usize,
}

impl<'a> WholeRecords<'a> {
    pub(super) fn new(index: &'a StepIndex<'a>, needed: Option<&'a FxHashSet<u64>>) -> Self {
        WholeRecords { index, needed, records: Vec::new(), used: 0 }
    }

    /// Those since the last call.
    pub(super) fn take(&mut self) -> &mut [(Record, bool)] {
        &mut self.records[..std::mem::take(&mut self.used)]
    }
}

impl Batch for WholeRecords<'_> {
    fn absorb(&mut self, test: &Test) -> bool {
        if self.used == self.records.len() {
            self.records.push(Default::default());
        }
        let (record, is_kept) = &mut self.records[self.used];
        self.used += 1;
        // The record of a test that was kept may have been told where it stopped.
        if *is_kept {
            *record = Record::default();
        }
        record.id.clone_from(&test.id);
        match &test.profile {
            Some(name) => (**name).clone_into(record.profile.get_or_insert_default()),
            None => record.profile = None,
        }
        record.steps.clear();
        record.steps.extend(test.steps.iter().filter_map(|step| self.index.of(step)));
        overwrite(record.use_cases.get_or_insert_default(), &suite::use_case_names(&test.steps));
        overwrite(&mut record.requirements, &test.requirements);
        let number = || suite::split_id(&test.id).map(|(number, _)| number);
        *is_kept = self.needed.is_none_or(|needed| !needed.is_empty() && number().is_some_and(|n| needed.contains(&n)));
        !*is_kept
    }
}

fn overwrite(list: &mut Vec<String>, names: &[impl AsRef<str>]) {
    list.resize_with(names.len(), String::new);
    for (place, name) in list.iter_mut().zip(names) {
        name.as_ref().clone_into(place);
    }
}
