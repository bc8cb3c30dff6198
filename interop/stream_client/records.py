"""Layouts, and records as bytes.

A decimal, a time, `xml` and `any` stay the text that they travel as. Nil is None, and an absent field has no key.
"""

import re
import struct
from dataclasses import dataclass
from enum import Enum
from io import BytesIO
from typing import TypeAlias


class Absent(Enum):
    """An item of a list of optionals, which has no key to leave out."""

    ABSENT = 0


Value: TypeAlias = "bool | int | float | str | bytes | None | Absent | list[Value] | dict[str, Value]"
Record: TypeAlias = dict[str, Value]
NUMBERS = {"boolean": "<?", "int": "<i", "long": "<q", "double": "<d"}
TEXTS = {"string", "decimal", "date", "dateTime", "xml", "any"}


@dataclass(frozen=True)
class ListOf:
    item: "Type"


@dataclass(frozen=True)
class OptionalOf:
    content: "Type"


Type: TypeAlias = "str | ListOf | OptionalOf | dict[str, Type]"
Layout: TypeAlias = dict[str, Type]


def parse_layout(text: str) -> Layout:
    """Reads the one spelling that a server writes."""
    words = iter(re.findall(r"list of |optional |[{}:,]|[^{}:,]+", text + "}"))

    def read_type() -> Type:
        match next(words):
            case "list of ":
                return ListOf(read_type())
            case "optional ":
                return OptionalOf(read_type())
            case "{":
                return read_fields()
            case name:
                return str(name)

    def read_fields() -> Layout:
        fields: Layout = {}
        while (name := next(words)) != "}":
            if name != ",":
                next(words)
                fields[name] = read_type()
        return fields

    return read_fields()


def encode_count(count: int) -> bytes:
    return bytes([count]) if count < 0x80 else bytes([count & 0x7F | 0x80]) + encode_count(count >> 7)


def encode(kind: Type, value: Value) -> bytes:
    match kind, value:
        case OptionalOf(), Absent.ABSENT:
            return b"\0"
        case OptionalOf(), None:
            return b"\2"
        case OptionalOf(content), _:
            return b"\1" + encode(content, value)
        case ListOf(item), list(items):
            return encode_count(len(items)) + b"".join(encode(item, each) for each in items)
        case dict(fields), dict(record):
            return b"".join(encode(field, record.get(name, Absent.ABSENT)) for name, field in fields.items())
        case "bytes", bytes(data):
            return encode_count(len(data)) + data
        case str(name), str(text) if name in TEXTS:
            return encode("bytes", text.encode())
        case str(name), int() | float() if name in NUMBERS:
            return struct.pack(NUMBERS[name], value)
    raise ValueError(f"{value!r} is not of the type {kind}")


def take(source: BytesIO, size: int) -> bytes:
    data = source.read(size)
    if len(data) < size:
        raise ValueError("a record is cut short")
    return data


def decode_count(source: BytesIO) -> int:
    count = 0
    for shift in range(0, 35, 7):
        (byte,) = take(source, 1)
        count |= (byte & 0x7F) << shift
        if byte < 0x80:
            return count
    raise ValueError("a count has more than 5 bytes")


def decode(kind: Type, source: BytesIO) -> Value:
    if isinstance(kind, OptionalOf):
        (mark,) = take(source, 1)
        return decode(kind.content, source) if mark == 1 else {0: Absent.ABSENT, 2: None}[mark]
    if isinstance(kind, ListOf):
        return [decode(kind.item, source) for _ in range(decode_count(source))]
    if isinstance(kind, dict):
        return decode_record(kind, source)
    if kind in NUMBERS:
        number: float = struct.unpack(NUMBERS[kind], take(source, struct.calcsize(NUMBERS[kind])))[0]
        return number
    data = take(source, decode_count(source))
    return data if kind == "bytes" else data.decode()


def decode_record(layout: Layout, source: BytesIO) -> Record:
    return {name: value for name, kind in layout.items() if (value := decode(kind, source)) is not Absent.ABSENT}
