//! Workloads: the flow that each loads, its settings, and the steps that it times.

use std::collections::HashMap;
use std::mem::discriminant;

use num_traits::Zero;

use super::Checker;
use super::names::{self, Table};
use crate::base::diagnostic::Diagnostic;
use crate::base::number::Number;
use crate::model::{Expr, FlowId, SESSION, StepId, StepKind, ThinkTime, TimeLimit, Workload};
use crate::syntax::{self, Declaration, LoadSetting, Name};

impl Checker<'_> {
    pub(super) fn define_workloads(&mut self) {
        let mut names = Table::default();
        for declaration in self.document.declarations() {
            let Declaration::Workload(written) = declaration else { continue };
            self.check_unique(&mut names, "workload", &written.name);
            let is_session = written.name.text.eq_ignore_ascii_case(SESSION);
            if let Some(flow) = if is_session { Some(self.model.entry) } else { self.use_case(&written.name) } {
                let workload = self.workload(written, flow);
                for &flow in workload.setup.iter().chain([&flow]) {
                    self.require_defaults(flow, workload.span, "this workload");
                }
                self.model.workloads.push(workload);
            }
        }
    }

    fn workload(&mut self, written: &syntax::Workload, flow: FlowId) -> Workload {
        let span = written.name.span;
        let zero = Number::zero();
        let mut workload = Workload {
            flow,
            setup: vec![],
            users: Expr::constant(1, span),
            duration: zero,
            think_time: ThinkTime::Fixed(zero),
            ramp_up: zero,
            start_delay: zero,
            dependability: 1.into(),
            limits: vec![],
            span,
        };
        let mut seen = HashMap::new();
        for (line, setting) in &written.settings {
            match setting {
                LoadSetting::Setup(names) => {
                    workload.setup = names.iter().filter_map(|name| self.use_case(name)).collect()
                }
                LoadSetting::Users(users) => workload.users = self.constant_number(users, "the number of users"),
                LoadSetting::Duration(seconds) => workload.duration = *seconds,
                LoadSetting::RampUp(seconds) => workload.ramp_up = *seconds,
                LoadSetting::StartDelay(seconds) => workload.start_delay = *seconds,
                LoadSetting::Dependability(share) => workload.dependability = *share,
                LoadSetting::ThinkTime { distribution: None, arguments } => {
                    workload.think_time = ThinkTime::Fixed(arguments[0])
                }
                LoadSetting::ThinkTime { distribution: Some(name), arguments } => {
                    let distribution = self.distribution(name, arguments.len(), &[]);
                    if let Some(why) = distribution.objection(arguments) {
                        self.report(Diagnostic::error(*line, format!("no time can be drawn from this: {why}")));
                    }
                    workload.think_time = ThinkTime::Drawn(distribution, arguments.clone());
                }
                LoadSetting::Limit { share, low, high, step } => {
                    let steps = step.as_ref().map_or(vec![], |step| self.timed_steps(step, flow));
                    workload.limits.push(TimeLimit { share: *share, low: *low, high: *high, steps });
                    continue;
                }
            }
            if let Some(first) = seen.insert(discriminant(setting), *line) {
                self.report(names::duplicate("this setting", *line, first));
            }
        }
        let has_users = written.settings.iter().any(|(_, setting)| matches!(setting, LoadSetting::Users(_)));
        let error = |message: &str| Diagnostic::error(span, format!("workload `{}` {message}", written.name.text));
        // A line that could not be read may be the missing one.
        if written.damaged {
            return workload;
        }
        if !has_users || workload.duration.is_zero() {
            self.report(
                error("needs its users and a duration above zero")
                    .help("add lines such as `users 100` and `duration 1h`"),
            );
        } else if workload.ramp_up > workload.duration {
            self.report(error("ends before its ramp-up does").help("the duration includes the ramp-up; lengthen it"));
        }
        workload
    }

    /// The steps with this id or text, in `flow` and the use cases that it includes.
    fn timed_steps(&mut self, name: &Name, flow: FlowId) -> Vec<StepId> {
        let flows = self.model.included(flow);
        let steps = || self.model.steps.iter_enumerated().filter(|(_, step)| flows.contains(&step.flow));
        let is_named = |id: StepId, step: &StepKind| {
            [step.id.as_ref(), Some(&step.text), Some(&self.model.step_name(id))].contains(&Some(&name.text))
        };
        let found: Vec<StepId> = steps().filter(|(id, step)| is_named(*id, step)).map(|(id, _)| id).collect();
        if found.is_empty() {
            let names = steps().flat_map(|(_, step)| step.id.iter().chain([&step.text])).map(String::as_str);
            let error =
                Diagnostic::error(name.span, format!("`{}` has no step `{}`", self.model.flows[flow].name, name.text));
            self.report(error.suggest(
                &name.text,
                names,
                "write a step's `id`, or its text with each placeholder cut to `{name}`",
            ));
        }
        found
    }
}
