//! `products`: counts the products of a product line, and chooses some to test.

use std::path::PathBuf;

use serde::Serialize;

use super::options::ModelOptions;
use super::{Error, Host, Outcome, with_threads};
use crate::family::Space;
use crate::report::Text;
use crate::report::variability::{self, LineSummary, NamedProduct};
use crate::study::Study;

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file
    pub model: PathBuf,
    /// Add a small set of products that covers every valid pair of variants
    #[arg(long)]
    pub pairwise: bool,
    #[command(flatten)]
    pub options: ModelOptions,
}

#[derive(Serialize)]
pub struct Answer {
    #[serde(flatten)]
    pub line: LineSummary,
    /// The one that was asked for, which is valid.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub product: Option<NamedProduct>,
    #[serde(flatten)]
    pub pairwise: Option<PairwiseSet>,
}

#[derive(Serialize)]
pub struct PairwiseSet {
    pub pairs: usize,
    /// The variants of each.
    #[serde(rename = "pairwise")]
    pub products: Vec<Vec<String>>,
}

pub fn products(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let study = request.options.study(&request.model, host)?;
        let space = valid_products(&study)?;
        let family = &study.model.family;
        if let Some(name) = &request.options.profile {
            study.model.profile(name)?;
        }
        let mut answer = Answer { line: LineSummary::new(&study.model.name, &space), product: None, pairwise: None };
        if let Some(name) = &request.options.product {
            let product = family.product(name).map_err(|errors| study.reject(errors))?;
            answer.product = Some(NamedProduct::new(family, &product));
        }
        if request.pairwise {
            let set = space.pairwise(&[], &request.options.job(host))?;
            let products = set.products.iter().map(|product| variability::variants(family, product)).collect();
            answer.pairwise = Some(PairwiseSet { pairs: set.pairs, products });
        }
        Ok(answer)
    })
}

pub(super) fn require_product_line(study: &Study) -> Result<(), Error> {
    if study.model.family.variations.is_empty() {
        let message = format!("`{}` is no product line", study.model.name);
        return Err(Error::with_help(message, "declare what varies, as in `variation Payment: cash, card`"));
    }
    Ok(())
}

/// Those of a model that must be a product line.
pub(super) fn valid_products(study: &Study) -> Result<Space<'_>, Error> {
    require_product_line(study)?;
    Ok(Space::new(&study.model.family).map_err(|error| study.reject(error))?)
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let mut text = Text::default();
        text.say(format!("{} has {}.", self.line.model, self.line.size()));
        for sentence in self.line.findings() {
            text.say(sentence);
        }
        if let Some(product) = &self.product {
            text.say(format!("`{}` is a valid product.", product.name));
        }
        text.tables(self.line.tables());
        if let Some(set) = &self.pairwise {
            text.table(variability::pairwise(&set.products, set.pairs));
        }
        text
    }
}
