//! What the metrics of someone's own k6 script show.
//!
//! An execution is a group, a request or a scenario's iteration with a workload's name. k6 does not say which
//! of them a failed request or check was in. So the failed executions are at least the failures of any one label
//! and at most those of all, and only the latter can pass.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::redirects::{Redirects, is_redirect};
use super::{Reader, nanos};
use crate::load::evidence::{Evidence, Origin, TopCounts, Unit};
use crate::load::times::{ActiveSpan, Moment, NANOS_PER_MILLI, Slice, Timeline};
use crate::suite::Verdict;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Tags<'a> {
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

/// Failures by their labels.
#[derive(Clone, Default)]
struct Failures {
    /// k6 tells of a failed request twice: by a tag of its duration, and by a metric of its own.
    tagged: TopCounts,
    counted: TopCounts,
    checks: TopCounts,
}

impl Failures {
    fn total(&self) -> u64 {
        self.tagged.total.max(self.counted.total) + self.checks.total
    }
}

/// What one file shows that is tied to no execution.
pub struct Metrics {
    /// Readings of the users of the whole run.
    pub users: Timeline,
    /// For each workload, its failures and the scenarios that ran it.
    workloads: Vec<(Failures, BTreeSet<String>)>,
    scenarios: BTreeMap<String, Scenario>,
    redirects: Redirects,
}

#[derive(Default)]
struct Scenario {
    /// Those that name no workload.
    failed_checks: u64,
    /// Iterations that were due when no user was free.
    dropped: u64,
}

impl Metrics {
    pub fn new(evidence: &Evidence) -> Metrics {
        let workloads = vec![Default::default(); evidence.workloads.len()];
        Metrics { users: Timeline::default(), workloads, scenarios: BTreeMap::new(), redirects: Redirects::default() }
    }
}

impl Reader<'_, '_> {
    /// k6 stamps a point with its end.
    pub(super) fn point(&mut self, metric: &str, end: Moment, value: f64, tags: &Tags) -> Result<(), String> {
        match metric {
            // k6 reads it once a second.
            "vus" => self.metrics.users.add(Slice::one(end - 1000, 1000 * NANOS_PER_MILLI, value.max(0.0), false)),
            // An arrival rate drops them one by one. Other executors tell once what was left when their time was up.
            "dropped_iterations" => self.scenario(tags).dropped += u64::from(value == 1.0),
            "checks" | "http_req_failed" if (value == 0.0) == (metric == "checks") => self.failure(metric, tags),
            "checks" | "http_req_failed" => {}
            _ => {
                let time = nanos(value)?;
                // To the second, so that the CSV and the JSON of one run are seen to be the same.
                self.openings.add(end / 1000 * 1000, (time, &tags.name))?;
                return match metric {
                    "http_req_duration" => self.request(end, time, tags),
                    "group_duration" => self.group(end, time, tags),
                    _ => self.iteration(end, time, tags),
                };
            }
        }
        Ok(())
    }

    fn scenario(&mut self, tags: &Tags) -> &mut Scenario {
        self.metrics.scenarios.entry(tags.scenario.to_string()).or_default()
    }

    /// The workload of the nearest group or scenario that is named for one.
    fn runner(&self, tags: &Tags) -> Option<usize> {
        tags.group.rsplit("::").chain([&*tags.scenario]).find_map(|label| self.labels.meaning(label).workload)
    }

    fn failure(&mut self, metric: &str, tags: &Tags) {
        let labels = self.labels;
        let meanings = || tags.group.rsplit("::").chain([&*tags.name]).map(|label| labels.meaning(label));
        let scenario = labels.meaning(&tags.scenario).workload;
        let mut concerned: BTreeSet<_> = meanings().filter_map(|meaning| meaning.workload).collect();
        concerned.extend(labels.meaning(&tags.check).workload);
        let setup = meanings().find(|meaning| meaning.setups_of(scenario).next().is_some());
        if let Some(setup) = setup.filter(|_| concerned.is_empty()) {
            // A failed request has its own metric too, which would count it twice.
            for (index, is_step) in setup.setups_of(scenario).filter(|_| metric != "http_req_failed") {
                self.evidence.workloads[index].setup(Unit::Group, is_step).failed += 1;
            }
            return;
        }
        concerned.extend(scenario);
        if concerned.is_empty() && metric == "checks" {
            self.scenario(tags).failed_checks += 1;
        }
        for index in concerned {
            let (failures, messages) =
                (&mut self.metrics.workloads[index].0, &mut self.evidence.workloads[index].messages);
            match metric {
                "http_req_failed" => failures.counted.add(&tags.name),
                "checks" => {
                    failures.checks.add(&tags.check);
                    messages.add(&format!("the check `{}` failed", tags.check));
                }
                _ => {
                    failures.tagged.add(&tags.name);
                    messages.add(&format!("the request `{}` failed", tags.name));
                }
            }
        }
    }

    fn request(&mut self, end: Moment, mut time: u64, tags: &Tags) -> Result<(), String> {
        let (labels, runner) = (self.labels, self.runner(tags));
        let failed = match &*tags.expected_response {
            "" => !tags.error_code.is_empty(),
            expected => !expected.eq_ignore_ascii_case("true"),
        };
        if failed {
            self.failure("http_req_duration", tags);
        }
        if let Some(index) = labels.meaning(&tags.scenario).workload {
            self.evidence.workloads[index].requesting += time as f64 / 1e9;
        }
        let name = labels.meaning(&tags.name);
        if name.count_setup(self.evidence, runner, Unit::Sample, time, false) {
            return Ok(());
        } else if name.workload.is_none()
            && !labels.meaning(tags.group.rsplit("::").next().unwrap_or("")).steps.is_empty()
        {
            // The group around it is the step.
            return Ok(());
        } else if name.is_nothing() {
            match runner {
                _ if tags.group.split("::").any(|group| !labels.meaning(group).setups.is_empty()) => {}
                Some(index) => self.evidence.workloads[index].unlabelled += 1,
                None => self.evidence.strangers.add(&tags.name),
            }
            return Ok(());
        } else if is_redirect(&tags.status) {
            self.metrics.redirects.add(&tags.name, time);
            for index in name.workload.into_iter().chain(name.steps.iter().map(|(index, _)| *index)) {
                self.evidence.workloads[index].redirects.add(time);
            }
            return Ok(());
        }
        time = self.metrics.redirects.close(&tags.name, time);
        match name.workload {
            Some(index) => self.execution(index, Unit::Sample, end, time, tags)?,
            None => name.count_step(self.evidence, runner, Unit::Sample, time, failed),
        }
        Ok(())
    }

    fn group(&mut self, end: Moment, time: u64, tags: &Tags) -> Result<(), String> {
        let (outer, label) = tags.group.rsplit_once("::").unwrap_or(("", &tags.group));
        let (meaning, scenario) = (self.labels.meaning(label), self.labels.meaning(&tags.scenario).workload);
        let runner = self.runner(tags);
        // A group within one of the same name is a part of that.
        let is_part = outer.split("::").any(|outer| outer.eq_ignore_ascii_case(label));
        if is_part || meaning.count_setup(self.evidence, scenario, Unit::Group, time, false) {
            return Ok(());
        }
        match meaning.workload {
            Some(index) => self.execution(index, Unit::Group, end, time, tags)?,
            None => meaning.count_step(self.evidence, runner, Unit::Group, time, false),
        }
        Ok(())
    }

    fn iteration(&mut self, end: Moment, time: u64, tags: &Tags) -> Result<(), String> {
        self.scenario(tags);
        match self.labels.meaning(&tags.scenario).workload {
            Some(index) => self.execution(index, Unit::Iteration, end, time, tags),
            None => Ok(()),
        }
    }

    fn execution(&mut self, index: usize, unit: Unit, end: Moment, time: u64, tags: &Tags) -> Result<(), String> {
        let (found, scenarios) = (&mut self.evidence.workloads[index], &mut self.metrics.workloads[index].1);
        found.claim(Origin::K6)?;
        found.execution(unit, end - (time / NANOS_PER_MILLI) as i64, time, Verdict::Pass);
        if !scenarios.contains(&*tags.scenario) {
            scenarios.insert(tags.scenario.to_string());
        }
        Ok(())
    }

    pub(super) fn finish_metrics(&mut self) {
        let Metrics { users, workloads, scenarios, redirects } = &self.metrics;
        if let Some(name) = redirects.unanswered().min() {
            self.evidence.notes.push(format!(
                "the request `{name}` got only redirects, each of which is taken for a part of a longer request; \
                if the script does not follow them, give the name to a group around the request"
            ));
        }
        let is_idle =
            |scenario: &&String| !scenario.is_empty() && workloads.iter().all(|(_, ran)| !ran.contains(*scenario));
        let extent = |found: &crate::load::evidence::Findings| {
            let is_counted = found.origin.is_some_and(|origin| origin != Origin::Script);
            let planned = found.load.users(&crate::load::Scale::FULL) as f64;
            found.executions().1.timeline.extent().filter(|_| is_counted).map(|(from, to)| ActiveSpan {
                from,
                to,
                users: planned,
            })
        };
        let extents: Vec<_> = self.evidence.workloads.iter().map(extent).collect();
        for ((found, (failures, ran)), extent) in self.evidence.workloads.iter_mut().zip(workloads).zip(&extents) {
            let least = [&failures.tagged, &failures.counted, &failures.checks].map(TopCounts::commonest);
            found.loose_failures.0 += least.into_iter().max().unwrap_or(0);
            found.loose_failures.1 += failures.total();
            for scenario in ran.iter().filter_map(|name| scenarios.get(name)) {
                found.loose_failures.1 += scenario.failed_checks;
                found.dropped += scenario.dropped;
            }
            found.redirects_each = found.redirects_each.max(redirects.length());
            let Some(extent) = extent else { continue };
            // The users of a run are shared among the workloads that are at work, as the model would share them.
            for stay in ActiveSpan::from_readings(users) {
                let at_work = extents.iter().flatten().filter(|other| other.from <= stay.to && stay.from <= other.to);
                let planned = at_work.map(|other| other.users).sum::<f64>().max(extent.users);
                found.readings.push(ActiveSpan { users: stay.users * extent.users / planned, ..stay });
                if planned > extent.users {
                    found
                        .note("the results count the users of the whole run, and this is the workload's planned share");
                }
            }
            if let Some(other) = scenarios.keys().find(is_idle).filter(|_| !ran.is_empty()) {
                let doubt = format!("k6 counts the users of its scenario `{other}` too, which runs no workload");
                found.doubts.extend((!found.doubts.contains(&doubt)).then_some(doubt));
            }
        }
    }
}
