"""An adapter with no step definitions, so that `run` judges the puppet's answers as they are."""

import json
import sys

from puppet import Data, PlayedAlready, Puppet


def observe(puppet: Puppet, expected: list[Data]) -> Data | None:
    said = puppet.listen(
        max((max(step.get("within", 0), step.get("eventually", 0)) or 5 for step in expected), default=0)
    )
    return said and {"text": said["says"], "args": said.get("values", {})}


for request in map(json.loads, sys.stdin):
    answer: Data = {"ok": True}
    if request["op"] == "reset":
        puppet = Puppet()
    elif request["op"] == "observe":
        if request.get("again"):
            puppet.ask_again()
        answer = {"observed": observe(puppet, request["expected"])}
    else:
        step = request["step"]
        try:
            puppet.stimulate(step["use_case"], step["text"], {arg["name"]: arg["value"] for arg in step["args"]})
        except AssertionError:
            answer = {"ok": False, "verdict": "fail"}
        except PlayedAlready:
            answer = {"ok": False, "verdict": "inconclusive"}
    print(json.dumps(answer), flush=True)
