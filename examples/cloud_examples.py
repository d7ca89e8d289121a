"""What the examples of cloud functions share: running `cleave up`, and talking to it."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from tempfile import NamedTemporaryFile

from shared import show

EXAMPLES = Path(__file__).resolve().parent
BUILDING_SECONDS, WAITING_SECONDS = 900, 120


def wait_for[T](look: Callable[[], T | None], what: str, seconds: float = WAITING_SECONDS) -> T:
    """Returns the first true value that `look` does."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            sys.exit(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return found


def copy_application(name: str, borrowed: str, folder: Path) -> Application:
    """Copies an example and the one whose code it uses, so that files can be added and changed."""
    for example in (name, borrowed):
        shutil.copytree(EXAMPLES / example, folder / example)
    shutil.copy(EXAMPLES / "cloud_examples.h", folder)
    return Application(folder / name / "app.toml", folder / "data")


@dataclass(frozen=True)
class Member:
    function: str
    state: str
    restarts: int
    process: int | None
    address: str | None


@dataclass(frozen=True)
class Application:
    """A manifest, and the folder that has its keys and stores. Both outlast each `up`."""

    manifest: Path
    data: Path

    @contextmanager
    def up(self) -> Iterator[None]:
        """Runs `cleave up`, shows what it prints as it starts, and ends it with `cleave down`."""
        with NamedTemporaryFile("a") as sink:
            output = Path(sink.name)
            command = ["cleave", "up", str(self.manifest), "--listen", "127.0.0.1:0"]
            with subprocess.Popen(command, env=self.environment, stdout=sink, stderr=sink) as up:

                def is_up() -> bool:
                    if up.poll() is not None:
                        sys.exit(f"cleave up: status {up.returncode}")
                    return " is up\n" in output.read_text()

                try:
                    wait_for(is_up, "the application to start", BUILDING_SECONDS)
                    for line in output.read_text().splitlines():
                        show(line)
                    yield
                    self.command("down")
                    up.wait(WAITING_SECONDS)
                except BaseException:
                    print(output.read_text()[-4000:], end="", file=sys.stderr)
                    up.terminate()
                    raise

    def invoke(self, function: str, kind: str, body: bytes | str = "", *options: str) -> bytes:
        """Returns the reply. If the request fails, ends the example."""
        return self.command("invoke", function, kind, "--file", "-", *options, stdin=body)

    def refusal(self, function: str, kind: str, body: bytes | str = "", *options: str) -> str:
        """Returns all that is said of a request that fails, or nothing if it succeeds."""
        done = self.attempt("invoke", function, kind, "--file", "-", *options, stdin=body)
        return (done.stdout + done.stderr).decode().strip() if done.returncode else ""

    def status(self) -> list[Member]:
        members = json.loads(self.command("status", "--json"))["members"]
        return [Member(*(it[field.name] for field in fields(Member))) for it in members]

    def member(self, function: str) -> Member:
        """Its first instance."""
        return next(it for it in self.status() if it.function == function)

    def logs(self, *function: str) -> str:
        return self.command("logs", *function).decode()

    def kill(self, function: str) -> None:
        """Sends SIGKILL to its first instance, and waits until the node has started another."""
        before = self.member(function)
        if not before.process:
            sys.exit(f"{function} has no process; it is {before.state}")
        os.kill(before.process, signal.SIGKILL)
        wait_for(
            lambda: self.member(function).process not in (None, before.process),
            f"{function} to be started again",
        )

    def command(self, name: str, *words: str, stdin: bytes | str = "") -> bytes:
        done = self.attempt(name, *words, stdin=stdin)
        if done.returncode:
            said = (done.stdout[-4000:] + done.stderr[-4000:]).decode(errors="replace")
            sys.exit(f"{said}cleave {name} {' '.join(words)}: status {done.returncode}")
        return done.stdout

    def attempt(
        self, name: str, *words: str, stdin: bytes | str = ""
    ) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            ["cleave", name, self.manifest, *words],
            env=self.environment,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=WAITING_SECONDS,
            check=False,
        )

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"XDG_DATA_HOME": str(self.data)}
