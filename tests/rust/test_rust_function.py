"""Cloud functions in Rust. Most of these run the handlers of function/src/lib.rs."""

import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cloud_examples import Application, wait_for
from support import CLEAVE, succeed

PROBES = Path(__file__).parent / "function"
SECRET = "swordfish-1729"
SMALLEST = """name = "small"
[function.front]
crate = "."
http = { types = ["try"] }
"""

PANICS = """use cleave::function::{log, on};
cleave::function!(|| on("try", async |request| {
    let text = request.text()?;
    assert!(!text.starts_with("panic"), "{text}");
    log(text);
    Ok("")
}));
"""
HOOKS = """use std::{fs, io::Write};
cleave::function!(init, start = || note("start "), stop = || note("stop "));
fn init() {
    cleave::function::on("try", async |_| Ok(fs::read("history")?));
}
async fn note(text: &str) {
    let file = fs::File::options().create(true).append(true).open("history");
    file.unwrap().write_all(text.as_bytes()).unwrap();
}
"""
TWICE = """cleave::function!(init);
fn init() {
    for _ in 0..2 {
        cleave::function::on("try", async |_| Ok(""));
    }
}
"""
PLAIN = """use cleave::function::{block_on, call, setting};
fn main() {
    println!("{:?} {:?}", block_on(call("a", "b", "")), setting("c"));
}
"""

full = pytest.mark.full


@pytest.fixture(scope="module", autouse=True)
def environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(CLEAVE.parent), prepend=os.pathsep)
        patch.setenv("CARGO_TARGET_DIR", str(tmp_path_factory.mktemp("target")))
        yield


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    app = Application(PROBES / "app.toml", tmp_path_factory.mktemp("data"))
    with app.up():
        yield app


def ask(app, kind, body=""):
    return app.invoke("front", kind, body).decode()


def relay(app, to, kind, body=""):
    return ask(app, "relay", json.dumps([to, kind, body]))


def small(package, source, keys=""):
    package.write({"src/lib.rs": source, "app.toml": SMALLEST + keys})
    return Application(package.folder / "app.toml", package.folder / "data")


@full
def test_a_handler_knows_its_request_and_its_function(app):
    front = json.loads(ask(app, "about"))
    assert front.pop("caller").startswith("client:")
    assert front == {"type": "about", "greeting": "grüezi", "instance": [None, 0], "backs": 2}
    back = json.loads(relay(app, "back/1", "about"))
    assert (back["caller"], back["instance"]) == ("front", [None, 1])
    assert (back["greeting"], back["backs"]) == (None, None)
    wait_for(lambda: "started as Some(1)" in app.logs("back"), "the start hook's line")


@full
@pytest.mark.parametrize(
    ("to", "kind", "body", "outcome"),
    [
        ("back", "echo", "", ""),
        ("back", "echo", "a\0b", "a\0b"),
        ("back", "slow", "soon", "Failed: invalid digit found in string"),
        ("back", "add", "1", "Failed: this type of request needs a session"),
        ("back", "missing", "", "NoHandler"),
        ("back", "oversized", "", "TooLarge"),
        ("back", "ec\0ho", "", "Invalid"),
        ("front", "echo", "", "NotAllowed"),
    ],
)
def test_a_call_gives_its_reply_or_the_cause(app, to, kind, body, outcome):
    assert relay(app, to, kind, body) == outcome


@full
def test_ordinary_crates_need_no_permissions(app):
    words = {"short": "abc", "long": "é" * 5000}
    digests = {key: hashlib.sha256(word.encode()).hexdigest() for key, word in words.items()}
    assert json.loads(relay(app, "keeper", "crates", json.dumps(words))) == digests


@full
def test_files_are_sealed_state_that_outlasts_a_kill(app):
    assert relay(app, "keeper", "files", "one") == "1 one"
    app.kill("keeper")
    assert relay(app, "keeper", "files", " two") == "1 one two"
    assert [ask(app, "once", " three") for _ in range(2)] == ["1 one two three"] * 2
    assert not (PROBES / "notes").exists()


@full
def test_calls_are_in_flight_together(app):
    assert ask(app, "overlap") == "0 400 900"


@full
def test_calls_beyond_the_window_wait_their_turn(app):
    assert ask(app, "flood").split() == [str(number) for number in range(200)]


@full
def test_a_call_can_be_dropped_in_flight(app):
    assert ask(app, "abandon") == "600"


@full
def test_a_thread_can_call(app):
    assert ask(app, "thread") == "5"


@full
def test_one_handler_wakes_another(app):
    with ThreadPoolExecutor() as pool:
        held = pool.submit(ask, app, "hold")
        wait_for(lambda: not app.refusal("front", "release", "go on"), "the handler to be held")
        assert held.result() == "go on"


@full
def test_each_session_has_its_own_state_until_it_ends(app):
    assert ask(app, "sessions") == "1 10 a 3 ab 10"
    wait_for(lambda: relay(app, "back/1", "dropped") == "2", "both totals to be dropped")


@full
def test_each_connection_is_a_session(app):
    assert [ask(app, "add", "7") for _ in range(2)] == ["7", "7"]


@full
def test_timers_run_until_they_are_cancelled_and_are_then_freed(app):
    assert ask(app, "timers") == "[1, 0, 3] (true, false) false 0"


def test_a_panic_stops_the_function_and_shows_none_of_its_message(package):
    app = small(package, PANICS)
    with app.up():
        said = app.refusal("front", "try", f"panic {SECRET}")
        wait_for(lambda: "called abort" in app.logs(), "the cause")
        wait_for(lambda: not app.refusal("front", "try", "again"), "a restart")
        assert said
        assert SECRET not in said + app.logs()

        ask(app, "try", SECRET)
        wait_for(lambda: SECRET in app.logs(), "the control")


@full
def test_the_hooks_run_at_each_start_and_orderly_end(package):
    app = small(package, HOOKS, "state = true")
    for history in ("start ", "start stop start "):
        with app.up():
            assert ask(app, "try") == history


@full
def test_a_type_with_two_handlers_is_named_in_the_log(package):
    app = small(package, TWICE)
    result = app.attempt("up", "--listen", "127.0.0.1:0")
    assert result.returncode == 1
    assert b'cannot handle "try": it has a handler already' in result.stdout + result.stderr


@full
@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("pub fn init() {}", "name its hooks with `cleave::function!`"),
        ("cleave::function!(missing);", "cannot find function `missing`"),
    ],
)
def test_a_package_that_is_no_function_is_refused(source, cause, package):
    result = small(package, source).attempt("up", "--listen", "127.0.0.1:0")
    assert result.returncode == 1
    assert cause in result.stderr.decode()


@full
def test_a_plain_build_says_that_it_has_no_runtime(package):
    package.write({"src/main.rs": PLAIN})
    assert succeed(package.cargo("run")).stdout == "Err(NotDeployed) None\n"
