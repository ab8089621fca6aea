//! The page of `usecast edit`, and its server. It only carries requests: [`crate::ide`] answers them.

mod server;

pub use server::Editor;
