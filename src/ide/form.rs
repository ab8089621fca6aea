//! A model as the page shows it: a tree of pages, one page's rows with their fields, and problems at their fields.

use serde_json::{Map, Value, json};

use super::fields::{heading_slot, is_optional};
use super::scope::Scope;
use super::templates::{Position, TEMPLATES, Template};
use super::{At, numbering, offers, placement, structure, weights};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::syntax::{Declaration, Document, Group, Keyword, Place, Slot, SourceRows, tidy_name};

/// The pages beside those of the flows, each with its key.
const GROUPS: [(Group, &str); 8] = [
    (Group::Actors, "Actors"),
    (Group::Requirements, "Requirements"),
    (Group::Data, "Data"),
    (Group::Pools, "Pools"),
    (Group::Profiles, "Profiles"),
    (Group::ProductLine, "Product line"),
    (Group::Workloads, "Workloads"),
    (Group::Model, "Model"),
];
/// The problems that are sent at most.
const MAX_PROBLEMS: usize = 200;

/// The key of the page that a keyword's declarations are on. A flow has a page of its own instead.
fn group_key(keyword: Option<Keyword>) -> Option<&'static str> {
    let Place::Declaration { group, .. } = keyword?.place() else { return None };
    GROUPS.iter().find(|(known, _)| *known == group).map(|(_, key)| *key)
}

pub(super) struct Form<'d> {
    document: &'d Document,
    /// One for each file.
    sources: Vec<SourceRows<'d>>,
    /// Each declaration, with the key of its page.
    pages: Vec<(At, String)>,
}

impl<'d> Form<'d> {
    pub(super) fn new(document: &'d Document) -> Self {
        let sources: Vec<_> = document.file_numbers().map(|file| SourceRows::new(document, file)).collect();
        let mut pages = Vec::new();
        let mut flows = 0;
        for (source, file) in sources.iter().zip(0..) {
            for row in source.declarations() {
                let key = if source.rows[row].is_flow() {
                    flows += 1;
                    format!("flow {flows}")
                } else {
                    group_key(source.rows[row].keyword()).unwrap_or("Model").into()
                };
                pages.push(((file, row), key));
            }
        }
        Form { document, sources, pages }
    }

    pub(super) fn page_of(&self, (file, row): At) -> Option<&str> {
        let root = (file, self.sources.get(file as usize)?.root(row));
        self.pages.binary_search_by_key(&root, |(at, _)| *at).ok().map(|index| self.pages[index].1.as_str())
    }

    pub(super) fn row_of(&self, span: Span) -> Option<At> {
        let source = self.sources.get(span.file as usize)?;
        Some((span.file, source.row_at(source.line_of(span.start))?))
    }

    /// The name of the part of a row that holds a span.
    fn field_of(&self, span: Span) -> Option<&'static str> {
        let (file, row) = self.row_of(span)?;
        let holds = |slot: &Slot| slot.led && slot.span.start <= span.start && span.end <= slot.span.end;
        self.sources[file as usize].slots(row).into_iter().find(holds).map(|slot| slot.name)
    }

    pub(super) fn problems(&self, found: &[Diagnostic]) -> Value {
        found.iter().take(MAX_PROBLEMS).map(|found| self.problem(found)).collect()
    }

    fn problem(&self, found: &Diagnostic) -> Value {
        let at = found.span().and_then(|span| self.row_of(span));
        json!({
            "at": at, "page": at.and_then(|at| self.page_of(at)),
            "field": found.span().and_then(|span| self.field_of(span)),
            "line": at.map(|(file, row)| self.sources[file as usize].rows[row].line),
            "error": found.is_error(), "message": found.message(), "notes": found.explanation(),
        })
    }

    fn declarations_on(&self, key: &str) -> Vec<At> {
        self.pages.iter().filter(|(_, page)| page == key).map(|(at, _)| *at).collect()
    }

    /// The tree, and the page with this key. If there is none, the first use case stands in.
    pub(super) fn view(&self, key: &str) -> Value {
        let flows = self.pages.iter().filter(|(_, key)| key.starts_with("flow "));
        let name = |(file, row): At| tidy_name(self.sources[file as usize].value(row, "name"));
        let is_session = |(file, row): At| self.sources[file as usize].rows[row].is(Keyword::Session);
        let is_interrupt = |(file, row): At| self.sources[file as usize].has_field(row, Keyword::Interrupts);
        let flow = |(at, key): &(At, String)| {
            let (session, interrupt) = (is_session(*at), is_interrupt(*at));
            json!({"key": key, "name": name(*at), "session": session, "interrupt": interrupt})
        };
        let group = |(_, key): &(Group, &str)| json!({"key": key, "names": self.declarations_on(key).into_iter().map(name).collect::<Vec<_>>()});
        let known = GROUPS.iter().any(|(_, group)| *group == key) || flows.clone().any(|(_, flow)| flow == key);
        let key = if known { key } else { flows.clone().next().map_or("Actors", |(_, key)| key) };
        let mut title = &self.document.stem;
        let mut profiles = Vec::new();
        let mut products = Vec::new();
        for declaration in self.document.declarations() {
            match declaration {
                Declaration::Model(name) if name.span.file == 0 => title = &name.text,
                Declaration::Profile(profile) => profiles.push(&profile.name.text),
                Declaration::Product { name, .. } => products.push(&name.text),
                _ => {}
            }
        }
        json!({
            "title": title, "profiles": profiles, "products": products,
            "flows": flows.map(flow).collect::<Vec<_>>(),
            "groups": GROUPS.iter().map(group).collect::<Vec<_>>(),
            "page": self.page(key),
        })
    }

    fn page(&self, key: &str) -> Value {
        let roots = self.declarations_on(key);
        // The extension's own name is settled when it is added.
        let scope = Scope { extensions: vec![String::new()], ..Scope::new(self.document, roots.first().copied()) };
        let templates: Vec<_> = TEMPLATES.iter().filter(|template| template.pieces(&scope).is_some()).collect();
        let rows: Vec<Value> = roots.iter().flat_map(|&root| self.declaration(root, &templates)).collect();
        let declares = templates.iter().filter(|template| group_key(template.keyword) == Some(key));
        let labels = templates.iter().map(|template| {
            (template.id.to_string(), json!({"label": template.label, "top": template.position == Position::Top}))
        });
        let leads =
            Keyword::ALL.iter().filter_map(|keyword| Some((keyword.word().into(), keyword.info().lead?.into())));
        json!({
            "key": key, "rows": rows, "lists": offers::lists(&scope),
            "declares": declares.map(|template| template.id).collect::<Vec<_>>(),
            "templates": labels.collect::<Map<_, _>>(), "leads": leads.collect::<Map<_, _>>(),
        })
    }

    /// The rows of a declaration, without its `end`. A flow's headings come first, wherever they are written.
    fn declaration(&self, (file, root): At, templates: &[&Template]) -> Vec<Value> {
        let source = &self.sources[file as usize];
        let written = |heading: Keyword| source.children(root).find(|&row| source.rows[row].is(heading));
        let heading_rows: Vec<usize> = Keyword::headings().filter_map(written).collect();
        let mut views = Vec::new();
        for row in source.extent(root) {
            let closes = source.rows[row].is(Keyword::End) && source.rows[row].parent == Some(root);
            if closes || heading_rows.contains(&row) {
                continue;
            }
            let adds = templates.iter().filter(|template| placement::fits(source, row, template));
            let mut view = self.row(source, (file, row));
            view["adds"] = adds.map(|template| template.id).collect();
            views.push(view);
            if row == root && source.rows[root].is_flow() {
                for heading in Keyword::headings() {
                    if written(heading).is_some() || source.rows[root].is(Keyword::UseCase) {
                        views.push(heading_view(source, (file, root), heading, written(heading)));
                    }
                }
            }
        }
        views
    }

    fn row(&self, source: &SourceRows, (file, index): At) -> Value {
        let row = &source.rows[index];
        let kind = if row.is_entry() {
            format!("{} entry", row.parent.map_or("", |parent| source.rows[parent].kind.name()))
        } else {
            row.kind.name().into()
        };
        let nests = |&outer: &usize| source.rows[outer].opens() && !source.rows[outer].is_flow();
        let is_outdented = row.is(Keyword::End) || row.divides && !row.is(Keyword::Extension);
        let first_line = index.checked_sub(1).map_or(0, |before| source.rows[before].line + 1);
        let comments = source.lines[first_line..=row.line].iter().filter_map(|line| line.comment);
        let number = match &row.number {
            Some(number) => &number.text,
            None if row.is(Keyword::Extension) => source.value(index, "name"),
            None => "",
        };
        let section = if source.enclosing(index, Keyword::Extension).is_some() {
            "extensions"
        } else if row.parent.is_some() && !row.is_field() && source.rows[source.root(index)].is_flow() {
            "main"
        } else {
            ""
        };
        json!({
            "at": (file, index), "shows": (file, index), "line": row.line, "kind": kind,
            "depth": source.upward(index).skip(1).filter(nests).count().saturating_sub(is_outdented.into()),
            "number": number, "section": section,
            "fields": source.slots(index).iter().map(|slot| field_view(source, index, slot)).collect::<Vec<_>>(),
            "comments": comments.map(|span| source.slice(span).trim_start_matches('/').trim()).collect::<Vec<_>>(),
            "handle": weights::handle(self.document, source, index),
            "moves": ([false, true].map(|down| structure::swap(source, index, down).is_some())),
        })
    }
}

/// A heading is a field of its flow, so it can be shown and filled in while it has no row.
fn heading_view(source: &SourceRows, (file, flow): At, heading: Keyword, row: Option<usize>) -> Value {
    let slot = heading_slot(heading);
    let value = row.map_or("", |row| source.value(row, slot));
    let words = if slot == "condition" { &["words"][..] } else { &[] };
    json!({
        "at": (file, flow), "shows": row.map(|row| (file, row)), "kind": heading.spelling(), "depth": 0, "adds": [],
        "line": source.rows[row.unwrap_or(flow)].line,
        "fields": [{"name": heading.spelling(), "value": value, "words": words}],
    })
}

fn field_view(source: &SourceRows, index: usize, slot: &Slot) -> Value {
    let row = &source.rows[index];
    let written = source.slice(slot.span);
    let value = match slot.name {
        "name" if row.is(Keyword::Extension) => numbering::extension_name(source, index).anchor,
        "every" => written.to_ascii_lowercase(),
        "source" => without_quotes(written).into(),
        _ => written.into(),
    };
    let offers = offers::for_slot(source, index, slot.name);
    json!({
        "name": slot.name, "value": value, "among": offers.among,
        "words": offers.words, "optional": is_optional(row, slot.name),
    })
}

fn without_quotes(quoted: &str) -> &str {
    let mut inside = quoted.chars();
    inside.next();
    inside.next_back();
    inside.as_str()
}
