"""Constructs the ranks of a 1F1B training run, as each profiler would write them.

A forward pass takes 1,000 us and a backward pass 2,000, times --factor on the --slow ranks. A message
arrives 10 us after it is sent. Each step ends with an all-reduce among the replicas of a stage, or
without any, among the stages. With --chunks, each rank has that many stages and the schedule is
interleaved.
"""
import argparse
import json
import sqlite3
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

Event = dict[str, Any]
Work = tuple[str, int, int]  # F or B, the stage and the microbatch
FORWARD, BACKWARD, TRANSFER, POST, REDUCE, ELEMENTS = 1000, 2000, 10, 4, 100, 256
ASCEND_EPOCH_US = 1_736_400_000_000_000


@dataclass
class Item:
    kind: str  # step, F, B, send, recv or reduce
    start: float
    end: float
    number: int  # the step, the microbatch or the peer
    chunk: int = 0  # which of its rank's stages a pass is in


@dataclass
class Rank:
    number: int
    groups: dict[str, list[int]]
    items: list[Item] = field(default_factory=list)
    now: float = 1000

    def add(self, kind: str, end: float, number: int, chunk: int = 0) -> None:
        self.items.append(Item(kind, self.now, end, number, chunk))
        self.now = end + POST


def schedule(stage: int, stages: int, microbatches: int) -> list[tuple[str, int]]:
    ahead = min(stages - 1 - stage, microbatches)
    order = [("F", m) for m in range(ahead)]
    for m in range(microbatches):
        order += [("F", m + ahead)] * (m + ahead < microbatches) + [("B", m)]
    return order


def length_of(kind: str, rank: Rank, args: argparse.Namespace) -> int:
    factor: int = args.factor if rank.number in args.slow else 1
    return factor * (FORWARD if kind == "F" else BACKWARD)


def run_pipeline(ranks: list[Rank], args: argparse.Namespace) -> None:
    todo = [schedule(stage, len(ranks), args.microbatches) for stage in range(len(ranks))]
    arrivals: dict[tuple[int, str, int], float] = {}
    while any(todo):
        for stage, rank in enumerate(ranks):
            while todo[stage]:
                kind, microbatch = todo[stage][0]
                onward = 1 if kind == "F" else -1
                if 0 <= stage - onward < len(ranks):
                    if (stage, kind, microbatch) not in arrivals:
                        break
                    rank.add("recv", max(rank.now + POST, arrivals[stage, kind, microbatch]),
                             ranks[stage - onward].number)
                rank.add(kind, rank.now + length_of(kind, rank, args), microbatch)
                if 0 <= stage + onward < len(ranks):
                    arrivals[stage + onward, kind, microbatch] = rank.now + TRANSFER
                    rank.add("send", rank.now + POST, ranks[stage + onward].number)
                todo[stage].pop(0)


def interleaved(place: int, size: int, args: argparse.Namespace) -> list[list[Work]]:
    """Megatron's order: runs of passes, with a batch before the first, between each two and after the last."""
    order = [(turn, first + m) for first in range(0, args.microbatches, size)
             for turn in range(args.chunks) for m in range(size)]
    forward = [("F", turn * size + place, m) for turn, m in order]
    backward = [("B", (args.chunks - 1 - turn) * size + place, m) for turn, m in order]
    ahead = min((size - 1 - place) * 2 + (args.chunks - 1) * size, len(order))
    return ([[work] for work in forward[:ahead]] + [list(pair) for pair in zip(forward[ahead:], backward)]
            + [[work] for work in backward[len(order) - ahead:]])


def run_ring(ranks: list[Rank], args: argparse.Namespace) -> None:
    """A batch ends once the batches at the other end of all its messages have started."""
    size, stages = len(ranks), len(ranks) * args.chunks
    todo: list[list[list[Work]]] = [[[], *interleaved(place, size, args), []] for place in range(size)]
    posted: dict[tuple[str, Work], float] = {}
    while any(len(runs) > 1 for runs in todo):
        for rank, runs in zip(ranks, todo):
            if len(runs) < 2:
                continue
            onward = {"F": 1, "B": -1}
            # A message is known by the pass that needs it.
            parts = ([("send", (kind, stage + onward[kind], m), stage + onward[kind]) for kind, stage, m in runs[0]]
                     + [("recv", (kind, stage, m), stage - onward[kind]) for kind, stage, m in runs[1]])
            parts = [part for part in parts if 0 <= part[2] < stages]
            posted |= {(role, work): rank.now for role, work, _ in parts}
            others = [("recv" if role == "send" else "send", work) for role, work, _ in parts]
            if not all(other in posted for other in others):
                continue
            if parts:
                end = max([rank.now] + [posted[other] for other in others]) + TRANSFER
                rank.items += [Item(role, rank.now, end, ranks[stage % size].number) for role, _, stage in parts]
                rank.now = end + POST
            runs.pop(0)
            for kind, stage, m in runs[0]:
                rank.add(kind, rank.now + length_of(kind, rank, args), m, stage // size)


def simulate(args: argparse.Namespace) -> list[Rank]:
    stages, data, tensor = args.shape
    width = data * tensor
    ranks = [Rank(r, {"pp": list(range(r % width, stages * width, width)),
                      "dp": list(range(r - r % width + r % tensor, r - r % width + width, tensor)),
                      "tp": list(range(r - r % tensor, r - r % tensor + tensor))})
             for r in range(stages * width)]
    for step in range(1, args.steps + 1):
        start = ranks[0].now
        for first in range(width):
            (run_ring if args.chunks > 1 else run_pipeline)(ranks[first::width], args)
        ends = [max(ranks[replica].now for replica in rank.groups["dp" if data > 1 else "pp"]) + REDUCE
                for rank in ranks]
        for rank, end in zip(ranks, ends):
            rank.add("reduce", end, step)
            rank.now = max(ends) + POST
            rank.items.append(Item("step", start, rank.now, step))
    return ranks


def span(cat: str | None, name: str, start: float, end: float, args: Event | None = None,
         place: tuple[int, int] = (100, 100)) -> Event:
    return ({"ph": "X"} | ({"cat": cat} if cat else {})
            | {"name": name, "pid": place[0], "tid": place[1], "ts": start, "dur": end - start,
               "args": args or {}})


def run_ahead(items: list[Item]) -> list[Item]:
    """What a host does that has launched all of a step's work by the end of its first quarter."""
    ahead, step = [], items[-1]
    for item in reversed(items):
        step = item if item.kind == "step" else step
        ahead.append(item if item is step else replace(
            item, start=step.start + (item.start - step.start) / 4, end=step.start + (item.end - step.start) / 4))
    return ahead[::-1]


def part_of(item: Item, i: int, count: int) -> tuple[float, float]:
    length = item.end - item.start
    return item.start + length * i // count, item.start + length * (i + 1) // count


def host_events(items: list[Item], operators: int) -> list[Event]:
    """Steps, and passes as operators joined to their gradients."""
    events, step = [], 1
    for item in items:
        if item.kind == "step":
            events.append(span("user_annotation", f"ProfilerStep#{item.number}", item.start, item.end))
            step += 1
        for i in range(operators if item.kind in "FB" else 0):
            start, end = part_of(item, i, operators)
            forward = item.kind == "F"
            events += [span("cpu_op", "aten::mm" if forward else "MmBackward0", start, end),
                       {"ph": "s" if forward else "f", "bp": "e", "cat": "fwdbwd", "name": "fwdbwd",
                        "id": ((item.chunk * 1000 + step) * 1000 + item.number) * operators
                        + (i if forward else operators - 1 - i),
                        "pid": 100, "tid": 100, "ts": start}]
    return events


def gloo_events(rank: Rank, peers: bool) -> list[Event]:
    events = []
    for item in rank.items:
        if item.kind == "reduce":
            events.append(span("user_annotation", "gloo:all_reduce", item.start, item.end, {}, (100, 101)))
        elif item.kind in ("send", "recv"):
            inputs = {"Concrete Inputs": ["", "", str(rank.groups["pp"].index(item.number)), "0"]}
            shape = {"Input type": ["float"], "Input Dims": [[ELEMENTS]]}
            events += [span("cpu_op", "c10d::send" if item.kind == "send" else "c10d::recv_",
                            item.start, item.start + 2, inputs if peers else {}),
                       span("user_annotation", f"gloo:{item.kind}", item.start + 1, item.end,
                            shape if peers else {})]
    return events


def nccl_events(rank: Rank, peers: bool, operators: int) -> list[Event]:
    events: list[Event] = []

    def launch(name: str, at: float, start: float, end: float, stream: int) -> None:
        link = {"External id": len(events), "correlation": len(events)}
        events.extend([span("cuda_runtime", "cudaLaunchKernel", at + 0.25, at + 0.5, link),
                       span("kernel", name, start, end, link | {"device": 0, "stream": stream}, (0, stream))])

    for item, after, host in zip(rank.items, rank.items[1:], run_ahead(rank.items)):
        if item.kind in "FB":
            for i in range(operators):
                launch(f"sgemm_{i % 16}", part_of(host, i, operators)[0], *part_of(item, i, operators), 7)
        elif item.kind != "step":
            group = "dp" if item.kind == "reduce" else "pp"
            call: Event = {"Collective name": "allreduce" if group == "dp" else item.kind,
                           "Process Group Name": group_name(rank, group),
                           "In msg nelems": ELEMENTS, "dtype": "Float"}
            if group == "pp" and peers:
                call["Dst Rank" if item.kind == "send" else "Src Rank"] = item.number
            events.append(span("cpu_op", "record_param_comms", host.start, host.start + 0.75, call))
            if after.start == item.start and after.kind != "step":  # they share a kernel
                continue
            launch("ncclDevKernel_AllReduce" if group == "dp" else "ncclDevKernel_SendRecv",
                   host.start, item.start, item.end, 20)
    return events


def group_name(rank: Rank, kind: str) -> str:
    return f"{kind}_{rank.groups[kind][0]}"


def write_pytorch(rank: Rank, world: int, path: Path, args: argparse.Namespace) -> None:
    groups = [{"pg_name": "0", "pg_desc": "default_pg", "ranks": list(range(world))}]
    if world > args.shape[0] or args.form == "nccl":
        groups += [{"pg_name": group_name(rank, kind), "ranks": ranks,
                    "pg_desc": f"mesh_{kind}" if args.named else "undefined"}
                   for kind, ranks in rank.groups.items()]
    events = (host_events(rank.items, args.operators) + gloo_events(rank, args.peers) if args.form == "gloo"
              else host_events(run_ahead(rank.items), args.operators) + nccl_events(rank, args.peers, args.operators))
    info = {"backend": args.form, "rank": rank.number, "world_size": world, "pg_config": groups}
    lines = ",\n".join(map(json.dumps, events))
    path.write_text(f'{{"distributedInfo": {json.dumps(info)}, "host_name": "host",\n"traceEvents": [\n{lines}\n]}}\n')


def in_batches(items: list[Item]) -> list[Item]:
    """As Megatron does: messages that start together share one operator, as does a send with the receive
    from the same peer that follows it."""
    batched: list[Item] = []
    for item in items:
        if item.kind in ("send", "recv") and batched and batched[-1].start == item.start:
            batched[-1] = replace(item, kind="batch")
            continue
        if item.kind == "recv" and batched and (batched[-1].kind, batched[-1].number) == ("send", item.number):
            item = replace(item, start=batched.pop().start)
        batched.append(item)
    return [replace(item, kind="batch") if item.kind in ("send", "recv") else item for item in batched]


def group_digits(name: str) -> int:
    high, low = (sum(ord(letter) * base**power for power, letter in enumerate(reversed(name))) % 2**32
                 for base in (29, 131))
    return int((high << 32 | low) % 1000)


def hccl_operators(rank: Rank) -> list[tuple[Item, str, str, int, int]]:
    """Each with its name, its group, and the places of this rank and its peer."""
    names = {"send": "send", "recv": "receive", "batch": "batchSendRecv", "reduce": "allReduce"}
    members, operators = rank.groups["pp"], []
    counts: Counter[str] = Counter()
    for item in rank.items:
        if item.kind in names:
            is_p2p = item.kind != "reduce"
            group = group_name(rank, "pp" if is_p2p else "dp")
            counts[group] += 1
            operators.append((item, f"hcom_{names[item.kind]}__{group_digits(group):03}_{counts[group]}_1",
                              group, members.index(rank.number),
                              members.index(item.number) if is_p2p else 2**32 - 1))
    return operators


def launched(task: Event, at: float) -> list[Event]:
    """The task, with the flow from the host."""
    flow = {"cat": "async_npu", "name": "torch_to_npu", "id": f"{task['name']}{task['ts']}", "bp": "e"}
    return [task, flow | {"ph": "s", "pid": 100, "tid": 100, "ts": at},
            flow | {"ph": "f"} | {key: task[key] for key in ("pid", "tid", "ts")}]


def write_trace_view(rank: Rank, path: Path) -> None:
    events = host_events(rank.items, 2)
    threads = {group_name(rank, "pp"): 0, group_name(rank, "dp"): 2}
    for item, name, group, own, other in hccl_operators(rank):
        events += [span(None, name, item.start, item.end, {"data_type": "FP32", "count": ELEMENTS},
                        (8, threads[group])),
                   span(None, "Notify_Wait", item.start, item.end, {"src rank": own, "dst rank": other},
                        (8, threads[group] + 1))]
        events += launched(span(None, "EVENT_WAIT", item.start, item.end, {"Task Type": "EVENT_WAIT"}, (7, 2)),
                           item.start)
    for item in rank.items:
        if item.kind in "FB":
            events += launched(span(None, "MatMul", item.start, item.end, {"Task Type": "AI_CORE"}, (7, 2)),
                               item.start + 1)
    for event in events:
        event["ts"] = f"{ASCEND_EPOCH_US + int(event['ts'])}.000"
    names = [("process", 7, 0, "Ascend Hardware"), ("process", 8, 0, "HCCL")]
    for group, tid in threads.items():
        names += [("thread", 8, tid, f"Group {group} Communication"), ("thread", 8, tid + 1, "Plane 0")]
    events += [{"ph": "M", "name": f"{what}_name", "pid": pid, "tid": tid, "args": {"name": name}}
               for what, pid, tid, name in names]
    path.write_text(json.dumps(events))


def write_database(rank: Rank, path: Path) -> None:
    database = sqlite3.connect(path)
    database.execute("pragma page_size = 512")
    strings: dict[str, int] = {}

    def insert(table: str, item: Item | None = None, **row: int | str) -> None:
        if item:
            row |= {"startNs": (ASCEND_EPOCH_US + int(item.start)) * 1000,
                    "endNs": (ASCEND_EPOCH_US + int(item.end)) * 1000}
        database.execute(f"create table if not exists {table} ({','.join(row)})")
        database.execute(f"insert into {table} values ({','.join('?' * len(row))})", [*row.values()])

    def string(text: str) -> int:
        return strings.setdefault(text, len(strings))

    insert("RANK_DEVICE_MAP", rankId=rank.number)
    for i, item in enumerate(rank.items):
        if item.kind == "step":
            insert("STEP_TIME", item, id=item.number)
        elif item.kind in "FB":
            insert("MSTX_EVENTS", item, connectionId=i,
                   message=string("forward_step" if item.kind == "F" else "backward_step"))
            insert("TASK", item, connectionId=i, globalTaskId=i, streamId=2, taskType=string("AI_CORE"))
            insert("COMPUTE_TASK_INFO", globalTaskId=i, name=string("MatMul"))
    for i, (item, name, group, own, other) in enumerate(hccl_operators(rank)):
        insert("COMMUNICATION_OP", item, opName=string(name), groupName=string(group), opId=i)
        insert("COMMUNICATION_TASK_INFO", opId=i, taskType=string("Notify_Wait"), srcRank=own, dstRank=other)
    for text, number in strings.items():
        insert("STRING_IDS", id=number, value=text)
    database.commit()
    database.close()


def write_summaries(rank: Rank, output: Path) -> None:
    rows = ["Device_id,Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Bubble"]
    steps: dict[str, Event] = {}
    operators = hccl_operators(rank)
    for step in (item for item in rank.items if item.kind == "step"):
        calls = {f"{name}@1": {"Communication Time Info": {"Start Timestamp(us)": ASCEND_EPOCH_US + item.start,
                                                           "Elapse Time(ms)": (item.end - item.start) / 1000}}
                 for item, name, *_ in operators if step.start <= item.start < step.end}
        steps[f"step{step.number}"] = {"collective": calls | {"Total Op Info": {}}}
        compute, comm = (sum(item.end - item.start for item in rank.items
                             if item.kind in kinds and step.start <= item.start < step.end)
                         for kinds in (("F", "B"), ("send", "recv", "batch", "reduce")))
        rows.append(f"0,{step.number},{compute},{comm},0,{comm},{step.end - step.start - compute - comm},0")
    (output / "step_trace_time.csv").write_text("\r\n".join(rows))
    (output / "communication.json").write_text(json.dumps(steps))


def write_ascend(rank: Rank, output: Path, args: argparse.Namespace) -> None:
    if args.batched:
        rank = replace(rank, items=in_batches(rank.items))
    output.mkdir(parents=True, exist_ok=True)
    groups = {group_name(rank, kind): {"group_name": kind, "global_ranks": ranks}
              for kind, ranks in rank.groups.items()}
    (output.parent / f"profiler_info_{rank.number}.json").write_text(json.dumps({"rank_id": rank.number}))
    (output.parent / "profiler_metadata.json").write_text(json.dumps({"parallel_group_info": groups}))
    if args.form == "ascend-json":
        write_trace_view(rank, output / "trace_view.json")
    elif args.form == "ascend-summary":
        write_summaries(rank, output)
    else:
        write_database(rank, output / f"ascend_pytorch_profiler_{rank.number}.db")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("form", choices=["gloo", "nccl", "ascend-json", "ascend-db", "ascend-summary"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shape", type=int, nargs=3, default=[4, 1, 1], metavar=("PP", "DP", "TP"))
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--microbatches", type=int, default=4)
    parser.add_argument("--chunks", type=int, default=1, help="stages on each rank")
    parser.add_argument("--operators", type=int, default=2, help="in each pass")
    parser.add_argument("--slow", type=int, nargs="*", default=[])
    parser.add_argument("--factor", type=int, default=3)
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--no-names", dest="named", action="store_false", help="for PyTorch's groups")
    parser.add_argument("--batched", action="store_true", help="Ascend's messages")
    parser.add_argument("--repeat", action="store_true", help="each step is a recording of its own")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    ranks = simulate(args)
    for rank in ranks:
        cuts = [0] + [i + 1 for i, item in enumerate(rank.items) if item.kind == "step"]
        for start, end in zip(cuts, cuts[1:]) if args.repeat else [(0, len(rank.items))]:
            recording = replace(rank, items=rank.items[start:end])
            name = f"host_{rank.number}" + (f".{recording.items[-1].number}" if args.repeat else "")
            if args.form.startswith("ascend"):
                write_ascend(recording, args.folder / f"{name}_ascend_pt" / "ASCEND_PROFILER_OUTPUT", args)
            else:
                write_pytorch(recording, len(ranks), args.folder / f"{name}.pt.trace.json", args)


if __name__ == "__main__":
    main()
