import shutil
from pathlib import Path

from table import PUPPETS, Cases, Verdicts, prepare, read_lines, read_rounds, run, shorten_chatter, usecast


def play(cases: Cases, folder: Path) -> Verdicts:
    prepare(cases, folder)
    shutil.copytree(PUPPETS / "python", folder, dirs_exist_ok=True)
    usecast("load", "model.usage", "--format", "locust", "-o", folder, "--seed", 1, cwd=folder)
    shorten_chatter(folder / "usecast_judge.py")
    run("locust", "--headless", "--only-summary", "--records", "records", cwd=folder, check=False)
    (records,) = (folder / "records").iterdir()
    return read_rounds(read_lines(records))
