"""Runs `lather call` against a peer's server, in each style that the peer has.

Such a peer has a program `server/client`, which starts and answers as suite/peers.py describes.

    serve STYLE SOAP    its WSDL, as a URL or a file; and its address, where that is not the WSDL's

`server/peer.toml` has its `title` and `bindings`, and may have `limits`. Every peer writes the same shop:

    order(order: {number, gift, data, lines: [{item, price}]})
        returns {order, summary}, with a summary in the server's own words; without lines, the fault Refusal {number}
    note(text), one-way; and noted(), which returns the last text
    greet(), with the header Session {user}; returns the user, and in the reply's header Session with a `!` after it
    twins(), which returns {first, second}, one Line twice; and ring(), a Link that is its own `next`; both if encoded
"""

import json
import subprocess
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from suite.peers import INTEROP, PATIENCE, Limit, Report, Result, judge
from suite.running import Mismatch, empty_folder, expect, load, started

SERVER_PEERS = ["spyne", "php", "metro", "gsoap"]
LINES = [{"price": "12345678901234567890.10", "item": "чай <&>"}, {"price": "0.5", "item": "ink"}]


@dataclass(frozen=True)
class Shop:
    lather: Path
    wsdl: str
    options: list[str]

    def run(self, *arguments: str, given: object = None) -> "subprocess.CompletedProcess[str]":
        from_stdin = [] if given is None else ["--input", "-"]
        return subprocess.run([self.lather, "call", self.wsdl, *arguments, *from_stdin, *self.options],
                              input=json.dumps(given), capture_output=True, text=True, timeout=PATIENCE)

    def call(self, *arguments: str, given: object = None) -> Any:
        result = self.run(*arguments, given=given)
        if result.returncode:
            raise Mismatch(result.stderr[:500])
        return json.loads(result.stdout)

    def refusal(self, *arguments: str) -> str:
        result = self.run(*arguments)
        expect((result.returncode, result.stdout), (1, ""))
        return result.stderr


def returned(output: dict[str, Any]) -> Any:
    """Each stack has its own name for the result."""
    (value,) = (value for name, value in output.items() if name != "_headers")
    return value


def values(shop: Shop) -> None:
    order = {"lines": LINES, "data": "AP8NCg==", "gift": True, "number": 2**63 - 1}
    summary = f"{2**63 - 1} gift 4 чай <&>=12345678901234567890.10 ink=0.5"
    expect(returned(shop.call("order", given={"order": order})), {"order": order, "summary": summary})


def list_of_one(shop: Shop) -> None:
    pairs = ["lines[0].item=tea", "lines[0].price=4.5", "number=-1", "gift=0", "data=AA=="]
    receipt = returned(shop.call("order", *(f"order.{pair}" for pair in pairs)))
    expect((receipt["order"]["lines"], receipt["summary"]), ([{"item": "tea", "price": "4.5"}], "-1 plain 1 tea=4.5"))


def example(shop: Shop) -> None:
    made = shop.call("order", "--example", "--dry-run", "--json")["order"]
    expect(returned(shop.call("order", "--example"))["order"], made)


def typed_fault(shop: Shop) -> None:
    first, _, detail = shop.refusal("order", "order.number=7", "order.gift=0", "order.data=AA==").partition("\n")
    name, _, fields = detail.partition(": ")
    expect((first.endswith(": an order needs a line"), name), (True, "Refusal"))
    expect(json.loads(fields)["number"], 7)


def one_way(shop: Shop) -> None:
    text = " ".join(shop.options)
    expect(shop.call("note", f"text={text}"), {})
    # A server may answer before it acts.
    if not any(returned(shop.call("noted")) == text for _ in range(100)):
        raise Mismatch("the message left no trace on the server")


def headers(shop: Shop) -> None:
    output = shop.call("greet", "_headers.Session.user=Ada")
    expect((returned(output), output.get("_headers")), ("Ada", {"Session": {"user": "Ada!"}}))


def shared_value(shop: Shop) -> None:
    result = shop.run("twins", "-v")
    expect((result.returncode, "ref=" in result.stderr), (0, True))
    expect(returned(json.loads(result.stdout)), dict.fromkeys(["first", "second"], {"item": "tea", "price": "4.5"}))


def cycle(shop: Shop) -> None:
    message = shop.refusal("ring")
    if "cycle" not in message:
        raise Mismatch(message)


CASES = {"a list of one": list_of_one, "`--example`": example, "a typed fault": typed_fault, "one-way": one_way,
         "header parts": headers}
ENCODED_CASES = {"a value with two references": shared_value, "a cycle is refused": cycle}


def problem_of(case: Callable[[Shop], None], shop: Shop) -> str | None:
    try:
        case(shop)
    except (Mismatch, LookupError, ValueError) as problem:
        return str(problem) or repr(problem)
    return None


def run_server(peer: str, lather: Path) -> Report:
    settings = tomllib.loads((INTEROP / peer / "server/peer.toml").read_text())
    limits = {name: Limit(**limit) for limit in settings.get("limits", []) for name in limit["cases"]}
    report = Report(f"{peer}-server", settings["title"])
    folder = empty_folder(f"{peer}-server")
    with started(f"{peer}/server", folder) as client:
        for binding in settings["bindings"] if load(report, client, folder, "starts") else []:
            style, soap = binding.split()
            wsdl, *address = client.ask("serve", style, soap)
            shop = Shop(lather, wsdl, [f"--soap={soap}", "--imports=none", *(f"--endpoint={url}" for url in address)])
            cases = {f"{style}, SOAP {soap}": values, **CASES, **(ENCODED_CASES if "encoded" in style else {})}
            for feature, case in cases.items():
                name = f"{'values' if case is values else feature}, {binding}"
                limit = limits.get(name)
                report.results.append(Result(feature, name, "limit", limit.why) if limit and not limit.symptom
                                      else judge(feature, name, problem_of(case, shop), limit))
    return report
