//! Finds a test's steps and actors in the suite's header.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::EmitError;
use crate::suite::{Catalog, GIVEN, SYSTEM, Step, StepField, StepKind, Test};

/// What a step is known by, in one string. Neither a use case nor an actor has a colon in its name.
pub(super) fn step_key(use_case: &str, actor: &str, text: &str) -> String {
    format!("{use_case}: {actor}: {text}")
}

/// The place of each step in [`Catalog::steps`].
pub(super) struct StepIndex(FxHashMap<String, usize>);

impl StepIndex {
    pub(super) fn new(catalog: &Catalog) -> Self {
        let key = |kind: &StepKind| step_key(&kind.use_case, &kind.actor, &kind.text);
        Self(catalog.steps.iter().enumerate().map(|(index, kind)| (key(kind), index)).collect())
    }

    pub(super) fn find(&self, step: &Step) -> Result<usize, EmitError> {
        let key = step_key(&step.use_case, &step.actor, &step.text);
        self.0.get(&key).copied().ok_or_else(|| EmitError::Unlisted(format!("the step `{}`", key.escape_debug())))
    }
}

/// The actors that a test plays. There is always one who can hear the system.
#[derive(Clone)]
pub(super) struct Actors {
    pub names: IndexSet<String, FxBuildHasher>,
    /// Who hears the system before anyone has acted.
    pub default_user: usize,
}

impl Actors {
    pub(super) fn new(catalog: &Catalog) -> Self {
        let mut names: IndexSet<_, _> = catalog.actors.iter().map(|actor| actor.name.clone()).collect();
        let default_user = match names.iter().position(|name| name != GIVEN) {
            Some(actor) => actor,
            None => names.insert_full("Tester".into()).0,
        };
        Self { names, default_user }
    }

    /// The actor at the other end of a step from the system.
    ///
    /// A System step without an addressee goes to `user`, who is the first in the test to have acted:
    /// a model names the addressee where the system turns to someone else.
    pub(super) fn party(&self, step: &Step, user: usize) -> Result<usize, EmitError> {
        let name = if step.is_observation() { step.to.as_deref() } else { Some(&*step.actor) };
        let Some(name) = name.filter(|&name| name != SYSTEM) else { return Ok(user) };
        // The few actors of most models are found sooner than a name is hashed.
        let among_first = self.names.iter().take(4).position(|known| known == name);
        among_first
            .or_else(|| self.names.get_index_of(name))
            .ok_or_else(|| EmitError::Unlisted(format!("the actor `{}`", name.escape_debug())))
    }

    /// The first to act, set-up aside. An interrupt counts only if no one else acts.
    pub(super) fn first_to_act<'s>(&self, steps: impl Iterator<Item = &'s Step<'s>> + Clone) -> Option<usize> {
        let mut stimuli = steps.filter(|step| !step.is_observation() && !step.is_setup());
        let first = stimuli.clone().find(|step| step.interrupt.is_none()).or_else(|| stimuli.next());
        self.names.get_index_of(&*first?.actor)
    }
}

/// Refuses a test that has a field for which the format, going by the header, has made no room.
pub(super) fn check_fields(listed: &[StepField], test: &Test) -> Result<(), EmitError> {
    let alternatives = test.steps.iter().flat_map(|step| &step.alternatives).chain(&test.alternatives);
    for step in test.steps.iter().chain(alternatives) {
        if let Some(field) = StepField::ALL.into_iter().find(|field| field.is_in(step) && !listed.contains(field)) {
            return Err(EmitError::Unlisted(format!("`{}` among its `step_fields`", field.name())));
        }
    }
    Ok(())
}
