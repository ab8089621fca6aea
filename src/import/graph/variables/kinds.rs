//! The type of each variable, and what becomes of the scripts that lean on one that cannot be followed.

use super::{Assignment, Variables};
use crate::base::display::list;
use crate::import::Reading;
use crate::import::graph::Graph;
use crate::import::graph::script::{Expr, binary};

/// In the order in which assignments widen a type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    #[default]
    Open,
    Bool,
    Whole,
    Real,
    Text,
    /// Not to be followed.
    Lost,
}

impl Kind {
    fn join(self, other: Kind) -> Kind {
        match (self.min(other), self.max(other)) {
            (Kind::Bool | Kind::Whole | Kind::Real, Kind::Text) => Kind::Lost,
            (_, wider) => wider,
        }
    }

    /// The kind of arithmetic on it.
    fn counted(self) -> Kind {
        self.join(Kind::Whole)
    }
}

/// Written out, a remainder and the value of `&&` or `||` name an operand twice. So many of them may nest.
const MAX_DOUBLINGS: usize = 8;

fn doublings(expr: &Expr) -> usize {
    let own = matches!(expr, Expr::Binary("&&" | "||" | "%", _));
    usize::from(own) + expr.parts().iter().map(doublings).max().unwrap_or(0)
}

impl Variables {
    pub(super) fn kind(&self, expr: &Expr) -> Kind {
        let is_condition = |index: usize| index == 0 && matches!(expr, Expr::Not(_) | Expr::Choose(_));
        let kind = |(index, part)| if is_condition(index) { self.kind_as_condition(part) } else { self.kind(part) };
        let kinds: Vec<_> = expr.parts().iter().enumerate().map(kind).collect();
        let joined = |kinds: &[Kind]| kinds.iter().fold(Kind::Open, |all, &kind| all.join(kind));
        let truth = |kind: Kind| if kind == Kind::Lost { kind } else { Kind::Bool };
        match expr {
            _ if kinds.contains(&Kind::Lost) => Kind::Lost,
            Expr::Number(number) if number.abs() >= 1e15 => Kind::Lost,
            Expr::Number(number) if number.fract() == 0.0 => Kind::Whole,
            Expr::Number(_) => Kind::Real,
            Expr::Text(_) | Expr::Null | Expr::Undefined => Kind::Text,
            Expr::Variable(variable) => self.all[*variable].kind,
            Expr::Bool(_) | Expr::Not(_) => Kind::Bool,
            Expr::Binary("&&" | "||" | "&" | "|", _) if joined(&kinds) <= Kind::Bool => Kind::Bool,
            Expr::Binary("&&" | "||" | "%", _) if doublings(expr) > MAX_DOUBLINGS => Kind::Lost,
            // Their value is that of an operand.
            Expr::Binary("&&" | "||", _) => joined(&kinds),
            Expr::Choose(_) => joined(&kinds[1..]),
            // The language compares a text only with a variable that can hold it.
            Expr::Binary("==" | "!=" | "===" | "!==", parts)
                if kinds.contains(&Kind::Text) && !parts.iter().any(|part| matches!(part, Expr::Variable(_))) =>
            {
                Kind::Lost
            }
            Expr::Binary(sign @ ("==" | "!=" | "===" | "!=="), parts) if self.tells_types(sign, parts) => Kind::Lost,
            Expr::Binary("==" | "!=" | "===" | "!==", _) => truth(joined(&kinds)),
            Expr::Binary("<" | "<=" | ">" | ">=", _) => truth(joined(&kinds).counted()),
            Expr::Binary("+" | "-" | "*" | "%", _) => joined(&kinds).counted(),
            Expr::Binary("/", _) => joined(&kinds).join(Kind::Real),
            Expr::Call(name, parts) => match (&**name, parts.len()) {
                ("Math.min" | "Math.max", 2) | ("Math.abs", 1) => joined(&kinds).counted(),
                ("Math.floor", 1) if kinds[0] <= Kind::Real => Kind::Whole,
                _ => Kind::Lost,
            },
            Expr::Binary(..) | Expr::Unknown => Kind::Lost,
        }
    }

    /// Where only its truth counts, the operands of `&&` and `||` need not be of one kind.
    fn kind_as_condition(&self, expr: &Expr) -> Kind {
        let is_lost = match expr {
            Expr::Binary("&&" | "||", parts) => parts.iter().any(|part| self.kind_as_condition(part) == Kind::Lost),
            _ => self.kind(expr) == Kind::Lost,
        };
        if is_lost { Kind::Lost } else { Kind::Bool }
    }

    /// `opening` holds the assignments that come before any guard.
    pub(super) fn classify(&mut self, opening: &[Assignment], every: &[&Assignment]) {
        for first in
            opening.iter().filter(|one| one.under.is_empty() && matches!(one.value, Expr::Number(_) | Expr::Bool(_)))
        {
            let same = every.iter().all(|other| other.variable != first.variable || other.value == first.value);
            self.all[first.variable].constant = same.then(|| first.value.value(&|_| f64::NAN));
        }
        // What is still open once the types have settled is assigned by no script, and takes its readers with it.
        for _ in 0..2 {
            let mut changed = true;
            while std::mem::take(&mut changed) {
                for Assignment { variable, value, under } in every {
                    let known = &self.all[*variable];
                    let kind = match known.kind.join(self.kind(value)) {
                        _ if under.iter().any(|condition| self.kind_as_condition(condition) == Kind::Lost) => {
                            Kind::Lost
                        }
                        Kind::Real if known.constant.is_none() => Kind::Lost,
                        kind => kind,
                    };
                    let types = known.types | self.types(value);
                    changed |= std::mem::replace(&mut self.all[*variable].types, types) != types;
                    changed |= std::mem::replace(&mut self.all[*variable].kind, kind) != kind;
                }
            }
            self.all
                .iter_mut()
                .filter(|variable| variable.kind == Kind::Open)
                .for_each(|variable| variable.kind = Kind::Lost);
        }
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

    /// Weakens the guards, finds the variables that they depend on, and says what that leaves out.
    pub(super) fn simplify(
        &mut self,
        graph: &mut Graph,
        every: &[&Assignment],
        opening: &[Assignment],
        reading: &mut Reading,
    ) {
        let (mut read, mut pending) = (vec![false; self.all.len()], Vec::new());
        let mut rounds = false;
        let mentions = |expr: &Expr, found: &mut Vec<usize>| {
            expr.each(&mut |part| {
                found.extend(if let Expr::Variable(variable) = part { Some(*variable) } else { None })
            });
        };
        for arc in graph.arcs_mut() {
            let Some(guard) = arc.guard.take() else { continue };
            let mut mentioned = Vec::new();
            mentions(&guard, &mut mentioned);
            for variable in mentioned.into_iter() {
                read[variable] = true;
            }
            let weaker = self.weakened(&guard, true);
            if weaker != guard {
                let name = arc.visit.step.as_ref().map_or("an unnamed edge".into(), |(_, name)| format!("`{name}`"));
                let part = if weaker == Expr::Bool(true) { "the guard" } else { "a part of the guard" };
                reading.lose(None, format!("{part} of {name} cannot be followed, and is taken to hold"));
            }
            mentions(&weaker, &mut pending);
            rounds |= self.rounds(&weaker);
            arc.guard = Some(weaker).filter(|guard| *guard != Expr::Bool(true));
        }
        while let Some(variable) = pending.pop() {
            if !std::mem::replace(&mut self.all[variable].matters, true) {
                let own = every.iter().filter(|one| one.variable == variable);
                own.flat_map(|one| one.under.iter().chain([&one.value])).for_each(|expr| mentions(expr, &mut pending));
            }
        }
        for Assignment { value, under, .. } in every.iter().filter(|one| self.all[one.variable].is_data()) {
            rounds |= under.iter().chain([value]).any(|expr| self.rounds(expr));
        }
        if rounds {
            reading.lose(
                None,
                "fractions are computed exactly, where JavaScript rounds them: `3 * 0.1 == 0.3` holds here",
            );
        }
        let assigned = |index: usize| every.iter().any(|one| one.variable == index);
        let those = |test: &dyn Fn(usize, &super::Variable) -> bool| {
            let found =
                self.all.iter().enumerate().filter(|&(index, one)| Some(index) != self.origin && test(index, one));
            let names: indexmap::IndexSet<_> = found.map(|(_, one)| format!("`{}`", one.written)).collect();
            (!names.is_empty()).then(|| list(names, "and"))
        };
        if let Some(names) = those(&|index, _| read[index] && !assigned(index)) {
            reading.lose(None, format!("no script sets {names}, which is left to the test code"));
        }
        if let Some(names) = those(&|index, one| read[index] && assigned(index) && one.kind == Kind::Lost) {
            reading
                .lose(None, format!("only Booleans, whole numbers and fixed texts are followed, and so not {names}"));
        }
        if let Some(names) = those(&|index, one| !read[index] && !one.matters && assigned(index)) {
            reading.decide(format!("what no guard depends on is left out: {names}"));
        }
        if let Some(names) = those(&|_, one| one.matters && one.constant.is_some()) {
            reading.decide(format!("what no script changes is a param, even if test code sets it: {names}"));
        }
        if let Some(names) = those(&|index, one| one.is_data() && opening.iter().all(|first| first.variable != index)) {
            reading.decide(format!("what has no first value starts as false, 0 or empty: {names}"));
        }
    }
}
