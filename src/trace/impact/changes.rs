//! What differs in meaning between two versions of a model, and which requirements and design elements that touches.

use std::collections::BTreeSet;

use serde::Serialize;
use similar::{Algorithm, DiffTag};

use super::declarations::{DeclarationKey, Declarations, Line, declarations_of};
use super::effect::Effect;
use crate::base::diagnostic::Sources;
use crate::base::ids::TiVec;
use crate::machine::Machine;
use crate::model::{RequirementId, StepId};
use crate::sample::catalog;
use crate::suite::StepKind;
use crate::trace::steps::{match_steps, wording};
use crate::trace::{Kind, PartId, Trace, Way};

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

/// The old or the new model.
struct Version {
    declarations: Declarations,
    touched: Touched,
}

impl Version {
    fn new(machine: &Machine, sources: &Sources, step_texts: TiVec<StepId, &str>) -> Version {
        Version { declarations: declarations_of(machine, sources, &step_texts), touched: Touched::default() }
    }

    /// Touches the lines that name a `changed` declaration, and takes their own declarations to have changed too.
    fn touch_dependants(&mut self, changed: &mut BTreeSet<String>) {
        for (key, lines) in &self.declarations {
            for line in lines {
                if line.names.is_disjoint(changed) {
                    continue;
                }
                self.touched.add(line);
                if key.is_referred_to_by_name() {
                    changed.insert(key.name.clone());
                }
            }
        }
    }
}

impl Changes {
    /// Each pair is old first, and then new.
    pub fn between(
        [old_machine, new_machine]: [&Machine; 2],
        [old_sources, new_sources]: [&Sources; 2],
        [old_trace, new_trace]: [&Trace; 2],
    ) -> Changes {
        let old_steps = catalog(old_machine).steps;
        let new_steps = catalog(new_machine).steps;
        let matched = match_steps(&old_steps, &new_steps);
        // A reworded step goes by its new text in both, so that rewording changes no flow.
        let old_texts = old_steps.iter().zip(&matched).map(|(was, now)| match now {
            Some(now) => &*new_steps[now.index()].text,
            None => &*was.text,
        });
        let mut old = Version::new(old_machine, old_sources, old_texts.collect());
        let mut new = Version::new(new_machine, new_sources, new_steps.iter().map(|step| &*step.text).collect());

        let mut changes = Changes::default();
        let mut changed = BTreeSet::new();
        let keys: BTreeSet<DeclarationKey> = old.declarations.keys().chain(new.declarations.keys()).cloned().collect();
        for key in &keys {
            changes.compare_declaration(key, &mut old, &mut new, &mut changed);
        }
        for (was, now) in matched.into_iter().enumerate() {
            if let Some(now) = now
                && changes.compare_step(&old_steps[was], &new_steps[now.index()])
            {
                old.touched.steps.insert(StepId::new(was));
                new.touched.steps.insert(now);
            }
        }
        // A changed declaration changes those that are written in its terms.
        let mut followed = 0;
        while followed < changed.len() {
            followed = changed.len();
            old.touch_dependants(&mut changed);
            new.touch_dependants(&mut changed);
        }
        changes.follow_links(old_trace, &old.touched);
        changes.follow_links(new_trace, &new.touched);
        changes
    }

    /// Adds a change for each run of lines that differs. `changed` gets the params, data, pools and classes that do.
    fn compare_declaration(
        &mut self,
        key: &DeclarationKey,
        old: &mut Version,
        new: &mut Version,
        changed: &mut BTreeSet<String>,
    ) {
        let old_lines = old.declarations.get(key).map_or(&[][..], Vec::as_slice);
        let new_lines = new.declarations.get(key).map_or(&[][..], Vec::as_slice);
        // Where a `covers` has moved past a step, the diff may as well show the step to have moved.
        let most = if behaviour(old_lines).eq(behaviour(new_lines)) { Effect::Wording } else { Effect::Behaviour };
        for hunk in similar::capture_diff_slices(Algorithm::Myers, &comparable(old_lines), &comparable(new_lines)) {
            let (tag, old_range, new_range) = hunk.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            let removed = &old_lines[old_range];
            let added = &new_lines[new_range];
            for line in removed {
                old.touched.add(line);
            }
            for line in added {
                new.touched.add(line);
            }
            let effects = removed.iter().chain(added).map(|line| line.effect);
            let effect = effects.filter(|&effect| effect <= most).max().unwrap_or(Effect::Links);
            if key.is_referred_to_by_name() {
                changed.insert(key.name.clone());
            }
            if key.sets_params() && effect == Effect::Behaviour {
                changed.extend(removed.iter().chain(added).flat_map(|line| line.names.iter().cloned()));
            }
            let texts = |lines: &[Line]| lines.iter().map(|line| line.text.clone()).collect();
            self.all.push(Change { element: key.title(), effect, removed: texts(removed), added: texts(added) });
        }
    }

    /// Adds a change for each way in which they differ, and tells whether they do.
    fn compare_step(&mut self, old: &StepKind, new: &StepKind) -> bool {
        let known = self.all.len();
        let mut compare = |effect: Effect, describe: fn(&StepKind) -> Option<String>| {
            if describe(old) != describe(new) {
                let element = format!("step {}", new.id.clone().unwrap_or_else(|| wording(new)));
                let removed = Vec::from_iter(describe(old));
                self.all.push(Change { element, effect, removed, added: Vec::from_iter(describe(new)) });
            }
        };
        compare(Effect::Wording, |step| Some(step.text.clone()));
        compare(Effect::Links, |step| step.id.as_ref().map(|id| format!("id {id}")));
        compare(Effect::Links, |step| (!step.calls.is_empty()).then(|| format!("calls {}", step.calls.join(", "))));
        self.all.len() > known
    }

    /// Adds the requirements and the design that are linked to what is touched.
    fn follow_links(&mut self, trace: &Trace, touched: &Touched) {
        let step_parts: TiVec<StepId, PartId> = trace.all(Kind::Step).collect();
        let requirement_parts: TiVec<RequirementId, PartId> = trace.all(Kind::Requirement).collect();
        let mut steps = Vec::new();
        let mut requirements = Vec::new();
        for &step in touched.steps.iter().filter_map(|&id| step_parts.get(id)) {
            steps.push(step);
            requirements.extend(trace.linked(step, Way::Referenced, Kind::Requirement));
        }
        for &requirement in touched.requirements.iter().filter_map(|&id| requirement_parts.get(id)) {
            requirements.push(requirement);
            steps.extend(trace.linked(requirement, Way::Derived, Kind::Step));
        }
        self.requirements.extend(trace.names(&requirements).into_iter().map(String::from));
        self.design.extend(trace.names(&trace.design(&steps)).into_iter().map(String::from));
    }
}

/// A line that a use has come to depend on is another line.
fn comparable(lines: &[Line]) -> Vec<(&str, Effect)> {
    lines.iter().map(|line| (&*line.text, line.effect)).collect()
}

/// The lines that uses depend on.
fn behaviour(lines: &[Line]) -> impl Iterator<Item = &str> {
    lines.iter().filter(|line| line.effect == Effect::Behaviour).map(|line| &*line.text)
}
