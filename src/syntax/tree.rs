//! The syntax tree. A part that could not be read is `Invalid`, and has had its error.

use super::{Line, LineKind};
use crate::base::diagnostic::Span;
use crate::base::number::Number;

#[derive(Clone, Debug, Default)]
pub struct File {
    pub lines: Vec<Line>,
    /// One for each line that holds code.
    pub roles: Vec<Role>,
    pub declarations: Vec<Declaration>,
}

/// What a line was read as, and how many blocks were open around it.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    pub line: usize,
    pub kind: LineKind,
    pub depth: usize,
}

/// A name or a free text, tidied, and where it was written.
#[derive(Clone, Debug, Default)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Declaration {
    Model(Name),
    Include(Name),
    Actor { name: Name, class: Option<Name> },
    Requirement { id: Name, source: Option<Name>, text: Name },
    Param(Assignment),
    Data(Box<Variable>),
    Invariant(Expr),
    Pool(Pool),
    Flow(Box<Flow>),
    Profile(Profile),
    Default { ignore: bool, text: Name },
    Class(Class),
    Variation(Variation),
    Rule(Rule),
    Product { name: Name, variants: Vec<Name> },
    Workload(Workload),
}

#[derive(Clone, Debug)]
pub struct Class {
    pub name: Name,
    pub objects: Vec<Name>,
    /// A collection has this in place of objects.
    pub capacity: Option<Expr>,
    pub attributes: Vec<Variable>,
}

#[derive(Clone, Debug)]
pub struct Variation {
    pub name: Name,
    /// How many variants a product takes, at least and at most.
    pub takes: (usize, usize),
    pub variants: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub span: Span,
    pub left: Name,
    pub excludes: bool,
    pub right: Name,
}

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: Name,
    pub settings: Vec<(Span, LoadSetting)>,
    /// Whether a line of it could not be read.
    pub damaged: bool,
}

/// A line of a workload. Times are in seconds.
#[derive(Clone, Debug)]
pub enum LoadSetting {
    Setup(Vec<Name>),
    Users(Expr),
    Duration(Number),
    ThinkTime {
        distribution: Option<Name>,
        arguments: Vec<Number>,
    },
    RampUp(Number),
    StartDelay(Number),
    Dependability(Number),
    /// An `average` if it has no share, else a `percentage`.
    Limit {
        share: Option<Number>,
        low: Number,
        high: Number,
        step: Option<Name>,
    },
}

#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: Name,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: Name,
    pub domain: Domain,
    pub initial: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum Domain {
    Bool,
    Range(Expr, Expr),
    Alternatives(Vec<Name>),
    Named(Name),
    Invalid,
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: Name,
    pub partitions: Vec<Partition>,
    /// Whether a line of it could not be read.
    pub damaged: bool,
}

#[derive(Clone, Debug)]
pub struct Partition {
    pub name: Name,
    pub weight: Option<Expr>,
    pub values: Values,
}

#[derive(Clone, Debug)]
pub enum Values {
    Listed(Vec<Literal>),
    Distribution {
        name: Name,
        arguments: Vec<Expr>,
    },
    /// With its prefix.
    Unique(Name),
    Pattern(Name),
    /// It has its values once the sheet is read.
    Column {
        file: Name,
        heading: Name,
        values: Vec<Literal>,
    },
    Invalid,
}

/// A concrete value of a pool.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Number(Number),
    Text(String),
    Null,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: Name,
    pub share: Option<(Number, Span)>,
    pub settings: Vec<Assignment>,
}

/// A use case or the session.
#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// The session has none.
    pub name: Option<Name>,
    pub span: Span,
    pub goal: Option<Name>,
    pub trigger: Option<Name>,
    pub notes: Vec<Name>,
    pub preconditions: Vec<Expr>,
    pub postconditions: Vec<Expr>,
    /// The initial value of each is its default.
    pub inputs: Vec<Variable>,
    pub locals: Vec<Variable>,
    pub interrupts: Option<Interrupt>,
    pub priority: Option<(i64, Span)>,
    pub during: Vec<Name>,
    pub body: Block,
    pub extensions: Vec<Extension>,
}

/// How a use case starts by itself.
#[derive(Clone, Debug)]
pub struct Interrupt {
    /// It has no body. After `every`, its weight is the time between two.
    pub branch: Branch,
    /// The word `every` with that time.
    pub every: Option<Span>,
    /// All that follows the colon.
    pub terms: Span,
}

pub type Block = Vec<Statement>;

#[derive(Clone, Debug)]
pub struct Extension {
    /// Such as `3-6a`.
    pub name: Name,
    pub anchor: Anchor,
    pub after: bool,
    pub branch: Branch,
}

/// The statements that an extension applies to.
#[derive(Clone, Debug)]
pub enum Anchor {
    One(String),
    Range(String, String),
    All,
    Invalid,
}

#[derive(Clone, Debug, Default)]
pub struct Branch {
    pub span: Span,
    pub weight: Option<Expr>,
    pub guard: Option<Expr>,
    pub title: Option<Name>,
    pub body: Block,
}

#[derive(Clone, Debug)]
pub struct Statement {
    /// Without its full stop.
    pub number: Option<Name>,
    /// Its first line, without the number.
    pub span: Span,
    pub kind: StatementKind,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Step(Box<Step>),
    Set {
        target: Box<Expr>,
        value: Box<Expr>,
    },
    Vary {
        variation: Name,
        parts: Vec<(Name, Branch)>,
    },
    If {
        arms: Vec<(Expr, Block)>,
        otherwise: Block,
    },
    Either(Vec<Branch>),
    Maybe(Box<Branch>),
    Repeat(Block),
    /// Each statement is a lane.
    Parallel(Block),
    /// With the values of its inputs.
    Do(Name, Vec<Assignment>),
    Try(Name, Vec<Assignment>),
    New {
        class: Name,
        target: Box<Expr>,
    },
    Delete(Box<Expr>),
    State(Name),
    Goto(Name),
    Covers(Vec<Name>),
    Leave(Leave),
    Invalid,
}

/// The statements that are one word and go elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leave {
    Break,
    Return,
    Abandon,
    Quit,
    Resume,
}

/// How bad the failure of a System step is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Minor,
    Major,
    Critical,
}

impl Severity {
    /// The worst first.
    pub const ALL: [Self; 3] = [Self::Critical, Self::Major, Self::Minor];

    pub fn name(self) -> &'static str {
        match self {
            Self::Minor => "minor",
            Self::Major => "major",
            Self::Critical => "critical",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    pub actor: Name,
    pub to: Option<Name>,
    /// Placeholders are cut to `{name}`, and literal braces stay doubled.
    pub text: String,
    pub placeholders: Vec<Placeholder>,
    pub id: Option<Name>,
    pub calls: Vec<Name>,
    /// In seconds.
    pub within: Option<(Number, Span)>,
    pub not_before: Option<Number>,
    pub eventually: Option<(Number, Span)>,
    pub takes: Option<Expr>,
    pub costs: Option<Expr>,
    pub severity: Option<(Severity, Span)>,
}

#[derive(Clone, Debug)]
pub struct Placeholder {
    pub name: Name,
    pub span: Span,
    pub kind: PlaceholderKind,
}

#[derive(Clone, Debug)]
pub enum PlaceholderKind {
    /// From a pool or a class.
    From {
        source: Name,
        partition: Option<Name>,
        condition: Option<Expr>,
    },
    FromRange(Expr, Expr),
    Computed(Expr),
    /// With its tolerance.
    Near(Expr, Expr),
    Between(Expr, Expr),
    Into(Expr),
    Any,
    AnyOrNone,
    Invalid,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Number { value: Number, percent: bool },
    Bool(bool),
    Text(String),
    Succeeded,
    Name(String),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
    In(Box<Expr>, Vec<Expr>),
    If { condition: Box<Expr>, then: Box<Expr>, otherwise: Box<Expr> },
    Call(Name, Vec<Expr>),
    Attribute(Box<Expr>, Name),
    Count { variable: Name, class: Name, condition: Option<Box<Expr>> },
    Sum(Box<Each>),
    List(Box<Each>),
    Invalid,
}

/// `item for variable in class where condition`.
#[derive(Clone, Debug)]
pub struct Each {
    pub item: Expr,
    pub variable: Name,
    pub class: Name,
    pub condition: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Div,
    Mod,
    Min,
    Max,
}

impl Operator {
    /// As a model writes it.
    pub fn sign(self) -> &'static str {
        match self {
            Operator::Or => "or",
            Operator::And => "and",
            Operator::Equal => "==",
            Operator::NotEqual => "!=",
            Operator::Less => "<",
            Operator::LessOrEqual => "<=",
            Operator::Greater => ">",
            Operator::GreaterOrEqual => ">=",
            Operator::Add => "+",
            Operator::Subtract => "-",
            Operator::Multiply => "*",
            Operator::Divide => "/",
            Operator::Div => "div",
            Operator::Mod => "mod",
            Operator::Min => "min",
            Operator::Max => "max",
        }
    }
}

impl PlaceholderKind {
    /// Whether it draws a value into the variable of its name.
    pub fn draws(&self) -> bool {
        matches!(self, PlaceholderKind::From { .. } | PlaceholderKind::FromRange(..))
    }
}

impl Statement {
    pub fn step(&self) -> Option<&Step> {
        if let StatementKind::Step(step) = &self.kind { Some(step) } else { None }
    }

    /// Whether it only marks a point of the flow, and does nothing there.
    pub fn is_annotation(&self) -> bool {
        matches!(self.kind, StatementKind::Covers(_) | StatementKind::State(_))
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StatementKind::If { arms, otherwise } => arms.iter().map(|(_, block)| block).chain([otherwise]).collect(),
            StatementKind::Either(branches) => branches.iter().map(|branch| &branch.body).collect(),
            StatementKind::Vary { parts, .. } => parts.iter().map(|(_, branch)| &branch.body).collect(),
            StatementKind::Maybe(branch) => vec![&branch.body],
            StatementKind::Repeat(body) | StatementKind::Parallel(body) => vec![body],
            StatementKind::Step(_)
            | StatementKind::Set { .. }
            | StatementKind::Do(..)
            | StatementKind::Try(..)
            | StatementKind::New { .. }
            | StatementKind::Delete(_)
            | StatementKind::State(_)
            | StatementKind::Goto(_)
            | StatementKind::Covers(_)
            | StatementKind::Leave(_)
            | StatementKind::Invalid => vec![],
        }
    }
}

/// Every statement of a block, nested ones too, in the order of the file.
pub fn statements(block: &Block) -> impl Iterator<Item = &Statement> {
    let mut open: Vec<&Statement> = block.iter().rev().collect();
    std::iter::from_fn(move || {
        let statement = open.pop()?;
        open.extend(statement.blocks().into_iter().rev().flat_map(|block| block.iter().rev()));
        Some(statement)
    })
}

impl Flow {
    /// Every statement of the main flow and then of the extensions.
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        statements(&self.body).chain(self.extensions.iter().flat_map(|extension| statements(&extension.branch.body)))
    }
}
