//! The types of expressions.

use super::{Checker, names};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::model::{ClassId, Domain, NONE, PoolId, Shape, Symbol};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Type {
    Number,
    Bool,
    Text,
    List,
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
            Type::Text | Type::List => Shape::Carried,
        }
    }
}

impl Checker<'_> {
    pub(super) fn type_of(&self, domain: &Domain) -> Type {
        match domain.shape() {
            Shape::Carried if matches!(domain, Domain::Text) => Type::Text,
            Shape::Number | Shape::Carried => Type::Number,
            Shape::Bool => Type::Bool,
            Shape::Symbol => Type::Symbol(self.model.members(domain), None),
            Shape::Partition(pool) => Type::Symbol(self.model.members(domain), Some(pool)),
        }
    }

    /// The class whose objects a value of this type is one of.
    pub(super) fn class_of(&self, found: &Type) -> Option<ClassId> {
        let Type::Symbol(symbols, None) = found else { return None };
        self.model.classes.position(|class| {
            // Nested conditions ask this a million times, mostly of a link to the whole class.
            let is_link = symbols.split_last() == Some((&NONE, &class.objects[..]));
            symbols.iter().any(|&symbol| symbol != NONE)
                && (is_link || symbols.iter().all(|&symbol| symbol == NONE || class.place_of(symbol.value()).is_some()))
        })
    }

    fn collection_name(&self, found: &Type) -> Option<&str> {
        let class = &self.model.classes[self.class_of(found)?];
        class.collection.as_ref().map(|_| class.name.as_str())
    }

    pub(super) fn describe(&self, of: &Type) -> String {
        let names =
            |symbols: &[Symbol]| names::among(symbols.iter().map(|&symbol| self.model.symbols[symbol].as_str()));
        if let Some(name) = self.collection_name(of) {
            return format!("an object of `{name}`");
        }
        match of {
            Type::Text => "text".into(),
            Type::List => "a list".into(),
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
        // Links to two collections have only `none` in common, and an object must never pass for one of the other.
        let collections = self.collection_name(found).zip(self.collection_name(wanted));
        if found.meets(wanted) && collections.is_none_or(|(one, other)| one == other) {
            return;
        }
        let text = self.source(span);
        let message = format!("`{text}` is {}, but this must be {}", self.describe(found), self.describe(wanted));
        let first =
            |symbols: &[Symbol]| symbols.first().map_or("", |&symbol| self.model.symbols[symbol].as_str()).to_string();
        let help = match (found, wanted) {
            (Type::List, _) => "a list stands alone in a placeholder, as in `{titles = list(…)}`".into(),
            (Type::Symbol(_, Some(_)), Type::Text) => format!("write `value({text})` for its concrete value"),
            (_, Type::Text) => format!("write text in quotes, or join this to some: `\"\" + {text}`"),
            (_, Type::Symbol(..)) if let Some(class) = self.collection_name(wanted) => {
                format!("draw one with `{{x from {class}}}`, or make one with `new {class} as x`")
            }
            (Type::Text, Type::Symbol(..)) => "write an alternative or a partition by its name, without quotes".into(),
            (Type::Text, Type::Number) => "text is never read as a number; declare what holds one as `number`".into(),
            (Type::Text, _) => "text decides nothing; use a finite type, such as `bool` or `low | high`".into(),
            (Type::Symbol(..), Type::Bool) if self.collection_name(found).is_some() => {
                format!("compare it, as in `{text} != none`")
            }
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
