//! Counts the states of a model, and those that would be left if some were not told apart.

use std::collections::BTreeMap;
use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::Xxh3Default;

use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, StateId};
use crate::machine::{Machine, NodeId, UNSET};
use crate::model::VariableId;
use crate::study::probe::{self, Probe};

type Values = BTreeMap<VariableId, FxHashSet<i64>>;

/// A way to tell fewer states apart.
pub(super) enum Projection<'p> {
    /// Leaves these variables out, at the nodes that it picks.
    Without(&'p [VariableId], &'p (dyn Fn(NodeId) -> bool + Sync)),
    /// Keeps only the class of a variable's value.
    Classes(VariableId, &'p (dyn Fn(i64) -> i64 + Sync)),
    /// Forgets which object is which. Each has its symbol and its attributes, and `links` may point to it.
    Unordered { objects: &'p [(i64, Vec<VariableId>)], links: &'p [VariableId] },
    /// Takes each node in the table for the one that it names.
    Merged(&'p FxHashMap<NodeId, NodeId>),
}

pub(super) struct Census {
    /// Without it, every count is that of all combinations of the values at each node.
    chain: Option<Chain>,
    /// The values that each node's variables were seen to have.
    at: BTreeMap<NodeId, Values>,
    /// Likewise over all nodes.
    pub values: Values,
    pub states: f64,
}

impl Census {
    pub(super) fn of_chain(chain: Chain) -> Census {
        let mut at = BTreeMap::new();
        let mut values = Values::new();
        for state in 0..chain.states() as StateId {
            at.entry(chain.node_of(state)).or_default();
            note(&mut values, chain.live(state));
        }
        Census { states: chain.states() as f64 + 1.0, chain: Some(chain), at, values }
    }

    /// From random uses. It also gives their number.
    pub(super) fn of_uses(machine: &Machine, job: &Job) -> Result<(Census, u64), Diagnostic> {
        let mut at = BTreeMap::<NodeId, Values>::new();
        let mut key = Vec::new();
        // Noting a state takes as much longer as it has variables.
        let effort = probe::effort(job) / (1 + machine.model.variables.len() as u64 / 8).min(20);
        let probe = Probe::new(machine, effort, job, |walk| {
            key.clear();
            walk.pack(&mut key);
            note(at.entry(walk.node).or_default(), machine.chain_packing().live(&key));
        })?;
        let mut values = Values::new();
        for (&variable, seen) in at.values().flatten() {
            values.entry(variable).or_default().extend(seen);
        }
        let states = at.values().map(|values| combinations(values, |_| true)).sum::<f64>().min(f64::MAX);
        Ok((Census { chain: None, at, values, states }, probe.uses))
    }

    pub(super) fn is_exact(&self) -> bool {
        self.chain.is_some()
    }

    /// The nodes at which there are states.
    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.at.keys().copied()
    }

    /// How many values a variable takes in the states.
    pub(super) fn width(&self, variable: VariableId) -> usize {
        self.values.get(&variable).map_or(0, FxHashSet::len)
    }

    /// The states at the nodes that `picks` picks.
    pub(super) fn states_at(&self, picks: impl Fn(NodeId) -> bool) -> f64 {
        let Some(chain) = &self.chain else {
            let picked = self.at.iter().filter(|(node, _)| picks(**node));
            return picked.map(|(_, values)| combinations(values, |_| true)).sum::<f64>().min(f64::MAX);
        };
        (0..chain.states() as StateId).filter(|&state| picks(chain.node_of(state))).count() as f64
    }

    /// The states that are left.
    pub(super) fn count(&self, projection: &Projection) -> f64 {
        let Some(chain) = &self.chain else { return self.count_combinations(projection).clamp(1.0, f64::MAX) };
        // Among 20 million hashes of 64 bits, two agree by chance once in 100,000 counts.
        let states = (0..chain.states() as StateId).into_par_iter();
        let hash = |data: &mut Vec<_>, state| {
            data.clear();
            data.extend(chain.live(state));
            projection.hash(chain.node_of(state), data)
        };
        let mut hashes: Vec<u64> = states.map_init(Vec::new, hash).collect();
        hashes.par_sort_unstable();
        hashes.dedup();
        hashes.len() as f64 + 1.0
    }

    fn count_combinations(&self, projection: &Projection) -> f64 {
        let mut left = BTreeMap::<NodeId, f64>::new();
        for (&node, values) in &self.at {
            let (node, count) = match projection {
                Projection::Without(variables, picks) => {
                    (node, combinations(values, |variable| !(variables.contains(&variable) && picks(node))))
                }
                Projection::Classes(variable, class_of) => {
                    let classes: FxHashSet<i64> =
                        values.get(variable).into_iter().flatten().map(|&value| class_of(value)).collect();
                    (node, combinations(values, |other| other != *variable) * classes.len().max(1) as f64)
                }
                Projection::Unordered { objects, .. } => (node, multisets(values, objects)),
                Projection::Merged(into) => (*into.get(&node).unwrap_or(&node), combinations(values, |_| true)),
            };
            let known = left.entry(node).or_default();
            *known = known.max(count);
        }
        left.values().sum()
    }
}

fn note(values: &mut Values, live: impl Iterator<Item = (VariableId, i64)>) {
    for (variable, value) in live.filter(|(_, value)| *value != UNSET) {
        values.entry(variable).or_default().insert(value);
    }
}

fn combinations(values: &Values, counts: impl Fn(VariableId) -> bool) -> f64 {
    values.iter().filter(|(variable, _)| counts(**variable)).map(|(_, seen)| seen.len() as f64).product()
}

/// n objects of k kinds make C(k + n − 1, n) multisets.
fn multisets(values: &Values, objects: &[(i64, Vec<VariableId>)]) -> f64 {
    let of_one = |attributes: &[VariableId]| combinations(values, |variable| attributes.contains(&variable));
    let kinds = objects.iter().map(|(_, attributes)| of_one(attributes)).fold(1.0, f64::max);
    let unordered: f64 = (1..=objects.len()).map(|n| (kinds + n as f64 - 1.0) / n as f64).product();
    let others = combinations(values, |variable| objects.iter().all(|(_, attributes)| !attributes.contains(&variable)));
    (others * unordered).min(combinations(values, |_| true))
}

impl Projection<'_> {
    /// Equal for the states that it does not tell apart.
    fn hash(&self, mut node: NodeId, data: &mut Vec<(VariableId, i64)>) -> u64 {
        let mut kinds = Vec::new();
        match self {
            Projection::Without(variables, picks) if picks(node) => {
                data.retain(|(variable, _)| !variables.contains(variable));
            }
            Projection::Without(..) => {}
            Projection::Classes(variable, class_of) => {
                for (_, value) in data.iter_mut().filter(|(kept, value)| kept == variable && *value != UNSET) {
                    *value = class_of(*value);
                }
            }
            Projection::Unordered { objects, links } => {
                let value = |wanted: &VariableId| data.iter().find(|(kept, _)| kept == wanted).map(|(_, value)| *value);
                for (symbol, attributes) in *objects {
                    let pointers: Vec<_> = links.iter().map(|link| value(link) == Some(*symbol)).collect();
                    kinds.push(hash_of(&(attributes.iter().map(value).collect::<Vec<_>>(), pointers)));
                }
                kinds.sort_unstable();
                data.retain(|(kept, _)| !links.contains(kept) && objects.iter().all(|(_, own)| !own.contains(kept)));
            }
            Projection::Merged(into) => node = *into.get(&node).unwrap_or(&node),
        }
        hash_of(&(node, data, kinds))
    }
}

fn hash_of(value: &impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest()
}
