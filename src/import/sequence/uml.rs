//! The interactions of a UML model in XMI, those of the UML Testing Profile included.

use clap::ValueEnum;
use roxmltree::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ordering::{self, Orderings};
use super::xmi::{self, Element, Xmi, kind, name};
use super::{
    Diagram, Diagrams, Event, Fragment, Label, Lifeline, Message, Operand, Side, VARIATION_POINT, label, specification,
};
use crate::base::diagnostic::Diagnostic;
use crate::base::input::Input;
use crate::base::number;
use crate::base::xml::{XmlFile, children, plain, prefixed};
use crate::import::model_text::Timers;
use crate::import::values::{Piece, Value, template};
use crate::import::{Outcome, Reading};
use crate::syntax::Severity;

pub(in crate::import) fn read(input: Input, reading: &mut Reading) -> Outcome<Diagrams> {
    let file = reading.xml(input)?;
    let document = file.parse()?;
    let xmi = Xmi::new(&document);
    let elements = || document.descendants().filter(|node| node.is_element());
    let objective = |node: Element| Some((plain(node, "id")?.to_string(), plain(node, "specification")?.to_string()));
    let objectives = elements()
        .filter(|node| node.tag_name().name() == "TestObjectiveSpecification")
        .filter_map(objective)
        .collect();
    let mut diagrams = Vec::new();
    for node in elements().filter(|&node| kind(node) == "Interaction" && prefixed(node, "id").is_some()) {
        let mut reader = Reader {
            xmi: &xmi,
            file: &file,
            reading,
            objectives: &objectives,
            lifelines: FxHashMap::default(),
            covering: FxHashMap::default(),
            by_end: FxHashMap::default(),
            placed: FxHashSet::default(),
            orderings: Orderings::default(),
            is_test: xmi.has(node, "TestCase"),
            timers: Timers::default(),
            reversed: 0,
        };
        diagrams.push(reader.interaction(node));
    }
    if diagrams.is_empty() {
        let error = Diagnostic::error(file.span(document.root_element()), "this model holds no interaction");
        return Err(error.help("sequence diagrams are imported; in Papyrus they are in the `.uml` file"));
    }
    let sut = elements().filter(|&node| xmi.has(node, "SUT")).find_map(|part| xmi.follow(part, "type"));
    let named = sut.or_else(|| elements().find(|&node| kind(node) == "Model")).map(name);
    let model_name = named.filter(|name| !matches!(*name, "" | "model" | "Model" | "RootElement")).map(String::from);
    Ok(Diagrams { all: diagrams, model_name })
}

/// How many replies come before any message that they could answer.
fn unasked_replies(messages: &[Message]) -> usize {
    let mut sent = FxHashSet::default();
    let mut unasked = 0;
    for message in messages {
        sent.insert((message.from, message.to));
        if message.reply && !sent.contains(&(message.to, message.from)) {
            unasked += 1;
        }
    }
    unasked
}

/// The reader of one interaction.
struct Reader<'a, 'd, 'r> {
    xmi: &'d Xmi<'a>,
    file: &'d XmlFile,
    reading: &'d mut Reading<'r>,
    objectives: &'d FxHashMap<String, String>,
    lifelines: FxHashMap<NodeId, usize>,
    /// The lifeline that claims each occurrence.
    covering: FxHashMap<&'a str, usize>,
    by_end: FxHashMap<&'a str, Element<'a>>,
    placed: FxHashSet<NodeId>,
    orderings: Orderings,
    is_test: bool,
    /// Those that were just started.
    timers: Timers,
    /// How many messages are received before they are sent.
    reversed: usize,
}

impl<'a> Reader<'a, '_, '_> {
    fn interaction(&mut self, node: Element<'a>) -> Diagram {
        let mut lifelines = Vec::new();
        for (index, lifeline) in children(node, "lifeline").enumerate() {
            self.lifelines.insert(lifeline.id(), index);
            self.covering.extend(xmi::ids(lifeline, "coveredBy").map(|id| (id, index)));
            lifelines.push(self.lifeline(lifeline, index));
        }
        for message in children(node, "message") {
            let ends = xmi::ids(message, "sendEvent").chain(xmi::ids(message, "receiveEvent"));
            self.by_end.extend(ends.map(|id| (id, message)));
        }
        for ordering in node.descendants().filter(|one| one.tag_name().name() == "generalOrdering") {
            let message = |end| xmi::ids(ordering, end).find_map(|id| self.by_end.get(id));
            if let (Some(&before), Some(&after)) = (message("before"), message("after")) {
                self.orderings.entry(self.file.span(after)).or_default().push(self.file.span(before));
            }
        }
        let mut events = self.events(node);
        for message in children(node, "message") {
            if self.placed.insert(message.id()) {
                self.reading
                    .lose(self.file.span(message), "this message has no place among the others, and is put last");
                events.push(Event::Message(self.message(message)));
            }
        }
        let span = self.file.span(node);
        if self.reorder(&mut events) {
            self.reading
                .lose(span, "the occurrences are stored out of order, so the messages are taken in their own order");
        }
        for rule in
            children(node, "ownedRule").filter(|&rule| matches!(kind(rule), "TimeConstraint" | "DurationConstraint"))
        {
            self.reading.lose(self.file.span(rule), "a constraint on time is left out; see `within`");
        }
        Diagram { name: name(node).into(), span, lifelines, events }
    }

    /// Some tools store occurrences in no order. That shows in receipts before sendings, or replies before calls.
    fn reorder(&self, events: &mut Vec<Event>) -> bool {
        let drawn = |event: &Event| if let Event::Message(message) = event { Some(message.clone()) } else { None };
        let stored: Vec<_> = events.iter().filter_map(drawn).collect();
        let mut listed = stored.clone();
        listed.sort_by_key(|message| message.span);
        let answers_first = stored.first().is_some_and(|first| first.reply);
        let backwards = stored.len() > 2 && stored.is_sorted_by_key(|message| std::cmp::Reverse(message.span));
        let disordered = self.reversed * 2 > stored.len()
            || backwards
            || answers_first
            || unasked_replies(&listed) < unasked_replies(&stored);
        if stored.len() < self.placed.len() || !disordered || stored.is_sorted_by_key(|message| message.span) {
            return false;
        }
        events.retain(|event| !matches!(event, Event::Message(_)));
        events.splice(..0, listed.into_iter().map(Event::Message));
        true
    }

    fn lifeline(&self, node: Element<'a>, index: usize) -> Lifeline {
        let part = self.xmi.follow(node, "represents");
        let class = part.and_then(|part| self.xmi.follow(part, "type"));
        let marked =
            |stereotype| [Some(node), part, class].into_iter().flatten().any(|one| self.xmi.has(one, stereotype));
        let side = if marked("SUT") {
            Some(Side::System)
        } else if marked("TestComponent") || marked("actor") || class.is_some_and(|class| kind(class) == "Actor") {
            Some(Side::Actor)
        } else {
            None
        };
        // An editor's own `Lifeline2` says less than the part or the class that it stands for.
        let telling = |name: &&str| {
            !matches!(name.trim_end_matches(char::is_numeric), "" | "Lifeline" | "Property" | "Attribute")
        };
        let names = [Some(node), part, class].into_iter().flatten().map(name);
        let shown = names.clone().find(telling).or_else(|| names.clone().find(|name| !name.is_empty()));
        Lifeline {
            name: shown.map_or_else(|| format!("Lifeline {}", index + 1), String::from),
            class: class.map(name).filter(|name| !name.is_empty()).map(String::from),
            alias: names.clone().find(|name| Some(*name) != shown && !name.is_empty()).map(String::from),
            group: None,
            side,
        }
    }

    fn events(&mut self, owner: Element<'a>) -> Vec<Event> {
        let mut events = Vec::new();
        for node in children(owner, "fragment") {
            let id = prefixed(node, "id").unwrap_or_default();
            let span = self.file.span(node);
            if let Some(message) = self.by_end.get(id).copied().or_else(|| self.xmi.follow(node, "message")) {
                if self.placed.insert(message.id()) {
                    if xmi::ids(message, "sendEvent").any(|send| send != id) {
                        self.reversed += 1;
                    }
                    events.push(Event::Message(self.message(message)));
                }
                continue;
            }
            match kind(node) {
                "CombinedFragment" | "ConsiderIgnoreFragment" => {
                    let fragment = self.fragment(node);
                    events.extend(ordering::merged(fragment, &self.orderings));
                }
                "InteractionOperand" => events.extend(self.events(node)),
                "InteractionUse" => {
                    events.push(Event::Use(name(self.xmi.follow(node, "refersTo").unwrap_or(node)).into(), span))
                }
                "ActionExecutionSpecification" => {
                    if let Some(action) = self.xmi.follow(node, "action") {
                        events.extend(self.action(action));
                    }
                }
                "StateInvariant" => self.reading.lose(span, "a state invariant is left out"),
                "Continuation" => self.reading.lose(span, "a continuation is left out"),
                _ => {}
            }
        }
        events
    }

    /// What the testing profile's actions say about the steps.
    fn action(&mut self, action: Element<'a>) -> Option<Event> {
        let pinned = |is_target: bool| {
            let pins = action.children().filter(|pin| (pin.tag_name().name() == "target") == is_target);
            let value = pins.flat_map(|pin| pin.descendants()).find(|node| node.tag_name().name() == "value");
            value.map(|value| self.xmi.text(value))
        };
        let (target, value) = (pinned(true), pinned(false));
        if self.xmi.has(action, "StartTimerAction") {
            let timer = match target {
                Some("earliest") => &mut self.timers.not_before,
                Some("patience") => &mut self.timers.eventually,
                _ => &mut self.timers.within,
            };
            *timer = value.and_then(number::parse).filter(|&time| time > 0.into()).map(|time| number::show(&time));
        } else if self.xmi.has(action, "LogAction") {
            let known = |id: &str| self.objectives.get(id).map(|text| (id.to_string(), text.clone()));
            return Some(Event::Covers(value?.strip_prefix("covered ")?.split(", ").filter_map(known).collect()));
        }
        self.xmi.has(action, "FinishAction").then_some(Event::Finish)
    }

    fn fragment(&mut self, node: Element<'a>) -> Fragment {
        let varies =
            self.xmi.has(node, VARIATION_POINT) || children(node, "operand").any(|one| self.xmi.has(one, "Variant"));
        let operator = if varies { VARIATION_POINT } else { plain(node, "interactionOperator").unwrap_or("seq") };
        let mut operands = Vec::new();
        for operand in children(node, "operand") {
            let part = |property| {
                children(children(operand, "guard").next()?, property).next().map(|value| self.xmi.text(value))
            };
            let guard = part("specification").map(label::guard).filter(|guard| !matches!(*guard, "" | "undefined"));
            let own = Some(name(operand)).filter(|name| !name.is_empty() && !name.starts_with("InteractionOperand"));
            let guard = if varies { own.or(guard) } else { guard.or(own) }.unwrap_or_default().to_string();
            let [least, most] = ["minint", "maxint"].map(|bound| part(bound).map(|text| text.parse::<u64>().ok()));
            // Bounds of 0 are what an editor leaves where none was typed.
            let rounds = Some((least.flatten().unwrap_or(0), most.or(least).flatten().filter(|&most| most > 0)));
            operands.push(Operand {
                guard,
                rounds: rounds.filter(|&rounds| rounds != (0, None)),
                events: self.events(operand),
            });
        }
        let name = Some(name(node)).filter(|name| !name.is_empty()).unwrap_or("Variation").into();
        Fragment { span: self.file.span(node), operator: operator.into(), name, operands }
    }

    fn end(&self, message: Element<'a>, property: &'a str) -> Option<usize> {
        let covered = self.xmi.follow(message, property).and_then(|end| self.xmi.follow(end, "covered"));
        let claimed = || xmi::ids(message, property).find_map(|id| self.covering.get(id));
        covered.and_then(|lifeline| self.lifelines.get(&lifeline.id())).or_else(claimed).copied()
    }

    fn message(&mut self, node: Element<'a>) -> Message {
        // Before UML 2.4 the operation hangs on an occurrence's event.
        let by_event = |end| {
            let event = self.xmi.follow(self.xmi.follow(node, end)?, "event")?;
            self.xmi.follow(event, "operation").or_else(|| self.xmi.follow(event, "signal"))
        };
        let signature =
            self.xmi.follow(node, "signature").or_else(|| ["receiveEvent", "sendEvent"].into_iter().find_map(by_event));
        let sort = plain(node, "messageSort").unwrap_or_default();
        let comments =
            signature.into_iter().flat_map(|operation| children(operation, "ownedComment")).filter_map(xmi::body);
        let calls = comments.filter_map(|comment| comment.strip_prefix("calls ")).flat_map(|calls| calls.split(", "));
        let is_operation =
            |call: &&str| call.split_once('.').is_some_and(|(class, rest)| !class.is_empty() && !rest.is_empty());
        let [mut from, mut to] = ["sendEvent", "receiveEvent"].map(|end| self.end(node, end));
        // An occurrence that has lost its lifeline is no gate, so the message does not cross the diagram's edge.
        let is_stray = |end| self.xmi.follow(node, end).is_some_and(|one| one.tag_name().name() == "fragment");
        if (from.is_none() && is_stray("sendEvent")) || (to.is_none() && is_stray("receiveEvent")) {
            from = from.or(to);
            to = to.or(from);
            self.reading.lose(self.file.span(node), "an end of this message is on no lifeline, so it is no step");
        }
        for argument in children(node, "argument").filter(|_| self.is_test) {
            if let Some(loss) = specification::loss(self.xmi, argument) {
                self.reading.lose(self.file.span(argument), loss);
            }
        }
        let seconds = |tag| self.xmi.tag(node, "Timed", tag).and_then(number::parse).filter(|&time| time >= 0.into());
        let takes = seconds("takes");
        let [takes, costs] =
            [takes, seconds("costs").filter(|&costs| Some(costs) != takes)].map(|time| time.as_ref().map(number::show));
        Message {
            span: self.file.span(node),
            from,
            to,
            label: self.label(node, signature, sort),
            reply: sort == "reply",
            calls: calls.filter(is_operation).map(crate::import::names::token).collect(),
            timers: Timers { takes, costs, ..std::mem::take(&mut self.timers) },
            severity: self.xmi.tag(node, "Severity", "level").and_then(|level| Severity::from_str(level, true).ok()),
        }
    }

    fn label(&self, node: Element<'a>, signature: Option<Element<'a>>, sort: &str) -> Label {
        let operation = signature.map(name).unwrap_or_default();
        let words = match name(node) {
            "" if operation.is_empty() => sort.strip_suffix("Message").unwrap_or_default(),
            // Editors call a message `pay_Message0` after its operation.
            own if !operation.is_empty()
                && (own.is_empty() || own.trim_end_matches(char::is_numeric).ends_with("Message")) =>
            {
                operation
            }
            own => own,
        };
        let mut values = self.arguments(node, signature, sort == "reply");

        // A test of ours names a message by the step's text, with the placeholders in it.
        let mut pieces = template(words);
        let slots: Vec<_> = pieces.iter_mut().filter(|piece| matches!(piece, Piece::Parameter { .. })).collect();
        let is_step = signature.and_then(|one| one.parent()).is_some_and(|interface| name(interface).contains(": "));
        if is_step || !slots.is_empty() {
            for (slot, given) in slots.into_iter().zip(values.iter_mut().filter_map(Vec::pop)) {
                if let (Piece::Parameter { value, .. }, Piece::Parameter { value: given, .. }) = (slot, given) {
                    *value = given;
                }
            }
            return Label { pieces, operation: words.into(), is_call: false };
        }
        let mut label = Label::parse(words);
        if !values.is_empty() && (!label.is_call || words.ends_with("()")) {
            label.pieces = vec![Piece::Text(format!("{}(", label.operation))];
            label.pieces.extend(values.join(&Piece::Text(", ".into())));
            label.pieces.push(Piece::Text(")".into()));
        }
        Label { is_call: label.is_call || signature.is_some(), ..label }
    }

    /// The pieces for each argument of a message, named after the parameters that travel its way.
    fn arguments(&self, node: Element<'a>, signature: Option<Element<'a>>, is_reply: bool) -> Vec<Vec<Piece>> {
        let is_carried = |parameter: &Element| match plain(*parameter, "direction") {
            Some("inout") => true,
            Some("out" | "return") => is_reply,
            _ => !is_reply,
        };
        let mut parameters = Vec::new();
        if let Some(signature) = signature {
            let declared = children(signature, "ownedParameter").chain(children(signature, "ownedAttribute"));
            parameters.extend(declared.filter(is_carried).map(name));
        }
        let arguments: Vec<_> = children(node, "argument").collect();
        let mut values = Vec::new();
        for index in 0..parameters.len().max(arguments.len()) {
            let given = arguments.get(index).copied();
            let named = match parameters.get(index) {
                Some(declared) if !declared.is_empty() => declared,
                _ => given.map_or("", name),
            };
            values.push(
                match (named, given.map_or(Value::Unknown, |given| specification::value(self.xmi, given, self.is_test)))
                {
                    ("", Value::Unknown) => label::argument(given.map_or("result", |given| self.xmi.text(given))),
                    (named, value) => vec![Piece::Parameter { name: named.into(), value }],
                },
            );
        }
        values
    }
}
