//! Bindings: what each step of a model is in HTTP. `docs/reference/http-bindings.md` has the format.
//!
//! Nothing here sends a request. `run` does that, `load` writes scripts that do, and `learn` reads logs of them.

mod bindings;
mod bound;
mod conditions;
mod draft;
mod keys;
mod openapi;
mod pick;
mod proposal;
mod response;
mod schemas;
mod succession;
mod template;

pub use bindings::{Basic, Binding, Bindings, Credentials, Document};
pub use bound::{Bound, is_safe};
pub use conditions::Difference;
pub use draft::{Drafted, draft};
pub use openapi::OpenApi;
pub use pick::{Pick, Place, Take};
pub use response::Response;
pub use schemas::Schemas;
pub use template::{DATE, Values, as_text, escape, fill, fill_json, fill_target, form_of};
