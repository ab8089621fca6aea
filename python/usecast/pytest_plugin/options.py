"""The plugin's options. Those of `usecast run` have a prefix, since `--seed` and `--profile` are other plugins' too."""

from __future__ import annotations

import re
from typing import Any

import pytest

# The options of `usecast run` that are passed on, each with the name of its value.
VALUES = {
    "reliability": "R",
    "random": "N",
    "mtbf": "TIME",
    "confidence": "C",
    "failures": "F",
    "through": "X",
    "severity": "LEVEL",
    "seed": "S",
    "shard": "I/N",
    "build": "NAME",
    "test": "N",
    "retries": "N",
    "profile": "NAME",
    "product": "NAME",
    "max-states": "N",
    "max-steps": "N",
}
REPEATED = {"known": "X", "assume": "WHAT", "meta": "KEY=VALUE", "set": "PARAM=VALUE", "by": "WHAT"}
FLAGS = ["sequential", "resume", "overwrite", "by-step"]
NAMES = [*VALUES, *REPEATED, *FLAGS]


def declare(group: pytest.OptionGroup) -> None:
    def add(*names: str, **more: Any) -> None:
        group.addoption(*names, **more)

    add("--usecast", action="append", metavar="MODEL", help="test this .usage file; may be repeated")
    add(
        "--usecast-steps",
        action="append",
        metavar="FILE",
        help="the step definitions: once, or for each model (default: MODEL_steps.py or step_definitions.py)",
    )
    add(
        "--usecast-results",
        action="append",
        metavar="FILE",
        help="the results, for each model (default: usecast-results/MODEL.jsonl beside it; each run replaces it)",
    )
    for name in NAMES:
        spellings = [f"--usecast-{name}", *["--reliability"] * (name == "reliability")]
        if name in FLAGS:
            add(*spellings, action="store_true", help=f"as --{name} of `usecast run`")
        else:
            action, value = ("append", REPEATED[name]) if name in REPEATED else ("store", VALUES[name])
            add(*spellings, action=action, metavar=value, help=f"as --{name} of `usecast run`")


def given(config: pytest.Config) -> dict[str, Any]:
    """By their names in `usecast run`."""
    return {name: config.getoption(f"--usecast-{name}") for name in NAMES}


def respelled(text: str) -> str:
    """What `usecast run` says, with the options as pytest takes them."""
    names = "|".join(name for name in NAMES if name != "reliability")
    text = re.sub(rf"(?<![\w-])--({names})(?![\w-])", r"--usecast-\1", text)
    return re.sub(r"(?<= )-o(?= )", "--usecast-results", text)
