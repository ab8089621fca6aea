"""Step definitions: how the model's steps reach the real system. This file is yours; usecast never overwrites it.

An actor's step does something to the system. A System step is given what `listen` heard, and reports whether
it is that step, and with which values. The script judges and times. Any exception fails the execution.
Many users run these at once, so keep what belongs to one in `system`. Locust's --host is in $LOCUST_HOST.
"""

from typing import Any

from usecast_runtime import step


def reset() -> Any:
    """Begin a round for one user, in the model's initial data. What this returns is passed on as `system`."""
    raise NotImplementedError


def listen(system: Any, seconds: float) -> Any:
    """Return the next thing that the system says, in any form, or None if it says nothing within `seconds`."""
    raise NotImplementedError


def ask_again(system: Any) -> None:
    """For a step with `eventually`: repeat the last query, so that `listen` has a fresh answer."""
