//! The data of a state as its author sees it: a collection is one thing, and so is each of its attributes.
//!
//! The chain keeps the objects of a collection in an order of its own, so what one place holds says nothing. The first
//! variable of each row stands for the row, and that of the row of existence for the collection. A local stands for its
//! twins in lanes and interrupts.

use std::collections::BTreeMap;

use super::{ClassId, Domain, Model, VariableId};
use crate::base::ids::{TiVec, ti_vec};

pub struct Tally<'m> {
    model: &'m Model,
    members: TiVec<VariableId, Option<Member<'m>>>,
    /// The local of each twin.
    originals: BTreeMap<VariableId, VariableId>,
}

/// A variable of one object of a collection.
#[derive(Clone, Copy)]
pub struct Member<'m> {
    pub class: ClassId,
    /// The object's.
    pub place: usize,
    /// There is none for the variable that tells whether it exists.
    pub attribute: Option<&'m str>,
    row: &'m [VariableId],
}

impl<'m> Tally<'m> {
    pub fn new(model: &'m Model) -> Self {
        let mut members = ti_vec![None; model.variables.len()];
        let existence = model.collections().map(|(class, collection)| (class, None, &collection.exists));
        let attributes = model.attributes.iter().filter(|it| model.classes[it.class].collection.is_some());
        let attributes = attributes.map(|it| (it.class, Some(it.name.as_str()), &it.variables));
        for (class, attribute, row) in existence.chain(attributes) {
            for (place, &variable) in row.iter().enumerate() {
                members[variable] = Some(Member { class, place, attribute, row });
            }
        }
        let twins = model.doubles.iter().flat_map(|double| &double.twins);
        Tally { model, members, originals: twins.map(|&(local, twin)| (twin, local)).collect() }
    }

    pub fn member(&self, variable: VariableId) -> Option<Member<'m>> {
        *self.members.get(variable)?
    }

    /// The variable that stands for this one.
    pub fn first(&self, variable: VariableId) -> VariableId {
        self.first_in_row(*self.originals.get(&variable).unwrap_or(&variable))
    }

    fn first_in_row(&self, variable: VariableId) -> VariableId {
        self.member(variable).map_or(variable, |member| member.row[0])
    }

    /// The collection that a variable stands for, if it does for a whole one.
    pub fn collection(&self, variable: VariableId) -> Option<ClassId> {
        self.member(variable).filter(|member| member.attribute.is_none()).map(|member| member.class)
    }

    /// The collection that a plain variable links to. Of its object, a state tells only the kind.
    pub fn linked(&self, variable: VariableId) -> Option<ClassId> {
        let Domain::Class(class) = self.model.variables.get(variable)?.domain else { return None };
        (self.model.classes[class].collection.is_some() && self.member(variable).is_none()).then_some(class)
    }

    /// All the variables that one stands for. A collection takes the links to it along.
    pub fn all(&self, variable: VariableId) -> Vec<VariableId> {
        match (self.collection(variable), self.member(variable)) {
            (Some(class), _) => self.model.changed_by_delete(class).collect(),
            (None, Some(member)) => member.row.to_vec(),
            (None, None) => {
                let twins = self.originals.iter().filter(|(_, local)| **local == variable).map(|(twin, _)| *twin);
                [variable].into_iter().chain(twins).collect()
            }
        }
    }

    /// `Issue` or `Issue.state`, for a variable of a collection.
    pub fn name(&self, variable: VariableId) -> String {
        let Some(member) = self.member(variable) else { return self.model.variables[variable].name.clone() };
        let class = &self.model.classes[member.class].name;
        member.attribute.map_or(class.clone(), |attribute| format!("{class}.{attribute}"))
    }

    /// The values that a state keeps, but for the attributes of objects that do not exist.
    ///
    /// `kept` is in the order of the variables, in which an object's existence comes before its attributes.
    pub fn existing(&self, kept: impl Iterator<Item = (VariableId, i64)>) -> Vec<(VariableId, i64)> {
        let mut existing: Vec<(VariableId, i64)> = Vec::new();
        for (variable, value) in kept {
            let member = self.member(variable).filter(|member| member.attribute.is_some());
            let exists = member.map(|member| self.model.existence(member.class)[member.place]);
            if exists.is_none_or(|exists| existing.binary_search(&(exists, 0)).is_err()) {
                existing.push((variable, value));
            }
        }
        existing
    }

    /// Those values, each under the first variable of its row. A collection's value is the number of its objects.
    ///
    /// Twins stay apart, since their values combine.
    pub fn values(&self, kept: impl Iterator<Item = (VariableId, i64)>) -> Vec<(VariableId, i64)> {
        let mut values = self.existing(kept);
        let mut sizes = BTreeMap::<VariableId, i64>::new();
        values.retain_mut(|(variable, value)| {
            *variable = self.first_in_row(*variable);
            self.collection(*variable).inspect(|_| *sizes.entry(*variable).or_default() += *value).is_none()
        });
        values.extend(sizes);
        values
    }

    /// The kinds of object that a collection has at most, if each attribute takes `width` values.
    pub fn kinds(&self, class: ClassId, width: impl Fn(VariableId) -> usize) -> f64 {
        self.model.rows_of(class).skip(1).map(|row| width(row[0]).max(1) as f64).product()
    }
}

/// The ways to have `objects` objects of so many kinds, if their order does not count: C(kinds + objects − 1, objects).
pub fn multisets(kinds: f64, objects: usize) -> f64 {
    (1..=objects).map(|n| (kinds + n as f64 - 1.0) / n as f64).product()
}
