//! PlantUML's sequence diagrams. What only styles the picture is passed over, and any other unknown line is reported.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::activations::{Activations, Branching, Ends, Sent};
use super::markup::{uncoloured, words};
use super::preprocess::{self, Line, Preprocessor};
use super::{Diagram, Diagrams, Event, Fragment, Label, Lifeline, Message, Operand, Side, VARIATION_POINT, label};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::input::Input;
use crate::import::{Outcome, Reading, pattern};

/// A loop takes two levels of the language's nesting.
const MAX_NESTING: usize = crate::syntax::MAX_NESTING / 2 - 2;
const NAME: &str = r#"(?:"[^"]*"|[^\s"<>:\-\[\]\\/?,+*!#&{}()=]+)"#;
const SHAPES: [&str; 8] = ["participant", "actor", "boundary", "control", "entity", "database", "collections", "queue"];
const GROUPS: [&str; 13] =
    ["alt", "opt", "loop", "par", "par2", "break", "critical", "group", "partition", "neg", "strict", "seq", "assert"];
const STYLING: [&str; 22] = [
    "autonumber",
    "hide",
    "show",
    "skin",
    "scale",
    "newpage",
    "ignore",
    "caption",
    "url",
    "link",
    "footbox",
    "rotate",
    "skinparam",
    "skinparamlocked",
    "sprite",
    "left",
    "right",
    "center",
    "top",
    "header",
    "footer",
    "minwidth",
];
/// Words that open a line of another kind of diagram.
const FOREIGN: [&str; 15] = [
    "class",
    "abstract",
    "interface",
    "enum",
    "state",
    "usecase",
    "component",
    "package",
    "rectangle",
    "node",
    "object",
    "start",
    "cloud",
    "robust",
    "concise",
];

static ARROW: LazyLock<Regex> = LazyLock::new(|| {
    let party = format!(r"{NAME}(?:\s+as\s+{NAME})?");
    pattern(&format!(
        r"^(?:&\s*)?(?:\{{\w+\}}\s*)?(?:(?P<left>{party})|[\[\]?])?\s*[ox]?(?P<back><<?_?|\\\\?|//?)?(?:\(\d+\))?(?P<shaft>-+(?:\[[^\]]*\]-*)?|\[[^\]]*\]-+)(?:(?P<forth>_?>>?|\\\\?|//?)(?:(?:o|(?P<cross>x))(?:\s+|\]))?|(?P<tip>[ox])\s+)?(?:\(\d+\))?\s*(?:(?P<right>{party})(?P<more>(?:\s*&\s*{NAME})*)|[\[\]?])?\s*(?P<marks>[-+*!\s]*)(?:#\w+\s*|[A-Z]\w*_\w+\s*|<<[^>]*>>\s*|\[\[[^\]]*\]\]\s*)*(?::(?P<text>.*))?$"
    ))
});
static PARTY: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"^({NAME})(?:\s*<<.*?>>)?(?:\s+(?i:as)\s+({NAME}))?")));
static SHORT_ACTIVATION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\w.@]+)\s*(\+\+|--)\s*(?:#\w+)?$"));
static STEREOTYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:<<|«)\s*(.*?)\s*(?:>>|»)"));

pub(in crate::import) fn read(input: Input, reading: &mut Reading) -> Outcome<Diagrams> {
    let (file, text) = reading.text(input)?;
    let lines = preprocess::lines(file, &text);
    let opens = |line: &Line| line.text.starts_with("@start");
    // Without any `@startuml`, the file is one diagram.
    let marked = lines.iter().any(opens);
    let mut diagrams = Vec::new();
    let mut first_foreign = None;
    for page in lines.chunk_by(|_, next| !opens(next)).filter(|page| !marked || opens(&page[0])) {
        let start = if marked { 1 } else { 0 };
        let end = page.iter().position(|line| line.text.starts_with("@end")).unwrap_or(page.len());
        let mut preprocessor = Preprocessor::default();
        preprocessor.run(&page[start..end], input, 0, reading)?;
        let id = page[0].text.strip_prefix("@startuml");
        let name = id.unwrap_or_default().trim().trim_start_matches("(id=").trim_matches(['"', ')']);
        let diagram = Diagram { name: name.into(), span: page[0].span, lifelines: vec![], events: vec![] };
        let mut reader = Reader::new(diagram, reading);
        let foreign = if marked && id.is_none() { Some(page[0].span) } else { reader.lines(&preprocessor.lines)? };
        let mut diagram = reader.diagram;
        if let Some(span) = foreign {
            reading.lose(span, "this diagram is left out: it is no sequence diagram");
            first_foreign.get_or_insert(span);
            continue;
        }
        if diagram.name.is_empty() {
            diagram.name = input.stem();
        }
        diagrams.push(diagram);
    }
    if let Some(test) = diagrams.iter().find(|diagram| crate::suite::split_id(&diagram.name).is_some()) {
        let loss =
            "this is a test of a suite, whose values and timers are only words here; its UTP keeps them as checks";
        reading.lose(test.span, loss);
    }
    if diagrams.is_empty() {
        return Err(match first_foreign {
            Some(span) => Diagnostic::error(span, "this is no sequence diagram"),
            None => Diagnostic::general(format!("`{}` holds no diagram", input.path.display())),
        });
    }
    Ok(Diagrams { all: diagrams, model_name: None })
}

/// The lines that are still to be read.
type Rest<'l> = std::slice::Iter<'l, Line>;

/// A line, cut after its first word.
struct Command<'l> {
    text: &'l str,
    /// In lower case. It is empty if the line begins with a sign.
    word: String,
    after: &'l str,
    span: Span,
}

impl<'l> Command<'l> {
    fn new(line: &'l Line) -> Self {
        let text = line.text.trim_start_matches(['&', '/', ' ']);
        let (word, after) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()));
        Command { text, word: word.to_lowercase(), after: after.trim(), span: line.span }
    }

    fn is_of_another_diagram(&self) -> bool {
        let word = &*self.word;
        FOREIGN.contains(&word)
            || (SHAPES.contains(&word) && self.after.ends_with('{'))
            || ["[*]", "(*)", ":"].iter().any(|sign| self.text.starts_with(sign))
    }

    /// Tells whether it only styles the picture, and then passes over the lines that belong to it.
    fn skip_styling(&self, rest: &mut Rest) -> bool {
        let Command { text, after, .. } = *self;
        let is_placement = |word| matches!(word, "" | "left" | "right" | "top" | "bottom" | "center");
        let has_text = || after.split('"').step_by(2).any(|unquoted| unquoted.replace("line:", "").contains(':'));
        let ends: &[&str] = match &*self.word {
            "note" | "hnote" | "rnote" if has_text() => return true,
            "note" | "hnote" | "rnote" => &["endnote", "endhnote", "endrnote"],
            "legend" if after.split(' ').all(is_placement) => &["endlegend"],
            "legend" => return true,
            "header" | "footer" if after.is_empty() => &["endheader", "endfooter"],
            "left" | "right" | "center" if matches!(after, "header" | "footer") => &["endheader", "endfooter"],
            word if STYLING.contains(&word) => {
                skip_braces(after, rest);
                return true;
            }
            "" if text.starts_with("<style>") && text.contains("</style>") => return true,
            "" if text.starts_with("<style>") => &["</style>"],
            "" => return ["...", "…", "||", "{"].iter().any(|spacing| text.starts_with(spacing)),
            _ => return false,
        };
        take_until(rest, ends);
        true
    }
}

/// Takes the lines up to one of `ends`, which are written without spaces, and gives their words.
fn take_until(rest: &mut Rest, ends: &[&str]) -> String {
    let goes_on = |line: &&Line| !ends.contains(&&*line.text.to_lowercase().replace([' ', '\t'], ""));
    words(&rest.take_while(goes_on).map(|line| &*line.text).collect::<Vec<_>>().join(" "))
}

/// Passes over a block in braces, if one opens at the end of `after` or on the next line.
fn skip_braces(after: &str, rest: &mut Rest) {
    if !after.ends_with('{') {
        if rest.as_slice().first().is_none_or(|next| next.text != "{") {
            return;
        }
        rest.next();
    }
    let mut depth = 1;
    while depth > 0
        && let Some(line) = rest.next()
    {
        depth += i32::from(line.text.ends_with('{')) - i32::from(line.text.starts_with('}'));
    }
}

struct Reader<'d, 'r> {
    reading: &'d mut Reading<'r>,
    diagram: Diagram,
    by_code: FxHashMap<String, usize>,
    open: Vec<Fragment>,
    group: Option<String>,
    activations: Activations,
    /// For each open fragment.
    branchings: Vec<Branching>,
    messages: usize,
    autoactivate: bool,
    sent: FxHashSet<Ends>,
}

impl<'d, 'r> Reader<'d, 'r> {
    fn new(diagram: Diagram, reading: &'d mut Reading<'r>) -> Self {
        Reader {
            reading,
            diagram,
            by_code: FxHashMap::default(),
            sent: FxHashSet::default(),
            open: vec![],
            group: None,
            activations: Activations::default(),
            branchings: vec![],
            messages: 0,
            autoactivate: false,
        }
    }

    /// Reads a diagram, or gives the line that shows it to be of another kind.
    fn lines(&mut self, lines: &[Line]) -> Outcome<Option<Span>> {
        let mut rest = lines.iter();
        while let Some(line) = rest.next() {
            let command = Command::new(line);
            if let Some(arrow) = ARROW.captures(&line.text)
                && ["back", "forth", "tip"].iter().any(|head| arrow.name(head).is_some())
            {
                self.arrow(&arrow, line.span);
            } else if let Some(short) = SHORT_ACTIVATION.captures(&line.text) {
                let lifeline = self.declare("", &short[1]);
                match &short[2] {
                    "++" => self.activations.activate(lifeline),
                    _ => self.activations.deactivate(lifeline),
                }
            } else if command.is_of_another_diagram() {
                return Ok(Some(line.span));
            } else if !command.skip_styling(&mut rest) {
                self.command(&command, &mut rest)?;
            }
        }
        while let Some(unclosed) = self.open.last() {
            self.reading.lose(unclosed.span, "this has no `end`, so it reaches to the end of the diagram");
            self.close();
        }
        Ok(None)
    }

    fn command(&mut self, command: &Command, rest: &mut Rest) -> Outcome<()> {
        let Command { text, after, span, .. } = *command;
        match &*command.word {
            "create" => {
                match after.split_once(' ') {
                    Some((shape, party)) if SHAPES.contains(&shape) => self.declare(shape, party.trim()),
                    _ => self.declare("", after),
                };
            }
            shape if SHAPES.contains(&shape) => {
                self.declare(shape, after);
                if after.ends_with('[') {
                    take_until(rest, &["]"]);
                }
            }
            word if GROUPS.contains(&word) => self.begin(word, after, span)?,
            "else" | "also" if !self.open.is_empty() => self.operand(after),
            "box" => self.group = Some(words(after.split('"').nth(1).or(after.split(' ').next()).unwrap_or_default())),
            "endbox" => self.group = None,
            "end" if after.eq_ignore_ascii_case("box") => self.group = None,
            "end" if !self.open.is_empty() => self.close(),
            "deactivate" if after.is_empty() => {
                self.activations.finish();
            }
            "activate" => self.activations.activate(self.known_lifeline(after)),
            "deactivate" | "destroy" => self.activations.deactivate(self.known_lifeline(after)),
            "autoactivate" => self.autoactivate = !after.eq_ignore_ascii_case("off"),
            "return" => self.answer(after, span),
            "ref" => {
                let name = match after.split_once(':') {
                    Some((_, name)) => words(name),
                    None => take_until(rest, &["endref", "end"]),
                };
                self.push(Event::Use(name, span));
            }
            "title" | "mainframe" => {
                let title = if after.is_empty() {
                    take_until(rest, &["endtitle"])
                } else {
                    words(after.trim_start_matches(':'))
                };
                if self.diagram.name.is_empty() {
                    self.diagram.name = label::guard(&title).into();
                }
            }
            "" if text.starts_with("==") => self.push(Event::Heading(words(text.trim_matches('=')))),
            _ => self.reading.lose(span, "this line is not understood, and is left out"),
        }
        Ok(())
    }

    /// The lifeline whose code `text` begins with.
    fn known_lifeline(&self, text: &str) -> Option<usize> {
        let code = PARTY.captures(text).and_then(|party| party.get(1)).map_or("", |code| code.as_str());
        self.by_code.get(code.trim_matches('"')).copied()
    }

    fn push(&mut self, event: Event) {
        let operand = self.open.last_mut().and_then(|fragment| fragment.operands.last_mut());
        operand.map_or(&mut self.diagram.events, |operand| &mut operand.events).push(event);
    }

    fn begin(&mut self, word: &str, after: &str, span: Span) -> Outcome<()> {
        if self.open.len() == MAX_NESTING {
            return Err(Diagnostic::error(span, format!("fragments nest more than {MAX_NESTING} deep here")));
        }
        let mut fragment =
            Fragment { span, operator: word.trim_end_matches('2').into(), name: String::new(), operands: vec![] };
        let mut guard = uncoloured(after);
        if guard.to_lowercase().replace(' ', "").contains("variationpoint") {
            // `alt <<VariationPoint>> Payment [card]`, or with `<<Variant>>` before the first variant.
            static MARKS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(?:<<|«)?\s*variation ?point\s*(?:>>|»)?"));
            let rest = MARKS.replace(&guard, "").to_string();
            let (name, variant) = rest.split_at(rest.find(['[', '<', '«', ':']).unwrap_or(rest.len()));
            fragment.name = Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("Variation").into();
            fragment.operator = VARIATION_POINT.into();
            guard = variant.trim_start_matches(':').into();
        } else if word == "group" {
            // `group loop [for each item]` is drawn like the fragment itself.
            let (head, tail) = guard.split_at(guard.find('[').unwrap_or(guard.len()));
            if GROUPS.contains(&head.trim()) {
                fragment.operator = head.trim().into();
                guard = tail.into();
            }
        }
        self.open.push(fragment);
        self.branchings.push(Branching::new(&self.activations));
        self.add_operand(&guard);
        Ok(())
    }

    fn operand(&mut self, after: &str) {
        // Branches under a name of the author's own are alternatives.
        if let Some(fragment) =
            self.open.last_mut().filter(|fragment| matches!(&*fragment.operator, "group" | "opt" | "critical"))
        {
            fragment.operator = "alt".into();
        }
        if let (Some(fragment), Some(branching)) = (self.open.last(), self.branchings.last_mut())
            && matches!(&*fragment.operator, "alt" | "break" | VARIATION_POINT)
        {
            branching.next_operand(&mut self.activations);
        }
        self.add_operand(&uncoloured(after));
    }

    fn add_operand(&mut self, guard: &str) {
        let Some(fragment) = self.open.last_mut() else { return };
        let guard = if fragment.operator == VARIATION_POINT { STEREOTYPE.replace_all(guard, "") } else { guard.into() };
        fragment.operands.push(Operand { guard: label::guard(&guard).into(), ..Operand::default() });
    }

    fn close(&mut self) {
        if let (Some(fragment), Some(branching)) = (self.open.pop(), self.branchings.pop()) {
            branching.close(&mut self.activations, matches!(&*fragment.operator, "break" | "neg"));
            self.push(Event::Fragment(fragment));
        }
    }

    /// Reads `Code`, `"Name" as Code` or `Code as "Name"`, and gives the lifeline, new or known.
    fn declare(&mut self, shape: &str, text: &str) -> Option<usize> {
        let found = PARTY.captures(text)?;
        let first = found.get(1)?.as_str();
        let second = found.get(2).map(|second| second.as_str());
        let (shown, code) = match second {
            Some(second) if second.starts_with('"') => (second, first),
            _ => (first, second.unwrap_or(first)),
        };
        let shown = words(&STEREOTYPE.replace_all(shown.trim_matches('"'), ""));
        let code = code.trim_matches('"');
        let lifelines = &mut self.diagram.lifelines;
        let index = *self.by_code.entry(code.into()).or_insert(lifelines.len());
        if index == lifelines.len() {
            // `cart : Cart` names an object and its class, and `: Cart` the class alone.
            let (object, class) = shown.split_once(':').unwrap_or((&shown, ""));
            let class = Some(class.trim()).filter(|class| !class.is_empty());
            let name = match class {
                Some(class) if object.trim().is_empty() => class.into(),
                _ if shown.is_empty() => code.into(),
                _ => shown.clone(),
            };
            lifelines.push(Lifeline {
                name,
                class: class.map(String::from),
                alias: Some(code.into()),
                ..Lifeline::default()
            });
        }
        let marked = |wanted: &str| STEREOTYPE.captures_iter(text).any(|found| found[1].eq_ignore_ascii_case(wanted));
        let lifeline = &mut lifelines[index];
        lifeline.group = lifeline.group.take().or_else(|| self.group.clone());
        if marked("SUT") {
            lifeline.side = Some(Side::System);
        } else if shape == "actor" || ["actor", "TestComponent", "external"].into_iter().any(marked) {
            lifeline.side = Some(Side::Actor);
        }
        Some(index)
    }

    fn arrow(&mut self, arrow: &Captures, span: Span) {
        let part = |name| arrow.name(name).map_or("", |found| found.as_str());
        let [left, right] = ["left", "right"].map(|end| self.declare("", part(end)));
        if part("shaft").contains("hidden") || left.or(right).is_none() {
            return;
        }
        let (from, to) =
            if part("forth").is_empty() && !part("back").is_empty() { (right, left) } else { (left, right) };
        if !part("forth").is_empty() && !part("back").is_empty() {
            self.reading.lose(span, "an arrow with two heads is read as one message, from left to right");
        }
        let shaft: String = part("shaft").split(['[', ']']).step_by(2).collect();
        let dotted = shaft.len() > 1 || ["dotted", "dashed"].iter().any(|style| part("shaft").contains(style));
        // A dotted arrow is an answer only if its receiver has asked; many draw every message so.
        let asked = self.sent.contains(&[to, from]);
        self.message(from, to, part("text"), dotted && asked, span);
        let latest = self.activations.latest;
        for other in part("more").split('&').skip(1) {
            let other = self.declare("", other.trim());
            self.message(from, other, part("text"), false, span);
        }
        self.activations.latest = latest;
        let marks = part("marks").trim();
        // An arrow that is lost on its way activates nothing.
        let automatic = self.autoactivate && marks.is_empty() && part("tip") != "x" && part("cross").is_empty();
        if marks.contains("--") || (automatic && dotted) {
            self.activations.deactivate(from);
        }
        if marks.contains("++") || (automatic && !dotted) {
            self.activations.activate(to);
        }
        if marks.contains("!!") {
            self.activations.deactivate(to);
        }
    }

    /// `return` answers the message that began the latest activation, or else the latest message.
    fn answer(&mut self, text: &str, span: Span) {
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^#\w+\s+"));
        let Some(Sent { ends: [to, from], is_reply, .. }) = self.activations.finish().or(self.activations.latest)
        else {
            return self.reading.lose(span, "`return` is left out: no message comes before it");
        };
        if is_reply {
            self.reading.lose(span, "this `return` answers an answer, since no call is open; draw it as an arrow");
        }
        self.message(from, to, &COLOUR.replace(text, ""), true, span);
    }

    fn message(&mut self, from: Option<usize>, to: Option<usize>, text: &str, reply: bool, span: Span) {
        self.messages += 1;
        self.activations.latest = Some(Sent { ends: [from, to], is_reply: reply, number: self.messages });
        self.sent.insert([from, to]);
        let text = words(text);
        let label = Label::parse(if text.starts_with('"') { label::guard(&text) } else { &text });
        self.push(Event::Message(Message { span, from, to, label, reply, ..Message::default() }));
    }
}
