"""The sealed store: files, mirrors, the heap, and SQLite."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sampling import (
    CLEAVE,
    PLAIN,
    PROGRAMS,
    ROOT,
    BenchmarkError,
    Pair,
    Row,
    Session,
    Target,
    Worker,
    interleave,
    nanoseconds_of,
    started,
)

sys.path += [str(ROOT / "examples" / folder) for folder in ("", "sqlite", "whole")]

import tpcc_builds

import shared

MIB = 1 << 20
BLOCK = 4096
USUAL = 64 * MIB
WHOLE = ("--whole", f"--settings={PROGRAMS}/stored.toml")
TRANSACTIONS = 200
TMPFS = Path("/dev/shm")


def rate(fraction: float) -> Target:
    return Target(f"at most {1 / fraction:.2f}", lambda baseline: baseline / fraction)


@contextmanager
def in_new_folder(program: Path, parent: Path, arguments: Sequence[str] = ()) -> Iterator[Worker]:
    """Its files, its store and its witness are all there."""
    with (
        TemporaryDirectory(dir=parent) as folder,
        started(program, {"XDG_DATA_HOME": folder}, Path(folder), arguments) as worker,
    ):
        yield worker


def take_turns(pairs: int, count: int, *sides: tuple[Worker, str]) -> list[Pair]:
    checksums: tuple[list[int], list[int]] = ([], [])

    def sample(side: int) -> float:
        worker, case = sides[side]
        nanoseconds, checksum = worker.sample(case, count)
        checksums[side].append(checksum)
        return nanoseconds

    # The first pairs let both files reach their sizes.
    samples = interleave(pairs + 2, partial(sample, 0), partial(sample, 1))[2:]
    if checksums[0] != checksums[1]:
        raise BenchmarkError(f"the two programs disagree on the result of '{sides[0][1]}'")
    return samples


def pairs_for(size: int, session: Session) -> int:
    return session.pairs // (2 if size <= USUAL else 8) + 2


@contextmanager
def both_files(size: int, session: Session) -> Iterator[tuple[Worker, Worker]]:
    ours = session.build(CLEAVE, "files", f"-DBYTES={size}", *WHOLE)
    theirs = session.build(PLAIN, "files", f"-DBYTES={size}")
    with (
        in_new_folder(ours, session.folder) as sealed,
        in_new_folder(theirs, session.folder) as plain,
    ):
        for worker in (sealed, plain):
            worker.sample("sequential-write", size // BLOCK)
        yield sealed, plain


def files(case: str, size: int, session: Session) -> list[Pair]:
    """Each sample has as many operations as the file has blocks."""
    with both_files(size, session) as (sealed, plain):
        return take_turns(pairs_for(size, session), size // BLOCK, (sealed, case), (plain, case))


def small_files(case: str, count: int, session: Session) -> list[Pair]:
    ours, theirs = session.build(CLEAVE, "small_files", *WHOLE), session.build(PLAIN, "small_files")
    with (
        in_new_folder(ours, session.folder) as sealed,
        in_new_folder(theirs, session.folder) as plain,
    ):
        return take_turns(pairs_for(0, session), count, (sealed, case), (plain, case))


def start_up(session: Session) -> list[Pair]:
    def sample(program: Path) -> float:
        run = partial(subprocess.run, [program], input=b"append 0 1", stdout=subprocess.DEVNULL)
        variables = {"XDG_DATA_HOME": str(session.folder)}
        time.sleep(0.02)
        return nanoseconds_of(partial(run, cwd=session.folder, env=variables, check=True))

    ours, theirs = session.build(CLEAVE, "small_files", *WHOLE), session.build(PLAIN, "small_files")
    return interleave(session.pairs, partial(sample, ours), partial(sample, theirs))


def memory(size: int, session: Session) -> list[Pair]:
    """The enclave's own pages, without those of the kernel's page cache that it maps."""
    with both_files(size, session) as (sealed, _):
        for case in ("random-write", "random-read"):
            sealed.sample(case, size // BLOCK)
        statuses = [Path(f"/proc/{pid}/status").read_text() for pid in sealed.family()[1:]]
        return [(sum(int(re.findall(r"RssAnon:\s*(\d+)", it)[0]) for it in statuses) * 1024, 0)]


def mirrors(case: str, baseline: str, size: int, on_disk: bool, session: Session) -> list[Pair]:
    shared.install("libssl-dev")
    parent, define = session.folder if on_disk else TMPFS, f"-DBYTES={size}"
    ours = session.build(CLEAVE, "mirror", define, *WHOLE)
    theirs = session.build(PLAIN, "checkpoint", define, "-lcrypto")
    with in_new_folder(ours, parent) as mirror, in_new_folder(theirs, parent) as checkpoint:
        for worker in (mirror, checkpoint):
            worker.sample("save", 1)
        other = (mirror, "cipher") if baseline == "own cipher" else (checkpoint, baseline)
        count = 100 if case == "heap" else 1
        return take_turns(pairs_for(size, session), count, (mirror, case), other)


@cache
def tpcc_programs(folder: Path) -> list[Path]:
    return tpcc_builds.build_both(folder / "tpcc", "-O2")


def tpcc(mode: str, session: Session) -> list[Pair]:
    plain, sealed = tpcc_programs(session.folder)
    start = partial(in_new_folder, parent=session.folder, arguments=[tpcc_builds.MODES[mode]])
    with start(sealed) as ours, start(plain) as theirs:
        checksums: dict[Worker, list[str]] = {ours: [], theirs: []}

        def sample(worker: Worker) -> float:
            done = TRANSACTIONS * len(checksums[worker])
            nanoseconds, checksum = worker.ask(f"mix {done + 1} {done + TRANSACTIONS}\n").split()
            checksums[worker].append(checksum)
            return float(nanoseconds)

        for worker in checksums:
            worker.ask("load\n")
        # The first half lets the store's blocks scatter, as they do with age.
        samples = interleave(2 * session.pairs, partial(sample, ours), partial(sample, theirs))
        if checksums[ours] != checksums[theirs]:
            raise BenchmarkError("the two programs disagree on the results of TPC-C")
        return samples[session.pairs :]


FILE_TARGETS = {
    "sequential-write": 0.5,
    "sequential-read": 0.6,
    "random-write": 0.2,
    "random-read": 0.3,
}
SIZES = {"64": USUAL, "640": 10 * USUAL}
MIRRORS = (
    ("openssl", "Save to tmpfs", "save", "cipher", False, "OpenSSL's AES-GCM", rate(0.7)),
    ("ring", "Save to tmpfs", "save", "own cipher", False, "ring's AES-GCM", rate(0.7)),
    ("save", "Save to tmpfs", "save", "save", False, "checkpoint", None),
    ("restore", "Restore from tmpfs", "restore", "restore", False, "checkpoint", None),
    ("save-disk", "Save to disk", "save", "save", True, "checkpoint", None),
)

ROWS = [
    *(
        Row(
            f"sealed-{name}-{case}",
            f"{case.replace('-', ' ').capitalize()}, {name} MiB",
            "plain",
            rate(fraction),
            partial(files, case, size),
        )
        for name, size in SIZES.items()
        for case, fraction in FILE_TARGETS.items()
    ),
    *(
        Row(
            f"sealed-{name}-memory",
            f"Enclave's memory, {name} MiB",
            None,
            None,
            partial(memory, size),
            "B",
        )
        for name, size in SIZES.items()
    ),
    *(
        Row(
            f"mirror-{name}-{row}",
            f"{title}, {name} MiB",
            baseline,
            target,
            partial(mirrors, case, other, size, on_disk),
        )
        for name, size in SIZES.items()
        for row, title, case, other, on_disk, baseline, target in MIRRORS
    ),
    Row(
        "sealed-create",
        "Replace a small file, unsynced",
        "plain",
        None,
        partial(small_files, "create", 1000),
    ),
    Row(
        "sealed-append",
        "Append 100 B, unsynced",
        "plain",
        None,
        partial(small_files, "append", 20_000),
    ),
    Row("sealed-start-up", "Start, one write and exit", "plain", None, start_up),
    Row(
        "heap",
        "Heap transaction, on disk",
        "one page and `msync`",
        None,
        partial(mirrors, "heap", "heap", 4 * MIB, True),
    ),
    *(
        Row(f"tpcc-{mode}", f"SQLite, TPC-C, {mode}", "plain", rate(0.7), partial(tpcc, mode))
        for mode in tpcc_builds.MODES
    ),
]
