//! A regular expression in the words of a script's language, where it means there what it does to `run`.

use regex_syntax::ast::parse::Parser;
use regex_syntax::ast::{
    AssertionKind, Ast, ClassPerl, ClassPerlKind, ClassSet, ClassSetItem, GroupKind, Repetition, RepetitionKind,
    RepetitionRange,
};

use crate::load::engine::Engine;

/// It fails with what the expression has that a script lacks.
type Written = Result<String, &'static str>;

/// JavaScript reads it with the flag `u`, and Python with `re.ASCII`.
pub(super) fn portable(pattern: &str, engine: Engine) -> Written {
    write(&Parser::new().parse(pattern).map_err(|_| "an unusual construct")?, engine)
}

fn write(ast: &Ast, engine: Engine) -> Written {
    let each = |all: &[Ast]| all.iter().map(|part| write(part, engine)).collect::<Result<Vec<_>, _>>();
    Ok(match ast {
        Ast::Empty(_) => String::new(),
        Ast::Literal(literal) => character(literal.c),
        Ast::Dot(_) => r"[^\n]".into(),
        Ast::Assertion(assertion) => match assertion.kind {
            AssertionKind::StartLine | AssertionKind::StartText => "^",
            AssertionKind::EndLine | AssertionKind::EndText if engine == Engine::K6 => "$",
            AssertionKind::EndLine | AssertionKind::EndText => r"\Z",
            AssertionKind::WordBoundary => r"\b",
            _ => return Err("a boundary other than `^`, `$` and `\\b`"),
        }
        .into(),
        Ast::ClassPerl(class) => format!("[{}{}]", if class.negated { "^" } else { "" }, members(class)),
        Ast::ClassBracketed(class) => match &class.kind {
            ClassSet::Item(item) => format!("[{}{}]", if class.negated { "^" } else { "" }, in_class(item)?),
            ClassSet::BinaryOp(_) => return Err("an operation on classes"),
        },
        Ast::Repetition(repetition) => repeated(repetition, engine)?,
        Ast::Group(group) => match &group.kind {
            GroupKind::NonCapturing(flags) if flags.items.is_empty() => format!("(?:{})", write(&group.ast, engine)?),
            GroupKind::NonCapturing(_) => return Err("flags"),
            _ => format!("({})", write(&group.ast, engine)?),
        },
        Ast::Alternation(alternation) => each(&alternation.asts)?.join("|"),
        Ast::Concat(concat) => each(&concat.asts)?.concat(),
        Ast::Flags(_) => return Err("flags"),
        Ast::ClassUnicode(_) => return Err("a class of Unicode"),
    })
}

fn repeated(repetition: &Repetition, engine: Engine) -> Written {
    let times = match repetition.op.kind {
        RepetitionKind::ZeroOrOne => "?".into(),
        RepetitionKind::ZeroOrMore => "*".into(),
        RepetitionKind::OneOrMore => "+".into(),
        RepetitionKind::Range(RepetitionRange::Exactly(times)) => format!("{{{times}}}"),
        RepetitionKind::Range(RepetitionRange::AtLeast(least)) => format!("{{{least},}}"),
        RepetitionKind::Range(RepetitionRange::Bounded(least, most)) => format!("{{{least},{most}}}"),
    };
    // Engines differ on what such a group holds, and one that backtracks may take for ever over it.
    if times != "?" && !is_fixed(&repetition.ast) {
        return Err("a repeated group that captures, chooses or repeats");
    }
    Ok(format!("(?:{}){times}{}", write(&repetition.ast, engine)?, if repetition.greedy { "" } else { "?" }))
}

fn is_fixed(ast: &Ast) -> bool {
    match ast {
        Ast::Group(group) => !group.is_capturing() && is_fixed(&group.ast),
        Ast::Concat(concat) => concat.asts.iter().all(is_fixed),
        Ast::Repetition(_) | Ast::Alternation(_) => false,
        _ => true,
    }
}

fn in_class(item: &ClassSetItem) -> Written {
    match item {
        ClassSetItem::Literal(literal) => Ok(character(literal.c)),
        ClassSetItem::Range(range) => Ok(format!("{}-{}", character(range.start.c), character(range.end.c))),
        ClassSetItem::Perl(class) if !class.negated => Ok(members(class).into()),
        ClassSetItem::Union(all) => all.items.iter().map(in_class).collect(),
        _ => Err("a class within a class, other than `\\d`, `\\s` and `\\w`"),
    }
}

fn members(class: &ClassPerl) -> &'static str {
    match class.kind {
        ClassPerlKind::Digit => "0-9",
        ClassPerlKind::Space => r"\x09-\x0d\x20",
        ClassPerlKind::Word => "0-9A-Za-z_",
    }
}

fn character(c: char) -> String {
    if c.is_ascii() && !c.is_ascii_alphanumeric() { format!(r"\x{:02x}", c as u8) } else { c.into() }
}
