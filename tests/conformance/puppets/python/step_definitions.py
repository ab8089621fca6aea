"""Definitions for the puppet, which slip where a row says so."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from functools import partial
from typing import Any

from puppet import DATA, Data, PlayedAlready, Puppet
from usecast_runtime import Inconclusive, current, step

ERRORS = {
    "assertion": AssertionError,
    "exception": OSError,
    "inconclusive": Inconclusive,
    "skeleton": NotImplementedError,
}
CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "exact": Decimal,
    "nan": lambda _: float("nan"),
    "date": date.fromordinal,
    "set": set,
}


def slip_of(puppet: Puppet, text: str) -> Data:
    """How the row's definition of a step slips. One that raises does so here."""
    slip: Data = puppet.case.get("definitions", {}).get(text, {})
    if "raises" in slip:
        raise ERRORS[slip["raises"]]("as the row says")
    return slip


def client_of(puppet: Puppet) -> int | None:
    return current.lane if puppet.has_clients() else None


def reset() -> Puppet:
    return Puppet()


def listen(puppet: Puppet, seconds: float) -> Data | None:
    slip_of(puppet, "listen")
    return puppet.listen(seconds, client_of(puppet))


def ask_again(puppet: Puppet) -> None:
    slip_of(puppet, "ask again")
    puppet.ask_again(client_of(puppet))


def stimulate(name: str, text: str, puppet: Puppet, **values: Any) -> Any:
    try:
        puppet.stimulate(name, text, values, current.lane, current.takes)
    except PlayedAlready:
        raise Inconclusive("played already") from None
    return slip_of(puppet, text).get("returns")


def recognise(text: str, puppet: Puppet, said: Data) -> Any:
    slip = slip_of(puppet, text)
    if said["says"] == slip.get("also_knows"):
        return True
    if said["says"] != text:
        return False
    if "converts" in slip:
        return {name: CONVERSIONS[slip["converts"]](value) for name, value in said["values"].items()}
    return slip.get("returns", said.get("values", {}))


for each in DATA["steps"]:
    if each["actor"] == "System":
        step(each["key"])(partial(recognise, each["text"]))
    else:
        step(each["key"])(partial(stimulate, each["use_case"], each["text"]))
