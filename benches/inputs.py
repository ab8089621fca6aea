"""The files that the jobs read. Each is written when it is first needed, and is known by its name."""

import json
import random
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from measure import Measured, Unmeasured, measure
from shapes import SHAPES

MODELS = Path(__file__).parent.parent / "models"
# In a load test, a user starts a round each two seconds.
USERS, CYCLE, START = 100, 2000, 1_800_000_000_000
OPEN_SESSIONS = 500


class Inputs:
    def __init__(self, binary: str, folder: Path, timeout: float) -> None:
        self.binary, self.folder, self.timeout = binary, folder, timeout
        self.failed: dict[str, Unmeasured] = {}

    def usecast(self, *arguments: object) -> Measured:
        return measure([self.binary, *map(str, arguments)], self.folder, self.timeout)

    def fresh(self, run: Callable[..., Measured], *arguments: object) -> Measured:
        """Run a job with the output of the one before out of its way."""
        for path in self.folder.glob("out*"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        return run(*arguments)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file that could not be made is not tried again."""
        path = self.folder / name
        if name not in self.failed and not path.exists():
            try:
                make(path)
            except Unmeasured as why:
                self.failed[name] = why
        if name in self.failed:
            raise self.failed[name]
        return path

    def written(self, name: str, lines: Callable[[], Iterable[str]]) -> Path:
        def write(path: Path) -> None:
            with path.open("w") as file:
                file.writelines(f"{line}\n" for line in lines())

        return self.made(name, write)

    def model(self, shape: str, size: int) -> Path:
        return self.written(f"{shape}{size}.usage", lambda: [SHAPES[shape].text(size)])

    def changed(self, model: Path) -> Path:
        """The model with another text for its first step."""
        return self.written(f"changed-{model.name}", lambda: [model.read_text().replace("User: ", "User: now ", 1)])

    def loaded(self, model: Path, whole: str, executions: int) -> Path:
        """The model with a workload, which lasts so long that its users keep their pace."""
        seconds = executions * CYCLE // USERS // 1000
        load = f"workload {whole}\nusers {USERS}\nduration {seconds}s\nthink time 1500ms\n"
        limits = "dependability 95%\naverage 0s..1s\npercentage 90% 0s..950ms\nend"
        return self.written(f"{model.stem}-load{executions}.usage", lambda: [model.read_text(), load + limits])

    def suite(self, model: Path, tests: int) -> Path:
        arguments = ["generate", model, "--random", tests, "--seed", 1, "-o"]
        return self.made(f"{model.stem}-{tests}.jsonl", lambda path: self.usecast(*arguments, path))

    def junit(self, suite: Path, tests: int) -> Path:
        """A report in which every test has passed."""
        tag = header(suite)["tag"]
        cases = (f'<testcase classname="uses" name="test_use[T{n:06}-{tag}]"/>' for n in range(1, tests + 1))
        return self.written(f"{suite.stem}.xml", lambda: ["<testsuite>", *cases, "</testsuite>"])

    def evidence(self, model: Path, suite: Path, tests: int) -> Path:
        arguments = ["report", model, "--results", suite, self.junit(suite, tests), "--evidence"]
        return self.made(f"{suite.stem}.zip", lambda path: self.usecast(*arguments, path))

    def results(self, suite: Path) -> Path:
        """Those of a run in which every test has passed."""

        def lines() -> Iterator[str]:
            head = header(suite)
            run = {"format": "usecast-results", "version": 2, "tool": head["tool"], "date": "2026-01-01T00:00:00Z"}
            yield json.dumps({**run, "build": None, "suite": head})
            places = {(step["use_case"], step["text"]): n for n, step in enumerate(head["steps"])}
            for test in tests_of(suite):
                steps = [places[step["use_case"], step["text"]] for step in test["steps"]]
                yield json.dumps({"id": test["id"], "verdict": "pass", "steps": steps})

        return self.written(f"{suite.stem}-results.jsonl", lines)

    def log_of(self, suite: Path) -> Path:
        """A log with a session for each test, in which only the user's steps are recorded."""

        def lines() -> Iterator[str]:
            yield "session,activity"
            for test in tests_of(suite):
                for step in test["steps"]:
                    if step["actor"] != "System":
                        values = {argument["name"]: argument["value"] for argument in step["args"]}
                        yield f"{test['id']},{step['text'].format(**values)}"

        return self.written(f"{suite.stem}-log.csv", lines)

    def log(self, events: int) -> Path:
        """The rows are in order of time, so the events of many sessions are mixed, as in a real log."""

        def lines() -> Iterator[str]:
            draw = random.Random(1).random
            cases, pages = list(range(OPEN_SESSIONS)), [0] * OPEN_SESSIONS
            yield "session,activity,timestamp"
            for event in range(events):
                if event % 10 == 0:
                    now = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(1_700_000_000 + event // 10))
                slot = int(draw() * OPEN_SESSIONS)
                yield f"s{cases[slot]:09},page {pages[slot]},{now}.{event % 10}Z"
                pages[slot] = (pages[slot] * 7 + int(draw() * draw() * 6)) % 30
                if draw() < 0.1:
                    cases[slot], pages[slot] = OPEN_SESSIONS + event, 0

        return self.written(f"log{events}.csv", lines)

    def learned(self, log: Path) -> Path:
        return self.made(f"{log.stem}.usage", lambda path: self.usecast("learn", log, "-o", path))

    def jtl(self, whole: str, total: int) -> Path:
        def lines() -> Iterator[str]:
            yield "timeStamp,elapsed,label,threadName,success,grpThreads"
            for user, _, at, ms, passed in executions(total):
                yield f"{at},{ms},{whole},{whole} 1-{user},{str(passed).lower()},{USERS}"

        return self.written(f"{whole}{total}.jtl", lines)

    def question(self, total: int) -> Path:
        """A model of one question and its answer, for so many executions."""
        lines = ["actor User", "use case Ask", "User: asks", "System: answers", "end"]
        return self.loaded(self.written("ask.usage", lambda: lines), "Ask", total)

    def records(self, total: int) -> Path:
        """What the load script of `question` writes."""
        model = self.question(total)
        script = self.made(f"script{total}", lambda path: self.usecast("load", model, "--format", "k6", "-o", path))
        [digest] = re.findall(r'digest\\":\\"(\w+)', (script / "load.js").read_text())

        def lines() -> Iterator[str]:
            head = '{"usecast":"%s","workload":"Ask","user":%d,"at":%d,'
            for user in range(USERS):
                yield head % ("start", user, START) + f'"digest":"{digest}","seed":"1","scale":"1","time_scale":"1"}}'
            for user, number, at, ms, passed in executions(total):
                steps = f'[{{"step":"Ask: User: asks","ms":{ms}}},{{"step":"Ask: System: answers","ms":{ms}}}]'
                outcome = f'"round":{number},"ms":{ms},"verdict":"{"pass" if passed else "fail"}","steps":{steps}}}'
                yield head % ("execution", user, at) + outcome
            for user in range(USERS):
                yield head % ("end", user, START + (total + user) * CYCLE // USERS) + f'"round":{total // USERS}}}'

        return self.written(f"records{total}.jsonl", lines)

    def product_line(self, variations: int) -> Path:
        """Variations of three variants, each bound to the next by a rule."""

        def lines() -> Iterator[str]:
            yield from (f"variation Part{n}: a{n}, b{n}, c{n}" for n in range(variations))
            yield from (f"rule a{n} excludes b{n + 1}" for n in range(variations - 1))
            yield from ["actor User", "use case Use"]
            for n in range(variations):
                yield from [f"vary Part{n}", *(f"variant {v}{n}\nUser: uses {v}{n}" for v in "abc"), "end"]
            yield "end"

        return self.written(f"line{variations}.usage", lines)

    def diagram(self, fragments: int) -> Path:
        alternatives = (
            f"alt yes\nUser -> Shop : asks {n}\nShop --> User : answers {n}\nelse no\nUser -> Shop : skips {n}\nend"
            for n in range(fragments)
        )
        lines = ["@startuml", "actor User", "participant Shop", *alternatives, "@enduml"]
        return self.written(f"diagram{fragments}.puml", lambda: lines)

    def graph(self, name: str, pages: list[str], links: Callable[[int], Iterable[int]]) -> Path:
        """For GraphWalker. `links` gives the places of the pages that a page leads to."""
        pairs = [(a, pages[b % len(pages)]) for n, a in enumerate(pages) for b in links(n)]
        edges = [{"id": f"{a}{b}", "name": f"opens{b}", "sourceVertexId": a, "targetVertexId": b} for a, b in pairs]
        vertices = [{"id": page, "name": f"shows{page}"} for page in pages]
        graph = {"models": [{"name": "pages", "startElementId": pages[0], "vertices": vertices, "edges": edges}]}
        return self.written(f"{name}.json", lambda: [json.dumps(graph)])

    def site(self, pages: int) -> Path:
        return self.graph(f"site{pages}", [f"Page{n}" for n in range(pages)], lambda n: (n + 1, n + 7, n + 31))

    def table(self, pages: int) -> Path:
        rows = (f"Page{n},Page{n + far},{far}" for n in range(pages) for far in (1, 2, 3) if n + far <= pages)
        return self.written(f"table{pages}.csv", lambda: ["from,to,count", *rows])


def header(suite: Path) -> Any:
    with suite.open() as lines:
        return json.loads(next(lines))


def tests_of(suite: Path) -> Iterator[Any]:
    with suite.open() as lines:
        yield from (line for line in map(json.loads, lines) if "id" in line)


def executions(total: int) -> Iterator[tuple[int, int, int, int, bool]]:
    """Each one's user, round, start and milliseconds, and whether it passed. Every 25th fails."""
    for n in range(total):
        yield n % USERS, n // USERS, START + n * CYCLE // USERS, (n + n // USERS) * 7919 % 1000, n % 25 > 0
