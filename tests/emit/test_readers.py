"""Each format goes through the real tool that reads it, and awkward text comes out as it went in."""

import csv
import json
import re
import sys
from xml.etree import ElementTree

import openpyxl
import pytest
from behave.parser import parse_file
from conftest import AWKWARD, CARRIED, DEVICES, ROOT, TOOLS, USECAST, Runner, read_suite, run, sentence
from openpyxl.utils.escape import unescape

HEADER, TESTS = read_suite(AWKWARD)
SENTENCES = [sentence(step) for step in TESTS[0]["steps"]]
LABELS = {f"{n}. {text}" for n, text in enumerate(SENTENCES, 1)} | {actor["name"] for actor in HEADER["actors"]}
CARRIED_TESTS = read_suite(CARRIED)[1]
DEVICE_TESTS = read_suite(DEVICES)[1]
STORED_TESTS = TESTS + CARRIED_TESTS + DEVICE_TESTS
MARKUP = CARRIED_TESTS[0]["steps"][0]["args"][0]["value"]
LABELS |= {
    f"1. submits «{MARKUP}»",
    "2. shows the issue as <note the number as A>",
    '6. opens /issues/<A> and types "<B>"',
    f'7. says <"#" followed by A followed by «{MARKUP}»>',
    "10. lists <an empty list>",
    "3. reads <2.5 + (B / 1000), give or take 0.5%> (no sooner than 0.2s, within 2s)",
    "Buyer (lane 2)",
    "6. frees the line (stands for 3min and needs 20s to run)",
    "severity critical",
}
ALARM = DEVICE_TESTS[0]["steps"][3]["interrupt"]
MERMAID = (ROOT / "tests/emit/draw_mermaid.mjs").read_text()


def write_all(folder, ending):
    """Write the three awkward suites, and suites of the cash machine and the pump."""
    paths = [folder / f"{name}.{ending}" for name in ("awkward", "carried", "devices", "atm", "pump")]
    run(USECAST, "emit", AWKWARD, "-o", paths[0])
    run(USECAST, "emit", CARRIED, "-o", paths[1])
    run(USECAST, "emit", DEVICES, "-o", paths[2])
    for path in paths[3:]:
        run(USECAST, "generate", ROOT / f"models/{path.stem}.usage", "--random", 10, "--seed", 7, "-o", path)
    return paths


def test_emf_loads_the_utp_models(tmp_path):
    check = ROOT / "../shared/tools/utp/check"
    if not check.exists():
        pytest.skip(f"{check} is not there")
    results, log = tmp_path / "results.csv", tmp_path / "log.uml"
    results.write_text(f"id,verdict,note\n{TESTS[0]['id']},fail,<no> & more\n{TESTS[1]['id']},pass,\n")
    run(USECAST, "assess", AWKWARD, results, "-o", log, check=False)
    family = tmp_path / "family.uml"
    run(USECAST, "generate", ROOT / "tests/emit/hotel.usage", "--family", "--cover", "-o", family)
    profiles = [tmp_path / f"{name}.profile.uml" for name in ("utp", "usage")]
    lines = run(check, *write_all(tmp_path, "uml"), family, log, *profiles).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["OK"] * 9


def test_plantuml_draws_the_text(tmp_path):
    plantuml = ["java", "-Djava.awt.headless=true", "-jar", TOOLS / "plantuml/lib/plantuml.jar"]
    run(*plantuml, "-charset", "UTF-8", "-tsvg", *write_all(tmp_path, "puml"))
    assert len(list(tmp_path.glob("T*.svg"))) == len(STORED_TESTS) + 20
    pictures = [ElementTree.parse(tmp_path / f"{test['id']}.svg") for test in STORED_TESTS]
    drawn = {text.text.replace("\xa0", " ") for picture in pictures for text in picture.iterfind(".//{*}text")}
    assert (LABELS | {f"[{ALARM}]"}) - drawn == set()


@pytest.mark.parametrize("ending", ["md", "mmd"])
def test_mermaid_draws_the_text(tmp_path, ending):
    diagrams = [path.read_text() for path in write_all(tmp_path, ending)]
    if ending == "md":
        diagrams = re.findall(r"^```mermaid\n(.*?)^```$", "".join(diagrams), re.MULTILINE | re.DOTALL)
        assert len(diagrams) == len(STORED_TESTS) + 20
    drawn = run("node", "--input-type=module", "-e", MERMAID, input="\0".join(diagrams), cwd=TOOLS / "node").stdout
    assert (LABELS | {f"interrupt {ALARM}"}) - set(drawn.splitlines()) == set()


def test_behave_parses_the_text(tmp_path):
    Runner("behave", tmp_path).write("emit", AWKWARD)
    feature = parse_file(str(tmp_path / "suite.feature"))
    assert feature.name == HEADER["model"]["name"]
    assert [len(scenario.steps) for scenario in feature.scenarios] == [len(test["steps"]) + 1 for test in TESTS]
    assert all(step.name.endswith(text) for step, text in zip(feature.scenarios[0].steps, SENTENCES, strict=False))


def test_a_workbook_has_verdicts_to_choose_and_no_formula(tmp_path):
    run(USECAST, "emit", AWKWARD, "-o", tmp_path / "tests.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "tests.xlsx").active
    assert {cell.data_type for row in sheet.rows for cell in row if str(cell.value).startswith("=")} == {"s"}
    (verdicts,) = sheet.data_validations.dataValidation
    assert (str(verdicts.sqref), verdicts.formula1) == (f"H2:H{sheet.max_row}", '"pass,fail,inconclusive,error"')


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_sheet_with_carried_values_is_filled_in_and_assessed(tmp_path, ending):
    path = tmp_path / f"tests.{ending}"
    run(USECAST, "emit", CARRIED, "-o", path)
    if ending == "xlsx":
        # Excel reads `_x0041_` as `A`, so its underscore is escaped. openpyxl leaves that to its caller.
        cells = openpyxl.load_workbook(path).active.values
        rows = [[unescape(str(cell or "")) for cell in row] for row in cells]
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file))
    assert rows[1][3:5] == [f"Member: submits «{MARKUP}»", f"t = «{MARKUP}» (odd)"]

    rows[2][8] = "A = 17"
    for row in rows[1:]:
        row[7] = "pass" if row[8].startswith("A verdict") else ""
    rows[len(CARRIED_TESTS[0]["steps"]) + 3][7] = "fail"
    if ending == "xlsx":
        book = openpyxl.load_workbook(path)
        for cells, row in zip(book.active.rows, rows, strict=True):
            cells[7].value, cells[8].value = row[7:]
        book.save(path)
    else:
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)
    answer = json.loads(run(USECAST, "assess", CARRIED, path, "--json", check=False).stdout)
    (failure,) = answer["failures"]
    assert failure["example"] == CARRIED_TESTS[1]["id"]
    assert failure["trace"][-1] == "3. System: reads 2.5 + (<x of step 2> / 1000) ± 0.5%"


def test_behave_parses_lanes_and_finds_tests_by_severity(tmp_path):
    Runner("behave", tmp_path).write("emit", DEVICES)
    scenarios = parse_file(str(tmp_path / "suite.feature")).scenarios
    assert [scenario.tags for scenario in scenarios] == [["R-1", "severity.critical"], ["R-1", "severity.major"]]
    assert scenarios[1].steps[9].name == "System (lane 2): issues a ticket [severity major]"


def test_a_workbook_with_lanes_is_filled_in_and_assessed(tmp_path):
    path = tmp_path / "tests.xlsx"
    run(USECAST, "emit", DEVICES, "-o", path)
    book = openpyxl.load_workbook(path)
    sheet = book.active
    (verdicts,) = sheet.data_validations.dataValidation
    assert (sheet["L1"].value, str(verdicts.sqref)) == ("verdict", "L2:L23")
    assert (sheet["C1"].value, sheet["C20"].value) == ("lane", 2)
    sheet["L10"], sheet["L20"], sheet["L23"] = "pass", "fail", "pass"
    book.save(path)
    (failure,) = json.loads(run(USECAST, "assess", DEVICES, path, "--json", check=False).stdout)["failures"]
    assert failure["example"] == DEVICE_TESTS[1]["id"]
    assert "issues a ticket" in failure["trace"][-1]


def test_a_skeleton_errs_until_it_is_filled_in(runner):
    runner.write("emit", AWKWARD)
    ids = [test["id"] for test in TESTS]
    assert runner.verdicts() == dict.fromkeys(ids, "error")
    stub = r"raise NotImplementedError|throw new Unsupported.*"
    skeleton = runner.definitions.read_text()
    if runner.language == "python":
        run(sys.executable, "-m", "ruff", "check", "--isolated", "--select=F", runner.definitions)
        run(sys.executable, "-m", "mypy", "--strict", runner.definitions.name, cwd=runner.folder)

    # With the hooks alone, only the test without steps can pass.
    hooks = iter(["return;", "return null;"] if runner.language == "java" else ["pass", "pass"])
    runner.definitions.write_text(re.sub(stub, lambda _: next(hooks), skeleton, count=2))
    assert runner.verdicts() == dict(zip(ids, ["error", "error", "error", "pass"], strict=True))

    runner.definitions.write_text(echo(skeleton, runner.language))
    assert "new step" not in runner.write("emit", AWKWARD)
    assert runner.verdicts() == dict(zip(ids, ["pass", "pass", "fail", "pass"], strict=True))


def echo(skeleton, language):
    """Fill in the awkward suite's skeleton for a system that repeats what it is told.

    Each stimulus says its own place in the file, which only the definition after it recognises.
    """
    if language == "python":
        parts = skeleton.split("raise NotImplementedError")
        bodies = ["return []", "return system.pop(0) if system else None", "pass"]
        bodies += [body for n in range(12) for body in (f"system.append({n})", f"return said == {n}")]
        values = '{"class": class_, "system": system_, "x": x, "x_2": x_2}'
        bodies += [f'system += [{values}] + ["code"] * (class_ == "")', "return isinstance(said, dict) and said"]
        bodies += ['return said == "code" and {"code": 7}'] + ["return False"] * 3
    else:
        queue = "class StepDefinitions {\n    final java.util.Queue<Object> queue = new java.util.ArrayDeque<>();"
        parts = re.split(r"throw new Unsupported.*", skeleton.replace("class StepDefinitions {", queue))
        bodies = ["", "return queue.poll();", ""]
        bodies += [body for n in range(12) for body in (f"queue.add({n});", f"return said.equals({n});")]
        bodies += ['queue.add(args); if (args.get("class").equals("")) queue.add("code");']
        bodies += ["return said instanceof Map ? said : false;"]
        bodies += ['return said.equals("code") ? Map.of("code", 7) : false;'] + ["return false;"] * 3
    return "".join(part + body for part, body in zip(parts, [*bodies, ""], strict=True))
