"""An adapter with no step definitions, so that `run` judges the puppet's answers as they are."""

import json
import sys

from puppet import Data, PlayedAlready, Puppet


def observe(puppet: Puppet, expected: list[Data], lanes: list[int | None]) -> Data | None:
    seconds = max((max(step.get("within", 0), step.get("eventually", 0)) or 5 for step in expected), default=0)
    for lane in lanes:
        if said := puppet.listen(seconds, lane):
            return {"text": said["says"], "args": said.get("values", {}), "lane": lane}
    return None


for request in map(json.loads, sys.stdin):
    answer: Data = {"ok": True}
    if request["op"] == "reset":
        puppet = Puppet()
    elif request["op"] == "observe":
        lanes = request.get("lanes", [0]) if puppet.has_clients() else [None]
        if request.get("again"):
            puppet.ask_again(lanes[0])
        answer = {"observed": observe(puppet, request["expected"], lanes)}
    else:
        step = request["step"]
        values = {arg["name"]: arg["value"] for arg in step["args"]}
        try:
            puppet.stimulate(step["use_case"], step["text"], values, step.get("lane", 0), step.get("takes", 0))
        except AssertionError:
            answer = {"ok": False, "verdict": "fail"}
        except PlayedAlready:
            answer = {"ok": False, "verdict": "inconclusive"}
    print(json.dumps(answer), flush=True)
