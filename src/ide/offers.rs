//! What the fields of the page offer: the lists of a page, and which of them each field draws on.

use serde_json::{Value, json};

use super::placement::is_lane;
use super::scope::{Scope, exits};
use super::templates::severities;
use crate::syntax::{Keyword, Place, SYSTEM, SourceRows};

/// The numbered steps whose ranges are offered for an extension.
const RANGED_STEPS: usize = 30;

/// The names of the lists that a field draws on.
#[derive(Default)]
pub(super) struct Offers {
    /// Its whole value is chosen from these.
    pub among: Vec<&'static str>,
    /// These complete a word of its value.
    pub words: Vec<&'static str>,
}

pub(super) fn for_slot(source: &SourceRows, index: usize, slot: &str) -> Offers {
    let among = |lists: &[&'static str]| Offers { among: lists.into(), words: vec![] };
    let words = |lists: &[&'static str]| Offers { among: vec![], words: lists.into() };
    let row = &source.rows[index];
    let in_profile = row.is_entry() && row.parent.is_some_and(|parent| source.rows[parent].is(Keyword::Profile));
    match (row.keyword(), slot) {
        (_, "actor") => among(&["actors"]),
        (_, "how") if is_lane(source, index) => among(&["as lane"]),
        (_, "how") => among(&["how"]),
        (_, "after") => among(&["after"]),
        (_, "every") => among(&["comes"]),
        (Some(Keyword::Interrupts), _) => words(&["globals"]),
        (Some(Keyword::During), _) => among(&["others"]),
        (Some(Keyword::Severity), _) => among(&["severities"]),
        (Some(Keyword::Takes | Keyword::Costs), _) => words(&["words"]),
        (_, "verdict") => among(&["verdicts"]),
        (_, "jump") => {
            let enclosing: Vec<_> = source.upward(index).filter_map(|outer| source.rows[outer].keyword()).collect();
            let mut lists: Vec<_> = exits(&enclosing).map(exit_list).collect();
            lists.dedup();
            lists.push("targets");
            among(&lists)
        }
        (Some(Keyword::Extension), "name") => among(&["anchors"]),
        (_, "inputs") => words(&["inputs", "words"]),
        (_, "collection") => among(&["collections"]),
        (_, "target") | (Some(Keyword::Delete), _) => words(&["objects"]),
        (Some(Keyword::Class), "values") => words(&["params"]),
        (Some(Keyword::Do), _) if is_lane(source, index) => among(&["lanes"]),
        (Some(Keyword::Do | Keyword::Try), _) => among(&["use cases"]),
        (Some(Keyword::Workload), _) => among(&["session", "standalone"]),
        (Some(Keyword::Vary), _) => among(&["variations"]),
        (Some(Keyword::Variant), "name") => among(&["variants"]),
        (_, "name") if in_profile => among(&["params"]),
        (_, "text") if row.is_step() => words(&["placeholders"]),
        (Some(Keyword::Covers), _) => words(&["requirements"]),
        (Some(Keyword::Set), "name") => words(&["variables"]),
        (Some(Keyword::Product | Keyword::Rule), "values") => words(&["variants", "variations"]),
        (_, "type") => words(&["types"]),
        (_, "weight") => words(&["params"]),
        (_, "guard" | "condition" | "value" | "initial") => words(&["words"]),
        _ => Offers::default(),
    }
}

/// An exit that is valid only inside some block has a list of its own. The others share one.
fn exit_list(keyword: Keyword) -> &'static str {
    if keyword.place() == (Place::Exit { inside: None }) { "leaves" } else { keyword.spelling() }
}

/// Each list by its name. An item is a value and its label.
pub(super) fn lists(scope: &Scope) -> Value {
    let plain = |values: &[String]| values.iter().map(|value| [value.clone(), value.clone()]).collect::<Vec<_>>();
    let addressed = scope.declared_actors().iter().map(|actor| format!("{SYSTEM} to {actor}"));
    let mut lists = json!({
        "actors": plain(&scope.actors.iter().cloned().chain(addressed).collect::<Vec<_>>()),
        "use cases": plain(&scope.use_cases), "requirements": plain(&scope.requirements), "params": plain(&scope.params),
        "variables": plain(&scope.variables), "words": plain(&scope.words), "placeholders": plain(&scope.placeholders()),
        "variations": plain(&scope.variations), "variants": plain(&scope.variants),
        "types": plain(&[&scope.type_names()[..], &["0..9".into()]].concat()), "standalone": plain(&scope.standalone),
        "inputs": plain(&scope.inputs), "collections": plain(&scope.typed.collections()), "objects": plain(&scope.typed.objects()),
        "lanes": plain(&scope.lanes), "others": plain(&scope.others), "globals": plain(&scope.globals),
        "severities": plain(&severities()), "as lane": [["do", "lane"]],
        "comes": [["", "with the chance"], ["every", "on average every"]],
        "session": [["session", "the session"]],
        "how": [["do", "include"], ["try", "try"]],
        "after": [["", "instead of"], ["after", "after"]],
        "verdicts": [["ignore", "ignore"], ["inconclusive", "inconclusive"]],
    });
    for list in exits(Keyword::ALL).map(exit_list) {
        let members = exits(Keyword::ALL).filter(|&exit| exit_list(exit) == list);
        lists[list] = members.map(|exit| json!([exit.spelling(), exit.info().label])).collect();
    }
    lists["targets"] = json!(targets(scope));
    lists["anchors"] = json!(anchors(scope));
    lists
}

/// Where a `goto` can go.
fn targets(scope: &Scope) -> Vec<[String; 2]> {
    let numbers =
        scope.numbers.iter().map(|(number, text)| [format!("goto {number}"), format!("go to {number}. {text}")]);
    let states = scope.states.iter().map(|state| [format!("goto {state}"), format!("go to {state}")]);
    numbers.chain(states).collect()
}

/// What an extension can apply to.
fn anchors(scope: &Scope) -> Vec<[String; 2]> {
    let numbers = scope.numbers.iter().map(|(number, _)| number);
    let mut anchors: Vec<_> = numbers.clone().map(|number| [number.clone(), format!("step {number}")]).collect();
    anchors.push(["*".into(), "any step".into()]);
    let main: Vec<_> = numbers.filter(|number| number.parse::<u64>().is_ok()).take(RANGED_STEPS).collect();
    for (first, from) in main.iter().enumerate() {
        for to in &main[first + 1..] {
            anchors.push([format!("{from}-{to}"), format!("steps {from} to {to}")]);
        }
    }
    anchors
}
