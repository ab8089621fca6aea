//! A model as the page shows it: a tree of pages, one page's rows with their fields, and problems at their fields.

use serde_json::{Value, json};

use super::fields::{HEADINGS, is_optional};
use super::scope::Scope;
use super::templates::{Place, TEMPLATES};
use super::{At, numbering, structure, weights};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::syntax::{Declaration, Document, SYSTEM, SourceRows, tidy_name};

/// The pages beside those of the flows, each with the keywords of its declarations.
const GROUPS: [(&str, &[&str]); 8] = [
    ("Actors", &["actor"]),
    ("Requirements", &["requirement"]),
    ("Data", &["data", "param", "invariant", "class"]),
    ("Pools", &["pool"]),
    ("Profiles", &["profile"]),
    ("Product line", &["variation", "rule", "product"]),
    ("Workloads", &["workload"]),
    ("Model", &["model", "include", "default"]),
];

pub struct Form<'d> {
    document: &'d Document,
    outlines: Vec<SourceRows<'d>>,
    /// Each declaration, with the key of its page.
    pages: Vec<(At, String)>,
}

impl<'d> Form<'d> {
    pub fn new(document: &'d Document) -> Self {
        let outlines: Vec<_> = (0..document.files.len() as u32).map(|file| SourceRows::new(document, file)).collect();
        let (mut pages, mut flows) = (Vec::new(), 0);
        for (outline, file) in outlines.iter().zip(0..) {
            for row in outline.declarations() {
                flows += usize::from(outline.rows[row].is_flow());
                let group = GROUPS.iter().find(|(_, keywords)| keywords.contains(&outline.rows[row].keyword));
                let group = group.map_or("Model", |(name, _)| name);
                pages.push((
                    (file, row),
                    if outline.rows[row].is_flow() { format!("flow {flows}") } else { group.into() },
                ));
            }
        }
        Form { document, outlines, pages }
    }

    pub fn page_of(&self, (file, row): At) -> Option<&str> {
        let root = (file, self.outlines.get(file as usize)?.root(row));
        self.pages.binary_search_by_key(&root, |(at, _)| *at).ok().map(|index| self.pages[index].1.as_str())
    }

    pub fn row_of(&self, span: Span) -> Option<At> {
        let outline = self.outlines.get(span.file as usize)?;
        Some((span.file, outline.row_at(outline.line_of(span.start))?))
    }

    pub fn problems(&self, found: &[Diagnostic]) -> Value {
        let problem = |found: &Diagnostic| {
            let at = found.span().and_then(|span| self.row_of(span));
            let field = at.zip(found.span()).and_then(|((file, row), span)| {
                let slots = self.outlines[file as usize].slots(row);
                slots.into_iter().find(|slot| slot.led && slot.span.start <= span.start && span.end <= slot.span.end)
            });
            json!({
                "at": at, "page": at.and_then(|at| self.page_of(at)), "field": field.map(|slot| slot.name),
                "line": at.map(|(file, row)| self.outlines[file as usize].rows[row].line),
                "error": found.is_error(), "message": found.message(), "notes": found.explanation(),
            })
        };
        found.iter().take(200).map(problem).collect()
    }

    /// The tree, and the page with this key. If there is none, the first use case stands in.
    pub fn view(&self, key: &str) -> Value {
        let flows = self.pages.iter().filter(|(_, key)| key.starts_with("flow "));
        let name = |(file, row): At| tidy_name(self.outlines[file as usize].value(row, "name"));
        let is_session = |(file, row): At| self.outlines[file as usize].rows[row].keyword == "session";
        let flow = |(at, key): &(At, String)| json!({"key": key, "name": name(*at), "session": is_session(*at)});
        let group = |(group, _): &(&str, _)| {
            let members = self.pages.iter().filter(|(_, key)| key == group).map(|(at, _)| name(*at));
            json!({"key": group, "names": members.collect::<Vec<_>>()})
        };
        let known = GROUPS.iter().any(|(group, _)| *group == key) || flows.clone().any(|(_, flow)| flow == key);
        let key = if known { key } else { flows.clone().next().map_or("Actors", |(_, key)| key) };
        let (mut title, mut profiles, mut products) = (&self.document.stem, vec![], vec![]);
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
        let roots: Vec<At> = self.pages.iter().filter(|(_, page)| page == key).map(|(at, _)| *at).collect();
        let scope = Scope::new(self.document, roots.first().copied());
        // The extension's own name is settled when it is added.
        let scope = Scope { extensions: vec![String::new()], ..scope };
        let possible: Vec<_> = TEMPLATES.iter().filter(|template| template.pieces(&scope).is_some()).collect();
        let keywords = GROUPS.iter().find(|(group, _)| *group == key).map_or(&[][..], |(_, keywords)| keywords);
        let declares = possible.iter().filter(|template| keywords.contains(&template.id)).map(|template| template.id);
        let mut rows = Vec::new();
        for &(file, root) in &roots {
            let outline = &self.outlines[file as usize];
            let headings =
                HEADINGS.map(|(keyword, _)| outline.children(root).find(|&row| outline.rows[row].keyword == keyword));
            for row in outline.extent(root).filter(|row| !headings.contains(&Some(*row))) {
                let fits = possible.iter().filter(|template| structure::fits(outline, row, template.place));
                let mut view = self.row(outline, (file, row));
                view["adds"] = fits.map(|template| template.id).collect();
                let closes = outline.rows[row].keyword == "end" && outline.rows[row].parent == Some(root);
                rows.extend((!closes).then_some(view));
                if row == root && outline.rows[root].is_flow() {
                    let shown = HEADINGS
                        .iter()
                        .zip(headings)
                        .filter(|(_, row)| row.is_some() || outline.rows[root].keyword == "use");
                    rows.extend(shown.map(|(&(keyword, field), row)| {
                        let value = row.map_or("", |row| outline.value(row, field));
                        let words = if field == "condition" { &["words"][..] } else { &[] };
                        json!({
                            "at": (file, root), "shows": row.map(|row| (file, row)), "kind": keyword, "depth": 0, "adds": [],
                            "line": outline.rows[row.unwrap_or(root)].line,
                            "fields": [{"name": keyword, "value": value, "words": words}],
                        })
                    }));
                }
            }
        }
        let labels = possible.iter().map(|template| {
            (template.id.to_string(), json!({"label": template.label, "top": template.place == Place::Top}))
        });
        json!({
            "key": key, "rows": rows, "lists": lists(&scope), "declares": declares.collect::<Vec<_>>(),
            "templates": labels.collect::<serde_json::Map<_, _>>(),
        })
    }

    fn row(&self, outline: &SourceRows, (file, index): At) -> Value {
        let (row, under) =
            (&outline.rows[index], |keyword| outline.upward(index).any(|row| outline.rows[row].keyword == keyword));
        let holder = row.parent.map_or("", |parent| outline.rows[parent].keyword);
        let kind = if row.keyword == "entry" { format!("{holder} entry") } else { row.keyword.into() };
        let field = |slot: crate::syntax::Slot| {
            let mut value = outline.slice(slot.span).to_string();
            let (among, words): (&[&str], &[&str]) = match (kind.as_str(), slot.name) {
                (_, "actor") => (&["actors"], &[]),
                (_, "how") => (&["how"], &[]),
                (_, "after") => (&["after"], &[]),
                (_, "verdict") => (&["verdicts"], &[]),
                (_, "jump") => match (under("repeat"), under("extension")) {
                    (true, true) => (&["break", "resume", "leaves", "targets"], &[]),
                    (true, false) => (&["break", "leaves", "targets"], &[]),
                    (false, true) => (&["resume", "leaves", "targets"], &[]),
                    (false, false) => (&["leaves", "targets"], &[]),
                },
                ("extension", "name") => {
                    value = numbering::extension_name(outline, index).0;
                    (&["anchors"], &[])
                }
                ("do" | "try", _) => (&["use cases"], &[]),
                ("workload", _) => (&["session", "use cases"], &[]),
                ("vary", _) => (&["variations"], &[]),
                ("variant", "name") => (&["variants"], &[]),
                ("profile entry", "name") => (&["params"], &[]),
                ("step", "text") => (&[], &["placeholders"]),
                ("covers", _) => (&[], &["requirements"]),
                ("set", "name") => (&[], &["variables"]),
                ("product" | "rule", "values") => (&[], &["variants", "variations"]),
                (_, "type") => (&[], &["types"]),
                (_, "weight") => (&[], &["params"]),
                (_, "guard" | "condition" | "value" | "initial") => (&[], &["words"]),
                (_, "source") => {
                    value = value.get(value.chars().next().map_or(0, char::len_utf8)..).unwrap_or_default().into();
                    value.pop();
                    (&[], &[])
                }
                _ => (&[], &[]),
            };
            json!({
                "name": slot.name, "value": value, "among": among,
                "words": words, "optional": is_optional(row.keyword, slot.name),
            })
        };
        let nests = |&outer: &usize| outline.rows[outer].opens() && !outline.rows[outer].is_flow();
        let closes = usize::from(row.keyword == "end" || row.divides && row.keyword != "extension");
        let from = index.checked_sub(1).map_or(0, |before| outline.rows[before].line + 1);
        let comments = outline.lines[from..=row.line].iter().filter_map(|line| line.comment);
        let name = if row.keyword == "extension" { outline.value(index, "name") } else { "" };
        let in_scenario = row.parent.is_some() && !row.is_field() && outline.rows[outline.root(index)].is_flow();
        json!({
            "at": (file, index), "shows": (file, index), "line": row.line, "kind": kind,
            "depth": outline.upward(index).skip(1).filter(nests).count().saturating_sub(closes),
            "number": row.number.as_ref().map_or(name, |number| &number.text),
            "section": if under("extension") { "extensions" } else if in_scenario { "main" } else { "" },
            "fields": outline.slots(index).into_iter().map(field).collect::<Vec<_>>(),
            "comments": comments.map(|span| outline.slice(span).trim_start_matches('/').trim()).collect::<Vec<_>>(),
            "dial": weights::handle(self.document, outline, index),
            "moves": ([false, true].map(|down| structure::neighbours(outline, index, down).is_some())),
        })
    }
}

/// What the fields offer. An item is a value and its label.
fn lists(scope: &Scope) -> Value {
    let plain = |values: &[String]| values.iter().map(|value| [value.clone(), value.clone()]).collect::<Vec<_>>();
    let addressed = scope.actors[..scope.actors.len() - 2].iter().map(|actor| format!("{SYSTEM} to {actor}"));
    let leaves = |keywords: &[&str]| {
        Scope::leaves(true, true).into_iter().filter(|(keyword, _)| keywords.contains(keyword)).collect::<Vec<_>>()
    };
    let numbers =
        scope.numbers.iter().map(|(number, text)| [format!("goto {number}"), format!("go to {number}. {text}")]);
    let states = scope.states.iter().map(|state| [format!("goto {state}"), format!("go to {state}")]);
    let anchors = scope.numbers.iter().map(|(number, _)| [number.clone(), format!("step {number}")]);
    let main: Vec<_> = scope
        .numbers
        .iter()
        .map(|(number, _)| number)
        .filter(|number| number.parse::<u64>().is_ok())
        .take(30)
        .collect();
    let ranges = main.iter().enumerate().flat_map(|(first, from)| {
        main[first + 1..].iter().map(move |to| [format!("{from}-{to}"), format!("steps {from} to {to}")])
    });
    json!({
        "actors": plain(&scope.actors.iter().cloned().chain(addressed).collect::<Vec<_>>()),
        "use cases": plain(&scope.use_cases), "requirements": plain(&scope.requirements), "params": plain(&scope.params),
        "variables": plain(&scope.variables), "words": plain(&scope.words), "placeholders": plain(&scope.placeholders()),
        "variations": plain(&scope.variations), "variants": plain(&scope.variants),
        "types": plain(&[&["bool".into(), "0..9".into()], &scope.types[..]].concat()),
        "session": [["session", "the session"]],
        "how": [["do", "include"], ["try", "try"]],
        "after": [["", "instead of"], ["after", "after"]],
        "verdicts": [["ignore", "ignore"], ["inconclusive", "inconclusive"]],
        "break": leaves(&["break"]), "resume": leaves(&["resume"]), "leaves": leaves(&["abandon", "return", "quit"]),
        "targets": numbers.chain(states).collect::<Vec<_>>(),
        "anchors": anchors.chain([["*".into(), "any step".into()]]).chain(ranges).collect::<Vec<_>>(),
    })
}
