//! The commands, each with its summary and examples. Their options are the fields of their requests.
//!
//! Only `--json` is declared here, since it picks the form of an answer and changes nothing in it.

use clap::{Parser, Subcommand};

use crate::base::display::list;
use crate::commands::{
    analyze, arbitrate, assess, bind, check, emit, export, fmt, generate, impact, import, learn, load, new, plan, plot,
    products, report, run, trace, verify,
};

/// Statistical usage testing: from use cases to a usage distribution, a test plan, tests and a reliability claim.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
#[command(after_help = "Example:
  usecast report atm.usage --reliability 99.9% -o report

Exit status: 0 done or claim shown, 1 claim not shown or a test failed, 2 bad input.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one in a process")]
pub enum Command {
    /// Write a starter model, or one of the examples
    #[command(after_help = format!("Examples:
  usecast new shop
  usecast new --example atm

The example models are {}.", list(new::examples(), "and")))]
    New(new::Request),

    /// Edit a model in the browser, with its figures beside it
    #[cfg(feature = "editor")]
    #[command(after_help = "Example:
  usecast new shop
  usecast edit shop.usage")]
    Edit(super::edit::Arguments),

    /// Serve a text editor over the Language Server Protocol
    #[cfg(feature = "lsp")]
    #[command(after_help = "Example, as the command that a text editor starts for .usage files:
  usecast lsp")]
    Lsp {
        /// Accepted for the clients that pass it: the standard streams are always used
        #[arg(long)]
        stdio: bool,
    },

    /// Lay models out in the one standard way
    #[command(after_help = "Examples:
  usecast fmt atm.usage
  usecast fmt --check models/*.usage")]
    Fmt(fmt::Request),

    /// Report every error and warning in a model
    #[command(after_help = "Example:
  usecast check atm.usage --deny-warnings")]
    Check {
        #[command(flatten)]
        request: check::Request,
        /// Print the messages as one JSON document
        #[arg(long, help_heading = None)]
        json: bool,
    },

    /// Show how the system will be used
    #[command(after_help = "Examples:
  usecast analyze atm.usage
  usecast analyze atm.usage --full --sensitivity occurrence:ATM-2")]
    Analyze {
        /// Print one JSON document in place of the tables
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        request: analyze::Request,
    },

    /// Say how many tests a reliability target takes, and what they will miss
    #[command(after_help = "Examples:
  usecast plan --reliability 99.9%
  usecast plan pump.usage --reliability 99.9% --confidence 99% --failures 1
  usecast plan atm.usage --reliability 99% --through ATM-2
  usecast plan infusion.usage --mtbf 10000h --severity critical
  usecast plan infusion.usage --budget 40h")]
    Plan {
        #[command(flatten)]
        request: plan::Request,
        /// Print one JSON document in place of the text
        #[arg(long, help_heading = None)]
        json: bool,
    },

    /// Write a suite of tests
    #[command(after_help = "Examples:
  usecast generate atm.usage --most-likely 5
  usecast generate atm.usage --reliability 99.9% --seed 7 -o suite.jsonl
  usecast generate atm.usage --cover --format pytest -o tests
  usecast generate pump.usage --through P-3 --most-likely 20 -o alarm.xlsx")]
    Generate(generate::Request),

    /// Write a saved suite in another format
    #[command(after_help = "Examples:
  usecast emit suite.jsonl -o suite.uml
  usecast emit suite.jsonl --format pytest -o tests
  usecast emit family.jsonl --product \"Lotto Web\" -o web.xlsx")]
    Emit(emit::Request),

    /// Count the products of a product line, and choose some to test
    #[command(after_help = "Examples:
  usecast products lottery.usage --pairwise
  usecast products lottery.usage --product keno,web,card")]
    Products {
        #[command(flatten)]
        request: products::Request,
        /// Print one JSON document
        #[arg(long, help_heading = None)]
        json: bool,
    },

    /// Learn weights, or a first model, from logs
    #[command(override_usage = "usecast learn [OPTIONS] [MODEL] <LOG>...")]
    #[command(after_help = "Examples:
  usecast learn atm.usage sessions.csv -o atm.usage
  usecast learn atm.usage last-week.csv --check
  usecast learn access.log --group '/books/*' -o site.usage")]
    Learn {
        #[command(flatten)]
        request: learn::Request,
        /// Print one JSON document, with every row
        #[arg(long, help_heading = None)]
        json: bool,
    },

    /// Draft the HTTP bindings of a model's steps
    #[command(after_help = "Examples:
  usecast bind shop.usage -o bindings.toml
  usecast bind shop.usage --openapi openapi.yaml -o bindings.toml")]
    Bind(bind::Request),

    /// Test a live system, over HTTP or through an adapter
    #[command(after_help = "Examples:
  usecast run shop.usage --http bindings.toml --base-url http://localhost:3000 --reliability 99% -o results.jsonl
  usecast run atm.usage --adapter \"python tests/adapter.py\" --reliability 99.9% -o results.jsonl
  usecast run atm.usage --adapter \"python tests/adapter.py\" --resume -o results.jsonl
  usecast run suite.jsonl --adapter ./adapter --jobs 4 --build 1.4.2 -o results.jsonl")]
    Run {
        #[command(flatten)]
        request: run::Request,
        /// Print the assessment as one JSON document
        #[arg(long, help_heading = None)]
        json: bool,
    },

    /// Say what suites and their results prove
    #[command(after_help = "Examples:
  usecast assess results.jsonl
  usecast assess suite.jsonl junit.xml --reliability 99.9%
  usecast assess results.jsonl atm.usage --for-profile Tourist
  usecast assess results.jsonl -o junit.xml")]
    Assess {
        #[command(flatten)]
        request: assess::Request,
        /// Print one JSON document in place of the text
        #[arg(long, display_order = 7)]
        json: bool,
    },

    /// Follow requirements to steps, design, tests and verdicts, and back
    #[command(after_help = "Examples:
  usecast trace atm.usage suite.jsonl junit.xml
  usecast trace atm.usage suite.jsonl junit.xml --from T000012
  usecast trace atm.usage suite.jsonl -o matrix.xlsx
  usecast trace atm.usage suite.jsonl --format rdml -o rdml")]
    Trace {
        #[command(flatten)]
        request: trace::Request,
        /// Print one JSON document in place of the tables
        #[arg(long, help_heading = None, display_order = 2, conflicts_with = "format")]
        json: bool,
    },

    /// Say what a change to a model or a requirement means for its tests and its claim
    #[command(override_usage = "usecast impact [OPTIONS] <OLD> <NEW> [SUITE]...
       usecast impact [OPTIONS] <MODEL> --requirement <ID> [SUITE]...")]
    #[command(after_help = "Examples:
  usecast impact old.usage atm.usage suite.jsonl
  usecast impact atm.usage --requirement ATM-2 suite.jsonl

Exit status: 1 if a saved suite was given and its tests or its claim are affected.")]
    Impact {
        #[command(flatten)]
        request: impact::Request,
        /// Print one JSON document in place of the text
        #[arg(long, help_heading = None)]
        json: bool,
    },

    /// Draw one picture
    #[command(after_help = "Examples:
  usecast plot atm.usage --kind graph -o flow.svg
  usecast plot car.usage --kind usage --by state -o states.png")]
    Plot(plot::Request),

    /// Write the usage, the plan and the first tests as one page
    #[command(after_help = "Examples:
  usecast report atm.usage --reliability 99.9% -o report
  usecast report atm.usage --results results.jsonl -o release
  usecast report atm.usage --results 1.0.jsonl 1.1.jsonl 1.2.jsonl -o builds
  usecast report atm.usage --results results.jsonl --evidence release.zip")]
    Report(report::Request),

    /// Check packed evidence, and work its claim out again
    #[command(after_help = "Example:
  usecast verify release.zip

Exit status: 0 verified and the claim shown, 1 not verified or the claim not shown, 2 not readable.")]
    Verify {
        #[command(flatten)]
        request: verify::Request,
        /// Print one JSON document in place of the text
        #[arg(long)]
        json: bool,
    },

    /// Make a model from sequence diagrams, GraphWalker, TML or a table
    #[command(after_help = "Examples:
  usecast import checkout.puml --system Shop -o checkout.usage
  usecast import login.json --end-at v_LoggedOut -o login.usage
  usecast import transitions.csv -o site.usage")]
    Import {
        #[command(flatten)]
        request: import::Request,
        /// Print the source, the decisions and the losses as one JSON document
        #[arg(long, display_order = 2)]
        json: bool,
    },

    /// Write the usage chain for another tool
    #[command(after_help = "Example:
  usecast export atm.usage --format prism -o atm.pm")]
    Export(export::Request),

    /// Write the workloads as a load test, or show the traffic to expect
    #[command(after_help = "Examples:
  usecast load bookstore.usage
  usecast load bookstore.usage --format k6 -o load --scale 2% --time-scale 1/60")]
    Load {
        #[command(flatten)]
        request: load::Request,
        /// Print one JSON document in place of the text
        #[arg(long, help_heading = None, conflicts_with = "format")]
        json: bool,
    },

    /// Judge the results of a load test
    #[command(after_help = "Examples:
  usecast arbitrate bookstore.usage records/*.jsonl -o report
  usecast arbitrate bookstore.usage results.jtl --json

Exit status: 0 pass, 1 any other verdict, 2 bad input.")]
    Arbitrate {
        #[command(flatten)]
        request: arbitrate::Request,
        /// Print one JSON document in place of the text
        #[arg(long, help_heading = None)]
        json: bool,
    },

    /// Print the completions for a shell
    #[command(after_help = "Example:
  usecast completions bash > ~/.local/share/bash-completion/completions/usecast")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
