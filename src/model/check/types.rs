//! The types of expressions.

use super::{Checker, names};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::model::{Domain, PoolId, Shape, Symbol};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Number,
    Bool,
    /// One of these symbols, and the pool whose partitions they are.
    Symbol(Vec<Symbol>, Option<PoolId>),
    /// Of something that has had its error.
    Unknown,
}

impl Type {
    /// Whether a value of one can be a value of the other.
    pub(super) fn meets(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Symbol(these, _), Type::Symbol(those, _)) => these.iter().any(|symbol| those.contains(symbol)),
            _ => self == other || *self == Type::Unknown || *other == Type::Unknown,
        }
    }

    /// The type of a value that is of either.
    pub(super) fn join(&self, other: &Type) -> Option<Type> {
        match (self, other) {
            (Type::Symbol(these, this_pool), Type::Symbol(those, that_pool)) => {
                let all: Vec<Symbol> =
                    these.iter().chain(those.iter().filter(|symbol| !these.contains(symbol))).copied().collect();
                let whole = |pool: &Option<PoolId>, symbols: &[Symbol]| pool.filter(|_| symbols.len() == all.len());
                let pool = whole(this_pool, these).or(whole(that_pool, those));
                Some(Type::Symbol(all, pool))
            }
            (Type::Unknown, _) | (_, Type::Unknown) => Some(Type::Unknown),
            _ => (self == other).then(|| self.clone()),
        }
    }

    pub(super) fn shape(&self) -> Shape {
        match self {
            Type::Bool => Shape::Bool,
            Type::Symbol(_, Some(pool)) => Shape::Partition(*pool),
            Type::Symbol(_, None) => Shape::Symbol,
            Type::Number | Type::Unknown => Shape::Number,
        }
    }
}

impl Checker<'_> {
    pub(super) fn type_of(&self, domain: &Domain) -> Type {
        match domain.shape() {
            Shape::Number => Type::Number,
            Shape::Bool => Type::Bool,
            Shape::Symbol => Type::Symbol(self.model.members(domain), None),
            Shape::Partition(pool) => Type::Symbol(self.model.members(domain), Some(pool)),
        }
    }

    pub(super) fn describe(&self, of: &Type) -> String {
        let names =
            |symbols: &[Symbol]| names::among(symbols.iter().map(|&symbol| self.model.symbols[symbol].as_str()));
        match of {
            Type::Number | Type::Unknown => "a number".into(),
            Type::Bool => "true or false".into(),
            Type::Symbol(symbols, Some(pool)) => {
                format!("a partition of `{}` ({})", self.model.pools[*pool].name, names(symbols))
            }
            Type::Symbol(symbols, None) if symbols.len() == 1 => format!("the name {}", names(symbols)),
            Type::Symbol(symbols, None) => format!("one of {}", names(symbols)),
        }
    }

    /// Reports a value of type `found` where one of type `wanted` must stand.
    pub(super) fn require(&mut self, span: Span, found: &Type, wanted: &Type) {
        if found.meets(wanted) {
            return;
        }
        let text = self.source(span);
        let message = format!("`{text}` is {}, but this must be {}", self.describe(found), self.describe(wanted));
        let first =
            |symbols: &[Symbol]| symbols.first().map_or("", |&symbol| self.model.symbols[symbol].as_str()).to_string();
        let help = match (found, wanted) {
            (Type::Number, Type::Bool) => format!("compare it, as in `{text} > 0`"),
            (Type::Symbol(symbols, _), Type::Bool) => format!("compare it, as in `{text} == {}`", first(symbols)),
            (Type::Bool, Type::Number) => {
                format!("for a guard write `when {text}`; for a number, `if {text} then 1 else 0`")
            }
            (Type::Symbol(symbols, Some(_)), Type::Number) => format!(
                "the flow sees only the partition, as in `{text} == {}`; in a placeholder, `value({text})` is the concrete value",
                first(symbols)
            ),
            (_, Type::Symbol(symbols, _)) => format!("write a name such as `{}`", first(symbols)),
            _ => "names are compared with `==`, `!=` and `in`".into(),
        };
        self.report(Diagnostic::error(span, message).help(help));
    }
}
