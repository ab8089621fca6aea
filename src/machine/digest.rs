//! The digest: which model, bound how, a suite or a result is about.

use sha2::{Digest, Sha256};

use super::Machine;

/// The first `bytes` of a value's hash, in hexadecimal.
pub fn fingerprint(value: &impl serde::Serialize, bytes: usize) -> String {
    // The values hashed here hold no map and no float, so they always serialize.
    let json = serde_json::to_vec(value).unwrap_or_default();
    Sha256::digest(json).iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}

impl Machine {
    /// Hashes the checked model, without comments, layout or positions, with the profile, product and settings.
    pub fn digest(&self) -> String {
        fingerprint(&(&*self.model, self.profile_name(), &self.product.has, self.binding.uniform), 16)
    }
}
