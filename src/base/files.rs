//! The one place that reads text files and writes any file. A file is written whole or not at all.

use std::ffi::OsString;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::write::GzEncoder;
use tempfile::{TempDir, TempPath};

use super::diagnostic::Diagnostic;

/// The drafts that exist now, so that an interrupt can remove them.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a file of this name is read and written through gzip.
pub fn is_packed(path: &Path) -> bool {
    has_extension(path, "gz")
}

/// In any letter case.
pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// The extension that tells a file's format, in lower case: `jsonl` for `suite.jsonl.gz`.
pub fn extension(path: &Path) -> Option<String> {
    let name = if is_packed(path) { Path::new(path.file_stem()?) } else { path };
    Some(name.extension()?.to_str()?.to_ascii_lowercase())
}

/// One name for a file however it is reached. A file that does not exist keeps the name that it is given.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

/// When a file was last written, and its length: enough to see that it has changed, without reading it.
#[cfg(any(feature = "editor", feature = "lsp"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp(Option<std::time::SystemTime>, u64);

#[cfg(any(feature = "editor", feature = "lsp"))]
impl Stamp {
    /// A file that does not exist has none.
    pub fn of(path: &Path) -> Option<Stamp> {
        path.metadata().ok().map(|about| Stamp(about.modified().ok(), about.len()))
    }
}

/// Opens a text file: UTF-8, or what its byte-order mark says. One whose name ends in `.gz` is unpacked.
pub fn open_text(path: &Path) -> io::Result<impl BufRead + Send + use<>> {
    let file = File::open(path)?;
    let bytes: Box<dyn io::Read + Send> =
        if is_packed(path) { Box::new(flate2::read::MultiGzDecoder::new(file)) } else { Box::new(file) };
    let decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(BufReader::with_capacity(1 << 16, decoder))
}

/// Reads a whole text file, as [`open_text`] decodes it.
pub fn read_text(path: &Path) -> io::Result<String> {
    io::read_to_string(open_text(path)?)
}

/// Says why a file could not be read or written, without the system's error number.
pub fn explain(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder".into(),
        io::ErrorKind::IsADirectory => "it is a folder, not a file".into(),
        io::ErrorKind::NotADirectory | io::ErrorKind::AlreadyExists => "a file stands where a folder is needed".into(),
        io::ErrorKind::PermissionDenied => "permission is denied".into(),
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "the disk is full".into(),
        io::ErrorKind::FileTooLarge => "it is larger than this system allows a file to be".into(),
        io::ErrorKind::InvalidData if error.get_ref().is_none() => "it is not UTF-8 text; save it as UTF-8".into(),
        _ => error.to_string(),
    }
}

pub fn unreadable(path: &Path, cause: impl Display) -> Diagnostic {
    Diagnostic::general(format!("cannot read `{}`: {cause}", path.display()))
}

pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::general(format!("cannot write `{}`: {}", path.display(), explain(error)))
}

/// A file being written. It takes its name on [`Draft::commit`], and leaves no trace if it is dropped before.
/// One whose name ends in `.gz` is packed.
pub struct Draft {
    out: BufWriter<Sink>,
    /// The temporary name and the final one. A device or a pipe is written directly, and has none.
    names: Option<(TempPath, PathBuf)>,
}

enum Sink {
    Plain(File),
    Packed(Box<GzEncoder<File>>),
}

impl Sink {
    fn buffered(file: File, path: &Path) -> BufWriter<Sink> {
        let sink = if is_packed(path) {
            Sink::Packed(Box::new(GzEncoder::new(file, flate2::Compression::default())))
        } else {
            Sink::Plain(file)
        };
        BufWriter::with_capacity(1 << 16, sink)
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Sink::Plain(file) => file.write(bytes),
            Sink::Packed(packer) => packer.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Sink::Plain(file) => file.flush(),
            Sink::Packed(packer) => packer.flush(),
        }
    }
}

impl Draft {
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing.as_ref().is_some_and(|found| !found.is_file()) {
            return Ok(Self { out: Sink::buffered(File::options().write(true).open(path)?, path), names: None });
        }
        // A link keeps pointing at the file that it names.
        let target = if existing.is_some() { fs::canonicalize(path)? } else { std::path::absolute(path)? };
        let folder = target.parent().unwrap_or(Path::new("."));
        let mut drafts = drafts();
        let (file, temporary) =
            tempfile::Builder::new().prefix(".usecast-").make_in(folder, |name| File::create_new(name))?.into_parts();
        if let Some(existing) = existing {
            file.set_permissions(existing.permissions())?;
        }
        drafts.retain(|draft| draft.exists());
        drafts.push(temporary.to_path_buf());
        Ok(Self { out: Sink::buffered(file, path), names: Some((temporary, target)) })
    }

    pub fn commit(self) -> io::Result<()> {
        self.finish(|_| Ok(()))
    }

    /// Likewise, but the old file stays until the new one is on the disk.
    pub fn commit_durably(self) -> io::Result<()> {
        self.finish(File::sync_all)
    }

    fn finish(self, sync: fn(&File) -> io::Result<()>) -> io::Result<()> {
        let file = match self.out.into_inner().map_err(io::IntoInnerError::into_error)? {
            Sink::Plain(file) => file,
            Sink::Packed(packer) => packer.finish()?,
        };
        sync(&file)?;
        drop(file);
        match self.names {
            Some((temporary, target)) => temporary.persist(target).map_err(|failure| failure.error),
            None => Ok(()),
        }
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Writes a whole file.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    let mut draft = Draft::create(path)?;
    draft.write_all(bytes.as_ref())?;
    draft.commit()
}

/// Replaces a text file's text, and keeps its encoding and its byte-order mark.
pub fn rewrite_text(path: &Path, text: &str) -> io::Result<()> {
    let mut mark = Vec::new();
    if let Ok(file) = File::open(path) {
        io::Read::read_to_end(&mut io::Read::take(file, 3), &mut mark)?;
    }
    let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match mark[..] {
        [0xFF, 0xFE, ..] => write(path, units().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
        [0xFE, 0xFF, ..] => write(path, units().flat_map(u16::to_be_bytes).collect::<Vec<_>>()),
        [0xEF, 0xBB, 0xBF] => write(path, format!("\u{feff}{text}")),
        _ => write(path, text),
    }
}

/// Files being written into a folder. They appear together on [`Folder::commit`], beside any others that it holds.
pub struct Folder {
    staging: TempDir,
    target: PathBuf,
}

impl Folder {
    pub fn create(target: &Path) -> io::Result<Self> {
        let target = std::path::absolute(target)?;
        // The folder itself is made last, so that a failure leaves no trace.
        let nearest = target.ancestors().find(|folder| folder.exists()).unwrap_or(&target);
        let mut drafts = drafts();
        let staging = tempfile::Builder::new()
            .prefix(".usecast-")
            .tempdir_in(nearest)
            .map_err(|error| io::Error::from(error.kind()))?;
        drafts.push(staging.path().into());
        Ok(Self { staging, target })
    }

    /// Where to write the files meanwhile.
    pub fn path(&self) -> &Path {
        self.staging.path()
    }

    /// Those of the files that have been written.
    pub fn names(&self) -> io::Result<Vec<OsString>> {
        fs::read_dir(self.path())?.map(|entry| Ok(entry?.file_name())).collect()
    }

    pub fn commit(self) -> io::Result<()> {
        let _uninterrupted = drafts();
        let names = self.names()?;
        if let Some(name) = names.iter().find(|name| self.target.join(name).is_dir()) {
            return Err(io::Error::other(format!("`{}` in it is a folder, not a file", name.display())));
        }
        fs::create_dir_all(&self.target)?;
        for name in &names {
            fs::rename(self.path().join(name), self.target.join(name))?;
        }
        Ok(())
    }
}

/// Removes every draft, for a process that is about to end. No draft can be started while the guard lives.
#[must_use]
pub fn abandon_drafts() -> impl Sized {
    let drafts = drafts();
    for draft in drafts.iter() {
        // One that was committed meanwhile is gone already.
        let _ = fs::remove_file(draft).or_else(|_| fs::remove_dir_all(draft));
    }
    drafts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_draft_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("suite.jsonl");
        write(&path, "old").unwrap();
        Draft::create(&path).unwrap().write_all(b"half").unwrap();
        assert_eq!(read_text(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_byte_order_mark_decides_the_encoding() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.usage");
        for bytes in [&b"\xEF\xBB\xBF\xC3\xA9"[..], b"\xFF\xFE\xE9\x00", b"\xFE\xFF\x00\xE9"] {
            write(&path, bytes).unwrap();
            assert_eq!(read_text(&path).unwrap(), "é");
        }
    }
}
