"""Shows how the time of `trace` grows with the number of tests. Usage: python benches/trace.py BINARY"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import measure

MODEL = str(Path(__file__).parent.parent / "models/library.usage")


def seconds(binary: str, tests: int, folder: Path) -> float:
    """Trace so many passing tests into a page."""
    suite, results, page = folder / "suite.jsonl", folder / "junit.xml", folder / "trace.html"
    generate = [binary, "generate", MODEL, "--random", str(tests), "--seed", "1", "-o", str(suite)]
    subprocess.run(generate, check=True, stderr=subprocess.DEVNULL)
    with suite.open() as lines:
        tag = json.loads(next(lines))["tag"]
    cases = (f'<testcase classname="uses" name="test[T{number:06}-{tag}]"/>' for number in range(1, tests + 1))
    results.write_text(f"<testsuite>{''.join(cases)}</testsuite>")
    found = measure([binary, "trace", MODEL, str(suite), str(results), "-o", str(page)])
    size = page.stat().st_size / 1e6
    print(f"{tests:>7,} tests: {found.seconds:.2f} s, {found.megabytes:.0f} MB of memory, a page of {size:.1f} MB")
    return found.seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        few, many = (seconds(sys.argv[1], tests, Path(name)) for tests in (10_000, 100_000))
    print(f"ten times the tests take {many / few:.1f} times as long")
