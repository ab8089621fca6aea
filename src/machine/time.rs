//! What a step takes and costs: as marks for the figures, and as seconds in a test.

use num_traits::Signed;

use super::code::Code;
use super::evaluate::{Undefined, evaluate};
use super::lower::Lowering;
use super::{BoundProfile, Data, Machine, Mark, NodeId, Op, Seconds, StepTime};
use crate::base::diagnostic::{Diagnostic, Lint, Span};
use crate::base::number::{self, Number};
use crate::model::{Expr, Model, Statement, Step};

impl Lowering<'_> {
    pub(super) fn step_time(&mut self, step: &Step) -> Option<Box<StepTime>> {
        step.times().next()?;
        let [takes, costs] = [&step.takes, &step.costs].map(|time| {
            let time = time.as_ref()?;
            let mean = if self.binding.spreads { self.spread_over_values(time) } else { self.over_values(time) };
            Some([self.bind(time), self.bind(&mean)])
        });
        Some(Box::new(StepTime { takes, costs }))
    }

    pub(super) fn spend(&mut self, time: &StepTime, next: NodeId, span: Span) -> NodeId {
        let mean = |time: &[Expr; 2]| time[1].clone();
        let takes = time.takes.as_ref().map_or(Expr::constant(0, span), mean);
        let costs = time.costs.as_ref().map_or(takes.clone(), mean);
        let seconds = |time: &Expr| time.as_constant().filter(|time| !time.is_negative()).map(marked);
        let (Some(taken), Some(cost)) = (seconds(&takes), seconds(&costs)) else {
            return self.add(Op::Spend { times: Box::new([takes, costs].map(Code::new)), next }, span);
        };
        let next = self.add(Op::Mark(Mark::Costs(cost), next), span);
        self.add(Op::Mark(Mark::Takes(taken), next), span)
    }
}

/// Rates come only before stimuli, so much time in another step makes them rarer than they are written.
pub(super) fn warnings(model: &Model, bound_profile: &BoundProfile) -> Vec<Diagnostic> {
    let Some(rate) = model.interrupts.iter().find(|interrupt| interrupt.is_rate) else { return vec![] };
    let timed =
        model.statements().filter_map(Statement::step).filter_map(|step| Some((step.kind, step.takes.as_ref()?)));
    let (stimuli, others): (Vec<_>, Vec<_>) = timed.partition(|(step, _)| model.is_stimulus(*step));
    // A time that data bears on is taken for a long one.
    let seconds = |time: &Expr| bound_profile.bind(model, time).as_constant().map_or(3600.0, |it| number::to_f64(&it));
    let longest = stimuli.iter().map(|(_, time)| seconds(time)).fold(0.0, f64::max);
    let warning = |(_, time): (_, &Expr)| {
        Diagnostic::warning(
            Lint::Uninterrupted,
            time.span,
            "no interrupt comes in this time, since it is no stimulus's",
        )
        .related(rate.span, "so this is rarer than it is written")
        .help("let an actor's step take the time, as in `Patient: rests`, before the system's answer")
    };
    others.into_iter().filter(|(_, time)| seconds(time) > longest / 20.0).map(warning).collect()
}

fn marked(time: Number) -> Seconds {
    Seconds::new(number::to_f64(&time))
}

impl Machine {
    pub(super) fn spend(&self, times: &[Code; 2], data: &Data, marks: &mut Vec<Mark>) -> Result<(), Diagnostic> {
        let [takes, costs] = times.each_ref().map(|time| self.seconds(time.value(&self.model, data), &time.expr, data));
        marks.extend([Mark::Takes(marked(takes?)), Mark::Costs(marked(costs?))]);
        Ok(())
    }

    /// What a step of a test takes and costs, once its placeholders have their values.
    pub fn spent(&self, time: &StepTime, data: &Data) -> Result<(Option<f64>, Option<f64>), Diagnostic> {
        let seconds = |[drawn, mean]: &[Expr; 2]| {
            let seconds = match evaluate(&self.model, drawn, data) {
                // No step has shown that value, so the test has none to keep to.
                Err(Undefined::Undrawn(..)) => evaluate(&self.model, mean, data),
                seconds => seconds,
            };
            self.seconds(seconds, drawn, data).map(|seconds| number::to_f64(&seconds))
        };
        Ok((time.takes.as_ref().map(seconds).transpose()?, time.costs.as_ref().map(seconds).transpose()?))
    }

    fn seconds(&self, seconds: Result<Number, Undefined>, time: &Expr, data: &Data) -> Result<Number, Diagnostic> {
        let seconds = seconds.map_err(|why| self.undefined(why, time, data))?;
        if !seconds.is_negative() {
            return Ok(seconds);
        }
        let error = Diagnostic::error(time.span, format!("this time is negative: {} seconds", number::show(&seconds)));
        Err(error.label(self.values_in(time, data)).help("no step takes less than no time"))
    }
}
