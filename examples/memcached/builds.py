"""Builds memcached by its own configure and make, and runs it."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shared import install, make, run, unpack

HERE = Path(__file__).resolve().parent
COMPILERS = {
    "plain": "clang-22",
    "values": f"cleave cc --settings={HERE}/values.toml",
    "whole": f"cleave cc --whole --settings={HERE}/whole.toml",
}
START_SECONDS = 30


def configure(kind: str, folder: Path) -> Path:
    install("libevent-dev", "patch")
    source = unpack("memcached", folder)
    if kind == "values":
        run("patch", "-p1", "--input", HERE / "values.patch", cwd=source)
    options = ("--disable-extstore", "--disable-coverage", "--disable-docs")
    run("./configure", f"CC={COMPILERS[kind]}", *options, cwd=source)
    return source


def build(kind: str, folder: Path) -> Path:
    make("memcached", cwd=configure(kind, folder))
    return folder / "memcached"


@contextmanager
def serving(program: Path, *options: str) -> Iterator[tuple[int, int]]:
    """Yields the process id and the port of a server on this machine."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    user = ["-u", "root"] if os.geteuid() == 0 else []
    command = [str(program), "-l", "127.0.0.1", "-p", str(port), *user, *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise ChildProcessError(f"{program} did not start")
                time.sleep(0.05)
            yield server.pid, port
        finally:
            server.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def fill(port: int, count: int, size: int) -> None:
    """Stores that many values of that size."""
    with socket.create_connection(("127.0.0.1", port)) as server, server.makefile("rwb") as stream:
        for key in range(count):
            stream.write(b"set %032d 0 0 %d noreply\r\n%s\r\n" % (key, size, b"v" * size))
        stream.write(b"stats\r\n")
        stream.flush()
        if b"STAT curr_items %d\r\n" % count not in iter(stream.readline, b"END\r\n"):
            raise ChildProcessError("the server has not kept every value")
