//! Writing workbooks on a disk that may be full.
//!
//! `rust_xlsxwriter` keeps a sheet's rows in a temporary file, and panics if it cannot write that. Its archive prints
//! to standard error if its output fails. Both become ordinary errors here.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use rust_xlsxwriter::{Workbook, XlsxError};

/// How many calls of [`guarded`] are under way. The library has threads of its own, so this is not kept by thread.
static GUARDS: AtomicUsize = AtomicUsize::new(0);

/// Does work on a workbook whose sheets have constant memory.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, XlsxError>) -> Result<T, XlsxError> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            let is_theirs = panic.location().is_some_and(|place| place.file().contains("rust_xlsxwriter"));
            if !(is_theirs && GUARDS.load(SeqCst) > 0) {
                report(panic);
            }
        }));
    });
    GUARDS.fetch_add(1, SeqCst);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    GUARDS.fetch_sub(1, SeqCst);
    outcome.unwrap_or_else(|_| {
        let message = format!("there is no room for its rows in `{}`", std::env::temp_dir().display());
        Err(XlsxError::IoError(io::Error::other(message)))
    })
}

pub fn save(workbook: &mut Workbook, out: impl Write + Send) -> io::Result<()> {
    let mut out = Unfailing { out, error: None };
    let saved = guarded(|| workbook.save_to_writer(&mut out));
    match (out.error, saved) {
        (Some(error), _) | (None, Err(XlsxError::IoError(error))) => Err(error),
        (None, saved) => saved.map_err(|error| io::Error::other(error.to_string())),
    }
}

/// Keeps the first error to itself, and drops what comes after.
struct Unfailing<W> {
    out: W,
    error: Option<io::Error>,
}

impl<W: Write> Write for Unfailing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.error.is_none() {
            self.error = self.out.write_all(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.error.is_none() {
            self.error = self.out.flush().err();
        }
        Ok(())
    }
}
