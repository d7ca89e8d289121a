"""Builds the folders of programs/ with Maven, and runs them."""

import fcntl
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from support import CLEAVE, ROOT, Result, Word, run, succeed

PROGRAMS = Path(__file__).parent / "programs"
BUILD_SECONDS = 1200


@dataclass(frozen=True)
class Project:
    folder: Path
    package: str

    @classmethod
    def copy(cls, package: str, folder: Path) -> Project:
        for file in (PROGRAMS / package).iterdir():
            place = folder / "src/main" / ("java" if file.suffix == ".java" else "resources")
            (place / package).mkdir(parents=True, exist_ok=True)
            shutil.copy2(file, place / package)
        shutil.copy2(PROGRAMS / "pom.xml", folder)
        return cls(folder, package)

    @property
    def jar(self) -> Path:
        return self.folder / "target/program.jar"

    def source(self, name: str) -> Path:
        return self.folder / "src/main/java" / self.package / name

    def attempt(self, *options: str, cleave: Path = CLEAVE) -> Result:
        """One at a time, so that two tests never compile the same enclave."""
        settings = [f"-Dmain.class={self.package}.Main", f"-Dcleave.command={cleave}", *options]
        with (ROOT / "build/test-java.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            command = ["mvn", "--batch-mode", "-Dcleave.quick", *settings, "package"]
            return run(*command, cwd=self.folder, seconds=BUILD_SECONDS)

    def build(self, *options: str, settings: str = "", cleave: Path = CLEAVE) -> Project:
        (self.folder / "cleave.toml").write_text(settings)
        result = self.attempt(*options, cleave=cleave)
        assert result.returncode == 0, result.stdout
        return self

    def partitioned(
        self, *words: Word, jvm: tuple[Word, ...] = ("java",), env: dict[str, str] | None = None
    ) -> Result:
        return run(
            *jvm, "-jar", self.jar, *words, cwd=self.folder, env=env, stdin=STDIN, seconds=600
        )

    def plain(self, *words: Word, jvm: tuple[Word, ...] = ("java",)) -> Result:
        class_path = os.pathsep.join(map(str, [self.folder / "target/classes", runtime_jar()]))
        main = f"{self.package}.Main"
        return run(*jvm, "-cp", class_path, main, *words, cwd=self.folder, stdin=STDIN)

    def agreed(self, *words: Word, jvm: tuple[Word, ...] = ("java",)) -> str:
        """What both builds print."""
        result = succeed(self.partitioned(*words, jvm=jvm))
        assert result.stdout == succeed(self.plain(*words, jvm=jvm)).stdout
        assert result.stdout
        assert result.stderr == ""
        return result.stdout


STDIN = "a line of input\n"


def runtime_jar() -> Path:
    (jar,) = (ROOT / "languages/java/api/target").glob("cleave-*.jar")
    return jar


def facts(text: str) -> dict[str, str]:
    """The lines that `Main.show` has printed."""
    return dict(line.split(": ", 1) for line in text.splitlines())
