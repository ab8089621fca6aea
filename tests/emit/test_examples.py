"""Generated suites against the example systems."""

import json
import sys

import pytest
from conftest import ROOT, USECAST, Runner, read_suite, run

ATM = ROOT / "models/atm.usage"
PUMP = ROOT / "models/pump.usage"


@pytest.mark.parametrize("runner", ["pytest", "xdist", "behave", "junit"], indirect=True)
def test_the_cash_machine_passes_and_its_fault_fails_the_right_tests(runner):
    runner.add(ROOT / "examples/atm" / runner.language)
    assert "new step" not in runner.write("generate", ATM, "--random", 300, "--seed", 7)
    _, tests = read_suite(runner.folder / "suite.jsonl")
    assert runner.verdicts() == {test["id"]: "pass" for test in tests}

    declined = {test["id"] for test in tests if any(step["text"] == "declines" for step in test["steps"])}
    assert 0 < len(declined) < len(tests) == 300
    expected = {test["id"]: "fail" if test["id"] in declined else "pass" for test in tests}
    assert runner.verdicts(ATM_FAULT="1") == expected
    reports = (runner.folder.parent / "reports").glob("*.xml")
    figures = json.loads(run(USECAST, "assess", runner.folder / "suite.jsonl", *reports, "--json", check=False).stdout)
    assert (figures["tests"], figures["failed"], figures["not_passed"]) == (300, len(declined), len(declined))


def test_a_script_is_inconclusive_where_the_pump_chooses_otherwise(tmp_path):
    runner = Runner("pytest", tmp_path / "tests")
    runner.add(ROOT / "examples/pump")
    assert "new step" not in runner.write("generate", PUMP, "--profile", "Stress", "--random", 300, "--seed", 7)
    assert set(runner.verdicts().values()) == {"pass", "inconclusive"}


@pytest.mark.parametrize(
    ("example", "model", "fault", "passes"),
    [
        ("atm/python", [ATM], "0", True),
        ("atm/python", [ATM], "1", False),
        ("pump", [PUMP, "--profile=Stress"], "0", True),
    ],
)
def test_the_adapter_drives_the_same_definitions(tmp_path, example, model, fault, passes):
    runner = Runner("pytest", tmp_path / "tests")
    runner.add(ROOT / "examples" / example)
    runner.write("generate", *model, "--random", 1, "--seed", 7)
    adapter = f"{sys.executable} {runner.folder}/adapter.py"
    options = ["--adapter", adapter, "--random", 300, "--seed", 7, "--json", "-o", tmp_path / "results.jsonl"]
    done = run(USECAST, "run", *model, *options, check=False, env={"ATM_FAULT": fault})
    figures = json.loads(done.stdout)
    assert figures["not_passed"] == figures["failed"]
    assert (done.returncode, figures["failed"] == 0) == (0 if passes else 1, passes)
