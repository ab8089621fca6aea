#!/usr/bin/env python3
"""Random generation against GraphWalker's `offline` on the same graph, and how ranking scales.

python benches/generate.py target/release/usecast graphwalker-cli.jar
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import measure

SHOP = str(Path(__file__).with_name("twins") / "shop.usage")
PAGES = ["Home", "Search", "Product", "Cart", "Payment"]
WALKED = 500_000


def write_twins(folder: Path) -> tuple[Path, Path]:
    """Write five pages that all lead to one another. Going to a page and seeing it are a step each, in both."""
    edges = [
        {"id": f"{a}{b}", "name": f"opens{b}", "sourceVertexId": a, "targetVertexId": b} for a in PAGES for b in PAGES
    ]
    vertices = [{"id": page, "name": f"shows{page}"} for page in PAGES]
    graph = {"models": [{"name": "pages", "startElementId": "Home", "vertices": vertices, "edges": edges}]}
    (folder / "pages.json").write_text(json.dumps(graph))
    choice = "\nor\n".join(f"User: opens{page}\nSystem: shows{page}" for page in PAGES)
    flow = f"actor User\nsession\nrepeat\neither\n{choice}\nend\nmaybe 10%\nbreak\nend\nend\nend\n"
    (folder / "pages.usage").write_text(flow)
    return folder / "pages.json", folder / "pages.usage"


def main() -> None:
    binary, jar = sys.argv[1:]
    with tempfile.TemporaryDirectory() as name:
        graph, pages = write_twins(Path(name))
        suite = Path(name) / "suite.jsonl"
        theirs = measure(["java", "-jar", jar, "offline", "-d", "1", "-m", str(graph), f"random(length({WALKED}))"], 1)
        rate = theirs.output.count("\n") / theirs.seconds
        print(f"GraphWalker: {rate:,.0f} steps a second, {theirs.megabytes:.0f} MB")
        for model, tests in [(str(pages), 50_000), (str(pages), 500_000), (SHOP, 250_000)]:
            ours = measure([binary, "generate", model, "--random", str(tests), "--seed", "1", "-o", str(suite)])
            with suite.open("rb") as file:
                file.seek(-4000, 2)
                steps = json.loads(file.read().splitlines()[-1])["steps"]
            ratio = steps / ours.seconds / rate
            print(
                f"{Path(model).stem}, {tests:,} tests: {steps / ours.seconds:,.0f} steps a second, "
                f"{ratio:.0f} times as many, {ours.megabytes:.0f} MB"
            )
        few, many = (
            measure([binary, "generate", SHOP, "--most-likely", count, "-o", str(suite)]).seconds
            for count in ("10000", "100000")
        )
        print(f"shop, most likely: 10,000 in {few:.2f} s, 100,000 in {many:.2f} s, {many / few:.1f} times as long")


if __name__ == "__main__":
    main()
