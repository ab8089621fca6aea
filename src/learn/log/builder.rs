//! Gathers events in any order, and sorts them into sessions. Events with equal times keep the order of the files.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::clients::Clients;
use super::clock::{Clock, Scale, Stamp, Time};
use super::names::Names;
use super::requests::{Findings, Hit, Requests};
use super::{Activity, Log, LogError, ReadOptions, SessionEnd, Traffic, uncoloured};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::base::job::Progress;
use crate::syntax::tidy_name;

#[derive(Clone, Copy)]
struct Event {
    case: u32,
    activity: u32,
    microseconds: i64,
}

pub(super) struct LogBuilder<'r> {
    pub options: &'r ReadOptions,
    pub clock: Clock,
    pub clients: Clients,
    /// In seconds.
    pub idle: Option<f64>,
    pub notes: IndexSet<String>,
    /// Those that are read by bindings, until all are known.
    pub requests: Requests,
    traffic: Traffic,
    progress: &'r Progress,
    events: Vec<Event>,
    /// The [`Time::rest`] of each event up to the last that has one. Most logs need none.
    rests: Vec<u32>,
    /// For each case that has an event, the scale of its times.
    scales: Vec<Option<Scale>>,
    cases: Names,
    latest_case: Option<u32>,
    /// How many cases the earlier files have.
    earlier_cases: u32,
    /// Whether some case goes on in a later file.
    spans_files: bool,
    spellings: Names,
    /// For each spelling, its activity, unless it is ignored.
    activity_of: Vec<Option<u32>>,
    activities: IndexSet<Activity, FxBuildHasher>,
    profiles: IndexSet<String>,
    profile_of: Vec<Option<u16>>,
    left_out: BTreeMap<(&'static str, &'static str), u64>,
}

fn without_controls(name: &str) -> String {
    tidy_name(&uncoloured(name).replace(|c: char| c.is_control() || c == '\u{200b}', " "))
}

impl<'r> LogBuilder<'r> {
    pub(super) fn new(options: &'r ReadOptions, progress: &'r Progress) -> Self {
        LogBuilder {
            options,
            clock: Clock::new(options),
            clients: Clients::default(),
            idle: options.idle,
            notes: IndexSet::new(),
            requests: Requests::default(),
            traffic: Traffic::default(),
            progress,
            events: Vec::new(),
            rests: Vec::new(),
            scales: Vec::new(),
            cases: Names::default(),
            latest_case: None,
            earlier_cases: 0,
            spans_files: false,
            spellings: Names::default(),
            activity_of: Vec::new(),
            activities: IndexSet::default(),
            profiles: IndexSet::new(),
            profile_of: Vec::new(),
            left_out: BTreeMap::new(),
        }
    }

    /// Once all is read: whether what was assumed of times or clients has proved wrong. It then starts afresh.
    pub(super) fn must_read_again(&mut self) -> Result<bool, Diagnostic> {
        let again = self.clock.settle()? | self.clients.settle()?;
        if again {
            let before = std::mem::replace(self, LogBuilder::new(self.options, self.progress));
            self.clock = before.clock;
            self.clients = before.clients;
        }
        Ok(again)
    }

    pub(super) fn begin_file(&mut self) {
        self.earlier_cases = self.cases.len() as u32;
        self.latest_case = None;
    }

    /// The case of this name.
    pub(super) fn case(&mut self, name: &str) -> u32 {
        let case = self.latest_case.filter(|&case| self.cases.get(case) == name);
        let case = case.unwrap_or_else(|| self.cases.intern(name));
        self.spans_files |= case < self.earlier_cases;
        *self.latest_case.insert(case)
    }

    /// A case that no other event can name.
    pub(super) fn new_case(&mut self, name: &str) -> u32 {
        self.cases.push(name)
    }

    pub(super) fn set_profile(&mut self, case: u32, name: &str) {
        if !name.is_empty() {
            let profile = self.profiles.get_index_of(name).unwrap_or_else(|| self.profiles.insert_full(name.into()).0);
            self.profile_of.resize(self.profile_of.len().max(case as usize + 1), None);
            self.profile_of[case as usize] = profile.try_into().ok();
        }
    }

    /// Counts a `noun` that is no event, for the notes.
    pub(super) fn leave_out(&mut self, noun: &'static str, which: &'static str) {
        *self.left_out.entry((noun, which)).or_default() += 1;
    }

    /// Whether an event at this stage of its activity's life counts. Counting its start too would count it twice.
    pub(super) fn counts(&mut self, lifecycle: &str) -> bool {
        let complete = ["", "complete", "completed"].iter().any(|stage| lifecycle.eq_ignore_ascii_case(stage));
        if !complete && !self.options.keep_all {
            self.leave_out("event", "whose lifecycle is not `complete` (--keep-all keeps them)");
        }
        complete || self.options.keep_all
    }

    pub(super) fn add(&mut self, case: u32, spelling: &str, stamp: Stamp) -> Result<(), LogError> {
        let id = self.spellings.intern(spelling) as usize;
        if id == self.activity_of.len() {
            let activity = self.activity_number(Activity { name: spelling.into(), ..Activity::default() });
            self.activity_of.push(activity);
        }
        self.push(case, self.activity_of[id], stamp)
    }

    pub(super) fn add_activity(&mut self, case: u32, activity: Activity) -> Result<(), LogError> {
        let activity = self.activity_number(activity);
        self.push(case, activity, Stamp::default())
    }

    pub(super) fn hold(&mut self, hit: Hit) -> Result<(), LogError> {
        if self.requests.hits.len() == u32::MAX as usize {
            return Err(LogError::TooManyEvents);
        }
        self.requests.hits.push(hit);
        self.progress.advance(1).map_err(LogError::Cancelled)
    }

    /// Once all is read: makes events of the requests that have been held.
    pub(super) fn add_requests(&mut self) -> Result<(), LogError> {
        let (options, requests) = (self.options, std::mem::take(&mut self.requests));
        let Some((routes, idle)) = options.routes.as_ref().zip(self.idle) else { return Ok(()) };
        self.progress.begin("Matching requests", None);
        let Findings { traffic, notes, left_out } = requests.into_uses(routes, options, idle, |name, events| {
            let case = self.new_case(&without_controls(name));
            events.into_iter().try_for_each(|(activity, stamp)| {
                let activity = self.activities.insert_full(activity).0 as u32;
                self.push(case, Some(activity), stamp)
            })
        })?;
        self.traffic = traffic;
        self.notes.extend(notes);
        self.left_out.extend(left_out.into_iter().map(|(which, count)| (("request", which), count)));
        Ok(())
    }

    /// The number of an activity under its tidied and mapped name, unless it is ignored.
    fn activity_number(&mut self, activity: Activity) -> Option<u32> {
        let name = without_controls(&activity.name);
        let name = self.options.renaming.apply(name).filter(|name| !name.is_empty())?;
        Some(self.activities.insert_full(Activity { name, ..activity }).0 as u32)
    }

    fn push(&mut self, case: u32, activity: Option<u32>, stamp: Stamp) -> Result<(), LogError> {
        match activity {
            None => self.leave_out("event", "to be ignored"),
            Some(_) if self.events.len() == u32::MAX as usize => {
                return Err(LogError::TooManyEvents);
            }
            Some(activity) => {
                self.hold_to_scale(case, stamp.scale)?;
                if stamp.time.rest > 0 {
                    self.rests.resize(self.events.len(), 0);
                    self.rests.push(stamp.time.rest);
                }
                self.events.push(Event { case, activity, microseconds: stamp.time.microseconds });
            }
        }
        self.progress.advance(1).map_err(LogError::Cancelled)
    }

    fn hold_to_scale(&mut self, case: u32, scale: Scale) -> Result<(), LogError> {
        if self.scales.len() <= case as usize {
            self.scales.resize(case as usize + 1, None);
        }
        match *self.scales[case as usize].get_or_insert(scale) {
            known if known == scale => Ok(()),
            known => Err(LogError::MixedScales { case: self.cases.get(case).into(), clash: known.clash(scale) }),
        }
    }

    /// An event's time and its activity.
    fn event(&self, index: u32) -> (Time, u32) {
        let Event { activity, microseconds, .. } = self.events[index as usize];
        (Time { microseconds, rest: self.rests.get(index as usize).copied().unwrap_or(0) }, activity)
    }

    /// Whether time runs backward in some case and forward in none. Events of the same time then stand backward too.
    fn is_newest_first(&self, by_case: &[u32]) -> bool {
        let neighbours =
            by_case.windows(2).filter(|pair| self.events[pair[0] as usize].case == self.events[pair[1] as usize].case);
        let mut turns =
            neighbours.map(|pair| self.event(pair[0]).0.cmp(&self.event(pair[1]).0)).filter(|turn| turn.is_ne());
        turns.next().is_some_and(Ordering::is_gt) && turns.all(Ordering::is_gt)
    }

    /// The events' indices by case, and where each case ends among them. A counting sort is stable and linear.
    fn sort_by_case(&self) -> (Vec<u32>, Vec<u32>) {
        let mut next = vec![0u32; self.cases.len() + 1];
        for event in &self.events {
            next[event.case as usize + 1] += 1;
        }
        for case in 1..next.len() {
            next[case] += next[case - 1];
        }
        let mut order = vec![0u32; self.events.len()];
        for (index, event) in self.events.iter().enumerate() {
            order[next[event.case as usize] as usize] = index as u32;
            next[event.case as usize] += 1;
        }
        next.pop();
        (order, next)
    }

    pub(super) fn finish(mut self) -> Log {
        self.cases.seal();
        let (mut order, case_ends) = self.sort_by_case();
        let newest_first = self.is_newest_first(&order);
        let idle = self.idle.map_or(i64::MAX, |seconds| (seconds * 1e6) as i64);
        let is_unbroken = |(earlier, _): &(Time, u32), (later, _): &(Time, u32)| {
            later.microseconds.saturating_sub(earlier.microseconds) <= idle
        };
        let mut sessions = Vec::new();
        let mut own = Vec::new();
        let mut gaps = Vec::new();
        let mut at = 0;
        for (case, &end) in case_ends.iter().enumerate() {
            own.clear();
            own.extend(order[at..end as usize].iter().map(|&index| self.event(index)));
            if newest_first {
                own.reverse();
            }
            own.sort_by_key(|(time, _)| *time);
            for session in own.chunk_by(is_unbroken) {
                // The indices that have been used make room for the activities.
                for (place, (_, activity)) in order[at..].iter_mut().zip(session) {
                    *place = *activity;
                }
                if session.len() > 1 && self.scales[case] >= Some(Scale::Local) && self.options.keeps_gaps {
                    gaps.resize(at + 1, f32::NAN);
                    gaps.extend(session.windows(2).map(|pair| pair[1].0.seconds_since(pair[0].0) as f32));
                }
                at += session.len();
                sessions.push(SessionEnd { end: at as u32, case: case as u32 });
            }
        }
        if !gaps.is_empty() {
            gaps.resize(at, f32::NAN);
        }
        let mut notes = Vec::from_iter(self.notes);
        notes.extend(self.clients.note().filter(|_| !self.traffic.has_named_uses));
        for ((noun, which), count) in self.left_out {
            notes.push(format!("Left out: {} {which}.", counted(count, noun)));
        }
        if self.spans_files {
            notes.push("Events of one case in several files are taken together.".into());
        }
        Log {
            activities: self.activities.into_iter().collect(),
            profiles: self.profiles.into_iter().collect(),
            notes,
            traffic: self.traffic,
            events: order,
            gaps,
            sessions,
            cases: self.cases,
            profile_of: self.profile_of,
        }
    }
}
