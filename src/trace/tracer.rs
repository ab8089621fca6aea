//! Builds the first two levels of the trace graph, from a model or from what a suite's header says of one.

use std::collections::{BTreeSet, HashMap};

use petgraph::graph::DiGraph;

use super::steps::wording;
use super::{Kind, Part, PartId, Trace};
use crate::analysis::{Figure, Frequencies};
use crate::base::diagnostic::{Sources, Span};
use crate::base::ids::TiVec;
use crate::machine::{Machine, Mark};
use crate::model::{RequirementId, Statement, StepId};
use crate::sample;
use crate::suite::{Catalog, Header, Origin, Severity, StepKind};

pub struct Tracer {
    pub(super) trace: Trace,
    pub(super) catalog: Catalog,
    /// The parts that come from the model, by kind and name.
    pub(super) named: HashMap<(Kind, String), PartId>,
    /// In the order of the catalog's.
    pub(super) steps: TiVec<StepId, TracedStep>,
    /// Those between the model's parts, so that none is made twice.
    links: BTreeSet<(PartId, PartId)>,
    /// It is empty without the model.
    requirements: TiVec<RequirementId, PartId>,
}

/// A step, with what a test that takes it is tied to.
pub(super) struct TracedStep {
    pub part: PartId,
    /// Its operations, their classes, and its actor's class.
    pub design: Vec<PartId>,
    pub requirements: Vec<PartId>,
}

impl Tracer {
    pub fn of_model(machine: &Machine, sources: &Sources) -> Tracer {
        let model = &*machine.model;
        let mut tracer = Tracer::new(sample::origin(machine), sample::catalog(machine));
        tracer.trace.has_model = true;
        tracer.requirements = tracer.trace.all(Kind::Requirement).collect();
        for ((requirement, step), severity) in machine.witnesses() {
            tracer.add_witness(tracer.requirements[requirement], step);
            tracer.raise(tracer.requirements[requirement], severity);
        }
        for (step, &severity) in model.severities().iter_enumerated() {
            tracer.raise(tracer.steps[step].part, severity);
        }
        tracer.trace.uncovered.extend(&tracer.requirements);
        for &id in model.statements().flat_map(Statement::covered) {
            tracer.trace.uncovered.remove(&tracer.requirements[id]);
        }
        for (id, requirement) in model.requirements.iter_enumerated() {
            tracer.set_place(tracer.requirements[id], requirement.span, sources);
        }
        for (id, step) in model.steps.iter_enumerated() {
            tracer.set_place(tracer.steps[id].part, step.span, sources);
        }
        for flow in model.flows.iter().filter(|flow| !flow.is_session) {
            let use_case = tracer.part(Kind::UseCase, &flow.name);
            tracer.set_place(use_case, flow.span, sources);
        }
        tracer
    }

    fn set_place(&mut self, part: PartId, span: Span, sources: &Sources) {
        // A trace is forwarded, so it names the file and not the folders above it.
        let file = std::path::Path::new(sources.name(span.file)).file_name().unwrap_or_default();
        self.trace.graph[part].place = Some(format!("{}:{}", file.display(), sources.line(span)));
    }

    /// Without the model, a requirement's steps are learnt from the tests.
    pub fn of_suite(header: &Header) -> Tracer {
        let mut tracer = Tracer::new(header.model.clone(), header.catalog.clone());
        let note = "without the model there are no usage probabilities, and a requirement has only the steps that saved tests show";
        tracer.trace.notes.push(note.into());
        tracer
    }

    fn new(origin: Origin, catalog: Catalog) -> Tracer {
        let trace = Trace {
            origin,
            graph: DiGraph::new(),
            failures: vec![],
            uncovered: BTreeSet::new(),
            reworded: BTreeSet::new(),
            has_unattributed_failure: false,
            has_model: false,
            has_tests: false,
            has_results: false,
            estimated: None,
            notes: vec![],
        };
        let mut tracer = Tracer {
            trace,
            catalog: catalog.clone(),
            named: HashMap::new(),
            steps: TiVec::new(),
            links: BTreeSet::new(),
            requirements: TiVec::new(),
        };
        for requirement in &catalog.requirements {
            let part = tracer.part(Kind::Requirement, &requirement.id);
            tracer.trace.graph[part].text = requirement.text.clone();
            if let Some(source) = &requirement.source {
                let source = tracer.part(Kind::Source, source);
                tracer.link(source, part);
            }
        }
        for use_case in &catalog.use_cases {
            let part = tracer.part(Kind::UseCase, &use_case.name);
            tracer.trace.graph[part].text = use_case.goal.clone().unwrap_or_default();
        }
        let mut classes = HashMap::new();
        for actor in &catalog.actors {
            let part = tracer.part(Kind::Actor, &actor.name);
            if let Some(class) = &actor.class {
                let class = tracer.part(Kind::Class, class);
                tracer.link(part, class);
                classes.insert(&actor.name, class);
            }
        }
        for step in &catalog.steps {
            let traced = tracer.add_step(step, &classes);
            tracer.steps.push(traced);
        }
        tracer
    }

    /// `classes` has that of each actor who has one.
    fn add_step(&mut self, step: &StepKind, classes: &HashMap<&String, PartId>) -> TracedStep {
        let part = self.part(Kind::Step, step.id.as_ref().unwrap_or(&wording(step)));
        if step.id.is_some() {
            self.trace.graph[part].text = wording(step);
        }
        let use_case = self.part(Kind::UseCase, &step.use_case);
        self.link(use_case, part);
        let mut design = Vec::new();
        for name in std::iter::once(&step.actor).chain(&step.to) {
            let actor = self.part(Kind::Actor, name);
            self.link(actor, part);
            if let Some(&class) = classes.get(name) {
                design.push(class);
            }
        }
        for call in &step.calls {
            let class = self.part(Kind::Class, call.rsplit_once('.').map_or(call, |(class, _)| class));
            let operation = self.part(Kind::Operation, call);
            self.link(part, operation);
            self.link(operation, class);
            design.extend([operation, class]);
        }
        TracedStep { part, design, requirements: vec![] }
    }

    /// It is added if it is new.
    fn part(&mut self, kind: Kind, name: &str) -> PartId {
        *self.named.entry((kind, name.into())).or_insert_with(|| self.trace.graph.add_node(Part::new(kind, name)))
    }

    fn link(&mut self, from: PartId, to: PartId) {
        if self.links.insert((from, to)) {
            self.trace.graph.add_edge(from, to, ());
        }
    }

    /// Notes that a step shows a requirement.
    pub(super) fn add_witness(&mut self, requirement: PartId, step: StepId) {
        if !self.steps[step].requirements.contains(&requirement) {
            self.steps[step].requirements.push(requirement);
            let use_case = self.part(Kind::UseCase, &self.catalog.steps[step.index()].use_case.clone());
            self.link(requirement, use_case);
            self.link(requirement, self.steps[step].part);
        }
    }

    /// Gives a part this severity, unless it has a worse one.
    pub(super) fn raise(&mut self, part: PartId, severity: Option<Severity>) {
        let known = &mut self.trace.graph[part].severity;
        *known = severity.max(*known);
    }

    /// Gives each requirement the chance that a use covers it.
    pub fn weigh(&mut self, usage: &Frequencies) {
        self.trace.estimated = usage.estimated;
        for (id, &part) in self.requirements.iter_enumerated() {
            let occurrence = usage.of_mark(Mark::Requirement(id)).occurrence;
            self.trace.graph[part].probability = occurrence.and_then(Figure::given);
            self.trace.graph[part].probability_interval = occurrence.and_then(Figure::interval);
        }
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.trace.notes.push(note.into());
    }

    pub fn finish(self) -> Trace {
        self.trace
    }
}
