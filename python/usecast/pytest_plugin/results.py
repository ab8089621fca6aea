"""What became of a test, on its way from the process that played it to the one that writes the results.

It travels on pytest's reports. Whatever pytest did not pass is no pass, and no later try makes up for it.
"""

import base64
import uuid
from typing import Any

import pytest

from .playing import encoded

Data = dict[str, Any]

# The end of a captured stream that is kept, in characters.
KEPT = 200_000
# The results of every try of a test, in the process that plays it.
TRIES = pytest.StashKey[list[Data]]()


def result(record: Data, attachments: dict[str, bytes], failure: Data | None = None) -> Data:
    """It is plain JSON, for xdist. Its token tells it from another try's."""
    made = {"token": uuid.uuid4().hex, "record": record, "failure": failure, "attachments": {}}
    attach(made, attachments)
    return made


def attach(made: Data, files: dict[str, bytes]) -> None:
    made["attachments"] |= {name: base64.b64encode(content).decode() for name, content in files.items()}


def passed(made: Data) -> bool:
    return bool(made["record"]["verdict"] == "pass")


def from_report(test: str, report: pytest.TestReport, played: Data | None = None) -> Data:
    """For a test to which only pytest objects. It may have been `played` to its end."""
    if report.skipped and isinstance(report.longrepr, tuple):
        verdict, message = "inconclusive", f"pytest skipped it: {report.longrepr[2].removeprefix('Skipped: ')}"
    else:
        crash = getattr(report.longrepr, "reprcrash", None)
        reason = (
            crash.message if crash else report.longreprtext or getattr(report, "wasxfail", "") or "it was not played"
        )
        phase = f" in its {report.when}" if report.when in ("setup", "teardown") else ""
        verdict, message = "error", f"pytest did not pass it{phase}: {reason.strip()[-2000:]}"
    record = {
        **(played["record"] if played else {"id": test}),
        "verdict": verdict,
        "message": encoded(message).decode(),
    }
    return result(record, files_of(report))


def files_of(report: pytest.TestReport) -> dict[str, bytes]:
    texts = {
        "traceback.txt": report.longreprtext if report.failed and not getattr(report, "usecast_judged", False) else "",
        "log.txt": report.caplog,
        "stdout.txt": report.capstdout,
        "stderr.txt": report.capstderr,
    }
    return {name: encoded(text[-KEPT:] + "\n") for name, text in texts.items() if text}


def load_onto(report: pytest.TestReport, test: str, tries: list[Data]) -> None:
    """Every report carries every try that did not pass, since a plugin that tries again may drop reports."""
    if not report.passed:
        if all(map(passed, tries)):
            tries[:] = [from_report(test, report, tries[-1] if tries else None)]
        elif report.when == "call":
            attach(tries[-1], files_of(report))
    spoilt = [each for each in tries if not passed(each)]
    # A pass counts only once its fixtures have ended well too.
    vars(report)["usecast"] = spoilt or (tries[-1:] if report.when == "teardown" else [])
