//! A function for each command: a `Request` in, an `Answer` out. Nothing here prints, exits or handles a signal.
//!
//! A `Request` derives its own options, so each option has its name, help, default and conflicts in one place.
//! What arises on the way goes to the [`Host`].

pub mod analyze;
pub mod arbitrate;
pub mod assess;
pub mod bind;
mod budget;
pub mod check;
pub mod emit;
mod error;
mod evidence;
pub mod export;
pub mod fmt;
pub mod generate;
mod host;
pub mod impact;
pub mod import;
pub mod learn;
pub mod load;
pub mod new;
pub mod options;
pub mod plan;
pub mod plot;
pub mod products;
pub mod report;
mod results_report;
pub mod run;
mod threads;
pub mod trace;
pub mod verify;

pub use analyze::analyze;
pub use arbitrate::arbitrate;
pub use assess::assess;
pub use bind::bind;
pub use check::check;
pub use emit::emit;
pub use error::{Error, unless_closed};
pub use export::export;
pub use fmt::fmt;
pub use generate::generate;
pub use host::Host;
pub use impact::impact;
pub use import::import;
pub use learn::learn;
pub use load::load;
pub use new::new;
pub use plan::plan;
pub use plot::plot;
pub use products::products;
pub use report::report;
pub use run::run;
pub use threads::{in_own_pool, with_threads};
pub use trace::trace;
pub use verify::verify;

use crate::report::{Message, Text};

/// What every command's answer can do. It serializes to the command's `--json`.
pub trait Outcome: serde::Serialize {
    /// The answer for a person.
    fn text(&self) -> Text;

    /// What is said after the answer, in whichever form that is given.
    fn messages(&self) -> Vec<Message> {
        vec![]
    }

    fn status(&self) -> Status {
        Status::Done
    }
}

/// How a command ended. Each value is its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Done = 0,
    /// A claim is not shown, a test failed, or a check found a difference.
    Negative = 1,
    BadInput = 2,
    Interrupted = 130,
}

impl Status {
    fn done_if(is_good: bool) -> Status {
        if is_good { Status::Done } else { Status::Negative }
    }
}

fn notes(notes: &[String]) -> Vec<Message> {
    notes.iter().cloned().map(Message::Note).collect()
}
