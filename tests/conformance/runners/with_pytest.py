import shutil
import sys
from pathlib import Path

from table import PUPPETS, Cases, Verdicts, prepare, read_reports, run, shorten_chatter, usecast


def play(cases: Cases, folder: Path) -> Verdicts:
    prepare(cases, folder)
    shutil.copytree(PUPPETS / "python", folder, dirs_exist_ok=True)
    usecast("emit", "saved.jsonl", "--format", "pytest", "-o", folder, cwd=folder)
    shorten_chatter(folder / "usecast_judge.py")
    options = ["--quiet", "--tb=no", "--disable-plugin-autoload", "--junitxml=reports/results.xml"]
    run(sys.executable, "-m", "pytest", *options, cwd=folder, check=False)
    return read_reports(folder)
