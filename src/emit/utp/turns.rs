//! The one order of a test's steps, across lanes.
//!
//! A `par` lets its operands interleave in any way, and the expected values hold for one way alone. So a general
//! ordering puts each step before the next, wherever no lifeline does.

use crate::emit::cast::Party;
use crate::emit::xml::Xml;

/// The occurrences with which a step may begin, and those with which it ends.
pub(super) struct Extent {
    party: Party,
    /// The first of all, and the sending of each message.
    starts: Vec<String>,
    receipt: Option<String>,
    /// That of the last action after the message.
    finish: Option<String>,
}

impl Extent {
    pub(super) fn new(party: Party) -> Self {
        Self { party, starts: Vec::new(), receipt: None, finish: None }
    }

    pub(super) fn add_action(&mut self, start: &str, finish: &str) {
        if self.starts.is_empty() {
            self.starts.push(start.into());
        }
        self.finish = Some(finish.into());
    }

    pub(super) fn add_message(&mut self, send: &str) {
        self.starts.push(send.into());
    }

    /// The scripted message has come. Whatever an alternative to it does ends the test.
    pub(super) fn receive(&mut self, receipt: String) {
        self.receipt = Some(receipt);
        self.finish = None;
    }

    /// Writes the orderings that the step with this number needs in order to follow `earlier`.
    pub(super) fn order_after(&self, earlier: &Extent, interaction: &str, number: usize, xml: &mut Xml) {
        if self.party == earlier.party || self.party.lane.or(earlier.party.lane).is_none() {
            return;
        }
        let ends = earlier.receipt.iter().chain(&earlier.finish);
        let name = format!("step {} before step {number}", number - 1);
        for (n, (before, after)) in ends.flat_map(|end| self.starts.iter().map(move |start| (end, start))).enumerate() {
            let id = format!("{interaction}.order{number}.{n}");
            xml.element("generalOrdering", "GeneralOrdering", &id, &name, &[("before", before), ("after", after)]);
        }
    }
}
