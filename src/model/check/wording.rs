//! Checks that were meant, and do not hold: they are only a step's words, or are missing from one of its lines.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::Checker;
use crate::base::diagnostic::{Diagnostic, Lint, Span};
use crate::syntax::{self, PlaceholderKind};

/// What looks like a check in a System step's words, and where it belongs. The first is for a step with no timer.
static CHECKS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    let checks = [
        (
            r"(?i)\b(within|eventually) [\d.]+ ?(ms|s|min|h)(\.\.[\d.]+ ?(ms|s|min|h))?$",
            "put it on a line of its own, after the step",
        ),
        (r"(?i)\bseverity (minor|major|critical)$", "put it on a line of its own, after the step"),
        (r"\} ?(±|\+/-) ?[\d.]+%?", "put the tolerance inside the braces"),
        (r"\w+ ?= ?(list|sum|count)\(", "put it in braces, as in `{names = list(…)}`"),
    ];
    checks.into_iter().filter_map(|(pattern, help)| Some((Regex::new(pattern).ok()?, help))).collect()
});

impl Checker<'_> {
    /// A claim for a severity counts only the lines that have it.
    pub(super) fn check_severities(&mut self) {
        let model = &self.model;
        let lines = || model.statements().filter_map(|it| Some((it.step()?, it.span)));
        let mut rated = HashMap::new();
        for (step, span) in lines() {
            if let Some(severity) = step.attributes.severity {
                rated.entry(model.step_name(step.kind)).or_insert((severity, span));
            }
        }
        for (step, span) in lines().filter(|(step, _)| !rated.is_empty() && step.attributes.severity.is_none()) {
            if let Some((severity, other)) = rated.get(&model.step_name(step.kind)) {
                let warning =
                    Diagnostic::warning(Lint::Unrated, span, "this step has a severity elsewhere, and none here")
                        .related(*other, format!("here it is {}", severity.name()))
                        .help("give this line a `severity` too, or a claim for a severity leaves it out");
                self.diagnostics.push(warning);
            }
        }
    }

    /// For a System step at `span`.
    pub(super) fn check_wording(&mut self, step: &syntax::Step, span: Span) {
        let may_check = step.text.contains(['(', '±', '/'])
            || step.text.contains(|c: char| c.is_ascii_digit())
            || step.text.contains("everity");
        if may_check
            && let Some((found, help)) = CHECKS
                .iter()
                .skip(usize::from(step.within.or(step.eventually).is_some()))
                .find_map(|(check, help)| Some((check.find(&step.text)?, *help)))
        {
            let words = found.as_str().trim_start_matches(['}', ' ']);
            let message = format!("`{words}` is only a part of this step's words, and checks nothing");
            self.report(Diagnostic::warning(Lint::PlainWords, span, message).help(help));
        }
        for placeholder in step.placeholders.iter().filter(|it| matches!(it.kind, PlaceholderKind::Computed(_))) {
            if self.document.sources.slice(placeholder.span).contains("+-") {
                let warning = Diagnostic::warning(Lint::PlainWords, placeholder.span, "`+-` subtracts");
                self.report(warning.help("for a tolerance, write `+/-` or `±`"));
            }
        }
    }
}
