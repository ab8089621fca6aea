//! Tells that the steps of a use show its whole path, and that the system had no choice on it.
//!
//! Its scenario's probability is then the product of the chances along that path, and needs no forward pass.

use fixedbitset::FixedBitSet;

use super::liveness::flow_back;
use super::{Choose, Decide, Machine, NodeId, Offer, Op, Value, Walk};
use crate::base::ids::TiVec;
use crate::model::{SYSTEM_ACTOR, Statement};

pub struct FirstSteps {
    /// For each node, the steps that may come first from it. The end of the use is one more.
    of_node: TiVec<NodeId, FixedBitSet>,
    answers: FixedBitSet,
}

/// Hands on another's decisions, and weighs the path that they make.
pub struct Weighing<'a, D> {
    decide: &'a mut D,
    /// There are none once another path may have the same steps.
    firsts: Option<&'a FirstSteps>,
    log: f64,
}

impl FirstSteps {
    /// There are none where the system draws values of its own.
    pub fn of(machine: &Machine) -> Option<FirstSteps> {
        let model = &*machine.model;
        let mut of_system =
            model.statements().filter_map(Statement::step).filter(|it| model.steps[it.kind].actor == SYSTEM_ACTOR);
        if of_system.any(|step| step.placeholders.iter().any(|it| it.source.drawn().is_some())) {
            return None;
        }
        let of_node = flow_back(&machine.nodes, |id, firsts| {
            let first = match &machine.node(id).op {
                Op::Step(step) => step.kind.index(),
                Op::End => model.steps.len(),
                _ => return,
            };
            firsts.clear();
            firsts.grow_and_insert(first);
        });
        let answers = model.steps.keys().filter(|&step| model.steps[step].actor == SYSTEM_ACTOR);
        Some(FirstSteps { of_node, answers: answers.map(|step| step.index()).collect() })
    }

    /// Whether the next step shows which branch was taken, and is the actors' to choose.
    fn tell(&self, choose: &Choose, chances: &[f64], taken: usize) -> bool {
        let of = |branch: usize| &self.of_node[choose.branches[branch].1];
        let mut others = (0..chances.len()).filter(|&branch| branch != taken && chances[branch] > 0.0);
        others.all(|other| {
            of(other).is_disjoint(of(taken)) && [other, taken].iter().all(|&it| of(it).is_disjoint(&self.answers))
        })
    }
}

impl<'a, D> Weighing<'a, D> {
    pub fn new(decide: &'a mut D, firsts: Option<&'a FirstSteps>) -> Self {
        Weighing { decide, firsts, log: 0.0 }
    }

    /// The logarithm of the scenario's probability, if its steps show the path.
    pub fn log(&self) -> Option<f64> {
        self.firsts.map(|_| self.log).filter(|log| log.is_finite())
    }
}

impl<D: Decide> Decide for Weighing<'_, D> {
    #[inline]
    fn branch(&mut self, walk: &Walk, choose: &Choose, chances: &[f64]) -> usize {
        let branch = self.decide.branch(walk, choose, chances);
        if let Some(firsts) = self.firsts {
            self.log += libm::log(chances[branch]);
            self.firsts = firsts.tell(choose, chances, branch).then_some(firsts);
        }
        branch
    }

    #[inline]
    fn value(&mut self, walk: &Walk, index: usize, offer: &Offer) -> Value {
        let value = self.decide.value(walk, index, offer);
        if self.firsts.is_some() {
            self.log += libm::log(offer.chance(&value));
        }
        value
    }
}
