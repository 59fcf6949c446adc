#!/usr/bin/env python3
"""Write a Perfetto trace from text on standard input, one packet a line.

FIELD:12 is a varint, FIELD:"text" a string, FIELD:1.5 a double, FIELD:x12 a fixed64, FIELD:[1,2] packed
varints, FIELD{...} a message and FIELD<...> a zlib-compressed one. A line that starts with a space
continues the packet before it.
"""
import json
import re
import struct
import sys
import zlib
from collections.abc import Iterator

TOKEN = r'\d+[{<]|[}>]|\d+:(?:"(?:[^"\\]|\\.)*"|\[[^]]*]|[^\s}>]+)'


def varint(number: int) -> bytes:
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def delimited(field: int, body: bytes) -> bytes:
    return varint(field << 3 | 2) + varint(len(body)) + body


def scalar(field: int, text: str) -> bytes:
    if text[0] == "x":
        return varint(field << 3 | 1) + struct.pack("<Q", int(text[1:]))
    value = json.loads(text)
    if isinstance(value, str):
        return delimited(field, value.encode())
    if isinstance(value, list):
        return delimited(field, b"".join(map(varint, value)))
    if isinstance(value, float):
        return varint(field << 3 | 1) + struct.pack("<d", value)
    return varint(field << 3) + varint(value)


def message(tokens: Iterator[str]) -> bytes:
    out = b""
    for token in tokens:
        if token in "}>":
            break
        if token[-1] in "{<":
            body = message(tokens)
            out += delimited(int(token[:-1]), zlib.compress(body) if token[-1] == "<" else body)
        else:
            field, text = token.split(":", 1)
            out += scalar(int(field), text)
    return out


for line in sys.stdin.read().replace("\n ", " ").splitlines():
    sys.stdout.buffer.write(delimited(1, message(iter(re.findall(TOKEN, line)))))
