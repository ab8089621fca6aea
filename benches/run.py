#!/usr/bin/env python3
"""Times every command on a small and a ten times larger input, names the worst gaps, and then prints the ratios.

Without --binary it builds the binary and benches/library.rs. It needs GNU time, and 2 GB in the temporary folder.
The status is 1 if a command has no job, crashes or gives a wrong answer. A slow one is only reported.
"""

import argparse
import itertools
import json
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from inputs import Inputs
from jobs import API, CLI, Job, all_jobs
from measure import Measured, Refused, TimedOut, Unmeasured, measure, median
from ratios import Ratio, Ratios
from shapes import SHAPES

# A shorter time says little of a command's growth.
NOTICEABLE = 0.1
# How far past ten times, or past the command line, a job may grow before it is a gap.
SLACK = 1.5


class Row(NamedTuple):
    job: Job
    way: str
    small: Measured | Unmeasured
    large: Measured | Unmeasured

    @property
    def name(self) -> str:
        return f"{self.job.name}, {self.job.input}" + ("" if self.way == CLI else f" ({self.way})")

    def is_fault(self) -> bool:
        """Only a shape may be past a command's limit."""
        excused = (TimedOut, Refused) if self.job.input in SHAPES else TimedOut
        return any(
            not isinstance(side, Measured) and not isinstance(side, excused) for side in (self.small, self.large)
        )


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("filter", nargs="?", default="", help="a regular expression for `job, input`, or for `ratio: name`")
    add("--binary", type=Path, help="a usecast that is built already")
    add("--library", type=Path, help="likewise for benches/library.rs; with --binary alone, the library is left out")
    add("--timeout", type=float, default=10, help="the seconds for each job (default 10); ratios get thirty times that")
    add("--storm", action="store_true", help="compare with Storm, through this Python's stormpy")
    add("--python", action="store_true", help="time this Python's usecast package, and its pytest plugin")
    add("--graphwalker", type=Path, metavar="JAR", help="compare with GraphWalker's command line")
    add("--largest", type=int, metavar="N", help="solve shop at this size; 2870 has 100 million states")
    add("--list", action="store_true", help="name the jobs, and time none")
    return parser.parse_args()


def build() -> tuple[Path, Path]:
    command = ["cargo", "build", "--release", "--bin", "usecast", "--bench", "library", "--message-format", "json"]
    messages = subprocess.run(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True).stdout
    built = {
        m["target"]["name"]: m["executable"] for m in map(json.loads, messages.splitlines()) if m.get("executable")
    }
    return Path(built["usecast"]), Path(built["library"])


def require_a_job_for_each_command(files: Inputs, jobs: list[Job]) -> None:
    listed = files.usecast("--help").output.split("Commands:")[1].split("Options:")[0]
    commands = set(re.findall(r"(?m)^  (\S+)", listed)) - {"help"}
    if differing := commands ^ {job.command for job in jobs}:
        sys.exit(f"the commands and the jobs of benches/jobs.py differ in: {', '.join(sorted(differing))}")


def time_job(files: Inputs, job: Job, size: int, way: str, library: Path | None) -> Measured | Unmeasured:
    def once() -> Measured:
        arguments = [job.command, *map(str, job.arguments(size))]
        if way != CLI:
            run = files.fresh(measure, [str(library), way, *arguments], files.folder, files.timeout)
            return run._replace(seconds=float(run.output))
        command = [files.binary, *arguments, *(["--json"] if job.check else [])]
        run = files.fresh(measure, command, files.folder, files.timeout, job.client(size) if job.client else None)
        if not job.is_right(size, run.output):
            raise Unmeasured("its answer is wrong")
        return run._replace(output="")

    try:
        return median(once, budget=NOTICEABLE / 2)
    except Unmeasured as why:
        return why


def rows_of(files: Inputs, job: Job, library: Path | None) -> Iterator[Row]:
    """What has timed out is not tried again on a larger input, or in another way."""
    timed_out: dict[int, TimedOut] = {}
    for way in job.ways if library else [CLI]:
        sides: list[Measured | Unmeasured] = []
        for size in job.sizes:
            known = next((why for smaller, why in timed_out.items() if smaller <= size), None)
            sides.append(side := known or time_job(files, job, size, way, library))
            if isinstance(side, TimedOut):
                timed_out[size] = side
        yield Row(job, way, *sides)


def print_row(*cells: str) -> None:
    widths = (21, 27, 8, 18, 18, 6, 6)
    print("|", " | ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=False)), "|", flush=True)


def show(row: Row) -> None:
    def cell(side: Measured | Unmeasured) -> str:
        if isinstance(side, Measured):
            return f"{side.seconds:.3f} s, {side.megabytes:.0f} MB"
        return str(side) if isinstance(side, TimedOut) else "refused" if isinstance(side, Refused) else "failed"

    job, way, small, large = row
    growth = ["", ""]
    if isinstance(small, Measured) and isinstance(large, Measured):
        growth = [f"{large.seconds / small.seconds:.1f}", f"{large.megabytes / small.megabytes:.1f}"]
    print_row(job.name, f"{job.input} {job.sizes[0]}, {job.sizes[1]}", way, cell(small), cell(large), *growth)


def gaps(rows: list[Row], timeout: float) -> Iterator[tuple[float, str]]:
    """Each gap, with the seconds that it costs. A fault comes before all else, and a refusal after."""
    on_cli = {row.job: row for row in rows if row.way == CLI}
    for row in rows:
        job, way, small, large = row
        base = on_cli[job].large
        if isinstance(small, Unmeasured) or isinstance(large, Unmeasured):
            why = small if isinstance(small, Unmeasured) else large
            if way == CLI or isinstance(base, Measured) or row.is_fault():
                cost = float("inf") if row.is_fault() else timeout if isinstance(why, TimedOut) else 0
                yield cost, f"{row.name}, at {job.sizes[why is not small]}: {why}"
        elif large.seconds < NOTICEABLE:
            continue
        elif way != CLI:
            # The public interface builds the whole chain, where a command may need none.
            if isinstance(base, Measured) and large.seconds > SLACK * base.seconds + (way == API) * NOTICEABLE:
                yield large.seconds - base.seconds, f"{row.name}: {large.seconds / base.seconds:.1f} times the command"
        elif large.seconds > 10 * SLACK * small.seconds:
            yield (
                large.seconds - 10 * small.seconds,
                f"{row.name}: time grows {large.seconds / small.seconds:.0f} times",
            )
        elif large.megabytes > 10 * SLACK * small.megabytes:
            yield large.seconds, f"{row.name}: memory grows {large.megabytes / small.megabytes:.0f} times"
        elif large.seconds > 10 * NOTICEABLE:
            yield large.seconds - 10 * NOTICEABLE, f"{row.name}: {large.seconds:.1f} s"


def time_jobs(files: Inputs, jobs: list[Job], library: Path | None) -> bool:
    """Print the table and the gaps, and tell whether there is no fault."""
    print_row("Job", "Input", "Through", "Small", "Large", "Time ×", "Peak ×")
    print_row(*["---"] * 7)
    rows = []
    for job in jobs:
        for row in rows_of(files, job, library):
            show(row)
            rows.append(row)
    found = sorted(gaps(rows, files.timeout), reverse=True)
    print("\nGaps, the worst first:" if found else "\nNo gaps.", *(f"- {gap}" for _, gap in found), "", sep="\n")
    return not any(row.is_fault() for row in rows)


def show_ratios(ratios: list[Ratio]) -> bool:
    """Tell whether each could be measured."""
    print("| Work | Measured | Figure | Reach |\n|---|---|---|---|")
    all_measured = True
    for name, work, at_least, at_most in ratios:
        try:
            sides, figure = work()
        except Unmeasured as why:
            print(f"| {name} | {why} | | |", flush=True)
            all_measured = False
            continue
        is_missed = figure < (at_least or 0) or figure > (at_most or figure)
        reach = f"{at_least or at_most or ''}{', missed' if is_missed else ''}"
        print(f"| {name} | {sides} | {figure:.3g} | {reach} |", flush=True)
    return all_measured


def main() -> None:
    given = options()
    # A job has a session of its own, and would outlive a plain end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    binary, library = (given.binary, given.library) if given.binary else build()
    with tempfile.TemporaryDirectory() as folder:
        files = Inputs(str(binary.resolve()), Path(folder), given.timeout)
        jobs = all_jobs(files)
        require_a_job_for_each_command(files, jobs)
        jobs = [job for job in jobs if re.search(given.filter, f"{job.name}, {job.input}")]
        comparisons = Ratios(Inputs(files.binary, files.folder, 30 * given.timeout))
        ratios = comparisons.all(given.storm, given.graphwalker and given.graphwalker.resolve(), given.largest)
        ratios = itertools.chain(ratios, comparisons.of_python() if given.python else [])
        chosen = [ratio for ratio in ratios if re.search(given.filter, f"ratio: {ratio.name}")]
        if not jobs and not chosen:
            sys.exit("the filter fits no job; --list names them")
        if given.list:
            print(
                *(f"{job.name}, {job.input}" for job in jobs), *(f"ratio: {ratio.name}" for ratio in chosen), sep="\n"
            )
            return
        is_sound = not jobs or time_jobs(files, jobs, library and library.resolve())
        if (chosen and not show_ratios(chosen)) or not is_sound:
            sys.exit(1)


if __name__ == "__main__":
    main()
