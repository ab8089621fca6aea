//! The Markdown page of a failure, and the one that lists them all.

use std::path::Path;

use super::markdown::{block, code, command};
use super::{Affected, FailureReport, Trial};
use crate::base::display::{count, counted, percent, percent_within, shell_word};
use crate::sample::{Ground, Offer};
use crate::suite::{Attachment, Verdict, split_id};

/// The attachment that repeats the failing request.
const CURL: &str = "curl.sh";
/// The lines of a message, and of an attachment, that the page shows.
const LINES: usize = 40;

/// How the reader runs a test again.
pub struct Commands<'a> {
    /// The one that the page is in.
    pub folder: &'a Path,
    /// What gives the run's tests, as a shell would take it.
    pub tests: &'a str,
    /// The command that runs what these words name, on the system.
    pub run: &'a dyn Fn(&str) -> String,
    /// Its option that picks a test by its number.
    pub one_test: &'a str,
}

impl FailureReport {
    /// Where they stopped and why, as plain text.
    pub fn title(&self) -> String {
        self.title_with(str::to_string)
    }

    fn title_with(&self, quoted: fn(&str) -> String) -> String {
        let cause = self.cause();
        let place = match &self.step {
            Some(step) => {
                let relation = if cause.is_after { "after" } else { "at" };
                format!("{relation} {}", quoted(&format!("{}: {}", step.actor, step.text)))
            }
            None => "before any step".into(),
        };
        let verdict = match cause.verdict {
            Verdict::Error => "Error",
            Verdict::Inconclusive => "Inconclusive",
            Verdict::Fail | Verdict::Pass => "Failure",
        };
        format!("{verdict} {place} — {}", quoted(&cause.what))
    }
}

/// `unlisted` counts the tests that did not pass and are on no page.
pub fn overview(reports: &[FailureReport], unlisted: u64) -> String {
    let mut page = "# Failures\n\n".to_string();
    if let Some(first) = reports.first() {
        page += &format!("The run: {}\n\n", code(&first.run));
    }
    for (report, number) in reports.iter().zip(1..) {
        let severity = report.severity.map_or(String::new(), |severity| format!(", {}", severity.name()));
        let (tests, title) = (counted(report.tests, "test"), report.title_with(code));
        page += &format!("{number}. [{tests}{severity}]({}): {title}\n", report.page_name());
    }
    if unlisted > 0 {
        page += &format!("\nOn no page: {} that did not pass. The results have them.\n", counted(unlisted, "test"));
    }
    page
}

pub(super) fn page(report: &FailureReport, commands: &Commands) -> String {
    let is_failure = report.example.record.verdict == Verdict::Fail;
    let sections = [
        ("Steps", steps(report)),
        ("The request", request(report)),
        ("Uses affected", if is_failure { affected(report.tests, &report.affected) } else { vec![] }),
        ("Replay it", replay(report, commands)),
        ("Set it aside", if is_failure { set_aside(report) } else { vec![] }),
        ("Attachments", attachments(report)),
    ];
    let mut paragraphs = vec![format!("# {}", report.title_with(code)), facts(report)];
    for (heading, section) in sections.into_iter().filter(|(_, section)| !section.is_empty()) {
        paragraphs.push(format!("## {heading}"));
        paragraphs.extend(section);
    }
    paragraphs.join("\n\n") + "\n"
}

fn facts(report: &FailureReport) -> String {
    let mut facts = Vec::new();
    if let Some(contrast) = &report.example.contrast {
        facts.push(format!("**Expected:** {}", code(&contrast.expected)));
        facts.push(format!("**Seen:** {}", code(&contrast.seen)));
    } else {
        let due = report.example.record.trace.last().filter(|_| report.example.record.at.is_some());
        facts.extend(due.map(|step| format!("**Expected:** {}", code(step.split_once(' ').map_or(step, |it| it.1)))));
        facts.push(format!("**Seen:** {}", code(report.example.record.message.lines().next().unwrap_or_default())));
    }
    facts.extend(report.severity.map(|severity| format!("Severity: {}", severity.name())));
    if let Some(step) = &report.step {
        let place = report.place.as_ref().map_or(String::new(), |place| format!(", at {}", code(place)));
        facts.push(format!("Use case: {}{place}", code(&step.use_case)));
    }
    let listed = |names: &[String]| names.iter().map(|name| code(name)).collect::<Vec<_>>().join(", ");
    if let Some(blamed) = report.example.record.blamed.as_ref().filter(|blamed| !blamed.is_empty()) {
        facts.push(format!("Requirements: {}", listed(blamed)));
    }
    let more = report.tests.saturating_sub(report.ids.len() as u64);
    let more = if more > 0 { format!(" and {} more", count(more)) } else { String::new() };
    facts.push(format!("Tests: {}{more}", listed(&report.ids)));
    facts.push(format!("Run: {}", code(&report.run)));
    facts.iter().map(|fact| format!("- {fact}")).collect::<Vec<_>>().join("\n")
}

fn steps(report: &FailureReport) -> Vec<String> {
    let (record, now) = (&report.example.record, report.example.steps());
    let Trial { steps, tries, is_cut_short, .. } = report.trial;
    let id = code(&record.id);
    let mut origin = match tries {
        _ if now < steps => format!("These are shrunk from the {} of {id}.", counted(steps as u64, "step")),
        Some(_) => format!("These are the steps of {id}. No shorter scenario was found that fails like it."),
        None => format!("These are the steps of {id}. They were not shrunk."),
    };
    if is_cut_short {
        origin += " The search was cut short; `--shrink` searches for longer.";
    }
    if record.trace.len() < now {
        origin += &format!(" Only the last {} are shown.", record.trace.len());
    }
    let lines = record.trace.iter().map(String::as_str).chain(record.message.lines().take(LINES));
    vec![origin, block("text", lines)]
}

fn request(report: &FailureReport) -> Vec<String> {
    let curl = report.example.attachments.iter().find(|attachment| attachment.name == CURL);
    let Some(line) = curl.and_then(|curl| command(str::from_utf8(&curl.content).ok()?)) else { return vec![] };
    vec!["The adapter gave this for the last step. It needs the state that the steps before it leave.".into(), line]
}

fn affected(failed: u64, Affected { tests, others, measured, reaching }: &Affected) -> Vec<String> {
    let seen = format!("{} of {} failed like this.", count(failed), counted(*tests, "test"));
    let mut paragraphs = match measured {
        None => vec![format!("{seen} They are no plain random sample, so that is no share of uses.")],
        Some(measured) => {
            let uses = measured.among.as_ref().map_or("all uses".into(), |among| format!("the uses {}", code(among)));
            let share = percent_within(failed as f64 / *tests as f64, measured.interval);
            let mut text = format!("{seen} With 95% confidence, so do **{share}** of {uses}.");
            if *others > 0 {
                let share = percent_within(0.0, [0.0, measured.at_worst]).replace("unknown", "up to 100%");
                let others = counted(*others, "test");
                text += &format!(" Other causes ended {others}, which may hide this one. With those, it is {share}.");
            }
            if !measured.is_whole_plan {
                text += " The run stopped before the end of its plan; `--resume --keep-going` measures it better.";
            }
            vec![text]
        }
    };
    paragraphs.push(match reaching {
        Some(share) => format!("By the model's weights, exactly **{}** of all uses come to the step.", percent(*share)),
        None => "It is not known how many uses come to the step.".into(),
    });
    paragraphs
}

fn replay(report: &FailureReport, commands: &Commands) -> Vec<String> {
    let run = |words: &str| (commands.run)(words);
    let shown = |line: String| command(&line).unwrap_or_else(|| block("sh", line.lines()));
    let mut paragraphs = Vec::new();
    if report.saved.is_some() {
        let name = report.saved_name();
        let path = commands.folder.join(&name).display().to_string();
        let path = if path.starts_with('-') { format!("./{path}") } else { path };
        paragraphs.push(shown(run(&shell_word(&path))));
        let outcome = match report.trial.replayed {
            Some((_, true)) => "It was tried once, and failed in the same way.".into(),
            Some((Verdict::Inconclusive, _)) if report.has_own_choices => {
                "It was tried once, and was inconclusive.".into()
            }
            Some((verdict, false)) => format!(
                "**It was tried once, and did not fail in the same way:** its verdict was `{}`. \
                The fault may come only now and then, or rest on what earlier tests left behind.",
                verdict.name()
            ),
            None => "It has not been tried.".into(),
        };
        let mut text = format!("[The saved test]({name}) has these steps, and needs no model. {outcome}");
        if report.has_own_choices {
            text += " It is inconclusive where the system rightly makes another choice of its own.";
        }
        paragraphs.push(text);
    }
    let number = split_id(&report.example.record.id).map_or(0, |(number, _)| number);
    paragraphs.push("To run the whole test as it was drawn:".into());
    paragraphs.push(shown(format!("{} {} {number}", run(commands.tests), commands.one_test)));
    paragraphs
}

fn set_aside(report: &FailureReport) -> Vec<String> {
    let Some(set_aside) = &report.set_aside else {
        return vec![match (&report.step, &report.drawn_with) {
            (None, _) => "`--known` names a place in the model, and these tests came to none.".into(),
            (_, None) => "`--known` needs the model, and this run had a saved suite.".into(),
            _ => {
                "No `--known` is offered: the chain is too large to check one here. `usecast plan --known` can.".into()
            }
        }];
    };
    let mut paragraphs = Vec::new();
    if let Some(refusal) = &set_aside.refusal {
        paragraphs.push(format!("`--known` would refuse the step itself: {}.", code(refusal)));
    }
    for offer in &set_aside.offers {
        paragraphs.extend(offered(offer, report.tests));
    }
    paragraphs.push(if set_aside.offers.is_empty() {
        "No other place that all these tests met can be set aside. `--failures` or `--sequential` allow for a fault."
            .into()
    } else {
        "Add it to the next run, with a new seed. Those uses are then not drawn, and count as failing.".into()
    });
    paragraphs
}

fn offered(Offer { name, ground, share, obstacle }: &Offer, tests: u64) -> Vec<String> {
    let all = if tests == 1 { "The test".into() } else { format!("All {} tests", count(tests)) };
    let reason = match *ground {
        Ground::Step => "This names the step itself.".into(),
        Ground::Before => "This names a place that every use meets which comes to the step.".into(),
        Ground::Shown(chance) if chance < 1e-4 => format!("{all} met this place, which is far beyond chance."),
        Ground::Shown(chance) => format!("{all} met this place, which chance explains in {} of runs.", percent(chance)),
        Ground::Guessed(chance) => format!(
            "This one is a guess. {all} met it, but chance explains that in {} of runs. More failures would tell.",
            percent(chance)
        ),
    };
    let option = format!("--known {}", shell_word(name));
    let mut paragraphs = vec![format!("{reason} It sets aside {} of all uses:", percent(*share))];
    paragraphs.push(block("sh", [option.as_str()]));
    paragraphs.extend(obstacle.as_ref().map(|obstacle| {
        format!("This run's plan cannot have it: {}. With `--random N`, it finds the other faults.", code(obstacle))
    }));
    paragraphs
}

fn attachments(report: &FailureReport) -> Vec<String> {
    let mut paragraphs = Vec::new();
    for (file, Attachment { name, content }) in report.attachment_names().iter().zip(&report.example.attachments) {
        paragraphs.push(format!("{}: [{}]({file})", code(name), counted(content.len() as u64, "byte")));
        if [".png", ".jpg", ".jpeg", ".gif", ".webp"].iter().any(|ending| file.ends_with(ending)) {
            paragraphs.push(format!("![The attachment]({file})"));
        } else if let Some(text) = str::from_utf8(content).ok().filter(|text| name != CURL && !text.trim().is_empty()) {
            let skipped = text.lines().count().saturating_sub(LINES);
            let gap = (skipped > 0).then(|| format!("… ({} before these)", counted(skipped as u64, "line")));
            paragraphs.push(block("text", gap.as_deref().into_iter().chain(text.lines().skip(skipped))));
        }
    }
    paragraphs
}
