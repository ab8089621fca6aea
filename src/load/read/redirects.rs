//! k6 logs each redirect as a request of its own, under the name of the request that it is part of.

use rustc_hash::FxHashMap;

/// Those that k6 follows.
pub(super) fn is_redirect(status: &str) -> bool {
    // A data frame saves a column that has empty cells as decimals.
    matches!(status.trim_end_matches(".0"), "301" | "302" | "303" | "307" | "308")
}

/// The redirects and final answers under one name.
#[derive(Default)]
struct Requests {
    redirects: u64,
    answers: u64,
    /// Redirects that no answer has followed yet, and their nanoseconds in all.
    open: u64,
    nanos: u128,
}

/// k6 does not say which user a line is of, so the answers share the time of the redirects before them.
#[derive(Default)]
pub(super) struct Redirects(FxHashMap<String, Requests>);

impl Redirects {
    pub(super) fn add(&mut self, name: &str, nanos: u64) {
        let requests = self.0.entry(name.into()).or_default();
        requests.redirects += 1;
        requests.open += 1;
        requests.nanos += u128::from(nanos);
    }

    /// The time of a request whose final answer took `nanos`.
    pub(super) fn answer(&mut self, name: &str, nanos: u64) -> u64 {
        let Some(requests) = self.0.get_mut(name) else { return nanos };
        requests.answers += 1;
        let taken = requests.redirects.div_ceil(requests.answers).min(requests.open);
        let part = requests.nanos * u128::from(taken) / u128::from(requests.open.max(1));
        requests.open -= taken;
        requests.nanos -= part;
        nanos.saturating_add(part.try_into().unwrap_or(u64::MAX))
    }

    /// The redirects to a request, under the name that has most.
    pub(super) fn per_request(&self) -> u64 {
        let answered = self.0.values().filter(|requests| requests.answers > 0);
        let means = answered.map(|requests| (requests.redirects as f64 / requests.answers as f64).round() as u64);
        means.max().unwrap_or(0).max(1)
    }

    /// The names that got nothing but redirects.
    pub(super) fn unanswered(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, requests)| requests.answers == 0).map(|(name, _)| name.as_str())
    }
}
