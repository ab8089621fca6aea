//! The machine's program: nodes, and what passing them leaves behind.

use smallvec::{SmallVec, smallvec};

use super::Weights;
use super::code::Code;
use crate::base::diagnostic::Span;
use crate::base::ids::{TiVec, ids, ti_vec};
use crate::base::number::{self, Number};
use crate::model::{
    BranchId, ClassId, Expr, FlowId, Model, NamedStateId, Placeholder, PoolId, RequirementId, Severity, Shape, Source,
    StepAttributes, StepId, Strand, Symbol, VariableId,
};

ids! {
    NodeId;
}

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub span: Span,
    pub bound_profile: u32,
    /// Whose locals its expressions read.
    pub strand: Strand,
}

#[derive(Debug)]
pub enum Op {
    Jump(NodeId),
    Mark(Mark, NodeId),
    /// Gives a variable a value that needs no check.
    Reset {
        variable: VariableId,
        value: i64,
        next: NodeId,
    },
    Set {
        set: Box<Assignment>,
        next: NodeId,
    },
    /// Assigns to a carried variable or attribute.
    Carry {
        set: Box<Assignment>,
        next: NodeId,
    },
    New {
        class: ClassId,
        target: Box<Expr>,
        next: NodeId,
    },
    Delete {
        class: ClassId,
        object: Box<Expr>,
        next: NodeId,
    },
    If {
        condition: Box<Code>,
        then: NodeId,
        otherwise: NodeId,
    },
    /// A precondition of `flow` if `before`, and else a postcondition.
    Require {
        condition: Box<Code>,
        flow: FlowId,
        before: bool,
        next: NodeId,
    },
    /// Goes back to the site whose index `taken_at` holds.
    Resume {
        taken_at: VariableId,
        sites: Box<[NodeId]>,
    },
    /// Marks the way from the flow's latest point, which `slot` holds unless that is done already, to this one.
    Trace {
        slot: VariableId,
        point: Point,
        next: NodeId,
    },
    /// Marks the value of a variable.
    Watch {
        variable: VariableId,
        next: NodeId,
    },
    /// Marks what the step before it takes and costs, where data bears on that.
    Spend {
        times: Box<[Code; 2]>,
        next: NodeId,
    },
    /// Drops locals that no use reads again, though the program's shape would have states keep them.
    Forget {
        variables: Box<[VariableId]>,
        next: NodeId,
    },
    Choose(Box<Choose>),
    Step(Box<StepOp>),
    /// The end of an extension, which no path should reach.
    RunOff,
    End,
}

#[derive(Debug)]
pub struct Assignment {
    pub target: Expr,
    pub value: Code,
}

#[derive(Debug)]
pub struct Choose {
    pub weights: Weights,
    /// For each branch, its mark and its first node.
    pub branches: Vec<(Mark, NodeId)>,
    /// Whether one branch of another choice is the only way here, so that no paths merge and it need be no state.
    pub nested: bool,
    /// Among rates, the mean time of the stimulus as the model would write it. Each rate weighs that many times itself.
    pub exposure: Option<Expr>,
}

#[derive(Debug)]
pub struct StepOp {
    pub kind: StepId,
    /// With their expressions bound.
    pub placeholders: Vec<Placeholder>,
    pub attributes: StepAttributes,
    /// Its lane, unless it is the system's within an interrupt: the system does not choose in whose turn that comes.
    pub label_lane: u8,
    /// The placeholders whose values a sliced machine does not know, in order.
    pub left_out: Vec<LeftOut>,
    pub time: Option<Box<StepTime>>,
    pub next: NodeId,
}

impl StepOp {
    /// Its label before any placeholder has a value.
    #[inline]
    pub fn label(&self) -> Label {
        Label { step: self.kind, lane: self.label_lane, values: SmallVec::new() }
    }

    /// Whether it is that label's step, in that label's lane.
    #[inline]
    pub fn is(&self, label: &Label) -> bool {
        self.kind == label.step && self.label_lane == label.lane
    }
}

/// What a step takes and costs in a test. Each time comes with its mean over the concrete values that it reads.
#[derive(Debug)]
pub struct StepTime {
    pub takes: Option<[Expr; 2]>,
    pub costs: Option<[Expr; 2]>,
}

#[derive(Debug)]
pub struct LeftOut {
    pub index: usize,
    /// What the placeholder was.
    pub written: Source,
    /// Of its draw, in nats.
    pub entropy: f64,
}

/// Something that a use passes, and that can be counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mark {
    Step(StepId),
    /// A use case starts.
    Enter(FlowId),
    /// A use case meets its goal.
    Goal(FlowId),
    State(NamedStateId),
    Requirement(RequirementId),
    Branch(BranchId),
    /// The latest step has this severity, or a worse one.
    Severity(Severity),
    /// The time that the step before it stands for in the field. Over concrete pool values, it is the mean.
    Takes(Seconds),
    /// Likewise, the time that it needs in a test. It comes with every `Takes`.
    Costs(Seconds),
    /// The use draws the bound profile with this index.
    Profile(u32),
    /// The value that the watched variable has before a step. Bytes keep a mark small.
    Holds([u8; 8]),
    /// A workload's set-up is over.
    Execution,
    /// The flow goes from one point to the next. Only a traced machine leaves these.
    Edge(Point, Point),
    /// The step shows a partition of the landmark with this number. No machine leaves it: a chain is given it.
    Shows(u8),
}

impl Mark {
    /// Whether it gives seconds, which are summed and not counted.
    pub fn is_time(self) -> bool {
        matches!(self, Mark::Takes(_) | Mark::Costs(_))
    }
}

/// A time that is not negative. Its bytes sort as it does, and keep a mark small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seconds([u8; 8]);

impl Seconds {
    pub fn new(seconds: f64) -> Self {
        Seconds(seconds.to_be_bytes())
    }

    pub fn get(self) -> f64 {
        f64::from_be_bytes(self.0)
    }
}

/// What a picture of a flow shows: a statement or one of the flow's ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(pub u32);

/// What a [`Point`] is within its flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Start,
    /// Where extensions are considered instead of the statement with this index, or where it waits.
    Before(usize),
    Statement(usize),
    After(usize),
    Goal,
    Abandon,
    Quit,
}

/// Numbers the points of all flows. A flow has its start, three points for each statement, and three ends.
pub struct Points {
    /// Each flow's first number, and at last the number of points.
    starts: TiVec<FlowId, u32>,
}

impl Points {
    pub fn new(model: &Model) -> Points {
        let mut starts = ti_vec![0];
        let mut end = 0;
        for flow in &model.flows {
            end += 3 * flow.size as u32 + 4;
            starts.push(end);
        }
        Points { starts }
    }

    pub fn point(&self, flow: FlowId, place: Place) -> Point {
        let start = self.starts[flow];
        let end = self.starts[flow.plus(1)];
        Point(match place {
            Place::Start => start,
            Place::Before(index) => start + 1 + 3 * index as u32,
            Place::Statement(index) => start + 2 + 3 * index as u32,
            Place::After(index) => start + 3 + 3 * index as u32,
            Place::Goal => end - 3,
            Place::Abandon => end - 2,
            Place::Quit => end - 1,
        })
    }

    pub fn place(&self, Point(point): Point) -> (FlowId, Place) {
        let flow = FlowId::new(self.starts.raw.partition_point(|&start| start <= point) - 1);
        let from_start = (point - self.starts[flow]) as usize;
        let to_end = self.starts[flow.plus(1)] - point;
        let place = match (from_start, to_end) {
            (0, _) => Place::Start,
            (_, 3) => Place::Goal,
            (_, 2) => Place::Abandon,
            (_, 1) => Place::Quit,
            _ => {
                let statement = (from_start - 1) / 3;
                match (from_start - 1) % 3 {
                    0 => Place::Before(statement),
                    1 => Place::Statement(statement),
                    _ => Place::After(statement),
                }
            }
        };
        (flow, place)
    }
}

/// A placeholder's value, as far as it tells scenarios apart.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Whole(i64),
    /// Any other number.
    Fraction(Box<Number>),
    Bool(bool),
    Symbol(Symbol),
    Partition {
        pool: PoolId,
        symbol: Symbol,
    },
    /// Carried, or computed from concrete pool values.
    Concrete,
    /// A wildcard, or what a sliced machine leaves out.
    Any,
    AnyOrNone,
}

impl Value {
    pub fn new(shape: Shape, value: Number) -> Value {
        match i64::try_from(*value.numer()) {
            Ok(whole) if value.is_integer() => Value::of(shape, whole),
            _ => Value::Fraction(Box::new(value)),
        }
    }

    pub fn of(shape: Shape, value: i64) -> Value {
        match shape {
            Shape::Number => Value::Whole(value),
            Shape::Bool => Value::Bool(value != 0),
            Shape::Symbol => Value::Symbol(Symbol::of(value)),
            Shape::Partition(pool) => Value::Partition { pool, symbol: Symbol::of(value) },
            Shape::Carried => Value::Concrete,
        }
    }

    /// What a variable would hold for it.
    pub fn stored(&self) -> Option<i64> {
        match *self {
            Value::Whole(value) => Some(value),
            Value::Bool(value) => Some(value.into()),
            Value::Symbol(symbol) | Value::Partition { symbol, .. } => Some(symbol.value()),
            _ => None,
        }
    }

    pub fn show(&self, model: &Model) -> String {
        match self {
            Value::Whole(value) => value.to_string(),
            Value::Fraction(value) => number::show(value),
            Value::Bool(value) => value.to_string(),
            Value::Symbol(symbol) | Value::Partition { symbol, .. } => model.symbols[*symbol].clone(),
            Value::Concrete | Value::Any => "?".into(),
            Value::AnyOrNone => "*".into(),
        }
    }
}

/// A step with its partitions and computed values. A scenario is a sequence of these.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label {
    pub step: StepId,
    /// From 1, or 0 outside a `parallel`, and for a System step of an interrupt.
    pub lane: u8,
    pub values: SmallVec<[Value; 2]>,
}

impl Label {
    /// `Actor: text`, with the values after it.
    pub fn show(&self, model: &Model) -> String {
        let mut text = model.step_name(self.step);
        for ((name, _), value) in model.steps[self.step].parameters.iter().zip(&self.values) {
            text = text.replacen(&format!("{{{name}}}"), &format!("{{{name} = {}}}", value.show(model)), 1);
        }
        if self.lane > 0 { format!("{text} (lane {})", self.lane) } else { text }
    }
}

impl Op {
    /// The variables that it may change. An attribute stands for that of every object.
    pub fn writes(&self, model: &Model) -> Vec<VariableId> {
        match self {
            Op::Reset { variable, .. } => vec![*variable],
            Op::Forget { variables, .. } => variables.to_vec(),
            Op::Set { set, .. } | Op::Carry { set, .. } => set.target.variables(model).to_vec(),
            Op::New { class, target, .. } => {
                target.variables(model).iter().copied().chain(model.changed_by_new(*class)).collect()
            }
            Op::Delete { class, .. } => model.changed_by_delete(*class).collect(),
            Op::Step(step) => step.placeholders.iter().flat_map(|one| one.source.writes(model)).collect(),
            _ => vec![],
        }
    }

    /// The nodes that can come next.
    pub fn successors(&self) -> SmallVec<[NodeId; 2]> {
        match self {
            Op::Jump(next)
            | Op::Mark(_, next)
            | Op::Reset { next, .. }
            | Op::Set { next, .. }
            | Op::Carry { next, .. }
            | Op::New { next, .. }
            | Op::Delete { next, .. }
            | Op::Require { next, .. }
            | Op::Spend { next, .. }
            | Op::Forget { next, .. }
            | Op::Trace { next, .. }
            | Op::Watch { next, .. } => smallvec![*next],
            Op::If { then, otherwise, .. } => smallvec![*then, *otherwise],
            Op::Resume { sites, .. } => sites.iter().copied().collect(),
            Op::Choose(choose) => choose.branches.iter().map(|(_, next)| *next).collect(),
            Op::Step(step) => smallvec![step.next],
            Op::RunOff | Op::End => SmallVec::new(),
        }
    }

    pub(super) fn successors_mut(&mut self) -> SmallVec<[&mut NodeId; 2]> {
        match self {
            Op::Jump(next)
            | Op::Mark(_, next)
            | Op::Reset { next, .. }
            | Op::Set { next, .. }
            | Op::Carry { next, .. }
            | Op::New { next, .. }
            | Op::Delete { next, .. }
            | Op::Require { next, .. }
            | Op::Spend { next, .. }
            | Op::Forget { next, .. }
            | Op::Trace { next, .. }
            | Op::Watch { next, .. } => smallvec![next],
            Op::If { then, otherwise, .. } => [then, otherwise].into(),
            Op::Resume { sites, .. } => sites.iter_mut().collect(),
            Op::Choose(choose) => choose.branches.iter_mut().map(|(_, next)| next).collect(),
            Op::Step(step) => smallvec![&mut step.next],
            Op::RunOff | Op::End => SmallVec::new(),
        }
    }
}
