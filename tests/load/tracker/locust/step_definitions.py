"""The tracker of ../tracker.usage, behind the server at TRACKER."""

import json
import os
from urllib.request import urlopen

from usecast_runtime import step


def send(member, action, **values):
    body = json.dumps({"project": member.get("project"), **values}).encode()
    with urlopen(f"{os.environ['TRACKER']}/{action}", body) as answer:
        member["unheard"] = json.load(answer)


def reset():
    member = {}
    send(member, "start")
    return member["unheard"]


def listen(member, seconds):
    return member.pop("unheard", None)


@step("Member: searches")
def ask_again(member):
    send(member, "search")


@step("Member: closes {number}")
@step("Member: deletes {number}")
def closes(member, number):
    send(member, "close", number=number)


step("Member: submits {title}")(lambda member, title: send(member, "submit", title=title))
step("Member: picks {issue}")(lambda _, issue: None)
step("Member: labels {number} as {label}")(lambda _, number, label: None)
step("System: shows the issue as {number}")(lambda _, said: "number" in said and said)
step("System: confirms {title}")(lambda _, said: "title" in said and said)
step("System: lists {titles}")(lambda _, said: "titles" in said and said)
