"""A rig's own faults, in each runner that plays a saved suite."""

import json
import sys
from pathlib import Path

from conftest import USECAST, Runner, run

MODEL = "actor User\nsession\nUser: presses\nSystem: lights up\nend\n"
# A letter for each call of `reset`: it meets a fault, it is ok, or the fault comes late, at the stimulus.
RESETS = "o" + "fo" + "fffo" + "ffff" + "l" + "o"
VERDICTS = ["pass", "pass", "pass", "error", "error", "pass"]

PYTHON = f"""
from usecast_runtime import RigFault, step

resets = iter("{RESETS}")

def reset():
    if (letter := next(resets)) == "f":
        raise RigFault("no power", retry_after=0)
    return dict(letter=letter)

def listen(system, seconds):
    return system.pop("said", None)

@step("User: presses")
def presses(system):
    if system["letter"] == "l":
        raise RigFault("no power", retry_after=0)
    system["said"] = "light"

@step("System: lights up")
def lights_up(system, said):
    return True
"""
JAVA = f"""
class StepDefinitions {{
    static int resets;
    char letter;
    Object said;

    void reset() {{
        letter = "{RESETS}".charAt(resets++);
        if (letter == 'f') throw new Usecast.RigFault("no power", 0);
    }}

    Object listen(double seconds) {{
        Object next = said;
        said = null;
        return next;
    }}

    @Step("User: presses") void presses() {{
        if (letter == 'l') throw new Usecast.RigFault("no power", 0);
        said = "light";
    }}

    @Step("System: lights up") boolean lightsUp(Object said) {{ return true; }}
}}
"""
COUNTS = {"faults": 8, "tests": 3, "passed": 2}


def write(runner: Runner) -> Path:
    model = runner.folder.parent / "lamp.usage"
    model.write_text(MODEL)
    runner.write("generate", model, "--random", len(VERDICTS), "--seed", 1)
    runner.definitions.write_text(JAVA if runner.language == "java" else PYTHON)
    return runner.folder / "suite.jsonl"


def test_only_a_reset_is_tried_again_and_the_report_counts_the_faults(runner: Runner) -> None:
    suite = write(runner)
    assert [verdict for _, verdict in sorted(runner.verdicts().items())] == VERDICTS
    done = run(USECAST, "assess", suite, runner.folder.parent / "reports", "--json", check=False)
    assert json.loads(done.stdout)["rig_faults"] == COUNTS


def test_the_generated_adapter_passes_a_rig_fault_on(tmp_path: Path) -> None:
    runner = Runner("pytest", tmp_path / "tests")
    suite, results = write(runner), tmp_path / "results.jsonl"
    options = ["--adapter", f"{sys.executable} adapter.py", "--keep-going", "--json", "-o", results]
    done = run(USECAST, "run", suite, *options, check=False, cwd=runner.folder)
    assert [json.loads(line)["verdict"] for line in results.read_text().splitlines()[1:]] == VERDICTS
    assert json.loads(done.stdout)["rig_faults"] == COUNTS
