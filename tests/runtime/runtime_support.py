"""Running the programs in programs/, and finding the processes behind them."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from support import Word, run, succeed

PROGRAMS = Path(__file__).resolve().parent / "programs"
FLAGS = ("-O2", "-std=gnu23", "-w")
NOBODY = 65534
CANNOT_RUN = 125
ONE_CORE = ("taskset", "--cpu-list", str(min(os.sched_getaffinity(0))))


def compile_natively(source: Path, output: Path, *flags: Word) -> Path:
    succeed(run("clang-22", *FLAGS, source, "-o", output, *flags))
    return output


@contextmanager
def started(*command: Word, **options: Any) -> Iterator[Any]:
    """Starts a program with pipes for its three streams, and kills it afterwards."""
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()
            with suppress(BrokenPipeError):
                assert process.stdin
                process.stdin.close()


@contextmanager
def unprivileged(program: Path, *arguments: str) -> Iterator[Any]:
    """Like `started`, but never as root. The user may be unable to reach the program's folder."""
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    program.chmod(0o755)
    with program.open("rb") as file:
        path = f"/proc/self/fd/{file.fileno()}"
        with started(path, *arguments, pass_fds=[file.fileno()], **user) as process:
            yield process


def next_answer(host: Any) -> str:
    """Gives a server a line of input, and returns its next line of output."""
    host.stdin.write("\n")
    host.stdin.flush()
    return str(host.stdout.readline())


def helpers_of(host: int) -> dict[str, int]:
    """The live monitor and enclaves of a host, by process name."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (folder / "cmdline").read_bytes() == b"cleave-enclave\0%d\0" % host:
                found[(folder / "comm").read_text().strip()] = int(folder.name)
    return found


def status_of(process: int) -> dict[str, str]:
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def within(seconds: float, condition: Callable[[], object]) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return bool(condition())
        time.sleep(0.002)
    return True
