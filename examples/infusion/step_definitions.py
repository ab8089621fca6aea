"""Step definitions for models/infusion.usage. With PUMP_FAULT set, the pump loses an alarm while another sounds."""

import os
import re

from usecast_runtime import current, step
from ward_pump import WardPump


def reset() -> WardPump:
    return WardPump(loses_alarms="PUMP_FAULT" in os.environ)


def listen(pump: WardPump, seconds: float) -> str | None:
    return pump.display.popleft() if pump.display else None


def later(pump: WardPump) -> WardPump:
    """Move the pump's clock on by what the step takes."""
    pump.advance(current.takes)
    return pump


@step("Nurse: enters {rate} ml/h for {hours} hours")
def enters(pump: WardPump, rate: int, hours: int) -> None:
    later(pump).program(rate, hours)


@step("Nurse: presses Start")
def presses_start(pump: WardPump) -> None:
    later(pump).start()


@step("Nurse: presses Stop")
def presses_stop(pump: WardPump) -> None:
    later(pump).stop()


@step("Patient: rests for an hour")
def rests(pump: WardPump) -> None:
    later(pump).show_time()


@step("Rig: cuts the power")
def cuts_the_power(pump: WardPump) -> None:
    pump.lose_mains()


@step("Nurse: plugs the pump in")
def plugs_in(pump: WardPump) -> None:
    later(pump).plug_in()


@step("Nurse: comes and silences it")
def silences(pump: WardPump) -> None:
    later(pump).clear("NEAR END")


@step("Nurse: opens the door")
def opens_the_door(pump: WardPump) -> None:
    later(pump).sense("DOOR")


@step("Nurse: shuts the door")
def shuts_the_door(pump: WardPump) -> None:
    later(pump).clear("DOOR")


@step("Patient: lies on the line")
def lies_on_the_line(pump: WardPump) -> None:
    pump.sense("OCCLUSION")


@step("Nurse: frees the line")
def frees_the_line(pump: WardPump) -> None:
    later(pump).clear("OCCLUSION")


@step("Rig: injects a bubble")
def injects_a_bubble(pump: WardPump) -> None:
    pump.sense("AIR")


@step("Nurse: primes the line")
def primes_the_line(pump: WardPump) -> None:
    later(pump).clear("AIR")


@step("System: shows {rate} ml/h for confirmation")
def shows_the_rate(pump: WardPump, said: str) -> dict[str, int] | bool:
    found = re.fullmatch(r"CONFIRM (\d+) ML/H", said)
    return {"rate": int(found[1])} if found else False


@step("System: shows {left} hours left")
def shows_the_time(pump: WardPump, said: str) -> dict[str, int] | bool:
    found = re.fullmatch(r"(\d+) H LEFT", said)
    return {"left": int(found[1])} if found else False


@step("System: refuses the rate")
def refuses(pump: WardPump, said: str) -> bool:
    return said == "OUT OF RANGE"


@step("System: shows that it runs on its battery")
def shows_the_battery(pump: WardPump, said: str) -> bool:
    return said == "ON BATTERY"


@step("System: sounds the near-end alarm")
def sounds_near_end(pump: WardPump, said: str) -> bool:
    return said == "ALARM NEAR END"


@step("System: sounds the battery alarm")
def sounds_battery(pump: WardPump, said: str) -> bool:
    return said == "ALARM BATTERY"


@step("System: stops and sounds the door alarm")
def sounds_door(pump: WardPump, said: str) -> bool:
    return said == "ALARM DOOR, STOPPED"


@step("System: stops and sounds the occlusion alarm")
def sounds_occlusion(pump: WardPump, said: str) -> bool:
    return said == "ALARM OCCLUSION, STOPPED"


@step("System: stops and sounds the air alarm")
def sounds_air(pump: WardPump, said: str) -> bool:
    return said == "ALARM AIR, STOPPED"
