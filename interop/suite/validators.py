"""Validates messages with libxml2 against a WSDL's own schemas. It reads the WSDL by itself, and fetches nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lxml import etree

from suite.standards import CATALOG, SCHEMAS, WSDL, XML

XS = "http://www.w3.org/2001/XMLSchema"
PARTS = "urn:lather:interop:parts"


def local_copy(url: str) -> Path | None:
    """The file that a location stands for, where that is a path or the address of a standard's schema."""
    if "://" not in url:
        return Path(unquote(url))
    for entry in etree.parse(str(CATALOG)).getroot() if CATALOG.exists() else []:
        if entry.get("systemId") == url:
            return SCHEMAS / str(entry.get("uri"))
    return None


class Offline(etree.Resolver):  # type: ignore[misc]
    def __init__(self, made: dict[str, bytes]) -> None:
        self.made = made

    def resolve(self, url: str, _public_id: str, context: Any) -> Any:
        if url in self.made:
            return self.resolve_string(self.made[url], context, base_url=url)
        path = local_copy(url)
        return self.resolve_filename(str(path), context) if path else self.resolve_string("<offline/>", context)


def definitions_in(path: Path, seen: set[Path]) -> Iterator[tuple[Path, Any]]:
    """The root of a WSDL, and of each WSDL or schema that it imports as such."""
    if path in seen:
        return
    seen.add(path)
    root = etree.fromstring(path.read_bytes().lstrip())
    yield path, root
    for each in root.iterfind(f"{{{WSDL}}}import"):
        yield from definitions_in((path.parent / each.get("location")).resolve(), seen)


def resolved(node: Any, reference: str) -> str:
    prefix, _, local = reference.rpartition(":")
    return f"{{{node.nsmap.get(prefix or None, '')}}}{local}"


class Validator:
    """Raises XMLSchemaParseError where the schemas do not compile."""

    def __init__(self, wsdl: Path) -> None:
        documents = list(definitions_in(wsdl.resolve(), set()))
        self.named = {
            (etree.QName(node).localname, f"{{{root.get('targetNamespace', '')}}}{node.get('name')}"): node
            for _, root in documents for node in root.iterchildren(f"{{{WSDL}}}*")
        }
        self.bindings = {name.partition("}")[2]: node for (kind, name), node in self.named.items() if kind == "binding"}
        self.operations = {
            (node, operation.get("name")): operation
            for node in self.named.values() for operation in reversed(node.findall(f"{{{WSDL}}}operation"))
        }
        self.types = sorted({
            resolved(part, part.get("type"))
            for _, root in documents for part in root.iterfind(f"*/{{{WSDL}}}part[@type]")
        })
        self.schema = self.compile(documents)

    def compile(self, documents: list[tuple[Path, Any]]) -> Any:
        """libxml2 imports a namespace once, so each has one schema that includes all of its others."""
        made: dict[str, bytes] = {}
        namespaces: dict[str, Any] = {}
        schemas = [(path, schema) for path, root in documents for schema in root.iter(f"{{{XS}}}schema")]
        for path, schema in schemas:
            ns, location = schema.get("targetNamespace", ""), f"{path}.{len(made)}.xsd"
            # The schemas of one WSDL often use each other without saying so.
            for other in {each.get("targetNamespace") for _, each in schemas} - {ns, None}:
                schema.insert(0, etree.Element(f"{{{XS}}}import", namespace=other))
            made[location] = etree.tostring(schema, with_tail=False)
            whole = namespaces.setdefault(ns, etree.Element(f"{{{XS}}}schema", {"targetNamespace": ns} if ns else {}))
            etree.SubElement(whole, f"{{{XS}}}include", schemaLocation=location)
        used = {name[1:].partition("}")[0] for name in self.types} - {""}
        prefixes = {ns: f"n{number}" for number, ns in enumerate(used)}
        top = etree.Element(f"{{{XS}}}schema", targetNamespace=PARTS, nsmap={prefixes[ns]: ns for ns in used})
        if CATALOG.exists():
            etree.SubElement(top, f"{{{XS}}}import", namespace=XML, schemaLocation=str(SCHEMAS / "xml.xsd"))
        for ns in dict.fromkeys([*namespaces, *used - {XS}]):
            wanted = etree.SubElement(top, f"{{{XS}}}import", {"namespace": ns} if ns else {})
            if ns in namespaces:
                wanted.set("schemaLocation", f"/made/{len(made)}.xsd")
                made[wanted.get("schemaLocation")] = etree.tostring(namespaces[ns])
        for number, name in enumerate(self.types):
            ns, _, local = name[1:].partition("}")
            reference = f"{prefixes[ns]}:{local}" if ns else local
            etree.SubElement(top, f"{{{XS}}}element", name=f"p{number}", type=reference)
        parser = etree.XMLParser()
        parser.resolvers.add(Offline(made))
        return etree.XMLSchema(etree.fromstring(etree.tostring(top), parser, base_url="/made/top.xsd"))

    def parts_of(self, user: Any) -> list[Any]:
        return list(self.named["message", resolved(user, user.get("message"))].iterfind(f"{{{WSDL}}}part"))

    def check(self, binding_name: str, name: str, direction: str, envelope: bytes) -> None:
        """Raises DocumentInvalid. The Body must have each of its parts, in order."""
        binding = self.bindings[binding_name]
        bound = self.operations[binding, name]
        port_type = self.named["portType", resolved(binding, binding.get("type"))]
        parts = self.parts_of(self.operations[port_type, name].find(f"{{{WSDL}}}{direction}"))
        headers = [part for header in bound.iterfind(f"{{{WSDL}}}{direction}/{{*}}header")
                   for part in self.parts_of(header) if part.get("name") == header.get("part")]
        listed = bound.xpath(f"*[local-name() = '{direction}']//*[local-name() = 'body']/@parts")
        parts = [part for part in parts if (part.get("name") in listed[0].split() if listed else part not in headers)]
        root = etree.fromstring(envelope)
        body = root.find("{*}Body")
        if [*binding.xpath("*[local-name() = 'binding']/@style"), *bound.xpath("*/@style")][-1:] == ["rpc"]:
            (body,) = body
        if len(body) != len(parts):
            raise etree.DocumentInvalid(f"expected {len(parts)} parts, found {len(body)}")
        for part, node in zip(parts, body):
            self.check_part(part, node)
        for part in headers:
            wanted = (part.get("element") or part.get("name")).rpartition(":")[2]
            for node in root.iterfind(f"{{*}}Header/{{*}}{wanted}"):
                self.check_part(part, node)

    def check_part(self, part: Any, node: Any) -> None:
        if part.get("type"):
            node = etree.fromstring(etree.tostring(node))
            node.tag = f"{{{PARTS}}}p{self.types.index(resolved(part, part.get('type')))}"
        self.schema.assertValid(node)
