"""What the integration tests share: building C and C++ both ways, and watching programs run."""

import json
import os
import re
import socket
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CLEAVE = ROOT / "build/bin/cleave"
# What it builds runs SGX enclaves on a model of the processor, with the variables of `on_model`.
MODEL = ROOT / "build/sgx-model/bin/cleave"
HEADERS = ROOT / "sysroot/include"
LIBRARIES = ("-pthread", "-lm")
# An allocation that must fail must also be made.
PLAIN = ("cc", "-O1", "-fno-malloc-dce")
PLAIN_CXX = ("c++", *PLAIN[1:], "-fno-allocation-dce")
CXX_STANDARD = "-std=c++23"
TIMEOUT_SECONDS = 120
SCAN_CHUNK_BYTES = 1 << 24
MOST_SCANS = 20

Word = str | Path
Result = subprocess.CompletedProcess[str]


def run(
    *command: Word,
    stdin: str = "",
    cwd: Path | None = None,
    env: dict[str, str] | None = None,
    seconds: int = TIMEOUT_SECONDS,
) -> Result:
    """Runs a command to its end, whatever its status. `env` adds to the environment."""
    return subprocess.run(
        command,
        input=stdin,
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=seconds,
        check=False,
    )


def on_model(*words: str) -> dict[str, str]:
    return {"CLEAVE_BACKEND": "sgx", "CLEAVE_MODEL": ",".join(words)}


def _field(number: int, value: int | bytes) -> bytes:
    """Of a protocol buffer."""

    def varint(n: int) -> bytes:
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def aesm_answer(request: bytes, quote: Callable[[bytes], bytes]) -> bytes:
    """What SGX's quoting service sends for a request, with its length."""
    kind = (request[0] & 127 | (request[1] << 7 if request[0] > 127 else 0)) >> 3
    answers = {
        21: _field(2, 1),
        22: _field(2, bytes(154) + b"\2" + bytes(101)),
        15: _field(2, bytes(512)) + _field(3, 32),
        16: _field(2, 5000),
    }
    answer = _field(kind, _field(1, 0) + (answers.get(kind) or _field(2, quote(request))))
    return len(answer).to_bytes(4, "little") + answer


def succeed(result: Result) -> Result:
    assert result.returncode == 0, f"{result.args} ended with {result.returncode}:\n{result.stderr}"
    return result


def outcome(result: Result) -> tuple[int, str]:
    """What two builds of one program must agree on."""
    return result.returncode, result.stdout


@dataclass(frozen=True)
class Diagnostic:
    file: str
    line: int
    column: int
    severity: str
    message: str


def diagnostics(stderr: str) -> list[Diagnostic]:
    """The `file:line:column: severity: message` lines, as an editor would read them."""
    pattern = r"^(.+?):(\d+):(\d+): (error|warning|note): (.*)$"
    return [
        Diagnostic(file, int(line), int(column), severity, message)
        for file, line, column, severity, message in re.findall(pattern, stderr, re.MULTILINE)
    ]


@dataclass(frozen=True)
class Builder:
    """Builds into one folder. A source is the path of a C or C++ file, or C text."""

    folder: Path
    cleave: Path = CLEAVE

    def plain(self, source: Word, *flags: Word, name: str = "plain") -> Path:
        program = self.folder / name
        file = self._file(source, name)
        compiler = (*PLAIN_CXX, CXX_STANDARD) if file.suffix == ".cpp" else PLAIN
        succeed(run(*compiler, "-I", HEADERS, *flags, file, "-o", program, *LIBRARIES))
        return program

    def partitioned(self, source: Word, *flags: Word, name: str = "partitioned") -> Path:
        result, program = self.attempt(source, *flags, name=name)
        succeed(result)
        return program

    def attempt(self, source: Word, *flags: Word, name: str = "partitioned") -> tuple[Result, Path]:
        """Runs `cleave cc`, which may refuse. Also returns where the program would be."""
        program = self.folder / name
        file = self._file(source, name)
        compiler = ("c++", CXX_STANDARD) if file.suffix == ".cpp" else ("cc",)
        return run(self.cleave, *compiler, *flags, file, "-o", program, *LIBRARIES), program

    def refused(self, source: Word, *flags: Word) -> list[Diagnostic]:
        """Checks that `cleave cc` refuses the program, and returns what it said."""
        result, program = self.attempt(source, *flags, name="refused")
        assert result.returncode == 1, f"wanted status 1, got {result.returncode}:\n{result.stderr}"
        assert not program.exists()
        return diagnostics(result.stderr)

    def _file(self, source: Word, name: str) -> Path:
        if isinstance(source, Path):
            return source
        file = self.folder / f"{name}.c"
        file.write_text(source, encoding="utf-8")
        return file


def report(program: Path) -> Any:
    return json.loads(succeed(run(CLEAVE, "report", "--json", program)).stdout)


@contextmanager
def paused(*command: Word) -> Iterator[subprocess.Popen[bytes]]:
    """Starts a program that prints a line and then waits for input, and yields it at that point."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            assert process.stdout.readline(), f"{command} ended without printing a line"
            yield process
        finally:
            process.kill()


@contextmanager
def platform_service(path: Path, state: Path, programs: int) -> Iterator[None]:
    """It is started for each program as systemd would, though under the test's own user."""

    def serve() -> None:
        with listener.accept()[0] as client:
            command: list[Word] = [ROOT / "build/lib/cleave/cleave-loader", "--serve", state]
            subprocess.run(command, stdin=client.fileno(), timeout=60, check=False)

    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor(programs) as pool:
        listener.bind(str(path))
        listener.listen()
        listener.settimeout(30)
        for _ in range(programs):
            pool.submit(serve)
        yield


def memory_holds(pid: int, needle: bytes) -> bool:
    """Whether `needle` is anywhere in the memory of a child process, shared mappings included."""
    # The process runs on, and may unmap a region after it has been listed.
    for _ in range(MOST_SCANS - 1):
        with suppress(OSError):
            return scan_once(pid, needle)
    return scan_once(pid, needle)


def scan_once(pid: int, needle: bytes) -> bool:
    regions = Path(f"/proc/{pid}/maps").read_text(errors="replace").splitlines()
    with Path(f"/proc/{pid}/mem").open("rb", buffering=0) as memory:
        for region in regions:
            if re.search(r" \[(vvar\w*|vsyscall)\]$", region):
                continue  # the kernel's own pages, which it does not let anyone read this way
            start, end = (int(address, 16) for address in region.split()[0].split("-"))
            for offset in range(start, end, SCAN_CHUNK_BYTES):
                size = min(SCAN_CHUNK_BYTES + len(needle), end - offset)
                try:
                    if needle in os.pread(memory.fileno(), size, offset):
                        return True
                except OSError:
                    # Padding between a library's segments can lie beyond the end of its file.
                    if "r" in region.split()[1]:
                        raise
    return False
