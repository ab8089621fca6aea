//! The templates that the page inserts and the language server completes.
//!
//! Most come from the table of keywords, which says how their holes are written. A template is offered only where each
//! of its holes has something to offer.

use std::sync::LazyLock;

use super::scope::{Scope, exits};
use crate::syntax::{Keyword, Place, Severity};

/// Where a template can be added.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    /// Outside any block.
    Top,
    /// Among the lines of a block of this kind.
    Entry(Keyword),
    /// At the head of a flow.
    Field,
    Statement,
    /// After a step, as its line with this keyword.
    Detail(Keyword),
    /// As a further part of a block of this kind.
    Part {
        block: Keyword,
        is_last: bool,
    },
    Extension,
}

#[derive(Clone, Copy, Debug)]
pub struct Template {
    pub id: &'static str,
    pub label: &'static str,
    /// The keyword that it starts with, if it is a template of one.
    pub keyword: Option<Keyword>,
    pub position: Position,
    /// Whether it gets a number among numbered statements.
    pub numbered: bool,
    pub text: &'static str,
}

/// In the order of the menus.
pub static TEMPLATES: LazyLock<Vec<Template>> = LazyLock::new(|| {
    let step = |id, label, text| Template { numbered: true, ..other(id, label, Position::Statement, text) };
    let mut all = vec![
        step("step", "Actor's step", "<actor>: [does something]"),
        step("system", "System's step", "System: [responds]"),
    ];
    for &keyword in Keyword::ALL {
        all.extend(others_before(keyword));
        all.extend(of_keyword(keyword));
    }
    all
});

fn of_keyword(keyword: Keyword) -> Option<Template> {
    let info = keyword.info();
    let position = match info.place {
        Place::Declaration { .. } => Position::Top,
        Place::Field => Position::Field,
        Place::Statement => Position::Statement,
        Place::Detail => Position::Detail(keyword),
        Place::Part(block) => Position::Part { block, is_last: keyword == Keyword::Else },
        Place::Extension => Position::Extension,
        // The exits share one template, and the page always shows the headings.
        Place::Exit { .. } | Place::Heading | Place::End => return None,
    };
    let own = other(info.spelling, info.label?, position, info.template);
    Some(Template { keyword: Some(keyword), numbered: info.numbered, ..own })
}

/// The templates that the table of keywords lacks, by the keyword that they come before in the menus.
fn others_before(keyword: Keyword) -> Vec<Template> {
    match keyword {
        Keyword::Else => {
            let position = Position::Part { block: Keyword::If, is_last: false };
            vec![other("else if", "Another condition", position, "else if [true]\n  System: [responds]")]
        }
        Keyword::State => vec![other("leave", "Way out", Position::Statement, "<exit>")],
        Keyword::UseCase => vec![
            other("partition", "Partition", Position::Entry(Keyword::Pool), "[+other]: [0]"),
            other("unique", "Text that never repeats", Position::Entry(Keyword::Pool), "[+fresh]: unique(\"[name-]\")"),
            other("pattern", "Text by a pattern", Position::Entry(Keyword::Pool), "[+coded]: pattern(\"[\\d{4}]\")"),
            other("setting", "Value of a param", Position::Entry(Keyword::Profile), "<param> = [50%]"),
            other("attribute", "Attribute", Position::Entry(Keyword::Class), "[+flag]: [bool] = [false]"),
            other("limit", "Setting", Position::Entry(Keyword::Workload), "[average 0s..5s]"),
        ],
        Keyword::Session => {
            let text = "use case [+New interrupt]\n  interrupts: [1%]\n\n  1. <actor>: [does something]\n  2. System: [responds]\nend";
            let interrupt = other("interrupt", "Use case that starts by itself", Position::Top, text);
            vec![Template { keyword: Some(Keyword::UseCase), ..interrupt }]
        }
        Keyword::Pool => {
            let text = "class [+Entry]: up to [3]\n  [+title]: [text]\nend";
            let collection = other("collection", "Objects that come and go", Position::Top, text);
            vec![Template { keyword: Some(Keyword::Class), ..collection }]
        }
        _ => vec![],
    }
}

fn other(id: &'static str, label: &'static str, position: Position, text: &'static str) -> Template {
    Template { id, label, keyword: None, position, numbered: false, text }
}

pub enum Piece {
    Text(&'static str),
    Free(String),
    /// It is never empty.
    Among(Vec<String>),
}

impl Piece {
    pub fn first_offer(&self) -> &str {
        match self {
            Piece::Text(text) => text,
            Piece::Free(text) => text,
            Piece::Among(all) => &all[0],
        }
    }
}

impl Template {
    /// Gives nothing where a hole has nothing to offer.
    pub fn pieces(&self, scope: &Scope) -> Option<Vec<Piece>> {
        if self.keyword.is_some_and(|keyword| !is_wanted(keyword, scope)) {
            return None;
        }
        let mut pieces = Vec::new();
        let mut rest = self.text;
        while let Some(open) = rest.find(['[', '<']) {
            let close = rest.find([']', '>'])?;
            let hole = &rest[open + 1..close];
            pieces.push(Piece::Text(&rest[..open]));
            if rest[open..].starts_with('<') {
                let offered = offers(hole, self.keyword, scope);
                if offered.is_empty() {
                    return None;
                }
                pieces.push(Piece::Among(offered));
            } else if let Some(name) = hole.strip_prefix('+') {
                pieces.push(Piece::Free(unused(name, scope)));
            } else {
                pieces.push(Piece::Free(hole.into()));
            }
            rest = &rest[close + 1..];
        }
        pieces.push(Piece::Text(rest));
        Some(pieces)
    }

    /// With the first thing that each hole offers.
    pub fn filled(&self, scope: &Scope) -> Option<String> {
        Some(self.pieces(scope)?.iter().map(Piece::first_offer).collect())
    }
}

/// Whether the model, or this flow, can have one more such line.
fn is_wanted(keyword: Keyword, scope: &Scope) -> bool {
    let in_session = scope.enclosing.contains(&Keyword::Session);
    let has = |field: Keyword| scope.fields.contains(&field);
    match keyword {
        _ if keyword.yields_to_actor() && scope.actors.iter().any(|actor| actor == keyword.spelling()) => false,
        Keyword::Session => !scope.has_session,
        Keyword::Input => !in_session,
        Keyword::Interrupts => !in_session && !has(keyword),
        Keyword::Priority => has(Keyword::Interrupts) && !has(keyword),
        Keyword::During => has(Keyword::Interrupts),
        _ => true,
    }
}

/// The worst first, so that one that is left as it was offered understates nothing.
pub(super) fn severities() -> Vec<String> {
    Severity::ALL.iter().map(|severity| severity.name().into()).collect()
}

fn offers(kind: &str, keyword: Option<Keyword>, scope: &Scope) -> Vec<String> {
    match kind {
        "actor" => scope.actors.clone(),
        "use case" if keyword == Some(Keyword::Workload) => scope.standalone.clone(),
        "use case" if keyword == Some(Keyword::During) => scope.others.clone(),
        "use case" if keyword == Some(Keyword::Parallel) => scope.lane_inclusions.clone(),
        "use case" => scope.inclusions.clone(),
        "severity" => severities(),
        "collection" => scope.typed.collections(),
        "object" => scope.typed.objects(),
        "requirement" => scope.requirements.clone(),
        "variable" => scope.variables.clone(),
        "param" => scope.params.clone(),
        "variation" => scope.variations.clone(),
        "variant" => scope.variants.clone(),
        "extension" => scope.extensions.clone(),
        "target" => scope.numbers.iter().map(|(number, _)| number).chain(&scope.states).cloned().collect(),
        "exit" => exits(&scope.enclosing).map(|keyword| keyword.spelling().into()).collect(),
        _ => vec![],
    }
}

/// The name itself, or with the first number that makes it new.
fn unused(name: &str, scope: &Scope) -> String {
    let mut candidates = (1..).map(|count| match count {
        1 if !name.ends_with('-') => name.into(),
        _ => format!("{name}{}{count}", if name.contains(' ') { " " } else { "" }),
    });
    candidates.find(|name: &String| !scope.taken.contains(&name.to_lowercase())).unwrap_or_default()
}
