//! What a test holds in a pool variable or a carried one. A state holds none of this.

use std::sync::Arc;

use crate::base::number::Number;
use crate::model::{Literal, Operator, PoolId, Symbol};

/// A stored formula must stay within the nesting that readers of JSON allow.
pub(super) const MAX_DEPTH: usize = 50;
/// In parts and bytes of text together.
pub(super) const MAX_SIZE: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Datum {
    Literal(Literal),
    Bool(bool),
    /// What the system says for an argument of a step of the test. Steps count from 1.
    Said {
        step: usize,
        arg: Arc<str>,
    },
    /// A concrete value that was carried off before any step showed it. It is drawn when one does.
    Undrawn(Undrawn),
    Apply(Arc<Application>),
    /// Any value, as the chain sees it.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Undrawn {
    /// Copies of one value share it.
    pub(super) number: u32,
    pub pool: PoolId,
    pub symbol: Symbol,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Application {
    pub operation: Operation,
    pub operands: Vec<Datum>,
    depth: usize,
    size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// From left to right, over any number of operands.
    Arithmetic(Operator),
    Negate,
    Abs,
    Join,
    List,
}

impl Datum {
    pub fn number(value: Number) -> Datum {
        Datum::Literal(Literal::Number(value))
    }

    pub(super) fn as_number(&self) -> Option<Number> {
        if let Datum::Literal(Literal::Number(number)) = self { Some(*number) } else { None }
    }

    /// Its depth and its size.
    pub(super) fn extent(&self) -> (usize, usize) {
        match self {
            Datum::Apply(application) => (application.depth, application.size),
            Datum::Literal(Literal::Text(text)) => (0, 1 + text.len()),
            _ => (0, 1),
        }
    }

    pub(super) fn apply(operation: Operation, operands: Vec<Datum>) -> Datum {
        if operands.contains(&Datum::Unknown) {
            return Datum::Unknown;
        }
        let depth = 1 + operands.iter().map(|operand| operand.extent().0).max().unwrap_or(0);
        let size = 1 + operands.iter().map(|operand| operand.extent().1).sum::<usize>();
        Datum::Apply(Arc::new(Application { operation, operands, depth, size }))
    }

    /// Its operands if it is this operation, and else itself. So a total that grows in a loop does not nest.
    fn spread(self, operation: Operation) -> Vec<Datum> {
        match self {
            Datum::Apply(same) if same.operation == operation => Arc::unwrap_or_clone(same).operands,
            other => vec![other],
        }
    }

    pub(super) fn negated(self) -> Datum {
        self.as_number().map_or_else(|| Datum::apply(Operation::Negate, vec![self]), |number| Datum::number(-number))
    }

    /// What is known is worked out at once, unless that takes more than 127 bits.
    pub(super) fn calculate(self, operator: Operator, right: Datum) -> Datum {
        let known = |left: &Datum| Some(Datum::number(operator.apply(left.as_number()?, right.as_number()?)?));
        if let Some(result) = known(&self) {
            return result;
        }
        if operator == Operator::Subtract && self.extent().0 > 3 {
            return self.calculate(Operator::Add, right.negated());
        }
        // Interest on a running total would nest deeper with every round.
        if matches!(operator, Operator::Multiply | Operator::Divide)
            && let (Datum::Apply(sum), Some(by)) = (&self, right.as_number())
            && sum.operation == Operation::Arithmetic(Operator::Add)
            && sum.depth > 3
        {
            let factor = Datum::number(if operator == Operator::Divide { by.recip() } else { by });
            let terms = sum.operands.iter().map(|term| term.clone().calculate(Operator::Multiply, factor.clone()));
            return Datum::apply(sum.operation, terms.collect());
        }
        let mut operands = self.spread(Operation::Arithmetic(operator));
        let is_associative = matches!(operator, Operator::Add | Operator::Multiply | Operator::Min | Operator::Max);
        match operands.last_mut().filter(|_| is_associative).and_then(|last| Some((known(last)?, last))) {
            Some((merged, last)) => *last = merged,
            None if is_associative => operands.extend(right.spread(Operation::Arithmetic(operator))),
            None => operands.push(right),
        }
        Datum::apply(Operation::Arithmetic(operator), operands)
    }

    pub(super) fn joined(parts: Vec<Datum>) -> Datum {
        let mut operands: Vec<Datum> = Vec::new();
        for part in parts.into_iter().flat_map(|part| part.spread(Operation::Join)) {
            match (operands.last_mut(), &part) {
                (Some(Datum::Literal(Literal::Text(text))), Datum::Literal(Literal::Text(more))) => *text += more,
                _ => operands.push(part),
            }
        }
        match &operands[..] {
            [Datum::Literal(Literal::Text(_))] => operands.swap_remove(0),
            _ => Datum::apply(Operation::Join, operands),
        }
    }

    pub(super) fn first_undrawn(&self) -> Option<Undrawn> {
        match self {
            Datum::Undrawn(undrawn) => Some(*undrawn),
            Datum::Apply(application) => application.operands.iter().find_map(Datum::first_undrawn),
            _ => None,
        }
    }

    /// Puts in the value that was drawn.
    pub(super) fn fill_in(&mut self, undrawn: Undrawn, drawn: &Literal) {
        if *self == Datum::Undrawn(undrawn) {
            *self = Datum::Literal(drawn.clone());
        } else if self.first_undrawn().is_some()
            && let Datum::Apply(application) = self
        {
            for operand in &mut Arc::make_mut(application).operands {
                operand.fill_in(undrawn, drawn);
            }
        }
    }
}
