//! An XMI file that grows in three places at once, and the profiles that lie beside it.
//!
//! A test adds to the test context, to the model's dependencies and to the stereotype applications.
//! The last two come later in the file, so they wait in temporary files.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use super::profile::Profile;
use super::uml::{self, ANNOTATION, NAMESPACES};
use crate::emit::xml::{Attributes, Xml};
use crate::emit::{EmitError, Output, wording};
use crate::suite::Header;

/// The identifier of the test context.
pub(super) const CONTEXT: &str = "context";

/// What waits to be written.
pub(super) struct Parts {
    /// The model, and from [`Parts::begin_context`] on, its test context.
    pub body: Xml,
    dependencies: Xml,
    applications: Xml,
}

impl Parts {
    /// Applies a stereotype, named with its profile's prefix, to the element `id` of the metaclass `base`.
    pub(super) fn apply(&mut self, stereotype: &str, base: &str, id: &str, tags: &Attributes) {
        let own = [("xmi:id", &*format!("{id}.{}", stereotype.replace(':', "."))), (&format!("base_{base}"), id)];
        self.applications.leaf(stereotype, &[&own, tags].concat());
    }

    /// A dependency with a stereotype.
    pub(super) fn depend(&mut self, stereotype: &str, name: &str, client: &str, supplier: &str) {
        let id = format!("{client}-{supplier}");
        let ends = [("client", client), ("supplier", supplier)];
        self.dependencies.element("packagedElement", "Dependency", &id, name, &ends);
        self.apply(stereotype, "Dependency", &id, &[]);
    }

    /// Opens the test context, which stays open until the document ends.
    pub(super) fn begin_context(&mut self, header: &Header) {
        self.body.begin_packaged("Class", CONTEXT, &format!("{} test context", header.model.name));
        self.apply("utp:TestContext", "StructuredClassifier", CONTEXT, &[("base_BehavioredClassifier", CONTEXT)]);
    }
}

pub(super) struct Document {
    pub parts: Parts,
    out: Output,
    dependencies: Spool,
    applications: Spool,
    /// Each with its file, if the model has a folder.
    profiles: Vec<(&'static Profile, Option<Output>)>,
}

impl Document {
    /// Starts a model that is named for the usage model and for what it `holds`.
    pub(super) fn open(
        header: &Header,
        holds: &str,
        out: Output,
        profiles: &[&'static Profile],
    ) -> Result<Self, EmitError> {
        if let Some(path) = out.path()
            && profiles.iter().any(|profile| path.ends_with(profile.file_name()))
        {
            let reason = "the profile that goes beside it has this name; choose another".into();
            return Err(EmitError::Refused { path: path.into(), reason });
        }
        let mut files = Vec::new();
        for &profile in profiles {
            files.push((profile, out.beside(&profile.file_name(), &profile.to_xmi())?));
        }
        let prefixes: Vec<_> = profiles.iter().map(|profile| format!("xmlns:{}", profile.name)).collect();
        // Without the location, Eclipse loads the file and silently applies no stereotype.
        let locations: Vec<_> =
            profiles.iter().flat_map(|profile| [profile.uri.into(), profile.definition()]).collect();
        let locations = locations.join(" ");
        let mut root = NAMESPACES.to_vec();
        root.extend(prefixes.iter().zip(profiles).map(|(prefix, profile)| (prefix.as_str(), profile.uri)));
        root.push(("xsi:schemaLocation", &locations));

        let mut body = Xml::document();
        body.open("xmi:XMI", &root);
        body.open("uml:Model", &[("xmi:id", "model"), ("name", &format!("{} {holds}", header.model.name))]);
        let origin = format!("{}. Model digest {}, {}.", wording::provenance(header), header.model.digest, header.tool);
        uml::comment(&mut body, "origin", &origin);
        let parts = Parts { body, dependencies: Xml::at_depth(2), applications: Xml::at_depth(1) };
        Ok(Self { parts, out, dependencies: Spool::new()?, applications: Spool::new()?, profiles: files })
    }

    pub(super) fn flush(&mut self) -> Result<(), EmitError> {
        self.out.put(self.parts.body.take())?;
        self.dependencies.put(&mut self.parts.dependencies)?;
        self.applications.put(&mut self.parts.applications)
    }

    pub(super) fn finish(mut self, tests: u64) -> Result<Vec<String>, EmitError> {
        // The test context ends here, and the model after its profiles are applied.
        self.parts.body.close();
        self.flush()?;
        self.dependencies.drain(&mut self.out)?;
        let body = &mut self.parts.body;
        for (profile, _) in &self.profiles {
            body.open("profileApplication", &[("xmi:id", &format!("{}.application", profile.name))]);
            body.open("eAnnotations", &[("xmi:id", &format!("{}.definition", profile.name)), ("source", ANNOTATION)]);
            body.leaf("references", &[("xmi:type", "ecore:EPackage"), ("href", &profile.definition())]).close();
            body.leaf("appliedProfile", &[("href", &format!("{}#{}", profile.file_name(), profile.name))]).close();
        }
        self.out.put(body.close().take())?;
        self.applications.drain(&mut self.out)?;
        self.out.put(body.close().take())?;

        let mut remarks = Vec::new();
        for (profile, out) in self.profiles {
            let name = profile.file_name();
            let Some(out) = out else {
                remarks.push(format!("the profile {name} is missing; `-o FILE.uml` writes it beside the model"));
                continue;
            };
            if let Some(path) = out.path() {
                remarks.push(format!("wrote the profile {}; keep the two together", path.display()));
            }
            out.finish(0)?;
        }
        Ok([self.out.finish(tests)?, remarks].concat())
    }
}

/// A later section of the file.
struct Spool(BufWriter<File>);

impl Spool {
    fn new() -> Result<Self, EmitError> {
        Ok(Self(BufWriter::new(tempfile::tempfile().map_err(Self::failure)?)))
    }

    fn failure(cause: io::Error) -> EmitError {
        EmitError::File { path: std::env::temp_dir(), cause }
    }

    fn put(&mut self, xml: &mut Xml) -> Result<(), EmitError> {
        self.0.write_all(xml.take().as_bytes()).map_err(Self::failure)
    }

    fn drain(&mut self, out: &mut Output) -> Result<(), EmitError> {
        self.0.rewind().map_err(Self::failure)?;
        out.with(|out| io::copy(self.0.get_mut(), out))?;
        Ok(())
    }
}
