"""`cleave analyze`, `build` and `run`, and the other commands on what they make."""

import json
import re
import shutil
import sys
from textwrap import dedent

import pytest

from support import CLEAVE, MODEL, ROOT, diagnostics, on_model, run, succeed

SIGNER = """
    import sys
    import cleave

    key = cleave.secret(int("7"))

    def mix(left, right):
        return left * right

    def sign(number):
        return cleave.declassify(mix(number, key))

    def main():
        print(sign(6), mix(2, 3), *sys.argv[1:])

    main()
"""


@pytest.fixture
def write(tmp_path):
    def write(text, name="app.py"):
        (tmp_path / name).write_text(dedent(text).lstrip("\n"))
        return tmp_path / name

    return write


@pytest.fixture
def here(tmp_path):
    def here(*arguments, command=CLEAVE, env=None):
        variables = {"CLEAVE_PYTHON": sys.executable} | (env or {})
        return run(command, *arguments, cwd=tmp_path, env=variables)

    return here


def classes(result):
    return {it["name"]: it["class"] for it in json.loads(succeed(result).stdout)}


def measurement(here):
    return json.loads(succeed(here("report", "--json", "app.cleave")).stdout)["enclaves"][0][
        "measurement"
    ]


def test_analysis_sorts_functions_and_says_why(write, here):
    write(SIGNER)
    printed = succeed(here("analyze", "app.py", "--flag", "x")).stdout
    assert printed.startswith("42 6 --flag x\n")
    assert re.search(
        r"Trusted.*sign +app.py:9 +uses the secret `key` at line 10\n"
        r".*Neutral.*mix +app.py:6 +is given a secret at line 10\n"
        r".*Untrusted.*main +app.py:12 +sees no secret",
        printed,
        re.DOTALL,
    )


def test_a_path_that_no_run_takes_is_placed(write, here):
    write(SIGNER + "\n    def never():\n        return mix(key, key)\n")
    assert classes(here("analyze", "--json", "app.py"))["never"] == "trusted"


def test_analysis_warns_of_likely_leaks(write, here):
    write("""
        import cleave
        def show(is_verbose):
            key = cleave.random()
            print(cleave.declassify(len(key)))
            if is_verbose:
                print(key)
            if key[0]:
                print("set")
        show(False)
    """)
    found = diagnostics(succeed(here("analyze", "--static", "app.py")).stderr)
    assert [(it.line, it.message) for it in found] == [
        (6, "this may pass a secret to the host"),
        (8, "a secret may decide whether this runs"),
    ]


def test_a_run_shows_what_the_source_does_not(write, here, tmp_path):
    write("""
        import cleave
        def double(value):
            return value * 2
        def apply(name):
            return cleave.declassify(globals()[name](cleave.secret(name)))
        print(apply("double"))
    """)
    assert classes(here("analyze", "--json", "--static", "app.py"))["double"] == "untrusted"
    assert classes(here("analyze", "--json", "app.py"))["double"] == "neutral"
    trace = tmp_path / "app.cleave-trace"
    seen = {"caller": "app.py:apply", "callee": "app.py:double", "secrets": ["value"]}
    assert seen in map(json.loads, trace.read_text().splitlines())

    trace.write_bytes(b"\xef\xbb\xbf" + trace.read_bytes().replace(b"\n", b"\r\n"))
    assert succeed(here("run", "app.py")).stdout == "doubledouble\n"
    trace.write_text('{"cleave-trace": 2}\n')
    assert "is not a trace in format 1" in here("run", "app.py").stderr


def test_a_module_that_the_enclave_lacks_is_named_with_its_import(write, here, tmp_path):
    write(SIGNER)
    succeed(here("build", "app.py"))
    write("""
        import cleave
        import sqlite3
        def store():
            sqlite3.connect(":memory:").execute("select ?", [cleave.random()])
    """)
    result = here("build", "app.py")
    error, use, _ = diagnostics(result.stderr)
    assert (result.returncode, error.file, error.line, use.line) == (1, "app.py", 2, 4)
    assert "lacks the module `sqlite3`" in error.message
    assert [it.name for it in tmp_path.iterdir()] == ["app.py"]


def test_a_literal_secret_gets_a_warning_and_is_not_in_the_hosts_modules(write, here, tmp_path):
    write("""
        import cleave
        key = cleave.secret("hunter2-literal")
        print("shown-literal", cleave.declassify(len(key)))
        print("host-literal")
    """)
    (warning,) = diagnostics(succeed(here("build", "app.py")).stderr)
    assert (warning.severity, warning.line) == ("warning", 2)
    files = [it for it in (tmp_path / "app.cleave").rglob("*") if it.is_file()]

    def holders(text):
        return {it.name for it in files if text in it.read_bytes()}

    assert holders(b"hunter2-literal") == {"enclave.so"}
    assert holders(b"host-literal") - {"enclave.so"}
    assert "enclave.so" not in holders(b"host-literal")


def test_the_measurement_covers_trusted_code_only_and_not_the_folder(write, here, tmp_path):
    def measured(text):
        write(text)
        succeed(here("build", "app.py"))
        return measurement(here)

    first = measured(SIGNER)
    assert measured(SIGNER.replace("left * right", "left + right")) != first
    assert measured(SIGNER.replace("sign(6)", "sign(8)")) == first
    (tmp_path / "a földer").mkdir()
    write(SIGNER, "a földer/app.py")
    assert succeed(here("run", "a földer/app.py")).stdout == "42 6\n"
    assert first in succeed(here("measure", "a földer/app.cleave")).stdout


def test_run_builds_again_only_after_a_change(write, here, tmp_path):
    write(SIGNER)
    library = tmp_path / "app.cleave/enclave.so"
    assert succeed(here("run", "app.py", "--help")).stdout == "42 6 --help\n"
    built = library.stat().st_mtime_ns
    succeed(here("run", "app.py"))
    assert library.stat().st_mtime_ns == built
    write(SIGNER.replace('"7"', '"8"'))
    assert succeed(here("run", "app.py")).stdout == "48 6\n"

    (tmp_path / "app.py").unlink()
    shutil.move(tmp_path / "app.cleave", tmp_path / "moved.cleave")
    assert succeed(here("moved.cleave", command=sys.executable)).stdout == "48 6\n"


def test_a_release_is_not_replaced_by_a_development_build(write, here):
    write(SIGNER)
    succeed(here("keygen", "key.pem"))
    succeed(here("build", "app.py", "--release", "--key=key.pem", "--security-version=3"))
    assert "minimum_version = 3" in succeed(here("measure", "app.cleave")).stdout
    succeed(here("sign", "app.cleave", "--key=key.pem", "--security-version=4"))
    assert succeed(here("run", "app.py")).stdout == "42 6\n"
    write(SIGNER + "\n")
    assert "was built with options" in here("run", "app.py").stderr
    assert "minimum_version = 4" in succeed(here("measure", "app.cleave")).stdout


def test_report_lists_the_boundary(write, here):
    write(SIGNER)
    succeed(here("build", "app.py"))
    (enclave,) = json.loads(succeed(here("report", "--json", "app.cleave")).stdout)["enclaves"]
    assert [(it["function"], it["line"]) for it in enclave["entries"]] == [("sign", 9)]
    assert [(it["function"], it["line"]) for it in enclave["releases"]] == [("sign", 10)]
    assert enclave["relayed"] == []
    assert "mix(number, key)" in succeed(here("report", "--html", "app.cleave")).stdout


def test_report_lists_the_globals_that_the_host_chooses(write, here):
    write("""
        import sys
        import cleave
        FIXED = 3
        CHOSEN = len(sys.argv)
        print(cleave.declassify(cleave.random(FIXED)[:CHOSEN] != b""))
    """)
    succeed(here("build", "app.py"))
    (enclave,) = json.loads(succeed(here("report", "--json", "app.cleave")).stdout)["enclaves"]
    inputs = [(it["function"], it["line"]) for it in enclave["inputs"]]
    assert inputs == [("the global CHOSEN", 4), ("(top level)", 5)]


def test_settings_give_limits_but_no_way_out(write, here):
    write(SIGNER)
    write("", "other.js")
    write('[enclave.app]\nheap = "64 MiB"\n[enclave.other]\nheap = "1 GiB"\n', "cleave.toml")
    succeed(here("build", "app.py"))
    report = json.loads(succeed(here("report", "--json", "app.cleave")).stdout)
    assert report["enclaves"][0]["heap_bytes"] == 64 << 20
    write('[enclave.app]\nallow = ["write"]\n', "cleave.toml")
    assert "does no I/O" in here("run", "app.py").stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: (
            ("# coding: latin-1\n" + text.replace("    ", "\t")).encode("latin-1").rstrip()
        ),
    ],
    ids=["windows", "latin-1"],
)
def test_source_reads_the_same_however_it_is_saved(save, here, tmp_path):
    text = dedent("""\
        import cleave
        é = "é"; key = cleave.secret(é * 2); print(é,
            1)
        def pad(text):
            return text + é
        def show():
            return cleave.declassify(pad(key))
        if __name__ == "__main__":
            for count in range(2):
                é += "è"
            print(show())
            1 / 0
    """)
    (tmp_path / "app.py").write_bytes(save(text))
    package = {"PYTHONPATH": str(ROOT / "languages/python/package")}
    plain, result = here("app.py", command=sys.executable, env=package), here("run", "app.py")
    assert result.stdout == plain.stdout == "é 1\néééèè\n"
    assert re.findall(r"line \d+", result.stderr) == re.findall(r"line \d+", plain.stderr)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("app.py", "x = (1\n", "app.py:1:5: error: '(' was never closed"),
        ("app.py", "x = 1\nreturn x\n", "app.py:2:1: error: 'return' outside function"),
        ("app.py", "x = " + "[" * 500, "app.py:1:205: error: too many nested parentheses"),
        ("app.py", "import cleave\nasync def f():\n  cleave.random()\n", "cannot be trusted"),
        ("app.py", "import cleave\nt'{cleave.random()}'", "newer than the enclave's Python 3.13"),
        (
            "app.py",
            "import cleave\nfrozendict(a=cleave.random())",
            "py:2:1: error: the enclave",
        ),
        ("app.rb", "", "app.rb is not a script"),
    ],
)
def test_bad_source_is_refused_with_its_cause(name, text, message, write, here):
    write(text, name)
    result = here("build", name)
    assert result.returncode == 1
    assert message in result.stderr


def test_a_folder_of_the_users_is_left_alone(write, here, tmp_path):
    write(SIGNER)
    (tmp_path / "app.cleave").mkdir()
    kept = write("mine", "app.cleave/notes")
    assert "is in the way" in here("build", "app.py").stderr
    assert kept.read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.py", "import cleave\nprint(cleave.declassify(len(cleave.sealed('key'))))"),
        (
            "app.js",
            "const c = require('cleave'); console.log(c.declassify(c.sealed('key').length))",
        ),
    ],
    ids=["python", "javascript"],
)
def test_a_script_runs_on_the_model_of_sgx(name, text, write, here):
    write(text, name)
    for _ in range(2):
        assert succeed(here("run", name, command=MODEL, env=on_model())).stdout == "32\n"
    assert here("run", name, command=MODEL, env={"CLEAVE_BACKEND": "process"}).returncode == 1


def test_a_full_heap_does_not_tell_the_public_run_a_secret(write, here):
    write("""
        import sys
        import cleave
        is_on = cleave.secret(sys.argv[1] == "on")
        def probe():
            hog = bytearray((170 << 20) * is_on)
            print("ready")
            try:
                return len(bytearray(100 << 20)) > 0
            except MemoryError:
                return False
        print(probe())
    """)
    assert succeed(here("run", "app.py", "off")).stdout == "ready\nTrue\n"
    result = here("run", "app.py", "on")
    assert result.stdout == "ready\n"
    assert re.search("LeakError.*out of heap", result.stderr)


def test_what_the_interpreter_imports_by_itself_is_there(write, here):
    write("""
        import cleave
        def use():
            import datetime, tomllib, uuid
            huge = cleave.secret(7**20_000) // 7**10_000
            day = datetime.datetime.strptime("2030-01-31", "%Y-%m-%d").strftime("%a")
            others = uuid.uuid5(uuid.NAMESPACE_DNS, "a").hex, tomllib.loads("a = 1")
            return cleave.declassify(huge.bit_length()), day, others, "é".encode("utf-16")
        print(use())
    """)
    package = {"PYTHONPATH": str(ROOT / "languages/python/package")}
    plain = succeed(here("app.py", command=sys.executable, env=package))
    assert succeed(here("run", "app.py")).stdout == plain.stdout
