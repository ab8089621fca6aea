//! The clients of an access log.

use super::*;

/// Three clients with two requests each. `{client}` is the address, `{n}` the line's number, and `{side}` 0 or 1.
fn log(before: &str, after: &str) -> Desk {
    let line = |n: usize| {
        format!("{before} [31/Jan/2024:10:15:0{n} +0000] \"GET /home HTTP/1.1\" 200 512 \"-\" \"Browser/1.0 (X, Y)\"{after}\n")
            .replace("{client}", &format!("192.0.2.{}", n % 3))
            .replace("{n}", &n.to_string())
            .replace("{side}", &(n % 2).to_string())
    };
    let desk = desk();
    desk.write("access.log", (0..6).map(line).collect::<String>());
    desk
}

#[test]
fn a_virtual_host_is_not_the_client() {
    assert_eq!(sessions(&desk(), "vhost.log"), 3);
}

#[test]
fn the_prefix_of_syslog_is_not_the_client() {
    assert_eq!(sessions(&desk(), "syslog.log"), 3);
}

#[test]
fn the_client_is_found_whatever_stands_around_it() {
    for (before, after) in [
        ("{client} - -", ""),
        ("shop.example:443 {client} - ann", ""),
        ("shop{side}.example {client} -", ""),
        ("{client}", ""),
        ("{client} - Ann van Dam", ""),
        ("shop.example host-{client} - Ann Lee", ""),
        ("{client}:5000{n} - -", ""),
        ("[::ffff:{client}]:5000{n} - -", ""),
        ("{client}, 10.0.0.{n} - -", ""),
        ("{client} - [{client}] - -", ""),
        ("access.log:{n}:{client} - -", ""),
        ("Jan  5 10:15:0{n} 10.0.0.1 nginx[{n}]: {client} - -", ""),
        ("<190>1 2024-01-31T10:15:0{n}Z web{side} nginx - - - {client} - -", ""),
        ("[pod/web-{side}/nginx] {client} - -", ""),
        ("\u{1b}[36mweb_{side}  |\u{1b}[0m {client} - -", ""),
        ("web | starts\n2024-01-31T10:15:0{n}Z stdout F {client} - -", ""),
        ("{client} - -", " 0.00{n} 10.0.0.{side}:8080"),
        ("{client} - -", " \"-\" 10.0.0.1"),
        ("10.0.0.1 - -", " \"{client}, 10.0.0.{n}\""),
        ("10.0.0.1 - -", " rt=0.1 xff=\"{client}\""),
        ("- - -", " \"{client}\""),
        ("{client} 10.0.0.1 - -", ""),
        ("10.0.0.1 ({client}) - -", ""),
    ] {
        assert_eq!(sessions(&log(before, after), "access.log"), 3, "{before} … {after}");
    }
}

#[test]
fn two_fields_that_may_be_the_client_are_refused() {
    for (before, after, option) in [
        ("10.0.0.{side} - -", " \"{client}\"", "--case 10"),
        ("198.51.100.{side} {client} - -", "", "--case 2"),
        ("{client} 198.51.100.{side} - -", "", "--case 1"),
    ] {
        let desk = log(before, after);
        refuses(&desk, "learn access.log", &format!("`{option}` for `192.0.2.0`"));
        assert_eq!(sessions(&desk, &format!("access.log {option}")), 3, "{before} … {after}");
    }
    let desk = log("- - user{side}", "");
    refuses(&desk, "learn access.log", "no client (--case");
    assert_eq!(sessions(&desk, "access.log --case 3"), 2);
    refuses(&desk, "learn access.log --case 30", "no field 30");
}

#[test]
fn a_visitors_own_proxy_changes_nothing() {
    let desk = log("{client} - -", " \"-\"");
    let forwarded =
        desk.read("access.log").replacen("\"-\"\n", "\"10.1.1.1\"\n", 1).replacen("\"-\"\n", "\"10.2.2.2\"\n", 1);
    desk.write("access.log", forwarded);
    assert_eq!(sessions(&desk, "access.log"), 3);
}

#[test]
fn an_access_log_may_have_its_times_in_another_form() {
    let desk = desk();
    let line = |time: &str| format!("192.0.2.1 - - [{time}] \"GET / HTTP/1.1\" 200 5\n");
    desk.write("iso.log", ["2024-01-31T10:00:00+00:00", "2024-01-31T11:00:00+00:00"].map(line).concat());
    assert_eq!(sessions(&desk, "iso.log"), 2);
    desk.write("short.log", ["24/01/30 23:59:00", "24/01/31 00:01:00"].map(line).concat());
    refuses(&desk, "learn short.log", "--dates year-first");
    assert_eq!(sessions(&desk, "short.log --dates year-first"), 1);
}
