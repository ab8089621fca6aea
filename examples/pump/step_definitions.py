"""Step definitions for models/pump.usage. PUMP_SEED seeds the pump's own choices."""

import os
import re
from random import Random

from pump import Pump
from usecast_runtime import step

# It outlives a reset, or the pump would choose alike in every test.
CHANCE = Random(os.environ.get("PUMP_SEED", "1"))


def reset() -> Pump:
    return Pump(CHANCE)


def listen(pump: Pump, seconds: float) -> str | None:
    return pump.display.popleft() if pump.display else None


def numbers(pattern: str, said: str) -> dict[str, int] | bool:
    found = re.fullmatch(pattern, said)
    return {name: int(digits) for name, digits in found.groupdict().items()} if found else False


@step("Start up: Nurse: switches the pump on")
def switches_on(pump: Pump) -> None:
    pump.switch_on()


@step("Start up: System: passes its self-test")
def passes_self_test(pump: Pump, said: str) -> bool:
    return said == "READY"


@step("Start up: System: shows a service code {code}")
def shows_service_code(pump: Pump, said: str) -> dict[str, int] | bool:
    return numbers(r"SERVICE (?P<code>\d+)", said)


@step("Program: Nurse: enters {rate} ml/h")
def enters_rate(pump: Pump, rate: int) -> None:
    pump.enter_rate(rate)


@step("Program: System: shows {rate} ml/h for confirmation")
def shows_rate(pump: Pump, said: str) -> dict[str, int] | bool:
    return numbers(r"CONFIRM (?P<rate>\d+) ML/H", said)


@step("Program: System: refuses the rate")
def refuses_rate(pump: Pump, said: str) -> bool:
    return said == "OUT OF RANGE"


@step("Program: Nurse: presses Start")
def presses_start(pump: Pump) -> None:
    pump.start()


@step("Infuse: Rig: lets a quarter of the time pass")
def lets_time_pass(pump: Pump) -> None:
    pump.pass_quarter()


@step("Infuse: System: shows {left} quarters left")
def shows_left(pump: Pump, said: str) -> dict[str, int] | bool:
    return numbers(r"(?P<left>\d)/4 LEFT", said)


@step("Infuse: System: recalibrates and shows {left} quarters left")
def recalibrates(pump: Pump, said: str) -> dict[str, int] | bool:
    return numbers(r"RECALIBRATED, (?P<left>\d)/4 LEFT", said)


@step("Infuse: System: signals the end of the infusion")
def signals_end(pump: Pump, said: str) -> bool:
    return said == "COMPLETE"


@step("Infuse: Rig: injects a bubble")
def injects_bubble(pump: Pump) -> None:
    pump.sense("AIR")


@step("Infuse: System: stops and sounds the air alarm")
def sounds_air_alarm(pump: Pump, said: str) -> bool:
    return said == "ALARM AIR, STOPPED"


@step("Infuse: Nurse: primes the line and restarts")
def primes_line(pump: Pump) -> None:
    pump.clear("AIR")
    pump.start()


@step("Infuse: Rig: clamps the line")
def clamps_line(pump: Pump) -> None:
    pump.sense("OCCLUSION")


@step("Infuse: System: stops and sounds the occlusion alarm")
def sounds_occlusion_alarm(pump: Pump, said: str) -> bool:
    return said == "ALARM OCCLUSION, STOPPED"


@step("Infuse: Nurse: frees the line and restarts")
def frees_line(pump: Pump) -> None:
    pump.clear("OCCLUSION")
    pump.start()


@step("Infuse: Rig: forces the motor to overspeed")
def forces_overspeed(pump: Pump) -> None:
    pump.sense("RUNAWAY")


@step("Infuse: System: closes the clamp and sounds the top alarm")
def closes_clamp(pump: Pump, said: str) -> bool:
    return said == "ALARM RUNAWAY, STOPPED, CLAMPED"


@step("Infuse: Rig: drains the battery")
def drains_battery(pump: Pump) -> None:
    pump.sense("BATTERY")


@step("Infuse: System: sounds the battery alarm")
def sounds_battery_alarm(pump: Pump, said: str) -> bool:
    return said == "ALARM BATTERY"


@step("Infuse: Nurse: plugs in the mains")
def plugs_in(pump: Pump) -> None:
    pump.clear("BATTERY")


@step("session: Nurse: switches the pump off")
def switches_off(pump: Pump) -> None:
    pump.switch_off()
