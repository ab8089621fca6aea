//! The stratified plan: the likeliest scenarios once each, and a random sample of the rest.
//!
//! θ ≤ d + (1 − m)·U(k, n), where the K scenarios have mass m, and those of them that do not pass have mass d.
//! Its gain is all assumption: a scenario that passed once is taken to pass always.

use std::collections::{HashMap, HashSet};

use super::test_builder::Values;
use super::witness::Witness;
use super::{Ranking, TestBuilder, Wanted};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, LabelId};
use crate::machine::{Label, Machine};
use crate::model::{Domain, ExprKind, Shape, Source, StatementKind, VariableId};
use crate::stats::{self, Probability};
use crate::suite::{Assumption, Plan, Strata};

/// What rounding can take from the mass of the rest.
const SLACK: f64 = 1e-12;

/// The scenarios that are run for certain.
pub struct CertainStratum {
    /// For each test: its scenario's arcs, by their index in `paths`, and which combination of values it has.
    pub tests: Vec<(usize, u128)>,
    pub paths: Vec<Vec<usize>>,
    pub scenarios: HashSet<Vec<Label>>,
}

/// Chooses K so that K + n is least. `plan` is the plain one, and becomes that of the rest.
pub fn stratify(
    machine: &Machine,
    chain: &Chain,
    assumes: Assumption,
    plan: &mut Plan,
    job: &Job,
) -> Result<(Strata, CertainStratum), Diagnostic> {
    let [reliability, confidence] =
        [plan.reliability.as_deref().unwrap_or_default(), &plan.confidence].map(str::parse::<Probability>);
    let (reliability, confidence) =
        reliability.ok().zip(confidence.ok()).ok_or_else(|| Diagnostic::general("--assume needs --reliability"))?;
    // A test of mass p saves about p·n random ones, so far less than 1/n is never worth its while.
    let least = 0.25 / plan.tests as f64;
    let ranking = Ranking::new(chain, Wanted::Above(least), false, job)?;
    let (mut witness, mut builder, plain) =
        (Witness::new(chain), TestBuilder::new(machine, job.max_steps)?, values_follow_steps(machine));
    let mut candidates = Vec::new();
    for rank in 0..ranking.len() {
        let (arcs, mut labels) = (witness.find(&ranking.sights(rank), LabelId::raw), Vec::new());
        let mut values = Values::Numbered { number: 0, combinations: Some(1) };
        builder.tell(&mut chain.script(arcs.iter().copied()), &mut values, &mut labels)?;
        let combinations = match values {
            _ if assumes == Assumption::UniformPartitions => Some(1),
            Values::Numbered { combinations, .. } => combinations.filter(|&count| plain || count == 1),
            _ => None,
        };
        let each = combinations.map(|count| (libm::exp(ranking.log(rank)) / count as f64, count));
        candidates.extend(each.filter(|(mass, _)| *mass > least).map(|(mass, count)| (mass, count, arcs, labels)));
    }
    candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

    let (theta, alpha) = (reliability.complement().value(), confidence.complement().value());
    let (mut rest, mut certain, mut best) = (1.0, 0, (plan.tests, 0, 1.0, plan.tests));
    for (index, (mass, count, ..)) in candidates.iter().enumerate() {
        (rest, certain) = (rest - mass * *count as f64, certain + *count as u64);
        let cautious = f64::min(rest.max(0.0) + SLACK + f64::EPSILON * index as f64, 1.0);
        let random = if cautious <= theta {
            Ok(0)
        } else {
            stats::tests_for(theta / cautious * (1.0 - SLACK), alpha, plan.failures)
        };
        if let Some(random) = random.ok().filter(|random| certain + random < best.0 && certain <= job.max_tests as u64)
        {
            best = (certain + random, index + 1, cautious, random);
        }
    }
    let (_, kept, rest, random) = best;
    plan.tests = random;
    let mut strata = Strata { assumes, masses: vec![], rest };
    let mut certain = CertainStratum { tests: vec![], paths: vec![], scenarios: HashSet::new() };
    for (mass, count, arcs, labels) in candidates.into_iter().take(kept) {
        strata.masses.extend((0..count).map(|_| mass));
        certain.tests.extend((0..count).map(|combination| (certain.paths.len(), combination)));
        certain.paths.push(arcs);
        certain.scenarios.insert(labels);
    }
    Ok((strata, certain))
}

/// Whether every path that shows the same steps draws the same concrete values from the same partitions.
/// If not, a scenario's combinations cannot be counted, and it stays in the rest.
fn values_follow_steps(machine: &Machine) -> bool {
    let model = &*machine.model;
    let pools = |bound_profile: &crate::machine::BoundProfile| {
        bound_profile.pools.iter().flat_map(|pool| &pool.partitions).map(ToString::to_string).collect::<Vec<_>>()
    };
    let is_pool = |variable: VariableId| matches!(model.variables[variable].domain, Domain::Pool(_));
    let mut forms = HashMap::new();
    let plain = |kind: &StatementKind| match kind {
        StatementKind::Set { target, .. } => !target.reads(model).any(|(variable, _)| is_pool(variable)),
        StatementKind::Step(step) => {
            let concrete = step.placeholders.iter().any(|found| {
                matches!(
                    found.source,
                    Source::Pool { .. } | Source::Concrete(..) | Source::Computed(_, Shape::Partition(_))
                )
            });
            let form = concrete.then(|| crate::base::fingerprint::fingerprint(&step.placeholders, 16));
            let hides = |source: &Source| match source {
                Source::Computed(expr, Shape::Partition(_)) => !matches!(expr.kind, ExprKind::Variable(_)),
                Source::Concrete(expr, _) => expr.reads(model).any(|(variable, _)| !is_pool(variable)),
                _ => false,
            };
            *forms.entry(step.kind).or_insert(form.clone()) == form
                && !step.placeholders.iter().any(|found| hides(&found.source))
        }
        _ => true,
    };
    machine.bound_profiles.iter().all(|bound_profile| pools(bound_profile) == pools(&machine.bound_profiles[0]))
        && model.flows.iter().flat_map(|flow| flow.statements()).map(|statement| &statement.kind).all(plain)
}
