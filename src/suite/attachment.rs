//! What an adapter keeps of a test that did not pass, for whoever mends the fault.

#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// A file's name. It comes from outside, and may be no safe one.
    pub name: String,
    pub content: Vec<u8>,
}
