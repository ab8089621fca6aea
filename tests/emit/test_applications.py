"""What the generated tests say of captures and waits, which the table of verdicts cannot show."""

import json
import re
from xml.etree import ElementTree

from conftest import USECAST, run

MODEL = """
actor Member
class Issue: up to 2
  key: text
end
use case Open
  Member: opens an issue
  new Issue as i
  System: gives {key into i.key}
  Member: searches
  System: lists {keys = list(x.key for x in Issue)}
    eventually 1s
end
use case Search
  Member: searches
  System: lists {keys = list(x.key for x in Issue)}
    eventually 100ms
end
session
  do Open
  do Search
end
"""

# The index is late at the first search. At the second it has lost the issue, and has one that nobody opened.
PYTHON = r"""
from usecast_runtime import step
KEY = "k\x1b[2J\n</failure>"
SEARCHES = [[], [KEY]]
def reset():
    return []
def listen(said, seconds):
    return said.pop() if said else None
@step("Member: opens an issue")
def opens(said):
    said.append(KEY)
@step("Member: searches")
def ask_again(said):
    said.append(SEARCHES.pop(0) if SEARCHES else ["ghost"])
@step("System: gives {key}")
def gives(_, said):
    return {"key": said}
@step("System: lists {keys}")
def lists(_, said):
    return {"keys": said}
"""
JAVA = r"""
import java.util.*;
class StepDefinitions {
    static final String KEY = "k\033[2J\n</failure>";
    Queue<String[]> searches = new ArrayDeque<>(List.of(new String[] {}, new String[] {KEY}));
    Queue<Object> said = new ArrayDeque<>();
    void reset() {}
    Object listen(double seconds) { return said.poll(); }
    @Step("Member: opens an issue") void opens() { said.add(KEY); }
    @Step("Member: searches") void askAgain() { said.add(searches.isEmpty() ? Set.of("ghost") : searches.poll()); }
    @Step("System: gives {key}") Object gives(Object said) { return Map.of("key", said); }
    @Step("System: lists {keys}") Object lists(Object said) { return Map.of("keys", said); }
}
"""


def test_a_report_has_the_times_the_captures_and_how_a_list_differs(runner):
    model = runner.folder.parent / "model.usage"
    model.write_text(MODEL)
    runner.definitions.parent.mkdir(parents=True, exist_ok=True)
    runner.definitions.write_text(JAVA if runner.language == "java" else PYTHON)
    assert "new step" not in runner.write("generate", model, "--random", 1, "--seed", 1)
    assert list(runner.verdicts().values()) == ["fail"]

    reports = list((runner.folder.parent / "reports").glob("*.xml"))
    (case,) = (case for report in reports for case in ElementTree.parse(report).iter("testcase"))
    message = (
        case.find("failure").get("message").replace("'", '"').replace(r"\u001b", r"\x1b").replace(r"\u000a", r"\n")
    )
    key = r'"k\x1b[2J\n</failure>"'
    assert f"missing from keys: {key}" in message and 'extra in keys: "ghost"' in message
    assert f"2. System: gives {{key}} with key = {key}" in message
    assert re.search(r"seconds of step 4\D+\d\.\d{3}", ElementTree.tostring(case, "unicode"))
    answer = json.loads(run(USECAST, "assess", runner.folder / "suite.jsonl", *reports, "--json", check=False).stdout)
    assert "Search" in json.dumps(answer["failures"])
