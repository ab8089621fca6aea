import shutil
import sys
from pathlib import Path

from table import PUPPETS, Cases, Verdicts, prepare, read_reports, run, shorten_chatter, usecast


def play(cases: Cases, folder: Path) -> Verdicts:
    prepare(cases, folder)
    shutil.copytree(PUPPETS / "python", folder, dirs_exist_ok=True)
    usecast("emit", "saved.jsonl", "--format", "gherkin", "-o", folder, cwd=folder)
    shorten_chatter(folder / "usecast_judge.py")
    run(sys.executable, "-m", "behave", folder, "--junit", "--junit-directory", "reports", cwd=folder, check=False)
    return read_reports(folder)
