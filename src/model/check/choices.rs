//! `either`, `maybe` and `vary`: their branches, and the rows that tables show for them.

use super::flow_scope::FlowScope;
use super::names::Table;
use super::types::Type;
use super::{Checker, weights};
use crate::base::diagnostic::Span;
use crate::base::ids::IdRange;
use crate::model::{Branch, BranchInfo, Choice, ChoiceId, ChoiceKind, Feature, FlowId, StatementKind};
use crate::syntax::{self, Name, StatementKind as Written};

impl<'d> Checker<'d> {
    pub(super) fn branch(&mut self, written: &'d syntax::Branch, scope: &mut FlowScope<'d>) -> Branch {
        let weight = written.weight.as_ref().map(|weight| self.expect(weight, &Type::Number));
        let guard = written.guard.as_ref().map(|guard| self.expect(guard, &Type::Bool));
        Branch { weight, guard, variant: None, body: self.block(&written.body, scope) }
    }

    pub(super) fn choose(
        &mut self,
        statement: &syntax::Statement,
        kind: ChoiceKind,
        written: Vec<&'d syntax::Branch>,
        scope: &mut FlowScope<'d>,
    ) -> StatementKind {
        let name = scope.choice_name(statement);
        let skips = matches!(statement.kind, Written::Maybe(_));
        let choice = self.add_choice(scope.flow, kind, name, statement.span, &written, skips.then_some("skipped"));
        let mut branches: Vec<Branch> = written.into_iter().map(|branch| self.branch(branch, scope)).collect();
        if skips {
            branches.push(Branch::default());
        }
        StatementKind::Choose { choice, branches }
    }

    pub(super) fn vary(
        &mut self,
        statement: &syntax::Statement,
        name: &Name,
        parts: &'d [(Name, syntax::Branch)],
        scope: &mut FlowScope<'d>,
    ) -> StatementKind {
        let variation = self
            .feature("variation", name, |feature| if let Feature::Variation(id) = feature { Some(id) } else { None });
        let mut chosen = self.choose(
            statement,
            ChoiceKind::Vary(variation.unwrap_or_default()),
            parts.iter().map(|(_, part)| part).collect(),
            scope,
        );
        if let (Some(variation), StatementKind::Choose { choice, branches }) = (variation, &mut chosen) {
            let own = self.model.family.variations[variation].variants.clone();
            let mut seen = Table::default();
            for (((variant, _), branch), id) in
                parts.iter().zip(branches).zip(self.model.choices[*choice].branches.clone())
            {
                self.check_unique(&mut seen, "the part for", variant);
                let fits =
                    |feature| if let Feature::Variant(id) = feature { own.contains(id).then_some(id) } else { None };
                branch.variant = self.feature(&format!("`{}` variant", name.text), variant, fits);
                self.model.branches[id].name = variant.text.clone();
            }
        }
        chosen
    }

    /// `implicit` names the branch that has no line, if there is one.
    pub(super) fn add_choice(
        &mut self,
        flow: FlowId,
        kind: ChoiceKind,
        name: String,
        span: Span,
        written: &[&syntax::Branch],
        implicit: Option<&str>,
    ) -> ChoiceId {
        let choice = self.model.choices.next_key();
        let first = self.model.branches.next_key();
        for branch in written {
            let title = branch.title.as_ref().map(|title| title.text.clone());
            let telling = |statement: &&syntax::Statement| !matches!(statement.kind, Written::Covers(_));
            let name = title.clone().unwrap_or_else(|| match branch.body.iter().find(telling) {
                Some(syntax::Statement { kind: Written::Step(step), .. }) => step.text.clone(),
                Some(statement) => self.source(statement.span),
                None => "nothing".into(),
            });
            let weight = branch.weight.as_ref().map(|weight| (self.source(weight.span), weight.span));
            let guard = branch.guard.as_ref().map(|guard| self.source(guard.span));
            self.model.branches.push(BranchInfo {
                choice,
                name,
                title,
                weight,
                guard,
                implicit: false,
                span: branch.span,
            });
        }
        if let Some(name) = implicit {
            let name = name.into();
            self.model.branches.push(BranchInfo {
                choice,
                name,
                title: None,
                weight: None,
                guard: None,
                implicit: true,
                span,
            });
        }
        let percentages = weights::percentages(written.iter().map(|branch| branch.weight.as_ref())).is_some();
        self.model.choices.push(Choice {
            flow,
            kind,
            name,
            branches: IdRange { start: first, end: self.model.branches.next_key() },
            percentages,
            span,
        });
        choice
    }
}
