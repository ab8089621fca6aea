"""A system that gives the answers of a row."""

import json
import time
from collections import deque
from pathlib import Path
from typing import Any

Data = dict[str, Any]
DATA: Data = json.loads(Path(__file__).with_name("puppet.json").read_text())

played: set[str] = set()


class PlayedAlready(Exception):
    """`run` draws each row many times, and the slow ones would add up."""


class Puppet:
    def __init__(self) -> None:
        self.case: Data = {}
        self.unheard: deque[Data] = deque()
        self.asked_at = 0.0
        self.to_come: deque[Data] = deque()

    def stimulate(self, name: str, text: str, values: Data) -> None:
        # As JSON, 1 is neither 1.0 nor true.
        if values and json.dumps(values) != json.dumps(self.case["sent"]):
            raise AssertionError(f"it was sent {values}")
        if text == "asks":
            if name in played:
                raise PlayedAlready
            played.add(name)
            self.case = DATA["cases"][name]
            self.to_come += self.case.get("asked_again", [])
            time.sleep(self.case.get("asking_takes", 0))
        self.unheard += self.case.get("answers" if text == "asks" else "answers_again", [])
        self.asked_at = time.monotonic()

    def ask_again(self) -> None:
        if self.to_come:
            self.unheard.append(self.to_come[0])
        if len(self.to_come) > 1 and time.monotonic() - self.asked_at >= self.to_come[1].get("not_until", 0):
            self.to_come.popleft()

    def listen(self, seconds: float) -> Data | None:
        if not self.unheard or seconds < self.unheard[0].get("if_given", 0):
            return None
        answer = self.unheard[0]
        if time.monotonic() - self.asked_at < answer.get("repeats_for", 0):
            time.sleep(0.01)
            return answer
        if "takes" in answer:
            time.sleep(answer["takes"])
        return self.unheard.popleft()
