"""Runs a command with a pseudo-terminal as its output, and copies what it draws to a file.

SIGINT is typed into the terminal as Ctrl-C. Standard error stays as it is.
"""
import argparse
import contextlib
import os
import pty
import signal
import sys
import termios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("columns", type=int)
    parser.add_argument("file")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    errors = os.dup(2)
    child, terminal = pty.fork()
    if not child:
        os.dup2(errors, 2)
        termios.tcsetwinsize(1, (args.rows, args.columns))
        os.execvp(args.command[0], args.command)
    signal.signal(signal.SIGINT, lambda *_: os.write(terminal, b"\3"))
    with open(args.file, "wb", buffering=0) as screen, contextlib.suppress(OSError):
        while drawn := os.read(terminal, 1 << 16):
            screen.write(drawn)
    sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


if __name__ == "__main__":
    main()
