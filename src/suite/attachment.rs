//! What an adapter keeps of a test that did not pass, for whoever mends the fault.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::display::{count, is_disruptive, spell_out};

/// Of one test.
const MOST_FILES: usize = 16;
const MOST_ATTACHED_BYTES: usize = 10_000_000;
/// The characters of a name, and of a reason for leaving one out, that are kept.
const NAME: usize = 100;
const REASON: usize = 400;
/// The attachment that tells of those that are not there.
const LEFT_OUT: &str = "left-out.txt";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    /// A file's name. It comes from outside, and may be no safe one.
    pub name: String,
    #[serde(serialize_with = "encode", deserialize_with = "decode")]
    pub content: Vec<u8>,
}

fn encode<S: Serializer>(content: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(&STANDARD.encode(content))
}

fn decode<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
    STANDARD.decode(String::deserialize(input)?).map_err(serde::de::Error::custom)
}

/// Those of one test, within the limits. The latest are nearest to the failure, so the earliest make room.
#[derive(Default)]
pub struct Attachments {
    kept: Vec<Attachment>,
    left_out: Vec<String>,
}

impl Attachments {
    /// It takes the place of any that has its name.
    pub fn add(&mut self, Attachment { name, content }: Attachment) {
        let name: String = name.chars().take(NAME).collect();
        if name == LEFT_OUT {
            for line in String::from_utf8_lossy(&content).lines().take(MOST_FILES) {
                self.leave_out(line);
            }
            return;
        }
        self.kept.retain(|earlier| earlier.name != name);
        let limit = || format!("a test keeps {MOST_FILES} files and {} bytes", count(MOST_ATTACHED_BYTES as u64));
        if content.len() > MOST_ATTACHED_BYTES {
            return self.leave_out(&format!("{name}: it has {} bytes, and {}", count(content.len() as u64), limit()));
        }
        self.kept.push(Attachment { name, content });
        while self.kept.len() > MOST_FILES || Attachment::size(&self.kept) > MOST_ATTACHED_BYTES {
            let earliest = self.kept.remove(0);
            self.leave_out(&format!("{}: {}", earliest.name, limit()));
        }
    }

    /// Notes why something is not there.
    pub fn leave_out(&mut self, reason: &str) {
        if self.left_out.len() < MOST_FILES {
            self.left_out.push(spell_out(&reason.chars().take(REASON).collect::<String>(), is_disruptive).into());
        }
    }

    pub fn into_vec(mut self) -> Vec<Attachment> {
        if !self.left_out.is_empty() {
            self.kept.push(Attachment { name: LEFT_OUT.into(), content: (self.left_out.join("\n") + "\n").into() });
        }
        self.kept
    }
}

impl Attachment {
    /// The bytes of all these.
    pub fn size(all: &[Attachment]) -> usize {
        all.iter().map(|attachment| attachment.content.len()).sum()
    }

    /// As many of these as one test may keep.
    pub fn within_limits(all: Vec<Attachment>) -> Vec<Attachment> {
        let mut bounded = Attachments::default();
        for attachment in all {
            bounded.add(attachment);
        }
        bounded.into_vec()
    }
}
