//! The gaps between a log's time stamps, sorted by what may have filled them.
//!
//! That follows from the order of the events alone. Where several paths fit, each counts by its probability.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::evidence::Passes;
use super::formula::{Choices, Spent};
use super::replay::{Layer, Segments, Timeline};
use crate::model::{Model, StepId};

/// Gaps that the same steps and waits fill.
pub(super) struct Kind {
    /// Each with how often it is expected in one gap.
    pub filling: Vec<(Spent, f64)>,
    /// The step at its end, if the gap is of no use because the model gives that step no time.
    pub untimed: Option<StepId>,
    /// Those that the log measures, and their total.
    pub count: f64,
    pub seconds: f64,
}

pub(super) struct Gaps<'t> {
    pub kinds: Vec<Kind>,
    timeline: &'t Timeline,
    /// The kind of each gap of the timeline.
    kind_of: Vec<u32>,
}

impl Kind {
    fn new(model: &Model, filling: &[(Spent, u64)]) -> Kind {
        let mut filling: Vec<(Spent, f64)> =
            filling.iter().map(|&(spent, bits)| (spent, f64::from_bits(bits))).collect();
        let untimed =
            filling.iter().find_map(|(spent, _)| if let Spent::Nothing(step) = spent { Some(*step) } else { None });
        filling.retain(|(spent, _)| !matches!(spent, Spent::Nothing(_)));
        // An answer comes at once, but nobody acts in no time: so a hidden step is not given all of that gap.
        let is_raced = filling.iter().any(|(spent, _)| spent.uninterrupted().is_some());
        let untimed = untimed.filter(|&step| filling.is_empty() || (model.is_stimulus(step) && !is_raced));
        Kind { filling, untimed, count: 0.0, seconds: 0.0 }
    }

    pub(super) fn is_usable(&self) -> bool {
        self.count > 0.0 && self.untimed.is_none()
    }
}

impl<'t> Gaps<'t> {
    pub(super) fn new(
        model: &Model,
        choices: &Choices,
        (layers, segments): (&[Layer], &Segments),
        timeline: &'t Timeline,
        values: &[f64],
    ) -> Self {
        let chances = choices.factor_chances(values);
        let mut passes = Passes::default();
        let mut known = IndexSet::<Vec<(Spent, u64)>, FxBuildHasher>::default();
        let mut of_segment: Vec<Vec<u32>> = Vec::new();
        for (segment, _) in segments {
            let mut fillings = vec![BTreeMap::<Spent, f64>::new(); segment.len()];
            passes.run(layers, segment, &chances, |position, factor, share| {
                if let Some(spent) = choices.factors[factor].spent.filter(|_| share > 0.0) {
                    *fillings[position].entry(spent).or_default() += share;
                }
            });
            // A few digits less make one kind of the many that differ only by rounding.
            let bits = |(spent, share): (Spent, f64)| (spent, f64::from(share as f32).to_bits());
            let number = |filling: BTreeMap<_, _>| known.insert_full(filling.into_iter().map(bits).collect()).0 as u32;
            of_segment.push(fillings.into_iter().map(number).collect());
        }
        let mut kinds: Vec<Kind> = known.iter().map(|filling| Kind::new(model, filling)).collect();
        let kind_of: Vec<u32> = timeline.segments.iter().flat_map(|&at| &of_segment[at as usize]).copied().collect();
        for (&kind, &seconds) in kind_of.iter().zip(&timeline.gaps).filter(|(_, seconds)| !seconds.is_nan()) {
            kinds[kind as usize].count += 1.0;
            kinds[kind as usize].seconds += f64::from(seconds);
        }
        Gaps { kinds, timeline, kind_of }
    }

    /// For each session, the kind and the seconds of each gap that is measured.
    pub(super) fn sessions(&self) -> impl Iterator<Item = impl Iterator<Item = (usize, f64)>> {
        let Timeline { gaps, ends, .. } = self.timeline;
        [0].iter().chain(ends).zip(ends).map(move |(&start, &end)| {
            (start..end).filter(|&at| !gaps[at].is_nan()).map(|at| (self.kind_of[at] as usize, f64::from(gaps[at])))
        })
    }

    /// Whether some gap may have been filled in several ways.
    pub(super) fn are_inferred(&self) -> bool {
        let usable = self.kinds.iter().filter(|kind| kind.is_usable());
        usable.flat_map(|kind| &kind.filling).any(|(_, times)| times.fract() != 0.0)
    }

    /// The shortest gap that is not empty. The log's clock is at least this fine.
    pub(super) fn shortest(&self) -> f64 {
        self.timeline.gaps.iter().copied().filter(|seconds| *seconds > 0.0).fold(f32::INFINITY, f32::min).into()
    }

    /// The part of the log's time that passes before steps which take none, and the step with most of it.
    pub(super) fn unaccounted(&self) -> Option<(f64, StepId)> {
        let mut by_step = BTreeMap::<StepId, f64>::new();
        for kind in &self.kinds {
            if let Some(step) = kind.untimed {
                *by_step.entry(step).or_default() += kind.seconds;
            }
        }
        let (&step, _) = by_step.iter().filter(|(_, seconds)| **seconds > 0.0).max_by(|a, b| a.1.total_cmp(b.1))?;
        Some((by_step.values().sum::<f64>() / self.kinds.iter().map(|kind| kind.seconds).sum::<f64>(), step))
    }
}
