"""The till of ../till.usage. It gives a voucher in every fourth sale, and TILL=wrong makes it mix two prices up."""

import os
from itertools import count

from usecast_runtime import step

sales = count()


def reset():
    return {"unheard": [], "prices": [], "code": "it's ${é}"}


def listen(till, seconds):
    return till["unheard"].pop(0) if till["unheard"] else None


@step("Open: Clerk: opens the till")
def opens(till):
    till["unheard"] += [("beeps", {}), ("issues", {"code": till["code"]})]


@step("Open: Clerk: types {code}")
def types(till, code):
    assert code == till["code"]


@step("Sell: Clerk: scans {price}")
def scans(till, price):
    prices = till["prices"]
    prices.append(price)
    if len(prices) == 2:
        first = prices[os.environ.get("TILL") == "wrong"]
        till["voucher"] = next(sales) % 4 == 0
        till["unheard"] += [("shows", {"first": first, "total": sum(prices)})] + [("gives", {})] * till["voucher"]


@step("Sell: Clerk: says thanks")
def thanks(till):
    assert till["voucher"]


@step("Sell: Clerk: closes the till")
def closes(till):
    assert not till["voucher"]


for key in [
    "unasked: System: beeps",
    "Open: System: issues {code}",
    "Sell: System: shows {first} and {total}",
    "Sell: System: gives a voucher",
]:
    step(key)(lambda _, said, key=key: said[0] == key.split()[2] and said[1])
