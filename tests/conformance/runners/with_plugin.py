"""`pytest --usecast`, on the definitions of the generated suite and with none of its code."""

import shutil
import sys
from pathlib import Path

from table import PUPPETS, Cases, Verdicts, prepare, run

from runners.with_run import DRAWS, read_results


def play(cases: Cases, folder: Path) -> Verdicts:
    shutil.copytree(PUPPETS / "python", folder, dirs_exist_ok=True)
    prepare(cases, folder)
    sample = ["--usecast-random", DRAWS * len(cases), "--usecast-seed", 1, "--usecast-results", "results.jsonl"]
    quiet = ["-q", "--tb=no", "-p", "no:cacheprovider", "-p", "no:locust"]
    run(sys.executable, "-m", "pytest", "--usecast", "model.usage", *sample, *quiet, cwd=folder, check=False)
    return read_results(folder)
