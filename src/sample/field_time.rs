//! How long a use takes in the field, for a claim in hours.

use std::borrow::Cow;

use super::replay::{chain_if_it_fits, sliced};
use crate::analysis::{Clock, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{Binding, Machine};
use crate::model::{Expr, Statement};
use crate::stats::FieldTime;

/// What rounding can move a solved figure by, as a part of it.
const SLACK: f64 = 1e-9;

/// That of all uses, from the whole `chain` or else from that of the figures. It is exact, or refused.
pub fn field_time(machine: &Machine, chain: Option<&Chain>, job: &Job) -> Result<FieldTime, Diagnostic> {
    let inexact = || {
        let need = "--mtbf needs the exact mean time of a use";
        Diagnostic::general(format!("{need}, and the chain of this model does not fit (--max-states)"))
            .note("note", "an estimate in its place could overstate the time between failures")
            .help("raise the limit, or see what `usecast check --explain-size` says of the model")
            .help("or make the claim for each use, with --reliability")
    };
    let of_uses = |machine: &Machine, chain: Option<&Chain>| {
        let chain = match chain {
            Some(chain) => Cow::Borrowed(chain),
            None => Cow::Owned(chain_if_it_fits(&sliced(machine)?, job)?.ok_or_else(inexact)?),
        };
        let duration = Usage::solve(&chain, |_| false, job)?.duration(Clock::Field)?;
        let mean = duration.mean.known().ok_or_else(inexact)?;
        Ok::<_, Diagnostic>((mean, SLACK + duration.mean.relative_error(), duration.deviation))
    };
    let (mean, slack, mut deviation) = of_uses(machine, chain)?;
    let mut times = machine.model.statements().filter_map(Statement::step).flat_map(|step| &step.takes);
    if times.any(Expr::reads_concrete_value) {
        // Given its path, a use's time deviates by at most the sum S of its steps' spreads. That adds E[S²] to its variance.
        let binding = Binding { spreads: true, ..machine.binding.for_figures() };
        let spreading = Machine::new(machine.model.clone(), binding).map_err(|mut errors| errors.swap_remove(0))?;
        let (mean, slack, of_spreads) = of_uses(&spreading, None)?;
        deviation = deviation.hypot((mean * (1.0 + slack)).hypot(of_spreads));
    }
    let time = FieldTime { mean: mean * (1.0 - slack), deviation: deviation * (1.0 + SLACK) };
    if time.is_sound() { Ok(time) } else { Err(timeless()) }
}

pub fn mtbf_through() -> Diagnostic {
    Diagnostic::general("--mtbf is about all uses, and a sample with --through says nothing of the others")
        .help("give --reliability in its place; or mark the steps that matter, and use --severity with --mtbf")
}

fn timeless() -> Diagnostic {
    Diagnostic::general("--mtbf needs the time of a use, and no use of this model takes any")
        .help("write `takes 5min` under each step that stands for time in the field")
}
