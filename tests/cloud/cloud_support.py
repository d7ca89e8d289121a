"""Running applications and nodes, and being their client."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from support import CLEAVE, TIMEOUT_SECONDS, Result, Word, run, succeed

PROGRAMS = Path(__file__).resolve().parent / "programs"
PROBE_TYPES = (
    "echo fail crash who setting zeros nap thread relay flood bulk step ended converse hold timers "
    "once unhandled"
)
LEDGER_TYPES = "add lines commit_and_crash forward destroy"


def probe(name: str, *lines: str, clients: str | None = None) -> str:
    """A function's table. With `clients`, which is more of its `http`, they can reach it."""
    own = ['sources = ["probe.c"]', 'allow = ["clocks"]', *lines]
    return function(name, own, PROBE_TYPES, clients)


def ledger(name: str, *lines: str, clients: str | None = None) -> str:
    return function(name, ['sources = ["ledger.c"]', "state = true", *lines], LEDGER_TYPES, clients)


def function(name: str, lines: list[str], types: str, clients: str | None) -> str:
    if clients is not None:
        lines += [f"[function.{name}.http]", f"types = {json.dumps(types.split())}", clients]
    return "\n".join([f"[function.{name}]", *lines])


def wait_for[T](look: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)
    return found


@dataclass
class Daemon:
    """A process whose output is kept in a file."""

    command: Sequence[Word]
    log: Path
    greeting: str
    env: dict[str, str] = field(default_factory=dict)
    process: subprocess.Popen[bytes] | None = None

    def start(self) -> re.Match[str]:
        """Waits for its greeting."""
        with self.log.open("w") as log:
            process = subprocess.Popen(
                self.command, env=os.environ | self.env, stdout=log, stderr=log
            )
        self.process = process

        def greeting() -> re.Match[str] | None:
            assert process.poll() is None, self.log.read_text()
            return re.search(self.greeting, self.log.read_text())

        return wait_for(greeting)

    def end(self, how: signal.Signals = signal.SIGKILL) -> int:
        assert self.process
        self.process.send_signal(how)
        return self.process.wait(TIMEOUT_SECONDS)

    @contextmanager
    def running(self) -> Iterator[re.Match[str]]:
        try:
            yield self.start()
        finally:
            self.end()


@dataclass
class Application:
    """A manifest in a folder of its own, which also has the owner's data folder."""

    folder: Path
    prefix: Sequence[Word] = ()
    env: dict[str, str] = field(default_factory=dict)
    cleave: Path = CLEAVE
    daemon: Daemon | None = None

    def __post_init__(self) -> None:
        shutil.copytree(PROGRAMS, self.folder, dirs_exist_ok=True)
        self.manifest, self.key = self.folder / "app.toml", self.folder / "data/cleave/owner.pem"
        self.key.parent.mkdir(parents=True)
        self.owner = succeed(run(CLEAVE, "keygen", "--owner", self.key)).stdout.strip()
        self.env = self.env | {"XDG_DATA_HOME": str(self.folder / "data")}

    def write(self, *tables: str) -> None:
        self.manifest.write_text("\n".join(['name = "app"', *tables, ""]))

    @contextmanager
    def up(self, *options: Word) -> Iterator[None]:
        command = [self.cleave, "up", self.manifest, *options]
        self.daemon = Daemon(command, self.folder / "up.log", "app is up\n", self.env)
        with self.daemon.running():
            yield

    def attempt(self, command: str, *words: Word, stdin: str = "") -> Result:
        return run(
            *self.prefix, self.cleave, command, self.manifest, *words, env=self.env, stdin=stdin
        )

    def command(self, command: str, *words: Word) -> str:
        return succeed(self.attempt(command, *words)).stdout

    def invoke(self, *words: Word) -> str:
        return self.command("invoke", *words)

    def members(self, function: str) -> list[dict[str, Any]]:
        members = json.loads(self.attempt("status", "--json").stdout)["members"]
        return [it for it in members if it["function"] == function]

    def kill(self, function: str, then: str = "running") -> None:
        """Kills its first instance, and waits until the next run is in that state."""
        before = self.members(function)[0]
        os.kill(before["process"], signal.SIGKILL)
        wait_for(
            lambda: (
                (it := self.members(function)[0])["restarts"] > before["restarts"]
                and it["state"] == then
            )
        )

    def dial(self, function: str) -> socket.socket:
        host, port = self.members(function)[0]["address"].split(":")
        return socket.create_connection((host, int(port)), TIMEOUT_SECONDS)

    def secure(self, wire: socket.socket) -> ssl.SSLSocket:
        """As the owner. Other tests check the function's evidence."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.load_cert_chain(self.key)
        return context.wrap_socket(wire)

    def client(self, function: str) -> Client:
        return Client(self.secure(self.dial(function)))


class Client(http.client.HTTPConnection):
    def __init__(self, wire: socket.socket) -> None:
        super().__init__("enclave")
        self.sock, self.auto_open = wire, 0

    def post(self, kind: str, body: str | bytes = "", key: str = "") -> tuple[int, str]:
        self.request("POST", f"/{kind}", body, {"Idempotency-Key": key} if key else {})
        response = self.getresponse()
        return response.status, response.read().decode()

    def get(self, path: str) -> tuple[int, str]:
        self.request("GET", path)
        response = self.getresponse()
        return response.status, response.read().decode()


def node(folder: Path, name: str, *options: Word, prefix: Sequence[Word] = ()) -> Daemon:
    """It has a platform key of its own. Its greeting gives its address."""
    command = [*prefix, CLEAVE, "node", "--name", name, *options]
    data = {"XDG_DATA_HOME": str(folder / name)}
    return Daemon(command, folder / f"{name}.log", r"listening on (\S+)\n", data)


def platform_of(daemon: Daemon) -> str:
    """The key of such a node's platform, once it has run a function."""
    said = succeed(run(CLEAVE, "doctor", env=daemon.env)).stdout
    return str(re.findall(r"^platform key: ([0-9a-f]{64})$", said, re.MULTILINE)[0])


def metric(text: str, name: str, *labels: str) -> int:
    """The sum of the samples that have those labels."""
    samples = [it for it in text.splitlines() if it.startswith(name + "{")]
    return sum(int(it.split()[-1]) for it in samples if all(label in it for label in labels))
