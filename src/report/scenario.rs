//! One of the likeliest scenarios, as the usage report shows it.

use serde::Serialize;

use crate::base::diagnostic::Diagnostic;
use crate::base::display::{counted, percent};
use crate::emit::{Time, Wording, advice, push_lane};
use crate::plot;
use crate::suite::{Step, StepField, Test};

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
    /// What a tester must know before the first step.
    advice: String,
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
        let words = Wording::new(test);
        let row = |(step, number): (&Step, usize)| ScriptRow {
            observation: step.is_observation(),
            text: words.instruction(step, number),
            covers: step.covers.join(", "),
        };
        let time = Time::of_test(test).map(|time| format!("The whole test {}.", time.in_words()));
        let advice: Vec<_> = advice(StepField::among(&test.steps)).map(String::from).chain(time).collect();
        Ok(Scenario {
            id: test.id.clone(),
            probability: percent(test.probability),
            steps: counted(test.steps.len() as u64, "step"),
            gist: gist(test, &words, likeliest),
            covers: test.requirements.join(", "),
            diagram: plot::sequence(test)?.svg().into(),
            advice: advice.join(" "),
            script: test.steps.iter().zip(1..).take(SHOWN_STEPS).map(row).collect(),
            hidden: test.steps.len().saturating_sub(SHOWN_STEPS),
        })
    }
}

/// Its first telling steps, from where it leaves the likeliest.
fn gist(test: &Test, words: &Wording, likeliest: &Test) -> String {
    let shared = test.steps.iter().zip(&likeliest.steps).take_while(|(own, usual)| are_alike(own, usual)).count();
    let start = if shared < test.steps.len() { shared } else { 0 };
    let is_telling = |step: &Step| !step.is_observation() || !step.covers.is_empty() || !step.alternatives.is_empty();
    let telling = test.steps.iter().zip(1..).skip(start).filter(|(step, _)| is_telling(step));
    let sentence = |(step, number): (&Step, usize)| {
        let mut sentence = words.sentence(step, number);
        push_lane(&mut sentence, step.lane);
        sentence
    };
    let mut sentences: Vec<String> = telling.map(sentence).take(GIST_STEPS).collect();
    if sentences.len() == GIST_STEPS {
        sentences[GIST_STEPS - 1] = "…".into();
    }
    format!("{}{}", if start > 0 { "… " } else { "" }, sentences.join(" → "))
}

/// Values of one partition count as alike, and so do all that are carried.
fn are_alike(one: &Step, other: &Step) -> bool {
    let values = |step: &Step| -> Vec<String> {
        let telling = step.args.iter().filter(|arg| !arg.carried && arg.formula.is_none());
        telling.map(|arg| arg.partition.as_deref().map_or_else(|| arg.to_string(), String::from)).collect()
    };
    one.text == other.text && one.lane == other.lane && values(one) == values(other)
}
