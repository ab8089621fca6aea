"""Bounded rehearsals on the real engines, against a server on loopback. `.ci/load` runs these.

No assertion needs the machine to be fast: each rests on a count, or on a time that can only grow.
"""

import json
import math
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
BOOKSTORE, EXAMPLE, TILL = ROOT / "models/bookstore.usage", ROOT / "examples/bookstore", HERE / "till.usage"
# 20 users of Search and 4 of Buy, for 9 seconds.
REHEARSAL = ["--scale", "4%", "--time-scale", "0.25%"]
TIMEOUT = 100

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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def commands(engine, address, spread):
    """k6 in two segments, one writing JSON and one CSV; Locust as a master and two workers."""
    if engine == "k6":
        k6 = ["k6", "run", "--quiet", "--no-usage-report", "--address=", "--no-summary", "load.js"]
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


def rehearse(folder, engine, model, definitions, options=(), address="http://127.0.0.1", spread=False):
    """Give the folder of the records."""
    for file in (definitions / engine).glob("step_definitions.*") if definitions else []:
        shutil.copy(file, folder)
    notes = usecast("load", model, "--format", engine, "-o", folder, "--seed", "7", *options).stderr
    assert ("step_definitions" in notes) == (definitions is None), notes
    (folder / "records").mkdir()
    with ExitStack() as stack:
        children = [stack.enter_context(process(*words, cwd=folder)) for words in commands(engine, address, spread)]
        for child in children:
            child.wait(TIMEOUT)
    return folder / "records"


def arbitrate(model, records, verdict):
    found = json.loads(usecast("arbitrate", model, records, "--json", status=int(verdict != "pass")).stdout)
    assert found["verdict"] == verdict, found
    return found, *found["workloads"]


def read_records(folder):
    """Those in JSON: Locust's own lines, or the metadata of k6's."""
    lines = [json.loads(line) for file in folder.glob("*json*") for line in file.read_text().splitlines()]
    carried = [line["data"]["metadata"]["usecast"] for line in lines if "metadata" in line.get("data", {})]
    return [line for line in lines if "usecast" in line] + [json.loads(record) for record in carried]


@each_engine
def test_a_healthy_shop_passes_with_the_mix_of_the_model(tmp_path, engine):
    with shop() as address:
        records = rehearse(tmp_path, engine, BOOKSTORE, EXAMPLE, REHEARSAL, address, spread=True)
    assert len(list(records.iterdir())) == 2
    whole, search, buy = arbitrate(BOOKSTORE, records, "pass")
    assert whole["rehearsal"]
    assert (search["users"], buy["users"]) == (20, 4)
    forecasts = json.loads(usecast("load", BOOKSTORE, "--json", *REHEARSAL).stdout)["workloads"]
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
    one_worker = arbitrate(BOOKSTORE, next(records.iterdir()), "inconclusive")[1]
    assert one_worker["users"] < 18


@each_engine
def test_a_shop_that_fails_8_percent_passes_search_and_fails_buy(tmp_path, engine):
    with shop("--fail", "8") as address:
        records = rehearse(tmp_path, engine, BOOKSTORE, EXAMPLE, REHEARSAL, address, spread=True)
    _, search, buy = arbitrate(BOOKSTORE, records, "fail")
    assert (search["verdict"], buy["verdict"]) == ("pass", "fail")
    for found in (search, buy):
        assert found["failed"] == found["executions"] * 8 // 100


@each_engine
def test_a_slow_shop_fails_the_average_alone(tmp_path, engine):
    model = tmp_path / "model.usage"
    model.write_text(BOOKSTORE.read_text().replace("average 0s..15s", "average 0s..300ms"))
    with shop("--delay", "0.4") as address:
        records = rehearse(tmp_path, engine, model, EXAMPLE, ["--scale", "1%", "--time-scale", "0.1%"], address)
    _, search, buy = arbitrate(model, records, "fail")
    assert [(check["criterion"], check["verdict"]) for check in search["checks"]] == [
        ("dependability", "pass"),
        ("average", "fail"),
    ]
    assert search["average"] >= 0.4
    assert buy["verdict"] == "pass"


@each_engine
def test_users_follow_the_system_and_keep_the_schedule(tmp_path, engine):
    records = rehearse(tmp_path, engine, TILL, HERE)
    _, sell, opening = arbitrate(TILL, records, "pass")
    counts = {step["text"]: step["count"] for step in sell["steps"]}
    # The model expects a voucher in every second sale, but it is the till that decides.
    assert abs(counts["says thanks"] - sell["executions"] / 4) <= 3
    assert counts["says thanks"] + counts["closes the till"] == sell["executions"]
    assert 1 <= opening["executions"] <= 11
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
def test_a_skeleton_is_an_error(tmp_path, engine):
    _, sell, _ = arbitrate(TILL, rehearse(tmp_path, engine, TILL, None, ["--time-scale", "1%"]), "error")
    assert "reset" in sell["failures"][0][0]
