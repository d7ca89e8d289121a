"""Builds a Maven project, runs it partitioned and on the plain JVM, and looks at its host side."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from shared import Word, require, run, show


@dataclass(frozen=True)
class Project:
    """A Maven project whose jar has the name of its folder."""

    folder: Path
    main_class: str

    @property
    def jar(self) -> Path:
        return self.folder / f"target/{self.folder.name}.jar"

    @property
    def classes(self) -> Path:
        """As javac wrote them, before they were partitioned."""
        return self.folder / "target/classes"

    @property
    def libraries(self) -> list[Path]:
        return sorted(self.folder.glob("target/lib/*.jar"))

    @property
    def plain_class_path(self) -> str:
        return os.pathsep.join(map(str, [self.classes, *self.libraries]))

    @property
    def plain(self) -> list[str]:
        return ["java", "-cp", self.plain_class_path, self.main_class]

    @property
    def partitioned(self) -> list[str]:
        return ["java", "-jar", str(self.jar)]

    def package(self) -> None:
        run("mvn", "-q", "-B", f"-Dmain.class={self.main_class}", "package", cwd=self.folder)


def build(example: Path, main_class: str, workspace: Path) -> Project:
    print("Running mvn package. An enclave that is not cached takes minutes.", flush=True)
    project = Project(workspace / example.name.removeprefix("java-"), main_class)
    shutil.copytree(example, project.folder, ignore=shutil.ignore_patterns("target"))
    project.package()
    return project


def run_both(project: Project, *arguments: str) -> list[str]:
    """Shows and returns the lines that the jar prints, which must be the plain JVM's."""

    def lines_of(command: list[str]) -> list[str]:
        with TemporaryDirectory(dir=project.folder) as folder:
            return run(*command, *arguments, cwd=Path(folder)).splitlines()

    plain, partitioned = lines_of(project.plain), lines_of(project.partitioned)
    for line in partitioned:
        show(f"| {line}")
    require(partitioned and partitioned == plain, "The plain JVM prints the same.")
    return partitioned


@contextmanager
def paused(command: Sequence[Word], prompt: str) -> Iterator[int]:
    """The process id of a program that has printed a prompt, and waits for its input to end."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        assert process.stdout
        if f"{prompt}\n" not in process.stdout:
            sys.exit(f"{command} ended with status {process.wait()} before it said {prompt!r}")
        yield process.pid


def heap_dump(pid: int) -> bytes:
    """Every object of a JVM, garbage included."""
    with TemporaryDirectory() as folder:
        dump = Path(folder) / "heap.hprof"
        run("jcmd", str(pid), "GC.heap_dump", "-all", dump)
        return dump.read_bytes()


def classes_in(jar: Path) -> list[str]:
    with ZipFile(jar) as archive:
        files = [name for name in archive.namelist() if name.endswith(".class")]
    return [name.removesuffix(".class").replace("/", ".") for name in files]


def disassemble(class_path: Path, classes: Sequence[str]) -> str:
    return run("javap", "-p", "-c", "-constants", "-cp", class_path, *classes)
