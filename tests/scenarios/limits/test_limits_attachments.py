"""The limits of MIME packages, and of the disk that their attachments take."""

import base64
import http.client
import os
from contextlib import closing

import pytest

from harness import envelope, eventually
from packages import ACCEPTS_MTOM, ECHO_TASK, Package, call_of, mtom, package, part, post, root
from tight import app, assert_busy, assert_senders_fault

MIB = 1 << 20
PLAIN = {"Accept": "text/xml"}
APP = app(
    "envelope: 2MiB, attachment: 3MiB, attachment_disk: 5MiB, head: 4KiB",
    same=ECHO_TASK,
    many="durable: false\ninputs: {data: list of bytes}\noutputs: {data: list of bytes}\nresult: {data: $data}",
    weigh="inputs: {data: bytes}\noutputs: {size: long}\nresult: {size: = length($data)}",
    hold="one_way: true\ninputs: {data: bytes}\nsteps: [take: [open]]",
    open="steps: [write: [open]]",
    count="durable: false\noutputs: {count: long}\nresult: {count: = count($request.attachments)}",
)
COUNT = root(envelope('<count xmlns="urn:test"/>'))


@pytest.fixture(scope="module")
def shared(serve_for_module):
    return serve_for_module(APP)


@pytest.fixture
def server(shared):
    eventually(lambda: not files_of(shared), "an empty spool")
    return shared


def files_of(server):
    return set(server.data.glob("attachments/*"))


def weigh(server, size):
    return post(server, mtom(bytes(size), "weigh"), PLAIN)


@pytest.mark.limit("limits", "attachment")
def test_the_size_of_an_attachment(server):
    assert_senders_fault(weigh(server, 3 * MIB + 1), "limits.attachment, 3 MiB")
    eventually(lambda: not files_of(server))
    assert weigh(server, 3 * MIB).text("size") == str(3 * MIB)


def with_boundary(size):
    body, fields = package(COUNT, part("a"))
    edge = "e" * size
    return body.replace(b"edge", edge.encode()), {"Content-Type": fields["Content-Type"].replace("edge", edge)}


@pytest.mark.limit("limits", "attachments", "head")
@pytest.mark.limit("attachments", "MIME field", "MIME boundary")
@pytest.mark.parametrize("most, make, count, words", [
    (1000, lambda n: package(COUNT, *(part("a", i) for i in range(n))), 1000, "limits.attachments, 1000"),
    (4096, lambda n: package(COUNT, part("a", "a", "X: ".ljust(n - 21, "x"))), 1, "limits.head, 4 KiB"),
    (1024, lambda n: package(COUNT, part("a", "i" * n)), 1, "limit of 1024 bytes"),
    (1024, lambda n: package(COUNT, part("a", head="Content-Type: " + "a/".ljust(n, "b"))), 1, "limit of 1024 bytes"),
    (256, with_boundary, 1, "256 characters"),
], ids=["parts", "head", "id", "type", "boundary"])
def test_the_shape_of_a_package(server, most, make, count, words):
    assert_senders_fault(post(server, make(most + 1), PLAIN), words)
    assert post(server, make(most), PLAIN).xml.findtext("*/*/{*}count") == str(count)


@pytest.mark.limit("attachments", "attachments sent", "small attachments sent")
@pytest.mark.parametrize("size, count, attached", [(766, 1000, 1000), (766, 1001, 1000), (765, 32, 32), (765, 33, 32)])
def test_what_is_past_the_parts_of_a_reply_goes_as_base64(server, size, count, attached):
    texts = [base64.b64encode(number.to_bytes(size)).decode() for number in range(count)]
    reply = Package(server.soap("/tasks", call_of("many", "</data><data>".join(texts)), http=ACCEPTS_MTOM))
    assert len(reply.attachments) == attached
    assert [text.rpartition(">")[2] for text in reply.whole.decode().split("data>")[1::2]] == [t + "</" for t in texts]


@pytest.mark.limit("limits", "attachment_disk")
def test_all_attachments_on_disk(server):
    assert post(server, mtom(bytes(3 * MIB), "hold")).status == 202
    assert_busy(weigh(server, 2 * MIB + 1), "limits.attachment_disk, 5 MiB")
    eventually(lambda: len(files_of(server)) == 1)
    assert weigh(server, 2 * MIB).text("size") == str(2 * MIB)
    server.run("open")


def test_an_upload_counts_for_the_disk_until_its_sender_leaves(server):
    body, fields = mtom(bytes(3 * MIB), "weigh")
    assert post(server, (b"", {**fields, "Content-Length": "9000000"})).status == 413
    with closing(http.client.HTTPConnection(server.host, server.port)) as deserter:
        deserter.request("POST", "/tasks", body[:-10], {**fields, "Content-Length": len(body)})
        eventually(lambda: [file for file in files_of(server) if file.stat().st_size > 2 * MIB])
        assert_busy(weigh(server, 3 * MIB), "limits.attachment_disk, 5 MiB")
    eventually(lambda: not files_of(server))
    assert weigh(server, 3 * MIB).status == 200


@pytest.mark.limit("attachments", "disk for attachments")
def test_attachments_leave_room_on_the_disk(serve, failing_disk, tmp_path):
    options = os.environ.get("ASAN_OPTIONS", "") + ":" + failing_disk["ASAN_OPTIONS"]
    server = serve(APP, env={**failing_disk, "ASAN_OPTIONS": options, "DISK_SIZES": str(tmp_path / "sizes")})
    for whole, spared in (100, 10), (100_000, 1024):
        (tmp_path / "sizes").write_text(f"{whole} {spared}")
        assert_busy(weigh(server, 2 * MIB), "too little room")
        (tmp_path / "sizes").write_text(f"{whole} {spared + 2}")
        assert weigh(server, 2 * MIB).text("size") == str(2 * MIB)
        eventually(lambda: not files_of(server))
