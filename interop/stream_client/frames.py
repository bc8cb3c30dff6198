"""Frames, and their compression."""

import struct
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase

RECORDS, POSITION, PULL, LAYOUT, SUCCESSOR, KEY = range(1, 7)
HEAD = struct.Struct("<BBHI16sQQ")


def zstd(data: bytes, *options: str) -> bytes:
    return subprocess.run(["zstd", "-q", *options], input=data, stdout=subprocess.PIPE, check=True).stdout


@dataclass(frozen=True)
class Frame:
    type: int
    sequence: int = 0
    payload: bytes = b""
    count: int = 0
    time: int = 0
    is_compressed: bool = False

    def encode(self, token: bytes) -> bytes:
        payload = zstd(self.payload) if self.is_compressed else self.payload
        return HEAD.pack(self.type, self.is_compressed, self.count, len(payload), token, self.sequence,
                         self.time) + payload


def read_exactly(source: BufferedIOBase, size: int) -> bytes:
    data = source.read(size)
    if len(data) < size:
        raise ConnectionError("the reply broke off")
    return data


def read_frames(source: BufferedIOBase) -> Iterator[Frame]:
    while first := source.read(1):
        kind, flags, count, size, _, sequence, time = HEAD.unpack(first + read_exactly(source, HEAD.size - 1))
        payload, is_compressed = read_exactly(source, size), bool(flags & 1)
        yield Frame(kind, sequence, zstd(payload, "-d") if is_compressed else payload, count, time, is_compressed)
