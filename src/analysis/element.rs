//! A requirement, use case, state or step, found by the name that a user gives it.

use crate::base::diagnostic::Diagnostic;
use crate::base::display::list;
use crate::machine::Mark;
use crate::model::{FlowId, Model};
use crate::syntax::name_key;

#[derive(Clone, Debug)]
pub struct Element {
    /// With its kind, such as `requirement P-3`.
    pub name: String,
    /// Steps or states of several use cases may go by one name.
    pub marks: Vec<Mark>,
}

impl Element {
    /// `wanted` is a name, or a step's text or id. Its kind may stand before it, and a step's actor, or its
    /// use case and a slash.
    pub fn find(model: &Model, wanted: &str) -> Result<Element, Diagnostic> {
        let candidates = candidates(model);
        let key = name_key(wanted);
        let mut marks = Vec::new();
        let mut full_names = Vec::new();
        for Candidate { kind, mark, names } in &candidates {
            let matches = |name: &&String| name_key(name) == key || name_key(&format!("{kind} {name}")) == key;
            if let Some(name) = names.iter().find(matches) {
                marks.push(*mark);
                full_names.push(format!("{kind} {name}"));
            }
        }
        full_names.dedup();
        match &full_names[..] {
            [name] => Ok(Element { name: name.clone(), marks }),
            [] => {
                let error = Diagnostic::general(format!("there is no requirement, use case, state or step `{wanted}`"));
                let names = candidates.iter().flat_map(|candidate| &candidate.names).map(String::as_str);
                Err(error.suggest(
                    wanted,
                    names,
                    "`usecast analyze` lists them; write a step as it does, with each placeholder cut to `{name}`",
                ))
            }
            _ => Err(Diagnostic::general(format!("`{wanted}` names several things"))
                .help(format!("write {}", list(full_names.iter().map(|name| format!("`{name}`")), "or")))),
        }
    }
}

/// Something that can be named, with each name that it answers to.
struct Candidate {
    kind: &'static str,
    mark: Mark,
    names: Vec<String>,
}

fn candidates(model: &Model) -> Vec<Candidate> {
    let within = |flow: FlowId, name: &str| format!("{}/{name}", model.flows[flow].name);
    let mut all = Vec::new();
    for (id, requirement) in model.requirements.iter_enumerated() {
        all.push(Candidate { kind: "requirement", mark: Mark::Requirement(id), names: vec![requirement.id.clone()] });
    }
    for (id, flow) in model.flows.iter_enumerated().filter(|(_, flow)| !flow.is_session) {
        all.push(Candidate { kind: "use case", mark: Mark::Enter(id), names: vec![flow.name.clone()] });
    }
    for (id, state) in model.states.iter_enumerated() {
        let names = vec![state.name.clone(), within(state.flow, &state.name)];
        all.push(Candidate { kind: "state", mark: Mark::State(id), names });
    }
    for (id, step) in model.steps.iter_enumerated() {
        let with_actor = model.step_name(id);
        let mut names =
            vec![step.text.clone(), with_actor.clone(), within(step.flow, &step.text), within(step.flow, &with_actor)];
        if let Some(id) = &step.id {
            names.push(id.clone());
        }
        all.push(Candidate { kind: "step", mark: Mark::Step(id), names });
    }
    all
}
