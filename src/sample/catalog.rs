//! What a suite's header says of the model, so that no later stage needs the model itself.

use super::request::DEFAULT_CONFIDENCE;
use crate::base::display::shell_word;
use crate::machine::Machine;
use crate::model::{
    ActorId, ClassId, Domain, Flow, GIVEN_ACTOR, Model, PoolId, SYSTEM_ACTOR, Symbol, Values, VariableId,
};
use crate::suite::{
    Actor, Attribute, AttributeType, Catalog, Class, DefaultAction, DefaultRule, Header, Origin, Parameter, Partition,
    Pool, Requirement, StepField, StepKind, UseCase,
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
            .iter_enumerated()
            .filter(|(_, flow)| !flow.is_session)
            .map(|(id, flow)| UseCase {
                name: flow.name.clone(),
                goal: flow.goal.clone(),
                inputs: inputs(model, flow),
                interrupts: interrupt(model, id),
            })
            .collect(),
        steps: steps.collect(),
        pools: model.pools.keys().map(|id| pool(machine, id)).collect(),
        classes: model.classes.keys().map(|id| class(machine, id)).collect(),
        step_fields: step_fields(model),
        workloads: super::workloads::workloads(machine),
        defaults: model
            .defaults
            .iter()
            .map(|rule| DefaultRule { action: action(rule.ignore), text: rule.text.clone() })
            .collect(),
    }
}

fn interrupt(model: &Model, flow: crate::model::FlowId) -> Option<crate::suite::Interrupt> {
    let found = model.interrupt_of(flow)?;
    let during = found.during.iter().map(|&flow| model.flows[flow].name.clone()).collect();
    Some(crate::suite::Interrupt { comes: found.comes.clone(), priority: found.priority, during })
}

fn step_fields(model: &Model) -> Vec<StepField> {
    let is_used = |field: &StepField| match field {
        StepField::Lane => !model.lanes.is_empty(),
        StepField::Interrupt => !model.interrupts.is_empty(),
        StepField::Time => model.has_time(),
        StepField::Severity => model.has_severity(),
    };
    StepField::ALL.into_iter().filter(is_used).collect()
}

fn pool(machine: &Machine, id: PoolId) -> Pool {
    let pool = &machine.model.pools[id];
    let mut partitions = Vec::new();
    for (index, partition) in pool.partitions.iter().enumerate() {
        let name = machine.model.symbols[partition.symbol].clone();
        // A sheet may be long, and its values private.
        if let Values::Column { file, heading, .. } = &partition.values {
            partitions.push(Partition { name, values: format!("column(\"{file}\", \"{heading}\")") });
            continue;
        }
        // A param can give each profile its own values.
        let mut values: Vec<String> =
            machine.bound_profiles.iter().map(|profile| profile.pools[id].partitions[index].to_string()).collect();
        values.dedup();
        partitions.push(Partition { name, values: values.join(" or ") });
    }
    Pool { name: pool.name.clone(), partitions }
}

fn class(machine: &Machine, id: ClassId) -> Class {
    let model = &*machine.model;
    let attributes = model.attributes.iter().filter(|attribute| attribute.class == id).filter_map(|attribute| {
        Some(Attribute { name: attribute.name.clone(), kind: type_of(model, *attribute.variables.first()?) })
    });
    let class = &model.classes[id];
    // A collection has names for as many objects as any profile allows, and this suite may have fewer profiles.
    let capacities = machine.bound_profiles.iter().map(|profile| profile.capacities[id]);
    let most = class.collection.as_ref().and(capacities.max()).unwrap_or(class.objects.len());
    Class {
        name: class.name.clone(),
        objects: names(model, &class.objects[..most]),
        attributes: attributes.collect(),
        collection: class.collection.is_some(),
    }
}

fn inputs(model: &Model, flow: &Flow) -> Vec<Attribute> {
    let typed = |id: VariableId| Attribute { name: model.variables[id].name.clone(), kind: type_of(model, id) };
    flow.inputs.iter().map(|input| typed(input.variable)).collect()
}

fn type_of(model: &Model, variable: VariableId) -> AttributeType {
    match &model.variables[variable].domain {
        Domain::Bool => AttributeType::Bool,
        Domain::Text => AttributeType::Text,
        Domain::Number => AttributeType::Number,
        Domain::Range(..) | Domain::Whole | Domain::Site(_) => AttributeType::Whole,
        Domain::Alternatives(symbols) => AttributeType::Alternatives(names(model, symbols)),
        Domain::Pool(pool) => AttributeType::Pool(model.pools[*pool].name.clone()),
        Domain::Class(class) => AttributeType::Link(model.classes[*class].name.clone()),
    }
}

fn names(model: &Model, symbols: &[Symbol]) -> Vec<String> {
    symbols.iter().map(|&symbol| model.symbols[symbol].clone()).collect()
}

/// The options that draw the random tests of this header again.
pub fn options(header: &Header) -> String {
    let mut words = Vec::new();
    if let Some(plan) = &header.plan {
        match (plan.mtbf, &plan.reliability) {
            (Some(mtbf), _) => words.push(format!("--mtbf {}", crate::base::display::hours_exactly(mtbf))),
            (None, Some(reliability)) => words.push(format!("--reliability {reliability}")),
            (None, None) => words.push(format!("--random {}", plan.tests)),
        }
        if plan.confidence != DEFAULT_CONFIDENCE {
            words.push(format!("--confidence {}", plan.confidence));
        }
        if plan.failures > 0 || plan.sequential {
            words.push(format!("--failures {}", plan.failures));
        }
        if plan.sequential {
            words.push("--sequential".into());
        }
    }
    if let Some(strata) = &header.strata {
        words.push(format!("--assume {}", strata.assumes.name()));
    }
    if let Some(through) = &header.through {
        words.push(format!("--through {}", shell_word(&through.name)));
    }
    words.extend(header.condition.iter().flat_map(crate::suite::SampleCondition::options));
    words.push(format!("--seed {}", header.seed));
    words.join(" ")
}
