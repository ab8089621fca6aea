"""Bounded rehearsals on the real engines, against a server on loopback. `.ci/load` runs these.

Each assertion rests on a count, or on a time that can only grow. A verdict needs the engine to keep its pace, so the
users think for long enough that a busy machine does.
"""

import json
import math
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
BOOKSTORE, EXAMPLE, TILL = ROOT / "models/bookstore.usage", ROOT / "examples/bookstore", HERE / "till.usage"
# Of `short_bookstore`: 20 users of Search and 12 of Buy, who think for half a second, for 6 seconds.
REHEARSAL = ["--scale", "4%", "--time-scale", "10%"]
K6 = ["k6", "run", "--quiet", "--no-usage-report", "--address=", "--no-summary"]
TIMEOUT = 100
PANEL = HERE / "panel/panel.usage"
NO_CHAIN = ["--max-states", "1000", "--uses", "1000"]

each_engine = pytest.mark.parametrize("engine", ["k6", "locust"])


def usecast(*arguments, status=0):
    done = subprocess.run([os.environ["USECAST"], *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done


@contextmanager
def process(*command, **options):
    with subprocess.Popen(command, text=True, **options) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def shop(*switches):
    with process(sys.executable, EXAMPLE / "server.py", "--port", "0", *switches, stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().strip()


def short_bookstore(folder, average="15s"):
    text = BOOKSTORE.read_text()
    for old, new in [
        ("duration 1h", "duration 1min"),
        ("ramp up 10min", "ramp up 5s"),
        ("users 100", "users 300"),
        ("dependability 90%", "dependability 80%"),
        ("average 0s..15s", f"average 0s..{average}"),
    ]:
        assert old in text
        text = text.replace(old, new)
    (folder / "model.usage").write_text(text)
    return folder / "model.usage"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def commands(engine, address, spread):
    """k6 in two segments, one writing JSON and one CSV; Locust as a master and two workers."""
    if engine == "k6":
        k6 = [*K6, "load.js"]
        halves = [("json", "0:1/2"), ("csv", "1/2:1")] if spread else [("json", "0:1")]
        sequence = ["--execution-segment-sequence", "0,1/2,1" if spread else "0,1", "-e", f"SHOP={address}"]
        return [
            [*k6, *sequence, "--execution-segment", part, "--out", f"{kind}=records/{kind}"] for kind, part in halves
        ]
    locust = ["locust", "--headless", "--only-summary", "--host", address]
    if not spread:
        return [locust]
    port = free_port()
    master = [*locust, "--master", "--master-bind-host", "127.0.0.1", "--master-bind-port", port]
    worker = ["locust", "--worker", "--master-host", "127.0.0.1", "--master-port", port]
    return [[*master, "--expect-workers", "2"], worker, worker]


def rehearse(folder, engine, model, definitions, options=(), address="http://127.0.0.1", spread=False, meanwhile=None):
    """Give the folder of the records."""
    for file in (definitions / engine).glob("step_definitions.*") if definitions else []:
        shutil.copy(file, folder)
    notes = usecast("load", model, "--format", engine, "-o", folder, "--seed", "7", *options).stderr
    assert ("step_definitions" in notes) == (definitions is None), notes
    (folder / "records").mkdir()
    with ExitStack() as stack:
        children = [stack.enter_context(process(*words, cwd=folder)) for words in commands(engine, address, spread)]
        if meanwhile:
            meanwhile(children[0])
        for child in children:
            child.wait(TIMEOUT)
    return folder / "records"


def arbitrate(model, records, verdict, *options):
    found = json.loads(usecast("arbitrate", model, records, "--json", *options, status=int(verdict != "pass")).stdout)
    assert found["verdict"] == verdict, found
    return found, *found["workloads"]


def read_records(folder):
    """Those in JSON: Locust's own lines, or the metadata of k6's."""
    lines = [json.loads(line) for file in folder.glob("*json*") for line in file.read_text().splitlines()]
    carried = [line["data"]["metadata"]["usecast"] for line in lines if "metadata" in line.get("data", {})]
    return [line for line in lines if "usecast" in line] + [json.loads(record) for record in carried]


@each_engine
def test_a_healthy_shop_passes_with_the_mix_of_the_model(tmp_path, engine):
    model = short_bookstore(tmp_path)
    with shop() as address:
        records = rehearse(tmp_path, engine, model, EXAMPLE, REHEARSAL, address, spread=True)
    assert len(list(records.iterdir())) == 2
    whole, search, buy = arbitrate(model, records, "pass")
    assert whole["rehearsal"]
    assert (search["users"], buy["users"]) == (20, 12)
    forecasts = json.loads(usecast("load", model, "--json", *REHEARSAL).stdout)["workloads"]
    for found, forecast in zip([search, buy], forecasts, strict=True):
        rounds = found["executions"]
        # The forecast takes the shop to answer at once.
        assert 20 < rounds <= forecast["executions"] + 2 * forecast["users"]
        rates = {step["text"]: step["per_second"] / forecast["executions_per_second"] for step in forecast["steps"]}
        for step in found["steps"]:
            # Five standard deviations, and a little for rare steps. A count is a 0 or 1, or 1 and a few retries.
            expected = rounds * rates[step["text"]]
            spread = math.sqrt(rounds * min(rates[step["text"]], abs(1 - rates[step["text"]])) * 1.2)
            assert abs(step["count"] - expected) <= 5 * spread + 3, step
    one_worker = arbitrate(model, next(records.iterdir()), "inconclusive")[1]
    assert one_worker["users"] < 18


@each_engine
def test_a_shop_that_fails_8_percent_passes_search_and_fails_buy(tmp_path, engine):
    model = short_bookstore(tmp_path)
    with shop("--fail", "8") as address:
        records = rehearse(tmp_path, engine, model, EXAMPLE, REHEARSAL, address, spread=True)
    _, search, buy = arbitrate(model, records, "fail")
    assert (search["verdict"], buy["verdict"]) == ("pass", "fail")
    for found in (search, buy):
        assert found["failed"] == found["executions"] * 8 // 100


@each_engine
def test_a_slow_shop_fails_the_average_alone(tmp_path, engine):
    model = short_bookstore(tmp_path, average="300ms")
    with shop("--delay", "0.4") as address:
        records = rehearse(tmp_path, engine, model, EXAMPLE, ["--scale", "2%", "--time-scale", "6%"], address)
    _, search, buy = arbitrate(model, records, "fail")
    assert [(check["criterion"], check["verdict"]) for check in search["checks"]] == [
        ("dependability", "pass"),
        ("average", "fail"),
    ]
    assert search["average"] >= 0.4
    assert buy["verdict"] == "inconclusive"
    assert "takes 59 executions" in str(buy["reasons"])


@each_engine
def test_users_follow_the_system_and_keep_the_schedule(tmp_path, engine):
    records = rehearse(tmp_path, engine, TILL, HERE)
    _, sell, opening = arbitrate(TILL, records, "pass")
    counts = {step["text"]: step["count"] for step in sell["steps"]}
    # The model expects a voucher in every second sale, but it is the till that decides.
    assert abs(counts["says thanks"] - sell["executions"] / 4) <= 3
    assert counts["says thanks"] + counts["closes the till"] == sell["executions"]
    assert 1 <= opening["executions"] <= 3
    starts = {(line["workload"], line["user"]): line["at"] for line in read_records(records) if "digest" in line}
    assert sorted(starts) == [("Open", 0), ("Sell", 0), ("Sell", 1), ("Sell", 2)]
    assert starts["Open", 0] > max(starts["Sell", user] for user in range(3))


@each_engine
def test_a_value_that_is_not_the_remembered_one_fails(tmp_path, engine, monkeypatch):
    monkeypatch.setenv("TILL", "wrong")
    records = rehearse(tmp_path, engine, TILL, HERE, ["--time-scale", "1/2"])
    _, sell, _ = arbitrate(TILL, records, "fail")
    # The two prices are the same only if both are cheap, and then one time in nine.
    chance = 0.75**2 / 9
    assert abs(sell["passed"] - chance * sell["executions"]) <= 5 * math.sqrt(chance * sell["executions"]) + 3
    # The messages hold the prices, so no two users drew the same.
    draws = [line["message"] for line in read_records(records) if "." in line.get("message", "")]
    assert len(set(draws)) == len(draws) > 3


@each_engine
def test_an_engine_that_gets_no_processor_for_a_second_has_not_offered_the_load(tmp_path, engine):
    def starve(child):
        deadline = time.monotonic() + TIMEOUT
        while not any("execution" in file.read_text() for file in (tmp_path / "records").iterdir()):
            assert child.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
        child.send_signal(signal.SIGSTOP)
        time.sleep(1.2)
        child.send_signal(signal.SIGCONT)

    # A stop in the middle of a step is taken for a stall, if the step may not take so long.
    model = tmp_path / "model.usage"
    model.write_text(TILL.read_text().replace("ramp up 300ms", "percentage 50% 0s..100ms"))
    _, sell, _ = arbitrate(model, rehearse(tmp_path, engine, model, HERE, meanwhile=starve), "inconclusive")
    assert sell["users"] == 3
    assert "of the planned load" in sell["reasons"][0]


class Detour(BaseHTTPRequestHandler):
    """Answers /2 by way of /1 and /0, each after 20 ms."""

    def do_GET(self):
        time.sleep(0.02)
        left = int(self.path[1:])
        self.send_response(302 if left else 200)
        self.send_header("Location", f"/{left - 1}")
        self.send_header("Content-Length", "0")
        self.end_headers()


def test_someones_own_k6_script_is_read_with_its_redirects_and_early_ends(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Detour) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        outputs = ["--out", f"csv={tmp_path}/csv", "--out", f"json={tmp_path}/json"]
        address = f"SERVER=http://127.0.0.1:{server.server_port}"
        subprocess.run([*K6, *outputs, "-e", address, HERE / "own/script.js"], check=True, timeout=TIMEOUT)
        server.shutdown()
    for results in ("csv", "json"):
        _, look, order = arbitrate(HERE / "own/shop.usage", tmp_path / results, "inconclusive")
        assert look["executions"] == order["executions"] == 12
        assert look["passed"] == 12
        assert look["average"] >= 0.06
        assert order["passed"] == 8
        assert "`pays`" in str(order["notes"])


@each_engine
def test_a_skeleton_is_an_error(tmp_path, engine):
    _, sell, _ = arbitrate(TILL, rehearse(tmp_path, engine, TILL, None, ["--time-scale", "1%"]), "error")
    assert "reset" in sell["failures"][0][0]


def embedded_plan(folder, model, *options):
    usecast("load", model, "--format", "locust", "-o", folder, "--seed", "7", *options)
    return json.loads(json.loads(re.search(r"json\.loads\((.*)\)", (folder / "locustfile.py").read_text())[1]))


@each_engine
@pytest.mark.parametrize("name", ["everything", "objects", "ward"])
def test_formulas_give_every_step_the_chance_that_the_chain_gives_it(tmp_path, engine, name):
    model = HERE / f"formulas/{name}.usage"
    plans = [embedded_plan(tmp_path, model), embedded_plan(tmp_path, model, "--max-states", "1", "--uses", "100")]
    assert len(plans[0]["states"]) > 3 * len(plans[1]["states"])
    usecast("load", model, "--format", engine, "-o", tmp_path / engine, "--max-states", "1", "--uses", "100")
    (tmp_path / engine / "plans.json").write_text(json.dumps(plans))
    script, command = ("agree.js", K6) if engine == "k6" else ("agree.py", [sys.executable])
    shutil.copy(HERE / "formulas" / script, tmp_path / engine)
    done = subprocess.run([*command, script], cwd=tmp_path / engine, capture_output=True, text=True, check=True)
    steps = re.search(r"steps: (\d+)", done.stdout + done.stderr)
    assert steps and int(steps[1]) > 1000, done.stderr


@contextmanager
def panel(monkeypatch, threshold):
    """Give the settings that the server is sent."""
    settings = []

    class Panel(BaseHTTPRequestHandler):
        def do_GET(self):
            levels = [int(level) for level in self.path[1:].split("/")]
            settings.append(levels)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"sum": sum(levels)} if sum(levels) > threshold else {"low": levels[0]}).encode()
            )

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Panel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("PANEL", f"http://127.0.0.1:{server.server_port}")
        yield settings
        server.shutdown()


@each_engine
def test_a_workload_without_a_chain_keeps_its_mix_and_checks_each_answer(tmp_path, engine, monkeypatch):
    with panel(monkeypatch, 1200) as settings:
        records = rehearse(tmp_path, engine, PANEL, PANEL.parent, NO_CHAIN)
    _, tune = arbitrate(PANEL, records, "pass", *NO_CHAIN)
    assert tune["estimated"] == {"uses": 1000}
    dials = next(step["count"] for step in tune["steps"] if step["text"].startswith("dials"))
    assert abs(dials - len(settings) / 4) <= 5 * math.sqrt(len(settings) * 3 / 16)
    assert all(0 <= mid <= high <= 999 for _, mid, high in settings)
    assert len({tuple(levels) for levels in settings}) > 0.9 * len(settings) > 50


@each_engine
def test_a_workload_without_a_chain_fails_on_just_the_wrong_answers(tmp_path, engine, monkeypatch):
    with panel(monkeypatch, 1500) as settings:
        records = rehearse(tmp_path, engine, PANEL, PANEL.parent, NO_CHAIN)
    _, tune = arbitrate(PANEL, records, "fail", *NO_CHAIN)
    assert tune["failed"] == sum(1200 < sum(levels) <= 1500 for levels in settings)


@each_engine
def test_an_error_of_the_model_that_only_the_script_meets_is_no_failure(tmp_path, engine, monkeypatch):
    # The simulation takes the system to keep to its weights. This one warns far more often.
    model = tmp_path / "model.usage"
    text = PANEL.read_text().replace("if (low + mid + high) / 3 > 400", "either 0.0001%").replace("    else", "    or")
    model.write_text(text.replace("low + mid + high}", "low + mid + high}\n set low = high + 1000"))
    with panel(monkeypatch, 1200):
        records = rehearse(tmp_path, engine, model, PANEL.parent, NO_CHAIN)
    _, tune = arbitrate(model, records, "error", *NO_CHAIN)
    assert "the model has an error: `low` would leave its range" in tune["failures"][0][0]
