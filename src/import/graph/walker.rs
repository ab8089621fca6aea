//! GraphWalker's models, joined into one graph: an edge is a `User` step, and a vertex a `System` step and a state.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::elements::{Element, Model};
use super::explore::Walks;
use super::script::{Action, Expr, Symbols, binary};
use super::variables::{Scripts, Variables};
use super::write::STOP;
use super::{Arc, Graph, Node, USER, Visit, ending};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::input::Input;
use crate::import::model_text::ModelText;
use crate::import::{Outcome, Reading};
use crate::syntax::SYSTEM;

/// The vertices of each shared state.
type SharedStates<'m> = IndexMap<&'m str, Vec<Member>>;

#[derive(Clone, Copy)]
struct Member {
    model: usize,
    node: usize,
}

/// Makes one model of those that were read from `inputs`.
pub(in crate::import) fn join(models: &[Model], inputs: &[Input], reading: &mut Reading) -> Outcome<ModelText> {
    let Reading { options, job, .. } = *reading;
    let mut builder = Builder {
        models,
        graph: Graph::default(),
        symbols: Symbols::default(),
        nodes: FxHashMap::default(),
        shared: SharedStates::new(),
        reading,
    };
    let mut setup = Vec::new();
    for (index, model) in models.iter().enumerate() {
        setup.extend(builder.actions(index, &model.actions, None));
        builder.add_vertices(index)?;
    }
    let (start_model, start) = builder.add_entry(options.start.as_deref())?;
    for index in 0..models.len() {
        builder.add_edges(index, start);
    }
    let origin = builder.add_jumps();
    let Builder { mut graph, symbols, reading, .. } = builder;
    graph.name_silent_cycles(reading);

    let name = match inputs {
        [only] if models.len() > 1 => only.stem(),
        _ => models[start_model].name.clone(),
    };
    let mut output = ModelText::new(&name);
    output.identifiers.reserve(STOP);
    let mut variables = Variables::infer(&mut graph, Scripts { symbols, setup, origin }, &mut output, reading);
    let walks = Walks::explore_within(&graph, &mut variables, options.bound, job)?;
    variables.report_bounds(reading);
    variables.declare(&mut output);
    ending::finish(output, &graph, &variables, &walks, reading)
}

struct Builder<'m, 'r> {
    models: &'m [Model],
    graph: Graph,
    symbols: Symbols,
    /// The node of each vertex, by its model and its id.
    nodes: FxHashMap<(usize, &'m str), usize>,
    shared: SharedStates<'m>,
    reading: &'m mut Reading<'r>,
}

impl<'m> Builder<'m, '_> {
    fn add_vertices(&mut self, index: usize) -> Outcome<()> {
        let model = &self.models[index];
        for vertex in model.vertices.iter().filter(|vertex| !vertex.blocked) {
            let node = self.graph.nodes.len();
            let visit = self.visit(index, vertex, SYSTEM);
            if self.nodes.insert((index, &vertex.id), node).is_some() {
                return Err(Diagnostic::error(vertex.span, format!("two vertices have the id `{}`", vertex.id)));
            }
            if let Some(name) = &vertex.shared {
                self.shared.entry(name).or_default().push(Member { model: index, node });
            }
            let name = if vertex.name.is_empty() { vertex.id.clone() } else { vertex.name.clone() };
            let owner = (self.models.len() > 1).then(|| model.name.clone());
            self.graph.nodes.push(Node { name, owner, visit, ..Node::default() });
        }
        Ok(())
    }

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
        let visit = match &element.step {
            Some(step) => Visit::new(&step.actor, &step.text),
            None => Visit::new(actor, &element.name),
        };
        if visit.is_silent() {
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
        self.nodes.get(&(model, id)).copied()
    }

    fn source(&self, model: usize, edge: &Element) -> Option<usize> {
        self.node(model, edge.source.as_deref()?)
    }

    /// The elements that are a node or lead to one, each with its model.
    fn possible_starts(&self) -> Vec<(usize, &'m Element)> {
        let mut starts = Vec::new();
        for (index, model) in self.models.iter().enumerate() {
            for element in model.elements().filter(|element| !element.blocked) {
                if self.node(index, &element.target).is_some() || self.node(index, &element.id).is_some() {
                    starts.push((index, element));
                }
            }
        }
        starts
    }

    /// Finds the element that every use begins with, and makes it the entry. Gives its model too.
    fn add_entry(&mut self, wanted: Option<&str>) -> Outcome<(usize, &'m Element)> {
        let models = self.models;
        let possible = self.possible_starts();
        let elements = || possible.iter().copied();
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

    fn add_edges(&mut self, index: usize, start: &Element) {
        let model = &self.models[index];
        let blocked = |id: &str| model.vertices.iter().any(|vertex| vertex.blocked && vertex.id == id);
        for element in model.elements().filter(|element| element.blocked) {
            self.reading.lose(element.span, format!("`{}` is left out: it is blocked", element.name));
        }
        let mut sources = IndexMap::new();
        for edge in model.edges.iter().filter(|edge| !edge.blocked) {
            let (Some(source), Some(target)) = (self.source(index, edge), self.node(index, &edge.target)) else {
                if !std::ptr::eq(edge, start) && !blocked(&edge.target) && !edge.source.as_deref().is_some_and(blocked)
                {
                    self.reading.lose(edge.span, format!("`{}` is left out: it does not join two vertices", edge.name));
                }
                continue;
            };
            let guard = self.symbols.guard(index, &edge.guard);
            let visit = self.visit(index, edge, USER);
            let weight = Some(edge.weight).filter(|&weight| weight > 0.0);
            self.graph.nodes[source].arcs.push(Arc { weight, guard, visit, target, ..Arc::default() });
            sources.entry(source).or_insert(edge.span);
            if weight.is_some() && !model.generator.is_empty() && !model.generator.to_lowercase().contains("weighted") {
                self.reading.decide("the weights are used, though the model's generator passes over them");
            }
        }
        for (source, span) in sources {
            self.complete_weights(source, span);
        }
    }

    /// Deals with weights from one node that make no distribution. `span` is that of its first edge.
    fn complete_weights(&mut self, source: usize, span: Span) {
        let Node { name, arcs, .. } = &mut self.graph.nodes[source];
        let written: Vec<_> = arcs.iter().filter_map(|arc| arc.weight).collect();
        let total: f64 = written.iter().sum();
        let has_rest = written.len() < arcs.len();
        let is_total_fixed = arcs.iter().all(|arc| arc.guard.is_none() || arc.weight.is_none());
        let shown = crate::base::display::number(total);
        if has_rest && total > 1.0 + 1e-9 {
            for arc in arcs {
                arc.weight.get_or_insert(total / written.len() as f64);
            }
            let loss = format!("the weights from `{name}` total {shown}; an edge without one gets their mean");
            self.reading.lose(span, loss);
        } else if has_rest && is_total_fixed && total > 1.0 - 1e-9 {
            self.reading.decide(format!("the weights from `{name}` leave nothing for the edges without one"));
            for arc in arcs {
                arc.weight.get_or_insert(0.0);
            }
        } else if !has_rest && is_total_fixed && (total - 1.0).abs() > 1e-9 {
            self.reading.lose(span, format!("the weights from `{name}` total {shown}, and are taken as ratios"));
        }
    }

    /// Joins the vertices of each shared state. A walk does not jump straight back, unless it could not stay.
    ///
    /// Gives the variable that remembers where a jump came from, if there is any jump.
    fn add_jumps(&mut self) -> Option<usize> {
        let mut origin = None;
        let nodes = &mut self.graph.nodes;
        let number = |member: usize| Expr::Number(member as f64 + 1.0);
        for members in self.shared.values() {
            for (here, from) in members.iter().enumerate() {
                for (there, to) in members.iter().enumerate().filter(|(_, to)| to.model != from.model) {
                    if nodes[to.node].arcs.is_empty() && nodes[to.node].visit.is_silent() {
                        continue;
                    }
                    // It belongs to no model, so no script can name it.
                    let variable = *origin.get_or_insert_with(|| {
                        self.symbols.variables.insert_full((Some(usize::MAX), "came_from".into())).0
                    });
                    let can_stay = !nodes[from.node].arcs.is_empty();
                    let guard = can_stay.then(|| binary("!=", Expr::Variable(variable), number(there)));
                    let visit = Visit { actions: vec![Action::Set(variable, number(here))], ..Visit::default() };
                    nodes[to.node].shared = true;
                    nodes[from.node].jumps.push(Arc { guard, visit, target: to.node, ..Arc::default() });
                }
            }
        }
        if origin.is_some() {
            self.reading.decide("at a shared state a walk stays or jumps to another model, evenly; `came_from` keeps it from jumping straight back");
        }
        origin
    }
}
