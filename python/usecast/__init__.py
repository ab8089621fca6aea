"""Statistical usage testing: from use cases to a Markov usage chain, a test plan, tests and a reliability claim.

Each command is a function of its name, and its options are keywords:

    usecast.analyze("atm.usage", profile="night").use_cases.to_pandas()

`step`, `current`, `Inconclusive` and `RigFault` are for step definitions, which `pytest --usecast MODEL` runs.
"""

from typing import TYPE_CHECKING

from . import answers as answers
from ._calls import Tests as Tests
from ._commands import *
from ._errors import Error as Error
from ._errors import ModelWarning as ModelWarning
from ._errors import OptionError as OptionError
from ._native import VERSION
from ._steps import step as step

__version__ = VERSION

if TYPE_CHECKING:

    class Inconclusive(Exception):
        """The system did nothing wrong, but the test cannot go on."""

    class RigFault(Exception):
        """From `reset`: the rig could not start the test, which is tried again after `retry_after` seconds."""

        def __init__(self, reason: str = ..., retry_after: float = ...) -> None: ...

    class _Current:
        @property
        def lane(self) -> int: ...
        @property
        def takes(self) -> float: ...

    current: _Current
else:

    def __getattr__(name: str) -> object:
        if name in ("current", "Inconclusive", "RigFault"):
            from ._steps import runtime

            return getattr(runtime(), name)
        raise AttributeError(f"module 'usecast' has no attribute {name!r}")
