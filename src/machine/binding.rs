//! What a model is bound to, and the product and the profiles that this names.

use num_traits::Zero;

use super::BoundProfile;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::base::number::Number;
use crate::model::{Family, Model, Product, VariableId};
use crate::syntax::name_key;

/// What a model is bound to.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    /// Without one, each use draws from the population.
    pub profile: Option<String>,
    /// A name, or a list of variants.
    pub product: Option<String>,
    /// Makes the branches of every choice equally likely.
    pub uniform: bool,
    /// One use is then one execution of this workload, after its set-up.
    pub workload: Option<usize>,
    /// Marks every [`super::Point`], at the cost of more states.
    pub traced: bool,
    /// Marks this variable's value before each step, also at the cost of more states.
    pub watched: Option<VariableId>,
    /// Leaves out the data that is only stored and shown, and in the chain the order of a collection's objects.
    /// The figures and errors stay, but not the scenarios.
    pub sliced: bool,
    /// Keeps in a state whether each carried variable has a value, to find one that is read before it has.
    pub keeps_presence: bool,
    /// Marks how far each step's time spreads over concrete values, in the place of its mean.
    pub spreads: bool,
}

impl Binding {
    /// The same, for whoever needs figures or errors, and no scenarios.
    pub fn for_figures(&self) -> Binding {
        Binding { sliced: true, ..self.clone() }
    }

    /// The same, for this product.
    pub fn of(&self, family: &Family, product: &Product) -> Binding {
        // A comma keeps a list of one variant from being taken for a product of that name.
        let mistaken = product.span.is_none() && family.products.iter().any(|named| named.name == product.name);
        Binding { product: Some(format!("{}{}", product.name, if mistaken { "," } else { "" })), ..self.clone() }
    }

    pub(super) fn chosen_product(&self, model: &Model) -> Result<Product, Vec<Diagnostic>> {
        match (&self.product, model.family.variations.first()) {
            (Some(wanted), _) => model.family.product(wanted),
            (None, None) => Ok(Product::default()),
            (None, Some(first)) => {
                let error = Diagnostic::error(first.span, "this model is a product line, and this needs one product");
                Err(vec![error.help(model.family.advice())])
            }
        }
    }

    pub(super) fn bound_profiles(
        &self,
        model: &Model,
        product: &Product,
    ) -> Result<Vec<BoundProfile>, Vec<Diagnostic>> {
        let mut bound_profiles = Vec::new();
        for (profile, share) in self.population(model).map_err(|error| vec![error])? {
            match (BoundProfile::new(model, profile, share, product, self.uniform), profile) {
                (Ok(bound_profile), _) => bound_profiles.push(bound_profile),
                (Err(errors), None) => return Err(errors),
                (Err(errors), Some(profile)) => {
                    let name = &model.profiles[profile].name;
                    return Err(errors.into_iter().map(|error| error.context("profile", name)).collect());
                }
            }
        }
        Ok(bound_profiles)
    }

    /// The profiles that a use may draw, each with its share. Where there are none, it is the model as written.
    fn population(&self, model: &Model) -> Result<Vec<(Option<usize>, Number)>, Diagnostic> {
        if let Some(name) = &self.profile {
            return Ok(vec![(Some(model.profile(name)?), 1.into())]);
        }
        let mut population = Vec::new();
        for (id, profile) in model.profiles.iter().enumerate() {
            if let Some(share) = profile.share
                && !share.is_zero()
            {
                population.push((Some(id), share));
            }
        }
        if population.is_empty() {
            population.push((None, 1.into()));
        }
        Ok(population)
    }
}

impl Model {
    pub fn profile(&self, name: &str) -> Result<usize, Diagnostic> {
        self.profiles.iter().position(|profile| name_key(&profile.name) == name_key(name)).ok_or_else(|| {
            let names = || self.profiles.iter().map(|profile| profile.name.as_str());
            let advice = match self.profiles.len() {
                0 => "this model has no profiles".into(),
                _ => format!("the model has {}", list(names().map(|name| format!("`{name}`")), "and")),
            };
            Diagnostic::general(format!("there is no profile `{name}`")).suggest(name, names(), advice)
        })
    }
}
