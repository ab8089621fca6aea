//! The formats of logs.

use std::io::Write;

use super::*;

/// The first model tells the sessions apart.
fn model(desk: &Desk, log: &str) -> String {
    desk.ok(&format!("learn {log} --order 3 -o first.usage"));
    desk.read("first.usage")
}

#[test]
fn every_format_gives_the_same_sessions() {
    let event = |name: &str, stage: &str| {
        format!(
            r#"<event><string key="concept:name" value="{name}"><string key="concept:name" value="nested"/></string>
            <string key="lifecycle:transition" value="{stage}"/></event>"#
        )
    };
    let xes = format!(
        r#"<?xml version="1.0"?><log><global scope="event"><string key="concept:name" value="?"/></global>
        <trace>{}{}{}</trace><trace>{}</trace></log>"#,
        event("a", "start"),
        event("a", "complete"),
        event("b&amp;c", "complete"),
        event("a", "complete")
    );
    let desk = Desk::with(&[
        ("plain", "a b&c\n\na\n"),
        (
            "zones.csv",
            "Export\nTimestamp;Session ID;Action\n2024-01-01T09:30Z;1;b&c\n2024-01-01 10:00+01:00;1;a\n1704103200;2;a\n",
        ),
        ("us.csv", "case,activity,time\n1,b&c,02/01/2024\n1,a,01/02/2024\n2,a,12/31/2024\n"),
        ("split.csv", "case,activity,date,time\n1,b&c,2.1.2024,8:00\n1,a,1.1.2024,9:00\n2,a,1.1.2024,9:00\n"),
        ("named.csv", "k,what,n\n1,b&c,10\n1,a,9\n2,a,1\n"),
        ("pauses.csv", "user,event,ts\nu,a,0\nu,b&c,50\nu,a,200\n"),
        (
            "log.jsonl",
            "{\"session\":{\"id\":1},\"event\":\"a\"}\n{\"event\":\"a\",\"session\":{\"id\":2}}\n{\"session\":{\"id\":1},\"event\":\"b&c\"}",
        ),
        ("log.xes", &xes),
    ]);
    let mut book = rust_xlsxwriter::Workbook::new();
    let rows = [["case", "activity"], ["1", "a"], ["2", "a"], ["1", "b&c"]];
    book.add_worksheet().write_row_matrix(0, 0, rows).unwrap();
    book.save(desk.path("log.xlsx")).unwrap();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(xes.as_bytes()).unwrap();
    desk.write("log.xes.gz", packed.finish().unwrap());

    let expected = model(&desk, "plain --format sequences");
    assert!(expected.contains("2 sessions with 3 events") && expected.contains("state b&c after a\n"));
    let named = "named.csv --case k --activity what --time n";
    for log in [
        "zones.csv",
        "us.csv",
        "split.csv",
        named,
        "pauses.csv --idle 1min --time-unit s",
        "log.jsonl",
        "log.xes",
        "log.xlsx",
        "log.xes.gz",
    ] {
        assert_eq!(model(&desk, log), expected, "{log}");
    }
}

#[test]
fn an_access_log_is_cut_by_client_and_pause() {
    let requests = [
        ("a", "10:00", "/?from=mail", "Firefox"),
        ("a", "10:01", "/site.css", "Firefox"),
        ("a", "10:02", "/orders/17", "Safari"),
        ("b", "10:03", "/", "Googlebot"),
        ("a", "10:20", "/books/emma", "Firefox"),
        ("a", "10:51", "/orders/18", "Firefox"),
    ];
    let line = |(client, time, path, agent)| {
        format!("{client} - - [01/Apr/2024:{time}:00 +0000] \"GET {path} HTTP/1.1\" 200 5 \"-\" \"{agent}\"\n")
    };
    let desk = Desk::with(&[
        ("access.log.1", &requests.map(line).concat()),
        ("same.csv", "case,activity\n1,GET /\n1,Book\n2,GET /orders/*\n3,GET /orders/*\n"),
    ]);
    assert_eq!(model(&desk, "access.log.1 --group 'Book=/books/*'"), model(&desk, "same.csv"));
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    for (text, naming) in [
        ("case,activity,time\n1,a,01/02/2024\n", "--dates"),
        ("case,activity,time\n1,a,soon\n", "row 2"),
        ("case,what\n1,a\n", "--activity"),
        ("a b c\n", "--format sequences"),
        ("case,activity\n", "no events"),
        ("{\"case\":1,\"activity\":\"a\"}\n{\"case\":", "line 2"),
        ("<log><trace><event>", "cut off"),
    ] {
        Desk::with(&[("log", text)]).refuses("learn log", naming);
    }
}
