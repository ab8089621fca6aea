//! `usecast._native`: any command, from its words, on a thread of its own.
//!
//! Rust never calls Python. Python asks for what happens next, and waits for it without the GIL. So an interrupt is an
//! ordinary exception, and a step definition runs on pytest's own thread.

mod answer;
mod call;
mod host;
mod runner;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::{Python, pyfunction};
    use usecast::internals::cli;

    #[pymodule_export]
    use crate::answer::Answer;
    #[pymodule_export]
    use crate::call::Call;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The `usecast` command. It takes over the process's interrupts.
    #[pyfunction]
    fn main(py: Python, words: Vec<OsString>) -> u8 {
        py.detach(|| cli::main_with(std::iter::once("usecast".into()).chain(words)) as u8)
    }

    /// The modules that a generated suite calls its step definitions with. Each imports only those before it.
    #[pyfunction]
    fn runtime() -> Vec<(&'static str, &'static str)> {
        macro_rules! modules {
            ($($name:literal)*) => {
                vec![$(($name, include_str!(concat!("../../src/emit/runtime/python/", $name, ".py")))),*]
            };
        }
        modules!("usecast_runtime" "usecast_matching" "usecast_judge" "usecast_player" "adapter")
    }
}
