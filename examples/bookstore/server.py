"""A small bookstore, for rehearsing load tests. It listens on loopback only, and prints its address.

Each visit has a cart and a stock of its own, since every execution of the model starts from the initial data.
A request is a POST of JSON to /ACTION, and its answer lists what the shop says.
"""

import argparse
import json
import threading
import time
from collections import Counter, OrderedDict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import Any

Message = dict[str, Any]

BOOKS = [
    "Middlemarch, George Eliot, 9780141439549",
    "Things Fall Apart, Chinua Achebe",
    "The Dispossessed, Ursula K. Le Guin",
    "The Lathe of Heaven, Ursula K. Le Guin",
    "Blindness, José Saramago",
]
PASSWORD = "open sesame"
# The visits that are remembered. The oldest goes first.
MAX_VISITS = 50_000
ORDERS = count(1)


@dataclass
class Visit:
    cart: int = 0
    stock: int = 4
    tries: int = 0
    signed_in: bool = False

    def search(self, query: str) -> list[Message]:
        hits = sum(query in book for book in BOOKS) if query else 0
        return [{"says": "books", "hits": hits} if hits else {"says": "spelling"}]

    def add(self, copies: int) -> list[Message]:
        if self.cart + copies > self.stock:
            return [{"says": "too few", "stock": self.stock}]
        self.cart += copies
        return [{"says": "cart", "cart": self.cart}]

    def checkout(self) -> list[Message]:
        self.tries = 0
        return [] if self.signed_in else [{"says": "sign in"}]

    def sign_in(self, password: str) -> list[Message]:
        self.signed_in = password == PASSWORD
        self.tries += 1
        return [] if self.signed_in else [{"says": "sign in" if self.tries < 3 else "locked"}]

    def pay(self, card: str) -> list[Message]:
        return [{"says": "charge", "card": card} if self.signed_in else {"says": "sign in"}]

    def charged(self, approved: bool) -> list[Message]:
        if not approved:
            return [{"says": "declined", "cart": self.cart}]
        self.stock, self.cart = self.stock - self.cart, 0
        return [{"says": "order", "number": next(ORDERS)}]


ACTIONS = {f"/{name}": getattr(Visit, name) for name in ("search", "add", "checkout", "sign_in", "pay", "charged")}
# Each execution of the workloads Search and Buy comes to one of these once, so the switches act there.
ENTRANCES = ("/search", "/checkout")


class Shop(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, port: int, failing: int, delay: float) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.failing, self.delay = failing, delay
        self.visits: OrderedDict[str, Visit] = OrderedDict()
        self.entered: Counter[str] = Counter()
        self.lock = threading.Lock()

    def answer(self, path: str, request: Message) -> tuple[int, list[Message]]:
        if path in ENTRANCES:
            time.sleep(self.delay)
        with self.lock:
            self.entered[path] += 1
            # Evenly spread, so that the share is the same in every run.
            if path in ENTRANCES and self.entered[path] * self.failing % 100 < self.failing:
                return 503, [{"says": "out of order"}]
            visit = self.visits.setdefault(request.pop("visit"), Visit())
            if len(self.visits) > MAX_VISITS:
                self.visits.popitem(last=False)
            return 200, ACTIONS[path](visit, **request)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Shop

    def do_POST(self) -> None:
        try:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, messages = self.server.answer(self.path, request)
        except (AttributeError, KeyError, TypeError, ValueError):
            status, messages = 400, [{"says": "bad request"}]
        body = json.dumps(messages).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one")
    parser.add_argument("--fail", type=int, default=0, metavar="PERCENT", help="of searches and of checkouts")
    parser.add_argument("--delay", type=float, default=0, metavar="SECONDS", help="of each search and checkout")
    options = parser.parse_args()
    with Shop(options.port, options.fail, options.delay) as shop:
        print(f"http://127.0.0.1:{shop.server_port}", flush=True)
        shop.serve_forever()


if __name__ == "__main__":
    main()
