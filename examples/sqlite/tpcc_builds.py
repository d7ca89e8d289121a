"""Builds tpcc.c on unmodified SQLite, plainly and in an enclave."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from amalgamation import amalgamate

from shared import run

HERE = Path(__file__).resolve().parent
COMPILERS = {
    "plain": ["clang-22"],
    "sealed": ["cleave", "cc", "--whole", f"--settings={HERE}/cleave.toml"],
}
# Both sync every transaction. Without shared memory, SQLite has a WAL only for one connection.
MODES = {
    "journal": "PRAGMA synchronous = FULL",
    "wal": "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL",
}


def build_both(folder: Path, level: str) -> list[Path]:
    source = amalgamate(folder / "source")

    def build(name: str) -> Path:
        files = [source / "sqlite3.c", *sorted(HERE.glob("*.c"))]
        run(*COMPILERS[name], level, "-w", f"-I{source}", *files, "-lm", "-o", folder / name)
        return folder / name

    with ThreadPoolExecutor() as pool:
        return list(pool.map(build, COMPILERS))
