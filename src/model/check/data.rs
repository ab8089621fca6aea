//! Data, pools, classes and invariants.

use super::names::{self, Meaning, Table};
use super::types::Type;
use super::{Checker, weights};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::ids::TiVec;
use crate::model::{
    Attribute, Class, ClassId, Distribution, Domain, Expr, Partition, Pattern, Pool, PoolId, Values, Variable,
    VariableId,
};
use crate::syntax::{self, Declaration, Name};

/// What is declared, and still needs its expressions checked once the params have types.
#[derive(Default)]
pub(super) struct Pending<'d> {
    variables: Vec<(&'d syntax::Variable, VariableId)>,
    pools: TiVec<PoolId, &'d syntax::Pool>,
    capacities: Vec<(&'d syntax::Expr, ClassId)>,
}

impl<'d> Checker<'d> {
    pub(super) fn declare_data(&mut self) -> Pending<'d> {
        self.model.symbols.push("none".into());
        let mut pending = Pending::default();
        let mut classes = Vec::new();
        let mut objects = Table::default();
        for declaration in self.document.declarations() {
            let (name, domain) = match declaration {
                Declaration::Pool(pool) => {
                    pending.pools.push(pool);
                    (&pool.name, Domain::Pool(self.declare_pool(pool)))
                }
                Declaration::Class(class) => {
                    let id = match &class.capacity {
                        Some(capacity) => self.declare_collection(&class.name, capacity, &mut objects),
                        None => self.declare_class(class, &mut objects),
                    };
                    classes.push((id, class));
                    (&class.name, Domain::Class(id))
                }
                _ => continue,
            };
            let declared = self.domains.declare("the pool or class", name, domain);
            self.accept(declared);
        }
        for declaration in self.document.declarations() {
            if let Declaration::Data(variable) = declaration {
                pending.variables.push((variable, self.declare_variable(variable)));
            }
        }
        for (class, written) in classes {
            if let Some(capacity) = &written.capacity {
                self.declare_existence(&written.name, class);
                pending.capacities.push((capacity, class));
            }
            if !self.model.classes[class].objects.is_empty() {
                self.declare_attributes(written, class, &mut pending);
            }
        }
        pending
    }

    /// Its partitions have no weights and no values until [`Self::define_pool`].
    fn declare_pool(&mut self, written: &syntax::Pool) -> PoolId {
        let symbols = self.declare_symbols("partition", written.partitions.iter().map(|partition| &partition.name));
        let mut partitions = Vec::new();
        for (symbol, partition) in symbols.into_iter().zip(&written.partitions) {
            partitions.push(Partition {
                symbol,
                weight: None,
                values: Values::Listed(vec![]),
                span: partition.name.span,
            });
        }
        let percentages =
            weights::percentages(written.partitions.iter().map(|partition| partition.weight.as_ref())).is_some();
        let Name { text: name, span } = written.name.clone();
        self.model.pools.push_and_get_key(Pool { name, partitions, percentages, span })
    }

    /// `seen` holds the objects of all classes so far, since no two may share a name.
    fn declare_class(&mut self, written: &syntax::Class, seen: &mut Table<()>) -> ClassId {
        for object in &written.objects {
            if object.text.eq_ignore_ascii_case("none") {
                self.report(
                    Diagnostic::error(object.span, "`none` is the link to no object").help("choose another name"),
                );
            } else {
                self.check_unique(seen, "object", object);
            }
        }
        let objects = written.objects.iter().map(|object| self.declare_symbol(object)).collect();
        self.model.classes.push_and_get_key(Class { name: written.name.text.clone(), objects, collection: None })
    }

    /// Each object gets a variable for each attribute.
    fn declare_attributes(&mut self, written: &'d syntax::Class, class: ClassId, pending: &mut Pending<'d>) {
        let mut names = Table::default();
        for attribute in &written.attributes {
            self.check_unique(&mut names, "attribute", &attribute.name);
            let domain = self.domain(&attribute.domain);
            let Name { text, span } = &attribute.name;
            let mut variables = Vec::new();
            for object in self.model.classes[class].objects.clone() {
                let name = format!("{}.{text}", self.model.symbols[object]);
                let variable = self.add_variable(&name, domain.clone(), *span);
                variables.push(variable);
                pending.variables.push((attribute, variable));
            }
            self.model.attributes.push(Attribute { name: text.clone(), class, variables });
        }
    }

    pub(super) fn declare_variable(&mut self, written: &syntax::Variable) -> VariableId {
        let domain = self.domain(&written.domain);
        let variable = self.add_variable(&written.name.text, domain, written.name.span);
        self.declare_value(&written.name, Meaning::Variable(variable));
        variable
    }

    /// Adds a variable of the flow being checked, or else of the whole use. One without a domain is broken.
    pub(super) fn add_variable(&mut self, name: &str, domain: Option<Domain>, span: Span) -> VariableId {
        let variable = self.model.variables.next_key();
        self.variable_types.push(domain.as_ref().map_or(Type::Unknown, |domain| self.type_of(domain)));
        let domain = domain.unwrap_or(Domain::Whole);
        self.model.variables.push(Variable { name: name.into(), domain, initial: None, flow: self.flow, span });
        if let Some(flow) = self.flow {
            self.model.flows[flow].locals.push(variable);
        }
        variable
    }

    /// A range has no bounds until [`Self::define_variable`].
    pub(super) fn domain(&mut self, written: &syntax::Domain) -> Option<Domain> {
        match written {
            syntax::Domain::Bool => Some(Domain::Bool),
            syntax::Domain::Range(..) => Some(Domain::Whole),
            syntax::Domain::Alternatives(names) => {
                Some(Domain::Alternatives(self.declare_symbols("alternative", names)))
            }
            syntax::Domain::Named(name) => {
                let advice = "a type is `bool`, a range such as `0..9`, alternatives such as `low | high`, a pool, a class, \
                    `text` or `number`";
                let known = self.domains.names().chain(["bool", "text", "number"]);
                let error = || names::unknown("type", name).suggest(&name.text, known, advice);
                // A pool or a class may have either name.
                let carried = match name.text.to_ascii_lowercase().as_str() {
                    "text" => Some(Domain::Text),
                    "number" => Some(Domain::Number),
                    _ => None,
                };
                let found = self.domains.get(&name.text).or(carried).ok_or_else(error);
                self.accept(found)
            }
            syntax::Domain::Invalid => None,
        }
    }

    pub(super) fn define_bounds(&mut self, written: &syntax::Variable, variable: VariableId) {
        if let syntax::Domain::Range(low, high) = &written.domain {
            let [low, high] = [low, high].map(|bound| self.constant_number(bound, "a bound"));
            self.model.variables[variable].domain = Domain::Range(low, high);
        }
    }

    pub(super) fn define_variable(&mut self, written: &syntax::Variable, variable: VariableId) {
        self.define_bounds(written, variable);
        if let Some(initial) = &written.initial {
            let initial = self.value_for(variable, initial);
            self.model.variables[variable].initial = Some(self.constant(initial, "an initial value"));
        }
    }

    pub(super) fn constant_number(&mut self, written: &syntax::Expr, what: &str) -> Expr {
        let number = self.expect(written, &Type::Number);
        self.constant(number, what)
    }

    pub(super) fn define_data(&mut self, pending: &Pending) {
        for (pool, written) in pending.pools.iter_enumerated() {
            self.define_pool(written, pool);
        }
        for (written, variable) in &pending.variables {
            self.define_variable(written, *variable);
        }
        for (capacity, class) in &pending.capacities {
            self.define_capacity(capacity, *class);
        }
        for declaration in self.document.declarations() {
            if let Declaration::Invariant(condition) = declaration {
                let condition = self.expect(condition, &Type::Bool);
                self.model.invariants.push(condition);
            }
        }
    }

    fn check_partitions(&mut self, written: &syntax::Pool) {
        let Name { text: name, span } = &written.name;
        let shares = weights::percentages(written.partitions.iter().map(|partition| partition.weight.as_ref()));
        if written.partitions.is_empty() {
            self.report(
                Diagnostic::error(*span, format!("pool `{name}` is empty")).help("add a line such as `usual: 10, 20`"),
            );
        } else if let Some(total) = shares.and_then(weights::misses_whole) {
            let error = Diagnostic::error(*span, format!("the weights of pool `{name}` total {total}, not 100%"));
            self.report(error.help("correct them, or leave one out so that its partition takes the rest"));
        }
    }

    fn define_pool(&mut self, written: &syntax::Pool, pool: PoolId) {
        // A line that could not be read may hold the missing partition or weight.
        if !written.damaged {
            self.check_partitions(written);
        }
        for (index, partition) in written.partitions.iter().enumerate() {
            let weight = partition.weight.as_ref().map(|weight| self.expect(weight, &Type::Number));
            let values = match &partition.values {
                syntax::Values::Listed(values) => Values::Listed(values.clone()),
                syntax::Values::Distribution { name, arguments } => {
                    let distribution = self.distribution(name, arguments.len(), &["unique", "pattern", "column"]);
                    let arguments =
                        arguments.iter().map(|argument| self.constant_number(argument, "a distribution's argument"));
                    Values::Drawn(distribution, arguments.collect())
                }
                syntax::Values::Unique(prefix) => Values::Unique(prefix.text.clone()),
                syntax::Values::Pattern(source) => match Pattern::new(&source.text) {
                    Ok(pattern) => Values::Pattern(pattern.into()),
                    Err(why) => {
                        let error =
                            Diagnostic::error(source.span, format!("no text can be drawn from this pattern: {why}"));
                        self.report(error.help("write a regular expression, such as `pattern(\"[A-Z]{2}-\\d{4}\")`"));
                        continue;
                    }
                },
                syntax::Values::Column { file, heading, values } => {
                    if values.is_empty() {
                        let message = format!("column `{}` of `{}` has no values", heading.text, file.text);
                        self.report(Diagnostic::error(heading.span, message).help("fill in a cell under its heading"));
                    }
                    Values::Column { file: file.text.clone(), heading: heading.text.clone(), values: values[..].into() }
                }
                syntax::Values::Invalid => continue,
            };
            let partition = &mut self.model.pools[pool].partitions[index];
            partition.weight = weight;
            partition.values = values;
        }
    }

    /// `others` may stand in its place.
    pub(super) fn distribution(&mut self, name: &Name, arguments: usize, others: &[&str]) -> Distribution {
        let found = Distribution::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(&name.text));
        let known = [&Distribution::ALL.map(Distribution::name)[..], others].concat();
        match found.map(Distribution::parameters) {
            None => self.report(names::unknown("distribution", name).suggest(
                &name.text,
                known.iter().copied(),
                format!("there are {}", names::among(known.iter().copied())),
            )),
            Some(wanted) if wanted.len() != arguments => {
                let error = Diagnostic::error(name.span, format!("`{}` has the wrong number of arguments", name.text));
                self.report(error.help(format!("write `{}({})`", name.text, wanted.join(", "))));
            }
            Some(_) => {}
        }
        found.unwrap_or(Distribution::Uniform)
    }
}
