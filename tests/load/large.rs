//! Workloads whose chain does not fit, or is too large for a script.

use serde_json::Value;

use super::{Project, START};

const NO_CHAIN: &str = "--max-states 1 --uses 2000";

#[track_caller]
fn assert_holds(row: &Value, key: &str, expected: f64) {
    let [low, high] = [0, 1].map(|end| row[format!("{key}_interval")][end].as_f64().unwrap());
    assert!(low <= expected && expected <= high && high < 1.5 * expected, "{expected}: {row}");
}

#[test]
fn a_forecast_without_a_chain_is_an_estimate_and_says_so() {
    let project = Project::of(include_str!("panel/panel.usage"));
    let ran = project.run("load model.usage --max-states 100 --uses 2000");
    assert!(ran.out.contains("2,000 simulated") && ran.out.contains('±') && ran.err.contains("may have an error"));
    let answer = project.run("load model.usage --max-states 100 --uses 2000 --json").json();
    let tune = &answer["workloads"][0];
    assert_eq!((&answer["estimated"]["uses"], &tune["checked"]), (&2000.into(), &false.into()));
    // Six users start a round each 0.3s, and no set-up can quit. A round has 5 turns, and a quarter are dials.
    assert_eq!((&tune["executions_per_second"], tune.get("executions_per_second_interval")), (&20.0.into(), None));
    assert_holds(&tune["steps"][0], "per_execution", 1.25);
    assert_holds(&tune["steps"][0], "per_second", 25.0);
    for command in ["load model.usage", "arbitrate model.usage model.usage"] {
        project.run(&format!("{command} --max-states 100 --exact")).is_refusal("--max-states");
    }
}

#[test]
fn a_step_of_both_the_set_up_and_the_execution_is_counted_apart() {
    let flows = "use case Tap\nUser: taps\nend\nuse case Open\ndo Tap\nmaybe 25%\nquit\nend\nend\n\
        use case Work\nrepeat\ndo Tap\nmaybe 50%\nbreak\nend\nend\nmaybe 0.0001%\nUser: faints\nend\nend";
    let workload = "workload Work\nsetup Open\nusers 10\nduration 100s\nthink time 1s\nend";
    let project = Project::of(&format!("actor User\n{flows}\nsession\ndo Open\ndo Work\nend\n{workload}"));
    let work = project.run(&format!("load model.usage {NO_CHAIN} --json")).json()["workloads"][0].take();
    assert_holds(&work, "executions", 750.0);
    let [setup, timed, rare] = &work["steps"].as_array().unwrap()[..] else { panic!("{work}") };
    assert_holds(setup, "per_execution", 4.0 / 3.0);
    assert_holds(timed, "per_execution", 2.0);
    // What was never seen has a bound and no value, and it has its definition.
    assert!(rare["per_execution"].is_null() && rare["per_execution_interval"][1].as_f64() > Some(1e-6), "{rare}");
    project.run(&format!("load model.usage {NO_CHAIN} --format k6 -o out"));
    assert!(project.read("out/step_definitions.js").contains("faints"));
}

#[test]
fn data_that_is_only_shown_leaves_the_forecast_exact_and_the_script_small() {
    let data: String = (0..20).map(|i| format!("data field{i}: 0..4 = 0\n")).collect();
    let edits: String = (0..20).map(|i| format!("or\nUser: enters {{field{i} from 0..4}}\n")).collect();
    let all: String = (0..20).map(|i| format!(" {{field{i}}}")).collect();
    let flow = format!("use case Edit\nrepeat\neither 10%\nbreak\n{edits}end\nSystem: shows{all}\nend\nend");
    let project = Project::of(&format!("actor User\n{data}{flow}\nworkload Edit\nusers 1\nduration 1s\nend"));
    let answer = project.run("load model.usage --json --max-states 1000").json();
    project.run("load model.usage --max-states 1000 --format k6 -o out");
    assert!(answer.get("estimated").is_none() && answer["workloads"][0]["checked"] == true, "{answer}");
    let shows = answer["workloads"][0]["steps"][20]["per_execution"].as_f64().unwrap();
    assert!((shows - 9.0).abs() < 1e-9 && project.read("out/load.js").len() < 50_000);
}

#[test]
fn a_number_that_a_script_would_round_is_refused() {
    let model = include_str!("panel/panel.usage").replace("> 400", "> 400.00000000000000001");
    Project::of(&model).run(&format!("load model.usage {NO_CHAIN} --format k6 -o out")).is_refusal("53 bits");
}

#[test]
fn another_tools_execution_that_lacks_a_step_does_not_pass_without_a_chain_either() {
    // Only the data makes the answer due, so the shape of the flow would let an execution do without it.
    let flow = "data n: 0..1 = 0\nuse case Ask\nUser: asks\nset n = 1\nif n == 1\nSystem: answers\nend\nend";
    let project =
        Project::of(&format!("actor User\n{flow}\nworkload Ask\nusers 10\nduration 100s\nthink time 9.9s\nend"));
    let row = |label: &str, n: i64| format!("{},200,{label},Desk 1-{},true,10\n", START + n * 1000, n % 10);
    for (answers, verdict) in [(100, "pass"), (70, "inconclusive")] {
        let rows: String = (0..100).map(|n| row("Ask", n)).chain((0..answers).map(|n| row("answers", n))).collect();
        project.write("run.jtl", &format!("timeStamp,elapsed,label,threadName,success,grpThreads\n{rows}"));
        let answer = project.run(&format!("arbitrate model.usage run.jtl {NO_CHAIN} --json")).json();
        let ask = &answer["workloads"][0];
        assert_eq!((&answer["verdict"], &ask["estimated"]["uses"]), (&verdict.into(), &2000.into()), "{answer:#}");
        assert_eq!(ask["notes"].to_string().contains("every simulated execution"), answers < 100);
    }
}
