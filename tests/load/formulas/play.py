"""Plays rounds against a system that says nothing, and prints what the definitions are told in each."""

import json
from functools import partial
from pathlib import Path
from random import Random
from types import SimpleNamespace

from usecast_runtime import current, step
from usecast_values import Values
from usecast_walker import Round

plan, count = json.loads(Path("rounds.json").read_text())
rounds: list[list[object]] = []


def note(text: str, _system: None, **values: object) -> None:
    rounds[-1].append([text, current.lane, current.takes, values])


for each in plan["steps"]:
    step(f"{each['actor']}: {each['text']}")(partial(note, each["text"]))
hooks = SimpleNamespace(reset=lambda: rounds.append([]), listen=lambda *_: None)
values = Values(plan, Random(1))
for _ in range(count):
    record = Round(plan, values, plan["workloads"][0]["start"]).play(hooks)
    assert record["verdict"] == "pass", record
print("rounds:", json.dumps(rounds))
