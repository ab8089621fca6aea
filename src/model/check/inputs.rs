//! The inputs of use cases, and the values that those who include them give.

use super::Checker;
use super::names::{self, Meaning, Table};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::model::{FlowId, Input, StatementKind};
use crate::syntax::{self, Assignment, Name};

impl Checker<'_> {
    /// It comes before any flow is checked, and outside its own, since callers must see its types and alternatives.
    pub(super) fn declare_inputs(&mut self, written: &syntax::Flow, flow: FlowId) {
        for input in &written.inputs {
            if written.name.is_none() {
                let error = Diagnostic::error(input.name.span, "nothing includes the session, so it has no inputs");
                self.report(error.help("write `local`, or a `param` for what `--set` can change"));
            }
            let domain = self.domain(&input.domain);
            let variable = self.add_variable(&input.name.text, domain, input.name.span);
            self.model.variables[variable].flow = Some(flow);
            self.define_bounds(input, variable);
            let default = input.initial.as_ref().map(|default| self.value_for(variable, default));
            self.model.flows[flow].locals.push(variable);
            self.model.flows[flow].inputs.push(Input { variable, default });
        }
    }

    pub(super) fn name_inputs(&mut self, written: &syntax::Flow, flow: FlowId) {
        for (index, input) in written.inputs.iter().enumerate() {
            self.declare_value(&input.name, Meaning::Variable(self.model.flows[flow].inputs[index].variable));
        }
    }

    pub(super) fn call(&mut self, name: &Name, given: &[Assignment], tries: bool) -> Option<StatementKind> {
        let flow = self.use_case(name)?;
        let inputs = self.model.flows[flow].inputs.clone();
        let known: Vec<String> = inputs.iter().map(|input| self.model.variables[input.variable].name.clone()).collect();
        let mut values: Vec<_> = inputs.iter().map(|input| input.default.clone()).collect();
        let mut seen = Table::default();
        let mut is_sound = true;
        for Assignment { name: input, value } in given {
            if let Some(place) = known.iter().position(|known| *known == input.text) {
                self.check_unique(&mut seen, "the value of", input);
                values[place] = Some(self.value_for(inputs[place].variable, value));
                continue;
            }
            let names = || known.iter().map(String::as_str);
            let advice = match known.len() {
                0 => format!("declare it there: `input {}: TYPE`", input.text),
                _ => format!("it has {}", names::among(names())),
            };
            let error = Diagnostic::error(input.span, format!("`{}` has no input `{}`", name.text, input.text));
            self.report(error.suggest(&input.text, names(), advice));
            is_sound = false;
        }
        if let Some(missing) = values.iter().position(Option::is_none).filter(|_| is_sound) {
            let input = &known[missing];
            let error = Diagnostic::error(name.span, format!("`{}` needs a value for its input `{input}`", name.text))
                .related(self.model.variables[inputs[missing].variable].span, "it has no default");
            let form = if given.is_empty() {
                format!("write `{}: {input} = …`", name.text)
            } else {
                format!("add `, {input} = …`")
            };
            self.report(error.help(form));
        }
        let arguments = inputs.iter().zip(values).filter_map(|(input, value)| Some((input.variable, value?))).collect();
        Some(StatementKind::Call { flow, tries, arguments })
    }

    /// For a use case that is run at `span` with nobody to give its inputs.
    pub(super) fn require_defaults(&mut self, flow: FlowId, span: Span, runner: &str) {
        let Some(flow) = self.model.flows.get(flow).filter(|flow| !flow.is_session) else { return };
        if let Some(input) = flow.inputs.iter().find(|input| input.default.is_none()) {
            let input = &self.model.variables[input.variable];
            let message = format!("{runner} gives `{}` no value for its input `{}`", flow.name, input.name);
            let help =
                format!("give it a default, or run it from another flow: `do {}: {} = …`", flow.name, input.name);
            self.report(Diagnostic::error(span, message).related(input.span, "it has no default").help(help));
        }
    }
}
