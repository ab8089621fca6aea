"""Real runners write reports for the six tests of one suite, honestly and not, and `assess` reads them."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SUITE = HERE.parent / "faults/inputs/claims/suite.jsonl"

PYTEST = "pytest door.py --junitxml report.xml"
JEST = "jest --config {} --env node --testRegex jest.cjs --reporters jest-junit"
PLAYWRIGHT = "playwright test --reporter junit"
NODE = "node --test-reporter junit --test-reporter-destination report.xml node.cjs"

# The exit status of `assess`, and how many of the six did not pass.
Answer = tuple[int, int | None]
SHOWN, ONE, BESIDES, REFUSED = (0, 0), (1, 1), (1, 0), (2, None)


@pytest.mark.parametrize(
    ("command", "fault", "answer"),
    [
        (f"{PYTEST} --reruns 2", "", SHOWN),
        (f"{PYTEST} --reruns 2", "flaky", ONE),
        (f"{PYTEST} --reruns 2", "subtests flaky", ONE),
        (f"{PYTEST} -n 2", "subtests", SHOWN),
        (f"{PYTEST} -n 2 --reruns 2", "flaky", ONE),
        (f"{PYTEST} --setup-plan", "", REFUSED),
        (PYTEST, "fails teardown", ONE),
        (PYTEST, "fails expected", ONE),
        (JEST, "", SHOWN),
        (JEST, "todo", REFUSED),
        (JEST, "teardown", BESIDES),
        (f"{PLAYWRIGHT} --retries 2", "", SHOWN),
        (f"{PLAYWRIGHT} --retries 2", "flaky", ONE),
        (PLAYWRIGHT, "fails expected", ONE),
        (NODE, "", SHOWN),
        (NODE, "todo", ONE),
    ],
)
def test_a_report_passes_only_what_passed(tmp_path: Path, command: str, fault: str, answer: Answer) -> None:
    shutil.copytree(HERE / "door", tmp_path, dirs_exist_ok=True)
    (tmp_path / "package.json").write_text("{}")
    ids = [record["id"] for record in map(json.loads, SUITE.read_text().splitlines()) if "id" in record]
    outputs = dict.fromkeys(["JEST_JUNIT_OUTPUT_FILE", "PLAYWRIGHT_JUNIT_OUTPUT_FILE"], "report.xml")
    environment = {**os.environ, **outputs, "IDS": " ".join(ids), "FAULT": fault}
    subprocess.run(command.split(), cwd=tmp_path, env=environment, check=False)
    assert (tmp_path / "report.xml").exists()
    assess = [os.environ["USECAST"], "assess", str(SUITE), "report.xml", "--json"]
    done = subprocess.run(assess, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, json.loads(done.stdout or "{}").get("not_passed")) == answer, done.stderr
    assert ("the totals of" in done.stderr) == (answer == REFUSED)
