//! The bytes of a model that its digest hashes: all that it means, and no comment, layout or position.
//!
//! They are frozen, and so is the checker's numbering of symbols, variables and steps, which they hold. Each type is
//! taken apart without `..`, so a new field does not compile until it is placed here. It must be left out at its
//! default, so that a model which does not use it keeps its digest.
#![warn(clippy::wildcard_enum_match_arm)]

use super::{
    Actor, Attribute, Branch, BranchInfo, Choice, ChoiceKind, Class, Collection, DefaultRule, Distribution, Domain,
    Expr, ExprKind, Extension, Family, Feature, Flow, Input, Interrupt, Leave, Literal, Model, NamedState, Operator,
    Param, Partition, Placeholder, Pool, Profile, Requirement, Rule, Setting, Shape, Site, Source, Statement,
    StatementKind, Step, StepAttributes, StepKind, Values, Variable, Variation,
};
use crate::base::fingerprint::{Bytes, Canonical, Fields};

impl Canonical for Model {
    fn write(&self, out: &mut Bytes) {
        // Workloads say how to load the system, not how it is used.
        let Model {
            name,
            actors,
            requirements,
            params,
            settings,
            profiles,
            symbols,
            variables,
            invariants,
            pools,
            classes,
            attributes,
            flows,
            entry,
            steps,
            states,
            choices,
            branches,
            defaults,
            family,
            workloads: _,
            interrupts,
            // These follow from the flows.
            lanes: _,
            doubles: _,
        } = self;
        out.record_with(
            &[
                ("name", name),
                ("actors", actors),
                ("requirements", requirements),
                ("params", params),
                ("settings", settings),
                ("profiles", profiles),
                ("symbols", symbols),
                ("variables", variables),
                ("invariants", invariants),
                ("pools", pools),
                ("classes", classes),
                ("attributes", attributes),
                ("flows", flows),
                ("entry", entry),
                ("steps", steps),
                ("states", states),
                ("choices", choices),
                ("branches", branches),
                ("defaults", defaults),
                ("family", family),
            ],
            &[("interrupts", (!interrupts.is_empty()).then_some(interrupts))],
        );
    }
}

impl Canonical for Interrupt {
    fn write(&self, out: &mut Bytes) {
        let Interrupt { flow, branch, is_rate, id, priority, during, position: _, comes: _, span: _ } = self;
        out.record(&[
            ("flow", flow),
            ("branch", branch),
            ("is_rate", is_rate),
            ("id", id),
            ("priority", &priority.to_string()),
            ("during", during),
        ]);
    }
}

impl Canonical for Actor {
    fn write(&self, out: &mut Bytes) {
        let Actor { name, class, span: _ } = self;
        out.record(&[("name", name), ("class", class)]);
    }
}

impl Canonical for Requirement {
    fn write(&self, out: &mut Bytes) {
        let Requirement { id, source, text, span: _ } = self;
        out.record(&[("id", id), ("source", source), ("text", text)]);
    }
}

impl Canonical for Param {
    fn write(&self, out: &mut Bytes) {
        let Param { name, value, shape, span: _ } = self;
        out.record(&[("name", name), ("value", value), ("shape", shape)]);
    }
}

impl Canonical for Setting {
    fn write(&self, out: &mut Bytes) {
        let Setting { param, value, text: _ } = self;
        out.record(&[("param", param), ("value", value)]);
    }
}

impl Canonical for Profile {
    fn write(&self, out: &mut Bytes) {
        let Profile { name, share, settings } = self;
        out.record(&[("name", name), ("share", share), ("settings", settings)]);
    }
}

impl Canonical for Variable {
    fn write(&self, out: &mut Bytes) {
        let Variable { name, domain, initial, flow, span: _ } = self;
        out.record(&[("name", name), ("domain", domain), ("initial", initial), ("flow", flow)]);
    }
}

impl Canonical for Pool {
    fn write(&self, out: &mut Bytes) {
        let Pool { name, partitions, percentages: _, span: _ } = self;
        out.record(&[("name", name), ("partitions", partitions)]);
    }
}

impl Canonical for Partition {
    fn write(&self, out: &mut Bytes) {
        let Partition { symbol, weight, values, span: _ } = self;
        out.record(&[("symbol", symbol), ("weight", weight), ("values", values)]);
    }
}

impl Canonical for Class {
    fn write(&self, out: &mut Bytes) {
        let Class { name, objects, collection } = self;
        out.record_with(&[("name", name), ("objects", objects)], &[("collection", if_any(collection))]);
    }
}

impl Canonical for Collection {
    fn write(&self, out: &mut Bytes) {
        let Collection { capacity, exists, count } = self;
        out.record(&[("capacity", capacity), ("exists", exists), ("count", count)]);
    }
}

impl Canonical for Input {
    fn write(&self, out: &mut Bytes) {
        let Input { variable, default } = self;
        out.record(&[("variable", variable), ("default", default)]);
    }
}

fn if_any(value: &Option<impl Canonical>) -> Option<&dyn Canonical> {
    value.as_ref().map(|value| value as &dyn Canonical)
}

impl Canonical for Attribute {
    fn write(&self, out: &mut Bytes) {
        let Attribute { name, class, variables } = self;
        out.record(&[("name", name), ("class", class), ("variables", variables)]);
    }
}

impl Canonical for DefaultRule {
    fn write(&self, out: &mut Bytes) {
        let DefaultRule { ignore, text } = self;
        out.record(&[("ignore", ignore), ("text", text)]);
    }
}

impl Canonical for Flow {
    fn write(&self, out: &mut Bytes) {
        let Flow {
            name,
            is_session,
            goal,
            preconditions,
            postconditions,
            inputs,
            locals,
            succeeded,
            body,
            extensions,
            size,
            span: _,
        } = self;
        out.record_with(
            &[
                ("name", name),
                ("is_session", is_session),
                ("goal", goal),
                ("preconditions", preconditions),
                ("postconditions", postconditions),
                ("locals", locals),
                ("succeeded", succeeded),
                ("body", body),
                ("extensions", extensions),
                ("size", size),
            ],
            &[("inputs", (!inputs.is_empty()).then_some(inputs))],
        );
    }
}

impl Canonical for Statement {
    fn write(&self, out: &mut Bytes) {
        let Statement { index, kind, instead, after, span: _ } = self;
        out.record(&[("index", index), ("kind", kind), ("instead", instead), ("after", after)]);
    }
}

impl Canonical for Branch {
    fn write(&self, out: &mut Bytes) {
        let Branch { weight, guard, variant, body } = self;
        out.record(&[("weight", weight), ("guard", guard), ("variant", variant), ("body", body)]);
    }
}

impl Canonical for Extension {
    fn write(&self, out: &mut Bytes) {
        let Extension { branch, taken_at } = self;
        out.record(&[("branch", branch), ("taken_at", taken_at)]);
    }
}

impl Canonical for Site {
    fn write(&self, out: &mut Bytes) {
        let Site { choice, extensions } = self;
        out.record(&[("choice", choice), ("extensions", extensions)]);
    }
}

impl Canonical for Choice {
    fn write(&self, out: &mut Bytes) {
        let Choice { flow, kind, branches, name: _, percentages: _, span: _ } = self;
        out.record(&[("flow", flow), ("kind", kind), ("branches", branches)]);
    }
}

impl Canonical for BranchInfo {
    fn write(&self, out: &mut Bytes) {
        let BranchInfo { choice, implicit, name: _, title: _, weight: _, guard: _, span: _ } = self;
        out.record(&[("choice", choice), ("implicit", implicit)]);
    }
}

impl Canonical for NamedState {
    fn write(&self, out: &mut Bytes) {
        let NamedState { flow, name } = self;
        out.record(&[("flow", flow), ("name", name)]);
    }
}

impl Canonical for StepKind {
    fn write(&self, out: &mut Bytes) {
        let StepKind { flow, actor, text, to, id, calls, parameters, span: _ } = self;
        out.record(&[
            ("flow", flow),
            ("actor", actor),
            ("text", text),
            ("to", to),
            ("id", id),
            ("calls", calls),
            ("parameters", parameters),
        ]);
    }
}

impl Canonical for Step {
    fn write(&self, out: &mut Bytes) {
        let Step { kind, placeholders, attributes, takes, costs } = self;
        let StepAttributes { within, not_before, eventually, severity, lane: _ } = attributes;
        let severity = severity.map(|severity| severity.name().to_string());
        out.record_with(
            &[("kind", kind), ("placeholders", placeholders), ("within", within)],
            &[
                ("not_before", if_any(not_before)),
                ("eventually", if_any(eventually)),
                ("takes", if_any(takes)),
                ("costs", if_any(costs)),
                ("severity", if_any(&severity)),
            ],
        );
    }
}

impl Canonical for Placeholder {
    fn write(&self, out: &mut Bytes) {
        let Placeholder { source, span: _ } = self;
        out.record(&[("source", source)]);
    }
}

impl Canonical for Family {
    fn write(&self, out: &mut Bytes) {
        // Naming one more product changes no other's meaning.
        let Family { variations, variants, rules, products: _ } = self;
        out.record(&[("variations", variations), ("variants", variants), ("rules", rules)]);
    }
}

impl Canonical for Variation {
    fn write(&self, out: &mut Bytes) {
        let Variation { name, variants, least, most, span: _ } = self;
        out.record(&[("name", name), ("variants", variants), ("least", least), ("most", most)]);
    }
}

impl Canonical for Rule {
    fn write(&self, out: &mut Bytes) {
        let Rule { left, excludes, right, span: _ } = self;
        out.record(&[("left", left), ("excludes", excludes), ("right", right)]);
    }
}

impl Canonical for Expr {
    fn write(&self, out: &mut Bytes) {
        let Expr { kind, span: _ } = self;
        kind.write(out);
    }
}

impl Canonical for ExprKind {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Constant(value) => out.variant("Constant", value),
            Self::Param(param) => out.variant("Param", param),
            Self::Variant(variant) => out.variant("Variant", variant),
            Self::Variable(variable) => out.variant("Variable", variable),
            Self::Attribute(object, attribute) => out.variant("Attribute", &(object, attribute)),
            Self::Not(inner) => out.variant("Not", inner),
            Self::Negate(inner) => out.variant("Negate", inner),
            Self::Abs(inner) => out.variant("Abs", inner),
            Self::Binary(operator, both) => out.variant("Binary", &(operator, both)),
            Self::In(value, list) => out.variant("In", &(value, list)),
            Self::If(parts) => out.variant("If", parts),
            Self::Count(conditions) => out.variant("Count", conditions),
            Self::Value(inner) => out.variant("Value", inner),
            Self::Sum(terms) => out.variant("Sum", terms),
            Self::Text(text) => out.variant("Text", text),
            Self::Carried(place) => out.variant("Carried", place),
            Self::Named(inner, shape) => out.variant("Named", &(inner, shape)),
            Self::Join(parts) => out.variant("Join", parts),
            Self::List(items) => out.variant("List", items),
        }
    }
}

impl Canonical for StatementKind {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Step(step) => out.variant("Step", step),
            Self::Set { target, value } => out.variant("Set", &Fields(&[("target", target), ("value", value)])),
            Self::If { arms, otherwise } => out.variant("If", &Fields(&[("arms", arms), ("otherwise", otherwise)])),
            Self::Choose { choice, branches } => {
                out.variant("Choose", &Fields(&[("choice", choice), ("branches", branches)]))
            }
            Self::Repeat(body) => out.variant("Repeat", body),
            Self::Parallel { choice, lanes } => out.variant("Parallel", &(choice, lanes)),
            Self::Call { flow, tries, arguments } if arguments.is_empty() => {
                out.variant("Call", &Fields(&[("flow", flow), ("tries", tries)]))
            }
            Self::Call { flow, tries, arguments } => {
                out.variant("Call", &Fields(&[("flow", flow), ("tries", tries), ("arguments", arguments)]))
            }
            Self::New { class, target } => out.variant("New", &(class, target)),
            Self::Delete { class, object } => out.variant("Delete", &(class, object)),
            Self::State(state) => out.variant("State", state),
            Self::Goto(index) => out.variant("Goto", index),
            Self::Covers(requirements) => out.variant("Covers", requirements),
            Self::Leave(leave) => out.variant("Leave", leave),
        }
    }
}

impl Canonical for Source {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Pool { variable, pool, fixed } => {
                out.variant("Pool", &Fields(&[("variable", variable), ("pool", pool), ("fixed", fixed)]))
            }
            Self::Range { variable, low, high } => {
                out.variant("Range", &Fields(&[("variable", variable), ("low", low), ("high", high)]))
            }
            Self::Objects { variable, candidates } => {
                out.variant("Objects", &Fields(&[("variable", variable), ("candidates", candidates)]))
            }
            Self::Computed(expr, shape) => out.variant("Computed", &(expr, shape)),
            Self::Concrete(expr, shape) => out.variant("Concrete", &(expr, shape)),
            // Whether it is concrete follows from its value.
            Self::Near { value, concrete: _, tolerance, relative } => {
                out.variant("Near", &(value, tolerance, relative))
            }
            Self::Between(low, high) => out.variant("Between", &(low, high)),
            Self::Into(target) => out.variant("Into", target),
            Self::Any => "Any".write(out),
            Self::AnyOrNone => "AnyOrNone".write(out),
        }
    }
}

impl Canonical for Domain {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Bool => "Bool".write(out),
            Self::Range(low, high) => out.variant("Range", &(low, high)),
            Self::Whole => "Whole".write(out),
            Self::Alternatives(symbols) => out.variant("Alternatives", symbols),
            Self::Pool(pool) => out.variant("Pool", pool),
            Self::Class(class) => out.variant("Class", class),
            Self::Site(places) => out.variant("Site", places),
            Self::Text => "Text".write(out),
            Self::Number => "Number".write(out),
        }
    }
}

impl Canonical for Values {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Listed(values) => out.variant("Listed", values),
            Self::Drawn(distribution, arguments) => out.variant("Drawn", &(distribution, arguments)),
            Self::Unique(prefix) => out.variant("Unique", prefix),
            Self::Pattern(pattern) => out.variant("Pattern", &pattern.source),
            // Where they come from means nothing.
            Self::Column { file: _, heading: _, values } => out.variant("Listed", &values.iter().collect::<Vec<_>>()),
        }
    }
}

impl Canonical for Shape {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Number => "Number".write(out),
            Self::Bool => "Bool".write(out),
            Self::Symbol => "Symbol".write(out),
            Self::Partition(pool) => out.variant("Partition", pool),
            Self::Carried => "Carried".write(out),
        }
    }
}

impl Canonical for ChoiceKind {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Either => "Either".write(out),
            Self::Extensions => "Extensions".write(out),
            Self::Interrupts => "Interrupts".write(out),
            Self::Rates => "Rates".write(out),
            Self::Lanes => "Lanes".write(out),
            Self::Vary(variation) => out.variant("Vary", variation),
        }
    }
}

impl Canonical for Feature {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Variant(variant) => out.variant("Variant", variant),
            Self::Variation(variation) => out.variant("Variation", variation),
        }
    }
}

impl Canonical for Literal {
    fn write(&self, out: &mut Bytes) {
        match self {
            Self::Number(number) => out.variant("Number", number),
            Self::Text(text) => out.variant("Text", text),
            Self::Null => "Null".write(out),
        }
    }
}

impl Canonical for Leave {
    fn write(&self, out: &mut Bytes) {
        let name = match self {
            Self::Break => "Break",
            Self::Return => "Return",
            Self::Abandon => "Abandon",
            Self::Quit => "Quit",
            Self::Resume => "Resume",
        };
        name.write(out);
    }
}

impl Canonical for Operator {
    fn write(&self, out: &mut Bytes) {
        let name = match self {
            Self::Or => "Or",
            Self::And => "And",
            Self::Equal => "Equal",
            Self::NotEqual => "NotEqual",
            Self::Less => "Less",
            Self::LessOrEqual => "LessOrEqual",
            Self::Greater => "Greater",
            Self::GreaterOrEqual => "GreaterOrEqual",
            Self::Add => "Add",
            Self::Subtract => "Subtract",
            Self::Multiply => "Multiply",
            Self::Divide => "Divide",
            Self::Div => "Div",
            Self::Mod => "Mod",
            Self::Min => "Min",
            Self::Max => "Max",
        };
        name.write(out);
    }
}

impl Canonical for Distribution {
    fn write(&self, out: &mut Bytes) {
        let name = match self {
            Self::Uniform => "uniform",
            Self::Normal => "normal",
            Self::Lognormal => "lognormal",
            Self::Exponential => "exponential",
        };
        name.write(out);
    }
}
