"""A ward pump with five alarms. It knows the time only by its own clock, which the rig moves on."""

from collections import deque

HOUR = 3600
HARD_LIMIT = 999
BATTERY_LASTS = 2 * HOUR
# The least urgent first. The last three stop the motor.
ALARMS = ["NEAR END", "BATTERY", "DOOR", "OCCLUSION", "AIR"]
STOPPING = set(ALARMS[2:])


class WardPump:
    def __init__(self, loses_alarms: bool = False) -> None:
        self.display: deque[str] = deque()
        self._loses_alarms = loses_alarms
        self._seconds_left = 0.0
        self._started = False
        self._warned = False
        self._on_battery: float | None = None
        self._sounding: list[str] = []

    def program(self, rate: int, hours: int) -> None:
        self._seconds_left = hours * HOUR if rate <= HARD_LIMIT else 0
        self.display.append(f"CONFIRM {rate} ML/H" if self._seconds_left else "OUT OF RANGE")

    def start(self) -> None:
        self._started = self._seconds_left > 0

    def stop(self) -> None:
        self._started = False

    def advance(self, seconds: float) -> None:
        if self._started and STOPPING.isdisjoint(self._sounding):
            self._seconds_left = max(self._seconds_left - seconds, 0)
        if self._on_battery is not None:
            self._on_battery += seconds

    def show_time(self) -> None:
        self.display.append(f"{round(self._seconds_left / HOUR)} H LEFT")
        self._watch()

    def lose_mains(self) -> None:
        self._on_battery = 0
        self.display.append("ON BATTERY")

    def plug_in(self) -> None:
        self._on_battery = None
        self.clear("BATTERY")

    def sense(self, alarm: str) -> None:
        if self._loses_alarms and self._sounding:
            return
        self._sound(alarm)

    def clear(self, alarm: str) -> None:
        self._sounding = [other for other in self._sounding if other != alarm]
        self._watch()

    def _watch(self) -> None:
        """Sound what the clock has made due. It waits while a more urgent alarm sounds."""
        if (self._on_battery or 0) >= BATTERY_LASTS and self._may_sound("BATTERY"):
            self._sound("BATTERY")
        if self._started and self._seconds_left <= HOUR and not self._warned and self._may_sound("NEAR END"):
            self._warned = True
            self._sound("NEAR END")

    def _may_sound(self, alarm: str) -> bool:
        return all(ALARMS.index(alarm) > ALARMS.index(other) for other in self._sounding)

    def _sound(self, alarm: str) -> None:
        self._sounding.append(alarm)
        self.display.append(f"ALARM {alarm}" + (", STOPPED" if alarm in STOPPING else ""))
