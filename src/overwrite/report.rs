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
    let failed =
        |error| Diagnostic::general(format!("cannot write `{}`: {}", target.display(), files::explain(&error)));
    let (new, old) = (entries(staged.path()).map_err(failed)?, entries(target).unwrap_or_default());
    let listed = listed(&target.join(INDEX));
    let is_listed = |name: &String| listed.as_ref().and_then(|listed| listed.get(name));
    // A page with no list was written before there were lists, and its files can only be told by their names.
    let is_unlisted_report = listed.is_none() && is_page(&target.join(INDEX));
    let inputs: Vec<PathBuf> = inputs.iter().filter_map(|input| input.canonicalize().ok()).collect();
    let mut stale = Vec::new();
    for (name, path) in &old {
        let is_as_written = is_listed(name).is_some_and(|written| hash(path).is_ok_and(|now| now == *written));
        let is_input = path.canonicalize().is_ok_and(|path| inputs.contains(&path));
        let Some(successor) = new.get(name) else {
            stale.extend(Some(path).filter(|_| is_as_written && !is_input));
            continue;
        };
        if is_input {
            return Err(input_refusal(path));
        }
        if is_as_written || hash(path).ok() == Some(hash(successor).map_err(failed)?) {
            continue;
        }
        if !(is_unlisted_report && name.ends_with(".json")) {
            overwrite.check(path, Successor::Other)?;
        }
        if !(overwrite.allowed || is_unlisted_report || is_listed(name).is_some() || name.ends_with(".html")) {
            return Err(Kept { path: path.clone(), holds: "was not written by a report" }.into());
        }
    }
    write_list(&new).and_then(|()| staged.commit()).map_err(failed)?;
    stale.into_iter().try_for_each(fs::remove_file).map_err(failed)
}

/// The files of a folder, by their names as a list has them.
fn entries(folder: &Path) -> io::Result<BTreeMap<String, PathBuf>> {
    let mut entries = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.path().is_file() {
            entries
                .insert(utf8_percent_encode(&entry.file_name().to_string_lossy(), ESCAPED).to_string(), entry.path());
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

fn listed(page: &Path) -> Option<BTreeMap<String, String>> {
    let text = files::read_text(page).ok()?;
    let pairs = text.lines().next_back()?.strip_prefix(LIST)?.split(' ').filter_map(|pair| pair.split_once('='));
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
