"""Holds export against Storm and Graphviz, and import against models that others wrote."""

import json
import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
import stormpy

MODELS = Path(__file__).parents[2] / "models"
SAMPLES = Path(os.environ["USECAST_SAMPLES"])
FREQUENCIES = SAMPLES / "graphwalker" / "frequencies.json"
# Every other sample must import.
REFUSED = {
    "altwalker-examples__checkout.json": "has no start",
    "fatihcirakoglu__PazaramaAddShoppingCart.json": "has no start",
    "sajtizsolt__model.json": "no branch of this choice is enabled",
}


def run(*arguments):
    return subprocess.run([os.environ["USECAST"], *map(str, arguments)], capture_output=True, text=True, check=False)


def usecast(*arguments):
    done = run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def samples(*folders):
    found = sorted(path for folder in folders for path in (SAMPLES / folder).glob("*") if path != FREQUENCIES)
    assert found or not SAMPLES.exists()
    return pytest.mark.parametrize("sample", found, ids=lambda path: path.name)


@pytest.mark.parametrize("name", ["atm", "bookstore", "five_states", "pump", "lottery", "parcels", "ward"])
def test_storm_agrees_with_analyze(name, tmp_path):
    folder = Path(__file__).parent if name in ("parcels", "ward") else MODELS
    model = [folder / f"{name}.usage", *(["--product", "Lotto Web"] if name == "lottery" else [])]
    figures = json.loads(usecast("analyze", *model, "--json"))
    usecast("export", *model, "-o", tmp_path / "chain.pm")
    rows = {("step", "{use_case}: {actor}: {text}".format(**row)): row for row in figures["steps"]}
    rows |= {("state", "{use_case}: {name}".format(**row)): row for row in figures["states"]}
    rows |= {("use_case", row["name"]): row for row in figures["use_cases"]}
    rows |= {("requirement", row["id"]): row for row in figures["requirements"] if row["visits"] > 0}
    labels = re.findall(r'^// (.*)\nlabel "((\w+)_\d+)"', (tmp_path / "chain.pm").read_text(), re.MULTILINE)
    label_of = {(kind, meaning): label for meaning, label, kind in labels}
    expected = {'R{"steps"}=? [F "exit"]': figures["length"]["mean"]}
    for key, row in rows.items():
        expected[f'R{{"{label_of[key]}"}}=? [F "exit"]'] = row["visits"]
        expected[f'P=? [F "{label_of[key]}"]'] = row["occurrence"]
    if name == "ward":
        expected |= {f'R{{"{reward}"}}=? [F "exit"]': figures[reward]["mean"] for reward in ("time", "cost")}
        assert len(figures["severities"]) == 3
        for row in figures["severities"]:
            expected[f'R{{"{row["name"]}"}}=? [F "exit"]'] = row["visits"]
            expected[f'P=? [F "{row["name"]}"]'] = row["occurrence"]
        # The third lane alone charts.
        charts = label_of["step", "Chart: Clerk: charts"]
        expected[f'P=? [F "{charts}" & "lane_1"]'] = 0
        expected[f'P=? [F "{charts}" & "lane_3"]'] = rows["step", "Chart: Clerk: charts"]["occurrence"]

    program = stormpy.parse_prism_program(str(tmp_path / "chain.pm"))
    properties = stormpy.parse_properties(";".join(expected), program)
    chain = stormpy.build_model(program, properties)
    for formula, figure in zip(properties, expected.values(), strict=True):
        found = stormpy.model_checking(chain, formula, only_initial_states=True).get_value(chain.initial_states[0])
        # Storm's default solver is sound to 1e-6.
        assert found == pytest.approx(figure, rel=1e-5, abs=0), formula


def test_graphviz_reads_a_chain_whose_rows_total_one():
    drawing = usecast("export", MODELS / "atm.usage", "--format", "dot")
    graph = json.loads(subprocess.check_output(["dot", "-Tdot_json"], input=drawing, text=True))
    for node in graph["objects"]:
        total = sum(float(edge["probability"]) for edge in graph["edges"] if edge["tail"] == node["_gvid"])
        assert total == pytest.approx(0 if node["name"] == "Exit" else 1)


@samples("uml", "plantuml")
def test_a_diagram_yields_utp_tests(sample, tmp_path):
    usecast("import", sample, "-o", tmp_path / "model.usage")
    usecast("check", tmp_path / "model.usage", "--deny-warnings")
    usecast("generate", tmp_path / "model.usage", "--cover", "-o", tmp_path / "suite.uml")
    assert ElementTree.parse(tmp_path / "suite.uml").findall(".//message")


@samples("graphwalker")
def test_a_graphwalker_model_analyses(sample, tmp_path):
    done = run("import", sample, "-o", tmp_path / "model.usage")
    if sample.name in REFUSED:
        assert (done.returncode, REFUSED[sample.name] in done.stderr) == (2, True)
        return
    assert done.returncode == 0, done.stderr
    assert json.loads(usecast("analyze", tmp_path / "model.usage", "--json"))["length"]["mean"] > 1


@pytest.mark.parametrize(("name", "shares"), json.loads(FREQUENCIES.read_text()).items() if SAMPLES.exists() else [])
def test_shares_agree_with_graphwalkers_own_walk(name, shares, tmp_path):
    usecast("import", FREQUENCIES.with_name(name), "--mean-length", 1_000_000, "-o", tmp_path / "model.usage")
    steps = json.loads(usecast("analyze", tmp_path / "model.usage", "--json"))["steps"]
    assert {step["text"]: step["share"] for step in steps} == pytest.approx(shares, abs=0.005)
