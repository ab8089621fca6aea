"""The hooks of the one process that writes the results and states the claims. Under xdist, that is the controller."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from .._errors import Error, Message
from . import results
from .model import Model
from .options import respelled


@dataclass
class Ledger:
    """What has been written of one model's tests."""

    model: Model
    file: Path
    # Their tokens.
    written: set[str] = field(default_factory=set)
    # The tests that have a result which is no pass.
    spoilt: set[str] = field(default_factory=set)
    # For each test that has begun, pytest's names for its variants that have passed.
    passed: dict[str, set[str]] = field(default_factory=dict)
    queued: list[tuple[str, pytest.TestReport]] = field(default_factory=list)

    def start(self, test: str) -> None:
        if not self.passed:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        self.passed.setdefault(test, set())
        if test not in self.spoilt:
            self.model.loan.start(test)

    def take(self, test: str, report: pytest.TestReport) -> None:
        self.queued.append((test, report))
        # A subtest is reported while its test is being played.
        if not self.model.loan.turn.locked():
            self.flush()

    def flush(self) -> None:
        while self.queued:
            self.write(*self.queued.pop(0))

    def blame(self, report: pytest.TestReport) -> None:
        """For a shared fixture's error. The first test takes it, since every plan counts that one."""
        test = min(self.passed)
        self.add(test, results.from_report(test, report))

    def write(self, test: str, report: pytest.TestReport) -> None:
        carried = getattr(report, "usecast", [])
        # A worker that has crashed sends nothing.
        if not report.passed and test not in self.spoilt and all(map(results.passed, carried)):
            carried = [results.from_report(test, report)]
        for result in carried:
            if results.passed(result):
                self.passed[test].add(report.nodeid)
                if len(self.passed[test]) < getattr(report, "usecast_variants", 1):
                    continue
            self.add(test, result)

    def add(self, test: str, result: results.Data) -> None:
        if result["token"] not in self.written:
            self.written.add(result["token"])
            self.model.loan.add(result["record"], result["failure"], result["attachments"])
            if not results.passed(result):
                self.spoilt.add(test)


class Recorder:
    def __init__(self, config: pytest.Config, files: dict[Model, Path | None]) -> None:
        self.config = config
        self.models = list(files)
        self.ledgers = [Ledger(model, file) for model, file in files.items() if file]
        self.is_distributed = False
        # The tests that have started, by pytest's names for them.
        self.started: dict[str, tuple[Ledger, str]] = {}
        # For each model: whether its claim is shown, and what there is to say.
        self.endings: list[tuple[Model, bool, str]] = []

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        self.is_distributed = True
        node.workerinput["usecast"] = [
            {
                **{name: getattr(model, name) for name in ("path", "name", "numbers", "retries", "arguments")},
                "steps_file": str(model.steps_file),
                "identity": [model.tag, model.loan.header["model"]["digest"]],
            }
            for model in self.models
        ]

    def pytest_report_header(self) -> list[str]:
        lines = []
        for model in self.models:
            tests = f"{len(model.numbers):,} test{'s' * (len(model.numbers) != 1)}"
            lines.append(f"usecast: {model.path}, {tests}, seed {model.loan.header['seed']}")
        return lines

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        for ledger in self.ledgers:
            test = ledger.model.test_in(nodeid)
            # What a sequential plan no longer needs is skipped, except by workers, which do not hear of that.
            if test and (self.is_distributed or test in ledger.passed or not ledger.model.loan.is_accepted):
                self.started[nodeid] = ledger, test
                self.or_exit(ledger.start, test)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if found := self.started.get(report.nodeid):
            self.or_exit(found[0].take, found[1], report)
        for ledger in self.ledgers:
            is_own = found and found[0] is ledger
            if ledger.passed and not is_own and ledger.model.name in getattr(report, "usecast_shared", []):
                self.or_exit(ledger.blame, report)

    def or_exit(self, write: Any, *arguments: object) -> None:
        """No test is played whose result could not be kept."""
        try:
            write(*arguments)
        except (Error, OSError) as error:
            pytest.exit(respelled(str(error)), pytest.ExitCode.USAGE_ERROR)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.endings = [(ledger.model, *self.close(ledger)) for ledger in self.ledgers]
        if self.endings and session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            is_good = all(is_shown for _, is_shown, _ in self.endings)
            session.exitstatus = pytest.ExitCode.OK if is_good else pytest.ExitCode.TESTS_FAILED

    def close(self, ledger: Ledger) -> tuple[bool, str]:
        loan = ledger.model.loan
        try:
            ledger.flush()
            answer = loan.finish(ledger.model.replay)
        except Error as error:
            return False, str(error)
        if answer is None:
            said: list[Message] = [message for message in loan.running.messages if message.kind == "warning"]
            return False, "\n".join([*(each.text for each in said), "Not shown: pytest ran none of its tests."])
        # The paths are absolute, since a test may change the working folder.
        return bool(answer), f"{answer}\nThe results are in {ledger.file}.".replace(f" {Path.cwd()}{os.sep}", " ")

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for model, is_shown, text in self.endings:
            terminalreporter.section(f"usecast: {model.path}", green=is_shown, red=not is_shown)
            terminalreporter.line(respelled(text))
