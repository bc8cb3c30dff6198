"""`lather check` on services/: every mistake, with its file, line and column."""

import pytest

from harness import lather, write_files
from serving import CONTRACTS, EXAMPLE

WSDL = "wsdl: contracts/quotes.wsdl\n"
MOCK = WSDL + "mock: true\n"
RULE = WSDL + "mock:\n  GetQuote:\n    - "
BASE = {
    **CONTRACTS,
    "lather.yaml": "name: test",
    "contracts/lonely/quotes.wsdl": CONTRACTS["contracts/quotes.wsdl"],
    "services/a.yaml": MOCK + "path: /taken/here",
    "services/b.yaml": MOCK + "path: /elsewhere",
    "tasks/none.yaml": "{}",
    "tasks/needy.yaml": "inputs: {symbl: string}",
    "tasks/listy.yaml": "inputs: {symbol: list of int}",
    "tasks/chatty.yaml": "outputs: {closed: string}\nresult: {closed: x}",
    "tasks/quick.yaml": "durable: false",
}

# In each file, ^ stands just before the place of its one mistake.
MISTAKES = [
    ("^mock: true", '"wsdl" is missing'),
    ("wsdl: ^contracts/gone.wsdl\nmock: true", "gone.wsdl"),
    ("wsdl: ^contracts/lonely/quotes.wsdl\nmock: true", "lonely/quotes.wsdl:7: cannot import"),
    ("^" + WSDL, "nothing serves this contract"),
    (MOCK + "port: ^Other", "QuotesSoap"),
    (MOCK + "^paths: /x", 'did you mean "path"'),
    (MOCK + "path: ^quotes", "path: expected one such as"),
    (MOCK + "path: ^/tasks/quotes", "/tasks, and all below it, is lather's own"),
    (MOCK + "path: ^/taken/here/", "is taken by services/a.yaml"),
    (MOCK + "path: ^/b", "is taken by services/b.yaml"),
    (MOCK + "path: ^/a/GetQuote", "is taken by services/a.yaml"),
    (WSDL + "operations: {^GetQuot: none}", 'did you mean "GetQuote"'),
    (WSDL + "operations: {GetQuote: ^nnoe}", "there is no task"),
    (WSDL + "operations: {GetQuote: ^none}", "a reply of GetQuote needs quote, which is no output of none"),
    (WSDL + "operations: {GetHistory: ^needy}", 'does not have; did you mean "symbol"'),
    (WSDL + "operations: {GetHistory: ^listy}", "the input symbol of listy does not fit"),
    (WSDL + "operations: {GetHistory: ^chatty}", 'does not have; did you mean "close"'),
    (WSDL + "operations: {ReportTrade: ^quick}", "must be durable"),
    (WSDL + "operations: {GetHistory: ^[none]}", "expected a mapping"),
    (WSDL + "operations:\n  ^GetHistory:", "expected the name of a task"),
    (WSDL + "operations: {GetHistory: {task: none, ^mock: true}}", "give only one"),
    (WSDL + "^task: none", "name it under `operations`"),
    (WSDL + "mock: {^GetQuot: []}", 'did you mean "GetQuote"'),
    (WSDL + "operations: {GetHistory: none}\nmock: {^GetHistory: []}", "never used"),
    (RULE + "when: ^$symbl = 'A'", "$symbl is no field of a request of GetQuote"),
    (RULE + "reply: {quote: {^prise: 1}}", 'did you mean "price"'),
    (RULE + "reply: ^{quote: {currency: GBP}}", "does not fit the contract: quote.currency"),
    (RULE + "fault: ^UnknownSymbl", 'did you mean "UnknownSymbol"'),
    (RULE + "fault: {code: UnknownSymbol, detail: ^{symbol: a}}", "does not fit the contract"),
    (RULE + "fault: {^detail: {symbol: A}}", "a detail needs a `code`"),
    (RULE + "{^reply: {}, fault: Server}", "not both"),
    (RULE + "delay: 1s\n    - ^delay: 2s", "never reached"),
]


@pytest.fixture(scope="module")
def mistakes(tmp_path_factory):
    """Of one app that has all the files."""
    folder = tmp_path_factory.mktemp("app")
    files = {f"services/s{number}.yaml": text.replace("^", "") for number, (text, _) in enumerate(MISTAKES)}
    write_files(folder, {**BASE, **files, "services/events.yaml": MOCK, "services/a-json.yaml": MOCK})
    result = lather("check", ".", cwd=folder)
    assert result.returncode == 2
    return [line.removeprefix("services/") for line in result.stderr.splitlines()]


@pytest.mark.parametrize("number", range(len(MISTAKES)))
def test_a_mistake_has_its_place(mistakes, number):
    text, words = MISTAKES[number]
    before = text[:text.index("^")].split("\n")
    [line] = [line for line in mistakes if line.startswith(f"s{number}.yaml:")]
    assert line.startswith(f"s{number}.yaml:{len(before)}:{len(before[-1]) + 1}: ") and words in line


def test_a_service_cannot_share_the_policy_of_another_route(mistakes):
    assert any(line.startswith("events.yaml:1:1: ") and "lather's own routes" in line for line in mistakes)
    assert any(line.startswith("a-json.yaml:1:1: ") and "stands for JSON routes" in line for line in mistakes)


def test_the_example_is_sound():
    result = lather("check", EXAMPLE)
    assert (result.stdout, result.stderr) == ("exchange is sound: 2 tasks, 0 components, 1 service\n", "")
