//! What a step expects or sends, as a value specification. A formula, a list or a range is a tree of expressions.

use serde_json::Value;

use super::uml;
use crate::emit::Wording;
use crate::emit::xml::{Attributes, Xml};
use crate::suite::{Accepts, Argument, Formula, Operation, Reference};

/// A value specification that waits to be written.
pub(super) enum Specification {
    Literal(Value),
    /// A symbol and its operands. One without any may name a variable or a timer.
    Expression(String, Vec<Specification>),
    /// By its identifier.
    Instance(&'static str),
}

impl Specification {
    pub(super) fn apply(symbol: &str, operands: impl IntoIterator<Item = Specification>) -> Self {
        Self::Expression(symbol.into(), operands.into_iter().collect())
    }

    /// What the latest message has for the argument that is reported under this name.
    pub(super) fn received(name: &str) -> Self {
        Self::apply("received", [Self::Literal(name.into())])
    }

    pub(super) fn write(&self, xml: &mut Xml, role: &'static str, id: &str, name: &str) {
        match self {
            Self::Literal(value) => uml::literal(xml, role, id, name, value),
            Self::Instance(instance) => _ = xml.element(role, "InstanceValue", id, name, &[("instance", instance)]),
            Self::Expression(symbol, operands) if operands.is_empty() => {
                xml.element(role, "Expression", id, name, &[("symbol", symbol)]);
            }
            Self::Expression(symbol, operands) => {
                xml.begin(role, "Expression", id, name, &[("symbol", symbol)]);
                for (n, operand) in operands.iter().enumerate() {
                    operand.write(xml, "operand", &format!("{id}.{n}"), "operand");
                }
                xml.close();
            }
        }
    }

    /// As an input of the open action.
    pub(super) fn write_pin(&self, xml: &mut Xml, role: &'static str, action: &str, name: &str) {
        self.write_pin_with(xml, role, action, name, &[]);
    }

    pub(super) fn write_pin_with(
        &self,
        xml: &mut Xml,
        role: &'static str,
        action: &str,
        name: &str,
        more: &Attributes,
    ) {
        xml.begin(role, "ValuePin", &format!("{action}.{name}"), name, more);
        self.write(xml, "value", &format!("{action}.{name}.value"), name);
        xml.close();
    }
}

/// Specifies the arguments of the step with this number, or of an alternative to it.
pub(super) struct Specifier<'w> {
    pub words: &'w Wording,
    pub number: usize,
}

impl Specifier<'_> {
    /// There is none for an argument that takes any value.
    pub(super) fn argument(&self, argument: &Argument) -> Option<Specification> {
        let formula = argument.formula.as_deref().map(|formula| self.formula(formula));
        let exact = argument.value.as_ref().map(constant).or(formula);
        let Some(accepts) = argument.accepts.as_deref() else { return exact };
        let (symbol, middle) = match accepts {
            Accepts::Absolute(_) => ("near", exact),
            Accepts::Relative(_) => ("relativelyNear", exact),
            Accepts::Between(_) => ("between", None),
        };
        let limits = accepts.formulas().iter().map(|limit| self.formula(limit));
        Some(Specification::apply(symbol, middle.into_iter().chain(limits)))
    }

    fn formula(&self, formula: &Formula) -> Specification {
        match formula {
            Formula::Constant(value) => constant(value),
            Formula::Said(said) => self.said(said),
            Formula::Apply { op, of } => Specification::apply(symbol(*op), of.iter().map(|one| self.formula(one))),
        }
    }

    fn said(&self, said: &Reference) -> Specification {
        // A variable is set only once its message has been accepted.
        if said.step == self.number {
            return Specification::received(&said.arg);
        }
        let unknown = || Formula::Said(said.clone()).to_string();
        Specification::Expression(self.words.letter_of(said).map_or_else(unknown, String::from), vec![])
    }
}

fn constant(value: &Value) -> Specification {
    match value {
        Value::Array(items) => Specification::apply(symbol(Operation::List), items.iter().map(constant)),
        other => Specification::Literal(other.clone()),
    }
}

fn symbol(operation: Operation) -> &'static str {
    match operation {
        Operation::Add => "+",
        Operation::Subtract => "-",
        Operation::Multiply => "*",
        Operation::Divide => "/",
        Operation::Div => "div",
        Operation::Mod => "mod",
        Operation::Min => "min",
        Operation::Max => "max",
        Operation::Negate => "negate",
        Operation::Abs => "abs",
        Operation::Join => "concat",
        Operation::List => "bag",
    }
}
