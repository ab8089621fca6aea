//! Steps and their placeholders.

use super::Checker;
use super::names::{self, Meaning};
use super::types::Type;
use crate::base::diagnostic::{Diagnostic, Lint, Span, nearest};
use crate::model::{
    ActorId, Domain, FlowId, GIVEN, GIVEN_ACTOR, Placeholder, PoolId, SYSTEM, SYSTEM_ACTOR, Shape, Source, Step,
    StepAttributes, StepId, StepKind, Symbol, VariableId,
};
use crate::syntax::{self, Keyword, Name, PlaceholderKind as Written};

impl Checker<'_> {
    /// Makes a local of each name that the flow draws, or gives to a new object, and nothing declares.
    pub(super) fn declare_draws(&mut self, statements: &[&syntax::Statement]) {
        let variable = |(name, meaning): (&str, Meaning)| {
            if let Meaning::Variable(id) = meaning { Some((name.to_string(), id)) } else { None }
        };
        let declared: Vec<_> = self.globals.iter().chain(self.locals.iter()).filter_map(variable).collect();
        for statement in statements {
            if let syntax::StatementKind::New { class, target } = &statement.kind
                && let syntax::ExprKind::Name(name) = &target.kind
                && self.meaning(name).is_none()
            {
                let variable = self.add_variable(name, self.domains.get(&class.text), target.span);
                self.declare_value(&Name { text: name.clone(), span: target.span }, Meaning::Variable(variable));
            }
            let Some(step) = statement.step() else { continue };
            for syntax::Placeholder { name, kind, .. } in &step.placeholders {
                let domain = match (kind, self.meaning(&name.text)) {
                    (_, Some((Meaning::Variable(_), _))) | (Written::Invalid, Some(_)) => continue,
                    (Written::FromRange(..), _) => Some(Domain::Whole),
                    (Written::From { source, .. }, _) => self.domains.get(&source.text),
                    (Written::Invalid, None) if !name.text.is_empty() => None,
                    _ => continue,
                };
                let drawn = domain.as_ref().map(|domain| self.type_of(domain));
                let alike = declared.iter().filter(|(_, id)| Some(&self.variable_types[*id]) == drawn.as_ref());
                if let Some(meant) =
                    nearest(&name.text, alike.map(|(name, _)| name.as_str())).filter(|meant| is_typo(&name.text, meant))
                {
                    let message = format!("`{}` is drawn into a new local, not into `{meant}`", name.text);
                    let help = format!("did you mean `{meant}`? If not, declare it with `local`");
                    self.report(Diagnostic::warning(Lint::SimilarName, name.span, message).help(help));
                }
                let variable = self.add_variable(&name.text, domain, name.span);
                self.declare_value(name, Meaning::Variable(variable));
            }
        }
    }

    fn actor(&mut self, name: &Name) -> Option<ActorId> {
        let built_in = [SYSTEM, GIVEN].iter().position(|actor| actor.eq_ignore_ascii_case(&name.text));
        let found = self.actors.get(&name.text).or(built_in.map(ActorId::new)).ok_or_else(|| {
            let error = names::unknown("actor", name);
            match syntax::name_key(&name.text).split_once(" to ").filter(|(actor, _)| self.actors.get(actor).is_some())
            {
                Some((actor, _)) => error.help(format!("an actor always speaks to the system: write `{actor}: …`")),
                None => {
                    let known = self
                        .actors
                        .names()
                        .chain([SYSTEM, GIVEN])
                        .chain(Keyword::headings().map(|heading| heading.spelling()));
                    error.suggest(&name.text, known, format!("declare it with `actor {}`", name.text))
                }
            }
        });
        self.accept(found)
    }

    fn addressee(&mut self, name: &Name) -> Option<ActorId> {
        let to = self.actor(name)?;
        if to == SYSTEM_ACTOR || to == GIVEN_ACTOR {
            let error = Diagnostic::error(name.span, format!("the system cannot address `{}`", name.text));
            self.report(error.help("name an actor, or write `System: …`"));
        }
        Some(to)
    }

    pub(super) fn step(&mut self, written: &syntax::Step, span: Span, flow: FlowId) -> Option<Step> {
        let actor = self.actor(&written.actor);
        let to = written.to.as_ref().and_then(|name| self.addressee(name));
        if let Some(extra) = written.placeholders.get(syntax::MAX_NESTING) {
            self.report(
                Diagnostic::error(extra.span, format!("a step may have {} placeholders at most", syntax::MAX_NESTING))
                    .help("split the step"),
            );
        }
        let observed = actor.is_none_or(|actor| actor == SYSTEM_ACTOR);
        let source = |written: &syntax::Placeholder| Placeholder {
            source: self.placeholder(written, observed).unwrap_or(Source::Any),
            span: written.span,
        };
        let placeholders: Vec<Placeholder> = written.placeholders.iter().map(source).collect();
        if !observed {
            self.refuse_judging(written);
        }
        let [takes, costs] = [&written.takes, &written.costs].map(|time| time.as_ref().map(|time| self.time(time)));
        let actor = actor?;
        if observed {
            self.check_wording(written, span);
        }
        let kind = *self.step_kinds.entry((flow, actor, written.text.clone())).or_insert(self.model.steps.next_key());
        if kind == self.model.steps.next_key() {
            let pool = |placeholder: &Placeholder| match placeholder.source {
                Source::Pool { pool, .. } | Source::Computed(_, Shape::Partition(pool)) => Some(pool),
                _ => None,
            };
            let parameters = written
                .placeholders
                .iter()
                .zip(&placeholders)
                .map(|(written, checked)| (written.name.text.clone(), pool(checked)));
            let text = written.text.clone();
            self.model.steps.push(StepKind {
                flow,
                actor,
                text,
                to,
                id: None,
                calls: vec![],
                parameters: parameters.collect(),
                span,
            });
        } else if self.model.steps[kind].to != to && written.to.is_some() == to.is_some() {
            let error = Diagnostic::error(span, format!("two steps `{}` differ only in their addressee", written.text));
            self.report(
                error
                    .related(self.model.steps[kind].span, "the other")
                    .help("a step is known by its actor and text: reword one of them"),
            );
        }
        self.merge_details(written, kind);
        let [within, eventually] = [written.within, written.eventually].map(|timer| timer.map(|(seconds, _)| seconds));
        let severity = written.severity.map(|(severity, _)| severity);
        let attributes = StepAttributes { within, not_before: written.not_before, eventually, severity, lane: 0 };
        Some(Step { kind, placeholders, attributes, takes, costs })
    }

    /// Reports the details that only a System step can have.
    fn refuse_judging(&mut self, written: &syntax::Step) {
        let details = [
            ("`within` times the system", written.within.map(|(_, line)| line)),
            ("`eventually` times the system", written.eventually.map(|(_, line)| line)),
            ("`severity` rates the system's failure", written.severity.map(|(_, line)| line)),
        ];
        for (what, line) in details.into_iter().filter_map(|(what, line)| Some((what, line?))) {
            let error = Diagnostic::error(line, format!("{what}, and this follows an actor's step"));
            self.report(error.help("put it after the System step that answers"));
        }
    }

    fn merge_details(&mut self, written: &syntax::Step, kind: StepId) {
        let step = &mut self.model.steps[kind];
        for call in &written.calls {
            if !step.calls.contains(&call.text) {
                step.calls.push(call.text.clone());
            }
        }
        let Some(id) = &written.id else { return };
        let declared = match step.id.replace(id.text.clone()) {
            None => self.step_ids.declare("id", id, kind),
            Some(earlier) if earlier == id.text => Ok(()),
            Some(earlier) => Err(Diagnostic::error(id.span, format!("this step has the id `{earlier}` already"))
                .related(step.span, "it is the same step as this")
                .help("give both one id, or reword one of them")),
        };
        self.accept(declared);
    }

    fn placeholder(&mut self, written: &syntax::Placeholder, observed: bool) -> Option<Source> {
        let name = &written.name;
        match &written.kind {
            Written::FromRange(low, high) => {
                let [low, high] = [low, high].map(|bound| self.expect(bound, &Type::Number));
                Some(Source::Range { variable: self.drawn(name, &Type::Number)?, low, high })
            }
            Written::From { source, partition, condition } => {
                let domain = self.accept(self.domains.find(
                    "pool or class",
                    source,
                    format!("declare it with `pool {}`", source.text),
                ))?;
                let variable = self.drawn(name, &self.type_of(&domain))?;
                let error = match (domain, partition, condition) {
                    (Domain::Class(class), None, _) => {
                        return Some(Source::Objects {
                            variable,
                            candidates: self.candidates(name, class, condition.as_ref()),
                        });
                    }
                    (Domain::Pool(pool), None, None) => return Some(Source::Pool { variable, pool, fixed: None }),
                    (Domain::Pool(pool), Some(partition), None) => {
                        return Some(Source::Pool { variable, pool, fixed: Some(self.partition(pool, partition)?) });
                    }
                    (Domain::Pool(_), _, Some(condition)) => {
                        Diagnostic::error(condition.span, "`where` is for classes")
                            .help("give the pool's partitions weights that use the data")
                    }
                    _ => Diagnostic::error(written.span, "a class has no partitions")
                        .help(format!("write `{{{0} from {1} where {0} == …}}`", name.text, source.text)),
                };
                self.accept(Err(error))
            }
            Written::Computed(expr) => Some(self.shown(expr)),
            Written::Near(value, tolerance) if observed => Some(self.near(value, tolerance)),
            Written::Between(low, high) if observed => Some(Source::Between(self.judged(low), self.judged(high))),
            Written::Into(target) if observed => self.capture(&name.text, target),
            Written::Near(..) | Written::Between(..) | Written::Into(_) => self.accept(Err(needs_system(written))),
            Written::Any if observed => Some(Source::Any),
            Written::AnyOrNone if observed => Some(Source::AnyOrNone),
            Written::Any | Written::AnyOrNone => {
                let error = Diagnostic::error(written.span, "a wildcard stands only in a System step");
                self.accept(Err(error
                    .help(format!("the test must know what to send: draw it, as in `{{{} from 1..9}}`", name.text))))
            }
            Written::Invalid => None,
        }
    }

    /// The variable that a value of type `drawn` goes into.
    fn drawn(&mut self, name: &Name, drawn: &Type) -> Option<VariableId> {
        let (Meaning::Variable(variable), declared) = self.meaning(&name.text)? else { return None };
        let holds = &self.variable_types[variable];
        if self.model.variables[variable].domain.is_carried() {
            let error = Diagnostic::error(name.span, format!("`{}` is carried, and a draw is finite", name.text));
            let kept = if *drawn == Type::Number { "x" } else { "value(x)" };
            let help = format!("draw into another name, such as `x`, and then write `set {} = {kept}`", name.text);
            self.report(error.related(declared, "it has its type from here").help(help));
        } else if holds != drawn && *holds != Type::Unknown {
            let message =
                format!("`{}` holds {}, but this draws {}", name.text, self.describe(holds), self.describe(drawn));
            self.report(
                Diagnostic::error(name.span, message)
                    .related(declared, "it has its type from here")
                    .help("draw into another name"),
            );
        }
        Some(variable)
    }

    fn partition(&mut self, pool: PoolId, name: &Name) -> Option<Symbol> {
        let symbols = self.model.members(&Domain::Pool(pool));
        let names = || symbols.iter().map(|&symbol| self.model.symbols[symbol].as_str());
        let found = names().position(|partition| partition == name.text).ok_or_else(|| {
            let error = Diagnostic::error(
                name.span,
                format!("pool `{}` has no partition `{}`", self.model.pools[pool].name, name.text),
            );
            error.suggest(&name.text, names(), format!("it has {}", names::among(names())))
        });
        self.accept(found).map(|position| symbols[position])
    }
}

fn needs_system(placeholder: &syntax::Placeholder) -> Diagnostic {
    let name = &placeholder.name.text;
    let (what, help) = match placeholder.kind {
        Written::Into(_) => {
            ("`into` keeps what the system says", format!("draw it, and keep it with `set … = value({name})`"))
        }
        Written::Between(..) => {
            ("`in` judges what the system says", format!("to draw a number, write `{{{name} from 1..9}}`"))
        }
        _ => ("a tolerance judges what the system says", "the test must know what to send: leave it out".into()),
    };
    Diagnostic::error(placeholder.span, format!("{what}, and this is an actor's step")).help(help)
}

/// Short or numbered names differ by a character as a matter of course, which is no sign of a typo.
fn is_typo(drawn: &str, declared: &str) -> bool {
    let stem = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_string();
    drawn.to_lowercase() == declared.to_lowercase()
        || (drawn.chars().count().max(declared.chars().count()) > 3 && stem(drawn) != stem(declared))
}
