//! The protocol of an adapter that is a program: each request is a line of JSON, and so is its answer.
//!
//! An answer that contradicts itself, or that is not of the kind that was due, is an error.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::AdapterError;
use crate::suite::{Attachment, Attachments, Observed, Step, Verdict, present};

/// The characters of a malformed answer that its message shows.
const QUOTED: usize = 200;
/// The seconds before a test is tried again after a rig fault: unless the adapter says, and at most.
const RETRY_AFTER: f64 = 1.0;
const LATEST_RETRY: f64 = 600.0;

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Request<'a> {
    Reset {
        test: &'a str,
    },
    Stimulus {
        step: &'a Step<'a>,
    },
    Observe {
        expected: &'a [&'a Step<'a>],
        optional: bool,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        again: bool,
        #[serde(skip_serializing_if = "<[u8]>::is_empty")]
        lanes: &'a [u8],
    },
    Attach,
}

#[derive(Deserialize)]
struct Answer {
    ok: Option<bool>,
    verdict: Option<Verdict>,
    message: Option<String>,
    rig_fault: Option<bool>,
    retry_after: Option<f64>,
    /// A `null` that is written is silence, and a missing key is no answer.
    #[serde(default, deserialize_with = "present")]
    observed: Option<Option<Observed>>,
    /// These two are read leniently, since no slip in them may change a verdict.
    attaches: Option<Value>,
    attachments: Option<Value>,
}

/// What the answers of one test have had beside their verdicts.
#[derive(Default)]
pub(super) struct Attached {
    pub files: Attachments,
    /// Whether the adapter has said that it answers [`Request::Attach`].
    pub has_more: bool,
}

impl Attached {
    /// Reads the answer to a reset, a stimulus or a request to attach.
    pub(super) fn acknowledgement(&mut self, line: &[u8]) -> Result<(), AdapterError> {
        const WANTED: &str = r#"{"ok": true}"#;
        match read_success(line, WANTED, self)?.ok {
            Some(true) => Ok(()),
            _ => Err(malformed(line, WANTED)),
        }
    }

    /// Reads the answer to a request to observe.
    pub(super) fn observation(&mut self, line: &[u8]) -> Result<Option<Observed>, AdapterError> {
        const WANTED: &str = r#"{"observed": …}"#;
        read_success(line, WANTED, self)?.observed.ok_or_else(|| malformed(line, WANTED))
    }

    fn take_from(&mut self, answer: &mut Answer) {
        self.has_more |= answer.attaches == Some(Value::Bool(true));
        match answer.attachments.take() {
            None => {}
            Some(Value::Array(all)) => {
                for written in all {
                    match read_attachment(&written) {
                        Ok(attachment) => self.files.add(attachment),
                        Err(reason) => self.files.leave_out(&reason),
                    }
                }
            }
            Some(_) => self.files.leave_out("`attachments` must be a list"),
        }
    }
}

fn read_attachment(written: &Value) -> Result<Attachment, String> {
    let name = written["name"].as_str().ok_or("an attachment has no `name`")?;
    let content = match (written["text"].as_str(), written["base64"].as_str()) {
        (Some(text), None) => text.into(),
        (None, Some(encoded)) => {
            // Many encoders break their lines.
            let unbroken: Vec<u8> = encoded.bytes().filter(|byte| !byte.is_ascii_whitespace()).collect();
            STANDARD_PAD_INDIFFERENT.decode(unbroken).map_err(|_| format!("{name}: its `base64` cannot be decoded"))?
        }
        _ => return Err(format!("{name}: it needs either `text` or `base64`")),
    };
    Ok(Attachment { name: name.into(), content })
}

/// Reads the answer to a reset or a stimulus, without its attachments.
#[cfg(feature = "internals")]
pub fn read_acknowledgement(line: &[u8]) -> Result<(), AdapterError> {
    Attached::default().acknowledgement(line)
}

/// Likewise the answer to a request to observe.
#[cfg(feature = "internals")]
pub fn read_observation(line: &[u8]) -> Result<Option<Observed>, AdapterError> {
    Attached::default().observation(line)
}

/// Gives an answer only if neither its `ok` nor its `verdict` says that anything went wrong.
fn read_success(line: &[u8], wanted: &'static str, attached: &mut Attached) -> Result<Answer, AdapterError> {
    // serde would also take a list for the fields in their order.
    if !line.starts_with(b"{") {
        return Err(malformed(line, wanted));
    }
    let mut answer: Answer = serde_json::from_slice(line).map_err(|_| malformed(line, wanted))?;
    attached.take_from(&mut answer);
    let message = |answer: Answer| answer.message.unwrap_or_else(|| "the adapter gave no reason".into());
    if answer.rig_fault == Some(true) {
        let seconds = answer.retry_after.unwrap_or(RETRY_AFTER).min(LATEST_RETRY);
        // An answer that also tells of a failure must not be tried away.
        return Err(match (answer.ok, answer.verdict, Duration::try_from_secs_f64(seconds)) {
            (Some(false), Some(Verdict::Error) | None, Ok(retry_after)) => {
                AdapterError::RigFault { message: message(answer), retry_after }
            }
            _ => malformed(line, wanted),
        });
    }
    match (answer.ok, answer.verdict) {
        (Some(true) | None, Some(Verdict::Pass) | None) => Ok(answer),
        (Some(true) | None, Some(_)) | (Some(false), Some(Verdict::Pass)) => Err(malformed(line, wanted)),
        (Some(false), verdict) => {
            Err(AdapterError::Reported { verdict: verdict.unwrap_or(Verdict::Error), message: message(answer) })
        }
    }
}

fn malformed(line: &[u8], wanted: &'static str) -> AdapterError {
    AdapterError::Malformed { opening: String::from_utf8_lossy(line).chars().take(QUOTED).collect(), wanted }
}
