//! The adapter protocol: each request is a JSON line, and so is its answer.

use std::time::{Duration, Instant};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use super::process::Process;
use crate::suite::{Step, Verdict, write_line};

/// How long an answer may take once the run is interrupted, unless earlier ones were slow.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Serialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Request<'a> {
    Reset {
        test: &'a str,
    },
    Stimulus {
        step: &'a Step<'a>,
    },
    /// `expected` is every System step that the model allows now, and `optional` tells that it allows silence too.
    Observe {
        expected: &'a [&'a Step<'a>],
        optional: bool,
    },
}

/// What stands between usecast and the system.
pub trait Adapter {
    /// The line that answers a request, or what went wrong.
    fn ask(&mut self, request: &Request) -> Result<&[u8], String>;

    /// Called after a test that did not pass. It gives any diagnostics, and starts afresh if it is `broken`.
    fn recover(&mut self, _broken: bool) -> String {
        String::new()
    }
}

/// Makes an adapter for each worker.
pub type Launch<'a> = dyn Fn() -> Box<dyn Adapter + 'a> + Sync + 'a;

/// An adapter that is a shell command.
pub struct Program {
    command: String,
    /// How long an answer may take, beyond any timer.
    timeout: Duration,
    /// The longest that an answer has taken.
    slowest: Duration,
    process: Option<Process>,
    line: Vec<u8>,
}

impl Program {
    pub fn new(command: &str, timeout: Duration) -> Program {
        Program { command: command.into(), timeout, slowest: Duration::ZERO, process: None, line: Vec::new() }
    }
}

impl Adapter for Program {
    fn ask(&mut self, request: &Request) -> Result<&[u8], String> {
        let process = match &mut self.process {
            Some(process) => process,
            none => none.insert(Process::start(&self.command).map_err(|error| format!("cannot be started: {error}"))?),
        };
        let timer = match request {
            Request::Reset { .. } => {
                // What it said during earlier tests is not about this one.
                process.stderr();
                None
            }
            Request::Stimulus { .. } => None,
            Request::Observe { expected, .. } => expected.iter().filter_map(|step| step.within).reduce(f64::max),
        };
        self.line.clear();
        write_line(&mut self.line, request).map_err(|error| error.to_string())?;
        let timer = Duration::try_from_secs_f64(timer.unwrap_or(0.0)).unwrap_or(Duration::MAX);
        let (asked, grace) = (Instant::now(), GRACE.max(2 * self.slowest));
        let answer = process.exchange(&self.line, self.timeout.saturating_add(timer), grace.saturating_add(timer))?;
        self.slowest = self.slowest.max(asked.elapsed());
        Ok(answer)
    }

    fn recover(&mut self, broken: bool) -> String {
        let stderr = self.process.as_mut().map(Process::stderr).unwrap_or_default();
        self.process.take_if(|_| broken);
        stderr
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.process.take().into_iter().for_each(Process::dismiss);
    }
}

/// What the system said.
#[derive(Clone, Debug, Deserialize)]
pub struct Observed {
    pub text: String,
    #[serde(default)]
    pub args: Option<Map<String, Value>>,
}

/// Why a test stops short of passing.
pub struct Halt {
    pub verdict: Verdict,
    pub message: String,
    /// Whether the adapter can no longer be trusted to answer in turn.
    pub broken: bool,
}

impl Halt {
    pub fn new(verdict: Verdict, message: impl Into<String>) -> Halt {
        Halt { verdict, message: message.into(), broken: false }
    }
}

#[derive(Deserialize)]
struct Answer {
    ok: Option<bool>,
    verdict: Option<Verdict>,
    message: Option<String>,
    #[serde(default, deserialize_with = "present")]
    observed: Option<Option<Observed>>,
}

/// A `null` that is written is silence, and a missing key is no answer.
fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Option<Observed>>, D::Error> {
    Option::deserialize(input).map(Some)
}

/// Asks, and gives what was observed if the request was to observe.
pub fn request(adapter: &mut dyn Adapter, request: &Request) -> Result<Option<Observed>, Halt> {
    let broken = |what: String| Halt { verdict: Verdict::Error, message: format!("the adapter {what}"), broken: true };
    let line = adapter.ask(request).map_err(broken)?;
    let observing = matches!(request, Request::Observe { .. });
    match serde_json::from_slice::<Answer>(line).ok().filter(|_| line.starts_with(b"{")) {
        Some(Answer { ok: Some(false), verdict, message, .. }) if verdict != Some(Verdict::Pass) => Err(Halt::new(
            verdict.unwrap_or(Verdict::Error),
            message.unwrap_or_else(|| "the adapter gave no reason".into()),
        )),
        Some(Answer {
            ok: Some(true) | None, verdict: None | Some(Verdict::Pass), observed: Some(observed), ..
        }) if observing => Ok(observed),
        Some(Answer { ok: Some(true), verdict: None | Some(Verdict::Pass), .. }) if !observing => Ok(None),
        _ => {
            let wanted = if observing { r#"{"observed": …}"# } else { r#"{"ok": true}"# };
            let start: String = String::from_utf8_lossy(line).chars().take(200).collect();
            Err(broken(format!(
                "printed `{start}` where one line {wanted} was due; anything else belongs on standard error"
            )))
        }
    }
}

impl Observed {
    /// The value for each of these placeholders. The second of a name may have its own, as `name_2`.
    pub fn values<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<Option<Value>> {
        let names: Vec<&str> = names.collect();
        let value = |(index, name): (usize, &&str)| {
            let (args, earlier) = (self.args.as_ref()?, names[..index].iter().filter(|other| *other == name).count());
            (earlier > 0)
                .then(|| args.get(&format!("{name}_{}", earlier + 1)))
                .flatten()
                .or_else(|| args.get(*name))
                .cloned()
        };
        names.iter().enumerate().map(value).collect()
    }

    pub fn is(&self, step: &Step) -> bool {
        self.text == step.text
            && step
                .args
                .iter()
                .zip(self.values(step.args.iter().map(|arg| &*arg.name)))
                .all(|(arg, value)| arg.admits(value.as_ref()))
    }
}

impl std::fmt::Display for Observed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let values: Vec<String> = self.args.iter().flatten().map(|(name, value)| format!("{name} = {value}")).collect();
        write!(f, "`{}`{}{}", self.text, if values.is_empty() { "" } else { " with " }, values.join(", "))
    }
}
