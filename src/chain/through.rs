//! The chain of only those uses that are sought.

use super::{Arc, Chain, EXIT, Reach, START, StateId};

impl Chain {
    /// The mass of `reach` is above 0.
    ///
    /// Each arc is taken with p·h(next)/h(here), which is p once nothing is left to decide. That is the exact
    /// distribution of the uses that are sought, however rare they are.
    pub fn through(&self, reach: &Reach) -> Chain {
        let mut through = self.without_states();
        // The new number of each state in each stage. It is the exit's until the state is found.
        let mut numbers = vec![vec![EXIT; self.states()]; usize::from(reach.sought.goal()) + 1];
        let mut found = vec![(START, 0)];
        while let Some(&(state, stage)) = found.get(through.states()) {
            for arc in self.from(state) {
                let next = reach.after(stage, self, arc);
                let onward = reach.chance(next, arc.target);
                if onward == 0.0 {
                    continue;
                }
                let mut target = EXIT;
                if let Some(number) = numbers[usize::from(next)].get_mut(arc.target as usize) {
                    if *number == EXIT {
                        *number = found.len() as StateId;
                        found.push((arc.target, next));
                    }
                    target = *number;
                }
                if reach.sought.is_settled(stage) {
                    through.arcs.push(Arc { target, ..*arc });
                } else {
                    let probability = self.probability(arc) * (onward / reach.chance(stage, state));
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
