"""Family tests, and what they resolve to, go through the real tool that reads each format."""

import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
LINES = [(ROOT / "models/lottery.usage", "Lotto Web"), (HERE / "charger.usage", "app, dc, screen, réservation")]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def fragments(parts):
    for fragment in (part["fragment"] for part in parts if "fragment" in part):
        yield fragment
        for operand in fragment["operands"]:
            yield from fragments(operand["parts"])


@pytest.fixture(params=LINES, ids=lambda line: line[0].stem)
def write(request, tmp_path):
    """Give a function from an ending to the family's file, the product's file, and the family's fragments."""
    (model, product), suite, usecast = request.param, tmp_path / "suite.jsonl", os.environ["USECAST"]
    run(usecast, "generate", model, "--family", "--cover", "-o", suite)
    tests = [json.loads(line) for line in suite.read_text().splitlines()[1:-1]]
    found = [fragment for test in tests for fragment in fragments(test["family"]["parts"])]
    assert found

    def both(ending):
        family, resolved = (tmp_path / name / f"tests.{ending}" for name in ("family", "resolved"))
        for path, options in ((family, []), (resolved, ["--product", product])):
            path.parent.mkdir()
            run(usecast, "emit", suite, *options, "-o", path)
        return family, resolved, found

    return both


def assert_drawn(family, resolved, found):
    """Take the text that a tool drew of each file. It may break lines anywhere."""
    family, resolved = ("".join(text.split()) for text in (family, resolved))
    assert family.count("«VariationPoint»") == len(found)
    assert family.count("«Variant»") == sum(len(fragment["operands"]) for fragment in found)
    for fragment in found:
        labels = [f"«Variant»{operand['variant']}" for operand in fragment["operands"]]
        assert all(label.replace(" ", "") in family for label in [f"«VariationPoint»{fragment['variation']}", *labels])
    assert "System" in resolved
    assert "«" not in resolved


def test_emf_loads_the_models(write):
    check = ROOT / "../shared/tools/utp/check"
    if not check.exists():
        pytest.skip(f"{check} is not there")
    family, resolved, found = write("uml")
    lines = run(check, family, resolved, family.with_name("variability.profile.uml")).splitlines()
    assert [line.split()[0] for line in lines] == ["OK"] * 3
    assert f"CombinedFragment={len(found)}," in lines[0]
    assert "VariationPoint" not in resolved.read_text()


def test_plantuml_draws_the_fragments(write):
    *paths, found = write("puml")
    jar = Path(os.environ["TOOLS"], "plantuml/lib/plantuml.jar")
    run("java", "-Djava.awt.headless=true", "-jar", jar, "-charset", "UTF-8", "-tsvg", *paths)
    pictures = [[ElementTree.parse(picture) for picture in path.parent.glob("*.svg")] for path in paths]
    drawn = ["".join(text.text for one in each for text in one.iterfind(".//{*}text")) for each in pictures]
    assert_drawn(*drawn, found)


def test_mermaid_draws_the_fragments(write):
    *paths, found = write("md")
    diagrams = [re.findall(r"^```mermaid\n(.*?)^```$", path.read_text(), re.MULTILINE | re.DOTALL) for path in paths]
    assert_drawn(*(run("node", HERE / "mermaid.cjs", input="\0".join(each)) for each in diagrams), found)
