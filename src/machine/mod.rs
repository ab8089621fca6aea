//! The machine: a model bound to its profiles and product, which gives the moves from any state.
//!
//! This is the only place that holds the language's meaning. Every included use case is written out for each way on
//! after it, and every profile of the population has its own copy of the whole, so a node is a point of the flow
//! with what follows it and its profile. Nothing here enumerates states or draws a random number.

mod belief;
mod binding;
mod bound_profile;
mod carrier;
mod carrying;
mod code;
mod datum;
mod digest;
mod evaluate;
mod evident;
mod expand;
mod faults;
mod inclusion;
mod interrupts;
mod lanes;
mod liveness;
mod lower;
mod mean_time;
mod objects;
mod outline;
mod packing;
mod possible;
mod program;
mod renumber;
mod running;
mod slice;
mod suspension;
mod symmetry;
mod time;
mod time_spread;
mod unset;
mod veils;
mod walk;
mod weight_totals;
mod weights;
mod witness;
mod workload;
mod writes;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;

use crate::base::diagnostic::Diagnostic;
use crate::base::ids::TiVec;
use crate::model::{FlowId, Model, Product, StepId, Strand, VariableId};

pub use belief::{Belief, KeptBelief, log_sum};
pub use binding::Binding;
pub use bound_profile::{BoundPartition, BoundProfile};
pub use datum::{Datum, Operation};
pub use evaluate::{Data, UNSET};
pub use evident::{FirstSteps, Weighing};
pub use expand::{Expander, Successor, Visit};
pub use faults::circle;
pub use mean_time::mean_of;
pub use outline::Outline;
pub use packing::{Packing, Reader};
pub use program::*;
pub use running::Offer;
pub use slice::entropy;
pub use veils::is_veiled;
pub use walk::{Decide, Script, Walk};
pub use weights::{Chances, Terms, Weights};
pub use writes::Writes;

#[derive(Debug)]
pub struct Machine {
    pub model: Arc<Model>,
    pub binding: Binding,
    /// Empty for a model with no variations.
    pub product: Product,
    /// One for each profile that a use may draw.
    pub bound_profiles: Vec<BoundProfile>,
    /// The warnings that need the params' values.
    pub warnings: Vec<Diagnostic>,
    nodes: TiVec<NodeId, Node>,
    start: NodeId,
    packing: Arc<Packing>,
    chain_packing: Arc<Packing>,
    /// If it is sliced, the variables that it does not always give their true values.
    unknown: Option<FixedBitSet>,
    shares_inclusions: bool,
    /// The same with nothing left out, once it is asked for.
    whole: OnceLock<Option<Box<Machine>>>,
    awaited_witnesses: OnceLock<witness::Awaited>,
}

impl Machine {
    pub fn new(model: Arc<Model>, binding: Binding) -> Result<Machine, Vec<Diagnostic>> {
        let product = binding.chosen_product(&model)?;
        let bound_profiles = binding.bound_profiles(&model, &product)?;
        let of_profile = |profile| [weight_totals::warnings(&model, profile), time::warnings(&model, profile)];
        let warnings = bound_profiles.iter().flat_map(of_profile).flatten().collect();
        let lower::Program { mut nodes, start, shares_inclusions } =
            lower::lower(&model, &binding, &bound_profiles).map_err(|error| vec![error])?;
        let slice = (binding.sliced && !model.variables.is_empty())
            .then(|| slice::Slice::new(&model, &mut nodes, &bound_profiles, binding.keeps_presence))
            .filter(|slice| slice.cuts);
        let packing = Arc::new(match &slice {
            Some(slice) => {
                Packing::new(&model, &nodes, &bound_profiles, binding.keeps_presence, |id| slice.kept(id, &nodes[id]))
            }
            None => {
                let live = liveness::live_variables(&model, &nodes, &bound_profiles);
                let kept = |id: NodeId| live[id].ones().map(|slot| (VariableId::new(slot), None)).collect();
                Packing::new(&model, &nodes, &bound_profiles, binding.keeps_presence, kept)
            }
        });
        let symmetry = binding.sliced.then(|| symmetry::Symmetry::of(&model, slots(&model))).flatten();
        let chain_packing = symmetry.map_or(packing.clone(), |symmetry| Arc::new(packing.with_symmetry(symmetry)));
        let unknown = slice.map(|slice| slice.unknown);
        let whole = OnceLock::new();
        let machine = Machine {
            model,
            binding,
            product,
            bound_profiles,
            warnings,
            nodes,
            start,
            packing,
            chain_packing,
            unknown,
            shares_inclusions,
            whole,
            awaited_witnesses: OnceLock::new(),
        };
        if let Some(workload) = machine.workload() {
            machine.users(workload).map_err(|error| vec![error])?;
        }
        Ok(machine)
    }

    /// Whether it leaves out any data, or its chain the order of any objects. If not, its chain tells scenarios apart as well as any.
    pub fn is_sliced(&self) -> bool {
        self.unknown.is_some() || self.chain_packing.symmetry().is_some()
    }

    /// Each placeholder that it leaves out, with its step.
    pub fn left_out(&self) -> impl Iterator<Item = (StepId, &LeftOut)> {
        let steps = self.nodes.iter().filter_map(|node| if let Op::Step(step) = &node.op { Some(step) } else { None });
        steps.flat_map(|step| step.left_out.iter().map(|left_out| (step.kind, left_out)))
    }

    /// Whether all that it stores in a variable is true.
    pub fn knows(&self, variable: VariableId) -> bool {
        self.unknown.as_ref().is_none_or(|unknown| !unknown.contains(variable.index()))
    }

    /// Whether any use case has one copy for several places. If not, tracing it adds no state.
    pub fn shares_inclusions(&self) -> bool {
        self.shares_inclusions
    }

    /// The same machine with nothing left out. It has the same nodes and marks.
    pub fn whole(&self) -> &Machine {
        let binding = || Binding { sliced: false, ..self.binding.clone() };
        let bind = || self.is_sliced().then(|| Machine::new(self.model.clone(), binding()).ok().map(Box::new))?;
        self.whole.get_or_init(bind).as_deref().unwrap_or(self)
    }

    /// The profile that was asked for, as the model spells it.
    pub fn profile_name(&self) -> Option<&str> {
        self.binding.profile.as_ref()?;
        let profile = self.bound_profiles[0].profile?;
        Some(&self.model.profiles[profile].name)
    }

    pub fn product_name(&self) -> Option<&str> {
        self.binding.product.as_ref()?;
        Some(&self.product.name)
    }

    /// Where a use begins, with no data yet.
    pub fn start(&self) -> NodeId {
        self.start
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    /// The profile that a node belongs to, bound.
    pub fn bound_profile(&self, node: NodeId) -> &BoundProfile {
        &self.bound_profiles[self.node(node).bound_profile as usize]
    }

    /// The packing that keeps all live data, so that states which pack alike have the same future.
    ///
    /// A chain's states are read with the chain's own packing, which may keep less.
    #[inline]
    pub fn packing(&self) -> &Arc<Packing> {
        &self.packing
    }

    /// The packing that its chain is built with. Where it is sliced, this does not tell a collection's objects apart.
    pub fn chain_packing(&self) -> &Arc<Packing> {
        &self.chain_packing
    }

    /// Data in which nothing has a value.
    pub fn blank(&self) -> Data {
        // Each walk of a belief has a copy, so a thousand use cases must not make it large.
        Data::new(if self.binding.traced { slots(&self.model) } else { self.model.variables.len() })
    }

    /// The data at a node as the model's own expressions read it: each local has the value of its twin there.
    pub fn as_written<'d>(&self, node: NodeId, data: &'d Data) -> Cow<'d, Data> {
        let mut seen = Cow::Borrowed(data);
        for (local, twin) in self.model.twins(self.node(node).strand) {
            seen.to_mut().values[local] = data.values[twin];
        }
        seen
    }
}

/// One for each variable, and one for each flow and double to remember its latest [`Point`] in.
fn slots(model: &Model) -> usize {
    model.variables.len() + model.flows.len() + model.doubles.len()
}

/// The slot in which a flow remembers its latest [`Point`].
fn point_slot(model: &Model, strand: Strand, flow: FlowId) -> VariableId {
    let place = model.double(strand, flow).map_or(flow.index(), |double| model.flows.len() + double);
    model.variables.next_key().plus(place)
}
