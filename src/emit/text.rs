//! Text: each test as numbered sentences, in 80 columns.

use unicode_width::UnicodeWidthStr;

use super::output::Output;
use super::variants::{self, TestsByVariant};
use super::wording::{self, one_line};
use super::{EmitError, Emitter, Options};
use crate::base::display::{self, count, counted};
use crate::suite::{Event, Header, Plan, Step, Strata, Tally, Test, Trailer};

const WIDTH: usize = 80;
/// How many of the elements that no test takes are named.
const MISSED_SHOWN: usize = 8;

struct Text {
    out: Output,
    /// Of a family suite.
    variants: Option<TestsByVariant>,
}

pub(super) fn open(header: &Header, mut out: Output, _: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    let mut head = paragraph("", &header.model.name);
    head += &paragraph("", &wording::provenance(header));
    head += &plan(header);
    for rule in &header.catalog.defaults {
        head += &paragraph("", &wording::default_rule(rule));
    }
    out.put(head)?;
    Ok(Box::new(Text { out, variants: header.family.as_ref().map(TestsByVariant::new) }))
}

/// The claim that the suite is planned for, if there is one.
fn plan(header: &Header) -> String {
    let Some(Plan { tests, failures, reliability: Some(reliability), confidence, sequential }) = &header.plan else {
        return String::new();
    };
    let tests = counted(*tests, "test");
    let failures = counted(*failures, "failure");
    let scope = if header.through.is_some() { ", for those uses alone" } else { "" };
    let stop = if *sequential { "; stop as soon as the claim is shown" } else { "" };
    let plan = format!(
        "Plan for reliability {reliability} at confidence {confidence}{scope}: {tests}, {failures} allowed{stop}"
    );
    let mut lines = paragraph("", &plan);
    if let Some(Strata { assumes, masses, .. }) = &header.strata {
        let certain = counted(masses.len() as u64, "test");
        let assumes = display::list(assumes.statements(), "and that");
        let strata = format!("Before those come {certain} of the likeliest scenarios. This assumes that {assumes}.");
        lines += &paragraph("", &strata);
    }
    lines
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
            match event {
                Event::Step(step, number) => {
                    let lead = format!("  {}{number:digits$}. ", indent(depth));
                    page += &paragraph(&lead, &(wording::line(step) + &remarks(step)));
                    if let Some(otherwise) = wording::inconclusive_if(&step.alternatives, step.optional) {
                        page += &paragraph(&margin, &format!("({otherwise})"));
                    }
                }
                Event::Operand(fragment, index) => {
                    if index == 0 {
                        page += &paragraph(&format!("  {}«VariationPoint» ", indent(depth)), &fragment.variation);
                        depth += 1;
                    }
                    let lead = format!("    {}«Variant» ", indent(depth - 1));
                    page += &paragraph(&lead, &variants::operand(&fragment.operands[index]));
                }
                Event::End => {
                    depth -= 1;
                    page += &format!("  {}end\n", indent(depth));
                }
            }
        }
        if let Some(otherwise) = wording::inconclusive_if(&test.alternatives, false) {
            page += &paragraph(&margin, &format!("(then {otherwise})"));
        }
        if let Some(variants) = &mut self.variants {
            variants.add(test);
        }
        self.out.put(page)
    }

    fn finish(mut self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        if let Some(variants) = &self.variants {
            let mut table = "\nThe tests of each variant:\n".to_string();
            for (variant, tests) in variants.rows() {
                table += &paragraph(&format!("  {:12} ", one_line(variant)), &tests);
            }
            self.out.put(table)?;
        }
        self.out.put(format!("\n{}\n", coverage_summary(trailer)))?;
        self.out.finish(trailer.tests)
    }
}

/// The partitions of the step's values, and its requirements: `  [amount: small; covers ATM-2]`.
fn remarks(step: &Step) -> String {
    let mut remarks = Vec::new();
    for argument in &step.args {
        if let Some(partition) = &argument.partition {
            remarks.push(format!("{}: {partition}", argument.name));
        }
    }
    if !step.covers.is_empty() {
        remarks.push(format!("covers {}", step.covers.join(", ")));
    }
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
    let mut tallies = Vec::new();
    for (noun, tally) in kinds {
        if tally.total > 0 {
            tallies.push(format!("{} of {}", count(tally.covered as u64), counted(tally.total as u64, noun)));
        }
    }
    let mut statement = format!("{}, {} in all.", counted(trailer.tests, "test"), counted(trailer.steps, "step"));
    if !tallies.is_empty() {
        statement += &format!(" The suite covers {}.", display::list(tallies, "and"));
    }
    if let Some(mass) = coverage.mass {
        let share = if mass > 1.0 - 1e-12 { display::percent(mass) } else { display::percent_down(mass, 3) };
        statement += &format!(" Its scenarios make up {share} of all use.");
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
        let more = count((tally.missed.len() - MISSED_SHOWN) as u64);
        lines += &paragraph(&" ".repeat(lead.len()), &format!("and {more} more"));
    }
    lines
}
