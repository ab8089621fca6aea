//! A step's text as it is stored: placeholders are `{name}`, and literal braces are doubled.

/// A part of a step's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'t> {
    /// As a reader should see it, with braces single.
    Text(&'t str),
    Placeholder(&'t str),
}

/// Cuts a step's text at its placeholders.
pub fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let (piece, length) = first_piece(text);
        text = &text[length..];
        Some(piece)
    })
}

/// With the number of bytes that it takes up. A brace that opens no placeholder is text.
fn first_piece(text: &str) -> (Piece<'_>, usize) {
    match text.bytes().position(|byte| matches!(byte, b'{' | b'}')) {
        None => (Piece::Text(text), text.len()),
        Some(0) if text.starts_with("{{") || text.starts_with("}}") => (Piece::Text(&text[..1]), 2),
        Some(0) => match text.find('}') {
            Some(end) if end > 0 => (Piece::Placeholder(&text[1..end]), end + 1),
            _ => (Piece::Text(&text[..1]), 1),
        },
        Some(brace) => (Piece::Text(&text[..brace]), brace),
    }
}

/// The names of the placeholders in a step's text.
pub fn placeholders(text: &str) -> impl Iterator<Item = &str> {
    pieces(text).filter_map(|piece| if let Piece::Placeholder(name) = piece { Some(name) } else { None })
}
