"""JSON objects whose keys are attributes. A subclass's annotations say what they hold."""

import keyword
import reprlib
import types
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, Union, get_args, get_origin, get_type_hints

if TYPE_CHECKING:
    import pandas

Row = TypeVar("Row", bound="Record")


class Record:
    """An object of `--json`. A key that is a Python keyword has a `_` at its end, as in `pass_`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields

    def as_dict(self) -> dict[str, Any]:
        return self._fields

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __contains__(self, key: str) -> bool:
        return key in self._fields

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._fields == other._fields

    def __dir__(self) -> Iterable[str]:
        return {*super().__dir__(), *hints(type(self)), *map(attribute, self._fields)}

    def __repr__(self) -> str:
        fields = (f"{attribute(key)}={reprlib.repr(value)}" for key, value in self._fields.items())
        return f"{type(self).__name__}({', '.join(fields)})"

    def _read(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        key, hint = name.removesuffix("_"), hints(type(self)).get(name)
        if key in self._fields:
            value = view(self._fields[key], hint)
        # JSON leaves out what is none or empty.
        elif type(None) in get_args(hint):
            value = None
        elif get_origin(hint) in (list, Rows):
            value = view([], hint)
        else:
            raise AttributeError(f"this {type(self).__name__} has no {name!r}; it has {', '.join(self._fields)}")
        self.__dict__[name] = value
        return value

    # A type checker is to know only the annotated names.
    if not TYPE_CHECKING:
        __getattr__ = _read


class Fields(Record):
    """An object whose keys are not declared."""

    def __getattr__(self, name: str) -> Any:
        return self._read(name)


class Rows(list[Row]):
    """A table, as a list of its rows."""

    def to_pandas(self) -> "pandas.DataFrame":
        return frame(self)


def frame(rows: Iterable[Record]) -> "pandas.DataFrame":
    """The keys of a nested object become columns such as `time.mean`."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("a frame needs pandas: pip install pandas") from error
    return pandas.json_normalize([row.as_dict() for row in rows])


def attribute(key: str) -> str:
    return key + "_" if keyword.iskeyword(key) else key


hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def view(value: Any, hint: Any) -> Any:
    """A value of JSON, as the type that the hint names."""
    if get_origin(hint) in (types.UnionType, Union):
        hint = get_args(hint)[0]
    if hint is Any:
        return value
    if isinstance(value, dict) and get_origin(hint) is not dict:
        return (hint or Fields)(value)
    if isinstance(value, list):
        items = [view(item, get_args(hint)[0] if hint else None) for item in value]
        is_table = get_origin(hint) is Rows if hint else all(isinstance(item, Record) for item in items)
        return Rows(items) if is_table else items
    return value
