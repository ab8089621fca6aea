//! `usecast products`.

use std::path::PathBuf;

use serde_json::json;

use super::console::{Console, Failure};
use super::options::ModelOptions;
use super::{Outcome, Status};
use crate::base::display::counted;
use crate::family::Space;
use crate::report::{Cell, Table, variability};
use crate::study::Study;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  usecast products lottery.usage --pairwise\n  usecast products lottery.usage --product keno,web,card"
)]
pub struct Args {
    /// The .usage file
    model: PathBuf,
    /// Add a small set of products that covers every valid pair of variants
    #[arg(long)]
    pairwise: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
}

/// The valid products of a model that must be a product line.
pub fn space(study: &Study) -> Result<Space<'_>, Failure> {
    super::family::require_line(study)?;
    Ok(Space::new(&study.model.family).map_err(|error| study.reject([error]))?)
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let study = self.options.study(&self.model)?;
        let (space, family) = (space(&study)?, &study.model.family);
        self.options.profile.iter().try_for_each(|name| study.model.profile(name).map(drop))?;
        let asked = self.options.product.as_ref().map(|name| family.product(name)).transpose();
        let asked = asked.map_err(|errors| study.reject(errors))?;
        let pairwise = self.pairwise.then(|| space.pairwise(&[], &self.options.job(console))).transpose()?;
        let variants = |product| variability::variants(family, product);
        if self.json {
            let mut document = variability::census(&study.model.name, &space);
            if let Some(product) = &asked {
                document["product"] = json!({"name": product.name, "variants": variants(product)});
            }
            if let Some(set) = &pairwise {
                (document["pairs"], document["pairwise"]) =
                    (json!(set.pairs), set.products.iter().map(variants).collect());
            }
            return console.json(&document).map(|()| Status::Done);
        }
        console.say(format!("{} has {}.", study.model.name, variability::size(&space)))?;
        variability::findings(&space).iter().try_for_each(|sentence| console.say(sentence))?;
        asked.iter().try_for_each(|product| console.say(format!("`{}` is a valid product.", product.name)))?;
        console.table(&variability::variations(family))?;
        let named =
            family.products.iter().map(|product| vec![Cell::from(&product.name), variants(product).join(", ").into()]);
        console.table(&Table::new("Named products", &["Name", "Variants"], named))?;
        if let Some(set) = &pairwise {
            let rows = set.products.iter().zip(1..).map(|(product, number)| {
                vec![Cell::count(number), if product.name.is_empty() { "no variant" } else { &product.name }.into()]
            });
            let title = format!("A pairwise set of {}", counted(set.products.len() as u64, "product"));
            let note = format!(
                "It has all {} that the rules allow, where each of two variants is in or out. `--product` takes a row.",
                counted(set.pairs as u64, "pair")
            );
            console.table(&Table::new(title, &["#", "Variants"], rows).note(note))?;
        }
        Ok(Status::Done)
    }
}
