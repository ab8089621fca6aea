//! What differs in meaning between two versions of a model, and which requirements and design elements that touches.

use std::collections::BTreeSet;

use serde::Serialize;
use similar::{Algorithm, DiffTag};

use super::declarations::{Declarations, Line, outline};
use crate::machine::Machine;
use crate::model::{RequirementId, StepId};
use crate::sample::catalog;
use crate::suite::StepKind;
use crate::trace::tracer::{match_steps, wording};
use crate::trace::{Kind, PartId, Trace, Way};

/// From the least to the most that a change can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    /// No use depends on it: `covers`, `calls`, a goal, or a profile that is not drawn.
    Links,
    /// The text of a requirement, or of a step with an `id`.
    Wording,
    Behaviour,
}

#[derive(Clone, Debug, Serialize)]
pub struct Change {
    /// Such as `use case Withdraw`.
    pub element: String,
    pub effect: Effect,
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    #[serde(rename = "changes")]
    pub all: Vec<Change>,
    /// Those that changed, or that a step shows which changed or depends on what did.
    pub requirements: BTreeSet<String>,
    pub design: BTreeSet<String>,
}

/// The steps and requirements of one version that are touched.
#[derive(Default)]
struct Touched {
    steps: BTreeSet<StepId>,
    requirements: BTreeSet<RequirementId>,
}

impl Touched {
    fn add(&mut self, line: &Line) {
        self.steps.extend(&line.steps);
        self.requirements.extend(&line.requirements);
    }
}

impl Changes {
    /// Each of the two is old first, and then new.
    pub fn between(machines: [&Machine; 2], traces: [&Trace; 2]) -> Changes {
        let [old, new] = machines.map(|machine| catalog(machine).steps);
        let matched = match_steps(&old, &new);
        let renamed: Vec<&str> =
            old.iter().zip(&matched).map(|(was, now)| &*now.map_or(was, |now| &new[now]).text).collect();
        let texts: Vec<&str> = new.iter().map(|step| &*step.text).collect();
        let outlines = [outline(machines[0], &renamed), outline(machines[1], &texts)];
        let (mut changes, mut touched) = (Changes::default(), [Touched::default(), Touched::default()]);
        let mut changed = changes.compare(&outlines, &mut touched);
        for (was, now) in matched.iter().enumerate().filter_map(|(was, now)| Some((was, (*now)?))) {
            if changes.compare_step(&old[was], &new[now]) {
                touched[0].steps.insert(StepId::new(was));
                touched[1].steps.insert(StepId::new(now));
            }
        }
        // A changed declaration changes those that are written in its terms.
        let mut known = 0;
        while std::mem::replace(&mut known, changed.len()) < changed.len() {
            for (outline, touched) in outlines.iter().zip(&mut touched) {
                for ((kind, name), line) in
                    outline.iter().flat_map(|(key, lines)| lines.iter().map(move |line| (key, line)))
                {
                    if !line.names.is_disjoint(&changed) {
                        touched.add(line);
                        changed.extend(is_named(kind).then(|| name.clone()));
                    }
                }
            }
        }
        traces.into_iter().zip(touched).for_each(|(trace, touched)| changes.follow(trace, touched));
        changes
    }

    /// Gives the names of the params, data, pools and classes that differ.
    fn compare(&mut self, outlines: &[Declarations; 2], touched: &mut [Touched; 2]) -> BTreeSet<String> {
        let mut changed = BTreeSet::new();
        for key @ (kind, name) in outlines.iter().flat_map(Declarations::keys).collect::<BTreeSet<_>>() {
            let sides = outlines.each_ref().map(|outline| outline.get(key).map_or(&[][..], Vec::as_slice));
            // A line that a use has come to depend on is another line.
            let [old, new] = sides.map(|lines| lines.iter().map(|line| (&line.text, line.effect)).collect::<Vec<_>>());
            let [before, after] = [&old, &new].map(|lines| lines.iter().filter(|line| line.1 == Effect::Behaviour));
            // Where a `covers` has moved past a step, the diff may as well show the step to have moved.
            let most = if before.eq(after) { Effect::Wording } else { Effect::Behaviour };
            for hunk in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
                let (tag, removed, added) = hunk.as_tag_tuple();
                if tag == DiffTag::Equal {
                    continue;
                }
                let lines = [&sides[0][removed], &sides[1][added]];
                lines
                    .iter()
                    .zip(&mut *touched)
                    .for_each(|(lines, touched)| lines.iter().for_each(|line| touched.add(line)));
                let all = || lines.into_iter().flatten();
                let effects = all().map(|line| line.effect).filter(|&effect| effect <= most);
                let effect = effects.max().unwrap_or(Effect::Links);
                changed.extend(is_named(kind).then(|| name.clone()));
                if matches!(*kind, "profile" | "settings") && effect == Effect::Behaviour {
                    changed.extend(all().flat_map(|line| line.names.iter().cloned()));
                }
                let [removed, added] = lines.map(|lines| lines.iter().map(|line| line.text.clone()).collect());
                let element = if *kind == "flow" { name.clone() } else { format!("{kind} {name}").trim_end().into() };
                self.all.push(Change { element, effect, removed, added });
            }
        }
        changed
    }

    /// Whether they differ.
    fn compare_step(&mut self, old: &StepKind, new: &StepKind) -> bool {
        let described = |step: &StepKind| {
            [
                (Effect::Wording, Some(step.text.clone())),
                (Effect::Links, step.id.as_ref().map(|id| format!("id {id}"))),
                (Effect::Links, (!step.calls.is_empty()).then(|| format!("calls {}", step.calls.join(", ")))),
            ]
        };
        let known = self.all.len();
        for ((effect, was), (_, now)) in described(old).into_iter().zip(described(new)).filter(|(was, now)| was != now)
        {
            let element = format!("step {}", new.id.clone().unwrap_or_else(|| wording(new)));
            self.all.push(Change {
                element,
                effect,
                removed: was.into_iter().collect(),
                added: now.into_iter().collect(),
            });
        }
        self.all.len() > known
    }

    fn follow(&mut self, trace: &Trace, touched: Touched) {
        let pick = |kind, indices: BTreeSet<usize>| -> Vec<PartId> {
            trace.all(kind).enumerate().filter(|(index, _)| indices.contains(index)).map(|(_, part)| part).collect()
        };
        let (mut steps, mut requirements) = (
            pick(Kind::Step, touched.steps.into_iter().map(StepId::index).collect()),
            pick(Kind::Requirement, touched.requirements.into_iter().map(RequirementId::index).collect()),
        );
        let shown: Vec<PartId> =
            steps.iter().flat_map(|&step| trace.linked(step, Way::Referenced, Kind::Requirement)).collect();
        steps.extend(requirements.iter().flat_map(|&requirement| trace.linked(requirement, Way::Derived, Kind::Step)));
        requirements.extend(shown);
        self.requirements.extend(trace.names(&requirements).into_iter().map(String::from));
        self.design.extend(trace.names(&trace.design(&steps)).into_iter().map(String::from));
    }
}

/// Whether expressions and steps refer to this kind of declaration by its name.
fn is_named(kind: &str) -> bool {
    matches!(kind, "param" | "data" | "pool" | "class")
}
