"""What is measured, against which baseline, and for which target."""

import json
import os
import subprocess
import time
from functools import partial
from pathlib import Path

from sampling import (
    CLEAVE,
    PLAIN,
    ROOT,
    BenchmarkError,
    Pair,
    Row,
    Session,
    Target,
    compare,
    compile_c,
    interleave,
    nanoseconds_of,
    started,
    times,
)

MAP_ENTRIES = 100_000
KIB = 1024
MILLISECOND, SECOND = 1e6, 1e9


def require_traffic(program: Path, case: str, counter: str) -> None:
    """Checks that each call adds to a counter of CLEAVE_STATS, so that none is optimised away."""
    stats, count = program.with_name("stats.json"), 1000
    environment = os.environ | {"CLEAVE_STATS": str(stats)}
    subprocess.check_output([program], input=f"{case} 0 {count}\n", env=environment, text=True)
    if (counted := json.loads(stats.read_text())[counter]) < count:
        raise BenchmarkError(f"{count} calls made only {counted} {counter}")


def calls(case: str, session: Session) -> list[Pair]:
    ours, bare = session.build(CLEAVE, "calls"), session.build(PLAIN, "ping_pong")
    if counter := {"reply": "waits", "flushed": "messages"}.get(case):
        require_traffic(ours, case, counter)
    with started(ours) as enclave, started(bare) as ping_pong:
        return compare(session.pairs, (enclave, case), (ping_pong, "reply"), same_work=False)


def gets(value_bytes: int, session: Session) -> list[Pair]:
    size = f"-DVALUE_BYTES={value_bytes}"
    ours, theirs = session.build(CLEAVE, "map", size), session.build(PLAIN, "map_by_hand", size)
    with started(ours) as enclave, started(theirs) as by_hand:
        enclave.sample("fill", MAP_ENTRIES)
        return compare(session.pairs, (enclave, "get"), (by_hand, "get"))


def puts(value_bytes: int, session: Session) -> list[Pair]:
    size = f"-DVALUE_BYTES={value_bytes}"
    ours, theirs = session.build(CLEAVE, "map", size), session.build(PLAIN, "map", size)
    with started(ours) as enclave, started(theirs) as plain:
        for worker in (enclave, plain):
            worker.sample("fill", MAP_ENTRIES)
        samples = compare(session.pairs, (enclave, "put"), (plain, "put"))
        if enclave.sample("get", MAP_ENTRIES)[1] != plain.sample("get", MAP_ENTRIES)[1]:
            raise BenchmarkError("the two maps differ after the same puts")
        return samples


def fills(session: Session) -> list[Pair]:
    def fill(compiler: tuple[str, ...]) -> float:
        with started(session.build(compiler, "map", f"-DVALUE_BYTES={KIB}")) as worker:
            return worker.sample("fill", MAP_ENTRIES)[0]

    return interleave(session.pairs, partial(fill, CLEAVE), partial(fill, PLAIN))


def buffers(size: int, session: Session) -> list[Pair]:
    with started(session.build(CLEAVE, "buffers", f"-DBYTES={size}")) as worker:
        return compare(session.pairs, (worker, "unaligned"), (worker, "aligned"))


def compute(kernel: str, session: Session) -> list[Pair]:
    ours, theirs = session.build(CLEAVE, "compute"), session.build(PLAIN, "compute")
    with started(ours) as enclave, started(theirs) as plain:
        return compare(session.pairs, (enclave, kernel), (plain, kernel))


def start_up(session: Session) -> list[Pair]:
    def run(program: Path) -> None:
        if os.waitpid(os.posix_spawn(program, [str(program)], os.environ), 0)[1]:
            raise BenchmarkError(f"{program} failed")

    def sample(program: Path) -> float:
        # The last run's enclave ends after its host, and must not slow this one.
        time.sleep(0.005)
        return nanoseconds_of(partial(run, program))

    ours, theirs = session.build(CLEAVE, "smallest"), session.build(PLAIN, "smallest")
    return interleave(3 * session.pairs, partial(sample, ours), partial(sample, theirs))


def image_size(session: Session) -> list[Pair]:
    report = subprocess.check_output(
        ["cleave", "report", "--json", session.build(CLEAVE, "smallest")]
    )
    return [(json.loads(report)["enclaves"][0]["code_bytes"], 0)]


def idle(session: Session) -> list[Pair]:
    """Each second begins with a call, so the spin that follows one is counted."""
    with started(session.build(CLEAVE, "idle")) as worker:
        worker.ask("")

        def one_second() -> float:
            used, start = worker.processor_nanoseconds(), time.perf_counter_ns()
            worker.ask("x")
            time.sleep(1)
            elapsed = time.perf_counter_ns() - start
            return 100 * (worker.processor_nanoseconds() - used) / elapsed

        return [(one_second(), 0) for _ in range(3)]


def building(session: Session) -> list[Pair]:
    def sample(compiler: tuple[str, ...]) -> float:
        source = ROOT / "tests/conformance/run/hash_map.c"
        return nanoseconds_of(partial(compile_c, compiler, source, session.folder / "hash_map"))

    return interleave(session.pairs // 4 + 1, partial(sample, CLEAVE), partial(sample, PLAIN))


A_THIRD = Target("at most 0.33", lambda baseline: baseline / 3)
PUT_RATE = Target("at most 1.43", lambda baseline: baseline / 0.7)
BUFFER_SIZES = {"64 B": 64, "1 KiB": KIB, "64 KiB": 64 * KIB, "4 MiB": 4 * KIB * KIB}
KERNELS = {
    "mix": "integer mixing",
    "matrix": "matrix product",
    "scatter": "random access to 64 MiB",
    "tree": "tree with `malloc` and `free`",
    "sort": "`qsort`",
    "strings": "string functions",
    "maths": "`sin`, `exp` and `log`",
}

ROWS = [
    Row(
        "call",
        "Call and reply",
        "ping-pong",
        Target("at most 1.5, plus 50 ns", lambda baseline: 1.5 * baseline + 50),
        partial(calls, "reply"),
    ),
    Row("send-batched", "Call with no reply", "ping-pong", A_THIRD, partial(calls, "batched")),
    Row("send-flushed", "The same, each flushed", "ping-pong", A_THIRD, partial(calls, "flushed")),
    Row("get-1024", "Map get, 1 KiB", "by hand", times(1.3), partial(gets, KIB)),
    Row("get-64", "Map get, 64 B", "by hand", None, partial(gets, 64)),
    Row("put-1024", "Map put, 1 KiB", "plain", PUT_RATE, partial(puts, KIB)),
    Row("put-new", "Map put, 1 KiB, new keys", "plain", PUT_RATE, fills),
    Row("put-64", "Map put, 64 B", "plain", None, partial(puts, 64)),
    *(
        Row(
            f"unaligned-{size}", f"Unaligned, {text}", "aligned", times(1.1), partial(buffers, size)
        )
        for text, size in BUFFER_SIZES.items()
    ),
    *(
        Row(f"compute-{kernel}", f"Compute: {text}", "plain", times(1.03), partial(compute, kernel))
        for kernel, text in KERNELS.items()
    ),
    Row(
        "start-up",
        "Start, one call and exit",
        "plain",
        Target("at most 3 ms more", lambda baseline: baseline + 3 * MILLISECOND),
        start_up,
    ),
    Row("image", "Smallest image", None, Target("56,000 B", lambda _: 56_000), image_size, "B"),
    Row("idle", "Idle", None, Target("0.5%", lambda _: 0.5), idle, "%"),
    Row("build", "Building `hash_map.c`", "plain", Target("1 s", lambda _: SECOND), building),
]
