//! Evidence. A change to an archive rarely gets past its checksums, so any other input goes to the readers of its files.
#![no_main]

use std::io::Cursor;
use usecast::internals::audit::{Contents, archive, manifest, plan_fault, texts_agree};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b"PK") {
        let outer = tempfile::tempdir().unwrap();
        let _ = archive::unpack(Cursor::new(bytes), &outer.path().join("inner"), archive::MEGABYTE);
        assert!(outer.path().read_dir().unwrap().all(|entry| entry.unwrap().file_name() == "inner"));
        return;
    }
    let text = String::from_utf8_lossy(bytes);
    if let Ok(hashes) = manifest::parse(&text) {
        assert_eq!(manifest::parse(&manifest::text(&hashes)), Ok(hashes));
    }
    if let Ok(contents) = Contents::parse(&text) {
        assert!(contents.false_claims(&contents.claims).is_empty());
    }
    let _ = plan_fault(bytes, &serde_json::json!([{"seed": "1", "plan": {"tests": 2}}]));
    let (one, other) = bytes.split_at(bytes.len() / 2);
    assert_eq!(texts_agree(one, other), texts_agree(other, one));
});
