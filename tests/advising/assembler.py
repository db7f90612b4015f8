"""A pretend assembler for the tests: assembler.py FOLDER READS [--found N] [--fate N] [-o FILE]

It finds the first N of the reference's transcripts, and logs each call in FOLDER.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

CRASH, HANG, GARBAGE, NO_FILE, FAIL = range(1, 6)


def transcript_lines(number, coverage=1):
    attributes = f'gene_id "g{number}"; transcript_id "t{number}"; cov "{coverage}";'
    starts = (1000 * number + 101, 1000 * number + 501)
    return "".join(f"chr1\tx\texon\t{start}\t{start + 149}\t.\t+\t.\t{attributes}\n" for start in starts)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("reads", type=Path)
    parser.add_argument("--found", type=int, default=1)
    parser.add_argument("--fate", type=int, default=0)
    parser.add_argument("-o", type=Path)
    args = parser.parse_args()
    assert args.reads.exists()
    with (args.folder / "calls").open("a") as calls:
        print(args.found, file=calls)
    if (args.folder / f"stop-at-{args.found}").exists():
        (args.folder / f"stop-at-{args.found}").unlink()
        os.kill(os.getppid(), signal.SIGTERM)
        time.sleep(100)
    if args.fate == CRASH:
        os.kill(os.getpid(), signal.SIGKILL)
    if args.fate == HANG:
        child = subprocess.Popen(["sleep", "100"])
        (args.folder / "child").write_text(str(child.pid))
        child.wait()
    text = "garbage\n" if args.fate == GARBAGE else "".join(map(transcript_lines, range(args.found)))
    if args.fate != NO_FILE:
        args.o.write_text(text) if args.o else print(text)
    if args.fate == FAIL:
        sys.exit("out of memory")


if __name__ == "__main__":
    main()
