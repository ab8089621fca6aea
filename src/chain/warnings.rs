//! The warnings that need the whole chain. They are gathered over every profile and product that is checked.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Chain;
use crate::base::diagnostic::{Diagnostic, Lint, Span};
use crate::base::display::percent;
use crate::machine::{Choose, Mark};
use crate::model::{Block, Branch, BranchId, Flow, Model, Statement, StatementKind, statements};

/// What exploring one or more chains of a model noticed.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub reached: HashSet<Mark>,
    /// For a branch that guards make far likelier: its written probability, and its highest.
    boosted: BTreeMap<BranchId, (f64, f64)>,
}

impl Findings {
    #[inline]
    pub(super) fn weigh(&mut self, choose: &Choose, chances: &[f64]) {
        let Some(written) = choose.weights.written.as_ref().filter(|_| choose.weights.guarded) else { return };
        for (index, (&written, &chance)) in written.iter().zip(chances).enumerate() {
            // The margin keeps rounding from making exactly ten times more than that.
            if chance > written * 10.000_001
                && choose.weights.terms[index].weight.is_some()
                && let Mark::Branch(branch) = choose.branches[index].0
            {
                let highest = self.boosted.entry(branch).or_insert((written, chance));
                *highest = if chance > highest.1 { (written, chance) } else { *highest };
            }
        }
    }

    pub(super) fn reach(&mut self, chain: &Chain) {
        self.reached.extend(chain.paths.iter().flatten());
    }

    pub fn merge(&mut self, other: Findings) {
        self.reached.extend(other.reached);
        self.boosted.extend(other.boosted);
    }

    pub fn boosted(&self, model: &Model) -> impl Iterator<Item = Diagnostic> {
        self.boosted.iter().map(|(&branch, &(written, highest))| {
            let message = format!(
                "guards make this branch as likely as {}, though it is written as {}",
                percent(highest),
                percent(written)
            );
            let warning = Diagnostic::warning(Lint::BoostedBranch, model.branches[branch].span, message);
            warning
                .label("it takes the share of the branches that are disabled")
                .help("leave another branch without a weight, so that it takes that share")
        })
    }

    /// What no use reaches. Of a part that is unreached as a whole, only its first line is named.
    pub fn unreached(&self, model: &Model) -> Vec<Diagnostic> {
        let mut search = Unreached { model, reached: &self.reached, warnings: Vec::new() };
        let warn = |span, message: String, help: &str| Diagnostic::warning(Lint::Unreached, span, message).help(help);
        for (id, flow) in model.flows.iter_enumerated() {
            if !flow.is_session && !search.has(Mark::Enter(id)) {
                let warning = warn(
                    flow.span,
                    format!("no use runs `{}`", flow.name),
                    "include it with `do`, where its precondition can hold",
                );
                search.warnings.push(search.with_first_step(warning, &flow.body));
                continue;
            }
            search.block(&flow.body);
            let mut extensions: BTreeMap<usize, Vec<BranchId>> = BTreeMap::new();
            for site in flow.statements().flat_map(|statement| statement.instead.iter().chain(&statement.after)) {
                site.extensions
                    .iter()
                    .zip(model.choices[site.choice].branches.clone())
                    .for_each(|(&index, id)| extensions.entry(index).or_default().push(id));
            }
            for (index, ids) in extensions.into_iter() {
                search.branch(&ids, &flow.extensions[index].branch);
            }
        }
        let covered: BTreeSet<_> = model
            .flows
            .iter()
            .flat_map(Flow::statements)
            .flat_map(|statement| match &statement.kind {
                StatementKind::Covers(requirements) => &requirements[..],
                _ => &[],
            })
            .collect();
        for (id, requirement) in
            model.requirements.iter_enumerated().filter(|(id, _)| !self.reached.contains(&Mark::Requirement(*id)))
        {
            let help = if covered.contains(&id) {
                "no use gets to the lines that cover it".into()
            } else {
                format!("write `covers {}` where a use shows it", requirement.id)
            };
            search.warnings.push(warn(
                requirement.span,
                format!("no use reaches requirement `{}`", requirement.id),
                &help,
            ));
        }
        search.warnings
    }
}

struct Unreached<'a> {
    model: &'a Model,
    reached: &'a HashSet<Mark>,
    warnings: Vec<Diagnostic>,
}

impl Unreached<'_> {
    fn has(&self, mark: Mark) -> bool {
        self.reached.contains(&mark)
    }

    fn with_first_step(&self, warning: Diagnostic, block: &Block) -> Diagnostic {
        let unreached = |statement: &&Statement| matches!(&statement.kind, StatementKind::Step(step) if !self.has(Mark::Step(step.kind)));
        let first: Option<Span> = statements(block).find(unreached).map(|statement| statement.span);
        first.into_iter().fold(warning, |warning, span| warning.related(span, "so this step is unreached too"))
    }

    fn block(&mut self, block: &Block) {
        for statement in block {
            match &statement.kind {
                StatementKind::Step(step) if !self.has(Mark::Step(step.kind)) => {
                    let warning = Diagnostic::warning(Lint::Unreached, statement.span, "no use reaches this step");
                    self.warnings.push(warning.help("look at the jumps and conditions before it"));
                }
                StatementKind::Choose { choice, branches } => {
                    self.model.choices[*choice]
                        .branches
                        .clone()
                        .zip(branches)
                        .for_each(|(id, branch)| self.branch(&[id], branch));
                }
                _ => statement.blocks().into_iter().for_each(|block| self.block(block)),
            }
        }
    }

    /// An extension is one branch for each statement that it applies to.
    fn branch(&mut self, ids: &[BranchId], branch: &Branch) {
        let info = &self.model.branches[ids[0]];
        if info.implicit || ids.iter().any(|&id| self.has(Mark::Branch(id))) {
            return self.block(&branch.body);
        }
        let warning = Diagnostic::warning(Lint::Unreached, info.span, "no use takes this branch");
        let help = match (&info.guard, &info.weight) {
            (Some(guard), _) => {
                format!("`{guard}` never holds where it is considered, or an earlier extension is certain then")
            }
            (_, Some(_)) => "its weight is 0, its use case's precondition never holds, or no use gets here".into(),
            _ => "the other branches leave it nothing, or no use gets here".into(),
        };
        self.warnings.push(self.with_first_step(warning, &branch.body).help(help));
    }
}
