"""A small issue tracker, as the system under test for `models/tracker.usage`.

It hands out its own numbers, and its search index follows each change a little late.
TRACKER_FAULT seeds a fault: `stale-list`, `reused-number` or `lost-title`.
"""

import os
from dataclasses import dataclass, replace
from time import monotonic

FAULT = os.environ.get("TRACKER_FAULT", "")
# The seconds that the indexer takes.
LAG = 0.005
FIRST_NUMBER = 4711


@dataclass(frozen=True)
class Issue:
    repository: str
    title: str
    state: str = "open"
    label: str | None = None
    assignee: str | None = None


class Index:
    """What a search sees. The first search after a change still sees the old issues, and starts the indexer."""

    def __init__(self) -> None:
        self.issues: dict[int, Issue] = {}
        self.waiting: dict[int, Issue | None] = {}
        self.due: float | None = None

    def change(self, number: int, issue: Issue | None) -> None:
        if self.due is not None:
            self.catch_up()
        self.waiting[number] = issue

    def catch_up(self) -> None:
        self.issues = {number: issue for number, issue in (self.issues | self.waiting).items() if issue}
        self.waiting, self.due = {}, None

    def read(self) -> list[Issue]:
        if self.due is None:
            self.due = monotonic() + LAG
        elif self.due <= monotonic():
            self.catch_up()
        return list(self.issues.values())


class Tracker:
    def __init__(self) -> None:
        self.repositories: set[str] = set()
        self.issues: dict[int, Issue] = {}
        self.index = Index()
        self.issued = 0

    def create_repository(self, name: str) -> str:
        self.repositories.add(name)
        return name

    def open_issue(self, repository: str, title: str) -> int:
        if not title or repository not in self.repositories:
            raise ValueError("an issue needs a title and a repository")
        number = FIRST_NUMBER + (len(self.issues) if FAULT == "reused-number" else self.issued)
        self.issued += 1
        self.store(number, Issue(repository, title))
        return number

    def edit(self, number: int, **changes: str) -> None:
        if FAULT == "lost-title" and "assignee" in changes:
            changes["title"] = ""
        self.store(number, replace(self.issues[number], **changes))

    def store(self, number: int, issue: Issue) -> None:
        self.issues[number] = issue
        self.index.change(number, issue)

    def delete(self, number: int) -> None:
        del self.issues[number]
        if FAULT != "stale-list":
            self.index.change(number, None)

    def search(self, repository: str, **wanted: str) -> list[str]:
        found = (issue for issue in self.index.read() if issue.repository == repository)
        return sorted(issue.title for issue in found if all(getattr(issue, key) == it for key, it in wanted.items()))
