"""Writes an Arm NN capture: a chain of layers, of which layer k takes k + 1 microseconds.

As in Arm NN, the first layer gets a new workload for every inference.
"""
import argparse
import itertools
import struct
import sys
from collections.abc import Iterator

WORDS = ("name type child connection execution_of layer network workload inference "
         "workload_execution start_of_life end_of_life").split()
LABEL = {word: 1 << 63 | i for i, word in enumerate(WORDS)}
START, END = 3 << 62, 3 << 62 | 1
guids = itertools.count()


def label(guid: int, text: str) -> bytes:
    data = text.encode() + b"\0"
    return struct.pack("<IQI", 0, guid, len(data)) + data + bytes(-len(data) % 4)


def link(kind: int, head: int, tail: int, attribute: int) -> bytes:
    return struct.pack("<IIQQQQ", 3, kind, next(guids), head, tail, attribute)


def entity(kind: str) -> tuple[int, bytes]:
    guid = next(guids)
    return guid, struct.pack("<IQ", 1, guid) + link(3, guid, LABEL[kind], LABEL["type"])


def event(owner: int, ns: int, event_class: int) -> bytes:
    guid = next(guids)
    return struct.pack("<IQIQ", 4, ns, 7, guid) + link(1, owner, guid, event_class)


def messages(layer_count: int, inferences: int) -> Iterator[bytes]:
    yield from (label(guid, word) for word, guid in LABEL.items())
    yield struct.pack("<IQQIQQ", 2, START, LABEL["start_of_life"], 2, END, LABEL["end_of_life"])
    network, data = entity("network")
    yield data
    layers: list[int] = []
    workloads: list[int] = []
    ns = 0
    for k in range(layer_count):
        (layer, data), (workload, more) = entity("layer"), entity("workload")
        yield (data + more + label(1 << 62 | k, f"layer{k}") + link(3, layer, 1 << 62 | k, LABEL["name"])
               + link(0, network, layer, LABEL["child"]) + link(0, layer, workload, LABEL["child"]))
        layers.append(layer)
        workloads.append(workload)
    yield from (link(0, a, b, LABEL["connection"]) for a, b in itertools.pairwise(layers))
    for _ in range(inferences):
        (inference, data), (workloads[0], more) = entity("inference"), entity("workload")
        yield (data + more + link(0, layers[0], workloads[0], LABEL["child"])
               + link(0, network, inference, LABEL["execution_of"]) + event(inference, ns, START))
        for k, workload in enumerate(workloads):
            run, data = entity("workload_execution")
            yield (data + link(0, inference, run, LABEL["child"])
                   + link(0, workload, run, LABEL["execution_of"])
                   + event(run, ns + 1, START) + event(run, ns + 1 + 1000 * (k + 1), END))
            ns += 1000 * (k + 1) + 2
        yield event(inference, ns, END)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("layers", type=int)
    parser.add_argument("inferences", type=int)
    args = parser.parse_args()
    sys.stdout.buffer.write(struct.pack("<II4s9I", 0, 40, b"4TIE", 0, 4096, 7, *[40] * 6))
    source = messages(args.layers, args.inferences)
    while body := b"".join(itertools.islice(source, 14)):
        sys.stdout.buffer.write(struct.pack("<II", 0x04010000, len(body)) + body)


if __name__ == "__main__":
    main()
