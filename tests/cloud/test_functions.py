"""The function API and HTTP, in one application that `cleave up` runs."""

import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cloud_support import Application, ledger, probe, wait_for

from support import memory_holds, run, succeed


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    app = Application(tmp_path_factory.mktemp("app"))
    app.write(
        probe(
            "front",
            'calls = ["back", "small", "ledger"]',
            'settings = { greeting = "grüß \\"dich\\"", batch = 64 }',
            clients="",
        ),
        probe("back", "instances = 3", "warm = 2", "in_flight = 4"),
        probe(
            "small",
            'message = "1 KiB"',
            "rate = 20",
            "in_flight = 2",
            'timeout = "300 ms"',
            'calls = ["back"]',
            clients='callers = ["anyone"]',
        ),
        ledger("ledger", clients=""),
    )
    with app.up():
        yield app


@pytest.fixture
def front(app):
    client = app.client("front")

    def ask(kind, body=""):
        status, reply = client.post(kind, body)
        assert status == 200, reply
        return reply

    yield ask
    client.close()


def test_settings_and_callers(app, front):
    assert [front("setting", it) for it in ("greeting", "batch", "other")] == [
        'grüß "dich"',
        "64",
        "none",
    ]
    assert front("who") == f"client:{app.owner} to 0"
    assert front("relay", "back/1 who") == "front to 1"


@pytest.mark.parametrize(
    ("order", "reply"),
    [
        ("back fail", "EREMOTEIO as asked"),
        ("back unhandled", "ENOSYS"),
        ("back a/b", "EINVAL"),
        ("back/3 echo", "EPERM"),
        ("nobody echo", "EPERM"),
        ("small relay ledger add x", "EPERM"),
        ("small relay front echo", "EPERM"),
        ("back zeros 1000001", "EMSGSIZE"),
        ("small echo " + "x" * 1025, "EMSGSIZE"),
        ("small relay back/1 nap 1500", "ETIMEDOUT"),
        ("back step", "ENOTCONN"),
    ],
    ids=lambda it: it[:30],
)
def test_a_call_that_fails_says_why(front, order, reply):
    assert front("relay", order) == reply


@pytest.mark.parametrize(("count", "size"), [(3, 0), (5000, 1), (200, 65_537), (12, 1_000_000)])
@pytest.mark.parametrize("to", ["back/0", "back/2"], ids=["directly", "by the node"])
def test_messages_arrive_whole(front, to, count, size):
    assert front("bulk", f"{to} echo {count} {size}") == str(count)


def test_a_request_over_the_largest_size_is_refused_by_its_sender(front):
    assert front("bulk", "back echo 1 1000001") == "EMSGSIZE"


def test_instances_take_turns(front):
    assert sorted(front("flood", "back who 6").splitlines()) == sorted(
        2 * [f"front to {it}" for it in range(3)]
    )


def test_blocking_handlers_run_together_up_to_the_limit_and_senders_wait(front):
    replies = front("flood", "back/0 nap 12 100").split()
    assert (len(replies), max(replies)) == (12, "4")


def test_a_handler_can_start_threads(front):
    assert front("thread", "21") == "42"


def test_an_idle_function_gives_up_its_threads(app, front):
    tasks = Path(f"/proc/{app.members('back')[0]['process']}/task")
    front("flood", "back/0 nap 4 100")
    assert len(list(tasks.iterdir())) > 2
    wait_for(lambda: len(list(tasks.iterdir())) == 2)


def test_timers(front):
    assert front("timers") == "103 0 -1 ENOENT"


def test_a_session_is_in_order_on_one_instance_and_then_ends(front):
    ended = int(front("relay", "back/1 ended"))
    assert front("converse", "back/1 step step step wait step wait") == "1@1 2@1 3@1 4@1 "
    wait_for(lambda: int(front("relay", "back/1 ended")) == ended + 1)


def test_a_connection_is_a_session(app):
    one, other = app.client("front"), app.client("front")
    assert [it.post("step")[1] for it in (one, one, other)] == ["1@0", "2@0", "1@0"]


def test_a_restart_loses_sessions_but_not_requests(app, front):
    assert [front("hold", "back/0") for _ in range(2)] == ["1@0", "2@0"]
    app.kill("back")
    assert front("relay", "back/0 echo still here") == "still here"
    assert front("hold", "back/0") == "ECONNRESET"


def test_a_request_with_a_key_takes_effect_once_even_across_a_restart(app):
    first = app.invoke("ledger", "add", "once", "--id", "k1")
    assert app.invoke("ledger", "add", "once", "--id", "k1") == first
    app.kill("ledger")
    assert app.invoke("ledger", "add", "once", "--id", "k1") == first
    assert app.invoke("ledger", "lines").split().count("once") == 1
    refused = app.attempt("invoke", "ledger", "add", "other", "--id", "k1")
    assert "422: this Idempotency-Key has been used for another request" in refused.stderr
    for _ in range(2):
        app.invoke("ledger", "add", "twice")
    assert app.invoke("ledger", "lines").split().count("twice") == 2


def test_the_calls_of_a_retried_request_take_effect_once(app):
    for _ in range(2):
        app.invoke("front", "flood", "ledger add 3 nested", "--id", "k2")
    assert app.invoke("ledger", "lines").split().count("nested") == 3
    assert app.invoke("front", "relay", "ledger add changed", "--id", "k2") == "EEXIST"


def test_a_function_can_repeat_a_request_by_its_key(app, front):
    assert front("once", "ledger add keyed") == front("once", "ledger add keyed")
    front("once", "ledger add rekeyed")
    lines = app.invoke("ledger", "lines").split()
    assert [lines.count(it) for it in ("keyed", "rekeyed")] == [1, 1]


def test_a_handler_that_crashes_changes_nothing(app):
    assert (
        "may have taken effect"
        in app.attempt("invoke", "ledger", "commit_and_crash", "lost").stderr
    )
    assert "lost" not in app.invoke("ledger", "lines")
    assert "ledger/0: EBUSY\n" in app.command("logs", "ledger")


def test_neither_the_node_nor_a_host_nor_the_disk_has_what_is_sent(app):
    secret, logged = "".join(reversed("eulav terces a")), b"start \x1b[31m"
    app.invoke("front", "relay", f"ledger add {secret}")
    assert secret in app.invoke("ledger", "lines")
    node, host = app.daemon.process.pid, app.members("ledger")[0]["process"]
    assert memory_holds(node, logged)
    assert not memory_holds(node, secret.encode())
    assert memory_holds(host, b"CLEAVE_SLOT")
    assert not memory_holds(host, secret.encode())
    files = [it.read_bytes() for it in (app.folder / "data").rglob("*") if it.is_file()]
    assert any(b"commit_and_crash" in it for it in files)
    assert not any(secret.encode() in it for it in files)


def test_the_rate_is_limited(app):
    client = app.client("small")
    wait_for(lambda: client.post("echo")[0] == 429)
    wait_for(lambda: "EAGAIN" in app.invoke("front", "flood", "small echo 50 x"))
    wait_for(lambda: client.post("echo") == (200, ""))


def test_clients_beyond_the_work_in_flight_are_refused(app):
    clients = [app.client("small") for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        statuses = sorted(pool.map(lambda it: it.post("nap", "1000")[0], clients))
    assert statuses == [200, 200, 503, 503]


@pytest.mark.parametrize(
    ("kind", "answer"),
    [("fail", (400, "as asked")), ("hidden", 404), ("unhandled", 404), ("../echo", 404)],
)
def test_clients_reach_only_the_listed_types(app, kind, answer):
    status, text = app.client("front").post(kind)
    assert answer in (status, (status, text))


def test_a_long_request_is_refused_before_its_body_is_sent(app):
    with app.secure(app.dial("small")) as wire:
        wire.sendall(b"POST /echo HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n")
        assert wire.recv(4096).startswith(b"HTTP/1.1 413")


def test_the_largest_request_of_a_client(app):
    body = "0123456789" * 100_000
    assert app.client("front").post("echo", body) == (200, body)
    assert succeed(app.attempt("invoke", "front", "echo", "--file", "-", stdin=body)).stdout == body
    refused = app.attempt("invoke", "front", "echo", "--file", "-", stdin=body + "!")
    assert "over 1000000 bytes" in refused.stderr


def test_only_listed_callers_are_heard(app, cleave, tmp_path):
    succeed(cleave("keygen", "--caller", tmp_path / "stranger.pem"))
    as_stranger = ("who", "--caller", tmp_path / "stranger.pem")
    assert "`http.callers`" in app.attempt("invoke", "front", *as_stranger).stderr
    assert app.invoke("small", *as_stranger) == "client: to 0"


def test_invoke_sends_nothing_to_another_function(app):
    elsewhere = app.members("small")[0]["address"]
    refused = app.attempt("invoke", "front", "echo", "--connect", elsewhere)
    assert 'is refused: it is function "small" of app' in refused.stderr
    assert "clients cannot reach" in app.attempt("invoke", "back", "echo").stderr
    assert "did you mean `front`" in app.attempt("invoke", "frnt", "echo").stderr


def test_one_statement_shows_the_whole_group(app, tmp_path):
    def verify(owner, *rules):
        (tmp_path / "policy.toml").write_text("\n".join(rules))
        address = app.members("small")[0]["address"]
        options = ("--policy", tmp_path / "policy.toml", "--group-of", owner)
        return run(app.cleave, "verify", "--connect", address, *options, env=app.env)

    rules = ('process_platforms = ["this-machine"]', "allow_development = true")
    shown = tomllib.loads(succeed(verify(app.owner, *rules)).stdout)
    members = {it["function"]: it for it in shown["members"]}
    assert {name: it["instances"] for name, it in members.items()} == {
        "front": 1,
        "back": 3,
        "small": 1,
        "ledger": 1,
    }
    assert (shown["function"], shown["measurement"]) == ("small", members["small"]["measurement"])
    assert len({it["measurement"] for it in members.values()}) == 4
    assert "not signed by owner" in verify("00" * 32, *rules).stderr
    assert "is a process" in verify(app.owner, rules[1]).stderr
    only_small = f'measurement = ["{shown["measurement"]}"]'
    assert '"front" of its group is refused' in verify(app.owner, *rules, only_small).stderr


def test_logs_cannot_steer_a_terminal(app):
    lines = [it.split(" ", 1)[1] for it in app.command("logs", "front").splitlines()]
    assert lines == ["front/0: init", "front/0: start <U+001B>[31m"]
    assert "\x1b" not in app.daemon.log.read_text()


def test_a_second_up_is_refused(app):
    assert "app is up already" in app.attempt("up").stderr
