//! pytest: one parametrised test that plays the suite, and an adapter for `run` with the same step definitions.

use unicode_normalization::UnicodeNormalization;

use super::definitions::{Binding, Definition, Language, literal};
use super::folder::Folder;
use super::{Code, Runner};
use crate::base::names::FreshNames;
use crate::emit::{EmitError, Emitter};
use crate::suite::Header;

/// The names that a parameter cannot have. `parameter` in the runtime holds the same rule.
const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield system";

pub(crate) const PYTHON: Language = Language {
    file: "step_definitions.py",
    skeleton: |snippets| include_str!("../runtime/python/step_definitions.py").to_string() + snippets,
    name: |stem, taken| taken.fresh(stem, "_"),
    snippet,
};

/// What pytest and behave share. Locust takes the first three.
pub(crate) const RUNTIME: [(&str, &str); 5] = [
    ("usecast_runtime.py", include_str!("../runtime/python/usecast_runtime.py")),
    ("usecast_judge.py", include_str!("../runtime/python/usecast_judge.py")),
    ("usecast_matching.py", include_str!("../runtime/python/usecast_matching.py")),
    ("usecast_player.py", include_str!("../runtime/python/usecast_player.py")),
    ("adapter.py", include_str!("../runtime/python/adapter.py")),
];

pub(crate) fn open(header: &Header, folder: Folder) -> Result<Box<dyn Emitter>, EmitError> {
    let runner = Runner {
        files: [&RUNTIME[..], &[("test_suite.py", include_str!("../runtime/python/test_suite.py"))]].concat(),
        ..Runner::new(&PYTHON, |folder| format!("run them with: pytest {folder} --junitxml=results.xml"))
    };
    Ok(Box::new(Code::open(header, folder, runner)?))
}

fn snippet(definition: &Definition, binding: &Binding, name: &str) -> String {
    let binding =
        binding.keys.iter().map(|key| format!("@step({key})")).collect::<Vec<_>>().join("\n") + &binding.comment("  #");
    if definition.is_observation {
        let values: Vec<_> = definition.parameters.iter().map(|name| format!("{}: ...", literal(name))).collect();
        let (returns, yes) = if values.is_empty() {
            ("bool", "True".into())
        } else {
            ("dict[str, Any] | bool", format!("{{{}}}", values.join(", ")))
        };
        return format!(
            "\n\n{binding}\ndef {name}(system: Any, said: Any) -> {returns}:\n    \
             # Return {yes} if `said` is this step, and False if it is not.\n    raise NotImplementedError\n"
        );
    }
    let mut taken = FreshNames::default();
    let parameters: String =
        (definition.parameters.iter()).map(|name| format!(", {}: Any", taken.fresh(&parameter(name), "_"))).collect();
    format!("\n\n{binding}\ndef {name}(system: Any{parameters}) -> None:\n    raise NotImplementedError\n")
}

fn parameter(name: &str) -> String {
    let name: String = name.nfkc().map(|c| if unicode_ident::is_xid_continue(c) { c } else { '_' }).collect();
    if RESERVED.split(' ').any(|word| word == name) { name + "_" } else { name }
}
