//! What is known of a flow while its statements are checked.

use std::collections::HashMap;

use super::names::Table;
use crate::model::{FlowId, Site};
use crate::syntax;

#[derive(Default)]
pub(super) struct FlowScope<'d> {
    pub flow: FlowId,
    /// Every statement, by its index.
    pub statements: Vec<&'d syntax::Statement>,
    /// The index of each numbered statement.
    pub numbers: Table<usize>,
    /// The index of each `state`.
    pub states: Table<usize>,
    /// By a statement's index, the extensions that may be taken instead of it.
    pub instead: HashMap<usize, Site>,
    /// Likewise, those that are considered when it has finished.
    pub after: HashMap<usize, Site>,
    /// The index of the statement to be checked next.
    pub next: usize,
    /// How many `repeat`s are open.
    pub loops: usize,
    /// How many choices have been passed, by which one is named that has no number or state.
    pub choices: usize,
    pub in_extension: bool,
    /// The latest `state` passed, after which choices are named.
    pub state: Option<&'d str>,
}

impl FlowScope<'_> {
    /// What tables call the next choice, which this statement makes.
    pub(super) fn choice_name(&mut self, statement: &syntax::Statement) -> String {
        self.choices += 1;
        match (&statement.number, self.state) {
            (Some(number), _) => format!("at {}", number.text),
            (None, Some(state)) => format!("in {state}"),
            (None, None) => format!("choice {}", self.choices),
        }
    }
}
