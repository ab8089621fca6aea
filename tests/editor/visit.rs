//! What the statements of a checked model read and write.

use usecast::internals::model::VariableId;
use usecast::internals::study::Study;

const MODEL: &str = "actor A
data limit: 0..3 = 2
data held: Door = front
class Door: front, back
  knocks: 0..3 = 0
end
session
  A: knocks {times from 0..limit} times
  set held.knocks = times
  maybe when limit > 0
    set limit = 0
  end
end";

#[test]
fn a_statement_reads_and_writes_its_own_variables() {
    let model = Study::parse(MODEL).unwrap().model;
    let names = |variables: Vec<VariableId>| {
        variables.iter().map(|&variable| model.variables[variable].name.as_str()).collect::<Vec<_>>().join(" ")
    };
    let mut found = Vec::new();
    for statement in model.statements() {
        let reads = statement.reads(&model).into_iter().map(|(variable, _)| variable).collect();
        found.push(format!("{} -> {}", names(reads), names(statement.writes(&model))));
    }
    assert_eq!(found, ["limit -> times", "held times -> front.knocks back.knocks", "limit -> ", " -> limit"]);
}
