"""Connects the steps of `models/tracker.usage` to the tracker. Each request leaves a page for `listen` to take."""

from collections.abc import Callable
from typing import Any

from tracker import Tracker
from usecast_runtime import step

# What kind of page it is, and what it shows.
Page = tuple[str, Any]
Report = bool | dict[str, Any]


class Browser:
    def __init__(self) -> None:
        self.tracker = Tracker()
        self.repository = ""
        self.page: Page | None = None
        self.reload: Callable[[], None] = lambda: None

    def request(self, kind: str, action: Callable[[], Any]) -> None:
        try:
            self.page = (kind, action())
        except KeyError:
            self.page = ("not found", None)
        except ValueError as refusal:
            self.page = ("refusal", str(refusal))

    def search(self, **wanted: str) -> None:
        self.reload = lambda: self.request("list", lambda: self.tracker.search(self.repository, **wanted))
        self.reload()

    def edit(self, number: int, **changes: str) -> None:
        self.request("done", lambda: self.tracker.edit(number, **changes))


def reset() -> Browser:
    return Browser()


def listen(browser: Browser, seconds: float) -> Page | None:
    page, browser.page = browser.page, None
    return page


def ask_again(browser: Browser) -> None:
    browser.reload()


@step("User: creates the repository {name}")
def creates_repository(browser: Browser, name: str) -> None:
    browser.request("repository", lambda: browser.tracker.create_repository(name))


@step("User: goes to {place}, called {name}")
def goes_to(browser: Browser, place: str, name: str) -> None:
    browser.repository = name


@step("User: submits an issue called {title}")
def submits(browser: Browser, title: str) -> None:
    browser.request("number", lambda: browser.tracker.open_issue(browser.repository, title))


@step("User: submits an issue without a title")
def submits_untitled(browser: Browser) -> None:
    submits(browser, "")


@step("User: picks {issue}")
def picks(browser: Browser, issue: str) -> None:
    """The user only makes up their mind. The next step has the issue's number."""


@step("User: views issue {number}")
def views(browser: Browser, number: int) -> None:
    browser.request("issue", lambda: browser.tracker.issues[number])


@step("User: labels issue {number} as {label}")
def labels(browser: Browser, number: int, label: str) -> None:
    browser.edit(number, label=label)


@step("User: assigns issue {number} to {member}")
def assigns(browser: Browser, number: int, member: str) -> None:
    browser.edit(number, assignee=member)


@step("User: renames issue {number} to {title}")
def renames(browser: Browser, number: int, title: str) -> None:
    browser.edit(number, title=title)


@step("User: sets issue {number} to {state}")
def sets_state(browser: Browser, number: int, state: str) -> None:
    browser.edit(number, state=state)


@step("User: deletes issue {number}")
def deletes(browser: Browser, number: int) -> None:
    browser.request("done", lambda: browser.tracker.delete(number))


@step("User: searches for open issues")
def searches_open(browser: Browser) -> None:
    browser.search(state="open")


@step("User: searches for the issues of {member}")
def searches_assigned(browser: Browser, member: str) -> None:
    browser.search(assignee=member)


@step("User: signs out")
def signs_out(browser: Browser) -> None:
    browser.repository = ""


@step("System: shows the repository {name}")
def shows_repository(browser: Browser, page: Page) -> Report:
    return page[0] == "repository" and {"name": page[1]}


@step("System: gives it the number {number}")
def gives_number(browser: Browser, page: Page) -> Report:
    return page[0] == "number" and {"number": page[1]}


@step("System: asks for a title")
def asks_for_title(browser: Browser, page: Page) -> Report:
    return page[0] == "refusal"


@step("System: shows {title}, {state}, {label}, for {assignee}")
def shows_issue(browser: Browser, page: Page) -> Report:
    kind, issue = page
    if kind != "issue":
        return False
    return {"title": issue.title, "state": issue.state, "label": issue.label, "assignee": issue.assignee or "none"}


@step("System: confirms")
def confirms(browser: Browser, page: Page) -> Report:
    return page[0] == "done"


@step("System: lists {titles}")
def lists(browser: Browser, page: Page) -> Report:
    return page[0] == "list" and {"titles": page[1]}
