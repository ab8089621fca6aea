//! What is counted in a use: each mark, the sums of marks that figures need, and the whole that each is a part of.

use std::collections::HashMap;

use crate::base::ids::TiVec;
use crate::machine::{Mark, Place, Point, Points};
use crate::model::{BranchId, ChoiceId, FlowId, Model, StepId, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Count {
    Mark(Mark),
    Steps,
    /// A flow's steps, without those of the use cases that it includes.
    OwnSteps(FlowId),
    /// The seconds that all steps take, and those of one flow or one step. Then what all steps cost.
    Time,
    OwnTime(FlowId),
    Takes(StepId),
    Cost,
    /// The visits to all named states.
    States,
    Choice(ChoiceId),
    /// An extension of several statements is a branch at each. It goes by the first.
    Taken(BranchId),
    /// The visits to all the choices at which that extension is a branch.
    Offered(BranchId),
    /// The visits to a point of a traced flow.
    Point(Point),
    /// The steps before which a variable has a value. No mark adds to it.
    Value(VariableId, i64),
    /// The information in the decisions. No mark adds to it.
    Bits,
}

/// How the counts of one model hang together.
pub struct Counts<'m> {
    model: &'m Model,
    points: Points,
    /// For each branch that is written once and stands in several choices, the first of those.
    firsts: TiVec<BranchId, Option<BranchId>>,
    /// For each choice, the firsts of its branches.
    offers: TiVec<ChoiceId, Vec<BranchId>>,
}

impl<'m> Counts<'m> {
    pub fn new(model: &'m Model) -> Self {
        let mut by_span = HashMap::<_, Vec<BranchId>>::new();
        for (id, branch) in model.branches.iter_enumerated().filter(|(_, branch)| !branch.implicit) {
            by_span.entry(branch.span).or_default().push(id);
        }
        let several = |span| by_span.get(&span).filter(|ids| ids.len() > 1).map(|ids| ids[0]);
        let firsts: TiVec<BranchId, _> =
            model.branches.iter().map(|branch| several(branch.span).filter(|_| !branch.implicit)).collect();
        let offers =
            model.choices.iter().map(|choice| choice.branches.clone().filter_map(|id| firsts[id]).collect()).collect();
        Counts { model, points: Points::new(model), firsts, offers }
    }

    /// What counts a branch as it is written, wherever it stands.
    pub fn written(&self, branch: BranchId) -> Count {
        self.firsts[branch].map_or(Count::Mark(Mark::Branch(branch)), Count::Taken)
    }

    /// The sums that a mark adds to.
    pub fn sums(&self, mark: Mark) -> Vec<Count> {
        match mark {
            Mark::Step(step) => vec![Count::Steps, Count::OwnSteps(self.model.steps[step].flow)],
            Mark::State(_) => vec![Count::States],
            Mark::Branch(branch) => {
                let choice = self.model.branches[branch].choice;
                let offered = self.offers[choice].iter().copied().map(Count::Offered);
                offered.chain(self.firsts[branch].map(Count::Taken)).chain([Count::Choice(choice)]).collect()
            }
            // Nothing leads to a flow's start.
            Mark::Edge(from, to) if self.points.place(from).1 == Place::Start => {
                vec![Count::Point(from), Count::Point(to)]
            }
            Mark::Edge(_, to) => vec![Count::Point(to)],
            _ => vec![],
        }
    }

    /// All that the time of a step adds to.
    pub fn times(&self, step: StepId) -> [Count; 3] {
        [Count::Takes(step), Count::OwnTime(self.model.steps[step].flow), Count::Time]
    }

    /// What a count is a part of, in every use.
    pub fn whole(&self, count: Count) -> Option<Count> {
        Some(match count {
            Count::Mark(Mark::Step(_)) | Count::OwnSteps(_) | Count::Value(..) => Count::Steps,
            Count::Mark(Mark::State(_)) => Count::States,
            Count::Mark(Mark::Goal(flow)) => Count::Mark(Mark::Enter(flow)),
            Count::Mark(Mark::Branch(branch)) => Count::Choice(self.model.branches[branch].choice),
            Count::Mark(Mark::Edge(from, _)) => Count::Point(from),
            Count::Takes(_) | Count::OwnTime(_) => Count::Time,
            Count::Taken(first) => Count::Offered(first),
            _ => return None,
        })
    }
}
