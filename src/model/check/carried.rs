//! Carried values: where they may be read, and what a System step may accept beside one exact value.

use super::names::Meaning;
use super::types::Type;
use super::{Checker, Concrete};
use crate::base::diagnostic::Diagnostic;
use crate::model::{Expr, ExprKind, Operator, Shape, Source, VariableId};
use crate::syntax::{self, Declaration, ExprKind as Written};

impl Checker<'_> {
    /// Reports anything carried in an expression that the chain must work out.
    pub(super) fn finite(&mut self, expr: Expr) -> Expr {
        let read = expr.parts().find(|part| matches!(part.kind, ExprKind::Carried(_)));
        let Some(part) = read.or_else(|| expr.parts().find(|part| part.is_carried_itself())) else { return expr };
        let text = self.source(part.span);
        let message =
            format!("`{text}` is carried, so no guard, weight, bound, condition or finite variable can read it");
        let mut error = Diagnostic::error(part.span, message);
        if let Some((variable, _)) = read.and_then(|read| read.reads(&self.model).next()) {
            error = error.related(self.model.variables[variable].span, "`text` and `number` are no part of a state");
        }
        self.report(error.help("use a finite type for what decides, such as `bool`, `0..9`, `low | high` or a pool"));
        Expr::constant(0, expr.span)
    }

    /// Checks what `read` reads as a place where `value(x)` may stand.
    pub(super) fn with_concrete<T>(&mut self, concrete: Concrete, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.concrete, concrete);
        let result = read(self);
        self.concrete = outer;
        result
    }

    /// What is assigned to this variable, or to this attribute of any object.
    pub(super) fn value_for(&mut self, variable: VariableId, written: &syntax::Expr) -> Expr {
        let wanted = self.variable_types[variable].clone();
        if !self.model.variables[variable].domain.is_carried() {
            return self.expect(written, &wanted);
        }
        let (value, found) = self.with_concrete(Concrete::Carried, |checker| checker.infer(written));
        let (value, found) = if wanted == Type::Text { self.as_text_if_mixed(value, found) } else { (value, found) };
        self.require(written.span, &found, &wanted);
        value
    }

    /// `value(x)` of a pool with numbers and text is a number, unless text is wanted.
    pub(super) fn as_text_if_mixed(&self, expr: Expr, found: Type) -> (Expr, Type) {
        match &expr.kind {
            ExprKind::Value(place) if place.variables(&self.model).iter().any(|&id| self.model.may_hold_text(id)) => {
                (self.as_item(expr, &found), Type::Text)
            }
            _ => (expr, found),
        }
    }

    /// A value of any type, as a part of a text or of a list.
    pub(super) fn as_item(&self, expr: Expr, found: &Type) -> Expr {
        let span = expr.span;
        let kind = match (expr.kind, found) {
            (ExprKind::Value(place), _) => {
                let shape = self.model.variables[place.variables(&self.model)[0]].domain.shape();
                ExprKind::Named(place, shape)
            }
            // Only a variable has a concrete value.
            (kind, Type::Symbol(..)) if !matches!(kind, ExprKind::Variable(_) | ExprKind::Attribute(..)) => {
                ExprKind::Named(Box::new(Expr { kind, span }), Shape::Symbol)
            }
            (kind, Type::Bool | Type::Symbol(..)) => ExprKind::Named(Box::new(Expr { kind, span }), found.shape()),
            (kind, _) => kind,
        };
        Expr { kind, span }
    }

    /// What a placeholder shows.
    pub(super) fn shown(&mut self, written: &syntax::Expr) -> Source {
        let (expr, found) = self.with_concrete(Concrete::Shown, |checker| checker.infer(written));
        if expr.is_carried() {
            Source::Concrete(expr, Shape::Carried)
        } else if expr.is_concrete() {
            Source::Concrete(expr, found.shape())
        } else {
            Source::Computed(expr, found.shape())
        }
    }

    /// A number that a step is judged by, which may be carried.
    pub(super) fn judged(&mut self, written: &syntax::Expr) -> Expr {
        self.with_concrete(Concrete::Shown, |checker| checker.operand(written, &Type::Number))
    }

    pub(super) fn near(&mut self, value: &syntax::Expr, tolerance: &syntax::Expr) -> Source {
        let relative = self.is_percentage(tolerance, 0);
        if !relative && self.adds_percentage(tolerance) {
            let error = Diagnostic::error(tolerance.span, "this tolerance is partly relative and partly absolute");
            self.report(error.help("say what the percentage is of, as in `± 0.1 + 2% * weight`"));
        }
        if let Written::Name(name) = &tolerance.kind {
            for other in self
                .overrides(name)
                .into_iter()
                .filter(|other| self.is_percentage(other, 1) != relative)
                .map(|other| other.span)
                .collect::<Vec<_>>()
            {
                let (kind, how) = if relative { ("relative", "with") } else { ("absolute", "without") };
                let error =
                    Diagnostic::error(other, format!("`{name}` is a tolerance that is {kind}, and this is not"));
                self.report(error.related(tolerance.span, "it is used here").help(format!("write it {how} `%`")));
            }
        }
        let value = self.judged(value);
        Source::Near { concrete: value.is_concrete(), value, tolerance: self.judged(tolerance), relative }
    }

    /// The values that profiles and settings give a param.
    fn overrides(&self, param: &str) -> Vec<&syntax::Expr> {
        let profiles = self.document.declarations().flat_map(|declaration| match declaration {
            Declaration::Profile(profile) => &profile.settings[..],
            _ => &[],
        });
        profiles.chain(&self.document.settings).filter(|one| one.name.text == param).map(|one| &one.value).collect()
    }

    /// Whether it is written with `%`, here or where its param is declared.
    fn is_percentage(&self, written: &syntax::Expr, followed: usize) -> bool {
        match &written.kind {
            Written::Number { percent, .. } => *percent,
            Written::If { then, otherwise, .. } => {
                self.is_percentage(then, followed) && self.is_percentage(otherwise, followed)
            }
            Written::Name(name) if followed < 8 && matches!(self.meaning(name), Some((Meaning::Param(_), _))) => {
                self.document.declarations().any(|declaration| {
                    matches!(declaration, Declaration::Param(param)
                        if param.name.text == *name && self.is_percentage(&param.value, followed + 1))
                })
            }
            _ => false,
        }
    }

    /// Whether a percentage stands in it that multiplies nothing.
    fn adds_percentage(&self, written: &syntax::Expr) -> bool {
        match &written.kind {
            Written::Binary(Operator::Add | Operator::Subtract, both) => both.iter().any(|it| self.adds_percentage(it)),
            Written::Call(_, arguments) => arguments.iter().any(|argument| self.adds_percentage(argument)),
            Written::If { then, otherwise, .. } => self.adds_percentage(then) || self.adds_percentage(otherwise),
            _ => self.is_percentage(written, 0),
        }
    }

    pub(super) fn capture(&mut self, placeholder: &str, written: &syntax::Expr) -> Option<Source> {
        if let Written::Name(name) = &written.kind
            && self.meaning(name).is_none()
            && self.model.variables.iter().all(|variable| variable.name != *name)
        {
            let error = Diagnostic::error(written.span, format!("there is no variable `{name}`"));
            let advice =
                format!("declare it: `local {name}: text`, or `data {name}: number` to keep it for the whole use");
            self.report(error.suggest(name, self.locals.names().chain(self.globals.names()), advice));
            return None;
        }
        let (target, holds) = self.target(written);
        if holds != Type::Unknown && !self.model.is_carried_place(&target) {
            let text = self.source(written.span);
            let error = Diagnostic::error(written.span, format!("`{text}` is finite, and the system may say anything"));
            let help = format!(
                "capture into a `text` or a `number`; or let the system choose, as in `{{{placeholder} from 1..9}}`"
            );
            self.report(error.help(help));
        }
        Some(Source::Into(target))
    }
}
