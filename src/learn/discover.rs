//! A first model from a log alone: a state and a step for each activity, and the raw counts as weights.
//!
//! Every state is left as often as it is entered, so the model has exactly the log's mean length and its mean count
//! of each activity. It has no transition that was not seen. Where the log keeps its times, a step takes the mean gap
//! before it, so the model has the log's mean duration too.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use super::log::Log;
use super::orders::{Comparison, Context, EDGE, MAX_ORDER, NGrams, remember};
use super::times;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::base::names::FreshNames;
use crate::import::model_text::{Block, ModelText, Statement, Step, either, line, terms};
use crate::syntax::{GIVEN, SYSTEM, name_key, tidy_name};

const MAX_ACTIVITIES: usize = 10_000;
const MAX_TRANSITIONS: usize = 500_000;

#[derive(Debug)]
pub struct FirstModel {
    pub source: String,
    /// Each with its count, the most frequent first.
    pub activities: Vec<(String, u64)>,
    pub states: usize,
    pub transitions: usize,
    pub comparison: Option<Comparison>,
}

/// The activities of a log as steps. Those of a suite that differ only in their values are one step.
struct Steps<'l> {
    /// Each an actor and a text.
    all: IndexSet<(&'l str, &'l str)>,
    /// For each activity.
    of_activity: Vec<u32>,
}

impl<'l> Steps<'l> {
    fn new(log: &'l Log) -> Self {
        let mut steps = Steps { all: IndexSet::new(), of_activity: Vec::new() };
        for activity in &log.activities {
            let (step, _) = steps.all.insert_full((activity.actor.as_deref().unwrap_or("User"), &activity.name));
            steps.of_activity.push(step as u32);
        }
        steps
    }

    /// There is none for [`EDGE`].
    fn get(&self, step: u32) -> Option<(&'l str, &'l str)> {
        self.all.get_index(step as usize).copied()
    }

    /// Each text with its count, the most frequent first.
    fn counted(&self, log: &Log) -> Vec<(String, u64)> {
        let mut counts: Vec<_> = self.all.iter().map(|(_, text)| (text.to_string(), 0)).collect();
        for (&step, count) in self.of_activity.iter().zip(log.frequencies()) {
            counts[step as usize].1 += count;
        }
        counts.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        counts
    }
}

struct Transition {
    /// A step, or [`EDGE`] for the end.
    event: u32,
    count: u32,
}

/// Each state with the transitions that leave it, the most frequent first. The first state is the start.
type States = IndexMap<Context, Vec<Transition>>;

impl FirstModel {
    /// A state remembers the latest `order` events.
    pub fn new(log: &Log, name: &str, order: usize) -> Result<FirstModel, Diagnostic> {
        let steps = Steps::new(log);
        check_size(steps.all.len(), "activities", MAX_ACTIVITIES)?;
        let sessions =
            log.sessions().map(|session| session.events.iter().map(|&event| steps.of_activity[event as usize]));
        let highest_compared = order.max(2);
        let grams = NGrams::count(sessions, highest_compared);
        let modelled = grams.shortened(order);
        let transitions = modelled.0.len();
        check_size(transitions, "transitions", MAX_TRANSITIONS)?;
        let states = states(modelled, &steps, order);

        let mut output = model_text(name, log, &steps);
        // A model without actors keeps the empty line in their place.
        let head = if output.actors.is_empty() { "\nsession" } else { "session" };
        output.blocks.push((head.into(), session(&states, &steps, &mean_gaps(log, &steps, order), order)));
        Ok(FirstModel {
            source: output.to_string(),
            activities: steps.counted(log),
            states: states.len() - 1,
            transitions,
            comparison: Comparison::new(&grams, highest_compared, steps.all.len(), log.len()),
        })
    }
}

fn check_size(found: usize, what: &str, limit: usize) -> Result<(), Diagnostic> {
    if found <= limit {
        return Ok(());
    }
    let message =
        format!("the log has {} different {what}, over the limit of {}", count(found as u64), count(limit as u64));
    Err(Diagnostic::general(message)
        .help("see that --activity names the right column, or join activities with --group or --map"))
}

/// States stand in the order in which the likelier transitions reach them, whatever the order of the log's rows.
fn states(grams: NGrams, steps: &Steps, order: usize) -> States {
    let mut leaving = FxHashMap::<Context, Vec<Transition>>::default();
    for ((context, event), folds) in grams.0 {
        leaving.entry(context).or_default().push(Transition { event, count: folds.iter().sum() });
    }
    let mut states = States::from([([EDGE; MAX_ORDER], vec![])]);
    let mut at = 0;
    while let Some((&context, _)) = states.get_index(at) {
        let mut transitions = leaving.remove(&context).unwrap_or_default();
        transitions.sort_by_key(|transition| (Reverse(transition.count), steps.get(transition.event)));
        for transition in transitions.iter().filter(|transition| transition.event != EDGE) {
            states.entry(remember(context, transition.event, order)).or_default();
        }
        states[at] = transitions;
        at += 1;
    }
    states
}

/// All that stands before the session.
fn model_text(name: &str, log: &Log, steps: &Steps) -> ModelText {
    let mut output = ModelText::default();
    let sessions = counted(log.len() as u64, "session");
    let events = counted(log.events() as u64, "event");
    output.remarks.push(format!("A first model, learned from {sessions} with {events}."));
    output.remarks.push("One use is one session, and each weight is how often that way was taken.".into());
    if log.has_times() {
        output.remarks.push("Each step takes the mean time since the event before it.".into());
    }
    output.name = plain_name(name);
    if output.name.is_empty() {
        output.name = "Log".into();
    }
    for &(actor, _) in &steps.all {
        if ![SYSTEM, GIVEN].contains(&actor) {
            output.actors.insert(actor.into());
        }
    }
    output
}

/// For each state, the mean seconds since the event before. No time is known to pass before a session's first.
fn mean_gaps(log: &Log, steps: &Steps, order: usize) -> FxHashMap<Context, f64> {
    let mut sums = FxHashMap::<Context, (f64, f64)>::default();
    for session in log.sessions() {
        let mut context = [EDGE; MAX_ORDER];
        for (&event, &gap) in session.events.iter().zip(session.gaps) {
            context = remember(context, steps.of_activity[event as usize], order);
            let (seconds, count) = sums.entry(context).or_default();
            *seconds += if gap.is_nan() { 0.0 } else { f64::from(gap) };
            *count += 1.0;
        }
    }
    sums.into_iter().map(|(context, (seconds, count))| (context, seconds / count)).collect()
}

fn session(states: &States, steps: &Steps, gaps: &FxHashMap<Context, f64>, order: usize) -> Block {
    let mut taken = FreshNames::compared_by(name_key);
    let names: Vec<_> = states.keys().map(|context| state_name(context, steps, &mut taken)).collect();
    let mut block = Block::new();
    for ((context, transitions), name) in states.iter().zip(&names) {
        if let Some((actor, text)) = steps.get(context[0]) {
            let text = without_comment(text).replace('{', "{{").replace('}', "}}");
            block.push(Statement::State(name.clone()));
            block.push(Statement::Step(Step { actor: actor.into(), text, ..Step::default() }));
            if let Some(&seconds) = gaps.get(context).filter(|seconds| **seconds > 0.0) {
                block.push(line(format!("takes {}", times::roughly(seconds))));
            }
        }
        let mut branches = Vec::new();
        for &Transition { event, count } in transitions {
            let jump = match states.get_index_of(&remember(*context, event, order)) {
                Some(target) if event != EDGE => format!("goto {}", names[target]),
                _ => "quit".into(),
            };
            branches.push((terms(Some(&count.to_string()), None, ""), vec![line(jump)]));
        }
        block.push(either(branches));
    }
    block
}

/// The language has no way to write `//` after a space, so those slashes are parted.
pub(super) fn without_comment(text: &str) -> String {
    let mut text = format!(" {text}");
    while text.contains(" //") {
        text = text.replace(" //", " / /");
    }
    text.split_off(1)
}

/// Text as the name of a model or a state.
fn plain_name(text: &str) -> String {
    tidy_name(&without_comment(&text.replace(|c: char| c == ':' || c.is_control(), " ")))
}

/// A new name, which `goto` cannot take for a statement's number.
fn state_name(context: &Context, steps: &Steps, taken: &mut FreshNames) -> String {
    let texts: Vec<_> = context.iter().filter_map(|&event| steps.get(event)).map(|(_, text)| text).collect();
    let mut name = plain_name(&texts.join(" after "));
    if !name.starts_with(|c: char| c.is_alphabetic() || c == '/') {
        name = tidy_name(&format!("At {name}"));
    }
    taken.fresh_with(&name, |number| format!("{name} ({number})"))
}
