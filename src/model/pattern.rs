//! Text that matches a regular expression, as test data.

use rand::{Rng, RngExt};
use regex_syntax::ast::{self, Ast, ClassPerl, ClassPerlKind, ClassSetItem};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};

/// How many more times than its least `*` or `+` may repeat.
const OPEN_REPEATS: u32 = 8;
const MAX_BYTES: usize = 100_000;

#[derive(Debug)]
pub struct Pattern {
    pub source: String,
    /// What is drawn from it. It has no anchors, no groups and no open repeats.
    pub drawn: Hir,
    /// What a text must match from end to end.
    pub matched: Hir,
    generator: rand_regex::Regex,
    matcher: regex_lite::Regex,
}

/// Why no text can be drawn from a regular expression.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("{0}")]
    Syntax(String),
    #[error("only a `^` at its start and a `$` at its end can be met")]
    Anchor,
    #[error("its text could be longer than {MAX_BYTES} bytes")]
    TooLong,
    #[error("no text matches it")]
    Empty,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Pattern, PatternError> {
        let hir = regex_syntax::parse(&with_ascii_classes(source)?).map_err(|error| match error {
            regex_syntax::Error::Translate(error) => PatternError::Syntax(error.kind().to_string()),
            other => PatternError::Syntax(other.to_string()),
        })?;
        let drawn = narrowed(&hir, true, true)?;
        drawn.properties().minimum_len().ok_or(PatternError::Empty)?;
        drawn.properties().maximum_len().filter(|&bytes| bytes <= MAX_BYTES).ok_or(PatternError::TooLong)?;
        let generator = rand_regex::Regex::with_hir(drawn.clone(), 0).map_err(|_| PatternError::Empty)?;
        let matcher = regex_lite::RegexBuilder::new(&format!(r"\A(?:{hir})\z")).size_limit(1 << 27).build();
        let matcher = matcher.map_err(|error| PatternError::Syntax(error.to_string()))?;
        Ok(Pattern { source: source.into(), drawn, matched: hir, generator, matcher })
    }

    pub fn draw(&self, generator: &mut impl Rng) -> String {
        generator.sample(&self.generator)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.matcher.is_match(text)
    }
}

/// Whoever writes `\d` means ten digits, and not those of every script.
fn with_ascii_classes(source: &str) -> Result<String, PatternError> {
    struct Shorthands(Vec<ClassPerl>);
    impl ast::Visitor for Shorthands {
        type Output = Vec<ClassPerl>;
        type Err = PatternError;

        fn finish(self) -> Result<Vec<ClassPerl>, PatternError> {
            Ok(self.0)
        }

        fn visit_pre(&mut self, ast: &Ast) -> Result<(), PatternError> {
            if let Ast::ClassPerl(class) = ast {
                self.0.push((**class).clone());
            }
            Ok(())
        }

        fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), PatternError> {
            if let ClassSetItem::Perl(class) = item {
                self.0.push(class.clone());
            }
            Ok(())
        }
    }

    let ast =
        ast::parse::Parser::new().parse(source).map_err(|error| PatternError::Syntax(error.kind().to_string()))?;
    let mut text = source.to_string();
    for class in ast::visit(&ast, Shorthands(vec![]))?.iter().rev() {
        let name = match class.kind {
            ClassPerlKind::Digit => "digit",
            ClassPerlKind::Space => "space",
            ClassPerlKind::Word => "word",
        };
        let not = if class.negated { "^" } else { "" };
        text.replace_range(class.span.start.offset..class.span.end.offset, &format!("[{not}[:{name}:]]"));
    }
    Ok(text)
}

/// The part of an expression that is drawn from. The flags tell whether it stands at the start and at the end.
fn narrowed(hir: &Hir, is_first: bool, is_last: bool) -> Result<Hir, PatternError> {
    Ok(match hir.kind() {
        HirKind::Look(Look::Start | Look::StartLF) if is_first => Hir::empty(),
        HirKind::Look(Look::End | Look::EndLF) if is_last => Hir::empty(),
        HirKind::Look(_) => return Err(PatternError::Anchor),
        // `.` and `[^a]` are mostly characters that no script has.
        HirKind::Class(Class::Unicode(class)) if class.ranges().last().is_some_and(|last| last.end() == char::MAX) => {
            let mut printable = ClassUnicode::new([ClassUnicodeRange::new(' ', '~')]);
            printable.intersect(class);
            if printable.ranges().is_empty() { hir.clone() } else { Hir::class(Class::Unicode(printable)) }
        }
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) => hir.clone(),
        HirKind::Repetition(repetition) => Hir::repetition(Repetition {
            max: repetition.max.or(Some(repetition.min.saturating_add(OPEN_REPEATS))),
            ..repetition.with(narrowed(&repetition.sub, false, false)?)
        }),
        HirKind::Capture(group) => narrowed(&group.sub, is_first, is_last)?,
        HirKind::Concat(parts) => {
            let part = |(index, part)| narrowed(part, is_first && index == 0, is_last && index + 1 == parts.len());
            Hir::concat(parts.iter().enumerate().map(part).collect::<Result<_, _>>()?)
        }
        HirKind::Alternation(parts) => {
            Hir::alternation(parts.iter().map(|part| narrowed(part, is_first, is_last)).collect::<Result<_, _>>()?)
        }
    })
}
