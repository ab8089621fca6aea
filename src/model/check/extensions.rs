//! Which statements an extension applies to, and what it may do there.

use std::collections::BTreeMap;

use super::flows::FlowScope;
use super::names::{self, Meaning, Table};
use super::{Checker, structure};
use crate::base::diagnostic::{Diagnostic, Lint};
use crate::model::{Branch, ChoiceKind, SYSTEM, Site};
use crate::syntax::{self, Anchor, PlaceholderKind, StatementKind as Written};

impl Checker<'_> {
    /// Gives each statement its extensions, and returns each extension's statements.
    pub(super) fn place_extensions(&mut self, written: &syntax::Flow, outline: &mut FlowScope) -> Vec<Vec<usize>> {
        let main = syntax::statements(&written.body).count();
        let (mut names, mut placed) = (Table::default(), Vec::new());
        let mut sites: BTreeMap<(usize, bool), Vec<usize>> = BTreeMap::new();
        for (index, extension) in written.extensions.iter().enumerate() {
            let declared = names.declare("extension", &extension.name, ());
            self.accept(declared);
            let statements = self.accept(self.anchored(extension, outline, main)).unwrap_or_default();
            for &statement in &statements {
                sites.entry((statement, extension.after)).or_default().push(index);
            }
            placed.push(statements);
        }
        for ((index, after), extensions) in sites {
            let statement = outline.statements[index];
            let name = format!(
                "{} {}",
                if after { "after" } else { "at" },
                statement.number.as_ref().map_or("", |number| &number.text)
            );
            let branches: Vec<_> = extensions.iter().map(|&extension| &written.extensions[extension].branch).collect();
            let choice = self.add_choice(
                outline.flow,
                ChoiceKind::Extensions,
                name,
                statement.span,
                &branches,
                Some("carries on"),
            );
            for (&extension, branch) in extensions.iter().zip(self.model.choices[choice].branches.clone()) {
                self.model.branches[branch]
                    .name
                    .insert_str(0, &format!("{} ", written.extensions[extension].name.text));
            }
            outline.sites.entry(index).or_default()[usize::from(after)] = Some(Site { choice, extensions });
        }
        placed
    }

    /// The statements of an extension. The first `main` of the outline's are the main flow's.
    fn anchored(
        &self,
        extension: &syntax::Extension,
        outline: &FlowScope,
        main: usize,
    ) -> Result<Vec<usize>, Diagnostic> {
        let error = |message: String| Diagnostic::error(extension.name.span, message);
        let advice = || match outline.numbers.names().next() {
            Some(_) => format!("this flow's numbers are {}", names::among(outline.numbers.names())),
            None => "number the statements, as in `1. Customer: inserts the card`".into(),
        };
        let find = |number: &str| {
            outline
                .numbers
                .get(number)
                .ok_or_else(|| error(format!("no statement has the number `{number}`")).help(advice()))
        };
        let found: Vec<usize> = match &extension.anchor {
            Anchor::Invalid => return Ok(vec![]),
            Anchor::One(number) => vec![find(number)?],
            Anchor::All => outline.numbers.iter().map(|(_, index)| index).filter(|&index| index < main).collect(),
            Anchor::Range(from, to) => {
                let (first, last) = (find(from)?, find(to)?);
                let inside =
                    |(number, index): &(&str, usize)| match [from, to, *number].map(|number| number.parse::<u64>()) {
                        [Ok(from), Ok(to), Ok(number)] => (from..=to).contains(&number),
                        _ => (first..=last).contains(index),
                    };
                outline.numbers.iter().filter(inside).map(|(_, index)| index).collect()
            }
        };
        if found.is_empty() {
            Err(error(format!("extension `{}` applies to no statement", extension.name.text)).help(advice()))
        } else {
            Ok(found)
        }
    }

    pub(super) fn check_extension(
        &mut self,
        written: &syntax::Extension,
        branch: &Branch,
        sites: &[usize],
        outline: &FlowScope,
    ) {
        let (name, span) = (&written.name.text, written.branch.span);
        if branch.weight.is_none() && branch.guard.is_none() {
            let warning = Diagnostic::warning(
                Lint::BareExtension,
                span,
                format!("extension `{name}` has neither a weight nor a guard"),
            );
            let help = format!("say how often, as in `extension {name} 5%`, or when, as in `extension {name} when …`");
            self.report(warning.label("so it is as likely as carrying on").help(help));
        }
        if structure::falls_through(&written.branch.body) {
            let error = Diagnostic::error(span, format!("extension `{name}` does not say where the flow goes next"));
            self.report(error.help("end every path through it with `goto`, `resume`, `return`, `abandon` or `quit`"));
        }
        if written.after {
            return;
        }
        let step = |statement: &&syntax::Statement| {
            if let Written::Step(step) = &statement.kind { Some((step.clone(), statement.span)) } else { None }
        };
        let replaced: Vec<_> = sites.iter().filter_map(|&site| step(&outline.statements[site])).collect();
        let reads: Vec<_> =
            branch.weight.iter().chain(&branch.guard).flat_map(|expr| expr.reads(&self.model)).collect();
        for placeholder in replaced.iter().flat_map(|(step, _)| &step.placeholders) {
            let drawn = matches!(placeholder.kind, PlaceholderKind::From { .. } | PlaceholderKind::FromRange(..));
            let meaning = self.meaning(&placeholder.name.text).map(|(meaning, _)| meaning);
            if let Some((_, read)) =
                reads.iter().find(|(variable, _)| drawn && meaning == Some(Meaning::Variable(*variable)))
            {
                let message = format!(
                    "extension `{name}` reads `{}`, but is taken instead of the step that draws it",
                    placeholder.name.text
                );
                let error = Diagnostic::error(*read, message).related(placeholder.span, "this is not drawn yet");
                self.report(
                    error.help(format!("write `extension {name} after …` to consider it once the step is done")),
                );
            }
        }
        let by_system = |step: &syntax::Step| step.actor.text.eq_ignore_ascii_case(SYSTEM);
        let first = written
            .branch
            .body
            .iter()
            .find(|statement| !matches!(statement.kind, Written::Covers(_) | Written::Set(_) | Written::State(_)));
        if first.as_ref().and_then(step).is_some_and(|(step, _)| by_system(&step))
            && replaced.len() == sites.len()
            && replaced.iter().all(|(step, _)| !by_system(step))
            && let Some((_, actors)) = replaced.first()
        {
            let warning = Diagnostic::warning(
                Lint::AnsweredStep,
                span,
                format!("in extension `{name}` the system answers a step that never happened"),
            );
            let help = format!("write `extension {name} after …`, or give it the number of the system's usual answer");
            self.report(warning.related(*actors, "the extension is taken instead of this").help(help));
        }
    }
}
