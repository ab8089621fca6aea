//! The public API gives what the commands give.

use usecast::{Error, Model, Options, Strategy};

use crate::support::*;

#[test]
fn a_planned_suite_is_the_command_s() {
    let model = Model::open(root("models/atm.usage"), &Options::default()).unwrap();
    let plan = model.plan("90%".parse().unwrap(), "95%".parse().unwrap(), 0).unwrap();
    let mut suite = Vec::new();
    model.write_suite(&Strategy::Planned(Box::new(plan)), 7, &mut suite).unwrap();
    assert_eq!(
        String::from_utf8(suite).unwrap(),
        Desk::new().run("generate atm.usage --reliability 90% --seed 7 --format jsonl").out
    );
}

#[test]
fn a_saved_plan_is_refused_where_the_system_chooses() {
    let model = Model::open(root("models/pump.usage"), &Options::default()).unwrap();
    let plan = model.plan("90%".parse().unwrap(), "95%".parse().unwrap(), 0).unwrap();
    assert!(matches!(model.tests(&Strategy::Planned(Box::new(plan)), 7), Err(Error::Model(_))));
}
