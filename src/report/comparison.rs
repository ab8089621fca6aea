//! Builds side by side: the claim of each, and what became of each failure.

use serde_json::json;

use super::certificate::{document, mood};
use super::{Cell, Page, Table, Text, circumstances, claim, reweighed};
use crate::assess::{Assessment, Reweighed, Standing};
use crate::audit::{Change, Comparison, FailureHistory, Sighting};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list};
use crate::suite::{TOOL, names_the_system};

const NOT_POOLED: &str = "Each claim rests on its own build's tests alone.";

pub struct SideBySide<'a> {
    /// The oldest first.
    pub builds: Vec<&'a Assessment>,
    /// One for each build, if they are asked for.
    pub other_weights: Vec<&'a Reweighed>,
    pub comparison: &'a Comparison,
}

/// What stands before the names of the files of the build at this place.
pub fn prefix(place: usize) -> String {
    format!("build-{}-", place + 1)
}

fn name(assessment: &Assessment) -> &str {
    assessment.build.as_deref().unwrap_or_default()
}

impl SideBySide<'_> {
    pub fn text(&self) -> Text {
        let mut text = Text::default();
        text.say(format!("{} {NOT_POOLED}", self.summary()));
        for (place, build) in self.builds.iter().enumerate() {
            text.say_apart(format!("Build {}", name(build)));
            if let Some(claim) = self.other_weights.get(place) {
                text.item(reweighed::headline(claim, build));
            }
            text.item(claim::headline(build));
            text.item(claim::evidence(build).join(" "));
            if !build.meta.is_empty() {
                text.item(circumstances::sentence(&build.meta));
            }
            for caution in claim::cautions(build) {
                text.item(caution);
            }
        }
        text.table(self.failures());
        text
    }

    /// Adds the page that leads to those of the builds.
    pub fn render(&self, page: &mut Page) -> Result<(), Diagnostic> {
        let builds = self.builds.iter().enumerate().map(|(place, build)| {
            json!({
                "name": name(build),
                "prefix": prefix(place),
                "headline": claim::headline(build),
                "other_weights": self.other_weights.get(place).map(|claim| reweighed::section(claim, build)),
                "mood": mood(build),
                "evidence": claim::evidence(build).join(" "),
                "cautions": claim::cautions(build),
                "meta": circumstances::items(&build.meta),
                "date": build.date,
                "seed": build.seed,
            })
        });
        let context = json!({
            "title": self.builds.last().map(|last| &last.model.name),
            "origin": {},
            "tool": TOOL,
            "summary": self.summary(),
            "not_pooled": NOT_POOLED,
            "notes": self.notes(),
            "claims": self.claims(),
            "failures": self.failures(),
            "builds": builds.collect::<Vec<_>>(),
        });
        page.render("comparison.html", &context)?;
        let builds = self.builds.iter().enumerate();
        let builds: Vec<_> =
            builds.map(|(place, build)| document(build, self.other_weights.get(place).copied())).collect();
        let document = json!({"builds": builds, "failures": self.comparison.failures, "notes": self.notes()});
        page.add_file("comparison.json", format!("{document:#}\n"));
        Ok(())
    }

    /// How the failures stand in the last build.
    fn summary(&self) -> String {
        let last = self.builds.last().map_or("", |last| name(last));
        let mut changes: Vec<Change> = self.comparison.failures.iter().filter_map(|history| history.change).collect();
        if changes.is_empty() {
            return format!("No test failed in any of the {}.", counted(self.builds.len() as u64, "build"));
        }
        changes.sort();
        let told = changes.chunk_by(|a, b| a == b).map(|same| {
            let what = if same[0] == Change::Unplaced { "not known" } else { same[0].name() };
            format!("{} {what}", count(same.len() as u64))
        });
        format!("Failures as of build {last}: {}.", list(told, "and"))
    }

    /// What makes the builds less alike than their order suggests.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for pair in self.builds.windows(2) {
            let (earlier, later) = (name(pair[0]), name(pair[1]));
            if pair[1].date.is_some() && pair[1].date < pair[0].date {
                notes.push(format!(
                    "build {later} was run before build {earlier}; builds are compared in the order given"
                ));
            }
            let of_system = |build: &Assessment| {
                Vec::from_iter(build.meta.clone().into_iter().filter(|(key, _)| names_the_system(key)))
            };
            if let Some((key, _)) = of_system(pair[0]).first().filter(|_| of_system(pair[0]) == of_system(pair[1])) {
                notes.push(format!(
                    "builds {earlier} and {later} record the same {key}; if they are one system, \
                    the failures of each count against both"
                ));
            }
            if pair[0].model.digest != pair[1].model.digest {
                notes.push(format!(
                    "builds {earlier} and {later} were tested with different models, profiles or settings, \
                    so their claims are about different use"
                ));
            }
        }
        notes
    }

    fn claims(&self) -> Table {
        let standing = |claim: Option<Standing>| match claim {
            Some(Standing::Shown) => "shown",
            Some(Standing::NotShown) => "not shown",
            Some(Standing::Refuted) => "refuted",
            None => "no target",
        };
        let rows = self.builds.iter().enumerate().map(|(place, build)| {
            let claim = &build.headline;
            let is_marred = claim.claim == Some(Standing::Shown) && !build.is_good();
            let own = if is_marred { "shown, with failures beside it" } else { standing(claim.claim) };
            let words = [
                name(build).to_owned(),
                claim.about.as_ref().map_or(own.into(), |about| format!("{own} ({about})")),
                self.other_weights.get(place).map_or("", |other| standing(other.claim)).to_owned(),
            ];
            let counts = [claim.tests, claim.verdicts.pass, claim.failed, claim.not_passed - claim.failed];
            words.map(Cell::from).into_iter().chain(counts.map(Cell::count)).collect()
        });
        let columns = ["Build", "Claim", "For the other weights", "Random tests", "Passed", "Failed", "Neither"];
        Table::new("Claims", &columns, rows).note("Each build's claim is for its own target, as stated below.")
    }

    fn failures(&self) -> Table {
        let failures = &self.comparison.failures;
        let rows = failures.iter().map(|history| {
            let step = match (&history.step, &history.use_case) {
                (Some(step), Some(use_case)) => format!("{step} ({use_case})"),
                _ => "(not known)".into(),
            };
            let mut row = vec![claim::severity(history.severity, history.step.is_some()).into(), step.into()];
            row.extend(history.builds.iter().map(|sighting| cell(history, sighting)));
            row.push(history.change.map_or("", Change::name).into());
            row
        });
        let mut columns = vec!["Severity", "Step"];
        columns.extend(self.builds.iter().map(|build| name(build)));
        columns.push("Now");
        let mut changes: Vec<Change> = failures.iter().filter_map(|history| history.change).collect();
        changes.sort();
        changes.dedup();
        let counts = "Each build has the tests that failed at the step, of those that came to it.";
        let note: Vec<&str> = std::iter::once(counts).chain(changes.into_iter().filter_map(meaning)).collect();
        Table::new("Failures by build", &columns, rows).note(note.join("\n"))
    }
}

fn cell(history: &FailureHistory, Sighting { failed, reached, .. }: &Sighting) -> Cell {
    let text =
        if history.step.is_some() { format!("{} of {}", count(*failed), count(*reached)) } else { count(*failed) };
    Cell::with(*failed as f64, text)
}

fn meaning(change: Change) -> Option<&'static str> {
    Some(match change {
        Change::New => "New: no earlier test failed there. A rare fault may have been there unseen.",
        Change::PerhapsNew => "Perhaps new: no earlier test came to the step, or one may have failed there.",
        Change::Back => "Back: it was gone in a build between.",
        Change::StillThere => return None,
        Change::Unplaced => "Step not known: the results do not say where a test failed.",
        Change::NotReached => "Not reached: no test of this build came to the step, so it may still be there.",
        Change::PerhapsGone => {
            "Perhaps gone: it was not seen again, but too few tests of the same uses are known to have come to its step."
        }
        Change::Gone => "Gone: were it as common as before, these tests would have met it, with 95% confidence.",
    })
}
