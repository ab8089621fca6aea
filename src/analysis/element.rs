//! A requirement, use case, state, step, branch or partition, found by the name that a user gives it.

use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::machine::{Mark, Value};
use crate::model::{ChoiceKind, FlowId, Model};
use crate::syntax::name_key;

#[derive(Clone, Debug)]
pub struct Element {
    /// With its kind, such as `requirement P-3`.
    pub name: String,
    /// Steps or states of several use cases may go by one name.
    pub marks: Vec<Mark>,
    /// Only the place of a fault may be a partition.
    pub partitions: Vec<Value>,
}

impl Element {
    /// `wanted` is a name, or a step's text or id. Its kind may stand before it, and a step's actor, or its
    /// use case and a slash.
    pub fn find(model: &Model, wanted: &str) -> Result<Element, Diagnostic> {
        let candidates = candidates(model);
        Element::among(&candidates, wanted)?.ok_or_else(|| unknown(&candidates, "state or step", wanted))
    }

    /// Likewise for the place of a fault, which may also be a branch or a partition.
    pub fn find_fault(model: &Model, wanted: &str) -> Result<Element, Diagnostic> {
        // A branch with no title goes by its first step, which is then what is meant.
        let (mut candidates, finer) = (candidates(model), branches_and_partitions(model));
        if let Some(found) = Element::among(&candidates, wanted)? {
            return Ok(found);
        }
        let found = Element::among(&finer, wanted)?;
        candidates.extend(finer);
        found.ok_or_else(|| unknown(&candidates, "state, step, branch or partition", wanted))
    }

    fn among(candidates: &[Candidate], wanted: &str) -> Result<Option<Element>, Diagnostic> {
        let key = name_key(wanted);
        let mut marks = Vec::new();
        let mut partitions = Vec::new();
        let mut full_names = Vec::new();
        for Candidate { kind, place, names } in candidates {
            let matches = |name: &&String| name_key(name) == key || name_key(&format!("{kind} {name}")) == key;
            let Some(name) = names.iter().find(matches) else { continue };
            match place {
                Place::Mark(mark) => marks.push(*mark),
                Place::Partition(partition) => partitions.push(partition.clone()),
            }
            full_names.push(format!("{kind} {name}"));
        }
        full_names.dedup();
        match &full_names[..] {
            [name] => Ok(Some(Element { name: name.clone(), marks, partitions })),
            [] => Ok(None),
            _ => Err(Diagnostic::general(format!("`{wanted}` names several things"))
                .help(format!("write {}", list(full_names.iter().map(|name| format!("`{name}`")), "or")))),
        }
    }
}

fn unknown(candidates: &[Candidate], last_kinds: &str, wanted: &str) -> Diagnostic {
    let names = candidates.iter().flat_map(|candidate| &candidate.names).map(String::as_str);
    let advice = "`usecast analyze` lists them; write a step as it does, with each placeholder cut to `{name}`";
    Diagnostic::general(format!("there is no requirement, use case, {last_kinds} `{wanted}`"))
        .suggest(wanted, names, advice)
}

enum Place {
    Mark(Mark),
    Partition(Value),
}

/// Something that can be named, with each name that it answers to.
struct Candidate {
    kind: &'static str,
    place: Place,
    names: Vec<String>,
}

fn candidates(model: &Model) -> Vec<Candidate> {
    let within = |flow: FlowId, name: &str| format!("{}/{name}", model.flows[flow].name);
    let mut all = Vec::new();
    for (id, requirement) in model.requirements.iter_enumerated() {
        all.push(Candidate {
            kind: "requirement",
            place: Place::Mark(Mark::Requirement(id)),
            names: vec![requirement.id.clone()],
        });
    }
    for (id, flow) in model.flows.iter_enumerated().filter(|(_, flow)| !flow.is_session) {
        all.push(Candidate { kind: "use case", place: Place::Mark(Mark::Enter(id)), names: vec![flow.name.clone()] });
    }
    for (id, state) in model.states.iter_enumerated() {
        let names = vec![state.name.clone(), within(state.flow, &state.name)];
        all.push(Candidate { kind: "state", place: Place::Mark(Mark::State(id)), names });
    }
    for (id, step) in model.steps.iter_enumerated() {
        let with_actor = model.step_name(id);
        let mut names =
            vec![step.text.clone(), with_actor.clone(), within(step.flow, &step.text), within(step.flow, &with_actor)];
        if let Some(id) = &step.id {
            names.push(id.clone());
        }
        all.push(Candidate { kind: "step", place: Place::Mark(Mark::Step(id)), names });
    }
    all
}

fn branches_and_partitions(model: &Model) -> Vec<Candidate> {
    let mut all = Vec::new();
    for (id, branch) in model.branches.iter_enumerated() {
        let flow = &model.flows[model.choices[branch.choice].flow].name;
        // Every branch that has no line goes by the same few words. An extension's name begins with its number.
        let is_extension = model.choices[branch.choice].kind == ChoiceKind::Extensions;
        let number = branch.name.split(' ').next().filter(|_| is_extension);
        let own = [Some(branch.name.as_str()), branch.title.as_deref(), number].into_iter().flatten();
        let mut names = vec![model.branch_name(id)];
        names.extend(own.filter(|_| !branch.implicit).flat_map(|name| [name.into(), format!("{flow}/{name}")]));
        all.push(Candidate { kind: "branch", place: Place::Mark(Mark::Branch(id)), names });
    }
    for (id, pool) in model.pools.iter_enumerated() {
        for partition in &pool.partitions {
            let name = &model.symbols[partition.symbol];
            let place = Place::Partition(Value::Partition { pool: id, symbol: partition.symbol });
            all.push(Candidate {
                kind: "partition",
                place,
                names: vec![name.clone(), format!("{}/{name}", pool.name)],
            });
        }
    }
    all
}
