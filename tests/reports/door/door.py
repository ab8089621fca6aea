"""Tests for pytest. The first has the faults that FAULT names."""

import os
from collections.abc import Iterator

import pytest

IDS, FAULTS = os.environ["IDS"].split(), os.environ["FAULT"].split()
attempts: list[str] = []


@pytest.fixture
def faults(test_id: str) -> Iterator[list[str]]:
    own = FAULTS if test_id == IDS[0] else []
    yield own
    assert "teardown" not in own


@pytest.mark.parametrize("test_id", IDS)
def test_use(test_id: str, faults: list[str], subtests: pytest.Subtests, request: pytest.FixtureRequest) -> None:
    attempts.append(test_id)
    if "expected" in faults:
        request.applymarker(pytest.mark.xfail)
    if "subtests" in faults:
        with subtests.test():
            assert test_id in IDS
    assert "fails" not in faults
    assert "flaky" not in faults or attempts.count(test_id) > 1
