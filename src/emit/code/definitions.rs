//! Step definitions: which a model needs, which the user's files lack, and the skeleton that is written once.
//!
//! A definition is bound by the key in its annotation, never by its name, so no change to a model can move it.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use heck::ToSnakeCase;
use unicode_normalization::UnicodeNormalization;

use crate::base::display::{counted, is_disruptive};
use crate::base::files;
use crate::base::names::FreshNames;
use crate::emit::EmitError;
use crate::emit::catalog::step_key;
use crate::suite::{Catalog, SYSTEM};

/// What stands in a key for the use case of a `default`.
const UNASKED: &str = "unasked";
/// The most words of a step that go into a function's name.
const NAME_WORDS: usize = 8;

pub(crate) struct Definition {
    /// The use case, the actor and the text.
    pub key: String,
    /// `#` and the step's `id`, which binds before the key does.
    pub id: Option<String>,
    pub is_observation: bool,
    /// The placeholders, of which the second `x` is `x_2`.
    pub parameters: Vec<String>,
    /// The actor and the text as an identifier in snake case, which another step may share.
    stem: String,
}

impl Definition {
    /// The annotation. One that binds by id has the key in a comment, escaped, since Java reads `\u` even there.
    pub(crate) fn binding(&self, annotation: &str, comment: &str) -> String {
        let key = literal(&self.key);
        match &self.id {
            // In quotes, the comment would later pass for a binding.
            Some(id) => format!("{annotation}({}){comment} for {}", literal(id), &key[1..key.len() - 1]),
            None => format!("{annotation}({key})"),
        }
    }

    fn new(use_case: &str, actor: &str, text: &str) -> Self {
        let words: String = format!("{actor} {text}").nfkc().filter(|c| !matches!(c, '\'' | '’')).collect();
        // Letters from beyond the basic plane may be newer than the user's compiler.
        let is_plain = |c: char| unicode_ident::is_xid_continue(c) && c <= '\u{ffff}';
        let words = words.replace(|c| !is_plain(c), " ").to_snake_case();
        let stem = words.split('_').take(NAME_WORDS).collect::<Vec<_>>().join("_");
        // A name of two words is no keyword, and none of the hooks.
        let is_sound = stem.starts_with(unicode_ident::is_xid_start) && stem.contains('_');
        Self {
            key: step_key(use_case, actor, text),
            id: None,
            is_observation: actor == SYSTEM,
            parameters: Vec::new(),
            stem: if is_sound { stem } else { format!("step_{stem}") },
        }
    }
}

/// A definition for each step of the model, and for each thing that the system may say unasked.
pub(crate) fn of(catalog: &Catalog) -> Vec<Definition> {
    let steps = catalog.steps.iter().map(|kind| {
        let mut taken = FreshNames::default();
        Definition {
            id: kind.id.as_ref().map(|id| format!("#{id}")),
            parameters: kind.parameters.iter().map(|parameter| taken.fresh(&parameter.name, "_")).collect(),
            ..Definition::new(&kind.use_case, &kind.actor, &kind.text)
        }
    });
    let defaults = catalog.defaults.iter().map(|rule| Definition::new(UNASKED, SYSTEM, &rule.text));
    let mut keys = HashSet::new();
    steps.chain(defaults).filter(|definition| keys.insert(definition.key.clone())).collect()
}

/// A string literal that Python and Java read alike.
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
    pub snippet: fn(&Definition, &str) -> String,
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
        let new = definitions.iter().filter(|definition| !definition.id.iter().chain([&definition.key]).any(is_bound));
        let mut taken = FreshNames::default();
        for word in source.split(|c| !unicode_ident::is_xid_continue(c)) {
            taken.reserve(word);
        }
        let snippets: Vec<_> = new.map(|new| (self.snippet)(new, &(self.name)(&new.stem, &mut taken))).collect();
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
