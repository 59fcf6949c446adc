#!/usr/bin/env python3
"""Cuts every trace under the given folders at seeded places, flips its bytes, and checks tl-decode.

There must be no crash or hang, only valid records, no loss of what came before the damage, and a
failure wherever the format lets the damage be known. One process reads many damaged copies.
"""
import argparse
import json
import random
import re
import shutil
import struct
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

BATCH_BYTES = 32 << 20
SECONDS_FOR_A_BATCH = 600
FAR_EVERY = 100


@dataclass
class Outcome:
    format: str = ""
    spans: int = 0
    events: int = 0
    failed: bool = False
    problems: dict[str, int] = field(default_factory=dict)


class Fault(Exception):
    pass


def between_packets(data: bytes, cut: int) -> bool:
    at = 0
    while at < cut:
        size = shift = 0
        more = True
        while more:
            at += 1
            size |= (data[at] & 127) << shift
            shift, more = shift + 7, data[at] > 127
        at += 1 + size
    return at == cut


def between_armnn_packets(data: bytes, cut: int) -> bool:
    at = 0
    while at < cut:
        kind, length = struct.unpack_from("<II", data, at)
        at += 8 + (length if kind >> 26 != 1 else (length & 0xFFFFFF) + 4 * (length >> 24 & 1))
    return at == cut


# Where a cut leaves what the format's writers could have written. Any other format must notice.
MAY_PASS: dict[str, Callable[[bytes, int, Outcome], bool]] = {
    "ascend-summary": lambda data, cut, _: b"," not in data[cut:].split(b"\n")[0] or data[:cut].endswith(b"\n"),
    "chrome": lambda data, cut, outcome: "unclosed_array" in outcome.problems,
    "ftrace": lambda data, cut, outcome: (
        data[cut - 1] == ord("\n") or "unended_line" in outcome.problems
        or b"</script>" in data[max(cut - 4096, 0):cut]),
    "armnn": lambda data, cut, outcome: between_armnn_packets(data, cut),
    "dl4j": lambda data, cut, outcome: (
        b"\n" in data[cut - 1:cut + 1] if data[:1] == b"{" else data[:1] == b"J" and not data[cut:].strip(b"\0")),
    "perfetto": lambda data, cut, outcome: between_packets(data, cut),
}


def run(command: list[str], given: bytes, statuses: tuple[int, ...]) -> "subprocess.CompletedProcess[bytes]":
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=SECONDS_FOR_A_BATCH)
    except subprocess.TimeoutExpired:
        raise Fault(f"{command[0]} hangs") from None
    if done.returncode not in statuses:
        raise Fault(f"{command[0]} ends with {done.returncode}\n{done.stderr[-3000:].decode(errors='replace')}")
    return done


class Trace:
    def __init__(self, path: Path, options: argparse.Namespace) -> None:
        self.path, self.options = path, options
        self.random = random.Random(f"{options.seed} {path.name}")
        self.stored = path.read_bytes()
        self.data = run(["zstd", "-qdcf"], self.stored, (0,)).stdout
        self.folder = Path(tempfile.mkdtemp(prefix="damage."))
        self.copies = 0
        self.needed = 2 * options.reach  # of a flipped copy; a database needs all its bytes

    def decode_batch(self, files: list[str], render: bool) -> list[Outcome]:
        decoded = run(["tl-decode", "--threads", "1", *files], b"", (0, 1))
        if render:
            run(["tl-render-text"], decoded.stdout, (decoded.returncode,))
        outcomes = {file: Outcome() for file in files}
        current, records = Outcome(), run([self.options.tally], decoded.stdout, (0,)).stdout.splitlines()
        for record in map(json.loads, records):
            if record["type"] == "source":
                current = outcomes[record["file"]]
                current.format = record["format"]
            elif record["type"] == "tally":
                current.spans += record["spans"]
                current.events += record["events"]
            elif record["type"] == "problem":
                outcomes[record["file"]].problems[record["what"]] = record["count"]
        ending = json.loads(records[-1])
        if ending["type"] != "stream_end" or ending["complete"] != (decoded.returncode == 0):
            raise Fault(f"status {decoded.returncode} does not fit {ending}")
        for file in ending.get("failed", []):
            outcomes[file].failed = True
        return list(outcomes.values())

    def decode(self, copies: Iterator[bytes], render: bool = False) -> list[Outcome]:
        """Each copy keeps the trace's name, in a run of its own."""
        outcomes: list[Outcome] = []
        while True:
            files, size = [], 0
            for copy in copies:
                self.copies += 1
                path = self.folder.joinpath(str(self.copies), *self.path.parts[-3:])
                path.parent.mkdir(parents=True)
                size += path.write_bytes(copy)
                files.append(str(path))
                if size > BATCH_BYTES:
                    break
            if not files:
                return outcomes
            outcomes += self.decode_batch(files, render)
            for file in files:
                Path(file).unlink()

    def places(self, size: int, count: int, reach: int) -> list[int]:
        """Decoding costs as much as the bytes that are left, so `reach` can keep most places near the start."""
        return sorted(self.random.randrange(1, size if i % FAR_EVERY == FAR_EVERY - 1 else min(size, reach))
                      for i in range(count))

    def flipped(self, data: bytes, at: int) -> bytes:
        mask = self.random.choice([1 << self.random.randrange(8), self.random.randrange(1, 256)])
        return data[:at] + bytes([data[at] ^ mask]) + data[at + 1:]

    def check_cuts(self, whole: Outcome) -> dict[int, Outcome]:
        data, most = self.data, 0
        places = self.places(len(data), self.options.cuts, self.options.reach)
        outcomes = dict(zip(places, self.decode(data[:cut] for cut in places)))
        for cut, outcome in outcomes.items():
            may_pass = MAY_PASS.get(whole.format, lambda *_: False)
            if not outcome.failed and data[cut:].strip() and not may_pass(data, cut, outcome):
                raise Fault(f"cut at {cut}, it passes for whole: {outcome}")
            # A kernel trace drops its earliest events once it says when tracing started.
            if outcome.events < most - 2 and whole.format != "perfetto":
                raise Fault(f"cut at {cut}, it has {outcome.events} events; a shorter cut has {most}")
            most = max(most, outcome.events)
            written = len(re.findall(rb'"ph": ?"X"', data[:cut])) if whole.format == "chrome" else 0
            if outcome.spans + sum(outcome.problems.values()) < written:
                raise Fault(f"cut at {cut}, it has {outcome.spans} of {written} spans")
        return outcomes

    def check_flips(self, cuts: dict[int, Outcome]) -> None:
        near = [cut for cut in cuts if cut < self.options.reach]
        places = sorted(self.random.sample(near, min(len(near), self.options.flips)))
        data = self.data[:self.needed]
        outcomes = self.decode((self.flipped(data, at) for at in places), render=True)
        for at, outcome in zip(places, outcomes):
            # One changed byte can give an event, or a packet of them, another meaning.
            if outcome.events < cuts[at].events * 0.9 - 2 and outcome.format == cuts[at].format != "perfetto":
                raise Fault(f"flipped at {at}, it has {outcome.events} of the {cuts[at].events} events before")
            if not outcome.format and not outcome.failed and cuts[at].events:
                raise Fault(f"flipped at {at}, it gives nothing and passes for whole")

    def check_compressed(self) -> None:
        stored = self.stored
        places = self.places(len(stored), max(self.options.cuts // 20, 2), self.options.reach // 8)
        outcomes = self.decode(stored[:cut] for cut in places)
        for cut, outcome in zip(places, outcomes):
            if not outcome.failed:
                raise Fault(f"its compressed bytes cut at {cut} pass for whole")
        if stored.startswith(b"\x1f\x8b"):
            readable = self.decode(zlib.decompressobj(31).decompress(stored[:cut]) for cut in places)
            for cut, outcome, plain in zip(places, outcomes, readable):
                if outcome.events < plain.events - 1:
                    raise Fault(f"its compressed bytes cut at {cut} give {outcome.events} of {plain.events} events")
        self.decode(self.flipped(stored[:self.options.reach // 4], at) for at in places)

    def check(self) -> bool:
        try:
            whole, = self.decode(iter([self.data[:self.needed]]))
            if not whole.events:
                self.needed = len(self.data)
                whole, = self.decode(iter([self.data]))
            self.check_flips(self.check_cuts(whole))
            if self.stored != self.data:
                self.check_compressed()
        except Fault as fault:
            print(f"FAULT {self.path}: {fault}\n  any copies left are in {self.folder}", flush=True)
            return False
        shutil.rmtree(self.folder)
        print(f"ok {self.path}: {whole.format}, {self.copies - 1} copies", flush=True)
        return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tally", required=True, help="the program built from properties/tally.c")
    parser.add_argument("--cuts", type=int, default=200)
    parser.add_argument("--flips", type=int, default=40)
    parser.add_argument("--reach", type=int, default=1 << 40, help="all but 1%% of places lie before this byte (default: anywhere)")
    parser.add_argument("--seed", default="1")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("paths", nargs="+")
    options = parser.parse_args()
    listing = run(["tl-decode", "--list", *options.paths], b"", (0, 1)).stdout.decode()
    paths = [Path(line.split("\t")[2]).resolve() for line in listing.splitlines()]
    with ThreadPoolExecutor(options.jobs) as pool:
        passed = list(pool.map(lambda path: Trace(path, options).check(), paths))
    print(f"{sum(passed)} of {len(passed)} traces withstand damage")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
