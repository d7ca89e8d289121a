"""What the examples and benchmarks share: third-party source, commands, and checked claims."""

import difflib
import fcntl
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / "build/examples"
HEADERS = ROOT / "sysroot/include"

# Debian 12's source packages: the upstream tarball of each.
SHA256 = {
    "libsodium": "d59323c6b712a1519a5daf710b68f5e7fde57040845ffec53850911f10a5d4f4",
    "mbedtls": "3b4953aa55a681e084d31892d9904cc5328d6b4958ea57b90ae4b4f94ae69a8d",
    "memcached": "35872bd25f8d29d7cc2072d23e74344530891bfd0aa4f4f64184a8ae7291164b",
    "sqlite3": "aaa776260ab4dc976db34aa7891819484c8676b5b2783123ebc6301e2ca5d655",
}

MOST_CHANGED_LINES = 10
KEY_BYTES = 32
# That many random bytes have fewer different values than this less than once in a billion times.
FEWEST_VALUES_IN_A_KEY = 18
MOST_LISTINGS = 100

Word = str | Path


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Takes one of the locks that `make` uses, since examples may run side by side."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (ROOT / f"build/{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def install(*packages: str) -> None:
    with locked("packages"):
        subprocess.run([ROOT / "scripts/install-packages", *packages], check=True)


def unpack(package: str, folder: Path) -> Path:
    """Puts the source of a package in a new folder. The first call downloads it."""
    tarball = CACHE / f"{package}.tar"
    with locked("sources"):
        if not tarball.exists():
            fetch = ROOT / "scripts/fetch-source"
            subprocess.run([fetch, package, SHA256[package], tarball], check=True)
    folder.mkdir(parents=True)
    run("tar", "-xf", tarball, "--strip-components=1", "--no-same-owner", cwd=folder)
    return folder


def run(*command: Word, cwd: Path | None = None, stdin: str = "") -> str:
    """Returns what a command prints. If it fails, shows that and ends the example."""
    # A make that runs the example must not pass its options on to the ones here.
    environment = os.environ | {"MAKEFLAGS": "", "LC_ALL": "C"}
    done = subprocess.run(
        command, cwd=cwd, env=environment, input=stdin, capture_output=True, text=True, check=False
    )
    if done.returncode:
        words = " ".join(map(str, command))
        sys.exit(f"{done.stdout[-4000:]}{done.stderr[-4000:]}{words}: status {done.returncode}")
    return done.stdout


def make(*arguments: Word, cwd: Path) -> None:
    run("make", f"-j{len(os.sched_getaffinity(0))}", *arguments, cwd=cwd)


@contextmanager
def workspace() -> Iterator[Path]:
    if not shutil.which("cleave"):
        sys.exit("`cleave` is not in PATH; run `make example-NAME` in the top folder")
    with TemporaryDirectory(prefix="cleave-example-") as folder:
        yield Path(folder)


def styled(text: str, style: int) -> str:
    wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\033[{style}m{text}\033[0m" if wanted else text


def heading(text: str) -> None:
    print(f"\n{styled(text, 1)}\n", flush=True)


def show(text: str) -> None:
    print(f"  {text}", flush=True)


def require(holds: object, claim: str, *, is_good: bool = True) -> None:
    """Shows a claim if it is true, and otherwise ends the example."""
    if not holds:
        sys.exit(f"this should be true, and is not: {claim}")
    show(styled(claim, 32 if is_good else 31))


def writable_memory(pid: int) -> Iterator[bytes]:
    """Each part of a child process's memory that it can write, shared mappings included."""
    reached = 0
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        # The process runs on, and may unmap what is listed. The rest is then listed again.
        for _ in range(MOST_LISTINGS):
            for start, end in writable_regions(pid, reached):
                try:
                    part = os.pread(memory.fileno(), end - start, start)
                except OSError:
                    break
                yield part
                reached = start + len(part)
                if reached < end:
                    break
            else:
                return
    raise OSError(f"cannot read the memory of process {pid} beyond {reached:#x}")


def writable_regions(pid: int, lowest: int) -> Iterator[tuple[int, int]]:
    for region in Path(f"/proc/{pid}/maps").read_text(errors="replace").splitlines():
        addresses, permissions, *_ = region.split()
        start, end = (int(address, 16) for address in addresses.split("-"))
        if permissions.startswith("rw") and end > lowest:
            yield max(start, lowest), end


def likely_keys(memory: Iterable[bytes]) -> Iterator[bytes]:
    """All consecutive bytes that could be a random key."""
    zeros = bytes(KEY_BYTES)
    parts = (re.sub(zeros + b"+", zeros, part) for part in memory)
    pieces = {it[at : at + KEY_BYTES] for it in parts for at in range(len(it) - KEY_BYTES + 1)}
    return (piece for piece in pieces if len(set(piece)) >= FEWEST_VALUES_IN_A_KEY)


def require_few_changes(unprotected: Path, protected: Path, *names: str) -> None:
    """Shows how these files differ. A line that is replaced counts once, and an empty one not."""
    count = 0
    for name in names:
        before, after = (
            [line for line in (folder / name).read_text().splitlines() if line]
            for folder in (unprotected, protected)
        )
        changes = difflib.SequenceMatcher(None, before, after).get_opcodes()
        for _, start, end, first, last in (it for it in changes if it[0] != "equal"):
            count += max(end - start, last - first)
            for sign, lines in (("-", before[start:end]), ("+", after[first:last])):
                for line in lines:
                    show(f"{name:<15}{sign} {line.strip()}")
    print()
    is_unaware = all("cleave" not in (unprotected / name).read_text().lower() for name in names)
    require(is_unaware, "The unprotected version does not mention Cleave.")
    require(count <= MOST_CHANGED_LINES, f"{count} lines differ, of at most {MOST_CHANGED_LINES}.")
