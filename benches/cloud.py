"""Cloud functions: starting, idling, and calls from functions and from clients."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from pathlib import Path

from attestation import output, serving
from deployments import Application, Client, Driver, broker, on_two_nodes, wait_until
from sampling import (
    CLEAVE,
    PLAIN,
    ROOT,
    SCHEDSTAT,
    BenchmarkError,
    Pair,
    Row,
    Sampler,
    Session,
    Target,
    compare,
    interleave,
    nanoseconds_of,
    started,
    times,
)

STARTED, IDLE = 100, 1000
# A function gives up its threads within 2 s of its last work.
SETTLING_SECONDS, IDLE_SECONDS = 3, 5
BODY = b"x" * 1024
REQUESTS = 100
EXPOSED = 'http = { types = ["echo"], callers = ["anyone"] }'


def start(is_warm: bool, session: Session) -> list[Pair]:
    """Each sample calls instances that have never been called."""
    pairs = max(4, session.pairs // 8)
    total = pairs * STARTED
    application = Application.write(
        session.folder, f"instances = {total}\nwarm = {total * is_warm}"
    )
    empty = str(session.build(PLAIN, "empty"))
    with (
        application.up(),
        closing(Driver(application.port("driver"))) as driver,
        started(session.build(PLAIN, "spawner", "-std=c23"), arguments=[empty]) as spawner,
    ):

        def live() -> int:
            return sum(bool(it["process"]) for it in application.members("echo"))

        wait_until(lambda: live() == total * is_warm, "the attested instances to stop or start")
        firsts = count(0, STARTED)

        def ours() -> float:
            elapsed = driver.fan_out(next(firsts), STARTED)
            time.sleep(SETTLING_SECONDS)
            return elapsed

        return interleave(pairs, ours, lambda: STARTED * spawner.sample("spawn", STARTED)[0])


def deployment(session: Session) -> list[Pair]:
    def sample(instances: int) -> float:
        application = Application.write(session.folder, f"instances = {instances}")
        begun = time.perf_counter_ns()
        with application.up():
            return time.perf_counter_ns() - begun

    # This links the programs, which later runs need not.
    sample(1)
    return interleave(max(4, session.pairs // 12), partial(sample, STARTED), partial(sample, 1))


@dataclass(frozen=True)
class Idling:
    """Bytes for each instance, counted in two ways, and percentages of a core."""

    counted: float
    taken: float
    processor: list[float]


def sizes(file: str) -> dict[str, int]:
    found = re.findall(r"^(\w+):\s*(\d+) kB", Path(file).read_text(), re.MULTILINE)
    return {name: int(size) << 10 for name, size in found}


def with_helpers(hosts: list[int]) -> list[int]:
    lines = {b"cleave-enclave\0%d\0" % host for host in hosts}
    helpers = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (folder / "cmdline").read_bytes() in lines:
                helpers.append(int(folder.name))
    if len(helpers) != 2 * len(hosts):
        raise BenchmarkError(f"{len(hosts)} hosts have {len(helpers)} monitors and enclaves")
    return hosts + helpers


def share_of_a_core(processes: list[int]) -> float:
    files = [file for pid in processes for file in Path(f"/proc/{pid}").glob(SCHEDSTAT)]

    def used() -> int:
        return sum(int(file.read_text().split()[0]) for file in files)

    before = used()
    elapsed = nanoseconds_of(partial(time.sleep, IDLE_SECONDS))
    return 100 * (used() - before) / elapsed


@cache
def idling(session: Session) -> Idling:
    """Each instance has answered once. The node and the driver are counted too."""
    application = Application.write(session.folder, f"instances = {IDLE}")
    before = sizes("/proc/meminfo")
    with application.up() as node:
        with closing(Driver(application.port("driver"))) as driver:
            driver.fan_out(0, IDLE)
        hosts = [it["process"] for name in ("echo", "driver") for it in application.members(name)]
        processes = [node, *with_helpers(hosts)]
        time.sleep(SETTLING_SECONDS)
        after = sizes("/proc/meminfo")
        each = [sizes(f"/proc/{pid}/status") for pid in processes]
        private = sum(it["RssAnon"] + it["VmPTE"] for it in each)
        # All hosts of a function map the same files. Shmem has what nobody maps too.
        shared = each[0]["RssFile"] + each[1]["RssFile"] + after["Shmem"] - before["Shmem"]
        taken = before["MemAvailable"] - after["MemAvailable"]
        processor = [share_of_a_core(processes) for _ in range(3)]
        return Idling((private + shared) / IDLE, taken / IDLE, processor)


def while_idle(figures: Callable[[Idling], list[float]], session: Session) -> list[Pair]:
    return [(figure, 0) for figure in figures(idling(session))]


@cache
def baselines() -> Path:
    """cloud/node/examples/baselines.rs, built as the node is."""
    command = "cargo build --profile command --locked --quiet --target-dir target"
    command += " -p cleave-node --example baselines"
    if subprocess.run(command.split(), cwd=ROOT, check=False).returncode:
        raise BenchmarkError("cargo could not build the example `baselines`")
    return ROOT / "target/command/examples/baselines"


@dataclass(frozen=True)
class Sum:
    parts: list[Sampler]

    def sample(self, case: str, count: int, warm_up: int = 0) -> tuple[float, int]:
        return sum(part.sample(case, count, warm_up)[0] for part in self.parts), count


def local(session: Session) -> list[Pair]:
    enclave = session.build(CLEAVE, "round_trip", "-DINSIDE", "--enclave=echo")
    application = Application.write(session.folder)
    with (
        started(baselines(), arguments=["cipher"]) as cipher,
        started(session.build(CLEAVE, "round_trip", "-std=c23", str(enclave))) as round_trip,
        application.up(),
        closing(Driver(application.port("driver"))) as driver,
    ):
        theirs = Sum([round_trip, cipher])
        return compare(session.pairs, (driver, "1"), (theirs, "1"), same_work=False)


def remote(in_flight: str, session: Session) -> list[Pair]:
    with (
        broker() as url,
        started(baselines(), arguments=["respond", url]) as responder,
        started(baselines(), arguments=["request", url]) as requester,
        on_two_nodes(session.folder, url) as port,
        closing(Driver(port)) as driver,
    ):
        responder.ask("")
        samples = compare(session.pairs, (driver, in_flight), (requester, in_flight))
        responder.process.terminate()
        return samples


@contextmanager
def exposed_beside_openssl(folder: Path) -> Iterator[tuple[Application, int]]:
    """OpenSSL answers each line with its reverse. This yields its port."""
    if not (folder / "server.pem").exists():
        output("cleave", "keygen", "--caller", folder / "server.pem")
    application = Application.write(folder, EXPOSED)
    openssl = "openssl s_server -accept 127.0.0.1:0 -rev -cert server.pem -num_tickets 0"
    openssl += " -ciphersuites TLS_AES_128_GCM_SHA256"
    with application.up(), serving(*openssl.split(), cwd=folder) as port:
        yield application, port


def over_http(session: Session) -> list[Pair]:
    with (
        exposed_beside_openssl(session.folder) as (application, port),
        closing(Client(application.port("echo"))) as ours,
        closing(Client(port)) as theirs,
    ):

        def reverse() -> bytes:
            theirs.stream.sendall(BODY + b"\n")
            return theirs.reader.readline()[:-1]

        def sample(ask: Callable[[], bytes]) -> float:
            begun = time.perf_counter_ns()
            if any(ask() != BODY for _ in range(REQUESTS)):
                raise BenchmarkError("a server gave the wrong answer")
            return (time.perf_counter_ns() - begun) / REQUESTS

        post = partial(ours.post, "echo", BODY)
        return interleave(session.pairs, partial(sample, post), partial(sample, reverse))


def invoking(session: Session) -> list[Pair]:
    with exposed_beside_openssl(session.folder) as (application, port):

        def invoke() -> None:
            if application.command("invoke", "echo", "echo", BODY.decode()) != BODY.decode():
                raise BenchmarkError("`cleave invoke` gave the wrong answer")

        connect = partial(output, "openssl", "s_client", "-no-CAfile", f"127.0.0.1:{port}")
        return interleave(
            session.pairs, partial(nanoseconds_of, invoke), partial(nanoseconds_of, connect)
        )


EMPTY, NATS = "100 empty processes", "bare NATS"
MEBIBYTE = Target("1,048,576 B", lambda _: 1 << 20)
OF_NATS = Target("at most 1.43", lambda baseline: baseline / 0.7)

ROWS = [
    Row(
        "cloud-start-cold", "100 instances start and answer", EMPTY, times(3), partial(start, False)
    ),
    Row(
        "cloud-start-warm", "100 that were started ahead answer", EMPTY, None, partial(start, True)
    ),
    Row("cloud-deploy", "`cleave up`, attesting 100 instances", "1 instance", None, deployment),
    *(
        Row(
            f"cloud-idle-{name}",
            f"1,000 idle: {title}",
            None,
            target,
            partial(while_idle, get),
            unit,
        )
        for name, title, target, get, unit in (
            ("memory", "memory of each", MEBIBYTE, lambda it: [it.counted], "B"),
            ("available", "fall in `MemAvailable` for each", MEBIBYTE, lambda it: [it.taken], "B"),
            ("processor", "all", Target("2%", lambda _: 2), lambda it: it.processor, "%"),
        )
    ),
    Row("cloud-local", "1 KiB echo on one node", "C round trip and cipher", times(3), local),
    Row("cloud-remote-1", "1 KiB echo between nodes", NATS, OF_NATS, partial(remote, "1")),
    Row("cloud-remote-64", "The same, 64 in flight", NATS, OF_NATS, partial(remote, "64")),
    Row("cloud-http", "A client's 1 KiB echo, connected", "OpenSSL", None, over_http),
    Row("cloud-invoke", "`cleave invoke`", "`openssl s_client`", None, invoking),
]
