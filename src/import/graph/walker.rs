//! GraphWalker's models, joined into one graph: an edge is a `User` step, and a vertex a `System` step and a state.

use std::path::Path;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::ending::{self, STOP};
use super::script::{Action, Expr, Symbols, binary};
use super::variables::{Scripts, Variables};
use super::{Arc, Graph, Node, USER, Visit, graphml, json};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::job::Job;
use crate::import::model_text::ModelText;
use crate::import::{Format, Options, Outcome, Reading, stem};
use crate::syntax::SYSTEM;

#[derive(Default)]
pub struct Model {
    pub name: String,
    pub start: Option<String>,
    pub generator: String,
    pub actions: Vec<String>,
    pub vertices: Vec<Element>,
    pub edges: Vec<Element>,
}

/// A vertex or an edge.
#[derive(Default)]
pub struct Element {
    pub span: Span,
    pub id: String,
    pub name: String,
    /// The actor and the text of its step, where the file gives more than a name.
    pub step: Option<(String, String)>,
    pub blocked: bool,
    pub actions: Vec<String>,
    pub requirements: Vec<String>,
    pub shared: Option<String>,
    pub source: Option<String>,
    pub target: String,
    pub guard: String,
    pub weight: f64,
}

pub fn import(inputs: &[(&Path, Format)], options: &Options, job: &Job, reading: &mut Reading) -> Outcome<ModelText> {
    let mut models = Vec::new();
    for &(path, format) in inputs {
        match format {
            Format::Graphml => models.push(graphml::read(path, reading)?),
            _ => models.extend(json::read(path, reading)?),
        }
    }
    let mut builder =
        Builder { graph: Graph::default(), symbols: Symbols::default(), places: FxHashMap::default(), reading };
    let (mut setup, mut shared) = (Vec::new(), IndexMap::<&str, Vec<(usize, usize)>>::new());
    for (index, model) in models.iter().enumerate() {
        setup.extend(builder.actions(index, &model.actions, None));
        for vertex in model.vertices.iter().filter(|vertex| !vertex.blocked) {
            let (node, visit) = (builder.graph.nodes.len(), builder.visit(index, vertex, SYSTEM));
            if builder.places.insert((index, &vertex.id), node).is_some() {
                return Err(Diagnostic::error(vertex.span, format!("two vertices have the id `{}`", vertex.id)));
            }
            vertex.shared.iter().for_each(|name| shared.entry(name).or_default().push((index, node)));
            let name = if vertex.name.is_empty() { &vertex.id } else { &vertex.name }.clone();
            builder.graph.nodes.push(Node {
                name,
                owner: (models.len() > 1).then(|| model.name.clone()),
                visit,
                ..Node::default()
            });
        }
    }
    let (index, start) = builder.start(&models, options.start.as_deref())?;
    models.iter().enumerate().for_each(|(index, model)| builder.edges(index, model, start));
    let origin = builder.share(&shared);
    let Builder { mut graph, symbols, reading, .. } = builder;
    graph.voice_circles(reading);

    let mut outline = ModelText::new(&if models.len() == 1 || inputs.len() > 1 {
        models[index].name.clone()
    } else {
        stem(inputs[0].0)
    });
    outline.identifiers.fresh(STOP.into(), '_');
    let scripts = Scripts { symbols, setup, origin, bound: options.bound };
    let (variables, walks) = Variables::infer(&mut graph, scripts, &mut outline, job, reading)?;
    ending::finish(outline, (&graph, &variables, &walks), options, job, reading)
}

struct Builder<'m, 'r> {
    graph: Graph,
    symbols: Symbols,
    /// The node of each model's vertex.
    places: FxHashMap<(usize, &'m str), usize>,
    reading: &'r mut Reading,
}

impl<'m> Builder<'m, '_> {
    fn actions(&mut self, model: usize, scripts: &[String], span: Option<Span>) -> Vec<Action> {
        let mut all = Vec::new();
        for script in scripts {
            let actions = self.symbols.actions(model, script);
            if actions.iter().any(|action| matches!(action, Action::Value(Expr::Unknown | Expr::Call(..)))) {
                self.reading.lose(span, format!("only the plain assignments of `{}` are followed", script.trim()));
            }
            all.extend(actions);
        }
        all
    }

    fn visit(&mut self, model: usize, element: &Element, actor: &str) -> Visit {
        let (actor, text) = element.step.as_ref().map_or((actor, &element.name), |(actor, text)| (actor, text));
        let visit = Visit::new(actor, text);
        if visit.step.is_none() {
            self.reading.decide("an element without a name is passed without a step");
        }
        let covers =
            element.requirements.iter().flat_map(|ids| ids.split(',')).map(str::trim).filter(|id| !id.is_empty());
        Visit {
            actions: self.actions(model, &element.actions, Some(element.span)),
            covers: covers.map(String::from).collect(),
            ..visit
        }
    }

    fn node(&self, model: usize, id: &str) -> Option<usize> {
        self.places.get(&(model, id)).copied()
    }

    fn source(&self, model: usize, edge: &Element) -> Option<usize> {
        self.node(model, edge.source.as_deref()?)
    }

    /// Finds the element that every use begins with, and makes it the entry.
    fn start(&mut self, models: &'m [Model], wanted: Option<&str>) -> Outcome<(usize, &'m Element)> {
        let elements = || {
            let each = |(index, model): (usize, &'m Model)| {
                model.vertices.iter().chain(&model.edges).map(move |element| (index, element))
            };
            let arrives = |&(index, element): &(usize, &Element)| {
                self.node(index, &element.target).or(self.node(index, &element.id)).is_some()
            };
            models.iter().enumerate().flat_map(each).filter(|(_, element)| !element.blocked).filter(arrives)
        };
        let mut found: Vec<_> = match wanted {
            Some(name) => {
                elements().filter(|(_, element)| element.name == name || element.id == name).take(1).collect()
            }
            None => elements().filter(|(index, element)| models[*index].start.as_ref() == Some(&element.id)).collect(),
        };
        let guessed = found.is_empty() && wanted.is_none();
        if guessed {
            let is_loose = |(index, edge): &(usize, &Element)| {
                !edge.target.is_empty()
                    && models[*index].vertices.iter().all(|vertex| Some(&vertex.id) != edge.source.as_ref())
            };
            found = elements().filter(is_loose).collect();
        }
        let Some(&(index, element)) = found.first() else {
            let names = elements().map(|(_, element)| &*element.name);
            return Err(match wanted {
                Some(name) => Diagnostic::general(format!("there is no element `{name}` (--start)")).suggest(
                    name,
                    names,
                    "name a vertex or an edge",
                ),
                None => Diagnostic::general("the model has no start")
                    .help("name its first element with --start, or add the file that has one"),
            });
        };
        if guessed || found.len() > 1 {
            let reason = if guessed { "which comes from no vertex" } else { "the first of several starts" };
            self.reading.decide(format!("a use begins with `{}`, {reason}; --start chooses otherwise", element.name));
        }
        self.graph.entry = match self.node(index, &element.target) {
            Some(target) => Arc { visit: self.visit(index, element, USER), target, ..Arc::default() },
            None => Arc { target: self.node(index, &element.id).unwrap_or_default(), ..Arc::default() },
        };
        Ok((index, element))
    }

    fn edges(&mut self, index: usize, model: &Model, start: &Element) {
        let blocked = |id: &str| model.vertices.iter().any(|vertex| vertex.blocked && vertex.id == id);
        for element in model.vertices.iter().chain(&model.edges).filter(|element| element.blocked) {
            self.reading.lose(element.span, format!("`{}` is left out: it is blocked", element.name));
        }
        let mut sources = indexmap::IndexMap::new();
        for edge in model.edges.iter().filter(|edge| !edge.blocked) {
            let (Some(source), Some(target)) = (self.source(index, edge), self.node(index, &edge.target)) else {
                if !std::ptr::eq(edge, start) && !blocked(&edge.target) && !edge.source.as_deref().is_some_and(blocked)
                {
                    self.reading.lose(edge.span, format!("`{}` is left out: it does not join two vertices", edge.name));
                }
                continue;
            };
            let (guard, visit) = (self.symbols.guard(index, &edge.guard), self.visit(index, edge, USER));
            let weight = Some(edge.weight).filter(|&weight| weight > 0.0);
            self.graph.nodes[source].arcs.push(Arc { weight, guard, visit, target, ..Arc::default() });
            sources.entry(source).or_insert(edge.span);
            if weight.is_some() && !model.generator.is_empty() && !model.generator.to_lowercase().contains("weighted") {
                self.reading.decide("the weights are used, though the model's generator passes over them");
            }
        }
        for (source, span) in sources {
            let Node { name, arcs, .. } = &mut self.graph.nodes[source];
            let written: Vec<_> = arcs.iter().filter_map(|arc| arc.weight).collect();
            let (total, has_rest) = (written.iter().sum::<f64>(), written.len() < arcs.len());
            let fixed = arcs.iter().all(|arc| arc.guard.is_none() || arc.weight.is_none());
            let shown = crate::base::display::number(total);
            if has_rest && total > 1.0 + 1e-9 {
                for arc in arcs.iter_mut() {
                    arc.weight = arc.weight.or(Some(total / written.len() as f64));
                }
                self.reading.lose(
                    span,
                    format!("the weights from `{name}` total {shown}; an edge without one gets their mean"),
                );
            } else if has_rest && fixed && total > 1.0 - 1e-9 {
                self.reading.decide(format!("the weights from `{name}` leave nothing for the edges without one"));
                for arc in arcs.iter_mut() {
                    arc.weight = arc.weight.or(Some(0.0));
                }
            } else if !has_rest && fixed && (total - 1.0).abs() > 1e-9 {
                self.reading.lose(span, format!("the weights from `{name}` total {shown}, and are taken as ratios"));
            }
        }
    }

    /// Joins the vertices of each shared state. A walk does not jump straight back, unless it could not stay.
    fn share(&mut self, shared: &IndexMap<&str, Vec<(usize, usize)>>) -> Option<usize> {
        let mut origin = None;
        for members in shared.values() {
            let nodes = &mut self.graph.nodes;
            let can_stay: Vec<_> = members.iter().map(|&(_, node)| !nodes[node].arcs.is_empty()).collect();
            for (here, &(model, node)) in members.iter().enumerate() {
                for (there, &(_, target)) in members.iter().enumerate().filter(|(_, (other, _))| *other != model) {
                    if !can_stay[there] && nodes[target].visit.step.is_none() {
                        continue;
                    }
                    let variable = *origin.get_or_insert_with(|| {
                        self.symbols.variables.insert_full((Some(usize::MAX), "came_from".into())).0
                    });
                    let number = |member: usize| Expr::Number(member as f64 + 1.0);
                    let guard = can_stay[here].then(|| binary("!=", Expr::Variable(variable), number(there)));
                    let visit = Visit { actions: vec![Action::Set(variable, number(here))], ..Visit::default() };
                    nodes[target].shared = true;
                    nodes[node].jumps.push(Arc { guard, visit, target, ..Arc::default() });
                }
            }
        }
        if origin.is_some() {
            self.reading.decide("at a shared state a walk stays or jumps to another model, evenly; `came_from` keeps it from jumping straight back");
        }
        origin
    }
}
