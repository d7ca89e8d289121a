"""Compiles Eigen's matrix product as native code, for this processor."""

from pathlib import Path

from shared import install, run

FLAGS = ("-O3", "-march=native", "-DNDEBUG")
NATIVE = ("-w", "-c", "-fPIE", "-fno-exceptions", "-fno-threadsafe-statics")


def compile_matrix(output: Path) -> None:
    install("libeigen3-dev")
    source = Path(__file__).resolve().with_name("matrix.cpp")
    run("clang-22", *FLAGS, *NATIVE, "-I/usr/include/eigen3", source, "-o", output)
