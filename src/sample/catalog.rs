//! What a suite's header says of the model, so that no later stage needs the model itself.

use crate::machine::Machine;
use crate::model::{ActorId, ClassId, Domain, GIVEN_ACTOR, Model, SYSTEM_ACTOR, Symbol};
use crate::suite::{
    Actor, Attribute, AttributeType, Catalog, Class, DefaultAction, DefaultRule, Header, Origin, Parameter, Partition,
    Pool, Requirement, StepKind, UseCase,
};

pub fn origin(machine: &Machine) -> Origin {
    let model = &*machine.model;
    Origin {
        name: model.name.clone(),
        digest: machine.digest(),
        profile: machine.profile_name().map(String::from),
        product: machine.product_name().map(String::from),
        settings: model
            .settings
            .iter()
            .map(|given| (model.params[given.param].name.clone(), given.text.clone()))
            .collect(),
    }
}

pub fn catalog(machine: &Machine) -> Catalog {
    let model = &*machine.model;
    let plays =
        |id: ActorId| id != SYSTEM_ACTOR && (id != GIVEN_ACTOR || model.steps.iter().any(|step| step.actor == id));
    let actors = model.actors.iter_enumerated().filter(|(id, _)| plays(*id));
    let steps = model.steps.iter().map(|step| StepKind {
        use_case: model.flows[step.flow].name.clone(),
        actor: model.actors[step.actor].name.clone(),
        text: step.text.clone(),
        to: step.to.map(|actor| model.actors[actor].name.clone()),
        id: step.id.clone(),
        calls: step.calls.clone(),
        parameters: step
            .parameters
            .iter()
            .map(|(name, pool)| Parameter { name: name.clone(), pool: pool.map(|pool| model.pools[pool].name.clone()) })
            .collect(),
    });
    let pools = model.pools.iter_enumerated().map(|(id, pool)| {
        let partitions = pool.partitions.iter().enumerate().map(|(index, partition)| {
            // A param can give each profile its own values.
            let mut values: Vec<String> = machine
                .bound_profiles
                .iter()
                .map(|bound_profile| bound_profile.pools[id].partitions[index].to_string())
                .collect();
            values.dedup();
            Partition { name: model.symbols[partition.symbol].clone(), values: values.join(" or ") }
        });
        Pool { name: pool.name.clone(), partitions: partitions.collect() }
    });
    let action = |ignore| if ignore { DefaultAction::Ignore } else { DefaultAction::Inconclusive };
    Catalog {
        actors: actors.map(|(_, actor)| Actor { name: actor.name.clone(), class: actor.class.clone() }).collect(),
        requirements: model
            .requirements
            .iter()
            .map(|found| Requirement { id: found.id.clone(), text: found.text.clone(), source: found.source.clone() })
            .collect(),
        use_cases: model
            .flows
            .iter()
            .filter(|flow| !flow.is_session)
            .map(|flow| UseCase { name: flow.name.clone(), goal: flow.goal.clone() })
            .collect(),
        steps: steps.collect(),
        pools: pools.collect(),
        classes: model.classes.keys().map(|id| class(model, id)).collect(),
        workloads: super::workloads::workloads(machine),
        defaults: model
            .defaults
            .iter()
            .map(|rule| DefaultRule { action: action(rule.ignore), text: rule.text.clone() })
            .collect(),
    }
}

fn class(model: &Model, id: ClassId) -> Class {
    let names = |symbols: &[Symbol]| symbols.iter().map(|&symbol| model.symbols[symbol].clone()).collect();
    let attributes = model.attributes.iter().filter(|attribute| attribute.class == id).filter_map(|attribute| {
        let kind = match &model.variables[*attribute.variables.first()?].domain {
            Domain::Bool => AttributeType::Bool,
            Domain::Range(..) | Domain::Whole | Domain::Site(_) => AttributeType::Whole,
            Domain::Alternatives(symbols) => AttributeType::Alternatives(names(symbols)),
            Domain::Pool(pool) => AttributeType::Pool(model.pools[*pool].name.clone()),
            Domain::Class(class) => AttributeType::Link(model.classes[*class].name.clone()),
        };
        Some(Attribute { name: attribute.name.clone(), kind })
    });
    let class = &model.classes[id];
    Class { name: class.name.clone(), objects: names(&class.objects), attributes: attributes.collect() }
}

/// The options that draw the random tests of this header again.
pub fn options(header: &Header) -> String {
    let mut words = Vec::new();
    if let Some(plan) = &header.plan {
        words.push(
            plan.reliability
                .as_ref()
                .map_or(format!("--random {}", plan.tests), |reliability| format!("--reliability {reliability}")),
        );
        words.extend((plan.confidence != "0.95").then(|| format!("--confidence {}", plan.confidence)));
        words.extend((plan.failures > 0 || plan.sequential).then(|| format!("--failures {}", plan.failures)));
        words.extend(plan.sequential.then(|| "--sequential".into()));
    }
    words.extend(header.strata.iter().map(|strata| format!("--assume {}", strata.assumes.name())));
    words.extend(
        header.through.iter().map(|through| format!("--through {}", crate::base::display::shell_word(&through.name))),
    );
    words.push(format!("--seed {}", header.seed));
    words.join(" ")
}
