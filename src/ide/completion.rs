//! What can be typed next: the templates at the start of a line, and the names that are valid further on.

use super::scope::{Scope, exits};
use super::templates::{Piece, Position, TEMPLATES, Template, severities};
use super::{inputs, placement};
use crate::base::diagnostic::Span;
use crate::syntax::{Declaration, Document, Keyword, Slots, SourceRows, ends_in_quotes, open_placeholder};

/// What a partition's values can start with, beside a literal.
const VALUE_SOURCES: [&str; 7] = ["unique", "pattern", "column", "uniform", "normal", "lognormal", "exponential"];

pub struct Completion {
    pub label: String,
    pub detail: String,
    /// What has been typed of it.
    pub replaces: Span,
    /// A template's pieces. Without them, the label itself is put in.
    pub template: Option<Vec<Piece>>,
}

/// The place of the caret, and what is known there.
struct Caret<'d> {
    document: &'d Document,
    source: SourceRows<'d>,
    /// All of the line's code.
    line: &'d str,
    at: Span,
    /// The line's code up to the caret, after its number.
    typed: &'d str,
    /// The row before the caret's line.
    above: Option<usize>,
    /// The row that the line stands under.
    parent: Option<usize>,
    scope: Scope,
}

/// `after_space` says that typing a space asked for the list, and not the user.
pub fn complete(document: &Document, file: u32, at: u32, after_space: bool) -> Vec<Completion> {
    let source = SourceRows::new(document, file);
    let is_on = |end: u32| at < end || !source.text.ends_with(['\n', '\r']);
    let line = source.lines.get(source.line_of(at)).filter(|line| is_on(line.span.end));
    if line.and_then(|line| line.comment).is_some_and(|comment| comment.start < at) {
        return vec![];
    }
    let row = line.and(source.row_at(source.line_of(at))).map(|row| &source.rows[row]);
    let typed = source.slice(Span { file, start: row.map_or(at, |row| row.span.start.min(at)), end: at });
    let is_step = row.is_some_and(|row| row.is_step()) && typed.contains(':');
    // The block is that of the row above, since a half-typed row may have been misread.
    let line_start = line.map_or(at, |line| line.span.start);
    let above = source.rows.partition_point(|other| other.span.start < line_start).checked_sub(1);
    let parent = above.and_then(|above| source.parent_after(above));
    let scope = Scope::new(document, parent.map(|row| (file, row)));
    let line = line.map_or("", |line| source.slice(line.code));
    let caret = Caret { document, source, line, at: Span { file, start: at, end: at }, typed, above, parent, scope };
    if is_step {
        caret.in_step_text()
    } else if let Some(names) = caret.in_entry().or_else(|| caret.after_keyword()) {
        names
    } else if typed.contains('=') {
        caret.in_expression(typed)
    } else if typed.contains(':') || after_space {
        // Every space of the indentation would otherwise open the list.
        vec![]
    } else {
        caret.at_line_start()
    }
}

impl Caret<'_> {
    /// What has been typed of the current word.
    fn word(&self) -> &str {
        &self.typed[self.typed.trim_end_matches(unicode_ident::is_xid_continue).len()..]
    }

    fn item(&self, label: &str, detail: &str, typed: &str) -> Completion {
        let replaces = Span { start: self.at.start - typed.len() as u32, ..self.at };
        Completion { label: label.into(), detail: detail.into(), replaces, template: None }
    }

    fn values(&self, all: &[String], typed: &str) -> Vec<Completion> {
        all.iter().map(|value| self.item(value, "", typed)).collect()
    }

    /// Only a placeholder has anything to offer.
    fn in_step_text(&self) -> Vec<Completion> {
        let word = self.word();
        let Some(inside) = open_placeholder(self.typed) else { return vec![] };
        let before: Vec<&str> = inside[..inside.len() - word.len()].split_whitespace().collect();
        match before[..] {
            [] => self.values(&self.scope.placeholders(), word),
            [name] if name.chars().all(unicode_ident::is_xid_continue) => {
                self.values(&["from", "=", "into", "in", "±"].map(String::from), word)
            }
            [_, "from"] => self.values(&self.scope.types, word),
            [_, "into"] => self.values(&self.scope.typed.carried_places(), word),
            _ => self.in_expression(inside),
        }
    }

    /// `code` ends at the caret.
    fn in_expression(&self, code: &str) -> Vec<Completion> {
        let (word, typed) = (self.word(), &self.scope.typed);
        let before = &code[..code.len() - word.len()];
        // What follows the digits of a number is its unit.
        let names = if ends_in_quotes(code) || word.starts_with(|c: char| c.is_ascii_digit()) {
            vec![]
        } else if let Some(object) = before.strip_suffix('.').filter(|object| !object.ends_with('.')) {
            let start = object.trim_end_matches(|c| c == '.' || unicode_ident::is_xid_continue(c)).len();
            let mut path = object[start..].rsplit("..").next().unwrap_or_default().split('.');
            match path.next().unwrap_or_default() {
                number if number.starts_with(|c: char| c.is_ascii_digit()) => vec![],
                pool if let Some(partitions) = self.partitions_of(pool) => partitions,
                first => typed.attributes(self.class_ranged_by(first).or(typed.of(first)), path),
            }
        } else if let [.., "count" | "for", _, "in"] = words_of(before)[..] {
            typed.classes()
        } else {
            self.scope.words.clone()
        };
        self.values(&names, word)
    }

    fn partitions_of(&self, name: &str) -> Option<Vec<String>> {
        self.document.declarations().find_map(|declaration| match declaration {
            Declaration::Pool(pool) if pool.name.text == name => {
                Some(pool.partitions.iter().map(|partition| partition.name.text.clone()).collect())
            }
            _ => None,
        })
    }

    /// The class of a variable that this line lets range over one. The line need not parse yet.
    fn class_ranged_by(&self, variable: &str) -> Option<&str> {
        words_of(self.line).windows(3).find_map(|words| match *words {
            [name, "in" | "from", class] if name == variable => Some(class),
            _ => None,
        })
    }

    /// After the colon of an attribute or of a partition.
    fn in_entry(&self) -> Option<Vec<Completion>> {
        let word = self.word();
        let is_first = self.typed.split_once(':')?.1.trim_start() == word;
        match self.source.rows[self.parent?].keyword()? {
            Keyword::Class if is_first => Some(self.values(&self.scope.type_names(), word)),
            Keyword::Pool if is_first => Some(self.values(&VALUE_SOURCES.map(String::from), word)),
            Keyword::Pool => Some(vec![]),
            _ => None,
        }
    }

    /// After the colon of a `do` or a `try`: the inputs that are still to be given, and then their values.
    fn in_inputs(&self, use_case: &str, given: &str) -> Vec<Completion> {
        let word = self.word();
        let before = given[..given.len() - word.len()].trim_end();
        let in_brackets = before.matches('(').count() > before.matches(')').count();
        if !(before.is_empty() || before.ends_with(',')) || in_brackets || ends_in_quotes(given) {
            return self.in_expression(given);
        }
        let is_given = |name: &str| before.split(',').any(|one| one.split('=').next().map(str::trim) == Some(name));
        let taken = inputs::use_case(self.document, use_case).into_iter().flat_map(|flow| &flow.inputs);
        let open = taken.filter(|input| !is_given(&input.name.text));
        open.map(|input| self.item(&format!("{} = ", input.name.text), "input", word)).collect()
    }

    /// After `interrupts:`. The use case has not begun, so it has no locals yet.
    fn in_interrupt(&self, terms: &str) -> Vec<Completion> {
        let word = self.word();
        let mut items = self.in_expression(terms);
        items.retain(|item| self.scope.globals.contains(&item.label) || !self.scope.words.contains(&item.label));
        if terms == word {
            let ways = [("every ", "At a rate of time in the field"), ("when ", "Whenever a condition holds")];
            items.splice(..0, ways.map(|(start, detail)| self.item(start, detail, word)));
        }
        items
    }

    /// The names that the line's first word calls for, if it calls for any.
    fn after_keyword(&self) -> Option<Vec<Completion>> {
        let scope = &self.scope;
        let word = self.word();
        let (first, rest) = self.typed.split_once(' ')?;
        let rest = rest.trim_start();
        let use_cases = || self.values(&scope.standalone, rest.rsplit(',').next().unwrap_or(rest).trim_start());
        if first.eq_ignore_ascii_case("setup") {
            return Some(use_cases());
        }
        if first.eq_ignore_ascii_case("system") {
            return Some(self.values(scope.declared_actors(), rest.strip_prefix("to ")?));
        }
        if let Some(field) = first.strip_suffix(':').and_then(Keyword::from_word) {
            return match field.info().slots {
                Slots::ColonCondition => Some(self.in_expression(rest)),
                Slots::ColonName => Some(self.values(&scope.others, rest)),
                Slots::Interrupt => Some(self.in_interrupt(rest)),
                _ => None,
            };
        }
        let keyword = Keyword::from_word(first)?;
        Some(match (keyword, keyword.info().slots) {
            (Keyword::Workload, _) => use_cases(),
            (_, Slots::Inclusion) => match rest.split_once(':') {
                Some((use_case, given)) => self.in_inputs(use_case, given),
                // A line that has its inputs keeps them.
                None if self.line.contains(':') => self.values(&scope.use_cases, rest),
                None => self.values(&scope.inclusions, rest),
            },
            (Keyword::New, _) if rest == word => self.values(&scope.typed.collections(), word),
            (Keyword::New | Keyword::Delete | Keyword::Set, _) if rest.contains('.') => self.in_expression(rest),
            (Keyword::New, _) if !words_of(rest).contains(&"as") => vec![self.item("as ", "", word)],
            (Keyword::New | Keyword::Delete, _) => self.values(&scope.typed.objects(), word),
            (Keyword::Class, _) => match words_of(rest.split_once(':')?.1.trim_end_matches(word))[..] {
                [] => vec![self.item("up to ", "Objects that come and go", word)],
                ["up", "to", ..] => self.values(&scope.params, word),
                _ => vec![],
            },
            (Keyword::Goto, _) => {
                let numbers = scope.numbers.iter().map(|(number, text)| self.item(number, text, rest));
                numbers.chain(self.values(&scope.states, rest)).collect()
            }
            (Keyword::Covers, _) => self.values(&scope.requirements, rest.rsplit([',', ' ']).next().unwrap_or(rest)),
            (Keyword::Severity, _) if rest == word => self.values(&severities(), word),
            (Keyword::Vary, _) => self.values(&scope.variations, word),
            (Keyword::Variant, _) if rest == word => self.values(&scope.variants, word),
            (Keyword::Extension, _) if !rest.contains(' ') => self.values(&scope.extensions, rest),
            (Keyword::Set, _) if !rest.contains('=') => self.values(&scope.variables, word),
            (_, Slots::Variable) if rest.contains(':') && !rest.contains('=') => self.values(&scope.type_names(), word),
            // After its colon, a branch has its title.
            (_, Slots::Branch | Slots::NamedBranch | Slots::Extension) if rest.contains(':') => vec![],
            (_, Slots::Branch | Slots::NamedBranch | Slots::Extension | Slots::Condition | Slots::Else)
            | (Keyword::Set | Keyword::Rule | Keyword::Takes | Keyword::Costs, _) => self.in_expression(rest),
            _ => return None,
        })
    }

    fn at_line_start(&self) -> Vec<Completion> {
        let rows = &self.source.rows;
        let declaration = self.parent.and_then(|row| rows[self.source.root(row)].keyword());
        let block = self.parent.and_then(|row| self.source.upward(row).find(|&outer| rows[outer].opens()));
        let block = block.and_then(|row| rows[row].keyword());
        let in_flow = declaration.is_some_and(Keyword::is_flow);
        let in_lanes = block == Some(Keyword::Parallel);
        let fits = |template: &&Template| match template.position {
            _ if in_lanes => template.keyword == Some(Keyword::Do),
            Position::Top => self.parent.is_none(),
            Position::Entry(keyword) => declaration == Some(keyword),
            Position::Field | Position::Extension => in_flow && block == declaration,
            Position::Statement => in_flow,
            Position::Detail(keyword) => {
                in_flow && self.above.is_some_and(|row| placement::takes_detail(&self.source, row, keyword))
            }
            Position::Part { block: keyword, .. } => block == Some(keyword),
        };
        let mut items = Vec::new();
        for template in TEMPLATES.iter().filter(fits) {
            if let Some(pieces) = template.pieces(&self.scope) {
                items.push(Completion { template: Some(pieces), ..self.item(template.id, template.label, self.typed) });
            }
        }
        let mut words = Vec::new();
        if in_flow && !in_lanes {
            words.extend(self.scope.actors.iter().map(|actor| format!("{actor}: ")));
            if block == Some(Keyword::UseCase) {
                words.extend(Keyword::headings().map(|keyword| format!("{}: ", keyword.spelling())));
            }
            words.extend(exits(&self.scope.enclosing).map(|keyword| keyword.spelling().to_string()));
        }
        if self.parent.is_some() {
            words.push(Keyword::End.spelling().into());
        }
        items.extend(self.values(&words, self.typed));
        items
    }
}

fn words_of(code: &str) -> Vec<&str> {
    code.split(|c| !unicode_ident::is_xid_continue(c)).filter(|word| !word.is_empty()).collect()
}
