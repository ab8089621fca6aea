"""The other side of `edit` and `lsp`."""

import http.client
import json
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from measure import Refused


class Editor:
    """The page of `usecast edit`."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdout
        self.url = urlsplit(server.stdout.readline().decode().strip())
        if not self.url.netloc:
            raise EOFError

    def ask(self, **message: Any) -> Any:
        connection = http.client.HTTPConnection(self.url.netloc)
        connection.request("POST", f"{self.url.path}api", json.dumps(message), {"Origin": f"http://{self.url.netloc}"})
        answer = json.load(connection.getresponse())
        connection.close()
        return answer

    def figures(self, page: str = "") -> None:
        question = {"reliability": "99.9%", "confidence": "95%", "graph": None}
        answer = self.ask(ask="figures", page=page, question=question)
        if not answer.get("figures"):
            raise Refused(f"no figures: {json.dumps(answer)[:80]}")


def open_in_editor(server: subprocess.Popen[bytes]) -> None:
    """Ask for the model's form and its figures."""
    editor = Editor(server)
    editor.ask(ask="view")
    editor.figures()


def open_in_text_editor(server: subprocess.Popen[bytes], model: Path) -> None:
    """Open a model, and wait until the language server has its figures."""
    requests, answers = server.stdin, server.stdout
    assert requests and answers

    def send(**message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        requests.flush()

    send(id=1, method="initialize", params={"capabilities": {"workspace": {"inlayHint": {"refreshSupport": True}}}})
    send(method="initialized", params={})
    document = {"uri": model.as_uri(), "languageId": "usage", "version": 1, "text": model.read_text()}
    send(method="textDocument/didOpen", params={"textDocument": document})
    while header := answers.readline():
        answers.readline()
        if json.loads(answers.read(int(header.split(b":")[1]))).get("method") == "workspace/inlayHint/refresh":
            return
    raise EOFError
