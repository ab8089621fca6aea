//! One of the likeliest scenarios, as the usage report shows it.

use serde::Serialize;

use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, percent};
use crate::suite::{Step, Test};
use crate::{emit, plot};

/// The steps of its script that are shown, and of its gist.
const SHOWN_STEPS: usize = 200;
const GIST_STEPS: usize = 7;

#[derive(Serialize)]
pub(super) struct Scenario {
    id: String,
    probability: String,
    steps: String,
    /// What sets it apart from the likeliest.
    gist: String,
    covers: String,
    diagram: String,
    script: Vec<ScriptRow>,
    hidden: usize,
}

#[derive(Serialize)]
struct ScriptRow {
    observation: bool,
    text: String,
    covers: String,
}

impl Scenario {
    pub(super) fn new(test: &Test, likeliest: &Test) -> Result<Scenario, Diagnostic> {
        let row = |step: &Step| ScriptRow {
            observation: step.is_observation(),
            text: emit::instruction(step),
            covers: step.covers.join(", "),
        };
        Ok(Scenario {
            id: test.id.clone(),
            probability: percent(test.probability),
            steps: counted(test.steps.len() as u64, "step"),
            gist: gist(test, likeliest),
            covers: test.requirements.join(", "),
            diagram: plot::sequence(test)?.svg().into(),
            script: test.steps.iter().take(SHOWN_STEPS).map(row).collect(),
            hidden: test.steps.len().saturating_sub(SHOWN_STEPS),
        })
    }
}

/// Its first telling steps, from where it leaves the likeliest.
fn gist(test: &Test, likeliest: &Test) -> String {
    let shared = test.steps.iter().zip(&likeliest.steps).take_while(|(own, usual)| are_alike(own, usual)).count();
    let start = if shared < test.steps.len() { shared } else { 0 };
    let is_telling = |step: &&Step| !step.is_observation() || !step.covers.is_empty() || !step.alternatives.is_empty();
    let telling = test.steps[start..].iter().filter(is_telling);
    let mut sentences: Vec<String> = telling.map(|step| step.sentence()).take(GIST_STEPS).collect();
    if sentences.len() == GIST_STEPS {
        sentences[GIST_STEPS - 1] = "…".into();
    }
    format!("{}{}", if start > 0 { "… " } else { "" }, sentences.join(" → "))
}

/// Values of one partition count as alike.
fn are_alike(one: &Step, other: &Step) -> bool {
    let values = |step: &Step| -> Vec<String> {
        step.args.iter().map(|arg| arg.partition.as_deref().map_or_else(|| arg.to_string(), String::from)).collect()
    };
    one.text == other.text && values(one) == values(other)
}
