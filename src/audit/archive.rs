//! Evidence as a zip file. The same files give the same bytes, and unpacking writes only plain files, within a limit.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::manifest::{self, Hashes, copy_and_hash};
use super::names::is_inner;
use crate::base::display::count;
use crate::base::job::Progress;
use crate::base::{files, sheet};

/// The megabytes that an archive may unpack to, unless the user allows more.
pub const MAX_MEGABYTES: u64 = 2000;
pub const MEGABYTE: u64 = 1_000_000;
const MAX_FILES: usize = 100_000;

/// Why an archive is not unpacked.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("it is no zip file, or it is damaged or cut off: {0}")]
    Damaged(#[from] zip::result::ZipError),
    #[error("`{0}` in it is damaged: {1}")]
    DamagedFile(String, String),
    #[error("it holds no `{}`, so it is no evidence of `usecast report --evidence`", manifest::NAME)]
    NoManifest,
    #[error("`{0}` in it is not a plain file with a name of its own within the archive")]
    Unsafe(String),
    #[error("two of its files have one name")]
    Repeats,
    #[error("it holds more than {} files", count(MAX_FILES as u64))]
    TooMany,
    #[error("it unpacks to more than {} MB; --max-size allows more", count(.0 / MEGABYTE))]
    TooLarge(u64),
    #[error("it cannot be unpacked into the temporary folder: {}", files::explain(.0))]
    Io(#[from] io::Error),
}

/// The files of an archive, on the disk.
pub struct Unpacked {
    /// The folder that holds the manifest. Evidence that was zipped again may have a folder around it.
    pub root: PathBuf,
    /// Each is named from there, and one outside it begins with `../`.
    pub hashes: Hashes,
    /// In bytes, as the limit counts them.
    pub size: u64,
}

/// Packs these files of a folder, with no dates.
pub fn write(folder: &Path, names: &[String], out: &File, progress: &Progress) -> io::Result<()> {
    progress.begin("packing files", Some(names.len() as u64));
    let mut zip = ZipWriter::new(BufWriter::new(out));
    for name in names {
        let mut file = File::open(folder.join(name))?;
        // A file that does not shrink grows a little.
        let is_large = file.metadata()?.len() > u64::from(u32::MAX / 2);
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Deflated).large_file(is_large);
        zip.start_file(name, options)?;
        io::copy(&mut file, &mut zip)?;
        progress.advance(1).map_err(|_| io::ErrorKind::Interrupted)?;
    }
    zip.finish()?.flush()
}

/// Unpacks into an empty folder. What is packed within the files counts toward the `limit` too, which is in bytes.
pub fn unpack(input: impl Read + Seek, folder: &Path, limit: u64) -> Result<Unpacked, Refusal> {
    let mut zip = ZipArchive::new(BufReader::new(input))?;
    let entries = entries(&mut zip, limit)?;
    let manifests = entries.iter().filter_map(|(_, name)| name.strip_suffix(manifest::NAME));
    let wrapper =
        manifests.filter(|before| before.is_empty() || before.ends_with('/')).min_by_key(|before| before.len());
    let wrapper = wrapper.ok_or(Refusal::NoManifest)?;
    let mut hashes = Hashes::new();
    let mut left = limit;
    for (index, name) in &entries {
        let damaged = |cause: String| Refusal::DamagedFile(name.clone(), cause);
        let entry = zip.by_index(*index).map_err(|error| damaged(error.to_string()))?;
        let (path, stated) = (folder.join(name), entry.size());
        // An entry may hold more than it states.
        let (hash, length) = match copy_and_hash(entry.take(stated + 1), create(&path, name)?) {
            Err(error) if is_disk_full(&error) => return Err(error.into()),
            copied => copied.map_err(|error| damaged(error.to_string()))?,
        };
        if length != stated {
            return Err(damaged("it has another length than the archive states".into()));
        }
        left = left.checked_sub(length.max(packed_within(&path, left)?)).ok_or(Refusal::TooLarge(limit))?;
        hashes.insert(name.strip_prefix(wrapper).map_or_else(|| format!("../{name}"), String::from), hash);
    }
    Ok(Unpacked { root: folder.join(wrapper.trim_end_matches('/')).components().collect(), hashes, size: limit - left })
}

/// The place and the name of each file. It refuses all that the archive's directory shows to be wrong.
fn entries(zip: &mut ZipArchive<impl Read + Seek>, limit: u64) -> Result<Vec<(usize, String)>, Refusal> {
    if zip.len() > MAX_FILES {
        return Err(Refusal::TooMany);
    }
    // Another reader might show the file that this one passes over.
    if zip.has_duplicate_names() {
        return Err(Refusal::Repeats);
    }
    let mut entries = Vec::new();
    let mut size = 0u64;
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index)?;
        let name = entry.name()?.into_owned();
        if entry.is_dir() {
            continue;
        }
        if entry.is_symlink() || !is_inner(&name) {
            return Err(Refusal::Unsafe(name));
        }
        size = size.checked_add(entry.size()).filter(|size| *size <= limit).ok_or(Refusal::TooLarge(limit))?;
        entries.push((index, name));
    }
    Ok(entries)
}

fn create(path: &Path, name: &str) -> Result<File, Refusal> {
    let created = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(path));
    created.map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists | io::ErrorKind::NotADirectory => Refusal::Unsafe(name.into()),
        _ => error.into(),
    })
}

fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge)
}

/// The bytes that a gzip file or a workbook unpacks to, counted until they pass `most`. Damage is for its reader to tell.
fn packed_within(path: &Path, most: u64) -> io::Result<u64> {
    let length = |input: &mut dyn Read, most: u64| {
        let mut limited = input.take(most + 1);
        let _ = io::copy(&mut limited, &mut io::sink());
        most + 1 - limited.limit()
    };
    if files::is_packed(path) {
        return Ok(length(&mut flate2::read::MultiGzDecoder::new(File::open(path)?), most));
    }
    let mut size = 0;
    if sheet::is_workbook(path)
        && let Ok(mut workbook) = ZipArchive::new(BufReader::new(File::open(path)?))
    {
        for index in 0..workbook.len() {
            if size <= most {
                size += workbook.by_index(index).map_or(0, |mut part| length(&mut part, most - size));
            }
        }
    }
    Ok(size)
}
