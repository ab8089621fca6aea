//! Checks `as` and `calls` against a UML model.
//!
//! XMI of any version is read leniently: only classifiers, their operations and what they inherit from matter.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use roxmltree::Node;

use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::base::display::list;
use crate::base::input::Input;
use crate::base::xml::{plain, prefixed};
use crate::study::{Diagnostics, Study};
use crate::syntax::name_key;

const CLASSIFIERS: &[&str] =
    &["Class", "Interface", "Component", "Actor", "AssociationClass", "DataType", "Enumeration", "Node", "Device"];

#[derive(Debug, Default)]
pub struct Design {
    files: Vec<String>,
    classifiers: Vec<Classifier>,
    by_id: HashMap<String, usize>,
    by_name: HashMap<String, Vec<usize>>,
}

#[derive(Debug)]
struct Classifier {
    /// Its own name first, and then those of its owners.
    path: Vec<String>,
    operations: Vec<String>,
    /// What it specializes or realizes: an identifier, with its file and `#` before it if that is another.
    parents: Vec<String>,
}

/// A name in a model has no spaces, and an operation's no parameters.
fn key(name: &str) -> String {
    name_key(name.split('(').next().unwrap_or(name)).replace(' ', "")
}

impl Design {
    /// There is none without a file.
    pub fn read(paths: &[PathBuf]) -> Result<Option<Design>, Diagnostics> {
        if paths.is_empty() {
            return Ok(None);
        }
        let mut design = Design::default();
        for path in paths {
            let mut sources = Sources::default();
            design.add_file(path, &mut sources).map_err(|error| Diagnostics { sources, ..error.into() })?;
        }
        Ok(Some(design))
    }

    fn add_file(&mut self, path: &Path, sources: &mut Sources) -> Result<(), Diagnostic> {
        let file = Input::file(path).open_xml(sources)?;
        let document = file.parse()?;
        let is_uml = |node: Node| node.tag_name().namespace().is_some_and(|uri| uri.to_lowercase().contains("uml"));
        if !document.descendants().any(is_uml) {
            return Err(Diagnostic::general(format!("`{}` is no UML model", path.display()))
                .help("export the design as XMI, or give the .uml file of Eclipse UML2 or Papyrus"));
        }
        for node in document.descendants().filter(|&node| is_classifier(node)) {
            self.add_classifier(node);
        }
        // A realization may also stand on its own, in a package.
        for node in document.descendants() {
            if prefixed(node, "type").is_some_and(|kind| kind.ends_with("Realization")) {
                self.add_realization(node);
            }
        }
        self.files.push(format!("`{}`", path.display()));
        Ok(())
    }

    fn add_classifier(&mut self, node: Node) {
        let Some(name) = plain(node, "name") else { return };
        let place = self.classifiers.len();
        if let Some(id) = prefixed(node, "id") {
            self.by_id.insert(id.into(), place);
        }
        self.by_name.entry(key(name)).or_default().push(place);
        let members =
            |tags: [&'static str; 2]| node.children().filter(move |child| tags.contains(&child.tag_name().name()));
        let operations = members(["ownedOperation", "ownedReception"]).filter_map(|member| plain(member, "name"));
        let parents = members(["generalization", "interfaceRealization"]);
        self.classifiers.push(Classifier {
            path: node.ancestors().filter_map(|owner| plain(owner, "name")).map(key).collect(),
            operations: operations.map(key).collect(),
            parents: parents.flat_map(|link| references(link, &["general", "contract", "supplier"])).collect(),
        });
    }

    fn add_realization(&mut self, node: Node) {
        for client in references(node, &["client"]) {
            if let Some(&client) = self.by_id.get(&client) {
                self.classifiers[client].parents.extend(references(node, &["supplier"]));
            }
        }
    }

    /// An error for each class and operation that the model names and the design lacks.
    pub fn check(&self, study: &Study) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for actor in &study.model.actors {
            if let Some(class) = &actor.class
                && let Err(error) = self.classes(class, actor.span)
            {
                errors.push(error);
            }
        }
        let places = call_places(study);
        let mut seen = BTreeSet::new();
        for step in &study.model.steps {
            for call in &step.calls {
                let span = places.get(call.as_str()).copied().unwrap_or(step.span);
                if seen.insert(call)
                    && let Err(error) = self.check_call(call, span)
                {
                    errors.push(error);
                }
            }
        }
        errors
    }

    /// Those with this name, which the names of its packages may precede.
    fn classes(&self, name: &str, span: Span) -> Result<Vec<usize>, Diagnostic> {
        let named = |key: &str| self.by_name.get(key).cloned().unwrap_or_default();
        let mut found = named(&key(name));
        let path: Vec<String> = name.rsplit(['.', ':']).filter(|part| !part.is_empty()).map(key).collect();
        if let Some(own_name) = path.first() {
            found.extend(named(own_name).into_iter().filter(|&place| self.classifiers[place].path.starts_with(&path)));
        }
        if found.is_empty() {
            let advice = format!("add it to {}, or give its own file with another --design", list(&self.files, "or"));
            let error = Diagnostic::error(span, format!("the design has no class `{name}`"));
            return Err(error.suggest(name, self.by_name.keys().map(String::as_str), advice));
        }
        Ok(found)
    }

    /// The class must have the operation, or inherit it.
    fn check_call(&self, call: &str, span: Span) -> Result<(), Diagnostic> {
        let (class, operation) = call.rsplit_once('.').unwrap_or_default();
        let mut open = self.classes(class, span)?;
        let mut seen = BTreeSet::new();
        let mut known = BTreeSet::new();
        // The files of the parents that the design lacks.
        let mut elsewhere = BTreeSet::new();
        while let Some(next) = open.pop() {
            known.extend(self.classifiers[next].operations.iter().map(String::as_str));
            for parent in &self.classifiers[next].parents {
                let (file, id) = parent.rsplit_once('#').unwrap_or(("", parent));
                if let Some(&parent) = self.by_id.get(id) {
                    if seen.insert(parent) {
                        open.push(parent);
                    }
                } else if !file.is_empty() {
                    elsewhere.insert(format!("`{file}`"));
                }
            }
        }
        if known.contains(&*key(operation)) {
            return Ok(());
        }
        let advice = if !elsewhere.is_empty() {
            format!("it inherits from {}; give that with another --design", list(elsewhere, "and"))
        } else if known.is_empty() {
            "it has no operations at all".into()
        } else {
            format!("it has {}", list(known.iter().take(12).map(|name| format!("`{name}`")), "and"))
        };
        let error = Diagnostic::error(span, format!("in the design, `{class}` has no operation `{operation}`"));
        Err(error.suggest(operation, known, advice))
    }
}

fn is_classifier(node: Node) -> bool {
    let kind = prefixed(node, "type").unwrap_or(node.tag_name().name());
    CLASSIFIERS.contains(&kind.rsplit(':').next().unwrap_or(kind))
}

/// XMI writes a reference as an attribute, or as a child.
fn references(node: Node, roles: &[&str]) -> Vec<String> {
    let attributes = roles.iter().filter_map(|role| plain(node, role)).flat_map(str::split_whitespace);
    let children = node.children().filter(|child| roles.contains(&child.tag_name().name()));
    let children = children.filter_map(|child| plain(child, "href").or(prefixed(child, "idref")));
    attributes.chain(children).map(String::from).collect()
}

/// Where each operation is first named.
fn call_places(study: &Study) -> HashMap<&str, Span> {
    let mut places = HashMap::new();
    for declaration in study.document.declarations() {
        let crate::syntax::Declaration::Flow(flow) = declaration else { continue };
        for statement in flow.statements() {
            if let crate::syntax::StatementKind::Step(step) = &statement.kind {
                for call in &step.calls {
                    places.entry(call.text.as_str()).or_insert(call.span);
                }
            }
        }
    }
    places
}
