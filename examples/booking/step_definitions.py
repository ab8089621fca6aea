"""Step definitions for models/booking.usage. With BOOKING_FAULT set, a seat that was offered is not checked again."""

import os
import re
from collections import defaultdict

from box_office import BoxOffice, Session
from usecast_runtime import current, step


class Shop:
    def __init__(self) -> None:
        self.office = BoxOffice(trusts_offers="BOOKING_FAULT" in os.environ)
        self._sessions: defaultdict[int, Session] = defaultdict(Session)

    @property
    def session(self) -> Session:
        """That of the lane whose turn it is."""
        return self._sessions[current.lane]


def reset() -> Shop:
    return Shop()


def listen(shop: Shop, seconds: float) -> str | None:
    return shop.session.inbox.popleft() if shop.session.inbox else None


@step("Buyer: opens the plan")
def opens_the_plan(shop: Shop) -> None:
    shop.office.open_plan(shop.session)


@step("Buyer: selects {seat}")
def selects(shop: Shop, seat: str) -> None:
    shop.office.select(shop.session, seat)


@step("Buyer: pays")
def pays(shop: Shop) -> None:
    shop.office.pay(shop.session)


@step("Buyer: leaves")
def leaves(shop: Shop) -> None:
    shop.session.selected = ""


@step("Clerk: closes the sale")
def closes_the_sale(shop: Shop) -> None:
    shop.office.close(shop.session)


@step("System: offers {seats} seats")
def offers(shop: Shop, said: str) -> dict[str, int] | bool:
    found = re.fullmatch(r"(\d+) free", said)
    return {"seats": int(found[1])} if found else False


@step("System: asks for payment")
def asks_for_payment(shop: Shop, said: str) -> bool:
    return said == "please pay"


@step("System: issues a ticket for {seat}")
def issues_a_ticket(shop: Shop, said: str) -> dict[str, str] | bool:
    found = re.fullmatch(r"ticket (\w+)", said)
    return {"seat": found[1]} if found else False


@step("System: says that {seat} is gone")
def says_it_is_gone(shop: Shop, said: str) -> dict[str, str] | bool:
    found = re.fullmatch(r"gone (\w+)", said)
    return {"seat": found[1]} if found else False


@step("System: counts {tickets} tickets")
def counts(shop: Shop, said: str) -> dict[str, int] | bool:
    found = re.fullmatch(r"(\d+) sold", said)
    return {"tickets": int(found[1])} if found else False
