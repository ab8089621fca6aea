//! Lowers `parallel`: the lanes start in order, and then take turns.
//!
//! A lane's position holds the index of the place where it goes on, of which the first two are its end and its start.

use super::code::Code;
use super::lower::{Alternative, Lowering};
use super::suspension::{Context, Turns};
use super::{Mark, NodeId, Op, Place, Terms, point_slot};
use crate::base::diagnostic::Span;
use crate::model::{ChoiceId, Expr, ExprKind, FlowId, Operator, Statement, StatementKind, Strand, VariableId};

const ENDED: i64 = 0;
pub(super) const UNSTARTED: i64 = 1;

impl Lowering<'_> {
    pub(super) fn parallel(
        &mut self,
        caller: FlowId,
        choice: ChoiceId,
        lanes: &[Statement],
        next: NodeId,
        span: Span,
    ) -> NodeId {
        let model = self.model;
        let compare = |operator: Operator, lane: usize, place: i64| {
            let position = Expr { kind: ExprKind::Variable(model.lanes[lane]), span };
            Expr::binary(operator, position, Expr::constant(i128::from(place), span))
        };
        let draw = self.reserve(1, span);
        let (mut entry, mut turns, mut starts) = (draw, Vec::new(), Vec::new());
        for ((index, lane), branch) in lanes.iter().enumerate().zip(model.choices[choice].branches.clone()) {
            let StatementKind::Call { flow, arguments, .. } = &lane.kind else { continue };
            let (number, position) = (index as u8 + 1, model.lanes[index]);
            // It has no locals before it starts, or once it has ended.
            let locals = self.locals_of(Strand::of_lane(number), *flow);
            let mut reset = |value: i64, next: NodeId| {
                let next = self.add(Op::Reset { variable: position, value, next }, lane.span);
                self.add(Op::Forget { variables: locals.clone(), next }, lane.span)
            };
            let end = reset(ENDED, draw);
            entry = reset(UNSTARTED, entry);

            let first = self.reserve(1, lane.span);
            let comeback = self.suspensions.comeback(first, position);
            for _ in [ENDED, UNSTARTED] {
                self.suspensions.place(comeback, end);
            }
            let guard = Some(Code::new(compare(Operator::NotEqual, index, ENDED)));
            turns.push(Alternative { terms: Terms { guard, ..Terms::default() }, mark: Mark::Branch(branch), first });

            let (strand, waits) = (Strand::of_lane(number), Some(Turns { comeback, draw, end }));
            let outer =
                self.suspensions.switch(Context { strand, lane: number, turns: waits, ..self.context().clone() });
            let start = self.include(*flow, end, end, lane.span);
            let start = self.pass(arguments, start, lane.span);
            self.suspensions.current = outer;
            starts.push(self.trace(caller, Place::Statement(lane.index), start));
        }
        let waiting = (0..lanes.len()).map(|lane| compare(Operator::NotEqual, lane, ENDED)).collect();
        let turn = self.choose(turns, span);
        let mut first = self.branch_if(Code::new(Expr { kind: ExprKind::Count(waiting), span }), turn, next);
        for (lane, start) in starts.into_iter().enumerate().rev() {
            first = self.branch_if(Code::new(compare(Operator::Equal, lane, UNSTARTED)), start, first);
        }
        self.fill(draw, Op::Jump(first), span);
        entry
    }

    /// In a lane, gives the node that ends its turn, and has the next begin at `stimulus`.
    pub(super) fn wait_for_turn(&mut self, stimulus: NodeId, span: Span) -> NodeId {
        let Some(Turns { comeback, draw, end }) = self.context().turns else { return stimulus };
        let variable = self.model.lanes[usize::from(self.context().lane) - 1];
        let value = self.suspensions.place(comeback, stimulus);
        let next = self.add(Op::Reset { variable, value, next: draw }, span);
        let node = self.reserve(1, span);
        // The way by its end stands for the other lanes' turns, which come even if it never ends.
        self.suspensions.suspend(node, [stimulus, end], next);
        node
    }

    /// Those of a use case and of all that it includes, in a strand.
    fn locals_of(&mut self, strand: Strand, flow: FlowId) -> Box<[VariableId]> {
        let model = self.model;
        let mut locals = Vec::new();
        for flow in model.included(flow) {
            locals.extend(model.flows[flow].locals.iter().map(|&local| model.twin(strand, local)));
            locals.extend(self.binding.traced.then(|| point_slot(model, strand, flow)));
        }
        self.size += locals.len() + model.flows.len();
        locals.into()
    }
}
