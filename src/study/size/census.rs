//! Counts the states of a model, and those that would be left if some were not told apart.

use std::collections::BTreeMap;
use std::hash::Hash;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::Xxh3Default;

use super::nesting::Nesting;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, StateId};
use crate::machine::{Data, Machine, NodeId, UNSET, Walk};
use crate::model::{ClassId, Collection, Tally, VariableId, multisets};
use crate::study::probe::{self, Probe};

type Values = BTreeMap<VariableId, FxHashSet<i64>>;

/// A way to tell fewer states apart. A variable of a collection stands for all that the [`Tally`] says.
pub(super) enum Projection<'p> {
    /// Leaves these variables out, at the nodes that it picks.
    Without(&'p [VariableId], &'p (dyn Fn(NodeId) -> bool + Sync)),
    /// Keeps only the class of a variable's value.
    Classes(VariableId, &'p (dyn Fn(i64) -> i64 + Sync)),
    /// Forgets which object is which. Each has its symbol and its attributes, and `links` may point to it.
    Unordered { objects: &'p [(i64, Vec<VariableId>)], links: &'p [VariableId] },
    /// Leaves these variables out, and the states at the nodes that it picks.
    Apart(&'p [VariableId], &'p (dyn Fn(NodeId) -> bool + Sync)),
    /// Takes each node in the table for the one that it names.
    Merged(&'p FxHashMap<NodeId, NodeId>),
}

pub(super) struct Census<'m> {
    machine: &'m Machine,
    tally: &'m Tally<'m>,
    /// Without it, every count is that of all combinations of the values at each node.
    chain: Option<Chain>,
    /// The values that each node's variables were seen to have.
    at: BTreeMap<NodeId, Values>,
    /// Likewise over all nodes.
    pub values: Values,
    nesting: Nesting,
    pub states: f64,
}

impl<'m> Census<'m> {
    pub(super) fn of_chain(chain: Chain, machine: &'m Machine, tally: &'m Tally<'m>) -> Self {
        let mut at = BTreeMap::new();
        let mut values = Values::new();
        for state in 0..chain.states() as StateId {
            at.entry(chain.node_of(state)).or_default();
            note(&mut values, tally.values(chain.live(state)));
        }
        let values = gathered(&values, tally);
        let nesting = Nesting::new(&machine.model);
        Census { machine, tally, states: chain.states() as f64 + 1.0, chain: Some(chain), at, values, nesting }
    }

    /// From random uses. It also gives their number.
    pub(super) fn of_uses(machine: &'m Machine, tally: &'m Tally<'m>, job: &Job) -> Result<(Self, u64), Diagnostic> {
        let mut at = BTreeMap::<NodeId, Values>::new();
        let (mut key, mut nesting) = (Vec::new(), Nesting::new(&machine.model));
        // Noting a state takes as much longer as it has variables.
        let effort = probe::effort(job) / (1 + machine.model.variables.len() as u64 / 8).min(20);
        let probe = Probe::new(machine, effort, job, |walk| {
            key.clear();
            walk.pack(&mut key);
            let live = tally.values(machine.packing().live(&key));
            nesting.note(live.iter().copied().filter(|(_, value)| *value != UNSET));
            note(at.entry(walk.node).or_default(), live);
        })?;
        let values = gathered(at.values().flatten(), tally);
        let mut census = Census { machine, tally, chain: None, at, values, nesting, states: 0.0 };
        census.states = census.states_at(|_| true);
        Ok((census, probe.uses))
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
            return picked.map(|(&node, values)| self.combinations(node, values)).sum::<f64>().min(f64::MAX);
        };
        (0..chain.states() as StateId).filter(|&state| picks(chain.node_of(state))).count() as f64
    }

    /// The states that are left.
    pub(super) fn count(&self, projection: &Projection) -> f64 {
        let Some(chain) = &self.chain else { return self.count_combinations(projection).clamp(1.0, f64::MAX) };
        let changed = self.changed_by(projection);
        let has_collections = self.machine.model.collections().next().is_some();
        let reorders = has_collections && !changed.variables.is_empty();
        // Among 20 million hashes of 64 bits, two agree by chance once in 100,000 counts.
        let states = (0..chain.states() as StateId).into_par_iter().filter(|&it| projection.keeps(chain.node_of(it)));
        let hash = |(kept, data, key): &mut (Vec<_>, Data, Vec<u64>), state| {
            let node = chain.node_of(state);
            kept.clear();
            kept.extend(chain.live(state));
            projection.blur(node, kept, &changed);
            if !reorders {
                return projection.hash(node, kept);
            }
            // Objects that have become alike may stand in either order, so the chain's own packing sorts them again.
            for &(variable, value) in &*kept {
                data.values[variable] = value;
            }
            key.clear();
            self.machine.chain_packing().pack(node, data, key);
            hash_of(key)
        };
        let scratch = || (Vec::new(), Walk::new(self.machine).data, Vec::new());
        let mut hashes: Vec<u64> = states.map_init(scratch, hash).collect();
        hashes.par_sort_unstable();
        hashes.dedup();
        hashes.len() as f64 + 1.0
    }

    /// The variables whose values a projection changes, and what becomes of the values that do not simply go.
    fn changed_by(&self, projection: &Projection) -> Changed {
        let variables = match projection {
            Projection::Without(variables, _) | Projection::Apart(variables, _) => *variables,
            Projection::Classes(variable, _) => std::slice::from_ref(variable),
            Projection::Unordered { .. } | Projection::Merged(_) => return Changed::default(),
        };
        let mut stand_ins = FxHashMap::default();
        if let Projection::Classes(variable, class_of) = projection {
            // A state can hold only values that the variable takes, so one of them stands for each class.
            let mut firsts = FxHashMap::default();
            for &value in self.values.get(variable).into_iter().flatten() {
                stand_ins.insert(value, *firsts.entry(class_of(value)).or_insert(value));
            }
        }
        Changed { variables: variables.iter().flat_map(|&variable| self.tally.all(variable)).collect(), stand_ins }
    }

    /// The states in which a collection has so many objects at most.
    pub(super) fn states_with_room(&self, collection: VariableId, room: i64) -> f64 {
        let Some(chain) = &self.chain else {
            let with_room = |(&node, values): (&NodeId, &Values)| {
                let mut values = values.clone();
                values.entry(collection).and_modify(|sizes| sizes.retain(|&size| size <= room));
                self.combinations(node, &values)
            };
            return self.at.iter().map(with_room).sum::<f64>().clamp(1.0, f64::MAX);
        };
        let fits = |&state: &StateId| {
            let existence = chain.live(state).filter(|(variable, _)| self.tally.first(*variable) == collection);
            existence.map(|(_, exists)| exists).sum::<i64>() <= room
        };
        (0..chain.states() as StateId).into_par_iter().filter(fits).count() as f64 + 1.0
    }

    fn count_combinations(&self, projection: &Projection) -> f64 {
        let changed = self.changed_by(projection);
        let mut left = BTreeMap::<NodeId, f64>::new();
        for (&node, values) in self.at.iter().filter(|(node, _)| projection.keeps(**node)) {
            let (node, count) = match projection {
                Projection::Unordered { objects, .. } => (node, self.unordered(node, values, objects)),
                Projection::Merged(into) => (*into.get(&node).unwrap_or(&node), self.combinations(node, values)),
                Projection::Without(..) | Projection::Apart(..) | Projection::Classes(..) => {
                    let all = values.iter().flat_map(|(&variable, seen)| seen.iter().map(move |&it| (variable, it)));
                    let (mut kept, mut blurred) = (all.collect::<Vec<_>>(), Values::new());
                    projection.blur(node, &mut kept, &changed);
                    note(&mut blurred, kept);
                    (node, self.combinations(node, &blurred))
                }
            };
            let known = left.entry(node).or_default();
            *known = known.max(count);
        }
        left.values().sum()
    }

    /// The states at one node, if these values come in every combination and a collection's objects in no order.
    fn combinations(&self, node: NodeId, values: &Values) -> f64 {
        let model = &*self.machine.model;
        let width = |variable: VariableId| values.get(&variable).map_or(0, FxHashSet::len);
        let kinds = |class: ClassId| self.tally.kinds(class, width);
        let of_collection = |(class, collection): (ClassId, &Collection)| match values.get(&collection.exists[0]) {
            Some(sizes) => sizes.iter().map(|&size| multisets(kinds(class), size as usize)).sum(),
            None => multisets(kinds(class), collection.exists.len()),
        };
        let plain = values.keys().filter(|&&it| self.tally.member(it).is_none() && !self.nesting.is_position(it));
        let of_variable = |&variable: &VariableId| match self.tally.linked(variable) {
            Some(class) => kinds(class).min(width(variable) as f64),
            None => width(variable) as f64,
        };
        let nested = self.nesting.ways(self.machine.node(node).strand, values);
        model.collections().map(of_collection).chain(plain.map(of_variable)).chain([nested]).product()
    }

    fn unordered(&self, node: NodeId, values: &Values, objects: &[(i64, Vec<VariableId>)]) -> f64 {
        let of_one = |attributes: &[VariableId]| -> f64 {
            attributes.iter().filter_map(|attribute| values.get(attribute)).map(|seen| seen.len() as f64).product()
        };
        let kinds = objects.iter().map(|(_, attributes)| of_one(attributes)).fold(1.0, f64::max);
        let mut others = values.clone();
        others.retain(|variable, _| objects.iter().all(|(_, attributes)| !attributes.contains(variable)));
        (self.combinations(node, &others) * multisets(kinds, objects.len())).min(self.combinations(node, values))
    }
}

/// The values of each variable, with those of its twins.
fn gathered<'v>(all: impl IntoIterator<Item = (&'v VariableId, &'v FxHashSet<i64>)>, tally: &Tally) -> Values {
    let mut values = Values::new();
    for (&variable, seen) in all {
        values.entry(tally.first(variable)).or_default().extend(seen);
    }
    values
}

fn note(values: &mut Values, live: Vec<(VariableId, i64)>) {
    for (variable, value) in live.into_iter().filter(|(_, value)| *value != UNSET) {
        values.entry(variable).or_default().insert(value);
    }
}

#[derive(Default)]
struct Changed {
    variables: FxHashSet<VariableId>,
    stand_ins: FxHashMap<i64, i64>,
}

impl Projection<'_> {
    fn keeps(&self, node: NodeId) -> bool {
        !matches!(self, Projection::Apart(_, picks) if picks(node))
    }

    /// Makes the values equal that it does not tell apart.
    fn blur(&self, node: NodeId, data: &mut [(VariableId, i64)], changed: &Changed) {
        if matches!(self, Projection::Without(_, picks) if !picks(node)) {
            return;
        }
        for (_, value) in data.iter_mut().filter(|(variable, _)| changed.variables.contains(variable)) {
            *value = changed.stand_ins.get(value).copied().unwrap_or(UNSET);
        }
    }

    /// Equal for the blurred states that it does not tell apart.
    fn hash(&self, mut node: NodeId, data: &mut Vec<(VariableId, i64)>) -> u64 {
        let mut kinds = Vec::new();
        match self {
            Projection::Without(..) | Projection::Apart(..) | Projection::Classes(..) => {}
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
