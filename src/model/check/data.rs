//! Data, pools, classes and invariants.

use super::names::{self, Meaning, Table};
use super::types::Type;
use super::{Checker, params, structure};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::model::{
    Attribute, Class, ClassId, Distribution, Domain, Expr, Partition, Pool, PoolId, Values, Variable, VariableId,
};
use crate::syntax::{self, Declaration, Name};

/// What is declared, and still needs its expressions checked once the params have types.
#[derive(Default)]
pub struct Pending<'d> {
    variables: Vec<(&'d syntax::Variable, VariableId)>,
    pools: Vec<&'d syntax::Pool>,
}

impl<'d> Checker<'d> {
    pub(super) fn declare_data(&mut self) -> Pending<'d> {
        self.model.symbols.push("none".into());
        let (mut pending, mut classes) = (Pending::default(), Vec::new());
        let mut objects = Table::default();
        for declaration in self.document.declarations() {
            let (name, domain) = match declaration {
                Declaration::Pool(pool) => {
                    let symbols =
                        self.declare_symbols("partition", pool.partitions.iter().map(|partition| &partition.name));
                    let partition = |(symbol, written): (_, &syntax::Partition)| Partition {
                        symbol,
                        weight: None,
                        values: Values::Listed(vec![]),
                        span: written.name.span,
                    };
                    let partitions = symbols.into_iter().zip(&pool.partitions).map(partition).collect();
                    let percentages =
                        structure::percentages(pool.partitions.iter().map(|partition| partition.weight.as_ref()))
                            .is_some();
                    self.model.pools.push(Pool {
                        name: pool.name.text.clone(),
                        partitions,
                        percentages,
                        span: pool.name.span,
                    });
                    pending.pools.push(pool);
                    (&pool.name, Domain::Pool(PoolId::new(self.model.pools.len() - 1)))
                }
                Declaration::Class(class) => {
                    for object in &class.objects {
                        let declared = if object.text.eq_ignore_ascii_case("none") {
                            Err(Diagnostic::error(object.span, "`none` is the link to no object")
                                .help("choose another name"))
                        } else {
                            objects.declare("object", object, ())
                        };
                        self.accept(declared);
                    }
                    let objects = class.objects.iter().map(|object| self.declare_symbol(object)).collect();
                    let id = self.model.classes.push_and_get_key(Class { name: class.name.text.clone(), objects });
                    classes.push(class);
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
        for (class, written) in classes.into_iter().enumerate().filter(|(_, class)| !class.objects.is_empty()) {
            let mut names = Table::default();
            for attribute in &written.attributes {
                let declared = names.declare("attribute", &attribute.name, ());
                self.accept(declared);
                let (domain, Name { text, span }) = (self.domain(&attribute.domain), &attribute.name);
                let add = |object: &Name| self.add_variable(&format!("{}.{text}", object.text), domain.clone(), *span);
                let variables: Vec<_> = written.objects.iter().map(add).collect();
                pending.variables.extend(variables.iter().map(|&variable| (attribute, variable)));
                self.model.attributes.push(Attribute { name: text.clone(), class: ClassId::new(class), variables });
            }
        }
        pending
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
    fn domain(&mut self, written: &syntax::Domain) -> Option<Domain> {
        match written {
            syntax::Domain::Bool => Some(Domain::Bool),
            syntax::Domain::Range(..) => Some(Domain::Whole),
            syntax::Domain::Alternatives(names) => {
                Some(Domain::Alternatives(self.declare_symbols("alternative", names)))
            }
            syntax::Domain::Named(name) => {
                let advice =
                    "a type is `bool`, a range such as `0..9`, alternatives such as `low | high`, a pool or a class";
                let error =
                    || names::unknown("type", name).suggest(&name.text, self.domains.names().chain(["bool"]), advice);
                let found = self.domains.get(&name.text).ok_or_else(error);
                self.accept(found)
            }
            syntax::Domain::Invalid => None,
        }
    }

    pub(super) fn define_variable(&mut self, written: &syntax::Variable, variable: VariableId) {
        if let syntax::Domain::Range(low, high) = &written.domain {
            let [low, high] = [low, high].map(|bound| self.constant_number(bound, "a bound"));
            self.model.variables[variable].domain = Domain::Range(low, high);
        }
        if let Some(initial) = &written.initial {
            let initial = self.expect(initial, &self.variable_types[variable].clone());
            self.model.variables[variable].initial = Some(self.constant(initial, "an initial value"));
        }
    }

    pub(super) fn constant_number(&mut self, written: &syntax::Expr, what: &str) -> Expr {
        let number = self.expect(written, &Type::Number);
        self.constant(number, what)
    }

    pub(super) fn define_data(&mut self, pending: &Pending) {
        for (written, variable) in &pending.variables {
            self.define_variable(written, *variable);
        }
        for (pool, written) in pending.pools.iter().enumerate() {
            self.define_pool(written, PoolId::new(pool));
        }
        for declaration in self.document.declarations() {
            if let Declaration::Invariant(condition) = declaration {
                let condition = self.expect(condition, &Type::Bool);
                self.model.invariants.push(condition);
            }
        }
    }

    fn define_pool(&mut self, written: &syntax::Pool, pool: PoolId) {
        let Name { text: name, span } = &written.name;
        let weights = written.partitions.iter().map(|partition| partition.weight.as_ref());
        if written.damaged {
        } else if written.partitions.is_empty() {
            self.report(
                Diagnostic::error(*span, format!("pool `{name}` is empty")).help("add a line such as `usual: 10, 20`"),
            );
        } else if let Some(total) =
            structure::percentages(weights).and_then(|shares| params::misses_whole(shares.into_iter()))
        {
            let error = Diagnostic::error(*span, format!("the weights of pool `{name}` total {total}, not 100%"));
            self.report(error.help("correct them, or leave one out so that its partition takes the rest"));
        }
        for (index, partition) in written.partitions.iter().enumerate() {
            let weight = partition.weight.as_ref().map(|weight| self.expect(weight, &Type::Number));
            let values = match &partition.values {
                syntax::Values::Listed(values) => Values::Listed(values.clone()),
                syntax::Values::Distribution { name, arguments } => {
                    let distribution = self.distribution(name, arguments.len());
                    let arguments =
                        arguments.iter().map(|argument| self.constant_number(argument, "a distribution's argument"));
                    Values::Drawn(distribution, arguments.collect())
                }
                syntax::Values::Invalid => continue,
            };
            let partition = &mut self.model.pools[pool].partitions[index];
            (partition.weight, partition.values) = (weight, values);
        }
    }

    pub(super) fn distribution(&mut self, name: &Name, arguments: usize) -> Distribution {
        let found = Distribution::ALL.into_iter().find(|known| known.name().eq_ignore_ascii_case(&name.text));
        let known = Distribution::ALL.map(Distribution::name);
        match found.map(Distribution::parameters) {
            None => self.report(names::unknown("distribution", name).suggest(
                &name.text,
                known,
                format!("there are {}", names::among(known)),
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
