//! Names and types in expressions.

use super::names::{self, Meaning};
use super::types::Type;
use super::{Checker, Concrete, MAX_EXPRESSION_NODES};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::number::Number;
use crate::model::{ClassId, Domain, Expr, ExprKind, Feature, NONE, Operator, Shape, Symbol};
use crate::syntax::{self, ExprKind as Written, Name};

type Typed = (ExprKind, Type);

/// Stands for an expression that has had its error.
fn broken() -> Typed {
    (ExprKind::Constant(0.into()), Type::Unknown)
}

fn symbol(symbol: Symbol) -> Typed {
    (ExprKind::Constant(i128::from(symbol.value()).into()), Type::Symbol(vec![symbol], None))
}

impl Checker<'_> {
    /// An expression that must be of a given type, and finite.
    pub(super) fn expect(&mut self, written: &syntax::Expr, wanted: &Type) -> Expr {
        let (expr, found) = self.infer_finite(written);
        self.require(written.span, &found, wanted);
        self.finite(expr)
    }

    /// It reports a carried variable, but leaves quoted text for the message that says what was wanted.
    fn infer_finite(&mut self, written: &syntax::Expr) -> (Expr, Type) {
        let concrete = if self.concrete == Concrete::Shown { Concrete::Shown } else { Concrete::Nowhere };
        let (expr, found) = self.with_concrete(concrete, |checker| checker.infer(written));
        if expr.is_carried() && !matches!(expr.kind, ExprKind::Text(_)) {
            return (self.finite(expr), Type::Unknown);
        }
        (expr, found)
    }

    /// One side of a comparison, whose other side has this type. If that has had its error, so has this.
    fn compared(&mut self, written: &syntax::Expr, other: &Type) -> Expr {
        match (other, &written.kind) {
            (Type::Unknown, Written::Text(_)) => Expr::constant(0, written.span),
            _ => self.expect(written, other),
        }
    }

    /// An expression that must be of a given type, and may be carried.
    pub(super) fn operand(&mut self, written: &syntax::Expr, wanted: &Type) -> Expr {
        let (expr, found) = self.infer(written);
        self.require(written.span, &found, wanted);
        expr
    }

    /// Reports any data in an expression that is needed before a use starts.
    pub(super) fn constant(&mut self, expr: Expr, what: &str) -> Expr {
        if let Some(part) =
            expr.parts().find(|part| matches!(part.kind, ExprKind::Variable(_) | ExprKind::Attribute(..)))
        {
            let error = Diagnostic::error(
                part.span,
                format!("{what} must be constant, and `{}` is data", self.source(part.span)),
            );
            self.report(
                error.help("use numbers and params here; for a random start, draw the value in a `Given` step"),
            );
        }
        expr
    }

    pub(super) fn infer(&mut self, written: &syntax::Expr) -> (Expr, Type) {
        let span = written.span;
        self.budget = self.budget.saturating_sub(1);
        let (kind, found) = match &written.kind {
            Written::Number { value, .. } => (ExprKind::Constant(*value), Type::Number),
            Written::Bool(value) => (ExprKind::Constant(i128::from(*value).into()), Type::Bool),
            Written::Text(text) => (ExprKind::Text(text.clone()), Type::Text),
            Written::Succeeded => self.succeeded(span),
            Written::Name(name) => self.name(name, span),
            Written::Not(inner) => (ExprKind::Not(Box::new(self.expect(inner, &Type::Bool))), Type::Bool),
            Written::Negate(inner) => (ExprKind::Negate(Box::new(self.operand(inner, &Type::Number))), Type::Number),
            Written::Binary(operator, both) => self.binary(*operator, both),
            Written::In(first, rest) => {
                let (first, found) = self.infer_finite(first);
                let first = Box::new(self.finite(first));
                (ExprKind::In(first, rest.iter().map(|item| self.compared(item, &found)).collect()), Type::Bool)
            }
            Written::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            Written::Call(name, arguments) => self.function(name, arguments, span),
            Written::Attribute(object, name) => self.attribute(object, name),
            Written::Count { variable, class, condition } => match self.class(class, "count") {
                Some(class) => {
                    let candidates = self.candidates(variable, class, condition.as_deref());
                    (ExprKind::Count(candidates.into_iter().map(|(_, holds)| holds).collect()), Type::Number)
                }
                None => broken(),
            },
            Written::Sum(each) => self.sum(each, span).unwrap_or_else(broken),
            Written::List(each) => self.list(each).unwrap_or_else(broken),
            Written::Invalid => broken(),
        };
        let expr = Expr { kind, span };
        if self.model.is_carried_place(&expr) {
            return (Expr { kind: ExprKind::Carried(Box::new(expr)), span }, found);
        }
        (expr, found)
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[syntax::Expr; 2]) -> Typed {
        use Operator::{Add, And, Div, Divide, Equal, Mod, Multiply, NotEqual, Or, Subtract};
        let (both, result) = match operator {
            Add => return self.plus(left, right),
            Subtract | Multiply | Divide | Div | Mod => {
                ([left, right].map(|side| self.operand(side, &Type::Number)), Type::Number)
            }
            Equal | NotEqual => {
                let (left, found) = self.infer_finite(left);
                ([self.finite(left), self.compared(right, &found)], Type::Bool)
            }
            And | Or => ([left, right].map(|side| self.expect(side, &Type::Bool)), Type::Bool),
            _ => ([left, right].map(|side| self.expect(side, &Type::Number)), Type::Bool),
        };
        (ExprKind::Binary(operator, Box::new(both)), result)
    }

    /// It joins where either side is text, and else adds.
    fn plus(&mut self, left: &syntax::Expr, right: &syntax::Expr) -> Typed {
        let both = [left, right].map(|side| self.infer(side));
        let joins = both.iter().any(|(_, found)| *found == Type::Text);
        let both = both.map(|(side, found)| {
            if !joins || found == Type::List {
                self.require(side.span, &found, &Type::Number);
            }
            if joins { self.as_item(side, &found) } else { side }
        });
        if joins {
            (ExprKind::Join(both.into()), Type::Text)
        } else {
            (ExprKind::Binary(Operator::Add, Box::new(both)), Type::Number)
        }
    }

    fn sum(&mut self, each: &syntax::Each, span: Span) -> Option<Typed> {
        let terms = self.each(each, "sum", |checker| checker.operand(&each.item, &Type::Number))?;
        let term = |[holds, term]: [Expr; 2]| Expr {
            kind: ExprKind::If(Box::new([holds, term, Expr::constant(0, span)])),
            span,
        };
        Some((ExprKind::Sum(terms.into_iter().map(term).collect()), Type::Number))
    }

    fn list(&mut self, each: &syntax::Each) -> Option<Typed> {
        let items = self.each(each, "list", |checker| {
            let (item, found) = checker.infer(&each.item);
            if found == Type::List {
                checker.report(Diagnostic::error(item.span, "a list holds no lists").help("list one attribute"));
            }
            checker.as_item(item, &found)
        })?;
        Some((ExprKind::List(items), Type::List))
    }

    /// For each object of the class, its condition and what `item` reads when the variable is that object.
    fn each(&mut self, each: &syntax::Each, word: &str, item: impl Fn(&mut Self) -> Expr) -> Option<Vec<[Expr; 2]>> {
        let class = self.class(&each.class, word)?;
        let mut items = Vec::new();
        for (object, holds) in self.candidates(&each.variable, class, each.condition.as_ref()) {
            self.bound.push((each.variable.text.clone(), object));
            items.push([holds, item(self)]);
            self.bound.pop();
        }
        Some(items)
    }

    fn conditional(&mut self, condition: &syntax::Expr, then: &syntax::Expr, otherwise: &syntax::Expr) -> Typed {
        let condition = self.expect(condition, &Type::Bool);
        let mut arms = [then, otherwise].map(|arm| self.infer(arm));
        if arms.iter().any(|(_, found)| *found == Type::Text) {
            arms = arms.map(|(arm, found)| self.as_text_if_mixed(arm, found));
        }
        let [(then, first), (otherwise, second)] = arms;
        let joined = first.join(&second).unwrap_or_else(|| {
            self.require(otherwise.span, &second, &first);
            Type::Unknown
        });
        (ExprKind::If(Box::new([condition, then, otherwise])), joined)
    }

    fn name(&mut self, name: &str, span: Span) -> Typed {
        if let Some((_, object)) = self.bound.iter().rev().find(|(bound, _)| bound == name) {
            // A candidate may be compared with any object of its class.
            let class = self.model.classes.position(|class| class.place_of(object.value()).is_some());
            return (symbol(*object).0, class.map_or(Type::Unknown, |class| self.type_of(&Domain::Class(class))));
        }
        match self.meaning(name).map(|(meaning, _)| meaning) {
            Some(Meaning::Param(param)) => (ExprKind::Param(param), self.param_types[param].clone()),
            Some(Meaning::Variable(variable)) => (ExprKind::Variable(variable), self.variable_types[variable].clone()),
            Some(Meaning::Symbol(found)) if let Some(class) = self.model.collection_of(found) => {
                let class = &self.model.classes[class].name;
                let error = Diagnostic::error(
                    span,
                    format!("the objects of `{class}` are interchangeable, so none can be named"),
                );
                self.report(
                    error.help(format!("keep a link: `data first: {class} = none`, and `new {class} as first`")),
                );
                broken()
            }
            Some(Meaning::Symbol(found)) => symbol(found),
            Some(Meaning::Feature(Feature::Variant(variant))) => (ExprKind::Variant(variant), Type::Bool),
            Some(Meaning::Feature(variation)) => {
                let variants = self
                    .model
                    .family
                    .variants_of(variation)
                    .map(|variant| Expr { kind: ExprKind::Variant(variant), span });
                let count = Expr { kind: ExprKind::Count(variants.collect()), span };
                (ExprKind::Binary(Operator::Greater, Box::new([count, Expr::constant(0, span)])), Type::Bool)
            }
            None if name.eq_ignore_ascii_case("none") => symbol(NONE),
            None => {
                self.report(self.unknown_value(name, span));
                broken()
            }
        }
    }

    fn unknown_value(&self, name: &str, span: Span) -> Diagnostic {
        let error = Diagnostic::error(span, format!("there is no variable or param `{name}`"));
        let owner =
            self.model.variables.iter().filter(|variable| variable.name == name).find_map(|variable| variable.flow);
        match owner {
            Some(_) if owner == self.flow || self.no_outcome.is_some() => error.help(format!(
                "`{name}` is a local, which has no value before its use case starts; declare it with `data`"
            )),
            Some(flow) => error.help(format!(
                "`{name}` is a local of `{}`; declare it with `data` to share it",
                self.model.flows[flow].name
            )),
            None if self.domains.get(name).is_some() => {
                error.help(format!("draw from it in a step: `{{x from {name}}}`"))
            }
            None => {
                let advice = format!("declare it with `data` or `param`, or draw it in a step: `{{{name} from 1..9}}`");
                error.suggest(
                    name,
                    self.locals.names().chain(self.globals.names()).chain(["true", "false", "succeeded"]),
                    advice,
                )
            }
        }
    }

    fn succeeded(&mut self, span: Span) -> Typed {
        let (Some(flow), None) = (self.flow, self.no_outcome) else {
            let why = self.no_outcome.unwrap_or("it belongs to a flow");
            let error = Diagnostic::error(span, format!("`succeeded` has no value here: {why}"));
            self.report(error.help("it tells whether this flow's latest `do` or `try` met its goal"));
            return broken();
        };
        let variable = self.model.flows[flow]
            .succeeded
            .unwrap_or_else(|| self.add_variable("succeeded", Some(Domain::Bool), span));
        self.model.flows[flow].succeeded = Some(variable);
        (ExprKind::Variable(variable), Type::Bool)
    }

    fn function(&mut self, name: &Name, arguments: &[syntax::Expr], span: Span) -> Typed {
        let error = match (name.text.to_lowercase().as_str(), arguments) {
            ("abs", [inner]) => return (ExprKind::Abs(Box::new(self.operand(inner, &Type::Number))), Type::Number),
            ("value", [inner]) => return self.concrete(inner, span),
            (function @ ("min" | "max"), [first, rest @ ..]) if (1..100).contains(&rest.len()) => {
                let operator = if function == "min" { Operator::Min } else { Operator::Max };
                let mut result = self.operand(first, &Type::Number);
                for next in rest {
                    let operands = Box::new([result, self.operand(next, &Type::Number)]);
                    result = Expr { kind: ExprKind::Binary(operator, operands), span };
                }
                return (result.kind, Type::Number);
            }
            ("abs" | "value", _) => Diagnostic::error(span, format!("`{}` takes one argument", name.text)),
            ("min" | "max", _) => Diagnostic::error(span, format!("`{}` takes 2 to 100 arguments", name.text)),
            _ => {
                let functions = ["min", "max", "abs", "count", "sum", "list", "value"];
                names::unknown("function", name).suggest(
                    &name.text,
                    functions,
                    format!("there are {}", names::among(functions)),
                )
            }
        };
        self.report(error);
        broken()
    }

    fn concrete(&mut self, inner: &syntax::Expr, span: Span) -> Typed {
        let (inner, found) = self.infer(inner);
        let is_place = matches!(inner.kind, ExprKind::Variable(_) | ExprKind::Attribute(..));
        let error = match found {
            Type::Unknown => return broken(),
            _ if self.concrete == Concrete::Nowhere => {
                let message =
                    "`value` stands only in a placeholder such as `{total = value(x) + 1}`, or in a carried value";
                Diagnostic::error(span, message)
                    .help("the flow sees partitions alone; split the pool where the value makes a difference")
            }
            Type::Symbol(_, Some(pool)) if is_place => {
                let kinds = || self.model.pools[pool].partitions.iter().map(|partition| partition.values.kinds());
                // A pool that has had its error has no values, and fits anywhere.
                return match (kinds().any(|(number, _)| number), kinds().any(|(_, other)| other)) {
                    (true, _) => (ExprKind::Value(Box::new(inner)), Type::Number),
                    (false, true) => (ExprKind::Named(Box::new(inner), Shape::Partition(pool)), Type::Text),
                    (false, false) => broken(),
                };
            }
            _ => Diagnostic::error(inner.span, format!("`{}` is not drawn from a pool", self.source(inner.span)))
                .help("`value` is for pool variables; write any other without it"),
        };
        self.report(error);
        broken()
    }

    fn attribute(&mut self, object: &syntax::Expr, name: &Name) -> Typed {
        let (object, found) = self.infer(object);
        if found == Type::Unknown {
            return broken();
        }
        let Some(class) = self.class_of(&found) else {
            let message = format!("`{}` is {}, not an object", self.source(object.span), self.describe(&found));
            self.report(Diagnostic::error(object.span, message).help("only the objects of a `class` have attributes"));
            return broken();
        };
        let own = || self.model.attributes.iter_enumerated().filter(|(_, attribute)| attribute.class == class);
        let Some((id, attribute)) = own().find(|(_, attribute)| attribute.name == name.text) else {
            let error = Diagnostic::error(
                name.span,
                format!("class `{}` has no attribute `{}`", self.model.classes[class].name, name.text),
            );
            self.report(error.suggest(
                &name.text,
                own().map(|(_, attribute)| attribute.name.as_str()),
                "add a line for it to the class",
            ));
            return broken();
        };
        let found = self.variable_types[attribute.variables[0]].clone();
        // A named object's attribute is a plain variable, and costs no more.
        let position = |value: Number| self.model.classes[class].place_of(value.to_integer() as i64);
        match object.as_constant().and_then(position) {
            Some(position) => (ExprKind::Variable(attribute.variables[position]), found),
            None => (ExprKind::Attribute(Box::new(object), id), found),
        }
    }

    /// The class that `word` needs.
    pub(super) fn class(&mut self, name: &Name, word: &str) -> Option<ClassId> {
        let found = self.domains.find("class", name, "declare it with `class`").and_then(|domain| match domain {
            Domain::Class(class) => Ok(class),
            _ => Err(Diagnostic::error(name.span, format!("`{}` is a pool, and `{word}` needs a class", name.text))),
        });
        self.accept(found)
    }

    /// Each object of a class, with `condition` as it reads when `variable` is that object, which must exist.
    pub(super) fn candidates(
        &mut self,
        variable: &Name,
        class: ClassId,
        condition: Option<&syntax::Expr>,
    ) -> Vec<(Symbol, Expr)> {
        let mut candidates = Vec::new();
        for (place, object) in self.model.classes[class].objects.clone().into_iter().enumerate() {
            if self.budget == 0 {
                let error = Diagnostic::error(variable.span, "the conditions over objects grow too large here");
                self.report(error.help(format!(
                    "written out for every object, they may have {MAX_EXPRESSION_NODES} parts; nest fewer of them"
                )));
                break;
            }
            self.bound.push((variable.text.clone(), object));
            let span = variable.span;
            let exists = self.model.existence(class).get(place).map(|&id| Expr { kind: ExprKind::Variable(id), span });
            let holds = match (exists, condition.map(|written| self.expect(written, &Type::Bool))) {
                (Some(exists), Some(holds)) => {
                    Expr { kind: ExprKind::Binary(Operator::And, Box::new([exists, holds])), span }
                }
                (exists, holds) => exists.or(holds).unwrap_or(Expr::constant(1, span)),
            };
            self.budget = self.budget.saturating_sub(usize::from(condition.is_none()));
            candidates.push((object, holds));
            self.bound.pop();
        }
        candidates
    }
}
