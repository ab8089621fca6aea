//! The times of a log's events.

use super::*;

/// The activity with which the one session of a log begins.
#[track_caller]
fn first(desk: &Desk, log: &str) -> String {
    succeeds(desk, &format!("learn {log} -o first.usage"));
    let test = &succeeds(desk, "generate first.usage --most-likely 1 --format jsonl").out;
    let test: serde_json::Value = serde_json::from_str(test.lines().nth(1).unwrap()).unwrap();
    std::fs::remove_file(desk.0.path().join("first.usage")).unwrap();
    test["steps"][0]["text"].as_str().unwrap().into()
}

/// A case that opens and then pays, and whose rows are in the other order.
fn two_events(opens: &str, pays: &str) -> Desk {
    let desk = desk();
    desk.write("log.csv", format!("case;activity;timestamp\n1;pay;{pays}\n1;open;{opens}\n"));
    desk
}

#[test]
fn a_date_without_separators_is_no_unix_time() {
    assert_eq!(sessions(&desk(), "compact.csv --idle 30min"), 2);
    assert_eq!(sessions(&desk(), "compact.csv --idle 3h"), 1);
}

#[test]
fn a_short_year_may_come_first() {
    let desk = desk();
    refuses(&desk, "learn short-dates.csv", "`--dates day-first` or `--dates year-first`");
    assert_eq!(first(&desk, "short-dates.csv --dates year-first"), "open");
    assert_eq!(first(&desk, "short-dates.csv --dates day-first"), "pay");
}

#[test]
fn a_time_of_day_with_dots_is_no_date() {
    let desk = desk();
    refuses(&desk, "learn clock.csv", "--time-format '%H.%M.%S");
    assert_eq!(first(&desk, "clock.csv --time-format %H.%M.%S"), "open");
    desk.write("dated.csv", "case,activity,date,time\n1,pay,2024-02-01,00.01.01\n1,open,2024-01-31,23.11.59\n");
    assert_eq!(first(&desk, "dated.csv"), "open");
}

#[test]
fn nanoseconds_tell_the_order() {
    assert_eq!(first(&desk(), "nanos.csv"), "open");
}

#[test]
fn times_with_one_reading_are_read() {
    for (opens, pays) in [
        ("1706696100000000001", "1706696100000000002"),
        ("1706696100.000000001", "1706696100.000000002"),
        ("1706696100000", "1706696101"),
        ("1706696100", "2024-01-31T10:15:01Z"),
        ("99999999999", "100000000000"),
        ("0", "1706696100"),
        ("-2.5", "-2.25"),
        ("45322,9", "45323,1"),
        ("31012024", "1022024"),
        ("20240131101500", "202401311016"),
        ("1/31/24 23:59", "2/1/24 0:01"),
        ("01/02/24", "01/13/24"),
        ("31.01.2024", "01.02.2024"),
        ("98-12-31 23:59", "99-01-01 00:01"),
        ("2024-10-27 02:30+02:00", "2024-10-27 02:15+01:00"),
        ("2567-01-31", "9999-01-01"),
    ] {
        assert_eq!(first(&two_events(opens, pays), "log.csv"), "open", "{opens} and {pays}");
    }
}

#[test]
fn times_with_two_readings_are_refused_with_the_option_that_settles_them() {
    for (opens, pays, option) in [
        ("31/01/24", "01/02/24", "--dates day-first"),
        ("24.01.31 23:59", "24.02.01 00:01", "--dates year-first"),
        ("31-Jan-24", "01-Feb-24", "--dates day-first"),
        ("02012024", "01022024", "--time-format %d%m%Y"),
        ("310124", "010224", "--time-format %d%m%y"),
        ("240131235900", "240201000100", "--time-format %y%m%d%H%M%S"),
        ("10:11", "10:12", "--time-format '%H:%M'"),
        ("2024-01-31 10:15", "2024-01-31T09:30Z", "--utc-offset +01:00"),
        ("5", "2024-01-31T09:30Z", "--time-unit s"),
    ] {
        let desk = two_events(opens, pays);
        refuses(&desk, "learn log.csv", option);
        assert_eq!(first(&desk, &format!("log.csv {option}")), "open", "{opens} and {pays}");
    }
}

#[test]
fn a_pause_is_measured_only_in_a_known_unit() {
    // Each is an hour.
    for (opens, pays, option) in [
        ("0", "3600000", "--time-unit ms"),
        ("45322.5", "45322.541666667", "--time-unit days"),
        ("2024013110", "2024013111", "--time-format %Y%m%d%H"),
        ("2401311015", "2401311115", "--time-format %y%m%d%H%M"),
    ] {
        let desk = two_events(opens, pays);
        assert_eq!(first(&desk, "log.csv"), "open");
        refuses(&desk, "learn log.csv --idle 59min", option.split(' ').next().unwrap());
        let cut = ["59min", "61min"].map(|idle| sessions(&desk, &format!("log.csv --idle {idle} {option}")));
        assert_eq!(cut, [2, 1], "{opens} and {pays}");
    }
    let desk = desk();
    desk.write("untimed.csv", "case,activity\n1,open\n");
    refuses(&desk, "learn untimed.csv --idle 1min", "--idle needs times");
}

#[test]
fn a_time_that_has_lost_digits_or_its_date_is_refused() {
    refuses(&two_events("1.7067E+12", "1.7067E+12"), "learn log.csv", "as a spreadsheet rounds it");

    let desk = desk();
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    let clock = rust_xlsxwriter::Format::new().set_num_format("hh:mm:ss");
    sheet.write_row_matrix(0, 0, [["case", "activity", "time"], ["1", "pay", ""], ["1", "open", ""]]).unwrap();
    sheet.write_number_with_format(1, 2, 0.5, &clock).unwrap().write_number_with_format(2, 2, 0.25, &clock).unwrap();
    book.save(desk.0.path().join("log.xlsx")).unwrap();
    refuses(&desk, "learn log.xlsx", "has no date");
    assert_eq!(first(&desk, "log.xlsx --time-format %H:%M:%S%.f"), "open");
}

#[test]
fn a_trace_keeps_its_own_order() {
    let desk = desk();
    assert_eq!(first(&desk, "order.xes"), "open");
    assert!(unwrapped(&succeeds(&desk, "learn order.xes").out).contains("times run backwards"));
    assert_eq!(first(&desk, "order.xes --time time:timestamp"), "pay");
    // An event without a time makes no pause, and a real one still does.
    let event = |time: &str| {
        format!("<event><string key='concept:name' value='a'/><date key='time:timestamp' value='{time}'/></event>")
    };
    let events = ["", "2024-01-31T10:00Z", "2024-01-31T09:59Z", "", "2024-01-31T12:00Z"].map(event).concat();
    desk.write("gaps.xes", format!("<log><trace>{events}</trace></log>"));
    assert_eq!(sessions(&desk, "gaps.xes --idle 1h"), 2);
}

#[test]
fn xml_in_another_encoding_gets_the_advice_to_save_it_as_utf_8() {
    let desk = desk();
    refuses(&desk, "learn latin1.xes", "save it as UTF-8");
    for name in ["m.uml", "m.graphml"] {
        desk.write(name, b"<?xml version='1.0' encoding='ISO-8859-1'?><m xmlns='m' name='\xF6'/>");
        refuses(&desk, &format!("import {name}"), "save it as UTF-8");
    }
    let latin1 = std::fs::read(desk.0.path().join("latin1.xes")).unwrap();
    desk.write("saved.xes", latin1.into_iter().map(char::from).collect::<String>());
    assert_eq!(first(&desk, "saved.xes"), "öffnen");
}

#[test]
fn rows_and_lines_are_numbered_alike_for_every_line_ending() {
    let desk = desk();
    refuses(&desk, "learn crlf.csv", "row 3");
    for (command, name, text, place) in [
        ("learn", "log.csv", "case,activity,time\n\n1,\"a\nb\",1\n1,c,soon\n", "row 4"),
        ("learn", "log.jsonl", "{\"case\":1,\"activity\":\"a\"}\n\n{\n", "line 3"),
        ("import", "edges.csv", "from,to,count\n\nA,B,1\nB,C,many\n", "row 4"),
        ("import", "m.json", "{\n// Nothing.\n\"models\": [}", "m.json:3:12"),
        ("import", "m.graphml", "<graphml>\n\n</graph>", "m.graphml:3:1"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            desk.write(name, text.replace('\n', ending));
            refuses(&desk, &format!("{command} {name}"), place);
        }
    }
}
