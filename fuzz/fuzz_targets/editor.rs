//! The editor's requests, one on each line, on a model in a temporary folder.
#![no_main]

use usecast::internals::ide::{EditSession, Workspace};
use usecast::internals::machine::Binding;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("atm.usage");
    std::fs::write(&path, include_str!("../../models/atm.usage")).unwrap();
    usecast_fuzz::on_large_stack(|| {
        let session =
            EditSession::new(Workspace::open(&path).unwrap(), Binding::default(), vec![], usecast_fuzz::job());
        for request in bytes.split(|&byte| byte == b'\n').take(16) {
            let _ = session.respond(request);
        }
    });
});
