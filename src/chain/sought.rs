//! The uses that a conditional sample is drawn from, and each state's chance of still being one of them.

use super::{Arc, Chain, EXIT, START, StateId};
use crate::machine::{Label, Mark, Value};

/// Something that a use passes if it passes any of these marks, or shows any of these partitions in a step.
#[derive(Clone, Debug, Default)]
pub struct Landmark {
    pub marks: Vec<Mark>,
    pub partitions: Vec<Value>,
}

impl Landmark {
    pub fn of(marks: Vec<Mark>) -> Landmark {
        Landmark { marks, partitions: vec![] }
    }

    fn is_passed(&self, marks: &[Mark], label: Option<&Label>) -> bool {
        marks.iter().any(|mark| self.marks.contains(mark)) || label.is_some_and(|label| self.is_shown(label))
    }

    fn is_shown(&self, label: &Label) -> bool {
        label.values.iter().any(|value| self.partitions.contains(value))
    }
}

/// The landmarks that a use has passed so far, a bit for each.
pub type Stage = u8;

/// The uses that pass each wanted landmark, and never the barred one. There are three landmarks at most.
#[derive(Clone, Debug)]
pub struct Sought {
    landmarks: Vec<Landmark>,
    /// The stage in which such a use ends.
    goal: Stage,
}

impl Sought {
    pub fn new(wanted: impl IntoIterator<Item = Landmark>, barred: Option<Landmark>) -> Sought {
        let mut landmarks: Vec<Landmark> = wanted.into_iter().collect();
        let goal = (1 << landmarks.len()) - 1;
        landmarks.extend(barred);
        assert!(landmarks.len() <= 3, "a use is followed past three landmarks at most");
        Sought { landmarks, goal }
    }

    pub fn stages(&self) -> usize {
        1 << self.landmarks.len()
    }

    pub fn goal(&self) -> Stage {
        self.goal
    }

    /// The landmarks among these marks and this step.
    pub fn passed(&self, marks: &[Mark], label: Option<&Label>) -> Stage {
        let bits = self.landmarks.iter().enumerate();
        bits.map(|(bit, landmark)| Stage::from(landmark.is_passed(marks, label)) << bit).sum()
    }

    /// Whether a use in this stage is sought, whatever it goes on to do.
    pub fn is_settled(&self, stage: Stage) -> bool {
        stage == self.goal && usize::from(stage) + 1 == self.stages()
    }

    /// The bits of the landmarks that are severities.
    pub fn severities(&self) -> Stage {
        let is_severity = |landmark: &Landmark| matches!(landmark.marks[..], [Mark::Severity(_)]);
        self.landmarks.iter().enumerate().map(|(bit, landmark)| Stage::from(is_severity(landmark)) << bit).sum()
    }

    /// Whether it has passed the barred landmark.
    pub fn is_barred(&self, stage: Stage) -> bool {
        stage & !self.goal != 0
    }

    /// The marks that take a use out of this stage, in the chain that [`Self::marked`] gives.
    pub fn marks_ahead(&self, stage: Stage) -> Vec<Mark> {
        let ahead = self.landmarks.iter().enumerate().filter(|(bit, _)| stage >> bit & 1 == 0);
        ahead.flat_map(|(bit, landmark)| landmark.marks.iter().copied().chain([Mark::Shows(bit as u8)])).collect()
    }

    /// A solver stops at marks, so a chain needs a copy with some where a landmark has partitions.
    pub fn marked(&self, chain: &Chain) -> Option<Chain> {
        if self.landmarks.iter().all(|landmark| landmark.partitions.is_empty()) {
            return None;
        }
        let mut marked = chain.clone();
        for movement in &mut marked.moves {
            let Some(label) = movement.label.map(|label| &chain.labels[label]) else { continue };
            let shown = (0..).zip(&self.landmarks).filter(|(_, landmark)| landmark.is_shown(label));
            let marks: Vec<Mark> = shown.map(|(bit, _)| Mark::Shows(bit)).collect();
            if !marks.is_empty() {
                marked.paths.push([&chain.paths[movement.path as usize], &marks[..]].concat().into());
                movement.path = marked.paths.len() as u32 - 1;
            }
        }
        for kind in &mut marked.kinds {
            kind.path = marked.moves[kind.movement as usize].path;
        }
        Some(marked)
    }
}

/// h: the chance that a use is sought, from each stage and state of one chain.
#[derive(Clone, Debug)]
pub struct Reach {
    pub sought: Sought,
    /// For each of the chain's moves, the landmarks that it passes.
    by_move: Vec<Stage>,
    /// A stage that is settled or barred has no row.
    pub by_stage: Vec<Vec<f64>>,
    /// How far any chance may be off. It is 0 where only rounding is left.
    pub error: f64,
}

impl Reach {
    /// It has no chances yet.
    pub fn unsolved(chain: &Chain, sought: Sought) -> Reach {
        let passed = |movement: &super::Move| {
            sought.passed(&chain.paths[movement.path as usize], movement.label.map(|label| &chain.labels[label]))
        };
        let by_move = chain.moves.iter().map(passed).collect();
        Reach { by_move, by_stage: vec![vec![]; sought.stages()], error: 0.0, sought }
    }

    /// The stage after an arc.
    #[inline]
    pub fn after(&self, stage: Stage, chain: &Chain, arc: &Arc) -> Stage {
        stage | self.by_move[chain.move_of(arc)]
    }

    #[inline]
    pub fn chance(&self, stage: Stage, state: StateId) -> f64 {
        let row = &self.by_stage[usize::from(stage)];
        if state == EXIT || row.is_empty() { f64::from(stage == self.sought.goal) } else { row[state as usize] }
    }

    /// The part of all uses that is sought.
    pub fn mass(&self) -> f64 {
        self.chance(0, START).clamp(0.0, 1.0)
    }
}
