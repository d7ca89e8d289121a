"""Drives programs/mock_host.c: a host that sends what it likes, and reads and writes the rings."""

import os
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from runtime_support import PROGRAMS, compile_natively, helpers_of, started, status_of, within

from support import Word, report, run, succeed

WRAPPED = [f"-Wl,--wrap=cleave_host_{name}" for name in ("enter", "steer", "send")]

# The site of the token with which an entry begins. Reports do not list it.
ENTRY_SITE = 1


class Step(NamedTuple):
    command: str
    enclave: int = 0
    site: int = 0
    value: int = 0


Script = list[Step]


def mock_flags(folder: Path) -> list[Word]:
    return [
        compile_natively(PROGRAMS / "mock_host.c", folder / "mock_host.o", "-c", "-fPIE"),
        *WRAPPED,
    ]


def record(program: Path, *arguments: str, stdin: str = "") -> Script:
    """What an honest host sends."""
    log = succeed(run(program, *arguments, stdin=stdin, env={"MOCK": "record"})).stderr
    return [Step(command, *map(int, rest)) for command, *rest in map(str.split, log.splitlines())]


def deviations(honest: Script, enclaves: int = 1) -> Iterator[Script]:
    """Each way to drop, repeat, reorder, alter or forge messages, or to start entries, once."""
    sites = range(max(step.site for step in honest) + 3)
    entries = range(max(step.value for step in honest if step.command == "enter") + 3)
    for at, step in list(enumerate(honest))[1:]:
        before, after = honest[:at], honest[at:]
        for end in range(at + 1, min(at + 5, len(honest)) + 1):
            yield before + honest[end:]
            yield honest[:end] + after
            yield before + honest[at + 1 : end + 1] + [step] + honest[end + 1 :]
        for value in (step.value ^ 1, step.value + 2, 2**64 - 1):
            yield [*before, step._replace(value=value), *after[1:]]
        yield [*before, step._replace(command="bytes", value=8), *after[1:]]
        for enclave in range(enclaves):
            for site in sites:
                yield [*before, Step("send", enclave, site, 1), *after]
    for at in range(1, len(honest) + 1):
        for entry in entries:
            start = Step("enter", value=entry)
            yield [*honest[:at], start, *honest[1:]]
            yield [*honest[:at], Step("leave"), start, *honest[1:]]
            yield [*honest[:at], Step("leave"), start, *honest[at:]]


@dataclass(frozen=True)
class Ending:
    status: int
    message: str
    channel: bytes


def assert_orderly(ending: Ending) -> None:
    """A hostile host may stop an enclave or starve it, but never crash it."""
    assert ending.status in (0, -signal.SIGALRM, -signal.SIGABRT), ending.message
    if ending.status == -signal.SIGABRT:
        assert "stopped because" in ending.message


@dataclass(frozen=True)
class Session:
    process: Any

    def play(self, *script: Step) -> None:
        """Returns once the steps have been taken."""
        self._write(*script, Step("echo"))
        assert self.process.stdout.readline() == "echo\n"

    def finish(self, *script: Step) -> Ending:
        self._write(*script)
        with suppress(BrokenPipeError):
            self.process.stdin.close()
        status = int(self.process.stdout.readline())
        channel = b"".join(self.read(region) for region in self.regions())
        self.process.kill()
        return Ending(status, self.process.stderr.read(), channel)

    def regions(self) -> list[range]:
        """The hubs, lane 0 and lane 1. The first page is also mapped alone."""
        maps = Path(f"/proc/{self.process.pid}/maps").read_text()
        found = re.findall(r"^(\w+)-(\w+) \S+ (\w+) .*cleave-channel", maps, re.MULTILINE)
        spans = sorted(
            (int(at, 16), int(end, 16) - int(start, 16), start) for start, end, at in found
        )
        return [range(int(start, 16), int(start, 16) + size) for _, size, start in spans[1:]]

    def read(self, region: range) -> bytes:
        with Path(f"/proc/{self.process.pid}/mem").open("rb", buffering=0) as memory:
            return os.pread(memory.fileno(), len(region), region.start)

    def write(self, address: int, data: bytes) -> None:
        with Path(f"/proc/{self.process.pid}/mem").open("r+b", buffering=0) as memory:
            os.pwrite(memory.fileno(), data, address)

    def words(self, region: range) -> dict[int, int]:
        """The words that are not zero, by address."""
        words = memoryview(self.read(region)).cast("Q")
        return {region.start + 8 * index: word for index, word in enumerate(words) if word}

    @contextmanager
    def holding(self, color: str) -> Iterator[None]:
        """Keeps an enclave from running, as a host that controls the scheduler can."""
        enclave = helpers_of(self.process.pid)[f"cleave:{color}"]
        os.kill(enclave, signal.SIGSTOP)
        try:
            assert within(10, lambda: status_of(enclave)["State"].startswith("T"))
            yield
        finally:
            os.kill(enclave, signal.SIGCONT)

    def _write(self, *script: Step) -> None:
        with suppress(BrokenPipeError):
            self.process.stdin.write("".join(" ".join(map(str, step)) + "\n" for step in script))
            self.process.stdin.flush()


@contextmanager
def session(program: Path) -> Iterator[Session]:
    with started(program, env={"MOCK": "replay", "CLEAVE_BACKEND": "process"}) as process:
        assert process.stdout.readline() == "started\n"
        yield Session(process)


def replay(program: Path, script: Script) -> Ending:
    with session(program) as mock:
        return mock.finish(*script)


def every_dialogue(program: Path, values: tuple[int, ...], longest: int) -> Iterator[Ending]:
    """Plays every script of up to `longest` messages that a program's one enclave accepts, and
    each of them followed by every message that it refuses.

    Both directions are tried at every branch, and each of `values` at every input. So no honest
    run limits the search, and any number of deviations can combine.
    """
    (enclave,) = report(program)["enclaves"]
    (main,) = enclave["entries"]
    choices = {"direction": (0, 1), "token": (0,), "value": values}
    sites = {ENTRY_SITE: "token"} | {input["site"]: input["kind"] for input in enclave["inputs"]}
    messages = [Step("send", 0, site, value) for site in sites for value in choices[sites[site]]]
    scripts = [[Step("enter", value=main["id"])]]
    while scripts:
        accepted = scripts.pop()
        for message in messages:
            ending = replay(program, [*accepted, message])
            assert_orderly(ending)
            yield ending
            if ending.status == 0 and len(accepted) < longest:
                scripts.append([*accepted, message])
