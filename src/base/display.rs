//! The one place that writes numbers and lists for people to read, and makes foreign text safe to show.

use std::borrow::Cow;

/// A count with its thousands separated: `2,995`.
pub fn count(n: u64) -> String {
    whole(&n.to_string())
}

/// Likewise for the digits of a whole number of any size. Past thirty they are rounded down: `about 1.60e60`.
pub fn whole(digits: &str) -> String {
    if digits.len() > 30 {
        return format!("about {}.{}e{}", &digits[..1], &digits[1..3], digits.len() - 1);
    }
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Appends a number's digits, filled on the left up to `width`. Where millions are written, `write!` is too slow.
#[inline]
pub fn push_whole(out: &mut String, mut n: u64, width: usize, fill: char) {
    if n < 10 && width <= 1 {
        return out.push((b'0' + n as u8).into());
    }
    let mut digits = [0; 20];
    let length = n.checked_ilog10().map_or(1, |power| power as usize + 1);
    for digit in digits[..length].iter_mut().rev() {
        *digit = b'0' + (n % 10) as u8;
        n /= 10;
    }
    for _ in length..width {
        out.push(fill);
    }
    for &digit in &digits[..length] {
        out.push((digit & 0x7F).into());
    }
}

/// A count and its noun: `1 test`, `2,995 tests`.
pub fn counted(n: u64, noun: &str) -> String {
    let ending = match n {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(n))
}

/// Likewise for each count that is not zero.
pub fn counts<'n>(all: impl IntoIterator<Item = (usize, &'n str)>) -> Vec<String> {
    all.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| counted(n as u64, noun)).collect()
}

/// A number to four significant digits: `10.38`, `31,097`, `5.12e-5`.
pub fn number(x: f64) -> String {
    significant(x, 4)
}

/// Seconds as a model writes a time: `250ms`, `5s`, `90s`, `10min`, `1h`.
pub fn time_span(seconds: f64) -> String {
    let (unit, in_unit) = time_unit(seconds);
    format!("{}{unit}", number(in_unit(seconds)))
}

/// Likewise for an estimate with its interval: `4.19h ± 0.02h`.
pub fn time_span_within(seconds: f64, interval: [f64; 2]) -> String {
    let (unit, in_unit) = time_unit(if seconds.is_finite() { seconds } else { interval[1] });
    let text = number_within(in_unit(seconds), interval.map(in_unit));
    text.replace(" ± ", &format!("{unit} ± ")).replace(" to ", &format!("{unit} to ")) + unit
}

/// The unit that suits a time, and what seconds are in it.
fn time_unit(seconds: f64) -> (&'static str, fn(f64) -> f64) {
    match seconds {
        _ if seconds > 0.0 && seconds < 1.0 => ("ms", |seconds| seconds * 1000.0),
        _ if seconds >= 7200.0 || seconds == 3600.0 => ("h", |seconds| seconds / 3600.0),
        _ if seconds >= 120.0 => ("min", |seconds| seconds / 60.0),
        _ => ("s", |seconds| seconds),
    }
}

/// Likewise with every digit, for a command that is to be run again.
pub fn time_span_exactly(seconds: f64) -> String {
    let milliseconds = (seconds * 1000.0).round();
    if seconds < 1.0 && milliseconds / 1000.0 == seconds { format!("{milliseconds}ms") } else { format!("{seconds}s") }
}

/// Likewise for a long time, in hours where they lose no digit.
pub fn hours_exactly(seconds: f64) -> String {
    let hours = (seconds / 36.0).round() / 100.0;
    if hours * 3600.0 == seconds { format!("{hours}h") } else { time_span_exactly(seconds) }
}

/// A lower bound on a time, rounded down to the digits that are shown.
pub fn time_span_down(seconds: f64) -> String {
    let unit = [(7200.0, 3600.0), (120.0, 60.0)].iter().find(|(from, _)| seconds >= *from).map_or(1.0, |unit| unit.1);
    let units = seconds / unit;
    // From 1e12 on, a number is written with three digits.
    let size = units.max(1e-3).log10().floor();
    let scale = 10f64.powf(if units < 1e12 { (3.0 - size).max(0.0) } else { 2.0 - size });
    // A time that was typed must not lose a digit to its float.
    time_span((units * scale * (1.0 + 1e-14)).floor() / scale * unit)
}

/// A probability as a percentage, to three significant digits. Only a certainty is `100%`.
pub fn percent(p: f64) -> String {
    // The last digits of a sum of floats are noise.
    let short_of_one = 1.0 - p;
    if short_of_one > 1e-12 && short_of_one < 1e-3 {
        return percent_down(p, 1);
    }
    format!("{}%", significant(p * 100.0, 3))
}

/// A lower bound on a probability as a percentage, rounded down, with `digits` significant digits of its gap to 0% or 100%.
pub fn percent_down(p: f64, digits: i32) -> String {
    let gap = ((1.0 - p).min(p) * 100.0).max(1e-13);
    let decimals = (digits - 1 - gap.log10().floor() as i32).clamp(0, 13) as usize;
    // Cutting the decimal expansion cannot round up, as scaling the float could.
    let text = format!("{:0<18}", p.clamp(0.0, 1.0).to_string());
    match text.strip_prefix("0.") {
        Some(places) => {
            let whole = places[..2].strip_prefix('0').unwrap_or(&places[..2]);
            format!("{}%", trim(&format!("{whole}.{}", &places[2..2 + decimals])))
        }
        None => format!("{}%", if p >= 1.0 { 100 } else { 0 }),
    }
}

/// An estimate with its interval, rounded outward: `20.013 ± 0.084`, `0.0012 to 0.0081`, `under 0.0037` or `over 270`.
pub fn number_within(value: f64, interval: [f64; 2]) -> String {
    within(value, interval, f64::INFINITY, "")
}

/// Likewise for a probability, as a percentage.
pub fn percent_within(p: f64, [low, high]: [f64; 2]) -> String {
    match (low > 0.0, high < 1.0) {
        (true, false) => format!("over {}", percent_down(low.min(1.0 - 1e-12), 2)),
        _ => within(p * 100.0, [low * 100.0, high * 100.0], 100.0, "%"),
    }
}

/// Likewise for a whole number, by its interval alone: `44`, `43 to 45` or `43 or more`.
pub fn count_within([low, high]: [f64; 2]) -> String {
    match high {
        f64::INFINITY => format!("{} or more", count(low as u64)),
        _ if high == low => count(low as u64),
        _ => format!("{} to {}", count(low as u64), count(high as u64)),
    }
}

/// `top` is the most that any such figure can be.
fn within(value: f64, [low, high]: [f64; 2], top: f64, unit: &str) -> String {
    // Two significant digits of `size`.
    let places = |size: f64| 1 - size.max(1e-12).log10().floor() as i32;
    let rounded = |x: f64, places: i32, round: fn(f64) -> f64| round(x * 10f64.powi(places)) / 10f64.powi(places);
    let write = |x: f64, places: i32, round: fn(f64) -> f64| match rounded(x, places, round) {
        x if places > 0 => format!("{x:.*}{unit}", places as usize),
        x => format!("{}{unit}", number(x)),
    };
    let (below, above) = (value - low, high - value);
    let reach = below.max(above);
    match (low > 0.0, high < top) {
        (false, false) => "unknown".into(),
        (false, true) => format!("under {}", write(high, places(high), f64::ceil)),
        (true, false) => format!("over {}", write(low, places(low), f64::floor)),
        _ if reach <= 1.6 * below.min(above) || reach <= 0.01 * value.min(top - value) => {
            let places = places(reach);
            let middle = rounded(value, places, f64::round);
            let reach = (middle - low).max(high - middle);
            format!("{} ± {}", write(middle, places, f64::round), write(reach, places, f64::ceil))
        }
        _ => {
            let (wide, own) = (places(high - low), places(low) - 1);
            format!("{} to {}", write(low, wide.max(own), f64::floor), write(high, wide, f64::ceil))
        }
    }
}

fn significant(x: f64, digits: i32) -> String {
    let size = x.abs();
    if x == 0.0 || !x.is_finite() {
        format!("{}", x + 0.0)
    } else if !(0.99999e-4..1e12).contains(&size) {
        let text = format!("{x:.2e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        format!("{}e{exponent}", trim(mantissa))
    } else if size >= 999.95 {
        format!("{}{}", if x < 0.0 { "-" } else { "" }, count(size.round() as u64))
    } else {
        let decimals = (digits - 1 - size.log10().floor() as i32).max(0) as usize;
        trim(&format!("{x:.decimals$}")).to_string()
    }
}

fn trim(decimal: &str) -> &str {
    if decimal.contains('.') { decimal.trim_end_matches('0').trim_end_matches('.') } else { decimal }
}

/// Names joined as a sentence joins them: `a, b and c`.
pub fn list(names: impl IntoIterator<Item = impl ToString>, conjunction: &str) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    match names.pop() {
        Some(last) if !names.is_empty() => format!("{} {conjunction} {last}", names.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// The first of some names, and how many more there are: `a, b and 7 more`.
pub fn first_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown = names.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {} more", count(more as u64)),
    }
}

/// Users' text must not steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// Whether a character would end a line, drive a terminal or reverse the text around it.
pub fn is_disruptive(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with each such character spelled out, as `\u{1b}`, but for tabs and line breaks.
pub fn spelled_out(text: &str) -> Cow<'_, str> {
    spell_out(text, |c| is_disruptive(c) && !matches!(c, '\t' | '\n' | '\r'))
}

/// The text with these characters as their escapes.
pub fn spell_out(text: &str, is_hidden: impl Fn(char) -> bool + Copy) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    text.chars().map(|c| if is_hidden(c) { c.escape_default().to_string() } else { c.into() }).collect()
}

/// Text as one word of a command that a reader may paste into a shell.
pub fn shell_word(text: &str) -> String {
    let plain = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-./=%,:+@".contains(c));
    if plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits() {
        for (x, text) in [(10.38298, "10.38"), (31097.03, "31,097"), (0.0000512, "5.12e-5"), (1.0, "1"), (1e12, "1e12")]
        {
            assert_eq!(number(x), text);
        }
    }

    #[test]
    fn an_interval_is_never_narrowed() {
        for (value, interval, text) in [
            (20.0134, [19.9301, 20.0972], "20.013 ± 0.085"),
            (59_934.0, [59_681.0, 60_189.0], "59,930 ± 260"),
            (0.003, [0.000_619, 0.008_77], "0.0006 to 0.0088"),
            (0.0, [0.0, 0.003_61], "under 0.0037"),
            (f64::INFINITY, [279.0, f64::INFINITY], "over 270"),
        ] {
            assert_eq!(number_within(value, interval), text);
        }
        assert_eq!(percent_within(1.0, [0.999_981_6, 1.0]), "over 99.9981%");
        assert_eq!(percent_within(0.4512, [0.449_01, 0.453_39]), "45.12% ± 0.22%");
        assert_eq!(percent_within(f64::NAN, [0.0, 1.0]), "unknown");
    }

    #[test]
    fn only_a_certainty_is_a_hundred_percent() {
        for (p, text) in [(1.0, "100%"), (0.99996, "99.996%"), (0.999488, "99.94%"), (0.5497, "55%"), (0.0, "0%")] {
            assert_eq!(percent(p), text);
        }
    }

    #[test]
    fn a_bound_is_never_rounded_up() {
        for (p, text) in [
            (0.9990002, "99.9%"),
            (0.9989999, "99.899%"),
            (0.99996789, "99.99678%"),
            (0.05, "5%"),
            (0.00006339, "0.00633%"),
            (0.0, "0%"),
        ] {
            assert_eq!(percent_down(p, 3), text);
        }
    }
}
