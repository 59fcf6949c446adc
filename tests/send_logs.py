"""Sends files to a listener on this machine as a program's workers would: all at once, in pieces.

A file named for a worker is preceded by the line that says so. With --hold FILE the connections
stay open until FILE exists, and then the last bytes of each are sent.
"""
import argparse
import re
import socket
import time
from pathlib import Path

HELD_BYTES = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", type=int)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--piece", type=int, default=1 << 16)
    parser.add_argument("--hold", type=Path)
    args = parser.parse_args()
    streams = []
    for file in args.files:
        worker = re.search(r"worker-(\d+)", file.name)
        greeting = f"worker {worker[1]}\n".encode() if worker else b""
        connection = socket.create_connection(("127.0.0.1", args.port), timeout=30)
        streams.append((connection, greeting + file.read_bytes()))
    for start in range(0, max(len(data) for _, data in streams), args.piece):
        for connection, data in streams:
            connection.sendall(data[start:max(0, min(start + args.piece, len(data) - HELD_BYTES))])
    deadline = time.monotonic() + 30
    while args.hold and not args.hold.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    for connection, data in streams:
        for byte in data[-HELD_BYTES:]:
            connection.sendall(bytes([byte]))
            time.sleep(0.01 if args.hold else 0)  # a closed peer shows only on a later write
        connection.close()


if __name__ == "__main__":
    main()
