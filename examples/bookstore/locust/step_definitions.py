"""Connects models/bookstore.usage to ../server.py, for Locust."""

import os
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from urllib3 import PoolManager
from usecast_runtime import step

Message = dict[str, Any]
connections = PoolManager(maxsize=1000, retries=False, timeout=60)


class Visit:
    """One shopper's visit, with what the shop has said and nobody has heard yet."""

    def __init__(self) -> None:
        self.name = uuid4().hex
        self.unheard: list[Message] = []

    def post(self, action: str, **fields: Any) -> None:
        host = os.environ.get("LOCUST_HOST", "http://127.0.0.1:8000")
        response = connections.request("POST", f"{host}/{action}", json={"visit": self.name, **fields})
        if response.status != 200:
            raise AssertionError(f"/{action} answered {response.status}")
        self.unheard += response.json()


def reset() -> Visit:
    return Visit()


def listen(system: Visit, seconds: float) -> Message | None:
    """The shop speaks only in its answers, so there is nothing to wait for."""
    return system.unheard.pop(0) if system.unheard else None


@step("Search: Shopper: searches for {query}")
def searches(system: Visit, query: str) -> None:
    system.post("search", query=query)


@step("Add to cart: Shopper: puts {copies} copies in the cart")
def adds(system: Visit, copies: int) -> None:
    system.post("add", copies=copies)


@step("Buy: Shopper: goes to the checkout")
def checks_out(system: Visit) -> None:
    system.post("checkout")


@step("Sign in: Shopper: gives the right password")
def signs_in(system: Visit) -> None:
    system.post("sign_in", password="open sesame")


@step("Sign in: Shopper: gives a wrong password")
def mistypes(system: Visit) -> None:
    system.post("sign_in", password="open barley")


@step("Buy: Shopper: pays with {card}")
def pays(system: Visit, card: str) -> None:
    system.post("pay", card=card)


@step("Buy: Payment provider: approves")
def approves(system: Visit) -> None:
    system.post("charged", approved=True)


@step("Buy: Payment provider: declines")
def declines(system: Visit) -> None:
    system.post("charged", approved=False)


def message(kind: str) -> Callable[[Visit, Message], Message | bool]:
    """A message has its values under the names that the model gives them."""
    return lambda _, said: said["says"] == kind and {name: said[name] for name in said if name != "says"}


step("Search: System: lists {hits} books")(message("books"))
step("Search: System: suggests another spelling")(message("spelling"))
step("Add to cart: System: shows {cart} in the cart")(message("cart"))
step("Add to cart: System: says that only {stock} are left")(message("too few"))
step("Sign in: System: asks for e-mail and password")(message("sign in"))
step("Sign in: System: locks the account")(message("locked"))
step("Buy: System: asks to charge {card}")(message("charge"))
step("Buy: System: confirms order {number}")(message("order"))
step("Buy: System: shows the cart with {cart} copies and asks for another card")(message("declined"))
