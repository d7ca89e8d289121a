"""Three nodes and a real NATS server, each in a network namespace of its own."""

import http.client
import itertools
import json
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from cloud_support import (
    Application,
    Client,
    Daemon,
    ledger,
    metric,
    node,
    platform_of,
    probe,
    wait_for,
)

from support import TIMEOUT_SECONDS, run, succeed

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="network namespaces need root")

HOSTS = {
    "hub": "10.77.0.1",
    "broker": "10.77.0.2",
    "a": "10.77.0.3",
    "b": "10.77.0.4",
    "c": "10.77.0.5",
}
FRONT, FIRST, SECOND, APART = range(4)
FUNCTIONS = (
    probe("front", 'nodes = ["a"]', 'calls = ["first"]', clients="port = 8443"),
    ledger("first", 'nodes = ["b"]', 'calls = ["second"]', "settings = { pause = 2 }", clients=""),
    ledger("second", 'nodes = ["c"]', clients=""),
    ledger("apart", 'nodes = ["c"]', 'group = "other"', clients=""),
)


class Cluster:
    """The hub has a bridge to the others, and is where the owner and the clients are."""

    def __init__(self, folder, cleanup):
        self.spaces = {it: f"cleave-{os.getpid()}-{it}" for it in HOSTS}
        for name in HOSTS:
            self.add_host(name, cleanup)
        self.app = Application(folder, prefix=self.inside("hub"))
        broker = [*self.inside("broker"), "/usr/sbin/nats-server", "--addr", HOSTS["broker"]]
        self.daemons = {"broker": Daemon(broker, folder / "broker.log", "Server is ready")}
        for name in "abc":
            options = (
                "--owner",
                self.app.owner,
                "--listen",
                f"{HOSTS[name]}:7700",
                "--nats",
                f"nats://{HOSTS['broker']}:4222",
            )
            self.daemons[name] = node(folder, name, *options, prefix=self.inside(name))
        for daemon in self.daemons.values():
            cleanup.enter_context(daemon.running())
        nodes = [f'[node.{it}]\naddress = "{HOSTS[it]}:7700"' for it in "abc"]
        self.app.write(*nodes, *FUNCTIONS)
        assert "`process_platforms` does not list" in self.app.attempt("deploy").stderr
        platforms = [platform_of(self.daemons[it]) for it in "abc"]
        assert len(set(platforms)) == 3
        self.app.write(f"[trust]\nprocess_platforms = {json.dumps(platforms)}", *nodes, *FUNCTIONS)
        self.app.command("deploy")

    def add_host(self, name, cleanup):
        succeed(run("ip", "netns", "add", self.spaces[name]))
        cleanup.callback(run, "ip", "netns", "delete", self.spaces[name])
        if name == "hub":
            self.ip("hub", "link add own type bridge")
        else:
            self.ip("hub", f"link add to-{name} type veth peer name own netns {self.spaces[name]}")
            self.ip("hub", f"link set to-{name} master own up")
        self.ip(name, f"address add {HOSTS[name]}/24 dev own")
        self.ip(name, "link set own up")

    def ip(self, host, words):
        succeed(run("ip", "-netns", self.spaces[host], *words.split()))

    def inside(self, host):
        return ("ip", "netns", "exec", self.spaces[host])

    def dial(self, host, port):
        """From the hub. A socket stays in the namespace of the thread that has made it."""

        def connect():
            with Path("/run/netns", self.spaces["hub"]).open() as space:
                os.setns(space, os.CLONE_NEWNET)
            return socket.create_connection((HOSTS[host], port), TIMEOUT_SECONDS)

        with ThreadPoolExecutor(1) as thread:
            return thread.submit(connect).result()

    def refused(self, host, function, cause):
        with closing(Client(self.dial(host, 7700))) as client:
            labels = (f'function="{function}"', f'cause="{cause}"')
            return metric(client.get("/metrics")[1], "cleave_refused_packets_total", *labels)

    def lines(self, function):
        return self.app.invoke(function, "lines").splitlines()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as cleanup:
        yield Cluster(tmp_path_factory.mktemp("cluster"), cleanup)


class Tap:
    """A client of the broker's, which hears all that it carries."""

    def __init__(self, cluster):
        self.wire = cluster.dial("broker", 4222).makefile("rwb")
        self.send(b'CONNECT {"verbose": false}\r\nSUB > 1\r\n')
        self.heard()

    def send(self, data):
        self.wire.write(data)
        self.wire.flush()

    def publish(self, subject, message):
        self.send(b"PUB %s %d\r\n%s\r\n" % (subject, len(message), message))

    def inject(self, subject, packet):
        self.publish(subject, len(packet).to_bytes(4, "little") + packet)

    def heard(self):
        """Each subject and message since the last time."""
        self.send(b"PING\r\n")
        messages = []
        while (words := self.wire.readline().split()) != [b"PONG"]:
            if words[0] == b"MSG":
                messages.append((words[1], self.wire.read(int(words[-1]) + 2)[:-2]))
        return messages


def request_to(member, messages):
    """The subject and the packet of a request that has travelled alone."""
    for subject, message in messages:
        if (
            message[4] == 1
            and message[12] == member
            and len(message) == 4 + int.from_bytes(message[:4], "little")
        ):
            return subject, message[4:]
    pytest.fail("there was none")


def test_the_broker_carries_no_plaintext(cluster):
    tap, secret = Tap(cluster), "the-combination-is-31-41-59"
    cluster.app.invoke("front", "relay", f"first forward second add {secret}")
    assert secret in cluster.lines("second")
    carried = tap.heard()
    assert {subject.split(b".")[-1] for subject, _ in carried} == {b"a", b"b", b"c"}
    assert not any(
        word.encode() in subject + message
        for subject, message in carried
        for word in (secret, "forward", "second")
    )
    tap.publish(b"control", secret.encode())
    assert any(secret.encode() in message for _, message in tap.heard())


def test_what_the_broker_repeats_changes_or_redirects_is_not_delivered(cluster):
    tap = Tap(cluster)
    cluster.app.invoke("front", "relay", "first forward second add genuine")
    carried = tap.heard()
    (to_b, for_first), (to_c, _) = request_to(FIRST, carried), request_to(SECOND, carried)
    before = {it: cluster.lines(it) for it in ("first", "second", "apart")}

    def readdressed(member):
        return for_first[:8] + bytes([member]) + for_first[9:]

    changed = for_first[:70] + bytes([for_first[70] ^ 1]) + for_first[71:]
    for subject, packet, host, function, cause in [
        (to_b, for_first, "b", "first", "replayed"),
        (to_b, changed, "b", "first", "forged"),
        (to_b, for_first[:20], "b", "first", "forged"),
        (to_c, readdressed(SECOND), "c", "second", "forbidden"),
        (to_c, readdressed(APART), "c", "apart", "forbidden"),
    ]:
        count = cluster.refused(host, function, cause)
        tap.inject(subject, packet)
        wait_for(lambda it=(host, function, cause), count=count: cluster.refused(*it) > count)
    for rubbish in (b"", b"\xff" * 7, bytes(64), b"\1\0\0\0\0"):
        tap.publish(to_b, rubbish)
    tap.heard()
    assert {it: cluster.lines(it) for it in before} == before
    assert before["second"].count("genuine") == 1
    assert [cluster.app.invoke("front", "relay", f"{it} add x") for it in ("second", "apart")] == [
        "EPERM"
    ] * 2


def test_the_largest_messages_cross(cluster):
    assert cluster.app.invoke("front", "bulk", "first unhandled 20 1000000") == "ENOSYS"


class Writers:
    """Clients that each write through all three nodes, and try again until they have a reply."""

    def __init__(self, cluster, name):
        self.cluster, self.name, self.numbers = cluster, name, itertools.count()
        self.acknowledged, self.retries, self.must_stop = [], 0, threading.Event()

    def write(self):
        while not self.must_stop.is_set():
            line = f"{self.name}-{next(self.numbers)}"
            assert wait_for(lambda line=line: self.attempt(line)).isdigit()
            self.acknowledged.append(line)

    def attempt(self, line):
        with (
            suppress(OSError, http.client.HTTPException),
            closing(Client(self.cluster.app.secure(self.cluster.dial("a", 8443)))) as client,
        ):
            return client.post("relay", f"first forward second add {line}", key=line)[1]
        self.retries += 1
        return None

    def await_progress(self):
        count = len(self.acknowledged)
        wait_for(lambda: len(self.acknowledged) >= count + 10)


def restart(cluster, name):
    cluster.daemons[name].end()
    time.sleep(0.1)
    cluster.daemons[name].start()


def cut(cluster, name, seconds):
    cluster.ip("hub", f"link set to-{name} down")
    time.sleep(seconds)
    cluster.ip("hub", f"link set to-{name} up")


@pytest.mark.parametrize(
    ("rounds", "seconds_cut"), [(1, 0.5), pytest.param(4, 8, marks=pytest.mark.full)]
)
def test_no_fault_loses_an_acknowledged_write_or_applies_one_twice(cluster, rounds, seconds_cut):
    writers = Writers(cluster, f"of{rounds}")
    with ThreadPoolExecutor(4) as threads:
        work = [threads.submit(writers.write) for _ in range(4)]
        try:
            writers.await_progress()
            for turn in range(rounds):
                for name in ("b", "broker", "a", "c"):
                    restart(cluster, name)
                    writers.await_progress()
                cut(cluster, ("c", "b", "broker", "a")[turn], seconds_cut)
                writers.await_progress()
        finally:
            writers.must_stop.set()
        for it in work:
            it.result()
    assert writers.retries > 0
    for function in ("first", "second"):
        lines = [it.split()[-1] for it in cluster.lines(function) if f"{writers.name}-" in it]
        assert sorted(lines) == sorted(writers.acknowledged)
