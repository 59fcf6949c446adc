"""Writes a seeded Chrome trace of nested spans, and the statistics that follow from how it was built.

usage: random_trace.py SEED SPANS TRACE EXPECTED [shuffled]
"""
import json
import random
import sys
from typing import Any

Event = dict[str, Any]


class Builder:
    def __init__(self, seed: int, spans: int) -> None:
        self.random = random.Random(seed)
        self.left = spans
        self.events: list[Event] = []
        self.stats: dict[str, dict[str, int]] = {}

    def span(self, tid: int, start: int, ancestors: list[str]) -> int:
        """Adds a span and its children, and returns its end. No two times on a thread are equal."""
        self.left -= 1
        name = f"f{self.random.randrange(40)}"
        now, in_children = start, 0
        while self.left > 0 and len(ancestors) < 12 and self.random.random() < 0.5:
            child_start = now + self.random.randint(1, 50)
            now = self.span(tid, child_start, [*ancestors, name])
            in_children += now - child_start
        end = now + self.random.randint(1, 10 ** self.random.randint(1, 4))

        common = {"name": name, "pid": 1, "tid": tid, "cat": "c"}
        # An argument that looks like an event is a trap for a reader that starts in mid-file.
        args = {"n": self.left, "inner": [{"ph": "X", "name": "decoy", "ts": 1, "dur": 1}] * 2}
        if self.random.random() < 0.5:
            self.events.append({"ph": "X", "ts": start, "dur": end - start, "args": args} | common)
        else:
            self.events.append({"ph": "B", "ts": start, "args": args} | common)
            self.events.append({"ph": "E", "ts": end} | common)

        dur = (end - start) * 1000
        stat = self.stats.setdefault(
            name, {"count": 0, "total": 0, "self": 0, "inclusive": 0, "min": dur, "max": dur})
        stat["count"] += 1
        stat["total"] += dur
        stat["self"] += dur - in_children * 1000
        stat["inclusive"] += 0 if name in ancestors else dur
        stat["min"], stat["max"] = min(stat["min"], dur), max(stat["max"], dur)
        return end


def main() -> None:
    builder = Builder(int(sys.argv[1]), int(sys.argv[2]))
    clocks = [0] * 5
    while builder.left > 0:
        tid = builder.random.randrange(len(clocks))
        clocks[tid] = builder.span(tid, clocks[tid] + builder.random.randint(1, 100), [])
    if sys.argv[5:] == ["shuffled"]:
        builder.random.shuffle(builder.events)
    with open(sys.argv[3], "w", encoding="utf-8") as trace:
        trace.write('{"traceEvents":[\n' + ",\n".join(map(json.dumps, builder.events)) + "\n]}\n")
    with open(sys.argv[4], "w", encoding="utf-8") as expected:
        json.dump(builder.stats, expected, sort_keys=True, separators=(",", ":"))


if __name__ == "__main__":
    main()
