"""Times a whole process, and reads its peak memory."""

import os
import subprocess
import tempfile
import time
from typing import NamedTuple


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def measure(command: list[str], runs: int = 3, statuses: tuple[int, ...] = (0,)) -> Measured:
    """Give the median of some runs, by time."""
    found = []
    for _ in range(runs):
        with tempfile.TemporaryFile("w+") as output:
            started = time.perf_counter()
            process = subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in statuses:
                raise subprocess.CalledProcessError(process.returncode, command)
            output.seek(0)
            found.append(Measured(seconds, usage.ru_maxrss / 1024, output.read()))
    return sorted(found)[runs // 2]
