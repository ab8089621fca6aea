//! A statement about a product's variants, such as `card and not web`. Suites store these.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::fingerprint::{Bytes, Canonical};
use crate::model::{Expr, ExprKind, Family, Operator, Product};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    Has(String),
    Not(Box<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

use Condition::{All, Any, Has, Not};

impl Canonical for Condition {
    fn write(&self, out: &mut Bytes) {
        match self {
            Has(variant) => out.variant("has", variant),
            Not(inner) => out.variant("not", inner),
            All(parts) => out.variant("all", parts),
            Any(parts) => out.variant("any", parts),
        }
    }
}

impl Default for Condition {
    fn default() -> Self {
        All(vec![])
    }
}

impl Condition {
    pub fn is_always(&self) -> bool {
        matches!(self, All(terms) if terms.is_empty())
    }

    pub fn all(terms: impl IntoIterator<Item = Condition>) -> Condition {
        Self::join(terms, true)
    }

    pub fn any(terms: impl IntoIterator<Item = Condition>) -> Condition {
        Self::join(terms, false)
    }

    /// Joins by `and` or by `or`, without a term that another makes needless.
    fn join(terms: impl IntoIterator<Item = Condition>, and: bool) -> Condition {
        let absorbs =
            |short: &Condition, long: &Condition| short.terms(!and).iter().all(|term| long.terms(!and).contains(term));
        let mut kept: Vec<Condition> = Vec::new();
        for joined in terms {
            for term in joined.terms(and) {
                if !kept.iter().any(|known| absorbs(known, term)) {
                    kept.retain(|known| !absorbs(term, known));
                    kept.push(term.clone());
                }
            }
        }
        match (kept.len(), and) {
            (1, _) => kept.remove(0),
            (_, true) => All(kept),
            (_, false) => Any(kept),
        }
    }

    /// What it joins by `and`, or else by `or`.
    pub fn terms(&self, and: bool) -> &[Condition] {
        match (self, and) {
            (All(terms), true) | (Any(terms), false) => terms,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn negated(&self) -> Condition {
        match self {
            Has(_) => Not(Box::new(self.clone())),
            Not(inner) => (**inner).clone(),
            All(terms) => Self::any(terms.iter().map(Self::negated)),
            Any(terms) => Self::all(terms.iter().map(Self::negated)),
        }
    }

    pub fn holds(&self, family: &Family, product: &Product) -> bool {
        match self {
            Has(name) => family.variants.position(|known| known == name).is_some_and(|id| product.has[id]),
            Not(inner) => !inner.holds(family, product),
            All(terms) => terms.iter().all(|term| term.holds(family, product)),
            Any(terms) => terms.iter().any(|term| term.holds(family, product)),
        }
    }

    /// The variants that it names, each with whether it is wanted or ruled out.
    pub fn literals(&self) -> Vec<(&str, bool)> {
        match self {
            Has(name) => vec![(name, true)],
            Not(inner) => inner.literals().into_iter().map(|(name, wanted)| (name, !wanted)).collect(),
            All(terms) | Any(terms) => terms.iter().flat_map(Self::literals).collect(),
        }
    }

    /// What an expression says, if it speaks of variants alone.
    pub fn of(family: &Family, expr: &Expr) -> Option<Condition> {
        let each = |exprs: &[Expr]| exprs.iter().map(|expr| Self::of(family, expr)).collect::<Option<Vec<_>>>();
        match &expr.kind {
            ExprKind::Variant(variant) => Some(Has(family.variants[*variant].clone())),
            ExprKind::Not(inner) => Some(Self::of(family, inner)?.negated()),
            ExprKind::Binary(operator, both) => match (operator, &both[0].kind) {
                (Operator::And, _) => each(&both[..]).map(Self::all),
                (Operator::Or, _) => each(&both[..]).map(Self::any),
                // This is what a variation's name stands for.
                (Operator::Greater | Operator::NotEqual, ExprKind::Count(variants))
                    if !variants.is_empty() && both[1].as_constant() == Some(0.into()) =>
                {
                    each(variants).map(Self::any)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Parts a guard into what it asks of the variants alone, and the rest. It holds where both do.
    pub fn split(family: &Family, guard: &Expr) -> (Condition, Option<Expr>) {
        match (Self::of(family, guard), &guard.kind) {
            (Some(condition), _) => (condition, None),
            (None, ExprKind::Binary(Operator::And, both)) => {
                let [(first, left), (second, right)] = both.each_ref().map(|side| Self::split(family, side));
                let rest = match (left, right) {
                    (Some(left), Some(right)) => {
                        Some(Expr { kind: ExprKind::Binary(Operator::And, Box::new([left, right])), span: guard.span })
                    }
                    (left, right) => left.or(right),
                };
                (Self::all([first, second]), rest)
            }
            _ => (Self::default(), Some(guard.clone())),
        }
    }
}

/// As a model would write it.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let term = |term: &Condition| match term {
            Has(_) | Not(_) => term.to_string(),
            _ => format!("({term})"),
        };
        match self {
            Has(name) => f.write_str(name),
            Not(inner) => write!(f, "not {}", term(inner)),
            All(terms) | Any(terms) if terms.is_empty() => write!(f, "{}", self.is_always()),
            All(terms) => f.write_str(&terms.iter().map(term).collect::<Vec<_>>().join(" and ")),
            Any(terms) => f.write_str(&terms.iter().map(term).collect::<Vec<_>>().join(" or ")),
        }
    }
}
