//! Figures from simulated uses: how often their intervals hold, and that no command passes one off as exact.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use usecast::internals::analysis::{Analysis, Outlook};
use usecast::internals::base::job::Job;
use usecast::internals::estimate::{Effort, Method, Simulation, Solving, Survey};
use usecast::internals::machine::Binding;
use usecast::internals::study::Study;

use super::shapes::{counters, echoes};
use crate::support::*;

/// It has a geometric loop, a use case that can fail, states, data, and a rare step that comes in bursts.
const KIOSK: &str = "actor A
    requirement PAY: It takes money
    requirement JAM: It clears a jam
    data coins: 0..2 = 0
    use case Pay
      state Paying
      A: inserts {n from 1..2}
      set coins = min(coins + n, 2)
      maybe 20%
        abandon
      end
      covers PAY
    end
    session
      repeat
        state Idle
        either 50%
          try Pay
        or 1% when coins == 2
          repeat
            System: shakes
            covers JAM
            maybe 40%
              break
            end
          end
        or
          break
        end
      end
      System: closes
    end";

/// One use in a billion raises the alarm, and nothing leads to the last step.
const ALARM: &str = "actor A
    requirement RARE: It sounds the alarm
    requirement NONE: It is never covered
    use case Panic
      System: sounds the alarm
      covers RARE
    end
    use case Spare
      System: is never included
    end
    session
      A: knocks
      maybe 0.0000001%
        do Panic
      end
      System: opens
    end";

fn estimate(study: &Study, uses: u64, seed: u64) -> Survey {
    let method = Method { solving: Solving::Never, effort: Effort::Uses(uses), seed };
    Survey::new(study, &Binding::default(), method, &Job::default()).unwrap()
}

fn full(study: &Study, survey: &Survey) -> Value {
    let analysis = survey.measure(study, Analysis::has_row).unwrap().full_analysis(study, Some(3)).unwrap();
    let plan = Outlook::new("90%".parse().unwrap(), "95%".parse().unwrap(), 0).unwrap().with_usage(&analysis);
    json!({"analysis": analysis, "plan": plan})
}

/// Counts, by key, the intervals that there are and those that hold the exact figure.
fn score(exact: &Value, estimated: &Value, scores: &mut BTreeMap<String, [u32; 2]>) {
    let name = |row: &Value| ["text", "name", "value", "line"].map(|key| row[key].clone());
    if let Value::Array(rows) = estimated {
        for row in rows.iter().filter(|row| row.is_object() && row["level"].is_null()) {
            score(exact.as_array().unwrap().iter().find(|known| name(known) == name(row)).unwrap(), row, scores);
        }
    }
    for (key, value) in estimated.as_object().into_iter().flatten() {
        let Some(key) = key.strip_suffix("_interval") else {
            score(&exact[key], value, scores);
            continue;
        };
        let pairs: Vec<(&Value, &Value)> = match exact[key].as_array() {
            Some(all) => all.iter().map(|one| one.get("steps").unwrap_or(one)).zip(value.as_array().unwrap()).collect(),
            None => vec![(&exact[key], value)],
        };
        for (figure, interval) in pairs.into_iter().filter_map(|(figure, interval)| Some((figure.as_f64()?, interval)))
        {
            let [low, high] = [0, 1].map(|end| interval[end].as_f64().unwrap_or(f64::INFINITY));
            let [held, all] = scores.entry(key.into()).or_default();
            *held += u32::from(low <= figure + 1e-12 && figure - 1e-12 <= high);
            *all += 1;
        }
    }
}

#[test]
fn the_intervals_hold_the_exact_figures_95_times_in_100() {
    let study = Study::parse(KIOSK).unwrap();
    let exact = full(&study, &Survey::new(&study, &Binding::default(), Method::default(), &Job::default()).unwrap());
    assert!(exact["analysis"]["estimated"].is_null());
    let mut scores = BTreeMap::new();
    for seed in 0..100 {
        score(&exact, &full(&study, &estimate(&study, 400, seed)), &mut scores);
    }
    assert_eq!(scores.len(), 17, "{scores:?}");
    for (key, [held, all]) in &scores {
        // With 100 samples, 89 is three standard errors below 95.
        assert!(100 * held >= 89 * all, "{key}: {held} of {all}");
    }
    // Intervals that always hold would be too wide. Those of occurrence hold where every use has the step, too.
    let [held, all] = scores["occurrence"];
    assert!((940 * all..990 * all).contains(&(1000 * held)), "{held} of {all}");
}

#[test]
fn an_interval_is_as_wide_as_the_closed_form_has_it() {
    // Rounds are geometric with p = 0.1 and have two steps, so the length has the mean 20 and the variance 360.
    let length = usecast::Model::parse(&counters(2)).unwrap().estimate(10_000, 1).unwrap().length;
    let [low, high] = length.mean.interval().unwrap();
    assert!(low < 20.0 && 20.0 < high && length.mean.known().is_none(), "{low} to {high}");
    assert_close((high - low) / 2.0, 1.96 * (360.0f64 / 10_000.0).sqrt(), 0.1);
}

#[test]
fn uses_are_added_until_the_mean_is_known_well_enough_or_the_work_is_spent() {
    let machine = Study::parse(&counters(2)).unwrap().machine(&Binding::default()).unwrap();
    let uses = |uses, error, marks| {
        Simulation::new(&machine, Effort::Until { uses, error, marks }, 0, &Job::default()).unwrap().uses
    };
    // The standard error is √360 / 20 / √n of the mean: 3% at 1,000 uses, and 2.1% at 2,000. A use has 42 marks.
    assert_eq!([uses(100, 0.025, u64::MAX), uses(300, 1.0, u64::MAX), uses(100, 0.0, 30_000)], [2000, 500, 500]);
}

#[test]
fn the_seed_decides_the_figures_and_the_threads_do_not() {
    let desk = Desk::new();
    let figures = |seed: u32, threads: &str| {
        let line = format!("analyze atm.usage --estimate --uses 500 --full --json --seed {seed}");
        let done = desk.command(&line).env("RAYON_NUM_THREADS", threads).output().unwrap();
        assert!(done.status.success());
        done.stdout
    };
    assert!(figures(1, "1") == figures(1, "5"));
    assert!(figures(1, "2") != figures(2, "2"));
}

#[test]
fn what_no_simulated_use_passed_has_an_upper_bound() {
    let desk = Desk::new();
    desk.write("alarm.usage", ALARM);
    let run = |line: &str| desk.run(&format!("{line} alarm.usage --estimate --uses 1000"));
    // No use in 1,000 has it with a chance of 2.5% where (1 − p)^1000 is that.
    let bound = 1.0 - 0.025f64.powf(1e-3);

    let analysis = run("analyze --json").json();
    assert_eq!(analysis["estimated"], json!({"uses": 1000}));
    let steps = analysis["steps"].as_array().unwrap();
    assert_eq!((steps.len(), &steps[2]["text"]), (3, &json!("sounds the alarm")));
    assert!(steps[2]["occurrence"].is_null() && steps[2]["visits"].is_null());
    assert_close(steps[2]["occurrence_interval"][1].clone(), bound, 1e-9);
    assert!(steps[2]["visits_interval"][1].as_f64().unwrap() >= bound);
    assert!(run("analyze").out.contains("under 0.37%"));

    let trace = run("trace --json").json();
    assert_close(trace["requirements"][0]["probability_interval"][1].clone(), bound, 1e-9);
    assert!(trace["requirements"][0]["probability"].is_null());
    assert!(trace["gaps"].as_array().unwrap().iter().all(|gap| gap["name"] != "RARE"), "{trace}");
    assert_eq!(trace["requirements"][1]["probability"], 0.0);

    let plan = run("plan --reliability 99.9% --by use-case --json").json();
    let rare = plan["requirements"].as_array().unwrap().iter().find(|row| row["id"] == "RARE").unwrap();
    assert_close(rare["chance_missed_interval"][0].clone(), (1.0 - bound).powi(2995), 1e-6);
    assert_eq!((&rare["chance_missed_interval"][1], &plan["parts"][0]["lower_bound"]), (&json!(1.0), &json!(0.0)));
    assert!(run("plan --reliability 99.9%").err.contains("RARE"));

    run("plot --kind graph -o graph.svg");
    assert!(desk.read("graph.svg").contains("sounds the alarm"));
}

#[test]
fn a_plan_goes_by_the_worse_end_of_an_estimate() {
    let desk = Desk::new();
    desk.write("kiosk.usage", KIOSK);
    let plan = desk.run("plan kiosk.usage --reliability 99% --by use-case --estimate --uses 200 --json").json();
    let part = &plan["parts"][0];
    let fewest = part["expected_tests_interval"][0].as_f64().unwrap().floor();
    assert!(fewest < part["expected_tests"].as_f64().unwrap() - 10.0);
    assert_close(part["lower_bound"].clone(), 0.05f64.powf(1.0 / fewest), 1e-9);
}

#[test]
fn past_the_limit_every_command_marks_its_estimates() {
    let desk = Desk::new();
    let model = counters(12).replace("System: warns", "System: warns\ncovers W") + "requirement W: It warns\n";
    desk.write("big.usage", &model);
    desk.write("new.usage", model.replace("maybe 10%", "maybe 50%"));
    let run = |line: &str| desk.run(&format!("{line} --max-states 300 --uses 200"));
    for line in [
        "analyze big.usage --full",
        "plan big.usage --reliability 99%",
        "trace big.usage",
        "trace big.usage --from W",
        "impact big.usage new.usage",
    ] {
        assert_eq!(run(&format!("{line} --json")).json()["estimated"], json!({"uses": 200}), "{line}");
        desk.run(&format!("{line} --max-states 300 --exact")).refused("--max-states");
    }
    for line in [
        "report big.usage --most-likely 3 -o report",
        "plot big.usage -o usage.svg",
        "plot big.usage --by data -o data.svg",
        "plot big.usage --kind length -o length.svg",
        "plot big.usage --kind graph -o graph.svg",
    ] {
        desk.run(&format!("{line} --max-states 300 --exact")).refused("--max-states");
        assert_eq!(run(line).status, 0, "{line}");
    }
    for line in ["analyze big.usage", "plan big.usage --reliability 99%", "impact big.usage new.usage"] {
        assert!(run(line).words().contains("estimate from 200 simulated uses, with its 95% interval"), "{line}");
    }
    for file in ["usage.svg", "data.svg", "length.svg", "graph.svg", "report/index.html", "report/trace.html"] {
        assert!(desk.read(file).contains("simulated") && desk.read(file).contains("95%"), "{file}");
    }
    // A sheet with intervals is usecast's own, and may be written again.
    for _ in 0..2 {
        assert_eq!(run("trace big.usage -o matrix.csv").status, 0);
    }
    let matrix = desk.read("matrix.csv");
    assert!(matrix.contains(",probability at least,probability at most,estimated from uses\r\n"), "{matrix}");
    assert!(matrix.contains(",200\r\n"), "{matrix}");

    for line in [
        "analyze big.usage --sensitivity",
        "analyze big.usage --by chain-state",
        "plot big.usage --kind sensitivity -o tornado.svg",
        "plan big.usage --reliability 99% --through W",
    ] {
        run(line).refused("cannot be estimated");
    }
    assert!(desk.read("report/index.html").contains("cannot be estimated"));
}

#[test]
fn figures_stay_exact_where_only_the_scenarios_do_not_fit() {
    let desk = Desk::new();
    let choice = "end\nend\nmaybe 50%\nSystem: saves\nend\nend\n";
    desk.write("echoes.usage", echoes(6).replace("end\nend\nend\n", choice));
    let plan = desk.run("plan echoes.usage --reliability 99% --max-states 300 --exact --json");
    assert_close(plan.json()["expected_steps"].clone(), 299.0 * 18.5, 1e-9);
    let told = desk.run("plan echoes.usage --reliability 99% --max-states 300").err;
    assert!(told.contains("choices of its own"), "{told}");
    let report = desk.run("report echoes.usage --max-states 300 --most-likely 3 -o report");
    assert!(report.words().contains("takes 18.5 steps") && !report.words().contains("estimate"), "{}", report.err);
    assert!(desk.read("report/index.html").contains("choices of its own"));
}

#[test]
fn a_simulated_use_that_fails_or_does_not_end_is_refused() {
    let desk = Desk::new();
    let model = |body: &str| format!("actor A\ndata n: 0..3 = 0\nsession\nrepeat\nA: adds\n{body}\nend\nend\n");
    desk.write("over.usage", model("set n = n + 1\nmaybe 50%\nbreak\nend"));
    desk.write("stuck.usage", model("if n > 0\nbreak\nend"));
    let over = desk.run("analyze over.usage --estimate");
    for words in ["`n` would become 4", "adds (4 times)", "simulated use"] {
        over.refused(words);
    }
    desk.run("analyze stuck.usage --estimate --max-steps 1000").refused("more than 1,000 steps (--max-steps)");
    // The links need no figures.
    let trace = desk.run("trace stuck.usage --estimate --max-steps 1000");
    assert!(trace.status == 0 && trace.err.contains("no usage probabilities"), "{}", trace.err);
    desk.run("analyze atm.usage --estimate --uses 5").refused("100 uses at least");
}

#[test]
fn a_heavy_tail_is_pointed_out() {
    let has_heavy_tail = |text: &str| {
        let study = Study::parse(text).unwrap();
        estimate(&study, 2000, 0).analyze(&study, |_| false).unwrap().estimated.unwrap().heavy_tail
    };
    let rare_loop = "actor A\nsession\nA: comes\nmaybe 0.3%\nrepeat\nA: stays\nmaybe 0.2%\nbreak\nend\nend\nend\nend";
    assert!(has_heavy_tail(rare_loop) && !has_heavy_tail(&counters(2)));
}
