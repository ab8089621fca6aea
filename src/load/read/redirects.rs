//! k6 logs each redirect as a request of its own, under the name of the request that it is part of.

use rustc_hash::FxHashMap;

/// Those that k6 follows.
pub fn is_redirect(status: &str) -> bool {
    // A data frame saves a column that has empty cells as decimals.
    matches!(status.trim_end_matches(".0"), "301" | "302" | "303" | "307" | "308")
}

/// The redirects and final answers under one name.
#[derive(Default)]
struct Chain {
    redirects: u64,
    answers: u64,
    /// Redirects that no answer has followed yet, and their nanoseconds in all.
    open: u64,
    nanos: u128,
}

/// k6 does not say which user a line is of, so the answers share the time of the redirects before them.
#[derive(Default)]
pub struct Redirects(FxHashMap<String, Chain>);

impl Redirects {
    pub fn add(&mut self, name: &str, nanos: u64) {
        let chain = self.0.entry(name.into()).or_default();
        chain.redirects += 1;
        chain.open += 1;
        chain.nanos += u128::from(nanos);
    }

    /// The time of a request whose final answer took `nanos`.
    pub fn close(&mut self, name: &str, nanos: u64) -> u64 {
        let Some(chain) = self.0.get_mut(name) else { return nanos };
        chain.answers += 1;
        let taken = chain.redirects.div_ceil(chain.answers).min(chain.open);
        let part = chain.nanos * u128::from(taken) / u128::from(chain.open.max(1));
        chain.open -= taken;
        chain.nanos -= part;
        nanos.saturating_add(part.try_into().unwrap_or(u64::MAX))
    }

    /// The redirects to a request, under the name that has most.
    pub fn length(&self) -> u64 {
        let lengths = self.0.values().filter(|chain| chain.answers > 0);
        lengths.map(|chain| (chain.redirects as f64 / chain.answers as f64).round() as u64).max().unwrap_or(0).max(1)
    }

    /// The names that got nothing but redirects.
    pub fn unanswered(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, chain)| chain.answers == 0).map(|(name, _)| name.as_str())
    }
}
