//! A figure in JSON: its value under its key and, if it is an estimate, its interval under that key and `_interval`.
//!
//! A field takes the function of its name, as `#[serde(flatten, serialize_with = "keyed::visits")]`.

use std::collections::BTreeMap;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::Figure;

/// One figure or several.
pub trait Intervals: Serialize {
    /// They have the shape of the figures. There are none if no figure is an estimate.
    fn intervals(&self) -> Option<Value>;
}

impl Intervals for Figure {
    fn intervals(&self) -> Option<Value> {
        self.interval().map(|interval| json!(interval))
    }
}

impl Intervals for Option<Figure> {
    fn intervals(&self) -> Option<Value> {
        self.as_ref()?.intervals()
    }
}

impl<T: Intervals> Intervals for [T; 2] {
    fn intervals(&self) -> Option<Value> {
        let both = self.each_ref().map(T::intervals);
        both.iter().any(Option::is_some).then(|| json!(both))
    }
}

impl<T: Intervals> Intervals for BTreeMap<String, T> {
    fn intervals(&self) -> Option<Value> {
        let all: BTreeMap<_, _> = self.iter().filter_map(|(key, figures)| Some((key, figures.intervals()?))).collect();
        (!all.is_empty()).then(|| json!(all))
    }
}

macro_rules! keys {
    ($($key:ident)*) => {$(
        pub fn $key<S: Serializer>(figures: &impl Intervals, serializer: S) -> Result<S::Ok, S::Error> {
            let mut map = serializer.serialize_map(None)?;
            map.serialize_entry(stringify!($key), figures)?;
            if let Some(intervals) = figures.intervals() {
                map.serialize_entry(concat!(stringify!($key), "_interval"), &intervals)?;
            }
            map.end()
        }
    )*};
}

keys!(bits distance effective mean mean_lengths occurrence ratio requirements share shares steps_until_first success);
keys!(executions executions_per_second expected per_execution per_second);
keys!(typical_paths uses_until_first variance visits);
