//! Workloads in `check`, in `load` and in the UTP model.

use serde_json::Value;

use crate::load::Project;

#[track_caller]
fn assert_near(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn a_precondition_that_can_be_false_after_the_set_up_is_an_error() {
    let model = include_str!("../../models/bookstore.usage");
    for (from, to, words) in [
        ("  setup Add to cart\n", "", "the precondition of `Buy` can be false as an execution begins"),
        // With two in stock, three copies are refused, and the cart stays empty.
        ("stock: 0..4 = 4", "stock: 0..4 = 2", "the precondition of `Buy` can be false after the set-up"),
        ("setup Add to cart", "setup Add to cart, Add to cart", "`Add to cart` can be false in the set-up"),
        ("users 100", "users 5 / 2", "cannot have 2.5 users"),
        ("users 100", "users 100 * adds", "depends on the profile"),
    ] {
        let project = Project::of(&model.replace(from, to));
        for command in ["check", "load"] {
            project.run(&format!("{command} model.usage")).is_refusal(words);
        }
    }
    let shortage = Project::of(&model.replace("stock: 0..4 = 4", "stock: 0..4 = 2")).run("check model.usage");
    shortage.is_refusal("cart is 0");
    shortage.is_refusal("says that only");
}

#[test]
fn the_rates_follow_from_the_users_the_think_time_and_the_chain() {
    let project = Project::bookstore();
    let forecast = project.run("load model.usage --json --response-time 3000ms --profile Regular").json();
    let [search, buy] = [0, 1].map(|index| &forecast["workloads"][index]);
    // 500 users each start one in 8 seconds, for an hour less half the ramp-up.
    assert_near(&search["executions"], 500.0 / 8.0 * 3300.0);
    assert_near(&search["steps"][2]["per_second"], 500.0 / 8.0 * 0.05);
    let step = |text: &str| buy["steps"].as_array().unwrap().iter().find(|step| step["text"] == text).unwrap();
    // Three typos lock the account, and a card is tried until one is good.
    assert_near(&step("pays with {card}")["per_execution"], (1.0 - 0.03f64.powi(3)) / 0.94);
    assert_eq!([&step("shows {cart} in the cart")["setup"], &step("goes to the checkout")["setup"]], [true, false]);
    let rehearsal = project.run("load model.usage --json --scale 0.1% --time-scale 1/60").json();
    assert_near(&rehearsal["workloads"][1]["executions"], 3300.0 / 5.0);
}

#[test]
fn a_drawn_think_time_counts_by_its_mean() {
    let root = std::f64::consts::TAU.sqrt();
    for (time, mean) in [("uniform(1s, 4s)", 2.5), ("lognormal(0, 2)", 2f64.exp()), ("normal(0s, 1s)", 1.0 / root)] {
        let forecast = Project::asking(&format!("think time {time}")).run("load model.usage --json").json();
        assert_near(&forecast["workloads"][0]["executions_per_second"], 10.0 / mean);
    }
    let hasty = Project::asking("think time 0s").run("load model.usage --json").json();
    assert!(hasty["workloads"][0]["executions"].is_null());
}

#[test]
fn a_workload_that_is_too_small_for_its_shares_is_told_beforehand() {
    let model = include_str!("../../models/bookstore.usage");
    let project = Project::of(&model.replace("average 0s..15s", "percentage 99% 0s..1s: suggests another spelling"));
    // ln 0.01 / ln 0.9 = 43.7 and ln 0.01 / ln 0.99 = 458.2, of a step that one execution in 20 takes.
    let needs = project.run("load model.usage --json --confidence 99%").json()["workloads"][0]["needs"].take();
    assert_eq!([&needs[0]["executions"], &needs[1]["executions"]], [44, 459 * 20]);
    assert_eq!(project.run("load model.usage").err, "");
    assert!(project.run("load model.usage --scale 1% --format k6 -o script").err.contains("5,980"));
}

#[test]
fn step_definitions_are_written_once_and_other_files_are_never_taken_over() {
    for (engine, script, definitions) in [("k6", "load.js", "js"), ("locust", "locustfile.py", "py")] {
        let project = Project::asking("");
        let definitions = format!("out/step_definitions.{definitions}");
        let command = format!("load model.usage --format {engine} -o out");
        assert!(project.run(&command).err.contains("2 step definitions"));
        let edited = project.read(&definitions).replace("NotImplemented", "Mine");
        project.write(&definitions, &edited);
        project.write("model.usage", &project.read("model.usage").replace("User: asks", "User: asks\nUser: waits"));
        assert!(project.run(&command).err.contains("add 1 new step"));
        assert_eq!(project.read(&definitions), edited);
        project.write(&format!("out/{script}"), "mine");
        project.run(&command).is_refusal("would be replaced");
    }
    Project::of(include_str!("../../models/atm.usage")).run("load model.usage").is_refusal("has no workload");
}

#[test]
fn a_workload_is_a_stereotype_on_its_test_case() {
    let project = Project::asking(
        "think time exponential(5s)\nramp up 1min\ndependability 95%\naverage 0s..15s\npercentage 90% 1s..2s: reply",
    );
    project.run("generate model.usage --random 1 -o suite.jsonl");
    assert_eq!(project.run("emit suite.jsonl -o suite.uml").status, 0);
    let text = project.read("suite.uml");
    let model = roxmltree::Document::parse(&text).unwrap();
    let applied =
        |name: &'static str| model.root_element().children().filter(move |node| node.tag_name().name() == name);
    let tags = |node: roxmltree::Node, names: &str| {
        names.split(' ').map(|name| node.attribute(name).unwrap_or("-")).collect::<Vec<_>>().join(" ")
    };
    let workload = applied("Workload").next().unwrap();
    let names = "concurrentExecutions executionTime thinkTime rampupTime startUpDelay expectedDependability";
    assert_eq!(tags(workload, names), "10 100 exponential(5) 60 0 0.95");
    assert!(applied("TestCase").any(|case| case.attribute("base_Operation") == workload.attribute("base_Operation")));
    let restrictions: Vec<_> = applied("TimeRestriction").map(|node| tags(node, "kind percentage min max")).collect();
    assert_eq!(restrictions, ["average - 0 15", "percentage 0.9 1 2"]);
    assert!(project.read("workload.profile.uml").contains("expectedDependability"));
}

#[test]
fn the_rates_hold_interrupts_and_leave_out_what_steps_take() {
    let project = Project::of(include_str!("formulas/office.usage"));
    // A rate gives d/T interrupts before a stimulus that takes d. Each of those, and the stimulus, has 0.2/0.8 calls.
    let expected = [("fetches coffee", 0.2 + 0.5), ("answers the phone", 1.2 / 4.0), ("opens a book", 1.0)];
    let [exact, estimated] = ["", " --max-states 1 --uses 5000"]
        .map(|options| project.run(&format!("load model.usage --json{options}")).json());
    for (text, times) in expected {
        let [exact, estimated] = [&exact, &estimated].map(|forecast| {
            forecast["workloads"][0]["steps"].as_array().unwrap().iter().find(|step| step["text"] == text).unwrap()
        });
        // Ten users think for 5s.
        assert_near(&exact["per_second"], 2.0 * times);
        assert!((estimated["per_execution"].as_f64().unwrap() - times).abs() < 0.06, "{estimated}");
    }
}
