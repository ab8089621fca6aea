"""What the table in tests/conformance cannot show: an edited feature, and the very words of the adapter."""

import json
import sys

from conftest import AWKWARD, ROOT, Runner, read_suite, run


def say(script):
    args = [{"name": "script", "value": script}]
    return {"use_case": "Play", "actor": "Rig", "text": "makes it say {script}", "args": args}


def shows(n=1):
    step = {"use_case": "Play", "actor": "System", "text": "was reworded {n}", "id": "shows"}
    return step | {"args": [{"name": "n", "value": n}]}


BUSY = {"use_case": "Play", "actor": "System", "text": "is busy", "args": []}
UNDEFINED = BUSY | {"text": "has no definition"}


def write(runner):
    header, _ = read_suite(AWKWARD)
    header["steps"] = [say(""), shows(), BUSY, UNDEFINED]
    header["defaults"] = [{"action": "ignore", "text": "beeps"}]
    test = {"id": "T000001-abc123", "probability": 1, "log_probability": 0, "steps": [say("one"), shows()]}
    suite = runner.folder.parent / "suite.jsonl"
    suite.write_text("".join(json.dumps(line) + "\n" for line in [header, test, {"end": True, "tests": 1}]))
    runner.add(ROOT / "tests/emit/puppet")
    runner.write("emit", suite)


def test_an_edited_feature_does_not_pass(tmp_path):
    runner = Runner("behave", tmp_path / "tests")
    write(runner)
    feature = runner.folder / "suite.feature"
    feature.write_text(feature.read_text().replace("was reworded 1", "was reworded 7"))
    assert runner.verdicts() == {}
    assert "suite.feature was edited" in runner.done.stdout + runner.done.stderr


def test_the_adapter_reports_what_was_said(tmp_path):
    def observe(*expected):
        return {"op": "observe", "expected": expected, "optional": False}

    def stimulus(step):
        return {"op": "stimulus", "step": step}

    def observed(text, **args):
        return {"observed": {"text": text, "args": args}}

    ok = {"ok": True}
    dialogue = [
        ({"op": "reset", "test": "T000001-abc123"}, ok),
        (stimulus(say("two decimal nearly busy beep busy forgotten one")), ok),
        (observe(shows(1)), observed("was reworded {n}", n=2)),
        (observe(shows(1)), observed("was reworded {n}", n=1)),
        (observe(shows(1)), observed("was reworded {n}", n={"repr": "Decimal('1.00000000000000000001')"})),
        (observe(shows(), BUSY), observed("is busy")),
        (observe(), {"observed": {"text": "beeps", "unasked": True}}),
        (observe(shows()), observed("(unrecognised) 'busy'")),
        (observe(shows()), "error"),
        (observe(UNDEFINED), "error"),
        (observe(shows()), {"observed": None}),
        (stimulus(say("assertion")), "fail"),
        (stimulus(say("exception")), "error"),
    ]
    runner = Runner("pytest", tmp_path / "tests")
    write(runner)
    requests = "".join(json.dumps(request) + "\n" for request, _ in dialogue)
    done = run(sys.executable, runner.folder / "adapter.py", input=requests)
    answers = [answer.get("verdict", answer) for answer in map(json.loads, done.stdout.splitlines())]
    assert answers == [answer for _, answer in dialogue]
    assert "a system may print" in done.stderr
