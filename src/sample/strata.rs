//! The stratified plan: the likeliest scenarios once each, and a random sample of the rest.
//!
//! θ ≤ d + (1 − m)·U(k, n), where the K scenarios have mass m, and those of them that do not pass have mass d.
//! Its gain is all assumption: a scenario that passed once is taken to pass always.

use std::collections::{HashMap, HashSet};

use super::arguments::Values;
use super::fits::{Draw, Fitter, Sight};
use super::witness::Witness;
use super::{Ranking, TestBuilder, Wanted};
use crate::base::diagnostic::Diagnostic;
use crate::base::fingerprint::fingerprint;
use crate::base::job::Job;
use crate::chain::{Chain, LabelId};
use crate::machine::{Belief, BoundProfile, Label, Machine, Mark, Script, Walk, is_veiled};
use crate::model::{Domain, Expr, ExprKind, Model, Shape, Source, Statement, StatementKind, Step, StepId, VariableId};
use crate::stats;
use crate::suite::{Assumption, Plan, Strata, Test};

/// What rounding can take from the mass of the rest.
const SLACK: f64 = 1e-12;

/// The scenarios that are run for certain.
pub(super) struct CertainStratum {
    /// For each test: its scenario's path, by its index in `paths`, and which combination of values it has.
    pub tests: Vec<(usize, u128)>,
    pub paths: Vec<Script>,
    pub scenarios: HashSet<Vec<Label>>,
}

/// A scenario that may be worth running for certain.
struct Candidate {
    /// That of each combination of its concrete values.
    mass: f64,
    combinations: u128,
    path: Script,
    labels: Vec<Label>,
}

/// Where the candidates are cut off, and what that leaves.
struct Split {
    candidates: usize,
    /// The mass of the rest, rounded up.
    rest: f64,
    random_tests: u64,
    all_tests: u64,
}

/// Chooses K so that K + n is least. `plan` is the plain one, and becomes that of the rest.
pub(super) fn stratify(
    machine: &Machine,
    chain: Option<&Chain>,
    assumes: Assumption,
    plan: &mut Plan,
    job: &Job,
) -> Result<(Strata, CertainStratum), Diagnostic> {
    let (reliability, confidence) = plan.target().ok_or_else(|| Diagnostic::general("--assume needs --reliability"))?;
    let theta = reliability.complement().value();
    let alpha = confidence.complement().value();
    // A test of mass p saves about p·n random ones, so far less than 1/n is never worth its while.
    let least_mass = 0.25 / plan.tests as f64;
    let candidates = candidates(machine, chain, assumes, least_mass, job)?;
    let split = best_split(&candidates, plan, theta, alpha, job.max_tests as u64);
    plan.tests = split.random_tests;
    let mut strata = Strata { assumes, masses: vec![], rest: split.rest };
    let mut certain = CertainStratum { tests: vec![], paths: vec![], scenarios: HashSet::new() };
    for candidate in candidates.into_iter().take(split.candidates) {
        for combination in 0..candidate.combinations {
            strata.masses.push(candidate.mass);
            certain.tests.push((certain.paths.len(), combination));
        }
        certain.paths.push(candidate.path);
        certain.scenarios.insert(candidate.labels);
    }
    Ok((strata, certain))
}

/// The scenarios whose tests would each have more than `least_mass`, those with most first.
///
/// Without a chain they come from a search. Their masses are as exact, and one that it misses stays in the rest.
fn candidates(
    machine: &Machine,
    chain: Option<&Chain>,
    assumes: Assumption,
    least_mass: f64,
    job: &Job,
) -> Result<Vec<Candidate>, Diagnostic> {
    let ranking = match chain {
        Some(chain) => Ranking::new(chain, Wanted::Above(least_mass), false, job)?,
        None => Ranking::of_machine(machine, Wanted::Above(least_mass), false, job)?,
    };
    let mut witness = chain.map(|chain| (chain, Witness::new(chain)));
    let mut veiled =
        machine.steps_with(|source| is_veiled(source) || computes_from_unseen_data(&machine.model, source));
    // No label shows what an adapter is told that a step takes, nor the timer that a step is held to.
    for step in steps_of_varying_time(&machine.model) {
        veiled[step] = true;
    }
    let mut times = machine.model.statements().filter_map(Statement::step).flat_map(|step| &step.takes);
    let profiles_differ = machine.profiles_differ_in_data() || times.any(|time| machine.profiles_differ_in(time));
    let mut builder = TestBuilder::new(machine, job.max_steps)?;
    let can_count = values_follow_steps(machine);
    let mut candidates = Vec::new();
    for rank in 0..ranking.len() {
        let sights = ranking.sights(rank);
        let path = match &mut witness {
            Some((chain, witness)) => chain.script(machine, witness.find(&sights, LabelId::raw)),
            None => Fitter::new(machine, &[])
                .witness(sights.iter().map(|&sight| Sight::Label(ranking.label(None, sight))))?,
        };
        let mut labels = Vec::new();
        let mut values = Values::Numbered { number: 0, combinations: Some(1) };
        let test = builder.build(&mut path.clone(), &mut values, &mut labels)?;
        let combinations = match values {
            _ if assumes == Assumption::UniformPartitions => 1,
            _ if uses_what_was_said(&test) => continue,
            Values::Numbered { combinations: Some(count), .. } if can_count || count == 1 => count,
            _ => continue,
        };
        let mass = libm::exp(ranking.log(rank)) / combinations as f64;
        // One test cannot stand for two paths that send or accept different things, whatever is assumed.
        let is_one_test = || match labels.iter().rposition(|label| veiled[label.step]) {
            Some(last) => has_one_path(machine, &labels[..=last], profiles_differ),
            None => Ok(true),
        };
        if mass > least_mass && is_one_test()? {
            candidates.push(Candidate { mass, combinations, path, labels });
        }
    }
    candidates.sort_by(|a, b| b.mass.total_cmp(&a.mass));
    Ok(candidates)
}

/// The steps whose lines do not all take one constant time, or do not all have the same timers.
fn steps_of_varying_time(model: &Model) -> impl Iterator<Item = StepId> {
    let constant = |step: &Step| step.takes.as_ref().map(Expr::as_constant);
    let computed = model.statements().filter_map(Statement::step).filter(move |step| constant(step) == Some(None));
    computed.map(|step| step.kind).chain(model.steps_varying_in(move |step| (constant(step), step.attributes.timers())))
}

/// What the system may say has no combinations to count.
fn uses_what_was_said(test: &Test) -> bool {
    let mut formulas = test.steps.iter().flat_map(|step| &step.args).flat_map(|argument| argument.formulas());
    formulas.any(|formula| !formula.references().is_empty())
}

/// Whether all uses that begin with these steps take the same path through them, and so hold the same data.
fn has_one_path(machine: &Machine, labels: &[Label], profiles_differ: bool) -> Result<bool, Diagnostic> {
    let start = Belief::new(Walk::new(machine))?;
    let mut paths: Vec<Vec<Mark>> = Vec::new();
    let mut hides_paths = false;
    'profiles: for bound_profile in 0..machine.bound_profiles.len() as u32 {
        let mut belief = start.clone();
        belief.walks.retain(|(walk, _)| machine.node(walk.node).bound_profile == bound_profile);
        let (mut path, mut hides) = (Vec::new(), false);
        for label in labels {
            let mut fitting = 0;
            for (walk, _) in &belief.walks {
                if let Some(op) = walk.step().filter(|op| op.is(label))
                    && Draw::of(walk, op, label)?.is_some()
                {
                    path.extend(walk.marks.iter().filter(|mark| !matches!(mark, Mark::Profile(_))));
                    fitting += 1;
                }
            }
            hides |= belief.hides_paths || fitting > 1;
            let Some((after, _)) = belief.after(label)? else { continue 'profiles };
            belief = after;
        }
        hides_paths |= hides;
        paths.push(path);
    }
    Ok(!hides_paths && paths.iter().skip(1).all(|path| !profiles_differ && *path == paths[0]))
}

/// The split with the fewest tests in all. It takes no candidate unless that beats the plain plan.
fn best_split(candidates: &[Candidate], plain: &Plan, theta: f64, alpha: f64, max_certain: u64) -> Split {
    let mut best = Split { candidates: 0, rest: 1.0, random_tests: plain.tests, all_tests: plain.tests };
    let mut mass_left = 1.0;
    let mut certain_tests = 0;
    for (index, candidate) in candidates.iter().enumerate() {
        mass_left -= candidate.mass * candidate.combinations as f64;
        certain_tests += candidate.combinations as u64;
        let rest = f64::min(mass_left.max(0.0) + SLACK + f64::EPSILON * index as f64, 1.0);
        let needed =
            if rest <= theta { Ok(0) } else { stats::tests_for(theta / rest * (1.0 - SLACK), alpha, plain.failures) };
        let Ok(random_tests) = needed else { continue };
        let all_tests = certain_tests + random_tests;
        if all_tests < best.all_tests && certain_tests <= max_certain {
            best = Split { candidates: index + 1, rest, random_tests, all_tests };
        }
    }
    best
}

/// Whether every path that shows the same steps draws the same concrete values from the same partitions.
/// If not, a scenario's combinations cannot be counted, and it stays in the rest.
pub fn values_follow_steps(machine: &Machine) -> bool {
    let model = &*machine.model;
    let pools = |bound_profile: &BoundProfile| -> Vec<String> {
        bound_profile.pools.iter().flat_map(|pool| &pool.partitions).map(ToString::to_string).collect()
    };
    if machine.bound_profiles.iter().any(|bound_profile| pools(bound_profile) != pools(&machine.bound_profiles[0])) {
        return false;
    }
    // A value that no step has drawn is drawn where it is first needed, which may depend on another value.
    let starts_undrawn = |variable| is_pool(model, variable) && model.variables[variable].initial.is_some();
    if machine.has_veils() && model.variables.keys().any(starts_undrawn) {
        return false;
    }
    // For each step, how its placeholders are written if any shows a concrete value. All its statements must agree.
    let mut forms = HashMap::new();
    for statement in model.flows.iter().flat_map(|flow| flow.statements()) {
        match &statement.kind {
            StatementKind::Set { target, .. } if target.reads(model).any(|(variable, _)| is_pool(model, variable)) => {
                return false;
            }
            StatementKind::Call { arguments, .. } if arguments.iter().any(|(input, _)| is_pool(model, *input)) => {
                return false;
            }
            StatementKind::Step(step) => {
                let mut sources = step.placeholders.iter().map(|placeholder| &placeholder.source);
                let form = sources.clone().any(shows_concrete_value).then(|| fingerprint(&step.placeholders, 16));
                if *forms.entry(step.kind).or_insert(form.clone()) != form
                    || sources.any(|source| depends_on_unseen_data(model, source))
                {
                    return false;
                }
            }
            _ => {}
        }
    }
    true
}

fn is_pool(model: &Model, variable: VariableId) -> bool {
    matches!(model.variables[variable].domain, Domain::Pool(_))
}

fn shows_concrete_value(source: &Source) -> bool {
    matches!(source, Source::Pool { .. } | Source::Concrete(..) | Source::Computed(_, Shape::Partition(_)))
}

/// Whether the concrete value that it shows may depend on data that no step tells.
fn depends_on_unseen_data(model: &Model, source: &Source) -> bool {
    match source {
        Source::Computed(expr, Shape::Partition(_)) => !matches!(expr.kind, ExprKind::Variable(_)),
        _ => computes_from_unseen_data(model, source),
    }
}

fn computes_from_unseen_data(model: &Model, source: &Source) -> bool {
    let Source::Concrete(expr, shape) = source else { return false };
    *shape != Shape::Carried && expr.reads(model).any(|(variable, _)| !is_pool(model, variable))
}
