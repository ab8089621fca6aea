//! The templates that the page inserts and the language server completes.
//!
//! `[text]` is a hole for free text, `[+name]` one for a new name, and `<kind>` one that offers what is valid there.
//! A template is offered only where each of its holes has something to offer.

use super::scope::Scope;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A declaration.
    Top,
    /// A line of a block of this kind.
    Entry(&'static str),
    /// At the head of a flow.
    Field,
    Statement,
    /// A line with this keyword, after a step.
    Detail(&'static str),
    /// A further part of a block of this kind, and whether it must be the last.
    Part(&'static str, bool),
    Extension,
}

pub struct Template {
    pub id: &'static str,
    pub label: &'static str,
    pub place: Place,
    /// Whether it gets a number among numbered statements.
    pub numbered: bool,
    pub text: &'static str,
}

const fn template(id: &'static str, label: &'static str, place: Place, text: &'static str) -> Template {
    Template { id, label, place, numbered: false, text }
}

const fn numbered(id: &'static str, label: &'static str, text: &'static str) -> Template {
    Template { numbered: true, ..template(id, label, Place::Statement, text) }
}

#[rustfmt::skip]
pub const TEMPLATES: &[Template] = &[
    numbered("step", "Actor's step", "<actor>: [does something]"),
    numbered("system", "System's step", "System: [responds]"),
    template("extension", "Extension", Place::Extension,
        "extension <extension> [5%]: [something else happens]\n  <actor>: [does something else]\n  [abandon]"),
    numbered("do", "Included use case", "do <use case>"),
    numbered("either", "Choice between branches", "either [50%]\n  <actor>: [does one thing]\nor\n  <actor>: [does another]\nend"),
    template("or", "Another branch", Place::Part("either", false), "or\n  <actor>: [does something else]"),
    numbered("maybe", "Optional part", "maybe [50%]\n  <actor>: [does something]\nend"),
    numbered("repeat", "Loop", "repeat\n  <actor>: [does something]\n  maybe [50%]\n    break\n  end\nend"),
    numbered("if", "Decision by the data", "if [true]\n  System: [responds]\nend"),
    template("else if", "Another condition", Place::Part("if", false), "else if [true]\n  System: [responds]"),
    template("else", "Otherwise", Place::Part("if", true), "else\n  System: [responds]"),
    numbered("vary", "Part that varies by product", "vary <variation>\nvariant <variant>\n  <actor>: [does something]\nend"),
    template("variant", "Another variant", Place::Part("vary", false), "variant <variant>\n  <actor>: [does something]"),
    template("set", "Change of data", Place::Statement, "set <variable> = <variable>"),
    template("covers", "Requirement covered", Place::Statement, "covers <requirement>"),
    template("goto", "Jump", Place::Statement, "goto <target>"),
    template("leave", "Way out", Place::Statement, "<leave>"),
    template("state", "Named state", Place::Statement, "state [+New state]"),
    template("within", "Time limit", Place::Detail("within"), "within [2s]"),
    template("calls", "Design operation called", Place::Detail("calls"), "calls [Class.operation]"),
    template("id", "Lasting id of the step", Place::Detail("id"), "id [Name]"),
    template("local", "Local variable", Place::Field, "local [+count]: [0..3] = [0]"),
    template("note", "Note", Place::Field, "note: [a remark]"),
    template("partition", "Partition", Place::Entry("pool"), "[+other]: [0]"),
    template("setting", "Value of a param", Place::Entry("profile"), "<param> = [50%]"),
    template("attribute", "Attribute", Place::Entry("class"), "[+flag]: [bool] = [false]"),
    template("limit", "Setting", Place::Entry("workload"), "[average 0s..5s]"),
    template("use case", "Use case", Place::Top, "use case [+New use case]\n  1. <actor>: [does something]\n  2. System: [responds]\nend"),
    template("session", "Session", Place::Top, "session\n  do <use case>\nend"),
    template("actor", "Actor", Place::Top, "actor [+New actor]"),
    template("requirement", "Requirement", Place::Top, "requirement [+R-]: [What must hold.]"),
    template("data", "Variable", Place::Top, "data [+amount]: [0..3] = [0]"),
    template("param", "Param", Place::Top, "param [+chance] = [10%]"),
    template("invariant", "Invariant", Place::Top, "invariant [true]"),
    template("class", "Class", Place::Top, "class [+Item]: [+first], [+second]\n  [+ready]: [bool] = [false]\nend"),
    template("pool", "Pool", Place::Top, "pool [+Values]\n  [+usual] [90%]: [1, 2]\n  [+unusual]: [0]\nend"),
    template("profile", "Profile", Place::Top, "profile [+New profile]\nend"),
    template("variation", "Variation", Place::Top, "variation [+Edition]: [+basic], [+full]"),
    template("rule", "Rule", Place::Top, "rule <variant> [requires] <variation>"),
    template("product", "Product", Place::Top, "product [New product]: <variant>"),
    template("workload", "Workload", Place::Top, "workload <use case>\n  users [10]\n  duration [1min]\n  think time [5s]\nend"),
    template("default", "Message to ignore", Place::Top, "default ignore: [shows a banner]"),
];

pub enum Piece {
    Text(&'static str),
    Free(String),
    /// It is never empty.
    Among(Vec<String>),
}

impl Template {
    /// Gives nothing where a hole has nothing to offer.
    pub fn pieces(&self, scope: &Scope) -> Option<Vec<Piece>> {
        if self.id == "session" && scope.has_session {
            return None;
        }
        let (mut pieces, mut rest) = (Vec::new(), self.text);
        while let Some(open) = rest.find(['[', '<']) {
            let close = rest.find([']', '>'])?;
            let hole = &rest[open + 1..close];
            pieces.push(Piece::Text(&rest[..open]));
            pieces.push(match hole.strip_prefix('+') {
                _ if rest[open..].starts_with('<') => {
                    Piece::Among(Some(offers(hole, scope)).filter(|all| !all.is_empty())?)
                }
                Some(name) => Piece::Free(unused(name, scope)),
                None => Piece::Free(hole.into()),
            });
            rest = &rest[close + 1..];
        }
        pieces.push(Piece::Text(rest));
        Some(pieces)
    }

    /// With the first thing that each hole offers.
    pub fn filled(&self, scope: &Scope) -> Option<String> {
        let first = |piece: Piece| match piece {
            Piece::Text(text) => text.into(),
            Piece::Free(text) => text,
            Piece::Among(mut all) => all.swap_remove(0),
        };
        Some(self.pieces(scope)?.into_iter().map(first).collect())
    }
}

fn offers(kind: &str, scope: &Scope) -> Vec<String> {
    match kind {
        "actor" => scope.actors.clone(),
        "use case" => scope.use_cases.clone(),
        "requirement" => scope.requirements.clone(),
        "variable" => scope.variables.clone(),
        "param" => scope.params.clone(),
        "variation" => scope.variations.clone(),
        "variant" => scope.variants.clone(),
        "extension" => scope.extensions.clone(),
        "target" => scope.numbers.iter().map(|(number, _)| number).chain(&scope.states).cloned().collect(),
        _ => Scope::leaves(scope.in_loop, scope.in_extension).into_iter().map(|(keyword, _)| keyword.into()).collect(),
    }
}

fn unused(name: &str, scope: &Scope) -> String {
    let mut candidates = (1..).map(|count| match count {
        1 if !name.ends_with('-') => name.into(),
        _ => format!("{name}{}{count}", if name.contains(' ') { " " } else { "" }),
    });
    candidates.find(|name: &String| !scope.taken.contains(&name.to_lowercase())).unwrap_or_default()
}
