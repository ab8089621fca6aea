//! What the metrics of someone's own k6 script show.
//!
//! An execution is a group, a request or a scenario's iteration with a workload's name. k6 does not say which
//! of them a failed request or check was in. So the failed executions are at least the failures of any one label
//! and at most those of all, and only the latter can pass.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::Reader;
use super::redirects::{Redirects, is_redirect};
use super::values::nanos;
use crate::load::evidence::{Evidence, Findings, Origin, TopCounts, Unit};
use crate::load::times::{ActiveSpan, Moment, NANOS_PER_MILLI, Slice, Timeline};
use crate::load::{ReadError, Scale};
use crate::suite::Verdict;

/// The metrics of k6 that are evidence.
#[derive(Clone, Copy)]
pub(super) enum Metric {
    RequestDuration,
    RequestFailed,
    Checks,
    GroupDuration,
    IterationDuration,
    DroppedIterations,
    Users,
}

impl Metric {
    pub(super) fn named(name: &str) -> Option<Metric> {
        Some(match name {
            "http_req_duration" => Metric::RequestDuration,
            "http_req_failed" => Metric::RequestFailed,
            "checks" => Metric::Checks,
            "group_duration" => Metric::GroupDuration,
            "iteration_duration" => Metric::IterationDuration,
            "dropped_iterations" => Metric::DroppedIterations,
            "vus" => Metric::Users,
            _ => return None,
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tags<'a> {
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    #[serde(borrow)]
    pub group: Cow<'a, str>,
    #[serde(borrow)]
    pub scenario: Cow<'a, str>,
    #[serde(borrow)]
    pub check: Cow<'a, str>,
    #[serde(borrow)]
    pub expected_response: Cow<'a, str>,
    #[serde(borrow)]
    pub error_code: Cow<'a, str>,
    #[serde(borrow)]
    pub status: Cow<'a, str>,
}

impl Tags<'_> {
    /// The names of the groups around a point, innermost first.
    fn groups(&self) -> impl Iterator<Item = &str> {
        self.group.rsplit("::")
    }

    fn is_failed_request(&self) -> bool {
        if self.expected_response.is_empty() {
            !self.error_code.is_empty()
        } else {
            !self.expected_response.eq_ignore_ascii_case("true")
        }
    }
}

/// How k6 tells of a failure. It tells of a failed request twice.
#[derive(Clone, Copy, PartialEq)]
enum FailureKind {
    /// By a tag of the request's duration.
    TaggedRequest,
    /// By the metric `http_req_failed`.
    CountedRequest,
    Check,
}

/// Failures by their labels.
#[derive(Clone, Default)]
struct Failures {
    tagged_requests: TopCounts,
    counted_requests: TopCounts,
    checks: TopCounts,
}

impl Failures {
    /// The fewest executions that they can be in: those of the commonest label.
    fn fewest_executions(&self) -> u64 {
        self.tagged_requests.commonest().max(self.counted_requests.commonest()).max(self.checks.commonest())
    }

    /// The most executions that they can be in: one for each.
    fn most_executions(&self) -> u64 {
        self.tagged_requests.total.max(self.counted_requests.total) + self.checks.total
    }
}

/// What one file shows that is tied to no execution.
#[derive(Default)]
pub(super) struct Metrics {
    /// Readings of the users of the whole run.
    pub users: Timeline,
    workloads: Vec<WorkloadMetrics>,
    scenarios: BTreeMap<String, Scenario>,
    redirects: Redirects,
}

#[derive(Clone, Default)]
struct WorkloadMetrics {
    failures: Failures,
    /// Those that ran the workload.
    scenarios: BTreeSet<String>,
}

#[derive(Default)]
struct Scenario {
    /// Those that name no workload.
    failed_checks: u64,
    /// Iterations that were due when no user was free.
    dropped: u64,
}

impl Reader<'_, '_> {
    /// k6 stamps a point with its end.
    pub(super) fn point(&mut self, metric: Metric, end: Moment, value: f64, tags: &Tags) -> Result<(), ReadError> {
        match metric {
            // k6 reads it once a second.
            Metric::Users => {
                self.metrics.users.add(Slice::one(end - 1000, 1000 * NANOS_PER_MILLI, value.max(0.0), false));
            }
            // An arrival rate drops them one by one. Other executors tell once what was left when their time was up.
            Metric::DroppedIterations => self.metrics.scenario(tags).dropped += u64::from(value == 1.0),
            Metric::Checks if value == 0.0 => self.failure(FailureKind::Check, tags),
            Metric::RequestFailed if value != 0.0 => self.failure(FailureKind::CountedRequest, tags),
            Metric::Checks | Metric::RequestFailed => {}
            Metric::RequestDuration => {
                let time = self.new_duration(end, value, tags)?;
                self.request(end, time, tags)?;
            }
            Metric::GroupDuration => {
                let time = self.new_duration(end, value, tags)?;
                self.group(end, time, tags)?;
            }
            Metric::IterationDuration => {
                let time = self.new_duration(end, value, tags)?;
                self.iteration(end, time, tags)?;
            }
        }
        Ok(())
    }

    /// A duration in nanoseconds, unless it repeats what was read before.
    fn new_duration(&mut self, end: Moment, milliseconds: f64, tags: &Tags) -> Result<u64, ReadError> {
        let time = nanos(milliseconds)?;
        // To the second, so that the CSV and the JSON of one run are seen to be the same.
        self.repeats.add(end / 1000 * 1000, (time, &tags.name))?;
        Ok(time)
    }

    /// The workload of the nearest group or scenario that is named for one.
    fn owner(&self, tags: &Tags) -> Option<usize> {
        tags.groups().chain([&*tags.scenario]).find_map(|label| self.labels.meaning(label).workload)
    }

    /// Counts a failure against every workload that it may be in.
    fn failure(&mut self, kind: FailureKind, tags: &Tags) {
        let labels = self.labels;
        let meanings = || tags.groups().chain([&*tags.name]).map(|label| labels.meaning(label));
        let of_scenario = labels.meaning(&tags.scenario).workload;
        let mut concerned: BTreeSet<_> = meanings().filter_map(|meaning| meaning.workload).collect();
        if let Some(workload) = labels.meaning(&tags.check).workload {
            concerned.insert(workload);
        }
        if concerned.is_empty()
            && let Some(meaning) = meanings().find(|meaning| meaning.setups_of(of_scenario).next().is_some())
        {
            // A failed request is told of by its tag too, and must count once.
            if kind != FailureKind::CountedRequest {
                for setup in meaning.setups_of(of_scenario) {
                    self.evidence.workloads[setup.workload].setups_mut(Unit::Group, setup.part).failed += 1;
                }
            }
            return;
        }
        if let Some(workload) = of_scenario {
            concerned.insert(workload);
        }
        if concerned.is_empty() && kind == FailureKind::Check {
            self.metrics.scenario(tags).failed_checks += 1;
        }
        for workload in concerned {
            let failures = &mut self.metrics.workloads[workload].failures;
            let messages = &mut self.evidence.workloads[workload].messages;
            match kind {
                FailureKind::CountedRequest => failures.counted_requests.add(&tags.name),
                FailureKind::TaggedRequest => {
                    failures.tagged_requests.add(&tags.name);
                    messages.add(&format!("the request `{}` failed", tags.name));
                }
                FailureKind::Check => {
                    failures.checks.add(&tags.check);
                    messages.add(&format!("the check `{}` failed", tags.check));
                }
            }
        }
    }

    fn request(&mut self, end: Moment, time: u64, tags: &Tags) -> Result<(), ReadError> {
        let labels = self.labels;
        let owner = self.owner(tags);
        let failed = tags.is_failed_request();
        if failed {
            self.failure(FailureKind::TaggedRequest, tags);
        }
        if let Some(workload) = labels.meaning(&tags.scenario).workload {
            self.evidence.workloads[workload].request_seconds += time as f64 / 1e9;
        }
        let meaning = labels.meaning(&tags.name);
        if meaning.count_setup(self.evidence, owner, Unit::Sample, time, false) {
            return Ok(());
        }
        if meaning.workload.is_none() && !labels.meaning(tags.groups().next().unwrap_or("")).steps.is_empty() {
            // The group around it is the step.
            return Ok(());
        }
        if meaning.is_nothing() {
            self.unlabelled_request(owner, tags);
            return Ok(());
        }
        if is_redirect(&tags.status) {
            self.metrics.redirects.add(&tags.name, time);
            if let Some(workload) = meaning.workload {
                self.evidence.workloads[workload].redirects.add(time);
            }
            for named in &meaning.steps {
                self.evidence.workloads[named.workload].redirects.add(time);
            }
            return Ok(());
        }
        let time = self.metrics.redirects.answer(&tags.name, time);
        match meaning.workload {
            Some(workload) => self.execution(workload, Unit::Sample, end, time, tags)?,
            None => meaning.count_step(self.evidence, owner, Unit::Sample, time, failed),
        }
        Ok(())
    }

    fn unlabelled_request(&mut self, owner: Option<usize>, tags: &Tags) {
        let is_in_setup = tags.group.split("::").any(|group| !self.labels.meaning(group).setups.is_empty());
        if is_in_setup {
            return;
        }
        match owner {
            Some(workload) => self.evidence.workloads[workload].unlabelled_requests += 1,
            None => self.evidence.unknown_labels.add(&tags.name),
        }
    }

    fn group(&mut self, end: Moment, time: u64, tags: &Tags) -> Result<(), ReadError> {
        let (outer, label) = tags.group.rsplit_once("::").unwrap_or(("", &tags.group));
        let meaning = self.labels.meaning(label);
        let of_scenario = self.labels.meaning(&tags.scenario).workload;
        let owner = self.owner(tags);
        // A group within one of the same name is a part of that.
        let is_part = outer.split("::").any(|outer| outer.eq_ignore_ascii_case(label));
        if is_part || meaning.count_setup(self.evidence, of_scenario, Unit::Group, time, false) {
            return Ok(());
        }
        match meaning.workload {
            Some(workload) => self.execution(workload, Unit::Group, end, time, tags)?,
            None => meaning.count_step(self.evidence, owner, Unit::Group, time, false),
        }
        Ok(())
    }

    fn iteration(&mut self, end: Moment, time: u64, tags: &Tags) -> Result<(), ReadError> {
        // A scenario that runs no workload must be known too, since k6 counts its users with the others.
        self.metrics.scenario(tags);
        match self.labels.meaning(&tags.scenario).workload {
            Some(workload) => self.execution(workload, Unit::Iteration, end, time, tags),
            None => Ok(()),
        }
    }

    /// It counts as passed here. The failures are set against all the executions together.
    fn execution(&mut self, workload: usize, unit: Unit, end: Moment, time: u64, tags: &Tags) -> Result<(), ReadError> {
        let findings = &mut self.evidence.workloads[workload];
        findings.set_origin(Origin::K6)?;
        findings.add_execution(unit, end - (time / NANOS_PER_MILLI) as i64, time, Verdict::Pass);
        let scenarios = &mut self.metrics.workloads[workload].scenarios;
        if !scenarios.contains(&*tags.scenario) {
            scenarios.insert(tags.scenario.to_string());
        }
        Ok(())
    }
}

impl Metrics {
    pub(super) fn new(evidence: &Evidence) -> Metrics {
        Metrics { workloads: vec![WorkloadMetrics::default(); evidence.workloads.len()], ..Metrics::default() }
    }

    /// The scenario of a point, which is added if it is new.
    fn scenario(&mut self, tags: &Tags) -> &mut Scenario {
        self.scenarios.entry(tags.scenario.to_string()).or_default()
    }

    /// Adds what the whole file shows to each workload's findings.
    pub(super) fn finish(&self, evidence: &mut Evidence) {
        if let Some(name) = self.redirects.unanswered().min() {
            evidence.notes.push(format!(
                "the request `{name}` got only redirects, each of which is taken for a part of a longer request; \
                if the script does not follow them, give the name to a group around the request"
            ));
        }
        let spans: Vec<_> = evidence.workloads.iter().map(planned_span).collect();
        for ((findings, metrics), span) in evidence.workloads.iter_mut().zip(&self.workloads).zip(&spans) {
            findings.untied_failures.fewest += metrics.failures.fewest_executions();
            findings.untied_failures.most += metrics.failures.most_executions();
            for scenario in metrics.scenarios.iter().filter_map(|name| self.scenarios.get(name)) {
                findings.untied_failures.most += scenario.failed_checks;
                findings.dropped_iterations += scenario.dropped;
            }
            findings.redirects_each = findings.redirects_each.max(self.redirects.per_request());

            let Some(span) = span else { continue };
            self.share_users(findings, span.users, &spans);
            if !metrics.scenarios.is_empty()
                && let Some(other) = self.scenario_without_workload()
            {
                let doubt = format!("k6 counts the users of its scenario `{other}` too, which runs no workload");
                if !findings.doubts.contains(&doubt) {
                    findings.doubts.push(doubt);
                }
            }
        }
    }

    /// The users of a run are shared among the workloads that are at work, as the model would share them.
    fn share_users(&self, findings: &mut Findings, planned: f64, all: &[Option<ActiveSpan>]) {
        for reading in ActiveSpan::from_readings(&self.users) {
            let at_work = all.iter().flatten().filter(|span| span.from <= reading.to && reading.from <= span.to);
            let planned_in_all = at_work.map(|span| span.users).sum::<f64>().max(planned);
            findings.readings.push(ActiveSpan { users: reading.users * planned / planned_in_all, ..reading });
            if planned_in_all > planned {
                findings.note("the results count the users of the whole run, and this is the workload's planned share");
            }
        }
    }

    fn scenario_without_workload(&self) -> Option<&String> {
        let runs_workload = |name: &String| self.workloads.iter().any(|workload| workload.scenarios.contains(name));
        self.scenarios.keys().find(|name| !name.is_empty() && !runs_workload(name))
    }
}

/// When another tool ran a workload, with the users that the model plans for it. Our scripts count their own.
fn planned_span(findings: &Findings) -> Option<ActiveSpan> {
    if findings.origin? == Origin::Script {
        return None;
    }
    let extent = findings.executions().timeline.extent()?;
    Some(ActiveSpan { from: extent.from, to: extent.to, users: findings.load.users(&Scale::FULL) as f64 })
}
