//! What a reader reads: a file, or bytes that stand for one. Bytes in memory never lead a reader to another file.

use std::io::{self, BufReader, Read};
use std::path::Path;

use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::files;
use crate::base::sheet::{self, Header, Row, SheetError};
use crate::base::xml::XmlFile;

#[derive(Clone, Copy)]
pub struct Input<'i> {
    /// What messages call it. Its extension may tell the format.
    pub path: &'i Path,
    /// The content, unless it is on the disk.
    bytes: Option<&'i [u8]>,
}

impl<'i> Input<'i> {
    pub fn file(path: &'i Path) -> Self {
        Input { path, bytes: None }
    }

    /// Text in UTF-8, or a workbook if `name` says so.
    #[allow(dead_code)] // TEMPORARY: use `internals::import`, once that is open
    pub fn in_memory(name: &'i str, bytes: &'i [u8]) -> Self {
        Input { path: Path::new(name), bytes: Some(bytes) }
    }

    /// A file that this input refers to, if there is one.
    pub fn included(self, path: &Path) -> Option<Input<'_>> {
        (self.bytes.is_none() && path.is_file()).then_some(Input::file(path))
    }

    pub fn is_pipe(self) -> bool {
        self.bytes.is_none() && std::fs::metadata(self.path).is_ok_and(|found| !found.is_file() && !found.is_dir())
    }

    /// The name without its folder and extension.
    pub fn stem(self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    pub fn open_text(self) -> io::Result<BufReader<Box<dyn Read + Send + 'i>>> {
        let text: Box<dyn Read + Send> = match self.bytes {
            Some(bytes) => Box::new(bytes),
            None => Box::new(files::open_text(self.path)?),
        };
        Ok(BufReader::with_capacity(1 << 16, text))
    }

    /// Up to so many bytes of the text, to tell its format by.
    pub fn beginning(self, bytes: u64) -> io::Result<String> {
        let mut top = Vec::new();
        self.open_text()?.take(bytes).read_to_end(&mut top)?;
        Ok(String::from_utf8_lossy(&top).into())
    }

    pub fn open_xml(self, sources: &mut Sources) -> Result<XmlFile, Diagnostic> {
        match self.with_path(|path| XmlFile::open(path, sources)) {
            Ok(file) => file,
            Err(error) => Err(super::unreadable(self.path, &files::explain(&error))),
        }
    }

    /// As [`sheet::read`].
    pub fn read_sheet<C>(
        self,
        recognise: impl Fn(&Header) -> Option<C>,
        each: impl FnMut(&C, &Row) -> Result<(), SheetError>,
    ) -> Result<(), SheetError> {
        self.with_path(|path| sheet::read(path, recognise, each))?
    }

    // TEMPORARY: use `XmlFile` and `sheet` on the bytes themselves, once they take more than a path.
    fn with_path<T>(self, read: impl FnOnce(&Path) -> T) -> io::Result<T> {
        let Some(bytes) = self.bytes else { return Ok(read(self.path)) };
        let folder = tempfile::tempdir()?;
        let path = folder.path().join(self.path.file_name().unwrap_or("input".as_ref()));
        std::fs::write(&path, bytes)?;
        Ok(read(&path))
    }
}
