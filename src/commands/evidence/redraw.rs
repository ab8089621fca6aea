//! Draws a stored random sample again, as `run --resume` does.

use std::path::Path;

use crate::commands::options::{ModelOptions, SampleOptions, chain_for};
use crate::commands::{Error, Host};
use crate::sample::Generator;
use crate::suite::Header;

/// Options as a command line would give them.
pub(super) fn parse_options<T: clap::Args>(words: &[String]) -> Result<T, Error> {
    let command = T::augment_args(clap::Command::new("usecast").no_binary_name(true).disable_help_flag(true));
    command.try_get_matches_from(words).and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let text = error.to_string();
        Error::new(text.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })
}

/// Works with the whole sample that has this header's target and seed. The header has a plan, and no shard.
pub(super) fn with_sample<T>(
    header: &Header,
    model: &Path,
    limits: &ModelOptions,
    host: &mut dyn Host,
    work: impl FnOnce(&Generator) -> Result<T, Error>,
) -> Result<T, Error> {
    let mut sample: SampleOptions = parse_options(&[])?;
    sample.resume(header);
    let sampling = sample.sampling()?.ok_or_else(|| Error::new("these tests are no random sample"))?;
    let options = limits.like(&header.model);
    let study = options.study(model, host)?;
    let wanted = sample.request(sampling, &study.model)?;
    let machine = study.machine(&options.binding())?;
    let chain = chain_for(&wanted, &options, &study, &machine, host)?;
    let job = options.job(host);
    let generator = Generator::new(&machine, chain.as_ref(), &wanted, &job).map_err(|error| study.reject(error))?;
    work(&generator).map_err(|error| error.within(&study))
}
