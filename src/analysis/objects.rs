//! The objects of a collection in one state of the chain, in words.
//!
//! The chain does not tell objects apart, so they have no numbers here. One that a link leads to has a letter.

use indexmap::IndexMap;

use crate::base::display::counted;
use crate::model::{ClassId, Domain, Model, Tally, VariableId};

/// A collection, and the place of one of its objects.
type Object = (ClassId, usize);

/// Each name with its value. A collection is one of them: `[Issue A with open = true; 2 with open = false]`.
///
/// `is_known` tells whether the state keeps more of a variable than that it has a value. `show` writes a plain value.
pub(super) fn described(
    model: &Model,
    tally: &Tally,
    kept: impl Iterator<Item = (VariableId, i64)>,
    is_known: impl Fn(VariableId) -> bool,
    show: impl Fn(VariableId, i64) -> String,
) -> IndexMap<String, String> {
    let kept = tally.existing(kept);
    let target = |&(variable, value): &(VariableId, i64)| match model.variables[variable].domain {
        Domain::Class(class) if model.classes[class].collection.is_some() && is_known(variable) => {
            Some((class, model.classes[class].place_of(value)?))
        }
        _ => None,
    };
    let mut linked: Vec<Object> = kept.iter().filter_map(target).collect();
    linked.sort_unstable();
    linked.dedup();
    let name = |object: Object| {
        let place = linked.iter().filter(|other| other.0 == object.0).position(|other| *other == object)?;
        Some(format!("{} {}", model.classes[object.0].name, letters(place)))
    };
    let mut data = IndexMap::new();
    let mut objects = IndexMap::<ClassId, IndexMap<usize, Vec<String>>>::new();
    for held @ &(variable, value) in &kept {
        let shown = || target(held).and_then(name).unwrap_or_else(|| show(variable, value));
        let Some(member) = tally.member(variable) else {
            let is_site = matches!(model.variables[variable].domain, Domain::Site(_));
            data.insert(format!("{}{}", if is_site { "site of " } else { "" }, tally.name(variable)), shown());
            continue;
        };
        let own = objects.entry(member.class).or_default();
        if member.attribute.is_some() || value != 0 {
            let attribute = member.attribute.filter(|_| is_known(variable)).map(|name| format!("{name} = {}", shown()));
            own.entry(member.place).or_default().extend(attribute);
        }
    }
    for (class, own) in objects {
        let mut kinds = IndexMap::<(Option<String>, Vec<String>), usize>::new();
        for (place, attributes) in own {
            *kinds.entry((name((class, place)), attributes)).or_default() += 1;
        }
        kinds.sort_by(|(one, _), _, (other, _), _| one.is_none().cmp(&other.is_none()));
        let kinds: Vec<String> =
            kinds.into_iter().map(|((name, attributes), count)| kind(name, count, &attributes)).collect();
        data.insert(model.classes[class].name.clone(), format!("[{}]", kinds.join("; ")));
    }
    data
}

fn kind(name: Option<String>, count: usize, attributes: &[String]) -> String {
    match (name, attributes) {
        (name, []) => name.unwrap_or_else(|| counted(count as u64, "object")),
        (name, _) => format!("{} with {}", name.unwrap_or(count.to_string()), attributes.join(", ")),
    }
}

/// `A` to `Z`, and then `AA`.
fn letters(place: usize) -> String {
    let last = char::from(b'A' + (place % 26) as u8);
    if place < 26 { last.into() } else { format!("{}{last}", letters(place / 26 - 1)) }
}
