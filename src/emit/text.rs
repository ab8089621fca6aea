//! Text: each test as numbered sentences, in 80 columns.

use super::output::Output;
use super::variants::{self, TestsByVariant};
use super::wording::{self, Wording, one_line};
use super::wrap::{Wrapper, paragraph};
use super::{EmitError, Emitter, Options, Rendered, Renderer};
use crate::base::display::{self, count, counted, push_whole};
use crate::suite::{Event, Header, Plan, Step, Strata, Tally, Test, Trailer};

/// How many of the elements that no test takes are named.
const MISSED_SHOWN: usize = 8;

struct Text {
    out: Output,
    /// Of a family suite.
    variants: Option<TestsByVariant>,
    sentences: Sentences,
    rendered: Rendered,
}

#[derive(Default)]
struct Sentences {
    wrapper: Wrapper,
    line: String,
}

pub(super) fn open(header: &Header, mut out: Output, _: &Options) -> Result<Box<dyn Emitter>, EmitError> {
    let mut head = paragraph("", &header.model.name);
    head += &paragraph("", &wording::provenance(header));
    head += &plan(header);
    for rule in wording::rules(header) {
        head += &paragraph("", &rule);
    }
    out.put(head)?;
    let variants = header.family.as_ref().map(TestsByVariant::new);
    Ok(Box::new(Text { out, variants, sentences: Sentences::default(), rendered: Rendered::default() }))
}

/// The claim that the suite is planned for, if there is one.
fn plan(header: &Header) -> String {
    let Some(plan @ Plan { reliability: Some(reliability), confidence, mtbf, .. }) = &header.plan else {
        return String::new();
    };
    let tests = counted(plan.tests, "test");
    let failures = counted(plan.failures, "failure");
    let mut target = match mtbf {
        Some(mtbf) => format!("{} between failures", display::time_span_down(*mtbf)),
        None => format!("reliability {reliability}"),
    };
    if let Some(severity) = header.condition.as_ref().and_then(|condition| condition.severity) {
        target += &format!(" at {}", crate::suite::severe_step(severity));
    }
    let scope = if header.through.is_some() { ", for those uses alone" } else { "" };
    let stop = if plan.sequential { "; stop as soon as the claim is shown" } else { "" };
    let plan = format!("Plan for {target} at confidence {confidence}{scope}: {tests}, {failures} allowed{stop}");
    let mut lines = paragraph("", &plan);
    if let Some(Strata { assumes, masses, .. }) = &header.strata {
        let certain = counted(masses.len() as u64, "test");
        let assumes = display::list(assumes.statements(), "and that");
        let strata = format!("Before those come {certain} of the likeliest scenarios. This assumes that {assumes}.");
        lines += &paragraph("", &strata);
    }
    lines
}

impl Sentences {
    fn paragraph(&mut self, out: &mut Vec<u8>, lead: impl FnOnce(&mut String), text: impl FnOnce(&mut String)) {
        self.line.clear();
        lead(&mut self.line);
        let lead = self.line.len();
        text(&mut self.line);
        self.wrapper.push(out, &self.line, lead);
    }

    /// A remark in brackets, under the text of steps whose numbers have so many digits.
    fn aside(&mut self, out: &mut Vec<u8>, digits: usize, opening: &str, text: Option<String>) {
        if let Some(text) = text {
            let margin = |line: &mut String| line.extend(std::iter::repeat_n(' ', digits + 6));
            self.paragraph(out, margin, |line| line.extend([opening, &text, ")"]));
        }
    }
}

impl Renderer for Sentences {
    fn render(&mut self, test: &Test, into: &mut Rendered) -> Result<(), EmitError> {
        let out = &mut into.bytes;
        out.push(b'\n');
        self.paragraph(out, |line| line.extend([&one_line(&test.id), "  "]), |line| wording::push_facts(line, test));
        let digits = test.steps.len().max(10).ilog10() as usize + 1;
        let words = Wording::new(test);
        let mut depth = 0;
        // Deeper fragments would leave no room for the words.
        let indent = |depth: usize| "    ".repeat(depth.min(8));
        for event in test.outline() {
            match event {
                Event::Step(step, number) => {
                    let lead = |line: &mut String| {
                        push_whole(line, number as u64, 2 + 4 * depth.min(8) + digits, ' ');
                        line.push_str(". ");
                    };
                    self.paragraph(out, lead, |line| push_step(line, &words, step, number));
                    self.aside(out, digits, "(", words.otherwise(step, number));
                }
                Event::Operand(fragment, index) => {
                    if index == 0 {
                        let lead = format!("  {}«VariationPoint» ", indent(depth));
                        out.extend(paragraph(&lead, &fragment.variation).bytes());
                        depth += 1;
                    }
                    let lead = format!("    {}«Variant» ", indent(depth - 1));
                    out.extend(paragraph(&lead, &variants::operand(&fragment.operands[index])).bytes());
                }
                Event::End => {
                    depth -= 1;
                    out.extend(format!("  {}end\n", indent(depth)).bytes());
                }
            }
        }
        self.aside(out, digits, "(then ", words.afterwards(test));
        Ok(())
    }
}

impl Emitter for Text {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        if let Some(variants) = &mut self.variants {
            variants.add(test);
        }
        self.sentences.render(test, &mut self.rendered)?;
        self.out.drain(&mut self.rendered.bytes)
    }

    fn renderer(&self) -> Option<Box<dyn Renderer>> {
        if self.variants.is_none() { Some(Box::<Sentences>::default()) } else { None }
    }

    fn append(&mut self, rendered: &mut Rendered) -> Result<(), EmitError> {
        self.out.drain(&mut rendered.bytes)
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

/// Its line, and then its circumstances, partitions and requirements: `  [amount: small; covers ATM-2]`.
fn push_step(out: &mut String, words: &Wording, step: &Step, number: usize) {
    words.push_line(out, step, number);
    let mut lead = if wording::push_circumstances(out, step, "  [") { "; " } else { "  [" };
    for argument in &step.args {
        if let Some(partition) = &argument.partition {
            out.extend([lead, &argument.name, ": ", partition]);
            lead = "; ";
        }
    }
    if !step.covers.is_empty() {
        out.extend([lead, "covers "]);
        wording::push_joined(out, &step.covers);
        lead = "; ";
    }
    if lead == "; " {
        out.push(']');
    }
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
    // A mass that is too small for a number is not 0.
    if let Some(mass) = coverage.mass.filter(|&mass| mass > 0.0) {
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
