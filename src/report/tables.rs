//! The tables of an analysis and of a plan.

use std::collections::HashMap;

use super::table::Numeric;
use super::{Cell, Table, sentences};
use crate::analysis::{
    Analysis, ChainStateRow, Comparison, DataRow, Estimated, Figure, Figures, Full, LengthDistribution, Outlook,
    Sensitivity, SeverityRow, StepRow, Time,
};
use crate::base::display::{count, count_within, counted, number, percent_down};
use crate::model::Severity;

/// The values of one variable that a table lists. Of more, it lists the commonest.
const VALUES: usize = 12;
/// The states of the chain that a table lists.
const CHAIN_STATES: usize = 1000;

pub fn usage(analysis: &Analysis) -> Vec<Table> {
    let of_devices = [(analysis.time.is_some(), times as fn(_) -> _), (!analysis.severities.is_empty(), severities)];
    let of_devices = of_devices.into_iter().filter(|(has, _)| *has).map(|(_, table)| table(analysis));
    let others = [steps(analysis), states(analysis), requirements(analysis)];
    [use_cases(analysis)].into_iter().chain(of_devices).chain(others).collect()
}

/// The steps that take any, the longest first, under their use cases.
pub fn times(analysis: &Analysis) -> Table {
    let seconds = |time: &Time| time.mean.estimate();
    let mut steps: Vec<_> = analysis.steps.iter().filter_map(|step| Some((step, step.time?))).collect();
    steps.retain(|(_, time)| seconds(time) > 0.0);
    let of_flows: HashMap<&str, Time> =
        analysis.use_cases.iter().filter_map(|flow| Some((flow.name.as_str(), flow.time?))).collect();
    let rank = |(step, time): &(&StepRow, Time)| {
        of_flows.get(&*step.use_case).map_or((0.0, seconds(time)), |flow| (seconds(flow), seconds(time)))
    };
    steps.sort_by(|a, b| {
        let (one, other) = (rank(a), rank(b));
        other.0.total_cmp(&one.0).then(a.0.use_case.cmp(&b.0.use_case)).then(other.1.total_cmp(&one.1))
    });
    let row = |use_case: &str, step: String, time: &Time| {
        vec![flow(analysis, use_case), step.into(), Cell::time(time.mean), Cell::percent(time.share)]
    };
    let mut rows = Vec::new();
    for own in steps.chunk_by(|a, b| a.0.use_case == b.0.use_case) {
        let name = &own[0].0.use_case;
        rows.extend(
            of_flows.get(&**name).filter(|_| own.len() > 1).map(|all| row(name, "(all its steps)".into(), all)),
        );
        rows.extend(own.iter().map(|(step, time)| row(name, format!("{}: {}", step.actor, step.text), time)));
    }
    Table::new("Time in the field", &["Use case", "Step", "Time a use", "Part of the time"], rows).grouped()
}

pub fn severities(analysis: &Analysis) -> Table {
    let rows = analysis.severities.iter().map(|SeverityRow { name, figures }| {
        let or_worse = if *name == Severity::Critical { "" } else { " or worse" };
        row(vec![format!("{}{or_worse}", name.name()).into()], figures)
    });
    Table::new("Steps by severity", &["Severity", "Visits", "Occurrence", "Share"], rows)
}

fn row(mut names: Vec<Cell>, figures: &Figures) -> Vec<Cell> {
    names.extend([Cell::number(figures.visits), Cell::percent(figures.occurrence), Cell::percent(figures.share)]);
    names
}

/// One flow needs no column to name it.
fn flow(analysis: &Analysis, name: &str) -> Cell {
    Cell::from(if analysis.use_cases.is_empty() { "" } else { name })
}

pub fn use_cases(analysis: &Analysis) -> Table {
    let rows = analysis.use_cases.iter().map(|use_case| {
        let mut cells = row(vec![Cell::from(&use_case.name)], &use_case.figures);
        cells.push(Cell::percent(use_case.figures.success));
        cells
    });
    Table::new("Use cases", &["Use case", "Visits", "Occurrence", "Share", "Success"], rows)
}

pub fn steps(analysis: &Analysis) -> Table {
    let rows = analysis.steps.iter().map(|step| {
        let up_to = if step.severity_varies { "up to " } else { "" };
        let severity = format!("{up_to}{}", step.severity.map_or("", Severity::name)).into();
        let name = format!("{}: {}", step.actor, step.text).into();
        row(vec![name, flow(analysis, &step.use_case), severity], &step.figures)
    });
    Table::new("Steps", &["Step", "Use case", "Severity", "Visits", "Occurrence", "Share"], rows)
}

pub fn states(analysis: &Analysis) -> Table {
    let states = analysis.states.iter();
    let rows = states.map(|state| row(vec![Cell::from(&state.name), flow(analysis, &state.use_case)], &state.figures));
    Table::new("States", &["State", "Use case", "Visits", "Occurrence", "Share"], rows)
}

pub fn requirements(analysis: &Analysis) -> Table {
    let requirements = analysis.requirements.iter();
    let rows = requirements.map(|one| row(vec![Cell::from(&one.id), Cell::from(&one.text)], &one.figures));
    Table::new("Requirements", &["ID", "Requirement", "Visits", "Occurrence", "Share"], rows)
}

/// `states` has the most visited first.
pub fn chain_states(states: impl ExactSizeIterator<Item = ChainStateRow>) -> Table {
    let all = states.len();
    let rows = states.take(CHAIN_STATES).map(|state| {
        let mut data = Vec::from_iter(state.profile);
        data.extend(state.data.iter().map(|(name, value)| format!("{name} = {value}")));
        vec![
            Cell::count(state.line as u64),
            state.at.into(),
            data.join(", ").into(),
            Cell::number(state.visits),
            Cell::percent(state.share),
        ]
    });
    let mut note = String::from("Share: the part of all steps that are taken from it.");
    if all > CHAIN_STATES {
        note += &format!(" These are the most visited of {}; --json has them all.", counted(all as u64, "state"));
    }
    Table::new("States of the chain", &["Line", "Before", "Data that still matters", "Visits", "Share"], rows)
        .note(note)
}

/// What the columns of [`usage`] mean.
pub const LEGEND: &str = "Visits: how often in one use, on average. Occurrence: the chance of at least once in a use. \
    Share: the part of all steps (for a state, of all visits to states). \
    Success: the part of a use case's runs that meet its goal.";

/// The tables that `analyze --full` adds.
pub fn full(analysis: &Analysis) -> Vec<Table> {
    let Some(Full { length_distribution: lengths, choices, data, .. }) = &analysis.full else { return vec![] };
    let mut of_data = String::from("The part of all steps before which a variable has each value.");
    if let Some(estimated) = Estimated::weakest(data.iter().map(|variable| variable.estimated)) {
        of_data += &format!(" {} A value that none of them had is not listed.", sentences::estimates(estimated));
    }
    let mut rarest: Vec<&StepRow> = analysis.steps.iter().collect();
    let wait = |step: &StepRow| step.figures.first.as_ref().map_or(0.0, |first| first.steps_until_first.estimate());
    rarest.sort_by(|a, b| wait(b).total_cmp(&wait(a)));
    let waits = rarest.into_iter().filter_map(|step| {
        let first = step.figures.first.as_ref()?;
        Some(vec![
            format!("{}: {}", step.actor, step.text).into(),
            (&step.use_case).into(),
            Cell::number(first.uses_until_first),
            Cell::number(first.steps_until_first),
        ])
    });
    let branches = choices.iter().flat_map(|choice| {
        let place = format!("{}, {} (line {})", choice.use_case, choice.name, choice.line);
        choice.branches.iter().map(move |branch| {
            vec![(&place).into(), (&branch.name).into(), branch.written().into(), Cell::percent(branch.effective)]
        })
    });
    vec![
        quantiles(lengths),
        Table::new("Wait for a step's first occurrence", &["Step", "Use case", "Uses", "Steps"], waits)
            .note("On average, over use after use, up to and including it."),
        Table::new("Choices", &["Choice", "Branch", "Written", "Effective"], branches)
            .grouped()
            .note("Effective: the part of all visits to the choice that take the branch."),
        Table::new("Data", &["Variable", "Value", "Share"], data.iter().flat_map(values)).grouped().note(of_data),
    ]
}

fn quantiles(lengths: &LengthDistribution) -> Table {
    let horizon = count(lengths.horizon as u64);
    let rows = lengths.quantiles.iter().enumerate().map(|(index, quantile)| {
        let steps = match (&lengths.intervals, quantile.steps) {
            (Some(intervals), _) => {
                let interval = intervals.quantiles_interval[index];
                Cell::with(interval[0], count_within(interval))
            }
            (None, Some(steps)) => Cell::count(steps),
            (None, None) => Cell::with(f64::MAX, format!("over {horizon}")),
        };
        vec![Cell::percent(quantile.level), steps]
    });
    let longer = Cell::percent((Some(lengths.beyond), lengths.intervals.as_ref().map(|all| all.beyond_interval))).text;
    let note = match lengths.intervals {
        Some(_) => format!("Each is a 95% interval; {longer} of uses are longer than {horizon} steps."),
        None => format!("Exact up to a horizon of {horizon} steps; {longer} of uses are longer."),
    };
    Table::new("Length of a use", &["Part of all uses", "Steps at most"], rows).note(note)
}

fn values(variable: &DataRow) -> Vec<Vec<Cell>> {
    let mut commonest: Vec<usize> = (0..variable.values.len()).collect();
    commonest.sort_by(|&a, &b| variable.values[b].share.estimate().total_cmp(&variable.values[a].share.estimate()));
    let rest = commonest.split_off(if commonest.len() > VALUES + 1 { VALUES } else { commonest.len() });
    commonest.sort_unstable();
    let row = |value: &str, share: Cell| vec![(&variable.name).into(), value.into(), share];
    let mut rows: Vec<_> = commonest
        .iter()
        .map(|&index| row(&variable.values[index].value, Cell::percent(variable.values[index].share)))
        .collect();
    if !rest.is_empty() {
        rows.push(row(
            &format!("{} others", count(rest.len() as u64)),
            Cell::percent(rest.iter().map(|&index| variable.values[index].share).sum::<Figure>()),
        ));
    }
    if let Some(why) = &variable.withheld {
        rows.push(row(why, Cell::number(Numeric::Withheld)));
    }
    rows
}

pub fn sensitivity(sensitivity: &Sensitivity) -> Table {
    let rows = sensitivity.influences.iter().map(|influence| {
        let sign = if influence.elasticity > 0.0 { "+" } else { "" };
        let effect = Cell::with(influence.elasticity.abs(), format!("{sign}{}%", number(influence.elasticity)));
        vec![
            (&influence.name).into(),
            influence.kind.into(),
            (&influence.written).into(),
            influence.line.map_or_else(Cell::default, |line| Cell::count(line as u64)),
            effect,
        ]
    });
    let title = format!("What moves {} ({})", sensitivity.figure, number(sensitivity.value));
    Table::new(title, &["Name", "Kind", "Written", "Line", "Effect"], rows).note(
        "Effect: how far the figure moves when this alone is 1% higher than it is. \
        A param counts only through the weights that use it.",
    )
}

pub fn comparison(comparison: &Comparison) -> Table {
    let rows = comparison.steps.iter().map(|step| {
        let [first, second] = step.shares.map(Cell::percent);
        vec![
            format!("{}: {}", step.actor, step.text).into(),
            (&step.use_case).into(),
            first,
            second,
            step.ratio.map_or_else(Cell::default, Cell::number),
        ]
    });
    let [first, second] = &comparison.profiles;
    let [first_length, second_length] = comparison.mean_lengths.map(|mean| Cell::number(mean).text);
    let distance = Cell::percent(comparison.distance).text;
    let title = format!("Shares of the steps: {first} and {second}");
    Table::new(title, &["Step", "Use case", first, second, "Ratio"], rows).note(format!(
        "The largest difference first. A use takes {first_length} and {second_length} steps on average, \
        and {distance} of all steps would have to change to make one mix the other."
    ))
}

pub fn plan(outlook: &Outlook) -> [Table; 3] {
    let accepts =
        outlook.accept_at.iter().zip(0..).map(|(tests, failures)| vec![Cell::count(failures), Cell::count(*tests)]);
    let parts = outlook.parts.iter().map(|part| {
        let bound = Cell::with(part.lower_bound, percent_down(part.lower_bound, 3));
        let expected = Cell::number((part.expected_tests, part.expected_tests_interval));
        let to_show = match part.tests_to_show {
            f64::INFINITY if part.expected_tests_interval.is_some() => Cell::with(f64::MAX, "unknown".into()),
            tests => Cell::number(tests),
        };
        vec![(&part.about).into(), expected, bound, to_show]
    });
    let mut alone = String::from(
        "Tests to show: how large the whole plan must be for the target to be reached in that part. \
        A plan with --profile or --through is for that part alone.",
    );
    if outlook.estimated.is_some() {
        alone += " The last two columns go by the fewest expected tests that the interval allows.";
    }
    [
        Table::new("Where the claim is accepted", &["Failures so far", "Tests"], accepts),
        Table::new(
            "What the plan shows of each part, if all pass",
            &["About", "Expected tests", "Lower bound", "Tests to show"],
            parts,
        )
        .note(alone),
        requirements_in_plan(outlook),
    ]
}

pub fn requirements_in_plan(outlook: &Outlook) -> Table {
    let rows = outlook.requirements.iter().map(|requirement| {
        let missed = match requirement.risk() {
            chance if chance < 1e-6 => Cell::with(chance, "under 0.0001%".into()),
            _ => Cell::percent((requirement.chance_missed, requirement.chance_missed_interval)),
        };
        let hits = Cell::number((requirement.expected_hits, requirement.expected_hits_interval));
        vec![(&requirement.id).into(), (&requirement.text).into(), hits, missed]
    });
    Table::new(
        format!("What {} tests reach", count(outlook.tests)),
        &["ID", "Requirement", "Expected hits", "Chance of none"],
        rows,
    )
}
