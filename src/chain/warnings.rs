//! The warnings that need the whole chain. They are gathered over every profile and product that is checked.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Chain;
use crate::base::diagnostic::{Diagnostic, Lint};
use crate::base::display::percent;
use crate::machine::{Choose, Mark};
use crate::model::{Block, Branch, BranchId, FlowId, Model, RequirementId, Statement, StatementKind, statements};

/// What exploring one or more chains of a model noticed.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub reached: HashSet<Mark>,
    /// The branches that guards make far likelier than they are written.
    boosted: BTreeMap<BranchId, Boost>,
}

#[derive(Clone, Copy, Debug)]
struct Boost {
    written: f64,
    highest: f64,
}

impl Findings {
    #[inline]
    pub(super) fn note_choice(&mut self, choose: &Choose, chances: &[f64]) {
        if !choose.weights.guarded {
            return;
        }
        let Some(written) = &choose.weights.written else { return };
        for (index, (&written, &chance)) in written.iter().zip(chances).enumerate() {
            // The margin keeps rounding from making exactly ten times more than that.
            if chance > written * 10.000_001
                && choose.weights.terms[index].weight.is_some()
                && let Mark::Branch(branch) = choose.branches[index].0
            {
                let boost = Boost { written, highest: chance };
                let known = self.boosted.entry(branch).or_insert(boost);
                if chance > known.highest {
                    *known = boost;
                }
            }
        }
    }

    pub(super) fn note_reached(&mut self, chain: &Chain) {
        self.reached.extend(chain.paths.iter().flatten());
    }

    pub fn merge(&mut self, other: Findings) {
        self.reached.extend(other.reached);
        self.boosted.extend(other.boosted);
    }

    pub fn boosted(&self, model: &Model) -> impl Iterator<Item = Diagnostic> {
        self.boosted.iter().map(|(&branch, &Boost { written, highest })| {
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
        for id in model.flows.keys() {
            search.flow(id);
        }
        search.requirements();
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

    fn flow(&mut self, id: FlowId) {
        let flow = &self.model.flows[id];
        if !flow.is_session && !self.has(Mark::Enter(id)) {
            let help = match self.model.interrupt_of(id) {
                Some(interrupt) if interrupt.is_rate => {
                    "a rate comes only before a stimulus that `takes` time, where its guard and `during:` allow it"
                }
                Some(_) => "its guard, precondition, priority and `during:` allow it before no stimulus",
                None => "include it with `do`, where its precondition can hold",
            };
            let warning =
                Diagnostic::warning(Lint::Unreached, flow.span, format!("no use runs `{}`", flow.name)).help(help);
            self.warnings.push(self.with_first_step(warning, &flow.body));
            return;
        }
        self.block(&flow.body);
        let mut extensions: BTreeMap<usize, Vec<BranchId>> = BTreeMap::new();
        for site in flow.statements().flat_map(|statement| statement.instead.iter().chain(&statement.after)) {
            for (&index, id) in site.extensions.iter().zip(self.model.choices[site.choice].branches.clone()) {
                extensions.entry(index).or_default().push(id);
            }
        }
        for (index, ids) in extensions {
            self.branch(&ids, &flow.extensions[index].branch);
        }
    }

    fn requirements(&mut self) {
        let covered: BTreeSet<&RequirementId> = self.model.statements().flat_map(Statement::covered).collect();
        for (id, requirement) in self.model.requirements.iter_enumerated() {
            if self.has(Mark::Requirement(id)) {
                continue;
            }
            let help = if covered.contains(&id) {
                "no use gets to the lines that cover it".into()
            } else {
                format!("write `covers {}` where a use shows it", requirement.id)
            };
            let message = format!("no use reaches requirement `{}`", requirement.id);
            self.warnings.push(Diagnostic::warning(Lint::Unreached, requirement.span, message).help(help));
        }
    }

    fn with_first_step(&self, warning: Diagnostic, block: &Block) -> Diagnostic {
        for statement in statements(block) {
            if let Some(step) = statement.step()
                && !self.has(Mark::Step(step.kind))
            {
                return warning.related(statement.span, "so this step is unreached too");
            }
        }
        warning
    }

    fn block(&mut self, block: &Block) {
        for statement in block {
            match &statement.kind {
                StatementKind::Step(step) if !self.has(Mark::Step(step.kind)) => {
                    let warning = Diagnostic::warning(Lint::Unreached, statement.span, "no use reaches this step");
                    self.warnings.push(warning.help("look at the jumps and conditions before it"));
                }
                StatementKind::Choose { choice, branches } => {
                    for (id, branch) in self.model.choices[*choice].branches.clone().zip(branches) {
                        self.branch(&[id], branch);
                    }
                }
                _ => {
                    for block in statement.blocks() {
                        self.block(block);
                    }
                }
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
