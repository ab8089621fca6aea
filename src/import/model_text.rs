//! The one writer of source text: a model's parts in, a tidy file out.
//!
//! It writes names and texts as it is given them, so foreign ones go through [`names`](super::names) first. Comments
//! it makes safe itself.

use std::fmt::{self, Display, Formatter};

use indexmap::{IndexMap, IndexSet};

use super::names::{self, Names};
use crate::base::diagnostic::Span;
use crate::syntax::{SYSTEM, Severity};

const WIDTH: usize = 116;

pub(crate) type Block = Vec<Statement>;

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "most statements are steps")]
pub(crate) enum Statement {
    Step(Step),
    /// A message inside the system, until a step takes it.
    Call(String, Span),
    State(String),
    Comment(String),
    /// Any other statement of one line.
    Line(String),
    /// Lines that each open a block, with one `end`: `either … or … end`.
    Nest(Vec<(String, Block)>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    pub actor: String,
    pub to: Option<String>,
    pub text: String,
    pub calls: IndexSet<String>,
    pub timers: Timers,
    pub severity: Option<Severity>,
}

/// In seconds.
#[derive(Clone, Debug, Default)]
pub(crate) struct Timers {
    pub not_before: Option<String>,
    pub within: Option<String>,
    pub eventually: Option<String>,
    pub takes: Option<String>,
    pub costs: Option<String>,
}

pub(crate) fn line(text: impl Into<String>) -> Statement {
    Statement::Line(text.into())
}

pub(crate) fn nest(head: impl Into<String>, body: Block) -> Statement {
    Statement::Nest(vec![(head.into(), body)])
}

/// An `either`, from the terms and the body of each branch.
pub(crate) fn either(branches: impl IntoIterator<Item = (String, Block)>) -> Statement {
    let mut arms = Vec::new();
    for (terms, body) in branches {
        let keyword = if arms.is_empty() { "either" } else { "or" };
        arms.push((format!("{keyword}{terms}"), body));
    }
    Statement::Nest(arms)
}

/// A line with a comment in the column where `fmt` puts it.
pub(crate) fn remarked(code: &str, remark: &str) -> String {
    format!("{code:<31} // {remark}")
}

/// What follows `either`, `or` or `maybe`.
pub(crate) fn terms(weight: Option<&str>, guard: Option<&str>, title: &str) -> String {
    let mut terms = String::new();
    if let Some(weight) = weight {
        terms += &format!(" {weight}");
    }
    if let Some(guard) = guard {
        terms += &format!(" when {guard}");
    }
    let title = names::text(title);
    if !title.is_empty() {
        terms += &format!(": {title}");
    }
    terms
}

/// The name of the partition for a pool's value.
pub(crate) fn partition(index: usize) -> String {
    format!("example_{}", index + 1)
}

#[derive(Default)]
pub(crate) struct ModelText {
    pub remarks: Vec<String>,
    pub name: String,
    pub requirements: IndexMap<String, String>,
    pub actors: IndexSet<String>,
    /// Whole lines: variations, products, params and data. Each group stands apart.
    pub declarations: Vec<Vec<String>>,
    /// Each pool's values. Each is a partition.
    pub pools: IndexMap<String, IndexSet<String>>,
    /// Profiles, use cases and the session, each under its first line.
    pub blocks: Vec<(String, Block)>,
    /// Variables, params, pools, partitions and variants.
    pub identifiers: Names,
    actor_names: Names,
}

impl ModelText {
    pub(crate) fn new(name: &str) -> ModelText {
        ModelText { name: names::name(name, "Imported"), ..ModelText::default() }
    }

    /// Declares an actor, and gives the name that it goes by.
    pub(crate) fn actor(&mut self, raw: &str) -> String {
        let name = self.actor_names.actor(raw);
        self.actors.insert(name.clone());
        name
    }

    /// Declares requirements, and gives the line that covers them.
    pub(crate) fn covers(&mut self, requirements: &[String]) -> Option<Statement> {
        let ids: IndexSet<_> = requirements.iter().map(|raw| self.requirement(raw, raw)).collect();
        (!ids.is_empty()).then(|| line(format!("covers {}", Vec::from_iter(ids).join(", "))))
    }

    pub(crate) fn requirement(&mut self, raw: &str, text: &str) -> String {
        let id = names::token(&crate::syntax::name_key(raw));
        self.requirements
            .entry(id.clone())
            .or_insert_with(|| names::text(if text.trim().is_empty() { &id } else { text }));
        id
    }
}

impl Display for ModelText {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for remark in &self.remarks {
            comment(f, 0, remark)?;
        }
        writeln!(f, "model {}", self.name)?;
        let requirements = self.requirements.iter().map(|(id, text)| format!("requirement {id}: {text}")).collect();
        let actors = self.actors.iter().map(|actor| format!("actor {actor}")).collect();
        for group in [&requirements, &actors].into_iter().chain(&self.declarations).filter(|group| !group.is_empty()) {
            writeln!(f, "\n{}", group.join("\n"))?;
        }
        for (name, values) in &self.pools {
            writeln!(f, "\npool {name}")?;
            for (index, value) in values.iter().enumerate() {
                writeln!(f, "  {}: {value}", partition(index))?;
            }
            if values.is_empty() {
                let entry = format!("  {}: \"{name}\"", partition(0));
                writeln!(f, "{}", remarked(&entry, "to fill in"))?;
            }
            writeln!(f, "end")?;
        }
        for (head, body) in &self.blocks {
            writeln!(f, "\n{head}")?;
            block(f, 1, body)?;
            writeln!(f, "end")?;
        }
        Ok(())
    }
}

fn comment(f: &mut Formatter, depth: usize, remark: &str) -> fmt::Result {
    let remark = names::text(remark);
    let indent = "  ".repeat(depth);
    let options = textwrap::Options::new(WIDTH).break_words(false).word_separator(textwrap::WordSeparator::AsciiSpace);
    for line in textwrap::wrap(&remark, options) {
        writeln!(f, "{}", format!("{indent}// {line}").trim_end())?;
    }
    Ok(())
}

fn step(f: &mut Formatter, indent: &str, step: &Step) -> fmt::Result {
    match &step.to {
        Some(to) => writeln!(f, "{indent}{SYSTEM} to {to}: {}", step.text)?,
        None => writeln!(f, "{indent}{}: {}", step.actor, step.text)?,
    }
    let Timers { not_before, within, eventually, takes, costs } = &step.timers;
    if let Some(seconds) = within {
        let earliest = not_before.as_ref().map(|seconds| format!("{seconds}s..")).unwrap_or_default();
        writeln!(f, "{indent}  within {earliest}{seconds}s")?;
    }
    for (keyword, seconds) in [("eventually", eventually), ("takes", takes), ("costs", costs)] {
        if let Some(seconds) = seconds {
            writeln!(f, "{indent}  {keyword} {seconds}s")?;
        }
    }
    if let Some(severity) = step.severity {
        writeln!(f, "{indent}  severity {}", severity.name())?;
    }
    let mut calls = step.calls.iter().peekable();
    while let Some(first) = calls.next() {
        let mut text = format!("{indent}  calls {first}");
        while let Some(next) = calls.next_if(|next| text.len() + next.len() + 2 <= WIDTH) {
            text += &format!(", {next}");
        }
        writeln!(f, "{text}")?;
    }
    Ok(())
}

fn block(f: &mut Formatter, depth: usize, statements: &Block) -> fmt::Result {
    let indent = "  ".repeat(depth);
    for (index, statement) in statements.iter().enumerate() {
        match statement {
            Statement::Step(one) => step(f, &indent, one)?,
            Statement::State(name) => writeln!(f, "{}{indent}state {name}", if index > 0 { "\n" } else { "" })?,
            Statement::Comment(remark) | Statement::Call(remark, _) => comment(f, depth, remark)?,
            Statement::Line(text) => writeln!(f, "{indent}{text}")?,
            Statement::Nest(arms) => {
                for (head, body) in arms {
                    writeln!(f, "{indent}{head}")?;
                    block(f, depth + 1, body)?;
                }
                writeln!(f, "{indent}end")?;
            }
        }
    }
    Ok(())
}
