//! PlantUML's markup inside a text: links, colours, emphasis and escapes. Only the words are kept.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::import::pattern;

/// The words of a text, without its markup.
pub(super) fn words(text: &str) -> String {
    static LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\[\[[^\s\]{]*(?:\{[^}]*\})?\s*([^\]]*)\]\]"));
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?i)~([*/"_<\[#~-])|<U\+([0-9a-f]{4,6})>|&#(\d+);|(\\[nlrt]|<br/?>|%n(?:ewline)?\(\))|</?(?:[biusw]|color|size|font|back|img|sub|sup|code|plain|strike|del)(?:[: ][^>]*)?>|<[&$#][^>]*>|\*\*|%autonumber%"#,
        )
    });
    static PAIRED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(^|\s|\\n)(?:""(.+?)""|//(.+?)//|__(.+?)__)"#));
    let text = LINK.replace_all(text, "$1");
    let text = PAIRED.replace_all(&text, "$1$2$3$4");
    let plain = MARKUP.replace_all(&text, |found: &Captures| {
        let code = |group, radix| char::from_u32(u32::from_str_radix(found.get(group)?.as_str(), radix).ok()?);
        let kept = found.get(1).and_then(|kept| kept.as_str().chars().next());
        String::from_iter(kept.or(code(2, 16)).or(code(3, 10)).or(found.get(4).map(|_| ' ')))
    });
    crate::syntax::tidy_name(&plain)
}

/// The words after a fragment's keyword, without the colours before them.
pub(super) fn uncoloured(text: &str) -> String {
    static COLOURS: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:#\w+\s*)+"));
    words(&COLOURS.replace(text, ""))
}
