"""Carried values, collections and waiting in the scripts of both engines. `.ci/load` runs these."""

import json
import math
import re
import runpy
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from random import Random

from test_engines import HERE, K6, ROOT, arbitrate, each_engine, embedded_plan, read_records, rehearse, usecast

MATCHING = runpy.run_path(str(ROOT / "src/emit/runtime/python/usecast_matching.py"))
TRACKER = HERE / "tracker/tracker.usage"
# The seconds after a search in which it still finds what it found before.
LAG = 0.15


def play(test, random):
    """The text and the values of each step of a saved test, with a system that answers at the very edge of right."""
    captures, use = {}, []
    for number, step in enumerate(test["steps"], 1):
        values = []
        for arg in step["args"]:
            arg = MATCHING["resolve"](arg, lambda reference: captures[reference["step"], reference["arg"]])
            if "into" in arg:
                value = captures[number, arg["name"]] = random.choice([random.randint(-99, 99), random.random()])
            elif "accepts" in arg:
                low, high = MATCHING["ends"](arg, None)
                value = float(random.choice([low + (high - low) / 10**6, high - (high - low) / 10**6]))
            else:
                value = arg["value"]
            values.append(random.sample(value, len(value)) if isinstance(value, list) else value)
        use.append([step["text"], values])
    return use


def spoil(test, use, random):
    """The use up to one value that its test judges, with that value just wrong."""
    judged = [
        (number, index, arg)
        for number, step in enumerate(test["steps"])
        for index, arg in enumerate(step["args"])
        if arg.get("carried") or "accepts" in arg
    ]
    number, index, arg = random.choice([each for each in judged if "into" not in each[2]])
    text, values = use[number]
    right = values[index]
    if isinstance(right, list):
        wrong = random.choice([right + right[:1], right[1:]]) if right else [0]
    else:
        wrong = right + "!" if isinstance(right, str) else right + (1e4 if "accepts" in arg else 1e-6)
    return [*use[:number], [text, [*values[:index], wrong, *values[index + 1 :]]]]


def allowed_steps(folder, engine, model, uses):
    plan = embedded_plan(folder, model)
    usecast("load", model, "--format", engine, "-o", folder / engine)
    (folder / engine / "uses.json").write_text(json.dumps([plan, uses]))
    name, command = ("follow.js", K6) if engine == "k6" else ("follow.py", [sys.executable])
    shutil.copy(HERE / "formulas" / name, folder / engine)
    done = subprocess.run([*command, name], cwd=folder / engine, capture_output=True, text=True, check=False)
    found = re.search(r"allowed: ([\d ]+)", done.stdout + done.stderr)
    assert found, done.stderr
    return [int(steps) for steps in found[1].split()]


@each_engine
def test_a_script_allows_the_values_of_saved_tests_and_no_others(tmp_path, engine):
    model, random = HERE / "formulas/carried.usage", Random(1)
    usecast("generate", model, "--random", "25", "--seed", "1", "-o", tmp_path / "suite.jsonl")
    tests = [json.loads(line) for line in (tmp_path / "suite.jsonl").read_bytes().splitlines()[1:-1]]
    tests = [test for test in tests if any(step["actor"] == "System" for step in test["steps"])]
    right = [play(test, random) for test in tests]
    wrong = [spoil(test, use, random) for test, use in zip(tests, right, strict=True)]
    assert sum(map(len, right)) > 300
    expected = [len(use) for use in right] + [len(use) - 1 for use in wrong]
    assert allowed_steps(tmp_path, engine, model, right + wrong) == expected


def model_of(folder, partition):
    flow = "use case Ask\nUser: sends {x from Text}\nend"
    workload = "workload Ask\nusers 1\nduration 1s\nend"
    (folder / "model.usage").write_text(f"actor User\npool Text\nonly: {partition}\nend\n{flow}\n{workload}\n", "utf-8")
    return folder / "model.usage"


@each_engine
def test_a_pattern_matches_what_pythons_own_expressions_match(tmp_path, engine):
    pattern, random = r"^(a|ab|😀)*(b?c){2,3}[^a]\d?$", Random(1)
    texts = ["".join(random.choices(["a", "b", "c", "c", "😀", "7"], k=random.randint(2, 7))) for _ in range(400)]
    texts += ["ab" * 50 + "ccé", "a" * 2000, "cc7٣"]
    expected = [int(bool(re.fullmatch(pattern, text, re.ASCII))) for text in texts]
    assert sum(expected) > 20
    uses = [[["sends {x}", [text]]] for text in texts]
    assert allowed_steps(tmp_path, engine, model_of(tmp_path, f'pattern("{pattern}")'), uses) == expected


@each_engine
def test_a_long_column_keeps_all_its_values(tmp_path, engine):
    (tmp_path / "people.csv").write_text("name\n" + "".join(f"p{number}\n" for number in range(250)))
    model = model_of(tmp_path, 'column("people.csv", "name")')
    uses = [[["sends {x}", [f"p{number}"]]] for number in range(251)]
    assert allowed_steps(tmp_path, engine, model, uses) == [1] * 250 + [0]


class Tracker:
    """Each project has its own issues. All share the numbers."""

    def __init__(self, loses_first):
        self.loses_first = loses_first
        self.numbers = count(1)
        self.titles = []
        self.projects = {}
        self.searched_at = {}
        self.searches = Counter()

    def start(self, project):
        project = next(self.numbers)
        self.projects[project] = {}
        return {"project": project}

    def submit(self, project, title):
        self.titles.append(title)
        number = next(self.numbers)
        self.projects[project][number] = [title, True]
        return {"number": number}

    def close(self, project, number):
        self.projects[project][number][1] = False
        return {"title": self.projects[project][number][0]}

    def search(self, project):
        self.searches[project] += 1
        if time.monotonic() - self.searched_at.setdefault(project, time.monotonic()) < LAG:
            return {"titles": ["stale"]}
        titles = [title for title, is_open in self.projects[project].values() if is_open]
        return {"titles": titles[self.loses_first :][::-1]}


@contextmanager
def tracker(monkeypatch, loses_first=False):
    system = Tracker(loses_first)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answer = getattr(system, self.path[1:])(**{"project": None, **request})
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("TRACKER", f"http://127.0.0.1:{server.server_port}")
        yield system
        server.shutdown()


@each_engine
def test_a_late_index_passes_and_its_lag_is_in_the_response_times(tmp_path, engine, monkeypatch):
    with tracker(monkeypatch) as system:
        records = rehearse(tmp_path, engine, TRACKER, TRACKER.parent, spread=True)
    _, work = arbitrate(TRACKER, records, "pass")
    assert work["passed"] == work["executions"] == len(system.projects)
    lists = [line["steps"][-1] for line in read_records(records) if "steps" in line]
    assert work["average"] > min(step["ms"] for step in lists) / 1000 >= LAG
    if engine == "locust":
        # Those of k6's second segment are in CSV.
        assert sum(step["asked_again"] + 1 for step in lists) == system.searches.total()
    assert f"asked for again {system.searches.total() - len(system.projects)} times" in str(work["notes"])
    odd = [title for title in system.titles if not title.startswith("issue-")]
    assert abs(len(odd) - len(system.titles) / 5) <= 5 * math.sqrt(len(system.titles) * 4 / 25)
    assert all(re.fullmatch("[ -~]{1,40}", title) for title in odd)


@each_engine
def test_a_lost_title_fails_and_no_rerun_repeats_a_unique_one(tmp_path, engine, monkeypatch):
    model = tmp_path / "model.usage"
    model.write_text(TRACKER.read_text().replace("eventually 3s", "eventually 600ms").replace("on 5s", "on 2s"))
    with tracker(monkeypatch, loses_first=True) as system:
        for folder in (tmp_path / "first", tmp_path / "second"):
            folder.mkdir()
            records = rehearse(folder, engine, model, TRACKER.parent)
    plain = [title for title in system.titles if title.startswith("issue-")]
    assert len(set(plain)) == len(plain) > 20
    failed = [line for line in read_records(records) if line.get("verdict") == "fail"]
    assert failed and all("missing from titles" in line["message"] and line["ms"] >= 600 for line in failed)


@each_engine
def test_a_value_that_is_drawn_out_of_sight_rules_out_no_state(tmp_path, engine):
    flow = "maybe 50%\nset is_vip = true\nend\nset text = value(name)\nUser: sends {text}\nSystem: greets {is_vip}"
    data = 'pool Name\nplain: unique("n")\nend\ndata name: Name = plain\ndata text: text\ndata is_vip: bool = false'
    workload = "workload Ask\nusers 10\nduration 1ms\nthink time 1h\nend"
    (tmp_path / "model.usage").write_text(f"actor User\n{data}\nuse case Ask\n{flow}\nend\n{workload}\n")
    (tmp_path / "step_definitions.py").write_text(
        "from usecast_runtime import step\n"
        "reset = list\n"
        "listen = lambda unheard, _: unheard.pop() if unheard else None\n"
        'step("User: sends {text}")(lambda unheard, text: unheard.append({"is_vip": True}))\n'
        'step("System: greets {is_vip}")(lambda _, said: said)\n'
    )
    (tmp_path / "step_definitions.js").write_text(
        'import { step } from "./usecast_runtime.js";\n'
        "export const reset = () => [], listen = (unheard) => unheard.pop();\n"
        'step("User: sends {text}", (unheard) => void unheard.push({ is_vip: true }));\n'
        'step("System: greets {is_vip}", (_, said) => said);\n'
    )
    records = rehearse(tmp_path, engine, tmp_path / "model.usage", tmp_path)
    assert [line["verdict"] for line in read_records(records) if "verdict" in line] == ["pass"] * 10
