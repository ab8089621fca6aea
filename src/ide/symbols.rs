//! A file's outline: its declarations, numbered statements, lanes, states and extensions, as a tree.

use super::placement::is_lane;
use crate::base::diagnostic::Span;
use crate::syntax::{Document, Keyword, LineKind, Row, SourceRows};

pub struct Symbol {
    pub name: String,
    /// Its keyword, where the name does not show it.
    pub detail: &'static str,
    pub kind: SymbolKind,
    /// Its first line.
    pub line: Span,
    /// With all that stands under it.
    pub whole: Span,
    pub children: Vec<Symbol>,
}

/// Symbols of one kind share an icon.
#[derive(Clone, Copy, Debug)]
pub enum SymbolKind {
    Model,
    Class,
    Extension,
    Flow,
    Variable,
    Param,
    Enumeration,
    Entry,
    Label,
    Configuration,
    Statement,
}

pub fn symbols(document: &Document, file: u32) -> Vec<Symbol> {
    let source = SourceRows::new(document, file);
    source.declarations().flat_map(|row| symbols_of(&source, row)).collect()
}

/// A row's symbol. A row that is none passes on those inside it.
fn symbols_of(source: &SourceRows, index: usize) -> Vec<Symbol> {
    let row = &source.rows[index];
    let children = source.children(index).flat_map(|child| symbols_of(source, child)).collect();
    let Some(kind) = kind_of(row).or(is_lane(source, index).then_some(SymbolKind::Statement)) else { return children };
    let line = source.lines[row.line].code;
    let name = source.value(index, "name");
    let is_named = !name.is_empty() && row.number.is_none() && !row.divides;
    let detail = match row.keyword() {
        Some(Keyword::UseCase) if source.has_field(index, Keyword::Interrupts) => "interrupt",
        _ if is_lane(source, index) => "lane",
        Some(keyword) if is_named || keyword == Keyword::UseCase => keyword.spelling(),
        _ => "",
    };
    let name = if is_named { name } else { source.slice(line) };
    let whole = line.to(source.lines[source.rows[row.next - 1].line].code);
    vec![Symbol { name: name.into(), detail, kind, line, whole, children }]
}

fn kind_of(row: &Row) -> Option<SymbolKind> {
    Some(match row.keyword() {
        Some(Keyword::Model) => SymbolKind::Model,
        Some(Keyword::Class | Keyword::Actor) => SymbolKind::Class,
        Some(Keyword::Extension) => SymbolKind::Extension,
        Some(Keyword::UseCase | Keyword::Session) => SymbolKind::Flow,
        Some(Keyword::Data | Keyword::Input | Keyword::Local) => SymbolKind::Variable,
        Some(Keyword::Param) => SymbolKind::Param,
        Some(Keyword::Pool | Keyword::Variation) => SymbolKind::Enumeration,
        Some(Keyword::Requirement | Keyword::State) => SymbolKind::Label,
        Some(Keyword::Profile | Keyword::Product | Keyword::Workload) => SymbolKind::Configuration,
        _ if row.kind == LineKind::Entry => SymbolKind::Entry,
        _ if row.number.is_some() || row.is(Keyword::Parallel) => SymbolKind::Statement,
        _ => return None,
    })
}
