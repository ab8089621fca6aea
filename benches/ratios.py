"""Ratios between two pieces of work that run in turn, each with the figure that it should reach."""

import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from clients import Editor
from in_python import analyze_over_command, milliseconds_a_step
from inputs import MODELS, Inputs
from jobs import ADAPTER, ATM, live
from measure import Measured, Unmeasured, measure, median
from shapes import TWINS, objects

PAGES = ["Home", "Search", "Product", "Cart", "Payment"]


class Ratio(NamedTuple):
    name: str
    # Gives the two sides in words, and the figure.
    work: Callable[[], tuple[str, float]]
    at_least: float | None = None
    at_most: float | None = None


def over(first: Measured, second: Measured) -> tuple[str, float]:
    sides = (f"{side.seconds:.3g} s, {side.megabytes:.0f} MB" for side in (first, second))
    return " over ".join(sides), first.seconds / second.seconds


class Ratios:
    def __init__(self, files: Inputs) -> None:
        self.files = files
        self.storm = cache(self.run_storm)

    def timed(self, *arguments: object) -> Measured:
        return median(lambda: self.files.fresh(self.files.usecast, *arguments), budget=10)

    def analyze(self, twin: str, size: int, *options: str) -> Measured:
        return self.timed("analyze", TWINS / f"{twin}.usage", "--set", f"N={size}", "--json", *options)

    def generate(self, model: Path, tests: int, form: str = "jsonl") -> Measured:
        return self.timed("generate", model, "--random", tests, "--seed", 1, "--format", form, "-o", "out")

    def run_storm(self, twin: str, size: int) -> Measured:
        """Its time leaves out starting Python, and ours is that of the whole process."""
        command = [sys.executable, "-B", str(TWINS.with_name("storm.py")), twin, str(size)]
        run = measure(command, self.files.folder, self.files.timeout)
        if not run.output:
            raise Unmeasured("Storm gave no answer; this Python needs stormpy")
        return run._replace(seconds=json.loads(run.output)["seconds"])

    def storm_over_analyze(self, twin: str, size: int, *options: str) -> tuple[str, float]:
        theirs, ours = self.storm(twin, size), self.analyze(twin, size, *options)
        if not math.isclose(json.loads(theirs.output)["mean"], json.loads(ours.output)["length"]["mean"], rel_tol=1e-4):
            raise Unmeasured("the mean lengths differ")
        return over(theirs, ours)

    def states_of_objects(self, n: int, carried: bool) -> int:
        model = self.files.written(f"objects-{n}-{carried}.usage", lambda: [*objects(n, carried), "actor User"])
        return int(json.loads(self.timed("analyze", model, "--json").output)["chain"]["states"])

    def growth_in_objects(self) -> tuple[str, float]:
        """Two booleans make four kinds of object, so the states should grow no faster than the fourth power."""
        states = {n: self.states_of_objects(n, carried=True) for n in (2, 4, 8, 16)}
        return ", ".join(f"{count:,} for {n}" for n, count in states.items()), math.log2(states[16] / states[8])

    def carried_over_plain(self) -> tuple[str, float]:
        carried, plain = (self.states_of_objects(16, carried) for carried in (True, False))
        return f"{carried:,} over {plain:,}", carried / plain

    def steps_a_second(self) -> tuple[str, float]:
        """Five pages that all lead to one another. Going to a page and seeing it are a step each."""
        choice = "\nor\n".join(f"User: opens{page}\nSystem: shows{page}" for page in PAGES)
        flow = f"actor User\nsession\nrepeat\neither\n{choice}\nend\nmaybe 10%\nbreak\nend\nend\nend"
        ours = self.generate(self.files.written("pages.usage", lambda: [flow]), 500_000)
        with (self.files.folder / "out").open("rb") as suite:
            suite.seek(-4000, os.SEEK_END)
            steps = json.loads(suite.read().splitlines()[-1])["steps"]
        return f"{steps:,} in {ours.seconds:.3g} s, {ours.megabytes:.0f} MB", steps / ours.seconds / 1e6

    def steps_over_graphwalker(self, jar: Path) -> tuple[str, float]:
        graph = self.files.graph("pages", PAGES, lambda _: range(len(PAGES)))
        command = ["java", "-jar", str(jar), "offline", "-d", "1", "-m", str(graph), "random(length(500000))"]
        theirs = measure(command, self.files.folder, self.files.timeout)
        if not theirs.output:
            raise Unmeasured("GraphWalker wrote no step")
        ours, its = self.steps_a_second()[1] * 1e6, theirs.output.count("\n") / theirs.seconds
        return f"{ours:,.0f} over {its:,.0f} a second", ours / its

    def occurrence_over_none(self) -> tuple[str, float]:
        model = self.files.model("flags", 12)
        return over(self.timed("analyze", model, "--json"), self.timed("analyze", model, "--json", "--no-occurrence"))

    def report_over_analyze(self) -> tuple[str, float]:
        return over(self.timed("report", self.files.model("shop", 270), "-o", "out"), self.analyze("shop", 270))

    def format_over_jsonl(self, form: str) -> tuple[str, float]:
        return over(self.generate(ATM, 100_000, form), self.generate(ATM, 100_000))

    def assess_over_generate(self) -> tuple[str, float]:
        tests = 1_000_000
        generated = self.generate(ATM, tests)
        suite = (self.files.folder / "out").rename(self.files.folder / "million.jsonl")
        assessed = self.timed("assess", suite, self.files.junit(suite, tests), "--json")
        suite.unlink()
        if json.loads(assessed.output)["verdicts"]["pass"] != tests:
            raise Unmeasured("the count of passes is wrong")
        return over(assessed, generated)

    def run_over_bare_loop(self) -> tuple[str, float]:
        """The bare loop sends the adapter the same requests, waits for each answer, and does nothing else."""
        self.files.fresh(self.files.usecast, "run", *live(ATM, 3000, f"tee requests | {shlex.join(ADAPTER)}"))
        requests = (self.files.folder / "requests").read_bytes().splitlines(keepends=True)

        def bare() -> Measured:
            started = time.perf_counter()
            with subprocess.Popen(ADAPTER, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:
                assert adapter.stdin and adapter.stdout
                for request in requests:
                    adapter.stdin.write(request)
                    adapter.stdin.flush()
                    adapter.stdout.readline()
            return Measured(time.perf_counter() - started, 0, "")

        whole, loop = self.timed("run", *live(ATM, 3000)).seconds, median(bare, budget=10).seconds
        return f"{whole:.3g} s over {loop:.3g} s", whole / loop

    def edit_over_analyze(self) -> tuple[str, float]:
        """A weight of the bookstore is dragged, and its new figures are fetched. The edits are never saved."""
        model, page, rounds = MODELS / "bookstore.usage", "flow 3", []

        def drag(server: subprocess.Popen[bytes]) -> None:
            editor = Editor(server)
            view = editor.ask(ask="view", page=page)
            at = next(row["at"] for row in view["model"]["page"]["rows"] if row.get("handle"))
            for value in range(1, 51):
                started = time.perf_counter()
                edit = {"op": "drag", "at": at, "value": value}
                view = editor.ask(ask="edit", page=page, revision=view["revision"], edit=edit)
                if view.get("refused"):
                    raise Unmeasured("the edit was refused")
                editor.figures(page)
                rounds.append(time.perf_counter() - started)

        measure([self.files.binary, "edit", str(model)], self.files.folder, self.files.timeout, drag)
        edit = statistics.median(rounds)
        analyze = statistics.median(self.files.usecast("analyze", model).seconds for _ in rounds)
        return f"{edit * 1000:.1f} ms over {analyze * 1000:.1f} ms", edit / analyze

    def largest_chain(self, size: int) -> tuple[str, float]:
        options = ["--json", "--no-occurrence", "--max-states", 1_000_000_000]
        run = self.files.usecast("analyze", self.files.model("shop", size), *options)
        found = json.loads(run.output)
        if "estimated" in found:
            raise Unmeasured("its figures were estimated")
        return f"{run.seconds:.3g} s, {run.megabytes:.0f} MB", found["chain"]["states"] / 1e6

    def of_python(self) -> Iterator[Ratio]:
        def analyze(with_start: bool) -> tuple[str, float]:
            return analyze_over_command(self.files, self.files.model("shop", 270), with_start)

        yield Ratio("Python's analyze over the command, shop 270", partial(analyze, False), at_most=1.1)
        yield Ratio("Python's analyze with its start, over the command", partial(analyze, True))
        for name, kind in (("step", "def"), ("async step", "async def")):
            work = partial(milliseconds_a_step, self.files, kind)
            yield Ratio(f"Milliseconds that the Python plugin adds to pytest, each {name}", work, at_most=1)

    def all(self, storm: bool, graphwalker: Path | None, largest: int | None) -> Iterator[Ratio]:
        if storm:
            for twin, size, alone, with_occurrence in (("shop", 270, 30, 15), ("grid", 45, 70, 50)):
                name, work = f"Storm over analyze, {twin} {size}", partial(self.storm_over_analyze, twin, size)
                yield Ratio(f"{name}, without occurrence", partial(work, "--no-occurrence"), at_least=alone)
                yield Ratio(f"{name}, with occurrence", work, at_least=with_occurrence)
            yield Ratio("Storm over analyze, stiff 31", partial(self.storm_over_analyze, "stiff", 31))
        if graphwalker:
            yield Ratio("Steps written, over GraphWalker", partial(self.steps_over_graphwalker, graphwalker), 150)
        yield Ratio("Millions of steps written a second", self.steps_a_second)
        yield Ratio("analyze flags 12, with occurrence over without", self.occurrence_over_none, at_most=4)
        yield Ratio("report over analyze, shop 270", self.report_over_analyze, at_most=1.5)
        for form in ("text", "csv", "plantuml"):
            yield Ratio(f"{form} over jsonl, 100,000 tests", partial(self.format_over_jsonl, form), at_most=1.5)
        yield Ratio("assess over generate, a million tests", self.assess_over_generate, at_most=1)
        yield Ratio("Degree of growth in states, 8 to 16 objects", self.growth_in_objects, at_most=4)
        yield Ratio("States with carried values over without, 16 objects", self.carried_over_plain, at_most=1)
        yield Ratio("run over a bare loop", self.run_over_bare_loop)
        yield Ratio("An edit and its figures, over analyze", self.edit_over_analyze)
        if largest:
            yield Ratio(f"Millions of states solved, shop {largest}", partial(self.largest_chain, largest), 100)
