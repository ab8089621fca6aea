//! The forward pass over the machine, with what it has worked out remembered.
//!
//! What is remembered is a pure function of the steps so far, so forgetting it changes no result.

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Diagnostic;
use crate::machine::{Belief, KeptBelief, Label, Machine, StepOp, Value, Walk};
use crate::model::{SYSTEM_ACTOR, Source, StepAttributes};

/// About how many bytes of beliefs are kept.
const MEMORY: usize = 24 << 20;

/// What may come next, given the steps so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Continuations {
    pub system: Vec<SystemStep>,
    /// Whether the system may say nothing, because an actor may act or the use may end.
    pub silence: bool,
}

#[derive(Clone, Debug)]
pub(super) struct SystemStep {
    /// A value that the system picks, and those after it, are `Any`.
    pub label: Label,
    /// Whether it has such a value.
    pub open: bool,
    pub attributes: StepAttributes,
    /// Whether it stands for lines that differ in when an answer is too early, or is asked for again.
    pub has_other_waits: bool,
}

impl SystemStep {
    fn new(walk: &Walk, step: &StepOp) -> Result<SystemStep, Diagnostic> {
        let mut data = walk.data.clone();
        let mut label = step.label();
        let mut open = false;
        for placeholder in &step.placeholders {
            if !open {
                let offer = walk.machine.offer(walk.node, placeholder, &data)?;
                if offer.count() == 1 {
                    let (value, _) = offer.get(0);
                    // The partition is certain, but the system may still pick among its values.
                    open = matches!(placeholder.source, Source::Pool { .. })
                        && walk.machine.partition(walk.node, &value).is_some_and(|values| !values.is_fixed());
                    data.draw(placeholder, &value);
                    label.values.push(value);
                    continue;
                }
                open = true;
            }
            label.values.push(if matches!(placeholder.source, Source::AnyOrNone) {
                Value::AnyOrNone
            } else {
                Value::Any
            });
        }
        Ok(SystemStep { label, open, attributes: step.attributes, has_other_waits: false })
    }
}

impl Continuations {
    pub(super) fn of(belief: &Belief) -> Result<Continuations, Diagnostic> {
        let mut next = Continuations::default();
        for (walk, _) in &belief.walks {
            match walk.step() {
                Some(step) if walk.machine.model.steps[step.kind].actor == SYSTEM_ACTOR => {
                    next.system.push(SystemStep::new(walk, step)?)
                }
                _ => next.silence = true,
            }
        }
        next.system.sort_by(|a, b| (&a.label, a.open).cmp(&(&b.label, b.open)));
        next.system.dedup_by(|other, kept| {
            let is_same = (&other.label, other.open) == (&kept.label, kept.open);
            if is_same {
                // The more lenient times would pass an answer that neither allows, so the system chooses between them.
                let waits = |step: &SystemStep| (step.attributes.not_before, step.attributes.eventually);
                kept.has_other_waits |= waits(kept) != waits(other);
                kept.attributes = kept.attributes.either(other.attributes);
            }
            is_same
        });
        Ok(next)
    }

    /// Whether the system has a choice of its own here.
    pub(super) fn is_choice(&self) -> bool {
        match self.system[..] {
            [] => false,
            [SystemStep { open, has_other_waits, .. }] => open || has_other_waits || self.silence,
            _ => true,
        }
    }
}

pub(super) struct CachedBelief<'m> {
    belief: KeptBelief<'m>,
    pub next: Continuations,
    pub log_end: f64,
    /// Whether any way to it, among those that have been taken, hides which path a use took.
    pub hides_paths: bool,
}

pub(super) struct Forward<'m> {
    /// The first is the belief before any step.
    known: Vec<CachedBelief<'m>>,
    by_key: FxHashMap<Vec<u64>, u32>,
    /// For each belief, where each step leads and the logarithm of its probability.
    onward: Vec<FxHashMap<Label, (u32, f64)>>,
    bytes: usize,
    at: u32,
}

impl<'m> Forward<'m> {
    pub(super) fn new(machine: &'m Machine) -> Result<Self, Diagnostic> {
        let mut forward = Forward { known: vec![], by_key: FxHashMap::default(), onward: vec![], bytes: 0, at: 0 };
        forward.remember(Belief::unmarked(Walk::new(machine))?)?;
        Ok(forward)
    }

    pub(super) fn restart(&mut self) -> &CachedBelief<'m> {
        self.at = 0;
        self.now()
    }

    pub(super) fn now(&self) -> &CachedBelief<'m> {
        &self.known[self.at as usize]
    }

    /// Takes a step, and gives the logarithm of its probability given those before.
    pub(super) fn advance(&mut self, label: &Label) -> Result<f64, Diagnostic> {
        let (next, log) = match self.onward[self.at as usize].get(label) {
            Some(known) => *known,
            None => self.work_out(label)?,
        };
        self.at = next;
        Ok(log)
    }

    /// Where a step leads that has not been taken from here yet, and the logarithm of its probability.
    fn work_out(&mut self, label: &Label) -> Result<(u32, f64), Diagnostic> {
        let Some((belief, log)) = self.now().belief.after(label)? else {
            return Err(Diagnostic::general("this step cannot follow the steps before it"));
        };
        if self.bytes > MEMORY {
            self.forget();
            return Ok((self.remember(belief)?, log));
        }
        let next = self.remember(belief)?;
        self.onward[self.at as usize].insert(label.clone(), (next, log));
        self.bytes += 150;
        Ok((next, log))
    }

    /// Keeps only the belief before any step.
    fn forget(&mut self) {
        self.known.truncate(1);
        self.onward = vec![FxHashMap::default()];
        self.by_key.clear();
        self.bytes = 0;
    }

    fn remember(&mut self, belief: Belief<'m>) -> Result<u32, Diagnostic> {
        let key = belief.key();
        let hides_paths = belief.hides_paths;
        if let Some(&known) = self.by_key.get(&key) {
            self.known[known as usize].hides_paths |= hides_paths;
            return Ok(known);
        }
        let (next, log_end, belief) = (Continuations::of(&belief)?, belief.log_end(), KeptBelief::new(belief));
        self.bytes += 400 + 8 * key.len() + belief.bytes() + size_of_val(&next.system[..]);
        self.known.push(CachedBelief { belief, next, log_end, hides_paths });
        self.onward.push(FxHashMap::default());
        self.by_key.insert(key, self.known.len() as u32 - 1);
        Ok(self.known.len() as u32 - 1)
    }
}
