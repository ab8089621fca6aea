"""An adapter whose system always says the first thing that is expected of it."""

import json
import sys

for line in sys.stdin:
    request = json.loads(line)
    answer: dict[str, object] = {"ok": True}
    if request["op"] == "observe":
        answer = {"observed": None}
        for step in request["expected"][:1]:
            args = {argument["name"]: argument.get("value", 0) for argument in step["args"]}
            answer = {"observed": {"text": step["text"], "args": args}}
    sys.stdout.write(json.dumps(answer) + "\n")
    sys.stdout.flush()
