"""What every answer can do."""

import json
import re
from functools import cached_property
from html import escape
from typing import Any, NamedTuple, Protocol

from ._errors import Message
from ._records import Record

Block = dict[str, Any]


class Forms(Protocol):
    @property
    def status(self) -> int: ...
    def json(self) -> str: ...
    def blocks(self) -> str: ...


class Stored(NamedTuple):
    """The forms of an answer that is only its output, or that has been pickled."""

    status: int = 0
    as_json: str = "{}"
    as_blocks: str = "[]"

    def json(self) -> str:
        return self.as_json

    def blocks(self) -> str:
        return self.as_blocks


class Answer(Record):
    """A command's answer. It is false where the command's exit status is 1, as when a claim is not shown."""

    def __init__(self, forms: Forms, messages: list[Message], output: bytes) -> None:
        self._forms = forms
        self._output = output
        self.messages = messages
        self.exit_status = forms.status

    @cached_property
    def _fields(self) -> dict[str, Any]:  # type: ignore[override]
        return self.as_dict()

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        fields: dict[str, Any] = json.loads(self._forms.json())
        return fields

    @property
    def output(self) -> str:
        """What would have been written to a file, had one been named."""
        return self._output.decode()

    def __bool__(self) -> bool:
        return self.exit_status == 0

    def __reduce__(self) -> tuple[Any, ...]:
        stored = Stored(self.exit_status, self._forms.json(), self._forms.blocks())
        return type(self), (stored, self.messages, self._output)

    def _blocks(self) -> list[Block]:
        blocks: list[Block] = json.loads(self._forms.blocks())
        return [{"plain": self.output.removesuffix("\n")}, *blocks] if self._output else blocks

    def __str__(self) -> str:
        """What the command prints, and then its messages."""
        return "\n".join([*(block["plain"] for block in self._blocks()), *(each.text for each in self.messages)])

    __repr__ = __str__

    def _repr_html_(self) -> str:
        blocks = [*self._blocks(), *({"plain": each.text} for each in self.messages)]
        # Jupyter would read the text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(as_html, blocks))}</div>'


def as_html(block: Block) -> str:
    match block:
        case {"paragraph": text}:
            return "".join(f"<p>{inline(line)}</p>" for line in text.splitlines() if line)
        case {"item": text}:
            return f'<ul style="margin: 0"><li>{inline(text)}</li></ul>'
        case {"table": table}:
            return table_as_html(table)
    return f"<pre>{escape(block['plain'])}</pre>"


def inline(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def table_as_html(table: Block) -> str:
    sides = ["right" if column["numeric"] else "left" for column in table["columns"]]

    def row(tag: str, texts: list[str]) -> str:
        cells = zip(sides, texts, strict=True)
        written = (f'<{tag} style="text-align: {side}">{escape(text)}</{tag}>' for side, text in cells)
        return f"<tr>{''.join(written)}</tr>"

    head = row("th", [column["name"] for column in table["columns"]])
    body = "".join(row("td", [cell["text"] for cell in cells]) for cells in table["rows"])
    note = as_html({"paragraph": table["note"]})
    return f"<p><b>{escape(table['title'])}</b></p><table><thead>{head}</thead><tbody>{body}</tbody></table>{note}"
