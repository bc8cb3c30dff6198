"""Sends the requests of the W3C's SOAP 1.2 test collection to interop/w3c_node, and compares what the replies mean.

The replies in ../shared are PHP's. Where one is not what the standard asks for, or its request is at fault, STANDARD
has the fault that is right; docs/interop.md says why.
"""

import http.client
import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

from lxml import etree

from suite.peers import INTEROP, PATIENCE, Report, Result
from suite.running import Mismatch, expect, own_server

MESSAGES = INTEROP.parents[1] / "shared/w3c-soap12"
SOAP11, SOAP12 = "http://schemas.xmlsoap.org/soap/envelope/", "http://www.w3.org/2003/05/soap-envelope"
RPC, ENCODING = "{http://www.w3.org/2003/05/soap-rpc}", "{http://www.w3.org/2003/05/soap-encoding}"
SENDER = f"{{{SOAP12}}}Sender"
BAD_ARGUMENTS, NO_PROCEDURE = (SENDER, RPC + "BadArguments"), (SENDER, RPC + "ProcedureNotPresent")
HEADER_OF_FAULT = {"MustUnderstand": "NotUnderstood", "VersionMismatch": "Upgrade"}
STANDARD: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["T25", "T64", "T65"], (SENDER,)),
    **dict.fromkeys(["T27", "T58", "T59", "T61"], BAD_ARGUMENTS),
    **dict.fromkeys(["T33", "T46"], NO_PROCEDURE),
    "T56": (SENDER, ENCODING + "MissingID"),
}
MENDED = {"T46": (b"exaple.org", b"example.org")}

TOPICS = {
    "T01": "a block for `next`", "T02": "a block for the node's own role", "T03": "a block with no role",
    "T04": "a block for `ultimateReceiver`", "T05": "a block for another node", "T10": "an unknown block",
    "T11": "the same, with mustUnderstand `false`", "T12": "the same, with `1`", "T13": "the same, with `true`",
    "T14": "mustUnderstand `wrong`", "T15": "a mandatory block for another node", "T19": "a block for `none`",
    "T22": "a block and a body", "T23": "an unknown block beside a malformed one", "T24": "an unknown envelope",
    "T25": "an external DTD", "T26": "a processing instruction", "T27": "an array's item of the wrong type",
    "T28": "encodingStyle on the Body", "T29": "a role of 2 KB", "T30": "SOAP 1.1", "T31": "no result",
    "T32": "a block that the body needs", "T33": "an unknown procedure", "T34": "SOAP 1.1's mustUnderstand",
    "T35": "an unknown mandatory block", "T36": "the same, for `ultimateReceiver`", "T37": "an unknown optional block",
    "T38_1": "a known and an unknown block", "T38_2": "one block twice", "T39": "mustUnderstand `9`",
    "T40": "an IPv6 address in a namespace", "T41": "a struct", "T42": "an array of structs",
    "T43": "several outputs", "T44": "several inputs", "T45": "a struct in a struct", "T46": "an array in a struct",
    "T47": "an array of floats", "T48": "an array of strings", "T49": "an array without itemType",
    "T50": "an array of integers", "T51": "base64", "T52": "a boolean", "T53": "a date", "T54": "a decimal",
    "T55": "a float", "T56": "a reference to nothing", "T57": "a reference into the Header, with `#`",
    "T58": "an integer that has children", "T59": "id and ref on one element", "T60": "arraySize `*`",
    "T61": "arraySize `2 *`", "T63": "a fault with a block", "T64": "a notation", "T65": "element declarations",
    "T66": "the encoding `UTF8`", "T67": "a standalone document", "T68": "space inside tags", "T69": "no Body",
    "T70": "an element after the Body", "T71": "an unqualified attribute", "T72": "encodingStyle on the Envelope",
    "T73": "encodingStyle on an argument", "T74": "mustUnderstand below a block", "T75": "`xml:base`",
    "T76_1": "a string", "T76_2": "a reference into the Header", "T77_1": "a nil argument",
    "T77_2": "an absent argument", "T77_3": "an argument that is not nil", "T78": "a block for `ultimateReceiver`",
    "T80": "an unknown encodingStyle",
}


@dataclass(frozen=True)
class Meaning:
    version: str
    blocks: list[object]
    body: list[object]
    codes: tuple[str, ...]


def resolved(element: etree._Element) -> str:
    prefix, _, local = element.text.strip().rpartition(":")
    namespace = element.nsmap.get(prefix or None)
    return f"{{{namespace}}}{local}" if namespace else str(local)


def value_of(element: etree._Element) -> object:
    """The order of a struct's members and the names of an array's items mean nothing (Part 2 §3.1.3)."""
    children = element.findall("*")
    if element.tag == RPC + "result":
        return resolved(element)
    if element.get(ENCODING + "arraySize"):
        return element.get(ENCODING + "arraySize"), [value_of(child) for child in children]
    if children:
        return sorted((child.tag, value_of(child)) for child in children)
    text = (element.text or "").strip()
    return Decimal(text) if re.fullmatch(r"[\d.]+(E-?\d+)?", text, re.IGNORECASE) else text


def meaning_of(message: bytes) -> Meaning:
    root = etree.fromstring(message)
    codes = tuple(resolved(value) for value in root.findall("{*}Body/{*}Fault/{*}Code//{*}Value"))

    def content(part: str) -> list[object]:
        return [(each.tag, value_of(each)) for each in root.findall(f"{{*}}{part}/*")]

    return Meaning(etree.QName(root).namespace, content("Header"), [] if codes else content("Body"), codes)


def check(url: str, request: bytes, wanted: Meaning) -> None:
    kind = "text/xml" if wanted.version == SOAP11 else "application/soap+xml"
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=PATIENCE)
    connection.request("POST", "/node", request, {"Content-Type": kind})
    response = connection.getresponse()
    reply = response.read()
    connection.close()
    found = meaning_of(reply)
    added = HEADER_OF_FAULT.get(wanted.codes[0].partition("}")[2]) if wanted.codes else None
    if added:
        expect([each.tag for each in etree.fromstring(reply).findall("{*}Header/*")], [f"{{{SOAP12}}}{added}"])
        found = Meaning(found.version, [], found.body, found.codes)
    if found != wanted:
        raise Mismatch(f"expected {wanted}, found {reply.decode()}")
    expect(response.status, 200 if not wanted.codes else 400 if wanted.codes[0] == SENDER else 500)


def run_case(url: str, name: str) -> Result:
    request = (MESSAGES / f"{name}.request.xml").read_bytes()
    theirs = meaning_of((MESSAGES / f"{name}.reply.xml").read_bytes())
    wanted = Meaning(SOAP12, [], [], STANDARD[name]) if name in STANDARD else theirs
    outcome = "/".join(code.partition("}")[2] for code in wanted.codes) or "a reply"
    feature = f"{name}, {TOPICS.get(name, 'a new message')}: {outcome}" + " *" * (name in STANDARD)
    try:
        check(url, request, wanted)
        if name in MENDED:
            check(url, request.replace(*MENDED[name]), theirs)
    except (Mismatch, OSError, etree.XMLSyntaxError) as problem:
        return Result(feature, name, "failed", str(problem))
    return Result(feature, name, "passed")


def run_w3c(lather: Path) -> Report:
    report = Report("w3c", "passes", "SOAP 1.2")
    if not MESSAGES.is_dir():
        report.results.append(Result("messages", "messages", "skipped", "skipped: ../shared/w3c-soap12 is absent"))
        return report
    with own_server(lather, INTEROP / "w3c_node") as url:
        report.results = [run_case(url, path.name.split(".")[0]) for path in sorted(MESSAGES.glob("*.request.xml"))]
    return report
