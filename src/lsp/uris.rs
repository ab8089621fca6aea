//! Files as URIs (RFC 8089). Clients spell one file in several ways, and know it only by their own spelling.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::base::files::identity;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// A buffer that is no file yet keeps its URI as its name.
pub(super) fn path(uri: &str) -> PathBuf {
    decode(uri, cfg!(windows)).map_or_else(|| uri.into(), |path| identity(Path::new(&path)))
}

/// The URI of a file that the client has not named, spelled like the URI `known` as far as the two share folders.
pub(super) fn beside(known: &str, file: &Path) -> String {
    for (end, _) in known.rmatch_indices('/') {
        let folder = &known[..=end];
        if !folder.ends_with("//")
            && !folder.ends_with(":/")
            && let Ok(rest) = file.strip_prefix(path(folder))
        {
            let rest = rest.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
            return format!("{folder}{}", utf8_percent_encode(&rest, ESCAPED));
        }
    }
    encode(&file.to_string_lossy(), cfg!(windows))
}

fn decode(uri: &str, windows: bool) -> Option<String> {
    let (_, rest) = uri.split_once(':').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file"))?;
    let rest = percent_decode_str(rest).decode_utf8_lossy();
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", &*rest),
    };
    let has_drive = |path: &str| matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    if host.is_empty() || host.eq_ignore_ascii_case("localhost") {
        Some(path.strip_prefix('/').filter(|path| windows && has_drive(path)).unwrap_or(path).into())
    } else if !windows {
        None
    } else if has_drive(host) {
        Some(format!("{host}{path}"))
    } else {
        Some(format!("//{host}{path}"))
    }
}

fn encode(path: &str, windows: bool) -> String {
    let path =
        if windows { path.replace(r"\\?\UNC\", r"\\").replace(r"\\?\", "").replace('\\', "/") } else { path.into() };
    match path.strip_prefix("//") {
        Some(share) if windows => format!("file://{}", utf8_percent_encode(share, ESCAPED)),
        _ => format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_and_shares_are_read_as_windows_has_them() {
        for uri in ["file:///c:/a%20b", "file:///c%3A/a b", "file:/c:/a%20b", "file:c:/a%20b", "file://c:/a%20b"] {
            assert_eq!(decode(uri, true).as_deref(), Some("c:/a b"), "{uri}");
        }
        for uri in ["file://server/share/a", "file:////server/share/a"] {
            assert_eq!(decode(uri, true).as_deref(), Some("//server/share/a"), "{uri}");
        }
        assert_eq!(decode("file:///c:/a", false).as_deref(), Some("/c:/a"));
        assert_eq!([decode("file://server/a", false), decode("untitled:/a", true)], [None, None]);
        assert_eq!(encode(r"\\?\C:\a b", true), "file:///C%3A/a%20b");
        assert_eq!(encode(r"\\?\UNC\server\share\a", true), "file://server/share/a");
    }
}
