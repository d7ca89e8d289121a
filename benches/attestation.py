"""Attested TLS, verifying, and hardening against LVI."""

import socket
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sampling import (
    CLEAVE,
    ROOT,
    BenchmarkError,
    Pair,
    Row,
    Session,
    compare,
    compile_c,
    interleave,
    nanoseconds_of,
    started,
)

EXAMPLE = ROOT / "examples/kv-tls"
REQUESTS = 10


def output(*command: str | Path) -> str:
    return subprocess.check_output(
        command, text=True, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )


@contextmanager
def serving(*command: str | Path, cwd: Path) -> Iterator[int]:
    """Yields the port that it prints."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=cwd, stdout=pipe, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            assert server.stdout
            yield int(next(line for line in server.stdout if "127.0.0.1:" in line).split(":")[1])
        finally:
            server.kill()


@contextmanager
def both_servers(folder: Path) -> Iterator[tuple[int, int]]:
    """The example and OpenSSL, with the same algorithms. Both ask for the client's certificate."""
    caller, store = folder / "caller.pem", folder / "store"
    if not store.exists():
        callers = "-DCALLERS=" + output("cleave", "keygen", "--caller", caller).strip()
        compile_c(CLEAVE, EXAMPLE / "store.c", store, callers, f"--settings={EXAMPLE}/cleave.toml")
    openssl = "openssl s_server -accept 127.0.0.1:0 -WWW -cert caller.pem -Verify 1 -num_tickets 0"
    openssl += " -ciphersuites TLS_AES_128_GCM_SHA256"
    with serving(store, cwd=folder) as ours, serving(*openssl.split(), cwd=folder) as theirs:
        yield ours, theirs


def requests(size: int, session: Session) -> list[Pair]:
    value = b"x" * size
    (session.folder / "value").write_bytes(value)
    with both_servers(session.folder) as (ours, theirs):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        context.load_cert_chain(session.folder / "caller.pem")

        def ask(port: int, request: bytes) -> bytes:
            with context.wrap_socket(socket.create_connection(("127.0.0.1", port))) as stream:
                stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                stream.sendall(request)
                return b"".join(iter(partial(stream.recv, 1 << 16), b""))

        def get(port: int) -> None:
            if not ask(port, b"GET /value HTTP/1.0\r\n\r\n").endswith(value):
                raise BenchmarkError("a server gave the wrong value")

        def sample(port: int) -> float:
            return sum(nanoseconds_of(partial(get, port)) for _ in range(REQUESTS)) / REQUESTS

        ask(ours, b"PUT /value HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (size, value))
        return interleave(session.pairs, partial(sample, ours), partial(sample, theirs))


def verifying(session: Session) -> list[Pair]:
    with both_servers(session.folder) as (ours, theirs):
        policy = session.folder / "policy.toml"
        identity = output("cleave", "measure", session.folder / "store")
        policy.write_text((EXAMPLE / "laptop.toml").read_text() + identity)
        verify = partial(
            output, "cleave", "verify", "--policy", policy, f"--connect=127.0.0.1:{ours}"
        )
        client = ("openssl", "s_client", "-no-CAfile", "-cert", session.folder / "caller.pem")
        connect = partial(output, *client, f"127.0.0.1:{theirs}")
        return interleave(
            session.pairs, partial(nanoseconds_of, verify), partial(nanoseconds_of, connect)
        )


def hardened(name: str, case: str, session: Session) -> list[Pair]:
    with (
        started(session.build(CLEAVE, name, "--lvi")) as ours,
        started(session.build(CLEAVE, name)) as usual,
    ):
        return compare(session.pairs, (ours, case), (usual, case))


ROWS = [
    Row("tls-small", "Connect, and get 100 B", "OpenSSL", None, partial(requests, 100)),
    Row("tls-large", "Connect, and get 60 KB", "OpenSSL", None, partial(requests, 60_000)),
    Row("verify", "`cleave verify --connect`", "`openssl s_client`", None, verifying),
    *(
        Row(f"lvi-{case}", f"`--lvi`: {title}", "without", None, partial(hardened, name, case))
        for name, case, title in (
            ("calls", "reply", "call and reply"),
            ("compute", "mix", "integer mixing"),
            ("compute", "sort", "`qsort`"),
        )
    ),
]
