//! Which step a response is, and what becomes of one that is none.

use super::*;

const PAY: &str = "data rich: bool = true\n--\nU: pays\nif rich\nSystem: accepts {sum = 5}\nelse\nSystem: refuses\nend\n\
    set rich = false";
const PAYMENT: &str = r#"
[steps."U: pays"]
request = "POST /pay"
[steps."System: accepts {sum}"]
args.sum = "$.sum"
[steps."System: refuses"]
where."$.ok" = false
[steps."System: is busy"]
status = 503
"#;

#[test]
fn each_kind_of_response_has_its_verdict() {
    let flow = format!("default inconclusive: is busy\n{PAY}");
    for (reply, verdict, words) in [
        (json(200, r#"{"sum": 5.0}"#), "pass", ""),
        (json(200, r#"{"sum": 6}"#), "fail", "sum = 6"),
        (json(200, r#"{"sum": "5"}"#), "fail", "sum = \"5\""),
        (json(200, r#"{"ok": false}"#), "fail", "`refuses`"),
        (json(200, r#"{"ok": false, "sum": 5}"#), "error", "ambiguous"),
        (json(200, "{}"), "fail", "$.sum = null"),
        (json(200, "<p>"), "fail", "answers 200 OK to POST /pay"),
        (json(500, r#"{"sum": 5}"#), "fail", "answers 500 Internal Server Error"),
        (json(503, ""), "inconclusive", "is busy"),
    ] {
        assert_outcome(&flow, PAYMENT, &Service::new(move |_| reply.clone()), verdict, words);
    }
}

#[test]
fn a_stimulus_with_no_answer_must_still_succeed() {
    let bindings = "[steps.\"U: pays\"]\nrequest = \"POST /pay\"\n[steps.\"U: leaves\"]\nrequest = \"none\"\n\
        [steps.\"System: says bye\"]\nrequest = \"GET /bye\"\nstatus = 200";
    let flow = "U: pays\nU: leaves\nSystem: says bye";
    let failing = |line: &'static str| Service::new(move |seen| json(if seen.line == line { 404 } else { 200 }, ""));
    assert_outcome(flow, bindings, &failing(""), "pass", "");
    assert_outcome(flow, bindings, &failing("POST /pay"), "fail", "answers 404 Not Found to POST /pay");
    assert_outcome(flow, bindings, &failing("GET /bye"), "fail", "answers 404 Not Found to GET /bye");
    // A later request of the answer's own does not hide it.
    let flow = "U: pays\nSystem: says bye\nU: leaves";
    assert_outcome(flow, bindings, &failing("POST /pay"), "fail", "to POST /pay");
    let given = |text: &str| text.replace("U: pays", "Given: pays");
    assert_outcome(&given(flow), &given(bindings), &failing("POST /pay"), "error", "could not be set up");
}

#[test]
fn one_response_is_several_steps_and_no_step_that_the_data_forbids() {
    let flow =
        "data n: 0..1 = N\n--\nU: pays\nif n == 1\nSystem: warns\nend\nSystem: accepts\nSystem: thanks {who = \"Ann\"}";
    let bindings = "[steps.\"U: pays\"]\nrequest = \"POST /pay\"\n[steps.\"System: warns\"]\ncontains = \"low\"\n\
        [steps.\"System: accepts\"]\nstatus = 200\n[steps.\"System: thanks {who}\"]\nargs.who = 'text Thanks, (\\w+)'";
    for (n, body, verdict) in [
        ("1", "low. Thanks, Ann", "pass"),
        ("0", "Thanks, Ann", "pass"),
        ("0", "low. Thanks, Ann", "fail"),
        ("1", "Thanks, Ann", "fail"),
    ] {
        assert_outcome(&flow.replace('N', n), bindings, &Service::new(move |_| json(200, body)), verdict, "");
    }
}

#[test]
fn a_timer_runs_while_the_service_works() {
    let slow = Service::new(|_| {
        std::thread::sleep(std::time::Duration::from_millis(30));
        json(200, "")
    });
    let bindings = "[steps.\"U: asks\"]\nrequest = \"GET /\"\n[steps.\"System: answers\"]\nstatus = 200";
    assert_outcome("U: asks\nSystem: answers\nwithin 10ms", bindings, &slow, "fail", "0.01s are allowed");
    assert_outcome("U: asks\nSystem: answers\nwithin 60s", bindings, &slow, "pass", "");
}

#[test]
fn eventually_repeats_a_query_and_never_a_change() {
    let late = || {
        let mut asked = 0;
        Service::new(move |seen| {
            asked += usize::from(seen.line.starts_with("GET"));
            json(200, if asked < 3 { "[]" } else { r#"[{"id": 2}, {"id": 1}]"# })
        })
    };
    let flow = "U: adds\nSystem: counts {n = 2}\neventually 20s";
    let answer = "[steps.\"System: counts {n}\"]\nargs.n = \"count $[*]\"\n";
    let service = late();
    assert_outcome(
        flow,
        &format!("[steps.\"U: adds\"]\nrequest = \"POST /\"\n{answer}request = \"GET /all\""),
        &service,
        "pass",
        "",
    );
    assert_eq!(service.lines(), ["POST /", "GET /all", "GET /all", "GET /all"]);
    let service = late();
    let by_stimulus = format!("[steps.\"U: adds\"]\nrequest = \"GET /\"\n{answer}");
    assert_outcome(flow, &by_stimulus, &service, "pass", "");
    assert_eq!(service.lines(), ["GET /"; 3]);
    assert_outcome("U: adds\nSystem: counts {n = 2}", &by_stimulus, &late(), "fail", "n = 0");
    desk(flow, &by_stimulus.replace("GET", "POST")).run("check m.usage --http b.toml").refused("cannot be sent again");
}

#[test]
fn a_run_follows_the_systems_own_choice_and_its_captured_value() {
    let flow = "data id: number = 0\n--\nU: orders\neither\nSystem: queues it as {id into id}\nU: asks after {id = id}\n\
        System: knows it\nor\nSystem: ships it\nend";
    let bindings = "[steps.\"U: orders\"]\nrequest = \"POST /orders\"\n\
        [steps.\"System: queues it as {id}\"]\nstatus = 202\nargs.id = 'header Location /(\\d+)$'\n\
        [steps.\"System: ships it\"]\nstatus = 201\n[steps.\"U: asks after {id}\"]\nrequest = \"GET /orders/{id}\"\n\
        [steps.\"System: knows it\"]\nwhere.\"$.id\" = \"{id}\"";
    let mut orders = 0;
    let service = Service::new(move |seen| {
        if seen.line.starts_with("GET") {
            return json(200, format!("{{\"id\": {orders}}}"));
        }
        orders += 1;
        (201 + orders % 2, format!("Location: /orders/{orders}"), String::new())
    });
    let found = desk(flow, bindings).run(&service.run("--reliability 90% --json")).json();
    assert_eq!(found["claim"], "shown", "{found}");
    assert_eq!(service.lines()[..4], ["POST /orders", "GET /orders/1", "POST /orders", "POST /orders"]);
}

#[test]
fn a_service_that_is_not_there_costs_no_test() {
    let desk = desk(PAY, PAYMENT.split("[steps.\"System: is busy").next().unwrap());
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    desk.run(&format!("run m.usage --http b.toml --base-url http://{closed} --random 1 -o r.jsonl"))
        .refused("cannot reach");
    assert!(!desk.0.path().join("r.jsonl").exists());
}

#[test]
fn a_response_of_another_kind_meets_no_condition() {
    for (step, answer, body, verdict) in [
        ("ok", r#"lacks = ["$.errors"]"#, "<p>", "fail"),
        ("ok", r#"lacks = ["$.errors"]"#, "{}", "pass"),
        ("ok", r#"lacks = ["$[?@.id == 7]"]"#, r#"{"error": "down"}"#, "fail"),
        ("ok", r#"has = ["$.items"]"#, r#"{"items": []}"#, "fail"),
        ("has {n = 1}", r#"args.n = "count $[*]""#, r#"{"error": "down"}"#, "fail"),
        ("has {n = 0}", r#"args.n = "count $.items[*]""#, r#"{"error": "down"}"#, "fail"),
        ("has {n = 0}", r#"args.n = "count $.items[*]""#, r#"{"items": null}"#, "pass"),
        ("has {n = 1}", r#"contains = "{n} task""#, "11 tasks", "fail"),
        ("has {n = 1}", r#"contains = "{n} task""#, "11 or 1 task", "pass"),
        ("has {n = 120000}", "args.n = 'text .+'", "12e4", "fail"),
        ("has {n = 1.5}", "args.n = 'text .+'", "1.50", "pass"),
    ] {
        let key = if step == "ok" { step } else { "has {n}" };
        let bindings = format!("[steps.\"U: asks\"]\nrequest = \"GET /\"\n[steps.\"System: {key}\"]\n{answer}");
        assert_outcome(
            &format!("U: asks\nSystem: {step}"),
            &bindings,
            &Service::new(move |_| json(200, body)),
            verdict,
            "",
        );
    }
}

#[test]
fn a_forbidden_step_is_recognised_whatever_its_values() {
    let flow = "data n: 0..1 = 0\n--\nU: pays\nif n == 1\nSystem: refuses {sum = 5}\nend\nU: pays\nset n = 1";
    for condition in ["where.\"$.refused\" = \"{sum}\"", "contains = '\"refused\": {sum}'"] {
        let bindings =
            format!("[steps.\"U: pays\"]\nrequest = \"POST /\"\n[steps.\"System: refuses {{sum}}\"]\n{condition}");
        assert_outcome(flow, &bindings, &Service::new(|_| json(200, r#"{"refused": 9}"#)), "fail", "refuses");
        assert_outcome(flow, &bindings, &Service::new(|_| json(200, "{}")), "pass", "");
    }
}

#[test]
fn a_step_without_a_request_is_read_from_the_response_to_the_stimulus() {
    let flow = "U: pays\nSystem: lists it\nSystem: counts {n = 1}";
    let bindings = "[steps.\"U: pays\"]\nrequest = \"POST /\"\n[steps.\"System: lists it\"]\nrequest = \"GET /\"\nstatus = 200\n\
        [steps.\"System: counts {n}\"]\nargs.n = \"$\"";
    let service = Service::new(|seen| json(200, if seen.line == "GET /" { 1 } else { 999 }));
    assert_outcome(flow, bindings, &service, "fail", "999");
    for (line, words) in [("within 1s", "its response has come already"), ("eventually 1s", "cannot be sent again")] {
        desk(&format!("{flow}\n{line}"), bindings).run("check m.usage --http b.toml").refused(words);
    }
}

#[test]
fn a_run_is_resumed_only_with_its_own_bindings() {
    let bindings = "[steps.\"U: asks\"]\nrequest = \"GET /\"\n[steps.\"System: ok\"]\nstatus = \"2xx\"";
    let (desk, service) = (desk("U: asks\nSystem: ok", bindings), Service::new(|_| json(200, "")));
    for options in ["--random 2", "--resume"] {
        assert_eq!(desk.run(&service.run(options)).status, 0);
    }
    desk.write("b.toml", bindings.replace("\"2xx\"", "200"));
    desk.run(&service.run("--resume")).refused("other bindings");
}
