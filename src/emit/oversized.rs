//! The tests whose diagrams are past some limit of the tool that draws them.

use super::wording::one_line;
use crate::base::display::counted;
use crate::suite::Test;

#[derive(Default)]
pub(super) struct Oversized {
    first: Option<String>,
    count: u64,
}

impl Oversized {
    pub(super) fn add(&mut self, test: &Test) {
        self.first.get_or_insert_with(|| test.id.to_string());
        self.count += 1;
    }

    /// Takes over those of later tests.
    pub(super) fn append(&mut self, later: &mut Oversized) {
        let Oversized { first, count } = std::mem::take(later);
        self.first = self.first.take().or(first);
        self.count += count;
    }

    pub(super) fn warning(&self, limit: &str, advice: &str) -> Option<String> {
        let first = one_line(self.first.as_ref()?);
        let tests = counted(self.count, "test");
        Some(format!("warning: {limit}, which affects {tests}, first {first}; {advice}"))
    }
}
