"""An adapter with no step definitions, so that `run` judges the puppet's answers as they are."""

import json
import sys

from puppet import Data, PlayedAlready, Puppet


def observe(puppet: Puppet, expected: list[Data]) -> Data | None:
    said = puppet.listen(max((step.get("within", 5) for step in expected), default=0))
    return said and {"text": said["says"], "args": said.get("values", {})}


for request in map(json.loads, sys.stdin):
    answer: Data = {"ok": True}
    if request["op"] == "reset":
        puppet = Puppet()
    elif request["op"] == "observe":
        answer = {"observed": observe(puppet, request["expected"])}
    else:
        try:
            puppet.stimulate(request["step"]["use_case"], request["step"]["text"])
        except PlayedAlready:
            answer = {"ok": False, "verdict": "inconclusive"}
    print(json.dumps(answer), flush=True)
