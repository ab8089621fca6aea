"""Models of the shapes that real systems have, at any size. `python benches/shapes.py SHAPE N` prints one."""

import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

TWINS = Path(__file__).with_name("twins")


def wizard(n: int) -> Iterator[str]:
    """Optional steps in a loop. Each occurs with chance 2/3: half of each round, and a further round half the time."""
    yield from ["use case Fill in", "repeat", "User: opens the form"]
    for i in range(n):
        yield from ["maybe 50%", f"User: fills field {i}", f"System: checks field {i}", "end"]
    yield from ["maybe 50%", "break", "end", "end", "end"]


def flags(n: int) -> Iterator[str]:
    """Settings that are toggled one at a time. A use has 9 toggles on average, so each flag has 9/n."""
    yield from (f"data on{i}: bool = false" for i in range(n))
    yield from ["use case Configure", "repeat", "either 10%", "break"]
    for i in range(n):
        yield from [
            "or",
            f"User: toggles option {i}",
            f"set on{i} = not on{i}",
            f"if on{i}",
            f"System: enables option {i}",
            "else",
            f"System: disables option {i}",
            "end",
        ]
    yield from ["end", "end", "end"]


def menu(n: int) -> Iterator[str]:
    """Many use cases behind one menu. Each occurs with chance 9/(n + 9)."""
    for i in range(n):
        yield from [f"use case Task {i}", f"User: starts task {i}", f"System: finishes task {i}", "end"]
    yield from ["session", "repeat", "either 10%", "break"]
    for i in range(n):
        yield from ["or", f"do Task {i}"]
    yield from ["end", "end", "end"]


def layers(n: int) -> Iterator[str]:
    """Use cases that include the next one from two places. A use has exactly n + 1 steps."""
    for i in range(n):
        yield from [
            f"use case Level {i}",
            "either",
            f"User: goes left at {i}",
            f"do Level {i + 1}",
            "or",
            f"User: goes right at {i}",
            f"do Level {i + 1}",
            "end",
            "end",
        ]
    yield from [f"use case Level {n}", "System: arrives", "end", "session", "do Level 0", "end"]


def echoes(n: int) -> Iterator[str]:
    """Fields that are stored and shown again, and decide nothing. The mean length is 18 whatever n is."""
    yield from (f"data field{i}: 0..4 = 0" for i in range(n))
    yield from ["use case Edit", "repeat", "either 10%", "break"]
    for i in range(n):
        yield from [
            "or",
            f"User: enters {{field{i} from 0..4}}",
            "System: shows " + " ".join(f"{{field{k}}}" for k in range(n)),
        ]
    yield from ["end", "end", "end"]


def counters(n: int) -> Iterator[str]:
    """Counters that all bear on one decision, with 10^n combinations. The mean length is 20 whatever n is."""
    yield from (f"data level{i}: 0..9 = {i % 10}" for i in range(n))
    yield from ["use case Mix", "repeat", "either"]
    for i in range(n):
        yield from ["or"] * (i > 0) + [f"User: turns knob {i}", f"set level{i} = (level{i} + 1) mod 10"]
    total = " + ".join(f"level{i} * level{(i + 1) % n}" for i in range(n))
    yield from [
        "end",
        f"if {total} > {20 * n}",
        "System: warns",
        "else",
        "System: accepts",
        "end",
        "maybe 10%",
        "break",
        "end",
        "end",
        "end",
    ]


def objects(n: int, carried: bool = True) -> Iterator[str]:
    """Up to n objects of two booleans. They make C(n + 4, 4) multisets, and a use has 9 rounds of two steps."""
    yield from [f"class Thing: up to {n}", "a: bool = false", "b: bool = false"]
    yield from ["title: text", "number: number"] if carried else []
    yield from ["end", "pool Title", 'fresh: unique("thing-")', "end", "use case Keep", "repeat", "either 10%", "break"]
    yield from [f"or when count(x in Thing) < {n}", "User: adds {title from Title}", "new Thing as made"]
    if carried:
        yield from ["set made.title = value(title)", "System: numbers it {number into made.number}"]
    else:
        yield "System: numbers it {number = ?}"
    answer = "System: lists {all = list(x.title for x in Thing)}" if carried else "System: lists {all = ?}"
    for flag in "ab":
        yield f"or when count(x in Thing where not x.{flag}) > 0"
        yield from [f"User: sets {flag} of {{it from Thing where not it.{flag}}}", f"set it.{flag} = true", answer]
    yield from ["or when count(x in Thing) > 0", "User: drops {it from Thing}", "delete it", answer]
    yield from ["end", "end", "end"]


def shop(n: int) -> Iterator[str]:
    return twin("shop", n)


def grid(n: int) -> Iterator[str]:
    return twin("grid", n)


def twin(name: str, n: int) -> Iterator[str]:
    """One of the models that have a twin for Storm."""
    text = re.sub(r"param N = \d+", f"param N = {n}", (TWINS / f"{name}.usage").read_text())
    return (line for line in text.splitlines() if line != "actor User")


class Shape(NamedTuple):
    lines: Callable[[int], Iterator[str]]
    # The second has about ten times the lines or, where the lines stay few, ten times the states.
    sizes: tuple[int, int]
    # What a use is, as a workload names it.
    whole: str
    mean_length: Callable[[int], float] | None

    def text(self, n: int) -> str:
        return "\n".join([*self.lines(n), "actor User", ""])


SHAPES = {
    "wizard": Shape(wizard, (28, 280), "Fill in", lambda n: 2 * (n + 1)),
    "flags": Shape(flags, (8, 11), "Configure", lambda _: 18),
    "menu": Shape(menu, (100, 1000), "session", lambda _: 18),
    "layers": Shape(layers, (15, 150), "session", lambda n: n + 1),
    "echoes": Shape(echoes, (3, 30), "Edit", lambda _: 18),
    "counters": Shape(counters, (4, 40), "Mix", lambda _: 20),
    "objects": Shape(objects, (8, 16), "Keep", lambda _: 18),
    "shop": Shape(shop, (27, 86), "session", None),
    "grid": Shape(grid, (10, 23), "session", None),
}

if __name__ == "__main__":
    print(SHAPES[sys.argv[1]].text(int(sys.argv[2])), end="")
