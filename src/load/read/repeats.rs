//! Finds samples that are given twice, which would count twice toward a pass.
//!
//! Another tool numbers nothing, so a copy shows only by its samples: it begins as an earlier file did, or it shares a
//! run of consecutive samples with one.

use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::load::ReadError;
use crate::load::times::Moment;

/// The samples at the start of a file that it is known by.
const PREFIX: usize = 32;
/// The samples in a row that two files may not share.
const WINDOW: u32 = 16;
/// The first windows of a file are all remembered, and of the later ones a part.
const ALL_REMEMBERED: usize = 4096;
const THEN_ONE_IN: u64 = 64;

#[derive(Default)]
pub(super) struct RepeatDetector {
    /// The hashes of the files that are finished.
    earlier_prefixes: FxHashSet<u64>,
    earlier_windows: FxHashSet<u64>,
    current: FileHashes,
}

#[derive(Default)]
struct FileHashes {
    prefix: DefaultHasher,
    prefix_length: usize,
    /// The hash and the time of the first sample.
    first: Option<(u64, Moment)>,
    latest: Moment,
    /// A rolling hash of the latest samples.
    window: u64,
    remembered: Vec<u64>,
}

impl RepeatDetector {
    pub(super) fn add(&mut self, at: Moment, sample: impl Hash) -> Result<(), ReadError> {
        let hash = FxBuildHasher.hash_one((at, sample));
        let file = &mut self.current;
        // Each sample is shifted out again as the window moves on.
        file.window = (file.window << (u64::BITS / WINDOW)).wrapping_add(hash);
        if self.earlier_windows.contains(&file.window) && file.remembered.len() >= WINDOW as usize {
            return Err(ReadError::RepeatedSamples);
        }
        if file.remembered.len() < ALL_REMEMBERED || (file.window >> 32).is_multiple_of(THEN_ONE_IN) {
            file.remembered.push(file.window);
        }
        // The first sample again, after later ones, is where a second copy was appended.
        if file.first == Some((hash, at)) && file.latest > at + 1000 {
            self.end_file()?;
        }

        let file = &mut self.current;
        file.first.get_or_insert((hash, at));
        file.latest = file.latest.max(at);
        if file.prefix_length < PREFIX {
            file.prefix_length += 1;
            hash.hash(&mut file.prefix);
        }
        Ok(())
    }

    pub(super) fn end_file(&mut self) -> Result<(), ReadError> {
        let file = std::mem::take(&mut self.current);
        self.earlier_windows.extend(file.remembered);
        if file.prefix_length > 0 && !self.earlier_prefixes.insert(file.prefix.finish()) {
            return Err(ReadError::RepeatedSamples);
        }
        Ok(())
    }
}
