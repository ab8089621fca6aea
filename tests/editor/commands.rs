use std::fs;

use super::*;

fn run(folder: &Path, arguments: &[&str]) -> (i32, String) {
    let output =
        std::process::Command::new(env!("CARGO_BIN_EXE_usecast")).current_dir(folder).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn the_starter_passes_its_checks_and_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, file) = (folder.path(), "web: shop v1.2.usage");
    assert_eq!(run(folder, &["new", "web: shop v1.2"]).0, 0);
    assert_eq!(run(folder, &["check", "--deny-warnings", file]).0, 0);
    assert_eq!(run(folder, &["fmt", "--check", file]).0, 0);
    fs::write(folder.join(file), "mine").unwrap();
    let (status, said) = run(folder, &["new", file]);
    assert!(status == 2 && said.contains("exists already"), "{said}");
    assert_eq!(fs::read_to_string(folder.join(file)).unwrap(), "mine");
}

#[test]
fn each_example_is_written_as_it_is_shipped() {
    let folder = tempfile::tempdir().unwrap();
    for shipped in
        Path::new(env!("CARGO_MANIFEST_DIR")).join("models").read_dir().unwrap().map(|entry| entry.unwrap().path())
    {
        if shipped.extension().is_some_and(|extension| extension == "usage") {
            assert_eq!(run(folder.path(), &["new", "--example", shipped.file_stem().unwrap().to_str().unwrap()]).0, 0);
            assert_eq!(fs::read(folder.path().join(shipped.file_name().unwrap())).unwrap(), fs::read(shipped).unwrap());
        }
    }
    assert!(run(folder.path(), &["new", "--example", "bookstor"]).1.contains("did you mean `bookstore`"));
}

#[test]
fn fmt_keeps_the_encoding_and_leaves_a_faulty_file_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, faulty) = (folder.path(), "SESSION\n     either\nend\n");
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(folder.join("wide.usage"), utf16("ACTOR  Zoë\r\n")).unwrap();
    fs::write(folder.join("faulty.usage"), faulty).unwrap();
    assert_eq!(run(folder, &["fmt", "--check", "wide.usage"]), (1, "wide.usage:1: the layout differs\n".into()));
    assert_eq!(run(folder, &["fmt", "faulty.usage", "wide.usage"]).0, 2);
    assert_eq!(fs::read(folder.join("wide.usage")).unwrap(), utf16("actor Zoë\r\n"));
    assert_eq!(fs::read_to_string(folder.join("faulty.usage")).unwrap(), faulty);
}
