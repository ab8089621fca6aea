//! Every place where a model mentions a name, for going to its declaration and for renaming it.
//!
//! It works on the syntax tree alone, so it serves a model with errors too.

use std::collections::{HashMap, HashSet};

use super::EditError;
use crate::base::diagnostic::Span;
use crate::syntax::{
    Anchor, Assignment, Branch, CARRIED_TYPES, Declaration, Document, Domain, Expr, ExprKind, Flow, GIVEN, LoadSetting,
    Name, Patch, PlaceholderKind, SYSTEM, Statement, StatementKind, Values, Variable, is_sheet, name_key,
};

/// Two mentions are of one thing if their kinds and their names agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Actor,
    Requirement,
    UseCase,
    /// A pool or a class.
    Type,
    Attribute,
    /// A param, a global variable, a partition, an alternative, an object, a variation or a variant.
    Global,
    /// A variable, a state and a statement's number belong to the flow, or the `count`, `sum` or `list`, at this span.
    Local(Span),
    State(Span),
    Number(Span),
}

impl Kind {
    /// Whether two things of these kinds cannot have one name.
    fn shares_names_with(self, other: Kind) -> bool {
        self == other || matches!((self, other), (Kind::Global, Kind::Local(_)) | (Kind::Local(_), Kind::Global))
    }
}

#[derive(Clone, Debug)]
pub struct Mention {
    pub kind: Kind,
    pub key: String,
    pub span: Span,
    pub declares: bool,
}

impl Mention {
    fn is_like(&self, other: &Mention) -> bool {
        self.kind == other.kind && self.key == other.key
    }
}

pub struct Names<'d> {
    pub mentions: Vec<Mention>,
    document: &'d Document,
    /// The variables in scope that are not global, innermost last.
    locals: Vec<(String, Span)>,
    /// The first line of each use case, by its name.
    use_cases: HashMap<String, Span>,
}

impl<'d> Names<'d> {
    pub fn new(document: &'d Document) -> Self {
        let mut names = Names { mentions: vec![], document, locals: vec![], use_cases: HashMap::new() };
        for declaration in document.declarations() {
            names.declaration(declaration);
        }
        let globals = names.mentions.iter().filter(|mention| mention.declares && mention.kind == Kind::Global);
        let globals: HashSet<String> = globals.map(|mention| mention.key.clone()).collect();
        for declaration in document.declarations() {
            if let Declaration::Flow(flow) = declaration {
                names.flow(flow, &globals);
            }
        }
        names
    }

    pub fn at(&self, file: u32, offset: u32) -> Option<&Mention> {
        self.mentions
            .iter()
            .find(|found| found.span.file == file && (found.span.start..=found.span.end).contains(&offset))
    }

    /// All mentions of the same thing, each place once.
    pub fn like(&self, one: &Mention) -> Vec<&Mention> {
        let mut all: Vec<_> = self.mentions.iter().filter(|other| other.is_like(one)).collect();
        all.sort_by_key(|mention| (mention.span, !mention.declares));
        all.dedup_by_key(|mention| mention.span);
        all
    }

    /// The patches that give a thing another name, or why it cannot have it.
    pub fn rename(&self, one: &Mention, name: &str) -> Result<Vec<Patch>, EditError> {
        let document = self.document;
        let all = self.like(one);
        let key = name_key(name);
        if matches!(one.kind, Kind::Number(_)) || !all.iter().any(|mention| mention.declares) {
            return Err(EditError::Undeclared);
        }
        if all.iter().any(|mention| is_sheet(document.sources.name(mention.span.file).as_ref())) {
            return Err(EditError::FromSheet);
        }
        if key.is_empty() {
            return Err(EditError::EmptyName);
        }
        let is_built_in =
            one.kind == Kind::Actor && [SYSTEM, GIVEN].iter().any(|actor| actor.eq_ignore_ascii_case(name));
        let clashes = |other: &Mention| other.declares && other.key == key && other.kind.shares_names_with(one.kind);
        if is_built_in || key != one.key && self.mentions.iter().any(clashes) {
            return Err(EditError::NameTaken(name.into()));
        }
        // Whether a text can be such a name is the parser's to say.
        let patches: Vec<Patch> = all.iter().map(|mention| (mention.span, name.into())).collect();
        let renamed = document.patched(&patches);
        let found = Names::new(&renamed);
        let declared = found.mentions.iter().any(|mention| mention.declares && mention.key == key);
        if renamed.errors.len() > document.errors.len() || !declared || found.mentions.len() < self.mentions.len() {
            let rule = match one.kind {
                Kind::Actor | Kind::UseCase | Kind::State(_) => "it holds no colon and no `//`",
                Kind::Requirement => "it holds no space, comma or colon",
                _ => "it is one word that starts with a letter and is no keyword",
            };
            return Err(EditError::InvalidName { name: name.into(), rule });
        }
        // An actor named `priority` would make a step of each such line.
        let kinds =
            |document: &Document| Vec::from_iter(document.files.iter().flat_map(|it| &it.roles).map(|it| it.kind));
        let takes_lines = one.kind == Kind::Actor && kinds(&renamed) != kinds(document);
        if takes_lines || self.is_confused_with_another(one, &found) {
            return Err(EditError::NameTaken(name.into()));
        }
        Ok(patches)
    }

    /// Whether a renamed thing hides another or is hidden by it, as it can be inside a `count`, a `sum` or a `list`.
    fn is_confused_with_another(&self, one: &Mention, renamed: &Names) -> bool {
        let pairs = || self.mentions.iter().zip(&renamed.mentions);
        let Some((_, now)) = pairs().find(|(was, _)| was.is_like(one)) else { return false };
        let means_something = |mention: &Mention| {
            mention.kind == Kind::Type && CARRIED_TYPES.contains(&&*mention.key.to_lowercase())
                || self.like(mention).iter().any(|other| other.declares)
        };
        self.mentions.len() == renamed.mentions.len()
            && pairs().any(|(old, new)| old.is_like(one) != new.is_like(now) && means_something(old))
    }

    fn note(&mut self, kind: Kind, name: &Name, declares: bool) {
        if !name.text.is_empty() {
            self.mentions.push(Mention { kind, key: name_key(&name.text), span: name.span, declares });
        }
    }

    fn all<'n>(&mut self, kind: Kind, names: impl IntoIterator<Item = &'n Name>, declares: bool) {
        for name in names {
            self.note(kind, name, declares);
        }
    }

    fn kind_of(&self, name: &str) -> Kind {
        self.locals.iter().rfind(|(local, _)| local == name).map_or(Kind::Global, |(_, scope)| Kind::Local(*scope))
    }

    fn declaration(&mut self, declaration: &Declaration) {
        match declaration {
            Declaration::Actor { name, .. } => self.note(Kind::Actor, name, true),
            Declaration::Requirement { id, .. } => self.note(Kind::Requirement, id, true),
            Declaration::Param(param) => self.assignment(param, true),
            Declaration::Data(variable) => self.variable(Kind::Global, variable),
            Declaration::Invariant(condition) => self.expr(condition),
            Declaration::Pool(pool) => {
                self.note(Kind::Type, &pool.name, true);
                for partition in &pool.partitions {
                    self.note(Kind::Global, &partition.name, true);
                    self.exprs(&partition.weight);
                    if let Values::Distribution { arguments, .. } = &partition.values {
                        self.exprs(arguments);
                    }
                }
            }
            Declaration::Profile(profile) => {
                for setting in &profile.settings {
                    self.assignment(setting, false);
                }
            }
            Declaration::Class(class) => {
                self.note(Kind::Type, &class.name, true);
                self.all(Kind::Global, &class.objects, true);
                self.exprs(&class.capacity);
                for attribute in &class.attributes {
                    self.variable(Kind::Attribute, attribute);
                }
            }
            Declaration::Variation(variation) => {
                self.all(Kind::Global, variation.variants.iter().chain([&variation.name]), true)
            }
            Declaration::Rule(rule) => self.all(Kind::Global, [&rule.left, &rule.right], false),
            Declaration::Product { variants, .. } => self.all(Kind::Global, variants, false),
            Declaration::Workload(workload) => {
                self.note(Kind::UseCase, &workload.name, false);
                for (_, setting) in &workload.settings {
                    match setting {
                        LoadSetting::Setup(use_cases) => self.all(Kind::UseCase, use_cases, false),
                        LoadSetting::Users(users) => self.expr(users),
                        _ => {}
                    }
                }
            }
            Declaration::Flow(flow) => {
                self.all(Kind::UseCase, &flow.name, true);
                self.use_cases.extend(flow.name.iter().map(|name| (name_key(&name.text), flow.span)));
            }
            Declaration::Model(_) | Declaration::Include(_) | Declaration::Default { .. } => {}
        }
    }

    fn assignment(&mut self, assignment: &Assignment, declares: bool) {
        self.note(Kind::Global, &assignment.name, declares);
        self.expr(&assignment.value);
    }

    fn variable(&mut self, kind: Kind, variable: &Variable) {
        self.note(kind, &variable.name, true);
        self.exprs(&variable.initial);
        match &variable.domain {
            Domain::Range(low, high) => self.exprs([low, high]),
            Domain::Alternatives(names) => self.all(Kind::Global, names, true),
            Domain::Named(name) => self.note(Kind::Type, name, false),
            Domain::Bool | Domain::Invalid => {}
        }
    }

    fn flow(&mut self, flow: &Flow, globals: &HashSet<String>) {
        self.locals.clear();
        self.all(Kind::UseCase, &flow.during, false);
        if let Some(interrupt) = &flow.interrupts {
            self.branch(&interrupt.branch);
        }
        let declared = || flow.inputs.iter().chain(&flow.locals);
        self.locals = declared().map(|local| (local.name.text.clone(), flow.span)).collect();
        for local in declared() {
            self.variable(Kind::Local(flow.span), local);
        }
        // The first draw of a name that is not declared, or the first `new` with it, stands for its declaration.
        for (name, _) in flow.statements().flat_map(introduced) {
            let first = self.kind_of(&name.text) == Kind::Global && !globals.contains(&name.text);
            if first {
                self.locals.push((name.text.clone(), flow.span));
            }
            self.note(self.kind_of(&name.text), &name, first);
        }
        self.exprs(flow.preconditions.iter().chain(&flow.postconditions));
        for statement in flow.statements() {
            self.statement(statement, flow.span);
        }
        for extension in &flow.extensions {
            self.branch(&extension.branch);
            if let Anchor::One(number) | Anchor::Range(number, _) = &extension.anchor {
                self.note(Kind::Number(flow.span), &Name { text: number.clone(), span: extension.name.span }, false);
            }
        }
    }

    fn statement(&mut self, statement: &Statement, flow: Span) {
        self.all(Kind::Number(flow), &statement.number, true);
        match &statement.kind {
            StatementKind::Step(step) => {
                self.all(Kind::Actor, step.to.iter().chain([&step.actor]), false);
                for placeholder in &step.placeholders {
                    self.placeholder(&placeholder.kind);
                }
                self.exprs(step.takes.iter().chain(&step.costs));
            }
            StatementKind::Set { target, value } => self.exprs([&**target, value]),
            StatementKind::Vary { variation, parts } => {
                self.all(Kind::Global, parts.iter().map(|(variant, _)| variant).chain([variation]), false);
                for (_, branch) in parts {
                    self.branch(branch);
                }
            }
            StatementKind::If { arms, .. } => self.exprs(arms.iter().map(|(condition, _)| condition)),
            StatementKind::Either(branches) => {
                for branch in branches {
                    self.branch(branch);
                }
            }
            StatementKind::Maybe(branch) => self.branch(branch),
            StatementKind::Do(name, inputs) | StatementKind::Try(name, inputs) => self.inclusion(name, inputs),
            StatementKind::New { class, target } => {
                self.note(Kind::Type, class, false);
                self.expr(target);
            }
            StatementKind::Delete(object) => self.expr(object),
            StatementKind::State(name) => self.note(Kind::State(flow), name, true),
            StatementKind::Goto(name) => {
                if name.text.starts_with(|c: char| c.is_ascii_digit() || c == '*') && !name.text.contains(' ') {
                    let number = Name { text: name.text.trim_end_matches('.').to_lowercase(), ..*name };
                    self.note(Kind::Number(flow), &number, false);
                } else {
                    self.note(Kind::State(flow), name, false);
                }
            }
            StatementKind::Covers(ids) => self.all(Kind::Requirement, ids, false),
            StatementKind::Repeat(_)
            | StatementKind::Parallel(_)
            | StatementKind::Leave(_)
            | StatementKind::Invalid => {}
        }
    }

    fn inclusion(&mut self, use_case: &Name, inputs: &[Assignment]) {
        self.note(Kind::UseCase, use_case, false);
        let included = self.use_cases.get(&name_key(&use_case.text)).copied();
        for Assignment { name, value } in inputs {
            if let Some(flow) = included {
                self.note(Kind::Local(flow), name, false);
            }
            self.expr(value);
        }
    }

    fn placeholder(&mut self, kind: &PlaceholderKind) {
        match kind {
            PlaceholderKind::From { source, partition, condition } => {
                self.note(Kind::Type, source, false);
                self.all(Kind::Global, partition, false);
                self.exprs(condition);
            }
            PlaceholderKind::FromRange(one, other)
            | PlaceholderKind::Between(one, other)
            | PlaceholderKind::Near(one, other) => self.exprs([one, other]),
            PlaceholderKind::Computed(value) | PlaceholderKind::Into(value) => self.expr(value),
            PlaceholderKind::Any | PlaceholderKind::AnyOrNone | PlaceholderKind::Invalid => {}
        }
    }

    fn branch(&mut self, branch: &Branch) {
        self.exprs(branch.weight.iter().chain(&branch.guard));
    }

    fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) {
        for expr in exprs {
            self.expr(expr);
        }
    }

    fn expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Name(name) => {
                // The span takes in any brackets around the name.
                let text = self.document.sources.slice(expr.span);
                let is_outside = |c: char| "()".contains(c) || c.is_whitespace();
                let start = expr.span.end - text.trim_start_matches(is_outside).len() as u32;
                let span = Span { start, end: start + text.trim_matches(is_outside).len() as u32, ..expr.span };
                self.note(self.kind_of(name), &Name { text: name.clone(), span }, false);
            }
            ExprKind::Not(inner) | ExprKind::Negate(inner) => self.expr(inner),
            ExprKind::Binary(_, both) => self.exprs(&**both),
            ExprKind::In(value, among) => self.exprs(among.iter().chain([&**value])),
            ExprKind::If { condition, then, otherwise } => self.exprs([&**condition, then, otherwise]),
            ExprKind::Call(_, arguments) => self.exprs(arguments),
            ExprKind::Attribute(object, attribute) => {
                self.expr(object);
                self.note(Kind::Attribute, attribute, false);
            }
            ExprKind::Count { variable, class, condition } => {
                self.over_objects(expr.span, variable, class, condition.as_deref())
            }
            ExprKind::Sum(each) | ExprKind::List(each) => {
                self.over_objects(expr.span, &each.variable, &each.class, each.condition.iter().chain([&each.item]))
            }
            ExprKind::Text(_)
            | ExprKind::Number { .. }
            | ExprKind::Bool(_)
            | ExprKind::Succeeded
            | ExprKind::Invalid => {}
        }
    }

    /// `variable` stands for each object of the class, in the expressions `inside`.
    fn over_objects<'e>(
        &mut self,
        whole: Span,
        variable: &Name,
        class: &Name,
        inside: impl IntoIterator<Item = &'e Expr>,
    ) {
        self.note(Kind::Local(whole), variable, true);
        self.note(Kind::Type, class, false);
        self.locals.push((variable.text.clone(), whole));
        self.exprs(inside);
        self.locals.pop();
    }
}

/// The names that a statement draws, or gives to a new object, each with its pool or class if it has one.
pub(super) fn introduced(statement: &Statement) -> Vec<(Name, Option<&Name>)> {
    match &statement.kind {
        StatementKind::Step(step) => {
            let draws = step.placeholders.iter().filter(|placeholder| placeholder.kind.draws());
            let typed = draws.map(|placeholder| match &placeholder.kind {
                PlaceholderKind::From { source, .. } => (placeholder.name.clone(), Some(source)),
                _ => (placeholder.name.clone(), None),
            });
            typed.collect()
        }
        StatementKind::New { class, target } if let ExprKind::Name(name) = &target.kind => {
            vec![(Name { text: name.clone(), span: target.span }, Some(class))]
        }
        _ => vec![],
    }
}
