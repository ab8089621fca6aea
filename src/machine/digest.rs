//! The digest: which model, bound how, a suite or a result is about.

use super::Machine;
use crate::fingerprint::fingerprint;

impl Machine {
    /// Hashes the checked model, without comments, layout or positions, with the profile, product and settings.
    pub fn digest(&self) -> String {
        fingerprint(&(&*self.model, self.profile_name(), &self.product.has, self.binding.uniform), 16)
    }
}
