#!/usr/bin/env python3
"""What `run` adds to a bare request-and-reply loop with the same adapter, and how `assess` scales.

python benches/certify.py target/release/usecast
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import measure

ROOT = Path(__file__).parent.parent
TESTS = "5000"


def bare_loop(adapter: list[str], requests: list[bytes]) -> float:
    """Send each request and wait for its answer, and do nothing else."""
    started = time.perf_counter()
    with subprocess.Popen(adapter, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        send, receive = process.stdin.fileno(), process.stdout.fileno()
        for request in requests:
            os.write(send, request)
            os.read(receive, 65536)
    return time.perf_counter() - started


def running(binary: str, folder: Path, name: str, example: str) -> None:
    model, tests = str(ROOT / f"models/{name}.usage"), folder / name
    shutil.copytree(ROOT / "examples" / example, tests)
    measure([binary, "generate", model, "--random", "1", "--format", "pytest", "-o", str(tests)], 1)
    adapter = [sys.executable, str(tests / "adapter.py")]
    run = [binary, "run", model, "--random", TESTS, "--seed", "1", "--overwrite", "-o", str(folder / "results.jsonl")]
    measure([*run, "--adapter", f"tee {shlex.quote(str(folder / 'requests'))} | {shlex.join(adapter)}"], 1)
    requests = (folder / "requests").read_bytes().splitlines(keepends=True)
    bare = sorted(bare_loop(adapter, requests) for _ in range(3))[1]
    whole = measure([*run, "--adapter", shlex.join(adapter)]).seconds
    print(f"{name}: {len(requests):,} requests, bare {bare:.2f} s, run {whole:.2f} s, {whole / bare:.2f} times as long")


def assessing(binary: str, folder: Path, tests: int) -> float:
    suite, report = folder / "suite.jsonl", folder / "junit.xml"
    measure([binary, "generate", str(ROOT / "models/atm.usage"), "--random", str(tests), "-o", str(suite)], 1)
    with suite.open() as lines, report.open("w") as xml:
        tag = json.loads(lines.readline())["tag"]
        xml.write("<testsuite>")
        xml.writelines(f'<testcase name="test_use[T{number + 1:06}-{tag}]"/>\n' for number in range(tests))
        xml.write("</testsuite>")
    done = measure([binary, "assess", str(suite), str(report), "--json"])
    assert json.loads(done.output)["verdicts"]["pass"] == tests
    print(f"assess, {tests:,} results: {done.seconds:.2f} s, {done.megabytes:.0f} MB")
    return done.seconds


def main() -> None:
    binary = sys.argv[1]
    os.environ["PUMP_SEED"] = "1"
    with tempfile.TemporaryDirectory() as name:
        running(binary, Path(name), "atm", "atm/python")
        running(binary, Path(name), "pump", "pump")
        few, many = (assessing(binary, Path(name), tests) for tests in (100_000, 1_000_000))
        print(f"ten times the results take {many / few:.1f} times as long")


if __name__ == "__main__":
    main()
