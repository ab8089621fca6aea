use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use serde_json::{Value, json};
use usecast::internals::base::job::Job;
use usecast::internals::editor::Editor;
use usecast::internals::ide::Workspace;

use super::*;

const MODEL: &str =
    "include \"cast.usage\"\r\nsession\r\n  maybe 25%\r\n    A: acts\r\n  end\r\n  A: leaves\r\nend\r\n";

struct Served {
    folder: tempfile::TempDir,
    host: String,
    token: String,
}

impl Served {
    fn new(model: &str) -> Served {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in
            [("model.usage", model), ("cast.usage", "actor A\n"), ("private.usage", "actor Unrelated\n")]
        {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let workspace = Workspace::open(&folder.path().join("model.usage")).unwrap();
        let editor = Arc::new(Editor::bind(workspace, 0, Binding::default(), vec![], Job::default()).unwrap());
        let url = editor.url();
        std::thread::spawn(move || editor.serve());
        let parts: Vec<_> = url.split('/').collect();
        Served { folder, host: parts[2].into(), token: parts[3].into() }
    }

    fn request(&self, line: &str, headers: &str, body: &str) -> (u16, String) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.host).unwrap(), String::new());
        let head = format!("{line} HTTP/1.1\r\n{headers}").replace("TOKEN", &self.token).replace("OWN", &self.host);
        write!(stream, "{head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn ask(&self, message: Value) -> Value {
        serde_json::from_str(
            &self.request("POST /TOKEN/api", "Host: OWN\r\nOrigin: http://OWN", &message.to_string()).1,
        )
        .unwrap()
    }

    fn set(&self, revision: u64, at: (u32, usize), field: &str, value: &str) -> Value {
        self.ask(json!({"ask": "edit", "revision": revision, "edit": {"op": "set", "at": at, "field": field, "value": value}}))
    }

    fn file(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

#[test]
fn only_its_own_page_is_answered() {
    let served = Served::new(MODEL);
    assert!(served.host.starts_with("127.0.0.1:") && served.token != Served::new(MODEL).token);
    for (line, headers, status) in [
        ("GET /TOKEN/", "Host: OWN", 200),
        ("POST /TOKEN/api", "Host: OWN\r\nOrigin: http://OWN", 200),
        ("GET /", "Host: OWN", 403),
        ("GET /main.js", "Host: OWN", 403),
        ("POST /api", "Host: OWN\r\nOrigin: http://OWN", 403),
        ("POST /0TOKEN/api", "Host: OWN\r\nOrigin: http://OWN", 403),
        ("POST /TOKEN/api", "Host: OWN", 403),
        ("POST /TOKEN/api", "Host: OWN\r\nOrigin: http://other.invalid", 403),
        ("POST /TOKEN/api", "Host: OWN\r\nOrigin: null", 403),
        ("POST /TOKEN/api", "Host: other.invalid\r\nOrigin: http://other.invalid", 403),
        ("GET /TOKEN/api", "Host: OWN", 404),
        ("GET /TOKEN/private.usage", "Host: OWN", 404),
        ("GET /TOKEN/../private.usage", "Host: OWN", 404),
    ] {
        assert_eq!(served.request(line, headers, r#"{"ask": "view"}"#).0, status, "{line}, {headers}");
    }
}

#[test]
fn an_edit_cannot_bring_in_another_file() {
    let served = Served::new(MODEL);
    let path = served.folder.path().join("private.usage");
    let replies = [
        served.set(0, (0, 0), "values", "\"private.usage\""),
        served
            .ask(json!({"ask": "source", "revision": 1, "file": 0, "text": format!("include \"{}\"", path.display())})),
        served.ask(json!({"ask": "save", "revision": 2})),
        served.ask(json!({"ask": "revert", "revision": 2})),
        served.ask(json!({"ask": "review"})),
    ];
    for reply in replies.map(|reply| reply.to_string()) {
        assert!(!reply.contains("Unrelated") && reply.contains("reads only the files"), "{reply}");
    }
}

#[test]
fn a_rename_reaches_the_included_file_and_a_save_keeps_the_rest() {
    let served = Served::new(MODEL);
    served.set(0, (1, 0), "name", "Bo");
    assert!(served.set(0, (1, 0), "name", "Late")["refused"].is_string());
    assert_eq!(served.file("cast.usage"), "actor A\n");
    served.ask(json!({"ask": "source", "revision": 1, "file": 0, "text": MODEL.replace('\r', "").replace("A:", "Bo:") + "// end\n"}));
    served.ask(json!({"ask": "save", "revision": 2}));
    assert_eq!(
        [served.file("cast.usage"), served.file("model.usage")],
        ["actor Bo\n".into(), MODEL.replace("A:", "Bo:") + "// end\r\n"]
    );
}

#[test]
fn a_file_that_changed_on_disk_is_overwritten_only_when_asked() {
    let (served, theirs) = (Served::new(MODEL), MODEL.replace("leaves", "goes"));
    served.set(0, (0, 2), "weight", "50%");
    fs::write(served.folder.path().join("model.usage"), &theirs).unwrap();
    let conflicts = &served.ask(json!({"ask": "poll"}))["conflicts"];
    assert_eq!(conflicts[0]["name"], "model.usage");
    assert!(served.ask(json!({"ask": "save", "revision": 1}))["refused"].is_string());
    assert_eq!(served.file("model.usage"), theirs);
    served.ask(json!({"ask": "save", "revision": 1, "over": conflicts}));
    assert_eq!(served.file("model.usage"), MODEL.replace("25%", "50%"));
    // With nothing unsaved, a change on disk is simply taken in.
    fs::write(served.folder.path().join("model.usage"), &theirs).unwrap();
    assert_eq!(served.ask(json!({"ask": "view"}))["model"]["files"][0]["text"], theirs);
}

#[test]
fn the_next_edit_cancels_a_slow_analysis() {
    let wide = "actor A\ndata x: 0..900000000 = 0\nsession\nrepeat\nA: acts\nmaybe 50% when x > 1\nbreak\nend\nset x = x + 1\nend\nend";
    let served = Served::new(wide);
    let figures = || served.ask(json!({"ask": "figures", "question": {"reliability": "0.9", "confidence": "0.9"}}));
    std::thread::scope(|scope| {
        let slow = scope.spawn(figures);
        for revision in (0..).take_while(|_| !slow.is_finished()) {
            served.set(revision, (0, 4), "text", &format!("acts {revision}"));
        }
        assert_eq!(slow.join().unwrap()["cancelled"], true);
    });
}
