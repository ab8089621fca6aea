//! The figures that follow each edit: those beside a line, and those of the whole model.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::analysis::{Analysis, Figure, Figures, Outlook, Usage};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::{count, counted, number, percent};
use crate::base::job::{self, Job};
use crate::chain::{Chain, LabelId};
use crate::machine::{Binding, Machine, Mark};
use crate::model::{BranchId, Model, SYSTEM_ACTOR, Statement, StatementKind, StepId};
use crate::report::{self, Cell};
use crate::sample::{Ranking, Wanted};
use crate::stats::Probability;
use crate::study::{Compiled, Diagnostics, Study};

/// The scenarios that are listed, and the steps that are shown of each.
const SCENARIOS: usize = 10;
const SCENARIO_STEPS: usize = 60;
/// The rows of a distribution that are shown.
const BARS: usize = 40;

/// What the figures say of one line.
#[derive(Clone, Debug)]
pub struct Note {
    pub span: Span,
    /// Whether `short` is a branch's effective probability. If not, it is the visits in a use.
    pub is_branch: bool,
    pub short: String,
    pub long: String,
}

/// What the page wants to see.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Question {
    pub profile: Option<String>,
    pub product: Option<String>,
    pub reliability: String,
    pub confidence: String,
    /// The flow to draw.
    pub graph: Option<String>,
}

impl Question {
    /// A name that the model no longer has is dropped, and a product line shows its first product unless asked.
    pub fn binding(&self, model: &Model) -> Binding {
        let products = &model.family.products;
        let known = |name: &String| {
            products.is_empty() || name.contains(',') || products.iter().any(|product| product.name == *name)
        };
        let product = self.product.clone().filter(|name| known(name) && !model.family.variations.is_empty());
        Binding {
            profile: self.profile.clone().filter(|name| model.profiles.iter().any(|profile| profile.name == *name)),
            product: product.or(products.first().map(|product| product.name.clone())),
            ..Binding::default()
        }
    }
}

/// For each step, state, use case and requirement its visits, and for each branch its effective probability.
pub fn notes(model: &Model, usage: &Usage) -> Vec<Note> {
    let visited = |span: Span, mark: Mark| {
        let short = Cell::number(usage.count(mark)).text;
        let chance = Cell::percent(usage.occurrence(mark)).text;
        let long = if usage.reaches(mark) {
            format!("{short} visits in a use, on average. {chance} of uses come here at least once.")
        } else {
            "No use comes here.".into()
        };
        Note { span, is_branch: false, short, long }
    };
    let mut notes = Vec::new();
    for (id, flow) in model.flows.iter_enumerated() {
        if !flow.is_session {
            notes.push(visited(flow.span, Mark::Enter(id)));
        }
        let mut lines: BTreeMap<StepId, u64> = BTreeMap::new();
        for step in flow.statements().filter_map(Statement::step) {
            *lines.entry(step.kind).or_default() += 1;
        }
        for statement in flow.statements() {
            if let Some(step) = statement.step() {
                let mut note = visited(statement.span, Mark::Step(step.kind));
                if lines[&step.kind] > 1 {
                    note.long += &format!(" This counts all {} lines with this actor and text.", lines[&step.kind]);
                }
                notes.push(note);
            } else if let StatementKind::State(state) = statement.kind {
                notes.push(visited(statement.span, Mark::State(state)));
            }
        }
    }
    notes.extend(model.requirements.iter_enumerated().map(|(id, found)| visited(found.span, Mark::Requirement(id))));
    notes.extend(branch_notes(model, usage));
    notes
}

/// The visits of a written branch and of its choice. An extension of several statements has them for each.
#[derive(Default)]
struct BranchVisits {
    taken: Vec<Figure>,
    offered: Vec<Figure>,
}

fn branch_notes(model: &Model, usage: &Usage) -> Vec<Note> {
    let mut branches: BTreeMap<Span, BranchVisits> = BTreeMap::new();
    for choice in &model.choices {
        let taken = |id: BranchId| usage.count(Mark::Branch(id));
        let offered: Figure = choice.branches.clone().map(taken).sum();
        for id in choice.branches.clone().filter(|&id| !model.branches[id].implicit) {
            let visits = branches.entry(model.branches[id].span).or_default();
            visits.taken.push(taken(id));
            visits.offered.push(offered);
        }
    }
    let total = |figures: Vec<Figure>| figures.into_iter().sum::<Figure>().known();
    let mut notes = Vec::new();
    for (span, visits) in branches {
        if let (Some(taken), Some(offered)) = (total(visits.taken), total(visits.offered))
            && offered > 0.0
        {
            let short = percent((taken / offered).min(1.0));
            let long = format!(
                "Taken {short} of the times that a use comes to this choice: {} times in a use.",
                number(taken)
            );
            notes.push(Note { span, is_branch: true, short, long });
        }
    }
    notes
}

/// The notes for the model's first product, or nothing if the model is too large. A model with errors has no notes.
pub fn notes_within_limit(study: &Study, job: &Job) -> Option<Result<Vec<Note>, Diagnostics>> {
    let binding = Question::default().binding(&study.model);
    let explored = study.machine(&binding).and_then(|machine| study.chain_within_limit(&machine, job)).transpose()?;
    Some(explored.map(|(chain, _)| {
        let Ok(usage) = study.solve(&chain, Analysis::has_row, job) else { return vec![] };
        let mut notes = notes(&study.model, &usage);
        if let Some(product) = &binding.product {
            for note in &mut notes {
                note.long += &format!(" (In the product {product}.)");
            }
        }
        notes
    }))
}

/// Builds and solves the chain of a binding, and hands both to `read`.
fn solved<T>(
    study: &Study,
    binding: &Binding,
    job: &Job,
    read: impl FnOnce(&Machine, &Usage, Vec<Diagnostic>) -> Result<T, Diagnostic>,
) -> Result<T, Vec<Diagnostic>> {
    let Compiled { machine, chain, warnings } = study.compile(binding, job).map_err(|found| found.diagnostics)?;
    let usage = study.solve(&chain, |mark| !binding.traced && Analysis::has_row(mark), job);
    Ok(read(&machine, &usage.map_err(|found| found.diagnostics)?, warnings)?)
}

pub struct Answer {
    pub figures: Value,
    pub notes: Vec<Note>,
    pub warnings: Vec<Diagnostic>,
}

pub fn answer(study: &Study, question: &Question, job: &Job) -> Result<Answer, Vec<Diagnostic>> {
    let binding = question.binding(&study.model);
    std::thread::scope(|scope| {
        // The graph takes a chain of its own.
        let drawing = question.graph.as_ref().map(|name| job::spawn(scope, || graph(study, &binding, name, job)));
        let mut answer = figures(study, &binding, question, job)?;
        answer.figures["graph"] = drawing.map(job::join).into();
        Ok(answer)
    })
}

fn figures(study: &Study, binding: &Binding, question: &Question, job: &Job) -> Result<Answer, Vec<Diagnostic>> {
    solved(study, binding, job, |machine, usage, warnings| {
        let analysis = Analysis::new(machine, usage);
        let bar = |label: String, detail: &str, figures: &Figures, value: Option<Figure>| {
            let part = value.and_then(Figure::known);
            let text = Cell::percent(value).text;
            json!({
                "label": label, "detail": detail, "part": part,
                "text": text, "visits": Cell::number(figures.visits).text,
            })
        };
        let steps = analysis
            .steps
            .iter()
            .map(|row| bar(format!("{}: {}", row.actor, row.text), &row.use_case, &row.figures, row.figures.share));
        let use_cases = analysis.use_cases.iter().map(|row| bar(row.name.clone(), "", &row.figures, row.figures.share));
        let figures = json!({
            "length": Cell::number(analysis.length.mean).text,
            "states": counted(analysis.chain.states as u64, "state"),
            "product": binding.product,
            "steps": steps.take(BARS).collect::<Vec<_>>(),
            "hidden": analysis.steps.len().saturating_sub(BARS),
            "use_cases": use_cases.take(BARS).collect::<Vec<_>>(),
            "plan": plan(question, &analysis).unwrap_or_else(|why| json!({"why": why.message()})),
            "scenarios": scenarios(&study.model, usage.chain, job).unwrap_or_else(|why| json!({"why": why.message()})),
        });
        Ok(Answer { figures, notes: notes(&study.model, usage), warnings })
    })
}

fn plan(question: &Question, analysis: &Analysis) -> Result<Value, Diagnostic> {
    let read = |text: &str| text.trim().parse::<Probability>().map_err(|error| Diagnostic::general(error.to_string()));
    let plan = Outlook::new(read(&question.reliability)?, read(&question.confidence)?, 0);
    let plan = plan.map_err(|error| Diagnostic::general(error.to_string()))?.with_usage(analysis);
    let reach = report::tables::requirements_in_plan(&plan);
    Ok(json!({
        "tests": count(plan.tests),
        "steps": Cell::number(plan.expected_steps).text,
        "claim": report::sentences::plan(&plan),
        "reach": reach,
    }))
}

fn scenarios(model: &Model, chain: &Chain, job: &Job) -> Result<Value, Diagnostic> {
    let ranking = Ranking::new(chain, Wanted::Count(SCENARIOS), false, job)?;
    let likeliest = if ranking.is_empty() { vec![] } else { ranking.sights(0) };
    let scenario = |rank: usize| {
        let labels = ranking.sights(rank);
        let probability = ranking.log(rank).exp();
        let step = |&id: &u32| {
            let label = &chain.labels[LabelId::from_raw(id)];
            json!({
                "text": label.show(model), "system": model.steps[label.step].actor == SYSTEM_ACTOR,
                "usual": likeliest.contains(&id),
            })
        };
        let steps: Vec<_> = labels.iter().take(SCENARIO_STEPS).map(step).collect();
        json!({
            "part": probability, "text": percent(probability), "length": counted(labels.len() as u64, "step"),
            "hidden": labels.len() - steps.len(), "steps": steps,
        })
    };
    Ok(json!({
        "mass": percent(ranking.logs().map(f64::exp).sum::<f64>().min(1.0)),
        "proven": ranking.proven,
        "all": (0..ranking.len()).map(scenario).collect::<Vec<_>>(),
    }))
}

fn graph(study: &Study, binding: &Binding, name: &str, job: &Job) -> Value {
    let drawn = solved(study, &Binding { traced: true, ..binding.clone() }, job, |_, usage, _| {
        let flows = report::flow_graph(&study.model, usage).flows;
        let flow = flows.iter().find(|flow| flow.name == name || name.is_empty());
        let flow =
            flow.ok_or_else(|| Diagnostic::general("no use comes to this use case yet: include it in the session"))?;
        Ok(json!({"svg": crate::plot::flow_panel(flow)?.svg(), "name": flow.name}))
    });
    drawn.unwrap_or_else(|why| json!({"why": why.first().map(Diagnostic::message)}))
}
