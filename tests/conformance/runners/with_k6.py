import json
import shutil
from pathlib import Path

from table import PUPPETS, Cases, Verdicts, prepare, read_lines, read_rounds, run, shorten_chatter, usecast


def play(cases: Cases, folder: Path) -> Verdicts:
    prepare(cases, folder)
    shutil.copytree(PUPPETS / "k6", folder, dirs_exist_ok=True)
    usecast("load", "model.usage", "--format", "k6", "-o", folder, "--seed", 1, cwd=folder)
    shorten_chatter(folder / "usecast_judge.js")
    options = ["--quiet", "--no-usage-report", "--address=", "--no-summary", "--out", "json=records.json"]
    run("k6", "run", *options, "load.js", cwd=folder, check=False)
    points = [line["data"] for line in read_lines(folder / "records.json")]
    return read_rounds([json.loads(point["metadata"]["usecast"]) for point in points if "metadata" in point])
