//! Expressions, by precedence climbing.

use super::cursor::{Cursor, Parsed};
use super::{Each, Expr, ExprKind, MAX_NESTING, Operator};
use crate::base::diagnostic::{Diagnostic, Span};

/// Later stages recurse over an expression, so its size is bounded as well as its nesting.
const MAX_OPERATORS: usize = 1000;

// How tightly the operators bind, loosest first.
const OR: u8 = 1;
const AND: u8 = 2;
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SUM: u8 = 5;
const PRODUCT: u8 = 6;
const NEGATION: u8 = 7;

/// A longer spelling comes before its prefix.
const OPERATORS: &[(&str, Operator)] = &[
    ("or", Operator::Or),
    ("and", Operator::And),
    ("==", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("≠", Operator::NotEqual),
    ("<=", Operator::LessOrEqual),
    ("≤", Operator::LessOrEqual),
    (">=", Operator::GreaterOrEqual),
    ("≥", Operator::GreaterOrEqual),
    ("<", Operator::Less),
    (">", Operator::Greater),
    ("+", Operator::Add),
    ("-", Operator::Subtract),
    ("−", Operator::Subtract),
    ("*", Operator::Multiply),
    ("/", Operator::Divide),
    ("div", Operator::Div),
    ("mod", Operator::Mod),
];

fn precedence(operator: Operator) -> u8 {
    match operator {
        Operator::Or => OR,
        Operator::And => AND,
        Operator::Equal
        | Operator::NotEqual
        | Operator::Less
        | Operator::LessOrEqual
        | Operator::Greater
        | Operator::GreaterOrEqual => COMPARISON,
        Operator::Add | Operator::Subtract => SUM,
        Operator::Multiply | Operator::Divide | Operator::Div | Operator::Mod => PRODUCT,
        // These are written as calls, which bind most tightly.
        Operator::Min | Operator::Max => NEGATION,
    }
}

pub(super) fn expression(cursor: &mut Cursor) -> Parsed<Expr> {
    Reader { cursor, depth: 0, operators: 0 }.binding(0)
}

/// An expression that ends its line.
pub(super) fn whole_expression(cursor: &mut Cursor) -> Parsed<Expr> {
    let expr = expression(cursor)?;
    cursor.finish().map(|()| expr)
}

pub(super) fn invalid(span: Span) -> Expr {
    Expr { span, kind: ExprKind::Invalid }
}

struct Reader<'c, 't> {
    cursor: &'c mut Cursor<'t>,
    depth: usize,
    operators: usize,
}

impl Reader<'_, '_> {
    /// An expression whose operators bind at least as tightly as `level`.
    fn binding(&mut self, level: u8) -> Parsed<Expr> {
        let start = self.cursor.span();
        if self.depth > MAX_NESTING {
            return Err(Diagnostic::error(start, format!("this expression nests more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let mut left = self.operand(level)?;
        let mut compared = false;
        loop {
            let here = self.cursor.span();
            let (kind, binds) = if level <= COMPARISON && self.cursor.keyword("in") {
                (ExprKind::In(Box::new(left), self.arguments()?), COMPARISON)
            } else if let Some((operator, binds)) = self.operator(level) {
                (ExprKind::Binary(operator, Box::new([left, self.binding(binds + 1)?])), binds)
            } else {
                break;
            };
            if compared && binds == COMPARISON {
                let error = Diagnostic::error(self.cursor.since(here), "comparisons do not chain");
                return Err(error.help("join them with `and`: `a < b and b < c`"));
            }
            compared = binds == COMPARISON;
            left = Expr { span: self.cursor.since(start), kind };
            self.count_operator(here)?;
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operator(&mut self, level: u8) -> Option<(Operator, u8)> {
        if ["//", "+/-"].iter().any(|sign| self.cursor.rest().starts_with(sign)) {
            return None;
        }
        for &(spelling, operator) in OPERATORS {
            let binds = precedence(operator);
            let is_word = spelling.starts_with(|c: char| c.is_ascii_alphabetic());
            if binds >= level && if is_word { self.cursor.keyword(spelling) } else { self.cursor.sign(spelling) } {
                return Some((operator, binds));
            }
        }
        None
    }

    fn operand(&mut self, level: u8) -> Parsed<Expr> {
        let start = self.cursor.span();
        let kind = if let Some(number) = self.cursor.number() {
            let (value, percent) = number?;
            let value = if percent { value } else { self.cursor.in_seconds(value, start)?.unwrap_or(value) };
            ExprKind::Number { value, percent }
        } else if self.cursor.sign("(") {
            let inner = self.binding(0)?;
            self.cursor.expect_sign(")")?;
            inner.kind
        } else if self.cursor.sign("-") || self.cursor.sign("−") {
            ExprKind::Negate(Box::new(self.binding(NEGATION)?))
        } else if self.cursor.keyword("not") {
            ExprKind::Not(Box::new(self.binding(NOT.max(level))?))
        } else if self.cursor.keyword("if") {
            let condition = Box::new(self.binding(0)?);
            self.cursor.expect_keyword("then")?;
            let then = Box::new(self.binding(0)?);
            self.cursor.expect_keyword("else")?;
            ExprKind::If { condition, then, otherwise: Box::new(self.binding(0)?) }
        } else if self.cursor.keyword("true") {
            ExprKind::Bool(true)
        } else if self.cursor.keyword("false") {
            ExprKind::Bool(false)
        } else if self.cursor.keyword("succeeded") {
            ExprKind::Succeeded
        } else if let Some(text) = self.cursor.quoted() {
            ExprKind::Text(text?.text)
        } else {
            let name = self.cursor.identifier("a number, a name or `(`")?;
            if !self.cursor.rest().starts_with('(') {
                ExprKind::Name(name.text)
            } else if name.text.eq_ignore_ascii_case("count") {
                self.count()?
            } else if name.text.eq_ignore_ascii_case("sum") {
                ExprKind::Sum(self.each("sum(x.units for x in Class where condition)")?)
            } else if name.text.eq_ignore_ascii_case("list") {
                ExprKind::List(self.each("list(x.title for x in Class where condition)")?)
            } else {
                ExprKind::Call(name, self.arguments()?)
            }
        };
        let mut operand = Expr { span: self.cursor.since(start), kind };
        while self.at_attribute() {
            self.cursor.take(1);
            let kind = ExprKind::Attribute(Box::new(operand), self.cursor.identifier("an attribute")?);
            operand = Expr { span: self.cursor.since(start), kind };
            self.count_operator(operand.span)?;
        }
        Ok(operand)
    }

    fn at_attribute(&self) -> bool {
        let after_point = self.cursor.rest().strip_prefix('.');
        after_point.is_some_and(|after| after.starts_with(|c: char| c == '_' || c.is_alphabetic()))
    }

    fn count_operator(&mut self, span: Span) -> Parsed<()> {
        self.operators += 1;
        if self.operators > MAX_OPERATORS {
            return Err(Diagnostic::error(span, format!("this expression has more than {MAX_OPERATORS} operators")));
        }
        Ok(())
    }

    fn count(&mut self) -> Parsed<ExprKind> {
        self.cursor.expect_sign("(")?;
        let variable = self.cursor.identifier("a name")?;
        self.cursor.expect_keyword("in").map_err(|error| error.help("write `count(x in Class where condition)`"))?;
        let class = self.cursor.identifier("a class")?;
        let condition = if self.cursor.keyword("where") { Some(Box::new(self.binding(0)?)) } else { None };
        self.cursor.expect_sign(")").map(|()| ExprKind::Count { variable, class, condition })
    }

    /// `(item for variable in class [where condition])`, of which `form` is an example.
    fn each(&mut self, form: &str) -> Parsed<Box<Each>> {
        let help = |error: Diagnostic| error.help(format!("write `{form}`"));
        self.cursor.expect_sign("(")?;
        let item = self.binding(0).map_err(help)?;
        self.cursor.expect_keyword("for").map_err(help)?;
        let variable = self.cursor.identifier("a name")?;
        self.cursor.expect_keyword("in").map_err(help)?;
        let class = self.cursor.identifier("a class")?;
        let condition = if self.cursor.keyword("where") { Some(self.binding(0)?) } else { None };
        self.cursor.expect_sign(")").map(|()| Box::new(Each { item, variable, class, condition }))
    }

    fn arguments(&mut self) -> Parsed<Vec<Expr>> {
        self.cursor.expect_sign("(")?;
        let mut arguments = vec![self.binding(0)?];
        while self.cursor.sign(",") {
            arguments.push(self.binding(0)?);
        }
        self.cursor.expect_sign(")").map(|()| arguments)
    }
}
