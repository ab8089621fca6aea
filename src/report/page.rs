//! Fills the templates. Every value is escaped, and only pictures are put in as markup.

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde::Serialize;

use crate::base::diagnostic::Diagnostic;
use crate::base::display::spelled_out;
use crate::plot::Picture;

const TEMPLATES: &[(&str, &str)] = &[
    ("base.html", include_str!("templates/base.html")),
    ("family.html", include_str!("templates/family.html")),
    ("load.html", include_str!("templates/load.html")),
    ("parts.html", include_str!("templates/parts.html")),
    ("style.css", include_str!("templates/style.css")),
    ("page.js", include_str!("templates/page.js")),
    ("certificate.html", include_str!("templates/certificate.html")),
    ("comparison.html", include_str!("templates/comparison.html")),
    ("trace.html", include_str!("templates/trace.html")),
    ("trace.js", include_str!("templates/trace.js")),
    ("usage.html", include_str!("templates/usage.html")),
];

/// A report, and the files that go beside it.
#[derive(Debug, Default)]
pub struct Page {
    pub html: String,
    pub files: Vec<(String, Vec<u8>)>,
}

impl Page {
    pub(super) fn render(&mut self, template: &str, context: &impl Serialize) -> Result<(), Diagnostic> {
        let html = fill(template, context)
            .map_err(|error| Diagnostic::general(format!("cannot lay out the report: {error:#}")))?;
        self.html = spelled_out(&html).into_owned();
        Ok(())
    }

    /// Keeps a picture as a file too, and gives its markup.
    pub(super) fn picture(&mut self, name: &str, picture: &Picture) -> String {
        self.add_file(format!("{name}.svg"), picture.svg());
        picture.svg().into()
    }

    pub fn add_file(&mut self, name: impl Into<String>, content: impl Into<Vec<u8>>) {
        self.files.push((name.into(), content.into()));
    }
}

fn fill(template: &str, context: &impl Serialize) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    for (name, source) in TEMPLATES {
        environment.add_template(name, source)?;
    }
    environment.get_template(template)?.render(Serde(context))
}
