//! The tables of an analysis and of a plan.

use super::{Cell, Table};
use crate::analysis::{Analysis, Comparison, DataRow, Figure, Figures, Full, Outlook, Sensitivity, StepRow};
use crate::base::display::{count, number};

/// The values of one variable that a table lists. Of more, it lists the commonest.
const VALUES: usize = 12;

pub fn usage(analysis: &Analysis) -> Vec<Table> {
    let figures = |figures: &Figures| {
        [Cell::number(figures.visits), Cell::percent(figures.occurrence), Cell::percent(figures.share)]
    };
    // One flow needs no column to name it.
    let flow = |name: &str| Cell::from(if analysis.use_cases.is_empty() { "" } else { name });
    let row = |names: Vec<Cell>, all: &Figures, last: Option<Cell>| {
        names.into_iter().chain(figures(all)).chain(last).collect()
    };
    let use_cases = analysis
        .use_cases
        .iter()
        .map(|found| row(vec![(&found.name).into()], &found.figures, Some(Cell::percent(found.figures.success))));
    let steps = analysis.steps.iter().map(|step| {
        row(vec![format!("{}: {}", step.actor, step.text).into(), flow(&step.use_case)], &step.figures, None)
    });
    let states = analysis
        .states
        .iter()
        .map(|state| row(vec![(&state.name).into(), flow(&state.use_case)], &state.figures, None));
    let requirements = analysis
        .requirements
        .iter()
        .map(|found| row(vec![(&found.id).into(), (&found.text).into()], &found.figures, None));
    vec![
        Table::new("Use cases", &["Use case", "Visits", "Occurrence", "Share", "Success"], use_cases),
        Table::new("Steps", &["Step", "Use case", "Visits", "Occurrence", "Share"], steps),
        Table::new("States", &["State", "Use case", "Visits", "Occurrence", "Share"], states),
        Table::new("Requirements", &["ID", "Requirement", "Visits", "Occurrence", "Share"], requirements),
    ]
}

/// What the columns of [`usage`] mean.
pub const LEGEND: &str = "Visits: how often in one use, on average. Occurrence: the chance of at least once in a use. \
    Share: the part of all steps (for a state, of all visits to states). Success: the part of a use case's runs that meet its goal.";

/// The tables that `analyze --full` adds.
pub fn full(analysis: &Analysis) -> Vec<Table> {
    let Some(Full { length_distribution: lengths, choices, data, .. }) = &analysis.full else { return vec![] };
    let beyond = || Cell::with(f64::MAX, format!("over {}", count(lengths.horizon as u64)));
    let quantiles = lengths
        .quantiles
        .iter()
        .map(|quantile| vec![Cell::percent(quantile.level), quantile.steps.map_or_else(beyond, Cell::count)]);
    let horizon = format!(
        "Exact up to a horizon of {} steps; {} of uses are longer.",
        count(lengths.horizon as u64),
        Cell::percent(lengths.beyond).text
    );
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
        Table::new("Length of a use", &["Part of all uses", "Steps at most"], quantiles).note(horizon),
        Table::new("Wait for a step's first occurrence", &["Step", "Use case", "Uses", "Steps"], waits)
            .note("On average, over use after use, up to and including it."),
        Table::new("Choices", &["Choice", "Branch", "Written", "Effective"], branches)
            .grouped()
            .note("Effective: the part of all visits to the choice that take the branch."),
        Table::new("Data", &["Variable", "Value", "Share"], data.iter().flat_map(values))
            .grouped()
            .note("The part of all steps before which a variable has each value."),
    ]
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
    rows.extend(variable.withheld.iter().map(|why| row(why, Cell::percent(None::<f64>))));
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
    Table::new(format!("What moves {} ({})", sensitivity.figure, number(sensitivity.value)), &["Name", "Kind", "Written", "Line", "Effect"], rows)
        .note("Effect: how far the figure moves when this alone is 1% higher than it is. A param counts only through the weights that use it.")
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
    let ([first, second], [short, long]) =
        (&comparison.profiles, comparison.mean_lengths.map(|mean| Cell::number(mean).text));
    let distance = Cell::percent(comparison.distance).text;
    Table::new(format!("Shares of the steps: {first} and {second}"), &["Step", "Use case", first, second, "Ratio"], rows)
        .note(format!("The largest difference first. A use takes {short} and {long} steps on average, and {distance} of all steps would have to change to make one mix the other."))
}

pub fn plan(outlook: &Outlook) -> [Table; 3] {
    let accepts =
        outlook.accept_at.iter().zip(0..).map(|(tests, failures)| vec![Cell::count(failures), Cell::count(*tests)]);
    let parts = outlook.parts.iter().map(|part| {
        let bound = Cell::with(part.lower_bound, crate::base::display::percent_down(part.lower_bound, 3));
        vec![(&part.about).into(), Cell::number(part.expected_tests), bound, Cell::number(part.tests_to_show)]
    });
    let alone = "Tests to show: how large the whole plan must be for the target to be reached in that part. A plan with --profile or --through is for that part alone.";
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
        let missed = match requirement.chance_missed {
            Some(chance) if chance < 1e-6 => Cell::with(chance, "under 0.0001%".into()),
            chance => Cell::percent(chance),
        };
        vec![(&requirement.id).into(), (&requirement.text).into(), Cell::number(requirement.expected_hits), missed]
    });
    Table::new(
        format!("What {} tests reach", count(outlook.tests)),
        &["ID", "Requirement", "Expected hits", "Chance of none"],
        rows,
    )
}
