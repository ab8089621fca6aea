//! Where an emitter's bytes go: a stream, or a draft of a file. Every failure names the place.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::{Destination, EmitError};
use crate::base::display::counted;
use crate::base::files::Draft;
use crate::overwrite::{Overwrite, Successor};

pub(super) enum Output {
    Stream(BufWriter<Box<dyn Write + Send>>),
    File { draft: Draft, path: PathBuf, overwrite: Overwrite },
}

impl Output {
    pub(super) fn open(destination: Destination, successor: Successor) -> Result<Self, EmitError> {
        match destination {
            Destination::Stream(stream) => Ok(Self::Stream(BufWriter::with_capacity(1 << 16, stream))),
            Destination::Path(path, overwrite) => Self::file(&path, overwrite, successor),
        }
    }

    pub(super) fn file(path: &Path, overwrite: Overwrite, successor: Successor) -> Result<Self, EmitError> {
        overwrite.check(path, successor)?;
        let draft = Draft::create(path).map_err(EmitError::at(path))?;
        Ok(Self::File { draft, path: path.into(), overwrite })
    }

    /// Starts a file of this name in the same folder. A stream, a device or a pipe has none.
    pub(super) fn beside(&self, name: &str, text: &str) -> Result<Option<Self>, EmitError> {
        let Self::File { path, overwrite, .. } = self else { return Ok(None) };
        // A link to a file stands for that file. One that does not exist yet will be a file.
        let own = match std::fs::canonicalize(path) {
            Ok(real) if real.is_file() && path.is_symlink() => real,
            Ok(real) if real.is_file() => path.clone(),
            Err(_) if !path.is_symlink() => path.clone(),
            _ => return Ok(None),
        };
        let mut out = Self::file(&own.with_file_name(name), *overwrite, Successor::Text(text))?;
        out.put(text)?;
        Ok(Some(out))
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Stream(_) => None,
            Self::File { path, .. } => Some(path),
        }
    }

    /// Lends the writer.
    pub(super) fn with<T>(
        &mut self,
        write: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<T>,
    ) -> Result<T, EmitError> {
        match self {
            Self::Stream(stream) => write(stream).map_err(EmitError::Stream),
            Self::File { draft, path, .. } => write(draft).map_err(EmitError::at(path)),
        }
    }

    pub(super) fn put(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), EmitError> {
        self.with(|out| out.write_all(bytes.as_ref()))
    }

    /// Writes the bytes, and empties their buffer.
    pub(super) fn drain(&mut self, bytes: &mut Vec<u8>) -> Result<(), EmitError> {
        let written = self.put(&bytes);
        bytes.clear();
        written
    }

    /// Completes the output, and says so if it is a file.
    pub(super) fn finish(self, tests: u64) -> Result<Vec<String>, EmitError> {
        match self {
            Self::Stream(mut stream) => {
                stream.flush().map_err(EmitError::Stream)?;
                Ok(Vec::new())
            }
            Self::File { draft, path, .. } => {
                draft.commit().map_err(EmitError::at(&path))?;
                Ok(vec![wrote(tests, &path)])
            }
        }
    }
}

pub(super) fn wrote(tests: u64, path: &Path) -> String {
    format!("wrote {} to {}", counted(tests, "test"), path.display())
}
