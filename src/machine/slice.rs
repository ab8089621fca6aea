//! Leaves out the data that is only stored and shown.
//!
//! A value is needed where it can reach a guard, a weight, a bound, an invariant or a possible error. Where the only
//! possible error is that a variable has no value yet, only that is kept of it. All other draws, assignments and
//! shown values are cut from the program. It keeps its nodes and marks, so its paths replay on the whole one.

use fixedbitset::FixedBitSet;
use num_traits::Zero;

use super::bound_profile::whole_bound;
use super::code::Code;
use super::liveness::{Live, flow_back};
use super::packing::Kept;
use super::possible::{Held, Survey};
use super::unset::unset_variables;
use super::{Assignment, BoundProfile, LeftOut, Node, NodeId, Op, StepOp};
use crate::base::ids::{TiSlice, TiVec};
use crate::model::{Expr, ExprKind, Model, Shape, Source, VariableId};

/// What the states of a sliced program keep.
pub(super) struct Slice {
    needs: TiVec<NodeId, FixedBitSet>,
    /// For each bound profile.
    held: Vec<Held>,
    /// Whether anything was left out.
    pub cuts: bool,
    /// The variables that do not always get their true values.
    pub unknown: FixedBitSet,
}

/// A change to a node.
enum Cut {
    Assignment,
    /// The assignment stores this instead, since only that there is a value matters.
    Value(i64),
    /// The assignment stays for its errors, and what it stores may come from stand-ins.
    Unsure,
    /// The placeholder with this index gets another source.
    Placeholder(usize, Source, f64),
}

struct Slicer<'a> {
    model: &'a Model,
    nodes: &'a TiSlice<NodeId, Node>,
    bound_profiles: &'a [BoundProfile],
    held: Vec<Held>,
    /// Whether it is an error of the chain's to read a carried variable that has no value.
    keeps_presence: bool,
    /// For each node, the variables that may have no value there.
    unset: TiVec<NodeId, FixedBitSet>,
}

impl Slice {
    pub(super) fn new(
        model: &Model,
        nodes: &mut TiSlice<NodeId, Node>,
        bound_profiles: &[BoundProfile],
        keeps_presence: bool,
    ) -> Slice {
        let mut of_profile = vec![vec![]; bound_profiles.len()];
        for node in nodes.iter() {
            of_profile[node.bound_profile as usize].push(node);
        }
        let held = bound_profiles.iter().zip(of_profile).map(|(bound, own)| Held::new(model, bound, &own)).collect();
        let slicer =
            Slicer { model, nodes, bound_profiles, held, keeps_presence, unset: unset_variables(model, nodes) };
        let needs = flow_back(nodes, |id, after| _ = slicer.pass_back(id, after));
        let mut all_cuts = Vec::new();
        for (id, node) in nodes.iter_enumerated() {
            let mut after = FixedBitSet::new();
            for next in node.op.successors() {
                after.union_with(&needs[next]);
            }
            all_cuts.extend(slicer.pass_back(id, &mut after).into_iter().map(|cut| (id, cut)));
        }
        let mut slice = Slice { needs, held: slicer.held, cuts: !all_cuts.is_empty(), unknown: FixedBitSet::new() };
        for (id, cut) in all_cuts {
            let written = match (&cut, &nodes[id].op) {
                (Cut::Placeholder(index, ..), Op::Step(step)) => {
                    Vec::from_iter(step.placeholders[*index].source.drawn())
                }
                (_, Op::Set { set, .. }) => set.target.variables(model).to_vec(),
                _ => vec![],
            };
            slice.unknown.extend(written.into_iter().map(VariableId::index));
            cut.apply(&mut nodes[id].op);
        }
        slice
    }

    /// The variables that a state at this node keeps. Where it keeps only that one has a value, this gives a stand-in.
    pub(super) fn kept(&self, id: NodeId, node: &Node) -> Vec<Kept> {
        let needs = &self.needs[id];
        let kept = |variable: VariableId| {
            let stand_in = || self.held[node.bound_profile as usize].of(variable).example();
            (variable, (!needs.contains(value_bit(variable))).then(stand_in))
        };
        needs.ones().filter(|bit| bit.is_multiple_of(2)).map(|bit| kept(VariableId::new(bit / 2))).collect()
    }
}

impl Cut {
    fn apply(self, op: &mut Op) {
        match (self, &mut *op) {
            (Cut::Assignment, Op::Set { next, .. } | Op::Carry { next, .. }) => *op = Op::Jump(*next),
            (Cut::Value(value), Op::Set { set, .. }) => {
                set.value = Code::new(Expr::constant(i128::from(value), set.value.expr.span));
            }
            (Cut::Placeholder(index, source, entropy), Op::Step(step)) => {
                let written = std::mem::replace(&mut step.placeholders[index].source, source);
                // They come from right to left.
                step.left_out.insert(0, LeftOut { index, written, entropy });
            }
            (Cut::Unsure, _) => {}
            _ => unreachable!("a cut is made for its node"),
        }
    }
}

/// Each variable has two bits: whether it matters that it has a value, and whether the value does too.
fn presence_bit(variable: VariableId) -> usize {
    2 * variable.index()
}

fn value_bit(variable: VariableId) -> usize {
    2 * variable.index() + 1
}

/// What is needed at one point.
struct Needs<'a> {
    model: &'a Model,
    keeps_presence: bool,
    bits: &'a mut FixedBitSet,
}

impl Live for Needs<'_> {
    fn model(&self) -> &Model {
        self.model
    }

    fn keep(&mut self, variable: VariableId) {
        self.bits.grow_and_insert(value_bit(variable));
        self.bits.insert(presence_bit(variable));
    }

    fn write(&mut self, variable: VariableId) {
        for bit in [presence_bit(variable), value_bit(variable)] {
            if self.bits.contains(bit) {
                self.bits.remove(bit);
            }
        }
    }
}

impl Needs<'_> {
    fn has_value(&self, variable: VariableId) -> bool {
        self.bits.contains(value_bit(variable))
    }

    /// Whether all that an expression reads is needed anyway.
    fn has_values(&self, expr: &Expr) -> bool {
        expr.reads(self.model).all(|(variable, _)| self.has_value(variable) || self.is_free(variable))
    }

    /// Whether no state keeps anything of a variable.
    fn is_free(&self, variable: VariableId) -> bool {
        !self.keeps_presence && self.model.variables[variable].domain.is_carried()
    }

    fn has_presence(&self, variable: VariableId) -> bool {
        self.bits.contains(presence_bit(variable))
    }

    /// An expression is worked out for its errors alone, so what does not decide those may be a stand-in.
    fn check(&mut self, expr: &Expr, survey: &Survey) {
        for (variable, _) in expr.reads(self.model) {
            self.bits.grow_and_insert(presence_bit(variable));
        }
        for deciding in &survey.deciding {
            self.read(deciding);
        }
    }
}

impl Slicer<'_> {
    /// Changes what is needed after a node to what is needed before it, and tells what the node can do without.
    fn pass_back(&self, id: NodeId, bits: &mut FixedBitSet) -> Vec<Cut> {
        let mut needs = Needs { model: self.model, keeps_presence: self.keeps_presence, bits };
        let Node { op, bound_profile, .. } = &self.nodes[id];
        let bound_profile = &self.bound_profiles[*bound_profile as usize];
        match op {
            Op::Set { set, .. } => Vec::from_iter(self.assignment(id, set, &mut needs)),
            Op::Carry { set, .. } => Vec::from_iter(self.carrying(id, set, &mut needs)),
            Op::Step(step) => {
                let indices = (0..step.placeholders.len()).rev();
                let cuts = indices.filter_map(|index| self.placeholder(id, step, index, &mut needs)).collect();
                needs.read_invariants(bound_profile);
                cuts
            }
            _ => {
                needs.pass_back(op, bound_profile);
                vec![]
            }
        }
    }

    fn held(&self, id: NodeId) -> &Held {
        &self.held[self.nodes[id].bound_profile as usize]
    }

    fn may_be_unset(&self, id: NodeId, variable: VariableId) -> bool {
        self.unset[id].contains(variable.index())
            && (self.keeps_presence || !self.model.variables[variable].domain.is_carried())
    }

    /// What it stores is never needed, so it stays only for its errors, or to give its target a value.
    fn carrying(&self, id: NodeId, set: &Assignment, needs: &mut Needs) -> Option<Cut> {
        if set.target.object().into_iter().chain([&set.value.expr]).all(|expr| needs.has_values(expr)) {
            needs.pass_back_assignment(set);
            return None;
        }
        let may_be_unset = |variable: VariableId| self.may_be_unset(id, variable);
        let mut survey = Survey::new(self.model, self.held(id), &may_be_unset);
        survey.is_carried = true;
        survey.values(&set.value.expr);
        if let ExprKind::Attribute(object, attribute) = &set.target.kind {
            survey.object(object, *attribute);
        }
        let is_awaited = |&target: &VariableId| self.keeps_presence && needs.has_presence(target);
        if survey.risks == 0 && !set.target.variables(self.model).iter().any(is_awaited) {
            return Some(Cut::Assignment);
        }
        needs.pass_back_target(&set.target);
        needs.check(&set.value.expr, &survey);
        Some(Cut::Unsure)
    }

    fn assignment(&self, id: NodeId, set: &Assignment, needs: &mut Needs) -> Option<Cut> {
        let targets = set.target.variables(self.model);
        let object = if let ExprKind::Attribute(object, _) = &set.target.kind { Some(&**object) } else { None };
        let is_free = object.into_iter().chain([&set.value.expr]).all(|expr| needs.has_values(expr));
        if is_free || targets.iter().any(|&target| needs.has_value(target)) {
            needs.pass_back_assignment(set);
            return None;
        }
        let may_be_unset = |variable: VariableId| self.may_be_unset(id, variable);
        let mut of_value = Survey::new(self.model, self.held(id), &may_be_unset);
        let values = of_value.values(&set.value.expr);
        if !targets.iter().all(|&target| self.held(id).fits(target, &values)) {
            of_value.risk(&set.value.expr);
        }
        let mut of_target = Survey::new(self.model, self.held(id), &may_be_unset);
        if let ExprKind::Attribute(object, attribute) = &set.target.kind {
            of_target.object(object, *attribute);
        }
        if of_value.risks + of_target.risks == 0 && !targets.iter().any(|&target| needs.has_presence(target)) {
            return Some(Cut::Assignment);
        }
        needs.pass_back_target(&set.target);
        if of_value.risks > 0 {
            needs.check(&set.value.expr, &of_value);
            return (!needs.has_values(&set.value.expr)).then_some(Cut::Unsure);
        }
        set.value.expr.as_constant().is_none().then(|| Cut::Value(values.example()))
    }

    fn placeholder(&self, id: NodeId, step: &StepOp, index: usize, needs: &mut Needs) -> Option<Cut> {
        let bound_profile = &self.bound_profiles[self.nodes[id].bound_profile as usize];
        let source = &step.placeholders[index].source;
        if let Some(variable) = source.drawn()
            && !needs.has_value(variable)
            && let Some((first, entropy)) = constant_draw(self.model, bound_profile, source)
        {
            let bound = || Expr::constant(i128::from(first), step.placeholders[index].span);
            let is_present = needs.has_presence(variable);
            needs.write(variable);
            let source = if is_present { Source::Range { variable, low: bound(), high: bound() } } else { Source::Any };
            return Some(Cut::Placeholder(index, source, entropy));
        }
        let expr = match source {
            Source::Computed(expr, _) | Source::Concrete(expr, _) => expr,
            // Whether a tolerance is negative depends on its value.
            Source::Near { value, tolerance, .. } => {
                needs.read(tolerance);
                value
            }
            _ => {
                needs.pass_back_source(source, bound_profile);
                return None;
            }
        };
        if needs.has_values(expr) {
            return None;
        }
        let may_be_unset = |variable: VariableId| {
            self.may_be_unset(id, variable)
                && step.placeholders[..index].iter().all(|earlier| earlier.source.drawn() != Some(variable))
        };
        let mut survey = Survey::new(self.model, self.held(id), &may_be_unset);
        survey.is_carried = matches!(source, Source::Concrete(_, Shape::Carried) | Source::Near { concrete: true, .. });
        survey.is_concrete = matches!(source, Source::Concrete(..)) && !survey.is_carried;
        survey.values(expr);
        if survey.risks == 0 && !matches!(source, Source::Near { .. }) {
            return Some(Cut::Placeholder(index, Source::Any, 0.0));
        }
        // Arithmetic that fails there hides the errors after it, so with any, every value bears on them.
        if survey.is_concrete && !matches!(expr.kind, ExprKind::Value(_)) {
            needs.read(expr);
            return None;
        }
        needs.check(expr, &survey);
        Some(Cut::Placeholder(index, source.clone(), 0.0))
    }
}

/// The first value of a draw that no data bears on and that cannot fail, and its entropy. It has two values or more.
fn constant_draw(model: &Model, bound_profile: &BoundProfile, source: &Source) -> Option<(i64, f64)> {
    let (first, entropy) = match source {
        Source::Range { variable, low, high } => {
            let end = |bound: &Expr| whole_bound(bound.as_constant()?, bound.span).ok();
            let [low, high] = [low, high].map(|bound| end(bound).filter(|&end| bound_profile.fits(*variable, end)));
            (low.filter(|_| low <= high)?, (high?.abs_diff(low?) as f64).ln_1p())
        }
        Source::Pool { pool, fixed: None, .. } => {
            let chances = bound_profile.pools[*pool].weights.written.as_ref()?;
            let first = &model.pools[*pool].partitions[chances.iter().position(|&chance| chance > 0.0)?];
            (first.symbol.value(), entropy(chances.iter().copied()))
        }
        Source::Objects { candidates, .. } => {
            let mut objects = Vec::new();
            for (object, condition) in candidates {
                if !condition.as_constant()?.is_zero() {
                    objects.push(object.value());
                }
            }
            (*objects.first()?, (objects.len() as f64).ln())
        }
        _ => return None,
    };
    (entropy > 0.0).then_some((first, entropy))
}

/// Of chances that total one, in nats.
pub fn entropy(chances: impl Iterator<Item = f64> + Clone) -> f64 {
    let surprise = |chance: f64| match chance {
        0.0 => 0.0,
        // The logarithm of a near certainty is known better from all that it leaves.
        0.6.. => -(-chances.clone().filter(|&other| other < 0.6).sum::<f64>()).ln_1p(),
        _ => -chance.ln(),
    };
    chances.clone().map(|chance| chance * surprise(chance)).sum()
}
