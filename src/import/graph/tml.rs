//! TML: the first model is the session, each included one a use case, and each named distribution a profile.

use std::path::Path;

use indexmap::{IndexMap, IndexSet};

use super::constraints::Scope;
use super::ending::Ending;
use super::tml_syntax::{self, Model, Name};
use super::variables::Variables;
use super::write::{Writer, state_names};
use super::{Arc, Graph, USER, Visit, weights};
use crate::base::diagnostic::Diagnostic;
use crate::base::number;
use crate::import::model_text::{Block, ModelText, Statement, line};
use crate::import::{Outcome, Reading, names};

/// The label that our own export gives an arc, to say who takes the step.
const ACTOR: &str = "actor";

/// The main model and all that it includes, directly or not, each once.
fn load(path: &Path, reading: &mut Reading) -> Outcome<IndexMap<String, Model>> {
    let read =
        |path: &Path, reading: &mut Reading| reading.text(path).and_then(|(file, text)| tml_syntax::parse(file, &text));
    let mut spare = read(path, reading)?;
    let main = spare.remove(0);
    let (mut models, mut next) = (IndexMap::from([(main.name.text.clone(), main)]), 0);
    while let Some((_, model)) = models.get_index(next) {
        let included: Vec<_> =
            model.states.iter().flat_map(|state| &state.arcs).filter_map(|arc| arc.included.clone()).collect();
        for Name { text: name, span } in included {
            if models.contains_key(&name) {
                continue;
            }
            let file = path.with_file_name(format!("{name}.tml"));
            let model = match spare.iter().position(|model| model.name.text == name) {
                Some(at) => spare.remove(at),
                None if file.is_file() => read(&file, reading)?.remove(0),
                None => {
                    return Err(Diagnostic::error(span, format!("there is no model `{name}`"))
                        .help(format!("put it in `{}`", file.display())));
                }
            };
            models.insert(name, model);
        }
        next += 1;
    }
    for model in spare.iter() {
        reading.lose(model.name.span, format!("`{}` is left out: no model includes it", model.name.text))
    }
    Ok(models)
}

pub fn import(path: &Path, reading: &mut Reading) -> Outcome<ModelText> {
    let models = load(path, reading)?;
    let mut writer = Translator {
        outline: ModelText::new(&models[0].name.text),
        reading,
        params: vec![],
        profiles: IndexMap::new(),
        selected: IndexMap::new(),
    };
    for model in models.values() {
        let arcs = || model.states.iter().flat_map(|state| &state.arcs);
        let constraints =
            model.states.iter().flat_map(|state| &state.constraints).chain(arcs().flat_map(|arc| &arc.constraints));
        let keys = constraints.chain(&model.constraints).filter(|constraint| !constraint.key.is_empty());
        writer.profiles.extend(keys.map(|constraint| (constraint.key.clone(), vec![])));
        for arc in arcs().filter(|arc| !arc.cases.is_empty()) {
            let name = arc.included.as_ref().map(|name| name.text.clone()).unwrap_or_default();
            let variable = writer.outline.identifiers.identifier("last", &format!("last of {name}"));
            writer
                .selected
                .entry(name)
                .or_insert((variable, IndexSet::new()))
                .1
                .extend(arc.cases.iter().map(|(last, _)| last.clone()));
        }
        let labels = model.labels.iter().chain(arcs().flat_map(|arc| &arc.labels));
        if let Some(label) = labels.filter(|label| label.key != ACTOR).min_by_key(|label| label.span) {
            writer.reading.lose(label.span, "this model's labels are left out: they are text for test scripts");
        }
    }
    let mut flows = Vec::new();
    for (index, (name, model)) in models.iter().enumerate() {
        let graph = writer.graph(name, model)?;
        let (head, leave) =
            if index == 0 { ("session".into(), "quit") } else { (format!("use case {}", use_case(name)), "return") };
        let (variables, ending) = (&Variables::default(), &Ending::default());
        flows.push((head, Writer { graph: &graph, variables, ending, outline: &mut writer.outline, leave }.flow()));
    }
    flows.rotate_left(1);
    let Translator { mut outline, params, profiles, selected, .. } = writer;
    let last = selected.values().map(|(variable, stimuli)| format!("data {variable}: 0..{} = 0", stimuli.len()));
    outline.declarations.extend([params, last.collect()]);
    outline
        .blocks
        .extend(profiles.into_iter().map(|(key, settings)| (format!("profile {key}"), settings)).chain(flows));
    Ok(outline)
}

fn use_case(model: &str) -> String {
    if model.eq_ignore_ascii_case("session") { format!("{model} model") } else { model.into() }
}

struct Translator<'r> {
    outline: ModelText,
    reading: &'r mut Reading,
    params: Vec<String>,
    profiles: IndexMap<String, Block>,
    /// For each model whose last stimulus matters: the variable that holds it, and the stimuli that it tells apart.
    selected: IndexMap<String, (String, IndexSet<String>)>,
}

impl Translator<'_> {
    fn graph(&mut self, name: &str, model: &Model) -> Outcome<Graph> {
        let mut states = IndexSet::new();
        if let Some(twice) =
            model.states.iter().find(|state| !states.insert(&*state.name.text) && !state.arcs.is_empty())
        {
            return Err(Diagnostic::error(twice.name.span, format!("state `{}` is declared twice", twice.name.text)));
        }
        let sink = states.insert_full(model.sink.as_deref().unwrap_or("Exit")).0;
        let mut graph = Graph::of(states.iter().map(|name| name.to_string()));
        graph.entry.target = states.get_index_of(model.source.as_deref().unwrap_or("Enter")).unwrap_or_else(|| {
            self.reading.decide(format!("`{name}` begins at its first state, `{}`", states[0]));
            0
        });
        let shown = state_names(&graph);
        let find = |Name { text, span }: &Name| {
            let unknown = || {
                Diagnostic::error(*span, format!("there is no state `{text}`")).suggest(
                    text,
                    states.iter().copied(),
                    "declare it, with its arcs",
                )
            };
            states.get_index_of(&**text).ok_or_else(unknown)
        };
        let mut scopes = Vec::new();
        for key in std::iter::once(String::new()).chain(self.profiles.keys().cloned()) {
            let mut scope = Scope::default();
            scope.apply(&model.constraints, &key, self.reading)?;
            scopes.push((key, scope));
        }
        for state in &model.states {
            let index = find(&state.name)?;
            if index == sink {
                (!state.arcs.is_empty())
                    .then(|| self.reading.lose(state.name.span, "the arcs of the sink are left out: a use ends there"));
                continue;
            }
            if state.arcs.is_empty() && graph.nodes[index].is_end() {
                self.reading.decide(format!("`{name}` also ends at `{}`, which has no arcs", state.name.text));
            }
            let all: Vec<_> =
                scopes.iter().map(|(key, scope)| scope.weights(state, key, self.reading)).collect::<Outcome<_>>()?;
            let varies = state.arcs.len() > 1 && all.iter().any(|weights| *weights != all[0]);
            for (place, written) in state.arcs.iter().enumerate() {
                let actor = written.labels.iter().find(|label| label.key == ACTOR).map_or(USER, |label| &label.text);
                let (visit, target) = (Visit::new(actor, &written.stimulus), find(&written.destination)?);
                let mut arc = Arc { weight: Some(all[0][place]), visit, target, ..Arc::default() };
                arc.param = varies.then(|| {
                    self.param(
                        &format!("{} {}", state.name.text, written.stimulus),
                        all.iter().map(|weights| weights[place]),
                    )
                });
                if let Some(included) = &written.included {
                    arc.extra.push(line(format!("do {}", use_case(&included.text))));
                    let mut arms = Vec::new();
                    for (last, destination) in &written.cases {
                        let (variable, stimuli) = &self.selected[&included.text];
                        let test = format!("if {variable} == {}", stimuli.get_index_of(last).unwrap_or_default() + 1);
                        let body = vec![
                            Statement::Comment(format!("after \"{last}\"")),
                            line(format!("goto {}", shown[find(destination)?])),
                        ];
                        arms.push((if arms.is_empty() { test } else { format!("else {test}") }, body));
                    }
                    arc.extra.extend((!arms.is_empty()).then_some(Statement::Nest(arms)));
                }
                let may_end =
                    target == sink || written.cases.iter().any(|(_, destination)| destination.text == states[sink]);
                if let Some((variable, stimuli)) = self.selected.get(name).filter(|_| may_end) {
                    let last = stimuli.get_index_of(&written.stimulus).map_or(0, |index| index + 1);
                    arc.extra.insert(0, line(format!("set {variable} = {last}")));
                }
                graph.nodes[index].arcs.push(arc);
            }
        }
        if sink + 1 == graph.nodes.len()
            && graph.entry.target != sink
            && graph.arcs().all(|arc| arc.target != sink && arc.extra.len() < 2)
        {
            graph.nodes.pop();
        }
        Ok(graph)
    }

    /// Declares a weight by its value in the default distribution, and then in each profile.
    fn param(&mut self, words: &str, mut values: impl Iterator<Item = f64>) -> String {
        let name = self.outline.identifiers.fresh(names::identifier(&words.to_lowercase()), '_');
        let setting = |value: f64| format!("{name} = {}", number::show(&weights::exact(value)));
        let default = values.next().unwrap_or_default();
        self.params.push(format!("param {}", setting(default)));
        for (settings, value) in self.profiles.values_mut().zip(values).filter(|(_, value)| *value != default) {
            settings.push(line(setting(value)));
        }
        name
    }
}
