//! What multiplies a model's states, in words and tables.

use super::{Cell, Table, Text};
use crate::base::display::{counted, first_of, number};
use crate::study::size::{Advice, Cost, Line, Size};

/// The rows of a table, and the pieces of advice, that are shown.
const SHOWN: usize = 12;

/// `main` is the model's own file, whose lines need no name.
pub fn explain(size: &Size, main: &str, text: &mut Text) {
    let place = |line: &Line| line.seen_from(main);
    text.say_apart(headline(size));
    let factor = |factor: f64| match size.estimated {
        Some(_) => Cell::with(factor, number(two_digits(factor))),
        None => Cell::number(factor),
    };
    let costs = size.variables.iter().map(|cost| {
        let readers = readers(cost, &place);
        let name = match cost.collection {
            Some(objects) => format!("{}: up to {}, of {}", cost.name, objects.capacity, kinds(objects.kinds)),
            None => cost.name.clone(),
        };
        vec![name.into(), Cell::count(cost.values as u64), factor(cost.factor), readers.into()]
    });
    let mut note = "A factor is how many times fewer states there would be without it.".to_string();
    if size.variables.iter().take(SHOWN).any(|cost| cost.factor < 1.05) {
        note += "\nIt is about 1 if the others tell its value, or if few states hold it.";
    }
    if size.variables.iter().take(SHOWN).any(|cost| cost.collection.is_some()) {
        note += "\nA collection's values are its numbers of objects, and its kinds the combinations of its attributes. \
            The states count the objects of each kind, and never say which is which.";
    }
    let table = Table::new("Data in the states", &["Variable", "Values", "Factor", "Kept by"], costs);
    text.table(table.note(note).shortened(SHOWN));
    let lines = size.lines.iter().filter(|cost| cost.keeps.len() > 1).map(|cost| {
        let line = format!("{} at {}", cost.role.name(), place(&cost.line));
        vec![line.into(), factor(cost.factor), first_of(&cost.keeps, 4).into()]
    });
    text.table(
        Table::new("Lines that alone keep several variables", &["Line", "Factor", "Keeps"], lines).shortened(SHOWN),
    );
    let copies = size.copies.iter().map(|copies| {
        let name = copies.use_case.as_deref().unwrap_or("all, for each profile");
        vec![name.into(), Cell::count(copies.copies as u64), factor(copies.factor)]
    });
    text.table(Table::new("Copies of the flow", &["Use case", "Copies", "Factor"], copies));
    if !size.only_shown.is_empty() {
        let names = first_of(&size.only_shown, SHOWN);
        text.say_apart(format!("What is only stored and shown costs nothing: {names}."));
    }
    if size.advice.is_empty() {
        return text.say_apart("No simple change would leave many fewer states.");
    }
    for advice in size.advice.iter().take(SHOWN) {
        text.say_apart(format!("At {}: {}{}", place(&advice.line), advice.text, gain(size, advice)));
        if let Some(lines) = &advice.write {
            text.verbatim(format!("\n    {}", lines.replace('\n', "\n    ")));
        }
    }
}

fn kinds(kinds: f64) -> String {
    if kinds > 1.0 { format!("{} kinds", number(kinds)) } else { "one kind".into() }
}

fn headline(size: &Size) -> String {
    let subject = size.case.as_ref().map_or("The chain".into(), |case| format!("The largest chain, that of {case},"));
    match size.estimated {
        None => format!("{subject} has {}.", counted(size.states as u64, "state")),
        Some(estimated) => format!(
            "{subject} does not fit, so these numbers are rough. If the values that {} met can all come together, \
            it has about {} states.",
            counted(estimated.uses, "random use"),
            roughly(size.states)
        ),
    }
}

fn readers(cost: &Cost, place: &impl Fn(&Line) -> String) -> String {
    let readers = cost.kept_by.iter().map(|reader| {
        let through = reader.through.as_ref().map_or(String::new(), |name| format!(", through {name}"));
        format!("{} at {}{through}", reader.role.name(), place(&reader.line))
    });
    first_of(&readers.collect::<Vec<_>>(), 2)
}

fn gain(size: &Size, advice: &Advice) -> String {
    if advice.states >= size.states {
        return " That leaves the states as they are, with far fewer arcs.".into();
    }
    format!(" That leaves about {} states.", roughly(advice.states))
}

fn roughly(states: f64) -> String {
    number(two_digits(states.round()))
}

fn two_digits(number: f64) -> f64 {
    format!("{number:.1e}").parse().unwrap_or(number)
}
