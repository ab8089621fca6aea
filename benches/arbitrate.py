"""Shows that `arbitrate` streams: its peak memory for ten million records against that for a hundred thousand.

Usage: python3 benches/arbitrate.py BINARY [RECORDS]. The files, up to 2.5 GB, go to the temporary folder.
Every 25th execution fails, and the duration grows with the records so that the users keep their pace.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter

# A user starts a round each two seconds.
USERS, CYCLE, START = 1000, 2000, 1_800_000_000_000
MODEL = """model Bench
actor User
use case Ask
  User: asks
  System: answers
end
workload Ask
  users 1000
  duration {seconds}s
  think time 1500ms
  dependability 95%
  average 0s..1s
  percentage 90% 0s..950ms
end
"""


def executions(total: int) -> Iterator[tuple[int, int, int, int, bool]]:
    """Each one's user, round, start and milliseconds, and whether it passed."""
    for n in range(total):
        yield n % USERS, n // USERS, START + n * CYCLE // USERS, (n + n // USERS) * 7919 % 1000, n % 25 > 0


def records(total: int, digest: str) -> Iterator[str]:
    head = '{"usecast":"%s","workload":"Ask","user":%d,"at":%d,'
    for user in range(USERS):
        yield head % ("start", user, START) + f'"digest":"{digest}","seed":"1","scale":"1","time_scale":"1"}}\n'
    for user, number, at, ms, passed in executions(total):
        steps = f'[{{"step":"Ask: User: asks","ms":{ms}}},{{"step":"Ask: System: answers","ms":{ms}}}]'
        outcome = f'"round":{number},"ms":{ms},"verdict":"{"pass" if passed else "fail"}","steps":{steps}}}\n'
        yield head % ("execution", user, at) + outcome
    for user in range(USERS):
        yield head % ("end", user, START + (total + user) * CYCLE // USERS) + f'"round":{total // USERS}}}\n'


def jtl(total: int, _: str) -> Iterator[str]:
    yield "timeStamp,elapsed,label,threadName,success,grpThreads\n"
    for user, _round, at, ms, passed in executions(total):
        yield f"{at},{ms},Ask,Ask 1-{user},{'true' if passed else 'false'},{USERS}\n"


def measure(binary: str, folder: Path, lines: Iterator[str], total: int) -> tuple[float, float]:
    """The seconds, and the peak memory in MB."""
    (folder / "model.usage").write_text(MODEL.format(seconds=total * CYCLE // USERS // 1000))
    with (folder / "results").open("w") as results:
        results.writelines(lines)
    began = perf_counter()
    command = ["/usr/bin/time", "-f", "%M", binary, "arbitrate", "model.usage", "results", "--json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    seconds = perf_counter() - began
    [workload] = json.loads(done.stdout)["workloads"]
    if (workload["executions"], workload["failed"]) != (total, total // 25):
        sys.exit(f"the counts are wrong: {workload}")
    return seconds, int(done.stderr.split()[-1]) / 1024


def main() -> None:
    binary, large = str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if len(sys.argv) > 2 else 10_000_000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model.usage").write_text(MODEL.format(seconds=1))
        load = [binary, "load", "model.usage", "--format", "k6", "-o", "script"]
        subprocess.run(load, cwd=folder, capture_output=True, check=True)
        [digest] = re.findall(r'digest\\":\\"(\w+)', (folder / "script/load.js").read_text())
        formats: list[Callable[[int, str], Iterator[str]]] = [records, jtl]
        for write in formats:
            _, small = measure(binary, folder, write(100_000, digest), 100_000)
            seconds, peak = measure(binary, folder, write(large, digest), large)
            print(
                f"{write.__name__}: {large:,} in {seconds:.1f} s and {peak:.1f} MB, {peak / small:.2f} times 100,000's"
            )


if __name__ == "__main__":
    main()
