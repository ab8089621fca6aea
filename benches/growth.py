"""Shows how `analyze` grows with a loop that holds every step. Usage: python benches/growth.py BINARY

With `--model FIELDS` instead, it prints the model.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

from measure import Measured, measure

SIZES = (280, 2_800, 28_000)


def wizard(fields: int) -> str:
    """Write a form of optional fields, which is filled in again half of the time."""
    optional = (f"maybe 50%\nUser: fills field {n}\nSystem: checks field {n}\nend\n" for n in range(fields))
    rounds = f"repeat\nUser: opens the form\n{''.join(optional)}maybe 50%\nbreak\nend\nend\n"
    return f"actor User\nuse case Fill in\n{rounds}end\n"


def analyze(binary: str, fields: int, model: Path, options: list[str]) -> Measured:
    """Time one size, and check that each field occurs in two uses of three."""
    model.write_text(wizard(fields))
    found = measure([binary, "analyze", str(model), "--json", *options])
    chances = [step["occurrence"] for step in json.loads(found.output)["steps"] if "field" in step["text"]]
    if len(chances) != 2 * fields or not all(math.isclose(chance, 2 / 3, rel_tol=1e-9) for chance in chances):
        sys.exit(f"the occurrences of {fields} fields are wrong")
    return found


def main(binary: str) -> None:
    """Print each size beside the one before."""
    # The horizon keeps the distribution of the length, which has a figure for each step of a long use, out of it.
    for options in ([], ["--full", "--horizon", "1"]):
        print("analyze", *options)
        before = None
        for fields in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                found = analyze(binary, fields, Path(folder) / "wizard.usage", options)
            ratio = f", {found.seconds / before.seconds:.1f} times as long" if before else ""
            print(f"{fields:>7,} fields: {found.seconds:.3f} s, {found.megabytes:.0f} MB{ratio}")
            before = found


if __name__ == "__main__":
    if sys.argv[1] == "--model":
        print(wizard(int(sys.argv[2])), end="")
    else:
        main(sys.argv[1])
