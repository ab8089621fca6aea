//! The variables of a model's scripts: which can be followed, what values they take, and how the language says so.

mod bounds;
mod kinds;
mod numbers;
mod show;
mod types;

use super::Graph;
use super::explore::Walks;
use super::script::{Action, Expr, Symbols};
use crate::base::job::Job;
use crate::import::model_text::ModelText;
use crate::import::{Outcome, Reading};
use bounds::Limit;
use kinds::Kind;

#[derive(Clone, Default)]
struct Variable {
    /// As the script spells it, and as the model will.
    written: String,
    name: String,
    kind: Kind,
    types: types::Types,
    /// Its value, if no script changes it after the start.
    constant: Option<f64>,
    /// Whether a guard depends on it.
    matters: bool,
    initial: i64,
    limits: [Limit; 2],
    /// The least and greatest value that it took, and whether each limit stopped it.
    seen: [i64; 2],
    stopped: [bool; 2],
}

#[derive(Default)]
pub struct Variables {
    all: Vec<Variable>,
    texts: Vec<String>,
    /// The variable that remembers where a jump to a shared state came from.
    pub origin: Option<usize>,
}

/// Shows `visit` each assignment, with the conditions that it stands under.
fn assignments<'a>(
    actions: &'a [Action],
    under: &mut Vec<&'a Expr>,
    visit: &mut impl FnMut(usize, &'a Expr, &[&'a Expr]),
) {
    for action in actions {
        match action {
            Action::Set(variable, value) => visit(*variable, value, under),
            Action::If(condition, then, otherwise) => {
                under.push(condition);
                for branch in [then, otherwise].into_iter() {
                    assignments(branch, under, visit);
                }
                under.pop();
            }
            Action::Value(_) => {}
        }
    }
}

/// An assignment, anywhere in the model.
struct Assignment {
    variable: usize,
    value: Expr,
    under: Vec<Expr>,
}

fn listed<'a>(scripts: impl Iterator<Item = &'a [Action]>) -> Vec<Assignment> {
    let mut all = Vec::new();
    let mut add = |variable, value: &Expr, under: &[&Expr]| {
        all.push(Assignment { variable, value: value.clone(), under: under.iter().copied().cloned().collect() });
    };
    scripts.for_each(|script| assignments(script, &mut vec![], &mut add));
    all
}

/// What the scripts of a graph need beside it.
pub struct Scripts {
    pub symbols: Symbols,
    /// The models' own actions, which run once, first.
    pub setup: Vec<Action>,
    pub origin: Option<usize>,
    pub bound: Option<u64>,
}

impl Variables {
    /// Cuts the graph's scripts down to what can be followed and matters, explores it, and declares the variables.
    pub fn infer(
        graph: &mut Graph,
        scripts: Scripts,
        outline: &mut ModelText,
        job: &Job,
        reading: &mut Reading,
    ) -> Outcome<(Variables, Walks)> {
        let Scripts { symbols, setup, origin, bound } = scripts;
        let variable = |(_, name): &(_, String)| Variable { written: name.clone(), ..Variable::default() };
        let all = symbols.variables.iter().map(variable).collect();
        let mut variables = Variables { all, texts: symbols.texts.into_iter().collect(), origin };
        let visits = graph.arcs().map(|arc| &arc.visit).chain(graph.nodes.iter().map(|node| &node.visit));
        let later = listed(visits.map(|visit| &visit.actions[..]));
        let opening = [&setup, &graph.entry.visit.actions, &graph.nodes[graph.entry.target].visit.actions];
        let opening = listed(opening.into_iter().map(|script| &script[..]));
        let every: Vec<_> = opening.iter().chain(&later).collect();
        variables.classify(&opening, &every);
        variables.simplify(graph, &every, &opening, reading);
        variables.name(outline);

        let mut data = vec![0; variables.all.len()];
        variables.run(&setup, &mut data);
        variables.all.iter_mut().zip(data).for_each(|(variable, value)| variable.initial = value);
        variables.limit(graph, &every);
        let tight = bound.is_some().then(|| Job { max_states: job.max_states.min(2_000_000), ..job.clone() });
        let mut walks = Walks::explore(graph, &mut variables, tight.as_ref().unwrap_or(job));
        // Only a counter that proves to have no end of its own is held to the stated bound.
        if let Some(bound) = bound {
            variables.impose(bound, walks.is_err());
            walks = Walks::explore(graph, &mut variables, job);
        }
        let walks = walks?;
        variables.report_bounds(bound.is_some(), reading);
        variables.declare(outline);
        Ok((variables, walks))
    }

    /// The data at the start. It forgets what earlier walks saw.
    pub fn begin(&mut self) -> Vec<i64> {
        let begin = |variable: &mut Variable| {
            (variable.seen, variable.stopped) = ([variable.initial; 2], [false; 2]);
            variable.initial
        };
        self.all.iter_mut().map(begin).collect()
    }

    pub fn value(&self, expr: &Expr, data: &[i64]) -> f64 {
        expr.value(&|variable| self.all[variable].constant.unwrap_or(data[variable] as f64))
    }

    pub fn run(&mut self, actions: &[Action], data: &mut [i64]) {
        for action in actions {
            match action {
                Action::Set(index, value) if self.all[*index].is_data() => {
                    let value = self.value(value, data) as i64;
                    let variable = &mut self.all[*index];
                    let kept = variable.confine(value);
                    variable.seen = [variable.seen[0].min(kept), variable.seen[1].max(kept)];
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
    pub fn after_staying(&self, data: &[i64]) -> Vec<i64> {
        let mut data = data.to_vec();
        self.origin.into_iter().for_each(|origin| data[origin] = 0);
        data
    }

    pub fn widest(&self) -> String {
        let mut widest: Vec<_> = self.all.iter().filter(|variable| variable.is_data()).collect();
        widest.sort_by_key(|variable| variable.seen[0].saturating_sub(variable.seen[1]));
        let show =
            |variable: &&Variable| format!("`{}` ({}..{})", variable.written, variable.seen[0], variable.seen[1]);
        crate::base::display::list(widest.iter().take(3).map(show), "and")
    }
}

impl Variable {
    fn is_data(&self) -> bool {
        self.matters && self.constant.is_none()
    }
}
