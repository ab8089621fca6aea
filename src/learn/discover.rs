//! A first model from a log alone: a state and a step for each activity, and the raw counts as weights.
//!
//! Every state is left as often as it is entered, so the model has exactly the log's mean length and its mean count
//! of each activity. It has no transition that was not seen.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::log::Log;
use super::orders::{Comparison, Context, EDGE, Grams, MAX_ORDER, remember};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted};
use crate::syntax::{GIVEN, SYSTEM, name_key, tidy_name};

/// How a first model begins.
const HEADING: &str = "// A first model, learned from";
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

impl FirstModel {
    /// A state remembers the latest `order` events.
    pub fn new(log: &Log, name: &str, order: usize) -> Result<FirstModel, Diagnostic> {
        // A suite's steps that differ only in their values are one step.
        let mut steps = IndexSet::new();
        let step_of: Vec<u32> = (log.activities.iter())
            .map(|activity| steps.insert_full((activity.actor.as_deref().unwrap_or("User"), &activity.name)).0 as u32)
            .collect();
        let refuse = |found: usize, what: &str, limit: usize| {
            if found > limit {
                Err(Diagnostic::general(format!(
                    "the log has {} different {what}, over the limit of {}",
                    count(found as u64),
                    count(limit as u64)
                ))
                .help("see that --activity names the right column, or join activities with --group or --map"))
            } else {
                Ok(())
            }
        };
        refuse(steps.len(), "activities", MAX_ACTIVITIES)?;
        let sessions = log.sessions().map(|session| session.events.iter().map(|&event| step_of[event as usize]));
        let grams = Grams::count(sessions, order.max(2));
        let mut ways = BTreeMap::<Context, Vec<(u32, u32)>>::new();
        for ((context, event), folds) in grams.shortened(order).0 {
            ways.entry(context).or_default().push((event, folds.iter().sum()));
        }
        let transitions = ways.values().map(Vec::len).sum();
        refuse(transitions, "transitions", MAX_TRANSITIONS)?;

        // States stand in the order in which the likelier ways reach them, whatever the order of the log's rows.
        let mut states = IndexSet::from([[EDGE; MAX_ORDER]]);
        let mut at = 0;
        while let Some((&context, ways)) = states.get_index(at).and_then(|state| Some((state, ways.get_mut(state)?))) {
            ways.sort_by_key(|&(event, count)| (Reverse(count), steps.get_index(event as usize)));
            states.extend(ways.iter().filter(|way| way.0 != EDGE).map(|way| remember(context, way.0, order)));
            at += 1;
        }
        let names = state_names(states.iter().map(|context| {
            let events = context.iter().filter_map(|&event| steps.get_index(event as usize));
            events.map(|(_, name)| name.as_str()).collect::<Vec<_>>().join(" after ")
        }));

        let mut source = format!(
            "{HEADING} {} with {}.\n// One use is one session, and each weight is how often that way was taken.\nmodel {}\n\n",
            counted(log.len() as u64, "session"),
            counted(log.events() as u64, "event"),
            Some(plain_name(name)).filter(|name| !name.is_empty()).unwrap_or("Log".into()),
        );
        let actors: IndexSet<_> =
            steps.iter().map(|step| step.0).filter(|actor| ![SYSTEM, GIVEN].contains(actor)).collect();
        source.extend(actors.iter().map(|actor| format!("actor {actor}\n")));
        source += "\nsession\n";
        for (context, name) in states.iter().zip(&names) {
            if let Some((actor, text)) = steps.get_index(context[0] as usize) {
                let text = without_comment(text).replace('{', "{{").replace('}', "}}");
                let _ = write!(source, "\n  state {name}\n  {actor}: {text}\n");
            }
            let jump = |event: u32| match states.get_index_of(&remember(*context, event, order)) {
                Some(target) if event != EDGE => format!("goto {}", names[target]),
                _ => "quit".into(),
            };
            for (index, &(event, count)) in ways[context].iter().enumerate() {
                let _ = writeln!(source, "  {} {count}\n    {}", if index == 0 { "either" } else { "or" }, jump(event));
            }
            source += "  end\n";
        }
        source += "end\n";

        let mut activities: Vec<_> = steps.iter().map(|(_, name)| (name.to_string(), 0)).collect();
        step_of.iter().zip(log.frequencies()).for_each(|(&step, count)| activities[step as usize].1 += count);
        activities.sort_by(|a, b| (b.1, &a.0).cmp(&(a.1, &b.0)));
        let comparison = Comparison::new(&grams, order.max(2), steps.len(), log.len());
        Ok(FirstModel { source, activities, states: states.len() - 1, transitions, comparison })
    }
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

/// Names that differ, and that `goto` cannot take for a statement's number.
fn state_names(wanted: impl Iterator<Item = String>) -> Vec<String> {
    let mut taken = FxHashSet::default();
    let name = |wanted: String| {
        let mut name = plain_name(&wanted);
        if !name.starts_with(|c: char| c.is_alphabetic() || c == '/') {
            name = tidy_name(&format!("At {name}"));
        }
        let mut candidates = (1..).map(|n| if n == 1 { name.clone() } else { format!("{name} ({n})") });
        candidates.find(|candidate| taken.insert(name_key(candidate))).unwrap_or_default()
    };
    wanted.map(name).collect()
}
