#!/usr/bin/env python3
"""Requests a second on a trivial loopback service: `run --http`, a Python adapter, and Schemathesis's stateful phase.

The service counts the requests and times them, from the first to the last, so no tool's start is counted.
"""

import argparse
import http.client
import json
import selectors
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

MODEL = """actor User
data id: number = 0
session
  User: adds a note
  System: gives it the id {id into id}
  repeat
    User: views note {id = id}
    System: shows note {id = id}
    maybe 25%
      break
    end
  end
  User: deletes note {id = id}
end
"""
BINDINGS = """[steps]
"User: adds a note" = { request = "POST /notes", json.text = "hello" }
"System: gives it the id {id}" = { status = 201, args.id = "$.id" }
"User: views note {id}".request = "GET /notes/{id}"
"System: shows note {id}".args.id = "$.id"
"User: deletes note {id}".request = "DELETE /notes/{id}"
"""
OPENAPI = """openapi: 3.0.3
info: {title: Notes, version: "1"}
paths:
  /notes:
    post:
      requestBody: {content: {application/json: {schema: {type: object, properties: {text: {type: string}}}}}}
      responses:
        "201":
          description: Added.
          content: &note {application/json: {schema: {type: object, required: [id], properties: {id: {type: integer}}}}}
          links:
            view: {operationId: view, parameters: {id: "$response.body#/id"}}
            delete: {operationId: delete, parameters: {id: "$response.body#/id"}}
  /notes/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    get: {operationId: view, responses: {"200": {description: Found., content: *note}}}
    delete: {operationId: delete, responses: {"200": {description: Deleted., content: *note}}}
"""
REPLY = b'HTTP/1.1 %d OK\r\nContent-Type: application/json\r\nContent-Length: 9\r\n\r\n{"id": 1}'


class Service:
    def __init__(self) -> None:
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.times: list[float] = []
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self) -> None:
        selector = selectors.DefaultSelector()
        selector.register(self.listener, selectors.EVENT_READ)
        unread: dict[object, bytes] = {}
        while True:
            for key, _ in selector.select():
                if key.fileobj is self.listener:
                    accepted = self.listener.accept()[0]
                    selector.register(accepted, selectors.EVENT_READ, accepted)
                elif received := key.data.recv(65536):
                    unread[key.data] = self.answer(key.data, unread.get(key.data, b"") + received)
                else:
                    selector.unregister(key.data)
                    key.data.close()

    def answer(self, client: socket.socket, received: bytes) -> bytes:
        """Gives what is left of a request that has not come whole."""
        head, blank, body = received.partition(b"\r\n\r\n")
        length = head.lower().partition(b"content-length:")[2].split(b"\r")[0]
        if not blank or len(body) < int(length or 0):
            return received
        self.times.append(time.perf_counter())
        client.sendall(REPLY % (201 if head.startswith(b"POST") else 200))
        return b""

    def rate(self, command: list[str], folder: str) -> float:
        self.times.clear()
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=300)
        return (len(self.times) - 1) / (self.times[-1] - self.times[0])


def adapt(port: int) -> None:
    """The adapter that a user would write with the standard library, over one connection."""
    connection = http.client.HTTPConnection("127.0.0.1", port)
    said = None
    for line in sys.stdin:
        request = json.loads(line)
        answer: dict[str, object] = {"ok": True}
        if request["op"] == "stimulus":
            verb, args = request["step"]["text"].split()[0], request["step"]["args"]
            if verb == "adds":
                connection.request("POST", "/notes", json.dumps({"text": "hello"}).encode())
            else:
                connection.request("GET" if verb == "views" else "DELETE", f"/notes/{args[0]['value']}")
            note = json.load(connection.getresponse())
            text = {"adds": "gives it the id {id}", "views": "shows note {id}"}.get(verb)
            said = text and {"text": text, "args": note}
        elif request["op"] == "observe":
            answer, said = {"observed": said}, None
        print(json.dumps(answer), flush=True)


def compare(binary: Path, schemathesis: str | None, tests: int) -> None:
    service = Service()
    url = f"http://127.0.0.1:{service.port}"
    with tempfile.TemporaryDirectory() as folder:
        files = {"m.usage": MODEL, "b.toml": 'openapi.file = "api.yaml"\n' + BINDINGS, "api.yaml": OPENAPI}
        for name, text in files.items():
            Path(folder, name).write_text(text)
        run = [str(binary.resolve()), "run", "m.usage", "--random", str(tests), "--seed", "1"]
        ours = service.rate([*run, "-o", "http.jsonl", "--http", "b.toml", "--base-url", url], folder)
        print(f"--http, with every response held to its schema: {ours:,.0f} a second")
        adapter = shlex.join([sys.executable, str(Path(__file__).resolve()), "--adapt", str(service.port)])
        peers = {"a Python adapter": [*run, "-o", "adapter.jsonl", "--adapter", adapter]}
        if schemathesis:
            phase = ["--phases", "stateful", "--checks", "response_schema_conformance", "--max-examples", "200"]
            peers["Schemathesis"] = [schemathesis, "run", "api.yaml", "--url", url, "--seed", "1", *phase]
        for name, command in peers.items():
            theirs = service.rate(command, folder)
            print(f"{name}: {theirs:,.0f} a second; the ratio is {ours / theirs:.1f}, and should be at least 2")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/usecast"))
    parser.add_argument("--schemathesis", metavar="PROGRAM", help="compare with this Schemathesis too")
    parser.add_argument("--tests", type=int, default=3000, help="each has six requests on average")
    parser.add_argument("--adapt", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.adapt:
        adapt(options.adapt)
    else:
        compare(options.binary, options.schemathesis, options.tests)


if __name__ == "__main__":
    main()
