"""The limits of the tuple space."""

import pytest

from harness import eventually
from refusals import senders_fault
from tuples import ANY, LONG, Space, element, fields, found

CENTURY = 36525 * 86_400_000


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module({})


@pytest.fixture
def space(server, root):
    return Space(server, root)


def try_write(space, *values, **options):
    return space.call("Write", fields("tuple", values), space=space.name, **options)


def texts(reply, name):
    assert reply.status == 200, reply
    return [each.text for each in reply.all(name)]


@pytest.mark.limit("space", "tuple fields")
@pytest.mark.parametrize("allowed, refused, words", [(64, 65, "64 fields"), (1, 0, "field")])
def test_fields(space, allowed, refused, words):
    assert words in senders_fault(try_write(space, *range(refused)))
    assert words in senders_fault(space.search("Take", *range(refused)))
    space.write(*range(allowed))
    assert space.take(*range(allowed)) == [tuple(range(allowed))]


@pytest.mark.limit("space", "tuples in a request")
def test_a_request_has_1000_of_each(space):
    written = [(number,) for number in range(1000)]
    assert "1000 tuples" in senders_fault(space.call("WriteBatch", fields("tuple", [1]) * 1001, space=space.name))
    leases = [element("lease", text) for text in texts(space.write_batch(written, leaseMs=600_000), "lease")]
    assert "1000 leases" in senders_fault(space.call("Renew", "".join(leases + leases[:1]), leaseMs=1))
    assert space.call("Renew", "".join(leases), leaseMs=600_000).status == 200
    for operation, more in ("ReadBatch", {}), ("TakeBatch", {}), ("Hold", {"holdMs": 600_000}):
        assert "up to 1000" in senders_fault(space.search(operation, LONG, maxCount=1001, **more))
    held = space.search("Hold", LONG, maxCount=1000, holdMs=600_000)
    assert found(held) == written
    receipts = texts(held, "receipt")
    for operation in "Confirm", "Release":
        assert "1000 receipts" in senders_fault(space.settle(operation, *receipts, receipts[0]))
    assert space.settle("Release", *receipts).status == 200
    assert found(space.search("TakeBatch", LONG, maxCount=1000)) == written


@pytest.mark.slow
@pytest.mark.limit("space", "tuples in a reply")
def test_a_reply_takes_no_more_tuples_once_it_has_16_mib(space):
    written = [("a" * ((16 << 20) - 100),), ("b",), ("c" * 100,), ("d",)]
    space.write_batch(written)
    assert found(space.search("TakeBatch", ANY, maxCount=9)) == written[:3]
    assert found(space.search("TakeBatch", ANY, maxCount=9)) == written[3:]


@pytest.mark.limit("space", "tuple lease")
def test_leases_and_holds(space):
    for time in 0, CENTURY + 1:
        assert f"is {time}" in senders_fault(try_write(space, 1, leaseMs=time))
        assert f"is {time}" in senders_fault(space.search("Hold", LONG, holdMs=time))
    assert "from 1 ms to 100 years" in try_write(space, 1, leaseMs=CENTURY + 1).reason
    space.write(1, leaseMs=1)
    space.write(2, leaseMs=CENTURY)
    eventually(lambda: space.count(1) == 0, "the end of the lease")
    assert found(space.search("Hold", LONG, holdMs=1)) == [(2,)]
    held = space.search("Hold", LONG, timeoutMs=30_000, holdMs=CENTURY)
    assert found(held) == [(2,)] and not space.take(LONG)
    assert space.settle("Confirm", held.text("receipt")).status == 200


@pytest.mark.limit("space", "tuple priority")
def test_priorities(space):
    priorities = [2**31 - 1, 0, -2**31]
    for priority in 2**31, -2**31 - 1:
        assert "priority" in senders_fault(try_write(space, 1, priority=priority))
    for priority in reversed(priorities):
        space.write(priority, priority=priority)
    assert found(space.search("TakeBatch", LONG, maxCount=9)) == [(priority,) for priority in priorities]


@pytest.mark.limit("space", "predicate size")
def test_a_predicate_has_4096_bytes(space):
    space.write_batch([[1], [2]])
    assert "4096 bytes" in senders_fault(space.search("Take", LONG, predicate="$tuple[0] = 2".rjust(4097)))
    assert space.take(LONG, predicate="$tuple[0] = 2".rjust(4096)) == [(2,)]


@pytest.mark.limit("space", "predicate work")
def test_a_tuple_that_costs_a_predicate_too_much_is_passed_over(space):
    space.write_batch([[170_000], [90_000]])
    assert space.take(LONG, predicate="count(range(1, $tuple[0])) > 0") == [(90_000,)]
    assert space.take(LONG) == [(170_000,)]


@pytest.mark.limit("space", "space name")
def test_names_of_spaces(server):
    for name in "", "x" * 129, "a b":
        assert "1 to 128" in senders_fault(try_write(Space(server, name), 1))
    for name in "x", "Az09_-./:".ljust(128, "x"):
        Space(server, name).write(name)
        assert Space(server, name).take(ANY) == [(name,)]
