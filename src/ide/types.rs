//! The types of the variables at a place in a model, as far as its text tells them.

use super::names::introduced;
use crate::syntax::{CARRIED_TYPES, Class, Declaration, Document, Domain, Flow, Variable};

#[derive(Clone, Debug, Default)]
pub struct Types {
    /// Each variable whose type has a name, with that name. The flow's own come first.
    variables: Vec<(String, String)>,
    classes: Vec<Class>,
    /// Each pool, with its first partition.
    pools: Vec<(String, Option<String>)>,
}

impl Types {
    pub(super) fn new(document: &Document, flow: Option<&Flow>) -> Types {
        let mut types = Types::default();
        if let Some(flow) = flow {
            types.variables.extend(flow.inputs.iter().chain(&flow.locals).filter_map(named));
            for (name, source) in flow.statements().flat_map(introduced) {
                if let Some(source) = source.filter(|_| types.of(&name.text).is_none()) {
                    types.variables.push((name.text, source.text.clone()));
                }
            }
        }
        for declaration in document.declarations() {
            match declaration {
                Declaration::Data(variable) if types.of(&variable.name.text).is_none() => {
                    types.variables.extend(named(variable))
                }
                Declaration::Class(class) => types.classes.push(class.clone()),
                Declaration::Pool(pool) => {
                    let first = pool.partitions.first().map(|partition| partition.name.text.clone());
                    types.pools.push((pool.name.text.clone(), first));
                }
                _ => {}
            }
        }
        types
    }

    /// The name of a variable's type.
    pub(super) fn of(&self, variable: &str) -> Option<&str> {
        self.variables.iter().find(|(name, _)| name == variable).map(|(_, kind)| kind.as_str())
    }

    fn class(&self, name: &str) -> Option<&Class> {
        self.classes.iter().find(|class| class.name.text == name)
    }

    fn is_carried(&self, kind: &str) -> bool {
        let is_declared = self.class(kind).is_some() || self.pools.iter().any(|(pool, _)| pool == kind);
        !is_declared && CARRIED_TYPES.contains(&&*kind.to_lowercase())
    }

    pub(super) fn classes(&self) -> Vec<String> {
        self.classes.iter().map(|class| class.name.text.clone()).collect()
    }

    pub(super) fn collections(&self) -> Vec<String> {
        self.classes.iter().filter(|class| class.capacity.is_some()).map(|class| class.name.text.clone()).collect()
    }

    /// The variables that hold an object of a collection.
    pub(super) fn objects(&self) -> Vec<String> {
        let comes_and_goes = |kind: &str| self.class(kind).is_some_and(|class| class.capacity.is_some());
        self.variables.iter().filter(|(_, kind)| comes_and_goes(kind)).map(|(name, _)| name.clone()).collect()
    }

    /// The variables, and the attributes of the objects that variables hold, which can keep what the system says.
    pub(super) fn carried_places(&self) -> Vec<String> {
        let mut places = Vec::new();
        for (name, kind) in &self.variables {
            if self.is_carried(kind) {
                places.push(name.clone());
            }
            let attributes = self.class(kind).into_iter().flat_map(|class| &class.attributes).filter_map(named);
            let carried = attributes.filter(|(_, kind)| self.is_carried(kind));
            places.extend(carried.map(|(attribute, _)| format!("{name}.{attribute}")));
        }
        places
    }

    /// The attributes that `path` leads to from an object of this class. Where that is unknown, those of every class.
    pub(super) fn attributes<'p>(&self, class: Option<&str>, mut path: impl Iterator<Item = &'p str>) -> Vec<String> {
        let linked = |class: &Class, link: &str| {
            let (_, kind) = class.attributes.iter().filter_map(named).find(|(name, _)| name == link)?;
            self.class(&kind)
        };
        let reached = class.and_then(|class| path.try_fold(self.class(class)?, linked));
        let classes = reached.map_or(&self.classes[..], std::slice::from_ref);
        let names = classes.iter().flat_map(|class| &class.attributes).map(|attribute| attribute.name.text.clone());
        names.collect::<indexmap::IndexSet<_>>().into_iter().collect()
    }

    /// Something that an input can be given: a variable of its type, by preference its namesake, or else a constant.
    pub(super) fn value_for(&self, input: &Variable, document: &Document) -> String {
        let kind = match &input.domain {
            Domain::Bool | Domain::Invalid => return "false".into(),
            Domain::Range(low, _) => return document.sources.slice(low.span).into(),
            Domain::Alternatives(names) => return names[0].text.clone(),
            Domain::Named(kind) => &kind.text,
        };
        let fitting = self.variables.iter().filter(|(_, own)| own == kind).map(|(name, _)| name);
        let variable = fitting.min_by_key(|name| **name != input.name.text).cloned();
        let object = || Some(self.class(kind)?.objects.first().map_or("none", |object| &object.text).into());
        let partition = || self.pools.iter().find(|(pool, _)| pool == kind)?.1.clone();
        let carried = if kind.eq_ignore_ascii_case("number") { "0" } else { "\"\"" };
        variable.or_else(object).or_else(partition).unwrap_or(carried.into())
    }
}

fn named(variable: &Variable) -> Option<(String, String)> {
    let Domain::Named(kind) = &variable.domain else { return None };
    Some((variable.name.text.clone(), kind.text.clone()))
}
