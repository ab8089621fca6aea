"""`pytest --usecast MODEL --reliability 99%`. Without `--usecast`, this only declares its options."""

from __future__ import annotations

import pytest

from .. import _steps
from .options import declare


def pytest_addoption(parser: pytest.Parser) -> None:
    declare(parser.getgroup("usecast", "usage testing with usecast"))


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Definitions that were written for a generated suite take `step` from its runtime."""
    if early_config.known_args_namespace.usecast:
        _steps.runtime().step = _steps.step


def pytest_configure(config: pytest.Config) -> None:
    if config.option.usecast and not config.option.help:
        if int(pytest.__version__.partition(".")[0]) < 8:
            raise pytest.UsageError("--usecast needs pytest 8 or later")
        from .session import configure

        _steps.runtime().step = _steps.step
        configure(config)
    elif config.option.usecast_reliability:
        raise pytest.UsageError("--reliability needs a model: --usecast MODEL")
