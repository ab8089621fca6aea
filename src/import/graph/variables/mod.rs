//! The variables of a model's scripts: which can be followed, what values they take, and how the language says so.

mod bounds;
mod kinds;
mod numbers;
mod show;
mod simplify;
mod types;

use super::Graph;
use super::script::{Action, Expr, Symbols};
use crate::import::Reading;
use crate::import::model_text::ModelText;
use bounds::Bound;
use kinds::Kind;

#[derive(Clone, Default)]
struct Variable {
    /// As the script spells it.
    written: String,
    /// As the model will.
    name: String,
    kind: Kind,
    types: types::Types,
    /// Its value, if no script changes it after the start.
    constant: Option<f64>,
    /// Whether a guard depends on it.
    matters: bool,
    initial: i64,
    low: Bound,
    high: Bound,
    /// The least and the greatest value that it took.
    least: i64,
    greatest: i64,
}

#[derive(Default)]
pub(super) struct Variables {
    all: Vec<Variable>,
    texts: Vec<String>,
    /// The variable that remembers where a jump to a shared state came from.
    pub origin: Option<usize>,
}

/// An assignment, anywhere in the model.
struct Assignment {
    variable: usize,
    value: Expr,
    /// The conditions that it stands under.
    under: Vec<Expr>,
}

impl Assignment {
    /// Its conditions and its value.
    fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.under.iter().chain([&self.value])
    }
}

/// Adds the assignments of a script that stands under these conditions.
fn collect_assignments(actions: &[Action], under: &[Expr], found: &mut Vec<Assignment>) {
    for action in actions {
        match action {
            Action::Set(variable, value) => {
                found.push(Assignment { variable: *variable, value: value.clone(), under: under.to_vec() });
            }
            Action::If(condition, then, otherwise) => {
                let under = [under, std::slice::from_ref(condition)].concat();
                collect_assignments(then, &under, found);
                collect_assignments(otherwise, &under, found);
            }
            Action::Value(_) => {}
        }
    }
}

/// What the scripts of a graph need beside it.
pub(super) struct Scripts {
    pub symbols: Symbols,
    /// The models' own actions, which run once, first.
    pub setup: Vec<Action>,
    pub origin: Option<usize>,
}

impl Variables {
    /// Cuts the graph's scripts down to what can be followed and matters, and gives each counter its limits.
    ///
    /// The variables can be declared once the graph has been explored with them.
    pub(super) fn infer(
        graph: &mut Graph,
        scripts: Scripts,
        output: &mut ModelText,
        reading: &mut Reading,
    ) -> Variables {
        let Scripts { symbols, setup, origin } = scripts;
        let variable = |(_, name): &(_, String)| Variable { written: name.clone(), ..Variable::default() };
        let all = symbols.variables.iter().map(variable).collect();
        let mut variables = Variables { all, texts: symbols.texts.into_iter().collect(), origin };

        let mut every = Vec::new();
        for script in [&setup, &graph.entry.visit.actions, &graph.nodes[graph.entry.target].visit.actions] {
            collect_assignments(script, &[], &mut every);
        }
        let before_any_guard = every.len();
        for visit in graph.arcs().map(|arc| &arc.visit).chain(graph.nodes.iter().map(|node| &node.visit)) {
            collect_assignments(&visit.actions, &[], &mut every);
        }
        let opening = &every[..before_any_guard];
        variables.classify(opening, &every);
        variables.simplify(graph, opening, &every, reading);
        variables.name(output);

        let mut data = vec![0; variables.all.len()];
        variables.run(&setup, &mut data);
        for (variable, value) in variables.all.iter_mut().zip(data) {
            variable.initial = value;
        }
        variables.limit(graph, &every);
        variables
    }

    /// The data at the start. It forgets what earlier walks saw.
    pub(super) fn begin(&mut self) -> Vec<i64> {
        for variable in &mut self.all {
            variable.least = variable.initial;
            variable.greatest = variable.initial;
            variable.low.has_stopped = false;
            variable.high.has_stopped = false;
        }
        self.all.iter().map(|variable| variable.initial).collect()
    }

    pub(super) fn value(&self, expr: &Expr, data: &[i64]) -> f64 {
        expr.value(&|variable| self.all[variable].constant.unwrap_or(data[variable] as f64))
    }

    pub(super) fn run(&mut self, actions: &[Action], data: &mut [i64]) {
        for action in actions {
            match action {
                Action::Set(index, value) if self.all[*index].is_data() => {
                    let value = self.value(value, data) as i64;
                    let variable = &mut self.all[*index];
                    let kept = variable.confine(value);
                    variable.least = variable.least.min(kept);
                    variable.greatest = variable.greatest.max(kept);
                    data[*index] = kept;
                }
                Action::If(condition, then, otherwise) => {
                    self.run(if self.value(condition, data) != 0.0 { then } else { otherwise }, data);
                }
                _ => {}
            }
        }
    }

    /// A walk that takes an edge has come from no shared state any more.
    pub(super) fn after_staying(&self, data: &[i64]) -> Vec<i64> {
        let mut data = data.to_vec();
        if let Some(origin) = self.origin {
            data[origin] = 0;
        }
        data
    }

    /// The three variables with the most values, for a message.
    pub(super) fn widest(&self) -> String {
        let mut widest: Vec<_> = self.all.iter().filter(|variable| variable.is_data()).collect();
        widest.sort_by_key(|variable| variable.least.saturating_sub(variable.greatest));
        let show = |variable: &&Variable| format!("`{}` ({}..{})", variable.written, variable.least, variable.greatest);
        crate::base::display::list(widest.iter().take(3).map(show), "and")
    }
}

impl Variable {
    fn is_data(&self) -> bool {
        self.matters && self.constant.is_none()
    }
}
