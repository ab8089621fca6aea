//! The lifelines that are active at a line of PlantUML, which tell what `return` answers.

/// The sender and the receiver of a message. Either may be the edge of the diagram.
pub(super) type Ends = [Option<usize>; 2];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Sent {
    pub ends: Ends,
    pub is_reply: bool,
    /// Which message of the diagram it is.
    pub number: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Activation {
    lifeline: Option<usize>,
    /// A lifeline may be active before the first message.
    cause: Option<Sent>,
}

#[derive(Clone, Default)]
pub(super) struct Activations {
    /// The latest is last.
    active: Vec<Activation>,
    pub latest: Option<Sent>,
}

impl Activations {
    pub(super) fn activate(&mut self, lifeline: Option<usize>) {
        // Authors activate again after `else`, since PlantUML draws the branches as one sequence.
        let activation = Activation { lifeline, cause: self.latest };
        if !self.active.iter().rev().take_while(|known| known.cause == self.latest).any(|known| *known == activation) {
            self.active.push(activation);
        }
    }

    pub(super) fn deactivate(&mut self, lifeline: Option<usize>) {
        if let Some(at) = self.active.iter().rposition(|activation| activation.lifeline == lifeline) {
            self.active.remove(at);
        }
    }

    /// Ends the latest activation that a message began, and gives that message.
    pub(super) fn finish(&mut self) -> Option<Sent> {
        let at = self.active.iter().rposition(|activation| activation.cause.is_some())?;
        self.active.remove(at).cause
    }
}

/// The activations around a fragment whose operands are alternatives.
pub(super) struct Branching {
    before: Activations,
    /// Those of `before` that an earlier operand has ended.
    ended: Vec<Activation>,
}

impl Branching {
    pub(super) fn new(before: &Activations) -> Branching {
        Branching { before: before.clone(), ended: Vec::new() }
    }

    /// Each operand starts where the fragment does.
    pub(super) fn next_operand(&mut self, now: &mut Activations) {
        let untouched = self.before.active.iter().zip(&now.active).take_while(|(before, now)| before == now).count();
        let before = &self.before.active[untouched..];
        let left = &now.active[untouched..];
        self.ended.extend(before.iter().filter(|activation| !left.contains(activation)));
        *now = self.before.clone();
    }

    /// What one operand ends is over after the fragment, as in the picture. Nothing goes on from inside a `break`.
    pub(super) fn close(self, now: &mut Activations, is_break: bool) {
        if is_break {
            *now = self.before;
        } else {
            now.active.retain(|activation| !self.ended.contains(activation));
        }
    }
}
