//! The figures that follow each edit: those beside a line, and those of the whole model.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::analysis::{Analysis, Count, Counts, Figure, Figures, Frequencies, Frequency, Outlook};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::{count, counted, percent};
use crate::base::job::{self, Job};
use crate::estimate::{Method, Survey, Unsliced};
use crate::machine::{Binding, Mark};
use crate::model::{BranchInfo, ChoiceKind, Model, SYSTEM_ACTOR, Statement, StatementKind, StepId};
use crate::report::{self, Cell};
use crate::stats::Probability;
use crate::study::{Diagnostics, Study};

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
pub fn notes(model: &Model, usage: &Frequencies) -> Vec<Note> {
    let visited = |span: Span, mark: Mark| {
        let Frequency { visits, occurrence, .. } = usage.of_mark(mark);
        let (often, chance) = (Cell::number(visits).text, Cell::percent(occurrence).text);
        let long = match (usage.may_reach(mark), visits.given()) {
            (false, _) => "No use comes here.".into(),
            (true, None) if usage.estimated.is_some() => {
                format!("No simulated use came here, so {chance} of uses do.{}", basis(usage))
            }
            _ => format!(
                "{often} visits in a use, on average. {chance} of uses come here at least once.{}",
                basis(usage)
            ),
        };
        Note { span, is_branch: false, short: often, long }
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

/// What the figures of a note rest on, if they are estimates.
fn basis(usage: &Frequencies) -> String {
    usage.estimated.map_or(String::new(), |estimated| {
        format!(" Estimated from {}, with 95% intervals.", counted(estimated.uses, "simulated use"))
    })
}

fn branch_notes(model: &Model, usage: &Frequencies) -> Vec<Note> {
    let counts = Counts::new(model);
    let mut notes = BTreeMap::new();
    // A lane has no weight to follow.
    let is_lane = |branch: &BranchInfo| model.choices[branch.choice].kind == ChoiceKind::Lanes;
    for (id, branch) in model.branches.iter_enumerated().filter(|(_, branch)| !branch.implicit && !is_lane(branch)) {
        let Frequency { visits, part, .. } = usage.of(counts.written(id));
        // These choices are made at every stimulus, whether the branch is on offer or not, so its part says little.
        if matches!(model.choices[branch.choice].kind, ChoiceKind::Interrupts | ChoiceKind::Rates) {
            let often = Cell::number(visits).text;
            let long = format!("It interrupts {often} times in a use, on average.{}", basis(usage));
            notes.insert(branch.span, Note { span: branch.span, is_branch: false, short: often, long });
        } else if usage.of(Count::Choice(branch.choice)).visits.estimate() > 0.0 && !part.is_withheld() {
            let (short, often) = (Cell::percent(part).text, Cell::number(visits).text);
            let long = format!(
                "Taken {short} of the times that a use comes to this choice: {often} times in a use.{}",
                basis(usage)
            );
            notes.insert(branch.span, Note { span: branch.span, is_branch: true, short, long });
        }
    }
    notes.into_values().collect()
}

/// What running the model's first product gives a text editor.
pub struct Glance {
    /// A model with errors has none.
    pub notes: Vec<Note>,
    /// Where its chain does not fit: any error that a simulated use met.
    pub without_chain: Option<Vec<Diagnostic>>,
}

pub fn glance(study: &Study, job: &Job) -> Glance {
    let binding = Question::default().binding(&study.model);
    let Ok(survey) = Survey::new(study, &binding, Method::default().rough(), job) else {
        return Glance { notes: vec![], without_chain: None };
    };
    let (mut notes, errors) = match survey.measure(study, Analysis::has_row) {
        Ok(measured) => (notes(&study.model, &measured.frequencies), vec![]),
        Err(found) => (vec![], found.diagnostics),
    };
    if let Some(product) = &binding.product {
        for note in &mut notes {
            note.long += &format!(" (In the product {product}.)");
        }
    }
    Glance { notes, without_chain: survey.chain.is_none().then_some(errors) }
}

pub struct Answer {
    pub figures: Value,
    pub notes: Vec<Note>,
    pub warnings: Vec<Diagnostic>,
}

pub fn answer(study: &Study, question: &Question, job: &Job) -> Result<Answer, Vec<Diagnostic>> {
    let binding = question.binding(&study.model);
    let survey = Survey::new(study, &binding, Method::default().rough(), job).map_err(|found| found.diagnostics)?;
    std::thread::scope(|scope| {
        // The graph takes a chain of its own.
        let drawing = question.graph.as_ref().map(|name| job::spawn(scope, || graph(study, &survey, name)));
        let mut answer = figures(study, &survey, question).map_err(|found| found.diagnostics)?;
        answer.figures["graph"] = drawing.map(job::join).into();
        Ok(answer)
    })
}

fn figures(study: &Study, survey: &Survey, question: &Question) -> Result<Answer, Diagnostics> {
    let usage = survey.measure(study, Analysis::has_row)?.into_frequencies();
    let analysis = Analysis::of(&survey.machine, &usage);
    let bar = |label: String, detail: &str, part: Option<Figure>, figures: &Figures| {
        json!({
            "label": label, "detail": detail, "part": part.and_then(Figure::given),
            "interval": part.and_then(Figure::interval),
            "text": Cell::percent(part).text, "visits": Cell::number(figures.visits).text,
        })
    };
    let steps = analysis
        .steps
        .iter()
        .map(|row| bar(format!("{}: {}", row.actor, row.text), &row.use_case, row.figures.share, &row.figures));
    let use_cases = analysis.use_cases.iter().map(|row| bar(row.name.clone(), "", row.figures.share, &row.figures));
    let severities =
        analysis.severities.iter().map(|row| bar(row.name.name().into(), "", row.figures.occurrence, &row.figures));
    let unsliced = survey.unsliced(study, Job::QUICK_STATE_LIMIT)?;
    let figures = json!({
        "length": Cell::number(analysis.length.mean).text,
        "time": analysis.time.map(|time| Cell::time(time.mean).text),
        "severities": severities.collect::<Vec<_>>(),
        "states": analysis.estimated.is_none().then(|| counted(analysis.chain.states as u64, "state")),
        "estimated": analysis.estimated.map(report::sentences::estimates),
        "product": survey.machine.binding.product,
        "steps": steps.take(BARS).collect::<Vec<_>>(),
        "hidden": analysis.steps.len().saturating_sub(BARS),
        "use_cases": use_cases.take(BARS).collect::<Vec<_>>(),
        "plan": plan(question, &analysis).unwrap_or_else(|why| json!({"why": why.message()})),
        "scenarios": scenarios(&unsliced, &survey.job).unwrap_or_else(|why| json!({"why": why.message()})),
    });
    Ok(Answer { figures, notes: notes(&study.model, &usage), warnings: survey.warnings.clone() })
}

fn plan(question: &Question, analysis: &Analysis) -> Result<Value, Diagnostic> {
    let read = |text: &str| text.trim().parse::<Probability>().map_err(|error| Diagnostic::general(error.to_string()));
    let plan = Outlook::new(read(&question.reliability)?, read(&question.confidence)?, 0);
    let plan = plan.map_err(|error| Diagnostic::general(error.to_string()))?.with_usage(analysis);
    let reach = report::tables::requirements_in_plan(&plan);
    Ok(json!({
        "tests": count(plan.tests),
        "steps": Cell::number((plan.expected_steps, plan.expected_steps_interval)).text,
        "time": Cell::time((plan.expected_cost, plan.expected_cost_interval)).text,
        "claim": report::sentences::plan(&plan),
        "reach": reach,
    }))
}

fn scenarios(unsliced: &Unsliced, job: &Job) -> Result<Value, Diagnostic> {
    let model = &*unsliced.machine.model;
    let ranking = unsliced.ranking(SCENARIOS, job)?;
    let likeliest = if ranking.is_empty() { vec![] } else { ranking.sights(0) };
    let scenario = |rank: usize| {
        let labels = ranking.sights(rank);
        let probability = ranking.log(rank).exp();
        let step = |&id: &u32| {
            let label = ranking.label(unsliced.chain(), id);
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

fn graph(study: &Study, survey: &Survey, name: &str) -> Value {
    let drawn = || -> Result<Value, Diagnostics> {
        let binding = Binding { traced: true, ..survey.machine.binding.clone() };
        let traced = Survey::new(study, &binding, survey.method, &survey.job)?;
        let usage = traced.measure(study, |_| false)?.into_frequencies();
        let graph = report::flow_graph(&study.model, &usage);
        let flow = graph.flows.iter().find(|flow| flow.name == name || name.is_empty()).ok_or_else(|| {
            Diagnostic::general(match usage.estimated {
                Some(_) => "no simulated use came to this use case",
                None if study.model.interrupts.iter().any(|it| study.model.flows[it.flow].name == name) => {
                    "this interrupt never comes: see its guard, and that a rate has steps that take time"
                }
                None => "no use comes to this use case yet: include it in the session",
            })
        })?;
        let picture = crate::plot::flow_panel(flow).map_err(Diagnostic::from)?;
        Ok(json!({"svg": picture.svg(), "name": flow.name, "notes": graph.notes}))
    };
    drawn().unwrap_or_else(|why| json!({"why": why.diagnostics.first().map(Diagnostic::message)}))
}
