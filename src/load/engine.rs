//! The programs that run a script.

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Engine {
    /// A script for k6, with step definitions in JavaScript
    K6,
    /// A locustfile, with step definitions in Python
    Locust,
}
