"""Builds the benchmark programs, and takes samples of them in interleaved pairs."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

ROOT = Path(__file__).resolve().parent.parent
PROGRAMS = ROOT / "benches/programs"
PLAIN = ("clang-22", f"-I{ROOT}/sysroot/include")
CLEAVE = ("cleave", "cc")
# Short, so that both samples of a pair see the cores at the same distance.
SAMPLE_NANOSECONDS = 20e6

SCHEDSTAT = "task/*/schedstat"

# Cleave's figure, and its baseline's.
Pair = tuple[float, float]


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True)
class Session:
    folder: Path
    pairs: int

    def build(self, compiler: tuple[str, ...], name: str, *flags: str) -> Path:
        program = self.folder / "-".join((compiler[0], name, *(Path(flag).name for flag in flags)))
        if not program.exists():
            compile_c(compiler, PROGRAMS / f"{name}.c", program, "-D_GNU_SOURCE", "-lm", *flags)
        return program


@dataclass(frozen=True)
class Target:
    text: str
    # The most that Cleave's figure may be, given the baseline's.
    limit: Callable[[float], float]


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    baseline: str | None
    target: Target | None
    measure: Callable[[Session], list[Pair]]
    # Lower is better in every unit.
    unit: str = "ns"


def times(factor: float) -> Target:
    return Target(f"at most {factor:g}", lambda baseline: factor * baseline)


def compile_c(compiler: tuple[str, ...], source: Path, program: Path, *flags: str) -> None:
    command: list[str | Path] = [*compiler, "-O2", source, "-o", program, *flags]
    if subprocess.run(command, check=False).returncode:
        raise BenchmarkError(f"{compiler[0]} could not build {source}")


def interleave(pairs: int, ours: Callable[[], float], theirs: Callable[[], float]) -> list[Pair]:
    """Each goes first in every other pair, so that neither always finds the other's caches."""
    samples = []
    for turn in range(pairs):
        if turn % 2:
            baseline = theirs()
            samples.append((ours(), baseline))
        else:
            samples.append((ours(), theirs()))
    return samples


def nanoseconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter_ns()
    action()
    return time.perf_counter_ns() - start


class Sampler(Protocol):
    def sample(self, case: str, count: int, warm_up: int = 0) -> tuple[float, int]: ...


@dataclass(frozen=True)
class Worker:
    """A running program that answers each line of its input with one of output."""

    process: subprocess.Popen[str]

    def ask(self, text: str) -> str:
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), text.encode())
        answer = self.process.stdout.readline()
        if not answer:
            raise BenchmarkError(f"{self.process.args!r} ended with status {self.process.wait()}")
        return answer

    def sample(self, case: str, count: int, warm_up: int = 0) -> tuple[float, int]:
        """The nanoseconds of one operation, and a checksum. programs/worker.h is the other end."""
        nanoseconds, checksum = self.ask(f"{case} {warm_up} {count}\n").split()
        return float(nanoseconds), int(checksum)

    def family(self) -> list[int]:
        """The program's process, and those of its enclaves."""
        family = [self.process.pid]
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (folder / "cmdline").read_bytes() == b"cleave-enclave\0%d\0" % self.process.pid:
                    family.append(int(folder.name))
        if len(family) == 1:
            raise BenchmarkError(f"no enclave process of {self.process.args!r} is in /proc")
        return family

    def processor_nanoseconds(self) -> int:
        """What they have used, in all their threads."""
        files = [file for pid in self.family() for file in Path(f"/proc/{pid}").glob(SCHEDSTAT)]
        if not files:
            raise BenchmarkError(f"this kernel has no /proc/PID/{SCHEDSTAT}")
        return sum(int(file.read_text().split()[0]) for file in files)

    def signal(self, number: int) -> None:
        for process in self.family():
            os.kill(process, number)


@contextmanager
def started(
    program: Path,
    variables: dict[str, str] | None = None,
    cwd: Path | None = None,
    arguments: Sequence[str] = (),
) -> Iterator[Worker]:
    pipe, environment = subprocess.PIPE, os.environ | (variables or {})
    with subprocess.Popen(
        [program, *arguments],
        stdin=pipe,
        stdout=pipe,
        text=True,
        env=environment,
        cwd=cwd or program.parent,
    ) as process:
        try:
            yield Worker(process)
        except BaseException:
            process.kill()
            raise


def compare(
    pairs: int, ours: tuple[Sampler, str], theirs: tuple[Sampler, str], *, same_work: bool = True
) -> list[Pair]:
    """Times a case of each worker. With the same work, they get equal counts and must agree."""
    sides = (ours, theirs)
    checksums: tuple[list[int], list[int]] = ([], [])

    def sample(side: int, count: int) -> float:
        worker, case = sides[side]
        # The warm-up wakes the other process, and gives the scheduler time to place it.
        nanoseconds, checksum = worker.sample(case, count, warm_up=count // 4 + 1)
        checksums[side].append(checksum)
        return nanoseconds

    counts = [1, 1]
    for _ in range(5):
        fitting = [SAMPLE_NANOSECONDS / sample(side, counts[side]) for side in (0, 1)]
        counts = [max(1, int(min(fitting) if same_work else count)) for count in fitting]
    samples = interleave(pairs, lambda: sample(0, counts[0]), lambda: sample(1, counts[1]))
    if same_work and checksums[0] != checksums[1]:
        raise BenchmarkError(f"the two programs disagree on the result of '{ours[1]}'")
    return samples
