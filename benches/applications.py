"""Rows for whole data structures and real programs: YCSB, memcached, and building large code."""

import os
import re
import subprocess
import sys
from functools import cache, partial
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
    interleave,
    nanoseconds_of,
    started,
    times,
)

sys.path += [str(ROOT / "examples" / folder) for folder in ("", "memcached", "whole")]

import amalgamation
import builds

import shared

STRUCTURES = {"hash": ("HASH_MAP", 100_000), "tree": ("TREE_MAP", 100_000), "list": ("LIST", 2_000)}
CONNECTIONS, VALUES, VALUE_BYTES = 32, 102_400, 1024
# Keys of 32 bytes, values of one size, and one set to nine gets.
LOAD = f"key\n32 32 1\nvalue\n{VALUE_BYTES} {VALUE_BYTES} 1\ncmd\n0 0.1\n1 0.9\n"
SECOND = 1e9
# With this, nearly all of SQLite's code can reach a secret.
COUNTED_MALLOC = """
#define _GNU_SOURCE
#include <stdlib.h>
int count_call(void);
#define malloc(size) (count_call(), malloc(size))
"""
WITH_A_SECRET = """
#include <cleave.h>
static int color(vault) calls;
int count_call(void) { return cleave_declassify(++calls); }
__attribute__((constructor)) static void begin(void) { count_call(); }
"""


def ycsb(structure: str, colors: int, workload: str, session: Session) -> list[Pair]:
    name, records = STRUCTURES[structure]
    flags = (f"-D{name}", f"-DRECORDS={records}", *["-DTWO_COLORS"] * (colors - 1))
    ours, theirs = (session.build(compiler, "ycsb", *flags) for compiler in (CLEAVE, PLAIN))
    with started(ours) as enclave, started(theirs) as plain:
        for worker in (enclave, plain):
            worker.sample("load", 1)
        return compare(session.pairs // 2, (enclave, workload), (plain, workload))


@cache
def memcached(kind: str, folder: Path) -> Path:
    return builds.build(kind, folder / f"memcached-{kind}")


def serve_load(kind: str, connections: int, session: Session) -> list[Pair]:
    shared.install("libmemcached-tools")
    load = session.folder / "load"
    load.write_text(LOAD)

    def sample(kind: str) -> float:
        with builds.serving(memcached(kind, session.folder), "-t", "1", "-m", "1024") as (_, port):
            window = f"--win_size={max(1, VALUES // connections // 1024)}k"
            command = ["memcaslap", f"--servers=127.0.0.1:{port}", "--threads=1", window]
            command += [f"--concurrency={connections}", f"--cfg_cmd={load}"]
            builds.fill(port, VALUES, VALUE_BYTES)
            said = shared.run(*command, "--time=2s", "--verify=0.01")
        rate = re.search(r"Run time: .* TPS: (\d+)", said)
        if not rate or not re.search(r"get_misses: 0\nverify_misses: 0\nverify_failed: 0", said):
            raise BenchmarkError(f"memcaslap found {kind} at fault:\n{said}")
        return SECOND / int(rate[1])

    return interleave(session.pairs // 6 + 1, partial(sample, kind), partial(sample, "plain"))


def build_memcached(kind: str, session: Session) -> list[Pair]:
    def sample(kind: str) -> float:
        source = memcached(kind, session.folder).parent
        shared.run("make", "clean", cwd=source)
        return nanoseconds_of(partial(shared.make, "memcached", cwd=source))

    return interleave(session.pairs // 12 + 1, partial(sample, kind), partial(sample, "plain"))


def peak_megabytes(*command: str, cwd: Path) -> float:
    """Of the largest process that the command starts."""
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status:
        raise BenchmarkError(f"{command[0]} failed in {cwd}")
    return usage.ru_maxrss * 1024 / 1e6


def memcached_memory(session: Session) -> list[Pair]:
    source = memcached("values", session.folder).parent
    shared.run("make", "clean", cwd=source)
    return [(peak_megabytes("make", "memcached", cwd=source), 0)]


@cache
def sqlite_source(folder: Path) -> Path:
    return amalgamation.amalgamate(folder / "sqlite")


def to_bitcode(source: Path, folder: Path, *flags: str) -> Path:
    """As `cleave cc` compiles a file. docs/interfaces.md has the command."""
    library, output = ROOT / "build/lib/cleave", folder / f"{source.stem}.bc"
    options = "-O2 -g -w -c -emit-llvm -D__CLEAVE__ -D__NO_INLINE__"
    options += " -Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers"
    plugin = (f"-fplugin={library}/cleave-plugin.so", f"-I{library}/include")
    shared.run("clang-22", *options.split(), *plugin, *flags, source, "-o", output)
    return output


def instructions_in(units: list[Path]) -> int:
    """The size of the bitcode itself would mostly count debug info, once for each file."""
    listings = (shared.run("llvm-dis-22", unit, "-o", "-") for unit in units)
    return sum(len(re.findall(r"^  [%a-z]", text, re.MULTILINE)) for text in listings)


def split_per_instruction(units: list[Path], count: int, folder: Path) -> float:
    command = map(str, (ROOT / "build/lib/cleave/cleave-split", f"--out={folder}", *units))
    return nanoseconds_of(partial(shared.run, *command)) / count


def splitting(is_everywhere: bool, session: Session) -> list[Pair]:
    """SQLite's shell with a secret that it uses once, or at each allocation, beside memcached."""
    folder = session.folder / "bitcode"
    folder.mkdir(exist_ok=True)
    large, small = sqlite_source(session.folder), memcached("values", session.folder).parent
    (folder / "secret.c").write_text(WITH_A_SECRET)
    (folder / "secret.h").write_text(COUNTED_MALLOC)
    counted = ("-include", str(folder / "secret.h")) if is_everywhere else ()
    ours = [to_bitcode(large / name, folder, *counted) for name in amalgamation.SOURCES]
    ours.append(to_bitcode(folder / "secret.c", folder))
    names = (unit.stem.removeprefix("memcached-") for unit in small.glob("memcached-*.o"))
    flags = ("-DHAVE_CONFIG_H", "-DNDEBUG", f"-I{small}")
    theirs = [to_bitcode(small / f"{name}.c", folder, *flags) for name in names]
    sides = (
        partial(split_per_instruction, units, instructions_in(units), folder)
        for units in (ours, theirs)
    )
    return interleave(session.pairs // 12 + 1, *sides)


SERVERS = {"values": "patched", "whole": "`--whole`"}

ROWS = [
    *(
        Row(
            f"ycsb-{structure}-{colors}-{workload}",
            f"YCSB {workload}, {structure}, {('one color', 'two colors')[colors - 1]}",
            "plain",
            None,
            partial(ycsb, structure, colors, workload),
        )
        for structure in STRUCTURES
        for colors in (1, 2)
        for workload in "ABCDF"
    ),
    *(
        Row(
            f"memcached-{kind}-{connections}",
            f"memcached {title}, connections: {connections}",
            "plain",
            times(1.25) if kind == "values" else None,
            partial(serve_load, kind, connections),
        )
        for kind, title in SERVERS.items()
        for connections in (1, CONNECTIONS)
    ),
    *(
        Row(
            f"make-{kind}",
            f"Building memcached {title}",
            "plain",
            times(2),
            partial(build_memcached, kind),
        )
        for kind, title in SERVERS.items()
    ),
    Row(
        "make-memory",
        "Its largest process",
        None,
        Target("2,000 MB", lambda _: 2000),
        memcached_memory,
        "MB",
    ),
    *(
        Row(
            f"split-{name}",
            f"Check and split SQLite, per instruction; secret used {name}",
            "memcached",
            None,
            partial(splitting, name == "everywhere"),
        )
        for name in ("once", "everywhere")
    ),
]
