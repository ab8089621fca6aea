//! Finds a test's steps and actors in the suite's header.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::EmitError;
use crate::suite::{Catalog, GIVEN, SYSTEM, Step, StepKind};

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
    default_user: usize,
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

    /// The first to act, set-up aside.
    pub(super) fn user(&self, steps: &[Step]) -> usize {
        let first = steps.iter().find(|step| !step.is_observation() && !step.is_setup());
        first.and_then(|step| self.names.get_index_of(&*step.actor)).unwrap_or(self.default_user)
    }

    /// Those who take part in the steps or in their alternatives, `user` first.
    pub(super) fn present(&self, steps: &[Step], closing: &[Step], user: usize) -> Result<Vec<usize>, EmitError> {
        let mut present = vec![user];
        for step in steps.iter().flat_map(|step| std::iter::once(step).chain(&step.alternatives)).chain(closing) {
            let party = self.party(step, user)?;
            if !present.contains(&party) {
                present.push(party);
            }
        }
        Ok(present)
    }
}
