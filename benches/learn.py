"""Times `usecast learn` on one and ten million events, and prints the ratio and the memory.

Usage: python3 benches/learn.py BINARY
The rows are in order of time, so the events of thousands of sessions are mixed, as in a real log.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ACTIVITIES = [f"page {number}" for number in range(30)]
OPEN_SESSIONS = 5_000
MEAN_LENGTH = 10


def write_log(path: Path, events: int) -> None:
    draw = random.Random(1).random
    cases, pages = list(range(OPEN_SESSIONS)), [0] * OPEN_SESSIONS
    with path.open("w") as out:
        out.write("session,activity,timestamp\n")
        for event in range(events):
            if event % 10 == 0:
                now = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(1_700_000_000 + event // 10))
            slot = int(draw() * OPEN_SESSIONS)
            out.write(f"s{cases[slot]:09},{ACTIVITIES[pages[slot]]},{now}.{event % 10}Z\n")
            pages[slot] = (pages[slot] * 7 + int(draw() * draw() * 6)) % len(ACTIVITIES)
            if draw() < 1 / MEAN_LENGTH:
                cases[slot], pages[slot] = OPEN_SESSIONS + event, 0


def measure(*command: str | Path) -> tuple[float, float]:
    """The least seconds of three runs, and the peak memory in MB."""
    runs = []
    for _ in range(3):
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("usecast failed")
        runs.append((time.perf_counter() - started, usage.ru_maxrss / 1000))
    return min(seconds for seconds, _ in runs), max(memory for _, memory in runs)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large, model = (Path(folder, name) for name in ("small.csv", "large.csv", "first.usage"))
        write_log(small, 1_000_000)
        write_log(large, 10_000_000)
        jobs: dict[str, list[str | Path]] = {"a first model": ["--overwrite", "-o", model], "its weights": [model]}
        for job, arguments in jobs.items():
            (one, _), (ten, memory) = (measure(sys.argv[1], "learn", *arguments, log) for log in (small, large))
            print(f"{job}: {one:.2f} s and {ten:.2f} s, ratio {ten / one:.1f}; {memory:.0f} MB for ten million")


if __name__ == "__main__":
    main()
