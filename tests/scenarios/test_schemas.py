"""The JSON Schemas of an app's files take what `lather check` takes, and know the keys and words that it knows."""

import copy
import functools
import json
import re

import jsonschema
import pytest
import yaml

from harness import ROOT, lather, write_files
from manual import BLOCK, PAGES, name_of

FOLDER = ROOT / "schemas"
SCHEMAS = {path.stem: json.loads(path.read_text()) for path in FOLDER.glob("*.json")}
KINDS = ["lather", "task", "component", "service", "source", "bridge"]
PLACE = re.compile(r"(?:^|/)(?:(lather)|(task|component|service|source|bridge)s/[^/]+)\.ya?ml$")


class Loader(yaml.SafeLoader):
    """YAML 1.2, as editors read it: `on`, `=` and dates are text."""

    yaml_implicit_resolvers = {
        first: [(tag, form) for tag, form in resolvers
                if not tag.endswith(("timestamp", "value")) and (not tag.endswith("bool") or first in "tTfF")]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()}


def load(text):
    return yaml.load(text, Loader)


@functools.cache
def validator(kind):
    store = {f"{name}.json": schema for name, schema in SCHEMAS.items()}
    return jsonschema.Draft7Validator(SCHEMAS[kind], jsonschema.RefResolver(f"{kind}.json", SCHEMAS[kind], store))


def errors(kind, document):
    """Also those within the alternatives of an anyOf."""
    found = list(validator(kind).iter_errors(document))
    for error in found:
        found += error.context
    return found


def kind_of(path):
    place = PLACE.search(str(path))
    return place and (place[1] or place[2])


def parts(schema):
    if isinstance(schema, dict):
        yield schema
    for child in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from parts(child)


def is_closed(schema):
    return schema.get("additionalProperties") is False and schema is not SCHEMAS["common"]["definitions"]["secret"]


def test_each_is_draft_07_with_a_description_for_every_key():
    assert set(SCHEMAS) == {"common", *KINDS}
    for name, schema in SCHEMAS.items():
        jsonschema.Draft7Validator.check_schema(schema)
        for part in parts(schema):
            assert re.match(r"(common\.json)?#/", part.get("$ref", "#/"))
            for key, own in part["properties"].items() if is_closed(part) else ():
                own = schema["properties"][key] if own is True else own
                source = name
                while "description" not in own:
                    file, _, pointer = own["$ref"].partition("#")
                    source = file.removesuffix(".json") or source
                    own = validator(source).resolver.resolve_fragment(SCHEMAS[source], pointer)
                assert own["description"], (name, key)


def test_the_apps_of_the_project_are_valid():
    paths = [path for folder in ("examples", "bench", "interop") for path in (ROOT / folder).rglob("*.y*ml")
             if kind_of(path)]
    assert len(paths) > 70
    assert not [(path, error.message) for path in paths for error in errors(kind_of(path), load(path.read_text()))]


def test_the_yaml_of_the_manual_is_valid():
    """A block that names no file is a part of one, and has to fit somewhere."""
    wholes = [("lather", {"name": "a"}), ("task", {}), ("component", {}), ("component", {"kind": "soap", "wsdl": "a"}),
              ("service", {"wsdl": "a"}), ("source", {}), ("bridge", {})]
    count = 0
    for page in set(PAGES) - {ROOT / "docs/extending.md"}:
        for text in (text for language, text in BLOCK.findall(page.read_text()) if language == "yaml"):
            document, path = load(text), re.match(r"# ([\w./-]+\.yaml)\n", text)
            if path and kind_of(path[1]):
                count += 1
                document = {"name": "a", **document} if kind_of(path[1]) == "lather" else document
                assert not errors(kind_of(path[1]), document), (name_of(page), text)
            elif document and not path:
                part = {"steps": document} if isinstance(document, list) else document
                assert any(not errors(kind, {**whole, **part}) for kind, whole in wholes), (name_of(page), text)
    assert count > 80


def place_of(kind, number=0):
    return "lather.yaml" if kind == "lather" else f"{kind}s/file{number}.yaml"


WSDL = (ROOT / "tests/scenarios/depot.wsdl").read_text()
OPERATION = re.search(r'operation name="(\w+)"', WSDL)[1]


def check(folder, documents):
    """For each (kind, document), what `lather check` says of it. All but lather.yaml share one app."""
    said, shared = [], {"lather.yaml": "name: a", "depot.wsdl": WSDL}
    write_files(folder, {**shared, **{place_of(kind, number): json.dumps(document)
                                      for number, (kind, document) in enumerate(documents) if kind != "lather"}})
    lines = lather("check", folder).stderr.splitlines()
    for number, (kind, document) in enumerate(documents):
        if kind == "lather":
            write_files(folder / "alone", {"lather.yaml": json.dumps(document)})
        said.append(lather("check", folder / "alone").stderr if kind == "lather" else
                    "\n".join(line for line in lines if f"/{place_of(kind, number)}:" in line))
    return said


MISTAKES = [
    ("lather", "description: no name"),
    ("lather", "{name: a, limits: {envelope: much, idle_time: 30s}}"),
    ("lather", "{name: a, limits: {idle_time: 30}}"),
    ("lather", "{name: a, security: off}"),
    ("lather", "{name: {env: A, file: b}}"),
    ("task", "durable: perhaps"),
    ("task", "inputs: {a: 'long[]'}"),
    ("task", "inputs: {a: {default: 1}}"),
    ("task", "steps: {sleep: 1s}"),
    ("task", "steps: [else: []]"),
    ("task", "steps: [{try: [{sleep: 1s, retries: 2}], catch: []}]"),
    ("task", "steps: [{for_each: a, in: [1], do: [sleep: 1s], parallel: 0}]"),
    ("task", "steps: [take: [wildcard: number]]"),
    ("component", "run: [a]"),
    ("component", "kind: exec"),
    ("component", "{kind: exec, run: [sh], query: a}"),
    ("component", "{kind: exec, run: [sh], lease: 1s}"),
    ("component", "{kind: javascript, code: a, methods: {b: {code: b}}}"),
    ("component", "{kind: http, url: 'http://127.0.0.1:1', auth: {basic: {user: a}}}"),
    ("service", "mock: true"),
    ("service", "{wsdl: depot.wsdl, mock: true, allow: {modify: users}}"),
    ("source", "{protocol: poll, every: 1s, lease: 1m, devices: [{name: a, url: 'http://127.0.0.1:1'}]}"),
    ("bridge", "{url: 'amqp://127.0.0.1:1', send: [topic: a]}"),
]
SOUND = [
    ("lather", "{name: a, description: {env: PATH}, audit: no, types: , "
               "limits: {envelope: 1.5 MB, jobs: '12', idle_time: 1h 30m}}"),
    ("task", "{description: 12, durable: Yes, steps: [{take: [a, wildcard: any], within: 0}]}"),
    ("component", "{kind: exec, run: [sleep, 1], env: {A: {file: lather.yaml}, B: 1}, outputs: any, instances: 2}"),
]


def test_a_mistake_is_one_to_both_and_a_rare_form_to_neither(tmp_path):
    documents = [(kind, load(text)) for kind, text in MISTAKES + SOUND]
    for number, (document, said) in enumerate(zip(documents, check(tmp_path, documents))):
        assert bool(errors(*document)) == bool(said) == (number < len(MISTAKES)), (document, said)


URL = "'http://127.0.0.1:1'"
SOAP = "kind: soap, wsdl: depot.wsdl"
COMPONENTS = {kind: "kind: " + kind for kind in SCHEMAS["component"]["properties"]["kind"]["enum"]} | {"soap": SOAP}
PROTOCOLS = ["dpws", "notification", "onvif", "poll"]
HERE = "HERE: 1"
# A document for each mapping whose keys are fixed. HERE marks it.
MAPPINGS = [
    *(("lather", "name: a, " + text) for text in [
        HERE, *(f"{key}: {{{HERE}}}" for key in "limits security tls users allow callbacks reliable streams "
                                                "message_log discovery network".split()),
        "security: {services: {tasks: {HERE: 1}}}", "security: {require: [], previous_keys: [{key: a, HERE: 1}]}",
        "users: {ldap: {HERE: 1}}", "users: {certificates: {CN=a: {HERE: 1}}}", "allow: {topics: {a: {HERE: 1}}}",
        "allow: {spaces: {a: {HERE: 1}}}", "allow: {contexts: {HERE: 1}}", "topics: {a: {HERE: 1}}",
        "callbacks: {security: {HERE: 1}}", "schedules: {a: {task: a, HERE: 1}}",
        "schedules: {a: {publish: a, HERE: 1}}", "reliable: {services: {tasks: {HERE: 1}}}"]),
    *(("task", text) for text in [
        HERE, "inputs: {a: {type: string, HERE: 1}}", "retention: {HERE: 1}", "allow: {HERE: 1}", "on: {HERE: 1}",
        "steps: [{call: a, retries: {HERE: 1}}]", "steps: [wait: {HERE: 1}]", "steps: [fail: {reason: a, HERE: 1}]",
        *(f"steps: [{{{step}: a, {HERE}}}]"
          for step in "call set if while for_each fork try fail sleep write read take publish wait".split())]),
    *(("component", f"{own}, {text}") for kind, own in COMPONENTS.items()
      for text in [HERE if kind == "worker" else f"label: a, {HERE}", "methods: {a: {HERE: 1}}",
                   f"methods: {{{OPERATION}: {{}}}}, {HERE}"]),
    *(("component", f"{SOAP}, {text}") for text in [
        "pause: {HERE: 1}", "tls: {HERE: 1}", f"proxy: {{url: {URL}, HERE: 1}}", "security: {require: [], HERE: 1}",
        "reliable: {HERE: 1}", "auth: {HERE: 1}", "auth: {basic: {HERE: 1}}", "auth: {oauth2: {HERE: 1}}"]),
    *(("service", "wsdl: depot.wsdl, " + text.replace("NAME", OPERATION)) for text in [
        HERE, "operations: {NAME: {HERE: 1}}", "mock: {NAME: {HERE: 1}}", "mock: {NAME: {fault: {HERE: 1}}}",
        "proxy: {HERE: 1}", f"proxy: {{url: {URL}, routes: [HERE: 1]}}", "gsoap: {HERE: 1}"]),
    *(("source", f"protocol: {protocol}, {text}") for protocol in PROTOCOLS for text in [HERE, "devices: [HERE: 1]"]),
    ("source", "protocol: dpws, filter: {HERE: 1}"),
    *(("bridge", text) for text in [HERE, "receive: [HERE: 1]", "send: [HERE: 1]"]),
]
UNKNOWN = "qqqqqqqqqqqq"


def marked(document):
    return next(part for part in parts(document) if UNKNOWN in part)


def offered(said, word):
    """What `lather check` would have taken in place of `word`."""
    found = re.search(rf'"{word}"[^;\n]*; (?:expected one of:|there are) (.*)', said)
    return found and set(found[1].split(", "))


def schema_of(kind, document):
    """That of the marked mapping. Among alternatives, it is the one whose required keys are there."""
    mapping = marked(document)
    found = [error.schema for error in errors(kind, document)
             if error.validator == "additionalProperties" and error.instance is mapping and is_closed(error.schema)]
    return max(found, key=lambda schema: set(schema.get("required", ())) <= set(mapping))


def keys_of(schema, mapping):
    """Without those that its other keys forbid, or whose companions it lacks."""
    keys = set(schema["properties"])
    for key, rule in schema.get("dependencies", {}).items():
        if isinstance(rule, list) and not set(rule) <= set(mapping):
            keys.remove(key)
        elif isinstance(rule, dict) and key in mapping:
            keys -= set(rule["properties"])
    return keys


@pytest.fixture(scope="module")
def probes():
    documents = [(kind, load("{" + text.replace("HERE", UNKNOWN) + "}")) for kind, text in MAPPINGS]
    return [(kind, document, schema_of(kind, document)) for kind, document in documents]


def test_the_keys_are_those_that_check_knows(tmp_path, probes):
    for (kind, document, schema), said in zip(probes, check(tmp_path, [probe[:2] for probe in probes])):
        assert keys_of(schema, marked(document)) == offered(said, UNKNOWN), (document, said)


def test_no_mapping_goes_without_a_probe(probes):
    probed = [schema for _, _, schema in probes]
    # `check` refuses `modify` here in words of its own, as one of the MISTAKES shows.
    probed.append(SCHEMAS["service"]["properties"]["allow"])
    assert not [part for part in parts(SCHEMAS) if is_closed(part) and not any(part is each for each in probed)]
    sources = [path for path in ROOT.glob("*/**/*.c") if not path.relative_to(ROOT).parts[0].startswith("build")]
    lists = [keys for path in sources for keys in re.findall(r'lt_read_keys\([^;"]*"([a-z_ ]+)"\)', path.read_text())]
    assert len(lists) > 20
    assert not [keys for keys in lists if not any(set(keys.split()) <= set(each["properties"]) for each in probed)]


def test_the_words_are_those_that_check_knows(tmp_path, probes):
    """Each key of a mapping gets a word of its own that nobody knows."""
    documents, compared = [], set()
    for kind, document, schema in probes:
        mapping = marked(document := copy.deepcopy(document))
        del mapping[UNKNOWN]
        chosen = keys_of(schema, mapping) - {"methods", "port", "operation", *mapping}  # a WSDL has words too
        mapping.update({key: UNKNOWN + key for key in chosen})
        mapping.update({"action": "sign"} if "canonicalization" in chosen else {})
        documents.append((kind, document))
    documents += [("component", {"kind": UNKNOWN + "kind"}), ("source", {"protocol": UNKNOWN + "protocol"}),
                  ("component", {"kind": "sign", "action": UNKNOWN + "action"})]
    for (kind, document), said in zip(documents, check(tmp_path, documents)):
        ours = {error.instance: {word if isinstance(word, str) else json.dumps(word) for word in error.validator_value}
                for error in errors(kind, document)
                if error.validator == "enum" and str(error.instance).startswith(UNKNOWN)}
        theirs = {word: offered(said, word) for word in re.findall(rf'"({UNKNOWN}\w+)"', said) if offered(said, word)}
        assert ours == theirs, (document, said)
        compared |= set(ours)
    assert len(compared) > 25


def test_init_and_new_name_schemas_that_are_there_and_that_fit(tmp_path):
    assert lather("init", tmp_path).returncode == 0
    assert lather("new", "component", "sql", "orders", "--app", tmp_path).returncode == 0
    paths = list(tmp_path.rglob("*.yaml"))
    settings = json.loads((tmp_path / ".vscode/settings.json").read_text())["yaml.schemas"]
    assert len(paths) == 4 and set(settings) == {f"./.schemas/{kind}.json" for kind in KINDS}
    for path in paths:
        named = re.match(r"# yaml-language-server: \$schema=(.*)\n", path.read_text())[1]
        assert (path.parent / named).resolve() == tmp_path / f".schemas/{kind_of(path)}.json"
        assert not errors(kind_of(path), load(path.read_text()))
    assert {path.stem: json.loads(path.read_text()) for path in (tmp_path / ".schemas").iterdir()} == SCHEMAS
    assert lather("check", tmp_path).stderr == ""


def test_the_command_renews_the_schemas_and_leaves_an_editors_settings_alone(tmp_path):
    assert "is no app" in lather("schema", tmp_path).stderr and not list(tmp_path.iterdir())
    write_files(tmp_path, {"lather.yaml": "name: a", ".schemas/task.json": "{}", ".vscode/settings.json": "// mine"})
    result = lather("schema", tmp_path)
    assert (result.returncode, result.stdout) == (0, f"{tmp_path}/.schemas\n") and '"yaml.schemas"' in result.stderr
    assert (tmp_path / ".schemas/task.json").read_bytes() == (FOLDER / "task.json").read_bytes()
    assert (tmp_path / ".vscode/settings.json").read_text() == "// mine"
