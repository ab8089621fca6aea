"""Every runner gives the same verdict for the same behaviour, and the adapter reports what was really said."""

import json
import sys

from conftest import AWKWARD, ROOT, Runner, read_suite, run


def say(script, **more):
    args = [{"name": "script", "value": script}]
    return {"use_case": "Play", "actor": "Rig", "text": "makes it say {script}", "args": args, **more}


def shows(n=1, **more):
    arg = {"wildcard": n} if n in ("?", "*") else {"value": n}
    step = {"use_case": "Play", "actor": "System", "text": "was reworded {n}", "id": "shows"}
    return step | {"args": [{"name": "n", **arg}], **more}


BUSY = {"use_case": "Play", "actor": "System", "text": "is busy", "args": []}
UNDEFINED = BUSY | {"text": "has no definition"}
CASES = {
    "the right value": ("pass", [say("one"), shows(1)]),
    "another type of number": ("pass", [say("decimal"), shows(1)]),
    "a float's rounding": ("pass", [say("sum"), shows(0.3)]),
    "a wrong fraction": ("fail", [say("sum"), shows(0.300001)]),
    "a wrong value": ("fail", [say("two"), shows(1)]),
    "true for 1": ("fail", [say("true"), shows(1)]),
    "1 for true": ("fail", [say("one"), shows(True)]),
    "text for 1": ("fail", [say("text"), shows(1)]),
    "null": ("pass", [say("null"), shows(None)]),
    "a value for null": ("fail", [say("one"), shows(None)]),
    "any value": ("pass", [say("two"), shows("?")]),
    "null for any value": ("fail", [say("null"), shows("?")]),
    "any value or none": ("pass", [say("two null nothing"), shows("*"), shows("*"), shows("*")]),
    "another step": ("fail", [say("busy"), shows()]),
    "silence": ("fail", [say(""), shows()]),
    "in time": ("pass", [say("one"), shows(within=60.0)]),
    "late": ("fail", [say("pause one"), shows(within=0.05)]),
    "unasked, before a stimulus": ("fail", [say("one"), say(""), shows()]),
    "unasked, at the end": ("fail", [say("one one"), shows()]),
    "ignored": ("pass", [say("beep one beep"), shows(), say("beep beep")]),
    "ignored, and no more": ("fail", [say("beep"), shows()]),
    "ignored without end": ("error", [say("drone"), shows()]),
    "ignored without end, where silence is due": ("error", [say("drone")]),
    "ignored past a timer": ("fail", [say("drone"), shows(within=0.05)]),
    "an inconclusive default": ("inconclusive", [say("restart"), shows()]),
    "an inconclusive default at the end": ("inconclusive", [say("restart")]),
    "scripted beside an alternative": ("pass", [say("one"), shows(alternatives=[BUSY])]),
    "an alternative": ("inconclusive", [say("busy"), shows(alternatives=[BUSY])]),
    "an alternative value": ("inconclusive", [say("two"), shows(1, alternatives=[shows(2)])]),
    "no alternative's value": ("fail", [say("two"), shows(1, alternatives=[shows(3)])]),
    "a late alternative": ("fail", [say("pause two"), shows(1, alternatives=[shows(2, within=0.05)])]),
    "an alternative to a stimulus": ("inconclusive", [say("busy"), say("", alternatives=[BUSY])]),
    "an alternative to the end": ("inconclusive", [say("busy")], BUSY),
    "rightly silent": ("inconclusive", [say(""), shows(optional=True)]),
    "an assertion": ("fail", [say("assertion")]),
    "an exception": ("error", [say("exception")]),
    "a forgotten return": ("error", [say("forgotten"), shows("*")]),
    "a missing argument": ("error", [say("nothing"), shows(None)]),
    "an unknown argument": ("error", [say("misspelt"), shows()]),
    "no definition": ("error", [say("one"), UNDEFINED]),
    "no steps": ("pass", []),
}


def play(runner):
    header, _ = read_suite(AWKWARD)
    header["steps"] = [say(""), shows(), BUSY, UNDEFINED]
    header["defaults"] = [{"action": "ignore", "text": "beeps"}, {"action": "inconclusive", "text": "restarts"}]
    tests = [
        {"id": f"T{number:06}-abc123", "probability": 1, "log_probability": 0, "steps": steps, "alternatives": closing}
        for number, (_, steps, *closing) in enumerate(CASES.values(), 1)
    ]
    suite = runner.folder.parent / "cases.jsonl"
    suite.write_text("".join(json.dumps(line) + "\n" for line in [header, *tests, {"end": True, "tests": len(tests)}]))
    runner.add(ROOT / "tests/emit/puppet" / runner.language)
    runner.write("emit", suite)
    # The limit on chatter is held against that of `run` elsewhere. Here it would only take time.
    judge = runner.folder / ("UsecastPlayer.java" if runner.language == "java" else "usecast_runtime.py")
    judge.write_text(judge.read_text("utf-8").replace("CHATTER = 30", "CHATTER = 1"), "utf-8")


def test_verdicts(runner):
    play(runner)
    verdicts = [verdict for _, verdict in sorted(runner.verdicts().items())]
    assert dict(zip(CASES, verdicts, strict=True)) == {name: case[0] for name, case in CASES.items()}


def test_an_edited_feature_does_not_pass(tmp_path):
    runner = Runner("behave", tmp_path / "tests")
    play(runner)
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
        (stimulus(say("two decimal busy beep busy forgotten one")), ok),
        (observe(shows(1)), observed("was reworded {n}", n=2)),
        (observe(shows(1)), observed("was reworded {n}", n=1)),
        (observe(shows(), BUSY), observed("is busy")),
        (observe(), observed("beeps")),
        (observe(shows()), observed("(unrecognised) 'busy'")),
        (observe(shows()), "error"),
        (observe(UNDEFINED), "error"),
        (observe(shows()), {"observed": None}),
        (stimulus(say("assertion")), "fail"),
        (stimulus(say("exception")), "error"),
    ]
    runner = Runner("pytest", tmp_path / "tests")
    play(runner)
    requests = "".join(json.dumps(request) + "\n" for request, _ in dialogue)
    done = run(sys.executable, runner.folder / "adapter.py", input=requests)
    answers = [answer.get("verdict", answer) for answer in map(json.loads, done.stdout.splitlines())]
    assert answers == [answer for _, answer in dialogue]
    assert "a system may print" in done.stderr
