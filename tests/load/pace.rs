//! Simulated runs, in each format: those that are as planned pass, and those that are thinned or stalled do not.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, Exp1, StandardNormal};
use serde_json::{Value, json};

use crate::load::{Project, START, assert_reason};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Records,
    /// Without `think_ms`, as the scripts of 0.1.0 write them.
    BareRecords,
    Jtl,
    /// Without the counts of threads.
    BareJtl,
    K6,
}

const FORMATS: [Format; 5] = [Format::Records, Format::BareRecords, Format::Jtl, Format::BareJtl, Format::K6];
/// Each has a mean of 2s.
const THINK_TIMES: [&str; 4] = ["2s", "exponential(2s)", "uniform(1s, 3s)", "lognormal(0.1931, 1)"];

/// A plan, and how its run departs from it. Times are in seconds.
#[derive(Clone, Copy, Debug)]
struct Run {
    users: u32,
    duration: f64,
    ramp_up: f64,
    think_time: &'static str,
    limits: &'static str,
    /// How many times as long as they should the users pause.
    pause_factor: f64,
    /// From when to when the system answers nobody.
    stall: (f64, f64),
}

const PLANNED: Run = Run {
    users: 10,
    duration: 100.0,
    ramp_up: 0.0,
    think_time: "2s",
    limits: "",
    pause_factor: 1.0,
    stall: (0.0, 0.0),
};

struct Round {
    user: u32,
    number: u32,
    at: f64,
    took: f64,
    think: f64,
}

impl Run {
    fn model(&self) -> String {
        let Run { users, duration, ramp_up, think_time, limits, .. } = self;
        format!(
            "model Desk\nactor User\nuse case Ask\nUser: asks\nSystem: answers\nend\nworkload Ask\nusers {users}\n\
            duration {duration}s\nramp up {ramp_up}s\nthink time {think_time}\n{limits}\nend\n"
        )
    }

    fn arrival(&self, user: u32) -> f64 {
        self.ramp_up * f64::from(user) / f64::from(self.users)
    }

    fn users_at(&self, time: f64) -> usize {
        (0..self.users).filter(|user| self.arrival(*user) <= time).count()
    }

    fn rounds(&self, seed: u64) -> Vec<Round> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut rounds = Vec::new();
        for user in 0..self.users {
            let mut at = self.arrival(user);
            let mut number = 0;
            while at < self.duration {
                let [spread, exponential]: [f64; 2] = [Exp1.sample(&mut random), Exp1.sample(&mut random)];
                let normal: f64 = StandardNormal.sample(&mut random);
                let think = match self.think_time {
                    "0s" => 0.0,
                    "2s" => 2.0,
                    "exponential(2s)" => 2.0 * exponential,
                    "uniform(1s, 3s)" => random.random_range(1.0..3.0),
                    _ => (0.1931 + normal).exp(),
                };
                let wait = if (self.stall.0..self.stall.1).contains(&at) { self.stall.1 - at } else { 0.0 };
                let took = wait + 0.05 + 0.05 * spread;
                rounds.push(Round { user, number, at, took, think });
                at = at + took + think * self.pause_factor + 0.002;
                number += 1;
            }
        }
        rounds
    }

    fn results(&self, format: Format, digest: &str, seed: u64) -> String {
        let rounds = self.rounds(seed);
        let stamp = |seconds: f64| START + (seconds * 1000.0) as i64;
        let mut lines = match format {
            Format::Jtl => vec!["timeStamp,elapsed,label,threadName,success,grpThreads".into()],
            Format::BareJtl => vec!["timeStamp,elapsed,label,threadName,success,bytes".into()],
            Format::K6 => vec!["metric_name,timestamp,metric_value,group".into()],
            _ => vec![],
        };
        for (index, &Round { user, number, at, took, think }) in rounds.iter().enumerate() {
            let ms = (took * 1000.0) as i64;
            if matches!(format, Format::Jtl | Format::BareJtl) {
                lines.push(format!("{},{ms},Ask,Desk 1-{user},true,{}", stamp(at), self.users_at(at)));
                continue;
            } else if format == Format::K6 {
                lines.push(format!("group_duration,{},{ms},::Ask", stamp(at + took) / 1000));
                continue;
            }
            let line = |kind: &str, at: f64, rest: &str| {
                format!(r#"{{"usecast":"{kind}","workload":"Ask","user":{user},"at":{},{rest}}}"#, stamp(at))
            };
            if number == 0 {
                lines.push(line(
                    "start",
                    at,
                    &format!(r#""digest":"{digest}","seed":"1","scale":"1","time_scale":"1""#),
                ));
            }
            let think = if format == Format::Records { json!(think * 1000.0) } else { Value::Null };
            lines.push(line(
                "execution",
                at,
                &format!(r#""round":{number},"ms":{ms},"think_ms":{think},"verdict":"pass""#),
            ));
            if rounds.get(index + 1).is_none_or(|next| next.user != user) {
                lines.push(line("end", self.duration.max(at + took), &format!(r#""round":{}"#, number + 1)));
            }
        }
        if format == Format::K6 {
            for second in 1..=self.duration as i64 {
                lines.push(format!("vus,{},{},", START / 1000 + second, self.users_at(second as f64)));
            }
        }
        lines.join("\n")
    }

    /// The workload's partial verdict for each seed.
    fn partial_verdicts(&self, format: Format, seeds: u64) -> Vec<Value> {
        let project = Project::of(&self.model());
        let mut partial_verdicts = Vec::new();
        let digest = project.digest();
        for seed in 0..seeds {
            partial_verdicts
                .push(project.arbitrate(&[&self.results(format, &digest, seed)]).json()["workloads"][0].take());
        }
        partial_verdicts
    }

    #[track_caller]
    fn check(&self, verdict: &str, words: &str) {
        for format in FORMATS {
            for partial in self.partial_verdicts(format, 2) {
                assert_eq!(partial["verdict"], verdict, "{format:?} {self:?} {partial:#}");
                assert_reason(&partial, words);
            }
        }
    }
}

/// Gives how many runs there were as planned, and the reasons of those that did not pass.
fn false_alarms(seeds: u64) -> (u64, Vec<String>) {
    let mut runs = 0;
    let mut alarms = Vec::new();
    for (users, duration, ramp_up) in [(1, 40.0, 0.0), (2, 200.0, 50.0), (10, 30.0, 30.0), (100, 12.0, 4.0)] {
        for think_time in THINK_TIMES {
            let run = Run { users, duration, ramp_up, think_time, ..PLANNED };
            for format in FORMATS {
                runs += seeds;
                for partial in run.partial_verdicts(format, seeds).iter().filter(|partial| partial["verdict"] != "pass")
                {
                    alarms.push(format!("{format:?} {users} {think_time}: {}", partial["reasons"]));
                }
            }
        }
    }
    (runs, alarms)
}

#[test]
fn runs_that_are_as_planned_pass() {
    assert_eq!(false_alarms(3).1, [""; 0]);
    Run { think_time: "0s", duration: 10.0, limits: "average 0s..120ms\npercentage 90% 0s..300ms", ..PLANNED }
        .check("pass", "");
}

#[test]
#[ignore = "takes minutes"]
fn under_one_planned_run_in_a_thousand_is_inconclusive() {
    let (runs, alarms) = false_alarms(100);
    println!("{} of {runs}: {alarms:#?}", alarms.len());
    assert!(alarms.len() as u64 * 1000 < runs);
}

#[test]
fn users_who_pause_too_long_or_too_little_do_not_pass() {
    Run { pause_factor: 1.08, ..PLANNED }.check("pass", "");
    Run { pause_factor: 1.15, ..PLANNED }.check("inconclusive", "never started");
    for think_time in THINK_TIMES {
        Run { think_time, pause_factor: 1.7, ..PLANNED }.check("inconclusive", "never started");
        Run { think_time, pause_factor: 0.5, ..PLANNED }.check("inconclusive", "more executions than");
    }
    Run { think_time: "exponential(2s)", users: 1, duration: 200.0, pause_factor: 3.0, ..PLANNED }
        .check("inconclusive", "");
}

#[test]
fn a_stall_counts_by_its_length() {
    let stalled = Run { duration: 200.0, stall: (50.0, 66.0), ..PLANNED };
    // It is 8% of the run, and 1% of the executions.
    Run { limits: "percentage 85% 0s..1s", ..stalled }.check("pass", "");
    Run { limits: "percentage 95% 0s..1s", ..stalled }.check("inconclusive", "a stall kept from starting");
    Run { limits: "average 0s..500ms", ..stalled }.check("inconclusive", "a stall kept from starting");
    Run { limits: "percentage 99.9% 0s..1s", ..stalled }.check("fail", "");
    // Without a limit on time, a long one still leaves too little of the load.
    for stall in [(30.0, 70.0), (1.0, 100.0)] {
        Run { stall, ..PLANNED }.check("inconclusive", "stalled");
    }
}

#[test]
fn workloads_that_ran_one_after_the_other_are_not_the_load() {
    let both = PLANNED.model() + "use case Tell\nUser: tells\nend\nsession\ndo Ask\ndo Tell\nend\n";
    let second =
        |delay| format!("{both}workload Tell\nusers 10\nduration 100s\nthink time 2s\nstart delay {delay}s\nend");
    let ask = PLANNED.results(Format::Jtl, "", 1);
    let tell = PLANNED.results(Format::Jtl, "", 2).replace(",Ask,", ",Tell,");
    let later = tell.replace("\n18000000", "\n18000001");
    Project::of(&second(0)).judge(&[&ask, &tell], "pass");
    assert_reason(&Project::of(&second(0)).judge(&[&ask, &later], "inconclusive"), "did not run together");
    Project::of(&second(100)).judge(&[&ask, &later], "pass");
}
