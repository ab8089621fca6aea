//! The derivatives of a figure by every weight and param.
//!
//! For a figure J, dJ/dx = Σ over arcs of visits·p·(d ln p/dx)·(reward + value(next)), so two solves give every
//! derivative. An arc's p is a product over its decisions, each differentiated through the rule for weights.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::figure::Sum;
use super::usage::from_start;
use super::{Figure, Usage};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::{TiSlice, TiVec, ti_vec};
use crate::base::number;
use crate::chain::{Arc, Chain, StateId};
use crate::machine::{BoundProfile, Chances, Data, Decide, Machine, Mark, Script, Value, Walk, Weights};
use crate::model::{BranchId, Expr, ExprKind, Model, Operator, ParamId, PoolId, Source, Statement, param_groups};
use crate::solve::is_cut;

/// A number of the model that a figure can be differentiated by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Input {
    Param(ParamId),
    /// A written weight, which an extension has at each of its statements.
    Weight(Span),
    Profile(u32),
}

/// Derivatives by the logarithms of the inputs.
pub(super) type Slopes = BTreeMap<Input, f64>;

/// A derivative by the logarithm of each param.
type ByParam = BTreeMap<ParamId, f64>;

/// The expected count of these marks, or the probability of any if `once`, and its elasticity by each input.
pub(super) fn elasticities(
    machine: &Machine,
    usage: &Usage,
    marks: &[Mark],
    once: bool,
) -> Result<(f64, Slopes), Diagnostic> {
    let chain = usage.chain;
    let job = usage.solver.job;
    let until = if once { marks } else { &[] };
    let counted: std::collections::HashSet<&Mark> = marks.iter().collect();
    let most = if once { 1 } else { usize::MAX };
    let rewards: Vec<f64> = chain
        .paths
        .iter()
        .map(|path| path.iter().filter(|mark| counted.contains(mark)).count().min(most) as f64)
        .collect();
    let reward = |arc: &Arc| rewards[chain.path_of(arc)];
    let is_length = !once && chain.moves.iter().all(|m| rewards[m.path as usize] == f64::from(m.label.is_some()));
    let values =
        if is_length { &usage.remaining } else { &usage.solver.rewards(0..chain.components(), until, reward)? };
    let figure = Figure::within(values.values[0], usage.error_of(values));
    let figure = figure.known().ok_or_else(|| {
        Diagnostic::general("this figure cannot be computed accurately enough to tell its sensitivity")
    })?;
    let visits = if once { &usage.solver.visits(from_start(chain), until, 0.0)?.values } else { &usage.visits };

    let mut differentiator = Differentiator::new(machine);
    let mut alike = Alike::new(machine, chain);
    job.progress.begin("differentiating", Some(chain.states() as u64));
    for state in 0..chain.states() as StateId {
        if state.is_multiple_of(1024) {
            job.progress.advance(1024)?;
        }
        let arcs = chain.from(state);
        if arcs.len() == 1 && chain.entropy_left_out(&arcs[0]) == 0.0 {
            continue;
        }
        for (gain, arc) in alike.gains_of(state).iter_mut().zip(arcs) {
            let onward = match values.values.get(arc.target as usize) {
                Some(&value) if !is_cut(chain, arc, until) => value,
                _ => 0.0,
            };
            gain.add(visits[state as usize] * chain.probability(arc) * (reward(arc) + onward) / figure);
        }
        if alike.groups.len() >= alike.most {
            alike.hand_over(&mut differentiator)?;
        }
    }
    alike.hand_over(&mut differentiator)?;
    Ok((figure, differentiator.slopes))
}

/// States of one node with the same kinds of arc. Their slopes are the same, so one is followed for all.
struct Alike<'c> {
    chain: &'c Chain,
    /// By the node and the kinds: one of the states, and the gain of each arc over all of them.
    groups: IndexMap<Vec<u32>, (StateId, Vec<Sum>), FxBuildHasher>,
    /// How many groups may wait.
    most: usize,
    key: Vec<u32>,
}

impl<'c> Alike<'c> {
    fn new(machine: &Machine, chain: &'c Chain) -> Self {
        let model = &*machine.model;
        let of_pools = model.pools.iter().flat_map(|pool| &pool.partitions).map(|partition| partition.weight.as_ref());
        let of_branches = model.branches_as_written().into_iter().map(|branch| branch?.weight.as_ref());
        // The slope of a param can then differ where the probabilities do not.
        let mixes = |weight: &Expr| weight.params().next().is_some() && weight.reads(model).next().is_some();
        let has_rates = model.interrupts.iter().any(|interrupt| interrupt.is_rate);
        let times =
            model.statements().filter_map(Statement::step).map(|step| step.takes.as_ref().filter(|_| has_rates));
        let most = if of_branches.chain(of_pools).chain(times).flatten().any(mixes) { 1 } else { 1 << 16 };
        Alike { chain, groups: IndexMap::default(), most, key: vec![] }
    }

    fn gains_of(&mut self, state: StateId) -> &mut [Sum] {
        let arcs = self.chain.from(state);
        self.key.clear();
        self.key.extend(arcs.iter().map(Arc::kind).chain([self.chain.node_of(state).raw()]));
        let index = self.groups.get_index_of(&self.key);
        let index = index
            .unwrap_or_else(|| self.groups.insert_full(self.key.clone(), (state, vec![Sum::default(); arcs.len()])).0);
        &mut self.groups[index].1
    }

    fn hand_over(&mut self, differentiator: &mut Differentiator) -> Result<(), Diagnostic> {
        let mut walk = Walk::new(differentiator.machine);
        for (_, (state, gains)) in self.groups.drain(..) {
            for (index, gain) in self.chain.arc_range(state).zip(gains).filter(|(_, gain)| gain.total > 0.0) {
                differentiator.gain = gain.total;
                differentiator.script = Script::default();
                self.chain.extend_script(&mut differentiator.script, index);
                walk.node = self.chain.unpack(state, &mut walk.data);
                differentiator.follow(&mut walk)?;
            }
        }
        Ok(())
    }
}

/// Follows arcs, and adds each one's gain times d ln p to the slopes.
struct Differentiator<'m> {
    machine: &'m Machine,
    /// For each branch, its weight as the model has it.
    weights: TiVec<BranchId, Option<&'m Expr>>,
    /// For each bound profile, the derivatives of each param.
    params: Vec<TiVec<ParamId, ByParam>>,
    script: Script,
    gain: f64,
    slopes: Slopes,
}

impl<'m> Differentiator<'m> {
    fn new(machine: &'m Machine) -> Self {
        let model = &*machine.model;
        let weights = model.branches_as_written().into_iter().map(|branch| branch?.weight.as_ref()).collect();
        let params = machine.bound_profiles.iter().map(|profile| param_gradients(machine, profile)).collect();
        Differentiator { machine, weights, params, script: Script::default(), gain: 0.0, slopes: Slopes::new() }
    }

    /// Takes the decisions of the one arc that the script holds.
    fn follow(&mut self, walk: &mut Walk<'m>) -> Result<(), Diagnostic> {
        walk.marks.clear();
        let mut chances = Chances::new();
        while let Some(choose) = walk.settle()? {
            if walk.marks.len() == self.script.marks.len() {
                return Ok(());
            }
            self.machine.chances(walk.node, choose, &walk.data, &mut chances)?;
            let taken = self.script.branch(walk, choose, &chances);
            let weight = |this: &Self, index: usize| match choose.branches[index].0 {
                Mark::Branch(branch) => this.weights[branch].map(|weight| (Input::Weight(weight.span), Some(weight))),
                Mark::Profile(profile) => Some((Input::Profile(profile), None)),
                _ => None,
            };
            self.add_decision(walk, &choose.weights, &chances, taken, weight);
            if let Some(exposure) = &choose.exposure {
                // It scales every weight but the last, which is the stimulus's.
                let last = chances.len() - 1;
                self.add_params(walk, exposure, chances[last] - f64::from(taken == last));
            }
            walk.take_branch(choose.branches[taken]);
        }
        let (Some(step), Some(label)) = (walk.step(), self.script.labels.pop()) else { return Ok(()) };
        for (placeholder, value) in step.placeholders.iter().zip(&label.values) {
            if let Source::Pool { pool, fixed: None, .. } = placeholder.source {
                self.add_draw(walk, pool, value);
            }
            walk.data.draw(placeholder, value);
        }
        // The weights of a draw that decides nothing have their rows too, with no slope.
        self.gain = 0.0;
        for left_out in &step.left_out {
            if let Source::Pool { pool, .. } = left_out.written {
                self.add_draw(walk, pool, &Value::Any);
            }
        }
        Ok(())
    }

    fn add_draw(&mut self, walk: &Walk, pool: PoolId, value: &Value) {
        let machine = self.machine;
        let weights = &machine.bound_profile(walk.node).pools[pool].weights;
        let partitions = &machine.model.pools[pool].partitions;
        let taken = partitions.iter().position(|partition| Some(partition.symbol.value()) == value.stored());
        let mut chances = Chances::new();
        if weights.chances(&machine.model, &walk.data, &mut chances).is_ok() {
            let taken = taken.or_else(|| chances.iter().position(|&chance| chance > 0.0)).unwrap_or(0);
            self.add_decision(walk, weights, &chances, taken, |_, index| {
                partitions[index].weight.as_ref().map(|weight| (Input::Weight(weight.span), Some(weight)))
            });
        }
    }

    /// Adds the slopes of taking one branch. `weight` gives each branch's input and its expression, if it has them.
    fn add_decision(
        &mut self,
        walk: &Walk,
        weights: &Weights,
        chances: &[f64],
        taken: usize,
        weight: impl Fn(&Self, usize) -> Option<(Input, Option<&'m Expr>)>,
    ) {
        let rest: f64 = weights
            .terms
            .iter()
            .zip(chances)
            .filter(|(terms, _)| terms.weight.is_none())
            .map(|(_, chance)| chance)
            .sum();
        for (index, &chance) in chances.iter().enumerate().filter(|(_, chance)| **chance > 0.0) {
            let Some((input, expr)) = weight(self, index) else { continue };
            // d ln p(taken) / d ln w(index): the rest gives way if there is one, and else all are rescaled.
            let own = f64::from(index == taken);
            let slope = match weights.terms[taken].weight {
                None => -chance / rest,
                Some(_) if rest > 0.0 => own,
                Some(_) => own - chance,
            };
            // A weight that is just a param is that param's to answer for.
            if !expr.is_some_and(|expr| matches!(expr.kind, ExprKind::Param(_))) {
                *self.slopes.entry(input).or_default() += self.gain * slope;
            }
            if let Some(expr) = expr {
                self.add_params(walk, expr, slope);
            }
        }
    }

    /// Hands the slope by the logarithm of an expression on to its params.
    fn add_params(&mut self, walk: &Walk, expr: &Expr, slope: f64) {
        if slope == 0.0 || expr.params().next().is_none() {
            return;
        }
        let gradient = Gradient {
            model: &self.machine.model,
            bound_profile: self.machine.bound_profile(walk.node),
            params: &self.params[self.machine.node(walk.node).bound_profile as usize],
            data: &self.machine.as_written(walk.node, &walk.data),
        };
        let mut by_param = BTreeMap::new();
        gradient.add(expr, self.gain * slope / gradient.value(expr), &mut by_param);
        for (param, slope) in by_param {
            *self.slopes.entry(Input::Param(param)).or_default() += slope;
        }
    }
}

/// Params may be defined by others, so they are taken in the order of their dependencies.
fn param_gradients(machine: &Machine, bound_profile: &BoundProfile) -> TiVec<ParamId, ByParam> {
    let model = &*machine.model;
    let data = machine.blank();
    let mut params = ti_vec![ByParam::new(); model.params.len()];
    for param in param_groups(&bound_profile.definitions.iter().collect()).into_iter().flatten() {
        let mut own = ByParam::from([(param, number::to_f64(&bound_profile.params[param]))]);
        let gradient = Gradient { model, bound_profile, params: &params, data: &data };
        gradient.add(&bound_profile.definitions[param], 1.0, &mut own);
        params[param] = own;
    }
    params
}

/// Differentiates an expression by the logarithms of the params. Conditions and `div` are steps, and have no slope.
struct Gradient<'a> {
    model: &'a Model,
    bound_profile: &'a BoundProfile,
    params: &'a TiSlice<ParamId, ByParam>,
    data: &'a Data,
}

impl Gradient<'_> {
    fn value(&self, expr: &Expr) -> f64 {
        self.bound_profile.value(self.model, expr, self.data).map_or(0.0, |value| number::to_f64(&value))
    }

    /// Adds `factor` times the gradient of `expr`.
    fn add(&self, expr: &Expr, factor: f64, to: &mut ByParam) {
        match &expr.kind {
            ExprKind::Param(param) => {
                for (by, slope) in &self.params[*param] {
                    *to.entry(*by).or_default() += factor * slope;
                }
            }
            ExprKind::Negate(inner) => self.add(inner, -factor, to),
            ExprKind::Abs(inner) => self.add(inner, factor * self.value(inner).signum(), to),
            ExprKind::Sum(terms) => {
                for term in terms {
                    self.add(term, factor, to);
                }
            }
            ExprKind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                self.add(if self.value(condition) != 0.0 { then } else { otherwise }, factor, to);
            }
            ExprKind::Binary(operator, both) => {
                let [left, right] = both.each_ref().map(|side| self.value(side));
                let (by_left, by_right) = match operator {
                    Operator::Add => (1.0, 1.0),
                    Operator::Subtract => (1.0, -1.0),
                    Operator::Multiply => (right, left),
                    Operator::Divide => (1.0 / right, -left / (right * right)),
                    Operator::Mod => (1.0, -(left / right).floor()),
                    Operator::Min => (f64::from(left <= right), f64::from(left > right)),
                    Operator::Max => (f64::from(left >= right), f64::from(left < right)),
                    _ => return,
                };
                self.add(&both[0], factor * by_left, to);
                self.add(&both[1], factor * by_right, to);
            }
            _ => {}
        }
    }
}
