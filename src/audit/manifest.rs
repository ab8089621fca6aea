//! The SHA-256 of each file of evidence, in the form that `sha256sum -c` checks.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use sha2::{Digest, Sha256};

use super::fault::{Fault, FaultKind};
use super::names::is_inner;

pub const NAME: &str = "SHA256SUMS";

/// Each file's hash in lower-case hexadecimal, by its name.
pub type Hashes = BTreeMap<String, String>;

/// Copies all of `input`, and gives its hash and its length.
pub fn copy_and_hash(mut input: impl Read, mut out: impl Write) -> io::Result<(String, u64)> {
    let (mut hasher, mut length) = (Sha256::new(), 0);
    let mut buffer = vec![0; 1 << 16];
    loop {
        match input.read(&mut buffer) {
            Ok(0) => return Ok((hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect(), length)),
            Ok(read) => {
                hasher.update(&buffer[..read]);
                out.write_all(&buffer[..read])?;
                length += read as u64;
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

/// A hash as people may have copied it, in the form that is compared.
pub fn parse_hash(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let is_hash = text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash { Ok(text.to_ascii_lowercase()) } else { Err("a SHA-256 has 64 hexadecimal digits") }
}

pub fn text(hashes: &Hashes) -> String {
    hashes.iter().map(|(name, hash)| format!("{hash}  {name}\n")).collect()
}

/// Reads a manifest, or tells what is wrong with it.
pub fn parse(text: &str) -> Result<Hashes, Fault> {
    let mut hashes = Hashes::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let damaged = |why: &str| Fault::new(NAME, FaultKind::Changed, format!("has changed: line {number} {why}"));
        let (name, hash) = parse_line(line).ok_or_else(|| damaged("is not a hash and a name within the archive"))?;
        if hashes.insert(name.into(), hash).is_some() {
            return Err(damaged("names a file for the second time"));
        }
    }
    Ok(hashes)
}

fn parse_line(line: &str) -> Option<(&str, String)> {
    let (hash, rest) = line.split_once(' ')?;
    // A star marks a file that was read as binary.
    let name = rest.strip_prefix([' ', '*'])?;
    let name = name.strip_prefix("./").unwrap_or(name);
    Some((name, parse_hash(hash).ok().filter(|_| is_inner(name))?))
}

/// The files that are not as a manifest lists them, in the order of their names.
pub fn faults(listed: &Hashes, found: &Hashes) -> Vec<Fault> {
    let mut faults = Vec::new();
    for (name, hash) in listed {
        match found.get(name) {
            None => faults.push(Fault::new(name, FaultKind::Missing, "is missing")),
            Some(now) if now != hash => faults.push(Fault::new(name, FaultKind::Changed, "has changed")),
            Some(_) => {}
        }
    }
    let added = found.keys().filter(|name| *name != NAME && !listed.contains_key(*name));
    faults.extend(added.map(|name| Fault::new(name, FaultKind::Added, "was added")));
    faults.sort_by(|a, b| a.file.cmp(&b.file));
    faults
}
