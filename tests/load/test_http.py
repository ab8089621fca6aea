"""Scripts from HTTP bindings, against services on loopback. `.ci/load` runs these."""

import base64
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle

import pytest
from http_cases import ANSWER, ASK, CASES, CUT, DROP, SECRET, Case, Reply, Scene
from test_engines import HERE, K6, TIMEOUT, arbitrate, each_engine, read_records, usecast

RESET = '\n[[reset]]\nrequest = "POST /reset"\n'


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self.answer

    def log_message(self, *_):
        pass

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        reply = self.server.reply(f"{self.command} {self.path} {body}".strip(), self.headers)
        time.sleep(reply.seconds)
        self.close_connection = reply in (DROP, CUT)
        if reply == DROP:
            return
        body = self.server.placed(reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(ConnectionError):
            self.send_response(200 if reply == CUT else reply.status)
            for name, value in reply.headers:
                self.send_header(name, self.server.placed(value))
            self.send_header("Content-Length", str(len(body) + (reply == CUT)))
            self.end_headers()
            self.wfile.write(body)

    def handle(self):
        with suppress(OSError):
            super().handle()


class Service(ThreadingHTTPServer):
    """Each reset begins the next scene."""

    def __init__(self, scenes, away=""):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.away = f"http://127.0.0.1:{self.server_port}", away
        self.scenes, self.replies, self.seen = cycle(scenes), {}, [[]]

    def placed(self, text):
        return text.replace("AWAY_HOST", self.away[7:]).replace("AWAY", self.away).replace("HERE", self.url)

    def reply(self, line, headers):
        if line == "POST /reset":
            replies = {"POST /reset": Reply()} | next(self.scenes).replies
            self.replies = {start: list(it) if isinstance(it, list) else [it] for start, it in replies.items()}
            self.seen.append([])
        else:
            self.seen[-1].append((line, comparable(headers)))
        turns = next((turns for start, turns in self.replies.items() if line.startswith(start)), [Reply()])
        return turns.pop(0) if len(turns) > 1 else turns[0]


def comparable(headers):
    """All but how a client frames a body."""
    found = {name.lower(): value for name, value in headers.items()}
    if found.get("authorization", "").startswith("Basic "):
        found["authorization"] = re.sub("^u[0-9a-f]{11}:", "", base64.b64decode(found["authorization"][6:]).decode())
    return {name: value for name, value in found.items() if name not in ("accept-encoding", "content-length")}


@contextmanager
def serving(service):
    threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
    with service:
        try:
            yield service
        finally:
            service.shutdown()


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KEY", SECRET)


def write(folder, case, workload="users 1\nduration 1s"):
    flow = f"session\n{case.flow}\nend\nworkload session\n{workload}\nend\n"
    (folder / "m.usage").write_text(f"actor U\n{case.declarations}\n{flow}")
    (folder / "b.toml").write_text(case.bindings + RESET)


def over_http(url, case):
    return ["m.usage", "--http", "b.toml", "--base-url", url, "--seed", "1", *case.options]


def by_run(folder, url, case):
    outcomes = []
    for number in range(len(case.scenes)):
        results = folder / f"{number}.jsonl"
        command = [os.environ["USECAST"], "run", *over_http(url, case), "--random=1", "--no-shrink", "-o", results]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=TIMEOUT)
        assert done.returncode < 2, done.stderr
        outcomes += [it for it in map(json.loads, results.read_text().splitlines()) if "verdict" in it][:1]
    return outcomes


def by_script(folder, url, case, engine, **environment):
    usecast("load", *over_http(url, case), "--format", engine, "-o", engine)
    script = (folder / engine / ("load.js" if engine == "k6" else "locustfile.py")).read_text()
    plan = json.loads(json.loads(re.search(r'^(?:const )?PLAN.*?(".*")', script, re.MULTILINE)[1]))
    (folder / engine / "rounds.json").write_text(json.dumps([plan, len(case.scenes)]))
    player = shutil.copy(HERE / "http" / ("play.js" if engine == "k6" else "play.py"), folder / engine)
    command = [*K6, "--log-format=raw", player] if engine == "k6" else [sys.executable, player]
    done = engine_run(command, folder / engine, **environment)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stderr.splitlines()]


def engine_run(command, folder, **environment):
    options = {"capture_output": True, "text": True, "timeout": TIMEOUT, "env": os.environ | environment}
    return subprocess.run(command, cwd=folder, check=False, **options)


def in_lanes(seen):
    """Each draws the turns of its lanes for itself."""
    return sorted(seen, key=lambda request: (request[0], sorted(request[1].items())))


@pytest.mark.parametrize("name", CASES)
def test_scripts_send_and_conclude_what_run_does(tmp_path, name):
    case = CASES[name]
    write(tmp_path, case)
    count = len(case.scenes)
    with serving(Service([])) as away, serving(Service(case.scenes, away.url)) as service:
        outcomes = {"run": by_run(tmp_path, service.url, case)}
        for engine in ("k6", "locust"):
            outcomes[engine] = by_script(tmp_path, service.url, case, engine, HTTP_PROXY=away.url)
    assert away.seen == [[]]
    assert len(service.seen) == 1 + 3 * count
    for number, scene in enumerate(case.scenes):
        seen = dict(zip(outcomes, service.seen[1 + number :: count], strict=True))
        for way, found in outcomes.items():
            where, message = f"{way} {number} {found[number]} {seen[way]}", found[number].get("message") or ""
            assert found[number]["verdict"] == scene.verdict.split("/")[0 if way == "run" else -1], where
            assert way == "run" or scene.words in message, where
            assert "s3c" not in message, where
            assert scene.requests in (None, [line for line, _ in seen[way]]), where
            assert found[number].get("severity") == outcomes["run"][number].get("severity") or "/" in scene.verdict
            if "parallel" in case.flow:
                assert scene.verdict == "fail" or in_lanes(seen[way]) == in_lanes(seen["run"]), where
            elif "asked again" not in scene.words:
                assert seen[way] == seen["run"], where


@each_engine
def test_a_run_is_arbitrated_and_leaves_no_secret_behind(tmp_path, engine):
    bindings = '[steps."U: asks"]\nrequest = "GET /ask/{env.KEY}"\n[steps."System: is {n}"]\nargs.n = "$.n"'
    odd = Reply(302, headers=(("Location", "/%zz" + SECRET[:7]),))
    scenes = [Scene("", {"GET /ask": it}) for it in (Reply(200, {"n": 1}), Reply(200, {"n": SECRET}), CUT, DROP, odd)]
    case = Case("U: asks\nSystem: is {n = 1}", bindings, scenes)
    write(tmp_path, case, "users 1\nduration 1s\nthink time 50ms")
    command = {
        "k6": [*K6, "--out", "json=records/all.json", "--out", "csv=all.csv", "load.js"],
        "locust": ["locust", "--headless", "--csv", "all"],
    }[engine]
    folder = tmp_path / engine
    with serving(Service(scenes)) as service:
        notes = usecast("load", *over_http(service.url, case), "--format", engine, "-o", engine).stderr
        assert "reads from the environment: KEY" in notes and not list(folder.glob("step_definitions.*"))
        (folder / "records").mkdir()
        refused = engine_run(command, folder, KEY="")
        assert refused.returncode and "the environment has no `KEY`" in refused.stderr and service.seen == [[]]
        done = engine_run(command, folder, KEY=SECRET[:7])
    files = [file.read_text() for file in folder.rglob("*") if file.is_file() and file.suffix != ".pyc"]
    assert not any("s3cr3t" in text for text in [done.stdout, done.stderr, *files])
    verdicts = [it["verdict"] for it in read_records(folder / "records") if "verdict" in it]
    assert verdicts[:5] == ["pass", *["fail"] * 4]
    arbitrate(tmp_path / "m.usage", folder / "records", "fail")
    if engine == "k6":
        arbitrate(tmp_path / "m.usage", folder / "all.csv", "fail")


def test_k6_does_not_start_behind_a_proxy(tmp_path):
    """The check is called alone, so nothing is sent."""
    case = Case("U: asks", ASK, [])
    write(tmp_path, case)
    usecast("load", *over_http("http://127.0.0.1:1", case), "--format", "k6", "-o", "k6")
    (tmp_path / "k6/check.js").write_text(
        'import { checkEnvironment } from "./usecast_http_wire.js";\n'
        'checkEnvironment({ origin: "http://shop.invalid:8080" });\nexport default function () {}'
    )
    for exempt, starts in [("other.invalid", False), ("other.invalid, shop.invalid", True)]:
        done = engine_run([*K6, "check.js"], tmp_path / "k6", HTTP_PROXY="http://127.0.0.1:1", NO_PROXY=exempt)
        assert (done.returncode == 0, "NO_PROXY=shop.invalid" in done.stderr) == (starts, not starts), done.stderr


@each_engine
def test_tls_is_verified(tmp_path, engine):
    making = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test -keyout key.pem "
    making += "-out ca.pem -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *making.split()], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("ca.pem", "key.pem")
    case = Case("U: asks\nSystem: answers", ASK + ANSWER, [Scene("", {})] * 2)
    service = Service(case.scenes)
    service.socket = context.wrap_socket(service.socket, server_side=True)
    url = service.url.replace("http", "https")
    with serving(service):
        write(tmp_path, case)
        refused, _ = by_script(tmp_path, url, case, engine)
        assert refused["verdict"] == "fail" and "certificate" in refused["message"] and service.seen == [[]]
        write(tmp_path, case._replace(bindings='ca = "ca.pem"\n' + case.bindings))
        trust = {"SSL_CERT_FILE": str(tmp_path / "ca.pem")} if engine == "k6" else {}
        assert [it["verdict"] for it in by_script(tmp_path, url, case, engine, **trust)] == ["pass"] * 2
