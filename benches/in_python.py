"""The Python package against the command, and its pytest plugin against bare pytest. This Python must have both."""

import json
import sys
from pathlib import Path

from inputs import Inputs
from measure import Measured, Unmeasured, measure, median

ANALYZE = """
import json, sys, time, usecast
started = time.perf_counter()
answer = usecast.analyze(sys.argv[1]).as_dict()
print(json.dumps([time.perf_counter() - started, answer]))
"""
ECHO = "actor User\nsession\nrepeat\nUser: says {n = 1}\nSystem: repeats {n = 1}\nmaybe 20%\nbreak\nend\nend\nend"
STEPS = """
import pytest
from usecast import step

@pytest.fixture
def said_by(): return []

{kind} listen(said_by): return said_by.pop() if said_by else None

@step("User: says {{n}}")
{kind} says(said_by, n): said_by.append(n)

@step("System: repeats {{n}}")
def repeats(said): return {{"n": said}}
"""
BARE = """
import pytest

@pytest.fixture
def said_by(): return []

@pytest.mark.parametrize("number", range({tests}))
def test_nothing(said_by, number): pass
"""
TESTS = 2000


def python(files: Inputs, *arguments: object) -> Measured:
    run = measure([sys.executable, *map(str, arguments)], files.folder, files.timeout)
    if not run.output:
        raise Unmeasured("this Python needs usecast and pytest")
    return run


def analyze_over_command(files: Inputs, model: Path, with_start: bool) -> tuple[str, float]:
    """The command's time is that of its whole process. Python's start and import count only `with_start`."""

    def called() -> Measured:
        run = python(files, "-c", ANALYZE, model)
        return run if with_start else run._replace(seconds=json.loads(run.output)[0])

    command, call = median(lambda: files.usecast("analyze", model, "--json"), budget=10), median(called, budget=10)
    if json.loads(call.output)[1] != json.loads(command.output):
        raise Unmeasured("the answers differ")
    return f"{call.seconds:.3g} s over {command.seconds:.3g} s", call.seconds / command.seconds


def milliseconds_a_step(files: Inputs, kind: str) -> tuple[str, float]:
    """Bare pytest runs as many tests with the same fixture, which do nothing. All else is laid to the plugin."""
    model = files.written("echo.usage", lambda: [ECHO])
    (files.folder / "echo_steps.py").write_text(STEPS.format(kind=kind))
    (files.folder / "test_bare.py").write_text(BARE.format(tests=TESTS))

    def pytest(*arguments: object) -> Measured:
        run = python(files, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments)
        if f"{TESTS} passed" not in run.output:
            raise Unmeasured("not every test passed")
        return run

    options = ["echo_steps.py", f"--usecast={model}", "--usecast-random", TESTS, "--usecast-seed", 1]
    bare, ours = median(lambda: pytest("test_bare.py"), budget=10), median(lambda: pytest(*options), budget=10)
    _, *records = (files.folder / "usecast-results/echo.jsonl").read_text().splitlines()
    steps = sum(len(json.loads(record)["steps"]) for record in records)
    sides = f"{ours.seconds:.3g} s less {bare.seconds:.3g} s, for {steps:,} steps"
    return sides, (ours.seconds - bare.seconds) / steps * 1000
