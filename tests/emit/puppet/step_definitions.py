"""A system that says whatever a test makes it say, and definitions that slip on request."""

from collections import deque
from decimal import Decimal

from usecast_runtime import step

REPORTS = {
    "one": {"n": 1},
    "decimal": {"n": Decimal("1.0")},
    "nearly": {"n": Decimal("1.00000000000000000001")},
    "two": {"n": 2},
    "forgotten": None,
}


def reset():
    print("a system may print")
    return deque()


def listen(queue, seconds):
    return queue.popleft() if queue else None


@step("Play: Rig: makes it say {script}")
def makes_it_say(queue, script):
    assert script != "assertion"
    if script == "exception":
        raise OSError("unplugged")
    queue.extend(script.split())


@step("#shows")
def shows(queue, said):
    return REPORTS.get(said, False)


@step("Play: System: is busy")
def is_busy(queue, said):
    return said == "busy"


@step("unasked: System: beeps")
def beeps(queue, said):
    return said == "beep"
