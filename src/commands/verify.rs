//! `verify`: whether evidence is as it was packed, and whether its claim follows from it.

use std::path::PathBuf;

use serde::Serialize;

use super::evidence::{Verification, check};
use super::options::positive;
use super::results_report::ResultsReport;
use super::{Error, Host, Outcome, Status, with_threads};
use crate::audit::Fault;
use crate::audit::archive::{MAX_MEGABYTES, MEGABYTE};
use crate::audit::manifest::parse_hash;
use crate::base::display::{count, counted, first_of};
use crate::report::{Message, Text};

/// The faults that the text names.
const FAULTS: usize = 100;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The archive that `report --evidence` wrote
    #[arg(value_name = "FILE.zip")]
    pub archive: PathBuf,
    /// The SHA-256 that the archive had when it was handed over
    #[arg(long, value_name = "HASH", value_parser = parse_hash)]
    pub hash: Option<String>,
    /// Accept pages that another build of usecast packed, and that this one cannot check
    #[arg(long)]
    pub ignore_pages: bool,
    /// Refuse an archive that unpacks to more megabytes
    #[arg(long, value_name = "MB", default_value_t = MAX_MEGABYTES as u32, value_parser = positive::<u32>)]
    pub max_size: u32,
}

#[derive(Serialize)]
pub struct Answer {
    /// Whether it has no fault, and no unchecked page but those that are to be ignored. Its claim may still be one that is not shown.
    pub verified: bool,
    pub sha256: String,
    pub faults: Vec<Fault>,
    pub checked: Vec<String>,
    pub not_proven: Vec<String>,
    /// The pages that another build of usecast packed, and that this one makes otherwise.
    pub unchecked_pages: Vec<String>,
    /// Only evidence without a fault has one.
    #[serde(flatten)]
    pub report: Option<ResultsReport>,
}

pub fn verify(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let path = &request.archive;
        if path.exists() && !path.is_file() {
            let what = if path.is_dir() { "a folder" } else { "a pipe or a device" };
            return Err(Error::with_help(format!("`{}` is {what}", path.display()), "give the zip file itself"));
        }
        let found = check(path, u64::from(request.max_size) * MEGABYTE, request.hash.as_deref(), host)?;
        // Whoever forges a page can also say that another build made it.
        let verified = found.faults.is_empty() && (found.reworded.is_empty() || request.ignore_pages);
        let (mut checked, mut not_proven) = Default::default();
        if found.faults.is_empty() {
            (checked, not_proven) = (what_was_checked(&found, request), what_is_not_proven(&found, request));
        }
        let Verification { hash: sha256, faults, reworded: unchecked_pages, report, .. } = found;
        Ok(Answer { verified, sha256, faults, checked, not_proven, unchecked_pages, report })
    })
}

fn what_was_checked(found: &Verification, request: &Request) -> Vec<String> {
    let mut checked = Vec::new();
    if request.hash.is_some() {
        checked.push("The archive has the hash that was given.".into());
    }
    let files = counted(found.files as u64, "file");
    checked.push(format!("Its {files} have the hashes of the manifest, and none is missing or was added."));
    checked.push("The results are of the model and the plan in it.".into());
    if found.agreeing.tests > 0 {
        checked.push(format!(
            "The seed gives its {}, and the target their number.",
            counted(found.agreeing.tests, "test")
        ));
    }
    if found.agreeing.results > 0 {
        let results = counted(found.agreeing.results, "result");
        checked.push(format!("The steps of its {results} are those of the tests that the seed gives."));
    }
    let stated = if found.reworded.is_empty() { "claim and the pages" } else { "figures of the claim" };
    checked.push(format!("The {stated} are those that follow from the results."));
    checked
}

fn what_is_not_proven(found: &Verification, request: &Request) -> Vec<String> {
    let mut open = vec![
        match request.hash {
            Some(_) => "Who packed it, or that nothing was changed before its hash was taken. It is not signed.",
            None => {
                "Who packed it, or that nobody has packed it again. It is not signed, and whoever changes a file can \
                write new hashes. Keep the hash below in another place; --hash then shows any later change."
            }
        }
        .to_string(),
        "That the tests were run as recorded, on that build and rig, and judged rightly.".into(),
        "That the plan and the seed were fixed beforehand, and that no other run was thrown away.".into(),
        "That the model is how the system is really used.".into(),
    ];
    if !found.vouched.is_empty() {
        let options = found.vouched.join(" ");
        open.push(format!("That `{options}` is true. Whoever packed it said so, and the results need not record it."));
    }
    if found.agreeing.in_part > 0 {
        let results = counted(found.agreeing.in_part, "result");
        open.push(format!("The steps of {results} after the system's first choice of its own, which no seed gives."));
    }
    if !found.not_drawn.is_empty() {
        let files = first_of(&found.not_drawn, 5);
        open.push(format!("The tests of {files}. They are no random sample, and no bound rests on them."));
    }
    if !found.reworded.is_empty() {
        open.push(format!(
            "That these files are right: {}. It says that another build of usecast packed them, and this one makes \
            them otherwise. Verify it with that build; or rely on the claim above alone, with --ignore-pages.",
            first_of(&found.reworded, 10)
        ));
    }
    open
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        if let Some(report) = &self.report {
            let but_for = if self.unchecked_pages.is_empty() { "" } else { ", but for its pages" };
            let outcome = match report.status() {
                Status::Done => "and this is what follows from it",
                _ => "and its outcome is negative",
            };
            text.say(format!("Verified{but_for}: the evidence is whole, {outcome}.\n"));
            text.blocks.extend(report.text().blocks);
            for (title, items) in [("What was checked", &self.checked), ("What this cannot prove", &self.not_proven)] {
                text.say_apart(title);
                for item in items {
                    text.item(item);
                }
            }
        } else {
            text.say(format!("Not verified: the evidence has {}.\n", counted(self.faults.len() as u64, "fault")));
            for fault in self.faults.iter().take(FAULTS) {
                text.item(fault.to_string());
            }
            if self.faults.len() > FAULTS {
                text.item(format!("and {} more; --json lists them all", count((self.faults.len() - FAULTS) as u64)));
            }
            text.say_apart("No claim rests on it.");
        }
        text.verbatim(format!("\nSHA-256: {}", self.sha256));
        text
    }

    fn messages(&self) -> Vec<Message> {
        self.report.as_ref().map(ResultsReport::messages).unwrap_or_default()
    }

    /// Sound evidence of a claim that is not shown must not pass for that of one that is.
    fn status(&self) -> Status {
        self.report.as_ref().filter(|_| self.verified).map_or(Status::Negative, ResultsReport::status)
    }
}
