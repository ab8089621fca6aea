//! Which requests make one use.
//!
//! A use may have several actors, and one client may make many uses. So where the bindings put a name of the use
//! into requests, that decides. A request without it goes with those around it, of its user or else of its client.

use rustc_hash::FxHashSet;

use super::names::Names;

/// What tells a request's use. The numbers are those of [`Names`].
pub(super) struct Clues {
    pub client: u32,
    pub user: Option<u32>,
    /// It stays none where that cannot be told.
    pub of_use: Option<u32>,
    /// Whether it is the first request of the reset.
    pub begins: bool,
    pub microseconds: i64,
}

/// Gives the requests their uses. They are in the order of time, and `idle` is the longest pause within a use.
pub(super) fn assign(requests: &mut [Clues], names: &mut Names, idle: i64) {
    let known: FxHashSet<u32> = requests.iter().filter_map(|request| request.of_use).collect();
    if !known.is_empty() {
        for request in requests.iter_mut() {
            request.of_use = request.of_use.or(request.user.filter(|user| known.contains(user)));
        }
        by_neighbours(requests, idle, |request| request.user, |_, _| None);
    }
    by_neighbours(
        requests,
        idle,
        |request| Some(request.client),
        |client, number| {
            let client = names.get(client);
            let name = if number == 1 { client.into() } else { format!("{client}, use {number}") };
            Some(names.push(&name))
        },
    );
}

/// `unnamed` makes a use for a sender's requests that have no neighbour with one.
fn by_neighbours(
    requests: &mut [Clues],
    idle: i64,
    sender: impl Fn(&Clues) -> Option<u32>,
    mut unnamed: impl FnMut(u32, usize) -> Option<u32>,
) {
    let mut order: Vec<(u32, usize)> =
        requests.iter().zip(0..).filter_map(|(it, at)| Some((sender(it)?, at))).collect();
    order.sort_unstable();
    let mut found = Vec::new();
    for own in order.chunk_by(|a, b| a.0 == b.0) {
        let mut number = 0;
        let visits = own.chunk_by(|a, b| requests[b.1].microseconds.saturating_sub(requests[a.1].microseconds) <= idle);
        let in_turn = visits.filter(|visit| !overlap(visit.iter().filter_map(|(_, at)| requests[*at].of_use)));
        for part in in_turn.flat_map(|visit| visit.chunk_by(|_, b| !requests[b.1].begins)) {
            number += 1;
            let runs: Vec<_> = part.chunk_by(|a, b| requests[a.1].of_use == requests[b.1].of_use).collect();
            let use_of = |run: usize| requests[runs.get(run)?[0].1].of_use;
            for run in (0..runs.len()).filter(|&run| use_of(run).is_none()) {
                let of_use = match (run.checked_sub(1).and_then(use_of), use_of(run + 1)) {
                    (None, None) => unnamed(own[0].0, number),
                    (Some(before), Some(after)) if before != after => None,
                    (before, after) => before.or(after),
                };
                found.extend(runs[run].iter().map(|(_, at)| (*at, of_use)));
            }
        }
    }
    for (at, of_use) in found {
        requests[at].of_use = of_use;
    }
}

/// Whether one use goes on after another has begun.
fn overlap(uses: impl Iterator<Item = u32>) -> bool {
    let (mut seen, mut latest) = (FxHashSet::default(), None);
    uses.into_iter().any(|one| latest.replace(one) != Some(one) && !seen.insert(one))
}
