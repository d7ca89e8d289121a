"""Measures programs built by `cleave cc` beside their baselines, and prints a Markdown table.

A missed target does not change the exit status. A wrong result or a failed build does.
"""

import argparse
import os
import platform
import re
import shutil
import sys
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import applications
import attestation
import cloud
import java
import native
import rows
import scheduling
import scripts
import storage
from sampling import ROOT, BenchmarkError, Pair, Row, Session

ROWS = rows.ROWS + scheduling.ROWS + attestation.ROWS + storage.ROWS + applications.ROWS
ROWS += native.ROWS + java.ROWS + scripts.ROWS + cloud.ROWS

COLUMNS = ("Row", "Measure", "Cleave", "Baseline", "Ratio (quartiles)", "Target", "Met")


def figure(value: float, unit: str) -> str:
    if unit == "B":
        return f"{value:,.0f} B"
    if unit == "MB":
        return f"{value:,.0f} MB"
    if unit == "%":
        return f"{value:.3f}%"
    for name, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3), ("ns", 1)):
        if value >= size or name == "ns":
            break
    return f"{value / size:.3g} {name}"


def cells(row: Row, samples: list[Pair]) -> list[str]:
    baseline = ratio = target = met = ""
    if row.baseline:
        baseline = f"{figure(median(theirs for _, theirs in samples), row.unit)}, {row.baseline}"
        low, middle, high = quantiles([a / b for a, b in samples], method="inclusive")
        ratio = f"{middle:.2f} ({low:.2f} to {high:.2f})"
    if row.target:
        target = row.target.text
        met = "yes" if median(a / row.target.limit(b) for a, b in samples) <= 1 else "**no**"
    ours = figure(median(ours for ours, _ in samples), row.unit)
    return [f"`{row.name}`", row.title, ours, baseline, ratio, target, met]


def print_cells(texts: list[str] | tuple[str, ...]) -> None:
    print("|" + "".join(f" {text} |" if text else " |" for text in texts), flush=True)


def keep_to_two_cores() -> list[int]:
    """Every program then uses the same two, which are not threads of one core if that can be."""
    first, *others = sorted(os.sched_getaffinity(0))

    def siblings(core: int) -> str:
        file = Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        return file.read_text() if file.exists() else str(core)

    cores = [first, *sorted(others, key=lambda core: siblings(core) == siblings(first))[:1]]
    os.sched_setaffinity(0, cores)
    return cores


def describe_machine(cores: list[int]) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else platform.machine()}, {len(cores)} cores used,"
        f" Linux {platform.release().split('-')[0]}, load {os.getloadavg()[0]:.1f} at the start."
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="rows: " + ", ".join(row.name for row in ROWS)
    )
    parser.add_argument("rows", nargs="*", help="a row, or a group such as `compute`; default: all")
    parser.add_argument("--pairs", type=int, default=61, help="samples of each side (default: 61)")
    options = parser.parse_args()
    if options.pairs < 4:
        parser.error("quartiles need --pairs of at least 4")
    chosen = [] if options.rows else ROWS
    for name in options.rows:
        matches = [row for row in ROWS if f"{row.name}-".startswith(f"{name}-")]
        if not matches:
            parser.error(f"there is no row '{name}'; --help lists them")
        chosen += matches

    os.environ["PATH"] += f"{os.pathsep}{ROOT}/build/bin"
    if not shutil.which("cleave"):
        sys.exit("bench: `cleave` is not built; run `make bench`")
    print(describe_machine(keep_to_two_cores()), end="\n\n")
    print_cells(COLUMNS)
    print_cells(["---"] * len(COLUMNS))
    failed = False
    with TemporaryDirectory() as folder:
        session = Session(Path(folder), options.pairs)
        for row in chosen:
            try:
                print_cells(cells(row, row.measure(session)))
            except BenchmarkError as error:
                print(f"bench: {row.name}: {error}", file=sys.stderr)
                failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
