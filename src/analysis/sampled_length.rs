//! The distribution of a use's length, as a sample of uses estimates it.

use std::collections::{BTreeMap, HashMap};

use super::length::{LEVELS, LONGEST, LengthDistribution, LengthIntervals, Quantile, TAIL};
use crate::stats::proportion_interval;

impl LengthDistribution {
    /// `sample` has the number of uses of each length.
    pub fn of_sample(sample: &BTreeMap<u64, u64>, horizon: Option<usize>) -> LengthDistribution {
        let uses: u64 = sample.values().sum();
        let part = |some: u64| some as f64 / uses as f64;
        let add = |within: &mut u64, (&length, &more): (&u64, &u64)| {
            *within += more;
            Some((length, *within))
        };
        let cumulative: Vec<(u64, u64)> = sample.iter().scan(0, add).collect();
        // The least length for which the number of uses within it is enough.
        let least = |is_enough: &dyn Fn(u64) -> bool| {
            cumulative.get(cumulative.partition_point(|&(_, within)| !is_enough(within))).map(|&(length, _)| length)
        };
        let horizon = horizon
            .unwrap_or_else(|| least(&|within| part(uses - within) < TAIL).map_or(0, |end| LONGEST.min(end as usize)));
        let quantile = |level: f64| Quantile {
            level,
            steps: least(&|within| part(within) >= level).filter(|&steps| steps <= horizon as u64),
        };
        let quantile_interval = |level: f64| {
            let end = |side: usize| least(&|within| proportion_interval(within, uses)[side] >= level);
            // With very few uses, even a length below all of theirs may be the quantile.
            let low = if proportion_interval(0, uses)[1] >= level { Some(0) } else { end(1) };
            [low, end(0)].map(|steps| steps.map_or(f64::INFINITY, |steps| steps as f64))
        };
        let seen: Vec<u64> = (0..=horizon as u64).map(|length| sample.get(&length).copied().unwrap_or(0)).collect();
        let beyond = uses - seen.iter().sum::<u64>();
        let mut known = HashMap::new();
        let interval = |&some: &u64| *known.entry(some).or_insert_with(|| proportion_interval(some, uses));
        LengthDistribution {
            horizon,
            probabilities: seen.iter().copied().map(part).collect(),
            beyond: part(beyond),
            quantiles: LEVELS.map(quantile).into(),
            intervals: Some(LengthIntervals {
                uses,
                probabilities_interval: seen.iter().map(interval).collect(),
                beyond_interval: proportion_interval(beyond, uses),
                quantiles_interval: LEVELS.map(quantile_interval).into(),
            }),
        }
    }
}
