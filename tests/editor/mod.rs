//! The editing tools: `new`, `fmt`, structural edits and the server of `edit`.
//!
//! The page and the language server are tested from outside, by the scripts beside this file.

mod applications;
mod commands;
mod devices;
mod edits;
mod keywords;
mod layout;
mod server;
mod sessions;
mod visit;

use std::path::Path;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use usecast::internals::machine::Binding;
use usecast::internals::study::Study;
use usecast::internals::syntax::Document;

const SHELF: &str = include_str!("shelf.usage");
const WARD: &str = include_str!("ward.usage");

/// The name and the text of each model that the project ships, of one with awkward quoted text, and of a device.
fn models() -> Vec<(String, String)> {
    let folders = ["models", "benches/twins"].map(|folder| Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
    let paths = folders.iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == "usage"));
    let mut models: Vec<_> = paths
        .map(|path| (path.file_stem().unwrap().display().to_string(), std::fs::read_to_string(path).unwrap()))
        .collect();
    models.push(("shelf".into(), SHELF.into()));
    models.push(("ward".into(), WARD.into()));
    models.sort();
    models
}

fn parse(text: &str) -> Document {
    Document::parse(Path::new("model.usage"), text)
}

fn digest(text: &str) -> String {
    let study = Study::parse(text).unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    let product = study.model.family.products.first().map(|product| product.name.clone());
    study.machine(&Binding { product, ..Binding::default() }).unwrap().digest()
}

fn comments(document: &Document) -> Vec<String> {
    let spans = document.files[0].lines.iter().filter_map(|line| line.comment);
    spans.map(|span| document.sources.slice(span).to_string()).collect()
}

fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}
