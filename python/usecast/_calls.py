"""Turns arguments into a command's words, and follows the command to its answer."""

import json
import logging
import os
import sys
import warnings
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from . import _native
from ._answer import Answer, Forms, Stored
from ._errors import Error, Message, ModelWarning, OptionError
from ._records import Fields, frame
from .answers import Suite, Test, Trailer

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Self

One = TypeVar("One")
Kind = TypeVar("Kind", bound=Answer)

StrPath: TypeAlias = str | os.PathLike[str]
# Such as 0.999, "99.9%" or "40h".
Quantity: TypeAlias = str | float | timedelta
Many: TypeAlias = One | Sequence[One]
# Such as {"limit": 5}, or "limit=5".
Pairs: TypeAlias = Mapping[str, str | float | bool | timedelta] | Many[str]
Options: TypeAlias = Mapping[str, object]

BAD_INPUT = 2

logger = logging.getLogger("usecast")


def word(value: object) -> str:
    match value:
        case str() | os.PathLike():
            return os.fsdecode(value)
        case bool():
            return str(value).lower()
        case timedelta():
            return word(value.total_seconds()) + "s"
        case float():
            # The shortest decimal that reads as it, and no exponent.
            return format(Decimal(repr(float(value))), "f").removesuffix(".0")
        case Real() | Decimal():
            return str(value)
    raise TypeError(f"{value!r} is no text, number, time or path")


def each(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, Mapping):
        return [f"{key}={word(item)}" for key, item in value.items()]
    if isinstance(value, Sequence | Iterator) and not isinstance(value, str | bytes):
        return [text for item in value for text in each(item)]
    return [word(value)]


def words_of(command: str, positional: Sequence[object], options: Options) -> list[str]:
    """No value can pass for an option."""
    words = [command]
    for name, value in options.items():
        if value is not False:
            words += [f"--{name}"] if value is True else [f"--{name}={text}" for text in each(value)]
    return [*words, "--", *each(positional)]


class Running:
    """A command under way."""

    def __init__(self, words: list[str], *, lend: bool = False) -> None:
        try:
            self.call = _native.Call(words, lend=lend)
        except ValueError as error:
            raise OptionError(str(error).split("\n\nUsage:")[0].split("\n\nFor more information")[0]) from None
        self.messages: list[Message] = []
        self.forms: Forms | None = None

    def next(self) -> Any:
        """The next piece of output, or line for a runner. It is None at the end."""
        while event := self.call.next():
            match event:
                case "message", text:
                    self.messages.append(message := Message(json.loads(text)))
                    logger.info("%s", message.text)
                case "answer", forms:
                    self.forms = forms
                case _, content:
                    return content
        return None

    def read(self) -> bytes | None:
        """The next piece of output. An interrupt is passed on once the command has stopped."""
        try:
            piece: bytes | None = self.next()
        except BaseException:
            self.stop()
            raise
        return piece

    def stop(self) -> None:
        """A run lets the tests in flight finish, since one that is cut off counts against the claim."""
        self.call.cancel()
        try:
            while self.call.next():
                pass
        except KeyboardInterrupt:
            self.call.kill_adapters()
            raise

    def answer(self, kind: type[Kind], output: bytes = b"") -> Kind:
        """For a command that has ended."""
        errors = [message for message in self.messages if message.kind == "error"]
        if errors or (self.forms and self.forms.status == BAD_INPUT):
            found = [diagnostic for error in errors for diagnostic in error.diagnostics]
            partial = self.forms and kind(self.forms, self.messages, output)
            raise Error("\n".join(error.text for error in errors), found, partial)
        return kind(self.forms or Stored(), self.messages, output)


def warn(messages: list[Message]) -> None:
    """Each points at the caller's own line."""
    level, caller = 1, sys._getframe()
    while caller.f_back and caller.f_globals.get("__package__") == __package__:
        level, caller = level + 1, caller.f_back
    for message in messages:
        if message.kind == "warning":
            warnings.warn(message.text.removeprefix("warning: "), ModelWarning, stacklevel=level)


def call(kind: type[Kind], command: str, positional: Sequence[object], options: Options) -> Kind:
    running = Running(words_of(command, positional, options))
    answer = running.answer(kind, b"".join(iter(running.read, None)))
    warn(answer.messages)
    return answer


def serve(command: str, positional: Sequence[object], options: Options) -> None:
    """A server ends only with its process, so it gets one of its own."""
    import subprocess

    words = words_of(command, positional, options)
    # A notebook shows only what goes through `sys.stdout`. The language server needs the real streams.
    relayed = {} if command == "lsp" else {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    said: deque[str] = deque(maxlen=100)
    with subprocess.Popen([sys.executable, "-m", "usecast", *words], encoding="utf-8", **relayed) as server:  # type: ignore[call-overload]
        try:
            for line in server.stdout or []:
                said.append(line)
                print(line, end="", flush=True)
            server.wait()
        finally:
            server.terminate()
    if server.returncode == BAD_INPUT:
        raise Error("".join(said).strip() or f"`{command}` was refused")


def make_tests(command: str, positional: Sequence[object], options: Options) -> "Tests | Suite":
    if options["output"] is not None or options["format"] is not None:
        return call(Suite, command, positional, options)
    return Tests(Running(words_of(command, positional, {**options, "format": "jsonl"})))


class Tests:
    """The tests of a suite. They are made as they are read, and can be read once."""

    __test__ = False

    def __init__(self, running: Running) -> None:
        self._running = running
        self._lines: deque[bytes] = deque()
        self._rest = b""
        self._warned = 0
        self._is_closed = False
        # The seed, the plan, and the model's steps.
        self.header = Fields(self._next_line() or {})
        # The counts and the coverage, once the last test has been read.
        self.trailer: Trailer | None = None

    @property
    def messages(self) -> list[Message]:
        return self._running.messages

    def _next_line(self) -> dict[str, Any] | None:
        while not self._lines:
            try:
                piece = self._running.read()
            except BaseException:
                self._is_closed = True
                raise
            unwarned, self._warned = self.messages[self._warned :], len(self.messages)
            warn(unwarned)
            if piece is None:
                self._running.answer(Suite)
                return None
            *whole, self._rest = (self._rest + piece).split(b"\n")
            self._lines += whole
        line: dict[str, Any] = json.loads(self._lines.popleft())
        return line

    def __iter__(self) -> "Tests":
        return self

    def __next__(self) -> Test:
        # A part of a sample must not pass for the whole.
        if self._is_closed:
            raise ValueError("these tests were closed or interrupted; generate them again")
        while line := self._next_line():
            if "end" not in line:
                return Test(line)
            self.trailer = Trailer(line)
        raise StopIteration

    def to_pandas(self) -> "pandas.DataFrame":
        """A row for each test that has not been read."""
        return frame(self)

    def close(self) -> None:
        """Make no more."""
        self._is_closed = True
        self._running.stop()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        header = self.header
        return f"<tests of {header.model.name}: {header.strategy}, seed {header.seed}; iterate to make them>"
