//! `usecast completions`.

use clap::CommandFactory;

use super::console::Console;
use super::{Cli, Outcome, Status};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  usecast completions bash > ~/.local/share/bash-completion/completions/usecast")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "usecast", &mut script);
        console.write(&script).map(|()| Status::Done)
    }
}
