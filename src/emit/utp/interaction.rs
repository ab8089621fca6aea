//! One test as a test case: an operation of the test context, and the interaction that is its method.
//!
//! A step is one message. Selecting data, timing, keeping a value, validating, logging and finishing are actions.

use std::collections::BTreeMap;
use std::mem::swap;

use rustc_hash::FxHashMap;

use super::architecture::{Architecture, party_id};
use super::document::Parts;
use super::timers::Timer;
use super::turns::Extent;
use super::values::{Specification, Specifier};
use super::{defaults, uml, usage, variability};
use crate::emit::cast::{Cast, Party};
use crate::emit::xml::Xml;
use crate::emit::{EmitError, Wording, wording};
use crate::suite::{Argument, Event, Fragment, Step, Test, Wildcard, reported_names};

/// Writes the test that stands at `place` in the suite, counting from 1.
pub(super) fn write(
    test: &Test,
    place: u64,
    architecture: &mut Architecture,
    parts: &mut Parts,
) -> Result<(), EmitError> {
    let cast = Cast::new(&architecture.actors, test)?;
    architecture.add_lanes(&cast.present, &mut parts.body);
    let id = format!("t{place}");
    let case = format!("t{place}.case");
    parts.body.begin("ownedOperation", "Operation", &case, &test.id, &[("method", &id)]);
    let facts = format!("Scenario {}, {}.", test.key, wording::facts(test));
    uml::comment(&mut parts.body, &format!("{case}.facts"), &facts);
    parts.body.begin("ownedParameter", "Parameter", &format!("{case}.verdict"), "verdict", &RETURNS_VERDICT);
    parts.body.close().close();
    let priority = [("priority", &*place.to_string())];
    parts.apply("utp:TestCase", "Operation", &case, if architecture.ranked { &priority } else { &[] });
    usage::mark_case(test, &case, parts);
    objectives(test, &case, architecture, parts);
    if let Some(variants) = &architecture.variants
        && let Some(family) = &test.family
    {
        variants.trace(test, family, &case, parts)?;
    }

    parts.body.begin("ownedBehavior", "Interaction", &id, &test.id, &[("specification", &case)]);
    parts.body.element("ownedParameter", "Parameter", &format!("{id}.verdict"), "verdict", &RETURNS_VERDICT);
    parts.apply("utp:TestCase", "Behavior", &id, &[]);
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
        cast,
        extent: None,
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
    cast: Cast,
    /// That of the latest step, if it is the one before the next in every product.
    extent: Option<Extent>,
}

/// The latest argument of each name.
type Selected<'t> = FxHashMap<&'t str, &'t Argument<'t>>;

impl Interaction<'_> {
    fn fresh_id(&mut self) -> String {
        self.serial += 1;
        format!("{}.{}", self.id, self.serial)
    }

    fn party(&self, step: &Step) -> Result<Party, EmitError> {
        self.cast.party(&self.architecture.actors, step, self.number)
    }

    /// The lifeline of a party, or of the system.
    fn lifeline(&self, party: Option<Party>) -> String {
        format!("{}.{}", self.id, party.map_or("system".into(), party_id))
    }

    fn lifelines(&mut self) {
        for &party in &self.cast.present {
            let id = self.lifeline(Some(party));
            let part = format!("{}.part", party_id(party));
            let name = party.name(&self.architecture.actors);
            self.parts.body.element("lifeline", "Lifeline", &id, &name, &[("represents", &part)]);
        }
        let id = self.lifeline(None);
        self.parts.body.element("lifeline", "Lifeline", &id, "System", &[("represents", "system.part")]);
    }

    fn script(&mut self, test: &Test) -> Result<(), EmitError> {
        let mut selected = Selected::default();
        let are_together = |one: &Event, next: &Event| matches!((one, next), (Event::Step(one, _), Event::Step(next, _)) if one.lane.is_some() == next.lane.is_some());
        for events in test.outline().chunk_by(are_together) {
            match events[0] {
                Event::Step(Step { lane: Some(_), .. }, _) => self.parallel(events, &mut selected)?,
                Event::Step(..) => self.steps(events, &mut selected)?,
                Event::Operand(fragment, index) => {
                    self.extent = None;
                    self.begin_variant(fragment, index);
                }
                Event::End => {
                    self.extent = None;
                    self.parts.body.close().close();
                }
            }
        }
        self.number = self.words.end();
        self.choice(None, &test.alternatives)?;
        self.conclude(None, "pass", &format!("{} ran to its end", test.id));
        Ok(())
    }

    /// Steps in lanes: a `par` with an operand for each lane.
    fn parallel<'t>(&mut self, events: &[Event<'t, 't>], selected: &mut Selected<'t>) -> Result<(), EmitError> {
        let lane = |event: &Event| if let Event::Step(step, _) = event { step.lane } else { None };
        self.begin_fragment("par", "parallel");
        let mut operands = BTreeMap::new();
        for turn in events.chunk_by(|one, next| lane(one) == lane(next)) {
            let operand = operands.entry(lane(&turn[0]).unwrap_or(0)).or_insert_with(|| self.parts.body.within(1));
            swap(operand, &mut self.parts.body);
            let written = self.steps(turn, selected);
            swap(operand, &mut self.parts.body);
            written?;
        }
        for (lane, mut operand) in operands {
            self.begin_operand(&format!("lane {lane}"));
            self.parts.body.append(&mut operand).close();
        }
        self.parts.body.close();
        Ok(())
    }

    /// Steps in a row. Those of an interrupt are a critical region, since nothing else comes between them.
    fn steps<'t>(&mut self, events: &[Event<'t, 't>], selected: &mut Selected<'t>) -> Result<(), EmitError> {
        let are_together =
            |one: &Event, next: &Event| matches!(one, Event::Step(step, _) if next.shares_interrupt(step));
        for stretch in events.chunk_by(are_together) {
            let interrupt = if let Event::Step(step, _) = stretch[0] { step.interrupt.as_deref() } else { None };
            if let Some(name) = interrupt {
                let id = self.begin_fragment("critical", name);
                self.parts.apply(usage::INTERRUPT, "CombinedFragment", &id, &[]);
                self.begin_operand(&format!("interrupt {name}"));
            }
            for event in stretch {
                let Event::Step(step, number) = *event else { continue };
                self.number = number;
                let earlier = self.extent.replace(Extent::new(self.party(step)?));
                self.step(step, selected)?;
                if let (Some(earlier), Some(extent)) = (earlier, &self.extent) {
                    extent.order_after(&earlier, &self.id, number, &mut self.owned);
                }
            }
            if interrupt.is_some() {
                self.parts.body.close().close();
            }
        }
        Ok(())
    }

    /// A message with the actions around it.
    fn step<'t>(&mut self, step: &'t Step, selected: &mut Selected<'t>) -> Result<(), EmitError> {
        let actor = self.party(step)?;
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
        let message = self.choice(Some(step), &step.alternatives)?;
        if let (Some(extent), Some(message)) = (&mut self.extent, message) {
            extent.receive(format!("{message}.receive"));
        }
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
    ///
    /// Gives the identifier of the scripted message.
    fn choice(&mut self, scripted: Option<&Step>, alternatives: &[Step]) -> Result<Option<String>, EmitError> {
        let optional = scripted.is_some_and(|step| step.optional);
        if alternatives.is_empty() && !optional {
            return scripted.map(|step| self.message(step)).transpose();
        }
        let mut message = None;
        self.begin_alt("the system chooses", "utp:DetermAlt");
        // Operands are tried in order: the expected answer comes first, and acting only once the system is silent.
        let observation = scripted.filter(|step| step.is_observation());
        if let Some(step) = observation {
            self.begin_operand("as scripted");
            message = Some(self.message(step)?);
            self.parts.body.close();
        }
        for step in alternatives {
            self.begin_operand("also correct");
            self.message(step)?;
            let said = self.words.alternative(step, self.number);
            self.conclude(Some(self.party(step)?), "inconclusive", &format!("the system left the script: it {said}"));
            self.parts.body.close();
        }
        if observation.is_none() {
            self.begin_else("as scripted");
            if let Some(stimulus) = scripted {
                message = Some(self.message(stimulus)?);
            }
            self.parts.body.close();
        } else if optional {
            self.begin_else("silence");
            let party = scripted.map(|step| self.party(step)).transpose()?;
            self.conclude(party, "inconclusive", "the system left the script: it said nothing");
            self.parts.body.close();
        }
        self.parts.body.close();
        Ok(message)
    }

    /// Opens a fragment over all lifelines, and gives its identifier.
    fn begin_fragment(&mut self, operator: &str, name: &str) -> String {
        let id = self.fresh_id();
        let mut covered: Vec<_> = self.cast.present.iter().map(|&party| self.lifeline(Some(party))).collect();
        covered.push(self.lifeline(None));
        let more = [("covered", &*covered.join(" ")), ("interactionOperator", operator)];
        self.parts.body.begin("fragment", "CombinedFragment", &id, name, &more);
        id
    }

    fn begin_alt(&mut self, name: &str, stereotype: &str) {
        let id = self.begin_fragment("alt", name);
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

    /// Gives its identifier.
    fn message(&mut self, step: &Step) -> Result<String, EmitError> {
        let id = self.fresh_id();
        let actor = self.party(step)?;
        let send = format!("{id}.send");
        let receive = format!("{id}.receive");
        if let Some(extent) = &mut self.extent {
            extent.add_message(&send);
        }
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
            ("connector", &format!("{}-system", party_id(actor))),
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
        usage::mark_message(step, &id, self.parts);
        Ok(id)
    }

    /// Puts an action on an actor's lifeline, and gives the identifier that the action must take.
    fn execute(&mut self, actor: Party) -> String {
        let action = self.fresh_id();
        let lifeline = self.lifeline(Some(actor));
        let [start, run, finish] = ["start", "run", "finish"].map(|part| format!("{action}.{part}"));
        if let Some(extent) = &mut self.extent {
            extent.add_action(&start, &finish);
        }
        let xml = &mut self.parts.body;
        let event = [("covered", &*lifeline), ("execution", &run)];
        xml.element("fragment", "ExecutionOccurrenceSpecification", &start, &start, &event);
        let more = [("covered", &*lifeline), ("start", &start), ("finish", &finish), ("action", &action)];
        xml.element("fragment", "ActionExecutionSpecification", &run, &run, &more);
        xml.element("fragment", "ExecutionOccurrenceSpecification", &finish, &finish, &event);
        action
    }

    /// Asks the pool for the step's argument at `place`, if it comes from one.
    fn select(&mut self, actor: Party, step: &Step, place: usize) -> Result<(), EmitError> {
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
    fn capture(&mut self, actor: Party, step: &Step) {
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
    fn timer(&mut self, actor: Party, timer: Timer, operation: &str, stereotype: &str) -> String {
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
    fn stop(&mut self, actor: Party, timer: Timer) {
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

    fn validate(&mut self, actor: Party, verdict: &str) {
        let id = self.execute(actor);
        uml::set_verdict(&mut self.owned, "action", &id, verdict);
        self.parts.apply("utp:ValidationAction", "CallOperationAction", &id, &[]);
    }

    fn log(&mut self, actor: Party, entry: &str) {
        let id = self.execute(actor);
        self.owned.begin("action", "SendObjectAction", &id, "log", &[]);
        Specification::Literal(entry.into()).write_pin(&mut self.owned, "request", &id, "entry");
        self.owned.element("target", "InputPin", &format!("{id}.target"), "target", &[("type", "Log")]).close();
        self.parts.apply("utp:LogAction", "SendObjectAction", &id, &[]);
    }

    /// Tells the arbiter, logs the reason, and finishes every component. In a lane, it is the `witness` who tells.
    fn conclude(&mut self, witness: Option<Party>, verdict: &str, reason: &str) {
        let teller = witness.filter(|party| party.lane.is_some()).unwrap_or(self.cast.present[0]);
        self.validate(teller, verdict);
        self.log(teller, reason);
        for actor in self.cast.present.clone() {
            let id = self.execute(actor);
            self.owned.element("action", "OpaqueAction", &id, "finish", &[]);
            self.parts.apply("utp:FinishAction", "OpaqueAction", &id, &[]);
        }
    }
}
