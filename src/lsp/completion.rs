//! What can be typed next: the editor's templates at the start of a line, and the names that are valid further on.

use serde_json::{Value, json};

use super::features::Query;
use super::positions::range;
use crate::base::diagnostic::Span;
use crate::ide::scope::Scope;
use crate::ide::templates::{Piece, Place, TEMPLATES, Template};
use crate::syntax::SourceRows;

/// The protocol's `CompletionItemKind`s.
const VALUE: u8 = 12;
const SNIPPET: u8 = 15;

pub fn complete(query: &Query) -> Value {
    let (outline, at) = (SourceRows::new(query.document(), query.file), query.offset());
    let since = |start: u32| Span { file: query.file, start: start.min(at), end: at };
    let line = outline
        .lines
        .get(outline.line_of(at))
        .filter(|line| at < line.span.end || !outline.text.ends_with(['\n', '\r']));
    if line.and_then(|line| line.comment).is_some_and(|comment| comment.start < at) {
        return json!([]);
    }
    let row = line.and_then(|_| outline.row_at(outline.line_of(at)));
    // The block is that of the row above, since a half-typed row may have been misread.
    let above =
        outline.rows.partition_point(|other| other.span.start < line.map_or(at, |line| line.span.start)).checked_sub(1);
    let holder = above.and_then(|above| match &outline.rows[above] {
        last if last.opens() || last.divides => Some(above),
        last if last.keyword == "end" => outline.rows[last.parent?].parent,
        last => last.parent,
    });
    let scope = Scope::new(query.document(), holder.map(|row| (query.file, row)));
    let typed = outline.slice(since(row.map_or(at, |row| outline.rows[row].span.start)));
    let item = |label: &str, detail: &str, kind: u8, replaces: &str, text: &str| {
        let edit = json!({"range": range(query.document(), since(at - replaces.len() as u32)), "newText": text});
        json!({"label": label, "detail": detail, "kind": kind, "textEdit": edit})
    };
    let values = |all: &[String], replaces: &str| {
        all.iter().map(|value| item(value, "", VALUE, replaces, value)).collect::<Vec<_>>()
    };
    let word = &typed[typed.trim_end_matches(unicode_ident::is_xid_continue).len()..];
    let (keyword, rest) = typed.split_once(' ').map_or(("", ""), |(keyword, rest)| (keyword, rest.trim_start()));
    let is_step = row.is_some_and(|row| outline.rows[row].keyword == "step") && typed.contains(':');
    let brace = typed.rsplit_once('{').map(|(_, inside)| inside).filter(|inside| !inside.contains('}'));
    let block = holder.map_or("", |row| outline.rows[outline.root(row)].keyword);
    let items = match keyword.to_ascii_lowercase().as_str() {
        _ if is_step => match brace {
            Some(inside) if inside == word => values(&scope.placeholders(), word),
            Some(inside) if inside[..inside.len() - word.len()].trim_end().ends_with(" from") => {
                values(&scope.types, word)
            }
            Some(_) => values(&scope.words, word),
            None => vec![],
        },
        "do" | "try" | "workload" | "setup" => {
            values(&scope.use_cases, rest.rsplit(',').next().unwrap_or(rest).trim_start())
        }
        "goto" => {
            let numbers = scope.numbers.iter().map(|(number, text)| item(number, text, VALUE, rest, number));
            numbers.chain(values(&scope.states, rest)).collect()
        }
        "covers" => values(&scope.requirements, rest.rsplit([',', ' ']).next().unwrap_or(rest)),
        "vary" => values(&scope.variations, word),
        "variant" if rest == word => values(&scope.variants, word),
        "extension" if !rest.contains(' ') => values(&scope.extensions, rest),
        "set" if !rest.contains('=') => values(&scope.variables, word),
        "system" if rest.starts_with("to ") => values(&scope.actors[..scope.actors.len() - 2], &rest[3..]),
        "data" | "local" if rest.contains(':') && !rest.contains('=') => {
            values(&[&scope.types[..], &["bool".into()]].concat(), word)
        }
        "either" | "or" | "maybe" | "variant" | "extension" if rest.contains(':') => vec![],
        "either" | "or" | "maybe" | "variant" | "extension" | "if" | "else" | "set" | "invariant" | "rule"
        | "precondition:" | "postcondition:" => values(&scope.words, word),
        _ if typed.contains('=') => values(&scope.words, word),
        // Every space of the indentation would otherwise open the list.
        _ if typed.contains(':') || query.params["context"]["triggerCharacter"] == " " => vec![],
        _ => {
            let in_flow = matches!(block, "use" | "session");
            let inside = |keyword| {
                holder
                    .into_iter()
                    .flat_map(|row| outline.upward(row))
                    .find(|&row| outline.rows[row].opens())
                    .is_some_and(|row| outline.rows[row].keyword == keyword)
            };
            let fits = |template: &&Template| match template.place {
                Place::Top => holder.is_none(),
                Place::Entry(keyword) => block == keyword,
                Place::Field | Place::Extension => in_flow && inside(block),
                Place::Statement => in_flow,
                Place::Detail(_) => {
                    in_flow
                        && above.is_some_and(|row| {
                            matches!(outline.rows[row].keyword, "step" | "set" | "covers")
                                || outline.rows[row].is_detail()
                        })
                }
                Place::Part(keyword, _) => inside(keyword),
            };
            let templates = TEMPLATES.iter().filter(fits).filter_map(|template| {
                let text = if query.snippets { snippet(template.pieces(&scope)?) } else { template.filled(&scope)? };
                let mut item = item(template.id, template.label, SNIPPET, typed, &text);
                item["insertTextFormat"] = (1 + u8::from(query.snippets)).into();
                Some(item)
            });
            let actors = scope.actors.iter().map(|actor| format!("{actor}: "));
            let heads =
                ["goal: ", "trigger: ", "precondition: ", "postcondition: "].into_iter().filter(|_| inside("use"));
            let words =
                heads.chain(Scope::leaves(scope.in_loop, scope.in_extension).into_iter().map(|(keyword, _)| keyword));
            let words: Vec<String> =
                actors.chain(words.map(String::from)).filter(|_| in_flow).chain(holder.map(|_| "end".into())).collect();
            templates.chain(values(&words, typed)).collect()
        }
    };
    items.into()
}

fn snippet(pieces: Vec<Piece>) -> String {
    let escaped = |text: &str, special: &str| {
        text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect::<String>()
    };
    let mut hole = 0;
    let write = |piece: Piece| {
        hole += usize::from(!matches!(piece, Piece::Text(_)));
        match piece {
            Piece::Text(text) => text.into(),
            Piece::Free(text) => format!("${{{hole}:{}}}", escaped(&text, "$}\\")),
            Piece::Among(all) => {
                format!("${{{hole}|{}|}}", all.iter().map(|one| escaped(one, ",|\\")).collect::<Vec<_>>().join(","))
            }
        }
    };
    pieces.into_iter().map(write).collect()
}
