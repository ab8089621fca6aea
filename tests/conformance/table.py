"""Reads cases.json, and makes of its rows the model, suite and data that the runners need."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Data = dict[str, Any]
# Rows, and verdicts, by the name of the row's use case.
Cases = dict[str, Data]
Verdicts = dict[str, str]

HERE = Path(__file__).parent
PUPPETS = HERE / "puppets"
TABLE: Data = json.loads((HERE / "cases.json").read_text("utf-8"))
ROWS: list[Data] = [row for group in TABLE["cases"].values() for row in group]
CASES: Cases = {f"Case {number}": row for number, row in enumerate(ROWS, 1)}


def run(*command: object, cwd: Path, check: bool = True) -> None:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=cwd, capture_output=True, check=False, text=True, timeout=600)
    if check:
        assert done.returncode == 0, done.stdout + done.stderr
    else:
        # A runner's status says only that some rows do not pass. This shows why, if it gives no verdicts.
        print(done.stdout[-1000:], done.stderr[-1000:])


def usecast(*arguments: object, cwd: Path) -> None:
    run(os.environ["USECAST"], *arguments, cwd=cwd)


def write_lines(path: Path, lines: list[Data]) -> None:
    """The Java runtime reads only JSON with no space between tokens."""
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


def read_lines(path: Path) -> list[Data]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def prepare(cases: Cases, folder: Path) -> None:
    """Write model.usage, saved.jsonl with the likeliest test of each row, and puppet.json."""
    lines = list(TABLE["declarations"])
    for name, case in cases.items():
        lanes = {f"{name} lane {number}": steps for number, steps in enumerate(case.get("lanes", []), 1)}
        for lane, steps in lanes.items():
            lines += [f"use case {lane}", *steps, "end"]
        parallel = ["parallel", *(f"do {lane}" for lane in lanes), "end"] if lanes else []
        lines += [f"use case {name}", "Rig: asks", *parallel, *case["steps"], "end"]
        # The think time outlasts the workload, so its one user plays one round.
        lines += [f"workload {name}", "users 1", "duration 1ms", "think time 1h", "end"]
    lines += ["session", "either", "\nor\n".join(f"do {name}" for name in cases), "end", "end"]
    (folder / "model.usage").write_text("\n".join(lines) + "\n", "utf-8")

    usecast("generate", "model.usage", "--most-likely", 10_000, "-o", "all.jsonl", cwd=folder)
    header, *tests, _ = read_lines(folder / "all.jsonl")
    likeliest: dict[str, Data] = {}
    for test in tests:
        likeliest.setdefault(case_of(test), test)
    write_lines(folder / "saved.jsonl", [header, *likeliest.values(), {"end": True, "tests": len(likeliest)}])
    write_lines(folder / "puppet.json", [{"cases": cases, "steps": defined_steps(cases, header)}])


def case_of(test: Data) -> str:
    return str(test["steps"][0]["use_case"])


def defined_steps(cases: Cases, header: Data) -> list[Data]:
    """The steps that a puppet has definitions for, each with the key that binds it."""
    steps = [
        {"use_case": "unasked", "actor": "System", "text": rule["text"], "key": f"unasked: System: {rule['text']}"}
        for rule in header["defaults"]
    ]
    for step in header["steps"]:
        case, shared = cases[step["use_case"].split(" lane ")[0]], f"{step['actor']}: {step['text']}"
        keys = {"id": f"#{step.get('id')}", "use case": f"{step['use_case']}: {shared}", "shared": shared}
        if case.get("definitions", {}).get(step["text"]) != "missing":
            right, *decoys = case.get("keys", {}).get(step["text"], ["id" if "id" in step else "use case"])
            steps.append({**step, "key": keys[right]})
            steps += [{**step, "key": keys[decoy], "text": "is a decoy"} for decoy in decoys]
    return list({step["key"]: step for step in steps}.values())


def with_severity(verdict: str, severity: str | None) -> str:
    return f"{verdict}, {severity}" if severity else verdict


def replace_once(path: Path, old: str, new: str) -> None:
    text = path.read_text("utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), "utf-8")


def shorten_chatter(judge: Path) -> None:
    """Scale the limit on chatter down from 30s to 1s."""
    replace_once(judge, "CHATTER = 30", "CHATTER = 1")


def read_reports(folder: Path, reports: str = "reports") -> Verdicts:
    """The verdicts in the JUnit XML of `reports`."""
    cases = {test["id"]: case_of(test) for test in read_lines(folder / "saved.jsonl")[1:-1]}
    marks = {"failure": "fail", "error": "error", "skipped": "inconclusive"}
    verdicts = {}
    for report in (folder / reports).glob("*.xml"):
        for result in ElementTree.parse(report).iter("testcase"):
            (test,) = re.findall(r"T\d{6}-[0-9a-f]+", result.attrib["name"].replace("_", "-"))
            verdict = next((marks[child.tag] for child in result if child.tag in marks), "pass")
            words = "\n".join(f"{each.get('message')}\n{each.text}" for each in result.iter("failure"))
            severity = re.search(r"^ *severity: (\w+)$", words, re.MULTILINE)
            verdicts[cases[test]] = with_severity(verdict, severity[1] if severity else None)
    return verdicts


def read_rounds(records: list[Data]) -> Verdicts:
    """The verdicts in the records of a load test."""
    rounds = [record for record in records if "verdict" in record]
    assert all(record["round"] == 0 for record in rounds)
    return {record["workload"]: with_severity(record["verdict"], record.get("severity")) for record in rounds}
