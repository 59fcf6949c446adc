#!/usr/bin/env python3
"""Writes a Chrome trace of the given shape and size, each span 1 microsecond of self time."""
import sys
from collections.abc import Callable, Iterator


def span(name: object, ts: int, dur: int = 1, tid: int = 1, pid: int = 1) -> str:
    return f'{{"ph":"X","name":"{name}","ts":{ts},"dur":{dur},"pid":{pid},"tid":{tid}}}'


def event(phase: str, ts: int, rest: str, tid: int = 1) -> str:
    return f'{{"ph":"{phase}","ts":{ts},"pid":1,"tid":{tid},{rest}}}'


def colliding_name(number: int) -> str:
    """These are equal under the usual h * 31 + c, and alike in length, start and end."""
    return "n" * 32 + f"{number:020b}".replace("0", "Aa").replace("1", "BB") + "n" * 32


def flows(count: int) -> Iterator[str]:
    for i in range(count):
        yield span("f", 2 * i, tid=1 + i % 2)
        yield event("sf"[i % 2], 2 * i, f'"name":"f","id":{i // 2},"bp":"e"', tid=1 + i % 2)


def pairs(count: int) -> Iterator[str]:
    """Async spans that are all open at once."""
    for phase, shift in ("b", 0), ("e", count):
        yield from (event(phase, i + shift, f'"name":"a","cat":"c","id":{i << 32}') for i in range(count))


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    "plain": lambda n: (span(i % 100, 2 * i, tid=i % 8) for i in range(n)),
    "names": lambda n: (span(f"name {i}", 2 * i) for i in range(n)),
    "colliding": lambda n: (span(colliding_name(i), 2 * i, tid=i % 1000 << 32) for i in range(n)),
    "tracks": lambda n: (span("a", i, tid=i + 1, pid=i // 10 + 1) for i in range(n)),
    "recursion": lambda n: (span("r", 0, n - i) for i in range(n)),
    "crossing": lambda n: (span("c", i, n) for i in range(n)),
    "counters": lambda n: (event("C", i, f'"name":"c{i}","args":{{"v":{i}}}') for i in range(n)),
    "flows": flows,
    "async": pairs,
}

print("[" + ",\n".join(SHAPES[sys.argv[1]](int(sys.argv[2]))) + "]")
