//! Builds the first two levels of the trace graph, from a model or from what a suite's header says of one.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use petgraph::graph::DiGraph;

use super::witness::witnesses;
use super::{Kind, Part, PartId, Trace};
use crate::analysis::Usage;
use crate::base::diagnostic::{Diagnostic, Sources};
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{Machine, Mark};
use crate::model::{Flow, StatementKind};
use crate::sample;
use crate::suite::{Catalog, Header, Origin, StepKind};

pub struct Tracer {
    pub(super) trace: Trace,
    pub(super) catalog: Catalog,
    /// The parts that come from the model, by kind and name.
    pub(super) named: HashMap<(Kind, String), PartId>,
    /// In the order of the catalog's.
    pub(super) steps: Vec<Traced>,
    /// Those between the model's parts, so that none is made twice.
    links: BTreeSet<(PartId, PartId)>,
    marks: Vec<(Mark, PartId)>,
}

/// A step, with what a test that takes it is tied to.
pub(super) struct Traced {
    pub part: PartId,
    /// Its operations, their classes, and its actor's class.
    pub design: Vec<PartId>,
    pub requirements: Vec<PartId>,
}

/// `Use case/Actor: text`.
pub(super) fn wording(step: &StepKind) -> String {
    format!("{}/{}: {}", step.use_case, step.actor, step.text)
}

/// For each old step, the new one with its `id`, or else with its use case, actor and text.
pub(super) fn match_steps(old: &[StepKind], new: &[StepKind]) -> Vec<Option<usize>> {
    let by_id: BTreeMap<_, _> = new.iter().zip(0..).filter_map(|(step, n)| Some((step.id.as_ref()?, n))).collect();
    let by_text: BTreeMap<_, _> = new.iter().map(wording).zip(0..).collect();
    let same_id = |step: &StepKind| step.id.as_ref().and_then(|id| by_id.get(id)).copied();
    let taken: BTreeSet<usize> = old.iter().filter_map(same_id).collect();
    let same_text = |step: &StepKind| by_text.get(&wording(step)).copied().filter(|n| !taken.contains(n));
    old.iter().map(|step| same_id(step).or_else(|| same_text(step))).collect()
}

impl Tracer {
    pub fn of_model(machine: &Machine, sources: &Sources) -> Tracer {
        let model = &*machine.model;
        let mut tracer = Tracer::new(sample::origin(machine), sample::catalog(machine));
        tracer.trace.has_model = true;
        let requirements: Vec<PartId> = tracer.trace.all(Kind::Requirement).collect();
        for (requirement, step) in witnesses(machine) {
            tracer.witness(requirements[requirement], step.index());
        }
        tracer.trace.unnamed.extend(&requirements);
        for statement in model.flows.iter().flat_map(Flow::statements) {
            if let StatementKind::Covers(named) = &statement.kind {
                for &id in named.iter() {
                    _ = tracer.trace.unnamed.remove(&requirements[id])
                }
            }
        }
        let mut placed = Vec::new();
        for ((id, requirement), part) in model.requirements.iter_enumerated().zip(requirements) {
            placed.push((Mark::Requirement(id), part, requirement.span));
        }
        for ((id, step), traced) in model.steps.iter_enumerated().zip(&tracer.steps) {
            placed.push((Mark::Step(id), traced.part, step.span));
        }
        for (id, flow) in model.flows.iter_enumerated().filter(|(_, flow)| !flow.is_session) {
            placed.push((Mark::Enter(id), tracer.part(Kind::UseCase, &flow.name), flow.span));
        }
        for (mark, part, span) in placed {
            // A trace is forwarded, so it names the file and not the folders above it.
            let file = std::path::Path::new(sources.name(span.file)).file_name().unwrap_or_default();
            tracer.trace.graph[part].place = Some(format!("{}:{}", file.display(), sources.line(span)));
            tracer.marks.push((mark, part));
        }
        tracer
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
            unnamed: BTreeSet::new(),
            reworded: BTreeSet::new(),
            has_unlaid_failure: false,
            has_model: false,
            has_tests: false,
            has_results: false,
            notes: vec![],
        };
        let (named, links) = Default::default();
        let mut tracer = Tracer { trace, catalog: catalog.clone(), named, steps: vec![], links, marks: vec![] };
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
            let traced = tracer.step(step, &classes);
            tracer.steps.push(traced);
        }
        tracer
    }

    fn step(&mut self, step: &StepKind, classes: &HashMap<&String, PartId>) -> Traced {
        let part = self.part(Kind::Step, step.id.as_ref().unwrap_or(&wording(step)));
        if step.id.is_some() {
            self.trace.graph[part].text = wording(step);
        }
        let (use_case, mut design) = (self.part(Kind::UseCase, &step.use_case), Vec::new());
        self.link(use_case, part);
        for name in std::iter::once(&step.actor).chain(&step.to) {
            let actor = self.part(Kind::Actor, name);
            self.link(actor, part);
            design.extend(classes.get(name));
        }
        for call in &step.calls {
            let class = self.part(Kind::Class, call.rsplit_once('.').map_or(call, |(class, _)| class));
            let operation = self.part(Kind::Operation, call);
            self.link(part, operation);
            self.link(operation, class);
            design.extend([operation, class]);
        }
        Traced { part, design, requirements: vec![] }
    }

    fn part(&mut self, kind: Kind, name: &str) -> PartId {
        *self.named.entry((kind, name.into())).or_insert_with(|| self.trace.graph.add_node(Part::new(kind, name)))
    }

    fn link(&mut self, from: PartId, to: PartId) {
        if self.links.insert((from, to)) {
            self.trace.graph.add_edge(from, to, ());
        }
    }

    /// Notes that the step with this place in the catalog shows a requirement.
    pub(super) fn witness(&mut self, requirement: PartId, step: usize) {
        if !self.steps[step].requirements.contains(&requirement) {
            self.steps[step].requirements.push(requirement);
            let use_case = self.part(Kind::UseCase, &self.catalog.steps[step].use_case.clone());
            self.link(requirement, use_case);
            self.link(requirement, self.steps[step].part);
        }
    }

    /// Gives each requirement the chance that a use covers it.
    pub fn weigh(&mut self, chain: &Chain, job: &Job) -> Result<(), Diagnostic> {
        let usage = Usage::solve(chain, |mark| matches!(mark, Mark::Requirement(_)), job)?;
        for &(mark, part) in self.marks.iter().filter(|(mark, _)| matches!(mark, Mark::Requirement(_))) {
            self.trace.graph[part].probability = usage.occurrence(mark).and_then(|figure| figure.known());
        }
        Ok(())
    }

    pub fn note(&mut self, note: impl Into<String>) {
        self.trace.notes.push(note.into());
    }

    pub fn finish(self) -> Trace {
        self.trace
    }
}
