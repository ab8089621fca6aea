//! What an audit needs: circumstances, severity, builds side by side, and evidence that can be verified.
#![cfg(unix)]

mod builds;
mod evidence;
mod meta;
mod severity;

use crate::support::{Desk, Done};

/// The door, whose adapter takes `faulty`.
fn door() -> Desk {
    Desk::copy_of("examples/door")
}

/// 29 tests show 90% at 95%.
fn run(desk: &Desk, options: &str) -> Done {
    desk.run(&format!("run door.usage --adapter 'sh adapter.sh' --reliability 90% {options}"))
}

/// JUnit XML with these properties, in which `inside` gives each test's elements.
fn junit(
    ids: impl IntoIterator<Item = String>,
    properties: &[(&str, &str)],
    inside: impl Fn(&str) -> String,
) -> String {
    let properties: String =
        properties.iter().map(|(name, value)| format!(r#"<property name="{name}" value="{value}"/>"#)).collect();
    let cases: String =
        ids.into_iter().map(|id| format!("<testcase name=\"{id}\">{}</testcase>\n", inside(&id))).collect();
    format!("<testsuite><properties>{properties}</properties>\n{cases}</testsuite>")
}

fn ids(desk: &Desk, name: &str, options: &str) -> Vec<String> {
    desk.suite(name, options).into_iter().map(|test| test.id).collect()
}
