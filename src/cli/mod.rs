//! The command line: arguments to a request, and its answer to the terminal and an exit status.
//!
//! It is the only part that prints or exits. Results go to standard output, and messages and progress to standard error.

mod arguments;
mod console;
#[cfg(feature = "editor")]
mod edit;
mod layout;
#[cfg(feature = "lsp")]
mod lsp;
mod table;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

pub use arguments::{Cli, Command};
use clap::{CommandFactory, Parser};
use console::Console;
#[cfg(feature = "internals")]
pub use layout::{lay_out_block, lay_out_message};

use crate::base::files;
use crate::commands::{self, Error, Host, Outcome, Status, unless_closed};
use crate::report::Message;
use crate::run;

/// A host that also takes the answer: the terminal, or the Python package.
pub trait Front: Host {
    fn show(&mut self, answer: impl Outcome + Send + 'static, as_json: bool) -> Result<Status, Error>;
}

/// The `usecast` command.
pub fn main() -> ExitCode {
    ExitCode::from(main_with(std::env::args_os()) as u8)
}

/// Likewise with these words, of which the first is the program's name.
pub fn main_with(words: impl IntoIterator<Item = OsString>) -> Status {
    // Without a handler an interrupt still ends the program; it only leaves its hidden draft behind.
    let _ = ctrlc::set_handler(on_interrupt);
    let command = Cli::parse_from(words).command;
    let mut console = Console::new();
    let outcome = commands::with_threads(|| match command {
        #[cfg(feature = "editor")]
        Command::Edit(arguments) => edit::serve(arguments, &mut console),
        #[cfg(feature = "lsp")]
        Command::Lsp { stdio: _ } => lsp::serve(),
        command => execute(command, &mut console),
    });
    console.hide_progress();
    match outcome {
        Ok(status) => status,
        Err(Error::ClosedPipe) => Status::Done,
        Err(Error::Rejected(errors)) => {
            console.tell(Message::Errors(errors));
            Status::BadInput
        }
    }
}

#[allow(clippy::exit)]
fn on_interrupt() {
    if run::interrupt() {
        let stopping = "stopping once the tests in flight have finished; interrupt again to end them, as errors";
        let _ = writeln!(std::io::stderr(), "\n{stopping}");
        return;
    }
    // While these are held, no adapter and no draft can be started.
    let _held = (run::kill_all(), files::abandon_drafts());
    std::process::exit(Status::Interrupted as i32)
}

fn show(answer: impl Outcome + Send + 'static, as_json: bool, front: &mut impl Front) -> Result<Status, Error> {
    front.show(answer, as_json)
}

/// Does a command that is no server.
pub fn execute(command: Command, console: &mut impl Front) -> Result<Status, Error> {
    match command {
        Command::New(request) => show(commands::new(&request)?, false, console),
        Command::Fmt(request) => show(commands::fmt(&request, console)?, false, console),
        Command::Check { request, json } => show(commands::check(&request, console)?, json, console),
        Command::Analyze { request, json } => show(commands::analyze(&request, console)?, json, console),
        Command::Plan { request, json } => show(commands::plan(&request, console)?, json, console),
        Command::Generate(request) => show(commands::generate(&request, console)?, false, console),
        Command::Emit(request) => show(commands::emit(&request, console)?, false, console),
        Command::Products { request, json } => show(commands::products(&request, console)?, json, console),
        Command::Learn { request, json } => show(commands::learn(&request, console)?, json, console),
        Command::Bind(request) => show(commands::bind(&request, console)?, false, console),
        Command::Run { request, json } => show(commands::run(&request, console)?, json, console),
        Command::Assess { request, json } => show(commands::assess(&request, console)?, json, console),
        // The whole trace as JSON is one of its formats, which may go to a file.
        Command::Trace { mut request, json: true } if request.from.is_none() => {
            request.format = Some(commands::trace::Format::Json);
            show(commands::trace(&request, console)?, false, console)
        }
        Command::Trace { request, json } => show(commands::trace(&request, console)?, json, console),
        Command::Impact { request, json } => show(commands::impact(&request, console)?, json, console),
        Command::Plot(request) => show(commands::plot(&request, console)?, false, console),
        Command::Report(request) => show(commands::report(&request, console)?, false, console),
        Command::Verify { request, json } => show(commands::verify(&request, console)?, json, console),
        Command::Import { request, json } => show(commands::import(&request, console)?, json, console),
        Command::Export(request) => show(commands::export(&request, console)?, false, console),
        Command::Load { request, json } => show(commands::load(&request, console)?, json, console),
        Command::Arbitrate { request, json } => show(commands::arbitrate(&request, console)?, json, console),
        #[cfg(feature = "editor")]
        Command::Edit(_) => Err(Error::new("`edit` needs a process of its own")),
        #[cfg(feature = "lsp")]
        Command::Lsp { .. } => Err(Error::new("`lsp` needs a process of its own")),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "usecast", &mut script);
            unless_closed(console.output().write_all(&script))?;
            Ok(Status::Done)
        }
    }
}
