"""One model of a pytest run: its tests, and its definitions' file."""

import asyncio
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from . import results
from .definitions import Definitions
from .loan import Data, Loan
from .options import respelled
from .playing import Adapter, Invoke, directly, in_this_task

__tracebackhide__ = True

# After this many tests in a row that could not be started, the rig is down, and each has one try until one starts.
LOST_IN_A_ROW = 3


@dataclass(eq=False)
class Model:
    path: str
    # That of its function, which tells its tests from another model's.
    name: str
    steps_file: Path
    loan: Loan
    numbers: list[int]
    retries: int
    # The words of `usecast run` for these tests.
    arguments: str
    lost: int = 0
    folder: Path = field(default_factory=Path.cwd)
    definitions: Definitions = field(init=False)

    def __post_init__(self) -> None:
        self.tag = self.loan.header["tag"]
        self.pattern = re.compile(rf"::{re.escape(self.name)}\[.*?(T\d{{6,}}-{self.tag})")

    def test_in(self, node: str) -> str | None:
        """The id of the test that pytest knows by this name, if it is one of this model's."""
        found = self.pattern.search(node)
        return found and found[1]

    def function(self, marks: set[str], has_asyncio: bool) -> Callable[..., Any]:
        """The test function. `marks` are those of its module."""

        def plain(request: pytest.FixtureRequest, usecast_test: str) -> None:
            play = self.player(request, usecast_test)
            self.conclude(*(asyncio.run(in_this_task(play)) if self.definitions.is_async else play(directly)))

        async def in_a_plugins_loop(request: pytest.FixtureRequest, usecast_test: str) -> None:
            self.conclude(*await in_this_task(self.player(request, usecast_test)))

        function: Callable[..., Any] = plain
        if marks & {"asyncio", "anyio"}:
            function = in_a_plugins_loop
        elif has_asyncio and self.definitions.is_async:
            function = pytest.mark.asyncio(in_a_plugins_loop)
        vars(function)["__test__"] = True
        function.__name__ = function.__qualname__ = self.name
        tests = [f"T{number:06}-{self.tag}" for number in self.numbers]
        if self.definitions.fixtures:
            function = pytest.mark.usefixtures(*self.definitions.fixtures)(function)
        marked: Callable[..., Any] = pytest.mark.parametrize("usecast_test", tests)(function)
        return marked

    def player(self, request: pytest.FixtureRequest, test: str) -> Callable[[Invoke], tuple[Data, Adapter]]:
        # Every fixture is ready before the first timer starts.
        fixtures = {name: request.getfixturevalue(name) for name in self.definitions.fixtures}
        tries = request.node.stash.setdefault(results.TRIES, [])
        number = int(test[1:].partition("-")[0])

        def play(invoke: Invoke) -> tuple[Data, Adapter]:
            adapter = Adapter(self.definitions, fixtures, invoke)
            retries = self.retries if self.lost < LOST_IN_A_ROW else 0
            told = self.loan.play(number, retries, adapter.line_for)
            record, details = told["record"], told["details"]
            self.lost = self.lost + 1 if len(record.get("rig_faults", [])) > retries else 0
            tries.append(result := results.result(record, {}, told["failure"]))
            if not results.passed(result):
                result["details"] = f"{details}\n  replay: {self.replay} --usecast-test {number}"
                result["raised"] = adapter.error is not None
                results.attach(result, adapter.attachments())
            elif details:
                print(details.rstrip())
            return result, adapter

        return play

    def conclude(self, result: Data, adapter: Adapter) -> None:
        """Tell pytest of the verdict."""
        record = result["record"]
        if record["verdict"] == "inconclusive":
            pytest.skip(f"inconclusive: {record['message']}")
        if record["verdict"] == "pass":
            return
        if adapter.error:
            raise adapter.error
        # With every frame hidden, pytest would say so.
        __tracebackhide__ = False
        headline = record["message"].partition("\n")[0]
        steps = result["details"].replace(f"\n  {record['message']}\n", "\n", 1)
        pytest.fail(f"{headline}\n\n{steps}", pytrace=False)

    @cached_property
    def replay(self) -> str:
        """The command that runs these tests again, from the folder in which pytest was started."""
        path, *words = shlex.split(self.arguments)
        steps = (
            self.steps_file.relative_to(self.folder) if self.steps_file.is_relative_to(self.folder) else self.steps_file
        )
        options = [respelled(word) if re.fullmatch(r"--[a-z-]+", word) else word for word in words]
        return shlex.join(["pytest", f"--usecast={path}", f"--usecast-steps={steps}", *options])
