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

    def stimulate(self, name: str, text: str, values: Data, lane: int, takes: float) -> None:
        told = self.case.get("told")
        if told is not None and (lane, takes) != (told.get("lane", 0), told.get("takes", 0)):
            raise AssertionError(f"it was told the lane {lane} and the time {takes}")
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

    def has_clients(self) -> bool:
        return any("lane" in answer for answer in self.case.get("answers", []))

    def ask_again(self, lane: int | None) -> None:
        if self.to_come and self.to_come[0].get("lane") == lane:
            self.unheard.append(self.to_come[0])
        if len(self.to_come) > 1 and time.monotonic() - self.asked_at >= self.to_come[1].get("not_until", 0):
            self.to_come.popleft()

    def listen(self, seconds: float, lane: int | None) -> Data | None:
        answer = next((answer for answer in self.unheard if answer.get("lane") == lane), None)
        if answer is None or seconds < answer.get("if_given", 0):
            return None
        if time.monotonic() - self.asked_at < answer.get("repeats_for", 0):
            time.sleep(0.01)
            return answer
        if "takes" in answer:
            time.sleep(answer["takes"])
        self.unheard.remove(answer)
        return answer
