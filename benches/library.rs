//! Does one job of `benches/run.py` through the library, and prints the seconds that the calls took.
//!
//! `library commands ARGUMENTS` calls the function behind a command, and `library api ARGUMENTS` the public interface.
//! The arguments are those of the command line.
#![allow(clippy::unwrap_used, clippy::print_stdout, clippy::print_stderr)]

use std::fs::File;
use std::hint::black_box;
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use usecast::internals::base::job::Progress;
use usecast::internals::commands::{self, Host};
use usecast::internals::report::Message;
use usecast::{Model, Options, Strategy};

type Outcome = Result<(), Box<dyn std::error::Error>>;

struct Silent;

impl Host for Silent {
    fn progress(&self) -> Arc<Progress> {
        Arc::default()
    }

    fn output(&mut self) -> Box<dyn Write + Send> {
        Box::new(std::io::sink())
    }

    fn tell(&mut self, _: Message) {}
}

/// The first word names the command.
fn request<R: clap::Args>(words: &[String]) -> R {
    R::from_arg_matches(&R::augment_args(clap::Command::new("library")).get_matches_from(words)).unwrap()
}

fn through_commands(words: &[String]) -> Outcome {
    macro_rules! call {
        ($($command:ident)*) => {
            match words[0].as_str() {
                "new" => _ = black_box(commands::new(&request(words))?),
                $(stringify!($command) => _ = black_box(commands::$command(&request(words), &mut Silent)?),)*
                other => panic!("`{other}` has no function"),
            }
        };
    }
    call!(analyze arbitrate assess check emit export fmt generate impact import learn load plan plot products report run trace verify);
    Ok(())
}

fn through_api(words: &[String]) -> Outcome {
    let [command, model, options @ ..] = &Vec::from_iter(words.iter().map(String::as_str))[..] else {
        panic!("a job names a command and a model");
    };
    let model = Model::open(model, &Options::default())?;
    let write = |strategy, path| Ok(model.write_suite(&strategy, 1, File::create(path)?)?);
    match (*command, options) {
        ("analyze", []) => _ = black_box(model.analyze()?),
        ("plan", ["--reliability", target]) => _ = black_box(model.plan(target.parse()?, "95%".parse()?, 0)?),
        ("generate", ["--random", tests, .., path]) => return write(Strategy::Random(tests.parse()?), path),
        ("generate", ["--most-likely", tests, .., path]) => return write(Strategy::MostLikely(tests.parse()?), path),
        ("generate", ["--cover", .., path]) => return write(Strategy::Cover, path),
        _ => panic!("the public interface has no such job"),
    }
    Ok(())
}

fn main() -> ExitCode {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let started = Instant::now();
    let outcome = match words.split_first() {
        Some((way, words)) if way == "commands" => through_commands(words),
        Some((way, words)) if way == "api" => through_api(words),
        _ => Err("error: this program is run by benches/run.py".into()),
    };
    if let Err(error) = outcome {
        eprintln!("{error}");
        return ExitCode::from(2);
    }
    println!("{}", started.elapsed().as_secs_f64());
    ExitCode::SUCCESS
}
