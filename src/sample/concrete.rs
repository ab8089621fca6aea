//! Concrete test data from the partitions of pools.

use num_traits::Signed;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use serde_json::Value as Json;
use smallvec::SmallVec;

use super::random::Dice;
use crate::base::number::{self, Number, to_f64};
use crate::machine::BoundPartition;
use crate::model::{Distribution, Literal};

/// The significant digits of a continuous draw, beyond the size of its spread. More would only burden a tester.
const DIGITS: i32 = 6;

/// Makes the values of `unique` for one test.
///
/// Each ends in the test's number, a count and the suite's tag, so no two ids share one, and none holds another.
#[derive(Clone, Debug, Default)]
pub struct UniqueNames {
    test: u64,
    /// It tells apart those who draw for one test.
    maker: SmallVec<[u8; 8]>,
    tag: SmallVec<[u8; 8]>,
    pub count: u64,
}

impl UniqueNames {
    /// `maker` begins and ends with a letter other than `t`.
    pub fn new(test: u64, maker: &str, tag: &str) -> UniqueNames {
        UniqueNames { test, maker: maker.as_bytes().into(), tag: tag.as_bytes().into(), count: 0 }
    }

    /// Whether this is what one of them has after its prefix.
    pub fn is_ending(text: &str) -> bool {
        let is_digit = |c: char| c.is_ascii_digit();
        let Some((counts, tag)) = text.strip_prefix('t').and_then(|rest| rest.rsplit_once('x')) else { return false };
        let is_tag = !tag.is_empty() && tag.chars().all(|c| c.is_ascii_hexdigit());
        is_tag
            && counts.starts_with(is_digit)
            && counts.ends_with(is_digit)
            && counts.chars().all(char::is_alphanumeric)
    }

    pub(super) fn next(&mut self, prefix: &str) -> Literal {
        self.count += 1;
        let [maker, tag] = [&self.maker, &self.tag].map(|text| str::from_utf8(text).unwrap_or_default());
        Literal::Text(format!("{prefix}t{}{maker}{}x{tag}", self.test, self.count))
    }
}

impl Dice {
    pub fn concrete(&mut self, partition: &BoundPartition, names: &mut UniqueNames) -> Literal {
        let (distribution, arguments) = match partition {
            BoundPartition::Unique(prefix) => return names.next(prefix),
            BoundPartition::Pattern(pattern) => return Literal::Text(pattern.draw(&mut self.0)),
            BoundPartition::Listed(values) => {
                return values[self.0.random_range(0..values.len() as u64) as usize].clone();
            }
            BoundPartition::Drawn(distribution, arguments) => (distribution, arguments),
        };
        if let Some(range) = partition.whole_range() {
            return Literal::Number(self.0.random_range(range).into());
        }
        let first = to_f64(&arguments[0]);
        let second = arguments.get(1).map_or(0.0, to_f64);
        Literal::Number(match distribution {
            Distribution::Uniform => decimal(first + (second - first) * self.0.random::<f64>(), second - first)
                .clamp(arguments[0], arguments[1]),
            Distribution::Normal => decimal(first + second * self.0.sample::<f64, _>(StandardNormal), second),
            Distribution::Lognormal => {
                let value = libm::exp(first + second * self.0.sample::<f64, _>(StandardNormal));
                decimal(value, value * second.min(1.0))
            }
            Distribution::Exponential => {
                let value = first * self.0.sample::<f64, _>(Exp1);
                decimal(value, value)
            }
        })
    }
}

/// A float as an exact decimal, to a millionth of `spread`, and within what a number can be.
fn decimal(value: f64, spread: f64) -> Number {
    let value = value.clamp(-1e37, 1e37);
    let magnitude = |x: f64| libm::log10(x.abs()).floor() as i32;
    let places = DIGITS.saturating_sub(magnitude(spread)).min(15i32.saturating_sub(magnitude(value))).clamp(0, 37);
    number::parse(&format!("{value:.*}", places as usize)).unwrap_or_default()
}

impl BoundPartition {
    /// The whole numbers of a `uniform` whose bounds are both whole.
    pub fn whole_range(&self) -> Option<std::ops::RangeInclusive<i128>> {
        let [low, high] = self.bounds().filter(|bounds| bounds.iter().all(Number::is_integer))?;
        Some(low.to_integer()..=high.to_integer())
    }

    /// The ends of a `uniform`.
    pub fn bounds(&self) -> Option<[Number; 2]> {
        if let BoundPartition::Drawn(Distribution::Uniform, ends) = self { Some([ends[0], ends[1]]) } else { None }
    }

    /// How many equally likely values it has, unless it is continuous or made up.
    pub fn size(&self) -> Option<u128> {
        match self {
            BoundPartition::Listed(values) => Some(values.len() as u128),
            BoundPartition::Unique(_) | BoundPartition::Pattern(_) => None,
            BoundPartition::Drawn(..) => {
                self.whole_range().map(|range| range.end().abs_diff(*range.start()).saturating_add(1))
            }
        }
    }

    /// Takes one digit, in the base of its size, off `number`, and gives that value.
    pub fn nth(&self, number: &mut u128) -> Literal {
        let size = self.size().unwrap_or(1);
        let digit = *number % size;
        *number /= size;
        match self {
            BoundPartition::Listed(values) => values[digit as usize].clone(),
            BoundPartition::Drawn(_, arguments) => Literal::Number(arguments[0] + digit as i128),
            // It has no size, so no test is made with this.
            BoundPartition::Unique(_) | BoundPartition::Pattern(_) => Literal::Text(String::new()),
        }
    }

    /// Whether a draw from it could give this value.
    pub(super) fn contains(&self, value: &Literal) -> bool {
        match (self, value) {
            (BoundPartition::Listed(values), _) => {
                values.iter().any(|listed| literal_json(listed) == literal_json(value))
            }
            (BoundPartition::Drawn(Distribution::Uniform, ends), Literal::Number(number)) => {
                (ends[0]..=ends[1]).contains(number) && (number.is_integer() || self.whole_range().is_none())
            }
            (BoundPartition::Drawn(distribution, _), Literal::Number(number)) => {
                *distribution == Distribution::Normal || *number >= 0.into()
            }
            (BoundPartition::Unique(prefix), Literal::Text(text)) => text.starts_with(prefix),
            (BoundPartition::Pattern(pattern), Literal::Text(text)) => pattern.matches(text),
            (BoundPartition::Drawn(..) | BoundPartition::Unique(_) | BoundPartition::Pattern(_), _) => false,
        }
    }

    /// Whether it has only one value.
    pub fn is_fixed(&self) -> bool {
        match self {
            BoundPartition::Listed(values) => values.iter().all(|value| *value == values[0]),
            BoundPartition::Drawn(..) => self.bounds().is_some_and(|[low, high]| low == high),
            BoundPartition::Unique(_) | BoundPartition::Pattern(_) => false,
        }
    }
}

pub(crate) fn literal_json(literal: &Literal) -> Json {
    match literal {
        Literal::Number(number) => number_json(number),
        Literal::Text(text) => text.as_str().into(),
        Literal::Null => Json::Null,
    }
}

/// A whole number that JSON readers would round is given as text, so that no digit of it changes.
pub(crate) fn number_json(number: &Number) -> Json {
    let whole = *number.numer();
    let float = || to_f64(number);
    match (i64::try_from(whole), u64::try_from(whole)) {
        _ if !number.is_integer() => float().into(),
        (Ok(small), _) => small.into(),
        (_, Ok(large)) => large.into(),
        _ if number::parse(&format!("{:e}", float().abs())) == Some(number.abs()) => float().into(),
        _ => whole.to_string().into(),
    }
}
