"""`usecast run`: on the model and on a saved suite, through the generated adapters and through one of one's own."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from table import PUPPETS, Cases, Verdicts, prepare, read_lines, replace_once, run, usecast, with_severity

from runners import with_playwright

# The limit on chatter is compiled in, so it is scaled down from 30s to 1s by a clock that runs fast.
FAST_CLOCK = ["faketime", "-m", "-f", "+0 x30"]
# Tests of a model are drawn at random. With this many for each row, every row is drawn.
DRAWS = 15


def play(cases: Cases, folder: Path) -> Verdicts:
    return play_by_both_clocks(cases, folder, "model.usage", "adapter.py")


def play_in_playwright(cases: Cases, folder: Path) -> Verdicts:
    return play_by_both_clocks(cases, folder, "model.usage", "adapter.js")


def play_with_own_adapter(cases: Cases, folder: Path) -> Verdicts:
    return play_by_both_clocks(cases, folder, "model.usage", "own_adapter.py")


def play_saved_suite(cases: Cases, folder: Path) -> Verdicts:
    return play_by_both_clocks(cases, folder, "saved.jsonl", "own_adapter.py")


def play_by_both_clocks(cases: Cases, folder: Path, source: str, adapter: str) -> Verdicts:
    chatty = {name: case for name, case in cases.items() if any("repeats_for" in each for each in case["answers"])}
    others = {name: case for name, case in cases.items() if name not in chatty}
    verdicts = play_by_clock(chatty, folder / "chatty", source, adapter, FAST_CLOCK) if chatty else {}
    return verdicts | play_by_clock(others, folder / "others", source, adapter, [])


def play_by_clock(cases: Cases, folder: Path, source: str, adapter: str, clock: list[str]) -> Verdicts:
    shutil.copytree(PUPPETS / "python", folder)
    prepare(cases, folder)
    if adapter.endswith(".js"):
        with_playwright.write(folder)
        # The puppet must remember the rows that it has played.
        replace_once(folder / adapter, "TESTS_EACH = 500", "TESTS_EACH = Infinity")
    else:
        usecast("emit", "saved.jsonl", "--format", "pytest", "-o", folder, cwd=folder)
    sample = ["--random", DRAWS * len(cases), "--seed", 1] if source == "model.usage" else []
    # The puppet keeps the true time.
    command = shlex.join(["env", "-u", "LD_PRELOAD", "node" if adapter.endswith(".js") else sys.executable, adapter])
    options = ["--adapter", command, "--timeout", "1h", "--keep-going", "--no-shrink", "-o", "results.jsonl"]
    run(*clock, os.environ["USECAST"], "run", source, *sample, *options, cwd=folder, check=False)
    return read_results(folder)


def read_results(folder: Path) -> Verdicts:
    header, *results = read_lines(folder / "results.jsonl")
    verdicts: Verdicts = {}
    for result in results:
        first_step = result["steps"][0] if result.get("steps") else result["at"]
        # A puppet plays a row only the first time.
        verdict = with_severity(result["verdict"], result.get("severity"))
        verdicts.setdefault(header["suite"]["steps"][first_step]["use_case"], verdict)
    return verdicts
