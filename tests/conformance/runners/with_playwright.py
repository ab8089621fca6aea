import os
import shutil
from pathlib import Path

from table import PUPPETS, Cases, Verdicts, prepare, read_reports, run, shorten_chatter, usecast


def write(folder: Path) -> None:
    shutil.copytree(PUPPETS / "playwright", folder, dirs_exist_ok=True)
    usecast("emit", "saved.jsonl", "--format", "playwright", "-o", folder, cwd=folder)
    (folder / "node_modules").symlink_to(os.environ["NODE_PATH"])


def play(cases: Cases, folder: Path) -> Verdicts:
    prepare(cases, folder)
    write(folder)
    shorten_chatter(folder / "usecast_judge.js")
    run("tsc", cwd=folder)
    report = "PLAYWRIGHT_JUNIT_OUTPUT_FILE=reports/results.xml"
    run("env", report, "playwright", "test", "--reporter=./expectations.ts,junit", cwd=folder, check=False)
    return read_reports(folder)
