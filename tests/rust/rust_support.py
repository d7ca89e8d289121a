"""Cargo packages for the tests, built both ways."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from support import CLEAVE, ROOT, Builder, Diagnostic, Result, Word, diagnostics, run, succeed

CRATE = ROOT / "build/lib/cleave/rust"
PROGRAMS = Path(__file__).parent / "programs"
OUTPUT = "target/cleave/x86_64-unknown-linux-gnu"
CARGO_FAILED = 101
BUILD_SECONDS = 600


def manifest(name: str, more: str = "") -> str:
    return f"""[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
[lints.cargo]
unused_dependencies = "allow"
[dependencies]
cleave = {{ path = "{CRATE}" }}
{more}
"""


@dataclass(frozen=True)
class Package:
    folder: Path
    command: Path = CLEAVE

    def write(self, files: dict[str, str]) -> Package:
        """Adds a manifest too, if there is none."""
        if not (self.folder / "Cargo.toml").exists():
            files = {"Cargo.toml": manifest("app")} | files
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        return self

    def cargo(self, *words: Word, within: str = ".", **env: str) -> Result:
        env["PATH"] = f"{self.command.parent}{os.pathsep}{os.environ['PATH']}"
        env["CARGO_TARGET_DIR"] = str(self.folder / "target")
        return run("cargo", *words, cwd=self.folder / within, env=env, seconds=BUILD_SECONDS)

    def cleave(self, *words: Word, within: str = ".", **env: str) -> Result:
        return self.cargo("cleave", *words, within=within, **env)

    def program(self, name: str = "app", profile: str = "debug") -> Path:
        return self.folder / OUTPUT / profile / name


@dataclass(frozen=True)
class CargoBuilder(Builder):
    """Builds each Rust file as a binary of the package in `folder`. `-O2` means `--release`."""

    def plain(self, source: Word, *flags: Word, name: str = "plain") -> Path:
        binary = self._add(source)
        succeed(self._package().cargo("build", "--bin", binary, *flags))
        return self.folder / "target/debug" / binary

    def attempt(self, source: Word, *flags: Word, name: str = "partitioned") -> tuple[Result, Path]:
        binary, package = self._add(source), self._package()
        options = ["--release" if it == "-O2" else it for it in flags if it != "-O0"]
        program = package.program(binary, "release" if "--release" in options else "debug")
        return package.cleave("build", "--bin", binary, *options), program

    def refused(self, source: Word, *flags: Word) -> list[Diagnostic]:
        result, program = self.attempt(source, *flags)
        assert result.returncode == CARGO_FAILED, result.stderr
        assert not program.exists()
        said = diagnostics(result.stderr)
        assert said, result.stderr
        return said

    def _package(self) -> Package:
        return Package(self.folder, self.cleave).write({})

    def _add(self, source: Word) -> str:
        binaries = self.folder / "src/bin"
        binaries.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy2(source, binaries / Path(source).name)).stem
