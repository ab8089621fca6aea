"""A small cash machine. With ATM_FAULT=1 it pays out although the bank declines, which breaks ATM-2."""

import os
from collections import deque
from dataclasses import dataclass
from enum import Enum, auto

NOTE = 100
TRIES = 3


class Phase(Enum):
    IDLE = auto()
    PIN = auto()
    MENU = auto()
    BANK = auto()


@dataclass(frozen=True)
class Output:
    """Something that a device of the machine does."""

    device: str
    content: str | int


class CashMachine:
    def __init__(self) -> None:
        self.outputs: deque[Output] = deque()
        self._faulty = os.environ.get("ATM_FAULT") == "1"
        self._phase = Phase.IDLE
        self._pin = ""
        self._wrong = 0
        self._amount = 0

    def insert_card(self, pin: str) -> None:
        if self._phase is Phase.IDLE:
            self._pin, self._wrong = pin, 0
            self._enter(Phase.PIN, "screen", "Enter your PIN")

    def enter_pin(self, pin: str) -> None:
        if self._phase is not Phase.PIN:
            return
        if pin == self._pin:
            self._enter(Phase.MENU, "screen", "Choose an amount")
            return
        self._wrong += 1
        if self._wrong < TRIES:
            self._enter(Phase.PIN, "screen", "Enter your PIN")
        else:
            self._enter(Phase.IDLE, "slot", "retain")

    def withdraw(self, amount: int) -> None:
        if self._phase is not Phase.MENU:
            return
        if amount <= 0 or amount % NOTE:
            self._enter(Phase.MENU, "screen", f"Multiples of {NOTE} only")
        else:
            self._amount = amount
            self._enter(Phase.BANK, "line", amount)

    def bank_answers(self, approved: bool) -> None:
        if self._phase is not Phase.BANK:
            return
        if approved or self._faulty:
            self._enter(Phase.MENU, "dispenser", self._amount)
        else:
            self._enter(Phase.MENU, "screen", "Not enough money")

    def line_times_out(self) -> None:
        if self._phase is Phase.BANK:
            self._enter(Phase.MENU, "screen", "The bank does not answer")

    def done(self) -> None:
        if self._phase is Phase.MENU:
            self._enter(Phase.IDLE, "slot", "eject")

    def _enter(self, phase: Phase, device: str, content: str | int) -> None:
        self._phase = phase
        self.outputs.append(Output(device, content))
