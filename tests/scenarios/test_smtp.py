"""The component kind `smtp`, against aiosmtpd."""

import asyncio
import base64
import email
import email.policy
import json
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from aiosmtpd.smtp import SMTP, AuthResult

import keys
from component_apps import error, only_mistake, outputs, task
from remote_peers import refusing_port, tls_identity

PASSWORD = "open sesame"
FIELDS = {"to": "optional any", "subject": {"type": "string", "default": "Hello"}, "text": "optional string",
          "files": "optional any"}
LETTER = """
from: Лавка <shop@example.org>
to: $to
subject: $subject
text: $text
"""


class Postbox:
    """Keeps each message, and gives the verdicts that a test has lined up; then 250."""

    def __init__(self):
        self.expect()

    def expect(self, *verdicts):
        self.mails, self.verdicts = [], list(verdicts)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 5.1.1 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(SimpleNamespace(
            sender=envelope.mail_from,
            recipients=envelope.rcpt_tos,
            raw=envelope.content,
            message=email.message_from_bytes(envelope.content, policy=email.policy.default),
            is_secure=server.transport.get_extra_info("ssl_object") is not None,
            has_logged_in=bool(session.authenticated),
        ))
        verdict = self.verdicts.pop(0) if self.verdicts else "250 OK"
        if verdict == "hang up":
            server.transport.abort()
        if verdict == "say nothing":
            await asyncio.Event().wait()
        return verdict


def check_login(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"shop", PASSWORD.encode()), handled=False)


@contextmanager
def mail_servers(postbox, tls):
    """Yields the ports of three servers: with STARTTLS, with TLS from the start, and with neither."""
    loop = asyncio.new_event_loop()

    def listen(ssl=None, **options):
        def session():
            return SMTP(postbox, hostname="peer", authenticator=check_login, loop=loop, **options)

        return loop.run_until_complete(loop.create_server(session, "127.0.0.1", 0, ssl=ssl))

    servers = [listen(tls_context=tls), listen(tls, auth_require_tls=False), listen()]
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield [server.sockets[0].getsockname()[1] for server in servers]
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        for server in servers:
            server.close()
        loop.close()


@pytest.fixture(scope="module")
def world(serve_for_module, tmp_path_factory):
    tls, certificate = tls_identity(tmp_path_factory.mktemp("tls"))
    postbox = Postbox()
    with mail_servers(postbox, tls) as (starttls, smtps, plain), refusing_port() as closed:
        login = "trust: ca.pem\nuser: shop\npassword: {env: PASSWORD}"
        relay = f"server: smtp://127.0.0.1:{plain}\nstarttls: false"
        components = {
            "starttls": f"server: smtp://127.0.0.1:{starttls}\n{login}",
            "smtps": f"server: smtps://127.0.0.1:{smtps}\n{login}",
            "downgraded": f"server: smtp://127.0.0.1:{plain}\n{login}",
            "untrusted": f"server: smtp://127.0.0.1:{starttls}",
            "wrongLogin": f"server: smtp://127.0.0.1:{starttls}\ntrust: ca.pem\nuser: shop\npassword: wrong",
            "down": f"server: smtp://127.0.0.1:{closed}",
            "relay": f"{relay}\nattachments: $files",
            "hasty": f"{relay}\ntimeout: 300ms",
            "rich": f"{relay}\ncc: [cc@example.org, $to]\nbcc: hidden@example.org\nreply_to: help@example.org\n"
                    "html: <p title='${text}'>${text}</p>\n"
                    "attachments:\n- {name: $subject, type: image/png, content: = base64_decode($files)}\n"
                    "- {name: a.txt, content: $text}",
        }
        files = {"ca.pem": certificate, "tasks/persist.yaml": "steps: [{call: relay, with: {to: a@b}, retries: 2}]"}
        for name, text in components.items():
            files[f"components/{name}.yaml"] = f"kind: smtp\ninputs: {json.dumps(FIELDS)}\n{text}{LETTER}"
            files.update(task(name, FIELDS))
        server = serve_for_module(files, env={"PASSWORD": PASSWORD})
        yield SimpleNamespace(server=server, postbox=postbox)
    assert PASSWORD not in server.log


@pytest.fixture
def server(world):
    return world.server


@pytest.fixture
def postbox(world):
    world.postbox.expect()
    return world.postbox


@pytest.mark.parametrize("name", ["starttls", "smtps"])
def test_a_mail_goes_over_tls_with_a_login(server, postbox, name):
    found = outputs(server, name, to="ada@example.org", text="Hi")
    (mail,) = postbox.mails
    assert mail.is_secure and mail.has_logged_in
    assert (mail.sender, mail.recipients) == ("shop@example.org", ["ada@example.org"])
    assert (mail.message["Subject"], mail.message.get_body().get_content()) == ("Hello", "Hi")
    assert mail.message["Message-ID"] == found["message_id"] and mail.message["Date"].datetime


@pytest.mark.parametrize("name, cause", [("downgraded", "STARTTLS"), ("untrusted", "certificate"), ("down", "connect")])
def test_without_a_trusted_connection_nothing_is_sent(server, postbox, name, cause):
    failure = error(server, name, to="ada@example.org")
    assert failure["outcome"] == "not_sent" and cause in failure["reason"] and not postbox.mails


def test_every_part_arrives_as_it_was_given(server, postbox):
    subject = 'Счёт № 7 — 請求書 "=?x?=" ' * 6 + "😀"
    text = "Привет <b>&'\n.\n.. dots \n" + "long " * 400 + "\nQUIT"
    picture = bytes(range(256)) * 40 + b"\r\n"
    outputs(server, "rich", to='"Doe, Zoë" <zoe@example.org>', subject=subject, text=text,
            files=base64.b64encode(picture).decode())
    (mail,) = postbox.mails
    message = mail.message
    assert mail.raw.isascii() and max(map(len, mail.raw.splitlines())) <= 100 and b"hidden" not in mail.raw
    assert set(mail.recipients) == {"zoe@example.org", "cc@example.org", "hidden@example.org"}
    assert (message["Subject"], message["Reply-To"]) == (subject, "help@example.org")
    names = [message[field].addresses[-1].display_name for field in ("From", "To", "Cc")]
    assert names == ["Лавка", "Doe, Zoë", "Doe, Zoë"]
    assert message.get_body("plain").get_content().replace("\r\n", "\n") == text
    assert message.get_body("html").get_content().startswith("<p title='Привет &lt;b&gt;&amp;&#39;")
    attachments = [part for part in message.walk() if part.is_attachment()]
    assert [(part.get_filename(), part.get_content_type(), part.get_content()) for part in attachments] == [
        (subject, "image/png", picture), ("a.txt", "application/octet-stream", text.encode())]
    assert not [defect for part in message.walk() for defect in part.defects]


@pytest.mark.parametrize("inputs, place", [
    ({"subject": "Hi\r\nBcc: eve@example.org"}, "subject"),
    ({"to": "ada@example.org\r\nRCPT TO:<eve@example.org>"}, "to"),
    ({"to": "ada@example.org, eve@example.org"}, "to"),
    ({"to": []}, "no recipient"),
    ({"files": [{"name": "a\nX: y", "content": ""}]}, "attachments[0]: name"),
    ({"files": [{"name": "a", "type": "text/plain\r\nX: y", "content": ""}]}, "attachments[0]: type"),
])
def test_an_input_cannot_forge_a_header_or_a_recipient(server, postbox, inputs, place):
    failure = error(server, "relay", **{"to": "ada@example.org", **inputs})
    assert failure["code"] == "InvalidInput" and place in failure["reason"] and not postbox.mails


def test_one_refused_recipient_stops_the_mail_for_all(server, postbox):
    failure = error(server, "relay", to=["ada@example.org", "nobody@example.org"])
    assert (failure["code"], failure["outcome"], failure["detail"]) == ("Smtp550", "rejected", {"status": 550})
    assert "no such user" in failure["reason"] and not postbox.mails


def test_a_wrong_password_is_rejected(server):
    failure = error(server, "wrongLogin", to="ada@example.org")
    assert (failure["code"], failure["outcome"]) == ("Smtp535", "rejected")


@pytest.mark.parametrize("name, verdict, effect", [
    ("relay", "451 try later", "not_sent"),
    ("relay", "554 spam", "rejected"),
    ("relay", "hang up", "unknown"),
    ("hasty", "say nothing", "unknown"),
])
def test_a_failure_says_what_became_of_the_mail(server, postbox, name, verdict, effect):
    postbox.expect(verdict)
    assert error(server, name, to="ada@example.org")["outcome"] == effect
    assert len(postbox.mails) == 1


def test_a_retry_has_the_same_message_id(world, postbox):
    postbox.expect("451 try later")
    world.server.run("persist")
    world.server.run("persist")
    first, second, other = [mail.message["Message-ID"] for mail in postbox.mails]
    assert first == second != other


@pytest.mark.parametrize("change, mistake", [
    ({"server": "127.0.0.1:25"}, "expected smtp://HOST:PORT"),
    ({"server": "smtp://a:b@127.0.0.1"}, "expected smtp://HOST:PORT"),
    ({"user": "shop"}, '"password" is missing'),
    ({"from": None}, '"from" is missing'),
    ({"to": None}, '"to" is missing'),
    ({"to": ["a@b", "ada"]}, 'found "ada"'),
    ({"attachments": [{"content": "a"}]}, '"name" is missing'),
])
def test_check_names_the_mistake(tmp_path, change, mistake):
    component = {"kind": "smtp", "server": "smtp://127.0.0.1", "from": "a@b", "to": "a@b", "subject": "Hi", **change}
    assert mistake in only_mistake(tmp_path, {"components/a.yaml": json.dumps(component)})


def test_a_relay_that_requires_a_client_certificate(serve):
    postbox = Postbox()
    postbox.expect()
    with mail_servers(postbox, keys.server_context()) as (starttls, smtps, _):
        components = {
            "starttls": f"server: smtp://127.0.0.1:{starttls}\ntls: {keys.settings('alice')}",
            "smtps": f"server: smtps://127.0.0.1:{smtps}\ntls: {keys.settings('bob')}",
            "stranger": f"server: smtps://127.0.0.1:{smtps}\ntls: {{trust: {keys.path('ca.pem')}}}",
        }
        files = {}
        for name, text in components.items():
            files[f"components/{name}.yaml"] = f"kind: smtp\nfrom: a@b\nto: c@d\nsubject: s\ntext: t\n{text}"
            files[f"tasks/{name}Task.yaml"] = f"steps: [call: {name}]"
        server = serve(files)
        assert server.run("starttlsTask") == server.run("smtpsTask") == {}
        server.fail("strangerTask")
    assert [mail.is_secure for mail in postbox.mails] == [True, True]
