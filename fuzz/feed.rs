//! Each target saves its input as a file, and runs the command that reads such files. From the project's root:
//!
//! ```sh
//! cargo install cargo-fuzz
//! mkdir -p fuzz/corpus/model
//! cargo fuzz run --sanitizer none model fuzz/corpus/model models -- -close_fd_mask=3 -max_total_time=600
//! ```
//!
//! The second folder holds seeds: files of that kind, which the tests' fixtures and usecast's own output provide.

use std::sync::LazyLock;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a temporary folder"));

/// `{}` in the command stands for the file. Any exit status is fine, and a panic or a hang is a finding.
pub fn feed(name: &str, bytes: &[u8], command: &str) {
    let path = FOLDER.path().join(name);
    std::fs::write(&path, bytes).expect("room for the input");
    let words = ["usecast"].into_iter().chain(command.split(' '));
    usecast::internals::cli::execute(words.map(|word| if word == "{}" { path.clone().into() } else { word.into() }));
}
