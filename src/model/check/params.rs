//! Params, the profiles that change them, and the settings that beat both.

use num_traits::Signed;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use super::names::{self, Meaning, Table};
use super::types::Type;
use super::{Checker, weights};
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::TiVec;
use crate::model::{Expr, Param, ParamId, Profile, Setting, Shape};
use crate::syntax::{self, Declaration, Name};

impl<'d> Checker<'d> {
    pub(super) fn declare_params(&mut self) -> TiVec<ParamId, &'d syntax::Assignment> {
        let mut written = TiVec::new();
        for declaration in self.document.declarations() {
            if let Declaration::Param(param) = declaration {
                self.declare_value(&param.name, Meaning::Param(written.next_key()));
                let Name { text, span } = param.name.clone();
                self.model.params.push(Param {
                    name: text,
                    value: Expr::constant(0, span),
                    shape: Shape::Number,
                    span,
                });
                self.param_types.push(Type::Unknown);
                written.push(param);
            }
        }
        written
    }

    pub(super) fn define_params(&mut self, written: &TiVec<ParamId, &syntax::Assignment>) {
        // A first reading tells only which params each one uses, and so the order in which to type them.
        let reported = self.diagnostics.len();
        let values: Vec<Expr> = written.iter().map(|param| self.infer(&param.value).0).collect();
        self.diagnostics.truncate(reported);
        for param in self.order_params(&values.iter().collect()) {
            let (value, found) = self.infer(&written[param].value);
            if value.is_carried() && matches!(found, Type::Text | Type::List) {
                let name = &written[param].name.text;
                let error = Diagnostic::error(value.span, "a param holds no text");
                self.report(error.help(format!("write an alternative without quotes, or `data {name}: text = \"…\"`")));
                continue;
            }
            self.model.params[param].value = self.constant(value, "a param");
            self.param_types[param] = self.widen(found);
            self.model.params[param].shape = self.param_types[param].shape();
        }
        self.model.settings = self.settings(&self.document.settings, &[]);
        self.define_profiles();
    }

    /// A param that names one alternative may be set to the others.
    fn widen(&self, found: Type) -> Type {
        let domains =
            self.variable_types.iter().cloned().chain(self.domains.iter().map(|(_, domain)| self.type_of(&domain)));
        let mut sharing = domains.filter(|domain| *domain != Type::Unknown && domain.meets(&found));
        match sharing.try_fold(found.clone(), |all, next| all.join(&next)) {
            Some(Type::Symbol(symbols, _)) => Type::Symbol(symbols, None),
            _ => found,
        }
    }

    /// The params, each after those that it uses. Any that use themselves are reported and left out.
    fn order_params(&mut self, values: &TiVec<ParamId, &Expr>) -> Vec<ParamId> {
        let mut order = Vec::new();
        for mut group in param_groups(values) {
            match group[..] {
                [param] if !values[param].params().any(|used| used == param) => order.push(param),
                _ => {
                    group.sort_by_key(|&param| values[param].span);
                    let names = names::among(group.iter().map(|&param| self.model.params[param].name.as_str()));
                    let message =
                        format!("{names} {} in a circle", if group.len() == 1 { "is defined" } else { "are defined" });
                    let error = Diagnostic::error(values[group[group.len() - 1]].span, message);
                    self.report(error.help("a param may use only other params, and none that uses it in turn"));
                }
            }
        }
        order
    }

    /// `over` are the settings that beat these.
    fn settings(&mut self, written: &[syntax::Assignment], over: &[Setting]) -> Vec<Setting> {
        let mut settings = Vec::new();
        let mut seen = Table::default();
        for syntax::Assignment { name, value } in written {
            let Some((Meaning::Param(param), _)) = self.meaning(&name.text) else {
                let params = || self.model.params.iter().map(|param| param.name.as_str());
                let advice = if params().count() == 0 {
                    "this model has no params".into()
                } else {
                    format!("the model has {}", names::among(params()))
                };
                self.report(names::unknown("param", name).suggest(&name.text, params(), advice));
                continue;
            };
            self.check_unique(&mut seen, "the value of", name);
            let value = self.expect(value, &self.param_types[param].clone());
            settings.push(Setting { param, text: self.source(value.span), value: self.constant(value, "a param") });
        }
        settings.sort_by_key(|setting| setting.param);
        // The settings may close a circle that the params alone do not have.
        let params = self.model.params.clone();
        let mut values: TiVec<ParamId, &Expr> = params.iter().map(|param| &param.value).collect();
        for setting in settings.iter().chain(over) {
            values[setting.param] = &setting.value;
        }
        self.order_params(&values);
        settings
    }

    fn define_profiles(&mut self) {
        let mut names = Table::default();
        let mut population = Vec::new();
        for declaration in self.document.declarations() {
            let Declaration::Profile(profile) = declaration else { continue };
            self.check_unique(&mut names, "profile", &profile.name);
            if let Some((share, span)) = profile.share {
                if share.is_negative() {
                    self.report(
                        Diagnostic::error(span, "a share cannot be negative")
                            .help("write the profile's part of all uses"),
                    );
                }
                population.push((&profile.name, share));
            }
            let settings = self.settings(&profile.settings, &self.model.settings.clone());
            self.model.profiles.push(Profile {
                name: profile.name.text.clone(),
                share: profile.share.map(|(share, _)| share),
                settings,
            });
        }
        if let Some(total) = weights::misses_whole(population.iter().map(|(_, share)| *share)) {
            let names = names::among(population.iter().map(|(name, _)| name.text.as_str()));
            let error = Diagnostic::error(
                population[0].0.span,
                format!("the shares of the population total {total}, not 100%"),
            );
            let help = "make them total 100%; a profile with no lines stands for those who use the model's own params";
            self.report(error.label(format!("the population is {names}")).help(help));
        }
    }
}

/// The params in groups that use one another, each group after those that it uses.
pub fn param_groups(values: &TiVec<ParamId, &Expr>) -> Vec<Vec<ParamId>> {
    let mut uses = DiGraphMap::<ParamId, ()>::new();
    for (param, value) in values.iter_enumerated() {
        uses.add_node(param);
        uses.extend(value.params().map(|used| (param, used)));
    }
    kosaraju_scc(&uses)
}
