//! Text: each test as numbered sentences, in 80 columns.

use unicode_width::UnicodeWidthStr;

use super::output::Output;
use super::variants::{self, Trace};
use super::wording::{self, one_line};
use super::{EmitError, Emitter};
use crate::base::display::{self, count, counted};
use crate::suite::{Event, Header, Plan, Step, Strata, Tally, Test, Trailer};

const WIDTH: usize = 80;
/// How many of the elements that no test takes are named.
const MISSED_SHOWN: usize = 8;

pub(super) struct Text {
    out: Output,
    trace: Option<Trace>,
}

impl Text {
    pub fn open(header: &Header, mut out: Output) -> Result<Self, EmitError> {
        let mut head = paragraph("", &header.model.name) + &paragraph("", &wording::provenance(header));
        if let Some(Plan { tests, failures, reliability: Some(reliability), confidence, sequential }) = &header.plan {
            let (tests, failures) = (counted(*tests, "test"), counted(*failures, "failure"));
            let scope = if header.through.is_some() { ", for those uses alone" } else { "" };
            let plan = format!(
                "Plan for reliability {reliability} at confidence {confidence}{scope}: {tests}, {failures} allowed"
            );
            head += &paragraph("", &(plan + if *sequential { "; stop as soon as the claim is shown" } else { "" }));
            if let Some(Strata { assumes, masses, .. }) = &header.strata {
                let certain = counted(masses.len() as u64, "test");
                let assumes = display::list(assumes.statements(), "and that");
                head += &paragraph(
                    "",
                    &format!("Before those come {certain} of the likeliest scenarios. This assumes that {assumes}."),
                );
            }
        }
        for rule in &header.catalog.defaults {
            head += &paragraph("", &wording::default_rule(rule));
        }
        out.put(head)?;
        Ok(Self { out, trace: header.family.as_ref().map(Trace::new) })
    }
}

impl Emitter for Text {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        let mut page = "\n".to_string() + &paragraph(&format!("{}  ", one_line(&test.id)), &wording::facts(test));
        let digits = test.steps.len().to_string().len().max(2);
        let margin = " ".repeat(digits + 6);
        let mut depth = 0;
        // Deeper fragments would leave no room for the words.
        let indent = |depth: usize| "    ".repeat(depth.min(8));
        for event in test.outline() {
            let (step, number) = match event {
                Event::Step(step, number) => (step, number),
                Event::Operand(fragment, index) => {
                    if index == 0 {
                        page += &paragraph(&format!("  {}«VariationPoint» ", indent(depth)), &fragment.variation);
                        depth += 1;
                    }
                    let lead = format!("    {}«Variant» ", indent(depth - 1));
                    page += &paragraph(&lead, &variants::operand(&fragment.operands[index]));
                    continue;
                }
                Event::End => {
                    depth -= 1;
                    page += &format!("  {}end\n", indent(depth));
                    continue;
                }
            };
            page +=
                &paragraph(&format!("  {}{number:digits$}. ", indent(depth)), &(wording::line(step) + &remarks(step)));
            if let Some(otherwise) = wording::inconclusive_if(&step.alternatives, step.optional) {
                page += &paragraph(&margin, &format!("({otherwise})"));
            }
        }
        if let Some(otherwise) = wording::inconclusive_if(&test.alternatives, false) {
            page += &paragraph(&margin, &format!("(then {otherwise})"));
        }
        self.trace.iter_mut().for_each(|trace| trace.add(test));
        self.out.put(page)
    }

    fn finish(mut self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        if let Some(trace) = &self.trace {
            let rows = trace.rows().map(|(variant, tests)| paragraph(&format!("  {:12} ", one_line(variant)), &tests));
            self.out.put(format!("\nThe tests of each variant:\n{}", rows.collect::<String>()))?;
        }
        self.out.put(format!("\n{}\n", coverage_summary(trailer)))?;
        self.out.finish(trailer.tests)
    }
}

/// The partitions of the step's values, and its requirements: `  [amount: small; covers ATM-2]`.
fn remarks(step: &Step) -> String {
    let partitions = step.args.iter().filter_map(|arg| Some(format!("{}: {}", arg.name, arg.partition.as_ref()?)));
    let covers = (!step.covers.is_empty()).then(|| format!("covers {}", step.covers.join(", ")));
    let remarks: Vec<_> = partitions.chain(covers).collect();
    if remarks.is_empty() { String::new() } else { format!("  [{}]", remarks.join("; ")) }
}

/// Whole lines, of which the first begins with `lead` and the others hang under the text.
fn paragraph(lead: &str, text: &str) -> String {
    let text = one_line(text);
    if lead.width() + text.width() <= WIDTH {
        return format!("{lead}{text}\n");
    }
    let hang = " ".repeat(lead.width());
    let options = textwrap::Options::new(WIDTH).initial_indent(lead).subsequent_indent(&hang);
    textwrap::fill(&text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}

/// What a suite covers and what it misses, in lines of 80 columns, without a final line break.
pub fn coverage_summary(trailer: &Trailer) -> String {
    let coverage = &trailer.coverage;
    let kinds = [
        ("step", &coverage.steps),
        ("branch", &coverage.branches),
        ("partition", &coverage.partitions),
        ("requirement", &coverage.requirements),
    ];
    let tallies: Vec<_> = (kinds.iter().filter(|(_, tally)| tally.total > 0))
        .map(|(noun, tally)| format!("{} of {}", count(tally.covered as u64), counted(tally.total as u64, noun)))
        .collect();
    let mut statement = format!("{}, {} in all.", counted(trailer.tests, "test"), counted(trailer.steps, "step"));
    if !tallies.is_empty() {
        statement += &format!(" The suite covers {}.", display::list(tallies, "and"));
    }
    if let Some(mass) = coverage.mass {
        statement += &format!(
            " Its scenarios make up {} of all use.",
            if mass > 1.0 - 1e-12 { display::percent(mass) } else { display::percent_down(mass, 3) }
        );
    }
    let mut summary = paragraph("", &statement);
    // Requirements come first, since they are what a reader answers for.
    let missed: String = kinds.iter().rev().map(|(noun, tally)| missed(noun, tally)).collect();
    if !missed.is_empty() {
        summary += &format!("Not covered:\n{missed}");
    }
    summary.trim_end().into()
}

fn missed(noun: &str, tally: &Tally) -> String {
    let lead = format!("  {noun:12} ");
    let mut lines: String = tally.missed.iter().take(MISSED_SHOWN).map(|name| paragraph(&lead, name)).collect();
    if tally.missed.len() > MISSED_SHOWN {
        lines += &paragraph(
            &" ".repeat(lead.len()),
            &format!("and {} more", count((tally.missed.len() - MISSED_SHOWN) as u64)),
        );
    }
    lines
}
