"""Runs a cloud function and the echoes that it calls, and talks to them."""

import json
import os
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import which
from typing import Any

from sampling import PROGRAMS, BenchmarkError, nanoseconds_of

LOOPBACK = "127.0.0.1"
PATIENCE_SECONDS = 120

MANIFEST = """\
name = "bench"

[trust]
process_platforms = ["this-machine"]

[function.driver]
sources = [{driver}]
options = ["-std=c23"]
calls = ["echo"]
http = {{ types = ["repeat", "fan-out"], callers = ["anyone"] }}
{of_driver}

[function.echo]
sources = [{echo}]
options = ["-std=c23"]
rate = 1_000_000_000
{of_echo}
"""


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise BenchmarkError(f"waited {PATIENCE_SECONDS} s for {what}")
        time.sleep(0.1)


class Client:
    """One TLS connection. It checks no evidence, as the benchmark has started the server itself."""

    def __init__(self, port: int) -> None:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        self.stream = context.wrap_socket(socket.create_connection((LOOPBACK, port)))
        self.stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.stream.makefile("rb")

    def close(self) -> None:
        self.reader.close()
        self.stream.close()

    def post(self, kind: str, body: bytes) -> bytes:
        head = f"POST /{kind} HTTP/1.1\r\nHost: bench\r\nContent-Length: {len(body)}\r\n\r\n"
        self.stream.sendall(head.encode() + body)
        status, size = self.reader.readline(), 0
        while line := self.reader.readline().rstrip():
            if line.lower().startswith(b"content-length:"):
                size = int(line.split(b":")[1])
        if not status.startswith(b"HTTP/1.1 200"):
            raise BenchmarkError(f"the request '{kind}' got {status!r}")
        return self.reader.read(size)


class Driver(Client):
    """programs/cloud_driver.c. Each time includes one request to it."""

    def sample(self, case: str, count: int, warm_up: int = 0) -> tuple[float, int]:
        """The case is the number of requests in flight."""
        self.post("repeat", f"{warm_up} {case}".encode())
        elapsed = nanoseconds_of(lambda: self.post("repeat", f"{count} {case}".encode()))
        return elapsed / count, count

    def fan_out(self, first: int, count: int) -> float:
        return nanoseconds_of(lambda: self.post("fan-out", f"{first} {count}".encode()))


@dataclass(frozen=True)
class Application:
    manifest: Path

    @classmethod
    def write(cls, folder: Path, of_echo: str = "", of_driver: str = "") -> Application:
        """Each text goes at the end of that function's table."""
        driver, echo = (json.dumps(f"{PROGRAMS}/cloud_{name}.c") for name in ("driver", "echo"))
        text = MANIFEST.format(driver=driver, echo=echo, of_driver=of_driver, of_echo=of_echo)
        (folder / "app.toml").write_text(text)
        return cls(folder / "app.toml")

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"XDG_DATA_HOME": str(self.manifest.with_name("data"))}

    def command(self, name: str, *words: str | Path) -> str:
        command: list[str | Path] = ["cleave", name, self.manifest, *words]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise BenchmarkError(f"cleave {name}: {done.stderr}")
        return done.stdout

    def members(self, function: str, *options: str | Path) -> list[Any]:
        members = json.loads(self.command("status", "--json", *options))["members"]
        return [it for it in members if it["function"] == function]

    def port(self, function: str, *options: str | Path) -> int:
        return int(self.members(function, *options)[0]["address"].rpartition(":")[2])

    @contextmanager
    def up(self) -> Iterator[int]:
        """Yields the process id of `cleave up`, once every member has its keys."""
        command: list[str | Path] = ["cleave", "up", self.manifest, "--listen", f"{LOOPBACK}:0"]
        with running(command, self.environment, subprocess.PIPE) as process:
            assert process.stdout
            if not any(line.endswith(b" is up\n") for line in process.stdout):
                raise BenchmarkError("`cleave up` has failed")
            yield process.pid


@contextmanager
def running(
    command: list[str | Path], environment: dict[str, str] | None, output: int
) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, env=environment, stdout=output) as process:
        try:
            yield process
        finally:
            process.terminate()


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def listening(
    port: int, command: list[str | Path], environment: dict[str, str] | None = None
) -> Iterator[None]:
    with running(command, environment, subprocess.DEVNULL) as process:

        def answers() -> bool:
            if process.poll() is not None:
                raise BenchmarkError(f"{command[0]} ended with status {process.returncode}")
            with socket.socket() as probe:
                return probe.connect_ex((LOOPBACK, port)) == 0

        wait_until(answers, f"{command[0]} to listen")
        yield


@contextmanager
def broker() -> Iterator[str]:
    """Yields the URL of a new NATS server."""
    server, port = which("nats-server") or which("nats-server", path="/usr/sbin"), free_port()
    if not server:
        raise BenchmarkError("nats-server is not installed; run `make test-tools`")
    with listening(port, [server, "--addr", LOOPBACK, "--port", str(port), "--log", os.devnull]):
        yield f"nats://{LOOPBACK}:{port}"


@contextmanager
def on_two_nodes(folder: Path, url: str) -> Iterator[int]:
    """Deploys the driver and one echo apart, and yields the driver's port."""
    ports = {"a": free_port(), "b": free_port()}
    nodes = "".join(f'[node.{name}]\naddress = "{LOOPBACK}:{it}"\n' for name, it in ports.items())
    application = Application.write(folder, f'nodes = ["b"]\n{nodes}', 'nodes = ["a"]')
    key = folder / f"owner-{ports['a']}.pem"
    owner = subprocess.check_output(["cleave", "keygen", "--owner", key], text=True).strip()
    with ExitStack() as stack:
        for name, port in ports.items():
            node: list[str | Path] = ["cleave", "node", "--name", name, "--owner", owner]
            node += ["--listen", f"{LOOPBACK}:{port}", "--nats", url]
            node += ["--folder", folder / f"node-{port}"]
            stack.enter_context(listening(port, node, application.environment))
        application.command("deploy", "--owner", key)
        yield application.port("driver", "--owner", key)
