#!/usr/bin/env python3
"""Simulate a busy machine's scheduler, and write the same trace as ftrace text and as protobuf.

usage: generate_sched.py SWITCHES TEXT_FILE PROTO_FILE

Recording a real one needs root, and a larger machine than most. The protobuf has compact
sched bundles, as Perfetto records by default.
"""
import heapq
import random
import sys
from dataclasses import dataclass, field
from typing import BinaryIO, TextIO

CPUS, PROCESSES, THREADS_EACH, BUNDLE_EVENTS = 8, 150, 12, 2000
STATES = {"S": 1, "D": 2, "R": 0, "R+": 0x800}
SMALL = [bytes([n]) for n in range(128)]


def varint(n: int) -> bytes:
    out = b""
    while n >= 128:
        out += bytes([n & 127 | 128])
        n >>= 7
    return out + SMALL[n]


def number(key: int, n: int) -> bytes:
    return varint(key << 3) + varint(n)


def message(key: int, body: bytes) -> bytes:
    return varint(key << 3 | 2) + varint(len(body)) + body


@dataclass(order=True)
class Task:
    tid: int
    pid: int
    name: str


IDLE = Task(0, 0, "swapper")


@dataclass
class Cpu:
    number: int
    text: TextIO
    proto: BinaryIO
    task: Task = field(default_factory=lambda: IDLE)
    switches: list[tuple[int, int, int, int, int]] = field(default_factory=list)
    wakings: list[tuple[int, int, int, int, int]] = field(default_factory=list)
    events: list[bytes] = field(default_factory=list)
    names: dict[str, int] = field(default_factory=dict)

    def line(self, us: int, event: str) -> None:
        task = self.task
        self.text.write(f"{task.name if task.tid else '<idle>':>16}-{task.tid:<7} "
                        f"({task.pid or '-------':>7}) [{self.number:03}] d..2. "
                        f"{us // 10**6:5}.{us % 10**6:06}: {event}\n")

    def name(self, task: Task) -> int:
        return self.names.setdefault(task.name, len(self.names))

    def switch(self, us: int, state: str, to: Task) -> None:
        self.line(us, f"sched_switch: prev_comm={self.task.name} prev_pid={self.task.tid} "
                      f"prev_prio=120 prev_state={state} ==> next_comm={to.name} "
                      f"next_pid={to.tid} next_prio=120")
        self.switches.append((us * 1000, STATES[state], to.tid, 120, self.name(to)))
        self.task = to
        if len(self.switches) >= BUNDLE_EVENTS:
            self.flush()

    def wake(self, us: int, task: Task) -> None:
        self.line(us, f"sched_waking: comm={task.name} pid={task.tid} prio=120 "
                      f"target_cpu={self.number:03}")
        self.wakings.append((us * 1000, task.tid, self.number, 120, self.name(task)))

    def power(self, us: int, name: str, key: int, state: int) -> None:
        self.line(us, f"{name}: state={state} cpu_id={self.number}")
        body = message(key, number(1, state) + number(2, self.number))
        self.events.append(message(2, number(1, us * 1000) + number(2, self.task.tid) + body))

    def flush(self) -> None:
        compact = b"".join(message(5, name.encode()) for name in self.names)
        for rows, keys in ((self.switches, (1, 2, 3, 4, 6)), (self.wakings, (7, 8, 9, 10, 11))):
            for key, column in zip(keys, zip(*rows)):
                if key == keys[0]:
                    column = tuple(b - a for a, b in zip((0, *column), column))
                compact += message(key, b"".join(map(varint, column)))
        bundle = number(1, self.number) + b"".join(self.events) + message(4, compact)
        self.proto.write(message(1, message(1, bundle) + number(10, 1)))
        self.switches, self.wakings, self.events, self.names = [], [], [], {}


def simulate(switches: int, tasks: list[Task], cpus: list[Cpu]) -> None:
    chance = random.Random(1)
    asleep = [(10**8 + chance.randrange(10**5), task) for task in tasks]
    heapq.heapify(asleep)
    due = [(10**8 + cpu.number, cpu.number) for cpu in cpus]
    ready: list[Task] = []
    for _ in range(switches):
        us, index = due[0]
        cpu = cpus[index]
        while asleep and asleep[0][0] <= us:
            ready.append(heapq.heappop(asleep)[1])
            cpu.wake(us, ready[-1])
        prev, state = cpu.task, "R"
        if prev.tid:
            state = chance.choice(("S",) * 8 + ("D", "R+"))
            pause = int(chance.expovariate(1 / (600 + prev.tid % 97 * 4000)))
            if state != "R+":
                heapq.heappush(asleep, (us + 10 + pause, prev))
        if prev.tid or ready:
            if not prev.tid:
                cpu.power(us, "cpu_idle", 13, 2**32 - 1)
            cpu.switch(us + 1, state, ready.pop(0) if ready else IDLE)
            if not cpu.task.tid:
                cpu.power(us + 2, "cpu_idle", 13, 1)
        if state == "R+":
            ready.append(prev)
        if chance.random() < 0.01:
            cpu.power(us + 2, "cpu_frequency", 11, chance.randrange(3, 30) * 10**5)
        heapq.heapreplace(due, (us + 3 + int(chance.expovariate(1 / 170)), index))


def main() -> None:
    tasks = [Task(1000 + 20 * p + t, 1000 + 20 * p, f"worker-{t}" if t else f"service{p}")
             for p in range(PROCESSES) for t in range(THREADS_EACH)]
    with open(sys.argv[2], "w", encoding="ascii") as text, open(sys.argv[3], "wb") as proto:
        text.write("# tracer: nop\n#\n")
        tree = b"".join(message(2, number(1, t.tid) + number(3, t.pid)) for t in tasks)
        proto.write(message(1, number(8, 10**11) + message(2, tree)))
        cpus = [Cpu(n, text, proto) for n in range(CPUS)]
        simulate(int(sys.argv[1]), tasks, cpus)
        for cpu in cpus:
            cpu.flush()


if __name__ == "__main__":
    main()
