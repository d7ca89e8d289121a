"""Fetches SQLite, and has its own makefile join its source into two files."""

from pathlib import Path

from shared import install, make, run, unpack

SOURCES = ("shell.c", "sqlite3.c")
FEATURES = ("-DSQLITE_ENABLE_FTS5", "-DSQLITE_ENABLE_RTREE", "-DSQLITE_ENABLE_MATH_FUNCTIONS")


def amalgamate(folder: Path) -> Path:
    install("tcl")
    source = unpack("sqlite3", folder)
    run("./configure", "--disable-tcl", "--disable-readline", cwd=source)
    make("sqlite3.c", cwd=source)
    make("shell.c", cwd=source)
    return source
