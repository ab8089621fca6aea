//! What a browser fetches unasked.

const ASSETS: [&str; 24] = [
    "avif",
    "bmp",
    "css",
    "cur",
    "eot",
    "gif",
    "ico",
    "jpeg",
    "jpg",
    "js",
    "less",
    "map",
    "mjs",
    "otf",
    "png",
    "scss",
    "svg",
    "swf",
    "ttf",
    "wasm",
    "webmanifest",
    "webp",
    "woff",
    "woff2",
];

pub(super) const LEFT_OUT: &str = "for images, styles, scripts and fonts (--keep-all keeps them)";

pub(super) fn is_asset(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, ending)| ASSETS.iter().any(|asset| ending.eq_ignore_ascii_case(asset)))
}
