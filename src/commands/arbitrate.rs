//! `arbitrate`: the verdict on a load test.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::load::{RoundOptions, ScaleOptions};
use super::options::{CONFIDENCE, ModelOptions, ReportFolder, refuse_overwrite, seconds};
use super::{Error, Host, Outcome, Status, with_threads};
use crate::base::input::Input;
use crate::load::{self, Arbitration, Plan, Terms};
use crate::overwrite::Overwrite;
use crate::report::{Text, arbitration, load_page};
use crate::stats::Probability;
use crate::suite::Verdict;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    /// The records of a load script, k6's CSV or JSON, or JMeter's JTL; or a folder of them
    #[arg(required = true)]
    pub results: Vec<PathBuf>,
    /// Also write the findings as a page, into this folder
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    #[command(flatten)]
    pub scale: ScaleOptions,
    /// The confidence at which each limit must be shown
    #[arg(long, value_name = "C", default_value = CONFIDENCE)]
    pub confidence: Probability,
    /// What a set-up may take, and is taken to where the results do not time it [default: up to 1s]
    #[arg(long, value_name = "T", value_parser = seconds)]
    pub setup_time: Option<f64>,
    /// JMeter stamped each sample with its end (sampleresult.timestamp.start=false)
    #[arg(long)]
    pub stamps_at_end: bool,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: RoundOptions,
}

#[derive(Serialize)]
pub struct Answer {
    #[serde(flatten)]
    pub arbitration: Arbitration,
    #[serde(skip)]
    pub page: Option<PathBuf>,
}

pub fn arbitrate(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let study = request.options.study(&request.model, host)?;
        let job = request.options.job(host);
        let plan = Plan::new(request.estimates.method(), &study, &request.options.binding(), &job)?;
        // The page would be taken for results the next time.
        refuse_overwrite(request.output.as_deref(), &request.results)?;
        let mut results = Vec::new();
        for path in &request.results {
            results.extend(files_in(path)?);
        }
        let inputs: Vec<_> = results.iter().map(|path| Input::file(path)).collect();
        let terms = Terms {
            scale: request.scale.given(),
            confidence: request.confidence.clone(),
            setup_time: request.setup_time,
            stamps_at_end: request.stamps_at_end,
        };
        let arbitration = load::arbitrate(&plan, &inputs, &terms, &job)?;
        let mut page = None;
        if let Some(path) = &request.output {
            let folder = ReportFolder { path, overwrite: request.overwrite, inputs: &request.results };
            page = Some(folder.publish(&load_page(&plan, &arbitration)?)?);
        }
        Ok(Answer { arbitration, page })
    })
}

/// A file, or those in a folder that are not hidden.
fn files_in(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = Vec::new();
    for entry in std::fs::read_dir(path).map_err(Error::unreadable(path))? {
        let entry = entry.map_err(Error::unreadable(path))?;
        if entry.path().is_file() && !entry.file_name().as_encoded_bytes().starts_with(b".") {
            files.push(entry.path());
        }
    }
    if files.is_empty() {
        return Err(Error::new(format!("the folder `{}` has no files", path.display())));
    }
    files.sort();
    Ok(files)
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = arbitration::text(&self.arbitration);
        if let Some(page) = &self.page {
            text.verbatim(format!("The report is {}", page.display()));
        }
        text
    }

    fn status(&self) -> Status {
        Status::done_if(self.arbitration.verdict == Verdict::Pass)
    }
}
