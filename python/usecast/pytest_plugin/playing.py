"""Plays one test through the step definitions. It only reports what the system said: usecast judges."""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from inspect import isawaitable
from types import SimpleNamespace
from typing import Any, TypeVar

import pytest

from .. import _steps
from .definitions import Bound, Definitions, Step, runtime

Data = dict[str, Any]
Result = TypeVar("Result")
# Calls a definition, on the thread and in the event loop where it belongs.
Invoke = Callable[[Callable[[], Any]], Any]

__tracebackhide__ = True


def directly(call: Callable[[], Any]) -> Any:
    return call()


class System(runtime.System):  # type: ignore[misc]
    """That of a generated suite, with fixtures."""

    def __init__(self, definitions: Definitions, fixtures: Mapping[str, Any], invoke: Invoke) -> None:
        def plain(bound: Bound) -> Callable[..., Any]:
            return lambda *given, **values: invoke(bound.with_arguments(fixtures, *given, **values))

        self.plain = plain
        self.steps = definitions.steps
        hooks = {"reset": lambda: None} | {name: plain(bound) for name, bound in definitions.hooks.items()}
        super().__init__(SimpleNamespace(**hooks))

    def function_of(self, step: Step) -> Callable[..., Any] | None:
        bound = self.steps.get(tuple(runtime.keys_of(step)))
        return self.plain(bound) if bound else None


class Adapter(_steps.adapter().Adapter):  # type: ignore[misc]
    """That of a generated suite, for one test."""

    def __init__(self, definitions: Definitions, fixtures: Mapping[str, Any], invoke: Invoke) -> None:
        self.new_system = partial(System, definitions, fixtures, invoke)
        self.system: System | None = None
        self.defaults = definitions.defaults
        self.kept: list[Any] = []
        # What a definition raised, if that ended the test.
        self.error: BaseException | None = None

    def line_for(self, request: Data) -> str:
        self.error = None
        try:
            if request["op"] == "reset":
                self.system = self.new_system()
                return '{"ok": true}'
            return json.dumps(self.answer(request))
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:  # noqa: BLE001 - any other is this test's verdict, and is raised again.
            self.error = error
            return json.dumps({"ok": False, **refusal(error, has_begun=request["op"] != "reset")})

    def attachments(self) -> dict[str, bytes]:
        """No slip in these may change a verdict."""
        try:
            return self.system.attachments() if self.system else {}
        except Exception as error:  # noqa: BLE001
            return {"left-out.txt": encoded(f"`attachments` raised {error!r}")}


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def refusal(error: BaseException, *, has_begun: bool) -> Data:
    message = encoded(str(error) or repr(error)).decode()
    if isinstance(error, AssertionError | pytest.fail.Exception) and has_begun:
        return {"verdict": "fail", "message": message}
    if isinstance(error, runtime.Inconclusive | pytest.skip.Exception):
        return {"verdict": "inconclusive", "message": message}
    if isinstance(error, runtime.RigFault):
        return {"verdict": "error", "message": message, "rig_fault": True, "retry_after": error.retry_after}
    prefix = "" if isinstance(error, runtime.DefinitionError) else f"{type(error).__name__}: "
    return {"verdict": "error", "message": prefix + message}


async def in_this_task(play: Callable[[Invoke], Result]) -> Result:
    """Play on another thread, and call each definition here. So the system's own tasks run while usecast waits."""
    loop = asyncio.get_running_loop()
    calls: asyncio.Queue[tuple[Any, Callable[[], Any], Future[Any]] | None] = asyncio.Queue()
    played: Future[Result] = Future()
    # The call that the thread waits for, and whether this task has stopped taking any.
    state = SimpleNamespace(due=None, has_left=False)

    def invoke(call: Callable[[], Any]) -> Any:
        state.due = due = Future[Any]()
        if state.has_left:
            raise KeyboardInterrupt
        loop.call_soon_threadsafe(calls.put_nowait, (runtime._call.get(), call, due))
        return due.result()

    def work() -> None:
        try:
            played.set_result(play(invoke))
        except BaseException as error:  # noqa: BLE001 - it is raised in the task.
            played.set_exception(error)
        loop.call_soon_threadsafe(calls.put_nowait, None)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        while job := await calls.get():
            current, call, due = job
            runtime._call.set(current)
            try:
                result = call()
                due.set_result(await result if isawaitable(result) else result)
            except (Exception, SystemExit, pytest.fail.Exception, pytest.skip.Exception) as error:  # noqa: BLE001
                due.set_exception(error)
    finally:
        state.has_left = True
        if state.due and not state.due.done():
            state.due.set_exception(KeyboardInterrupt())
        thread.join()
    return played.result()
