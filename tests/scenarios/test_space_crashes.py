"""What kill -9 may do to tuples: none that was acknowledged is lost, and none is taken twice."""

import itertools
import random
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import pytest

from harness import JOINING_COMMITS, PATIENCE, eventually
from tuples import LONG, Space, found

CUT_OFF = (OSError, HTTPException)


@pytest.mark.parametrize("edge, has_effect", [("before-commit", False), ("after-commit", True)])
@pytest.mark.parametrize("operation", ["WriteBatch", "TakeBatch", "Hold", "Confirm"])
def test_a_crash_at_a_commit_leaves_all_of_it_or_none(serve, operation, edge, has_effect):
    server = serve({})
    space = Space(server, None)
    space.write_batch([[1], [2], [3], [4]])
    receipts = [receipt.text for receipt in space.search("Hold", LONG, maxCount=2, holdMs=600000).all("receipt")]
    server.restart(LATHER_FAILPOINT=f"{edge}:{1 + JOINING_COMMITS}")
    act, ready_afterwards = {
        "WriteBatch": (lambda: space.write_batch([[5], [6]]), 4),
        "TakeBatch": (lambda: space.search("TakeBatch", LONG, maxCount=2), 0),
        "Hold": (lambda: space.search("Hold", LONG, maxCount=2, holdMs=600000), 0),
        "Confirm": (lambda: space.settle("Confirm", *receipts), 2),
    }[operation]
    with pytest.raises(CUT_OFF):
        act()
    assert server.process.wait(PATIENCE) == -signal.SIGKILL

    server.start()
    assert space.count(LONG) == (ready_afterwards if has_effect else 2)
    is_still_held = space.settle("Release", *receipts).status == 200
    assert is_still_held != (operation == "Confirm" and has_effect)


class History:
    """What the callers of one space were told. A call that was cut off may or may not have had its effect."""

    def __init__(self, space):
        self.space = space
        self.numbers = itertools.count()
        self.sent, self.acknowledged, self.taken, self.perhaps_confirmed, self.takes_cut_off = [], [], [], [], []

    def write(self):
        number = next(self.numbers)
        self.sent.append(number)
        self.space.write(number)
        self.acknowledged.append(number)

    def take(self):
        try:
            self.taken.extend(number for number, in self.space.take(LONG, timeoutMs=50))
        except ConnectionRefusedError:
            raise
        except CUT_OFF:
            self.takes_cut_off.append(True)
            raise

    def hold_and_confirm(self):
        reply = self.space.search("Hold", LONG, timeoutMs=50, holdMs=200)
        for number, in found(reply):
            try:
                if self.space.settle("Confirm", reply.text("receipt")).status == 200:
                    self.taken.append(number)
            except CUT_OFF:
                self.perhaps_confirmed.append(number)
                raise

    def take_the_rest(self):
        while tuples := found(self.space.search("TakeBatch", LONG, maxCount=1000)):
            self.taken.extend(number for number, in tuples)
        lost = set(self.acknowledged) - set(self.taken) - set(self.perhaps_confirmed)
        return len(lost) <= len(self.takes_cut_off)

    def check(self):
        eventually(self.take_the_rest, "the return of every acknowledged tuple")
        assert [number for number, times in Counter(self.taken).items() if times > 1] == []
        assert set(self.taken) <= set(self.sent)


def test_random_kills_under_load(serve):
    server = serve({})
    plain, held = History(Space(server, "plain")), History(Space(server, "held"))
    is_up, is_over = threading.Event(), threading.Event()

    def repeat(action):
        while is_up.wait() and not is_over.is_set():
            try:
                action()
            except CUT_OFF:
                pass

    actions = [plain.write, plain.take, held.write, held.hold_and_confirm] * 2
    chance = random.Random(1)
    with ThreadPoolExecutor(len(actions)) as pool:
        callers = [pool.submit(repeat, action) for action in actions]
        try:
            for _ in range(10):
                goal = len(plain.taken) + len(held.taken) + chance.randrange(10, 60)
                is_up.set()
                eventually(lambda: len(plain.taken) + len(held.taken) >= goal, "progress")
                is_up.clear()
                server.restart()
        finally:
            is_over.set()
            is_up.set()
    for caller in callers:
        caller.result()
    plain.check()
    held.check()
