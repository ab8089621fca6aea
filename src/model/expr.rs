//! Typed expressions. False and true are 0 and 1, and a symbol is its index.

use super::{AttributeId, Model, Operator, ParamId, Shape, VariableId, VariantId};
use crate::base::diagnostic::Span;
use crate::base::number::Number;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Constant(Number),
    Param(ParamId),
    Variant(VariantId),
    Variable(VariableId),
    Attribute(Box<Expr>, AttributeId),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Abs(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    In(Box<Expr>, Vec<Expr>),
    If(Box<[Expr; 3]>),
    /// How many of these hold.
    Count(Vec<Expr>),
    /// The concrete value of a pool variable.
    Value(Box<Expr>),
    Sum(Vec<Expr>),
    /// This and all below make an expression carried.
    Text(String),
    /// What a carried variable or attribute holds.
    Carried(Box<Expr>),
    /// A Boolean, a name, or the concrete value of a partition whatever its kind.
    Named(Box<Expr>, Shape),
    /// Texts one after another.
    Join(Vec<Expr>),
    /// Each condition, and the item that the list has if it holds.
    List(Vec<[Expr; 2]>),
}

impl Expr {
    pub fn constant(value: impl Into<Number>, span: Span) -> Expr {
        Expr { kind: ExprKind::Constant(value.into()), span }
    }

    /// It stands where its left side does.
    pub fn binary(operator: Operator, left: Expr, right: Expr) -> Expr {
        Expr { span: left.span, kind: ExprKind::Binary(operator, Box::new([left, right])) }
    }

    pub fn as_constant(&self) -> Option<Number> {
        if let ExprKind::Constant(value) = self.kind { Some(value) } else { None }
    }

    /// Itself and every expression inside it.
    pub fn parts(&self) -> impl Iterator<Item = &Expr> {
        let mut open = vec![self];
        std::iter::from_fn(move || {
            let expr = open.pop()?;
            match &expr.kind {
                ExprKind::Constant(_)
                | ExprKind::Param(_)
                | ExprKind::Variant(_)
                | ExprKind::Variable(_)
                | ExprKind::Text(_) => {}
                ExprKind::Attribute(inner, _)
                | ExprKind::Not(inner)
                | ExprKind::Negate(inner)
                | ExprKind::Abs(inner)
                | ExprKind::Carried(inner)
                | ExprKind::Named(inner, _)
                | ExprKind::Value(inner) => open.push(inner),
                ExprKind::Binary(_, both) => open.extend(both.iter().rev()),
                ExprKind::In(first, rest) => open.extend(rest.iter().rev().chain([&**first])),
                ExprKind::If(three) => open.extend(three.iter().rev()),
                ExprKind::Count(all) | ExprKind::Sum(all) | ExprKind::Join(all) => open.extend(all.iter().rev()),
                ExprKind::List(all) => open.extend(all.as_flattened().iter().rev()),
            }
            Some(expr)
        })
    }

    pub fn children_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            ExprKind::Constant(_)
            | ExprKind::Param(_)
            | ExprKind::Variant(_)
            | ExprKind::Variable(_)
            | ExprKind::Text(_) => vec![],
            ExprKind::Attribute(inner, _)
            | ExprKind::Not(inner)
            | ExprKind::Negate(inner)
            | ExprKind::Abs(inner)
            | ExprKind::Carried(inner)
            | ExprKind::Named(inner, _)
            | ExprKind::Value(inner) => vec![inner],
            ExprKind::Binary(_, both) => both.iter_mut().collect(),
            ExprKind::In(first, rest) => std::iter::once(&mut **first).chain(rest).collect(),
            ExprKind::If(three) => three.iter_mut().collect(),
            ExprKind::Count(all) | ExprKind::Sum(all) | ExprKind::Join(all) => all.iter_mut().collect(),
            ExprKind::List(all) => all.as_flattened_mut().iter_mut().collect(),
        }
    }

    pub(super) fn is_carried_itself(&self) -> bool {
        use ExprKind::{Carried, Join, List, Named, Text};
        matches!(self.kind, Text(_) | Carried(_) | Named(..) | Join(_) | List(_))
    }

    pub fn is_carried(&self) -> bool {
        self.parts().any(Expr::is_carried_itself)
    }

    /// Whether only a test knows its value: it is carried, or computed from concrete pool values.
    pub fn is_concrete(&self) -> bool {
        self.parts().any(|part| part.is_carried_itself() || matches!(part.kind, ExprKind::Value(_)))
    }

    /// The object whose attribute it is.
    pub fn object(&self) -> Option<&Expr> {
        if let ExprKind::Attribute(object, _) = &self.kind { Some(object) } else { None }
    }

    /// Puts these expressions in the place of their variables.
    pub fn substitute(&mut self, values: &[(VariableId, Expr)]) {
        if let ExprKind::Variable(variable) = self.kind {
            if let Some((_, value)) = values.iter().find(|(replaced, _)| *replaced == variable) {
                *self = value.clone();
            }
            return;
        }
        for child in self.children_mut() {
            child.substitute(values);
        }
    }

    pub fn reads_concrete_value(&self) -> bool {
        self.parts().any(|part| matches!(part.kind, ExprKind::Value(_)))
    }

    /// Whether it is a sum of multiples of the parts that `varies` picks, so that its mean follows from theirs.
    pub fn is_linear_in(&self, varies: &impl Fn(&Expr) -> bool) -> bool {
        let is_fixed = |part: &Expr| !part.parts().any(varies);
        match &self.kind {
            _ if varies(self) => true,
            ExprKind::Negate(inner) => inner.is_linear_in(varies),
            ExprKind::Sum(terms) => terms.iter().all(|term| term.is_linear_in(varies)),
            ExprKind::If(parts) => is_fixed(&parts[0]) && parts[1..].iter().all(|arm| arm.is_linear_in(varies)),
            ExprKind::Binary(Operator::Add | Operator::Subtract, both) => both.iter().all(|it| it.is_linear_in(varies)),
            ExprKind::Binary(Operator::Multiply, both) if is_fixed(&both[0]) => both[1].is_linear_in(varies),
            ExprKind::Binary(Operator::Multiply | Operator::Divide, both) if is_fixed(&both[1]) => {
                both[0].is_linear_in(varies)
            }
            _ => is_fixed(self),
        }
    }

    /// The variables that it may read, each with the place that reads it.
    pub fn reads<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (VariableId, Span)> + 'a {
        self.parts().flat_map(move |part| part.variables(model).iter().map(|&variable| (variable, part.span)))
    }

    /// The variables that it may stand for, if it is a variable or an attribute.
    pub fn variables<'a>(&'a self, model: &'a Model) -> &'a [VariableId] {
        match &self.kind {
            ExprKind::Variable(variable) => std::slice::from_ref(variable),
            ExprKind::Attribute(_, attribute) => &model.attributes[*attribute].variables,
            _ => &[],
        }
    }

    pub fn params(&self) -> impl Iterator<Item = ParamId> {
        self.parts().filter_map(|part| if let ExprKind::Param(param) = part.kind { Some(param) } else { None })
    }
}
