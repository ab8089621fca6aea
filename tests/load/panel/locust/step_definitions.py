"""The panel of ../panel.usage, behind the server at PANEL."""

import json
import os
from urllib.request import urlopen

from usecast_runtime import step


def reset():
    return {"levels": [0, 0, 0], "unheard": []}


def listen(panel, seconds):
    return panel["unheard"].pop(0) if panel["unheard"] else None


def send(panel):
    with urlopen(os.environ["PANEL"] + "/{}/{}/{}".format(*panel["levels"])) as answer:
        panel["unheard"].append(json.load(answer))


@step("Tune: User: dials {low}")
def dials(panel, low):
    panel["levels"][0] = low
    send(panel)


@step("Tune: User: slides {mid} and {high}")
def slides(panel, mid, high):
    panel["levels"][1:] = mid, high
    send(panel)


step("Tune: System: warns of {sum}")(lambda _, said: "sum" in said and said)
step("Tune: System: shows {low}")(lambda _, said: "low" in said and said)
