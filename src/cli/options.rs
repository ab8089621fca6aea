//! The options that several commands share, so that one idea has one name.

use std::path::PathBuf;

use super::console::{Console, Failure};
use crate::analysis::Outlook;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain};
use crate::machine::{Binding, Machine};
use crate::overwrite::{self, Overwrite};
use crate::stats::Probability;
use crate::study::Study;

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Model")]
pub struct ModelOptions {
    /// Use this profile alone, not the population
    #[arg(long, value_name = "NAME")]
    pub profile: Option<String>,
    /// The product of a product line: its name, or its variants with commas between
    #[arg(long, value_name = "NAME")]
    pub product: Option<String>,
    /// Give a param another value; may be repeated
    #[arg(long = "set", value_name = "PARAM=VALUE")]
    pub settings: Vec<String>,
    /// Refuse a model with more states
    #[arg(long, value_name = "N", default_value_t = Job::MAX_STATES, value_parser = positive::<usize>)]
    pub max_states: usize,
    /// Refuse a test with more steps
    #[arg(long, value_name = "N", default_value_t = Job::MAX_STEPS, value_parser = positive::<usize>)]
    pub max_steps: usize,
    /// What a model with no `model` line was called when its tests were made. Its file may have been renamed since.
    #[arg(skip)]
    pub name: Option<String>,
}

impl Default for ModelOptions {
    fn default() -> Self {
        let (max_states, max_steps) = (Job::MAX_STATES, Job::MAX_STEPS);
        ModelOptions { profile: None, product: None, settings: vec![], max_states, max_steps, name: None }
    }
}

/// A model, bound and explored.
pub struct Compiled {
    pub study: Study,
    pub machine: Machine,
    pub chain: Chain,
    pub warnings: Vec<Diagnostic>,
    pub job: Job,
}

impl ModelOptions {
    /// The options that a suite was made with, under these limits.
    pub fn like(&self, origin: &crate::suite::Origin) -> ModelOptions {
        ModelOptions {
            profile: origin.profile.clone(),
            product: origin.product.clone(),
            settings: origin.settings.iter().map(|(param, value)| format!("{param}={value}")).collect(),
            name: Some(origin.name.clone()),
            ..self.clone()
        }
    }

    /// Whether any option changes what the model means.
    pub fn binds(&self) -> bool {
        self.profile.is_some() || self.product.is_some() || !self.settings.is_empty()
    }

    pub fn study(&self, path: &std::path::Path) -> Result<Study, Failure> {
        Ok(Study::open_as(path, self.name.as_deref(), &self.settings)?)
    }

    pub fn binding(&self) -> Binding {
        Binding { profile: self.profile.clone(), product: self.product.clone(), ..Binding::default() }
    }

    pub fn job(&self, console: &Console) -> Job {
        Job {
            max_states: self.max_states,
            max_steps: self.max_steps,
            progress: console.progress.clone(),
            ..Job::default()
        }
    }

    /// Builds the chain, and shows the warnings.
    pub fn compile(&self, study: Study, binding: &Binding, console: &Console) -> Result<Compiled, Failure> {
        let (machine, job) = (study.machine(binding)?, self.job(console));
        let (chain, findings) = study.chain(&machine, &job)?;
        let warnings = study.warnings(&machine, Some(&findings));
        console.diagnostics(&study, &warnings);
        Ok(Compiled { study, machine, chain, warnings, job })
    }

    /// Builds the chain if it is `needed` or small, and shows the warnings. Random tests need no chain.
    pub fn explore(
        &self,
        study: &Study,
        machine: &Machine,
        needed: bool,
        console: &Console,
    ) -> Result<Option<Chain>, Failure> {
        let job = Job {
            max_states: if needed { self.max_states } else { self.max_states.min(Job::QUICK_STATE_LIMIT) },
            ..self.job(console)
        };
        let (chain, findings) = match Chain::build(machine, &job) {
            Ok(built) => Some(built).unzip(),
            Err(BuildError::TooLarge(_)) if !needed => (None, None),
            Err(error) => return Err(study.reject(error).into()),
        };
        console.diagnostics(study, &study.warnings(machine, findings.as_ref()));
        Ok(chain)
    }

    /// The model and these options, as a shell would take them.
    pub fn arguments(&self, model: &std::path::Path) -> String {
        let mut words = vec![model.display().to_string()];
        let named =
            [("--profile", self.profile.as_slice()), ("--product", self.product.as_slice()), ("--set", &self.settings)];
        words.extend(
            named
                .iter()
                .flat_map(|(option, values)| values.iter().flat_map(|value| [option.to_string(), value.clone()])),
        );
        if self.max_steps != Job::MAX_STEPS {
            words.extend(["--max-steps".into(), self.max_steps.to_string()]);
        }
        words.iter().map(|word| crate::base::display::shell_word(word)).collect::<Vec<_>>().join(" ")
    }
}

/// What a claim allows, beside its reliability.
#[derive(clap::Args, Clone)]
pub struct ClaimOptions {
    /// The confidence of the claim
    #[arg(long, value_name = "C", default_value = "95%")]
    pub confidence: Probability,
    /// The failures that the plan allows [default: 0]
    #[arg(long, value_name = "F")]
    pub failures: Option<u64>,
}

impl ClaimOptions {
    pub fn sequential(&self, reliability: &Probability, failures: u64) -> Result<Outlook, Failure> {
        if failures > 1000 {
            return Err(Failure::new("a sequential plan may go on after 1,000 failures at most"));
        }
        Outlook::sequential(reliability.clone(), self.confidence.clone(), failures)
            .map_err(|error| Failure::new(error.to_string()))
    }

    pub fn outlook(&self, reliability: &Probability) -> Result<Outlook, Failure> {
        Outlook::new(reliability.clone(), self.confidence.clone(), self.failures.unwrap_or(0))
            .map_err(|error| Failure::new(error.to_string()))
    }
}

/// Where a suite goes, and in what form.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct SuiteOutput {
    /// The format [default: by the extension of -o, else text]
    #[arg(long, value_name = "F", ignore_case = true)]
    format: Option<crate::emit::Format>,
    /// The file to write, or the folder of executable tests [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    /// The coding rule of a UTP model
    #[arg(long, value_name = "RULE", default_value = "JSON")]
    coding: String,
}

impl SuiteOutput {
    pub fn format(&self) -> Result<crate::emit::Format, Failure> {
        use crate::emit::Format;
        let Some(path) = self.output.as_ref().filter(|_| self.format.is_none()) else {
            return Ok(self.format.unwrap_or(Format::Text));
        };
        let unknown = || Diagnostic::general(format!("the name `{}` does not tell the format", path.display()));
        Ok(Format::from_path(path).ok_or_else(|| {
            unknown().help("add --format, or end it in .jsonl, .txt, .uml, .puml, .md, .csv or .xlsx")
        })?)
    }

    pub fn open(
        &self,
        header: &crate::suite::Header,
        console: &Console,
    ) -> Result<Box<dyn crate::emit::Emitter>, Failure> {
        use crate::emit::{Destination, Options};
        let destination = self.output.clone().map_or_else(
            || Destination::Stream(Box::new(std::io::stdout())),
            |path| Destination::Path(path, self.overwrite),
        );
        if self.output.is_none() && std::io::IsTerminal::is_terminal(&std::io::stdout()) {
            console.hide_progress();
        }
        Ok(crate::emit::open(self.format()?, header, destination, &Options { coding: self.coding.clone() })?)
    }

    /// Completes the output. What the suite covers is said once: by the text itself, or else here.
    pub fn finish(
        &self,
        emitter: Box<dyn crate::emit::Emitter>,
        trailer: &crate::suite::Trailer,
        console: &Console,
    ) -> Result<(), Failure> {
        let notes = emitter.finish(trailer)?;
        console.hide_progress();
        if self.output.is_some() {
            console.tell(crate::emit::coverage_summary(trailer));
        }
        for note in notes.iter() {
            console.tell(note);
        }
        Ok(())
    }
}

/// Refuses to write over a file that the command reads.
pub fn refuse_overwrite<'p>(
    output: Option<&std::path::Path>,
    inputs: impl IntoIterator<Item = &'p std::path::Path>,
) -> Result<(), Failure> {
    let target = output.and_then(|output| output.canonicalize().ok());
    match inputs.into_iter().find(|input| target.is_some() && input.canonicalize().ok() == target) {
        Some(input) => Err(overwrite::input_refusal(input).into()),
        None => Ok(()),
    }
}

/// An unset variable in a script must not pass for a build's name.
pub fn build_name(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_string()).filter(|name| !name.is_empty()).ok_or("a build's name cannot be empty")
}

/// Reads a count above 0, which may be written `1,000,000`, `1_000_000` or `1e6`.
pub fn positive<T: TryFrom<i128>>(text: &str) -> Result<T, String> {
    let grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let number = crate::base::number::parse(&text.replace([',', '_'], ""))
        .filter(|number| grouped && !text.contains('%') && number.is_integer());
    match number.map(|number| number.to_integer()) {
        Some(whole @ 1..=0x20_0000_0000_0000) => T::try_from(whole).map_err(|_| "it is too large".into()),
        Some(1..) => Err("it is too large".into()),
        _ => Err("write a whole number above 0".into()),
    }
}
