//! Why a file of results is refused. Each message follows the words "cannot judge FILE".

use std::io;

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::sheet::SheetError;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    // The file as a whole.
    #[error("{}", files::explain(.0))]
    Io(#[from] io::Error),
    #[error(
        "it is neither the records of a load script, k6's CSV or JSON, nor JMeter's JTL; \
        a JTL needs its headings, with `timeStamp`, `elapsed`, `label` and `success`"
    )]
    UnknownFormat,
    #[error("it is compressed; unpack it with gunzip")]
    Compressed,
    #[error("it repeats samples that were read already; give each result once")]
    RepeatedSamples,
    #[error("`{workload}` already has results of another kind; judge one run at a time")]
    MixedTools { workload: String },
    #[error("{}", .0.message())]
    Cancelled(Diagnostic),

    // A place in it.
    #[error(transparent)]
    Table(SheetError),
    #[error("line {0}: {1}")]
    AtLine(u64, Box<ReadError>),
    #[error("sample {0}: {1}")]
    AtSample(u64, Box<ReadError>),
    #[error("byte {byte}: {cause}")]
    MalformedXml { byte: u64, cause: String },
    #[error("{0}")]
    MalformedAttribute(String),
    #[error("the record is damaged: {0}")]
    MalformedJson(String),

    // A value, in any format.
    #[error("{0} ms is no response time")]
    BadResponseTime(f64),
    #[error("{0} is no time of a run")]
    BadMoment(i64),
    #[error("`{0}` is no time; write milliseconds since 1970, or as in 2026-01-31 12:00:00.000")]
    BadDate(String),

    // The records of our scripts.
    #[error("the record has no `{0}`")]
    MissingField(&'static str),
    #[error("the record has no `verdict` or no `ms`")]
    MissingOutcome,
    #[error("the model has no workload `{0}`")]
    UnknownWorkload(String),
    #[error("the model has no step `{0}`")]
    UnknownStep(String),
    #[error(
        "these records are of another model, set-up or think time; \
        give the model, --profile, --product and --set that `load` had"
    )]
    OtherModel,
    #[error("{0}")]
    BadScale(String),
    #[error("these records are of {found}, not of {expected}")]
    OtherScale { found: String, expected: String },
    #[error("these records have the seed {found}, and others {expected}; judge one run at a time")]
    OtherSeed { found: String, expected: String },
    #[error("user {user} of `{workload}` starts a second time: {OUT_OF_ORDER}")]
    RepeatedStart { user: u64, workload: String },
    #[error("user {user} of `{workload}` comes back to round {round}: {OUT_OF_ORDER}")]
    RepeatedRound { user: u64, workload: String, round: u64 },
    #[error("{0} ms is no think time")]
    BadThinkTime(f64),

    // k6.
    #[error("the point has no `value`")]
    MissingValue,
    #[error("`{metric}` has lost its metadata, which holds the record")]
    MissingMetadata { metric: &'static str },

    // JMeter.
    #[error("its time `t` is `{0}`, which is not a number")]
    BadElapsed(String),
    #[error("its success is `{0}`, and must be `true` or `false`")]
    BadSuccess(String),
    #[error("it sums up several samples, so their times are lost; turn JMeter's statistical mode off")]
    SummedSamples,
    #[error("the file has over two million names of threads")]
    TooManyThreads,
    #[error(
        "samples labelled `{workload}` overlap within one thread, so they are not one execution each; \
        give that label to the transaction alone, give each machine's threads a file of their own, \
        or give --stamps-at-end if and only if JMeter ran with `sampleresult.timestamp.start=false`"
    )]
    OverlappingSamples { workload: String },
}

const OUT_OF_ORDER: &str = "the results are repeated, out of order, or of several runs";

impl ReadError {
    /// Drops the parser's position, which counts from the start of the record and not of the file.
    pub(super) fn malformed_json(error: &serde_json::Error) -> ReadError {
        let text = error.to_string();
        let cause = text.rsplit_once(" at line ").map_or(&*text, |(cause, _)| cause);
        ReadError::MalformedJson(cause.into())
    }
}

impl From<SheetError> for ReadError {
    fn from(error: SheetError) -> Self {
        match error {
            SheetError::NoHeader => ReadError::UnknownFormat,
            other => ReadError::Table(other),
        }
    }
}
