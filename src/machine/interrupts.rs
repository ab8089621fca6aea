//! Lowers the interrupts that are considered before a stimulus.

use std::cmp::Reverse;

use fixedbitset::FixedBitSet;
use num_traits::{Signed, Zero};

use super::code::Code;
use super::lower::{Alternative, Frame, Lowering};
use super::suspension::{Context, Handler};
use super::{Mark, NodeId, Op, Terms};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::model::{Expr, ExprKind, Interrupt, Operator, Step, Strand};

impl Lowering<'_> {
    /// Gives the node that considers them, and goes to `stimulus` if none comes.
    pub(super) fn consider_interrupts(&mut self, step: &Step, stimulus: NodeId, frame: &Frame, span: Span) -> NodeId {
        let (all, context) = (&self.model.interrupts, self.context());
        let may_come = |(index, interrupt): &(usize, &Interrupt)| {
            (interrupt.during.is_empty() || context.in_scope.contains(*index))
                && !context.running.contains(*index)
                && Some(interrupt.priority) > context.priority
        };
        let mut possible: Vec<_> = all.iter().enumerate().filter(may_come).collect();
        let exposure = possible.iter().any(|(_, it)| it.is_rate).then(|| self.exposure(step)).flatten();
        possible.retain(|(_, interrupt)| !interrupt.is_rate || exposure.is_some());
        if possible.is_empty() {
            return stimulus;
        }
        let again = self.reserve(1, span);
        let back = [again, if frame.flow.is_session { again } else { frame.abandon }];
        let (mut certain, mut weighed, mut rated) = (Vec::new(), Vec::new(), Vec::new());
        for (index, interrupt) in possible {
            let first = self.interrupt(index, back);
            let terms = self.interrupt_terms(interrupt, exposure.as_ref());
            let alternative = (interrupt, Alternative { terms, mark: Mark::Branch(interrupt.id), first });
            match interrupt.branch.weight {
                None => certain.push(alternative),
                Some(_) if interrupt.is_rate => rated.push(alternative),
                Some(_) => weighed.push(alternative),
            }
        }
        let mut entry = stimulus;
        if let Some(&(any, _)) = rated.first() {
            let weight = Some(Code::new(Expr::constant(1, span)));
            entry = self.choose_or_none(any, rated, Terms { weight, ..Terms::default() }, entry, span);
            if let Op::Choose(choose) = &mut self.nodes[entry].op {
                choose.exposure = exposure;
            }
        }
        if let Some(&(any, _)) = weighed.first().or(certain.first()) {
            entry = self.choose_or_none(any, weighed, Terms::default(), entry, span);
        }
        certain.sort_by_key(|(interrupt, _)| Reverse(interrupt.priority));
        entry = self.first_enabled(certain.into_iter().map(|(_, it)| it).collect(), entry, span);
        self.fill(again, Op::Jump(entry), span);
        again
    }

    /// The mean time of a stimulus, unless that is none whatever the data.
    fn exposure(&mut self, step: &Step) -> Option<Expr> {
        let mean = self.mean_time(step)?;
        (!self.bind(&mean).as_constant().is_some_and(|seconds| seconds.is_zero())).then_some(mean)
    }

    /// Chooses one of these interrupts, or by the terms `none` goes on. `any` is one of their choice.
    fn choose_or_none(
        &mut self,
        any: &Interrupt,
        interrupts: Vec<(&Interrupt, Alternative)>,
        none: Terms,
        next: NodeId,
        span: Span,
    ) -> NodeId {
        let choice = &self.model.choices[self.model.branches[any.id].choice];
        let none = Alternative { terms: none, mark: Mark::Branch(choice.branches.last_id()), first: next };
        self.choose(interrupts.into_iter().map(|(_, it)| it).chain([none]).collect(), span)
    }

    fn interrupt_terms(&mut self, interrupt: &Interrupt, exposure: Option<&Expr>) -> Terms {
        let flow = &self.model.flows[interrupt.flow];
        let mut conditions = flow.preconditions.clone();
        for condition in &mut conditions {
            condition.substitute(&flow.defaults());
        }
        let mut weight = interrupt.branch.weight.clone();
        if let (true, Some(rate), Some(exposure)) = (interrupt.is_rate, &mut weight, exposure) {
            self.check_period(rate);
            *rate = Expr::binary(Operator::Multiply, rate.clone(), exposure.clone());
        }
        Terms {
            guard: interrupt.branch.guard.as_ref().map(|guard| self.code(guard)),
            weight: weight.map(|weight| self.code(&weight)),
            precondition: self.all_of(interrupt.flow, conditions),
        }
    }

    fn check_period(&mut self, rate: &Expr) {
        if let ExprKind::Binary(Operator::Divide, both) = &rate.kind
            && self.bind(&both[1]).as_constant().is_some_and(|period| !period.is_positive())
        {
            let error = Diagnostic::error(both[1].span, "the time between two interrupts must be above zero");
            self.error.get_or_insert(error.help("to turn an interrupt off, give it a guard: `every 40h when enabled`"));
        }
    }

    /// Runs the interrupt with this index, and goes `back` after its goal or after it is abandoned.
    fn interrupt(&mut self, index: usize, back: [NodeId; 2]) -> NodeId {
        let Interrupt { position, span, .. } = self.model.interrupts[index];
        let Handler { entry, comebacks: [after_goal, after_abandon] } = self.handler(index);
        self.suspensions.place(after_abandon, back[1]);
        let value = self.suspensions.place(after_goal, back[0]);
        let next = self.add(Op::Reset { variable: position, value, next: entry }, span);
        let node = self.reserve(1, span);
        self.suspensions.suspend(node, back, next);
        node
    }

    /// The copy of an interrupt for the present context.
    fn handler(&mut self, index: usize) -> Handler {
        let model = self.model;
        let Interrupt { flow, priority, position, span, .. } = model.interrupts[index];
        let outer = self.context();
        let above = |set: &FixedBitSet| set.ones().filter(|&it| model.interrupts[it].priority > priority).collect();
        let (in_scope, running): (FixedBitSet, FixedBitSet) = (above(&outer.in_scope), above(&outer.running));
        let key = (index, outer.base, in_scope.clone(), running.clone());
        if let Some(known) = self.suspensions.handlers.get(&key) {
            return *known;
        }
        let (strand, priority) = (Strand::Interrupt(flow), Some(priority));
        let outer = self.suspensions.switch(Context { strand, turns: None, priority, in_scope, running, ..*outer });
        let ends = [(); 2].map(|()| self.reserve(1, span));
        let entry = self.include(flow, ends[0], ends[1], span);
        let entry = self.pass(&model.flows[flow].defaults(), entry, span);
        self.suspensions.current = outer;
        let handler = Handler { entry, comebacks: ends.map(|end| self.suspensions.comeback(end, position)) };
        self.suspensions.handlers.insert(key, handler);
        handler
    }
}
