"""Times a whole process, and reads its peak memory."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# Talks to a server until it has done its job.
Client = Callable[[subprocess.Popen[bytes]], None]


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str


class Unmeasured(Exception):
    """Why a job has no time."""


class TimedOut(Unmeasured):
    pass


class Refused(Unmeasured):
    pass


def measure(command: list[str], folder: Path, timeout: float, client: Client | None = None) -> Measured:
    """Run a command once. Status 1 is a verdict, and no fault."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile() as peak:
        # A child of this process would report this process's peak, if that is higher.
        watched = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={peak.name}", *command]
        stdout = subprocess.PIPE if client else output
        started = time.perf_counter()
        with subprocess.Popen(
            watched, cwd=folder, stdin=subprocess.PIPE, stdout=stdout, stderr=errors, start_new_session=True
        ) as process:
            served = attend(process, timeout, client)
            seconds = (served or time.perf_counter()) - started
        errors.seek(0)
        said = errors.read().decode(errors="replace").splitlines()
        why = next((line for line in said if line.startswith("error")), f"status {process.returncode}")
        if seconds >= timeout:
            raise TimedOut(f"over {timeout:g} s")
        if process.returncode == 2:
            raise Refused(why)
        if not served and (client or process.returncode not in (0, 1)):
            raise Unmeasured(why)
        output.seek(0)
        return Measured(seconds, int(peak.read()) / 1024, output.read().decode())


def attend(process: subprocess.Popen[bytes], timeout: float, client: Client | None) -> float | None:
    """Wait for the end of a process, and leave none of its group behind. Tell when a client was served."""

    def send(number: signal.Signals) -> None:
        if process.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, number)

    timer = threading.Timer(timeout, send, [signal.SIGKILL])
    timer.start()
    served = None
    try:
        if client:
            # A server that has ended tells why by its status.
            with contextlib.suppress(EOFError, OSError):
                client(process)
                served = time.perf_counter()
            send(signal.SIGINT)
        process.wait()
    finally:
        timer.cancel()
        send(signal.SIGKILL)
    return served


def median(once: Callable[[], Measured], budget: float) -> Measured:
    """The median of three runs by time, or the first if that takes over `budget` seconds."""
    first = once()
    return first if first.seconds > budget else sorted([first, once(), once()])[1]
