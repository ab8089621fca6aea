"""The generated Playwright project in Chromium, against a server on loopback. `.ci/playwright` runs this."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from base64 import b64decode
from pathlib import Path
from subprocess import PIPE
from xml.etree import ElementTree

import pytest

HERE = Path(__file__).parent
USECAST = os.environ["USECAST"]
PNG = b"\x89PNG"
# What each test meets, and its verdict. The second is tried again after a rig fault.
TESTS = [
    ("", "pass"),
    ("rig,", "pass"),
    ("lost", "fail"),
    ("slow", "fail"),
    ("soft", "fail"),
    ("throws", "error"),
    ("inconclusive", "inconclusive"),
    ("reset", "error"),
    ("unawaited", "error"),
]
FAULTS, VERDICTS = ",".join(fault for fault, _ in TESTS), [verdict for _, verdict in TESTS]
SERVER = '  webServer: { command: "node server.js", port: Number(process.env.PORT) },\n  use: {'


def environment(faults):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return os.environ | {"FAULTS": faults, "PORT": str(port), "BASE_URL": f"http://127.0.0.1:{port}"}


def run(folder, *command, faults=""):
    env = environment(faults)
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False, timeout=300)


def write(folder, *command):
    done = run(folder, USECAST, *command, "--format", "playwright", "-o", ".")
    assert done.returncode == 0 and "new step" not in done.stderr, done.stderr
    (folder / "node_modules").symlink_to(os.environ["NODE_PATH"])


@pytest.fixture
def board(tmp_path):
    shutil.copytree(HERE / "board", tmp_path, dirs_exist_ok=True)
    write(tmp_path, "generate", "board.usage", "--random", str(len(TESTS)), "--seed", "1")
    config = tmp_path / "playwright.config.ts"
    config.write_text(config.read_text().replace("  use: {", SERVER))
    return tmp_path


def check_figures(done):
    figures = json.loads(done.stdout)
    assert (figures["tests"], figures["failed"], figures["not_passed"]) == (9, 3, 7), done.stdout
    assert figures["rig_faults"] == {"faults": 1, "tests": 1, "passed": 1}
    steps = {failure["step"]: failure.get("severity") for failure in figures["failures"]}
    assert steps["System: shows {title}"] == "major"
    assert "System: confirms note {number}" in steps


def test_saved_tests_have_steps_and_pictures_and_are_never_tried_again(board):
    command = ["env", "PLAYWRIGHT_JUNIT_OUTPUT_FILE=results.xml", "PLAYWRIGHT_JSON_OUTPUT_FILE=results.json"]
    done = run(board, *command, "playwright", "test", "--retries=2", "--reporter=junit,json", faults=FAULTS)
    marks = {"failure": "fail", "error": "error", "skipped": "inconclusive"}
    cases = ElementTree.parse(board / "results.xml").iter("testcase")
    verdicts = [next((marks[child.tag] for child in case if child.tag in marks), "pass") for case in cases]
    assert (done.returncode, verdicts) == (1, VERDICTS), (board / "results.xml").read_text()
    assessed = run(board, USECAST, "assess", "suite.jsonl", "results.xml", "--json")
    check_figures(assessed)
    assert "the moon is full" in run(board, USECAST, "assess", "suite.jsonl", "results.xml").stdout

    specs = json.loads((board / "results.json").read_text())["suites"][0]["specs"]
    (passed,), (lost,) = (specs[place]["tests"][0]["results"] for place in (0, 2))
    assert specs[0]["tags"] == ["B-1"]
    assert [re.sub(r' = "<b>note.*', "", step["title"]) for step in passed["steps"]] == [
        "reset",
        "1. Member: posts {title} with title",
        "2. System: confirms note {number} with number = ?",
        "3. Member: opens note {number} with number = 1",
        "4. System: shows {title} with title",
        "the system says nothing more",
    ]
    assert not passed["attachments"]
    files = {each["name"]: Path(each["path"]).read_bytes() for each in lost["attachments"]}
    assert files["page.png"].startswith(PNG) and b"warning: the note is read" in files["console.txt"]
    assert files["address.txt"].endswith(b"/notes/3")


def test_the_adapter_drives_the_same_definitions(board):
    options = ["--adapter", "node adapter.js", "--keep-going", "--timeout", "2min", "--json", "-o", "results.jsonl"]
    done = run(board, USECAST, "run", "suite.jsonl", *options, faults=FAULTS)
    results = [json.loads(line) for line in (board / "results.jsonl").read_text().splitlines()[1:]]
    assert [result["verdict"] for result in results] == VERDICTS, done.stderr
    check_figures(done)
    assert any(picture.read_bytes().startswith(PNG) for picture in board.glob("results.failures/*-page.png"))


def test_the_adapter_attaches_and_its_server_starts_afresh_and_ends_when_it_is_killed(board):
    adapter = board / "adapter.js"
    adapter.write_text(adapter.read_text().replace("TESTS_EACH = 500", "TESTS_EACH = 1"))
    env = environment(faults=",reset")
    with subprocess.Popen(
        ["node", adapter], env=env, stdin=PIPE, stdout=PIPE, text=True, start_new_session=True
    ) as child:
        # One server would give the second reset a fault.
        for _ in range(2):
            print('{"op": "reset"}', file=child.stdin, flush=True)
            assert json.loads(child.stdout.readline()) == {"ok": True, "attaches": True}
        print('{"op": "attach"}', file=child.stdin, flush=True)
        files = {each["name"]: b64decode(each["base64"]) for each in json.loads(child.stdout.readline())["attachments"]}
        os.killpg(child.pid, signal.SIGKILL)
    assert files["page.png"].startswith(PNG)
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", int(env["PORT"]))):
                return
        time.sleep(0.1)
    pytest.fail("the server is still running")


def test_a_test_that_is_only_listed_has_not_passed(board):
    run(board, "playwright", "test", "--list")
    assert json.loads(run(board, USECAST, "assess", "suite.jsonl", "results.xml", "--json").stdout)["not_passed"] == 9


def test_the_types_refuse_what_the_model_lacks(board):
    assert run(board, "tsc").returncode == 0
    slips = [
        'step("Member: posts {titel}", () => {});',
        'step("Member: posts {title}", (_, { titel }) => console.log(titel));',
        'step("Member: posts {title}", (_, { title }) => console.log(title.toFixed()));',
        'step("Member: posts {title}", ({ page }) => page.goto("/"));',
        'step("System: shows {title}", () => true);',
        'step("System: shows {title}", (_, said) => ({ titel: said }));',
        'step("System: shows {title}", async (_, said) => ({ title: said }));',
    ]
    (board / "slips.ts").write_text("\n".join(['import { step } from "./usecast_steps.js";', *slips]))
    lines = {int(line) for line in re.findall(r"^slips\.ts\((\d+),", run(board, "tsc").stdout, re.MULTILINE)}
    assert lines == set(range(2, len(slips) + 2))


def test_the_skeleton_of_awkward_text_compiles_and_passes_nothing(tmp_path):
    write(tmp_path, "emit", HERE.parent / "emit/awkward.jsonl")
    done = run(tmp_path, "tsc", "--checkJs")
    assert done.returncode == 0, done.stdout
    run(tmp_path, "playwright", "test", "--max-failures=1")
    report = (tmp_path / "results.xml").read_text()
    assert "&quot;reset&quot; is not implemented" in report
    assert (
        "1 ended in error and 3 ended inconclusive"
        in run(tmp_path, USECAST, "assess", "suite.jsonl", "results.xml").stdout
    )
