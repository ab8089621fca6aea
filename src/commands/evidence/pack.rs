//! Packs evidence. An archive is verified before it takes its name, so none is written that `verify` would refuse.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::check::check;
use super::redraw::with_sample;
use super::workspace::{Workspace, pages, stated_claims, temporary_folder};
use crate::assess::Inputs;
use crate::audit::archive::{self, MAX_MEGABYTES, MEGABYTE};
use crate::audit::layout::{CONTENTS, Layout, PLAN};
use crate::audit::manifest::{self, Hashes, copy_and_hash};
use crate::audit::sample::Stored;
use crate::audit::{Contents, plans};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::files::{self, Draft, Folder};
use crate::commands::options::refuse_overwrite;
use crate::commands::results_report::{Question, ResultsReport};
use crate::commands::{Error, Host};
use crate::overwrite::Overwrite;
use crate::sample::Generator;
use crate::study::is_model_file;
use crate::suite::{Header, write_line};

/// The size past which the tests of a live run are left to its seed.
const MAX_DRAWN_MEGABYTES: u64 = 250;
/// The faults that a refusal spells out.
const FAULTS: usize = 5;

/// An archive that is ready to take its name.
pub(in crate::commands) struct Evidence {
    hash: String,
    folder: Folder,
    target: PathBuf,
}

impl Evidence {
    fn draft(folder: &Folder) -> PathBuf {
        folder.path().join("evidence.zip")
    }

    /// Writes it, and gives its SHA-256.
    pub(in crate::commands) fn commit(self) -> Result<String, Error> {
        let copy = || {
            let mut draft = Draft::create(&self.target)?;
            io::copy(&mut File::open(Evidence::draft(&self.folder))?, &mut draft)?;
            draft.commit_durably()
        };
        copy().map_err(Error::unwritable(&self.target))?;
        Ok(self.hash)
    }
}

/// Makes the report from copies of the model and the results, and packs them all.
pub(in crate::commands) fn pack(
    model: Option<&Path>,
    results: &[PathBuf],
    question: &Question,
    target: &Path,
    overwrite: Overwrite,
    host: &mut dyn Host,
) -> Result<(ResultsReport, Evidence), Error> {
    let layout = layout(model, results, question, target, host)?;
    let folder = temporary_folder()?;
    let root = folder.path().join("files");
    let mut workspace = Workspace { root: &root, host };
    let (report, names) = fill(layout, question, &mut workspace).map_err(|error| workspace.reworded(error))?;

    let draft = Evidence::draft(&folder);
    let written = File::create(&draft).and_then(|file| archive::write(&root, &names, &file, &host.progress()));
    written.and_then(|()| fs::remove_dir_all(&root)).map_err(Error::unwritable(&std::env::temp_dir()))?;
    let verification = check(&draft, u64::MAX / 2, None, host)?;
    if !verification.faults.is_empty() {
        let refusal = Diagnostic::general("these files are no sound evidence, so they are not packed");
        let faults = verification.faults.iter().take(FAULTS);
        let refusal = faults.fold(refusal, |refusal, fault| refusal.note("note", fault.to_string()));
        return Err(refusal
            .help("give the files as they were written, and any --max-states that they were made with")
            .into());
    }
    if verification.size > MAX_MEGABYTES * MEGABYTE {
        let megabytes = verification.size.div_ceil(MEGABYTE);
        host.note(format!("the evidence unpacks to {} MB, so `verify` needs --max-size {megabytes}", count(megabytes)));
    }
    let held = target.is_file().then(|| File::open(target).and_then(|file| copy_and_hash(file, io::sink())));
    let held = held.transpose().map_err(Error::unreadable(target))?;
    if !overwrite.allowed && held.is_some_and(|(hash, length)| length > 0 && hash != verification.hash) {
        return Err(Error::with_help(
            format!("`{}` holds other evidence, or another file, and would be replaced", target.display()),
            "give --evidence another name, or add --overwrite",
        ));
    }
    Ok((report, Evidence { hash: verification.hash, folder, target: target.into() }))
}

fn layout(
    model: Option<&Path>,
    results: &[PathBuf],
    question: &Question,
    target: &Path,
    host: &mut dyn Host,
) -> Result<Layout, Error> {
    if !files::has_extension(target, "zip") {
        return Err(Error::new(format!("evidence is a zip file, so the name `{}` must end in .zip", target.display())));
    }
    if target.is_dir() {
        return Err(Error::unwritable(target)(io::ErrorKind::IsADirectory.into()));
    }
    let inputs = Inputs::sort(results)?;
    let Some(model) = model.or(inputs.model.as_deref()) else {
        return Err(Error::with_help("evidence holds the model too", "give its .usage file before --results"));
    };
    let study = question.options.study(model, host)?;
    let given: Vec<PathBuf> = results.iter().filter(|path| !is_model_file(path)).cloned().collect();
    let layout = Layout::new(model, &study, &given)?;
    refuse_overwrite(Some(target), layout.copies.values())?;
    // The copy would not show that there were more.
    if let Some(folder) = inputs.unread_folders().next() {
        return Err(Error::with_help(
            format!("the reports in `{}` would be left out of the evidence", folder.display()),
            "name that folder too, or move it away",
        ));
    }
    Ok(layout)
}

/// Writes every file of the evidence, and gives their names.
fn fill(
    mut layout: Layout,
    question: &Question,
    workspace: &mut Workspace,
) -> Result<(ResultsReport, Vec<String>), Error> {
    let root = workspace.root;
    let mut hashes = Hashes::new();
    for (name, source) in &layout.copies {
        add(root, name, File::open(source).map_err(Error::unreadable(source))?, &mut hashes)?;
    }
    let mut contents = Contents::new(layout.model.clone(), layout.files.clone(), words(question));
    let report = workspace.report(&contents, question)?;
    contents.claims = stated_claims(&report);
    for header in live_samples(&workspace.paths(&contents.files))? {
        let (name, draft) = (layout.drawn_suite(&header.seed), root.join("draft"));
        if with_sample(&header, &root.join(&contents.model), &question.options, workspace, |all| {
            write_suite(all, &draft)
        })? {
            add(root, &name, File::open(&draft).map_err(Error::unreadable(&draft))?, &mut hashes)?;
            contents.drawn.push(name);
        } else {
            let host: &mut dyn Host = workspace;
            host.note(format!(
                "the tests of seed {} take more than {MAX_DRAWN_MEGABYTES} MB, so they are not packed; \
                `verify` draws them from the model",
                header.seed
            ));
        }
    }
    for (name, content) in pages(&report) {
        add(root, &name, content, &mut hashes)?;
    }
    let plans = plans(report.builds.iter().map(|build| &build.result_set));
    add(root, PLAN, format!("{plans:#}\n").as_bytes(), &mut hashes)?;
    add(root, CONTENTS, format!("{:#}\n", serde_json::json!(contents)).as_bytes(), &mut hashes)?;
    add(root, manifest::NAME, manifest::text(&hashes).as_bytes(), &mut hashes)?;
    Ok((report, hashes.into_keys().collect()))
}

fn add(root: &Path, name: &str, content: impl io::Read, hashes: &mut Hashes) -> Result<(), Error> {
    let path = root.join(name);
    let file = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
    let (hash, _) = file.and_then(|file| copy_and_hash(content, file)).map_err(Error::unwritable(&path))?;
    hashes.insert(name.into(), hash);
    Ok(())
}

/// The words that ask the same again. The results themselves say how the model is bound.
fn words(question: &Question) -> Vec<String> {
    let arguments = [question.arguments(), question.options.limits(), question.estimates.arguments()].concat();
    arguments.iter().filter_map(|argument| shlex::split(argument)).flatten().collect()
}

/// The random samples that were run, and whose suite is not among the files.
fn live_samples(paths: &[PathBuf]) -> Result<Vec<Header>, Error> {
    let inputs = Inputs::sort(paths)?;
    let mut known: Vec<Header> = Vec::new();
    let mut live = Vec::new();
    for path in inputs.suites.iter().chain(&inputs.runs) {
        let Stored { header, is_run, .. } = Stored::open(path)?;
        if header.plan.is_some() && !known.iter().any(|other| other.tag == header.tag && other.plan == header.plan) {
            live.extend(is_run.then(|| header.clone()));
            known.push(header);
        }
    }
    Ok(live)
}

/// Writes a suite, and tells whether it is small enough to be packed.
fn write_suite(generator: &Generator, path: &Path) -> Result<bool, Error> {
    let unwritable = Error::unwritable(path);
    let mut out = BufWriter::new(File::create(path).map_err(&unwritable)?);
    write_line(&mut out, &generator.header).map_err(&unwritable)?;
    let (mut line, mut size) = (Vec::new(), 0);
    let streamed = generator.stream(|test| {
        line.clear();
        write_line(&mut line, test)?;
        size += line.len() as u64;
        if size > MAX_DRAWN_MEGABYTES * MEGABYTE {
            return Err(Error::new("the suite is too large"));
        }
        out.write_all(&line).map_err(&unwritable)
    });
    if size > MAX_DRAWN_MEGABYTES * MEGABYTE {
        return Ok(false);
    }
    write_line(&mut out, &streamed?.0).and_then(|()| out.flush()).map_err(&unwritable)?;
    Ok(true)
}
