//! The answers to a client's questions about one text, in the protocol's terms.

use std::collections::HashMap;

use gen_lsp_types::{
    CompletionItem, CompletionItemKind, DocumentSymbol, Hover, InlayHint, InsertTextFormat, Location, MarkupContent,
    MarkupKind, Range, SymbolKind, TextEdit, Uri, WorkspaceEdit,
};

use super::buffers::Parsed;
use super::params::{Client, Params};
use super::positions::{offset, position, range};
use crate::base::diagnostic::Span;
use crate::ide::EditError;
use crate::ide::completion::{Completion, complete};
use crate::ide::live::Note;
use crate::ide::navigation::{self, Mentions};
use crate::ide::symbols::{self, Symbol};
use crate::ide::templates::Piece;
use crate::syntax::{self, Document};

pub(super) struct Query<'q> {
    pub model: &'q Parsed,
    pub file: u32,
    pub params: &'q Params,
    pub notes: &'q [Note],
    pub client: Client,
}

impl Query<'_> {
    fn document(&self) -> &Document {
        &self.model.document
    }

    fn offset(&self) -> u32 {
        offset(self.document(), self.file, self.params.position)
    }

    fn uri(&self, span: Span) -> Uri {
        self.model.uris[span.file as usize].as_str().into()
    }

    fn edit(&self, span: Span, new_text: String) -> TextEdit {
        TextEdit { range: range(self.document(), span), new_text }
    }

    pub(super) fn completion(&self) -> Vec<CompletionItem> {
        let after_space = self.params.context.trigger_character == " ";
        let found = complete(self.document(), self.file, self.offset(), after_space);
        found.into_iter().map(|completion| self.completion_item(completion)).collect()
    }

    fn completion_item(&self, Completion { label, detail, replaces, template }: Completion) -> CompletionItem {
        let (text, insert_text_format) = match &template {
            Some(pieces) if self.client.takes_snippets => (snippet(pieces), Some(InsertTextFormat::Snippet)),
            Some(pieces) => (pieces.iter().map(Piece::first_offer).collect(), Some(InsertTextFormat::PlainText)),
            None => (label.clone(), None),
        };
        CompletionItem {
            label,
            detail: Some(detail),
            kind: Some(if template.is_some() { CompletionItemKind::Snippet } else { CompletionItemKind::Value }),
            text_edit: Some(self.edit(replaces, text).into()),
            insert_text_format,
            ..Default::default()
        }
    }

    /// It is plain text, as a model's is.
    pub(super) fn hover(&self) -> Option<Hover> {
        let value = navigation::hover(self.document(), self.file, self.offset(), self.notes)?;
        Some(Hover { contents: MarkupContent { kind: MarkupKind::PlainText, value }.into(), range: None })
    }

    pub(super) fn hints(&self) -> Vec<InlayHint> {
        let start = offset(self.document(), self.file, self.params.range.start);
        let end = offset(self.document(), self.file, self.params.range.end);
        let hint = |note: &Note| InlayHint {
            position: position(self.document(), self.file, note.span.end),
            label: format!("→ {}", note.short).into(),
            tooltip: Some(note.long.as_str().into()),
            padding_left: Some(true),
            padding_right: None,
            kind: None,
            text_edits: None,
            data: None,
        };
        navigation::hints(self.notes, Span { file: self.file, start, end }).map(hint).collect()
    }

    pub(super) fn definition(&self) -> Vec<Location> {
        self.locations(Mentions::Declarations)
    }

    pub(super) fn references(&self) -> Vec<Location> {
        let with_declaration = self.params.context.include_declaration.unwrap_or(true);
        self.locations(if with_declaration { Mentions::All } else { Mentions::Uses })
    }

    fn locations(&self, wanted: Mentions) -> Vec<Location> {
        let spans = navigation::mentions(self.document(), self.file, self.offset(), wanted);
        spans.into_iter().map(|span| Location { uri: self.uri(span), range: range(self.document(), span) }).collect()
    }

    pub(super) fn prepare_rename(&self) -> Option<Range> {
        navigation::renameable(self.document(), self.file, self.offset()).map(|span| range(self.document(), span))
    }

    pub(super) fn rename(&self) -> Result<WorkspaceEdit, EditError> {
        let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
        for (span, text) in navigation::rename(self.document(), self.file, self.offset(), &self.params.new_name)? {
            changes.entry(self.uri(span)).or_default().push(self.edit(span, text));
        }
        Ok(WorkspaceEdit { changes: Some(changes), ..Default::default() })
    }

    pub(super) fn symbols(&self) -> Vec<DocumentSymbol> {
        symbols::symbols(self.document(), self.file).into_iter().map(|symbol| self.symbol(symbol)).collect()
    }

    #[expect(deprecated, reason = "the type has no default, so its field `deprecated` must be named")]
    fn symbol(&self, symbol: Symbol) -> DocumentSymbol {
        DocumentSymbol {
            name: symbol.name,
            detail: Some(symbol.detail.into()),
            kind: symbol_kind(symbol.kind),
            range: range(self.document(), symbol.whole),
            selection_range: range(self.document(), symbol.line),
            children: Some(symbol.children.into_iter().map(|child| self.symbol(child)).collect()),
            tags: None,
            deprecated: None,
        }
    }

    /// A text with a syntax error is left alone.
    pub(super) fn formatting(&self) -> Option<Vec<TextEdit>> {
        let old = self.document().sources.text(self.file);
        let new = syntax::format_file(self.document(), self.file).ok()?;
        let whole = Span { file: self.file, start: 0, end: old.len() as u32 };
        Some(if old == new { vec![] } else { vec![self.edit(whole, new)] })
    }
}

fn symbol_kind(kind: symbols::SymbolKind) -> SymbolKind {
    match kind {
        symbols::SymbolKind::Model => SymbolKind::Module,
        symbols::SymbolKind::Class => SymbolKind::Class,
        symbols::SymbolKind::Extension => SymbolKind::Event,
        symbols::SymbolKind::Flow => SymbolKind::Function,
        symbols::SymbolKind::Variable => SymbolKind::Variable,
        symbols::SymbolKind::Param => SymbolKind::Constant,
        symbols::SymbolKind::Enumeration => SymbolKind::Enum,
        symbols::SymbolKind::Entry => SymbolKind::EnumMember,
        symbols::SymbolKind::Label => SymbolKind::Key,
        symbols::SymbolKind::Configuration => SymbolKind::Object,
        symbols::SymbolKind::Statement => SymbolKind::String,
    }
}

/// A template in the protocol's syntax for snippets, with a tab stop at each hole.
fn snippet(pieces: &[Piece]) -> String {
    let mut snippet = String::new();
    let mut stop = 0;
    for piece in pieces {
        match piece {
            Piece::Text(text) => snippet += text,
            Piece::Free(text) => {
                stop += 1;
                snippet += &format!("${{{stop}:{}}}", escaped(text, "$}\\"));
            }
            Piece::Among(all) => {
                stop += 1;
                let choices: Vec<_> = all.iter().map(|choice| escaped(choice, ",|\\")).collect();
                snippet += &format!("${{{stop}|{}|}}", choices.join(","));
            }
        }
    }
    snippet
}

fn escaped(text: &str, special: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if special.contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
