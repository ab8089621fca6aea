//! Checks evidence: first each file against its hash, and then all that follows from the files against what they state.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;

use super::redraw::{parse_options, with_sample};
use super::workspace::{Workspace, pages, stated_claims, temporary_folder};
use crate::assess::Inputs;
use crate::audit::archive::{self, Unpacked};
use crate::audit::layout::{CONTENTS, PLAN, is_page};
use crate::audit::manifest::{self, Hashes, copy_and_hash};
use crate::audit::sample::{Agreeing, Stored};
use crate::audit::{Contents, Fault, FaultKind, plan_fault, plans, texts_agree};
use crate::base::files;
use crate::commands::options::AssessmentOptions;
use crate::commands::results_report::{Question, ResultsReport};
use crate::commands::{Error, Host};

#[derive(Default)]
pub(in crate::commands) struct Verification {
    /// The archive's SHA-256.
    pub hash: String,
    /// The bytes that it unpacks to.
    pub size: u64,
    /// Those that the manifest lists.
    pub files: usize,
    pub faults: Vec<Fault>,
    /// What follows from the files. There is none if they have a fault.
    pub report: Option<ResultsReport>,
    pub agreeing: Agreeing,
    /// The files whose tests are no random sample, so that no seed gives them.
    pub not_drawn: Vec<String>,
    /// The build and the circumstances that whoever packed it has stated for the results, as options.
    pub vouched: Vec<String>,
    /// The files that this program words otherwise, where another has packed them.
    pub reworded: Vec<String>,
}

/// `limit` is the bytes that it may unpack to, and `kept` the hash that it should have.
pub(in crate::commands) fn check(
    path: &Path,
    limit: u64,
    kept: Option<&str>,
    host: &mut dyn Host,
) -> Result<Verification, Error> {
    let mut file = File::open(path).map_err(Error::unreadable(path))?;
    let folder = temporary_folder()?;
    let unpacked = archive::unpack(&file, folder.path(), limit).map_err(|refusal| files::unreadable(path, refusal))?;
    let Unpacked { root, hashes: found, size } = unpacked;
    let (hash, _) = file.rewind().and_then(|()| copy_and_hash(&file, io::sink())).map_err(Error::unreadable(path))?;
    let mut verification = Verification { hash, size, ..Verification::default() };
    if kept.is_some_and(|kept| kept != verification.hash) {
        let name = path.display().to_string();
        verification.faults.push(Fault::new(name, FaultKind::Changed, "is not the archive whose hash was given"));
    }
    let read = |name: &str| fs::read(root.join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let listed = match manifest::parse(&read(manifest::NAME).map_err(Error::unreadable(path))?) {
        Ok(listed) => listed,
        Err(fault) => {
            verification.faults.push(fault);
            return Ok(verification);
        }
    };
    verification.files = listed.len();
    verification.faults.extend(manifest::faults(&listed, &found));
    if !listed.contains_key(CONTENTS) && !found.contains_key(CONTENTS) {
        verification.faults.push(Fault::new(CONTENTS, FaultKind::Missing, "is missing"));
    }
    if !verification.faults.is_empty() {
        return Ok(verification);
    }

    let unreadable = |cause: String| files::unreadable(path, format!("as to its `{CONTENTS}`, {cause}"));
    let contents = Contents::parse(&read(CONTENTS).map_err(Error::unreadable(path))?).map_err(unreadable)?;
    let mut workspace = Workspace { root: &root, host };
    if let Err(error) = verification.recompute(&contents, &listed, &mut workspace) {
        workspace.progress().advance(0)?;
        let reason = format!("names files or options that give no claim: {}", first_line(workspace.reworded(error)));
        verification.faults.push(Fault::inconsistent(CONTENTS, reason));
    }
    Ok(verification)
}

fn first_line(error: Error) -> String {
    let Error::Rejected(found) = &error else { return error.to_string() };
    let Some(first) = found.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) else {
        return error.to_string();
    };
    let place = first.span().map_or(String::new(), |span| format!(" ({})", found.sources.place(span)));
    format!("{}{place}", first.message())
}

impl Verification {
    fn recompute(&mut self, contents: &Contents, listed: &Hashes, workspace: &mut Workspace) -> Result<(), Error> {
        let question: Question = parse_options(&contents.options)?;
        let report = workspace.report(contents, &question)?;
        let AssessmentOptions { build, meta, .. } = question.assessment.clone();
        self.vouched = AssessmentOptions { build, meta, ..AssessmentOptions::default() }.arguments();
        self.check_samples(contents, &question, workspace)?;
        let claims = stated_claims(&report);
        self.faults.extend(contents.false_claims(&claims));
        let stored = |name: &str| fs::read(workspace.root.join(name)).unwrap_or_default();
        self.faults.extend(plan_fault(&stored(PLAN), &plans(report.builds.iter().map(|build| &build.result_set))));
        self.faults.extend(contents.unused(listed));

        let pages: BTreeMap<String, &[u8]> = pages(&report).into_iter().collect();
        let names: BTreeSet<&String> = pages.keys().chain(listed.keys().filter(|name| is_page(name))).collect();
        let differs = |name: &&String| pages.get(*name).is_none_or(|fresh| !texts_agree(&stored(name), fresh));
        self.reworded = names.into_iter().filter(differs).cloned().collect();
        if !contents.says(&claims) {
            self.reworded.push(CONTENTS.into());
        }
        if !self.reworded.is_empty() && contents.is_of_this_program() {
            let faults =
                self.reworded.drain(..).map(|name| Fault::inconsistent(name, "is not what these results give"));
            self.faults.extend(faults);
        }
        self.report = self.faults.is_empty().then_some(report);
        Ok(())
    }

    /// Draws each random sample again, once for all its files.
    fn check_samples(
        &mut self,
        contents: &Contents,
        question: &Question,
        workspace: &mut Workspace,
    ) -> Result<(), Error> {
        let names = [&contents.files[..], &contents.drawn[..]].concat();
        let paths = workspace.paths(&names);
        let mut stored = Vec::new();
        for (name, path) in names.iter().zip(&paths) {
            let inputs = Inputs::sort(std::slice::from_ref(path))?;
            if inputs.suites.len() + inputs.runs.len() > 0 {
                stored.push((name, Stored::open(path)?));
            }
        }
        let (model, job) = (workspace.root.join(&contents.model), question.options.job(workspace));
        while let Some(header) = stored.first().map(|(_, file)| file.header.clone()) {
            let (of_sample, others): (Vec<_>, Vec<_>) = stored.into_iter().partition(|(_, file)| file.header == header);
            stored = others;
            if header.plan.is_none() {
                self.not_drawn.extend(of_sample.iter().map(|(name, _)| name.to_string()));
                continue;
            }
            with_sample(&header, &model, &question.options, workspace, |generator| {
                for (name, file) in &of_sample {
                    let reason = file.check(generator, &mut self.agreeing, &job)?;
                    self.faults.extend(reason.map(|reason| Fault::inconsistent(*name, reason)));
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
