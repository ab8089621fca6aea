//! The language, through to its chain.
#![no_main]

use std::path::Path;
use usecast::internals::machine::Binding;
use usecast::internals::study::Study;
use usecast::internals::syntax::Document;

libfuzzer_sys::fuzz_target!(|text: &str| {
    usecast_fuzz::on_large_stack(|| match Study::new(Document::alone(Path::new("model.usage"), text.into())) {
        Ok(study) => study.reject(study.check(&Binding::default(), &usecast_fuzz::job()).diagnostics).render(false),
        Err(errors) => errors.render(false),
    });
});
