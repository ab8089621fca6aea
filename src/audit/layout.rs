//! Where each file lies within evidence. No name tells of the folders that it came from, unless the model needs them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::names::{is_inner, portable};
use crate::assess::Inputs;
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::names::FreshNames;
use crate::overwrite::FailureFolder;
use crate::study::Study;

pub const CONTENTS: &str = "evidence.json";
pub const PLAN: &str = "plan.json";
pub const README: &str = "README.txt";
pub const MODEL: &str = "model";
pub const PAGES: &str = "report";
const SUITES: &str = "suite";
const RESULTS: &str = "results";

/// Whether a file is one that is worded for people.
pub fn is_page(name: &str) -> bool {
    name == README || name.split('/').next() == Some(PAGES)
}

/// The folder with what the bug reports on these results are made from.
pub(super) fn failures_of(results: &str) -> String {
    FailureFolder::beside(Path::new(results)).path.to_string_lossy().into()
}

pub struct Layout {
    /// The user's files, each by its name in the archive.
    pub copies: BTreeMap<String, PathBuf>,
    /// The model's first file.
    pub model: String,
    /// The suites, the results and the folders of reports, in the order in which they were given.
    pub files: Vec<String>,
    /// Some systems do not tell letter cases apart.
    taken: FreshNames,
}

impl Layout {
    /// `given` are the suites and the results.
    pub fn new(model: &Path, study: &Study, given: &[PathBuf]) -> Result<Layout, Diagnostic> {
        let (copies, model) = model_files(model, study)?;
        let mut layout = Layout { copies, model, files: vec![], taken: FreshNames::compared_by(str::to_lowercase) };
        // Reports are held against a summary in their own folder, so those of two folders stay apart.
        let mut report_folders = Vec::new();
        for path in given {
            let inputs = Inputs::sort(std::slice::from_ref(path))?;
            let mut folder = if inputs.has_results() { RESULTS.to_string() } else { SUITES.into() };
            if path.is_file() && !inputs.reports.is_empty() {
                let parent = files::identity(path).parent().map(Path::to_path_buf);
                let known = report_folders.iter().find(|(known, _)| *known == parent);
                folder = match known {
                    Some((_, name)) => String::clone(name),
                    None if report_folders.is_empty() => folder,
                    None => layout.fresh(RESULTS, "reports"),
                };
                report_folders.push((parent, folder.clone()));
            }
            let name = layout.fresh(&folder, &portable(path));
            if path.is_dir() {
                for report in &inputs.reports {
                    let inner = layout.fresh(&name, &portable(report));
                    layout.copies.insert(inner, report.clone());
                }
            } else {
                layout.copies.insert(name.clone(), path.clone());
            }
            if !inputs.runs.is_empty() {
                let (folder, packed) = (FailureFolder::beside(path), failures_of(&name));
                for file in folder.sources(path) {
                    layout.copies.insert(format!("{packed}/{file}"), folder.path.join(file));
                }
            }
            layout.files.push(name);
        }
        Ok(layout)
    }

    /// The name for the suite of a run that drew its tests from the model.
    pub fn drawn_suite(&mut self, seed: &str) -> String {
        self.fresh(SUITES, &portable(Path::new(&format!("seed-{seed}.jsonl"))))
    }

    /// A number goes in front, since the end of a name tells its format.
    fn fresh(&mut self, folder: &str, name: &str) -> String {
        self.taken.fresh_with(&format!("{folder}/{name}"), |number| format!("{folder}/{number}-{name}"))
    }
}

/// The model's files keep their places among each other. One that it names by an absolute path has none.
fn model_files(first: &Path, study: &Study) -> Result<(BTreeMap<String, PathBuf>, String), Diagnostic> {
    let folder = first.parent().unwrap_or(Path::new(""));
    let relative = study.inputs().filter_map(|path| Some((path, climb(path.strip_prefix(folder).ok()?)?)));
    let relative: Vec<(&Path, Climb)> = relative.collect();
    let height = relative.iter().map(|(_, climb)| climb.up).max().unwrap_or(0);
    // An include may come down again through the folders that it has climbed, so these keep their names.
    let whole = files::identity(&folder.join("."));
    let mut above: Vec<String> = whole.ancestors().take(height).map(portable).collect();
    above.resize(height, "files".into());
    above.reverse();
    let mut copies = BTreeMap::new();
    let mut names = Vec::new();
    for (path, Climb { up, down }) in relative {
        let name = [&[MODEL.to_string()], &above[..height - up], &down[..]].concat().join("/");
        if !is_inner(&name) {
            let message = format!("`{}` has a name that an archive cannot hold", path.display());
            return Err(Diagnostic::general(message).help("give it a plain one"));
        }
        copies.insert(name.clone(), path.to_path_buf());
        names.push(name);
    }
    let first = names.into_iter().next().ok_or_else(|| files::unreadable(first, "it has no name"))?;
    Ok((copies, first))
}

/// A relative path, as the folders that it climbs and the names that it then follows.
struct Climb {
    up: usize,
    down: Vec<String>,
}

fn climb(path: &Path) -> Option<Climb> {
    let mut climb = Climb { up: 0, down: vec![] };
    for component in path.components() {
        match component {
            Component::Normal(name) => climb.down.push(name.to_string_lossy().into()),
            Component::ParentDir => climb.up += usize::from(climb.down.pop().is_none()),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(climb)
}

/// Whether a path leads to a file below a folder that holds no links, and never leaves it on the way.
pub fn stays_within(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).ok().and_then(climb).is_some_and(|climb| climb.up == 0)
}
