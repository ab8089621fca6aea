//! Finds the values in an event's name. One that is free text may hold the very words that follow it.

use super::log::gaps;
use crate::base::ids::{TiVec, ti_vec};
use crate::model::{Domain, Expr, ExprKind, Model, Shape, Source, Statement, StepId, Values};

pub(super) struct Template {
    /// The text around the placeholders.
    pub parts: Vec<String>,
    /// The place of the first that shows free text.
    pub free_text: Option<usize>,
}

impl Template {
    pub(super) fn values<'t>(&self, name: &'t str) -> Option<Vec<&'t str>> {
        let plain = gaps(&self.parts, name)?;
        Some(self.free_text.and_then(|free| self.around(free, name)).unwrap_or(plain))
    }

    /// Reads inward from both ends, so that what is left over is the free text. A value in quotes is never cut.
    fn around<'t>(&self, free: usize, name: &'t str) -> Option<Vec<&'t str>> {
        let [first, between @ .., last] = &self.parts[..] else { return None };
        let mut rest = name.strip_prefix(first)?.strip_suffix(last)?;
        let (mut values, mut between) = (Vec::new(), between.iter());
        while let Some(part) = between.clone().next() {
            let quoted = quoted_length(rest);
            if values.len() == free && quoted.is_none() {
                break;
            }
            let from = quoted.unwrap_or(0);
            let end = from + rest[from..].find(part)?;
            values.push(&rest[..end]);
            rest = &rest[end + part.len()..];
            between.next();
        }
        let place = values.len();
        for part in between.rev() {
            let (before, value) = rest.rsplit_once(part)?;
            values.insert(place, value);
            rest = before;
        }
        values.insert(place, rest);
        Some(values)
    }
}

/// Of the quoted text that this begins with.
fn quoted_length(text: &str) -> Option<usize> {
    let mut texts = serde_json::Deserializer::from_str(text).into_iter::<String>();
    (text.starts_with('"') && texts.next()?.is_ok()).then(|| texts.byte_offset())
}

pub(super) fn free_text_places(model: &Model) -> TiVec<StepId, Option<usize>> {
    let is_text = |part: &Expr| {
        matches!(part.kind, ExprKind::Text(_) | ExprKind::Named(..) | ExprKind::List(_))
            || part.variables(model).iter().any(|&variable| matches!(model.variables[variable].domain, Domain::Text))
    };
    let is_made_up = |values: &Values| !matches!(values, Values::Listed(_)) && values.kinds().1;
    let mut places: TiVec<StepId, Option<usize>> = ti_vec![None; model.steps.len()];
    for step in model.statements().filter_map(Statement::step) {
        let mut placeholders = step.placeholders.iter().zip(&model.steps[step.kind].parameters);
        let place = placeholders.position(|(placeholder, (_, pool))| match &placeholder.source {
            Source::Concrete(expr, Shape::Carried) | Source::Into(expr) => expr.parts().any(is_text),
            _ => pool.is_some_and(|pool| model.pools[pool].partitions.iter().any(|one| is_made_up(&one.values))),
        });
        places[step.kind] = places[step.kind].or(place);
    }
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn free_text_may_hold_the_words_that_follow_it() {
        let parts = ["shows ", ", ", ", ", ", ", ""].map(String::from).to_vec();
        let template = Template { parts, free_text: Some(1) };
        for values in [["7", "Crash, again", "open", "ann"], ["7", r#""a\", b""#, r#""c, d""#, r#""e, f""#]] {
            assert_eq!(template.values(&format!("shows {}", values.join(", "))).unwrap(), values);
        }
    }
}
