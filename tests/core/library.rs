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

#[test]
fn a_program_may_call_from_all_the_threads_of_its_own_pool() {
    let lengths = rayon::broadcast(|_| {
        let model = Model::open(root("models/atm.usage"), &Options::default()).unwrap();
        model.analyze().unwrap();
        model.write_suite(&Strategy::MostLikely(3), 7, std::io::sink()).unwrap();
        model.tests(&Strategy::Random(3), 7).unwrap().len()
    });
    assert_eq!(lengths, vec![3; rayon::current_num_threads()]);
}
