"""The pytest plugin, in a pytest of its own. `tests/conformance` holds its verdicts to those of the other runners."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import usecast

DOOR = """actor Guest
use case Enter
  Guest: types {code = 7}
  System: shows {code = 7}
end
"""
STEPS = """
import logging, os, signal, time
import pytest
from usecast import step

@pytest.fixture
def door(request):
    return []

@pytest.fixture
def number(request):
    return int(request.node.name.partition("[T")[2][:6])

def listen(door):
    return door.pop() if door else None

@step("Guest: types {code}")
def types(code, door, number):
    if number == 3:
        pass  # the third
    door.append(code)

@step("System: shows {code}")
def shows(said):
    return {"code": said}
"""
# 0.7^9 is the first power below 0.05.
RUN = "--usecast door.usage --reliability 70%"
RESULTS = "usecast-results/door.jsonl"


class Run(NamedTuple):
    status: int
    said: str


def run(options: str = RUN, *plugins: str) -> Run:
    loaded = [word for plugin in ("usecast", "no:cacheprovider", *plugins) for word in ("-p", plugin)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(
        [sys.executable, "-B", "-m", "pytest", *loaded, "--ignore=examples", *shlex.split(options)],
        env=environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=120,
        check=False,
    )
    print(done.stdout)
    return Run(done.returncode, done.stdout)


def door(third: str = "pass", more: str = "") -> None:
    """`third` is what the third test does before it types."""
    Path("door.usage").write_text(DOOR)
    Path("door_steps.py").write_text(STEPS.replace("pass  # the third", third) + more)


def verdicts(results: str = RESULTS) -> dict[str, int]:
    return {name: count for name, count in usecast.assess(results).verdicts.as_dict().items() if count}


def test_it_ends_with_the_claim_and_the_results() -> None:
    door()
    for _ in range(2):
        status, said = run()
        assert status == 0 and re.search(r"^Shown", said, re.MULTILINE) and f"The results are in {RESULTS}." in said
        assert verdicts() == {"pass": 9}


def test_without_a_model_it_does_nothing() -> None:
    Path("test_other.py").write_text("import sys\ndef test_it(): assert 'usecast_runtime' not in sys.modules")
    assert run("").status == 0
    assert run("--reliability 99%").status == 4


def test_it_writes_out_the_definitions_that_are_missing() -> None:
    Path("door.usage").write_text(DOOR)
    status, said = run()
    assert status == 4 and not Path("usecast-results").exists()
    Path("door_steps.py").write_text(said.partition("save this as door_steps.py:")[2])
    assert run(f"{RUN} --collect-only").status == 0 and not Path("usecast-results").exists()
    door()
    Path("door_steps.py").write_text(STEPS.partition('@step("System')[0])
    status, said = run()
    assert status == 1 and "@step('System: shows {code}')" in said and verdicts() == {"error": 9}


SKIP = """
@pytest.fixture(autouse=True)
def skips(number):
    if number == 3:
        pytest.skip("not today")
"""
TEARDOWN = """
@pytest.fixture(autouse=True)
def ends_badly(number):
    yield
    assert number != 3
"""
# It fails the first time only.
ONCE = 'code += not os.path.exists("tried"); open("tried", "w")'
TWICE = """
@pytest.fixture(autouse=True, params=[1, 2])
def twice(): ...

@pytest.fixture
def number(request):
    return int(request.getfixturevalue("usecast_test")[1:7])
"""


@pytest.mark.parametrize(
    ("third", "more", "options", "plugin", "verdict"),
    [
        ("code = 8", "", "", "", "fail"),
        ("assert False", "", "", "", "fail"),
        ("raise SystemExit", "", "", "", "error"),
        ("pytest.skip()", "", "", "", "inconclusive"),
        ("pass", SKIP, "", "", "inconclusive"),
        ("pass", TEARDOWN, "", "", "error"),
        ("pass", "", "-k 'not T000003'", "", "missing"),
        ("code = 8", "pytestmark = pytest.mark.xfail", "", "", "fail"),
        (ONCE, "", "--reruns 2", "rerunfailures", "fail"),
        (ONCE, "", "--reruns 2 -n 2", "rerunfailures xdist", "fail"),
        (ONCE, TWICE, "", "", "fail"),
        ("os._exit(1)", "", "", "", "killed"),
        ("os._exit(1)", "", "-n 2", "xdist", "error"),
        ("time.sleep(60)", "", "--timeout 3", "timeout", "fail"),
    ],
)
def test_what_pytest_does_not_pass_counts_against_the_claim(
    third: str, more: str, options: str, plugin: str, verdict: str
) -> None:
    door(third, more)
    status, said = run(f"{RUN} {options}", *plugin.split())
    assert status == 1 and not re.search(r"^Shown", said, re.MULTILINE)
    assert verdicts() == ({"pass": 2, "error": 1, "missing": 6} if verdict == "killed" else {"pass": 8, verdict: 1})


def test_a_run_of_no_test_keeps_the_results_and_shows_nothing() -> None:
    door()
    run()
    assert run(f"{RUN} -k other").status == 1 and verdicts() == {"pass": 9}


def test_trying_again_takes_another_build() -> None:
    door("code = 8")
    run()
    door()
    status, said = run()
    assert status == 1 and "another `--usecast-build`" in said
    assert run(f"{RUN} --usecast-build fixed").status == 0


def test_named_results_are_not_replaced_unasked() -> None:
    door()
    assert run(f"{RUN} --usecast-results r.jsonl").status == 0
    status, said = run(f"{RUN} --usecast-results r.jsonl")
    assert status == 4 and "--usecast-overwrite" in said


def test_a_failure_says_how_to_replay_it() -> None:
    door("code = 8")
    _, said = run()
    before = Path(RESULTS).read_text()
    status, replayed = run(re.findall(r"replay: pytest (.*)", said)[0])
    assert status == 1 and "1 failed in" in replayed and "door.usage:4:3" in replayed
    assert Path(RESULTS).read_text() == before


@pytest.mark.parametrize("options", ["", "-n 2"])
def test_a_failure_has_a_bug_report_with_its_traceback_and_its_log(options: str) -> None:
    own = 'def attachments(door): return {"door.bin": bytes([0, 255])}'
    door('logging.error("the bolt is stuck"); print("grinding"); assert code == 8', own)
    _, said = run(f"{RUN} {options}", "xdist")
    page = Path(re.findall(r"wrote a bug report: (\S+)", said)[0])
    assert all(part in page.read_text() for part in ("the bolt is stuck", "grinding", "assert 7 == 8"))
    assert [file.read_bytes() for file in page.parent.glob("*door?bin*")] == [bytes([0, 255])]
    assert "1 failed in" in run(re.findall(r"(?ms)^pytest (.*?)\n```", page.read_text())[0].replace("\\\n", "")).said


def test_an_interrupted_run_is_resumed_by_workers() -> None:
    door("os.kill(os.getpid(), signal.SIGINT)")
    assert run().status == 2 and verdicts() == {"pass": 3, "missing": 6}
    status, said = run("--usecast door.usage --usecast-resume -n 2", "xdist")
    assert status == 0 and "6 passed" in said and verdicts() == {"pass": 9}


def test_a_sequential_plan_stops_once_it_has_its_claim() -> None:
    door()
    needed = usecast.plan(reliability=0.7, sequential=True, failures=1).accept_at[0]
    status, said = run(f"{RUN} --usecast-sequential --usecast-failures 1")
    assert status == 0 and f"{needed} passed" in said and "skipped" in said


def test_a_rig_fault_earns_another_try() -> None:
    Path("door.usage").write_text(DOOR)
    Path("door_steps.py").write_text("""
from usecast import RigFault, step
tries = []
def reset(tmp_path):
    tries.append(tmp_path)
    if len(tries) == 1:
        raise RigFault("no power", retry_after=0)
    return []
def listen(said, seconds): return said.pop() if said else None
step("Guest: types {code}")(lambda said, code, monkeypatch: said.append(code))
step("System: shows {code}")(lambda _, heard: {"code": heard})
""")
    assert run().status == 0 and "no power" in Path(RESULTS).read_text()


ASYNC = """
import asyncio, pytest
from usecast import current, step

{system}

async def listen(door, seconds):
    await asyncio.sleep(0)
    return None if door.empty() else door.get_nowait()

@step("Guest: types {{code}}")
async def types(door, code):
    assert current.lane == 0 and door.loop is asyncio.get_running_loop()
    # This comes only if the loop runs while usecast waits to ask again.
    door.loop.call_later(0.02, door.put_nowait, code)

@step("System: shows {{code}}")
def shows(door, said):
    return {{"code": said}}
"""
QUEUE = "():\n    door = asyncio.Queue()\n    door.loop = asyncio.get_running_loop()\n    return door"


@pytest.mark.parametrize(
    ("system", "plugins"),
    [
        ("async def reset" + QUEUE, []),
        ("import pytest_asyncio\n@pytest_asyncio.fixture\nasync def door" + QUEUE, ["asyncio"]),
        ("pytestmark = pytest.mark.anyio\n@pytest.fixture\nasync def door" + QUEUE, ["anyio"]),
    ],
)
def test_definitions_may_be_async(system: str, plugins: list[str]) -> None:
    Path("door.usage").write_text(DOOR.replace("end", "    eventually 20s\nend"))
    Path("door_steps.py").write_text(ASYNC.format(system=system))
    assert run(RUN, *plugins).status == 0 and verdicts() == {"pass": 9}


def test_definitions_may_be_in_a_conftest() -> None:
    door()
    Path("tests").mkdir()
    Path("door_steps.py").rename("tests/conftest.py")
    assert run().status == 0


def test_two_models_keep_the_definitions_of_their_generated_suites() -> None:
    """The pump makes choices of its own. The ATM's folder still holds its generated suite, which runs too."""
    usecast.generate("models/atm.usage", random=2, format="pytest", output="examples/atm/python")
    models = "--usecast models/atm.usage --usecast models/pump.usage"
    steps = " ".join(f"--usecast-steps examples/{name}/step_definitions.py" for name in ("atm/python", "pump"))
    status, said = run(f"examples/atm/python {models} {steps} --reliability 90% --usecast-seed 1 -n 2", "xdist")
    assert status == 0 and "60 passed" in said
    for name in ("atm", "pump"):
        assert verdicts(f"models/usecast-results/{name}.jsonl") == {"pass": 29}
    lines = Path("models/usecast-results/pump.jsonl").read_text().splitlines()
    assert any("choices" in json.loads(line) for line in lines)


def test_the_guide_is_true() -> None:
    guide = (Path(__file__).parents[2] / "docs/guides/test-with-the-pytest-plugin.md").read_text()
    model, steps, line, shown = [text for _, text in re.findall(r"(?ms)^```(.*?)\n(.*?)^```$", guide)][1:5]
    Path("safe.usage").write_text(model)
    Path("safe_steps.py").write_text(steps)
    status, said = run(line.removeprefix("pytest"))
    assert status == 0 and all(part in said for part in shown.split("...\n"))


PARAMS = """
@pytest.fixture(autouse=True, scope="session", params=[0, 1])
def slip(request):
    return request.param

@pytest.fixture
def number(request):
    return 3 * request.getfixturevalue("slip")
"""
SUBTESTS = """
@pytest.fixture(autouse=True)
def keep(subtests):
    global sub
    sub = subtests
"""
SHARED = """
@pytest.fixture(autouse=True, scope="session")
def rig():
    yield
    assert False
"""


def test_a_sequential_plan_waits_for_each_param_of_a_fixture():
    door("code += 1", PARAMS)
    assert "Shown" not in run(f"{RUN} --usecast-sequential").said
    door("pass", PARAMS)
    assert run(f"{RUN} --usecast-sequential --usecast-results good.jsonl").status == 0


def test_a_test_does_not_pass_without_one_of_its_params():
    door("pass", PARAMS)
    assert run(f"{RUN} -k 'not 1-T000003'").status == 1


@pytest.mark.parametrize("options", ["door_steps.py test_z.py", "--usecast-sequential"])
def test_a_shared_fixture_that_ends_badly_spoils_the_claim_whichever_test_is_last(options):
    door(more=SHARED)
    Path("test_z.py").write_text("def test_z(): ...")
    said = run(f"{RUN} {options}").said
    assert "Not shown" in said
    assert "Shown" not in said


def test_a_failed_attempt_is_remembered_from_another_folder(monkeypatch):
    door("code = 8")
    run(f"{RUN} --usecast-build 1")
    door()
    Path("sub").mkdir()
    monkeypatch.chdir("sub")
    assert run("--usecast=../door.usage --reliability 70% --usecast-build 1").status == 1


def test_a_failed_subtest_is_no_pass():
    door("with sub.test(): assert False", SUBTESTS)
    assert "Not shown" in run().said
