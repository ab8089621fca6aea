//! Writes the parts of a checked model by name, in one way, so that equal text means equal meaning.

use std::cell::RefCell;
use std::collections::BTreeSet;

use num_traits::{CheckedDiv, CheckedMul, Zero};

use crate::base::diagnostic::{Sources, Span};
use crate::base::fingerprint::fingerprint;
use crate::base::number;
use crate::model::{
    Branch, Domain, Expr, ExprKind, Literal, Model, Operator, Partition, Placeholder, Shape, Source, Step,
    StepAttributes, Symbol, Values, Variable, VariableId,
};
use crate::syntax::standard_spacing;

/// The values of a column that are written out. More are known by their hash.
const LISTED_CELLS: usize = 12;

pub(super) struct Notation<'m> {
    pub model: &'m Model,
    pub sources: &'m Sources,
    /// The params, data, attributes, pools and classes that were named since this was last emptied.
    pub named: RefCell<BTreeSet<String>>,
}

impl Notation<'_> {
    /// Notes that a declaration is named, and gives the name.
    pub(super) fn name(&self, name: &str) -> String {
        self.named.borrow_mut().insert(name.into());
        name.into()
    }

    /// That of an expression, where its variables or params tell it. A constant does not.
    pub(super) fn shape(&self, expr: &Expr) -> Option<Shape> {
        let variable = |id: &VariableId| self.model.variables[*id].domain.shape();
        match &expr.kind {
            ExprKind::Param(param) => Some(self.model.params[*param].shape),
            ExprKind::Variable(id) => Some(variable(id)),
            ExprKind::Attribute(_, attribute) => self.model.attributes[*attribute].variables.first().map(variable),
            ExprKind::If(parts) => self.shape(&parts[1]).or(self.shape(&parts[2])),
            _ => None,
        }
    }

    pub(super) fn number(&self, expr: &Expr) -> String {
        self.expr(expr, Shape::Number)
    }

    pub(super) fn condition(&self, expr: &Expr) -> String {
        self.expr(expr, Shape::Bool)
    }

    /// A symbol is kept as its index, which an unrelated declaration shifts, so `shape` tells when to write its name.
    pub(super) fn expr(&self, expr: &Expr, shape: Shape) -> String {
        let model = self.model;
        match &expr.kind {
            ExprKind::Constant(value) if matches!(shape, Shape::Number | Shape::Carried) => exact(value),
            ExprKind::Constant(value) => model.show(shape, *value),
            ExprKind::Param(param) => self.name(&model.params[*param].name),
            ExprKind::Variant(variant) => model.family.variants[*variant].clone(),
            ExprKind::Variable(variable) => self.variable(*variable),
            ExprKind::Attribute(object, attribute) => {
                let attribute = &model.attributes[*attribute];
                self.name(&model.classes[attribute.class].name);
                format!("{}.{}", self.operand(object, Shape::Symbol), attribute.name)
            }
            ExprKind::Not(operand) => format!("not {}", self.operand(operand, Shape::Bool)),
            ExprKind::Negate(operand) => format!("-{}", self.operand(operand, Shape::Number)),
            ExprKind::Abs(operand) => format!("abs({})", self.number(operand)),
            ExprKind::Value(operand) => format!("value({})", self.expr(operand, Shape::Symbol)),
            // A variation that stands as a condition counts its variants.
            ExprKind::Count(_) | ExprKind::Sum(_) | ExprKind::List(_) => {
                let written = self.as_written(expr.span, [expr]);
                match without_brackets(&written) {
                    call if call.ends_with(')') => call.into(),
                    variation => format!("variants of {variation}"),
                }
            }
            ExprKind::In(first, rest) => {
                let shape =
                    std::iter::once(&**first).chain(rest).find_map(|expr| self.shape(expr)).unwrap_or(Shape::Number);
                format!("{} in ({})", self.operand(first, shape), self.operands(rest, shape))
            }
            ExprKind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                format!(
                    "if {} then {} else {}",
                    self.operand(condition, Shape::Bool),
                    self.operand(then, shape),
                    self.operand(otherwise, shape)
                )
            }
            ExprKind::Binary(operator, operands) => self.binary(*operator, &operands[..]),
            ExprKind::Text(text) => quoted(text),
            ExprKind::Carried(place) => self.expr(place, shape),
            ExprKind::Named(place, Shape::Partition(_)) => format!("value({})", self.expr(place, Shape::Symbol)),
            ExprKind::Named(inner, shape) => self.operand(inner, *shape),
            ExprKind::Join(parts) => {
                parts.iter().map(|part| self.operand(part, Shape::Carried)).collect::<Vec<_>>().join(" + ")
            }
        }
    }

    /// The checked model has what ranges over a class once for each object, so this takes the author's own text.
    ///
    /// That means the same wherever the declarations do. It names those, which `unrolled` reads.
    fn as_written<'e>(&self, span: Span, unrolled: impl IntoIterator<Item = &'e Expr>) -> String {
        for part in unrolled.into_iter().flat_map(Expr::parts) {
            if let ExprKind::Param(param) = part.kind {
                self.name(&self.model.params[param].name);
            } else if let Some(&variable) = part.variables(self.model).first() {
                self.variable(variable);
            }
        }
        let text = standard_spacing(self.sources.text(span.file), span);
        let words: Vec<&str> = text.split([' ', ')']).collect();
        for class in self.model.classes.iter().filter(|class| words.contains(&&*class.name)) {
            self.name(&class.name);
        }
        text
    }

    fn binary(&self, operator: Operator, operands: &[Expr]) -> String {
        let (left, right) = (&operands[0], &operands[1]);
        let shape = match operator {
            Operator::Equal | Operator::NotEqual => {
                // Comparing the objects of a class leaves pairs of constants, whose indices must not show.
                if let (Some(left), Some(right)) = (left.as_constant(), right.as_constant()) {
                    let holds = if operator == Operator::Equal { left == right } else { left != right };
                    return holds.to_string();
                }
                self.shape(left).or(self.shape(right)).unwrap_or(Shape::Number)
            }
            Operator::And | Operator::Or => Shape::Bool,
            _ => Shape::Number,
        };
        match operator.sign() {
            name @ ("min" | "max") => format!("{name}({})", self.operands(operands, shape)),
            sign => format!("{} {sign} {}", self.operand(left, shape), self.operand(right, shape)),
        }
    }

    /// In brackets if it has an operator of its own.
    fn operand(&self, expr: &Expr, shape: Shape) -> String {
        match expr.kind {
            ExprKind::Binary(..) | ExprKind::In(..) | ExprKind::If(_) | ExprKind::Not(_) | ExprKind::Join(_) => {
                format!("({})", self.expr(expr, shape))
            }
            _ => self.expr(expr, shape),
        }
    }

    fn operands(&self, exprs: &[Expr], shape: Shape) -> String {
        exprs.iter().map(|expr| self.operand(expr, shape)).collect::<Vec<_>>().join(", ")
    }

    pub(super) fn variable(&self, id: VariableId) -> String {
        let variable = &self.model.variables[id];
        if let Some(attribute) = self.model.attributes.iter().find(|it| it.variables.binary_search(&id).is_ok()) {
            self.name(&self.model.classes[attribute.class].name);
        } else if variable.flow.is_none() {
            self.name(&variable.name);
        }
        variable.name.clone()
    }

    /// `name: TYPE = initial`.
    pub(super) fn declaration(&self, Variable { name, domain, initial, flow: _, span: _ }: &Variable) -> String {
        let kind = match domain {
            Domain::Bool => "bool".into(),
            Domain::Range(low, high) => format!("{}..{}", self.number(low), self.number(high)),
            Domain::Whole => "whole number".into(),
            Domain::Alternatives(symbols) => self.symbols(symbols).join(" | "),
            Domain::Pool(pool) => self.name(&self.model.pools[*pool].name),
            Domain::Class(class) => self.name(&self.model.classes[*class].name),
            Domain::Site(_) => "place".into(),
            Domain::Text => "text".into(),
            Domain::Number => "number".into(),
        };
        let initial = initial.as_ref().map(|value| format!(" = {}", self.expr(value, domain.shape())));
        format!("{name}: {kind}{}", initial.unwrap_or_default())
    }

    pub(super) fn symbols(&self, symbols: &[Symbol]) -> Vec<&str> {
        symbols.iter().map(|&symbol| self.model.symbols[symbol].as_str()).collect()
    }

    pub(super) fn partition(&self, Partition { symbol, weight, values, span: _ }: &Partition) -> String {
        let literal = |literal: &Literal| match literal {
            Literal::Number(number) => exact(number),
            Literal::Text(text) => quoted(text),
            Literal::Null => "null".into(),
        };
        let listed = |values: &[Literal]| values.iter().map(literal).collect::<Vec<_>>().join(", ");
        let values = match values {
            Values::Listed(values) => listed(values),
            Values::Drawn(distribution, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(|argument| self.number(argument)).collect();
                format!("{}({})", distribution.name(), arguments.join(", "))
            }
            Values::Unique(prefix) => format!("unique({})", quoted(prefix)),
            Values::Pattern(pattern) => format!("pattern({})", quoted(&pattern.source)),
            Values::Column { values, .. } if values.len() <= LISTED_CELLS => listed(values),
            Values::Column { values, .. } => {
                format!(
                    "{}, … ({} values, with the hash {})",
                    listed(&values[..2]),
                    values.len(),
                    fingerprint(&listed(values), 12)
                )
            }
        };
        let weight = weight.as_ref().map(|weight| format!(" {}", self.number(weight)));
        format!("{}{}: {values}", self.model.symbols[*symbol], weight.unwrap_or_default())
    }

    /// What stands before a branch's body, with a space before it.
    pub(super) fn branch(&self, Branch { weight, guard, variant, body: _ }: &Branch) -> String {
        let parts = [
            variant.map(|variant| format!(" variant {}", self.model.family.variants[variant])),
            weight.as_ref().map(|weight| format!(" {}", self.number(weight))),
            guard.as_ref().map(|guard| format!(" when {}", self.condition(guard))),
        ];
        parts.into_iter().flatten().collect()
    }

    /// What follows the name of an included use case: every input by its name, with its value or its default.
    pub(super) fn arguments(&self, arguments: &[(VariableId, Expr)]) -> String {
        let argument = |(input, value): &(VariableId, Expr)| {
            let input = &self.model.variables[*input];
            format!("{} = {}", input.name, self.expr(value, input.domain.shape()))
        };
        let mut given: Vec<String> = arguments.iter().map(argument).collect();
        given.sort();
        if given.is_empty() { String::new() } else { format!(": {}", given.join(", ")) }
    }

    /// What follows `interrupts:`.
    pub(super) fn coming(&self, branch: &Branch, is_rate: bool) -> String {
        match branch.weight.as_ref().map(|weight| &weight.kind) {
            Some(ExprKind::Binary(Operator::Divide, both)) if is_rate => {
                let guard = Branch { guard: branch.guard.clone(), ..Branch::default() };
                format!(" every {}{}", self.time(&both[1]), self.branch(&guard))
            }
            _ => format!("{}{}", if is_rate { " at the rate" } else { "" }, self.branch(branch)),
        }
    }

    /// A constant is in the largest unit that leaves no fraction. Any other time is in seconds.
    pub(super) fn time(&self, time: &Expr) -> String {
        let Some(seconds) = time.as_constant() else { return self.number(time) };
        let mut units =
            number::TIME_UNITS.iter().rev().filter_map(|(unit, size)| Some((seconds.checked_div(size)?, *unit)));
        let (amount, unit) =
            units.find(|(amount, _)| amount.is_integer() && !amount.is_zero()).unwrap_or((seconds, "s"));
        format!("{}{unit}", exact(&amount))
    }

    /// All that a use depends on in a step, beside its text. Its cost has a line of its own, and its lane is its flow's.
    pub(super) fn details(&self, Step { kind, placeholders, attributes, takes, costs: _ }: &Step) -> String {
        let StepAttributes { within, not_before, eventually, severity, lane: _ } = attributes;
        let mut details = String::new();
        for ((name, _), placeholder) in self.model.steps[*kind].parameters.iter().zip(placeholders) {
            details += &format!(" [{}]", self.placeholder(name, placeholder));
        }
        if let Some(seconds) = within {
            let least = not_before.map(|least| format!("{}s..", exact(&least))).unwrap_or_default();
            details += &format!(" [within {least}{}s]", exact(seconds));
        }
        if let Some(seconds) = eventually {
            details += &format!(" [eventually {}s]", exact(seconds));
        }
        if let Some(time) = takes {
            details += &format!(" [takes {}]", self.time(time));
        }
        if let Some(severity) = severity {
            details += &format!(" [severity {}]", severity.name());
        }
        details
    }

    fn placeholder(&self, name: &str, Placeholder { source, span }: &Placeholder) -> String {
        match source {
            Source::Pool { variable, pool, fixed } => {
                let fixed = fixed.map(|symbol| format!(".{}", self.model.symbols[symbol])).unwrap_or_default();
                format!("{} from {}{fixed}", self.variable(*variable), self.name(&self.model.pools[*pool].name))
            }
            Source::Range { variable, low, high } => {
                format!("{} from {}..{}", self.variable(*variable), self.number(low), self.number(high))
            }
            Source::Objects { variable, candidates } => {
                self.variable(*variable);
                let inside = Span { start: span.start + 1, end: span.end - 1, ..*span };
                self.as_written(inside, candidates.iter().map(|(_, condition)| condition))
            }
            // The kind is part of the meaning: `true` is not 1.
            Source::Computed(expr, shape) | Source::Concrete(expr, shape) => {
                format!("{name} = {}", self.expr(expr, *shape))
            }
            Source::Any => format!("{name} = ?"),
            Source::AnyOrNone => format!("{name} = *"),
            Source::Near { value, tolerance, relative, concrete: _ } => {
                let percent = tolerance.as_constant().and_then(|part| part.checked_mul(&100.into()));
                let tolerance = match (relative, percent) {
                    (false, _) => self.operand(tolerance, Shape::Number),
                    (true, Some(percent)) => format!("{}%", exact(&percent)),
                    (true, None) => format!("{} of it", self.operand(tolerance, Shape::Number)),
                };
                format!("{name} = {} ± {tolerance}", self.number(value))
            }
            Source::Between(low, high) => format!("{name} in {}..{}", self.number(low), self.number(high)),
            Source::Into(target) => format!("{name} into {}", self.expr(target, Shape::Carried)),
        }
    }
}

/// Text as a model writes it. What no model could write between double quotes is escaped, between single ones.
pub(super) fn quoted(text: &str) -> String {
    if text.contains(|c: char| c == '"' || c.is_control()) {
        format!("'{}'", text.escape_debug())
    } else {
        format!("\"{text}\"")
    }
}

/// An expression's span takes in the brackets around it.
fn without_brackets(mut text: &str) -> &str {
    while let Some(inside) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        text = inside;
    }
    text
}

/// A number with nothing rounded away.
pub(super) fn exact(value: &number::Number) -> String {
    let shown = number::show(value);
    if number::parse(shown.trim_start_matches('-')) == Some(num_traits::Signed::abs(value)) {
        shown
    } else {
        format!("({value})")
    }
}
