//! `emit`: a saved suite in another format, or a family's suite for one product.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::{SuiteOutput, refuse_overwrite};
use super::{Error, Host, Outcome, with_threads};
use crate::base::display::counted;
use crate::base::files;
use crate::base::job::Job;
use crate::emit::Pages;
use crate::machine::Binding;
use crate::report::Text;
use crate::sample::family::{Resolver, stored_model};
use crate::suite::{Header, Reader, SuiteError, Trailer};

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// A suite that `generate` wrote as jsonl
    pub suite: PathBuf,
    /// Resolve the tests of `generate --family` for this product: its name, or its variants with commas between
    #[arg(long, value_name = "NAME")]
    pub product: Option<String>,
    #[command(flatten)]
    pub output: SuiteOutput,
}

/// The tests themselves have gone to the output.
#[derive(Serialize)]
pub struct Answer {
    pub trailer: Trailer,
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        Text::default()
    }
}

pub fn emit(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        request.output.format()?;
        refuse_overwrite(request.output.output.as_deref(), [&request.suite])?;
        let (header, reader) = open_suite(&request.suite).map_err(Error::unreadable_suite(&request.suite))?;
        let trailer = match &request.product {
            Some(product) => resolve(request, &header, reader, product, host)?,
            None => convert(request, &header, reader, host)?,
        };
        Ok(Answer { trailer })
    })
}

pub(super) fn open_suite(path: &Path) -> Result<(Header, Reader<impl BufRead + Send + use<>>), SuiteError> {
    Reader::open(files::open_text(path)?)
}

fn convert(
    request: &Request,
    header: &Header,
    reader: Reader<impl BufRead + Send>,
    host: &mut dyn Host,
) -> Result<Trailer, Error> {
    let mut emitter = request.output.open(header, host)?;
    let progress = host.progress();
    progress.begin("writing tests", None);
    let trailer =
        reader.stream(Pages::for_workers(&*emitter), Error::unreadable_suite(&request.suite), |pages, kept| {
            let tests = pages.hand_to(&mut *emitter, kept)?;
            Ok(progress.advance(tests)?)
        })?;
    request.output.finish(emitter, &trailer, host)?;
    Ok(trailer)
}

fn resolve(
    request: &Request,
    header: &Header,
    mut reader: Reader<impl BufRead>,
    product: &str,
    host: &mut dyn Host,
) -> Result<Trailer, Error> {
    let name = request.suite.display();
    let Some(line) = &header.family else {
        return Err(Error::with_help(
            format!("`{name}` has no variation points to resolve"),
            "leave out --product, or write the suite with `generate --family`",
        ));
    };
    let study = stored_model(header, line)?;
    let binding =
        Binding { profile: header.model.profile.clone(), product: Some(product.into()), ..Binding::default() };
    let machine = study.machine(&binding)?;
    let mut resolver = Resolver::new(header, &machine, &Job::default()).map_err(|errors| study.reject(errors))?;
    let mut emitter = request.output.open(&resolver.header, host)?;
    let unreadable = Error::unreadable_suite(&request.suite);
    let progress = host.progress();
    progress.begin("resolving tests", None);
    while let Some(test) = reader.next_test().map_err(&unreadable)? {
        for resolved in resolver.resolve(&test).map_err(|error| study.reject(error))? {
            emitter.test(&resolved)?;
        }
        progress.advance(1)?;
    }
    let all = reader.finish().map_err(&unreadable)?.tests;
    let left_out = resolver.left_out;
    if left_out == all {
        return Err(Error::with_help(
            format!("no test of `{name}` is for product `{}`", machine.product.name),
            "generate the suite with --cover, or name this product in the model first",
        ));
    }
    let trailer = resolver.finish();
    request.output.finish(emitter, &trailer, host)?;
    if left_out > 0 {
        host.note(format!("left out {left_out} of {} for being for other products", counted(all, "family test")));
    }
    Ok(trailer)
}
