//! How the parts of a model refer to one another: by their place in its tables.

use crate::base::ids::ids;

ids! {
    ActorId;
    AttributeId;
    BranchId;
    ChoiceId;
    ClassId;
    FlowId;
    NamedStateId;
    ParamId;
    PoolId;
    RequirementId;
    StepId;
    /// A partition, an alternative or an object. Equal names are one symbol.
    Symbol;
    VariableId;
    VariantId;
    VariationId;
}

impl Symbol {
    /// The symbol that a variable holds, since all values are kept as numbers.
    #[inline]
    pub fn of(value: impl Into<i128>) -> Symbol {
        Symbol::new(value.into() as usize)
    }

    #[inline]
    pub fn value(self) -> i64 {
        self.raw().into()
    }
}
