//! `--meta`: the circumstances of a run.

use crate::base::display::is_disruptive;
use crate::commands::Error;
use crate::suite::Meta;
use crate::syntax::tidy_name;

const LONGEST_KEY: usize = 60;
const LONGEST_VALUE: usize = 1000;

/// Reads `key=value`.
pub fn meta_pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE, such as rig=B2")?;
    let key = tidy_name(key).to_lowercase();
    let is_name = key.chars().all(|c| c.is_alphanumeric() || " -_.".contains(c));
    if key.is_empty() || !is_name || key.chars().count() > LONGEST_KEY {
        return Err("a key has 1 to 60 letters, digits, spaces, dots, dashes and underscores");
    }
    if key == "build" {
        return Err("name the build with --build");
    }
    if value.trim().contains(is_disruptive) || value.chars().count() > LONGEST_VALUE {
        return Err("a value is one line of at most 1,000 characters");
    }
    // An unset variable in a script must not pass for a record.
    match tidy_name(value) {
        value if value.is_empty() => Err("a value cannot be empty"),
        value => Ok((key, value)),
    }
}

/// Fails if a key has two values.
pub fn meta_of(pairs: &[(String, String)]) -> Result<Meta, Error> {
    let mut meta = Meta::new();
    for (key, value) in pairs {
        if let Some(other) = meta.insert(key.clone(), value.clone()).filter(|other| other != value) {
            return Err(Error::with_help(
                format!("--meta gives `{key}` two values, `{other}` and `{value}`"),
                "write both in one value, or give each a key of its own",
            ));
        }
    }
    Ok(meta)
}
