//! One test as a UML sequence diagram.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::canvas::{Align, Canvas, Rect};
use super::page::{MARGIN, Page, WIDTH};
use super::palette::{BLUE, BORDER, Colour, GRID, INK, LINE, MUTED, ORANGE, RED, WHITE, tint};
use super::text::{BODY, SMALL, Text};
use super::{Picture, PlotError};
use crate::base::display::{counted, list, number, percent};
use crate::emit::{Time, Wording, push_lane, push_waiting};
use crate::suite::{Event, SYSTEM, Severity, Step, Test};

const MAX_STEPS: usize = 60;
const MAX_ALTERNATIVES: usize = 3;
/// The lines of a sentence with values, which may be lists or long text.
const MAX_LINES: usize = 8;
/// The room for the steps' numbers.
const GUTTER: f64 = 26.0;
const MIN_SPACING: f64 = 190.0;
const MAX_SPACING: f64 = 520.0;
const MAX_HEAD: f64 = 150.0;
/// The room for an interrupt's name, above its first step.
const BAND_HEAD: f64 = 18.0;

/// An actor, who has a lifeline in each lane.
type Party<'a> = (&'a str, Option<u8>);
const THE_SYSTEM: Party = (SYSTEM, None);

/// The lifelines from left to right.
struct Lifelines<'a> {
    names: IndexSet<Party<'a>>,
    first: f64,
    spacing: f64,
}

/// A step as it is drawn: above its arrow the sentence, below it the small print.
struct Message {
    sentence: Text,
    remarks: Vec<Text>,
    /// The name of the interrupt whose steps begin here.
    heading: Option<Text>,
}

/// Draws the first 60 steps, and says how many more there are.
pub fn sequence(test: &Test) -> Result<Picture, PlotError> {
    let (steps, rest) = test.steps.split_at(test.steps.len().min(MAX_STEPS));
    let partners = partners(&test.steps, steps.len());
    let (lifelines, width) = Lifelines::new(&partners);
    let mut page = Page::with_width(&format!("Test {}", test.id), &subtitle(test), width);
    if steps.is_empty() {
        return page.empty();
    }
    let words = Wording::new(test);
    let messages: Vec<_> =
        (1..=steps.len()).map(|place| Message::new(steps, &words, place, lifelines.spacing - 28.0)).collect();
    let top = page.y;
    page.y += lifelines.head_height() + 14.0;
    shade_interrupts(&mut page, steps, &messages);
    lifelines.draw(&mut page.canvas, top, messages.iter().map(Message::height).sum());
    for (i, ((step, partner), message)) in steps.iter().zip(partners).zip(&messages).enumerate() {
        let next = page.y + message.height();
        if let Some(heading) = &message.heading {
            page.canvas.text(heading, (MARGIN + 6.0, page.y), Align::Left);
            page.y += BAND_HEAD;
        }
        let y = page.y + message.sentence.height + 4.0;
        page.canvas.text_beside(&SMALL.line(&(i + 1).to_string()), (MARGIN + 14.0, y - 6.0), Align::Right);
        let system = lifelines.x(THE_SYSTEM);
        let middle = match partner.map(|name| lifelines.x(name)) {
            Some(actor) => {
                // The words stay beside the actor where an arrow passes other lifelines.
                let middle = actor + (lifelines.spacing / 2.0).copysign(system - actor);
                page.canvas.text(&message.sentence, (middle, page.y), Align::Centre);
                arrow(&mut page.canvas, actor, system, y, step.is_observation());
                middle
            }
            None => {
                let note =
                    Rect::around((system, (page.y + y) / 2.0 - 3.0), message.sentence.width + 20.0, y - page.y + 4.0);
                page.canvas.outlined(note.rounded(3.0), tint(GRID, 0.5), BORDER, 1.0);
                page.canvas.text_beside(&message.sentence, note.centre(), Align::Centre);
                system
            }
        };
        let mut below = y + 4.0;
        for remark in &message.remarks {
            let ground = if step.interrupt.is_some() { band() } else { WHITE };
            page.canvas
                .rect(Rect::new((middle - remark.width / 2.0 - 2.0, below), remark.width + 4.0, remark.height), ground);
            below = page.canvas.text(remark, (middle, below), Align::Centre);
        }
        page.y = next;
    }
    if !rest.is_empty() {
        page.footnote(&format!("Not drawn: {}.", counted(rest.len() as u64, "more step")));
    } else if !test.alternatives.is_empty() {
        let said = alternatives(&test.alternatives, &words, words.end());
        page.footnote(&format!("At the end the system may also say: {said}."));
    }
    page.finish()
}

fn band() -> Colour {
    tint(ORANGE, 0.13)
}

/// Lays a band behind the steps of each interrupt.
fn shade_interrupts(page: &mut Page, steps: &[Step], messages: &[Message]) {
    let mut top = page.y - 4.0;
    for (step, message) in steps.iter().zip(messages) {
        let bottom = top + message.height();
        if step.interrupt.is_some() {
            // A gap parts two interrupts, and an overlap hides the seam within one.
            let top = top + if message.heading.is_some() { 2.0 } else { -1.0 };
            page.canvas.rect(Rect { left: MARGIN - 6.0, top, right: page.right(), bottom }, band());
        }
        top = bottom;
    }
}

fn subtitle(test: &Test) -> String {
    let probability = if test.probability > 0.0 || !test.log_probability.is_finite() {
        percent(test.probability)
    } else {
        format!("about 1e{:.0}", test.log_probability / std::f64::consts::LN_10)
    };
    let mut parts = vec![counted(test.steps.len() as u64, "step"), format!("probability {probability}")];
    if let Some(profile) = &test.profile {
        parts.push(format!("profile {profile}"));
    }
    parts.extend(Time::of_test(test).map(Time::in_words));
    if !test.requirements.is_empty() {
        parts.push(format!("covers {}", list(&test.requirements, "and")));
    }
    parts.join(" · ")
}

/// The actor that each of the first `count` steps comes from or goes to. Set-up has none.
///
/// A System step without an addressee goes to the leader of its lane: the last actor to speak without being asked.
fn partners<'a>(steps: &'a [Step], count: usize) -> Vec<Option<Party<'a>>> {
    let first = |lane: Option<u8>| {
        let mut stimuli = steps.iter().filter(|step| !step.is_observation() && !step.is_setup());
        stimuli.clone().find(|step| step.lane == lane).or_else(|| stimuli.next()).map(|step| &*step.actor)
    };
    let mut dialogues = BTreeMap::new();
    let mut partners = Vec::new();
    for step in &steps[..count] {
        let (leader, asked) = dialogues.entry(step.lane).or_insert_with(|| (first(step.lane), IndexSet::new()));
        let partner = if step.is_setup() {
            None
        } else if step.is_observation() {
            match step.to.as_deref() {
                None => *leader,
                Some(SYSTEM) => None,
                Some(addressee) => {
                    asked.insert(addressee);
                    Some(addressee)
                }
            }
        } else {
            let was_asked = asked.swap_remove(&*step.actor);
            if !was_asked {
                *leader = Some(&step.actor);
                asked.clear();
            }
            Some(&*step.actor)
        };
        partners.push(partner.map(|name| (name, step.lane)));
    }
    partners
}

fn arrow(canvas: &mut Canvas, actor: f64, system: f64, y: f64, from_system: bool) {
    let (from, to) = if from_system { (system, actor) } else { (actor, system) };
    let direction = (to - from).signum();
    let tail = (from, y);
    let neck = (to - 7.0 * direction, y);
    if from_system {
        canvas.dashed(neck, tail, BLUE, 1.4);
    } else {
        canvas.path(vec![tail, neck], INK, 1.4);
    }
    canvas.arrowhead((to, y), (direction, 0.0), 8.0, if from_system { BLUE } else { INK });
}

fn alternatives(steps: &[Step], words: &Wording, place: usize) -> String {
    let quoted = |step| format!("“{}”", words.alternative(step, place));
    let mut named: Vec<_> = steps.iter().take(MAX_ALTERNATIVES).map(quoted).collect();
    if steps.len() > MAX_ALTERNATIVES {
        named.push(counted((steps.len() - MAX_ALTERNATIVES) as u64, "other"));
    }
    list(named, "or")
}

impl Message {
    /// That of the step at `place`, counting from 1.
    fn new(steps: &[Step], words: &Wording, place: usize, width: f64) -> Self {
        let step = &steps[place - 1];
        let mut sentence = format!("{}{}", if step.is_setup() { "Set-up: " } else { "" }, words.sentence(step, place));
        push_lane(&mut sentence, step.lane.filter(|_| step.is_setup()));
        let goes_on = steps[..place - 1].last().is_some_and(|last| Event::Step(last, place - 1).shares_interrupt(step));
        let interrupt = step.interrupt.as_ref().filter(|_| !goes_on);
        let heading =
            interrupt.map(|name| SMALL.bold().coloured(INK).wrap(&format!("Interrupt: {name}"), WIDTH / 2.0, 1));
        let severity = step.severity.map_or(String::new(), |severity| format!("severity {}", severity.name()));
        let alarming = if step.severity == Some(Severity::Critical) { SMALL.bold() } else { SMALL };
        let time = Time::of_step(step).map(Time::in_words).unwrap_or_default();
        let mut waiting = String::new();
        push_waiting(&mut waiting, step, |out, seconds| {
            let (amount, unit) = if seconds < 1.0 { (seconds * 1000.0, " ms") } else { (seconds, " s") };
            out.extend([&number(amount), unit]);
        });
        let mut demands = Vec::from_iter(Some(waiting).filter(|waiting| !waiting.is_empty()));
        if !step.covers.is_empty() {
            demands.push(format!("covers {}", list(&step.covers, "and")));
        }
        let mut others = Vec::new();
        if step.optional {
            others.push("or nothing".to_string());
        }
        if !step.alternatives.is_empty() {
            others.push(format!("or {}", alternatives(&step.alternatives, words, place)));
        }
        let remarks = [
            SMALL.wrap(&time, width, 2),
            alarming.coloured(RED).wrap(&severity, width, 1),
            SMALL.coloured(RED).wrap(&demands.join(" · "), width, 4),
            SMALL.wrap(&others.join(", "), width, 2),
        ];
        let remarks = remarks.into_iter().filter(|remark| !remark.lines.is_empty()).collect();
        Self {
            sentence: BODY.wrap(&sentence, width, if step.args.is_empty() { 2 } else { MAX_LINES }),
            remarks,
            heading,
        }
    }

    fn height(&self) -> f64 {
        let heading = if self.heading.is_some() { BAND_HEAD } else { 0.0 };
        heading + self.sentence.height + 18.0 + self.remarks.iter().map(|remark| remark.height).sum::<f64>()
    }
}

impl<'a> Lifelines<'a> {
    /// The lifelines and the page's width. Actors take turns left and right of the system, so arrows stay short.
    fn new(partners: &[Option<Party<'a>>]) -> (Self, f64) {
        let mut actors: IndexSet<_> = partners.iter().flatten().copied().collect();
        actors.sort_by(|(_, one), (_, other)| (one.is_none(), one).cmp(&(other.is_none(), other)));
        let left = actors.iter().step_by(2).rev();
        let right = actors.iter().skip(1).step_by(2);
        let names: IndexSet<_> = left.chain([&THE_SYSTEM]).chain(right).copied().collect();
        let gaps = (names.len() - 1) as f64;
        // Set-up is centred on the system, and needs half a gap beside it when no actor is there.
        let overhang = if actors.len() < 2 && partners.contains(&None) { 0.5 } else { 0.0 };
        let edges = 2.0 * MARGIN + GUTTER + MAX_HEAD + 20.0;
        let spacing = ((WIDTH - edges) / (gaps + overhang)).clamp(MIN_SPACING, MAX_SPACING).floor();
        let width = WIDTH.max(edges + gaps * spacing);
        let span = if actors.is_empty() { 0.0 } else { (gaps + overhang / 2.0) * spacing };
        (Self { names, first: ((width + GUTTER - span) / 2.0).floor(), spacing }, width)
    }

    fn x(&self, party: Party<'a>) -> f64 {
        self.first + self.spacing * self.names.get_index_of(&party).unwrap_or(0) as f64
    }

    fn heads(&self) -> impl Iterator<Item = Text> {
        self.names.iter().map(|&(name, lane)| {
            let mut name = name.to_string();
            push_lane(&mut name, lane);
            BODY.bold().wrap(&name, MAX_HEAD, if lane.is_some() { 3 } else { 2 })
        })
    }

    fn head_height(&self) -> f64 {
        self.heads().map(|head| head.height).fold(0.0, f64::max) + 16.0
    }

    /// Draws the heads, and lines long enough for messages of this height.
    fn draw(&self, canvas: &mut Canvas, top: f64, height: f64) {
        let head_height = self.head_height();
        for (&party, mut head) in self.names.iter().zip(self.heads()) {
            let x = self.x(party);
            let outline = Rect::around((x, top + head_height / 2.0), head.width.max(80.0) + 20.0, head_height);
            canvas.rule((x, outline.bottom), (x, outline.bottom + 14.0 + height), tint(MUTED, 0.45));
            if party == THE_SYSTEM {
                head.style.colour = WHITE;
                canvas.outlined(outline.rounded(5.0), BLUE, BLUE, 1.0);
            } else {
                canvas.outlined(outline.rounded(5.0), tint(GRID, 0.5), LINE, 1.0);
            }
            canvas.text_beside(&head, outline.centre(), Align::Centre);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_system_speaks_to_whoever_leads_the_dialogue() {
        let dialogue = [
            ("Given", None, None),
            ("System", None, Some("Customer")),
            ("Customer", None, Some("Customer")),
            ("System", Some("Bank"), Some("Bank")),
            ("Bank", None, Some("Bank")),
            ("System", None, Some("Customer")),
            ("Bank", None, Some("Bank")),
            ("Given", None, None),
            ("System", None, Some("Bank")),
        ];
        let steps =
            dialogue.map(|(actor, to, _)| Step { actor: actor.into(), to: to.map(Into::into), ..Step::default() });
        assert_eq!(partners(&steps, steps.len()), dialogue.map(|(_, _, partner)| partner.map(|name| (name, None))));
    }
}
