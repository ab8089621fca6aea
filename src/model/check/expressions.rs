//! Names and types in expressions.

use super::names::{self, Meaning};
use super::types::Type;
use super::{Checker, MAX_EXPRESSION_NODES};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::number::Number;
use crate::model::{ClassId, Domain, Expr, ExprKind, Feature, NONE, Operator, Symbol};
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
    /// An expression that must be of a given type.
    pub(super) fn expect(&mut self, written: &syntax::Expr, wanted: &Type) -> Expr {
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
            Written::Succeeded => self.succeeded(span),
            Written::Name(name) => self.name(name, span),
            Written::Not(inner) => (ExprKind::Not(Box::new(self.expect(inner, &Type::Bool))), Type::Bool),
            Written::Negate(inner) => (ExprKind::Negate(Box::new(self.expect(inner, &Type::Number))), Type::Number),
            Written::Binary(operator, both) => self.binary(*operator, both),
            Written::In(first, rest) => {
                let (first, found) = self.infer(first);
                (ExprKind::In(Box::new(first), rest.iter().map(|item| self.expect(item, &found)).collect()), Type::Bool)
            }
            Written::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            Written::Call(name, arguments) => self.call(name, arguments, span),
            Written::Attribute(object, name) => self.attribute(object, name),
            Written::Count { variable, class, condition } => match self.class(class) {
                Some(class) => {
                    let candidates = self.candidates(variable, class, condition.as_deref());
                    (ExprKind::Count(candidates.into_iter().map(|(_, holds)| holds).collect()), Type::Number)
                }
                None => broken(),
            },
            Written::Invalid => broken(),
        };
        (Expr { kind, span }, found)
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[syntax::Expr; 2]) -> Typed {
        use Operator::{Add, And, Div, Divide, Equal, Mod, Multiply, NotEqual, Or, Subtract};
        let (left, operands) = match operator {
            Equal | NotEqual => self.infer(left),
            And | Or => (self.expect(left, &Type::Bool), Type::Bool),
            _ => (self.expect(left, &Type::Number), Type::Number),
        };
        let result =
            if matches!(operator, Add | Subtract | Multiply | Divide | Div | Mod) { Type::Number } else { Type::Bool };
        (ExprKind::Binary(operator, Box::new([left, self.expect(right, &operands)])), result)
    }

    fn conditional(&mut self, condition: &syntax::Expr, then: &syntax::Expr, otherwise: &syntax::Expr) -> Typed {
        let condition = self.expect(condition, &Type::Bool);
        let (then, first) = self.infer(then);
        let (otherwise, second) = self.infer(otherwise);
        let joined = first.join(&second).unwrap_or_else(|| {
            self.require(otherwise.span, &second, &first);
            Type::Unknown
        });
        (ExprKind::If(Box::new([condition, then, otherwise])), joined)
    }

    fn name(&mut self, name: &str, span: Span) -> Typed {
        if let Some((_, object)) = self.bound.iter().rev().find(|(bound, _)| bound == name) {
            // A candidate may be compared with any object of its class.
            let class = self.model.classes.position(|class| class.objects.contains(object));
            return (symbol(*object).0, class.map_or(Type::Unknown, |class| self.type_of(&Domain::Class(class))));
        }
        match self.meaning(name).map(|(meaning, _)| meaning) {
            Some(Meaning::Param(param)) => (ExprKind::Param(param), self.param_types[param].clone()),
            Some(Meaning::Variable(variable)) => (ExprKind::Variable(variable), self.variable_types[variable].clone()),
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

    fn call(&mut self, name: &Name, arguments: &[syntax::Expr], span: Span) -> Typed {
        let error = match (name.text.to_lowercase().as_str(), arguments) {
            ("abs", [inner]) => return (ExprKind::Abs(Box::new(self.expect(inner, &Type::Number))), Type::Number),
            ("value", [inner]) => return self.concrete(inner, span),
            (function @ ("min" | "max"), [first, rest @ ..]) if (1..100).contains(&rest.len()) => {
                let operator = if function == "min" { Operator::Min } else { Operator::Max };
                let mut result = self.expect(first, &Type::Number);
                for next in rest {
                    let operands = Box::new([result, self.expect(next, &Type::Number)]);
                    result = Expr { kind: ExprKind::Binary(operator, operands), span };
                }
                return (result.kind, Type::Number);
            }
            ("abs" | "value", _) => Diagnostic::error(span, format!("`{}` takes one argument", name.text)),
            ("min" | "max", _) => Diagnostic::error(span, format!("`{}` takes 2 to 100 arguments", name.text)),
            _ => {
                let functions = ["min", "max", "abs", "count", "value"];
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
            _ if !self.in_placeholder => {
                Diagnostic::error(span, "`value` stands only in a placeholder such as `{total = value(x) + 1}`")
                    .help("the flow sees partitions alone; split the pool where the value makes a difference")
            }
            Type::Symbol(_, Some(_)) if is_place => return (ExprKind::Value(Box::new(inner)), Type::Number),
            _ => Diagnostic::error(inner.span, format!("`{}` is not drawn from a pool", self.source(inner.span)))
                .help("`value` is for pool variables; write any other without it"),
        };
        self.report(error);
        broken()
    }

    fn attribute(&mut self, object: &syntax::Expr, name: &Name) -> Typed {
        let (object, found) = self.infer(object);
        let class = match &found {
            Type::Unknown => return broken(),
            Type::Symbol(symbols, None) => self.model.classes.position(|class| {
                symbols.iter().any(|&symbol| symbol != NONE)
                    && symbols.iter().all(|symbol| *symbol == NONE || class.objects.contains(symbol))
            }),
            _ => None,
        };
        let Some(class) = class else {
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
        let position = |value: Number| {
            self.model.classes[class].objects.iter().position(|&object| value == i128::from(object.value()).into())
        };
        match object.as_constant().and_then(position) {
            Some(position) => (ExprKind::Variable(attribute.variables[position]), found),
            None => (ExprKind::Attribute(Box::new(object), id), found),
        }
    }

    fn class(&mut self, name: &Name) -> Option<ClassId> {
        let found = self.domains.find("class", name, "declare it with `class`").and_then(|domain| match domain {
            Domain::Class(class) => Ok(class),
            _ => Err(Diagnostic::error(name.span, format!("`{}` is a pool, and `count` needs a class", name.text))),
        });
        self.accept(found)
    }

    /// Each object of a class, with `condition` as it reads when `variable` is that object.
    pub(super) fn candidates(
        &mut self,
        variable: &Name,
        class: ClassId,
        condition: Option<&syntax::Expr>,
    ) -> Vec<(Symbol, Expr)> {
        let mut candidates = Vec::new();
        for object in self.model.classes[class].objects.clone() {
            if self.budget == 0 {
                let error = Diagnostic::error(variable.span, "the conditions over objects grow too large here");
                self.report(error.help(format!(
                    "written out for every object, they may have {MAX_EXPRESSION_NODES} parts; nest fewer of them"
                )));
                break;
            }
            self.bound.push((variable.text.clone(), object));
            candidates.push((
                object,
                condition.map_or(Expr::constant(1, variable.span), |written| self.expect(written, &Type::Bool)),
            ));
            self.bound.pop();
        }
        candidates
    }
}
