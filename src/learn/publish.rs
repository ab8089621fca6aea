//! The files of a revised model. They are checked before any is written.
//!
//! Written over itself, a model's included files change too. Written elsewhere, it leaves them all alone, and gets
//! copies of its own. The sheets that its pools draw from stay where they are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Estimate, rewrite};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::files;
use crate::base::job::Job;
use crate::machine::Binding;
use crate::study::{Diagnostics, Study};
use crate::syntax::{Declaration, Patch, Values, splice};

/// The states that are explored for errors. A larger model is held to what that much of it shows.
const CHECKED_STATES: usize = 500_000;

pub struct Revision<'s> {
    study: &'s Study,
    edits: Vec<Patch>,
}

fn identity(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok()
}

fn folder(path: &Path) -> Option<PathBuf> {
    identity(std::path::absolute(path).ok()?.parent()?)
}

/// The way to a file from a folder. On another drive, that is its whole path.
fn relative(file: &Path, folder: &Path) -> String {
    let shared = file.components().zip(folder.components()).take_while(|(one, other)| one == other).count();
    if shared == 0 {
        return file.display().to_string();
    }
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = file.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

impl<'s> Revision<'s> {
    pub fn in_place(study: &'s Study, estimates: &[Estimate]) -> Self {
        Revision { study, edits: rewrite::in_place(estimates) }
    }

    /// `based_on` is the profile that the estimates were made under.
    pub fn as_profile(study: &'s Study, estimates: &[Estimate], name: &str, based_on: Option<usize>) -> Self {
        Revision { study, edits: rewrite::as_profile(study, estimates, name, based_on) }
    }

    /// The paths and texts to write, the model's own first.
    pub fn files(&self, output: &Path) -> Vec<(PathBuf, String)> {
        let paths = self.study.paths().collect::<Vec<_>>();
        let sources = self.study.sources();
        let text = |file: u32| splice(sources.text(file), file, self.edits.iter());
        let edited: BTreeSet<u32> = self.edits.iter().map(|(span, _)| span.file).chain([0]).collect();
        if identity(output).is_some() && identity(output) == identity(paths[0]) {
            edited.into_iter().map(|file| (paths[file as usize].into(), text(file))).collect()
        } else if edited.len() == 1 && folder(output) == folder(paths[0]) && !self.includes_itself() {
            vec![(output.into(), text(0))]
        } else {
            self.copies(output)
        }
    }

    fn includes_itself(&self) -> bool {
        self.includes().any(|(_, target)| target == 0)
    }

    /// The span of each included name, and the file that it means.
    fn includes(&self) -> impl Iterator<Item = (Span, usize)> {
        let paths: Vec<_> = self.study.paths().collect();
        self.study.document.declarations().filter_map(move |declaration| {
            let Declaration::Include(name) = declaration else { return None };
            let target = identity(&paths[name.span.file as usize].parent()?.join(&name.text));
            Some((name.span, paths.iter().position(|path| identity(path) == target)?))
        })
    }

    /// The span of each `column`'s sheet that has another name from the folder of `output`, and that name.
    fn sheets_from(&self, output: &Path) -> Vec<(Span, String)> {
        let paths: Vec<_> = self.study.paths().collect();
        let mut renamed = Vec::new();
        for declaration in self.study.document.declarations() {
            let Declaration::Pool(pool) = declaration else { continue };
            for partition in &pool.partitions {
                if let Values::Column { file, .. } = &partition.values
                    && Path::new(&file.text).is_relative()
                    && let (Some(old), Some(new)) = (folder(paths[file.span.file as usize]), folder(output))
                    && old != new
                    && let Some(sheet) = identity(&old.join(&file.text))
                {
                    renamed.push((file.span, relative(&sheet, &new)));
                }
            }
        }
        renamed
    }

    /// Every file beside `output`, under names such as `new.accounts.usage`.
    fn copies(&self, output: &Path) -> Vec<(PathBuf, String)> {
        let stem = |path: &Path| path.file_stem().unwrap_or_default().to_string_lossy().replace('"', "");
        let mut names = vec![output.file_name().unwrap_or_default().to_string_lossy().into_owned()];
        for (file, path) in self.study.paths().enumerate().skip(1) {
            let name = format!("{}.{}.usage", stem(output), stem(path));
            names.push(if names.contains(&name) {
                format!("{}.{}.{file}.usage", stem(output), stem(path))
            } else {
                name
            });
        }
        let sources = self.study.sources();
        let included = self.includes().map(|(span, target)| (span, names[target].clone()));
        let renamed = included.chain(self.sheets_from(output)).map(|(span, name)| {
            let quoted = sources.slice(span).starts_with(['"', '\'', '“', '”', '„', '‘', '’']);
            (span, if quoted { format!("\"{name}\"") } else { name })
        });
        let renamed: Vec<Patch> = renamed.collect();
        let text = |file: u32| splice(sources.text(file), file, self.edits.iter().chain(&renamed));
        let path = |file: u32, name: &String| if file == 0 { output.into() } else { output.with_file_name(name) };
        (0..).zip(&names).map(|(file, name)| (path(file, name), text(file))).collect()
    }

    /// Refuses a revision that has an error which the model had not. `product` serves a line that names none.
    pub fn verify(&self, product: Option<String>, job: &Job) -> Result<(), Diagnostics> {
        let failed = |error: std::io::Error| {
            Diagnostic::general(format!("cannot check the new model in a temporary folder: {}", files::explain(&error)))
        };
        let folder = tempfile::tempdir().map_err(failed)?;
        let copies = self.copies(&folder.path().join("learned.usage"));
        for (path, text) in &copies {
            files::write(path, text).map_err(failed)?;
        }
        let binding =
            Binding { product: product.filter(|_| self.study.model.family.products.is_empty()), ..Binding::default() };
        let job = Job { max_states: job.max_states.min(CHECKED_STATES), ..job.clone() };
        let errors = |study: &Study| -> Vec<_> {
            study.check(&binding, &job).diagnostics.into_iter().filter(Diagnostic::is_error).collect()
        };
        let mut diagnostics = match Study::open(&copies[0].0, &[]) {
            Ok(revised) => match errors(&revised) {
                found if found.is_empty() || found.len() <= errors(self.study).len() => return Ok(()),
                found => revised.reject(found),
            },
            Err(diagnostics) => diagnostics,
        };
        diagnostics.summary = Some(
            "With the learned weights the model would have this error, in a case that the log does not show.\n\
             Nothing was written. Make room in that choice, or keep the weights apart with --as-profile."
                .into(),
        );
        Err(diagnostics)
    }
}
