//! What the tests share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use usecast::internals::analysis::{Analysis, Element, Usage};
use usecast::internals::base::diagnostic::Diagnostic;
use usecast::internals::base::job::Job;
use usecast::internals::chain::Chain;
use usecast::internals::machine::{Binding, Machine};
use usecast::internals::run::{Campaign, Event, Launch, Source};
use usecast::internals::sample::{Generator, Request, SamplingPlan};
use usecast::internals::study::Study;
use usecast::internals::suite::{Plan, Record, Test, Trailer};

pub(crate) fn root(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub(crate) fn model(name: &str) -> String {
    std::fs::read_to_string(root(&format!("models/{name}.usage"))).unwrap()
}

pub(crate) struct Built {
    pub study: Study,
    pub machine: Machine,
    pub chain: Chain,
    pub job: Job,
}

impl Built {
    pub(crate) fn new(text: &str) -> Built {
        Built::of(Study::parse(text).unwrap_or_else(|why| panic!("{why}\n{text}")), &Binding::default())
    }

    pub(crate) fn of(study: Study, binding: &Binding) -> Built {
        let (machine, job) = (study.machine(binding).unwrap_or_else(|why| panic!("{why}")), Job::default());
        let (chain, _) = study.chain(&machine, &job).unwrap_or_else(|why| panic!("{why}\n{}", study.sources().text(0)));
        Built { study, machine, chain, job }
    }

    pub(crate) fn usage(&self) -> Usage<'_> {
        Usage::solve(&self.chain, Analysis::has_row, &self.job).unwrap()
    }

    /// As `analyze --json` prints it.
    pub(crate) fn analysis(&self) -> Value {
        serde_json::to_value(Analysis::new(&self.machine, &self.usage())).unwrap()
    }

    pub(crate) fn generator(&self, sampling: SamplingPlan, seed: u64, through: Option<&str>) -> Generator<'_> {
        let through = through.map(|name| Element::find(&self.study.model, name).unwrap());
        Generator::new(&self.machine, Some(&self.chain), &Request { sampling, seed, through, shard: None }, &self.job)
            .unwrap()
    }

    /// Plays all the tests, one at a time, whatever their verdicts.
    pub(crate) fn records<'a>(&'a self, generator: &'a Generator, launch: &'a Launch<'a>) -> Vec<Record> {
        let campaign = Campaign {
            header: &generator.header,
            launch,
            jobs: 1,
            keep_going: true,
            only: None,
            done: BTreeMap::new(),
            job: &self.job,
        };
        let mut records = Vec::new();
        let mut keep = |event: Event| {
            if let Event::Played(played) = event {
                records.push(played.record.clone());
            }
            Ok::<_, Diagnostic>(())
        };
        campaign.run(Source::Model(generator), &mut keep).unwrap();
        records
    }

    pub(crate) fn tests(&self, sampling: SamplingPlan, through: Option<&str>) -> (Vec<Test<'_>>, Trailer) {
        tests_of(&self.generator(sampling, 7, through))
    }
}

pub(crate) fn tests_of(generator: &Generator) -> (Vec<Test<'static>>, Trailer) {
    let mut tests = Vec::new();
    let keep = |test: &Test<'_>| {
        tests.push(serde_json::from_value(serde_json::to_value(test).unwrap()).unwrap());
        Ok::<_, Diagnostic>(())
    };
    let (trailer, _) = generator.stream(keep).unwrap();
    (tests, trailer)
}

/// Knobs that each turn a counter, all of which bear on the system's answer: 10^n states, and more.
pub(crate) fn counters(n: usize) -> String {
    let data: String = (0..n).map(|i| format!("data level{i}: 0..9 = {}\n", i % 10)).collect();
    let knobs: Vec<_> = (0..n).map(|i| format!("U: turns {i}\nset level{i} = (level{i} + 1) mod 10\n")).collect();
    let total: Vec<_> = (0..n).map(|i| format!("level{i} * level{}", (i + 1) % n)).collect();
    let answer = format!("if {} > {}\nSystem: warns\nelse\nSystem: accepts\nend", total.join(" + "), 20 * n);
    format!(
        "actor U\n{data}session\nrepeat\neither\n{}end\n{answer}\nmaybe 10%\nbreak\nend\nend\nend",
        knobs.join("or\n")
    )
}

pub(crate) fn plan(tests: u64) -> Plan {
    Plan { tests, failures: 0, reliability: None, mtbf: None, confidence: "0.95".into(), sequential: false }
}

#[track_caller]
pub(crate) fn assert_close(found: impl Into<Value>, expected: f64, tolerance: f64) {
    let found = found.into().as_f64().expect("a number");
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} is not {expected}");
}

/// The binary under test. `USECAST_UNDER_TEST` names another, to see that a test fails on an earlier release.
pub(crate) fn binary() -> PathBuf {
    std::env::var_os("USECAST_UNDER_TEST").map_or_else(|| env!("CARGO_BIN_EXE_usecast").into(), PathBuf::from)
}

/// A folder to run the binary in, with the example models.
pub(crate) struct Desk(pub tempfile::TempDir);

pub(crate) struct Done {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Done {
    /// Its standard output, with no line broken.
    #[allow(dead_code)]
    pub(crate) fn words(&self) -> String {
        self.out.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{}{}", self.out, self.err))
    }

    #[track_caller]
    pub(crate) fn refused(&self, words: &str) {
        assert!(
            self.status == 2 && self.err.contains(words) && !self.err.contains("panicked"),
            "{}: {}{}",
            self.status,
            self.out,
            self.err
        );
    }
}

impl Desk {
    pub(crate) fn new() -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        for name in ["atm", "pump", "car", "bookstore"].into_iter() {
            desk.write(&format!("{name}.usage"), model(name));
        }
        desk
    }

    /// With a copy of a folder of the project, in place of the example models.
    pub(crate) fn copy_of(folder: &str) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        copy(&root(folder), desk.0.path());
        desk
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub(crate) fn files(&self) -> usize {
        std::fs::read_dir(self.0.path()).unwrap().count()
    }

    pub(crate) fn command(&self, line: &str) -> std::process::Command {
        let mut command = std::process::Command::new(binary());
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Done {
        let done = self.command(line).output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Done { status: done.status.code().unwrap_or(-1), out, err }
    }

    /// Writes a suite, and gives its tests.
    pub(crate) fn suite(&self, name: &str, options: &str) -> Vec<Test<'static>> {
        self.write(name, "");
        let done = self.run(&format!("generate {options} -o {name}"));
        assert_eq!(done.status, 0, "{}", done.err);
        self.read(name).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap() {
        let path = entry.unwrap().path();
        let target = to.join(path.file_name().unwrap());
        if path.is_dir() {
            copy(&path, &target);
        } else {
            std::fs::copy(&path, &target).unwrap();
        }
    }
}

/// Whether something comes to hold, on however slow a machine.
pub(crate) fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..1000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        holds()
    })
}
