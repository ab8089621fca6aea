//! Which function reads the line of each keyword. A new keyword does not compile until it is named here.
#![warn(clippy::wildcard_enum_match_arm)]

use super::blocks::{Head, Parser};
use super::cursor::Parsed;
use super::{Declaration, Flow, Keyword, Leave, StatementKind, Step, family, interrupts, steps};

pub(super) enum Reader {
    /// It gives nothing where the line is too faulty to declare anything.
    Declaration(for<'t> fn(&mut Parser<'t>, &Head<'t>) -> Option<Declaration>),
    /// A statement of one line.
    Statement(fn(&mut Parser, &Head) -> Parsed<StatementKind>),
    /// A statement with blocks, up to its `end`.
    Compound(for<'t> fn(&mut Parser<'t>, &Head<'t>, &mut Flow) -> StatementKind),
    /// A line that describes its flow as a whole.
    Field(fn(&mut Parser, &Head, &mut Flow)),
    /// A line that says more about the step before it.
    Detail(fn(&Head, &mut Step) -> Parsed<()>),
    /// It divides or closes a block, and is read with that block.
    Boundary,
}

pub(super) fn reader(keyword: Keyword) -> Reader {
    use Reader::{Boundary, Compound, Detail, Field, Statement};
    let declaration = Reader::Declaration;
    match keyword {
        Keyword::Model => declaration(|parser, head| parser.model_name(head)),
        Keyword::Include => declaration(|parser, _| parser.include()),
        Keyword::Actor => declaration(|parser, head| parser.actor(head)),
        Keyword::Requirement => declaration(|parser, head| parser.requirement(head)),
        Keyword::Param => declaration(|parser, head| parser.param(head)),
        Keyword::Data => declaration(|parser, head| Some(Declaration::Data(Box::new(parser.declared_variable(head)?)))),
        Keyword::Invariant => declaration(|parser, head| Some(Declaration::Invariant(parser.condition(head)))),
        Keyword::Default => declaration(|parser, head| parser.default_rule(head)),
        Keyword::Pool => declaration(|parser, head| parser.pool(head).map(Declaration::Pool)),
        Keyword::Profile => declaration(|parser, head| parser.profile(head).map(Declaration::Profile)),
        Keyword::Class => declaration(|parser, head| parser.class(head).map(Declaration::Class)),
        Keyword::Workload => declaration(|parser, head| parser.workload(head).map(Declaration::Workload)),
        Keyword::Session => declaration(|parser, head| Some(parser.session(head))),
        Keyword::UseCase => declaration(|parser, head| Some(parser.use_case(head))),
        Keyword::Variation => declaration(|parser, head| parser.recover(family::variation(head.cursor))),
        Keyword::Rule => declaration(|parser, head| parser.recover(family::rule(head.cursor, head.span))),
        Keyword::Product => declaration(|parser, head| parser.recover(family::product(head.cursor))),

        Keyword::Set => Statement(|parser, head| parser.set(head)),
        Keyword::Do => Statement(|parser, head| parser.inclusion(head, StatementKind::Do)),
        Keyword::Try => Statement(|parser, head| parser.inclusion(head, StatementKind::Try)),
        Keyword::New => Statement(|parser, head| parser.creation(head)),
        Keyword::Delete => Statement(|parser, head| parser.deletion(head)),
        Keyword::Goto => Statement(|_, head| head.name("a number or a state's name").map(StatementKind::Goto)),
        Keyword::State => Statement(|parser, head| Ok(parser.state(head))),
        Keyword::Covers => Statement(|parser, head| parser.covers(head)),
        Keyword::Break => Statement(|_, head| leave(head, Leave::Break)),
        Keyword::Return => Statement(|_, head| leave(head, Leave::Return)),
        Keyword::Abandon => Statement(|_, head| leave(head, Leave::Abandon)),
        Keyword::Quit => Statement(|_, head| leave(head, Leave::Quit)),
        Keyword::Resume => Statement(|_, head| leave(head, Leave::Resume)),

        Keyword::If => Compound(|parser, head, flow| parser.conditional(head, flow)),
        Keyword::Either => Compound(|parser, head, flow| parser.either(head, flow)),
        Keyword::Maybe => Compound(|parser, head, flow| parser.maybe(head, flow)),
        Keyword::Repeat => Compound(|parser, head, flow| parser.repeat(head, flow)),
        Keyword::Parallel => Compound(|parser, head, flow| parser.parallel(head, flow)),
        Keyword::Vary => Compound(|parser, head, flow| parser.vary(head, flow)),

        Keyword::Goal => Field(|parser, head, flow| parser.single_text(head, &mut flow.goal)),
        Keyword::Trigger => Field(|parser, head, flow| parser.single_text(head, &mut flow.trigger)),
        Keyword::Note => Field(|_, head, flow| flow.notes.push(head.after_colon().text())),
        Keyword::Precondition => Field(|parser, head, flow| flow.preconditions.push(parser.condition(head))),
        Keyword::Postcondition => Field(|parser, head, flow| flow.postconditions.push(parser.condition(head))),
        Keyword::Local => Field(|parser, head, flow| flow.locals.extend(parser.declared_variable(head))),
        Keyword::Input => Field(|parser, head, flow| flow.inputs.extend(parser.declared_variable(head))),
        Keyword::Interrupts => Field(|parser, head, flow| _ = parser.recover(interrupts::interrupts(head, flow))),
        Keyword::Priority => Field(|parser, head, flow| _ = parser.recover(interrupts::priority(head, flow))),
        Keyword::During => Field(|parser, head, flow| _ = parser.recover(interrupts::during(head, flow))),

        Keyword::Takes => Detail(|head, step| steps::time(head, &mut step.takes)),
        Keyword::Costs => Detail(|head, step| steps::time(head, &mut step.costs)),
        Keyword::Severity => Detail(steps::severity),
        Keyword::Id => Detail(steps::id),
        Keyword::Calls => Detail(steps::calls),
        Keyword::Within => Detail(steps::within),
        Keyword::Eventually => Detail(steps::eventually),

        Keyword::Or | Keyword::Else | Keyword::Variant | Keyword::Extension | Keyword::End => Boundary,
    }
}

fn leave(head: &Head, leave: Leave) -> Parsed<StatementKind> {
    head.cursor.finish()?;
    Ok(StatementKind::Leave(leave))
}
