"""A `usecast run` that has lent its tests to pytest. It draws, judges and records them on a thread of its own."""

import json
import threading
from collections.abc import Callable
from typing import Any

from .._calls import Running
from .._errors import Error
from ..answers import Assessment

Data = dict[str, Any]

__tracebackhide__ = True

ABANDONED = json.dumps({"ok": False, "verdict": "error", "message": "pytest has left the test"})


class Loan:
    def __init__(self, words: list[str]) -> None:
        """`words` are those of `usecast run`. Its results are not opened until a test is started or resumed."""
        self.running = Running(["run", "--adapter=pytest", *words], lend=True)
        # A plugin may run tests in threads, and one must not get another's requests.
        self.turn = threading.Lock()
        # An exception, such as pytest-timeout's, can cut a test short at any point.
        self.is_waiting = True
        self.is_playing = False
        offer = self.receive()
        self.header: Data = offer["header"]
        # The words of `usecast run` for the same tests.
        self.arguments: str = offer["arguments"]
        # Whether a sequential plan has its claim.
        self.is_accepted: bool = offer["accepted"]
        self.numbers: list[int] = [] if self.is_accepted else offer["numbers"]

    def receive(self) -> Data:
        line = self.running.next()
        if line is None:
            self.is_waiting = self.is_playing = False
            self.running.answer(Assessment)
            raise Error("the run has ended without an answer")
        said: Data = json.loads(line)
        self.is_waiting, self.is_playing = False, "op" in said
        return said

    def exchange(self, line: str) -> Data:
        self.running.call.send(line)
        self.is_waiting = True
        return self.receive()

    def order(self, order: str, **more: object) -> Data:
        if self.is_waiting:
            self.receive()
        while self.is_playing:
            self.exchange(ABANDONED)
        return self.exchange(json.dumps({"order": order, **more}))

    def play(self, number: int, retries: int, answer: Callable[[Data], str]) -> Data:
        """Play a test, of which `answer` takes each request. Give its `record`, its `failure` and its `details`."""
        with self.turn:
            said = self.order("play", number=number, retries=retries)
            while "op" in said:
                said = self.exchange(answer(said))
        return said

    def start(self, test: str) -> None:
        with self.turn:
            self.order("start", id=test)

    def add(self, record: Data, failure: Data | None, attachments: dict[str, str]) -> None:
        """The attachments are in Base64, by their names."""
        files = [{"name": name, "content": content} for name, content in attachments.items()]
        with self.turn:
            self.is_accepted = self.order("add", record=record, failure=failure, attachments=files)["accepted"]

    def finish(self, replay: str) -> Assessment | None:
        """Give what the results prove, unless none were written. `replay` is the command for the same tests."""
        self.order("replay", command=replay)
        self.running.call.close()
        while self.running.next() is not None:
            pass
        answer = self.running.answer(Assessment)
        return answer if answer.exit_status <= 1 else None
