//! The ways from one step to the next, and whether the steps show which was taken.

use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::count;
use crate::machine::{BoundPartition, Chances, Mark, Offer, StepOp, Walk};
use crate::model::{BranchId, Literal, SYSTEM_ACTOR, StepKind};

/// The branches that may be followed between two steps.
const MAX_BRANCHES: usize = 100_000;

pub(super) struct Way<'m> {
    /// No two ways from one place have the same.
    pub branches: Vec<BranchId>,
    pub chance: f64,
    /// It stands at a step, or at the end of the use.
    pub walk: Walk<'m>,
}

pub(super) fn ways(walk: Walk<'_>) -> Result<Vec<Way<'_>>, Diagnostic> {
    let mut found = Vec::new();
    let mut open = vec![(walk, 1.0)];
    let mut chances = Chances::new();
    let mut followed = 0;
    while let Some((mut walk, chance)) = open.pop() {
        let Some(choose) = walk.settle()? else {
            let branch = |mark: &Mark| if let Mark::Branch(branch) = mark { Some(*branch) } else { None };
            found.push(Way { branches: walk.marks.iter().filter_map(branch).collect(), chance, walk });
            continue;
        };
        followed += choose.branches.len();
        if followed > MAX_BRANCHES {
            let message =
                format!("the ways from one step to the next pass over {} branches", count(MAX_BRANCHES as u64));
            return Err(Diagnostic::error(walk.machine.node(walk.node).span, message).help(super::TEST_AGAIN));
        }
        walk.machine.chances(walk.node, choose, &walk.data, &mut chances)?;
        for (&branch, &next) in choose.branches.iter().zip(&chances).rev().filter(|(_, next)| **next > 0.0) {
            let mut walk = walk.clone();
            walk.take_branch(branch);
            open.push((walk, chance * next));
        }
    }
    Ok(found)
}

impl<'m> Way<'m> {
    fn step(&self) -> Option<&'m StepKind> {
        self.walk.step().map(|step| &self.walk.machine.model.steps[step.kind])
    }

    pub(super) fn is_systems(&self) -> bool {
        self.step().is_some_and(|step| step.actor == SYSTEM_ACTOR)
    }

    pub(super) fn span(&self) -> Span {
        self.walk.machine.node(self.walk.node).span
    }

    /// Whether a test that has come to its step might as well have come to the other's.
    pub(super) fn looks_like(&self, other: &Way) -> bool {
        match (self.step(), other.step()) {
            // The tester knows the use case and the lane of a step that it takes. The system may tell only its words.
            (Some(one), Some(two)) => {
                let [label, other] = [self, other].map(|way| way.walk.step().map(StepOp::label));
                one.actor == two.actor && one.text == two.text && (self.is_systems() || label == other)
            }
            (one, two) => one.is_none() && two.is_none(),
        }
    }

    /// The first of its branches that none of the others takes, or else its step.
    pub(super) fn parting(&self, others: &[Way]) -> Span {
        let shared = |other: &Way| self.branches.iter().zip(&other.branches).take_while(|(a, b)| a == b).count();
        let branch = self.branches.get(others.iter().map(shared).max().unwrap_or(0));
        branch.map_or(self.span(), |&branch| self.walk.machine.model.branches[branch].span)
    }
}

/// Refuses two ways to steps that look alike. Two ways to the end are no harm, since nothing comes of them.
pub(super) fn require_evident(ways: &[Way]) -> Result<(), Diagnostic> {
    for (index, way) in ways.iter().enumerate() {
        if way.step().is_some() && ways[..index].iter().any(|earlier| earlier.looks_like(way)) {
            return Err(hidden(way.span(), "more than one path leads to this step"));
        }
    }
    Ok(())
}

pub(super) fn hidden(span: Span, label: &str) -> Diagnostic {
    Diagnostic::error(span, "no claim carries over where the system may choose, and the steps do not show the path")
        .label(label)
        .note("note", "the system's later answers could then pick the path, and with it the weights that count")
        .note(
            "note",
            "it may also choose where an answer shows a carried value, or where the chain is too large to tell",
        )
        .help(super::TEST_AGAIN)
}

/// Whether one concrete value may belong to two of the partitions on offer.
pub(super) fn may_overlap(walk: &Walk, offer: &Offer) -> bool {
    let partitions: Vec<_> = offer.values().filter_map(|value| walk.machine.partition(walk.node, &value)).collect();
    let holds = |partition: &BoundPartition, value: &Literal| match (partition, partition.bounds(), value) {
        (BoundPartition::Listed(values), ..) => values.contains(value),
        (_, Some([low, high]), Literal::Number(number)) => (low..=high).contains(number),
        (_, bounds, _) => bounds.is_none(),
    };
    let meets = |one: &BoundPartition, other: &BoundPartition| match (one, one.bounds().zip(other.bounds())) {
        (BoundPartition::Listed(values), _) => values.iter().any(|value| holds(other, value)),
        (_, Some((one, other))) => one[0].max(other[0]) <= one[1].min(other[1]),
        // A list is looked at when it comes first.
        _ => !matches!(other, BoundPartition::Listed(_)),
    };
    let mut others = (0..partitions.len()).flat_map(|one| (0..one).map(move |other| (one, other)));
    others.any(|(one, other)| meets(partitions[one], partitions[other]) || meets(partitions[other], partitions[one]))
}
