//! Ordinary workflows on small inputs, each of which could end in a false claim, a lost file or a misread input.

mod claims;
mod editor;
mod files;
mod judges;
mod load;
mod readers;
mod reports;
#[allow(dead_code)]
#[path = "../core/support.rs"]
mod support;

use std::path::Path;

use support::{Desk, root};

/// A folder with a copy of `tests/faults/inputs/NAME`.
fn desk(name: &str) -> Desk {
    let desk = Desk(tempfile::tempdir().unwrap());
    copy(&root("tests/faults/inputs").join(name), desk.0.path());
    desk
}

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap() {
        let path = entry.unwrap().path();
        let target = to.join(path.file_name().unwrap());
        if path.is_dir() {
            copy(&path, &target);
        } else {
            std::fs::copy(&path, &target).unwrap();
        }
    }
}
