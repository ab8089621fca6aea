"""What the Python step definitions attach reaches the bug report of `usecast run`."""

import json
import sys
from pathlib import Path

import pytest
from conftest import USECAST, run

DEFINITIONS = """
from usecast_runtime import step

def reset(): return []
def listen(system, seconds): return None
def attachments(system): return {files}

step("User: presses")(lambda system: None)
step("System: rings")(lambda system, said: True)
"""


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        ('{"a.log": "Größe", "b.png": bytes([0, 255])}', {"a.log": "Größe".encode(), "b.png": bytes([0, 255])}),
        ('{"a.log": 7}', {"left-out.txt": b"must return a dict"}),
        ("1 / 0", {"left-out.txt": b"ZeroDivisionError"}),
    ],
)
def test_attachments_are_kept_and_change_no_verdict(tmp_path: Path, files: str, kept: dict[str, bytes]) -> None:
    (tmp_path / "bell.usage").write_text("actor User\nsession\nUser: presses\nSystem: rings\nend\n")
    run(USECAST, "generate", "bell.usage", "--random", 1, "--format", "pytest", "-o", "tests", cwd=tmp_path)
    (tmp_path / "tests/step_definitions.py").write_text(DEFINITIONS.format(files=files), encoding="utf-8")
    options = ["--adapter", f"{sys.executable} tests/adapter.py", "--random", 2, "--json", "-o", "results.jsonl"]
    answer = json.loads(run(USECAST, "run", "bell.usage", *options, check=False, cwd=tmp_path).stdout)
    assert answer["failed"] == 2
    page = tmp_path / answer["bug_reports"][0]["page"]
    for name, content in kept.items():
        assert content in page.with_name(f"{page.stem}-{name}").read_bytes()
