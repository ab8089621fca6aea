//! Statistical usage testing: from use cases to a Markov usage chain, its figures, a test plan and tests.
//!
//! ```
//! use usecast::{Model, Strategy};
//!
//! let model = Model::parse(
//!     "actor Guest
//!      session
//!        repeat
//!          Guest: enters a password
//!          maybe 80%
//!            break
//!          end
//!        end
//!        System: opens the door
//!      end",
//! )?;
//!
//! // Tries are geometric, so a use takes 1 / 0.8 of them and one step more.
//! let mean = model.analyze()?.length.mean.known().unwrap();
//! assert!((mean - 2.25).abs() < 1e-12);
//!
//! assert_eq!(model.plan("99.9%".parse()?, "95%".parse()?, 0)?.tests, 2995);
//!
//! let tests = model.tests(&Strategy::MostLikely(3), 0)?;
//! assert_eq!(tests[0].steps[0].sentence(), "enters a password");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Start at [`Model`]. A model's errors come as one [`Error::Model`], with every place and message:
//!
//! ```
//! let Err(usecast::Error::Model(found)) = usecast::Model::parse("session\nGuest: knocks\nend") else { panic!() };
//! assert_eq!(found.errors().next(), Some((Some("model.usage:2:1".into()), "there is no actor `Guest`")));
//! ```
//!
//! [`tests_needed`] and [`upper_bound`] are the statistics of a claim, and need no model. The `usecast` command does all else.

// `pub` marks what a stage offers to the others. The compiler can hold that only where `internals` opens the stages.
#![cfg_attr(not(feature = "internals"), allow(unreachable_pub))]
// What only a missing feature would use is dead here. The full build tells what is dead everywhere.
#![cfg_attr(
    not(all(feature = "editor", feature = "lsp", feature = "png", feature = "spreadsheets")),
    allow(dead_code, unused_imports)
)]

mod analysis;
mod api;
mod assess;
mod audit;
mod base;
mod chain;
mod cli;
mod commands;
#[cfg(feature = "editor")]
mod editor;
mod emit;
mod estimate;
mod export;
mod family;
mod http;
#[cfg(any(feature = "editor", feature = "lsp"))]
mod ide;
mod import;
mod learn;
mod load;
#[cfg(feature = "lsp")]
mod lsp;
mod machine;
mod model;
mod overwrite;
mod plot;
mod report;
mod run;
mod sample;
mod solve;
mod stats;
mod study;
mod suite;
mod syntax;
mod trace;

pub use analysis::{Analysis, Estimated, Figure, Outlook};
pub use api::{Error, Model, ModelError, Options, Strategy};
#[doc(hidden)]
pub use cli::main;
pub use stats::{PlanError, Probability, tests_needed, upper_bound};
pub use suite::{Step, Test};

/// The stages, for the tests, benchmarks, fuzz targets and the Python package. They change freely.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! open {
        ($($stage:ident)*) => { $(pub mod $stage { pub use crate::$stage::*; })* };
    }
    open!(analysis assess audit base chain cli commands emit estimate export family http import learn load machine model);
    open!(overwrite plot report run sample solve stats study suite syntax trace);
    #[cfg(any(feature = "editor", feature = "lsp"))]
    open!(ide);
    #[cfg(feature = "editor")]
    open!(editor);
    #[cfg(feature = "lsp")]
    open!(lsp);
}
