"""Writes DL4J StatsListener records: as POST bodies on standard output, or as a MapDB store.

Update i is i seconds in, with a score of (i + 0.5) / DIVISOR and JVM memory of START + i * STEP MiB of 1000.
"""
import argparse
import base64
import json
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

MIB = 1 << 20
EPOCH_MS = 1_700_000_000_000
INDEX_AT, FIRST_PAGE_ENTRIES, PAGE_ENTRIES = 32880, 126962, 131070


def texts(*values: str) -> bytes:
    return b"".join(struct.pack("<I", len(v.encode())) + v.encode() for v in values)


def group(block_bytes: int, entries: list[bytes]) -> bytes:
    return struct.pack("<HH", block_bytes, len(entries)) + b"".join(entries)


def static(args: argparse.Namespace) -> bytes:
    return (struct.pack("<4HqBHBqqiq", 40, 1, 1, 0, EPOCH_MS, 7, 8, args.devices, 1000 * MIB,
                        2000 * MIB, 3, 99)
            + group(8, [struct.pack("<q", 4000 * MIB) + texts("Card")] * args.devices)
            + group(0, []) * 2
            + texts(args.session, "StatsListener", args.worker, "amd64", "Linux", "VM", "17", "17",
                    "Cpu", "FLOAT", "box\n", "jvm", "0a1b2c3d4e5f", "Net", "{}"))


def update(args: argparse.Namespace, i: int, layers: bytes) -> bytes:
    memory = list(enumerate([args.start + i * args.step, 1000, 10, 2000]))
    memory += [(4, 500)] * args.devices + [(5, 4000)] * args.devices
    rate = 10 / (EPOCH_MS / 1000) if i == 0 else 10
    return (struct.pack("<4HqiiIid", 32, 2, 1, 0, EPOCH_MS + 1000 * i, 0, 10 * i, 15, 0,
                        (i + 0.5) / args.divisor)
            + group(9, [struct.pack("<Bq", kind, mib * MIB) for kind, mib in memory])
            + group(32, [struct.pack("<qqqff", 1000 * i, 320 * (i + 1), 10 * (i + 1), 32 * rate, rate)])
            + group(8, [struct.pack("<ii", 2, 7) + texts("Young")])
            + group(0, []) * 2 + layers + group(0, [])
            + texts(args.session, "StatsListener", args.worker, ""))


def records(args: argparse.Namespace) -> Iterator[bytes]:
    histogram = bytes(21) + group(4, [bytes(4)] * 20)
    layers = group(4, [bytes(4) + group(10, [bytes(10)] * 9) + group(21, [histogram] * 3)]
                   * args.parameters)
    if not args.first:
        yield static(args)
    for i in range(args.first, args.first + args.updates):
        yield update(args, i, layers)


def store(messages: Iterable[bytes]) -> bytearray:
    file = bytearray(b"\x4a\x03".ljust(MIB, b"\0"))
    slot, room, link, count = INDEX_AT, FIRST_PAGE_ENTRIES, INDEX_AT - 16, 0
    for count, message in enumerate(messages, 1):
        data, entry = bytes(4) + message, b""
        for start in reversed(range(0, len(data), 65000)):
            chunk = entry + data[start:start + 65000]
            entry = struct.pack(">Q", len(chunk) << 48 | len(file) | (8 if entry else 0))
            file += chunk + bytes(-len(chunk) % 16)
        if not room:
            page = len(file) + -len(file) % MIB
            file += bytes(page + MIB - len(file))
            file[link:link + 8] = struct.pack(">Q", page)
            slot, room, link = page + 16, PAGE_ENTRIES, page + 8
        file[slot:slot + 8] = entry
        slot, room = slot + 8, room - 1
    file[32:40] = struct.pack(">Q", count << 3)
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", type=Path)
    parser.add_argument("--session", default="s")
    parser.add_argument("--worker", default="w")
    for name, default in (("updates", 3), ("first", 0), ("start", 100), ("step", 0),
                          ("devices", 0), ("parameters", 0), ("divisor", 1)):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    if args.store:
        args.store.write_bytes(store(records(args)))
        return
    for record in records(args):
        print(json.dumps({"type": "Update" if record[2] == 2 else "StaticInfo",
                          "class": "org.deeplearning4j.ui.model.stats.impl.SbeStatsReport",
                          "data": base64.b64encode(record).decode()}))


if __name__ == "__main__":
    main()
