//! What a change to a model means for its requirements, its usage, its saved tests and its claim.
//!
//! A claim is said to apply only where both versions are written alike, down to every weight, value and timer, once
//! layout, comments, order of declarations and what merely documents them are set aside. In any doubt it is not.

mod changes;
mod declarations;
mod effect;
mod notation;
mod replay;
mod shift;

use serde::Serialize;

pub use changes::{Change, Changes};
pub use effect::Effect;
pub use replay::{Replayer, SavedTests};
pub use shift::Shift;

use crate::machine::Machine;
use crate::suite::Header;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Applies,
    /// Only wording has changed, and only a person can tell whether it means the same.
    NeedsReview,
    DoesNotApply,
    /// The suite is no random sample.
    NoClaim,
}

/// Whether a claim about the old model, if its tests showed it, is one about the new.
#[derive(Clone, Debug, Serialize)]
pub struct EarlierClaim {
    pub applies: bool,
    pub standing: Standing,
    pub reason: &'static str,
}

impl EarlierClaim {
    /// Without a suite, it is about any claim on all uses of the old model.
    pub fn judge(old: &Machine, new: &Machine, changes: &Changes, suite: Option<&Header>) -> EarlierClaim {
        use Standing::{Applies, DoesNotApply, NeedsReview, NoClaim};
        let made_from = |machine: &Machine| suite.map(|suite| suite.model.digest == machine.digest());
        let worst = changes.all.iter().map(|change| change.effect).max();
        let (standing, reason) = match worst {
            _ if suite.is_some_and(|suite| suite.plan.is_none()) => {
                (NoClaim, "These tests are no random sample, so no claim rests on them.")
            }
            _ if made_from(old) == Some(false) && made_from(new) == Some(true) => (
                DoesNotApply,
                "These tests were made from the new model, so they carry no earlier claim. `usecast assess` tells what they show.",
            ),
            _ if made_from(old) == Some(false) => (
                DoesNotApply,
                "These tests were made from neither model, as they are bound here, so a claim from them cannot be carried over.",
            ),
            Some(Effect::Behaviour) => (
                DoesNotApply,
                "An earlier claim does not carry over: the uses, their probabilities or what counts as correct may differ. A new claim needs a new sample. The untouched tests cannot serve.",
            ),
            Some(Effect::Links | Effect::Wording) if suite.is_some_and(|suite| suite.through.is_some()) => (
                DoesNotApply,
                "An earlier claim does not carry over: it is about the uses that pass through one element, which may now be others.",
            ),
            Some(_) if suite.is_some_and(|suite| suite.condition.is_some()) => (
                DoesNotApply,
                "An earlier claim does not carry over: it rests on which uses have a severe step or meet a known fault, and those may now be others.",
            ),
            Some(Effect::Wording) => (
                NeedsReview,
                "An earlier claim needs review. The uses and their probabilities are the same, but it holds only if the new wording means what the old did.",
            ),
            _ => (
                Applies,
                "A claim that was shown for the old model still applies, to the build that was tested: the uses, their probabilities and what counts as correct are the same.",
            ),
        };
        EarlierClaim { applies: standing == Applies, standing, reason }
    }
}
