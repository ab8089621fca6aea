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
    #[cfg(feature = "internals")]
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

    /// Reads it whole, and adds it to `sources` so that messages can point into it.
    pub fn open_xml(self, sources: &mut Sources) -> Result<XmlFile, Diagnostic> {
        match self.open_text().and_then(io::read_to_string) {
            Ok(text) => Ok(XmlFile::new(self.path, text, sources)),
            Err(error) => Err(files::unreadable(self.path, files::explain(&error))),
        }
    }

    /// As [`sheet::read`].
    pub fn read_sheet<C, E: From<SheetError>>(
        self,
        recognise: impl Fn(&Header) -> Option<C>,
        each: impl FnMut(&C, &Row) -> Result<(), E>,
    ) -> Result<(), E> {
        match self.bytes {
            None => sheet::read(self.path, recognise, each),
            #[cfg(feature = "spreadsheets")]
            Some(bytes) if sheet::is_workbook(self.path) => sheet::read_workbook(bytes, recognise, each),
            Some(bytes) => sheet::read_csv(bytes, recognise, each),
        }
    }
}
