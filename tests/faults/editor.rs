//! The editor and the language server, beside other programs that touch the same files.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::faults::desk;
use crate::support::Desk;

/// A command that runs until this is dropped.
struct Running {
    child: Child,
    out: BufReader<ChildStdout>,
}

impl Running {
    fn start(desk: &Desk, line: &str) -> Running {
        let mut command = desk.command(line);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Running { out: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        self.out.read_line(&mut line).unwrap();
        line.trim().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// `usecast edit` on `hall.usage`, which includes `actors.usage`.
struct Editor {
    _server: Running,
    url: String,
    desk: Desk,
    hall: String,
}

impl Editor {
    fn new() -> Editor {
        let desk = desk("readers");
        let mut server = Running::start(&desk, "edit hall.usage");
        Editor { url: server.line(), _server: server, hall: desk.read("hall.usage"), desk }
    }

    fn ask(&self, message: Value) -> Value {
        let (host, path) = self.url.trim_start_matches("http://").split_once('/').unwrap();
        let (mut stream, body, mut reply) = (TcpStream::connect(host).unwrap(), message.to_string(), String::new());
        let head = format!("POST /{path}api HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}\r\nConnection: close");
        write!(stream, "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1).unwrap()
    }

    fn poll(&self) -> Value {
        self.ask(json!({"ask": "poll"}))
    }

    /// Gives whether the server did it.
    fn does(&self, revision: u64, mut message: Value) -> bool {
        message["revision"] = revision.into();
        self.ask(message)["refused"].is_null()
    }

    fn types(&self, revision: u64, file: u32, text: &str) -> bool {
        self.does(revision, json!({"ask": "source", "file": file, "text": text}))
    }

    /// Saves, and writes over the versions on disk that a poll told of.
    fn saves(&self, revision: u64, over: &Value) -> bool {
        self.does(revision, json!({"ask": "save", "over": over, "overwrite": over != &json!([])}))
    }

    fn texts(&self) -> Vec<String> {
        let view = self.ask(json!({"ask": "view"}));
        view["model"]["files"].as_array().unwrap().iter().map(|file| file["text"].as_str().unwrap().into()).collect()
    }
}

#[test]
fn no_change_is_made_to_a_revision_that_its_tab_has_not_seen() {
    let editor = Editor::new();
    let theirs = editor.hall.replace("rings", "knocks");
    assert!(editor.types(0, 0, &theirs));
    assert!(editor.types(1, 0, &theirs.replace("opens", "hums")));
    assert!(editor.does(2, json!({"ask": "undo"})));
    for message in [
        json!({"ask": "source", "file": 0, "text": "actor Late"}),
        json!({"ask": "edit", "edit": {"op": "delete", "at": [0, 3]}}),
        json!({"ask": "undo"}),
        json!({"ask": "redo"}),
        json!({"ask": "revert"}),
        json!({"ask": "save", "overwrite": false}),
    ] {
        assert!(!editor.does(2, message.clone()), "{message}");
        assert_eq!([&editor.texts()[0], &editor.desk.read("hall.usage")], [&theirs, &editor.hall]);
    }
    assert!(editor.saves(3, &json!([])));
    assert_eq!(editor.desk.read("hall.usage"), theirs);
}

#[test]
fn source_is_refused_only_where_its_own_file_changed() {
    let editor = Editor::new();
    editor.desk.write("actors.usage", "actor Guest\nactor Porter\n");
    // A second tab's poll takes it in.
    editor.poll();
    assert!(!editor.types(0, 1, "actor Guest\n// mine\n"));
    let mine = editor.hall.replace("rings", "knocks");
    assert!(editor.types(0, 0, &mine) && editor.saves(2, &json!([])));
    assert_eq!(
        ["hall.usage", "actors.usage"].map(|name| editor.desk.read(name)),
        [&mine, "actor Guest\nactor Porter\n"]
    );
}

#[test]
fn undo_does_not_lead_a_save_over_a_change_on_disk() {
    for (file, name) in [(0, "hall.usage"), (1, "actors.usage")] {
        let editor = Editor::new();
        let [mine, theirs] = ["// mine\n", "// theirs\n"].map(|line| editor.desk.read(name) + line);
        assert!(editor.types(0, file, &mine) && editor.saves(1, &json!([])));
        editor.desk.write(name, &theirs);
        editor.poll();
        assert!(editor.does(2, json!({"ask": "undo"})));
        assert!(!editor.saves(3, &json!([])));
        assert_eq!(editor.desk.read(name), theirs);
        assert!(editor.saves(3, &editor.poll()["conflicts"]));
        assert_eq!(editor.desk.read(name), mine);
        // What we saved ourselves is no change from elsewhere.
        assert!(editor.does(3, json!({"ask": "undo"})) && editor.saves(4, &json!([])));
        assert!(!editor.desk.read(name).contains("//"));
    }
}

#[test]
fn leave_to_overwrite_covers_only_the_versions_that_were_told_of() {
    for later in ["hall.usage", "actors.usage"] {
        let editor = Editor::new();
        assert!(editor.types(0, 0, &editor.hall.replace("rings", "knocks")) && editor.types(1, 1, "actor Mine\n"));
        editor.desk.write("hall.usage", editor.hall.replace("opens", "hums"));
        let told = &editor.poll()["conflicts"];
        let newer = editor.desk.read(later) + "// newer\n";
        editor.desk.write(later, &newer);
        assert!(!editor.saves(2, told));
        assert_eq!(editor.desk.read(later), newer);
    }
}

#[test]
fn loading_one_file_from_disk_keeps_the_edits_of_another() {
    let editor = Editor::new();
    let [mine, theirs] = ["knocks", "shouts"].map(|word| editor.hall.replace("rings", word));
    assert!(editor.types(0, 0, &mine) && editor.types(1, 1, "actor Guest\n// mine\n"));
    editor.desk.write("hall.usage", &theirs);
    assert!(editor.does(2, json!({"ask": "revert"})));
    assert_eq!(editor.texts(), [&theirs, "actor Guest\n// mine\n"]);
}

/// The number of diagnostics that `usecast lsp` publishes under each URI, for a model of two files.
fn published(desk: &Desk, uri: &str) -> Vec<(String, usize)> {
    let mut server = Running::start(desk, "lsp");
    let opened = json!({"uri": uri, "languageId": "usage", "version": 1, "text": desk.read("hall.usage")});
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}),
        json!({"jsonrpc": "2.0", "method": "initialized", "params": {}}),
        json!({"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": opened}}),
    ] {
        let body = message.to_string();
        write!(server.child.stdin.as_mut().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }
    let mut found = Vec::new();
    // If the model has an error, it may have no second file to wait for.
    while found.len() < 2 && found.iter().all(|(_, count)| *count == 0) {
        let mut body = vec![0; server.line().trim_start_matches("Content-Length: ").parse().unwrap()];
        server.line();
        server.out.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        if let Some(diagnostics) = message["params"]["diagnostics"].as_array() {
            found.push((message["params"]["uri"].as_str().unwrap().into(), diagnostics.len()));
        }
    }
    found
}

#[cfg(unix)]
#[test]
fn a_file_is_found_and_named_however_the_client_spells_it() {
    let desk = desk("readers");
    let folder = desk.0.path().display();
    std::os::unix::fs::symlink(".", desk.0.path().join("é +")).unwrap();
    for start in [
        format!("file://{folder}"),
        format!("file:{folder}"),
        format!("file://localhost{folder}"),
        format!("FILE://{folder}"),
        format!("file://{folder}/%c3%a9%20%2B"),
        format!("file:{folder}/é +"),
    ] {
        let [hall, actors] = ["hall", "actors"].map(|name| format!("{start}/{name}.usage"));
        assert_eq!(published(&desk, &hall), [(hall, 0), (actors, 0)]);
    }
}
