//! The chain of only those uses that pass a mark.

use super::{Arc, Chain, EXIT, START, StateId};

impl Chain {
    /// `reach` is each state's probability of still passing a wanted arc, and the start's is above 0.
    ///
    /// Until the first such arc, each is taken with p·h(next)/h(here); from then on, as before. That is the exact
    /// distribution of the uses that pass one, however rare they are.
    pub fn through(&self, wanted: impl Fn(&Arc) -> bool, reach: &[f64]) -> Chain {
        let mut through = self.without_states();
        // The new number of each state before the mark, and after it. It is the exit's until the state is found.
        let mut before = vec![EXIT; self.states()];
        let mut after = vec![EXIT; self.states()];
        let mut found = vec![(START, false)];
        while let Some(&(state, passed)) = found.get(through.states()) {
            for arc in self.from(state) {
                let passes = passed || wanted(arc);
                let onward = if passes { 1.0 } else { reach.get(arc.target as usize).copied().unwrap_or(0.0) };
                if onward == 0.0 {
                    continue;
                }
                let numbers = if passes { &mut after } else { &mut before };
                let mut target = EXIT;
                if let Some(number) = numbers.get_mut(arc.target as usize) {
                    if *number == EXIT {
                        *number = found.len() as StateId;
                        found.push((arc.target, passes));
                    }
                    target = *number;
                }
                if passed {
                    through.arcs.push(Arc { target, ..*arc });
                } else {
                    let probability = self.probability(arc) * (onward / reach[state as usize]);
                    through.push(target, self.move_of(arc) as u32, probability);
                }
            }
            through.offsets.push(through.arcs.len() as u32);
            through.keys.extend(self.key(state));
        }
        let components = through.find_components();
        through.renumbered(&components)
    }
}
