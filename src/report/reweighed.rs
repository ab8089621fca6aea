//! The claim for other weights, in plain words.

use serde_json::{Value, json};

use super::Text;
use super::claim::bound_to;
use super::statement::{Subject, Wording, assuming};
use crate::assess::{Assessment, Reweighed, Standing, Terms};
use crate::base::display::{first_of, number, percent, percent_down};

/// The places that are named at which new uses leave the tested ones.
const PLACES: usize = 4;
const AS_TESTED: &str = "Under the weights that were tested:";

/// The claim and what it rests on. The assessment of the weights that were tested is to follow.
pub fn text(claim: &Reweighed, tested: &Assessment) -> Text {
    let mut text = Text::default();
    text.say(headline(claim, tested));
    for paragraph in grounds(claim) {
        text.say_apart(paragraph);
    }
    text.say_apart(AS_TESTED);
    text
}

pub fn headline(claim: &Reweighed, tested: &Assessment) -> String {
    format!("{} ({}).", standing(claim), bound_to(&claim.model, tested.build.as_deref()))
}

/// The same for a page.
pub(super) fn section(claim: &Reweighed, tested: &Assessment) -> Value {
    let is_shown = claim.claim == Some(Standing::Shown) && tested.is_good();
    let mood = if is_shown { "good" } else { "" };
    json!({"headline": headline(claim, tested), "mood": mood, "grounds": grounds(claim), "then": AS_TESTED})
}

fn grounds(claim: &Reweighed) -> Vec<String> {
    let mut sentences = vec!["No test was drawn by these weights.".to_string()];
    match &claim.terms {
        Some(terms) => sentences.extend(derivation(claim, terms)),
        None => sentences.push("The results give no bound for their own weights, so none carries over.".into()),
    }
    if !claim.is_good() && claim.terms.is_some() {
        sentences.push("To show more, test under these weights, with `--profile` or `--set`.".into());
    }
    let mut paragraphs = vec![sentences.join(" ")];
    if claim.lower_bound.is_some() {
        paragraphs.push(assuming(&claim.assumptions));
    }
    paragraphs
}

fn standing(claim: &Reweighed) -> String {
    let confidence = &claim.confidence;
    let wording = Wording::new(Subject::ALL, claim.mtbf, claim.reliability.as_ref(), claim.lower_bound);
    let says = |figure: &str| wording.says(figure);
    match (claim.claim.zip(wording.target.as_ref()), &wording.bound) {
        (Some((Standing::Shown, target)), _) => {
            format!("Shown for other weights: with {confidence} confidence, {}", says(&format!("at least {target}")))
        }
        (Some((_, target)), Some(bound)) => format!(
            "Not shown for other weights: with {confidence} confidence, these tests show only that {}, not {target}",
            says(bound)
        ),
        (Some(_), None) => "Not shown for other weights: these tests prove nothing about them".into(),
        (None, Some(bound)) => {
            format!("For other weights, with {confidence} confidence, {}", says(&format!("at least {bound}")))
        }
        (None, None) => "These tests prove nothing about the other weights".into(),
    }
}

fn derivation(claim: &Reweighed, terms: &Terms) -> Vec<String> {
    let mut sentences = Vec::new();
    if terms.untested > 0.0 {
        let part = if terms.untested < 1.0 { percent(terms.untested) } else { "all".into() };
        let may = if terms.own_choices { "may " } else { "" };
        sentences.push(format!(
            "Of their uses, {part} {may}go where no test could, and count as failing ({}).",
            first_of(&terms.untested_at, PLACES)
        ));
    }
    if terms.own_choices {
        sentences.push("The system may favour the uses that have gained most, and the bound allows for that.".into());
    }
    match (claim.lower_bound.zip(terms.factor), terms.exponent) {
        (Some((bound, factor)), exponent) => {
            let method = match exponent {
                Some(a) => format!("Hölder's inequality, with the exponent {a} and the factor {}", number(factor)),
                None => format!("no other use is more than {} times as likely as in the tests", number(factor)),
            };
            let method = if terms.untested > 0.0 { method } else { method.replace("no other use", "no use") };
            sentences.push(format!("The lower bound on reliability is {} ({method}).", percent_down(bound, 4)));
        }
        (None, _) if terms.untested < 1.0 => {
            sentences.push("They favour uses that were so rare in the tests that no bound above 0% was found.".into())
        }
        (None, _) => {}
    }
    sentences
}
