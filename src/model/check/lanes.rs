//! `parallel`, and the locals that each lane and interrupt has to itself.

use std::collections::{BTreeMap, BTreeSet};

use super::Checker;
use super::flow_scope::FlowScope;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::model::{ChoiceKind, Double, FlowId, Statement, StatementKind, Strand};
use crate::syntax::{self, StatementKind as Written};

const MAX_LANES: usize = 100;

impl<'d> Checker<'d> {
    pub(super) fn parallel(
        &mut self,
        statement: &syntax::Statement,
        written: &'d syntax::Block,
        scope: &mut FlowScope<'d>,
    ) -> StatementKind {
        let error = |span: Span, message: String| Diagnostic::error(span, message);
        if written.is_empty() {
            self.report(error(statement.span, "this `parallel` has no lane".into()).help("write a `do` line for each"));
        } else if let Some(extra) = written.get(MAX_LANES) {
            self.report(error(extra.span, format!("a `parallel` may have {MAX_LANES} lanes at most")));
        }
        for lane in written {
            let (span, message, help) = match (&lane.kind, &lane.number) {
                (Written::Invalid, _) | (Written::Do(..), None) => continue,
                (Written::Do(..), Some(number)) => (number.span, "a lane takes no number", "number the `parallel`"),
                (Written::Try(..), _) => {
                    (lane.span, "a lane is a `do`", "write `do`: a lane that is abandoned just ends")
                }
                _ => {
                    (lane.span, "`parallel` holds only `do` lines", "move this into a use case, and run that as a lane")
                }
            };
            self.report(error(span, message.into()).help(help));
        }
        let name = scope.choice_name(statement);
        let turns: Vec<_> =
            written.iter().map(|lane| syntax::Branch { span: lane.span, ..Default::default() }).collect();
        let turns: Vec<_> = turns.iter().collect();
        let choice = self.add_choice(scope.flow, ChoiceKind::Lanes, name, statement.span, &turns, None);
        for ((lane, id), number) in written.iter().zip(self.model.choices[choice].branches.clone()).zip(1..) {
            self.model.branches[id].name = format!("lane {number}, {}", self.source(lane.span));
        }
        StatementKind::Parallel { choice, lanes: self.block(written, scope) }
    }

    /// It comes when all flows are defined.
    pub(super) fn define_strands(&mut self) {
        let mut parallels = BTreeMap::<FlowId, Span>::new();
        let mut starts = BTreeMap::<(Strand, FlowId), Span>::new();
        let mut most = 0;
        for (flow, statement) in
            self.model.flows.iter_enumerated().flat_map(|(id, it)| it.statements().map(move |s| (id, s)))
        {
            let StatementKind::Parallel { lanes, .. } = &statement.kind else { continue };
            parallels.entry(flow).or_insert(statement.span);
            most = most.max(lanes.len().min(MAX_LANES));
            for (lane, number) in lanes.iter().zip(1..=MAX_LANES as u8) {
                starts.extend(lane.included().map(|flow| ((Strand::of_lane(number), flow), lane.span)));
            }
        }
        starts.extend(self.model.interrupts.iter().map(|it| ((Strand::Interrupt(it.flow), it.flow), it.span)));
        if starts.is_empty() {
            return;
        }
        let (included, mut running) = (self.model.includer(), BTreeSet::new());
        for ((strand, start), span) in starts {
            let flows = included(start);
            if let Some(inner) = flows.iter().find_map(|flow| parallels.get(flow)) {
                let what = if let Strand::Interrupt(_) = strand { "an interrupt" } else { "a lane" };
                let error = Diagnostic::error(*inner, format!("{what} holds no `parallel`"));
                self.report(
                    error.related(span, "this runs it").help("write all lanes in one `parallel` of the main flow"),
                );
            }
            running.extend(flows.into_iter().filter(|_| strand != Strand::Main).map(|flow| (strand, flow)));
        }
        for number in 1..=most {
            let (flow, span) = parallels.first_key_value().map_or_else(Default::default, |(flow, span)| (*flow, *span));
            let position = self.add_position(format!("lane {number}"), flow, span);
            self.model.lanes.push(position);
        }
        // An interrupt that no line includes is under way once at most.
        let called: BTreeSet<FlowId> = self.model.statements().filter_map(Statement::included).collect();
        for (strand, flow) in running.into_iter().filter(|(_, flow)| called.contains(flow)) {
            self.add_double(strand, flow);
        }
    }

    fn add_double(&mut self, strand: Strand, flow: FlowId) {
        let mut twins = Vec::new();
        for &local in &self.model.flows[flow].locals {
            self.variable_types.push(self.variable_types[local].clone());
            twins.push((local, self.model.variables.push_and_get_key(self.model.variables[local].clone())));
        }
        self.model.doubles.push(Double { strand, flow, twins });
    }
}
