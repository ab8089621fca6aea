//! A `par` whose general orderings leave its operands one order, as in a test with lanes.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Event, Fragment, walk};
use crate::base::diagnostic::Span;

/// For each message, those that must come before it.
pub(super) type Orderings = FxHashMap<Span, Vec<Span>>;

fn messages(event: &Event) -> Vec<Span> {
    let mut spans = Vec::new();
    walk(std::slice::from_ref(event), &mut |event| {
        if let Event::Message(message) = event {
            spans.push(message.span);
        }
    });
    spans
}

/// The fragment's events in their only order, or else the fragment.
pub(super) fn merged(fragment: Fragment, orderings: &Orderings) -> Vec<Event> {
    let is_ordered = fragment.operator == "par" && !orderings.is_empty();
    let Some(turns) = is_ordered.then(|| turns(&fragment, orderings)).flatten() else {
        return vec![Event::Fragment(fragment)];
    };
    let mut operands: Vec<_> = fragment.operands.into_iter().map(|operand| operand.events.into_iter()).collect();
    turns.into_iter().filter_map(|operand| operands[operand].next()).collect()
}

/// The operand of each event in turn. There is none if two could come next, or none can.
fn turns(fragment: &Fragment, orderings: &Orderings) -> Option<Vec<usize>> {
    let mut operands: Vec<VecDeque<Vec<Span>>> =
        fragment.operands.iter().map(|operand| operand.events.iter().map(messages).collect()).collect();
    let mut waiting: FxHashSet<Span> = operands.iter().flatten().flatten().copied().collect();
    let mut turns = Vec::new();
    loop {
        // What is no message stays with the one before it.
        for (index, events) in operands.iter_mut().enumerate() {
            while events.front().is_some_and(Vec::is_empty) {
                events.pop_front();
                turns.push(index);
            }
        }
        if waiting.is_empty() {
            return Some(turns);
        }
        let is_free = |own: &Vec<Span>| {
            let mut before = own.iter().filter_map(|message| orderings.get(message)).flatten();
            before.all(|message| !waiting.contains(message) || own.contains(message))
        };
        let mut free = (0..operands.len()).filter(|&index| operands[index].front().is_some_and(is_free));
        let (Some(next), None) = (free.next(), free.next()) else { return None };
        for message in operands[next].pop_front()? {
            waiting.remove(&message);
        }
        turns.push(next);
    }
}
