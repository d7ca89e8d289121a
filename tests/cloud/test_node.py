"""`cleave node`, deployments to it, and what a node that cheats can get."""

import http.server
import json
import select
import shutil
import signal
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
from cloud_support import Application, ledger, metric, node, platform_of, probe, wait_for

from quoter import quoting_service
from support import MODEL, on_model, run, succeed

FUNCTIONS = (probe("front", 'calls = ["ledger"]', clients=""), ledger("ledger"))


def fetch(address, path, body=None, headers=None):
    request = urllib.request.Request(f"http://{address}{path}", body, headers or {})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as refusal:
        with refusal:
            return refusal.code, refusal.read()


class Site:
    """An application, and one node that has a platform key of its own."""

    def __init__(self, folder):
        self.app, self.platforms = Application(folder), []
        self.node = node(folder, "a", "--owner", self.app.owner, "--listen", "127.0.0.1:0")
        self.programs = folder / "a/cleave/nodes/a" / self.app.owner / "app/programs"

    def start(self, *functions):
        self.address = self.node.start()[1]
        self.write(*functions)

    def write(self, *functions, address=None):
        trust = f"[trust]\nprocess_platforms = {json.dumps(self.platforms)}"
        place = f'[node.a]\naddress = "{address or self.address}"'
        self.app.write(trust, place, *(functions or FUNCTIONS))

    def ask(self, order):
        return self.app.invoke("front", "relay", order)


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    try:
        site.start()
        site.first_refusal = site.app.attempt("deploy").stderr
        site.platforms = [platform_of(site.node)]
        yield site
    finally:
        site.node.end()


@pytest.fixture
def site(shared_site):
    shared_site.write()
    shared_site.app.command("deploy")
    return shared_site


@contextmanager
def go_between(address, change=lambda answer: answer):
    """Passes commands on to a node, and yields its own address and what it has passed."""
    passed = []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.answer(*fetch(address, self.path))

        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            warrant = {"cleave-warrant": self.headers["cleave-warrant"]}
            status, answer = fetch(address, self.path, body, warrant)
            passed.append((body, warrant, answer))
            self.answer(status, change(answer))

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("content-length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", passed
        server.shutdown()


def test_a_platform_that_the_manifest_does_not_list_gets_no_keys(shared_site):
    assert "no function gets keys" in shared_site.first_refusal
    assert f"on platform {shared_site.platforms[0]}" in shared_site.first_refusal


def test_it_listens_on_loopback_by_default(cleave):
    assert "[default: 127.0.0.1:7700]" in succeed(cleave("node", "--help")).stdout


def test_only_a_known_owner_is_obeyed(site, cleave, tmp_path):
    stranger = succeed(cleave("keygen", "--owner", tmp_path / "key.pem")).stdout.strip()
    for command in ("deploy", "down", "logs"):
        refused = site.app.attempt(command, "--owner", tmp_path / "key.pem")
        assert f"was not started with --owner {stranger}" in refused.stderr
    assert fetch(site.address, "/command", b"down") == (403, b"the command is not signed")
    assert site.app.invoke("front", "echo", "still up") == "still up"


def test_a_command_is_good_once_and_as_it_was_signed(site):
    with go_between(site.address) as (address, passed):
        site.write(address=address)
        site.app.command("status")
    [(body, warrant, _)] = passed
    assert b"has been given before" in fetch(site.address, "/command", body, warrant)[1]


def test_health_and_metrics(site):
    site.ask("ledger add counted")
    site.app.kill("front")
    assert fetch(site.address, "/healthz") == (200, b"ok\n")
    text = fetch(site.address, "/metrics")[1].decode()
    assert metric(text, "cleave_requests_total", 'function="ledger"', '"handled"') == 1
    assert metric(text, "cleave_restarts_total") == 1
    assert metric(text, "cleave_running") == 2
    assert "# TYPE cleave_restarts_total counter\n" in text


def test_state_outlasts_an_upgrade_a_down_and_the_nodes_end(site):
    site.ask("ledger add before")
    site.write(FUNCTIONS[0], ledger("ledger", "settings = { version = 2 }"))
    address = site.app.members("front")[0]["address"]
    site.app.command("deploy")
    assert site.app.members("front")[0]["address"] == address
    site.ask("ledger add upgraded")
    site.app.command("down")
    assert "ledger/0: it has ended" not in site.node.log.read_text().rpartition("front/0: start")[2]
    assert "front/0: stop\n" in site.node.log.read_text().rpartition("front/0: start")[2]
    assert "app is not deployed" in site.app.attempt("status").stderr
    site.app.command("deploy")
    hosts = [Path(f"/proc/{site.app.members(it)[0]['process']}/exe") for it in ("front", "ledger")]
    site.node.end()
    wait_for(lambda: not any(it.exists() for it in hosts))
    site.start()
    assert site.ask("ledger lines").split()[-2:] == ["before", "upgraded"]


def test_a_function_is_not_moved_away_from_its_state_unasked(site, tmp_path):
    site.ask("ledger add left")
    other = node(site.app.folder, "b", "--owner", site.app.owner, "--listen", "127.0.0.1:0")
    refusal = 'the state of "ledger" is on node "a", but the manifest puts it on "b"'
    with other.running() as greeting:
        place = f'[node.b]\naddress = "{greeting[1]}"'
        site.app.write(place, ledger("ledger"))
        assert refusal in site.app.attempt("deploy").stderr
        assert "`process_platforms`" in site.app.attempt("deploy", "--leave-state").stderr
        site.write(place, probe("front", 'calls = ["back"]'), probe("back", 'nodes = ["b"]'))
        assert "start it with --nats URL" in site.app.attempt("deploy").stderr
        # From a machine that remembers nothing, it is the nodes that tell.
        site.write(place, ledger("ledger", 'nodes = ["b"]'))
        words = ("deploy", site.app.manifest, "--owner", site.app.key)
        assert refusal in run(site.app.cleave, *words, env={"XDG_DATA_HOME": str(tmp_path)}).stderr
    site.write()
    assert "left" in site.ask("ledger lines")


def test_a_function_that_does_not_start_fails_the_deployment_with_its_log(site):
    site.write(probe("front", "settings = { crash = true }"))
    refused = site.app.attempt("deploy")
    assert refused.returncode == 1
    assert "app/front/0 has not started\n  " in refused.stderr
    assert "abort" in refused.stderr


CHANGES = {
    "a setting": (FUNCTIONS[0], ledger("ledger", "settings = { pause = 1 }")),
    "its code": (FUNCTIONS[0], ledger("ledger", 'options = ["-Dfclose=fflush"]')),
    "a limit": (FUNCTIONS[0], ledger("ledger", "rate = 5")),
    "a permission": (FUNCTIONS[0], ledger("ledger", 'calls = ["front"]')),
    "its group": (
        probe("front", 'calls = ["ledger"]', 'group = "other"', clients=""),
        ledger("ledger", 'group = "other"'),
    ),
}
QUICK = ("a setting", "its group")


@pytest.mark.parametrize(
    "change", [pytest.param(it, marks=[pytest.mark.full] * (it not in QUICK)) for it in CHANGES]
)
def test_a_changed_function_gets_no_keys_from_the_root_or_from_a_kept_grant(site, change, tmp_path):
    with go_between(site.address) as (address, passed):
        site.write(*CHANGES[change], address=address)
        site.app.command("deploy")
    status, (_, _, offers), grants = passed
    assert status and grants
    shutil.copy(site.programs / "ledger", tmp_path)

    def other_offers(answer):
        return offers if answer[0] == offers[0] else answer

    with go_between(site.address, other_offers) as (address, passed):
        site.write(address=address)
        refused = site.app.attempt("deploy")
    assert "which is not that of the function as it was built here" in refused.stderr
    assert len(passed) == 2

    site.write()
    site.app.command("deploy")
    replace_program(site, "ledger", tmp_path / "ledger")


def replace_program(site, function, program):
    """The node starts again with another program in its record, but with the same sealed grant."""
    record = site.programs.parent / "deployment"
    old, new = (site.programs / function).read_bytes(), program.read_bytes()
    site.node.end()
    assert old != new
    record.write_bytes(record.read_bytes().replace(with_length(old), with_length(new)))
    site.start()
    for name in ("front", "ledger"):
        state = "unattested" if name == function else "running"
        wait_for(lambda name=name, state=state: site.app.members(name)[0]["state"] == state)


def with_length(data):
    size, digits = len(data), b""
    while size >= 128:
        size, digits = size >> 7, digits + bytes([size & 127 | 128])
    return digits + bytes([size]) + data


@pytest.mark.full
def test_the_same_code_under_another_signer_cannot_use_a_kept_grant(site, cleave, tmp_path):
    shutil.copy(site.programs / "front", tmp_path)
    succeed(cleave("keygen", tmp_path / "key.pem"))
    succeed(
        cleave("sign", "--key", tmp_path / "key.pem", "--security-version=1", tmp_path / "front")
    )
    replace_program(site, "front", tmp_path / "front")


def test_evidence_of_an_earlier_run_gets_a_node_nothing(site):
    with go_between(site.address) as (address, passed):
        site.write(address=address)
        site.app.command("deploy")
    offers = passed[1][2]
    with go_between(site.address, lambda it: offers if it[0] == offers[0] else it) as (address, _):
        site.write(address=address)
        refused = site.app.attempt("deploy")
    assert "the grant is not one that this function's owner has made for this run" in refused.stderr


def test_invoke_refuses_a_deployment_that_has_been_replaced(site):
    record = site.programs.parent / "deployment"
    old = record.read_bytes()
    site.app.command("deploy")
    site.node.end()
    record.write_bytes(old)
    site.start()
    assert "has replaced" in site.app.attempt("invoke", "front", "echo").stderr


def test_up_ends_in_good_order_and_says_why_it_cannot_start(tmp_path):
    app = Application(tmp_path)
    app.write(probe("front"))
    with app.up():
        assert app.daemon.end(signal.SIGINT) == 0
    assert app.daemon.log.read_text().endswith("app/front/0: stop\n")
    app.write("[trust]\nprocess_platforms = []", probe("front"))
    refused = app.attempt("up")
    assert (refused.returncode, "no function gets keys" in refused.stderr) == (1, True)
    program = tmp_path / "data/cleave/nodes/local" / app.owner / "app/programs/front"
    assert "this is a cloud function" in run(program, env=app.env).stderr


def test_clients_cannot_fill_the_heap_and_a_function_that_does_is_told_where_to_raise_it(tmp_path):
    app = Application(tmp_path)
    app.write(
        probe("front", 'heap = "16 MiB"', clients=""), probe("tiny", 'heap = "1 MiB"', clients="")
    )
    with app.up():
        wires = [app.secure(app.dial("front")) for _ in range(30)]
        for wire in wires:
            wire.sendall(b"POST /echo HTTP/1.1\r\nContent-Length: 1000000\r\n\r\n" + bytes(999_999))
        answered, *_ = wait_for(lambda: select.select(wires, [], [], 0)[0])
        assert answered.recv(4096).startswith(b"HTTP/1.1 503")
        assert app.invoke("front", "echo", "alive") == "alive"
        assert app.members("front")[0]["restarts"] == 0
        app.attempt("invoke", "tiny", "echo", "--file", "-", stdin="x" * 1_000_000)
        wait_for(lambda: "it has ended" in app.command("logs", "tiny"))
        assert "raise function.tiny.heap in the manifest" in app.command("logs", "tiny")


@pytest.mark.full
def test_functions_run_on_the_model_of_sgx(tmp_path):
    with quoting_service(tmp_path) as quoter:
        app = Application(tmp_path, env=on_model() | {"CLEAVE_AESM": quoter.address}, cleave=MODEL)
        trust = f'[trust]\nprocess_platforms = ["{quoter.public_key.hex()}"]'
        app.write(
            trust, FUNCTIONS[0], ledger("ledger", "store = { insecure_allow_rollback = true }")
        )
        with app.up():
            app.invoke("front", "relay", "ledger add sealed")
            app.kill("ledger")
            assert app.invoke("front", "relay", "ledger lines") == "sealed\n"


@pytest.mark.full
def test_receipts_are_kept_for_each_sender_up_to_a_limit(tmp_path):
    app = Application(tmp_path)
    app.write(FUNCTIONS[0], ledger("ledger", clients=""))
    with app.up():
        app.invoke("ledger", "add", "client", "--id", "one")
        app.invoke("front", "relay", "ledger add old", "--id", "two")
        app.invoke("front", "flood", "ledger add 16383 x")
        app.kill("ledger")
        app.invoke("front", "relay", "ledger add old", "--id", "two")
        assert app.invoke("ledger", "lines").split().count("old") == 1
        app.invoke("front", "flood", "ledger add 100 x")
        app.kill("ledger")
        app.invoke("front", "relay", "ledger add old", "--id", "two")
        app.invoke("ledger", "add", "client", "--id", "one")
        lines = app.invoke("ledger", "lines").split()
        assert [lines.count(it) for it in ("client", "old", "x")] == [1, 2, 16483]


@pytest.mark.full
def test_a_destroyed_store_takes_its_receipts_with_it(tmp_path):
    app = Application(tmp_path)
    app.write(ledger("ledger", clients=""))
    with app.up():
        app.invoke("ledger", "add", "old", "--id", "one")
        app.invoke("ledger", "destroy")
        wait_for(lambda: "destroyed" in app.command("logs"))
        assert "EBUSY" in app.command("logs")
        for _ in range(2):
            app.invoke("ledger", "add", "new", "--id", "one")
        assert app.invoke("ledger", "lines") == "new\n"
        assert app.members("ledger")[0]["restarts"] == 0


@pytest.mark.full
def test_a_store_moves_with_its_function_by_its_recovery_key(tmp_path, cleave):
    app = Application(tmp_path)
    nodes = [node(tmp_path, it, "--owner", app.owner, "--listen", "127.0.0.1:0") for it in "ab"]
    key = succeed(cleave("keygen", "--recovery", tmp_path / "recovery.pem")).stdout.strip()
    with nodes[0].running() as a, nodes[1].running() as b:
        places = f'[node.a]\naddress = "{a[1]}"\n[node.b]\naddress = "{b[1]}"'
        app.write(places, probe("front", "instances = 2"))
        assert "`process_platforms`" in app.attempt("deploy").stderr
        platforms = f"process_platforms = {json.dumps([platform_of(it) for it in nodes])}"

        def place(name):
            own = ledger("ledger", f'nodes = ["{name}"]', f"store = {{ {key} }}", clients="")
            app.write(f"[trust]\n{platforms}", places, own)
            return tmp_path / name / "cleave/nodes" / name / app.owner / "app"

        old = place("a")
        app.command("deploy")
        app.invoke("ledger", "add", "moved")
        app.command("down")
        new = place("b")
        store = shutil.copy(*(old / "state").iterdir(), new / "state")
        assert "has not started" in app.attempt("deploy").stderr
        app.command("down")
        policy = succeed(cleave("measure", new / "programs/ledger")).stdout
        (tmp_path / "policy.toml").write_text(f"{policy}{platforms}\nallow_development = true")
        options = ("--key", "recovery.pem", "--policy", "policy.toml")
        succeed(cleave("store", "recover", *options, store, cwd=tmp_path))
        app.command("deploy")
        assert app.invoke("ledger", "lines") == "moved\n"


@pytest.mark.full
def test_deployments_leave_nothing_behind_in_the_node(site):
    def holdings():
        process = Path(f"/proc/{site.node.process.pid}")
        maps = (process / "maps").read_text().count("switchboard")
        return *(len(list((process / it).iterdir())) for it in ("fd", "task")), maps

    site.ask("ledger lines")
    before = holdings()
    for _ in range(10):
        site.app.command("deploy")
        site.ask("ledger lines")
    wait_for(lambda: all(now <= then for now, then in zip(holdings(), before, strict=True)))
