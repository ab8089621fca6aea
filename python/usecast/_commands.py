# Generated. `UPDATE_MANUAL=1 cargo test docs` writes it again.
# fmt: off
# ruff: noqa: E501
# mypy: disable-error-code="overload-overlap"
"""A function for each command."""

from __future__ import annotations

from typing import Literal, overload

from . import _calls, answers
from ._calls import Many, Pairs, Quantity, StrPath

__all__ = [
    "analyze",
    "arbitrate",
    "assess",
    "bind",
    "check",
    "completions",
    "edit",
    "emit",
    "export",
    "fmt",
    "generate",
    "impact",
    "import_",
    "learn",
    "load",
    "lsp",
    "new",
    "plan",
    "plot",
    "products",
    "report",
    "run",
    "trace",
    "verify",
]


def new(
    name: StrPath | None = None,
    *,
    example: str | None = None,
    overwrite: bool = False,
) -> answers.Written:
    r"""Write a starter model, or one of the examples.

    name: The file to write; .usage is added [default: the example's name]
    example: Write this example model in place of the starter
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    """
    return _calls.call(answers.Written, "new", [name], {
        "example": example,
        "overwrite": overwrite,
    })


def edit(
    model: StrPath,
    *,
    port: int | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> None:
    r"""Edit a model in the browser, with its figures beside it.

    model: The .usage file
    port: The port on 127.0.0.1 [default: any that is free]
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    """
    _calls.serve("edit", [model], {
        "port": port,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
    })


def lsp(
    *,
    stdio: bool = False,
) -> None:
    r"""Serve a text editor over the Language Server Protocol.

    stdio: Accepted for the clients that pass it: the standard streams are always used
    """
    _calls.serve("lsp", [], {
        "stdio": stdio,
    })


def fmt(
    *files: Many[StrPath],
    check: bool = False,
) -> answers.Formatting:
    r"""Lay models out in the one standard way.

    files: The .usage files, which are rewritten in place
    check: Write nothing: name the files that would change, and exit with status 1 if there is one
    """
    return _calls.call(answers.Formatting, "fmt", [files], {
        "check": check,
    })


def check(
    model: StrPath,
    *,
    deny_warnings: bool = False,
    exact: bool = False,
    explain_size: bool = False,
    design: Many[StrPath] | None = None,
    http: StrPath | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> answers.Check:
    r"""Report every error and warning in a model.

    model: The .usage file
    deny_warnings: Exit with status 2 on a warning too
    exact: Refuse a model with too many states to check them all
    explain_size: Name what multiplies the states, and what to write in its place
    design: Check `as` and `calls` against this UML model; may be repeated
    http: Check these HTTP bindings too: name each step that is unbound or ambiguous
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    """
    return _calls.call(answers.Check, "check", [model], {
        "deny-warnings": deny_warnings,
        "exact": exact,
        "explain-size": explain_size,
        "design": design,
        "http": http,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
    })


def analyze(
    model: StrPath,
    *,
    no_occurrence: bool = False,
    full: bool = False,
    horizon: int | None = None,
    by: Literal["use-case", "step", "state", "requirement", "time", "severity", "chain-state"] | None = None,
    sensitivity: str | bool | None = None,
    uniform: bool = False,
    compare: str | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    estimate: bool = False,
    uses: int | None = None,
    seed: int | None = None,
) -> answers.Analysis:
    r"""Show how the system will be used.

    model: The .usage file
    no_occurrence: Leave out the probabilities of occurrence, which take most of the time on a large model
    full: Add the quantiles of the length, the waits for each step, the entropy, the choices and the data
    horizon: Follow the length of a use up to this many steps [default: until 0.05% of uses are left]
    by: Show one table alone
    sensitivity: Show which weights and params move a figure most: `length` (the default), or `visits:`, `occurrence:`, `share:` or `success:` and a requirement, use case, state or step
    uniform: Ignore all weights: every branch that can be taken is as likely as any other
    compare: Set the shares of the steps beside those under this profile
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    exact: Refuse a model whose chain does not fit, and estimate nothing
    estimate: Estimate the figures from simulated uses, even if the chain would fit
    uses: How many uses an estimate simulates [default: enough to give the mean length to 0.5%, within seconds]
    seed: The seed of the simulated uses, and of the concrete data in a report's tests [default: 0]
    """
    return _calls.call(answers.Analysis, "analyze", [model], {
        "no-occurrence": no_occurrence,
        "full": full,
        "horizon": horizon,
        "by": by,
        "sensitivity": sensitivity,
        "uniform": uniform,
        "compare": compare,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
        "exact": exact,
        "estimate": estimate,
        "uses": uses,
        "seed": seed,
    })


def plan(
    model: StrPath | None = None,
    *,
    reliability: Quantity | None = None,
    mtbf: Quantity | None = None,
    budget: Quantity | None = None,
    confidence: Quantity | None = None,
    failures: int | None = None,
    through: str | None = None,
    severity: Literal["minor", "major", "critical"] | None = None,
    known: Many[str] | None = None,
    sequential: bool = False,
    assume: Many[Literal["repeatable", "uniform-partitions"]] | None = None,
    by: Many[Literal["profile", "use-case"]] | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    estimate: bool = False,
    uses: int | None = None,
    seed: int | None = None,
) -> answers.Plan:
    r"""Say how many tests a reliability target takes, and what they will miss.

    model: The .usage file; with it, the plan tells what the tests cost and what they miss
    reliability: The part of all uses that must succeed, as 0.999 or 99.9%
    mtbf: The mean time between failing uses to show, such as 1000h
    budget: The test time that there is, such as 40h: what it buys or, with a target, whether it is enough
    confidence: The confidence of the claim [default: 95%]
    failures: The failures that the plan allows [default: 0]
    through: Only uses that pass this requirement, use case, state or step
    severity: Claim only that no use fails at a step this severe or worse, and draw only the uses that have one
    known: A step, branch or partition with a known fault: its uses count as failing, and are not drawn; may be repeated
    sequential: Stop as soon as the claim is shown, and go on after failures [up to --failures, by default 10]
    assume: Run the likeliest scenarios once each, and draw only from the rest. Far fewer tests, if this is true
    by: Add what the tests will show of each profile, or each use case
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    exact: Refuse a model whose chain does not fit, and estimate nothing
    estimate: Estimate the figures from simulated uses, even if the chain would fit
    uses: How many uses an estimate simulates [default: enough to give the mean length to 0.5%, within seconds]
    seed: The seed of the simulated uses, and of the concrete data in a report's tests [default: 0]
    """
    return _calls.call(answers.Plan, "plan", [model], {
        "reliability": reliability,
        "mtbf": mtbf,
        "budget": budget,
        "confidence": confidence,
        "failures": failures,
        "through": through,
        "severity": severity,
        "known": known,
        "sequential": sequential,
        "assume": assume,
        "by": by,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
        "exact": exact,
        "estimate": estimate,
        "uses": uses,
        "seed": seed,
    })


@overload
def generate(
    model: StrPath,
    *,
    random: int | None = None,
    reliability: Quantity | None = None,
    mtbf: Quantity | None = None,
    confidence: Quantity | None = None,
    failures: int | None = None,
    through: str | None = None,
    severity: Literal["minor", "major", "critical"] | None = None,
    known: Many[str] | None = None,
    sequential: bool = False,
    assume: Many[Literal["repeatable", "uniform-partitions"]] | None = None,
    seed: int | None = None,
    shard: Quantity | None = None,
    most_likely: int | None = None,
    mass: Quantity | None = None,
    cover: Literal["all", "steps", "branches", "requirements", "pairs", "arcs"] | bool | None = None,
    max_length: int | None = None,
    by: Literal["scenario", "flow"] | None = None,
    family: bool = False,
    max_tests: int | None = None,
    overwrite: bool = False,
    coding: str | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> _calls.Tests: ...
@overload
def generate(
    model: StrPath,
    *,
    random: int | None = None,
    reliability: Quantity | None = None,
    mtbf: Quantity | None = None,
    confidence: Quantity | None = None,
    failures: int | None = None,
    through: str | None = None,
    severity: Literal["minor", "major", "critical"] | None = None,
    known: Many[str] | None = None,
    sequential: bool = False,
    assume: Many[Literal["repeatable", "uniform-partitions"]] | None = None,
    seed: int | None = None,
    shard: Quantity | None = None,
    most_likely: int | None = None,
    mass: Quantity | None = None,
    cover: Literal["all", "steps", "branches", "requirements", "pairs", "arcs"] | bool | None = None,
    max_length: int | None = None,
    by: Literal["scenario", "flow"] | None = None,
    family: bool = False,
    max_tests: int | None = None,
    format: Literal["text", "jsonl", "utp", "plantuml", "mermaid", "pytest", "playwright", "junit", "gherkin", "csv", "xlsx"] | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    coding: str | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> answers.Suite: ...
def generate(
    model: StrPath,
    *,
    random: int | None = None,
    reliability: Quantity | None = None,
    mtbf: Quantity | None = None,
    confidence: Quantity | None = None,
    failures: int | None = None,
    through: str | None = None,
    severity: Literal["minor", "major", "critical"] | None = None,
    known: Many[str] | None = None,
    sequential: bool = False,
    assume: Many[Literal["repeatable", "uniform-partitions"]] | None = None,
    seed: int | None = None,
    shard: Quantity | None = None,
    most_likely: int | None = None,
    mass: Quantity | None = None,
    cover: Literal["all", "steps", "branches", "requirements", "pairs", "arcs"] | bool | None = None,
    max_length: int | None = None,
    by: Literal["scenario", "flow"] | None = None,
    family: bool = False,
    max_tests: int | None = None,
    format: Literal["text", "jsonl", "utp", "plantuml", "mermaid", "pytest", "playwright", "junit", "gherkin", "csv", "xlsx"] | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    coding: str | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> _calls.Tests | answers.Suite:
    r"""Write a suite of tests.

    model: The .usage file
    random: N tests drawn at random from the usage profile
    reliability: As many random tests as it takes to show this reliability, as 0.999 or 99.9%
    mtbf: As many random tests as it takes to show this mean time between failing uses, such as 1000h
    confidence: The confidence of the claim [default: 95%]
    failures: The failures that the plan allows [default: 0]
    through: Only uses that pass this requirement, use case, state or step
    severity: Claim only that no use fails at a step this severe or worse, and draw only the uses that have one
    known: A step, branch or partition with a known fault: its uses count as failing, and are not drawn; may be repeated
    sequential: Stop as soon as the claim is shown, and go on after failures [up to --failures, by default 10]
    assume: Run the likeliest scenarios once each, and draw only from the rest. Far fewer tests, if this is true
    seed: The seed [default: drawn and printed for random tests, else 0]
    shard: Only every Nth test, from the Ith
    most_likely: The K most likely scenarios
    mass: The most likely scenarios that together make up this part of all use
    cover: A short suite that takes all of something
    max_length: The steps that each test of --cover may have
    by: What is ranked: scenarios with their data, or flows of steps summed over it
    family: Tests for a whole product line, which keep their variation points until `emit --product`
    max_tests: Refuse a --mass that takes more tests [default: 1000000]
    format: The format [default: by the extension of -o, else text]
    output: The file to write, or the folder of executable tests [default: standard output]
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    coding: The coding rule of a UTP model [default: JSON]
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    """
    return _calls.make_tests("generate", [model], {
        "random": random,
        "reliability": reliability,
        "mtbf": mtbf,
        "confidence": confidence,
        "failures": failures,
        "through": through,
        "severity": severity,
        "known": known,
        "sequential": sequential,
        "assume": assume,
        "seed": seed,
        "shard": shard,
        "most-likely": most_likely,
        "mass": mass,
        "cover": cover,
        "max-length": max_length,
        "by": by,
        "family": family,
        "max-tests": max_tests,
        "format": format,
        "output": output,
        "overwrite": overwrite,
        "coding": coding,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
    })


@overload
def emit(
    suite: StrPath,
    *,
    product: str | None = None,
    overwrite: bool = False,
    coding: str | None = None,
) -> _calls.Tests: ...
@overload
def emit(
    suite: StrPath,
    *,
    product: str | None = None,
    format: Literal["text", "jsonl", "utp", "plantuml", "mermaid", "pytest", "playwright", "junit", "gherkin", "csv", "xlsx"] | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    coding: str | None = None,
) -> answers.Suite: ...
def emit(
    suite: StrPath,
    *,
    product: str | None = None,
    format: Literal["text", "jsonl", "utp", "plantuml", "mermaid", "pytest", "playwright", "junit", "gherkin", "csv", "xlsx"] | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    coding: str | None = None,
) -> _calls.Tests | answers.Suite:
    r"""Write a saved suite in another format.

    suite: A suite that `generate` wrote as jsonl
    product: Resolve the tests of `generate --family` for this product: its name, or its variants with commas between
    format: The format [default: by the extension of -o, else text]
    output: The file to write, or the folder of executable tests [default: standard output]
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    coding: The coding rule of a UTP model [default: JSON]
    """
    return _calls.make_tests("emit", [suite], {
        "product": product,
        "format": format,
        "output": output,
        "overwrite": overwrite,
        "coding": coding,
    })


def products(
    model: StrPath,
    *,
    pairwise: bool = False,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> answers.Products:
    r"""Count the products of a product line, and choose some to test.

    model: The .usage file
    pairwise: Add a small set of products that covers every valid pair of variants
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    """
    return _calls.call(answers.Products, "products", [model], {
        "pairwise": pairwise,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
    })


def learn(
    *files: Many[StrPath],
    output: StrPath | None = None,
    overwrite: bool = False,
    as_profile: str | None = None,
    check: bool = False,
    takes: bool = False,
    keep_takes: bool = False,
    order: int | None = None,
    format: Literal["csv", "jsonl", "xes", "sequences", "access"] | None = None,
    case: str | None = None,
    activity: str | None = None,
    time: str | None = None,
    profile_column: str | None = None,
    dates: Literal["day-first", "month-first", "year-first"] | None = None,
    time_format: str | None = None,
    time_unit: Literal["ns", "us", "ms", "s", "min", "h", "days", "position"] | None = None,
    utc_offset: Quantity | None = None,
    idle: Quantity | None = None,
    http: StrPath | None = None,
    base_url: Quantity | None = None,
    map: StrPath | None = None,
    group: Many[str] | None = None,
    ignore: Many[str] | None = None,
    keep_all: bool = False,
    hide: Many[str] | None = None,
    hide_unseen: bool = False,
    all_recorded: bool = False,
    skip_unknown: bool = False,
    confidence: Quantity | None = None,
    min_visits: int | None = None,
    tolerance: Quantity | None = None,
    max_unexplained: Quantity | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> answers.Learning:
    r"""Learn weights, or a first model, from logs.

    files: A .usage file whose weights to learn, and the logs. With logs alone, a first model is made
    output: The model to write, which may be MODEL itself [default: nothing is written]
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    as_profile: Put the weights into a profile of this name, and keep the model's own
    check: Change nothing, and exit with status 1 if usage has drifted from the model
    takes: Give a `takes` to each step that has none, from the log's time stamps
    keep_takes: Leave each `takes` as it is, whatever the time stamps say
    order: How many events a state of a first model remembers [default: 1]
    format: The format [default: by the content; `sequences` must be named]
    case: The column or key that tells sessions apart; in an access log, the number of the client's field
    activity: The column or key that says what happened
    time: The column or key that orders the events of a session
    profile_column: The column or key that names each session's profile
    dates: How to read 01/02/03, where no other date tells
    time_format: How times are written, as for strftime
    time_unit: What times count that are plain numbers, where they do not tell
    utc_offset: The offset of the times that have none, such as +01:00, where others have one
    idle: The pause that ends a session, such as 90s, 20min or 2h [default: 30min in an access log]
    http: The file that says what each step is in HTTP, by which an access log is read
    base_url: The URL whose path stands before those of --http. Nothing is sent [default: the path that fits the log]
    map: A table of `event` and `step` that renames events; `*` stands for any text
    group: Make one activity of all that fit, as in '/books/*'; may be repeated
    ignore: Leave out the events that fit; may be repeated
    keep_all: Keep assets, robots, and events whose lifecycle is not `complete`
    hide: An actor or a step that the log does not record; may be repeated
    hide_unseen: Take every step that the log never shows as not recorded
    all_recorded: Take an actor that the log never shows as idle, not as unrecorded; with --http, take the log as one of tests
    skip_unknown: Pass over events that match no step
    confidence: The confidence of the intervals [default: 95%]
    min_visits: Leave a weight as it is if its choice was met less often [default: 10]
    tolerance: The relative change of a weight that --check lets pass [default: 5%]
    max_unexplained: The share of unexplained sessions that --check lets pass [default: 1%]
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    """
    return _calls.call(answers.Learning, "learn", [files], {
        "output": output,
        "overwrite": overwrite,
        "as-profile": as_profile,
        "check": check,
        "takes": takes,
        "keep-takes": keep_takes,
        "order": order,
        "format": format,
        "case": case,
        "activity": activity,
        "time": time,
        "profile-column": profile_column,
        "dates": dates,
        "time-format": time_format,
        "time-unit": time_unit,
        "utc-offset": utc_offset,
        "idle": idle,
        "http": http,
        "base-url": base_url,
        "map": map,
        "group": group,
        "ignore": ignore,
        "keep-all": keep_all,
        "hide": hide,
        "hide-unseen": hide_unseen,
        "all-recorded": all_recorded,
        "skip-unknown": skip_unknown,
        "confidence": confidence,
        "min-visits": min_visits,
        "tolerance": tolerance,
        "max-unexplained": max_unexplained,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
    })


def bind(
    model: StrPath,
    *,
    openapi: StrPath | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> answers.Written:
    r"""Draft the HTTP bindings of a model's steps.

    model: The .usage file
    openapi: Propose an operation of this document for each step: Swagger 2 or OpenAPI 3, as JSON or YAML
    output: The file to write [default: standard output]
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    """
    return _calls.call(answers.Written, "bind", [model], {
        "openapi": openapi,
        "output": output,
        "overwrite": overwrite,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
    })


def run(
    model: StrPath,
    *,
    adapter: str | None = None,
    http: StrPath | None = None,
    base_url: Quantity | None = None,
    output: StrPath | None = None,
    random: int | None = None,
    reliability: Quantity | None = None,
    mtbf: Quantity | None = None,
    confidence: Quantity | None = None,
    failures: int | None = None,
    through: str | None = None,
    severity: Literal["minor", "major", "critical"] | None = None,
    known: Many[str] | None = None,
    sequential: bool = False,
    assume: Many[Literal["repeatable", "uniform-partitions"]] | None = None,
    seed: int | None = None,
    shard: Quantity | None = None,
    jobs: int | None = None,
    build: str | None = None,
    meta: Pairs | None = None,
    resume: bool = False,
    overwrite: bool = False,
    keep_going: bool = False,
    shrink: bool = False,
    no_shrink: bool = False,
    test: int | str | None = None,
    timeout: Quantity | None = None,
    retries: int | None = None,
    by: Many[Literal["profile", "use-case"]] | None = None,
    by_step: bool = False,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> answers.Assessment:
    r"""Test a live system, over HTTP or through an adapter.

    model: The .usage file, or a saved suite
    adapter: The shell command of a program that answers each JSON line with one
    http: In place of an adapter, the file that says what each step is in HTTP
    base_url: Where the service of --http is. No request goes to another origin
    output: The results, as JSON Lines. Bug reports go into a folder beside them. Only a replay needs none
    random: N tests drawn at random from the usage profile
    reliability: As many random tests as it takes to show this reliability, as 0.999 or 99.9%
    mtbf: As many random tests as it takes to show this mean time between failing uses, such as 1000h
    confidence: The confidence of the claim [default: 95%]
    failures: The failures that the plan allows [default: 0]
    through: Only uses that pass this requirement, use case, state or step
    severity: Claim only that no use fails at a step this severe or worse, and draw only the uses that have one
    known: A step, branch or partition with a known fault: its uses count as failing, and are not drawn; may be repeated
    sequential: Stop as soon as the claim is shown, and go on after failures [up to --failures, by default 10]
    assume: Run the likeliest scenarios once each, and draw only from the rest. Far fewer tests, if this is true
    seed: The seed [default: drawn and printed for random tests, else 0]
    shard: Only every Nth test, from the Ith
    jobs: How many adapters to run side by side, each with a system of its own [default: 1]
    build: What is being tested, such as a version; results of different builds are never pooled
    meta: Record a circumstance in the results, such as the rig, operator or firmware; may be repeated
    resume: Finish the run whose results are in -o
    overwrite: Replace results that are in -o already; their attempt is remembered, and the claim tells of it
    keep_going: Go on when the plan can no longer be met, to find more failures
    shrink: Try up to 300 shorter scenarios for each cause of failure, and show the shortest [default: 100, and 30s for all]
    no_shrink: Send the system nothing after the last test
    test: Replay only the test with this number or id
    timeout: How long the adapter may take to answer, beyond any timer [default: 30s]
    retries: How often to try a test again that the adapter could not start because of a rig fault [default: 3]
    by: Add a claim for each profile, or each use case
    by_step: Add where the risk lies, by Miller's model, and the Kullback discriminant
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    """
    return _calls.call(answers.Assessment, "run", [model], {
        "adapter": adapter,
        "http": http,
        "base-url": base_url,
        "output": output,
        "random": random,
        "reliability": reliability,
        "mtbf": mtbf,
        "confidence": confidence,
        "failures": failures,
        "through": through,
        "severity": severity,
        "known": known,
        "sequential": sequential,
        "assume": assume,
        "seed": seed,
        "shard": shard,
        "jobs": jobs,
        "build": build,
        "meta": meta,
        "resume": resume,
        "overwrite": overwrite,
        "keep-going": keep_going,
        "shrink": shrink,
        "no-shrink": no_shrink,
        "test": test,
        "timeout": timeout,
        "retries": retries,
        "by": by,
        "by-step": by_step,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
    })


def assess(
    *files: Many[StrPath],
    reliability: Quantity | None = None,
    confidence: Quantity | None = None,
    mtbf: Quantity | None = None,
    sequential: bool = False,
    assume: Many[Literal["repeatable", "uniform-partitions"]] | None = None,
    through: str | None = None,
    severity: Literal["minor", "major", "critical"] | None = None,
    known: Many[str] | None = None,
    by: Many[Literal["profile", "use-case"]] | None = None,
    by_step: bool = False,
    build: str | None = None,
    meta: Pairs | None = None,
    for_profile: str | None = None,
    for_population: bool = False,
    for_set: Pairs | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    format: Literal["junit", "utp"] | None = None,
) -> answers.Assessment:
    r"""Say what suites and their results prove.

    files: Suites and results in any order: those of `run`, JUnit XML, or a tester's sheet. The model may be among them
    reliability: The reliability to show [default: the plan's]
    confidence: The confidence of the claim [default: the plan's]
    mtbf: The mean time between failing uses to show, such as 1000h [default: the plan's]
    sequential: Use the bound that holds wherever testing stops, on the tests that have finished from the first on
    assume: Accept what a stratified suite assumes
    through: Make the claim about the uses that pass through this, from a sample that was drawn so
    severity: Make the claim about failures at steps this severe or worse, from a sample that was drawn so
    known: Require that the sample was drawn with this known fault, and with no other that is not named; may be repeated
    by: Add a claim for each profile, or each use case
    by_step: Add where the risk lies, by Miller's model, and the Kullback discriminant
    build: The build that all the results are of: runs that name none are then pooled, and those that name another refused
    meta: A circumstance of the results that do not record it, such as the rig, operator or firmware; may be repeated
    for_profile: Make the claim for this profile, from results that were drawn otherwise. The model must be among the files
    for_population: Likewise for the population, from results of one profile
    for_set: Likewise for another value of a param; may be repeated
    output: Also write the verdicts: as JUnit XML (.xml) or as UTP test logs (.uml)
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    format: The format of -o [default: by its extension]
    """
    return _calls.call(answers.Assessment, "assess", [files], {
        "reliability": reliability,
        "confidence": confidence,
        "mtbf": mtbf,
        "sequential": sequential,
        "assume": assume,
        "through": through,
        "severity": severity,
        "known": known,
        "by": by,
        "by-step": by_step,
        "build": build,
        "meta": meta,
        "for-profile": for_profile,
        "for-population": for_population,
        "for-set": for_set,
        "output": output,
        "overwrite": overwrite,
        "format": format,
    })


def trace(
    *files: Many[StrPath],
    from_: str | None = None,
    design: Many[StrPath] | None = None,
    build: str | None = None,
    format: Literal["json", "csv", "xlsx", "html", "rdml"] | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    estimate: bool = False,
    uses: int | None = None,
    seed: int | None = None,
) -> answers.Trace:
    r"""Follow requirements to steps, design, tests and verdicts, and back.

    files: The .usage file, and any suites and results, as `assess` takes them
    from_: Walk forward and back from this source, requirement, use case, actor, step, class, operation or test
    design: Check `as` and `calls` against this UML model; may be repeated
    build: The build that all the results are of; those that name another are refused
    format: The format [default: by the extension of -o; a folder gets the page]
    output: The file or folder to write
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    exact: Refuse a model whose chain does not fit, and estimate nothing
    estimate: Estimate the figures from simulated uses, even if the chain would fit
    uses: How many uses an estimate simulates [default: enough to give the mean length to 0.5%, within seconds]
    seed: The seed of the simulated uses, and of the concrete data in a report's tests [default: 0]
    """
    return _calls.call(answers.Trace, "trace", [files], {
        "from": from_,
        "design": design,
        "build": build,
        "format": format,
        "output": output,
        "overwrite": overwrite,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
        "exact": exact,
        "estimate": estimate,
        "uses": uses,
        "seed": seed,
    })


def impact(
    *files: Many[StrPath],
    requirement: str | None = None,
    build: str | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    estimate: bool = False,
    uses: int | None = None,
    seed: int | None = None,
) -> answers.Impact:
    r"""Say what a change to a model or a requirement means for its tests and its claim.

    files: The old model and the new one or, with --requirement, one model; then any saved suite
    requirement: Say what a change to this requirement would touch
    build: The build that any results among the files are of
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    exact: Refuse a model whose chain does not fit, and estimate nothing
    estimate: Estimate the figures from simulated uses, even if the chain would fit
    uses: How many uses an estimate simulates [default: enough to give the mean length to 0.5%, within seconds]
    seed: The seed of the simulated uses, and of the concrete data in a report's tests [default: 0]
    """
    return _calls.call(answers.Impact, "impact", [files], {
        "requirement": requirement,
        "build": build,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
        "exact": exact,
        "estimate": estimate,
        "uses": uses,
        "seed": seed,
    })


def plot(
    model: StrPath | None = None,
    *,
    kind: Literal["usage", "length", "tests", "sequential", "mass", "graph", "sensitivity", "variability"] | None = None,
    output: StrPath,
    overwrite: bool = False,
    by: Literal["step", "use-case", "state", "data"] | None = None,
    compare: str | None = None,
    horizon: int | None = None,
    most_likely: int | None = None,
    sensitivity: str | None = None,
    reliability: Quantity | None = None,
    confidence: Quantity | None = None,
    failures: int | None = None,
    uniform: bool = False,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    estimate: bool = False,
    uses: int | None = None,
    seed: int | None = None,
) -> answers.Written:
    r"""Draw one picture.

    model: The .usage file; `tests` and `sequential` need none
    kind: What to draw [default: usage]
    output: The file to write, ending in .svg or .png
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    by: For `usage`: what the distribution is over [default: step]
    compare: For `usage`: set only this profile beside it [default: every profile]
    horizon: For `length`: the longest use to draw [default: until 0.05% of uses are left]
    most_likely: For `mass`: how many scenarios [default: 1000]
    sensitivity: For `sensitivity`: the figure, as for `analyze --sensitivity` [default: length]
    reliability: For `tests` and `sequential`: the target [default: 99.9%]
    confidence: The confidence of the claim [default: 95%]
    failures: The failures that the plan allows [default: 0]
    uniform: Ignore all weights
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    exact: Refuse a model whose chain does not fit, and estimate nothing
    estimate: Estimate the figures from simulated uses, even if the chain would fit
    uses: How many uses an estimate simulates [default: enough to give the mean length to 0.5%, within seconds]
    seed: The seed of the simulated uses, and of the concrete data in a report's tests [default: 0]
    """
    return _calls.call(answers.Written, "plot", [model], {
        "kind": kind,
        "output": output,
        "overwrite": overwrite,
        "by": by,
        "compare": compare,
        "horizon": horizon,
        "most-likely": most_likely,
        "sensitivity": sensitivity,
        "reliability": reliability,
        "confidence": confidence,
        "failures": failures,
        "uniform": uniform,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
        "exact": exact,
        "estimate": estimate,
        "uses": uses,
        "seed": seed,
    })


def report(
    model: StrPath | None = None,
    *,
    results: Many[StrPath] | None = None,
    load: Many[StrPath] | None = None,
    output: StrPath | None = None,
    evidence: StrPath | None = None,
    overwrite: bool = False,
    reliability: Quantity | None = None,
    confidence: Quantity | None = None,
    failures: int | None = None,
    most_likely: int | None = None,
    mtbf: Quantity | None = None,
    sequential: bool = False,
    assume: Many[Literal["repeatable", "uniform-partitions"]] | None = None,
    through: str | None = None,
    severity: Literal["minor", "major", "critical"] | None = None,
    known: Many[str] | None = None,
    by: Many[Literal["profile", "use-case"]] | None = None,
    by_step: bool = False,
    build: str | None = None,
    meta: Pairs | None = None,
    for_profile: str | None = None,
    for_population: bool = False,
    for_set: Pairs | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    estimate: bool = False,
    uses: int | None = None,
    seed: int | None = None,
) -> answers.Report:
    r"""Write the usage, the plan and the first tests as one page.

    model: The .usage file
    results: Report on these suites and results, as `assess` takes them: the claim, what it assumes, and the failures. Several builds are set side by side, the oldest first
    load: Report on these results of a load test, as `arbitrate` takes them
    output: The folder to write
    evidence: Pack the model, the plan, the tests, the results and the pages, for `usecast verify`
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    reliability: The part of all uses that must succeed [default: 99.9%, or with --results the plan's]
    confidence: The confidence of the claim [default: 95%, or with --results the plan's]
    failures: The failures that the plan allows [default: 0]
    most_likely: How many scenarios the suite holds [default: 20]
    mtbf: The mean time between failing uses to show, such as 1000h [default: the plan's]
    sequential: Use the bound that holds wherever testing stops, on the tests that have finished from the first on
    assume: Accept what a stratified suite assumes
    through: Make the claim about the uses that pass through this, from a sample that was drawn so
    severity: Make the claim about failures at steps this severe or worse, from a sample that was drawn so
    known: Require that the sample was drawn with this known fault, and with no other that is not named; may be repeated
    by: Add a claim for each profile, or each use case
    by_step: Add where the risk lies, by Miller's model, and the Kullback discriminant
    build: The build that all the results are of: runs that name none are then pooled, and those that name another refused
    meta: A circumstance of the results that do not record it, such as the rig, operator or firmware; may be repeated
    for_profile: Make the claim for this profile, from results that were drawn otherwise. The model must be among the files
    for_population: Likewise for the population, from results of one profile
    for_set: Likewise for another value of a param; may be repeated
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    exact: Refuse a model whose chain does not fit, and estimate nothing
    estimate: Estimate the figures from simulated uses, even if the chain would fit
    uses: How many uses an estimate simulates [default: enough to give the mean length to 0.5%, within seconds]
    seed: The seed of the simulated uses, and of the concrete data in a report's tests [default: 0]
    """
    return _calls.call(answers.Report, "report", [model], {
        "results": results,
        "load": load,
        "output": output,
        "evidence": evidence,
        "overwrite": overwrite,
        "reliability": reliability,
        "confidence": confidence,
        "failures": failures,
        "most-likely": most_likely,
        "mtbf": mtbf,
        "sequential": sequential,
        "assume": assume,
        "through": through,
        "severity": severity,
        "known": known,
        "by": by,
        "by-step": by_step,
        "build": build,
        "meta": meta,
        "for-profile": for_profile,
        "for-population": for_population,
        "for-set": for_set,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
        "exact": exact,
        "estimate": estimate,
        "uses": uses,
        "seed": seed,
    })


def verify(
    archive: StrPath,
    *,
    hash: str | None = None,
    ignore_pages: bool = False,
    max_size: int | None = None,
) -> answers.Verification:
    r"""Check packed evidence, and work its claim out again.

    archive: The archive that `report --evidence` wrote
    hash: The SHA-256 that the archive had when it was handed over
    ignore_pages: Accept pages that another build of usecast packed, and that this one cannot check
    max_size: Refuse an archive that unpacks to more megabytes [default: 2000]
    """
    return _calls.call(answers.Verification, "verify", [archive], {
        "hash": hash,
        "ignore-pages": ignore_pages,
        "max-size": max_size,
    })


def import_(
    *files: Many[StrPath],
    output: StrPath | None = None,
    overwrite: bool = False,
    format: Literal["uml", "plantuml", "graphwalker", "graphml", "tml", "table"] | None = None,
    max_states: int | None = None,
    system: Many[str] | None = None,
    start: str | None = None,
    end_at: Many[str] | None = None,
    mean_length: int | None = None,
    bound: int | None = None,
    counts: bool = False,
) -> answers.Import:
    r"""Make a model from sequence diagrams, GraphWalker, TML or a table.

    files: Sequence diagrams, a set of GraphWalker models, a TML model or a table
    output: The .usage file to write [default: standard output]
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    format: The format [default: by each file's name and content]
    max_states: Refuse a model with more states [default: 20000000]
    system: The lifelines, classes or boxes under test
    start: Where a use begins
    end_at: A vertex or state at which a use ends; may be repeated
    mean_length: End a use by chance, after N steps on average
    bound: Where a counter stops that would grow without end
    counts: Divide each row of a table by its sum, whatever that is
    """
    return _calls.call(answers.Import, "import", [files], {
        "output": output,
        "overwrite": overwrite,
        "format": format,
        "max-states": max_states,
        "system": system,
        "start": start,
        "end-at": end_at,
        "mean-length": mean_length,
        "bound": bound,
        "counts": counts,
    })


def export(
    model: StrPath,
    *,
    format: Literal["prism", "dot", "csv", "graphwalker", "tml"] | None = None,
    output: StrPath | None = None,
    overwrite: bool = False,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
) -> answers.Written:
    r"""Write the usage chain for another tool.

    model: The .usage file
    format: The format [default: by the extension of -o]
    output: The file to write [default: standard output]
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    """
    return _calls.call(answers.Written, "export", [model], {
        "format": format,
        "output": output,
        "overwrite": overwrite,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
    })


def load(
    model: StrPath,
    *,
    format: Literal["k6", "locust"] | None = None,
    output: StrPath | None = None,
    http: StrPath | None = None,
    base_url: Quantity | None = None,
    timeout: Quantity | None = None,
    overwrite: bool = False,
    scale: Quantity | None = None,
    time_scale: Quantity | None = None,
    seed: int | None = None,
    response_time: Quantity | None = None,
    confidence: Quantity | None = None,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    uses: int | None = None,
) -> answers.Forecast:
    r"""Write the workloads as a load test, or show the traffic to expect.

    model: The .usage file
    format: The engine to write a script for [default: print the traffic to expect]
    output: The folder of the script and its step definitions
    http: In place of step definitions, the file that says what each step is in HTTP
    base_url: Where the service of --http is. No request goes to another origin
    timeout: How long a response may take, beyond any timer [default: 30s]
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    scale: For a rehearsal: this part of the users, such as 0.1, 10% or 1/10
    time_scale: For a rehearsal: this part of the duration, ramp-up, start delay and think time
    seed: The seed of the users' draws [default: one is drawn and printed]
    response_time: What an execution with its set-up is expected to take, such as 200ms [default: 0s]
    confidence: The confidence at which `arbitrate` is to show each limit [default: 95%]
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    exact: Refuse a workload whose chain does not fit, and estimate nothing
    uses: How many rounds an estimate simulates [default: enough to give their mean length to 0.5%, within seconds]
    """
    return _calls.call(answers.Forecast, "load", [model], {
        "format": format,
        "output": output,
        "http": http,
        "base-url": base_url,
        "timeout": timeout,
        "overwrite": overwrite,
        "scale": scale,
        "time-scale": time_scale,
        "seed": seed,
        "response-time": response_time,
        "confidence": confidence,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
        "exact": exact,
        "uses": uses,
    })


def arbitrate(
    model: StrPath,
    *results: Many[StrPath],
    output: StrPath | None = None,
    overwrite: bool = False,
    scale: Quantity | None = None,
    time_scale: Quantity | None = None,
    confidence: Quantity | None = None,
    setup_time: Quantity | None = None,
    stamps_at_end: bool = False,
    profile: str | None = None,
    product: str | None = None,
    set: Pairs | None = None,
    max_states: int | None = None,
    max_steps: int | None = None,
    exact: bool = False,
    uses: int | None = None,
) -> answers.Arbitration:
    r"""Judge the results of a load test.

    model: The .usage file
    results: The records of a load script, k6's CSV or JSON, or JMeter's JTL; or a folder of them
    output: Also write the findings as a page, into this folder
    overwrite: Replace results, a filled-in sheet, a model, a planned sample, or a file that usecast did not write
    scale: For a rehearsal: this part of the users, such as 0.1, 10% or 1/10
    time_scale: For a rehearsal: this part of the duration, ramp-up, start delay and think time
    confidence: The confidence at which each limit must be shown [default: 95%]
    setup_time: What a set-up may take, and is taken to where the results do not time it [default: up to 1s]
    stamps_at_end: JMeter stamped each sample with its end (sampleresult.timestamp.start=false)
    profile: Use this profile alone, not the population
    product: The product of a product line: its name, or its variants with commas between
    set: Give a param another value; may be repeated
    max_states: Build no chain with more states [default: 20000000]
    max_steps: Refuse a test, or a simulated use, with more steps [default: 1000000]
    exact: Refuse a workload whose chain does not fit, and estimate nothing
    uses: How many rounds an estimate simulates [default: enough to give their mean length to 0.5%, within seconds]
    """
    return _calls.call(answers.Arbitration, "arbitrate", [model, results], {
        "output": output,
        "overwrite": overwrite,
        "scale": scale,
        "time-scale": time_scale,
        "confidence": confidence,
        "setup-time": setup_time,
        "stamps-at-end": stamps_at_end,
        "profile": profile,
        "product": product,
        "set": set,
        "max-states": max_states,
        "max-steps": max_steps,
        "exact": exact,
        "uses": uses,
    })


def completions(
    shell: Literal["bash", "elvish", "fish", "powershell", "zsh"],
) -> answers.Answer:
    r"""Print the completions for a shell.

    shell: The shell
    """
    return _calls.call(answers.Answer, "completions", [shell], {
    })
