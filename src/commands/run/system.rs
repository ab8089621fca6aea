//! The options that name the system under test, and the adapters that they give.

use std::path::PathBuf;
use std::time::Duration;

use crate::base::display::shell_word;
use crate::commands::{Error, Host};
use crate::http::{Bindings, Bound};
use crate::machine::Machine;
use crate::run::{Adapter, BaseUrl, Http, Program, Service};
use crate::study::Study;
use crate::suite::Catalog;

#[derive(clap::Args, Clone, Debug)]
pub struct SystemOptions {
    /// The shell command of a program that answers each JSON line with one
    #[arg(long, value_name = "CMD", required_unless_present = "http", conflicts_with = "http")]
    pub adapter: Option<String>,
    /// In place of an adapter, the file that says what each step is in HTTP
    #[arg(long, value_name = "BINDINGS", requires = "base_url")]
    pub http: Option<PathBuf>,
    /// Where the service of --http is. No request goes to another origin
    #[arg(long, value_name = "URL", requires = "http")]
    pub base_url: Option<BaseUrl>,
}

pub(super) enum System<'a> {
    Program(&'a str),
    Service(Box<Service<'a>>),
}

impl SystemOptions {
    /// A saved suite comes without a `model`.
    pub(super) fn open<'a>(
        &'a self,
        catalog: &'a Catalog,
        model: Option<(&Study, &Machine)>,
        timeout: Duration,
        host: &mut dyn Host,
    ) -> Result<System<'a>, Error> {
        let Some((path, base)) = self.http.as_ref().zip(self.base_url.as_ref()) else {
            return Ok(System::Program(self.adapter.as_deref().unwrap_or_default()));
        };
        refuse_credentials(base)?;
        let bindings = Bindings::read(path, model.map(|(study, _)| study.sources().clone()).unwrap_or_default())?;
        let service = Service::open(Bound::new(bindings, catalog, model.map(|(_, machine)| machine))?, base, timeout)?;
        for warning in service.warnings() {
            host.warn(warning);
        }
        Ok(System::Service(Box::new(service)))
    }

    /// These options, as a shell would take them.
    pub(super) fn arguments(&self) -> String {
        match self.http.as_ref().zip(self.base_url.as_ref()) {
            Some((path, base)) => {
                format!("--http {} --base-url {}", shell_word(&path.display().to_string()), shell_word(base.as_str()))
            }
            None => format!("--adapter {}", shell_word(self.adapter.as_deref().unwrap_or_default())),
        }
    }
}

pub(in crate::commands) fn refuse_credentials(base: &BaseUrl) -> Result<(), Error> {
    if base.has_credentials() {
        let help = "give them under `[actors.NAME]` in the bindings, with the password as `{env.NAME}`";
        return Err(Error::with_help("--base-url may hold no user or password", help));
    }
    Ok(())
}

impl System<'_> {
    pub(super) fn adapter(&self, timeout: Duration, retries: u8) -> Box<dyn Adapter + '_> {
        match self {
            System::Program(command) => Box::new(Program::new(command, timeout, retries)),
            System::Service(service) => Box::new(Http::new(service)),
        }
    }
}
