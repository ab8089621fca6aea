//! Ordinary workflows on small inputs, each of which could end in a false claim, a lost file or a misread input.

mod bug_reports;
mod claims;
mod conditions;
mod editor;
mod files;
mod judges;
mod load;
mod persistence;
mod readers;
mod reports;

use crate::support::Desk;

/// A folder with a copy of `tests/faults/inputs/NAME`.
fn desk(name: &str) -> Desk {
    Desk::copy_of(&format!("tests/faults/inputs/{name}"))
}
