//! Known rates, weights and times come back from logs of a ward and of a box office, which are simulated here.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const HOUR: f64 = 3600.0;
const INFUSION: &str = include_str!("../../models/infusion.usage");
/// Each interrupt at a rate, with its priority and its true period.
const PERIODS: [(&str, i32, f64); 3] =
    [("Power cut", 0, 48.0 * HOUR), ("between_occlusions", 4, 12.0 * HOUR), ("between_bubbles", 5, 60.0 * HOUR)];
const DOOR: f64 = 0.02;
/// The priority outside any interrupt.
const CALM: i32 = -1;

fn exponential(random: &mut ChaCha8Rng, mean: f64) -> f64 {
    -mean * (1.0 - random.random::<f64>()).ln()
}

/// Alarms strike at any moment of a wait, which then goes on.
struct Ward {
    random: ChaCha8Rng,
    log: Stamped,
    shows_actors: bool,
    pump: Pump,
}

#[derive(Default)]
struct Pump {
    is_infusing: bool,
    left: u32,
    has_warned: bool,
    hours_on_battery: Option<u32>,
}

impl Ward {
    fn log(bags: usize, shows_actors: bool) -> String {
        let random = ChaCha8Rng::seed_from_u64(1);
        let mut ward = Ward { random, log: Stamped::default(), shows_actors, pump: Pump::default() };
        for _ in 0..bags {
            ward.bag();
        }
        ward.log.text()
    }

    fn bag(&mut self) {
        self.log.case += 1;
        self.pump = Pump::default();
        let hours = self.random.random_range(2..=6);
        while self.random.random_bool(0.1) {
            self.act(&format!("enters 1000 ml/h for {hours} hours"), 25.0, CALM);
            self.log.note("refuses the rate");
        }
        self.act(&format!("enters 80 ml/h for {hours} hours"), 25.0, CALM);
        self.log.note("shows 80 ml/h for confirmation");
        self.act("presses Start", 6.0, CALM);
        (self.pump.left, self.pump.is_infusing) = (hours, true);
        while self.pump.left > 0 {
            self.wait("rests for an hour", 0.9 * HOUR, CALM);
            self.pump.left -= 1;
            self.pump.hours_on_battery = self.pump.hours_on_battery.map(|hours| hours + 1);
            self.log.note(&format!("shows {} hours left", self.pump.left));
        }
        self.act("presses Stop", 45.0, CALM);
    }

    fn act(&mut self, text: &str, mean: f64, priority: i32) {
        let seconds = exponential(&mut self.random, mean);
        self.wait(text, seconds, priority);
    }

    fn wait(&mut self, text: &str, mut seconds: f64, priority: i32) {
        loop {
            while self.is_interrupted_at_once(priority) {}
            let Pump { is_infusing, hours_on_battery, .. } = self.pump;
            let threats = PERIODS.iter().filter(|(_, own, _)| is_infusing && *own > priority);
            let threats = threats.filter(|(_, own, _)| *own > 0 || hours_on_battery.is_none());
            let strikes = threats.map(|&(_, own, period)| (exponential(&mut self.random, period), own));
            let first = strikes.min_by(|one, other| one.0.total_cmp(&other.0));
            let Some((after, own)) = first.filter(|(after, _)| *after < seconds) else { break };
            self.log.now += after;
            seconds -= after;
            self.strike(own);
        }
        self.log.now += seconds;
        if self.shows_actors {
            self.log.note(text);
        }
    }

    fn is_interrupted_at_once(&mut self, priority: i32) -> bool {
        if priority < 2 && self.pump.hours_on_battery == Some(2) {
            self.log.note("sounds the battery alarm");
            self.act("plugs the pump in", 400.0, 2);
            self.pump.hours_on_battery = None;
        } else if priority < 1 && self.pump.left == 1 && !self.pump.has_warned {
            self.log.note("sounds the near-end alarm");
            self.pump.has_warned = true;
            self.act("comes and silences it", 840.0, 1);
        } else if priority < 3 && self.pump.is_infusing && self.random.random_bool(DOOR) {
            self.act("opens the door", 3.0, 3);
            self.log.note("stops and sounds the door alarm");
            self.act("shuts the door", 20.0, 3);
        } else {
            return false;
        }
        true
    }

    fn strike(&mut self, priority: i32) {
        if priority == 0 {
            self.act("cuts the power", 0.0, priority);
            self.pump.hours_on_battery = Some(0);
            return self.log.note("shows that it runs on its battery");
        }
        let [cause, alarm, remedy] = match priority {
            4 => ["lies on the line", "stops and sounds the occlusion alarm", "frees the line"],
            _ => ["injects a bubble", "stops and sounds the air alarm", "primes the line"],
        };
        self.act(cause, 0.0, priority);
        self.log.note(alarm);
        self.act(remedy, 450.0, priority);
    }
}

fn assert_covers(estimate: &Value, truth: f64) {
    assert!(covers(estimate, truth), "{truth} is outside {estimate}");
}

fn learn_the_ward(shows_actors: bool) -> (Desk, Value) {
    let desk = Desk::with(&[("m.usage", INFUSION), ("log.csv", &Ward::log(800, shows_actors))]);
    let learned = desk.json("learn m.usage log.csv --confidence 99.9% -o new.usage");
    assert_eq!(learned["explained"], 800);
    for (name, _, period) in PERIODS {
        assert_covers(weight(&learned, name), period);
        assert_eq!(weight(&learned, name)["drifted"], true);
    }
    assert_covers(weight(&learned, "Open door"), DOOR);
    assert_covers(weight(&learned, "usual"), 0.9);
    assert_covers(time(&learned, "rests for an hour"), 0.9 * HOUR);
    (desk, learned)
}

#[test]
fn the_pump_comes_back_from_a_wards_log() {
    let (desk, learned) = learn_the_ward(true);
    for (name, seconds) in [
        ("enters {rate} ml/h for {hours} hours", 25.0),
        ("presses Start", 6.0),
        ("presses Stop", 45.0),
        ("comes and silences it", 840.0),
        ("plugs the pump in", 400.0),
        ("opens the door", 3.0),
        ("shuts the door", 20.0),
        ("frees the line", 450.0),
        ("primes the line", 450.0),
    ] {
        assert_covers(time(&learned, name), seconds);
    }
    assert_eq!(desk.run("learn m.usage log.csv --check").0, 1);
    desk.ok("learn new.usage log.csv --check");
}

#[test]
fn the_pump_comes_back_from_its_own_log_but_for_what_lies_within_a_wait() {
    let (_, learned) = learn_the_ward(false);
    assert_eq!(time(&learned, "frees the line")["status"], "mixed_with_wait");
}

/// Two buyers, of whom a coin picks the one that acts next. The log does not say which.
fn box_office(sales: usize) -> String {
    let (mut random, mut log) = (ChaCha8Rng::seed_from_u64(1), Stamped::default());
    for case in 0..sales {
        log.case = case;
        let mut free = vec!["aisle", "middle", "window"];
        // Each has its next stimulus, and its seat.
        let mut buyers = vec![("opens", ""); 2];
        while !buyers.is_empty() {
            let at = random.random_range(0..buyers.len());
            let (stimulus, seat) = buyers.swap_remove(at);
            let mut act = |text: &str, mean: f64| {
                log.now += exponential(&mut random, mean);
                log.note(text);
            };
            match stimulus {
                "opens" => {
                    act("opens the plan", 4.0);
                    log.note(&format!("offers {} seats", free.len()));
                    buyers.push(("selects", ""));
                }
                "selects" => {
                    let seat = free[random.random_range(0..free.len())];
                    log.now += exponential(&mut random, 30.0);
                    log.note(&format!("selects {seat}"));
                    log.note("asks for payment");
                    buyers.push((if random.random_bool(0.25) { "leaves" } else { "pays" }, seat));
                }
                "leaves" => act("leaves", 10.0),
                _ if free.contains(&seat) => {
                    act("pays", 75.0);
                    log.note(&format!("issues a ticket for {seat}"));
                    free.retain(|other| *other != seat);
                }
                _ => {
                    act("pays", 75.0);
                    log.note(&format!("says that {seat} is gone"));
                    buyers.push(("opens", ""));
                }
            }
        }
        log.note("closes the sale");
        log.note(&format!("counts {} tickets", 3 - free.len()));
    }
    log.text()
}

/// Before the events that start with these words, and are not the first of their case.
fn mean_gap(log: &str, words: &str) -> f64 {
    let rows: Vec<Vec<&str>> = log.lines().map(|row| row.split(',').collect()).collect();
    let seconds = |row: &[&str]| row[1].parse::<f64>().unwrap();
    let pairs = rows.windows(2).filter(|pair| pair[0][0] == pair[1][0] && pair[1][2].starts_with(words));
    pairs.clone().map(|pair| seconds(&pair[1]) - seconds(&pair[0])).sum::<f64>() / pairs.count() as f64
}

#[test]
fn two_lanes_come_back_from_a_log_that_does_not_name_them() {
    let booking = include_str!("../../models/booking.usage");
    let desk = Desk::with(&[("m.usage", booking), ("log.csv", &box_office(600))]);
    let learned = desk.json("learn m.usage log.csv --confidence 99.9% -o new.usage");
    assert_eq!(learned["explained"], 600);
    assert_covers(&learned["weights"][0], 0.25);
    assert!(!desk.read("new.usage").contains("takes"));
    desk.ok("learn new.usage log.csv --check");

    let learned = desk.json("learn m.usage log.csv --confidence 99.99% --takes -o timed.usage");
    for (name, seconds) in [("opens the plan", 4.0), ("selects {seat}", 30.0), ("pays", 75.0), ("leaves", 10.0)] {
        let time = time(&learned, name);
        assert_covers(time, seconds);
        let mean = mean_gap(&desk.read("log.csv"), name.trim_end_matches("{seat}"));
        assert!((time["new"].as_f64().unwrap() / mean - 1.0).abs() < 0.005, "{mean}: {time}");
    }
    assert_eq!(desk.read("timed.usage").matches("takes").count(), 4);
    desk.ok("fmt timed.usage --check");
}

/// Over 60 logs, a 90% interval must hold the truth about 54 times; under 46 has a chance of 1 in 1,500.
#[test]
fn intervals_cover_a_rate_and_the_times_of_users_who_differ() {
    let model = "actor U\nuse case Cut\ninterrupts: every 1h\nU: cut\nend\n\
                 session\nU: in\nrepeat\nU: works\ntakes 1min\nmaybe 20%\nbreak\nend\nend\nend\n";
    let desk = Desk::with(&[("m.usage", model)]);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut covered = [0; 2];
    for _ in 0..60 {
        let mut log = Stamped::default();
        for case in 0..80 {
            log.case = case;
            log.note("in");
            let pace = if random.random_bool(0.5) { 20.0 } else { 180.0 };
            for _ in 0..5 {
                let end = log.now + exponential(&mut random, pace);
                loop {
                    log.now = end.min(log.now + exponential(&mut random, 900.0));
                    log.note(if log.now < end { "cut" } else { "works" });
                    if log.now == end {
                        break;
                    }
                }
            }
        }
        desk.write("log.csv", log.text());
        let learned = desk.json("learn m.usage log.csv --confidence 90%");
        covered[0] += usize::from(covers(time(&learned, "works"), 100.0));
        covered[1] += usize::from(covers(weight(&learned, "Cut"), 900.0));
    }
    assert!(covered.iter().all(|&times| times >= 46) && covered[0] < 60, "{covered:?}");
}
