//! The functions of the Python package are written from the commands' own options, so the two cannot differ.

use std::any::TypeId;
use std::fs;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, CommandFactory};
use usecast::internals::cli::Cli;

use crate::support::root;

const OPENING: &str = r#"# Generated. `UPDATE_MANUAL=1 cargo test docs` writes it again.
# fmt: off
# ruff: noqa: E501
# mypy: disable-error-code="overload-overlap"
"""A function for each command."""

from __future__ import annotations

from typing import Literal, overload

from . import _calls, answers
from ._calls import Many, Pairs, Quantity, StrPath
"#;

/// The class of each command's answer, in `python/usecast/answers.py`.
fn answer(command: &str) -> &'static str {
    match command {
        "new" | "bind" | "plot" | "export" => "Written",
        "fmt" => "Formatting",
        "check" => "Check",
        "analyze" => "Analysis",
        "plan" => "Plan",
        "generate" | "emit" => "Suite",
        "products" => "Products",
        "learn" => "Learning",
        "run" | "assess" => "Assessment",
        "trace" => "Trace",
        "impact" => "Impact",
        "report" => "Report",
        "verify" => "Verification",
        "import" => "Import",
        "load" => "Forecast",
        "arbitrate" => "Arbitration",
        _ => "Answer",
    }
}

fn identifier(name: &str) -> String {
    let name = name.replace('-', "_");
    let reserved = "and as class def del for from global if import in is lambda not or pass return try while with";
    if reserved.split(' ').any(|word| word == name) { name + "_" } else { name }
}

fn name(arg: &Arg) -> String {
    identifier(arg.get_long().unwrap_or(arg.get_id().as_str()))
}

fn is_repeated(arg: &Arg) -> bool {
    matches!(arg.get_action(), ArgAction::Append)
}

/// That of one value.
fn value_type(arg: &Arg) -> String {
    let is = |id: TypeId| arg.get_value_parser().type_id() == id;
    let whole =
        [TypeId::of::<u8>(), TypeId::of::<u16>(), TypeId::of::<u32>(), TypeId::of::<u64>(), TypeId::of::<usize>()];
    let words: Vec<String> = arg.get_possible_values().iter().map(|word| format!("{:?}", word.get_name())).collect();
    match arg.get_long() {
        _ if !words.is_empty() => format!("Literal[{}]", words.join(", ")),
        _ if is(TypeId::of::<PathBuf>()) => "StrPath".into(),
        _ if is(TypeId::of::<String>()) => "str".into(),
        Some("test") => "int | str".into(),
        _ if whole.into_iter().any(is) => "int".into(),
        _ => "Quantity".into(),
    }
}

fn parameter(arg: &Arg) -> String {
    let (name, value) = (name(arg), value_type(arg));
    if !arg.get_action().takes_values() {
        return format!("{name}: bool = False");
    }
    let is_pair = |shown: &str| shown.contains('=') && !shown.contains('[');
    let kind = match arg.get_value_names() {
        _ if arg.is_positional() && is_repeated(arg) => return format!("*{name}: Many[{value}]"),
        Some([shown]) if is_repeated(arg) && is_pair(shown) => "Pairs".into(),
        _ if is_repeated(arg) => format!("Many[{value}]"),
        _ if !arg.is_positional() && arg.get_num_args().unwrap().min_values() == 0 => format!("{value} | bool"),
        _ => value,
    };
    if arg.is_required_set() { format!("{name}: {kind}") } else { format!("{name}: {kind} | None = None") }
}

fn signature(command: &Command, args: &[&Arg], returns: &str) -> String {
    let (positional, options): (Vec<&Arg>, Vec<&Arg>) = args.iter().partition(|arg| arg.is_positional());
    let mut parameters: Vec<String> = positional.iter().map(|arg| parameter(arg)).collect();
    if !options.is_empty() && !positional.iter().any(|arg| is_repeated(arg)) {
        parameters.push("*".into());
    }
    parameters.extend(options.into_iter().map(parameter));
    let lines: String = parameters.iter().map(|parameter| format!("    {parameter},\n")).collect();
    format!("def {}(\n{lines}) -> {returns}:", identifier(command.get_name()))
}

fn docstring(command: &Command, args: &[&Arg]) -> String {
    let mut text = format!("{}.\n", command.get_about().unwrap());
    for arg in args {
        text += &format!("\n    {}: {}", name(arg), arg.get_help().map(ToString::to_string).unwrap_or_default());
        if let ([default], true) = (arg.get_default_values(), arg.get_action().takes_values()) {
            text += &format!(" [default: {}]", default.to_string_lossy());
        }
    }
    format!("    r\"\"\"{text}\n    \"\"\"\n")
}

fn function(command: &Command) -> String {
    let word = command.get_name();
    // An answer has every form, so there is no `--json`.
    let is_taken = |arg: &&Arg| !arg.is_hide_set() && !matches!(arg.get_long(), Some("help" | "json"));
    let args: Vec<&Arg> = command.get_arguments().filter(is_taken).collect();
    let class = format!("answers.{}", answer(word));
    let positional: Vec<String> = args.iter().filter(|arg| arg.is_positional()).map(|arg| name(arg)).collect();
    let options = args.iter().filter_map(|arg| Some(format!("        {:?}: {},\n", arg.get_long()?, name(arg))));
    let words = format!("{word:?}, [{}], {{\n{}    }}", positional.join(", "), options.collect::<String>());
    let (mut overloads, docstring) = (String::new(), docstring(command, &args));
    let (returns, call) = match word {
        "edit" | "lsp" => ("None".into(), format!("_calls.serve({words})")),
        "generate" | "emit" => {
            let mut streaming = args.clone();
            streaming.retain(|arg| !matches!(arg.get_long(), Some("output" | "format")));
            for form in [signature(command, &streaming, "_calls.Tests"), signature(command, &args, &class)] {
                overloads += &format!("@overload\n{form} ...\n");
            }
            (format!("_calls.Tests | {class}"), format!("return _calls.make_tests({words})"))
        }
        _ => (class.clone(), format!("return _calls.call({class}, {words})")),
    };
    format!("\n\n{overloads}{}\n{docstring}    {call}\n", signature(command, &args, &returns))
}

#[test]
fn the_functions_are_the_commands() {
    let mut cli = Cli::command();
    cli.build();
    let commands: Vec<&Command> = cli.get_subcommands().filter(|command| command.get_name() != "help").collect();
    let mut names: Vec<String> = commands.iter().map(|command| identifier(command.get_name())).collect();
    names.sort();
    let all: String = names.iter().map(|name| format!("    {name:?},\n")).collect();
    let wanted = format!("{OPENING}\n__all__ = [\n{all}]\n{}", commands.into_iter().map(function).collect::<String>());
    let file = root("python/usecast/_commands.py");
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        fs::write(&file, &wanted).unwrap();
    }
    let is_current = fs::read_to_string(&file).unwrap() == wanted;
    assert!(is_current, "{} is out of date; run `UPDATE_MANUAL=1 cargo test docs`", file.display());
}
