//! A report in the place of an earlier one. Its page lists its files, so the old ones go and the user's stay.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex_lite::Regex;

use super::{Kept, Overwrite, Successor, contents, input_refusal};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::{self, Folder};

/// The page of a report.
pub const INDEX: &str = "index.html";
/// What begins the page's last line, which has `name=hash` for each other file.
const LIST: &str = "<!-- The files of this report:";
/// No name can then end the comment, or be taken for two.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-');

/// Puts the report that is `staged` into `target`, and removes what is left of an earlier one, but for `inputs`.
pub fn replace_report(
    staged: Folder,
    target: &Path,
    inputs: &[PathBuf],
    overwrite: Overwrite,
) -> Result<(), Diagnostic> {
    let failed = |error| files::unwritable(target, &error);
    let new_files = entries(staged.path()).map_err(failed)?;
    let old_files = entries(target).unwrap_or_default();
    let earlier = EarlierReport::read(&target.join(INDEX));
    let inputs: Vec<PathBuf> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut stale = Vec::new();
    for (name, path) in &old_files {
        let is_as_written = earlier.is_as_written(name, path);
        let is_input = path.canonicalize().is_ok_and(|path| inputs.contains(&path));
        let Some(successor) = new_files.get(name) else {
            if is_as_written && !is_input {
                stale.push(path);
            }
            continue;
        };
        if is_input {
            return Err(input_refusal(path));
        }
        let is_nothing_lost = is_as_written || hash(path).ok() == Some(hash(successor).map_err(failed)?);
        if !is_nothing_lost {
            earlier.check_replacement(name, path, overwrite)?;
        }
    }
    write_list(&new_files).map_err(failed)?;
    staged.commit().map_err(failed)?;
    for path in stale {
        fs::remove_file(path).map_err(failed)?;
    }
    Ok(())
}

/// What the page in the target folder says of the files beside it.
enum EarlierReport {
    None,
    /// The hash of each file as it was written, by its name.
    Listed(BTreeMap<String, String>),
    /// Its page was written before there were lists, so its files can only be told by their names.
    Unlisted,
}

impl EarlierReport {
    fn read(page: &Path) -> EarlierReport {
        match read_list(page) {
            Some(hashes) => EarlierReport::Listed(hashes),
            None if is_page(page) => EarlierReport::Unlisted,
            None => EarlierReport::None,
        }
    }

    fn listed_hash(&self, name: &str) -> Option<&String> {
        match self {
            EarlierReport::Listed(hashes) => hashes.get(name),
            EarlierReport::None | EarlierReport::Unlisted => None,
        }
    }

    fn is_as_written(&self, name: &str, path: &Path) -> bool {
        self.listed_hash(name).is_some_and(|written| hash(path).is_ok_and(|now| now == *written))
    }

    /// A file may go only if it can be made again, and may have been written by a report.
    fn check_replacement(&self, name: &str, path: &Path, overwrite: Overwrite) -> Result<(), Kept> {
        let is_unlisted = matches!(self, EarlierReport::Unlisted);
        // A report's JSON has no signature to be known by.
        if is_unlisted && name.ends_with(".json") {
            return Ok(());
        }
        overwrite.check(path, Successor::Other)?;
        let is_from_report = is_unlisted || self.listed_hash(name).is_some() || name.ends_with(".html");
        if overwrite.allowed || is_from_report {
            return Ok(());
        }
        Err(Kept { path: path.into(), holds: "was not written by a report" })
    }
}

/// The files of a folder, by their names as a list has them.
fn entries(folder: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    let mut entries = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.path().is_file() {
            let name = utf8_percent_encode(&entry.file_name().to_string_lossy(), ESCAPED).to_string();
            entries.insert(name, entry.path());
        }
    }
    Ok(entries)
}

fn hash(path: &Path) -> io::Result<String> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    io::copy(&mut File::open(path)?, &mut hasher)?;
    Ok(format!("{:016x}", hasher.digest()))
}

fn is_page(path: &Path) -> bool {
    Regex::new(contents::PAGE).is_ok_and(|page| page.is_match(&contents::opening(path)))
}

fn read_list(page: &Path) -> Option<BTreeMap<String, String>> {
    let text = files::read_text(page).ok()?;
    let list = text.lines().next_back()?.strip_prefix(LIST)?;
    let pairs = list.split(' ').filter_map(|pair| pair.split_once('='));
    Some(pairs.map(|(name, hash)| (name.into(), hash.into())).collect())
}

fn write_list(files: &BTreeMap<String, PathBuf>) -> io::Result<()> {
    let mut list = format!("\n{LIST}");
    for (name, path) in files.iter().filter(|(name, _)| *name != INDEX) {
        list += &format!(" {name}={}", hash(path)?);
    }
    let page = files.get(INDEX).ok_or(io::ErrorKind::NotFound)?;
    writeln!(File::options().append(true).open(page)?, "{list} -->")
}
