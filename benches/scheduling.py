"""The scheduler and explicit messages: threads, one core, light loads, and fixed worker counts."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from sampling import (
    CLEAVE,
    PLAIN,
    PROGRAMS,
    BenchmarkError,
    Pair,
    Row,
    Session,
    Target,
    Worker,
    compare,
    interleave,
    started,
    times,
)

# Long enough that 64 threads each need several time slices.
CALLS_OF_ALL_THREADS = 3_000_000
FIXED_COUNTS = (0, 1, 2, 3)


def threads(count: int, session: Session) -> list[Pair]:
    with started(session.build(CLEAVE, "threads", "-pthread")) as worker:
        return interleave(
            session.pairs // 4 + 1,
            lambda: worker.sample(str(count), CALLS_OF_ALL_THREADS)[0],
            lambda: worker.sample("1", CALLS_OF_ALL_THREADS // 4)[0],
        )


@contextmanager
def one_core() -> Iterator[None]:
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def pinned(session: Session) -> list[Pair]:
    ours, bare = session.build(CLEAVE, "calls"), session.build(PLAIN, "futex_ping_pong")
    with one_core(), started(ours) as enclave, started(bare) as futex:
        return compare(session.pairs, (enclave, "reply"), (futex, "reply"), same_work=False)


def trickle(session: Session) -> list[Pair]:
    with started(session.build(CLEAVE, "trickle")) as worker:
        worker.sample("call", 10)

        def one_second() -> float:
            used, start = worker.processor_nanoseconds(), time.perf_counter_ns()
            worker.sample("call", 333)
            elapsed = time.perf_counter_ns() - start
            return 100 * (worker.processor_nanoseconds() - used) / elapsed

        return [(one_second(), 0) for _ in range(7)]


def against_fixed_counts(stages: dict[str, int], stage: str, session: Session) -> list[Pair]:
    """Each program goes through all the stages in turn. The baseline is the count with the best
    median at this stage, and the others are stopped meanwhile, since they may be spinning."""
    program = session.build(CLEAVE, "relayed", "--whole", f"--settings={PROGRAMS}/relayed.toml")
    settings = [{"CLEAVE_FIXED_WORKERS": str(count)} for count in ("", *FIXED_COUNTS)]

    def sample(worker: Worker) -> tuple[float, int]:
        worker.signal(signal.SIGCONT)
        results = {name: worker.sample(name.split()[0], n) for name, n in stages.items()}
        worker.signal(signal.SIGSTOP)
        return results[stage]

    with ExitStack() as stack:
        workers = []
        for environment in settings:
            workers.append(stack.enter_context(started(program, environment)))
            workers[-1].sample("store", 1)
            stack.callback(workers[-1].signal, signal.SIGCONT)
            sample(workers[-1])
        rounds = []
        for turn in range(session.pairs // 4 + 1):
            order = [(turn + step) % len(workers) for step in range(len(workers))]
            results = {index: sample(workers[index]) for index in order}
            if len({checksum for _, checksum in results.values()}) > 1:
                raise BenchmarkError(f"the worker counts disagree on the result of '{stage}'")
            rounds.append([results[index][0] for index in range(len(workers))])
    best = min(range(1, len(settings)), key=lambda index: median(row[index] for row in rounds))
    return [(row[0], row[best]) for row in rounds]


def with_messages(session: Session) -> Path:
    objects = [session.build(CLEAVE, "echo", f"--enclave={name}") for name in ("first", "second")]
    return session.build(CLEAVE, "messages", *map(str, objects))


def between_enclaves(name: str, session: Session) -> list[Pair]:
    program = with_messages(session) if name == "messages" else session.build(CLEAVE, name)
    with started(program) as worker:
        return compare(session.pairs, (worker, "enclave"), (worker, "host"))


def message(session: Session) -> list[Pair]:
    with started(with_messages(session)) as ours, started(session.build(CLEAVE, "calls")) as call:
        return compare(session.pairs, (ours, "host"), (call, "reply"), same_work=False)


def argument(name: str, session: Session) -> list[Pair]:
    program = with_messages(session) if name == "messages" else session.build(CLEAVE, name)
    with started(program) as ours, started(session.build(PLAIN, "two_copies")) as copies:
        return compare(session.pairs, (ours, "buffer"), (copies, "buffer"))


# The case and its count. The pause between calls falls to nothing, and then grows again.
LOAD = {
    "load-500 low": 100,
    "load-20 rising": 600,
    "load-0 holding": 20_000,
    "load-20 falling": 600,
    "load-500 low again": 100,
}
BEST_FIXED = "best fixed count"

ROWS = [
    *(
        Row(
            f"threads-{n}",
            f"Call and reply, {n} threads",
            "1 thread",
            times(2),
            partial(threads, n),
        )
        for n in (4, 8, 64)
    ),
    Row("one-core", "Call and reply, on one core", "futex round trip", times(1.3), pinned),
    Row("trickle", "One call every 3 ms", None, Target("3%", lambda _: 3), trickle, "%"),
    *(
        Row(
            f"load-{index}",
            f"Relayed reads and writes: {stage.split(maxsplit=1)[1]}",
            BEST_FIXED,
            times(1.1),
            partial(against_fixed_counts, LOAD, stage),
        )
        for index, stage in enumerate(LOAD, 1)
    ),
    *(
        Row(
            f"file-{case}",
            title,
            BEST_FIXED,
            times(1.1),
            partial(against_fixed_counts, {case: n}, case),
        )
        for case, title, n in (
            ("store", "Store in a file", 4000),
            ("cipher", "File encryption", 4000),
        )
    ),
    Row("message", "Explicit message and reply", "call and reply", None, message),
    *(
        Row(f"{row}-{name}", f"{title}, {form}", baseline, target, partial(measure, name))
        for row, title, baseline, target, measure, slices in (
            ("peer", "Enclave to enclave", "host to enclave", times(2), between_enclaves, "links"),
            ("large", "32 KiB argument", "two copies", times(1.3), argument, "argument"),
        )
        for name, form in ((slices, "with colors"), ("messages", "as messages"))
    ),
]
