//! TML: the first model is the session, each included one a use case, and each named distribution a profile.

use indexmap::{IndexMap, IndexSet};

use super::constraints::Scope;
use super::tml_syntax::{self, Model, Name};
use super::variables::Variables;
use super::write::{Ending, Writer, state_names};
use super::{Arc, Graph, USER, Visit, weights};
use crate::base::diagnostic::Diagnostic;
use crate::base::input::Input;
use crate::base::number;
use crate::import::model_text::{Block, ModelText, Statement, line};
use crate::import::{Outcome, Reading, names};

/// The label that our own export gives an arc, to say who takes the step.
const ACTOR: &str = "actor";

fn parse(input: Input, reading: &mut Reading) -> Outcome<Vec<Model>> {
    let (file, text) = reading.text(input)?;
    tml_syntax::parse(file, &text)
}

/// The main model and all that it includes, directly or not, each once.
fn load(input: Input, reading: &mut Reading) -> Outcome<IndexMap<String, Model>> {
    let mut unused = parse(input, reading)?;
    let main = unused.remove(0);
    let mut models = IndexMap::from([(main.name.text.clone(), main)]);
    let mut next = 0;
    while let Some((_, model)) = models.get_index(next) {
        let included: Vec<_> = model.arcs().filter_map(|arc| arc.included.clone()).collect();
        for Name { text: name, span } in included {
            if models.contains_key(&name) {
                continue;
            }
            let path = input.path.with_file_name(format!("{name}.tml"));
            let model = if let Some(at) = unused.iter().position(|model| model.name.text == name) {
                unused.remove(at)
            } else if let Some(file) = input.included(&path) {
                parse(file, reading)?.remove(0)
            } else {
                let error = Diagnostic::error(span, format!("there is no model `{name}`"));
                return Err(error.help(format!("put it in `{}`", path.display())));
            };
            models.insert(name, model);
        }
        next += 1;
    }
    for model in unused {
        reading.lose(model.name.span, format!("`{}` is left out: no model includes it", model.name.text));
    }
    Ok(models)
}

pub(in crate::import) fn read(input: Input, reading: &mut Reading) -> Outcome<ModelText> {
    let models = load(input, reading)?;
    let mut translator = Translator {
        output: ModelText::new(&models[0].name.text),
        reading,
        params: vec![],
        profiles: IndexMap::new(),
        selectors: IndexMap::new(),
    };
    for model in models.values() {
        translator.declare(model);
    }
    let mut flows = Vec::new();
    for (index, (name, model)) in models.iter().enumerate() {
        let graph = translator.graph(name, model)?;
        let (head, leave) =
            if index == 0 { ("session".into(), "quit") } else { (format!("use case {}", use_case(name)), "return") };
        let mut writer = Writer {
            graph: &graph,
            variables: &Variables::default(),
            ending: &Ending::default(),
            output: &mut translator.output,
            leave,
        };
        flows.push((head, writer.flow()));
    }
    // The session comes last.
    flows.rotate_left(1);
    let Translator { mut output, params, profiles, selectors, .. } = translator;
    let data =
        selectors.values().map(|Selector { variable, stimuli }| format!("data {variable}: 0..{} = 0", stimuli.len()));
    output.declarations.extend([params, data.collect()]);
    output.blocks.extend(profiles.into_iter().map(|(key, settings)| (format!("profile {key}"), settings)));
    output.blocks.extend(flows);
    Ok(output)
}

fn use_case(model: &str) -> String {
    if model.eq_ignore_ascii_case("session") { format!("{model} model") } else { model.into() }
}

/// What `select` needs to know of the last stimulus of an included model.
struct Selector {
    variable: String,
    /// Those that some `select` tells apart.
    stimuli: IndexSet<String>,
}

impl Selector {
    /// What the variable holds after this stimulus.
    fn value(&self, stimulus: &str) -> usize {
        self.stimuli.get_index_of(stimulus).map_or(0, |index| index + 1)
    }
}

/// The states of one model, by their numbers in its graph.
struct States<'m> {
    written: IndexSet<&'m str>,
    /// What `goto` calls them.
    shown: Vec<String>,
    sink: usize,
}

impl States<'_> {
    fn find(&self, Name { text, span }: &Name) -> Outcome<usize> {
        self.written.get_index_of(&**text).ok_or_else(|| {
            let error = Diagnostic::error(*span, format!("there is no state `{text}`"));
            error.suggest(text, self.written.iter().copied(), "declare it, with its arcs")
        })
    }
}

struct Translator<'t, 'r> {
    output: ModelText,
    reading: &'t mut Reading<'r>,
    params: Vec<String>,
    profiles: IndexMap<String, Block>,
    /// For each model whose last stimulus matters.
    selectors: IndexMap<String, Selector>,
}

impl Translator<'_, '_> {
    /// Finds the profiles and the selectors of a model, which the graphs of all models need.
    fn declare(&mut self, model: &Model) {
        let of_states = model.states.iter().flat_map(|state| &state.constraints);
        let of_arcs = model.arcs().flat_map(|arc| &arc.constraints);
        for constraint in of_states.chain(of_arcs).chain(&model.constraints) {
            if !constraint.key.is_empty() {
                self.profiles.entry(constraint.key.clone()).or_default();
            }
        }
        for arc in model.arcs().filter(|arc| !arc.cases.is_empty()) {
            let name = arc.included.as_ref().map(|name| name.text.clone()).unwrap_or_default();
            let variable = self.output.identifiers.identifier("last", &format!("last of {name}"));
            let selector = self.selectors.entry(name).or_insert(Selector { variable, stimuli: IndexSet::new() });
            selector.stimuli.extend(arc.cases.iter().map(|(last, _)| last.clone()));
        }
        let labels = model.labels.iter().chain(model.arcs().flat_map(|arc| &arc.labels));
        if let Some(label) = labels.filter(|label| label.key != ACTOR).min_by_key(|label| label.span) {
            self.reading.lose(label.span, "this model's labels are left out: they are text for test scripts");
        }
    }

    /// The nodes of a model, with no arcs yet.
    fn nodes<'m>(&mut self, name: &str, model: &'m Model) -> Outcome<(Graph, States<'m>)> {
        let mut written = IndexSet::new();
        for state in &model.states {
            if !written.insert(&*state.name.text) && !state.arcs.is_empty() {
                return Err(Diagnostic::error(
                    state.name.span,
                    format!("state `{}` is declared twice", state.name.text),
                ));
            }
        }
        let sink = written.insert_full(model.sink.as_deref().unwrap_or("Exit")).0;
        let mut graph = Graph::of(written.iter().map(|name| name.to_string()));
        match written.get_index_of(model.source.as_deref().unwrap_or("Enter")) {
            Some(source) => graph.entry.target = source,
            None => self.reading.decide(format!("`{name}` begins at its first state, `{}`", written[0])),
        }
        let shown = state_names(&graph);
        Ok((graph, States { written, shown, sink }))
    }

    fn graph(&mut self, name: &str, model: &Model) -> Outcome<Graph> {
        let (mut graph, states) = self.nodes(name, model)?;
        let sink = states.sink;
        // The default distribution, and then each profile's.
        let mut scopes = Vec::new();
        for key in std::iter::once(String::new()).chain(self.profiles.keys().cloned()) {
            let mut scope = Scope::default();
            scope.apply(&model.constraints, &key, self.reading)?;
            scopes.push((key, scope));
        }
        for state in &model.states {
            let index = states.find(&state.name)?;
            if index == sink {
                if !state.arcs.is_empty() {
                    self.reading.lose(state.name.span, "the arcs of the sink are left out: a use ends there");
                }
                continue;
            }
            if state.arcs.is_empty() && graph.nodes[index].is_end() {
                self.reading.decide(format!("`{name}` also ends at `{}`, which has no arcs", state.name.text));
            }
            let by_scope: Vec<_> =
                scopes.iter().map(|(key, scope)| scope.weights(state, key, self.reading)).collect::<Outcome<_>>()?;
            let varies = state.arcs.len() > 1 && by_scope.iter().any(|weights| *weights != by_scope[0]);
            for (place, written) in state.arcs.iter().enumerate() {
                let mut arc = self.arc(name, written, &states)?;
                arc.weight = Some(by_scope[0][place]);
                if varies {
                    let words = format!("{} {}", state.name.text, written.stimulus);
                    arc.param = Some(self.param(&words, by_scope.iter().map(|weights| weights[place])));
                }
                graph.nodes[index].arcs.push(arc);
            }
        }
        // A sink that nothing leads to is dropped. An arc with several extra statements may hold a `goto` to it.
        if sink + 1 == graph.nodes.len()
            && graph.entry.target != sink
            && graph.arcs().all(|arc| arc.target != sink && arc.extra.len() < 2)
        {
            graph.nodes.pop();
        }
        Ok(graph)
    }

    /// An arc of the model `name`, without its weight.
    fn arc(&self, name: &str, written: &tml_syntax::Arc, states: &States) -> Outcome<Arc> {
        let actor = written.labels.iter().find(|label| label.key == ACTOR).map_or(USER, |label| &label.text);
        let target = states.find(&written.destination)?;
        let may_end = target == states.sink
            || written.cases.iter().any(|(_, destination)| destination.text == states.written[states.sink]);
        let mut extra = Block::new();
        if may_end && let Some(selector) = self.selectors.get(name) {
            extra.push(line(format!("set {} = {}", selector.variable, selector.value(&written.stimulus))));
        }
        if let Some(included) = &written.included {
            extra.push(line(format!("do {}", use_case(&included.text))));
            let mut arms = Vec::new();
            for (last, destination) in &written.cases {
                let selector = &self.selectors[&included.text];
                let keyword = if arms.is_empty() { "if" } else { "else if" };
                let body = vec![
                    Statement::Comment(format!("after \"{last}\"")),
                    line(format!("goto {}", states.shown[states.find(destination)?])),
                ];
                arms.push((format!("{keyword} {} == {}", selector.variable, selector.value(last)), body));
            }
            if !arms.is_empty() {
                extra.push(Statement::Nest(arms));
            }
        }
        Ok(Arc { visit: Visit::new(actor, &written.stimulus), target, extra, ..Arc::default() })
    }

    /// Declares a weight by its value in the default distribution, and then in each profile.
    fn param(&mut self, words: &str, mut values: impl Iterator<Item = f64>) -> String {
        let name = self.output.identifiers.fresh(&names::identifier(&words.to_lowercase()), "_");
        let setting = |value: f64| format!("{name} = {}", number::show(&weights::exact(value)));
        let default = values.next().unwrap_or_default();
        self.params.push(format!("param {}", setting(default)));
        for (settings, value) in self.profiles.values_mut().zip(values).filter(|(_, value)| *value != default) {
            settings.push(line(setting(value)));
        }
        name
    }
}
