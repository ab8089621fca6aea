"""Every runner gives the verdict of each row of cases.json. `.ci/conformance` runs this."""

from collections.abc import Callable
from pathlib import Path

import pytest
from runners import with_behave, with_junit, with_k6, with_locust, with_playwright, with_plugin, with_pytest, with_run
from table import CASES, TABLE, Cases, Data, Verdicts, with_severity

Play = Callable[[Cases, Path], Verdicts]

# An adapter of one's own has no step definitions that could slip.
ANSWERS = {name: case for name, case in CASES.items() if "definitions" not in case}
# The plugin has the judge of `run`, but shares the puppet's clock, so its limit on chatter cannot be scaled down.
QUIET = {name: case for name, case in CASES.items() if not any("repeats_for" in each for each in case["answers"])}
# Each runner, with what it plays.
RUNNERS: dict[str, tuple[Play, str, Cases]] = {
    "junit": (with_junit.play, "saved test", CASES),
    "pytest": (with_pytest.play, "saved test", CASES),
    "behave": (with_behave.play, "saved test", CASES),
    "playwright": (with_playwright.play, "saved test", CASES),
    "run-playwright": (with_run.play_in_playwright, "model", CASES),
    "run": (with_run.play, "model", CASES),
    "pytest-plugin": (with_plugin.play, "model", QUIET),
    "run-own-adapter": (with_run.play_with_own_adapter, "model", ANSWERS),
    "run-saved-suite": (with_run.play_saved_suite, "saved test", ANSWERS),
    "k6": (with_k6.play, "load", CASES),
    "locust": (with_locust.play, "load", CASES),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_verdicts(runner: str, tmp_path: Path) -> None:
    play, kind, cases = RUNNERS[runner]
    verdicts = play(cases, tmp_path)
    wrong = []
    for name, case in cases.items():
        expected = case["verdict"]
        if expected in TABLE["outcomes"]:
            expected = TABLE["outcomes"][expected][kind]
        expected = with_severity(expected, case.get("severity"))
        if verdicts.get(name) != expected:
            wrong.append(f"{name}, {case['name']}: {verdicts.get(name)}, not {expected}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("runner", ["k6", "playwright", "run-playwright"])
def test_javascript_keeps_every_digit_or_gives_no_verdict(runner: str, tmp_path: Path) -> None:
    """These can be no rows: the other runners tell 2^53 from 2^53 + 1, and JavaScript does so only in a BigInt."""
    answer = {"says": "shows {n}", "values": {"n": 2**53}}
    steps = ["local kept: number", "System: shows {n into kept}", "System: repeats {n = kept + 2}"]
    exact = {text: {"converts": "exact"} for text in ("shows {n}", "repeats {n}")}

    def case(first: int, second: int, definitions: Cases) -> Data:
        answers = [{"says": "shows {n}", "values": {"n": first}}, {"says": "repeats {n}", "values": {"n": second}}]
        return {"steps": steps, "answers": answers, "definitions": definitions}

    cases = {
        "Seems right": {"steps": [f"System: shows {{n = {2**53 + 1}}}"], "answers": [answer]},
        "Far off": {"steps": [f"System: shows {{n = {2**54}}}"], "answers": [answer]},
        "Rounded": case(2**53, 2**53 + 2, {}),
        "Whole": case(2**53, 2**53 + 2, exact),
        "Near": case(2**53, 2**53 + 4, exact),
        "Alike in the last bits": case(-2, 2**64, exact),
    }
    verdicts = {"Rounded": "error", "Whole": "pass", "Near": "fail", "Alike in the last bits": "fail"}
    assert RUNNERS[runner][0](cases, tmp_path) == {"Seems right": "error", "Far off": "fail", **verdicts}
