"""The functions give what the commands do. `.ci/python` runs this."""

import contextlib
import doctest
import inspect
import json
import os
import pickle
import shlex
import signal
import subprocess
import sys
import threading
import types
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import pytest
import usecast
from usecast import answers
from usecast._records import hints

ATM = "models/atm.usage"
LOG = "examples/logs/atm.csv"


def command(line: str) -> str:
    return subprocess.run(
        [os.environ["USECAST"], *shlex.split(line)], capture_output=True, text=True, check=False
    ).stdout


def is_of(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if hint is Any:
        return True
    if origin is Literal:
        return value in parts
    if parts and origin not in (list, answers.Rows):
        return any(is_of(value, part) for part in parts)
    if parts:
        return isinstance(value, origin) and all(is_of(item, parts[0]) for item in value)
    if isinstance(value, answers.Record):
        wrong = [name for name, part in hints(type(value)).items() if not is_of(getattr(value, name), part)]
        assert not wrong, f"{type(value).__name__}: {wrong}"
    return isinstance(value, types.NoneType if hint is None else hint)


@pytest.fixture
def adapter() -> str:
    usecast.generate(ATM, reliability=0.9, seed=7, format="pytest", output="examples/atm/python")
    return shlex.join([sys.executable, "examples/atm/python/adapter.py"])


@pytest.mark.filterwarnings("ignore::usecast.ModelWarning")
@pytest.mark.parametrize(
    ("line", "positional", "options"),
    [
        (f"check {ATM}", [ATM], {}),
        (f"analyze {ATM} --full --sensitivity", [Path(ATM)], {"full": True, "sensitivity": True, "uniform": False}),
        ("analyze models/bookstore.usage --profile Regular", ["models/bookstore.usage"], {"profile": "Regular"}),
        (
            "analyze models/infusion.usage --estimate --uses 200",
            ["models/infusion.usage"],
            {"estimate": True, "uses": 200},
        ),
        ("plan --reliability 99.999%", [], {"reliability": 0.99999}),
        (f"plan {ATM} --reliability 99% --sequential", [ATM], {"reliability": "99%", "sequential": True}),
        ("plan models/pump.usage --reliability 90%", ["models/pump.usage"], {"reliability": 0.9}),
        ("products models/lottery.usage --pairwise", ["models/lottery.usage"], {"pairwise": True}),
        (f"learn {ATM} {LOG}", [ATM, [LOG]], {}),
        (f"learn {LOG}", [LOG], {}),
        (f"trace {ATM}", [ATM], {}),
        (f"trace {ATM} --from ATM-1", [ATM], {"from_": "ATM-1"}),
        (f"impact {ATM} {ATM}", [ATM, ATM], {}),
        ("import examples/import/door.json", ["examples/import/door.json"], {}),
        ("load models/bookstore.usage", ["models/bookstore.usage"], {}),
        (
            "arbitrate examples/door/door.usage examples/door/jmeter.jtl",
            ["examples/door/door.usage", "examples/door/jmeter.jtl"],
            {},
        ),
    ],
)
def test_an_answer_is_that_of_the_command(line: str, positional: list[Any], options: dict[str, Any]) -> None:
    function = getattr(usecast, line.split()[0].replace("import", "import_"))
    answer = function(*positional, **options)
    assert answer.as_dict() == json.loads(command(f"{line} --json"))
    assert str(answer).startswith(command(line).rstrip("\n"))
    assert is_of(answer, type(answer))
    assert pickle.loads(pickle.dumps(answer)).as_dict() == answer.as_dict()


def test_a_run_is_assessed_packed_and_verified(adapter: str) -> None:
    ran = usecast.run(
        ATM, adapter=adapter, reliability=0.9, output="r.jsonl", meta={"rig": 3}, timeout=timedelta(minutes=1)
    )
    # The least n with 0.9^n < 0.05.
    assert ran and (ran.claim, ran.verdicts.pass_, ran["meta"]) == ("shown", 29, {"rig": ["3"]})
    assert usecast.assess("r.jsonl").as_dict() == json.loads(command("assess r.jsonl --json"))
    too_few = usecast.assess("r.jsonl", reliability="99%")
    assert not too_few and too_few.exit_status == 1
    report = usecast.report(ATM, results=["r.jsonl"], evidence="e.zip")
    verified = usecast.verify("e.zip", hash=report.sha256)
    assert verified.verified
    for answer in (ran, report, verified, usecast.fmt(ATM, check=True), usecast.new("shop")):
        assert is_of(answer, type(answer))


def test_every_command_has_a_function() -> None:
    listed = command("--help").split("Commands:")[1].split("Options:")[0]
    names = {line.split()[0] for line in listed.splitlines() if line[2:3].strip()} - {"help"}
    assert all(inspect.isfunction(getattr(usecast, name.replace("import", "import_"))) for name in names)
    assert command("--version").split() == ["usecast", usecast.__version__]
    assert usecast.completions("bash").output == command("completions bash")
    with pytest.raises(usecast.Error, match="usecast new"):
        usecast.edit("none.usage")


def test_a_param_is_set_by_a_dict() -> None:
    Path("-door.usage").write_text("param p = 50%\nactor A\nsession\nA: knocks\nmaybe p\nSystem: opens\nend\nend\n")
    # The name of the file is no option, and the number has no exponent.
    assert usecast.analyze("-door.usage", set={"p": 1e-5}).length.mean == pytest.approx(1 + 1e-5, rel=1e-12)


def test_a_table_becomes_a_frame_of_numbers() -> None:
    analysis = usecast.analyze(ATM)
    steps = analysis.steps.to_pandas()
    assert steps["share"].sum() == pytest.approx(1) and steps["visits"].sum() == pytest.approx(analysis.length.mean)
    assert analysis.estimated is None and analysis.severities.to_pandas().empty
    with pytest.raises(AttributeError, match="it has model"):
        _ = analysis.stepz


def test_a_notebook_gets_text_as_text_and_a_picture() -> None:
    Path("m.usage").write_text("actor A\nsession\nA: types <script>x</script>\nSystem: opens\nend\n")
    page = usecast.analyze("m.usage")._repr_html_()
    assert "<table>" in page and "&lt;script&gt;" in page and "<script>" not in page
    picture = usecast.plot("m.usage", kind="graph", output="m.svg")
    assert picture._repr_mimebundle_() == {"image/svg+xml": Path("m.svg").read_text()}


def test_an_error_has_its_diagnostic() -> None:
    Path("bad.usage").write_text("session\nGuest: knocks\nend\n")
    for function in (usecast.analyze, usecast.check):
        with pytest.raises(usecast.Error, match="--> bad.usage:2:1") as raised:
            function("bad.usage")
        (found,) = raised.value.diagnostics
        assert (found.file, found.line, found.message) == ("bad.usage", 2, "there is no actor `Guest`")
    assert raised.value.answer.as_dict() == json.loads(command("check bad.usage --json"))
    with pytest.raises(usecast.OptionError, match="--reliability"):
        usecast.plan(reliability=2)
    with pytest.raises(usecast.Error, match="none.usage"):
        usecast.generate("none.usage", random=1)
    with pytest.raises(TypeError):
        usecast.analyze(ATM, profile=object())


def test_a_warning_points_at_the_caller() -> None:
    with pytest.warns(usecast.ModelWarning, match="choices of its own") as caught:
        list(usecast.generate("models/pump.usage", random=20, seed=1))
    assert caught[0].filename == __file__


def test_tests_stream() -> None:
    header, *saved, trailer = map(
        json.loads, command(f"generate {ATM} --random 3000 --seed 1 --format jsonl").splitlines()
    )
    tests = usecast.generate(ATM, random=3000, seed=1)
    assert [test.as_dict() for test in tests] == saved
    assert (tests.header.as_dict(), tests.trailer.as_dict()) == (header, trailer)
    with usecast.generate(ATM, random=10**11, seed=1) as endless:
        first = list(islice(endless, 3))
    assert [test.steps for test in first] == [answers.Test(test).steps for test in saved[:3]]
    assert is_of(first[0], answers.Test)
    with pytest.raises(ValueError, match="closed"):
        next(endless)
    assert usecast.generate(ATM, most_likely=2, format="text").output == command(f"generate {ATM} --most-likely 2")


def test_a_long_call_lets_other_threads_run_and_interrupt_it() -> None:
    interrupt = threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT])
    interrupt.start()
    with pytest.raises(KeyboardInterrupt):
        usecast.generate(ATM, random=10**11, output="endless.jsonl")
    assert sorted(os.listdir()) == ["examples", "models"]
    assert usecast.plan(reliability=0.999).tests == 2995


def test_an_interrupted_run_can_still_show_its_claim(adapter: str) -> None:
    interrupting = f"kill -INT {os.getpid()}; sleep 0.5; exec {adapter}"
    with pytest.raises(KeyboardInterrupt):
        usecast.run(ATM, adapter=interrupting, reliability=0.9, output="r.jsonl")
    assert usecast.assess("r.jsonl").verdicts.missing > 0
    assert usecast.run(ATM, adapter=adapter, resume=True, output="r.jsonl").claim == "shown"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_is_refused_and_does_not_hang() -> None:
    usecast.analyze(ATM)
    if not (child := os.fork()):
        with contextlib.suppress(RuntimeError):
            usecast.analyze(ATM)
            os._exit(1)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def test_the_guide_is_true() -> None:
    guide = Path(__file__).parents[2] / "docs/guides/use-from-python.md"
    failed, attempted = doctest.testfile(str(guide), module_relative=False)
    assert attempted and not failed
