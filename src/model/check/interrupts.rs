//! Use cases that start by themselves, and the choices among them.

use super::Checker;
use super::types::Type;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::TiSlice;
use crate::model::{Branch, BranchId, ChoiceKind, Domain, Expr, FlowId, Interrupt, Operator, Variable, VariableId};
use crate::syntax::{self, Name};

impl Checker<'_> {
    /// It comes before any flow's locals are in sight.
    pub(super) fn define_interrupts(&mut self, flows: &TiSlice<FlowId, &syntax::Flow>) {
        let mut all = Vec::new();
        for (id, flow) in flows.iter_enumerated() {
            let stray = flow.priority.map(|(_, line)| line).or(flow.during.first().map(|name| name.span));
            match (&flow.interrupts, stray) {
                (Some(written), _) if flow.name.is_none() => {
                    let error = Diagnostic::error(written.branch.span, "the session interrupts nothing");
                    self.report(error.help("write this at the head of a use case"));
                }
                (Some(written), _) => all.push((id, written)),
                (None, Some(line)) => {
                    let error = Diagnostic::error(line, "this is for an interrupt, and here is no `interrupts:`");
                    self.report(error.help("say how it comes, as in `interrupts: 1%`; for a remark, write `note:`"));
                }
                (None, None) => {}
            }
        }
        for (kind, name) in [(ChoiceKind::Interrupts, "interrupts"), (ChoiceKind::Rates, "interrupts at a rate")] {
            let own = || all.iter().filter(|(_, written)| written.every.is_some() == (kind == ChoiceKind::Rates));
            let branches: Vec<_> = own().map(|(_, written)| &written.branch).collect();
            let Some(first) = branches.first() else { continue };
            let choice = self.add_choice(self.model.entry, kind, name.into(), first.span, &branches, Some("none"));
            for (&(flow, written), id) in own().zip(self.model.choices[choice].branches.clone()) {
                self.define_interrupt(flow, flows[flow], written, id);
            }
        }
        self.model.interrupts.sort_by_key(|interrupt| interrupt.flow);
    }

    fn define_interrupt(&mut self, flow: FlowId, fields: &syntax::Flow, written: &syntax::Interrupt, id: BranchId) {
        let syntax::Branch { span, weight, guard, .. } = &written.branch;
        let mut weight = weight.as_ref().map(|weight| self.expect(weight, &Type::Number));
        let guard = guard.as_ref().map(|guard| self.expect(guard, &Type::Bool));
        if let Some(every) = written.every {
            weight = weight.map(|time| Expr::binary(Operator::Divide, Expr::constant(1, every), time));
            self.model.branches[id].weight = Some((self.source(every), every));
        }
        self.model.branches[id].name = self.model.flows[flow].name.clone();
        self.require_defaults(flow, *span, "an interrupt");
        let mut during: Vec<FlowId> = fields.during.iter().filter_map(|name| self.scope_of(flow, name)).collect();
        during.sort_unstable();
        during.dedup();
        let interrupt = Interrupt {
            flow,
            branch: Branch { weight, guard, ..Branch::default() },
            is_rate: written.every.is_some(),
            id,
            priority: fields.priority.map_or(0, |(priority, _)| priority),
            during,
            position: self.add_position(self.model.flows[flow].name.clone(), flow, *span),
            comes: self.source(written.terms),
            span: *span,
        };
        self.model.interrupts.push(interrupt);
    }

    /// The use case that a `during:` line of this interrupt names.
    fn scope_of(&mut self, interrupt: FlowId, name: &Name) -> Option<FlowId> {
        let is_known = |name: &str| self.use_cases.get(name.trim()).is_some();
        if !is_known(&name.text) && name.text.split(',').all(is_known) {
            let error = Diagnostic::error(name.span, "`during:` names one use case");
            return self.accept(Err(error.help("write a `during:` line for each")));
        }
        let flow = self.use_case(name)?;
        if flow == interrupt {
            let error = Diagnostic::error(name.span, "a use case cannot interrupt itself");
            self.report(error.help("name the use case that it comes in"));
        }
        Some(flow)
    }

    /// A variable that holds where a strand goes on. Only the machine can count those places.
    pub(super) fn add_position(&mut self, name: String, flow: FlowId, span: Span) -> VariableId {
        let domain = Domain::Site(u32::MAX as usize);
        self.variable_types.push(Type::Unknown);
        self.model.variables.push_and_get_key(Variable { name, domain, initial: None, flow: Some(flow), span })
    }
}
