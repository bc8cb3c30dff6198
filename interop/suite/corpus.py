"""Every operation of the vendors' contracts in ../shared, and of the awkward ones in interop/contracts: libxml2
validates the example request and the mock's reply, and zeep reads the reply."""

import http.client
import json
import logging
import re
import subprocess
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import zeep
from lxml import etree

from suite.peers import INTEROP, PATIENCE, Report, Result
from suite.running import Mismatch, expect
from suite.standards import SCHEMAS
from suite.validators import XS, Validator, local_copy

VENDORS = SCHEMAS.parent / "contracts"
GROUPS = {**{name: VENDORS / name for name in ("vendors", "onvif", "ews", "paypal")}, "awkward": INTEROP / "contracts"}
FEATURES = LOADS, CALLS, ANSWERS, VALID, READ = (
    "loads", "lather call sends the example", "the mock answers it", "libxml2 finds both valid", "zeep reads the reply")

OFFLINE = ["--offline", "--imports", "none"]

BROKEN = {
    "amazon.wsdl": "1410: the element .* is not defined",
    "arrays_with_attributes.wsdl": "100: the port type .* is not defined",
    "daisycon.wsdl": "9: expected the definitions of a WSDL 1.1",
    "data_exchange.wsdl": "21: the type .* is not defined",
    "geotrust.wsdl": "121: the message .* is not defined",
    "iws.wsdl": "258: the type .* is not defined",
    "juniper.wsdl": "5: cannot import",
}

# What zeep says, and why, by the contract's file and operation.
UNREAD = {("structures.wsdl", "figure"): ("Unexpected element .*dot", "zeep does not know substitution groups")}


class Offline(zeep.Transport):  # type: ignore[misc]
    def load(self, url: str) -> bytes:
        path = local_copy(url)
        if not path:
            raise OSError(f"{url} is not here")
        return path.read_bytes().lstrip()


@contextmanager
def mock(lather: Path, wsdl: Path) -> Iterator[http.client.HTTPConnection]:
    with subprocess.Popen([lather, "mock", wsdl, "--listen", "127.0.0.1:0", *OFFLINE], stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as server:
        assert server.stdout
        connection = http.client.HTTPConnection(server.stdout.readline().strip().rpartition("/")[2], timeout=PATIENCE)
        try:
            yield connection
        finally:
            connection.close()
            server.terminate()
    expect(server.returncode, 0)


def is_soap12(example: dict[str, Any]) -> bool:
    return "2003/05/soap-envelope" in example["envelope"][:150]


def ask(connection: http.client.HTTPConnection, example: dict[str, Any]) -> SimpleNamespace:
    action = example.get("action", "")
    fields = {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": f'"{action}"'}
    if is_soap12(example):
        fields = {"Content-Type": f'application/soap+xml; charset=utf-8; action="{action}"'}
    connection.request("POST", "/", example["envelope"].encode(), fields)
    response = connection.getresponse()
    content = response.read()
    if response.status not in (200, 202):
        raise Mismatch(f"the status is {response.status}: {content[:500]!r}")
    return SimpleNamespace(status_code=response.status, headers=response.headers, content=content, encoding=None)


def expect_refusal(validator: Validator, example: dict[str, Any]) -> None:
    """The validator must be able to say no."""
    root = etree.fromstring(example["envelope"].encode())
    for node in root.iterfind("{*}Body//*"):
        node.set(f"{{{XS}-instance}}type", "unknown")
    with suppress(etree.DocumentInvalid):
        validator.check(example["binding"], example["name"], "input", etree.tostring(root))
        raise Mismatch("a spoilt request is found valid")


class Sweep:
    """One contract. Its results name the first operation that fails each check."""

    def __init__(self, lather: Path, wsdl: Path) -> None:
        self.lather, self.wsdl = lather, wsdl
        self.results: dict[tuple[str, str], Result] = {}

    def attempt(self, feature: str, what: str, step: Callable[[], Any], limit: tuple[str, str] | None = None) -> Any:
        """A limit has a pattern of the failure that is expected, and the reason for it."""
        outcome = None
        result = Result(feature, self.wsdl.name, "passed")
        try:
            outcome = step()
            if limit:
                result = Result(feature, self.wsdl.name, "failed", f"{what} works, so its limit is out of date")
        except Exception as problem:  # zeep raises all kinds
            result = Result(feature, self.wsdl.name, "failed", f"{what}: {problem!r}"[:700])
            if limit and re.search(limit[0], str(problem)):
                result = Result(feature, f"{self.wsdl.name}, {what}", "limit", limit[1])
        self.results.setdefault((feature, result.outcome), result)
        return outcome

    def output_of(self, command: str, *arguments: str, given: str = "") -> str:
        run = subprocess.run([self.lather, command, self.wsdl, *arguments, *OFFLINE], input=given, capture_output=True,
                             encoding="utf-8", timeout=PATIENCE)
        if run.returncode:
            raise Mismatch(run.stderr)
        return run.stdout

    def examples(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.output_of("wsdl", "--examples").splitlines()]

    def check_call(self, example: dict[str, Any]) -> None:
        """`lather call` takes a process for each operation, so one shows that it sends the same Body."""
        for source in (["--example"], ["--input", "-"]):
            sent = self.output_of("call", example["name"], *source, "--soap", "1.2" if is_soap12(example) else "1.1",
                                  "--endpoint", "https://127.0.0.1:9/", "--dry-run", given=json.dumps(example["input"]))
            expect(sent.strip().partition(":Body")[2], example["envelope"].partition(":Body")[2])

    def check_each(self, examples: list[dict[str, Any]]) -> None:
        is_encoded = b'use="encoded"' in self.wsdl.read_bytes()
        validator: Any = None if is_encoded else self.attempt(VALID, "compiling", lambda: Validator(self.wsdl))
        client = self.attempt(READ, "loading", lambda: zeep.Client(str(self.wsdl), transport=Offline()))
        documents = client.wsdl._definitions.values() if client else []
        bindings = {each.name.localname: each for document in documents for each in document.bindings.values()}
        with mock(self.lather, self.wsdl) as connection:
            for example in examples:
                name, binding, request = example["name"], example["binding"], example["envelope"].encode()
                reply = self.attempt(ANSWERS, name, lambda: ask(connection, example))
                if validator:
                    self.attempt(VALID, name, lambda: validator.check(binding, name, "input", request))
                if validator and example is examples[0]:
                    self.attempt(VALID, name, lambda: expect_refusal(validator, example))
                if validator and reply and reply.content:
                    self.attempt(VALID, name, lambda: validator.check(binding, name, "output", reply.content))
                if client and reply and reply.content:
                    bound = bindings[binding]
                    self.attempt(READ, name, lambda: bound.process_reply(client, bound.get(name), reply),
                                 UNREAD.get((self.wsdl.name, name)))

    def run(self) -> list[Result]:
        flaw = BROKEN.get(self.wsdl.name)
        why = f"{len(BROKEN)} are broken as published, and are refused with file, line and cause"
        examples = self.attempt(LOADS, "loading", self.examples, (f"{self.wsdl.name}:{flaw}", why) if flaw else None)
        if examples:
            self.attempt(CALLS, "lather call", lambda: self.check_call(examples[0]))
            self.attempt(ANSWERS, "the mock", lambda: self.check_each(examples))
        return list(self.results.values())


def run_corpus(group: str, lather: Path) -> Report:
    report = Report(f"contracts-{group}", group, f"libxml2 {'.'.join(map(str, etree.LIBXML_VERSION))}")
    if not GROUPS[group].is_dir():
        report.results.append(Result(LOADS, group, "skipped", "The vendors' contracts are not in ../shared."))
        return report
    logging.getLogger("zeep").setLevel(logging.ERROR)
    warnings.filterwarnings("ignore", module="zeep")
    for wsdl in sorted(path for path in GROUPS[group].iterdir() if path.suffix in (".wsdl", ".xml")):
        report.results += Sweep(lather.resolve(), wsdl).run()
    report.results.sort(key=lambda result: FEATURES.index(result.feature))
    return report
