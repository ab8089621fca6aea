//! Cuts the guards down to what can be followed, and says what that leaves out.
//!
//! A guard is only ever weakened, so the model allows every walk that the input does.

use indexmap::IndexSet;

use super::kinds::Kind;
use super::{Assignment, Variable, Variables};
use crate::base::display::list;
use crate::import::Reading;
use crate::import::graph::Graph;
use crate::import::graph::script::{Expr, binary};

impl Variables {
    /// Weakens the guards, and finds the variables that they depend on.
    pub(super) fn simplify(
        &mut self,
        graph: &mut Graph,
        opening: &[Assignment],
        every: &[Assignment],
        reading: &mut Reading,
    ) {
        let mut in_guard = vec![false; self.all.len()];
        let mut needed = Vec::new();
        let mut rounds = false;
        for arc in graph.arcs_mut() {
            let Some(guard) = arc.guard.take() else { continue };
            for variable in guard.variables() {
                in_guard[variable] = true;
            }
            let weaker = self.weakened(&guard, true);
            let always_holds = weaker == Expr::Bool(true);
            if weaker != guard {
                let name = arc.visit.step.as_ref().map_or("an unnamed edge".into(), |step| format!("`{}`", step.text));
                let part = if always_holds { "the guard" } else { "a part of the guard" };
                reading.lose(None, format!("{part} of {name} cannot be followed, and is taken to hold"));
            }
            needed.extend(weaker.variables());
            rounds |= self.rounds(&weaker);
            if !always_holds {
                arc.guard = Some(weaker);
            }
        }
        while let Some(variable) = needed.pop() {
            if !self.all[variable].matters {
                self.all[variable].matters = true;
                for assignment in every.iter().filter(|one| one.variable == variable) {
                    needed.extend(assignment.expressions().flat_map(Expr::variables));
                }
            }
        }
        for assignment in every.iter().filter(|one| self.all[one.variable].is_data()) {
            rounds |= assignment.expressions().any(|expr| self.rounds(expr));
        }
        if rounds {
            let loss = "fractions are computed exactly, where JavaScript rounds them: `3 * 0.1 == 0.3` holds here";
            reading.lose(None, loss);
        }
        self.report_variables(&in_guard, opening, every, reading);
    }

    /// A guard in which each part that cannot be followed has the value that lets the walk pass.
    fn weakened(&self, guard: &Expr, wanted: bool) -> Expr {
        match guard {
            _ if self.kind_as_condition(guard) != Kind::Lost => guard.clone(),
            Expr::Not(inner) => match self.weakened(inner, !wanted) {
                Expr::Bool(truth) => Expr::Bool(!truth),
                inner => Expr::Not(Box::new(inner)),
            },
            Expr::Binary(operator @ ("&&" | "||"), parts) => {
                match [0, 1].map(|side| self.weakened(&parts[side], wanted)) {
                    [Expr::Bool(truth), other] | [other, Expr::Bool(truth)] => {
                        if truth == (*operator == "&&") {
                            other
                        } else {
                            Expr::Bool(truth)
                        }
                    }
                    [left, right] => binary(operator, left, right),
                }
            }
            _ => Expr::Bool(wanted),
        }
    }

    /// `in_guard` marks the variables that some guard named before it was weakened.
    fn report_variables(&self, in_guard: &[bool], opening: &[Assignment], every: &[Assignment], reading: &mut Reading) {
        let assigned = |index: usize| every.iter().any(|one| one.variable == index);
        if let Some(names) = self.names_where(|index, _| in_guard[index] && !assigned(index)) {
            reading.lose(None, format!("no script sets {names}, which is left to the test code"));
        }
        if let Some(names) = self.names_where(|index, one| in_guard[index] && assigned(index) && one.kind == Kind::Lost)
        {
            reading
                .lose(None, format!("only Booleans, whole numbers and fixed texts are followed, and so not {names}"));
        }
        if let Some(names) = self.names_where(|index, one| !in_guard[index] && !one.matters && assigned(index)) {
            reading.decide(format!("what no guard depends on is left out: {names}"));
        }
        if let Some(names) = self.names_where(|_, one| one.matters && one.constant.is_some()) {
            reading.decide(format!("what no script changes is a param, even if test code sets it: {names}"));
        }
        if let Some(names) =
            self.names_where(|index, one| one.is_data() && opening.iter().all(|first| first.variable != index))
        {
            reading.decide(format!("what has no first value starts as false, 0 or empty: {names}"));
        }
    }

    /// The list of the scripts' own variables that pass a test, unless there is none.
    fn names_where(&self, test: impl Fn(usize, &Variable) -> bool) -> Option<String> {
        let found = self.all.iter().enumerate().filter(|&(index, one)| Some(index) != self.origin && test(index, one));
        let names: IndexSet<_> = found.map(|(_, one)| format!("`{}`", one.written)).collect();
        (!names.is_empty()).then(|| list(names, "and"))
    }
}
