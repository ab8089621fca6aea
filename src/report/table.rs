//! A table of text and numbers, not yet laid out.

use serde::Serialize;

use crate::analysis::Figure;
use crate::base::display::{count, number, number_within, percent, percent_within, time_span, time_span_within};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Table {
    pub title: String,
    /// What its columns mean.
    pub note: String,
    pub columns: Vec<Column>,
    /// Whether rows with the same first cell belong together.
    pub grouped: bool,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Column {
    pub name: String,
    pub numeric: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Cell {
    pub text: String,
    /// What a numeric cell is sorted by.
    pub order: Option<f64>,
}

impl Table {
    /// A column is numeric if a cell of it is. One that is empty throughout is left out.
    pub fn new(title: impl Into<String>, names: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Table {
        let mut rows: Vec<Vec<Cell>> = rows.into_iter().collect();
        let mut columns = Vec::new();
        for (index, name) in names.iter().enumerate().rev() {
            if rows.iter().all(|row| row[index].text.is_empty()) {
                for row in &mut rows {
                    row.remove(index);
                }
            } else {
                let numeric = rows.iter().any(|row| row[index].order.is_some());
                columns.insert(0, Column { name: name.to_string(), numeric });
            }
        }
        Table { title: title.into(), note: String::new(), grouped: false, columns, rows }
    }

    pub fn grouped(self) -> Table {
        Table { grouped: true, ..self }
    }

    pub fn note(self, note: impl Into<String>) -> Table {
        Table { note: note.into(), ..self }
    }

    /// Keeps to its first rows, and says so.
    pub fn shortened(mut self, rows: usize) -> Table {
        if self.rows.len() > rows {
            let more = count((self.rows.len() - rows) as u64);
            self.note = format!("… and {more} more; --json has them all.\n{}", self.note);
            self.rows.truncate(rows);
        }
        self
    }
}

impl Cell {
    pub fn with(value: f64, text: String) -> Cell {
        Cell { text, order: Some(value) }
    }

    pub fn count(value: u64) -> Cell {
        Cell::with(value as f64, count(value))
    }

    pub fn number(value: impl Into<Numeric>) -> Cell {
        value.into().cell(number, number_within)
    }

    /// Of seconds.
    pub fn time(value: impl Into<Numeric>) -> Cell {
        value.into().cell(time_span, time_span_within)
    }

    pub fn percent(value: impl Into<Numeric>) -> Cell {
        value.into().cell(percent, percent_within)
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Cell {
        Cell { text: text.as_ref().into(), order: None }
    }
}

/// A number that may be estimated, withheld, or not asked for.
pub enum Numeric {
    Known(f64),
    /// With its interval.
    Estimated(f64, [f64; 2]),
    Withheld,
    Absent,
}

impl Numeric {
    fn cell(self, format: fn(f64) -> String, with_interval: fn(f64, [f64; 2]) -> String) -> Cell {
        match self {
            Numeric::Known(value) => Cell::with(value, format(value)),
            Numeric::Estimated(value, interval) => {
                Cell::with(if value.is_finite() { value } else { interval[0] }, with_interval(value, interval))
            }
            Numeric::Withheld => Cell::with(-1.0, "withheld".into()),
            Numeric::Absent => Cell::default(),
        }
    }
}

impl From<f64> for Numeric {
    fn from(value: f64) -> Numeric {
        Numeric::Known(value)
    }
}

impl From<Option<f64>> for Numeric {
    fn from(value: Option<f64>) -> Numeric {
        value.map_or(Numeric::Withheld, Numeric::Known)
    }
}

/// A value, and its interval if it is an estimate.
impl From<(Option<f64>, Option<[f64; 2]>)> for Numeric {
    fn from((value, interval): (Option<f64>, Option<[f64; 2]>)) -> Numeric {
        interval.map_or(value.into(), |interval| Numeric::Estimated(value.unwrap_or(f64::NAN), interval))
    }
}

impl From<Figure> for Numeric {
    fn from(figure: Figure) -> Numeric {
        (figure.given(), figure.interval()).into()
    }
}

impl From<Option<Figure>> for Numeric {
    fn from(figure: Option<Figure>) -> Numeric {
        figure.map_or(Numeric::Absent, Numeric::from)
    }
}
