//! Which statements an extension applies to, and what it may do there.

use std::collections::BTreeMap;

use super::flow_scope::FlowScope;
use super::names::{self, Meaning, Table};
use super::{Checker, structure};
use crate::base::diagnostic::{Diagnostic, Lint};
use crate::model::{Branch, ChoiceKind, SYSTEM, Site};
use crate::syntax::{self, Anchor, StatementKind as Written};

impl Checker<'_> {
    /// Gives each statement its extensions, and returns each extension's statements.
    pub(super) fn place_extensions(&mut self, written: &syntax::Flow, scope: &mut FlowScope) -> Vec<Vec<usize>> {
        let main = syntax::statements(&written.body).count();
        let mut names = Table::default();
        let mut placed = Vec::new();
        let mut sites: BTreeMap<(usize, bool), Vec<usize>> = BTreeMap::new();
        for (index, extension) in written.extensions.iter().enumerate() {
            self.check_unique(&mut names, "extension", &extension.name);
            let statements = self.accept(self.anchored(extension, scope, main)).unwrap_or_default();
            for &statement in &statements {
                sites.entry((statement, extension.after)).or_default().push(index);
            }
            placed.push(statements);
        }
        for ((index, after), extensions) in sites {
            let statement = scope.statements[index];
            let name = format!(
                "{} {}",
                if after { "after" } else { "at" },
                statement.number.as_ref().map_or("", |number| &number.text)
            );
            let branches: Vec<_> = extensions.iter().map(|&extension| &written.extensions[extension].branch).collect();
            let choice = self.add_choice(
                scope.flow,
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
            let sites = if after { &mut scope.after } else { &mut scope.instead };
            sites.insert(index, Site { choice, extensions });
        }
        placed
    }

    /// The statements of an extension. The first `main` statements are the main flow's.
    fn anchored(
        &self,
        extension: &syntax::Extension,
        scope: &FlowScope,
        main: usize,
    ) -> Result<Vec<usize>, Diagnostic> {
        let error = |message: String| Diagnostic::error(extension.name.span, message);
        let advice = || match scope.numbers.names().next() {
            Some(_) => format!("this flow's numbers are {}", names::among(scope.numbers.names())),
            None => "number the statements, as in `1. Customer: inserts the card`".into(),
        };
        let find = |number: &str| {
            scope
                .numbers
                .get(number)
                .ok_or_else(|| error(format!("no statement has the number `{number}`")).help(advice()))
        };
        let found: Vec<usize> = match &extension.anchor {
            Anchor::Invalid => return Ok(vec![]),
            Anchor::One(number) => vec![find(number)?],
            Anchor::All => scope.numbers.iter().map(|(_, index)| index).filter(|&index| index < main).collect(),
            Anchor::Range(from, to) => {
                let first = find(from)?;
                let last = find(to)?;
                let inside =
                    |(number, index): &(&str, usize)| match [from, to, *number].map(|number| number.parse::<u64>()) {
                        [Ok(from), Ok(to), Ok(number)] => (from..=to).contains(&number),
                        _ => (first..=last).contains(index),
                    };
                scope.numbers.iter().filter(inside).map(|(_, index)| index).collect()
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
        scope: &FlowScope,
    ) {
        let name = &written.name.text;
        let span = written.branch.span;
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
        if !written.after {
            let replaced: Vec<_> = sites.iter().map(|&site| scope.statements[site]).collect();
            self.check_reads_no_replaced_draw(name, branch, &replaced);
            self.check_answers_no_replaced_step(written, &replaced);
        }
    }

    fn check_reads_no_replaced_draw(&mut self, name: &str, branch: &Branch, replaced: &[&syntax::Statement]) {
        let reads: Vec<_> = branch.expressions().flat_map(|expr| expr.reads(&self.model)).collect();
        for placeholder in replaced.iter().filter_map(|statement| statement.step()).flat_map(|step| &step.placeholders)
        {
            if placeholder.kind.draws()
                && let Some((Meaning::Variable(drawn), _)) = self.meaning(&placeholder.name.text)
                && let Some((_, read)) = reads.iter().find(|(variable, _)| *variable == drawn)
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
    }

    fn check_answers_no_replaced_step(&mut self, written: &syntax::Extension, replaced: &[&syntax::Statement]) {
        let by_system = |step: &syntax::Step| step.actor.text.eq_ignore_ascii_case(SYSTEM);
        let is_silent = |statement: &syntax::Statement| {
            statement.is_annotation()
                || matches!(statement.kind, Written::Set { .. } | Written::New { .. } | Written::Delete(_))
        };
        let first = written.branch.body.iter().find(|statement| !is_silent(statement));
        if first.and_then(syntax::Statement::step).is_some_and(by_system)
            && replaced.iter().all(|statement| statement.step().is_some_and(|step| !by_system(step)))
            && let Some(stimulus) = replaced.first()
        {
            let name = &written.name.text;
            let message = format!("in extension `{name}` the system answers a step that never happened");
            let warning = Diagnostic::warning(Lint::AnsweredStep, written.branch.span, message);
            let help = format!("write `extension {name} after …`, or give it the number of the system's usual answer");
            self.report(warning.related(stimulus.span, "the extension is taken instead of this").help(help));
        }
    }
}
