"""Python's codec, protocol and package. cpython/scenarios.py has the host's side of most tests."""

import ast
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import pytest

from support import CLEAVE, MODEL, ROOT, memory_holds, on_model, run, succeed

HERE = Path(__file__).with_name("cpython")
SCENARIOS = HERE / "scenarios.py"
FUNCTIONS = [it for it in ast.parse(SCENARIOS.read_text()).body if isinstance(it, ast.FunctionDef)]
NAMES = [it.name for it in FUNCTIONS if not it.args.args and not it.name.startswith("_")]
TOOLCHAIN = ROOT / "build/lib/cleave/python"
LENIENT = 'process_platforms = ["this-machine"]\nallow_development = true\n'


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder")
    shutil.copy(HERE / "subject.py", folder)
    succeed(run(CLEAVE, "build", "subject.py", cwd=folder))
    (folder / "subject.py").unlink()
    return folder / "subject.cleave"


@pytest.mark.parametrize("name", NAMES)
def test_scenario(app, tmp_path, name):
    assert succeed(run(sys.executable, SCENARIOS, app, name, cwd=tmp_path)).stdout == ""


@pytest.mark.parametrize(
    "message",
    [
        "STEP, 0, 0, {}, 1000",
        "STEP, 0, 9999, {}, 1000",
        "STEP, 0, -1, {}, 1000",
        "STEP, 7, 0, {}, 1000",
        "GIVE, 99, 0",
        "GIVE, -1, 0",
        "RESULT, 1, ()",
    ],
)
def test_a_host_that_breaks_the_protocol_stops_the_enclave(app, message):
    succeed(run(sys.executable, SCENARIOS, app, "_break_protocol", message))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (r"__cleave__\.step\(1\)", "pass"),
        (r"__cleave__\.step\(1\)", r"\g<0>; \g<0>"),
        (
            r"__cleave__\.step\(1\)",
            "from _cleave.edge import *; side.ask(STEP, 0, 1, {'key': 1}, 1000)",
        ),
    ],
    ids=["skipped", "twice", "with another global"],
)
def test_each_step_is_taken_once_as_planned(app, tmp_path, old, new):
    copy = Path(shutil.copytree(app, tmp_path / app.name))
    succeed(run(sys.executable, copy))
    for chunk in (copy / "_cleave/modules").glob("*.py"):
        chunk.write_text(re.sub(old, new, chunk.read_text()))
    assert "the host broke the protocol" in run(sys.executable, copy).stderr


def test_printed_text_keeps_its_order(app):
    printed = succeed(run(sys.executable, SCENARIOS, app, "_speak")).stdout
    assert printed == "before\ninside-[1.5]-0\nafter\n"


def test_a_second_interrupt_ends_a_long_call(app):
    # A shell makes its background jobs ignore the signal, and Python would then set no handler.
    command = ["env", "--default-signal=INT", sys.executable, SCENARIOS, app, "_spin"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as host:
        try:
            assert host.stdout.readline() == b"spinning\n"
            time.sleep(0.5)
            host.send_signal(signal.SIGINT)
            assert b"interrupt again" in host.stderr.readline()
            host.send_signal(signal.SIGINT)
            assert host.wait(10) == -signal.SIGINT
        finally:
            host.kill()


def test_the_secret_worlds_stack_has_a_guard(app):
    succeed(run(sys.executable, SCENARIOS, app, "_nest", "100"))
    assert "stack" in run(sys.executable, SCENARIOS, app, "_nest", "1000000").stderr


@pytest.mark.full
def test_both_worlds_run_on_the_model_of_sgx(tmp_path):
    shutil.copy(HERE / "subject.py", tmp_path)
    succeed(run(MODEL, "build", "subject.py", cwd=tmp_path))
    for name in "calls_nest_and_take_keywords", "a_leak_stops_the_enclave_for_good":
        succeed(
            run(sys.executable, SCENARIOS, "subject.cleave", name, cwd=tmp_path, env=on_model())
        )


def test_only_its_owner_provisions_a_secret(app, tmp_path):
    def cleave(*arguments):
        return run(CLEAVE, *arguments, cwd=tmp_path)

    token = os.urandom(16).hex().encode()
    (tmp_path / "token").write_bytes(token)
    policy = succeed(cleave("measure", app / "enclave.so")).stdout
    (tmp_path / "policy.toml").write_text(LENIENT + policy)
    succeed(cleave("keygen", "--owner", "stranger.pem"))
    printed = succeed(cleave("keygen", "--owner", "owner.pem")).stdout
    owner = re.search(r"[0-9a-f]{64}", printed)[0]
    command = [sys.executable, SCENARIOS, app, "_receive", owner]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as host:
        try:
            address = re.search(rb"'token' on (\S+)", host.stderr.readline())[1].decode()
            options = ["provision", "--policy=policy.toml", f"--connect={address}", "token"]
            assert cleave(*options, "--owner=stranger.pem").returncode != 0
            assert b"it is not the owner" in host.stderr.readline()
            succeed(cleave(*options, "--owner=owner.pem"))
            assert int(host.stdout.readline()) == sum(token)
            assert not memory_holds(host.pid, token)
            assert memory_holds(host.pid, owner.encode())
        finally:
            host.kill()


def test_the_package_works_without_an_enclave(tmp_path):
    def plain(code, **variables):
        variables["PYTHONPATH"] = str(ROOT / "languages/python/package")
        return run(
            sys.executable, "-Bc", f"from cleave import *; {code}", cwd=tmp_path, env=variables
        )

    copied = "a = [[1]]; b = secret(a); a[0].pop(); print(b, declassify(a) is a, len(random(5)))"
    assert plain(copied).stdout == "[[1]] True 5\n"
    for refused in "secret(None)", "secret([print])", "declassify({1: object()})":
        assert "TypeError" in plain(refused).stderr

    value = "{'a': (1, 2**80, -0.0), b'b': [None, True, {1}]}"
    for make in value, "0":
        assert plain(f"print(sealed('k', lambda: {make}) == {value})").stdout == "True\n"
    assert (tmp_path / "k.plain").stat().st_mode & 0o777 == 0o600
    (tmp_path / "k.plain").write_text("[")
    assert "k.plain is damaged" in plain("sealed('k')").stderr

    ask = f"print(provisioned('token', '{'ab' * 32}'))"
    assert "secrets/token" in plain(ask).stderr
    (tmp_path / "token").write_text("delivered")
    assert plain(ask, CLEAVE_SECRETS=".").stdout == "b'delivered'\n"


def test_every_library_that_is_offered_loads_inside(tmp_path):
    ask = "from front.standard import COMPUTING; print(*sorted(COMPUTING - {'__future__', 'time'}))"
    offered = run(TOOLCHAIN / "bin/python3", "-Sc", ask, cwd=TOOLCHAIN / "toolchain").stdout.split()
    assert len(offered) > 40
    body = "".join(f"    import {it}\n    names.append({it}.__name__)\n" for it in offered)
    (tmp_path / "app.py").write_text(
        "import cleave\nkey = cleave.random()\n"
        f"def load():\n    names = [len(key)]\n{body}    return cleave.declassify(names)\n"
        "print(*load())\n"
    )
    succeed(run(CLEAVE, "build", "app.py", cwd=tmp_path))
    printed = succeed(run(sys.executable, tmp_path / "app.cleave")).stdout.split()
    assert printed == ["32", *offered]


def test_a_package_is_bundled_unless_it_needs_native_code(tmp_path):
    files = {
        "fast/__init__.py": "if SETUP:\n    pass\nelse:\n    from . import core\n",
        "fast/core.py": "try:\n    from . import _c\nexcept ImportError:\n    raise\n",
        "fast/_c.abi3.so": "",
        "either/__init__.py": "try:\n    from ._c import f\nexcept:\n    from .py import f",
        "either/_c.abi3.so": "",
        "either/py.py": "import zlib\ndef f(data):\n    return zlib.crc32(data)\n",
    }
    for name, text in files.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(text)

    def run_with(package):
        use = f"cleave.declassify({package}.f(cleave.secret(b'a')))"
        (tmp_path / "app.py").write_text(f"import cleave, {package}\nprint({use})\n")
        return run(CLEAVE, "run", "app.py", cwd=tmp_path, env={"PYTHONPATH": f"{tmp_path}/site"})

    assert int(succeed(run_with("either")).stdout) == zlib.crc32(b"a")
    assert "imports `fast._c`, which has native code" in run_with("fast").stderr
