//! What runs beside the main flow: interrupts and lanes.
//!
//! One use case can be under way in several strands at once, so it has its locals anew in each.

use super::{Branch, BranchId, FlowId, Model, Statement, VariableId};
use crate::base::diagnostic::Span;

/// A use case that starts by itself.
#[derive(Clone, Debug)]
pub struct Interrupt {
    pub flow: FlowId,
    /// It has no body. The weight of a rate is one over its time, and that of a certain interrupt is none.
    pub branch: Branch,
    pub is_rate: bool,
    /// That of its branch.
    pub id: BranchId,
    pub priority: i64,
    pub during: Vec<FlowId>,
    /// Holds the stimulus that it came before.
    pub position: VariableId,
    /// Its weight or rate and its guard, as they are written.
    pub comes: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strand {
    /// The first lane belongs to it too, since no use case can both wait for its lanes and run in one.
    #[default]
    Main,
    Lane(u8),
    Interrupt(FlowId),
}

impl Strand {
    /// Lanes count from 1.
    pub fn of_lane(lane: u8) -> Strand {
        if lane > 1 { Strand::Lane(lane) } else { Strand::Main }
    }
}

/// A use case in another strand than the main one.
#[derive(Clone, Debug)]
pub struct Double {
    pub strand: Strand,
    pub flow: FlowId,
    /// Each of its locals, with the variable that stands for it there.
    pub twins: Vec<(VariableId, VariableId)>,
}

impl Model {
    pub fn interrupt_of(&self, flow: FlowId) -> Option<&Interrupt> {
        self.interrupts.iter().find(|interrupt| interrupt.flow == flow)
    }

    /// Whether it is a stimulus, before which an interrupt or another lane may come.
    pub fn may_wait(&self, statement: &Statement) -> bool {
        !(self.interrupts.is_empty() && self.lanes.is_empty())
            && statement.step().is_some_and(|step| self.is_stimulus(step.kind))
    }

    /// The place of a use case's double in a strand, if it has one there.
    pub fn double(&self, strand: Strand, flow: FlowId) -> Option<usize> {
        self.doubles.binary_search_by_key(&(strand, flow), |double| (double.strand, double.flow)).ok()
    }

    /// The variable that stands for this one in a strand.
    pub fn twin(&self, strand: Strand, variable: VariableId) -> VariableId {
        let double = self.variables[variable].flow.and_then(|flow| self.double(strand, flow));
        let twins = double.map_or(&[][..], |double| &self.doubles[double].twins);
        twins.iter().find(|(local, _)| *local == variable).map_or(variable, |(_, twin)| *twin)
    }

    /// Each local that has a twin in this strand, with that twin.
    pub fn twins(&self, strand: Strand) -> impl Iterator<Item = (VariableId, VariableId)> {
        self.doubles
            .iter()
            .filter(move |double| double.strand == strand)
            .flat_map(|double| double.twins.iter().copied())
    }
}
