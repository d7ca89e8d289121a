"""Java: crossings timed by JMH, and libraries in an enclave beside their native executables."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from java_programs import GRAPHCHI, MICRO, PALDB, Program, native_executable, packaged
from sampling import (
    CLEAVE,
    SAMPLE_NANOSECONDS,
    BenchmarkError,
    Pair,
    Row,
    Session,
    Worker,
    compare,
    interleave,
    nanoseconds_of,
    started,
    times,
)
from storage import take_turns

WARM_UP_SECONDS = 3
# Or the first touch of each page of a growing heap would be counted as the cost of allocating.
SETTLED_HEAP = ("-Xms512m", "-XX:+AlwaysPreTouch")
# JMH uses sun.misc.Unsafe, of which the JVM would warn.
ALLOW_UNSAFE = "--sun-misc-unsafe-memory-access=allow"
PALDB_KEYS = 200_000
PAGERANK_ITERATIONS = 4
# Enough to fill the heap several times, so that every sample has its share of collections.
COLLECT_ROUNDS = 50_000
CREATED = 1_000_000


@contextmanager
def running(command: list[str], session: Session) -> Iterator[Worker]:
    with (
        TemporaryDirectory(dir=session.folder) as folder,
        started(Path(command[0]), cwd=Path(folder), arguments=command[1:]) as worker,
    ):
        yield worker


def settled(command: list[str]) -> list[str]:
    java, *arguments = command
    return [java, *SETTLED_HEAP, ALLOW_UNSAFE, *arguments]


@contextmanager
def partitioned(program: Program, session: Session) -> Iterator[Worker]:
    with running(settled(packaged(program).partitioned), session) as worker:
        yield worker
        # This fails if the jar had no enclave, which would make any target easy.
        worker.family()


@contextmanager
def beside_native(program: Program, session: Session) -> Iterator[tuple[Worker, Worker]]:
    executable = native_executable(program)
    with partitioned(program, session) as ours, running([str(executable)], session) as theirs:
        yield ours, theirs


def warmed_up(worker: Worker, case: str) -> tuple[Worker, str]:
    """Runs a case until the JVM has had time to compile it."""
    count, end = 1, time.monotonic() + WARM_UP_SECONDS
    while time.monotonic() < end:
        count = max(1, int(5 * SAMPLE_NANOSECONDS / worker.sample(case, count)[0]))
    return worker, case


def crossing(method: str, session: Session) -> list[Pair]:
    with partitioned(MICRO, session) as java, started(session.build(CLEAVE, "calls")) as c:
        ours = warmed_up(java, f"jmh-{method}")
        return compare(session.pairs, ours, (c, "reply"), same_work=False)


def creation(session: Session) -> list[Pair]:
    def sample(worker: Worker, case: str) -> float:
        return worker.sample(case, CREATED, warm_up=CREATED // 100)[0]

    with partitioned(MICRO, session) as java, started(session.build(CLEAVE, "calls")) as c:
        ours, theirs = partial(sample, *warmed_up(java, "jmh-create")), partial(sample, c, "reply")
        return interleave(session.pairs // 2 + 2, ours, theirs)


def records(session: Session) -> list[Pair]:
    baseline = settled(packaged(MICRO).plain)
    with partitioned(MICRO, session) as java, running(baseline, session) as plain:
        ours, theirs = warmed_up(java, "jmh-records"), warmed_up(plain, "jmh-serialized")
        return compare(session.pairs, ours, theirs, same_work=False)


def start_up(session: Session) -> list[Pair]:
    def run(command: list[str]) -> None:
        with running(command, session) as worker:
            if worker.sample("start", 1)[1] != 1:
                raise BenchmarkError(f"{command} gave a wrong answer")

    def sample(command: list[str]) -> float:
        # The last run's enclave ends after its host, and must not slow this one.
        time.sleep(0.02)
        return nanoseconds_of(partial(run, command))

    project = packaged(MICRO)
    ours, theirs = partial(sample, project.partitioned), partial(sample, project.plain)
    return interleave(session.pairs // 2 + 2, ours, theirs)


def paldb(case: str, session: Session) -> list[Pair]:
    with beside_native(PALDB, session) as (ours, theirs):
        for worker in (ours, theirs):
            worker.sample("host-write", PALDB_KEYS)
        samples = take_turns(session.pairs // 2 + 2, PALDB_KEYS, (ours, case), (theirs, case))
        if case == "write" and ours.sample("host-read", 1)[1] != theirs.sample("read", 1)[1]:
            raise BenchmarkError("the enclave's store does not hold what it was to write")
        return samples


def long_case(program: Program, case: str, count: int, session: Session) -> list[Pair]:
    with beside_native(program, session) as (ours, theirs):
        return take_turns(session.pairs // 4 + 3, count, (ours, case), (theirs, case))


def scimark(kernel: str, session: Session) -> list[Pair]:
    with beside_native(MICRO, session) as (ours, theirs):
        return compare(session.pairs, (ours, kernel), (theirs, kernel))


CROSSINGS = (
    ("call", "call", "call and reply", times(2)),
    ("callback", "callback", "call with one callback", None),
    ("string", "string", "call with a string of 64 B", None),
    ("bytes-1024", "kibibyte", "call with 1 KiB", None),
    ("bytes-1048576", "mebibyte", "call with 1 MiB", None),
)
KERNELS = {
    "fft": "FFT",
    "sor": "SOR",
    "monte-carlo": "Monte Carlo",
    "sparse": "sparse product",
    "lu": "LU",
}

ROWS = [
    *(
        Row(f"java-{name}", f"Java: {title}", "call in C", target, partial(crossing, method))
        for name, method, title, target in CROSSINGS
    ),
    Row("java-create", "Java: create and drop an object", "call in C", times(3), creation),
    Row("java-records", "Java: call with 1,000 records", "`ObjectOutputStream`", None, records),
    Row("java-start-up", "Java: start, one object and exit", "plain JVM", None, start_up),
    *(
        Row(f"java-paldb-{it}", f"PalDB: {it} a key", "native", times(1.3), partial(paldb, it))
        for it in ("read", "write")
    ),
    Row(
        "java-graphchi",
        "GraphChi: a PageRank iteration, 1M edges",
        "native",
        times(1.3),
        partial(long_case, GRAPHCHI, "rank", PAGERANK_ITERATIONS),
    ),
    *(
        Row(f"java-scimark-{it}", f"SciMark: {title}", "native", times(1.05), partial(scimark, it))
        for it, title in KERNELS.items()
    ),
    Row(
        "java-collect",
        "Java: allocate 508 nodes, with 1M live",
        "native",
        None,
        partial(long_case, MICRO, "collect", COLLECT_ROUNDS),
    ),
]
