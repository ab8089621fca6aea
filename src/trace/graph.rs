//! The trace graph: its parts, its links, and walks along them.

use std::collections::BTreeSet;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use serde::Serialize;

use crate::analysis::Estimated;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::suite::{Origin, Severity, Verdict};
use crate::syntax::name_key;

pub type PartId = NodeIndex;

/// In the order of the four levels: requirements, design, test model and executable tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Source,
    Requirement,
    UseCase,
    Actor,
    Step,
    Operation,
    Class,
    Test,
    Executable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Requirements,
    Design,
    TestModel,
    ExecutableTests,
}

impl Kind {
    /// In the order of the kinds.
    pub const NAMES: [&str; 9] = [
        Kind::Source.name(),
        Kind::Requirement.name(),
        Kind::UseCase.name(),
        Kind::Actor.name(),
        Kind::Step.name(),
        Kind::Operation.name(),
        Kind::Class.name(),
        Kind::Test.name(),
        Kind::Executable.name(),
    ];

    pub const fn name(self) -> &'static str {
        match self {
            Kind::Source => "source",
            Kind::Requirement => "requirement",
            Kind::UseCase => "use case",
            Kind::Actor => "actor",
            Kind::Step => "step",
            Kind::Operation => "operation",
            Kind::Class => "class",
            Kind::Test => "test",
            Kind::Executable => "executable",
        }
    }

    pub fn level(self) -> Level {
        match self {
            Kind::Source | Kind::Requirement | Kind::UseCase | Kind::Actor | Kind::Step => Level::Requirements,
            Kind::Operation | Kind::Class => Level::Design,
            Kind::Test => Level::TestModel,
            Kind::Executable => Level::ExecutableTests,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Part {
    pub kind: Kind,
    /// No other part of its kind has it. A step's is its `id`, or else `Use case/Actor: text`.
    pub name: String,
    /// A requirement's text, a use case's goal, or the wording of a step that has an `id`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// Its line in the model, or an executable test's file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// The chance that a use passes it, or shows this test's scenario.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability: Option<f64>,
    /// Its 95% interval, where it is estimated. What no simulated use passed has only this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probability_interval: Option<[f64; 2]>,
    /// A test's worst.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The worst of a step's lines or of a requirement's steps, or that of a test's failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
}

impl Part {
    pub fn new(kind: Kind, name: impl Into<String>) -> Part {
        Part {
            kind,
            name: name.into(),
            text: String::new(),
            place: None,
            probability: None,
            probability_interval: None,
            verdict: None,
            severity: None,
        }
    }
}

/// Where a test failed.
#[derive(Clone, Debug)]
pub struct Failure {
    pub test: PartId,
    /// There is none if its runner did not say, if it failed after its last step, or if the step is gone.
    pub step: Option<PartId>,
    /// That step and, if it is the system's, the stimulus that it answers. Their design is what failed.
    pub exchange: Vec<PartId>,
    /// Those that the step shows in this test.
    pub requirements: Vec<PartId>,
    /// Those that steps before it have shown. There is no list where it is not known how far the test came.
    pub shown: Option<Vec<PartId>>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// To what is made from a part.
    Derived,
    /// To what it comes from.
    Referenced,
}

#[derive(Debug)]
pub struct Trace {
    pub origin: Origin,
    /// Each link leads from a part to one that is derived from it.
    pub(super) graph: DiGraph<Part, ()>,
    /// In the order of their tests.
    pub failures: Vec<Failure>,
    /// The requirements that no `covers` names.
    pub(super) uncovered: BTreeSet<PartId>,
    /// The requirements whose text is not what it was when the tests were made.
    pub(super) reworded: BTreeSet<PartId>,
    /// Whether a live test failed at a step whose requirements are not known.
    pub(super) has_unattributed_failure: bool,
    pub has_model: bool,
    pub has_tests: bool,
    pub has_results: bool,
    /// What the requirements' probabilities rest on, where they are estimates.
    pub estimated: Option<Estimated>,
    pub notes: Vec<String>,
}

impl std::ops::Index<PartId> for Trace {
    type Output = Part;

    fn index(&self, id: PartId) -> &Part {
        &self.graph[id]
    }
}

impl Trace {
    pub fn parts(&self) -> impl Iterator<Item = PartId> + use<> {
        self.graph.node_indices()
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = PartId> {
        self.parts().filter(move |&id| self[id].kind == kind)
    }

    /// The parts one link away, in the order of the model and the suite.
    pub fn links(&self, id: PartId, way: Way) -> Vec<PartId> {
        let direction = if way == Way::Derived { Direction::Outgoing } else { Direction::Incoming };
        let mut linked: Vec<PartId> = self.graph.neighbors_directed(id, direction).collect();
        linked.sort_by_key(|&other| (self[other].kind, other));
        linked
    }

    pub fn linked(&self, id: PartId, way: Way, kind: Kind) -> Vec<PartId> {
        let mut linked = self.links(id, way);
        linked.retain(|&other| self[other].kind == kind);
        linked
    }

    /// Where a requirement comes from.
    pub(super) fn source_of(&self, requirement: PartId) -> Option<&str> {
        self.names(&self.links(requirement, Way::Referenced)).pop()
    }

    pub fn names(&self, ids: &[PartId]) -> Vec<&str> {
        ids.iter().map(|&id| self[id].name.as_str()).collect()
    }

    /// The operations that these steps call, and the classes of their actors.
    pub fn design(&self, steps: &[PartId]) -> Vec<PartId> {
        // A step has a link for each of its tests, so these are found from the design's end.
        let steps: BTreeSet<PartId> = steps.iter().copied().collect();
        let actors: BTreeSet<PartId> =
            steps.iter().flat_map(|&step| self.linked(step, Way::Referenced, Kind::Actor)).collect();
        let before = |id: PartId| self.graph.neighbors_directed(id, Direction::Incoming);
        let of_model = self.parts().take_while(|&id| self[id].kind < Kind::Test);
        of_model
            .filter(|&id| self[id].kind.level() == Level::Design)
            .filter(|&id| before(id).any(|other| steps.contains(&other) || actors.contains(&other)))
            .collect()
    }

    pub fn failure(&self, test: PartId) -> Option<&Failure> {
        self.failures.binary_search_by_key(&test, |failure| failure.test).ok().map(|at| &self.failures[at])
    }

    /// What a test says of a requirement that it is linked to. A failure blames only those of the step that failed.
    pub fn verdict_on(&self, requirement: PartId, test: PartId) -> Option<Verdict> {
        match self.failure(test) {
            Some(Failure { requirements, shown: Some(shown), .. }) if !requirements.contains(&requirement) => {
                Some(if shown.contains(&requirement) { Verdict::Pass } else { Verdict::Inconclusive })
            }
            _ => self[test].verdict,
        }
    }

    /// All that a part leads to, or comes from.
    pub fn walk(&self, start: PartId, way: Way) -> Vec<PartId> {
        let mut found = BTreeSet::new();
        let mut open = vec![start];
        while let Some(id) = open.pop() {
            for next in self.links(id, way) {
                let far = self[next].kind;
                if is_followed(self[start].kind, way, self[id].kind, far) && found.insert((far, next)) {
                    open.push(next);
                }
            }
        }
        found.into_iter().map(|(_, id)| id).collect()
    }

    /// The part that a user means. Its kind may stand before its name, and a name may lack its first part.
    pub fn find(&self, wanted: &str) -> Result<PartId, Diagnostic> {
        let mut found = self.called(wanted, |part| vec![&part.name]);
        // An actor may be called like its class. The walk from the actor then passes the class.
        if let [actor, class] = found[..]
            && self.graph.contains_edge(actor, class)
            && self[actor].kind == Kind::Actor
        {
            found.pop();
        }
        if found.is_empty() {
            found = self.called(wanted, short_names);
        }
        let full = |&id: &PartId| format!("`{} {}`", self[id].kind.name(), self[id].name);
        match found[..] {
            [one] => Ok(one),
            [] => Err(Diagnostic::general(format!("there is nothing called `{wanted}` to trace from")).suggest(
                wanted,
                self.parts().filter(|&id| self[id].kind < Kind::Test).map(|id| self[id].name.as_str()),
                "name a source, requirement, use case, actor, step, class or operation; or a test, and give its suite",
            )),
            _ => Err(Diagnostic::general(format!("`{wanted}` names several things"))
                .help(format!("write {}", list(found.iter().take(10).map(full), "or")))),
        }
    }

    /// The parts that have this among their `names`, with or without their kind before it.
    fn called(&self, wanted: &str, names: fn(&Part) -> Vec<&str>) -> Vec<PartId> {
        let key = name_key(wanted);
        let fits = |part: &Part| {
            let without_kind = key.strip_prefix(part.kind.name()).and_then(|rest| rest.strip_prefix(' '));
            names(part).into_iter().map(name_key).any(|name| name == key || Some(&*name) == without_kind)
        };
        self.parts().filter(|&id| fits(&self[id])).collect()
    }
}

/// A part's name without what qualifies it, such as a step's use case or an operation's class.
fn short_names(part: &Part) -> Vec<&str> {
    let name = part.name.as_str();
    match part.kind {
        Kind::Step => {
            let full = if part.text.is_empty() { name } else { &part.text };
            let (within, text) = full.split_once(": ").unwrap_or_default();
            let actor = within.rfind('/').map_or(0, |slash| slash + 1);
            vec![full, &full[actor..], text]
        }
        Kind::Operation => name.rsplit('.').take(1).collect(),
        Kind::Test => name.split('-').take(1).collect(),
        Kind::Executable => name.rsplit("::").take(1).collect(),
        _ => vec![],
    }
}

/// Whether a walk from a part of the kind `start` goes on from `near` to `far`.
///
/// Not every chain of links means something: a test that takes a step need not cover the requirement that the step
/// shows on another path. So tests are tied to each part by a link of their own, and reached by that alone.
fn is_followed(start: Kind, way: Way, near: Kind, far: Kind) -> bool {
    use Kind::{Actor, Class, Operation, Requirement, Source, Step, Test, UseCase};
    match (way, near, far) {
        (Way::Derived, UseCase, Step) | (Way::Referenced, UseCase, Requirement) => start == UseCase,
        (Way::Derived, _, Test) => match start {
            Source => near == Requirement,
            UseCase | Actor => near == Step,
            _ => near == start,
        },
        (Way::Referenced, Step, Requirement) | (Way::Referenced, Operation | Class, _) => start < Test,
        _ => true,
    }
}
