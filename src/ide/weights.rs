//! Dragging a weight: which number it moves, and how the others of its choice make room.

use serde::Serialize;

use super::{At, EditError};
use crate::base::diagnostic::Span;
use crate::base::number;
use crate::syntax::{Declaration, Document, Keyword, LineKind, Patch, SourceRows};

/// A written number that can be dragged.
#[derive(Clone, Debug, Serialize)]
pub(super) struct WeightHandle {
    /// In percent, if it is written so.
    pub value: f64,
    pub max: f64,
    /// The param whose value it is, where the weight is only its name.
    pub param: Option<String>,
    #[serde(skip)]
    span: Span,
    #[serde(skip)]
    percent: bool,
}

fn literal(document: &Document, span: Span) -> Option<WeightHandle> {
    let text = document.sources.slice(span);
    let percent = text.ends_with('%');
    let value = number::to_f64(&number::parse(text)?) * if percent { 100.0 } else { 1.0 };
    let max = if percent { 100.0 } else { 10f64.powf(value.log10().floor().max(-1.0) + 1.0) };
    (value >= 0.0).then_some(WeightHandle { value, max: max.max(value), param: None, span, percent })
}

pub(super) fn handle(document: &Document, source: &SourceRows, row: usize) -> Option<WeightHandle> {
    let sets = source.rows[row].is(Keyword::Param) || source.rows[row].is_entry();
    let slot = source.slots(row).into_iter().find(|slot| slot.name == "weight" || sets && slot.name == "value")?;
    let name = Some(source.slice(slot.span)).filter(|name| !name.is_empty())?;
    literal(document, slot.span).or_else(|| {
        document.declarations().find_map(|declaration| match declaration {
            Declaration::Param(param) if param.name.text == name => {
                Some(WeightHandle { param: Some(name.into()), ..literal(document, param.value.span)? })
            }
            _ => None,
        })
    })
}

/// The rows whose weights share 100% with this one's, and whether something else takes what they leave.
fn rivals(source: &SourceRows, row: usize) -> (Vec<usize>, bool) {
    let rows = &source.rows;
    let this = &rows[row];
    let all: Vec<usize> = match (this.kind, this.parent) {
        (LineKind::Keyword(Keyword::Either), _) => {
            [row].into_iter().chain(source.children(row).filter(|&other| rows[other].divides)).collect()
        }
        (LineKind::Keyword(Keyword::Or), Some(block)) => return rivals(source, block),
        (LineKind::Entry | LineKind::Keyword(Keyword::Variant), Some(block)) => {
            source.children(block).filter(|&other| rows[other].kind == this.kind).collect()
        }
        (LineKind::Keyword(Keyword::Profile), _) => {
            source.declarations().filter(|&other| rows[other].kind == this.kind).collect()
        }
        _ => vec![],
    };
    // Guarded branches are not all enabled at once, so their total says nothing.
    if all.iter().any(|&other| !source.value(other, "guard").is_empty()) {
        return (vec![], true);
    }
    let (rest, weighted): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|&other| source.value(other, "weight").is_empty());
    (weighted, !rest.is_empty() && !this.is(Keyword::Profile))
}

pub(super) fn drag(document: &Document, source: &SourceRows, (_, row): At, value: f64) -> Result<Document, EditError> {
    let dragged =
        handle(document, source, row).filter(|_| (0.0..1e15).contains(&value)).ok_or(EditError::NotDraggable)?;
    let value = if dragged.percent { value.min(100.0) } else { value };
    let mut patches = vec![(dragged.span, written(value, dragged.percent))];
    let (rivals, has_rest) = rivals(source, row);
    let others = rivals.iter().filter(|&&other| other != row).map(|&other| handle(document, source, other));
    let others: Vec<WeightHandle> = others.collect::<Option<_>>().unwrap_or_default();
    let total: f64 = others.iter().map(|other| other.value).sum();
    let left = 100.0 - value;
    if dragged.percent && others.iter().all(|other| other.percent) && (!has_rest || total > left) {
        patches.extend(share_out(&others, left));
    }
    Ok(document.patched(&patches))
}

/// Scales percentages so that they total `left`.
fn share_out(weights: &[WeightHandle], left: f64) -> Vec<Patch> {
    // A param may serve other choices too, so only the numbers written here make room.
    let (literals, params): (Vec<_>, Vec<_>) = weights.iter().partition(|weight| weight.param.is_none());
    let room = (left - params.iter().map(|weight| weight.value).sum::<f64>()).max(0.0);
    let total: f64 = literals.iter().map(|weight| weight.value).sum();
    let mut patches = Vec::new();
    let mut given = 0.0;
    let mut cumulative = 0.0;
    for (index, weight) in literals.iter().enumerate() {
        // Rounding the running total keeps the sum exact.
        cumulative += if total > 0.0 { weight.value / total } else { 1.0 / literals.len() as f64 };
        let upto =
            if index + 1 == literals.len() { room } else { ((room * cumulative * 100.0).round() / 100.0).min(room) };
        patches.push((weight.span, written(upto - given, true)));
        given = upto;
    }
    patches
}

fn written(value: f64, percent: bool) -> String {
    format!("{}{}", (value * 1e9).round() / 1e9, if percent { "%" } else { "" })
}
