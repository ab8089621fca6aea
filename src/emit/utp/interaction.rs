//! One test as a test case: an operation of the test context, and the interaction that is its method.
//!
//! A step is one message. Selecting data, timing, keeping a value, validating, logging and finishing are actions.

use rustc_hash::FxHashMap;

use super::architecture::Architecture;
use super::document::Parts;
use super::timers::Timer;
use super::values::{Specification, Specifier};
use super::{defaults, uml, variability};
use crate::emit::xml::Xml;
use crate::emit::{EmitError, Wording, wording};
use crate::suite::{Argument, Event, Fragment, Step, Test, Wildcard, reported_names};

/// Writes the test that stands at `place` in the suite, counting from 1.
pub(super) fn write(test: &Test, place: u64, architecture: &Architecture, parts: &mut Parts) -> Result<(), EmitError> {
    let id = format!("t{place}");
    let case = format!("t{place}.case");
    parts.body.begin("ownedOperation", "Operation", &case, &test.id, &[("method", &id)]);
    let facts = format!("Scenario {}, {}.", test.key, wording::facts(test));
    uml::comment(&mut parts.body, &format!("{case}.facts"), &facts);
    parts.body.begin("ownedParameter", "Parameter", &format!("{case}.verdict"), "verdict", &RETURNS_VERDICT);
    parts.body.close().close();
    let priority = [("priority", &*place.to_string())];
    parts.apply("utp:TestCase", "Operation", &case, if architecture.ranked { &priority } else { &[] });
    objectives(test, &case, architecture, parts);
    if let Some(variants) = &architecture.variants
        && let Some(family) = &test.family
    {
        variants.trace(test, family, &case, parts)?;
    }

    parts.body.begin("ownedBehavior", "Interaction", &id, &test.id, &[("specification", &case)]);
    parts.body.element("ownedParameter", "Parameter", &format!("{id}.verdict"), "verdict", &RETURNS_VERDICT);
    parts.apply("utp:TestCase", "Behavior", &id, &[]);
    let user = architecture.actors.user(&test.steps);
    let present = architecture.actors.present(&test.steps, &test.alternatives, user)?;
    let owned = Xml::at_depth(4);
    let words = Wording::new(test);
    let mut interaction = Interaction {
        architecture,
        parts,
        words,
        number: 0,
        owned,
        variables: Default::default(),
        id,
        serial: 0,
        user,
        present,
    };
    interaction.lifelines();
    interaction.script(test)?;
    interaction.parts.body.append(&mut interaction.owned).close();
    Ok(())
}

const RETURNS_VERDICT: [(&str, &str); 2] = [("type", "Verdict"), ("direction", "return")];

fn objectives(test: &Test, case: &str, Architecture { catalog, .. }: &Architecture, parts: &mut Parts) {
    for (n, requirement) in catalog.requirements.iter().enumerate() {
        if test.requirements.iter().any(|id| *id == requirement.id) {
            let name = format!("{} covers {}", test.id, requirement.id);
            parts.depend("utp:TestObjective", &name, case, &format!("requirement{n}"));
        }
    }
    for (n, use_case) in catalog.use_cases.iter().enumerate() {
        if test.goals.iter().any(|name| *name == use_case.name) {
            let name = format!("{} meets {}", test.id, use_case.name);
            parts.depend("utp:TestObjective", &name, case, &format!("goal{n}"));
        }
    }
}

struct Interaction<'a> {
    architecture: &'a Architecture,
    parts: &'a mut Parts,
    /// It has the letters by which the variables are named.
    words: Wording,
    /// That of the step in hand, from 1.
    number: usize,
    /// Variables, messages and actions, which the interaction owns even where their fragments are nested.
    owned: Xml,
    /// The id of each letter's variable. The operands of a family test may share one.
    variables: std::collections::HashMap<String, String>,
    id: String,
    serial: u64,
    user: usize,
    /// The actors that have a lifeline.
    present: Vec<usize>,
}

impl Interaction<'_> {
    fn fresh_id(&mut self) -> String {
        self.serial += 1;
        format!("{}.{}", self.id, self.serial)
    }

    /// The lifeline of an actor, or of the system.
    fn lifeline(&self, actor: Option<usize>) -> String {
        match actor {
            Some(actor) => format!("{}.actor{actor}", self.id),
            None => format!("{}.system", self.id),
        }
    }

    fn lifelines(&mut self) {
        for &actor in &self.present {
            let id = self.lifeline(Some(actor));
            let part = format!("actor{actor}.part");
            let name = &self.architecture.actors.names[actor];
            self.parts.body.element("lifeline", "Lifeline", &id, name, &[("represents", &part)]);
        }
        let id = self.lifeline(None);
        self.parts.body.element("lifeline", "Lifeline", &id, "System", &[("represents", "system.part")]);
    }

    fn script(&mut self, test: &Test) -> Result<(), EmitError> {
        let mut selected = FxHashMap::default();
        for event in test.outline() {
            match event {
                Event::Step(step, number) => {
                    self.number = number;
                    self.step(step, &mut selected)?;
                }
                Event::Operand(fragment, index) => self.begin_variant(fragment, index),
                Event::End => {
                    self.parts.body.close().close();
                }
            }
        }
        self.number = self.words.end();
        self.choice(None, &test.alternatives)?;
        self.conclude("pass", &format!("{} ran to its end", test.id));
        Ok(())
    }

    /// A message with the actions around it. `selected` has the latest argument of each name.
    fn step<'t>(
        &mut self,
        step: &'t Step,
        selected: &mut FxHashMap<&'t str, &'t Argument<'t>>,
    ) -> Result<(), EmitError> {
        let actor = self.architecture.actors.party(step, self.user)?;
        for (place, argument) in step.args.iter().enumerate() {
            // The system is mostly expected to give back what the test selected for a stimulus.
            let previous = selected.insert(&argument.name, argument);
            if previous != Some(argument) || !step.is_observation() {
                self.select(actor, step, place)?;
            }
        }
        for (timer, seconds) in Timer::of_step(step) {
            let id = self.timer(actor, timer, "start", "utp:StartTimerAction");
            Specification::Literal(seconds.into()).write_pin(&mut self.owned, "argument", &id, "expire");
            self.owned.close();
        }
        self.choice(Some(step), &step.alternatives)?;
        for (timer, _) in Timer::of_step(step) {
            self.stop(actor, timer);
        }
        self.capture(actor, step);
        if step.is_observation() {
            self.validate(actor, "pass");
        }
        if !step.covers.is_empty() {
            self.log(actor, &format!("covered {}", step.covers.join(", ")));
        }
        Ok(())
    }

    /// The scripted step, or the end of the test, beside whatever else the system may rightly do there.
    fn choice(&mut self, scripted: Option<&Step>, alternatives: &[Step]) -> Result<(), EmitError> {
        let optional = scripted.is_some_and(|step| step.optional);
        if alternatives.is_empty() && !optional {
            if let Some(step) = scripted {
                self.message(step)?;
            }
            return Ok(());
        }
        self.begin_alt("the system chooses", "utp:DetermAlt");
        // Operands are tried in order: the expected answer comes first, and acting only once the system is silent.
        let observation = scripted.filter(|step| step.is_observation());
        if let Some(step) = observation {
            self.begin_operand("as scripted");
            self.message(step)?;
            self.parts.body.close();
        }
        for step in alternatives {
            self.begin_operand("also correct");
            self.message(step)?;
            let said = self.words.alternative(step, self.number);
            self.conclude("inconclusive", &format!("the system left the script: it {said}"));
            self.parts.body.close();
        }
        if observation.is_none() {
            self.begin_else("as scripted");
            if let Some(stimulus) = scripted {
                self.message(stimulus)?;
            }
            self.parts.body.close();
        } else if optional {
            self.begin_else("silence");
            self.conclude("inconclusive", "the system left the script: it said nothing");
            self.parts.body.close();
        }
        self.parts.body.close();
        Ok(())
    }

    fn begin_alt(&mut self, name: &str, stereotype: &str) {
        let id = self.fresh_id();
        let mut covered: Vec<_> = self.present.iter().map(|&actor| self.lifeline(Some(actor))).collect();
        covered.push(self.lifeline(None));
        let more = [("covered", &*covered.join(" ")), ("interactionOperator", "alt")];
        self.parts.body.begin("fragment", "CombinedFragment", &id, name, &more);
        self.parts.apply(stereotype, "CombinedFragment", &id, &[]);
    }

    /// Opens an operand of a variation point, after opening that or closing the operand before.
    fn begin_variant(&mut self, fragment: &Fragment, index: usize) {
        if index == 0 {
            self.begin_alt(&fragment.variation, variability::VARIATION_POINT);
        } else {
            self.parts.body.close();
        }
        let operand = &fragment.operands[index];
        let id = self.begin_operand(&operand.variant);
        let xml = self.parts.body.open("guard", &[("xmi:id", &format!("{id}.guard"))]);
        uml::literal(xml, "specification", &format!("{id}.when"), "when", &operand.when.to_string().into());
        xml.close();
        variability::mark(self.parts, "InteractionOperand", &id, &operand.when);
    }

    /// Opens an operand of the open fragment, and gives its identifier.
    fn begin_operand(&mut self, name: &str) -> String {
        let id = self.fresh_id();
        self.parts.body.begin("operand", "InteractionOperand", &id, name, &[]);
        id
    }

    /// Opens the operand that is taken when no other is.
    fn begin_else(&mut self, name: &str) {
        let id = self.begin_operand(name);
        let xml = self.parts.body.open("guard", &[("xmi:id", &format!("{id}.guard"))]);
        xml.element("specification", "Expression", &format!("{id}.else"), "else", &[("symbol", "else")]).close();
    }

    fn message(&mut self, step: &Step) -> Result<(), EmitError> {
        let id = self.fresh_id();
        let actor = self.architecture.actors.party(step, self.user)?;
        let send = format!("{id}.send");
        let receive = format!("{id}.receive");
        let (from, to) = if step.is_observation() { (None, Some(actor)) } else { (Some(actor), None) };
        for (event, party) in [(&send, from), (&receive, to)] {
            let more = [("covered", &*self.lifeline(party)), ("message", &id)];
            self.parts.body.element("fragment", "MessageOccurrenceSpecification", event, event, &more);
        }
        let more = [
            ("messageSort", "asynchCall"),
            ("sendEvent", &send),
            ("receiveEvent", &receive),
            ("signature", &format!("step{}", self.architecture.steps.find(step)?)),
            ("connector", &format!("actor{actor}-system")),
        ];
        self.owned.begin("message", "Message", &id, &step.text, &more);
        let specifier = Specifier { words: &self.words, number: self.number };
        for (n, argument) in step.args.iter().enumerate() {
            let id = format!("{id}.{n}");
            let value = specifier.argument(argument).unwrap_or_else(|| {
                let (symbol, stereotype) = match argument.wildcard {
                    Some(Wildcard::AnyOrNone) => ("*", "utp:LiteralAnyOrNull"),
                    _ => ("?", "utp:LiteralAny"),
                };
                self.parts.apply(stereotype, "LiteralSpecification", &id, &[]);
                Specification::Literal(symbol.into())
            });
            value.write(&mut self.owned, "argument", &id, &argument.name);
        }
        self.owned.close();
        if step.eventually.is_some() {
            self.parts.depend("utp:DefaultApplication", "eventually", &id, defaults::PATIENT);
        }
        Ok(())
    }

    /// Puts an action on an actor's lifeline, and gives the identifier that the action must take.
    fn execute(&mut self, actor: usize) -> String {
        let action = self.fresh_id();
        let lifeline = self.lifeline(Some(actor));
        let [start, run, finish] = ["start", "run", "finish"].map(|part| format!("{action}.{part}"));
        let xml = &mut self.parts.body;
        let event = [("covered", &*lifeline), ("execution", &run)];
        xml.element("fragment", "ExecutionOccurrenceSpecification", &start, &start, &event);
        let more = [("covered", &*lifeline), ("start", &start), ("finish", &finish), ("action", &action)];
        xml.element("fragment", "ActionExecutionSpecification", &run, &run, &more);
        xml.element("fragment", "ExecutionOccurrenceSpecification", &finish, &finish, &event);
        action
    }

    /// Asks the pool for the step's argument at `place`, if it comes from one.
    fn select(&mut self, actor: usize, step: &Step, place: usize) -> Result<(), EmitError> {
        let Architecture { catalog, steps, .. } = self.architecture;
        let Some(parameter) = catalog.steps[steps.find(step)?].parameters.get(place) else { return Ok(()) };
        let argument = &step.args[place];
        if let Some(pool) = catalog.pools.iter().position(|pool| Some(&pool.name) == parameter.pool.as_ref())
            && let Some(name) = argument.partition.as_deref()
            && let Some(partition) = catalog.pools[pool].partitions.iter().position(|partition| partition.name == name)
        {
            let id = self.execute(actor);
            let pool = format!("pool{pool}");
            let partition = format!("{pool}.{partition}");
            let name = format!("{} = {argument}", argument.name);
            uml::begin_call(&mut self.owned, "action", &id, &name, &format!("{partition}.select"), &pool);
            self.owned.element("result", "OutputPin", &format!("{id}.value"), &argument.name, &[("type", &partition)]);
            self.owned.close();
        }
        Ok(())
    }

    /// Declares a variable for each of the step's captures, and sets it.
    fn capture(&mut self, actor: usize, step: &Step) {
        for (place, argument) in step.args.iter().enumerate() {
            let Some(into) = &argument.into else { continue };
            let Some(letter) = self.words.letter(self.number, place).map(String::from) else { continue };
            let name = &reported_names(step.args.iter().map(|argument| &*argument.name))[place];
            let id = self.execute(actor);
            let xml = &mut self.owned;
            let variable = self.variables.entry(letter.clone()).or_insert_with(|| {
                let variable = format!("{id}.variable");
                xml.begin("ownedAttribute", "Property", &variable, &letter, &[]);
                uml::comment(xml, &format!("{variable}.into"), &format!("into {into}"));
                xml.close();
                variable
            });
            let more = [("structuralFeature", &**variable), ("isReplaceAll", "true")];
            xml.begin("action", "AddStructuralFeatureValueAction", &id, &format!("{letter} := {name}"), &more);
            xml.element("object", "InputPin", &format!("{id}.object"), "self", &[("type", &self.id)]);
            Specification::received(name).write_pin(xml, "value", &id, "said");
            xml.close();
        }
    }

    /// Opens a call to one of the actor's timers.
    fn timer(&mut self, actor: usize, timer: Timer, operation: &str, stereotype: &str) -> String {
        let id = self.execute(actor);
        let name = format!("{operation} {}", timer.name());
        let called = [("operation", &*format!("Timer.{operation}"))];
        self.owned.begin("action", "CallOperationAction", &id, &name, &called);
        let target = Specification::apply(timer.name(), []);
        target.write_pin_with(&mut self.owned, "target", &id, "target", &[("type", "Timer")]);
        self.parts.apply(stereotype, "CallOperationAction", &id, &[]);
        id
    }

    /// Reads a timer once the answer has come, and stops it.
    fn stop(&mut self, actor: usize, timer: Timer) {
        let id = self.timer(actor, timer, "read", "utp:ReadTimerAction");
        self.owned.element("result", "OutputPin", &format!("{id}.left"), "left", &[("type", "Duration")]).close();
        if timer == Timer::Earliest {
            let id = self.execute(actor);
            let is_early = Specification::apply("isRunning", [Specification::apply(timer.name(), [])]);
            let [fail, pass] = ["Verdict.fail", "Verdict.pass"].map(Specification::Instance);
            let name = "setVerdict(fail if early)";
            uml::begin_call(&mut self.owned, "action", &id, name, "Arbiter.setVerdict", "Arbiter");
            let verdict = Specification::apply("if", [is_early, fail, pass]);
            verdict.write_pin_with(&mut self.owned, "argument", &id, "verdict", &[("type", "Verdict")]);
            self.owned.close();
            self.parts.apply("utp:ValidationAction", "CallOperationAction", &id, &[]);
        }
        self.timer(actor, timer, "stop", "utp:StopTimerAction");
        self.owned.close();
    }

    fn validate(&mut self, actor: usize, verdict: &str) {
        let id = self.execute(actor);
        uml::set_verdict(&mut self.owned, "action", &id, verdict);
        self.parts.apply("utp:ValidationAction", "CallOperationAction", &id, &[]);
    }

    fn log(&mut self, actor: usize, entry: &str) {
        let id = self.execute(actor);
        self.owned.begin("action", "SendObjectAction", &id, "log", &[]);
        Specification::Literal(entry.into()).write_pin(&mut self.owned, "request", &id, "entry");
        self.owned.element("target", "InputPin", &format!("{id}.target"), "target", &[("type", "Log")]).close();
        self.parts.apply("utp:LogAction", "SendObjectAction", &id, &[]);
    }

    /// Tells the arbiter, logs the reason, and finishes every component.
    fn conclude(&mut self, verdict: &str, reason: &str) {
        self.validate(self.user, verdict);
        self.log(self.user, reason);
        for actor in self.present.clone() {
            let id = self.execute(actor);
            self.owned.element("action", "OpaqueAction", &id, "finish", &[]);
            self.parts.apply("utp:FinishAction", "OpaqueAction", &id, &[]);
        }
    }
}
