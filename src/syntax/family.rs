//! The declarations of a product line.

use super::cursor::{Cursor, Parsed};
use super::{Declaration, Name, Rule, Variation};
use crate::base::diagnostic::{Diagnostic, Span};

pub(super) fn variation(mut cursor: Cursor) -> Parsed<Declaration> {
    let name = cursor.identifier("the variation's name")?;
    let start = cursor.span();
    let (least, most) = cardinality(&mut cursor)?;
    let range = cursor.since(start);
    cursor.expect_sign(":")?;
    let variants = variants(cursor)?;
    let most = most.unwrap_or(variants.len()).min(variants.len());
    if least > most {
        let error =
            Diagnostic::error(range, format!("no product can take this many of the {} variants", variants.len()));
        return Err(error.help("write the least and the most that a product takes, as in `1..2`"));
    }
    Ok(Declaration::Variation(Variation { name, takes: (least, most), variants }))
}

/// The least and the most variants that a product takes. With `1..n` or `1..*` there is no most.
fn cardinality(cursor: &mut Cursor) -> Parsed<(usize, Option<usize>)> {
    if cursor.rest().starts_with(':') {
        return Ok((1, Some(1)));
    }
    let least = whole(cursor)?;
    if !cursor.sign("..") {
        Ok((least, Some(least)))
    } else if cursor.keyword("n") || cursor.sign("*") {
        Ok((least, None))
    } else {
        Ok((least, Some(whole(cursor)?)))
    }
}

pub(super) fn rule(mut cursor: Cursor, span: Span) -> Parsed<Declaration> {
    let left = cursor.identifier("a variant or a variation")?;
    let excludes = cursor.keyword("excludes");
    if !excludes && !cursor.keyword("requires") {
        return Err(cursor.expected("`requires` or `excludes`"));
    }
    let right = cursor.identifier("a variant or a variation")?;
    cursor.finish().map(|()| Declaration::Rule(Rule { span, left, excludes, right }))
}

pub(super) fn product(mut cursor: Cursor) -> Parsed<Declaration> {
    let missing =
        Diagnostic::error(cursor.span(), "this product has no colon").help("write `product Name: variant, variant`");
    let name = cursor.before_colon().ok_or(missing)?.name("the product's name")?;
    Ok(Declaration::Product { name, variants: if cursor.is_done() { vec![] } else { variants(cursor)? } })
}

fn variants(mut cursor: Cursor) -> Parsed<Vec<Name>> {
    let variants = cursor.list(|cursor| cursor.identifier("a variant"))?;
    cursor.finish().map(|()| variants)
}

fn whole(cursor: &mut Cursor) -> Parsed<usize> {
    let missing = cursor.expected("`:` or a range such as `1..2`");
    let number = cursor.number().transpose()?.filter(|(number, _)| number.is_integer());
    number.and_then(|(number, _)| number.to_integer().try_into().ok()).ok_or(missing)
}
