//! An access log that is read by bindings: its requests are held until all are known, and then become events.
//!
//! Only a request that can be a step is an event. It is named as the bindings write it, so no value of the log is shown.

use std::collections::BTreeMap;

use super::assets::{self, is_asset};
use super::clock::Stamp;
use super::names::Names;
use super::routes::{Reading, Role, Routes, Target, masked_path};
use super::uses::{self, Clues};
use super::{Activity, Exchange, ReadOptions, Traffic};

/// The requests by which the base URL's path is found.
const SAMPLE: usize = 2000;
/// A client follows a redirect within this many microseconds.
const AT_ONCE: i64 = 5_000_000;

const PREPARING: &str = "that prepare or check a step: the reset, logins and the like";

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub client: u32,
    pub user: Option<u32>,
    /// Its method and target, among [`Requests::lines`].
    pub line: u32,
    pub status: Option<u16>,
    pub is_by_usecast: bool,
    pub stamp: Stamp,
}

#[derive(Default)]
pub(super) struct Requests {
    pub hits: Vec<Hit>,
    pub lines: Names,
    /// Those of clients, users and uses.
    pub names: Names,
}

/// What has been made of the requests, beside their events.
#[derive(Default)]
pub(super) struct Findings {
    pub traffic: Traffic,
    pub notes: Vec<String>,
    /// The requests that are no events, by the reason.
    pub left_out: BTreeMap<&'static str, u64>,
}

struct Sorter<'r> {
    routes: &'r Routes,
    lines: &'r Names,
    base: Vec<String>,
    /// One for each line.
    readings: Vec<Reading<'r>>,
    unknown: BTreeMap<String, u64>,
    findings: Findings,
}

impl Requests {
    /// Shows `each` the name and the events of every use. `idle` is in seconds.
    pub(super) fn into_uses<E>(
        self,
        routes: &Routes,
        options: &ReadOptions,
        idle: f64,
        mut each: impl FnMut(&str, Vec<(Activity, Stamp)>) -> Result<(), E>,
    ) -> Result<Findings, E> {
        let Requests { mut hits, lines, mut names } = self;
        hits.sort_by_key(|hit| hit.stamp.time);
        let sample = hits.iter().step_by(hits.len() / SAMPLE + 1).map(|hit| Target::new(lines.get(hit.line)));
        let base = routes.base_of(sample);
        let readings = (0..lines.len() as u32).map(|line| routes.read(&Target::new(lines.get(line)), &base)).collect();
        let (unknown, findings) = Default::default();
        let mut sorter = Sorter { routes, lines: &lines, base, readings, unknown, findings };
        sorter.sift(&mut hits, options);
        let mut clues: Vec<Clues> = hits.iter().map(|hit| sorter.clues(hit, &mut names, options)).collect();
        sorter.describe(&clues, idle);
        uses::assign(&mut clues, &mut names, (idle * 1e6) as i64);
        let mut by_use: Vec<_> = clues.into_iter().map(|clues| clues.of_use).zip(hits).collect();
        sorter.find_unplaced(&by_use);
        by_use.sort_by_key(|(of_use, _)| *of_use);
        for own in by_use.chunk_by(|a, b| a.0 == b.0) {
            let hits = own.iter().map(|(_, hit)| *hit);
            match own[0].0 {
                Some(name) => each(names.get(name), sorter.events(hits))?,
                None => hits.for_each(|hit| sorter.pass_over(&hit, "that may belong to more than one use")),
            }
        }
        sorter.findings.traffic.unknown = sorter.unknown.into_iter().collect();
        Ok(sorter.findings)
    }
}

impl<'r> Sorter<'r> {
    fn reading(&self, hit: &Hit) -> &Reading<'r> {
        &self.readings[hit.line as usize]
    }

    fn leave_out(&mut self, which: &'static str) {
        *self.findings.left_out.entry(which).or_default() += 1;
    }

    /// The steps that a request can be in this log.
    fn steps(&self, hit: &Hit) -> impl Iterator<Item = (u32, &Vec<Option<String>>)> {
        let is_of_tests = self.findings.traffic.is_of_tests;
        self.reading(hit).steps.iter().filter_map(move |(role, values)| match *role {
            Role::Stimulus(step) => Some((step, values)),
            Role::OfTest(step) if is_of_tests => Some((step, values)),
            _ => None,
        })
    }

    /// Finds whether the log is one of tests or of users, and keeps only what is theirs.
    fn sift(&mut self, hits: &mut Vec<Hit>, options: &ReadOptions) {
        let bound = || hits.iter().filter(|hit| !self.reading(hit).roles.is_empty());
        let (by_usecast, all) = (bound().filter(|hit| hit.is_by_usecast).count(), bound().count());
        let is_by_usecast = 2 * by_usecast > all;
        self.findings.traffic.is_of_tests = is_by_usecast || self.routes.are_of_tests;
        hits.retain(|hit| {
            let Target { method, path, .. } = Target::new(self.lines.get(hit.line));
            let which = match hit.is_by_usecast {
                _ if options.renaming.apply(format!("{method} {path}")).is_none() => "to be ignored",
                _ if options.keep_all || all == 0 => return true,
                _ if self.reading(hit).roles.is_empty() && is_asset(path) => assets::LEFT_OUT,
                true if !self.findings.traffic.is_of_tests => "by usecast's own tests (--keep-all keeps them)",
                false if is_by_usecast => "by others than usecast, which sent the most (--keep-all keeps them)",
                _ => return true,
            };
            self.leave_out(which);
            false
        });
    }

    fn clues(&self, hit: &Hit, names: &mut Names, options: &ReadOptions) -> Clues {
        let reading = self.reading(hit);
        Clues {
            client: hit.client,
            user: hit.user,
            of_use: reading.of_use.as_ref().filter(|_| options.case.is_none()).map(|name| names.intern(name)),
            begins: reading.roles.contains(&Role::Reset(0)) && reading.steps.is_empty(),
            microseconds: hit.stamp.time.microseconds,
        }
    }

    /// Says what has been assumed.
    fn describe(&mut self, clues: &[Clues], idle: f64) {
        let Findings { notes, traffic, .. } = &mut self.findings;
        let pause = format!("a pause of {} min (--idle)", crate::base::display::number(idle / 60.0));
        traffic.has_named_uses = clues.iter().any(|clues| clues.of_use.is_some());
        notes.push(if traffic.has_named_uses {
            format!("A session is the requests with one `{{unique}}` or `{{test}}`, up to {pause}.")
        } else if clues.iter().any(|clues| clues.begins) {
            format!("A session is the requests of one client, up to the next reset or {pause}.")
        } else {
            format!("A session is the requests of one client, up to {pause}.")
        });
        if self.routes.base.is_none() && !self.base.is_empty() {
            notes
                .push(format!("The paths of the bindings are found below `{}` (--base-url).", masked_path(&self.base)));
        }
        if traffic.is_of_tests {
            notes.push(
                "These requests are of tests, so they give back the weights that the tests were drawn by.".into(),
            );
        }
    }

    /// Finds the steps of which more than 1% have no use. Counting the rest would make them seem rare.
    fn find_unplaced(&mut self, hits: &[(Option<u32>, Hit)]) {
        let mut counts = BTreeMap::<u32, (u64, u64)>::new();
        for (of_use, hit) in hits {
            for (step, _) in self.steps(hit) {
                let (unplaced, all) = counts.entry(step).or_default();
                (*unplaced, *all) = (*unplaced + u64::from(of_use.is_none()), *all + 1);
            }
        }
        let steps = counts.into_iter().filter(|(_, (unplaced, all))| 100 * unplaced > *all);
        self.findings.traffic.unplaced = steps.map(|(step, _)| step).collect();
    }

    /// Counts a request that is no event. `which` says why, if it could be a step.
    fn pass_over(&mut self, hit: &Hit, which: &'static str) {
        if self.reading(hit).roles.is_empty() {
            let name = self.routes.masked(&Target::new(self.lines.get(hit.line)), &self.base);
            *self.unknown.entry(name).or_default() += 1;
            self.leave_out("that no binding has");
        } else if self.steps(hit).next().is_none() {
            self.leave_out(PREPARING);
        } else {
            self.leave_out(which);
        }
    }

    /// The events among the requests of one use.
    fn events(&mut self, hits: impl Iterator<Item = Hit>) -> Vec<(Activity, Stamp)> {
        let is_of_tests = self.findings.traffic.is_of_tests;
        let mut reset: Vec<Role> =
            self.routes.roles().filter(|role| is_of_tests && matches!(role, Role::Reset(_))).collect();
        let (mut hits, mut kept) = (hits.peekable(), Vec::<Hit>::new());
        let mut has_unknown = false;
        while let Some(mut hit) = hits.next() {
            let mut last = hit;
            while self.reading(&hit).follows_redirects && is_redirect(&last) {
                match hits.next_if(|next| self.may_follow(&last, next)) {
                    Some(next) => {
                        last = next;
                        self.leave_out("that follow a redirect");
                    }
                    None => last.status = None,
                }
            }
            // A browser had the page already.
            hit.status = last.status.map(|status| if status == 304 { 200 } else { status });
            let in_reset = kept.is_empty() && take_one(&mut reset, self.reading(&hit));
            if in_reset || self.steps(&hit).next().is_none() {
                has_unknown |= self.reading(&hit).roles.is_empty();
                self.pass_over(&hit, PREPARING);
                continue;
            }
            let mut before = self.before(&hit);
            while kept.pop_if(|earlier| take_one(&mut before, self.reading(earlier))).is_some() {
                self.leave_out(PREPARING);
            }
            kept.push(hit);
        }
        self.findings.traffic.uses_with_unknown += u64::from(has_unknown && !kept.is_empty());
        kept.iter().map(|hit| (self.activity(hit), hit.stamp)).collect()
    }

    /// The requests that go before this one, if each step that it can be has some.
    fn before(&self, hit: &Hit) -> Vec<Role> {
        let of_step = |step: u32| self.routes.roles().filter(move |role| *role == Role::Before(step));
        let lists = self.steps(hit).map(|(step, _)| of_step(step).collect::<Vec<_>>());
        lists.min_by_key(Vec::len).unwrap_or_default()
    }

    fn may_follow(&self, redirect: &Hit, next: &Hit) -> bool {
        let method = |hit: &Hit| self.lines.get(hit.line).split(' ').next();
        let expected = if matches!(redirect.status, Some(307 | 308)) { method(redirect) } else { Some("GET") };
        method(next) == expected && next.stamp.time.microseconds - redirect.stamp.time.microseconds <= AT_ONCE
    }

    fn activity(&self, hit: &Hit) -> Activity {
        let Reading { written, roles, .. } = self.reading(hit);
        let exchange = Exchange {
            steps: self.steps(hit).map(|(step, values)| (step, values.clone())).collect(),
            status: hit.status,
            may_be_login: self.findings.traffic.is_of_tests && roles.contains(&Role::Login),
        };
        let name = hit.status.map_or(written.to_string(), |status| format!("{written} {status}"));
        Activity { name, exchange: Some(Box::new(exchange)), ..Activity::default() }
    }
}

fn is_redirect(hit: &Hit) -> bool {
    matches!(hit.status, Some(301..=303 | 307 | 308))
}

/// Takes a role that a request has out of those that are due.
fn take_one(due: &mut Vec<Role>, reading: &Reading) -> bool {
    due.iter().position(|role| reading.roles.contains(role)).map(|at| due.remove(at)).is_some()
}
