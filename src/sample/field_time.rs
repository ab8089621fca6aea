//! How long a use takes in the field, for a claim in hours.

use std::borrow::Cow;

use super::replay::{chain_if_it_fits, sliced};
use crate::analysis::{Clock, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{Binding, Machine};
use crate::model::{Domain, Expr, ExprKind, Model, SYSTEM_ACTOR, Source, Statement, StatementKind, VariableId};
use crate::stats::FieldTime;
use crate::suite::SampleCondition;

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
    refuse_systems_times(&machine.model)?;
    refuse_overlap(&machine.model)?;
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

/// The times of lanes add up, and in the field they may pass at once.
fn refuse_overlap(model: &Model) -> Result<(), Diagnostic> {
    let takes_time = |lane: &&Statement| {
        let flows = lane.included().into_iter().flat_map(|flow| model.included(flow));
        flows
            .flat_map(|flow| model.flows[flow].statements())
            .filter_map(Statement::step)
            .any(|step| step.takes.is_some())
    };
    for statement in model.statements() {
        if let StatementKind::Parallel { lanes, .. } = &statement.kind
            && lanes.iter().filter(takes_time).count() > 1
        {
            return Err(Diagnostic::error(
                statement.span,
                "--mtbf would count the hours of these lanes one after another",
            )
            .label("several of them take time, and may take it at once")
            .help("write `costs` in place of `takes` in the lanes, and give their time to one step outside")
            .help("or make the claim for each use, with --reliability"));
        }
    }
    Ok(())
}

/// Nothing checks how a system picks among a partition's values, so their mean is no more than a guess.
fn refuse_systems_times(model: &Model) -> Result<(), Diagnostic> {
    let steps = || model.statements().filter_map(Statement::step);
    let answers = steps().filter(|step| model.steps[step.kind].actor == SYSTEM_ACTOR);
    for placeholder in answers.flat_map(|step| &step.placeholders) {
        let Source::Pool { pool, .. } = placeholder.source else { continue };
        let is_of_pool =
            |variable: VariableId| matches!(model.variables[variable].domain, Domain::Pool(it) if it == pool);
        let is_picked =
            |part: &&Expr| matches!(part.kind, ExprKind::Value(_)) && part.reads(model).any(|(it, _)| is_of_pool(it));
        if let Some(time) = steps().flat_map(|step| &step.takes).flat_map(Expr::parts).find(is_picked) {
            return Err(Diagnostic::error(time.span, "--mtbf cannot rest on a time that the system picks")
                .related(placeholder.span, "it may always pick the least of these")
                .help("let the step take the least time that it can, or make the claim with --reliability"));
        }
    }
    Ok(())
}

/// Hours between severe failures count the time of uses that fail elsewhere, and those with a known fault may end at once.
pub fn require_hours(condition: Option<&SampleCondition>) -> Result<(), Diagnostic> {
    if condition.is_none_or(|condition| condition.severity.is_none() || condition.known.is_empty()) {
        return Ok(());
    }
    Err(Diagnostic::general("--mtbf cannot be combined with both --severity and --known")
        .note("note", "it would count the hours of uses that a known fault may end at once")
        .help("leave out one of the two, or give --reliability in its place"))
}

pub fn mtbf_through() -> Diagnostic {
    Diagnostic::general("--mtbf is about all uses, and a sample with --through says nothing of the others")
        .help("give --reliability in its place; or mark the steps that matter, and use --severity with --mtbf")
}

fn timeless() -> Diagnostic {
    Diagnostic::general("--mtbf needs the time of a use, and no use of this model takes any")
        .help("write `takes 5min` under each step that stands for time in the field")
}
