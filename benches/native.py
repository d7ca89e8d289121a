"""C++ and Rust: calls beside those of C, and computing inside beside the plain build."""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rows import require_traffic
from sampling import (
    CLEAVE,
    PLAIN,
    PROGRAMS,
    ROOT,
    BenchmarkError,
    Pair,
    Row,
    Session,
    compare,
    compile_c,
    started,
    times,
)

# Gives the program, partitioned or plain.
Build = Callable[[Session, bool], Path]


def in_cxx(session: Session, is_partitioned: bool) -> Path:
    compiler = ("cleave", "c++") if is_partitioned else ("clang++-22", *PLAIN[1:])
    program = session.folder / f"{compiler[0]}-in-cxx"
    if not program.exists():
        compile_c(compiler, PROGRAMS / "in_cxx.cpp", program, "-std=c++23")
    return program


def in_rust(_: Session, is_partitioned: bool) -> Path:
    target = ROOT / "build/bench-rust"
    cargo = ["cargo", "cleave"] if is_partitioned else ["cargo"]
    options = ["--release", "--locked", "--quiet", f"--target-dir={target}"]
    if subprocess.run(
        [*cargo, "build", *options], cwd=ROOT / "benches/rust", check=False
    ).returncode:
        raise BenchmarkError(f"{' '.join(cargo)} could not build benches/rust")
    folder = target / "cleave/x86_64-unknown-linux-gnu" if is_partitioned else target
    return folder / "release/in-rust"


def calls(build: Build, case: str, session: Session) -> list[Pair]:
    ours = build(session, True)
    if case == "reply":
        require_traffic(ours, case, "waits")
    with started(ours) as enclave, started(session.build(CLEAVE, "calls")) as in_c:
        return compare(session.pairs, (enclave, case), (in_c, case))


def compute(build: Build, kernel: str, session: Session) -> list[Pair]:
    with started(build(session, True)) as enclave, started(build(session, False)) as plain:
        return compare(session.pairs, (enclave, kernel), (plain, kernel))


def rows_of(prefix: str, build: Build, kernels: dict[str, str]) -> list[Row]:
    crossings = {"reply": "Call and reply", "batched": "Call with no reply"}
    return [
        Row(f"{prefix}-{case}", title, "in C", times(1.1), partial(calls, build, case))
        for case, title in crossings.items()
    ] + [
        Row(f"{prefix}-{kernel}", title, "plain", times(1.03), partial(compute, build, kernel))
        for kernel, title in kernels.items()
    ]


ROWS = rows_of(
    "cxx",
    in_cxx,
    {
        "sort": "`std::ranges::sort`",
        "words": "`std::map` of strings",
        "hash": "`std::unordered_map`",
        "dispatch": "Virtual calls",
    },
) + rows_of(
    "rust",
    in_rust,
    {
        "sort": "`sort_unstable`",
        "words": "`BTreeMap` and `format!`",
        "hash": "`HashMap`",
        "sign": "Ed25519 key and signature",
    },
)
