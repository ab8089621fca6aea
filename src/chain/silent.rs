//! Silent arcs: those with no step. They are followed in an order in which paths merge and are never listed.

use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;

use super::{Arc, Chain, EXIT, START, StateId};

/// Fewer states than this stay in the cache, whatever their order.
const MANY: usize = 2000;

impl Chain {
    #[inline]
    pub fn is_silent(&self, arc: &Arc) -> bool {
        self.label(arc).is_none()
    }

    /// Whether a silent arc joins two states other than the start. Most chains have none.
    pub(super) fn has_silence(&self) -> bool {
        self.arcs[self.arc_range(START).end..].iter().any(|arc| self.is_silent(arc) && arc.target != EXIT)
    }

    pub(super) fn measure_silence(&self) -> Vec<u32> {
        if !self.has_silence() {
            return vec![];
        }
        // Silent arcs form no circle, so each state is a component of its own, and those are in order.
        let mut order = vec![0; self.states()];
        for (state, &place) in self.components_by(|arc| self.is_silent(arc)).of.iter().enumerate() {
            order[place as usize] = state;
        }
        let mut silence = vec![0; self.states()];
        for state in order.into_iter().rev() {
            let silent = self.from(state as StateId).iter().filter(|arc| self.is_silent(arc) && arc.target != EXIT);
            silence[state] = silent.map(|arc| silence[arc.target as usize] + 1).max().unwrap_or(0);
        }
        silence
    }

    /// The most silent arcs that can come in a row.
    pub fn longest_silence(&self) -> u32 {
        self.silence.iter().copied().max().unwrap_or(1) + 1
    }

    #[inline]
    fn silence_from(&self, state: StateId) -> u32 {
        if state == START { u32::MAX } else { self.silence.get(state as usize).copied().unwrap_or(0) }
    }
}

/// Carries weights on states forward by one step, through any silent arcs before it.
pub struct Closure<'c, W, J = fn(W, W) -> W> {
    chain: &'c Chain,
    weights: Vec<Option<W>>,
    /// States that silent arcs leave, the furthest from a step first.
    early: BinaryHeap<(u32, StateId)>,
    /// The other states, which can wait until all of those have passed their weight on.
    late: Vec<StateId>,
    join: J,
}

impl<'c, W: Copy, J: Fn(W, W) -> W> Closure<'c, W, J> {
    /// `join` gives the weight of two paths to one state.
    pub fn new(chain: &'c Chain, join: J) -> Self {
        Closure { chain, weights: vec![None; chain.states()], early: BinaryHeap::new(), late: Vec::new(), join }
    }

    #[inline]
    pub fn add(&mut self, state: StateId, weight: W) {
        match &mut self.weights[state as usize] {
            Some(known) => *known = (self.join)(*known, weight),
            none => {
                *none = Some(weight);
                match self.chain.silence_from(state) {
                    0 => self.late.push(state),
                    silence => self.early.push((silence, state)),
                }
            }
        }
    }

    /// Many states are followed far sooner in the order in which they lie in memory.
    fn order_late(&mut self) {
        if self.late.len() > MANY && self.late.len() > self.weights.len() / 256 {
            let mut waiting = FixedBitSet::with_capacity(self.weights.len());
            waiting.extend(self.late.drain(..).map(|state| state as usize));
            self.late.extend(waiting.ones().rev().map(|state| state as StateId));
        }
    }

    /// Empties itself. `along` carries a weight over the arc with an index, and `reach` is shown each arc that
    /// takes a step or ends the use, with the weight at its source.
    pub fn run(&mut self, mut along: impl FnMut(W, usize) -> W, mut reach: impl FnMut(W, usize, &Arc)) {
        let chain = self.chain;
        let mut is_in_order = false;
        loop {
            let early = self.early.pop().map(|(_, state)| state);
            if early.is_none() && !std::mem::replace(&mut is_in_order, true) {
                self.order_late();
            }
            let Some(state) = early.or_else(|| self.late.pop()) else { return };
            let Some(weight) = self.weights[state as usize].take() else { continue };
            for (index, arc) in chain.arc_range(state).zip(chain.from(state)) {
                if chain.is_silent(arc) && arc.target != EXIT {
                    self.add(arc.target, along(weight, index));
                } else {
                    reach(weight, index, arc);
                }
            }
        }
    }
}
