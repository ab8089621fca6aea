"""Interrupts, lanes and time in the scripts of both engines, against closed forms."""

import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from test_engines import HERE, K6, each_engine, embedded_plan, usecast

OFFICE = HERE / "formulas/office.usage"
ROUNDS = 1500
WRITES = "writes for {minutes}"


def play(folder: Path, engine: str, options: list[str]) -> Any:
    """Each round as its steps: the text, the lane, the time and the values."""
    plan = embedded_plan(folder, OFFICE, *options)
    usecast("load", OFFICE, "--format", engine, "-o", folder / engine, *options)
    (folder / engine / "rounds.json").write_text(json.dumps([plan, ROUNDS]))
    script, command = ("play.js", [*K6, "--log-format", "raw"]) if engine == "k6" else ("play.py", [sys.executable])
    shutil.copy(HERE / "formulas" / script, folder / engine)
    done = subprocess.run([*command, script], cwd=folder / engine, capture_output=True, text=True, check=False)
    _, found, rest = (done.stdout + done.stderr).partition("rounds: ")
    assert found, done.stderr
    return json.loads(rest.splitlines()[0])


def assert_mean(samples: list[float], expected: float) -> None:
    assert abs(statistics.fmean(samples) - expected) < 4 * statistics.stdev(samples) / len(samples) ** 0.5


@each_engine
@pytest.mark.parametrize("options", [[], ["--max-states", "1", "--uses", "100"]], ids=["chain", "formulas"])
def test_interrupts_and_lanes_come_with_their_chances(tmp_path: Path, engine: str, options: list[str]) -> None:
    rounds = play(tmp_path, engine, options)
    # A rate gives d/T interrupts before a stimulus that takes d. Each of those, and the stimulus, has 0.2/0.8 calls.
    means = {("fetches coffee", 1): 2 / 10, ("fetches coffee", 2): 5 / 10, ("answers the phone", 1): 1.2 / 4}
    for kind, mean in means.items():
        assert_mean([sum((text, lane) == kind for text, lane, *_ in steps) for steps in rounds], mean)

    orders = [[text for text, lane, *_ in steps if (text, lane) not in means] for steps in rounds]
    assert all(sorted(order) == ["closes it", "opens a book", WRITES] for order in orders)
    for place, chance in enumerate([1 / 2, 1 / 4, 1 / 4]):
        assert_mean([order[place] == WRITES for order in orders], chance)

    # These add up to days, so a script that waited for them would never end.
    for text, lane, takes, values in (step for steps in rounds for step in steps):
        assert takes == pytest.approx(values["minutes"] * 60 if text == WRITES else 300 * (text == "opens a book"))
        assert (text, lane) in means or lane == (1 if text == WRITES else 2)
