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
        let mut all: Vec<(&str, Mark, Vec<String>)> = Vec::new();
        let within = |flow: FlowId, name: &str| format!("{}/{name}", model.flows[flow].name);
        all.extend(
            model
                .requirements
                .iter_enumerated()
                .map(|(id, requirement)| ("requirement", Mark::Requirement(id), vec![requirement.id.clone()])),
        );
        all.extend(
            model
                .flows
                .iter_enumerated()
                .filter(|(_, flow)| !flow.is_session)
                .map(|(id, flow)| ("use case", Mark::Enter(id), vec![flow.name.clone()])),
        );
        all.extend(
            model.states.iter_enumerated().map(|(id, state)| {
                ("state", Mark::State(id), vec![state.name.clone(), within(state.flow, &state.name)])
            }),
        );
        for (id, step) in model.steps.iter_enumerated() {
            let names = [
                step.text.clone(),
                model.step_name(id),
                within(step.flow, &step.text),
                within(step.flow, &model.step_name(id)),
            ];
            all.push(("step", Mark::Step(id), names.into_iter().chain(step.id.clone()).collect()));
        }
        let key = name_key(wanted);
        let named = |kind: &str, name: &String| name_key(name) == key || name_key(&format!("{kind} {name}")) == key;
        let found: Vec<_> = all
            .iter()
            .filter_map(|(kind, mark, names)| Some((*kind, *mark, names.iter().find(|name| named(kind, name))?)))
            .collect();
        let mut kinds: Vec<String> = found.iter().map(|(kind, _, name)| format!("{kind} {name}")).collect();
        kinds.dedup();
        match &kinds[..] {
            [name] => Ok(Element { name: name.clone(), marks: found.iter().map(|(_, mark, _)| *mark).collect() }),
            [] => {
                let error = Diagnostic::general(format!("there is no requirement, use case, state or step `{wanted}`"));
                let names = all.iter().flat_map(|(_, _, names)| names).map(String::as_str);
                Err(error.suggest(
                    wanted,
                    names,
                    "`usecast analyze` lists them; write a step as it does, with each placeholder cut to `{name}`",
                ))
            }
            _ => Err(Diagnostic::general(format!("`{wanted}` names several things"))
                .help(format!("write {}", list(kinds.iter().map(|name| format!("`{name}`")), "or")))),
        }
    }
}
