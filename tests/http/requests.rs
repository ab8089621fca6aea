//! What is sent, and where; and what is kept from being shown.

use serde_json::json;

use super::*;

const OK: &str = "\n[steps.\"System: ok\"]\nstatus = 200\n";

#[test]
fn a_value_is_escaped_for_each_place() {
    let flow = "pool P\nodd: \"a/b?c&d='é' #%+\"\nend\n--\nU: sends {x from P} {n = 3} {yes = true}\nSystem: ok";
    let bindings = |body: &str| {
        format!(
            "[steps.\"U: sends {{x}} {{n}} {{yes}}\"]\nrequest = \"put /a b/{{x}}?v={{n}}\"\nquery = {{ q = \"{{x}}\", z = \"{{null}}\" }}\n{body}{OK}"
        )
    };
    let service = Service::new(|_| json(200, ""));
    assert_outcome(
        flow,
        &bindings(r#"json = { x = "{x}", n = ["{n}", "no. {n}"], yes = "{yes}", b = "{{}}", "d{n}" = 2027-01-02 }"#),
        &service,
        "pass",
        "",
    );
    assert_outcome(flow, &bindings(r#"form = { x = "{x}", n = ["{n}", 4] }"#), &service, "pass", "");
    let (seen, escaped) = (service.seen(), "a%2Fb%3Fc%26d%3D%27%C3%A9%27%20%23%25%2B");
    assert_eq!(seen[0].line, format!("PUT /a%20b/{escaped}?v=3&q={escaped}"));
    let sent: Value = serde_json::from_str(&seen[0].body).unwrap();
    assert_eq!(sent, json!({"x": "a/b?c&d='é' #%+", "n": [3, "no. 3"], "yes": true, "b": "{}", "d3": "2027-01-02"}));
    assert_eq!(seen[1].body, format!("x={escaped}&n=3&n=4"));
    assert_eq!(seen[1].header("content-type"), Some("application/x-www-form-urlencoded"));
}

#[test]
fn a_value_that_would_leave_its_place_is_not_sent() {
    let flow = "U: asks\nSystem: ok\nU: follows";
    for (kept, request, words) in [
        ("..", "request = \"DELETE /a/{x}\"", "make the path another"),
        ("", "request = \"DELETE /a/{x}\"", "make the path another"),
        ("a\r\nX-Admin: 1", "request = \"GET /\"\nheaders.X-Name = \"{x}\"", "line break"),
        ("http://127.0.0.1:1/", "request = \"GET {x}\"", "is not at"),
        ("", "request = \"DELETE {x}\"", "the link is empty"),
        ("//127.0.0.1:1/", "request = \"GET {x}\"", "is not at"),
    ] {
        let service = Service::new(move |_| json(200, json!({"x": kept})));
        let bindings =
            format!("[steps.\"U: asks\"]\nrequest = \"GET /\"\nkeep.x = \"$.x\"{OK}[steps.\"U: follows\"]\n{request}");
        assert_outcome(flow, &bindings, &service, "error", words);
        assert_eq!(service.lines(), ["GET /"]);
    }
}

#[test]
fn neither_a_redirect_nor_a_proxy_leads_to_another_origin() {
    let elsewhere = Service::new(|_| json(200, ""));
    let away = elsewhere.url.clone();
    let service = Service::new(move |seen| match seen.line.as_str() {
        "POST /a" => (303, "Location: b\nSet-Cookie: k=1".into(), String::new()),
        "GET /b" => json(200, ""),
        "POST /loop" => (307, "Location: /loop".into(), String::new()),
        _ => (302, format!("Location: {away}/"), String::new()),
    });
    let bindings = |path: &str| format!("[steps.\"U: asks\"]\nrequest = \"POST {path}\"\njson.a = 1{OK}");
    let flow = "U: asks\nSystem: ok";
    let desk = desk(flow, &bindings("/a"));
    let proxies = ["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, &elsewhere.url));
    let done =
        desk.command(&service.run("--random 1")).envs(proxies).env_remove("NO_PROXY").env_remove("no_proxy").output();
    assert!(done.unwrap().status.success());
    let second = &service.seen()[1];
    assert_eq!((second.line.as_str(), second.body.as_str(), second.header("cookie")), ("GET /b", "", Some("k=1")));
    assert_outcome(flow, &bindings("/away"), &service, "fail", "answers 302 Found");
    assert_outcome(flow, &bindings("/loop"), &service, "fail", "more than 10 times");
    assert!(elsewhere.seen().is_empty());
}

#[test]
fn each_actor_lane_and_test_has_its_own_login_and_cookies() {
    let flow =
        "actor V\nuse case Look\nU: looks\nSystem: ok\nend\n--\nparallel\ndo Look\ndo Look\nend\nV: peeks\nSystem: ok";
    let bindings = format!(
        "[actors.U]\nbearer = \"{{token}}\"\n\
        [[actors.U.login]]\nrequest = \"POST /login/{{unique}}-{{lane}}\"\nsecret.token = \"$.token\"\n\
        [actors.V]\nbasic = {{ user = \"Aladdin\", password = \"open sesame\" }}\n\
        [steps.\"U: looks\"]\nrequest = \"GET /look/{{unique}}-{{lane}}\"\n[steps.\"V: peeks\"]\nrequest = \"GET /peek\"{OK}"
    );
    let service = Service::new(|seen| {
        let (status, _, body) = json(200, json!({"token": seen.line.rsplit('/').next()}));
        (
            status,
            seen.line
                .strip_prefix("POST /login/")
                .map_or(String::new(), |who| format!("Set-Cookie: who={who}; Path=/")),
            body,
        )
    });
    assert_eq!(desk(flow, &bindings).run(&service.run("--random 2")).status, 0);
    let mut users = std::collections::BTreeSet::new();
    for seen in service.seen() {
        let sent = (seen.header("authorization").map(String::from), seen.header("cookie").map(String::from));
        match seen.line.strip_prefix("GET /look/") {
            Some(who) => {
                assert_eq!(sent, (Some(format!("Bearer {who}")), Some(format!("who={who}"))));
                users.insert(who.to_string());
            }
            // The example of RFC 7617.
            None if seen.line == "GET /peek" => {
                assert_eq!(sent, (Some("Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==".into()), None))
            }
            None => assert_eq!(sent, (None, None)),
        }
    }
    assert_eq!(users.len(), 4);
}

#[test]
fn the_models_values_have_the_services_names_both_ways() {
    let flow = "data s: open | closed = closed\n--\nU: sets {s = s}\nSystem: shows {s = s}";
    let bindings = "[values.s]\nopen = 0\nclosed = 1\n[steps.\"U: sets {s}\"]\nrequest = \"PUT /\"\njson.s = \"{s}\"\n\
        [steps.\"System: shows {s}\"]\nargs.s = \"$.s\"";
    let echo = Service::new(|seen| json(200, &seen.body));
    assert_outcome(flow, bindings, &echo, "pass", "");
    assert_eq!(echo.seen()[0].body, r#"{"s":1}"#);
    assert_outcome(flow, bindings, &Service::new(|_| json(200, r#"{"s": 0}"#)), "fail", "open");
    assert_outcome(flow, bindings, &Service::new(|_| json(200, r#"{"s": "closed"}"#)), "fail", "not in [values.s]");
}

fn all_text(folder: &std::path::Path) -> String {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let text = |path: std::path::PathBuf| {
        if path.is_dir() { all_text(&path) } else { String::from_utf8_lossy(&std::fs::read(path).unwrap()).into() }
    };
    paths.map(text).collect()
}

#[test]
fn no_secret_is_shown_or_stored_though_the_service_echoes_it() {
    let bindings = "[[reset]]\nrequest = \"POST /login\"\nform.key = \"{env.KEY}\"\nsecret.token = \"$.token\"\n\
        [actors.U]\nbasic = { user = \"ann\", password = \"{env.KEY}\" }\nheaders.X-Token = \"{token}\"\n\
        [steps.\"U: asks\"]\nrequest = \"POST /?key={env.KEY}\"\njson.key = \"{env.KEY}\"\n\
        [steps.\"System: says {x}\"]\nargs.x = \"$.echo\"";
    let desk = desk("U: asks\nSystem: says {x = 1}", bindings);
    let service = Service::new(|seen| {
        let (status, headers, body) = json(
            200,
            json!({"token": "t0ken-OF-theirs", "echo": format!("{} {} {:?}", seen.line, seen.body, seen.headers).replace("\\\"", "\"")}),
        );
        (status, headers + "\nSet-Cookie: session=c00kie-c00kie-c00kie", body)
    });
    desk.run(&service.run("--random 1")).refused("the environment has no `KEY`");
    let done = desk.command(&service.run("--random 1")).env("KEY", "hunter2 & \"more\"").output().unwrap();
    let shown = String::from_utf8([done.stdout, done.stderr].concat()).unwrap() + &all_text(desk.0.path());
    assert!(shown.contains("${KEY") && shown.contains("${TOKEN"), "{shown}");
    let basic = service.seen()[1].header("authorization").unwrap()[6..].to_string();
    for secret in ["hunter2", "t0ken-OF", "c00kie", &basic] {
        assert!(!shown.contains(secret), "{secret}");
    }
    desk.run("run m.usage --http b.toml --base-url http://ann:pw@127.0.0.1:1 --random 1 -o x.jsonl")
        .refused("no user or password");
}

#[test]
fn a_wait_and_a_body_are_bounded() {
    let bindings = format!("[steps.\"U: asks\"]\nrequest = \"GET /\"{OK}");
    let huge = Service::new(|_| json(200, "0".repeat((32 << 20) + 1)));
    assert_outcome("U: asks\nSystem: ok", &bindings, &huge, "error", "over 32 MB");
    // It accepts a connection, and never reads it.
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let desk = desk("U: asks\nSystem: ok", &bindings);
    let url = format!("http://{}", mute.local_addr().unwrap());
    let done = desk.run(&format!("run m.usage --http b.toml --base-url {url} --random 1 --timeout 50ms -o r.jsonl"));
    assert!(done.status == 1 && done.err.contains("no whole response came within 50ms"), "{}", done.err);
}

#[test]
fn values_that_are_secrets_are_still_told_apart_and_sent_as_they_came() {
    let flow = "data k: text = \"\"\n--\nU: begins\nSystem: gives {k into k}\nU: uses {k = k}\nSystem: gives {k = k}";
    let bindings = "[steps.\"U: begins\"]\nrequest = \"POST /\"\n[steps.\"U: uses {k}\"]\nrequest = \"GET /{k}\"\n\
        [steps.\"System: gives {k}\"]\nargs.k = \"$.k\"\nsecret.cart = \"$.k\"";
    for (later, verdict) in [("AAAAAAAAAA", "pass"), ("BBBBBBBBBB", "fail")] {
        let service =
            Service::new(move |seen| json(200, json!({"k": if seen.line == "POST /" { "AAAAAAAAAA" } else { later }})));
        let (found, message) = outcome(flow, bindings, &service);
        assert!(found == verdict && !message.contains("AAAA") && !message.contains("BBBB"), "{found}: {message}");
        assert_eq!(service.lines()[1], "GET /AAAAAAAAAA");
    }
}

#[test]
fn a_secret_is_concealed_in_any_spelling_and_though_its_step_fails() {
    let bindings = "[steps.\"U: asks\"]\nrequest = \"GET /\"\n[steps.\"System: ok\"]\nwhere.\"$.echo\" = 1\nsecret.key = \"$.key\"";
    let body = json!({"key": "pä ss&wort", "echo": r"p\u00E4 ss&amp;wort, p%C3%A4+ss%26wort"});
    let (verdict, message) = outcome("U: asks\nSystem: ok", bindings, &Service::new(move |_| json(200, &body)));
    assert!(verdict == "fail" && message.contains("${KEY") && !message.contains("wort"), "{message}");
}
