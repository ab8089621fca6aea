//! The type of each variable and expression, or that it cannot be followed.

use super::{Assignment, Variables};
use crate::import::graph::script::Expr;

/// In the order in which assignments widen a type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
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
    pub(super) fn kind_as_condition(&self, expr: &Expr) -> Kind {
        let is_lost = match expr {
            Expr::Binary("&&" | "||", parts) => parts.iter().any(|part| self.kind_as_condition(part) == Kind::Lost),
            _ => self.kind(expr) == Kind::Lost,
        };
        if is_lost { Kind::Lost } else { Kind::Bool }
    }

    /// `opening` holds the assignments that come before any guard.
    pub(super) fn classify(&mut self, opening: &[Assignment], every: &[Assignment]) {
        for first in opening {
            if first.under.is_empty() && matches!(first.value, Expr::Number(_) | Expr::Bool(_)) {
                let same = every.iter().all(|other| other.variable != first.variable || other.value == first.value);
                self.all[first.variable].constant = same.then(|| first.value.value(&|_| f64::NAN));
            }
        }
        // What is still open once the types have settled is assigned by no script, and takes its readers with it.
        for _ in 0..2 {
            let mut changed = true;
            while changed {
                changed = false;
                for assignment in every {
                    changed |= self.widen(assignment);
                }
            }
            for variable in self.all.iter_mut().filter(|variable| variable.kind == Kind::Open) {
                variable.kind = Kind::Lost;
            }
        }
    }

    /// Widens a variable's type to hold what it is assigned, and tells whether that changed it.
    fn widen(&mut self, Assignment { variable, value, under }: &Assignment) -> bool {
        let known = &self.all[*variable];
        let mut kind = known.kind.join(self.kind(value));
        let is_unsure = under.iter().any(|condition| self.kind_as_condition(condition) == Kind::Lost);
        if is_unsure || (kind == Kind::Real && known.constant.is_none()) {
            kind = Kind::Lost;
        }
        let types = known.types | self.types(value);
        let changed = kind != known.kind || types != known.types;
        self.all[*variable].kind = kind;
        self.all[*variable].types = types;
        changed
    }
}
