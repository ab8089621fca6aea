//! Checks `as` and `calls` against a UML model.
//!
//! XMI of any version is read leniently: only classifiers, their operations and what they inherit from matter.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use roxmltree::Node;

use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::base::display::list;
use crate::base::xml::{XmlFile, plain, prefixed};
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
        let mut design = Design::default();
        for path in paths {
            let mut sources = Sources::default();
            let read = XmlFile::open(path, &mut sources).and_then(|file| {
                let document = file.parse()?;
                let is_uml =
                    |node: Node| node.tag_name().namespace().is_some_and(|uri| uri.to_lowercase().contains("uml"));
                if !document.descendants().any(is_uml) {
                    let error = Diagnostic::general(format!("`{}` is no UML model", path.display()));
                    return Err(
                        error.help("export the design as XMI, or give the .uml file of Eclipse UML2 or Papyrus")
                    );
                }
                design.add(document.root());
                Ok(())
            });
            read.map_err(|error| Diagnostics { sources, ..error.into() })?;
            design.files.push(format!("`{}`", path.display()));
        }
        Ok((!paths.is_empty()).then_some(design))
    }

    fn add(&mut self, root: Node) {
        let is_classifier = |node: &Node| {
            let kind = prefixed(*node, "type").unwrap_or(node.tag_name().name());
            CLASSIFIERS.contains(&kind.rsplit(':').next().unwrap_or(kind))
        };
        for node in root.descendants().filter(is_classifier) {
            let Some(name) = plain(node, "name") else { continue };
            let members =
                |tags: &'static [&str]| node.children().filter(move |child| tags.contains(&child.tag_name().name()));
            let operations = members(&["ownedOperation", "ownedReception"]).filter_map(|it| plain(it, "name"));
            let parents = members(&["generalization", "interfaceRealization"]);
            self.by_id.extend(prefixed(node, "id").map(|id| (id.into(), self.classifiers.len())));
            self.by_name.entry(key(name)).or_default().push(self.classifiers.len());
            self.classifiers.push(Classifier {
                path: node.ancestors().filter_map(|owner| plain(owner, "name")).map(key).collect(),
                operations: operations.map(key).collect(),
                parents: parents.flat_map(|it| references(it, &["general", "contract", "supplier"])).collect(),
            });
        }
        // A realization may also stand on its own, in a package.
        for node in
            root.descendants().filter(|node| prefixed(*node, "type").is_some_and(|it| it.ends_with("Realization")))
        {
            for client in references(node, &["client"]) {
                if let Some(&client) = self.by_id.get(&client) {
                    self.classifiers[client].parents.extend(references(node, &["supplier"]));
                }
            }
        }
    }

    /// An error for each class and operation that the model names and the design lacks.
    pub fn check(&self, study: &Study) -> Vec<Diagnostic> {
        let actors =
            study.model.actors.iter().filter_map(|actor| self.classes(actor.class.as_ref()?, actor.span).err());
        let (places, mut seen) = (call_places(study), BTreeSet::new());
        let calls = study.model.steps.iter().flat_map(|step| step.calls.iter().map(move |call| (call, step.span)));
        let calls = calls
            .filter(|(call, _)| seen.insert(*call))
            .filter_map(|(call, step)| self.operation(call, places.get(call.as_str()).copied().unwrap_or(step)).err());
        actors.chain(calls).collect()
    }

    /// Those with this name, which the names of its packages may precede.
    fn classes(&self, name: &str, span: Span) -> Result<Vec<usize>, Diagnostic> {
        let path: Vec<String> = name.rsplit(['.', ':']).filter(|part| !part.is_empty()).map(key).collect();
        let named = |name: &String| self.by_name.get(name).into_iter().flatten().copied();
        let qualified =
            path.first().into_iter().flat_map(named).filter(|&it| self.classifiers[it].path.starts_with(&path));
        match named(&key(name)).chain(qualified).collect::<Vec<_>>() {
            found if found.is_empty() => Err(Diagnostic::error(span, format!("the design has no class `{name}`"))
                .suggest(
                    name,
                    self.by_name.keys().map(String::as_str),
                    format!("add it to {}, or give its own file with another --design", list(&self.files, "or")),
                )),
            found => Ok(found),
        }
    }

    fn operation(&self, call: &str, span: Span) -> Result<(), Diagnostic> {
        let (class, operation) = call.rsplit_once('.').unwrap_or_default();
        let (mut open, mut seen) = (self.classes(class, span)?, BTreeSet::new());
        let (mut known, mut elsewhere) = (BTreeSet::new(), BTreeSet::new());
        while let Some(next) = open.pop() {
            known.extend(self.classifiers[next].operations.iter().map(String::as_str));
            for parent in &self.classifiers[next].parents {
                let (file, id) = parent.rsplit_once('#').unwrap_or(("", parent));
                match self.by_id.get(id) {
                    Some(&parent) => open.extend(seen.insert(parent).then_some(parent)),
                    None => elsewhere.extend((!file.is_empty()).then(|| format!("`{file}`"))),
                }
            }
        }
        if known.contains(&*key(operation)) {
            return Ok(());
        }
        let advice = match (elsewhere.is_empty(), known.is_empty()) {
            (false, _) => format!("it inherits from {}; give that with another --design", list(elsewhere, "and")),
            (true, true) => "it has no operations at all".into(),
            (true, false) => format!("it has {}", list(known.iter().take(12).map(|it| format!("`{it}`")), "and")),
        };
        let error = Diagnostic::error(span, format!("in the design, `{class}` has no operation `{operation}`"));
        Err(error.suggest(operation, known, advice))
    }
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
                step.calls.iter().for_each(|call| _ = places.entry(call.text.as_str()).or_insert(call.span));
            }
        }
    }
    places
}
