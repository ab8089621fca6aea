"""Step definitions: how the model's steps reach the real system. This file is yours; usecast never overwrites it.

An actor's step does something to the system. A System step is given what `listen` heard, and reports whether
it is that step, and with which values. The runtime judges: it compares the values and watches the timers.
"""

from typing import Any

from usecast_runtime import step


def reset() -> Any:
    """Put the system in its initial state. What this returns is passed to the others as `system`."""
    raise NotImplementedError


def listen(system: Any, seconds: float) -> Any:
    """Return the next thing that the system says, in any form, or None if it says nothing within `seconds`."""
    raise NotImplementedError


def ask_again(system: Any) -> None:
    """For a step with `eventually`: repeat the last query, so that `listen` has a fresh answer."""


def attachments(system: Any) -> dict[str, str | bytes]:
    """After a test of `usecast run` that did not pass: files for its report, such as {"server.log": text}."""
    return {}
