//! Steers a live test among the uses that are sought, where labels do not tell a chain's states.
//!
//! Each way on from the states that fit is weighed by h, the chance of still being sought from where it leads. That
//! is exact for a sample that `Chain::require_steerable` allows.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::live::{Live, Way, is_alike};
use super::random::Dice;
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Chain, EXIT, Reach, Stage, StateId};
use crate::machine::{Label, Machine, Op, StepOp, Walk, log_sum};

pub struct Steering<'m> {
    /// That of all uses, and the machine that it was built from, unless that is the suite's own.
    chain: Cow<'m, Chain>,
    sliced: Option<Machine>,
    reach: Reach,
    /// Only a test that meets a choice of the system's needs it.
    by_key: OnceLock<FxHashMap<Box<[u64]>, StateId>>,
}

/// A step with values for its first placeholders, and the logarithm of its probability.
struct Draft<'m> {
    walk: Walk<'m>,
    label: Label,
    log: f64,
}

impl<'m> Steering<'m> {
    pub(super) fn new(chain: Cow<'m, Chain>, sliced: Option<Machine>, reach: Reach) -> Self {
        Steering { chain, sliced, reach, by_key: OnceLock::new() }
    }

    /// The stage of a use that takes a step by these ways, unless it then needs no more steering.
    ///
    /// It was drawn so as to miss what is barred, and a way that passes that is not its own.
    pub fn stage_after(&self, stage: Stage, ways: &[Way]) -> Option<Stage> {
        let sought = &self.reach.sought;
        let passed = ways.iter().map(|way| sought.passed(&way.walk.marks, Some(&way.label)));
        let stage = passed.fold(stage, |stage, passed| stage | passed & sought.goal());
        (!sought.is_settled(stage)).then_some(stage)
    }

    /// As [`Live::draw`], among the uses that are sought.
    pub fn draw(
        &self,
        live: &Live,
        bound_profile: u32,
        stage: Stage,
        dice: &mut Dice,
    ) -> Result<Option<Label>, Diagnostic> {
        let mut options = Vec::new();
        for (walk, log) in live.silent_in(bound_profile) {
            let Some(op) = walk.step() else {
                options.push((None, log + self.log_reach(stage, walk.clone(), None)?));
                continue;
            };
            for Draft { mut walk, label, log } in self.drafts(walk, *log, op, dice)? {
                walk.leave(op);
                let log = log + self.log_reach(stage, walk, Some(&label))?;
                options.push((Some(label), log));
            }
        }
        let total = log_sum(options.iter().map(|(_, log)| *log));
        if total == f64::NEG_INFINITY {
            return Err(lost());
        }
        let drawn = dice.pick(options.iter().map(|(_, log)| libm::exp(log - total)));
        Ok(options.swap_remove(drawn).0)
    }

    /// As [`Live::draw_values`], likewise.
    pub fn draw_values<'w>(
        &self,
        live: &Live<'w>,
        ways: &mut Vec<Way<'w>>,
        bound_profile: u32,
        stage: Stage,
        dice: &mut Dice,
    ) -> Result<(), Diagnostic> {
        let mut weighed = ways.clone();
        for way in &mut weighed {
            way.log += self.log_reach(stage, way.walk.clone(), Some(&way.label))?;
        }
        live.draw_values(&mut weighed, bound_profile, dice);
        ways.retain(|way| weighed.first().is_some_and(|drawn| is_alike(&way.step, &drawn.step)));
        Ok(())
    }

    /// Each choice of a step's values. One that the chain leaves out bears on nothing, and is drawn by its own weights.
    fn drafts<'w>(
        &self,
        walk: &Walk<'w>,
        log: f64,
        op: &StepOp,
        dice: &mut Dice,
    ) -> Result<Vec<Draft<'w>>, Diagnostic> {
        let left_out = match self.sliced.as_ref().map(|sliced| &sliced.node(walk.node).op) {
            Some(Op::Step(step)) => &step.left_out[..],
            _ => &[],
        };
        // No carried value bears on h, and none has been drawn for this step yet.
        let mut plain = walk.clone();
        plain.data.concrete.clear();
        let mut drafts = vec![Draft { walk: plain, label: op.label(), log }];
        for (index, placeholder) in op.placeholders.iter().enumerate() {
            for before in std::mem::take(&mut drafts) {
                let offer = walk.machine.offer(walk.node, placeholder, &before.walk.data)?;
                let options: Vec<_> = if left_out.iter().any(|left_out| left_out.index == index) {
                    vec![(dice.draw(&offer), 1.0)]
                } else {
                    (0..offer.count() as u64).map(|option| offer.get(option)).collect()
                };
                for (value, chance) in options {
                    let (mut walk, mut label) = (before.walk.clone(), before.label.clone());
                    walk.data.draw(placeholder, &value);
                    label.values.push(value);
                    drafts.push(Draft { walk, label, log: before.log + libm::log(chance) });
                }
            }
        }
        Ok(drafts)
    }

    /// The logarithm of h for a walk that has just taken a step, or is at the end.
    fn log_reach(&self, stage: Stage, mut walk: Walk, label: Option<&Label>) -> Result<f64, Diagnostic> {
        let is_end = walk.settle()?.is_none() && walk.step().is_none();
        let sought = &self.reach.sought;
        let stage = stage | sought.passed(&walk.marks, label);
        if is_end || sought.is_settled(stage) || sought.is_barred(stage) {
            return Ok(libm::log(self.reach.chance(stage, EXIT)));
        }
        let states = 0..self.chain.states() as StateId;
        let by_key = self.by_key.get_or_init(|| states.map(|state| (self.chain.key(state).into(), state)).collect());
        let mut key = Vec::new();
        self.sliced.as_ref().unwrap_or(walk.machine).chain_packing().pack(walk.node, &walk.data, &mut key);
        Ok(libm::log(self.reach.chance(stage, *by_key.get(&key[..]).ok_or_else(lost)?)))
    }
}

/// Objects that link to one another in rings may have no one order, and then no one state.
fn lost() -> Diagnostic {
    Diagnostic::general(
        "a test cannot be steered on from where the system has led it (--through, --severity or --known)",
    )
    .help("draw a plain sample, and add `--by use-case`")
}
