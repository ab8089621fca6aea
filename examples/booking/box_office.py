"""A box office with three seats, and a session for each of its clients."""

from collections import deque
from dataclasses import dataclass, field

SEATS = {"aisle", "middle", "window"}


@dataclass
class Session:
    inbox: deque[str] = field(default_factory=deque)
    offered: set[str] = field(default_factory=set)
    selected: str = ""


class BoxOffice:
    def __init__(self, trusts_offers: bool = False) -> None:
        self._trusts_offers = trusts_offers
        self._tickets: list[str] = []

    def open_plan(self, session: Session) -> None:
        session.offered = SEATS.difference(self._tickets)
        session.inbox.append(f"{len(session.offered)} free")

    def select(self, session: Session, seat: str) -> None:
        session.selected = seat
        session.inbox.append("please pay")

    def pay(self, session: Session) -> None:
        free = session.offered if self._trusts_offers else SEATS.difference(self._tickets)
        if session.selected in free:
            self._tickets.append(session.selected)
        session.inbox.append(f"{'ticket' if session.selected in free else 'gone'} {session.selected}")

    def close(self, session: Session) -> None:
        session.inbox.append(f"{len(self._tickets)} sold")
