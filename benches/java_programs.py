"""Builds the Java benchmarks as jars and as native executables, and keeps both between runs."""

import hashlib
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sampling import ROOT, BenchmarkError

sys.path.append(str(ROOT / "examples"))

from java_builds import Project

EXAMPLES = ROOT / "examples"
SOURCES = ROOT / "benches/java"
CACHE = ROOT / "build/benches/java"


@dataclass(frozen=True)
class Program:
    """A Maven project, to which the sources in SOURCES/name and SOURCES/common are added."""

    name: str
    base: Path
    main_class: str
    native_main_class: str
    # The Java heap that its cleave.toml gives the enclave.
    heap_mib: int


MICRO = Program("micro", SOURCES, "bench.Main", "bench.ComputeWorker", 144)
PALDB = Program("paldb", EXAMPLES / "java-paldb", "bench.PalDbWorker", "bench.PalDbWorker", 144)
GRAPHCHI = Program(
    "graphchi", EXAMPLES / "java-graphchi", "bench.GraphChiWorker", "bench.GraphChiWorker", 576
)


@cache
def packaged(program: Program) -> Project:
    """Copies keep their times and their place, so Maven builds only what has changed."""
    project = Project(CACHE / program.name, program.main_class)
    sources = project.folder / "src"
    shutil.rmtree(sources, ignore_errors=True)
    for folder in ("common", program.name):
        shutil.copytree(SOURCES / folder, sources / "main/java/bench", dirs_exist_ok=True)
    if (program.base / "src").exists():
        shutil.copytree(program.base / "src", sources, dirs_exist_ok=True)
    for name in ("pom.xml", "cleave.toml"):
        (project.folder / name).unlink(missing_ok=True)
        if (program.base / name).exists():
            shutil.copy2(program.base / name, project.folder)
    try:
        project.package()
    except SystemExit as failure:
        raise BenchmarkError(failure.code) from None
    return project


@cache
def native_executable(program: Program) -> Path:
    """The same classes, unpartitioned, from the same compiler as the enclave's."""
    project, builder = packaged(program), SOURCES / "native-executable"
    heap = f"-R:MaxHeapSize={program.heap_mib}m"
    arguments = [program.native_main_class, project.plain_class_path, heap]
    digest = hashlib.sha256(repr(arguments).encode())
    for file in (builder, *project.libraries, *sorted(project.classes.rglob("*.class"))):
        digest.update(file.read_bytes())
    executable = project.folder / f"native-{digest.hexdigest()[:16]}"
    if not executable.exists():
        for stale in project.folder.glob("native-*"):
            stale.unlink()
        unfinished = project.folder / "native-unfinished"
        command: list[str | Path] = [builder, unfinished, *arguments]
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
            raise BenchmarkError(f"{builder} could not build {program.native_main_class}")
        unfinished.rename(executable)
    return executable
