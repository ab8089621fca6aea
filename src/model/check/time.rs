//! What a step takes and costs.

use super::types::Type;
use super::{Checker, Concrete};
use crate::base::diagnostic::Diagnostic;
use crate::model::{Expr, ExprKind};
use crate::syntax;

impl Checker<'_> {
    /// No state holds a concrete value, so the figures can know a time that reads one only by its mean.
    pub(super) fn time(&mut self, written: &syntax::Expr) -> Expr {
        let time = self.with_concrete(Concrete::Shown, |checker| checker.expect(written, &Type::Number));
        let is_concrete = |part: &Expr| matches!(part.kind, ExprKind::Value(_));
        let has_text = |part: &&Expr| match &part.kind {
            ExprKind::Value(place) => place.reads(&self.model).any(|(id, _)| self.model.may_hold_text(id)),
            _ => false,
        };
        if let Some(part) = time.parts().find(has_text) {
            let error = Diagnostic::error(part.span, "this can be text or null, which is no time");
            self.report(error.help("draw the time from a pool that holds only numbers"));
        } else if !time.is_linear_in(&is_concrete) {
            let error = Diagnostic::error(time.span, "the mean of this time does not follow from that of its values");
            self.report(error.help("only add values and scale them, as in `10s + value(x) * 1min`"));
        }
        time
    }
}
