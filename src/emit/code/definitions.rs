//! Step definitions: which a model needs, which the user's files lack, and the skeleton that is written once.
//!
//! A definition is bound by the key in its annotation, never by its name, so no change to a model can move it.

use std::fs;
use std::path::Path;

use heck::ToSnakeCase;
use indexmap::IndexMap;
use unicode_normalization::UnicodeNormalization;

use crate::base::display::{counted, is_disruptive};
use crate::base::files;
use crate::base::names::FreshNames;
use crate::emit::EmitError;
use crate::emit::catalog::step_key;
use crate::suite::{Catalog, DefaultRule, SYSTEM, StepKind};

/// What stands in a key for the use case of a `default`.
const UNASKED: &str = "unasked";
/// The most words of a step that go into a function's name.
const NAME_WORDS: usize = 8;

/// One function, for all the steps with one actor and text.
pub(crate) struct Definition {
    /// The actor and the text. That of a `default` begins with `unasked`.
    key: String,
    steps: Vec<OwnKeys>,
    pub is_observation: bool,
    /// The placeholders, of which the second `x` is `x_2`.
    pub parameters: Vec<String>,
    /// The actor and the text as an identifier in snake case, which another step may share.
    stem: String,
}

/// What binds one step alone, before the key that it shares does.
struct OwnKeys {
    /// `#` and the step's `id`, which binds first.
    id: Option<String>,
    /// The use case, the actor and the text.
    in_use_case: String,
}

/// The keys that a new function needs.
pub(crate) struct Binding {
    /// Each as a literal.
    pub keys: Vec<String>,
    /// Where they are only ids, the actor and the text for a comment: escaped, since Java reads `\u` even there.
    stands_for: Option<String>,
}

impl Binding {
    /// What ends the annotation's line, given what begins a comment.
    pub(crate) fn comment(&self, opening: &str) -> String {
        self.stands_for.as_ref().map(|words| format!("{opening} for {words}")).unwrap_or_default()
    }
}

impl Definition {
    /// For those of its steps that no key binds yet, if there are any.
    fn lacking(&self, is_bound: impl Fn(&String) -> bool) -> Option<Binding> {
        let is_defined = |step: &&OwnKeys| step.id.iter().chain([&step.in_use_case, &self.key]).any(&is_bound);
        let new: Vec<_> = self.steps.iter().filter(|step| !is_defined(step)).collect();
        let mut keys: Vec<_> = new.iter().filter_map(|step| step.id.as_deref()).map(literal).collect();
        let shared = literal(&self.key);
        if keys.len() < new.len() {
            keys.push(shared);
            return Some(Binding { keys, stands_for: None });
        }
        // In quotes, the comment would later pass for a binding.
        (!new.is_empty()).then(|| Binding { keys, stands_for: Some(shared[1..shared.len() - 1].into()) })
    }

    fn new(key: String, actor: &str, text: &str) -> Self {
        let words: String = format!("{actor} {text}").nfkc().filter(|c| !matches!(c, '\'' | '’')).collect();
        // Letters from beyond the basic plane may be newer than the user's compiler.
        let is_plain = |c: char| unicode_ident::is_xid_continue(c) && c <= '\u{ffff}';
        let words = words.replace(|c| !is_plain(c), " ").to_snake_case();
        let stem = words.split('_').take(NAME_WORDS).collect::<Vec<_>>().join("_");
        // A name of two words is no keyword, and only one hook has such a name.
        let is_sound = stem.starts_with(unicode_ident::is_xid_start) && stem.contains('_') && stem != "ask_again";
        Self {
            key,
            steps: Vec::new(),
            is_observation: actor == SYSTEM,
            parameters: Vec::new(),
            stem: if is_sound { stem } else { format!("step_{stem}") },
        }
    }
}

fn shared_key(kind: &StepKind) -> String {
    format!("{}: {}", kind.actor, kind.text)
}

impl OwnKeys {
    fn of(kind: &StepKind) -> Self {
        let id = kind.id.as_ref().map(|id| format!("#{id}"));
        Self { id, in_use_case: step_key(&kind.use_case, &kind.actor, &kind.text) }
    }
}

/// All that can bind a step.
pub(super) fn keys(kind: &StepKind) -> impl Iterator<Item = String> {
    let OwnKeys { id, in_use_case } = OwnKeys::of(kind);
    [shared_key(kind), in_use_case].into_iter().chain(id)
}

/// A default shares nothing with a step that has its words, or a step that comes unasked would be ignored.
pub(super) fn default_key(rule: &DefaultRule) -> String {
    step_key(UNASKED, SYSTEM, &rule.text)
}

/// Those of a step's placeholders, of which the second `x` is `x_2`.
pub(super) fn parameter_names(kind: &StepKind) -> Vec<String> {
    let mut taken = FreshNames::default();
    kind.parameters.iter().map(|parameter| taken.fresh(&parameter.name, "_")).collect()
}

/// A definition for each actor and text of the model, and for each thing that the system may say unasked.
pub(crate) fn of(catalog: &Catalog) -> Vec<Definition> {
    let mut definitions = IndexMap::new();
    for kind in &catalog.steps {
        let definition = definitions.entry(shared_key(kind)).or_insert_with_key(|key| Definition {
            parameters: parameter_names(kind),
            ..Definition::new(key.clone(), &kind.actor, &kind.text)
        });
        definition.steps.push(OwnKeys::of(kind));
    }
    for rule in &catalog.defaults {
        definitions.entry(default_key(rule)).or_insert_with_key(|key| Definition {
            steps: vec![OwnKeys { id: None, in_use_case: key.clone() }],
            ..Definition::new(key.clone(), SYSTEM, &rule.text)
        });
    }
    definitions.into_values().collect()
}

/// A string literal that Python, Java and JavaScript read alike.
pub(crate) fn literal(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if is_disruptive(c) => format!("\\u{:04x}", c as u32),
        _ => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

pub(crate) struct Language {
    /// The file that the skeleton goes to.
    pub file: &'static str,
    /// The skeleton, given the snippets.
    pub skeleton: fn(&str) -> String,
    /// A function's name, given its stem and the names that are taken.
    pub name: fn(&str, &mut FreshNames) -> String,
    /// An unimplemented definition with the given name, between blank lines.
    pub snippet: fn(&Definition, &Binding, &str) -> String,
}

impl Language {
    /// Writes the skeleton if the folder has none, and otherwise reports the definitions that it lacks.
    pub(crate) fn provide(
        &self,
        folder: &Path,
        generated: &[&str],
        definitions: &[Definition],
    ) -> Result<Option<String>, EmitError> {
        let path = folder.join(self.file);
        let source = self.users_source(folder, generated).map_err(EmitError::at(folder))?;
        let plain = unquoted(&source);
        let is_bound = |key: &String| plain.contains(&unquoted(&literal(key)));
        let new = definitions.iter().filter_map(|definition| Some((definition, definition.lacking(is_bound)?)));
        let mut taken = FreshNames::default();
        for word in source.split(|c| !unicode_ident::is_xid_continue(c)) {
            taken.reserve(word);
        }
        let snippets: Vec<_> =
            new.map(|(new, binding)| (self.snippet)(new, &binding, &(self.name)(&new.stem, &mut taken))).collect();
        let steps = |adjective| counted(snippets.len() as u64, adjective);
        if fs::symlink_metadata(&path).is_err() {
            files::write(&path, (self.skeleton)(&snippets.concat())).map_err(EmitError::at(&path))?;
            return Ok(Some(format!("fill in the two hooks and {} in {}", steps("step definition"), path.display())));
        }
        let code = snippets.concat();
        Ok((!code.is_empty())
            .then(|| format!("add {} to {}:\n\n{}\n", steps("new step"), path.display(), code.trim_matches('\n'))))
    }

    /// The text of the user's own files in this language, since definitions may be spread over several.
    fn users_source(&self, folder: &Path, generated: &[&str]) -> std::io::Result<String> {
        let mut source = String::new();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let is_source = path.extension() == Path::new(self.file).extension() && path.is_file();
            if is_source && !generated.iter().any(|name| path.ends_with(name)) {
                source += &String::from_utf8_lossy(&fs::read(path)?);
            }
        }
        Ok(source)
    }
}

/// The text without the differences that a formatter makes when it changes a literal's quotes.
fn unquoted(source: &str) -> String {
    source.replace('\'', "\"").replace("\\\"", "\"")
}
