//! Access logs that are read by bindings. Each is made from known counts, or drawn from known weights.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

const LEARN: &str = "learn m.usage access.log --http b.toml";
const TESTS: &str = "usecast/1.0";

fn line(client: &str, user: &str, request: &str, agent: &str) -> String {
    let (request, status) = request.trim().rsplit_once(' ').unwrap();
    format!("{client} - {user} [31/Jan/2024:10:15:01 +0000] \"{request} HTTP/1.1\" {status} 5 \"-\" \"{agent}\"\n")
}

/// From sessions such as `GET /a 200; PUT /b 404`, and their counts. Each has a client of its own.
fn log(agent: &str, counted: &[(&str, usize)]) -> String {
    let of_client = |(at, session): (usize, &str)| -> String {
        let client = format!("10.0.{}.{}", at / 200, at % 200);
        session.split(';').map(|request| line(&client, "-", request, agent)).collect()
    };
    sessions(counted).lines().enumerate().map(of_client).collect()
}

/// `steps` are the lines of the table of that name, and anything after them.
fn desk(flow: &str, steps: &str, log: &str) -> Desk {
    let (declarations, flow) = flow.split_once("\n--\n").unwrap_or(("", flow));
    let model = format!("actor U\n{declarations}\nsession\n{flow}\nend\n");
    Desk::with(&[("m.usage", &model), ("b.toml", &format!("[steps]\n{steps}")), ("access.log", log)])
}

/// The new weights in their order, in whole percent. One that is not learned has none.
fn percents(learned: &Value) -> Vec<Option<i64>> {
    let percent =
        |it: &Value| (it["status"] == "learned").then(|| (it["new"].as_f64().unwrap() * 100.0).round() as i64);
    learned["weights"].as_array().unwrap().iter().map(percent).collect()
}

/// All sessions must be explained, and give these weights.
#[track_caller]
fn check(desk: &Desk, options: &str, expected: &[Option<i64>]) -> Value {
    let learned = desk.json(&format!("{LEARN} {options}"));
    assert_eq!(learned["explained"], learned["sessions"], "{learned:#}");
    assert_eq!(percents(&learned), expected, "{learned:#}");
    learned
}

#[track_caller]
fn assert_noted(learned: &Value, words: &str) {
    assert!(learned["notes"].to_string().contains(words), "{:#}", learned["notes"]);
}

const A_OR_B: &str = "either 50%\nU: a\nor\nU: b\nend";

#[test]
fn the_closest_request_is_the_step_below_any_base() {
    let flow = "either 10%\nU: new\nor 10%\nU: one {n from 1..9}\nor 10%\nU: open\nor 10%\nU: finds {q from 1..9}\nor\nU: all\nend";
    let steps = r#""U: new".request = "GET /issues/new"
        "U: one {n}".request = "GET /issues/{n}"
        "U: open".request = "GET /issues?state=open"
        "U: finds {q}" = { request = "GET /issues", query.q = "{q}" }
        "U: all".request = "GET /issues""#;
    let counted = [
        ("GET /api/v2/issues/n%65w 200", 5),
        ("GET /api/v2/issues/7 304", 15),
        ("GET /api/v2/issues?page=2&state=open 200", 20),
        ("GET /api/v2/issues?q=3 200", 25),
        ("GET /api/v2/issues/ 200;GET /api/v2/health 200;GET /logo.png 200", 35),
        ("GET /old/issues/new 200", 12),
    ];
    let desk = desk(flow, steps, &log("Browser", &counted));
    let learned = check(&desk, "", &[5, 15, 20, 25].map(Some));
    assert_noted(&learned, "below `/api/v2`");
    assert_eq!(learned["unknown_events"][0]["name"], "GET /api/v2/health");
    assert_eq!(desk.json(&format!("{LEARN} --base-url http://localhost/old"))["sessions"], 12);
    desk.refuses(&format!("{LEARN} --base-url http://localhost/none"), "such as `GET /api/v2/");
}

#[test]
fn a_status_tells_the_answer_and_the_stimulus() {
    let flow = "either 50%\nU: adds\neither 50%\nSystem: is full\nor\nSystem: takes it\nend\nor\nU: adds nothing\n\
        System: refuses\nend\nU: leaves\nmaybe 50%\nSystem: is slow\nend";
    let steps = r#""U: adds" = { request = "POST /a", json = 1 }
        "U: adds nothing".request = "POST /a"
        "U: leaves".request = "DELETE /a"
        "System: is full".status = 409
        "System: takes it".status = 201
        "System: refuses".status = 422
        "System: is slow".status = 202"#;
    let counted =
        [("POST /a 409;DELETE /a 202", 20), ("POST /a 201;DELETE /a 204", 60), ("POST /a 422;DELETE /a 202", 20)];
    let desk = desk(flow, steps, &log("Browser", &counted));
    check(&desk, "", &[80, 25, 40].map(Some));
    desk.write("access.log", log("Browser", &[counted[0], ("POST /a 500", 3)]));
    let unexplained = &desk.json(LEARN)["unexplained"][0];
    assert_eq!((&unexplained["found"], &unexplained["sessions"]), (&"POST /a 500".into(), &3.into()));
}

#[test]
fn what_only_a_body_tells_is_not_invented() {
    let flow = "either 10%\nU: views\neither 30%\nSystem: shows\nor\nSystem: warns\nend\nor 20%\nU: renames\nor\nU: closes\nend";
    // A 200 fits one answer alone, but the other's 201 may be either's.
    let steps = r#""U: views".request = "GET /a"
        "U: renames" = { request = "PATCH /a", json.title = "x" }
        "U: closes" = { request = "PATCH /a", json.state = "closed" }
        "System: shows".has = ["$.a"]
        "System: warns" = { status = 201, has = ["$.b"] }"#;
    let desk = desk(flow, steps, &log("Browser", &[("GET /a 200", 100), ("GET /a 201", 300), ("PATCH /a 200", 600)]));
    let learned = desk.json(&format!("{LEARN} -o new.usage"));
    assert_noted(&learned, "the same line for `renames` and `closes`");
    let new = desk.read("new.usage");
    assert!(["either 40%", "either 30%", "or 20%"].iter().all(|it| new.contains(it)), "{new}");
    assert_eq!(percents(&learned).iter().flatten().count(), 1, "{learned:#}");
}

#[test]
fn values_in_the_path_and_the_query_tell_partitions() {
    let flow = "pool Town\nnear 50%: \"Bad Ems\"\nfar: \"Köln\"\nend\npool Seat\naisle 50%: \"aisle\"\nother: \"window\"\nend\n--\n\
        U: books {town from Town} at {seat from Seat}";
    let steps = "\"U: books {town} at {seat}\".request = \"PUT /trips/{seat}.json?to={town}\"\n[values.seat]\naisle = 1\nwindow = 2";
    let counted = [
        ("PUT /trips/1.json?to=Bad+Ems 200", 10),
        ("PUT /trips/2.json?to=Bad%20Ems 200", 20),
        ("PUT /trips/2.json?to=K%C3%B6ln 200", 70),
    ];
    check(&desk(flow, steps, &log("Browser", &counted)), "", &[30, 10].map(Some));
}

#[test]
fn a_system_step_s_own_request_is_in_a_log_of_tests_alone() {
    let flow = "U: saves\nSystem: has it\nmaybe 50%\nU: views\nend";
    let steps = r#""U: saves".request = "PUT /a"
        "System: has it" = { request = "GET /a", status = 200 }
        "U: views".request = "GET /a""#;
    let of_tests = [("PUT /a 200;GET /a 200", 70), ("PUT /a 200;GET /a 200;GET /a 200", 30)];
    check(&desk(flow, steps, &log(TESTS, &of_tests)), "", &[Some(30)]);
    check(&desk(flow, steps, &log("k6", &of_tests)), "--all-recorded", &[Some(30)]);
    let of_users = log("Browser", &[("PUT /a 200", 70), ("PUT /a 200;GET /a 200", 30)]);
    let learned = check(&desk(flow, steps, &(of_users + &log(TESTS, &[(of_tests[1].0, 9)]))), "", &[Some(30)]);
    assert_noted(&learned, "27 requests by usecast");

    // It is sent also where the answer does not come, so it tells nothing, and no view can be told from it.
    let flow = "U: saves\nmaybe 50%\nSystem: has it\nend\nmaybe 50%\nU: views\nend";
    assert_noted(&check(&desk(flow, steps, &log(TESTS, &of_tests)), "", &[None, None]), "counted as `views`");
}

#[test]
fn repeats_of_eventually_are_no_steps_and_hide_none() {
    let flow = "repeat\neither 20%\nU: searches\nSystem: finds\neventually 5s\nor 40%\nU: adds\nor\nbreak\nend\nend\nU: leaves";
    let steps = r#""U: searches".request = "GET /a"
        "System: finds".has = ["$.a"]
        "U: adds".request = "POST /a"
        "U: leaves".request = "DELETE /a""#;
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut all = vec![String::new(); 1500];
    for session in &mut all {
        loop {
            *session += &match random.random_range(0..10) {
                0..5 => {
                    "GET /a 404;".repeat(random.random_range(0..2)) + &"GET /a 200;".repeat(random.random_range(1..4))
                }
                5..8 => "POST /a 200;".into(),
                _ => break,
            };
        }
        *session += "DELETE /a 200";
    }
    let counted: Vec<_> = all.iter().map(|session| (session.as_str(), 1)).collect();
    let learned = desk(flow, steps, &log(TESTS, &counted)).json(&format!("{LEARN} --confidence 99.9%"));
    assert_eq!(learned["explained"], 1500);
    // Counting each run once would give 0.33 for the first, and counting each request over 0.66.
    let weights = &learned["weights"];
    assert!(covers(&weights[0], 0.5) && !covers(&weights[0], 0.4) && covers(&weights[1], 0.3), "{learned:#}");
}

#[test]
fn the_reset_cuts_sessions_and_what_prepares_is_no_step() {
    let flow = "maybe 50%\nU: adds\nend\nmaybe 50%\nU: views\nend\nU: thinks\nU: edits";
    let steps = r#""U: adds".request = "POST /a"
        "U: views".request = "GET /a"
        "U: thinks".request = "none"
        "U: edits" = { request = "PUT /a", before = [{ request = "GET /a" }] }
        [[reset]]
        request = "DELETE /all"
        [[reset]]
        request = "POST /a"
        [[actors.U.login]]
        request = "POST /login""#;
    let uses = sessions(&[("POST /a 201;", 20), ("GET /a 200;", 30), ("", 50)]);
    // The page that an edit leads to is no view.
    let whole =
        |middle| format!("DELETE /all 204;POST /a 201;POST /login 200;{middle}GET /a 200;PUT /a 303;GET /a 200");
    let one_client = uses.lines().map(whole).collect::<Vec<_>>().join(";");
    let learned = check(&desk(flow, steps, &log(TESTS, &[(&one_client, 1)])), "", &[20, 30].map(Some));
    assert_eq!(learned["sessions"], 100);
}

#[test]
fn a_name_in_the_path_joins_the_actors_of_uses_that_overlap() {
    let flow = format!("actor V\n--\n{A_OR_B}\nU: shares\nmaybe 50%\nV: looks at {{who from Who}}\nend\nU: leaves");
    let flow = format!("pool Who\nany: \"ann\"\nend\n{flow}");
    let steps = r#""U: a".request = "POST /a"
        "U: b".request = "POST /b"
        "U: shares".request = "PUT /of/{unique}"
        "V: looks at {who}".request = "GET /people/{who}"
        "U: leaves".request = "DELETE /of/{unique}"
        [values.who]
        ann = "ann-{unique}""#;
    let written = |user: fn(usize) -> String| -> String {
        let of_all = |request: &dyn Fn(usize) -> String| -> String {
            (0..100).map(|at| line("10.0.0.1", &user(at), &request(at), "Browser")).collect()
        };
        let looks = (0..40).map(|at| line("10.9.9.9", "-", &format!("GET /people/ann-u{at} 200"), "Other"));
        of_all(&|at| format!("POST /{} 200", if at < 70 { "a" } else { "b" }))
            + &of_all(&|at| format!("PUT /of/u{at} 200"))
            + &looks.collect::<String>()
            + &of_all(&|at| format!("DELETE /of/u{at} 200"))
    };
    for user in [(|at| format!("u{at}")) as fn(usize) -> String, |at| format!("person{at}")] {
        assert_eq!(check(&desk(&flow, steps, &written(user)), "", &[70, 40].map(Some))["sessions"], 100);
    }
    let learned = check(&desk(&flow, steps, &written(|_| "-".into())), "", &[None, Some(40)]);
    assert_noted(&learned, "which use such a request belongs to");
}

#[test]
fn no_token_of_a_url_is_shown() {
    let steps = r#""U: a".request = "GET /hooks/{env.KEY}/a?token={env.KEY}"
        "U: b".request = "GET /b""#;
    let counted = [
        ("GET /hooks/swordfish/a?token=swordfish 200", 20),
        ("GET /b?key=swordfish 200;GET /hooks/swordfish/a?token=swordfish 200", 5),
        ("GET /b;jsessionid=swordfish 500", 5),
        ("GET /hooks/swordfish/other?swordfish 200;GET /reset/swordfish9Xk 200", 5),
    ];
    let log = log("Browser", &[counted[0], counted[1], counted[3]]) + &line("10.9.9.9", "-", counted[2].0, "Browser");
    let desk = desk(A_OR_B, steps, &log);
    for output in [desk.ok(LEARN), desk.ok(&format!("{LEARN} --json"))] {
        assert!(output.contains("GET /hooks/*/other") && output.contains("GET /b 500"), "{output}");
        assert!(!output.contains("swordfish"), "{output}");
    }
}

#[test]
fn what_users_do_beside_the_model_is_drift_and_a_health_check_is_not() {
    let steps = "\"U: a\".request = \"GET /a\"\n\"U: b\".request = \"GET /b\"";
    let counted = [("GET /a 200", 50), ("GET /b 200", 40), ("GET /b 200;POST /export 200", 10), ("GET /up 200", 30)];
    let desk = desk(A_OR_B, steps, &log("Browser", &counted));
    let (status, output, _) = desk.run(&format!("{LEARN} --check"));
    assert!(status == 1 && output.contains("drifted: 10% of the sessions"), "{output}");
    desk.ok(&format!("{LEARN} --check --skip-unknown"));
    desk.ok(&format!("{LEARN} --check --ignore /export"));
    desk.write("access.log", log(TESTS, &counted[3..]));
    desk.refuses(LEARN, "such as `GET /up`");
}

#[test]
fn the_log_of_gitea_gives_the_counts_that_its_lines_have() {
    let log = include_str!("../../examples/logs/gitea.log");
    let desk = Desk::with(&[
        ("m.usage", include_str!("../../examples/gitea/gitea.usage")),
        ("b.toml", include_str!("../../examples/gitea/bindings.toml")),
        ("access.log", log),
    ]);
    let learned = desk.json(&format!("{LEARN} --check"));
    assert_eq!(learned["explained"], log.matches("/tokens ").count());
    for (name, words) in [("creates it again", "\" 409 "), ("1a no title", "\" 422 "), ("do Star", "/starred/")] {
        let taken = weight(&learned, name)["taken"].as_f64().unwrap();
        assert!((taken - log.matches(words).count() as f64).abs() < 1e-6, "{name}: {taken}");
    }
}

#[test]
fn what_cannot_be_read_by_bindings_is_refused() {
    let desk = desk(A_OR_B, "\"U: a\".request = \"GET /a\"", &log("Browser", &[("GET /a 200", 1)]));
    desk.refuses(LEARN, "this step is unbound");
    desk.refuses("learn access.log --http b.toml", "need a model");
    desk.refuses(&format!("{LEARN} --format csv"), "access logs alone");
    desk.refuses(&format!("{LEARN} -o b.toml"), "b.toml");
    assert!(desk.read("b.toml").starts_with("[steps]"));
}
