#!/usr/bin/env python3
"""usage: make_page_input.py SHAPE PATH

Writes an input that is extreme in one way, to test the page's budgets."""

import json
import random
import sys
from collections.abc import Iterator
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


def write_trace(path: Path, threads: int, calls: int, paths: int | None) -> None:
    with path.open("w") as file:
        file.write("[\n")
        for tid in range(threads):
            file.writelines(json.dumps(event) + ",\n" for event in nest(tid, calls, paths))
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
            write_trace(path / f"unit{number}.json", 1, 200, 50)
    elif shape == "operators":
        path.write_text("".join(json.dumps(record) + "\n" for record in program(50, 100, 4)))
    else:
        shapes = {
            "names": (4, 250_000, None),
            "tracks": (100_000, 8, 500),
            "panning": (2000, 1000, 8),
        }
        write_trace(path, *shapes[shape])


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
