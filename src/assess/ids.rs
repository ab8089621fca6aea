//! Finds the ids of tests in the names and cells that runners and testers write.

/// The ids of tests in a text, as they are written in a suite.
pub(super) fn ids_in(text: &str) -> Vec<String> {
    let mut ids = Vec::new();
    for (at, pair) in text.as_bytes().windows(2).enumerate() {
        if pair[1].is_ascii_digit() && pair[0].eq_ignore_ascii_case(&b'T') {
            ids.extend(id_after_t(&text[at + 1..]));
        }
    }
    ids.dedup();
    ids
}

/// Six digits or more, a dash, and six hexadecimal digits. A name that must be an identifier has an underscore there.
fn id_after_t(text: &str) -> Option<String> {
    let (number, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let tag = rest.strip_prefix(['-', '_'])?.get(..6)?;
    if number.len() < 6 || !tag.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let mut id = String::with_capacity(number.len() + 8);
    id.extend(["T", number, "-", tag]);
    if tag.bytes().any(|byte| byte.is_ascii_uppercase()) {
        id[1..].make_ascii_lowercase();
    }
    Some(id)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_found_as_their_pattern_finds_them() {
        let pattern = regex_lite::Regex::new(r"(?i)T(\d{6,})[-_]([0-9a-f]{6})").unwrap();
        let parts = ["", "T", "t", "000012", "12345", "-", "_", "9F3a1c", "9f3a1", "é", "T000007-abcdef"];
        for mut choice in 0..parts.len().pow(4) {
            let mut text = String::new();
            for _ in 0..4 {
                text += parts[choice % parts.len()];
                choice /= parts.len();
            }
            let found = pattern.captures_iter(&text).map(|id| format!("T{}-{}", &id[1], id[2].to_lowercase()));
            let mut expected: Vec<String> = found.collect();
            expected.dedup();
            assert_eq!(ids_in(&text), expected, "{text}");
        }
    }
}
