//! The answers to a client's questions about one text.

use serde_json::{Map, Value, json};

use super::buffers::Parsed;
use super::positions::{offset, position, range};
use crate::base::diagnostic::Span;
use crate::ide::live::Note;
use crate::ide::names::{Kind, Names};
use crate::syntax::{self, Declaration, Document, SourceRows};

pub struct Query<'q> {
    pub model: &'q Parsed,
    pub file: u32,
    pub params: &'q Value,
    pub notes: &'q [Note],
    pub snippets: bool,
}

impl Query<'_> {
    pub fn document(&self) -> &Document {
        &self.model.document
    }

    pub fn offset(&self) -> u32 {
        offset(self.document(), self.file, &self.params["position"])
    }

    fn location(&self, span: Span) -> Value {
        json!({"uri": self.model.uris[span.file as usize], "range": range(self.document(), span)})
    }

    /// The figures of the line, after the declaration of the name under the pointer. It is plain text, as a model's is.
    pub fn hover(&self) -> Option<Value> {
        let (document, at) = (self.document(), self.offset());
        let line_of = |span: Span| {
            let lines = &document.files[span.file as usize].lines;
            lines.get(lines.partition_point(|line| line.span.end <= span.start)).map(|line| line.code)
        };
        let here = line_of(Span { file: self.file, start: at, end: at })
            .or(document.files[self.file as usize].lines.last().map(|line| line.code))?;
        let names = Names::new(document);
        let mention = names.at(self.file, at).filter(|mention| mention.kind != Kind::Actor);
        let declared = mention.and_then(|one| names.like(one).into_iter().find(|other| other.declares));
        let declared = declared.and_then(|mention| line_of(mention.span)).filter(|line| *line != here);
        let notes = |line: Span| {
            self.notes.iter().filter(move |note| line_of(note.span) == Some(line)).map(|note| note.long.as_str())
        };
        let elsewhere =
            declared.into_iter().flat_map(|line| [document.sources.slice(line)].into_iter().chain(notes(line)));
        let parts: Vec<&str> = notes(here).chain(elsewhere).collect();
        (!parts.is_empty()).then(|| json!({"contents": {"kind": "plaintext", "value": parts.join("\n\n")}}))
    }

    /// Each branch's effective probability, at the end of its line.
    pub fn hints(&self) -> Value {
        let [from, to] = ["start", "end"].map(|end| offset(self.document(), self.file, &self.params["range"][end]));
        let shown = self
            .notes
            .iter()
            .filter(|note| note.is_branch && note.span.file == self.file && (from..=to).contains(&note.span.end));
        let hint = |note: &Note| {
            let at = position(self.document(), self.file, note.span.end);
            json!({"position": at, "label": format!("→ {}", note.short), "tooltip": note.long, "paddingLeft": true})
        };
        shown.map(hint).collect()
    }

    /// The declaration of the name at the position, or every mention of it. An `include` leads to its file.
    pub fn locations(&self, declaration: bool) -> Value {
        let (document, at) = (self.document(), self.offset());
        for found in &document.files[self.file as usize].declarations {
            if let Declaration::Include(name) = found
                && name.span.range().contains(&(at as usize))
            {
                let included = (0..document.files.len() as u32)
                    .filter(|&file| std::path::Path::new(document.sources.name(file)).ends_with(&name.text));
                return included.map(|file| self.location(Span { file, ..Span::default() })).collect();
            }
        }
        let (names, all) = (Names::new(document), self.params["context"]["includeDeclaration"] != false);
        let mentions = names.at(self.file, at).map(|one| names.like(one)).unwrap_or_default();
        let wanted = mentions
            .into_iter()
            .filter(|mention| if declaration { mention.declares } else { all || !mention.declares });
        wanted.map(|mention| self.location(mention.span)).collect()
    }

    pub fn prepare_rename(&self) -> Option<Value> {
        let names = Names::new(self.document());
        let mention = names.at(self.file, self.offset()).filter(|one| !matches!(one.kind, Kind::Number(_)))?;
        names.like(mention).iter().any(|other| other.declares).then(|| range(self.document(), mention.span))
    }

    pub fn rename(&self) -> Result<Value, String> {
        let names = Names::new(self.document());
        let mention = names.at(self.file, self.offset()).ok_or("there is no name here")?;
        let mut changes = Map::new();
        for (span, text) in
            names.rename(self.document(), mention, self.params["newName"].as_str().unwrap_or_default().trim())?
        {
            let edits = changes.entry(&self.model.uris[span.file as usize]).or_insert(json!([]));
            edits
                .as_array_mut()
                .into_iter()
                .for_each(|edits| edits.push(json!({"range": range(self.document(), span), "newText": text})));
        }
        Ok(json!({"changes": changes}))
    }

    pub fn symbols(&self) -> Value {
        let outline = SourceRows::new(self.document(), self.file);
        outline.declarations().flat_map(|row| self.symbols_of(&outline, row)).collect()
    }

    /// A row's symbol. A row that is none passes on those inside it.
    fn symbols_of(&self, outline: &SourceRows, index: usize) -> Vec<Value> {
        let row = &outline.rows[index];
        let children: Vec<_> = outline.children(index).flat_map(|child| self.symbols_of(outline, child)).collect();
        let code = outline.lines[row.line].code;
        // The numbers are the protocol's `SymbolKind`s.
        let kind = match row.keyword {
            "model" => 2,
            "class" | "actor" => 5,
            "extension" => 24,
            "use" | "session" => 12,
            "data" | "local" => 13,
            "param" => 14,
            "pool" | "variation" => 10,
            "entry" => 22,
            "requirement" | "state" => 20,
            "profile" | "product" | "workload" => 19,
            _ if row.number.is_some() => 15,
            _ => return children,
        };
        let named =
            Some(outline.value(index, "name")).filter(|name| !name.is_empty() && row.number.is_none() && !row.divides);
        let whole = code.to(outline.lines[outline.rows[row.next - 1].line].code);
        let detail = match row.keyword {
            "use" => "use case",
            keyword if keyword == "entry" || named.is_none() => "",
            keyword => keyword,
        };
        vec![json!({
            "name": named.unwrap_or(outline.slice(code)), "kind": kind, "children": children,
            "detail": detail,
            "range": range(self.document(), whole), "selectionRange": range(self.document(), code),
        })]
    }

    /// A text with a syntax error is left alone.
    pub fn formatting(&self) -> Option<Value> {
        let (old, new) =
            (self.document().sources.text(self.file), syntax::format_file(self.document(), self.file).ok()?);
        let whole = range(self.document(), Span { file: self.file, start: 0, end: old.len() as u32 });
        Some(if old == new { json!([]) } else { json!([{"range": whole, "newText": new}]) })
    }
}
