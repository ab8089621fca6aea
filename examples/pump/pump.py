"""A small infusion pump. It makes two choices of its own: whether its self-test fails, and when to recalibrate."""

from collections import deque
from random import Random

HARD_LIMIT = 999
SELF_TEST_FAILS = 1e-4
RECALIBRATES = 0.03


class Pump:
    def __init__(self, chance: Random) -> None:
        self.display: deque[str] = deque()
        self._chance = chance
        self._ready = False
        self._rate: int | None = None
        self._running = False
        self._alarms: set[str] = set()
        self._quarters = 4

    def switch_on(self) -> None:
        self._ready = self._chance.random() >= SELF_TEST_FAILS
        self.display.append("READY" if self._ready else f"SERVICE {self._chance.randrange(10, 100)}")

    def switch_off(self) -> None:
        self._ready = self._running = False

    def enter_rate(self, rate: int) -> None:
        if self._ready and not self._running:
            self._rate = rate if 0 < rate <= HARD_LIMIT else None
            self.display.append(f"CONFIRM {rate} ML/H" if self._rate else "OUT OF RANGE")

    def start(self) -> None:
        self._running = self._ready and self._rate is not None and self._quarters > 0 and not self._alarms

    def pass_quarter(self) -> None:
        if not self._running:
            return
        self._quarters -= 1
        prefix = "RECALIBRATED, " if self._chance.random() < RECALIBRATES else ""
        self.display.append(f"{prefix}{self._quarters}/4 LEFT")
        if self._quarters == 0:
            self._running = False
            self.display.append("COMPLETE")

    def sense(self, hazard: str) -> None:
        """React to a sensor: AIR, OCCLUSION, RUNAWAY or BATTERY. Only a low battery lets the motor run on."""
        if not self._running:
            return
        self._alarms.add(hazard)
        self._running = hazard == "BATTERY"
        clamp = ", CLAMPED" if hazard == "RUNAWAY" else ""
        self.display.append(f"ALARM {hazard}{'' if self._running else ', STOPPED'}{clamp}")

    def clear(self, hazard: str) -> None:
        self._alarms.discard(hazard)
