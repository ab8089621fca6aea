//! The folder of failure reports beside a run's results. Its index lists its files, so the old ones go and the user's stay.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::base::files::{self, Folder};

const INDEX: &str = "index.json";
const FORMAT: &str = "usecast-failures";
/// No file of the folder is written so large.
const LARGEST: u64 = 200_000_000;

pub struct FailureFolder {
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Index<T> {
    format: String,
    /// What stays the same when the run is resumed.
    run: String,
    /// The hash of the results, as they were when this was written.
    results: String,
    failures: Vec<T>,
    /// The hash of each other file as it was written, by its name.
    files: BTreeMap<String, String>,
}

/// What was found of the user's own, and is kept.
#[derive(Default)]
pub struct Spared {
    /// The files that were changed after they had been written.
    pub changed: Vec<String>,
    /// The old and the new name of each file whose name was needed.
    pub moved: Vec<(String, String)>,
}

impl FailureFolder {
    /// `results.failures` for `results.jsonl`, packed or not.
    pub fn beside(results: &Path) -> FailureFolder {
        let plain = if files::is_packed(results) { results.with_extension("") } else { results.into() };
        let mut name =
            if files::has_extension(&plain, "jsonl") { plain.with_extension("") } else { plain }.into_os_string();
        name.push(".failures");
        FailureFolder { path: name.into() }
    }

    /// The failures that it tells of, if it is about these very results.
    pub fn of_results<T: DeserializeOwned>(&self, results: &Path) -> Vec<T> {
        self.current(results).map_or(vec![], |index| index.failures)
    }

    /// Whether it has an index that is damaged, or about other results.
    pub fn is_stale(&self, results: &Path) -> bool {
        self.ordinary(INDEX).is_some() && self.current::<IgnoredAny>(results).is_none()
    }

    /// The files that the pages on these results can be made again from. The pages themselves name the user's paths.
    pub fn sources(&self, results: &Path) -> Vec<String> {
        let Some(index) = self.current::<IgnoredAny>(results) else { return vec![] };
        let names = index.files.into_keys().filter(|name| !name.ends_with(".md")).chain([INDEX.into()]);
        names.filter(|name| self.ordinary(name).is_some()).collect()
    }

    /// The failures of an earlier part of this run, and a function that reads those files which are as they were written.
    pub fn of_run<T: DeserializeOwned>(&self, run: &str) -> (Vec<T>, impl Fn(&str) -> Option<Vec<u8>>) {
        let index = self.index::<T>().filter(|index| index.run == run);
        let (failures, hashes) = index.map(|index| (index.failures, index.files)).unwrap_or_default();
        (failures, move |name: &str| self.read(name).filter(|content| hashes.get(name) == Some(&hash(content))))
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        fs::read(self.ordinary(name)?).ok()
    }

    /// Removes what a run has written here, but for `inputs`.
    pub fn clear(&self, inputs: &[PathBuf]) -> io::Result<Spared> {
        let mut spared = Spared::default();
        let Some(index) = self.index::<IgnoredAny>() else { return Ok(spared) };
        let inputs: Vec<PathBuf> = inputs.iter().map(|input| files::identity(input)).collect();
        for (name, written) in index.files {
            let path = self.path.join(&name);
            match self.read(&name) {
                Some(content) if hash(&content) != written => spared.changed.push(name),
                Some(_) if !inputs.contains(&files::identity(&path)) => fs::remove_file(path)?,
                _ => {}
            }
        }
        fs::remove_file(self.path.join(INDEX))?;
        // It stays if anything is left in it.
        let _ = fs::remove_dir(&self.path);
        Ok(spared)
    }

    /// Puts these files in the place of the old ones.
    pub fn replace<T: Serialize>(
        &self,
        (run, results): (&str, &Path),
        failures: Vec<T>,
        mut new_files: Vec<(String, Vec<u8>)>,
        inputs: &[PathBuf],
    ) -> io::Result<Spared> {
        let files = new_files.iter().map(|(name, content)| (name.clone(), hash(content))).collect();
        let index = Index { format: FORMAT.into(), run: run.into(), results: hash_of_lines(results)?, failures, files };
        new_files.push((INDEX.into(), serde_json::to_vec(&index)?));
        let staged = Folder::create(&self.path)?;
        for (name, content) in &new_files {
            fs::write(staged.path().join(name), content)?;
        }
        let mut spared = self.clear(inputs)?;
        for (name, content) in &new_files {
            let is_taken = |name: &str| self.path.join(name).symlink_metadata().is_ok();
            if is_taken(name) && self.read(name).as_ref() != Some(content) {
                let free = (1..).map(|number| format!("kept-{number}-{name}")).find(|kept| !is_taken(kept));
                let kept = free.ok_or(io::ErrorKind::AlreadyExists)?;
                fs::rename(self.path.join(name), self.path.join(&kept))?;
                spared.changed.retain(|changed| changed != name);
                spared.moved.push((name.clone(), kept));
            }
        }
        staged.commit()?;
        Ok(spared)
    }

    fn index<T: DeserializeOwned>(&self) -> Option<Index<T>> {
        serde_json::from_slice::<Index<T>>(&self.read(INDEX)?).ok().filter(|index| index.format == FORMAT)
    }

    fn current<T: DeserializeOwned>(&self, results: &Path) -> Option<Index<T>> {
        self.index().filter(|index| hash_of_lines(results).is_ok_and(|now| now == index.results))
    }

    /// The index may come from anyone, so no name or link leads out of the folder.
    fn ordinary(&self, name: &str) -> Option<PathBuf> {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        let path = Some(self.path.join(name)).filter(|_| is_plain)?;
        path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() <= LARGEST).then_some(path)
    }
}

fn hash(content: &[u8]) -> String {
    format!("{:016x}", xxh3_64(content))
}

/// It survives packing, and other line endings.
fn hash_of_lines(path: &Path) -> io::Result<String> {
    let mut hasher = Xxh3::new();
    for line in files::open_text(path)?.split(b'\n') {
        hasher.update(line?.trim_ascii());
    }
    Ok(format!("{:016x}", hasher.digest()))
}
