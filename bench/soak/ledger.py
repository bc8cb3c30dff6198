"""What was offered, what the server said to it, and which effects it then had. Each piece of work has a number."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum


class Fate(Enum):
    UNANSWERED = "unanswered"  # its caller hung up, so it may have its effects or not
    ACCEPTED = "accepted"
    REFUSED = "refused"


@dataclass(frozen=True, eq=False)
class Effect:
    name: str
    may_repeat: bool = False


@dataclass(frozen=True, eq=False)
class Kind:
    """`perform` checks the reply. It returns a fate only if that is not acceptance, and raises a refusal."""

    name: str
    share: int
    perform: Callable[[int], Awaitable[Fate | None]]
    effects: tuple[Effect, ...] = ()


@dataclass
class Account:
    owed: int = 0
    lost: int = 0
    repeated: int = 0
    unowed: int = 0  # of work that was refused, or that should have no such effect


class Ledger:
    def __init__(self) -> None:
        self._kinds: list[Kind] = []
        self._fates: list[Fate] = []
        self._seen: dict[Effect, bytearray] = {}
        self.outstanding: dict[int, asyncio.Event] = {}  # accepted, with an effect yet to come
        self.offered, self.refused, self.completed = Counter[Kind](), Counter[Kind](), Counter[Kind]()

    def open(self, kind: Kind) -> int:
        self._kinds.append(kind)
        self._fates.append(Fate.UNANSWERED)
        self.offered[kind] += 1
        return len(self._kinds) - 1

    def answer(self, number: int, fate: Fate) -> None:
        self._fates[number] = fate
        if fate is Fate.ACCEPTED:
            self.outstanding[number] = asyncio.Event()
            self._settle(number)
        else:
            (self.refused if fate is Fate.REFUSED else self.completed)[self._kinds[number]] += 1

    def see(self, effect: Effect, number: int) -> None:
        counts = self._counts(effect)
        counts[number] = min(counts[number] + 1, 255)
        self._settle(number)

    def accounts(self) -> dict[Effect, Account]:
        effects = dict.fromkeys([*(effect for kind in self.offered for effect in kind.effects), *self._seen])
        return {effect: self._account(effect) for effect in effects}

    def _account(self, effect: Effect) -> Account:
        account = Account()
        for kind, fate, count in zip(self._kinds, self._fates, self._counts(effect)):
            if effect not in kind.effects or fate is Fate.REFUSED:
                account.unowed += count
                continue
            account.owed += fate is Fate.ACCEPTED
            account.lost += fate is Fate.ACCEPTED and not count
            account.repeated += count > 1
        return account

    def _counts(self, effect: Effect) -> bytearray:
        counts = self._seen.setdefault(effect, bytearray())
        counts.extend(bytes(len(self._kinds) - len(counts)))
        return counts

    def _settle(self, number: int) -> None:
        kind = self._kinds[number]
        if number in self.outstanding and all(self._counts(effect)[number] for effect in kind.effects):
            self.outstanding.pop(number).set()
            self.completed[kind] += 1
