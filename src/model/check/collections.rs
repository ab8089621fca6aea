//! Collections: how many objects each can have, and the statements that make and remove one.

use num_traits::Signed;

use super::Checker;
use super::names::{Meaning, Table};
use super::types::Type;
use crate::base::diagnostic::Diagnostic;
use crate::base::number::Number;
use crate::model::{Class, ClassId, Collection, Domain, Expr, Operator, StatementKind};
use crate::syntax::{self, Declaration, ExprKind as Written, Name};

const MAX_OBJECTS: i128 = 1000;
/// How many parts of params' definitions are looked at for one capacity, since they may form a circle.
const MAX_FOLLOWED: usize = 300;

impl Checker<'_> {
    /// Its objects are `Name1` and so on, as many as its capacity can be. `seen` holds the objects of all classes.
    pub(super) fn declare_collection(&mut self, name: &Name, capacity: &syntax::Expr, seen: &mut Table<()>) -> ClassId {
        let mut objects = Vec::new();
        for number in 1..=self.most_objects(name, capacity) {
            let object = Name { text: format!("{}{number}", name.text), span: name.span };
            self.check_unique(seen, "object", &object);
            let symbol = self.model.symbols.push_and_get_key(object.text.clone());
            self.declare_value(&object, Meaning::Symbol(symbol));
            objects.push(symbol);
        }
        self.model.classes.push_and_get_key(Class { name: name.text.clone(), objects, collection: None })
    }

    /// Gives it the variables that say which objects exist. Its capacity waits for [`Self::define_capacity`].
    pub(super) fn declare_existence(&mut self, name: &Name, class: ClassId) {
        let size = self.model.classes[class].objects.len();
        let zero = || Expr::constant(0, name.span);
        let mut add = |text: String, domain: Domain| {
            let variable = self.add_variable(&text, Some(domain), name.span);
            self.model.variables[variable].initial = Some(zero());
            variable
        };
        let exists = (1..=size).map(|number| add(format!("{}{number} exists", name.text), Domain::Bool)).collect();
        let counts = Domain::Range(zero(), Expr::constant(size as i128, name.span));
        let count = add(format!("count(x in {})", name.text), counts);
        self.model.classes[class].collection = Some(Collection { capacity: zero(), exists, count });
    }

    pub(super) fn define_capacity(&mut self, written: &syntax::Expr, class: ClassId) {
        let capacity = self.constant_number(written, "a collection's capacity");
        if let Some(collection) = &mut self.model.classes[class].collection {
            collection.capacity = capacity;
        }
    }

    fn most_objects(&mut self, name: &Name, capacity: &syntax::Expr) -> i128 {
        // What has no value here has its error when it is typed, or when the model is bound.
        let most = self.possible_values(capacity, &mut { MAX_FOLLOWED }).into_iter().max();
        let most = most.map_or(1, |most| most.to_integer().max(1));
        if most > MAX_OBJECTS {
            let message = format!("`{}` could have {most} objects, and {MAX_OBJECTS} is the limit", name.text);
            self.report(Diagnostic::error(capacity.span, message).help("count those that only one use can make"));
            return 1;
        }
        most
    }

    /// What a constant can be under any profile and product. The params have no types yet, so this reads their text.
    fn possible_values(&self, expr: &syntax::Expr, budget: &mut usize) -> Vec<Number> {
        let Some(left) = budget.checked_sub(1) else { return vec![] };
        *budget = left;
        let mut of = |expr: &syntax::Expr| self.possible_values(expr, budget);
        let combine = |operator: Operator, left: Vec<Number>, right: Vec<Number>| -> Vec<Number> {
            left.iter().flat_map(|&left| right.iter().filter_map(move |&right| operator.apply(left, right))).collect()
        };
        let mut values = match &expr.kind {
            Written::Number { value, .. } => vec![*value],
            Written::Name(name) => self.definitions(name).into_iter().flat_map(of).collect(),
            Written::Negate(inner) => of(inner).into_iter().map(|value| -value).collect(),
            Written::Binary(operator, both) => combine(*operator, of(&both[0]), of(&both[1])),
            Written::If { then, otherwise, .. } => [of(then), of(otherwise)].concat(),
            Written::Call(function, arguments) => {
                let each = arguments.iter().map(of);
                match function.text.to_lowercase().as_str() {
                    "min" => each.reduce(|left, right| combine(Operator::Min, left, right)).unwrap_or_default(),
                    "max" => each.reduce(|left, right| combine(Operator::Max, left, right)).unwrap_or_default(),
                    _ => each.flatten().map(|value| value.abs()).collect(),
                }
            }
            _ => vec![],
        };
        values.sort_unstable();
        values.dedup();
        // Many profiles in long sums would multiply, and the ends are what counts.
        values.drain(values.len().min(4)..values.len().saturating_sub(4).max(values.len().min(4)));
        values
    }

    /// Each expression that may define a param.
    fn definitions(&self, param: &str) -> Vec<&syntax::Expr> {
        let mut all: Vec<&syntax::Assignment> = Vec::new();
        if self.document.settings.iter().any(|setting| setting.name.text == param) {
            all.extend(&self.document.settings);
        } else {
            for declaration in self.document.declarations() {
                match declaration {
                    Declaration::Param(own) => all.push(own),
                    Declaration::Profile(profile) => all.extend(&profile.settings),
                    _ => {}
                }
            }
        }
        all.into_iter().filter(|one| one.name.text == param).map(|one| &one.value).collect()
    }

    pub(super) fn creation(&mut self, name: &Name, target: &syntax::Expr) -> Option<StatementKind> {
        let class = self.class(name, "new")?;
        let (target, holds) = self.target(target);
        if self.model.classes[class].collection.is_none() {
            let error = Diagnostic::error(name.span, format!("`{}` has fixed objects, which always exist", name.text));
            self.report(error.help(format!("to let them come and go, write `class {}: up to 3`", name.text)));
        } else if holds != Type::Unknown && holds != self.type_of(&Domain::Class(class)) {
            let message =
                format!("`{}` holds {}, not a new `{}`", self.source(target.span), self.describe(&holds), name.text);
            self.report(Diagnostic::error(target.span, message).help("write another name after `as`"));
        }
        Some(StatementKind::New { class, target })
    }

    pub(super) fn deletion(&mut self, written: &syntax::Expr) -> Option<StatementKind> {
        let (object, found) = self.infer(written);
        let object = self.finite(object);
        let class = self.class_of(&found).filter(|&class| self.model.classes[class].collection.is_some());
        if class.is_none() && found != Type::Unknown {
            let message =
                format!("`{}` is {}, not an object of a collection", self.source(written.span), self.describe(&found));
            let help = "only the objects of a class such as `class Issue: up to 3` come and go";
            self.report(Diagnostic::error(written.span, message).help(help));
        }
        Some(StatementKind::Delete { class: class?, object })
    }
}
