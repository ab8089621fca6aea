//! An adapter that needs no program: it sends each step as its binding says, and recognises the responses.
//!
//! A stimulus is sent only when its answer is listened for, so that a timer runs while the service works.

mod secrets;
mod service;
mod session;
mod transcript;
mod wire;

use std::rc::Rc;
use std::time::Duration;

use serde_json::{Map, Value};

use super::{Adapter, AdapterError};
use crate::http::{Binding, Difference, is_safe};
use crate::suite::{Attachment, GIVEN, Observed, Step, StepField, StepIndex, Verdict, placeholders, reported_names};
use session::{Own, Sender, Session, reported};
use wire::Arrived;

pub use service::Service;
pub use wire::BaseUrl;

pub struct Http<'a> {
    session: Session<'a>,
    index: StepIndex<'a>,
    has_lanes: bool,
    /// The latest stimulus. There is none before the first.
    stimulus: Option<Stimulus<'a>>,
    /// The response to it, from which the System steps that have no request of their own are read.
    latest: Option<Latest<'a>>,
    /// The latest step, by its place in the catalog, and the one before it while that may yet be judged wrong.
    previous: Option<u32>,
    before_that: Option<u32>,
}

struct Stimulus<'a> {
    actor: &'a str,
    lane: u8,
    own: Own,
    binding: &'a Binding,
    is_sent: bool,
}

#[derive(Clone)]
struct Latest<'a> {
    binding: &'a Binding,
    arrived: Rc<Arrived>,
    actor: Option<&'a str>,
    lane: u8,
    own: Own,
    client: Option<usize>,
    /// The steps that it has been reported as.
    told: Vec<&'a str>,
}

/// A System step that a response may be.
#[derive(Clone, Copy)]
struct Candidate<'a, 's> {
    /// A `default` has none.
    place: Option<u32>,
    text: &'a str,
    binding: &'a Binding,
    /// It has none unless the model allows it now.
    expected: Option<&'s Step<'s>>,
}

/// What a response is as one step: its values as the service gave them, or why it is not that.
type Reading = Result<Map<String, Value>, Difference>;

impl Latest<'_> {
    fn sender<'s>(&'s self, own: &'s Own) -> Sender<'s> {
        Sender { actor: self.actor, lane: self.lane, own, client: self.client }
    }

    /// Whether nothing need be said of it.
    fn is_in_order(&self) -> bool {
        !self.told.is_empty() || self.binding.accepts_status(self.arrived.response.status)
    }
}

impl<'a> Http<'a> {
    pub fn new(service: &'a Service<'a>) -> Self {
        let index = StepIndex::new(service.bound.catalog);
        Http {
            session: Session::new(service),
            index,
            has_lanes: service.bound.catalog.step_fields.contains(&StepField::Lane),
            stimulus: None,
            latest: None,
            previous: None,
            before_that: None,
        }
    }

    fn bound(&self, step: &Step) -> Result<(u32, &'a Binding), AdapterError> {
        let found = self.index.of(step).and_then(|place| Some((place, self.session.service.bound.binding(place)?)));
        found.ok_or_else(|| self.session.error(&format!("`{}: {}` has no binding", step.actor, step.text)))
    }

    /// Sends the request of a step, and holds the response against its schema.
    fn ask(
        &mut self,
        binding: &'a Binding,
        from: (Option<&'a str>, u8, Own),
        timer: Duration,
    ) -> Result<Latest<'a>, AdapterError> {
        let (actor, lane, own) = from;
        let actor = binding.actor.as_deref().or(actor);
        let sender = self.session.enter(binding, Sender { actor, lane, own: &own, client: None })?;
        let (client, arrived) = (sender.client, self.session.send(binding, sender, timer)?);
        let breach = self.session.service.schemas.breach(binding, &arrived.response, arrived.redirected_to.is_some());
        if let Some((breach, (method, target))) = breach.zip(binding.line()) {
            let message =
                format!("the response {} to {method} {target} breaks its schema: {breach}", arrived.response.status);
            return Err(reported(Verdict::Fail, self.session.secrets.conceal(&message)));
        }
        Ok(Latest { binding, arrived, actor, lane, own, client, told: vec![] })
    }

    fn send_stimulus(&mut self, timer: Duration) -> Result<(), AdapterError> {
        let Some(stimulus) = self.stimulus.as_mut().filter(|stimulus| !stimulus.is_sent) else { return Ok(()) };
        stimulus.is_sent = true;
        let (binding, from) = (stimulus.binding, (Some(stimulus.actor), stimulus.lane, stimulus.own.clone()));
        let latest = self.ask(binding, from, timer)?;
        self.session.keep(binding, latest.sender(&latest.own), &latest.arrived.response, None)?;
        self.latest = Some(latest);
        Ok(())
    }

    /// After an answer that was wrong or none. A step's own request is sent again anyway.
    fn take_back(&mut self, expected: &[Candidate], timer: Duration) -> Result<(), AdapterError> {
        self.previous = self.before_that;
        let reads_latest = expected.iter().any(|candidate| candidate.binding.line().is_none());
        let repeatable =
            |latest: &Latest| reads_latest && latest.binding.line().is_some_and(|(method, _)| is_safe(method));
        if let Some(Latest { binding, actor, lane, own, .. }) = self.latest.take_if(|latest| repeatable(latest)) {
            self.latest = Some(self.ask(binding, (actor, lane, own), timer)?);
        }
        Ok(())
    }

    fn read(&self, candidate: Candidate, latest: &Latest) -> Result<Reading, String> {
        let own: Own = candidate.expected.map(|step| self.session.own(step)).transpose()?.unwrap_or_default();
        let names = reported_names(placeholders(candidate.text));
        let open = Vec::from_iter(names.iter().map(|name| &**name).filter(|_| candidate.expected.is_none()));
        let response = &latest.arrived.response;
        let values = &|name: &str| self.session.value(latest.sender(&own), name);
        if let Some(difference) = response.differs_from(candidate.binding, values, &open)? {
            return Ok(Err(difference));
        }
        let mut args = Map::new();
        for (place, name) in names.iter().enumerate() {
            let sent = own.get(place).and_then(|(_, sent)| sent.as_ref());
            let Some(pick) = candidate.binding.args.get(&**name) else {
                args.extend(sent.map(|sent| (name.to_string(), sent.clone())));
                continue;
            };
            let is_text = sent.is_some_and(Value::is_string);
            match if is_text { pick.find(response, values)? } else { pick.find_typed(response, values)? } {
                Some(found) => _ = args.insert(name.to_string(), found),
                None if candidate.expected.is_some_and(|step| step.args[place].admits(None)) => {}
                None => return Ok(Err(Some((pick.written.clone(), Value::Null)))),
            }
        }
        Ok(Ok(args))
    }

    /// The one of these steps that a response is. Else it tells why it is not the first that is expected.
    fn recognise(
        &mut self,
        candidates: &[Candidate<'a, '_>],
        latest: &mut Latest<'a>,
    ) -> Result<Result<Observed, Difference>, AdapterError> {
        let (mut fitting, mut difference) = (Vec::new(), None);
        for &candidate in candidates {
            match (self.read(candidate, latest), candidate.expected) {
                (Ok(Ok(args)), _) => fitting.push((candidate, args)),
                (Ok(Err(why)), Some(_)) => difference = difference.or(why),
                (Err(why), Some(_)) => return Err(self.session.error(&why)),
                // A step that is not expected may need a value that this use has not given.
                (_, None) => {}
            }
        }
        let bound = &self.session.service.bound;
        let comes_first = |one: &Candidate| {
            let precedes =
                |other: &Candidate| one.place.zip(other.place).is_some_and(|(one, other)| bound.leads_to(one, other));
            // A `default` is only what no step is.
            fitting.iter().all(|(other, _)| {
                other.text == one.text || precedes(other) || one.place.is_some() && other.place.is_none()
            })
        };
        let observed =
            |(candidate, args): &(Candidate, Map<String, Value>)| self.observed(*candidate, args, latest.lane);
        let is_right = |one: &&(Candidate, _)| one.0.expected.is_some_and(|step| observed(one).fits(step));
        let first = || fitting.iter().filter(|(one, _)| comes_first(one));
        let Some(found) = first().find(is_right).or(first().next()) else {
            let Some((one, _)) = fitting.first() else { return Ok(Err(difference)) };
            let other = fitting.iter().map(|(other, _)| other.text).find(|text| *text != one.text).unwrap_or_default();
            let message = format!("the bindings are ambiguous: the response is both `{}` and `{other}`", one.text);
            return Err(self.session.error(&message));
        };
        let (observed, (candidate, args)) = (observed(found), found);
        for (name, value) in args {
            self.session.remember(latest.lane, name, Some(value.clone()));
        }
        self.session.keep(candidate.binding, latest.sender(&vec![]), &latest.arrived.response, None)?;
        latest.told.push(candidate.text);
        self.previous = candidate.place.or(self.previous);
        Ok(Ok(self.concealed(observed, candidate.expected)))
    }

    fn observed(&self, candidate: Candidate, args: &Map<String, Value>, lane: u8) -> Observed {
        let for_model =
            |(name, value): (&String, &Value)| (name.clone(), self.session.for_model(name, value.clone(), lane));
        let args = Some(args.iter().map(for_model).collect());
        Observed {
            text: candidate.text.into(),
            args,
            unasked: candidate.place.is_none(),
            lane: self.has_lanes.then_some(lane),
        }
    }

    /// A value that the model itself expects is no secret of the service's, and must still fit.
    fn concealed(&self, mut observed: Observed, expected: Option<&Step>) -> Observed {
        let names = expected.map(|step| reported_names(step.args.iter().map(|arg| &*arg.name))).unwrap_or_default();
        for (name, value) in observed.args.iter_mut().flatten() {
            let arg = expected.zip(names.iter().position(|known| known == name)).map(|(step, place)| &step.args[place]);
            if !arg.is_some_and(|arg| arg.value.is_some() && arg.admits(Some(value))) {
                *value = self.session.secrets.conceal_value(value);
            }
        }
        observed
    }

    /// What is said of a response that is no step.
    fn stray(&self, latest: &Latest, difference: Difference) -> Observed {
        let (method, target) = latest.binding.line().unwrap_or_default();
        let text = format!("answers {} to {method} {target}", latest.arrived.response.status_line());
        self.concealed(
            Observed { text, args: difference.map(|one| Map::from_iter([one])), ..Observed::default() },
            None,
        )
    }

    /// The expected steps, then those that may follow the latest step with other data, and then the defaults.
    fn candidates<'s>(&self, expected: &[&'s Step<'s>]) -> Result<Vec<Candidate<'a, 's>>, AdapterError> {
        let bound = &self.session.service.bound;
        let text = |place: u32| bound.catalog.steps[place as usize].text.as_str();
        let mut all = Vec::new();
        for &step in expected {
            let (place, binding) = self.bound(step)?;
            all.push(Candidate { place: Some(place), text: text(place), binding, expected: Some(step) });
        }
        for place in self.previous.into_iter().flat_map(|previous| bound.answers_after(previous)) {
            if let Some(binding) = bound.binding(place).filter(|_| expected.iter().all(|step| step.text != text(place)))
            {
                all.push(Candidate { place: Some(place), text: text(place), binding, expected: None });
            }
        }
        all.extend(bound.defaults().map(|(text, binding)| Candidate { place: None, text, binding, expected: None }));
        Ok(all)
    }

    /// Sends the requests that expected steps have of their own, until one's response is a step.
    fn query(
        &mut self,
        candidates: &[Candidate<'a, '_>],
        timer: Duration,
    ) -> Result<Result<Observed, Option<Observed>>, AdapterError> {
        let (mut stray, mut asked) = (None, Vec::<(&Binding, Own)>::new());
        for one in candidates.iter().filter(|one| one.binding.line().is_some()) {
            let Some((step, place)) = one.expected.zip(one.place) else { continue };
            let own = self.session.own(step).map_err(|why| self.session.error(&why))?;
            let in_request = |(name, _): &(String, _)| !one.binding.args.contains_key(name);
            let own: Own = own.into_iter().filter(in_request).collect();
            if asked.iter().any(|(binding, earlier)| binding.asks_alike(one.binding) && *earlier == own) {
                continue;
            }
            asked.push((one.binding, own.clone()));
            let to = self.session.service.bound.catalog.steps[place as usize].to.as_deref();
            let actor = to.or(self.stimulus.as_ref().map(|stimulus| stimulus.actor));
            let mut latest = self.ask(one.binding, (actor, step.lane.unwrap_or(0), own.clone()), timer)?;
            // The same step with other values would have asked for something else.
            let has_its_values = |other: &Candidate| {
                let theirs =
                    other.expected.filter(|_| other.text == one.text).and_then(|step| self.session.own(step).ok());
                theirs.is_none_or(|theirs| own.iter().all(|value| theirs.contains(value)))
            };
            let is_alike = |other: &&Candidate| {
                other.binding.asks_alike(one.binding) && has_its_values(other) || other.place.is_none()
            };
            let alike: Vec<Candidate> = candidates.iter().filter(is_alike).copied().collect();
            match self.recognise(&alike, &mut latest)? {
                Ok(observed) => return Ok(Ok(observed)),
                // An error of the service's is no silence.
                Err(difference) if latest.arrived.response.status >= 500 => {
                    return Ok(Ok(self.stray(&latest, difference)));
                }
                Err(difference) => stray = stray.or(Some(self.stray(&latest, difference))),
            }
        }
        Ok(Err(stray))
    }
}

impl Adapter for Http<'_> {
    fn reset(&mut self, test: &str) -> Result<(), AdapterError> {
        (self.stimulus, self.latest, self.previous) = (None, None, None);
        self.session.begin(test);
        for request in &self.session.service.bound.bindings.reset {
            let sender = Sender { actor: None, lane: 0, own: &vec![], client: None };
            self.session.prepare(request.get_ref(), sender, "the reset", false)?;
        }
        Ok(())
    }

    fn stimulate(&mut self, step: &Step) -> Result<(), AdapterError> {
        let (place, binding) = self.bound(step)?;
        let actor = self.session.service.bound.catalog.steps[place as usize].actor.as_str();
        let (lane, own) = (step.lane.unwrap_or(0), self.session.own(step).map_err(|why| self.session.error(&why))?);
        for (name, value) in &own {
            self.session.remember(lane, name, value.clone());
        }
        self.session.takes = step.takes.unwrap_or(0.0);
        (self.latest, self.previous) = (None, Some(place));
        let sender = Sender { actor: Some(actor), lane, own: &own, client: None };
        for request in &binding.before {
            self.session.prepare(request.get_ref(), sender, "a request before this step", false)?;
        }
        // A login takes none of the step's time.
        if binding.line().is_some() {
            self.session.enter(binding, sender)?;
        }
        let is_sent = binding.line().is_none();
        self.stimulus = Some(Stimulus { actor, lane, own, binding, is_sent });
        Ok(())
    }

    fn observe(&mut self, expected: &[&Step], optional: bool, again: bool) -> Result<Option<Observed>, AdapterError> {
        let longest = expected.iter().filter_map(|step| step.longest_wait()).fold(0.0, f64::max);
        let timer = Duration::try_from_secs_f64(longest).unwrap_or(Duration::MAX);
        if again {
            self.take_back(&self.candidates(expected)?, timer)?;
        }
        self.before_that = self.previous;
        self.send_stimulus(timer)?;
        let candidates = self.candidates(expected)?;
        let mut stray = None;
        if let Some(mut latest) = self.latest.take() {
            // What it has been already is said again only where the model insists.
            let is_new = |one: &Candidate| !latest.told.contains(&one.text) || !optional && one.expected.is_some();
            let in_lane = |one: &Candidate| one.expected.is_none_or(|step| step.lane.unwrap_or(0) == latest.lane);
            let reads = |one: &&Candidate| one.binding.line().is_none() && is_new(one) && in_lane(one);
            let readers: Vec<Candidate> = candidates.iter().filter(reads).copied().collect();
            let found = self.recognise(&readers, &mut latest);
            let latest = self.latest.insert(latest).clone();
            match found? {
                Ok(observed) => return Ok(Some(observed)),
                Err(difference) if latest.is_in_order() => stray = Some(self.stray(&latest, difference)),
                Err(difference) => return self.refusal(&latest, difference),
            }
        }
        Ok(match self.query(&candidates, timer)? {
            Ok(observed) => Some(observed),
            Err(_) if optional => None,
            Err(of_query) => of_query.or(stray),
        })
    }

    fn attachments(&mut self) -> Vec<Attachment> {
        self.session.transcript.attachments(&self.session.secrets)
    }
}

impl Http<'_> {
    /// A `Given` that cannot be brought about is no failure of the system's.
    fn refusal(&self, latest: &Latest, difference: Difference) -> Result<Option<Observed>, AdapterError> {
        let observed = self.stray(latest, difference);
        if self.stimulus.as_ref().is_some_and(|stimulus| stimulus.actor == GIVEN) {
            return Err(self
                .session
                .error(&format!("what is given could not be set up: the service {}", observed.text)));
        }
        Ok(Some(observed))
    }
}
