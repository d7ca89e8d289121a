"""Machines that run programs/shell.c, each with its own platform key, witness and folder."""

import errno
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import environ
from pathlib import Path

from support import CLEAVE, MODEL, Builder, Result, Word, run, succeed

PROGRAMS = Path(__file__).with_name("programs")
SHELL = PROGRAMS / "shell.c"
FIXTURE = Path(__file__).with_name("format-1")
IN_A_FILE = 'file = "data.store"\n'
BLOCK = 4096


def error(name: str) -> str:
    return f"error {getattr(errno, name)}"


REFUSED, BROKEN = [error("EACCES")], [error("EIO")]


def release(version: int) -> tuple[str, ...]:
    return "--release", f"--key={FIXTURE}/signer.pem", f"--security-version={version}"


def whole(
    folder: Path, store: str, *flags: Word, source: Word = SHELL, enclave: str = "", name: str = "p"
) -> Path:
    """With the toolchain that can also run it on the model of SGX."""
    settings = folder / f"{name}.toml"
    settings.write_text(f"[enclave.whole]\n{enclave}\n[enclave.whole.store]\n{store}")
    options = ("--whole", "-O1", "-w", f"--settings={settings}", *flags)
    return Builder(folder, MODEL).partitioned(source, *options, name=name)


@dataclass
class Machine:
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)
    said: str = ""

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.variables["XDG_DATA_HOME"] = str(self.folder / "data")

    @property
    def store(self) -> Path:
        return self.folder / "data.store"

    @property
    def platform_key(self) -> Path:
        return self.folder / "data/cleave/platform-key"

    def attempt(self, *command: Word) -> Result:
        result = run(*command, cwd=self.folder, env=self.variables)
        self.said = result.stderr
        return result

    def run(self, *command: Word) -> list[str]:
        return succeed(self.attempt(*command)).stdout.splitlines()

    @contextmanager
    def waiting(self, *command: Word) -> Iterator[subprocess.Popen[str]]:
        """Yields the shell at its first `wait`, and then kills it."""
        pipe, variables = subprocess.PIPE, environ | self.variables
        with subprocess.Popen(
            command, cwd=self.folder, env=variables, stdin=pipe, stdout=pipe, stderr=pipe, text=True
        ) as process:
            try:
                assert process.stdout
                assert "waiting\n" in iter(process.stdout.readline, "")
                yield process
            finally:
                process.kill()

    def platform(self) -> str:
        return self.platform_key.with_suffix(".pub").read_bytes().hex()


def new_key(kind: str, path: Path) -> str:
    """Returns its line for cleave.toml."""
    return succeed(run(CLEAVE, "keygen", f"--{kind}", path)).stdout


def write_policy(path: Path, program: Path, *platforms: str) -> Path:
    """It accepts any build of the program's product."""
    lines = succeed(run(CLEAVE, "measure", program)).stdout.splitlines()
    rules = [line for line in lines if line.startswith(("signer", "product"))]
    rules += ["allow_development = true", f"process_platforms = {list(platforms)}"]
    path.write_text("\n".join(rules))
    return path
