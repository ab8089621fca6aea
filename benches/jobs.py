"""What is timed: each command, on a small input and on one that is ten times larger."""

import json
import math
import shlex
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from clients import open_in_editor, open_in_text_editor
from inputs import MODELS, Inputs
from measure import Client
from shapes import SHAPES

ADAPTER = [sys.executable, "-S", str(Path(__file__).with_name("adapter.py"))]
ATM = MODELS / "atm.usage"
# The tests of a shape's suite, those that are run live, and the executions of its load test.
TESTS, LIVE_TESTS, EXECUTIONS = 1000, 20, 10_000
# The ways to do a job. `commands` is the function behind a command, and `api` the public interface.
CLI, COMMANDS, API = "cli", "commands", "api"


class Job(NamedTuple):
    # Its first word is the command.
    name: str
    input: str
    sizes: tuple[int, int]
    # Those after the command, for a size. A file that is written is named `out`.
    arguments: Callable[[int], list[object]]
    ways: tuple[str, ...] = (CLI, COMMANDS)
    client: Callable[[int], Client] | None = None
    # Whether the JSON that it prints for a size is right. It is then given `--json`.
    check: Callable[[int, Any], bool] | None = None

    @property
    def command(self) -> str:
        return self.name.split()[0]

    def is_right(self, size: int, output: str) -> bool:
        return self.check is None or self.check(size, json.loads(output))


def on_shape(files: Inputs, name: str) -> Iterator[Job]:
    """Every command that reads a model, or what is made from one."""
    shape = SHAPES[name]
    model = partial(files.model, name)

    def job(label: str, arguments: Callable[[int], list[object]], **more: Any) -> Job:
        return Job(label, name, shape.sizes, arguments, **more)

    def plain(label: str, options: str, **more: Any) -> Job:
        return job(label, lambda n: [model(n), *options.split()], **more)

    def suite(n: int) -> Path:
        return files.suite(model(n), TESTS)

    def results(n: int) -> list[Path]:
        return [suite(n), files.junit(suite(n), TESTS)]

    def loaded(n: int) -> Path:
        return files.loaded(model(n), shape.whole, EXECUTIONS)

    def has_mean_length(n: int, found: Any) -> bool:
        tolerance = 0.01 if "estimated" in found else 1e-9
        return not shape.mean_length or math.isclose(found["length"]["mean"], shape.mean_length(n), rel_tol=tolerance)

    every_way = (CLI, COMMANDS, API)
    yield plain("fmt", "--check")
    yield plain("check", "")
    yield plain("bind", "-o out.toml")
    yield plain("analyze", "", ways=every_way, check=has_mean_length)
    yield plain("plan", "--reliability 99.9%", ways=every_way)
    yield plain("generate random", f"--random {TESTS} --seed 1 -o out.jsonl", ways=every_way)
    yield plain("generate most likely", "--most-likely 100 -o out.jsonl", ways=every_way)
    yield plain("generate cover", "--cover -o out.jsonl", ways=every_way)
    yield plain("plot", "-o out.svg")
    yield plain("report", "-o out")
    yield plain("export", "--format prism -o out.pm")
    yield plain("edit", "", ways=(CLI,), client=lambda _: open_in_editor)
    yield job("lsp", lambda _: [], ways=(CLI,), client=lambda n: partial(open_in_text_editor, model=model(n)))
    yield job("emit", lambda n: [suite(n), "-o", "out.txt"])
    yield job("run", lambda n: live(model(n), LIVE_TESTS))
    yield job("assess", lambda n: [*results(n)], check=lambda _, found: found["verdicts"]["pass"] == TESTS)
    yield job("trace", lambda n: [model(n), *results(n), "-o", "out.html"])
    yield job("impact", lambda n: [model(n), files.changed(model(n)), suite(n)])
    yield job("learn", lambda n: [model(n), files.log_of(suite(n))])
    yield job("load", lambda n: [loaded(n), "--format", "k6", "--seed", 1, "-o", "out"])
    yield job("arbitrate", lambda n: [loaded(n), files.jtl(shape.whole, EXECUTIONS)])


def live(model: Path, tests: int, adapter: str = shlex.join(ADAPTER)) -> list[object]:
    return [model, "--random", tests, "--seed", 1, "--adapter", adapter, "-o", "out.jsonl"]


def on_tests(files: Inputs) -> Iterator[Job]:
    """More and more tests of the cash machine, and their results."""
    many, some = (10_000, 100_000), (1_000, 10_000)
    suite = partial(files.suite, ATM)

    def with_report(n: int) -> list[object]:
        return [suite(n), files.junit(suite(n), n)]

    def all_passed(n: int, found: Any) -> bool:
        return bool(found["verdicts"]["pass"] == n)

    def is_verified(n: int, found: Any) -> bool:
        return bool(found["verified"]) and all_passed(n, found["builds"][0])

    def in_format(name: str, sizes: tuple[int, int]) -> Iterator[Job]:
        output = ["--format", name, "-o", "out"]
        yield Job(f"generate {name}", "tests", sizes, lambda n: [ATM, "--random", n, "--seed", 1, *output])
        yield Job(f"emit {name}", "tests", sizes, lambda n: [suite(n), *output])

    for name in ("jsonl", "text", "csv", "plantuml", "mermaid", "pytest", "junit", "gherkin"):
        yield from in_format(name, many)
    for name in ("utp", "xlsx"):
        yield from in_format(name, some)
    shop = partial(files.model, "shop", 7)
    yield Job("generate most likely", "tests", many, lambda n: [shop(), "--most-likely", n, "-o", "out.jsonl"])
    yield Job("run", "tests", (200, 2000), partial(live, ATM), check=all_passed)
    yield Job("assess junit", "tests", many, with_report, check=all_passed)
    yield Job("assess run", "tests", many, lambda n: [files.results(suite(n))], check=all_passed)
    yield Job("report results", "tests", many, lambda n: [ATM, "-o", "out", "--results", *with_report(n)])
    yield Job("verify", "tests", many, lambda n: [files.evidence(ATM, suite(n), n)], check=is_verified)
    yield Job("trace", "tests", many, lambda n: [ATM, *with_report(n), "-o", "out.html"])
    yield Job("impact", "tests", many, lambda n: [ATM, ATM, suite(n)])


def on_other_files(files: Inputs) -> Iterator[Job]:
    events, executions = (100_000, 1_000_000), (30_000, 300_000)

    def all_counted(n: int, found: Any) -> bool:
        [workload] = found["workloads"]
        return bool((workload["executions"], workload["failed"]) == (n, n // 25))

    yield Job("learn first model", "events", events, lambda n: [files.log(n), "-o", "out.usage"])
    yield Job("learn weights", "events", events, lambda n: [files.learned(files.log(n)), files.log(n)])
    for name, results in (("records", files.records), ("jtl", partial(files.jtl, "Ask"))):
        arguments = partial(lambda read, n: [files.question(n), read(n)], results)
        yield Job(f"arbitrate {name}", "executions", executions, arguments, check=all_counted)
    yield Job("import plantuml", "fragments", (200, 2000), lambda n: [files.diagram(n), "-o", "out.usage"])
    yield Job(
        "import graphwalker", "pages", (500, 5000), lambda n: [files.site(n), "--mean-length", 20, "-o", "out.usage"]
    )
    yield Job("import table", "pages", (500, 5000), lambda n: [files.table(n), "-o", "out.usage"])
    yield Job("products", "variations", (5, 50), lambda n: [files.product_line(n), "--pairwise"])
    yield Job("generate family", "variations", (2, 20), lambda n: [files.product_line(n), "--family", "--cover"])
    yield Job("new", "nothing", (1, 1), lambda _: ["out"])
    yield Job("completions", "nothing", (1, 1), lambda _: ["bash"], ways=(CLI,))


def all_jobs(files: Inputs) -> list[Job]:
    return [*(job for shape in SHAPES for job in on_shape(files, shape)), *on_tests(files), *on_other_files(files)]
