//! Flows: the statements of a use case or of the session.

use super::{
    ActorId, BranchId, ChoiceId, ClassId, Expr, FlowId, Leave, NamedStateId, PoolId, RequirementId, Severity, Shape,
    StepId, Symbol, VariableId, VariantId, VariationId,
};
use crate::base::diagnostic::Span;
use crate::base::ids::IdRange;
use crate::base::number::Number;

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub name: String,
    pub is_session: bool,
    pub goal: Option<String>,
    pub preconditions: Vec<Expr>,
    pub postconditions: Vec<Expr>,
    pub inputs: Vec<Input>,
    /// Its inputs, and those that it declares, draws, or needs for `succeeded` and `resume`.
    pub locals: Vec<VariableId>,
    /// There is none unless the flow reads it.
    pub succeeded: Option<VariableId>,
    pub body: Block,
    pub extensions: Vec<Extension>,
    /// How many statements it has, nested ones and those of extensions included.
    pub size: usize,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub variable: VariableId,
    pub default: Option<Expr>,
}

pub type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub struct Statement {
    /// Its place among the statements of its flow, in the order of the file.
    pub index: usize,
    pub kind: StatementKind,
    /// The extensions that may be taken instead of it.
    pub instead: Option<Site>,
    /// The extensions that are considered when it has finished.
    pub after: Option<Site>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Step(Step),
    /// The target is a variable or an attribute.
    Set {
        target: Expr,
        value: Expr,
    },
    If {
        arms: Vec<(Expr, Block)>,
        otherwise: Block,
    },
    /// `either`, `maybe` or `vary`. The branches are in the order of the choice's.
    Choose {
        choice: ChoiceId,
        branches: Vec<Branch>,
    },
    Repeat(Block),
    /// Each lane is a `Call`, and has a branch of the choice, which is taken at each of its turns.
    Parallel {
        choice: ChoiceId,
        lanes: Block,
    },
    Call {
        flow: FlowId,
        tries: bool,
        /// Every input of the use case, with the value that is given or its default.
        arguments: Vec<(VariableId, Expr)>,
    },
    /// The target is a variable or an attribute.
    New {
        class: ClassId,
        target: Expr,
    },
    Delete {
        class: ClassId,
        object: Expr,
    },
    State(NamedStateId),
    /// To the statement with this index.
    Goto(usize),
    Covers(Vec<RequirementId>),
    Leave(Leave),
}

#[derive(Clone, Debug, Default)]
pub struct Branch {
    pub weight: Option<Expr>,
    pub guard: Option<Expr>,
    /// In a `vary`, the variant that a product must have.
    pub variant: Option<VariantId>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Extension {
    pub branch: Branch,
    /// Holds where it was taken, if it has a `resume`.
    pub taken_at: Option<VariableId>,
}

/// A place where extensions are considered. Its choice has a branch for each, and then one for carrying on.
#[derive(Clone, Debug)]
pub struct Site {
    pub choice: ChoiceId,
    pub extensions: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub flow: FlowId,
    pub kind: ChoiceKind,
    /// What tables call it, such as `at 3`.
    pub name: String,
    pub branches: IdRange<BranchId>,
    /// Whether its weights are all written as percentages.
    pub percentages: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChoiceKind {
    Either,
    Extensions,
    Vary(VariationId),
    /// Among the interrupts that come for certain or by a chance. Its last branch is for none of them.
    Interrupts,
    /// Likewise, among those that come at a rate.
    Rates,
    /// Which lane has the next turn.
    Lanes,
}

#[derive(Clone, Debug)]
pub struct BranchInfo {
    pub choice: ChoiceId,
    /// Its title, or else how it begins.
    pub name: String,
    pub title: Option<String>,
    /// Its weight as it is written, and where.
    pub weight: Option<(String, Span)>,
    pub guard: Option<String>,
    /// Carrying on past extensions, or past a `maybe`, has no line of its own.
    pub implicit: bool,
    pub span: Span,
}

/// A named point of a flow.
#[derive(Clone, Debug)]
pub struct NamedState {
    pub flow: FlowId,
    pub name: String,
}

/// One row of every table: the steps that agree in use case, actor and text.
#[derive(Clone, Debug)]
pub struct StepKind {
    pub flow: FlowId,
    pub actor: ActorId,
    pub text: String,
    pub to: Option<ActorId>,
    pub id: Option<String>,
    pub calls: Vec<String>,
    /// Each placeholder's name, and its pool if it has one.
    pub parameters: Vec<(String, Option<PoolId>)>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepId,
    pub placeholders: Vec<Placeholder>,
    pub attributes: StepAttributes,
    /// In seconds. Each is linear in any concrete values that it reads.
    pub takes: Option<Expr>,
    pub costs: Option<Expr>,
}

impl Step {
    pub fn times(&self) -> impl Iterator<Item = &Expr> {
        self.takes.iter().chain(&self.costs)
    }

    /// Whether it has a carried value, a range or a wait, which a suite of format version 1 cannot say.
    pub fn needs_newer_suite(&self) -> bool {
        self.attributes.not_before.or(self.attributes.eventually).is_some()
            || self.placeholders.iter().any(|placeholder| placeholder.source.is_carried_or_loose())
    }
}

/// What one line of a step says beyond its text and values. It travels whole from the model to a test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StepAttributes {
    /// The system's timer, in seconds.
    pub within: Option<Number>,
    pub not_before: Option<Number>,
    /// For how long a wrong answer, or none, is asked for again.
    pub eventually: Option<Number>,
    pub severity: Option<Severity>,
    /// Its lane, from 1, or else 0. Only the machine knows it.
    pub lane: u8,
}

impl StepAttributes {
    pub fn timers(self) -> [Option<Number>; 3] {
        [self.within, self.not_before, self.eventually]
    }

    /// Where two lines look alike, the system may have meant either: so the more lenient times hold, and the worse severity.
    pub fn either(self, other: StepAttributes) -> StepAttributes {
        let within = match (self.within, other.within) {
            (Some(one), Some(other)) => Some(one.max(other)),
            _ => None,
        };
        // `None` is the least.
        StepAttributes {
            within,
            not_before: self.not_before.min(other.not_before),
            eventually: self.eventually.max(other.eventually),
            severity: self.severity.max(other.severity),
            lane: self.lane,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Placeholder {
    pub source: Source,
    pub span: Span,
}

/// Where a placeholder's value comes from.
#[derive(Clone, Debug)]
pub enum Source {
    Pool {
        variable: VariableId,
        pool: PoolId,
        fixed: Option<Symbol>,
    },
    Range {
        variable: VariableId,
        low: Expr,
        high: Expr,
    },
    /// Each object of a class, with the condition under which it can be drawn.
    Objects {
        variable: VariableId,
        candidates: Vec<(Symbol, Expr)>,
    },
    Computed(Expr, Shape),
    /// Carried, or computed from concrete pool values, so it tells no scenarios apart.
    Concrete(Expr, Shape),
    /// A number near `value`, which tells scenarios apart unless it is `concrete`.
    Near {
        value: Expr,
        concrete: bool,
        tolerance: Expr,
        relative: bool,
    },
    /// A number between these, ends included.
    Between(Expr, Expr),
    /// Any value, which this carried variable or attribute keeps.
    Into(Expr),
    Any,
    AnyOrNone,
}
