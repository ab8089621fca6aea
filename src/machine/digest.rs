//! The digest: which model, bound how, a suite or a result is about.

use super::Machine;
use crate::base::fingerprint::fingerprint;
use crate::model::Model;

impl Machine {
    /// Hashes the checked model, without comments, layout or positions, with the profile, product and settings.
    pub fn digest(&self) -> String {
        self.digest_of(&self.model)
    }

    /// What it was when the model had this name.
    pub fn digest_as(&self, name: &str) -> String {
        self.digest_of(&Model { name: name.into(), ..(*self.model).clone() })
    }

    fn digest_of(&self, model: &Model) -> String {
        fingerprint(&(model, self.profile_name(), &self.product.has, self.binding.uniform), 16)
    }
}
