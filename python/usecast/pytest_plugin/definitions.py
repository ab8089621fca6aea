"""Finds the function for each step of a model, and what each takes from pytest."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import _steps

Step = dict[str, Any]
Function = Callable[..., Any]

__tracebackhide__ = True

runtime = _steps.runtime()

# The functions that are known by their names, each with what it is given after the system.
HOOKS = {"reset": None, "listen": "seconds", "ask_again": None, "attachments": None}
OPENING = '''import pytest
from usecast import step


@pytest.fixture
def system():
    """The system, in its initial state."""
    raise NotImplementedError


def listen(system, seconds):
    """Return the next thing that the system says, or None if it says nothing within `seconds`."""
    raise NotImplementedError
'''


def defaults_of(header: dict[str, Any]) -> list[Step]:
    return [{"use_case": "unasked", "actor": "System", "args": [], **rule} for rule in header.get("defaults", [])]


def steps_of(header: dict[str, Any]) -> list[Step]:
    return [*({**step, "args": step.get("parameters", [])} for step in header["steps"]), *defaults_of(header)]


def values_of(step: Step) -> list[str]:
    """What its function is given after the system."""
    if step["actor"] == "System":
        return ["said"]
    return list(runtime.number_repeats(map(runtime.parameter, runtime.names_of(step))))


def snippets(steps: list[Step]) -> str:
    """A function to fill in for each."""
    by_key = {runtime.keys_of(step)[-1]: step for step in steps}
    words = ("_".join(re.findall(r"[a-z0-9]+", step["text"].lower())[:6]) for step in by_key.values())
    names = runtime.number_repeats(runtime.parameter(name) if name[:1].isalpha() else f"step_{name}" for name in words)
    text = ""
    for (key, step), name in zip(by_key.items(), names, strict=True):
        # pytest would collect the one, and we would call the other.
        name = f"step_{name}" if name.startswith("test") or name in (*HOOKS, "step", "pytest") else name
        text += f"\n\n@step({key!r})\ndef {name}({', '.join(['system', *values_of(step)])}):\n"
        if step["actor"] == "System":
            report = ", ".join(f"{name!r}: ..." for name in runtime.names_of(step))
            text += f"    # Return {f'{{{report}}}' if report else True} if `said` is this step, and else False.\n"
        text += "    raise NotImplementedError\n"
    return text


class Bound:
    """A function, and how it is called.

    Where there is a `reset`, it is given the system and then `said` or `seconds` by position, as in a generated suite.
    Otherwise it is given all by name. Any other parameter that has no default is a fixture.
    """

    def __init__(self, function: Function, told: str | None, values: Collection[str], has_system: bool) -> None:
        self.function = function
        self.has_system = has_system
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:
            # Some built-ins have none, as in `reset = deque`.
            parameters = []
        if has_system:
            del parameters[: 2 if told else 1]
        named = [each for each in parameters if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)]
        self.told = told if any(each.name == told for each in named) else None
        self.fixtures = [each.name for each in named if each.default is each.empty and each.name not in (told, *values)]

    def with_arguments(self, fixtures: Mapping[str, Any], /, *given: Any, **values: Any) -> Callable[[], Any]:
        """`given` is the system, and then any `said` or `seconds`."""
        for name in self.fixtures:
            values[name] = fixtures[name]
        if self.has_system:
            return partial(self.function, *given, **values)
        if self.told:
            values[self.told] = given[1]
        return partial(self.function, **values)


class Definitions:
    """Those of one model."""

    def __init__(self, module: ModuleType, header: dict[str, Any], others: Collection[Path]) -> None:
        """`others` are the files of the other models' definitions."""
        self.file = Path(module.__file__ or "").resolve()
        self.others = set(others) - {self.file}
        self.defaults = defaults_of(header)

        of_steps = [function for files in _steps.definitions.values() for function in files.values()]
        hooks = {name: hook for name in HOOKS if (hook := getattr(module, name, None)) and hook not in of_steps}
        # A fixture may have such a name too.
        hooks = {name: hook for name, hook in hooks.items() if not type(hook).__module__.startswith("_pytest")}
        has_system = "reset" in hooks
        self.hooks = {
            name: Bound(hook, HOOKS[name], [], has_system and name != "reset") for name, hook in hooks.items()
        }

        self.steps: dict[tuple[str, ...], Bound] = {}
        self.missing: list[Step] = []
        for step in steps_of(header):
            keys = runtime.keys_of(step)
            if function := next(filter(None, map(self.function_of, keys)), None):
                told, values = ("said", []) if step["actor"] == "System" else (None, values_of(step))
                self.steps[tuple(keys)] = Bound(function, told, values, has_system)
            else:
                self.missing.append(step)

        everything = [*self.hooks.values(), *self.steps.values()]
        self.fixtures = list(dict.fromkeys(name for bound in everything for name in bound.fixtures))
        self.is_async = any(inspect.iscoroutinefunction(bound.function) for bound in everything)

    def function_of(self, key: str) -> Function | None:
        """The model's own file comes first, then those in its folder and below, and then the rest."""
        found = {file: each for file, each in _steps.definitions.get(key, {}).items() if file not in self.others}

        def distance(file: Path) -> tuple[bool, bool]:
            return file != self.file, not file.is_relative_to(self.file.parent)

        nearest = [file for file in found if distance(file) == min(map(distance, found))]
        if len({found[file] for file in nearest}) > 1:
            raise runtime.DefinitionError(f"{key!r} has two definitions: in {nearest[0]} and {nearest[-1]}")
        return found[nearest[0]] if nearest else None
