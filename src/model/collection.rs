//! Classes whose objects come and go.
//!
//! Every object that can exist has its variables from the start. Those of one that does not exist hold their initial
//! values, and no link leads to it. No expression names an object, so all of them are interchangeable.

use super::{ClassId, Domain, Expr, Model, Symbol, VariableId};

#[derive(Clone, Debug)]
pub struct Collection {
    /// How many objects may exist at once. The class has as many as any profile allows.
    pub capacity: Expr,
    /// For each object, whether it exists. These follow one another, as its symbols and each attribute's variables do.
    pub exists: Vec<VariableId>,
    /// How many exist. Only the analysis reads it.
    pub count: VariableId,
}

impl Model {
    pub fn collections(&self) -> impl Iterator<Item = (ClassId, &Collection)> {
        self.classes.iter_enumerated().filter_map(|(id, class)| Some((id, class.collection.as_ref()?)))
    }

    /// The variables that tell whether each object of a class exists. There are none unless it is a collection.
    pub fn existence(&self, class: ClassId) -> &[VariableId] {
        self.classes[class].collection.as_ref().map_or(&[], |collection| &collection.exists)
    }

    /// The collection that an object belongs to, if it does to any.
    pub fn collection_of(&self, object: Symbol) -> Option<ClassId> {
        self.collections().map(|(id, _)| id).find(|&id| self.classes[id].objects.contains(&object))
    }

    /// Each row has a variable for each object of the class: first whether it exists, and then each attribute.
    pub fn rows_of(&self, class: ClassId) -> impl Iterator<Item = &[VariableId]> {
        let attributes = self.attributes.iter().filter(move |attribute| attribute.class == class);
        [self.existence(class)].into_iter().chain(attributes.map(|attribute| &attribute.variables[..]))
    }

    /// The variable that tells whether the object exists that this variable belongs to, if that is in a collection.
    pub fn existence_of(&self, variable: VariableId) -> Option<VariableId> {
        self.collections().find_map(|(class, collection)| {
            self.rows_of(class).find_map(|row| row.binary_search(&variable).ok()).map(|place| collection.exists[place])
        })
    }

    /// The variables and attributes whose type is this class.
    pub fn links_to(&self, class: ClassId) -> impl Iterator<Item = VariableId> {
        self.variables.keys().filter(move |&id| matches!(self.variables[id].domain, Domain::Class(to) if to == class))
    }

    /// All that `new` may change, beside its target.
    pub fn changed_by_new(&self, class: ClassId) -> impl Iterator<Item = VariableId> {
        let count = self.classes[class].collection.as_ref().map(|collection| collection.count);
        self.existence(class).iter().copied().chain(count)
    }

    /// All that `delete` may change.
    pub fn changed_by_delete(&self, class: ClassId) -> impl Iterator<Item = VariableId> {
        self.changed_by_new(class).chain(self.rows_of(class).skip(1).flatten().copied()).chain(self.links_to(class))
    }

    /// The variables that have a steady state. Which of several interchangeable objects holds a value says nothing.
    pub fn steady_variables(&self) -> impl Iterator<Item = VariableId> {
        self.variables.iter_enumerated().filter_map(|(id, variable)| {
            let is_link = matches!(variable.domain, Domain::Class(class) if self.classes[class].collection.is_some());
            let is_finite = variable.flow.is_none() && !variable.domain.is_carried();
            (is_finite && !is_link && self.existence_of(id).is_none()).then_some(id)
        })
    }
}
