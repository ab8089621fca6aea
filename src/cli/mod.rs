//! The command line. It is the only part that prints or exits, and each command has a file of its own.
//!
//! Results go to standard output, and messages and progress to standard error.

mod analyze;
mod arbitrate;
mod assess;
mod check;
mod completions;
mod console;
mod edit;
mod emit;
mod export;
mod family;
mod fmt;
mod generate;
mod impact;
mod import;
mod learn;
mod load;
mod lsp;
mod new;
mod options;
mod plan;
mod plot;
mod products;
mod report;
mod run;
mod sample;
mod table;
mod trace;

use std::io::Write;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use console::{Console, Failure};

use crate::base::{files, job};

#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = EXAMPLE)]
/// Statistical usage testing: from use cases to a usage distribution, a test plan, tests and a reliability claim.
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXAMPLE: &str = "Example:\n  usecast report atm.usage --reliability 99.9% -o report\n\n\
    Exit status: 0 done or claim shown, 1 claim not shown or a test failed, 2 bad input.";

#[derive(Subcommand)]
enum Command {
    /// Write a starter model, or one of the examples
    New(new::Args),
    /// Edit a model in the browser, with its figures beside it
    Edit(edit::Args),
    /// Serve a text editor over the Language Server Protocol
    Lsp(lsp::Args),
    /// Lay models out in the one standard way
    Fmt(fmt::Args),
    /// Report every error and warning in a model
    Check(check::Args),
    /// Show how the system will be used
    Analyze(analyze::Args),
    /// Say how many tests a reliability target takes, and what they will miss
    Plan(plan::Args),
    /// Write a suite of tests
    Generate(generate::Args),
    /// Write a saved suite in another format
    Emit(emit::Args),
    /// Count the products of a product line, and choose some to test
    Products(products::Args),
    /// Learn weights, or a first model, from logs
    Learn(Box<learn::Args>),
    /// Test a live system through an adapter
    Run(run::Args),
    /// Say what suites and their results prove
    Assess(assess::Args),
    /// Follow requirements to steps, design, tests and verdicts, and back
    Trace(trace::Args),
    /// Say what a change to a model or a requirement means for its tests and its claim
    Impact(impact::Args),
    /// Draw one picture
    Plot(plot::Args),
    /// Write the usage, the plan and the first tests as one page
    Report(report::Args),
    /// Make a model from sequence diagrams, GraphWalker, TML or a table
    Import(import::Args),
    /// Write the usage chain for another tool
    Export(export::Args),
    /// Write the workloads as a load test, or show the traffic to expect
    Load(load::Args),
    /// Judge the results of a load test
    Arbitrate(arbitrate::Args),
    /// Print the completions for a shell
    Completions(completions::Args),
}

/// How a command ended, if its input was good.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Done = 0,
    /// A claim is not shown, a test failed, or a check found a difference.
    Negative = 1,
    Interrupted = 130,
}

type Outcome = Result<Status, Failure>;

/// The `usecast` command.
pub fn main() -> ExitCode {
    // Without a handler an interrupt still ends the program; it only leaves its hidden draft behind.
    let _ = ctrlc::set_handler(|| {
        if crate::run::interrupt() {
            let stopping = "stopping once the tests in flight have finished; interrupt again to end them, as errors";
            let _ = writeln!(std::io::stderr(), "\n{stopping}");
            return;
        }
        let _held = (crate::run::kill_all(), files::abandon_drafts());
        std::process::exit(Status::Interrupted as i32)
    });
    let mut pool = rayon::ThreadPoolBuilder::new().stack_size(job::STACK);
    if let Some(cap) = crate::chain::address_space() {
        // A thread reserves its stack and as much again for its heap. The pool may take a quarter of the cap so.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        pool = pool.num_threads((cap / (8 * job::STACK)).clamp(1, cores));
    }
    // This fails only if a pool exists already, which then serves.
    let _ = pool.build_global();
    ExitCode::from(execute(std::env::args_os()))
}

/// Runs a command line, and gives its exit status.
pub fn execute(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> u8 {
    let (command, console) = (Cli::parse_from(arguments).command, Console::new());
    let outcome = std::thread::scope(|scope| job::join(job::spawn(scope, || command.run(&console))));
    outcome.map_or_else(|failure| console.fail(failure), |status| status as u8)
}

impl Command {
    fn run(self, console: &Console) -> Outcome {
        match self {
            Command::New(args) => args.run(console),
            Command::Edit(args) => args.run(console),
            Command::Lsp(args) => args.run(),
            Command::Fmt(args) => args.run(console),
            Command::Check(args) => args.run(console),
            Command::Analyze(args) => args.run(console),
            Command::Plan(args) => args.run(console),
            Command::Generate(args) => args.run(console),
            Command::Emit(args) => args.run(console),
            Command::Products(args) => args.run(console),
            Command::Learn(args) => args.run(console),
            Command::Run(args) => args.run(console),
            Command::Assess(args) => args.run(console),
            Command::Trace(args) => args.run(console),
            Command::Impact(args) => args.run(console),
            Command::Plot(args) => args.run(console),
            Command::Report(args) => args.run(console),
            Command::Import(args) => args.run(console),
            Command::Export(args) => args.run(console),
            Command::Load(args) => args.run(console),
            Command::Arbitrate(args) => args.run(console),
            Command::Completions(args) => args.run(console),
        }
    }
}
