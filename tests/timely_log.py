"""Writes Timely logs that no real run gives on demand.

With --operators, a program of that size. Otherwise one log, from lines on standard input such as
[100, "Schedule", 3, 0]: a time in nanoseconds, an event, and its fields in Timely's order.
"""
import argparse
import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Event = list[Any]
SECOND = 10**9
# Tag and fields: Q and q are 64 bits, I 32, B 8; v is a vector and s a string.
B5 = {"Operates": (0, "Qvs"), "Channels": (1, "QvQQQQs"), "Messages": (3, "BQQQQQ"),
      "Schedule": (4, "QI"), "Shutdown": (5, "Q"), "Park": (7, "IB"), "Text": (8, "s"),
      "Unknown": (99, ""), "Batch": (0, "QQ"), "Merge": (1, "QQQQBQ"), "Drop": (2, "QQ"),
      "TraceShare": (4, "Qq"), "Batcher": (5, "Qqqqq")}


def duration(ns: int) -> bytes:
    return struct.pack("<QI", *divmod(ns, SECOND))


def field(form: str, value: Any) -> bytes:
    if form == "v":
        return struct.pack(f"<{len(value) + 1}Q", len(value), *value)
    if form == "s":
        text: bytes = value.encode()
        return struct.pack("<Q", len(text)) + text
    return struct.pack(f"<{form}", value)


def b5_log(events: list[Event]) -> bytes:
    """A frame for each event."""
    frames = [struct.pack("<I", 1) + duration(0) + struct.pack("<Q", 1) + duration(ns)
              + struct.pack("<I", B5[kind][0]) + b"".join(map(field, B5[kind][1], values))
              for ns, kind, *values in events]
    frames.append(struct.pack("<IQ", 0, 1) + duration(0) + struct.pack("<q", -1))
    return b"".join(struct.pack("<Q", len(frame)) + frame for frame in frames)


def a2_log(events: list[Event]) -> bytes:
    """The memory of timely 0.12 under rustc 1.70, with rubbish wherever nothing is stored."""
    def image(size: int, *parts: tuple[int, bytes]) -> bytes:
        memory = bytearray(b"\xa5" * size)
        for offset, part in parts:
            memory[offset:offset + len(part)] = part
        return bytes(memory)

    def words(*values: int) -> bytes:
        return struct.pack(f"<{len(values)}q", *values)

    records = owned = b""
    for ns, kind, *values in events:
        if kind == "Operates":
            name = values[2].encode()
            parts = [(0, b"\0"), (8, words(values[0])), (32, words(len(values[1]))),
                     (56, words(len(name)))]
            owned += words(*values[1]) + name
        elif kind == "Channels":
            parts = [(0, b"\1"), (8, words(*values[2:6], values[0])), (64, words(len(values[1])))]
            owned += words(*values[1])
        elif kind == "Schedule":
            parts = [(0, b"\4"), (8, words(values[0])), (16, bytes([values[1]]))]
        else:
            parts = [(0, b"\13"), (16, struct.pack("<I", SECOND + values[0]))]
        records += image(96, (0, duration(ns)), (16, words(7)), *((24 + at, p) for at, p in parts))
    return (image(40, (0, duration(0)), (32, words(len(events)))) + records + owned
            + image(40, (8, struct.pack("<I", SECOND)), (32, words(1)))
            + image(24, (0, duration(0)), (16, words(-1))))


def program(operators: int, scope_size: int) -> Iterator[Event]:
    """A chain of scopes, each a chain of operators that also feed those further down."""
    ids = iter(range(1, 10 * operators + 10))
    leaves = []
    for scope in range(1, (operators - 1) // scope_size + 2):
        for index in range(1, scope_size + 1):
            leaves.append(next(ids))
            yield ["Operates", leaves[-1], [0, scope, index], f"Map{index % 7}"]
            yield ["Channels", next(ids), [0, scope], index - 1, 0, index, 0, ""]
            if index % 5 == 0:
                yield ["Channels", next(ids), [0, scope], max(1, index - index * 7 % 41), 0, index, 1, ""]
        yield ["Channels", next(ids), [0, scope], scope_size, 0, 0, 0, ""]
        yield ["Operates", next(ids), [0, scope], "Region"]
        if scope > 1:
            yield ["Channels", next(ids), [0], scope - 1, 0, scope, 0, ""]
    yield ["Operates", 0, [0], "Dataflow"]
    for leaf in leaves:
        yield ["Schedule", leaf, 0]
        yield ["Schedule", leaf, 1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    parser.add_argument("--a2", action="store_true")
    parser.add_argument("--operators", type=int)
    parser.add_argument("--scope-size", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    if not args.operators:
        events = [json.loads(line) for line in sys.stdin]
        args.path.parent.mkdir(exist_ok=True)
        args.path.write_bytes(a2_log(events) if args.a2 else b5_log(events))
        return
    log = b5_log([[1000 * i, *e] for i, e in enumerate(program(args.operators, args.scope_size))])
    args.path.mkdir(exist_ok=True)
    for worker in range(args.workers):
        (args.path / f"timely.worker-{worker}.bin").write_bytes(log)


if __name__ == "__main__":
    main()
