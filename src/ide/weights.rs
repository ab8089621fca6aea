//! Dragging a weight: which number it moves, and how the others of its choice make room.

use serde::Serialize;

use super::{At, patch};
use crate::base::diagnostic::Span;
use crate::base::number;
use crate::syntax::{Declaration, Document, SourceRows};

/// A written number that can be dragged.
#[derive(Clone, Debug, Serialize)]
pub struct WeightHandle {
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

pub fn handle(document: &Document, outline: &SourceRows, row: usize) -> Option<WeightHandle> {
    let sets = matches!(outline.rows[row].keyword, "param" | "entry");
    let slot = outline.slots(row).into_iter().find(|slot| slot.name == "weight" || sets && slot.name == "value")?;
    let name = Some(outline.slice(slot.span)).filter(|name| !name.is_empty())?;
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
fn rivals(outline: &SourceRows, row: usize) -> (Vec<usize>, bool) {
    let (rows, this) = (&outline.rows, &outline.rows[row]);
    let all: Vec<usize> = match (this.keyword, this.parent) {
        ("either", _) => [row].into_iter().chain(outline.children(row).filter(|&other| rows[other].divides)).collect(),
        ("or", Some(block)) => return rivals(outline, block),
        ("entry" | "variant", Some(block)) => {
            outline.children(block).filter(|&other| rows[other].keyword == this.keyword).collect()
        }
        ("profile", _) => outline.declarations().filter(|&other| rows[other].keyword == "profile").collect(),
        _ => vec![],
    };
    // Guarded branches are not all enabled at once, so their total says nothing.
    if all.iter().any(|&other| !outline.value(other, "guard").is_empty()) {
        return (vec![], true);
    }
    let (rest, weighted): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|&other| outline.value(other, "weight").is_empty());
    (weighted, !rest.is_empty() && this.keyword != "profile")
}

pub fn drag(document: &Document, outline: &SourceRows, (_, row): At, value: f64) -> Result<Document, String> {
    let handle = handle(document, outline, row)
        .filter(|_| (0.0..1e15).contains(&value))
        .ok_or("this weight cannot be dragged")?;
    let written =
        |value: f64, percent: bool| format!("{}{}", (value * 1e9).round() / 1e9, if percent { "%" } else { "" });
    let value = if handle.percent { value.min(100.0) } else { value };
    let mut patches = vec![(handle.span, written(value, handle.percent))];
    let (rivals, has_rest) = rivals(outline, row);
    let others = rivals.iter().filter(|&&other| other != row).map(|&other| self::handle(document, outline, other));
    let others: Vec<WeightHandle> = others.collect::<Option<_>>().unwrap_or_default();
    let (total, left): (f64, _) = (others.iter().map(|other| other.value).sum(), 100.0 - value);
    if handle.percent && others.iter().all(|other| other.percent) && (!has_rest || total > left) {
        // A param may serve other choices too, so only the numbers written here make room.
        let (own, named): (Vec<_>, Vec<_>) = others.iter().partition(|other| other.param.is_none());
        let room = (left - named.iter().map(|other| other.value).sum::<f64>()).max(0.0);
        let (whole, mut given, mut seen): (f64, _, _) = (own.iter().map(|other| other.value).sum(), 0.0, 0.0);
        for (index, other) in own.iter().enumerate() {
            // Rounding the running total keeps the sum exact.
            seen += if whole > 0.0 { other.value / whole } else { 1.0 / own.len() as f64 };
            let upto = if index + 1 == own.len() { room } else { ((room * seen * 100.0).round() / 100.0).min(room) };
            patches.push((other.span, written(upto - given, true)));
            given = upto;
        }
    }
    Ok(patch::apply(document, patches))
}
