//! Readers of the values that several options take.

use crate::base::number;

/// The usual confidence of a claim.
pub const CONFIDENCE: &str = "95%";
/// The usual target, where a command needs one and none is given.
pub const RELIABILITY: &str = "99.9%";

/// Past this, a float cannot hold every count.
const MAX_COUNT: i128 = 1 << 53;

/// Reads a count above 0, which may be written `1,000,000`, `1_000_000` or `1e6`.
pub fn positive<T: TryFrom<i128>>(text: &str) -> Result<T, &'static str> {
    let is_grouped = text.split(',').skip(1).all(|group| group.len() == 3);
    let number = number::parse(&text.replace([',', '_'], ""));
    let number = number.filter(|number| is_grouped && !text.contains('%') && number.is_integer());
    match number.map(|number| number.to_integer()) {
        Some(whole @ 1..=MAX_COUNT) => T::try_from(whole).map_err(|_| "it is too large"),
        Some(1..) => Err("it is too large"),
        _ => Err("write a whole number above 0"),
    }
}

pub fn horizon(text: &str) -> Result<usize, &'static str> {
    match positive(text)? {
        steps @ ..=10_000_000 => Ok(steps),
        _ => Err("the horizon may be 10,000,000 steps at most"),
    }
}

/// An unset variable in a script must not pass for a build's name.
pub fn build_name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("a build's name cannot be empty"),
        name => Ok(name.into()),
    }
}

/// A time above zero, whose thousands may be separated.
pub fn long_time(text: &str) -> Result<f64, &'static str> {
    let is_grouped = text.split(',').skip(1).all(|group| group.bytes().take_while(u8::is_ascii_digit).count() == 3);
    let time = seconds(&text.replace([',', '_'], "")).ok().filter(|&seconds| is_grouped && seconds > 0.0);
    time.ok_or("write a time above zero with its unit, such as 90min or 1000h")
}

/// A time with its unit. It may be zero.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = number::parse_duration(text).map(|seconds| number::to_f64(&seconds));
    seconds.filter(|seconds| *seconds >= 0.0).ok_or("write a time with its unit, such as 250ms or 2s")
}
