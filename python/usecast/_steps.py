"""Step definitions. They run on the runtime of a generated suite, so that one file of them serves both."""

import linecache
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

from . import _native

Function = TypeVar("Function", bound=Callable[..., Any])

RUNTIME = "usecast_runtime"

# For each key, its function in each file that has one. Two models may give one key different meanings.
definitions: dict[str, dict[Path, Callable[..., Any]]] = {}


def step(key: str) -> Callable[[Function], Function]:
    """Bind a function to a step, by its actor and text, or by `#` and its id. Stack it to share one.

    With a use case before the actor, it binds the step in that use case alone.
    """
    if not isinstance(key, str):
        raise TypeError('`step` takes the actor and the text, as in @step("Customer: asks for {amount}")')
    file = Path(sys._getframe(1).f_globals.get("__file__", "")).resolve()

    def bind(function: Function) -> Function:
        known = definitions.setdefault(key, {}).get(file, function)
        # A module that is imported again has new functions in the old places.
        if known is not function and getattr(known, "__globals__", None) is getattr(function, "__globals__", None):
            raise runtime().DefinitionError(f"{key!r} has two definitions")
        definitions[key][file] = function
        runtime()._definitions.setdefault(key, function)
        return function

    return bind


def load(name: str) -> ModuleType:
    module, file = ModuleType(name), f"<usecast>/{name}.py"
    source = dict(_native.runtime())[name]
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    vars(module).update(__file__=file, __tracebackhide__=True)
    exec(compile(source, file, "exec"), vars(module))  # noqa: S102
    return module


@cache
def runtime() -> Any:
    """What definitions import as `usecast_runtime`. A generated suite may have brought its own."""
    if RUNTIME not in sys.modules:
        sys.modules[RUNTIME] = load(RUNTIME)
    return sys.modules[RUNTIME]


@cache
def adapter() -> Any:
    """The module of a generated suite's `adapter.py`. The names of those that it imports stay free."""
    runtime()
    names = [name for name, _ in _native.runtime() if name != RUNTIME]
    others = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    try:
        for name in names:
            sys.modules[name] = load(name)
        return sys.modules["adapter"]
    finally:
        for name in names:
            sys.modules.pop(name, None)
        sys.modules.update(others)
