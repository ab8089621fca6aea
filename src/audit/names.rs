//! The names of files within evidence. They have `/` between their parts, and none can lead out of the archive.

use std::path::{Component, Path};

use crate::base::display::is_disruptive;

/// Those that no name has on Windows.
const RESERVED: &str = "\\/:*?\"<>|";

/// Whether a name is of a file below the folder that it is unpacked into, on any system.
pub(super) fn is_inner(name: &str) -> bool {
    let is_plain = |part: &str| {
        let mut components = Path::new(part).components();
        matches!((components.next(), components.next()), (Some(Component::Normal(_)), None))
    };
    !name.contains(|c: char| c == '\\' || is_disruptive(c)) && name.split('/').all(is_plain)
}

/// The last part of a path, as a name that every system can give a file.
pub(super) fn portable(path: &Path) -> String {
    let name = path.file_name().map_or("files".into(), |name| name.to_string_lossy());
    name.replace(|c: char| RESERVED.contains(c) || is_disruptive(c), "_")
}
