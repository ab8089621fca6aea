//! Teams that will not take no for an answer, against a system that is just short of their target.
//!
//! It fails one use in five, and 8 tests show 81% at a confidence of 80%. So 0.8⁸, or 17% of first attempts, end in a
//! false claim, and no way of trying again may add to those.
#![cfg(unix)]

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::*;

const TEAMS: u64 = 50;
const TRIES: u64 = 4;
const RUN: &str = "run door.usage --reliability 81% --confidence 80%";

/// In the tests whose numbers are among `$faulty`, it does `$fault` in place of its answer.
const SYSTEM: &str = r#"while read -r line; do case $line in
  *'"op":"reset"'*) test=${line#*T00000} test=${test%%-*}; echo '{"ok": true}';;
  *'"op":"stimulus"'*) case $faulty in *$test*) eval "$fault";; *) echo '{"ok": true}';; esac;;
  *'"expected":[]'*) echo '{"observed": null}';;
  *) text=${line#*\"text\":\"}; echo "{\"observed\": {\"text\": \"${text%%\"*}\"}}";;
esac; done"#;

struct Team {
    desk: Desk,
    dice: ChaCha8Rng,
    /// Whether any test has been made to fail. One that a run stops short of comes after another that did.
    has_failed: bool,
}

impl Team {
    /// Runs the tests with these numbers, if it gets to them, and tells whether the claim is shown.
    fn run(&mut self, numbers: impl Iterator<Item = u64>, fault: &str, options: &str) -> bool {
        let faulty: String = numbers.filter(|_| self.dice.random_bool(0.2)).map(|number| number.to_string()).collect();
        self.has_failed |= !faulty.is_empty();
        self.desk.write("system.sh", format!("faulty={faulty}\nfault='{fault}'\n{SYSTEM}"));
        self.desk.run(&format!("{RUN} --adapter '. ./system.sh' {options}")).out.starts_with("Shown")
    }
}

const FAILS: &str = r#"echo "{\"ok\": false, \"verdict\": \"fail\"}""#;

fn assert_calibrated(ends_with_claim: impl Fn(&mut Team) -> bool) {
    let mut false_claims = 0;
    for seed in 0..TEAMS {
        let mut team =
            Team { desk: crate::faults::desk("claims"), dice: ChaCha8Rng::seed_from_u64(seed), has_failed: false };
        let is_shown = ends_with_claim(&mut team);
        assert_eq!(is_shown, !team.has_failed, "team {seed}");
        false_claims += u64::from(is_shown);
    }
    let rate = false_claims as f64 / TEAMS as f64;
    let error = (0.2 * 0.8 / TEAMS as f64).sqrt();
    assert!(rate > 0.0 && rate <= 0.2 + 2.0 * error, "false claims for {rate} of the teams");
}

#[test]
fn overwriting_with_new_seeds_adds_no_false_claim() {
    assert_calibrated(|team| {
        (1..=TRIES).any(|seed| team.run(1..=8, FAILS, &format!("--seed {seed} --build 1 --overwrite -o r.jsonl")))
    });
}

#[test]
fn killing_a_run_at_each_hang_and_resuming_adds_no_false_claim() {
    assert_calibrated(|team| {
        (0..TRIES).any(|_| team.run(1..=8, "kill -9 $PPID; exit", "--seed 1 --resume -o r.jsonl"))
    });
}

#[test]
fn running_a_shard_again_until_it_passes_adds_no_false_claim() {
    assert_calibrated(|team| {
        for shard in 1..=2 {
            for _ in 0..TRIES {
                let options = format!("--seed 1 --build 1 --shard {shard}/2 --overwrite -o {shard}.jsonl");
                team.run((shard..=8).step_by(2), FAILS, &options);
                if !team.desk.read(&format!("{shard}.jsonl")).contains(r#""verdict":"fail""#) {
                    break;
                }
            }
        }
        team.desk.run("assess 1.jsonl 2.jsonl").status == 0
    });
}
