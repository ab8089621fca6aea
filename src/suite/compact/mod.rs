//! A test's line exactly as usecast writes it, written and read several times as fast as serde does.
//!
//! Serde's derived form stays the definition. The writer gives its bytes, and the reader leaves any other line to it.

mod read;
mod write;

pub(super) use read::read_test;
pub use write::write_test;

/// Whether a byte cannot stand for itself within a string of JSON.
fn is_special(byte: u8) -> bool {
    byte < 0x20 || byte == b'"' || byte == b'\\'
}

/// How many bytes from the start are not special.
#[inline]
fn plain_length(bytes: &[u8]) -> usize {
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let special = special_in(u64::from_le_bytes(*word));
        if special != 0 {
            return 8 * index + special.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|&&byte| !is_special(byte)).count()
}

/// Tests eight bytes at once. The lowest bit that is set lies in the first that is special.
#[inline]
fn special_in(word: u64) -> u64 {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let below = |word: u64, bound: u8| word.wrapping_sub(each(bound));
    (below(word, 0x20) | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1)) & !word & each(0x80)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suite::Test;

    /// Every field but `family`, with each kind of value.
    const FULL: &str = r#"{"id":"T000001-abcdef","key":"0f","probability":1.5e-7,"log_probability":-15.0,"profile":"Prü","requirements":["R-1","R\"2"],"goals":["Pay"],"steps":[{"use_case":"Pay","actor":"System","text":"says {a}\n{b}\\ and more","args":[{"name":"a","partition":"p","value":100},{"name":"b","value":null},{"name":"c","wildcard":"?"},{"name":"d","value":"x\u001b"},{"name":"e","value":-0.25},{"name":"f","value":true},{"name":"g","wildcard":"*"}],"to":"Bank","id":"s1","within":2.5,"takes":90.0,"costs":0.5,"severity":"major","lane":2,"interrupt":"Alarm","covers":["R-1"],"alternatives":[{"use_case":"Pay","actor":"System","text":"","args":[]}],"optional":true},{"use_case":"Pay","actor":"User","text":"leaves","args":[]}],"alternatives":[{"use_case":"U","actor":"System","text":"rings","args":[]}],"resolves":"T000002-abcdef"}"#;

    #[test]
    fn the_first_special_byte_is_found_wherever_it_stands() {
        for byte in 0..=255 {
            for (place, filler) in (0..20).flat_map(|place| [b' ', b'#', b']', 0xA2, 0xFF].map(|other| (place, other)))
            {
                let mut bytes = [filler; 20];
                bytes[place] = byte;
                assert_eq!(plain_length(&bytes), if is_special(byte) { place } else { 20 });
            }
        }
    }

    #[test]
    fn a_test_is_written_and_read_as_serde_does_it() {
        let awkward = include_str!("../../../tests/emit/awkward.jsonl").lines().chain([FULL]);
        let tests: Vec<Test> = awkward.filter_map(|line| serde_json::from_str(line).ok()).collect();
        assert!(tests.len() > 1);
        for test in &tests {
            let mut line = Vec::new();
            write_test(&mut line, test);
            let line = String::from_utf8(line).unwrap();
            assert_eq!(line, serde_json::to_string(&test).unwrap() + "\n");
            for mut earlier in tests.clone() {
                assert_eq!(read_test(&line, &mut earlier), Some(line.len()));
                assert_eq!(earlier, *test);
            }
        }
    }

    #[test]
    fn no_damaged_line_is_read_otherwise_than_by_serde() {
        let mut accepted = 0;
        for (place, old) in FULL.char_indices() {
            let (before, after) = (&FULL[..place], &FULL[place + old.len_utf8()..]);
            for new in ["", "\"", "\\", ",", "}", "]", "0", "-", ".", "e", " ", "\n", "\t", "99999999999999999999"] {
                for text in [format!("{before}{new}{after}\n"), format!("{before}{new}{old}{after}\n")] {
                    let mut test = Test::default();
                    let Some(length) = read_test(&text, &mut test) else { continue };
                    assert_eq!(text.find('\n'), Some(length - 1), "{text}");
                    assert_eq!(serde_json::from_str(&text[..length]).ok(), Some(test), "{text}");
                    accepted += 1;
                }
            }
        }
        assert!(accepted > 1000);
    }
}
