#!/usr/bin/env python3
"""usage: make_shape.py SHAPE PATH

Writes an input that is extreme in one way."""

import json
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

Event = dict[str, object]
chance = random.Random(1)


def word() -> str:
    return chance.randbytes(12).hex()


def nest(tid: int, calls: int, paths: int | None) -> Iterator[Event]:
    """Calls four deep, along so many call paths, or each with a new name."""
    time = 0
    for _ in range(calls // 4):
        length, path = chance.randrange(10, 4000), chance.randrange(paths or 1)
        for depth in range(4):
            name = f"call {path}.{depth}" if paths else word()
            start, duration = time + depth, length - 2 * depth
            yield {"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": start, "dur": duration}
        time += length + chance.randrange(2000)


def threads(count: int, calls: int, paths: int | None) -> Iterator[Event]:
    for tid in range(count):
        yield from nest(tid, calls, paths)


def recursions(count: int, depth: int) -> Iterator[Event]:
    for start in range(0, count * 2 * depth, 2 * depth):
        for level in range(depth):
            times = {"ts": start + level, "dur": 2 * (depth - level) - 1}
            yield {"ph": "X", "name": f"descend {level % 3}", "pid": 1, "tid": 1, **times}


def as_pairs(events: Iterable[Event]) -> Iterator[Event]:
    for event in events:
        start, duration = int(str(event["ts"])), int(str(event.pop("dur")))
        yield event | {"ph": "B"}
        yield event | {"ph": "E", "ts": start + duration}


def with_huge_arguments(events: Iterable[Event]) -> Iterator[Event]:
    for event in events:
        yield event | {"args": {"rows": [{"id": row, "text": word()} for row in range(2000)]}}


def shuffled(events: Iterable[Event]) -> list[Event]:
    listed = list(events)
    chance.shuffle(listed)
    return listed


def write_trace(path: Path, events: Iterable[Event]) -> None:
    with path.open("w") as file:
        file.write("[\n")
        file.writelines(json.dumps(event) + ",\n" for event in events)
        file.write('{"ph":"M","name":"process_name","pid":1,"args":{"name":"made up"}}]\n')


def program(scopes: int, operators: int, workers: int) -> Iterator[Event]:
    yield {"type": "stream", "version": 1}
    for rank in range(workers):
        source, track, time = f"run/worker{rank}", f"t{rank}", 0
        yield {"type": "source", "source": source, "run": "run", "origin": "0", "rank": rank}
        yield {"type": "track", "track": track, "source": source, "kind": "thread"}
        yield {"type": "node", "node": "top", "kind": "dataflow", "name": "Dataflow"}
        for scope in range(scopes):
            outer = f"s{scope}"
            yield {"type": "node", "node": outer, "parent": "top", "kind": "scope", "name": outer}
            ends = [(f"s{(scope - 1) // 3}", outer)] if scope else []
            for number in range(operators):
                node, dur = f"{outer}o{number}", chance.randrange(100, 90000)
                yield {"type": "node", "node": node, "parent": outer, "kind": "operator", "name": node}
                span = {"track": track, "node": node, "ts": time, "dur": dur, "self": dur}
                yield {"type": "span", "depth": 0, **span}
                time += dur
                ends += [(f"{outer}o{number - back}", node) for back in (1, 4) if back <= number]
            for start, end in [*ends, (outer, f"{outer}o0"), (f"{outer}o{operators - 1}", outer)]:
                ports = {"from_port": 0, "to_port": 0}
                yield {"type": "edge", "edge": f"{start}>{end}", "from": start, "to": end, **ports}
        yield {"type": "end", "source": source, "complete": True, "first": 0, "last": time}
    yield {"type": "stream_end", "complete": True}


def main(shape: str, path: Path) -> None:
    if shape == "sources":
        path.mkdir()
        for number in range(3000):
            write_trace(path / f"unit{number}.json", threads(1, 200, 50))
    elif shape == "operators":
        path.write_text("".join(json.dumps(record) + "\n" for record in program(50, 100, 4)))
    else:
        shapes: dict[str, Callable[[], Iterable[Event]]] = {
            "names": lambda: threads(4, 250_000, None),
            "tracks": lambda: threads(100_000, 8, 500),
            "panning": lambda: threads(2000, 1000, 8),
            "deep": lambda: recursions(200, 10_000),
            "pairs": lambda: as_pairs(threads(8, 200_000, 100)),
            "arguments": lambda: with_huge_arguments(threads(2, 1000, 10)),
            "shuffled": lambda: shuffled(threads(16, 125_000, 100)),
        }
        write_trace(path, shapes[shape]())


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
