//! Tables of names, and the errors for one that is unknown or declared twice.

use indexmap::IndexMap;

use super::Checker;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::list;
use crate::model::{Feature, ParamId, Symbol, VariableId};
use crate::syntax::{Name, OPERAND_WORDS, name_key};

/// What a name in an expression stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Meaning {
    Param(ParamId),
    Variable(VariableId),
    Feature(Feature),
    Symbol(Symbol),
}

impl Meaning {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Param(_) => "a param",
            Self::Variable(_) => "a variable",
            Self::Feature(Feature::Variant(_)) => "a variant",
            Self::Feature(Feature::Variation(_)) => "a variation",
            Self::Symbol(_) => "a partition, alternative or object",
        }
    }
}

#[derive(Clone)]
pub(super) struct Table<T>(IndexMap<String, (T, Span)>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T: Clone> Table<T> {
    pub(super) fn declare(&mut self, kind: &str, name: &Name, value: T) -> Result<(), Diagnostic> {
        match self.entry(&name.text) {
            // A missing name has had its error.
            Some((_, first)) if !name.text.is_empty() => {
                Err(duplicate(&format!("{kind} `{}`", name.text), name.span, first))
            }
            _ => {
                self.0.insert(name_key(&name.text), (value, name.span));
                Ok(())
            }
        }
    }

    pub(super) fn entry(&self, name: &str) -> Option<(T, Span)> {
        self.0.get(name).or_else(|| self.0.get(&name_key(name))).cloned()
    }

    pub(super) fn get(&self, name: &str) -> Option<T> {
        self.entry(name).map(|(value, _)| value)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, T)> {
        self.0.iter().map(|(name, (value, _))| (name.as_str(), value.clone()))
    }

    pub(super) fn find(&self, kind: &str, name: &Name, advice: impl Into<String>) -> Result<T, Diagnostic> {
        self.get(&name.text).ok_or_else(|| unknown(kind, name).suggest(&name.text, self.names(), advice))
    }
}

pub(super) fn unknown(kind: &str, name: &Name) -> Diagnostic {
    Diagnostic::error(name.span, format!("there is no {kind} `{}`", name.text))
}

pub(super) fn duplicate(what: &str, one: Span, other: Span) -> Diagnostic {
    let error = Diagnostic::error(one.max(other), format!("{what} is declared twice"));
    error.related(one.min(other), "first declared here").help("rename or remove one of them")
}

/// The names to choose from, for a message.
pub(super) fn among<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<String> = names.into_iter().take(13).map(|name| format!("`{name}`")).collect();
    if names.len() > 12 {
        names[12] = "more".into();
    }
    list(names, "and")
}

impl Checker<'_> {
    pub(super) fn meaning(&self, name: &str) -> Option<(Meaning, Span)> {
        self.locals.entry(name).or_else(|| self.globals.entry(name))
    }

    /// Gives a name its meaning: in the flow being checked if there is one, else everywhere.
    pub(super) fn declare_value(&mut self, name: &Name, meaning: Meaning) {
        let declared = match self.meaning(&name.text) {
            _ if OPERAND_WORDS.iter().any(|word| word.eq_ignore_ascii_case(&name.text)) => {
                Err(Diagnostic::error(name.span, format!("`{}` is a word of the language", name.text))
                    .help("choose another name"))
            }
            Some((other, span)) if other.noun() != meaning.noun() => {
                let mut both = [(span, other), (name.span, meaning)];
                both.sort_by_key(|(span, _)| *span);
                let [(first, earlier), (second, later)] = both;
                let error = Diagnostic::error(second, format!("`{}` has two meanings", name.text))
                    .label(format!("here it is {}", later.noun()));
                Err(error.related(first, format!("here it is {}", earlier.noun())).help("rename one of them"))
            }
            Some((_, first)) => Err(duplicate(&format!("`{}`", name.text), name.span, first)),
            None if self.flow.is_some() => self.locals.declare("", name, meaning),
            None => self.globals.declare("", name, meaning),
        };
        self.accept(declared);
    }

    /// The symbol of this name. Several pools and variables may share one.
    pub(super) fn declare_symbol(&mut self, name: &Name) -> Symbol {
        if let Some((Meaning::Symbol(symbol), _)) = self.meaning(&name.text) {
            return symbol;
        }
        let known = self.model.symbols.position(|symbol| *symbol == name.text);
        let symbol = known.unwrap_or_else(|| self.model.symbols.push_and_get_key(name.text.clone()));
        self.declare_value(name, Meaning::Symbol(symbol));
        symbol
    }

    /// The symbols of one pool, class or type, in which none may come twice.
    pub(super) fn declare_symbols<'n>(&mut self, kind: &str, names: impl IntoIterator<Item = &'n Name>) -> Vec<Symbol> {
        let mut seen = Table::default();
        let mut symbols = Vec::new();
        for name in names {
            self.check_unique(&mut seen, kind, name);
            symbols.push(self.declare_symbol(name));
        }
        symbols
    }
}
