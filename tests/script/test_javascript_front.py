"""JavaScript's front end: what it refuses, what it leaves on the host, and what a trace shows."""

import json
import signal
import subprocess

import pytest

from support import CLEAVE, ROOT, run, succeed

FRONT = ROOT / "build/lib/cleave/javascript/front"
START = 'const { secret, declassify } = require("cleave");\nconst key = secret(process.pid);\n'
IMPORT = 'import { secret } from "cleave";\n'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def refusal(folder, files):
    write(folder, files)
    result = run(CLEAVE, "build", next(iter(files)), cwd=folder)
    assert result.returncode == 1
    assert "    at " not in result.stderr
    return result.stderr


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"app.js": "let a;\nlet b = ;"}, ["app.js:2:9", "syntax error"]),
        ({"app.js": 'import a from "fs";\n\nlet b = ;'}, ["app.js:3:9", "syntax error"]),
        ({"app.js": '\nrequire("./absent");'}, ["app.js:2", 'cannot find the module "./absent"']),
        ({"app.js": "", "package.json": "{"}, ["package.json", "not valid JSON"]),
        ({"app.js": "with (Math) PI;"}, ["app.js:1", "`with`"]),
        (
            {"app.mjs": 'import { secret } from "cleave";\nconst key = secret(await 1);'},
            ["app.mjs:2", "cannot use `await`"],
        ),
        (
            {"app.mjs": f"{IMPORT}{{\n  await  using it = open(secret(process.pid));\n}}"},
            ["app.mjs:3", "cannot use `await`"],
        ),
        (
            {"app.js": f"{START}using it = {{ key, [Symbol.dispose]() {{}} }};"},
            ["app.js:3", "`using` at the top level"],
        ),
        (
            {"app.js": f"{START}for (using it = null; declassify(key < 0); );"},
            ["app.js:3", "`for` loop with `using`"],
        ),
        ({"app.js": f"{START}declassify(Temporal.Duration.from(key));"}, ["app.js:3", "Temporal"]),
        (
            {"app.js": 'require("./kinds.ts");', "kinds.ts": "\nenum Kind {}"},
            ["kinds.ts:2", "enum is not supported"],
        ),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, files, expected):
    message = refusal(tmp_path, files)
    assert all(part in message for part in expected), message


@pytest.mark.parametrize(
    ("module", "package", "reason"),
    [
        ("zlib", None, "native code"),
        ("tool", None, "not installed"),
        ("tool", 'require("./addon.node");', "native code"),
        ("tool", 'require("node:net");', 'imports "net"'),
    ],
)
def test_a_module_that_the_enclave_lacks_is_named(tmp_path, module, package, reason):
    files = {"app.js": f'{START}const tool = require("{module}");\ndeclassify(tool.use(key));'}
    if package:
        files["node_modules/tool/index.js"] = package
    message = refusal(tmp_path, files)
    assert all(part in message for part in ("app.js:3", module, reason)), message


def test_the_host_has_only_its_own_statements(tmp_path):
    trusted = "const mix = (x) => declassify(x * 271828 + key * 0), shown = 314159;"
    write(tmp_path, {"app.js": f"{START}{trusted}\nconsole.log(mix(1), shown);"})
    assert succeed(run(CLEAVE, "run", "app.js", cwd=tmp_path)).stdout == "271828 314159\n"
    host = b"".join(it.read_bytes() for it in tmp_path.glob("app.cleave/*.js*"))
    assert b"314159" in host
    assert b"271828" not in host


def test_untidy_sources_keep_their_lines(tmp_path):
    body = "\tconst é = `π\n`;\nconsole.log(é);\nconsole.log(key);\n"
    text = f"\ufeff#!/usr/bin/env node\n{START}{body}"
    write(tmp_path, {"a folder/the app.js": text.replace("\n", "\r\n")})
    result = run(CLEAVE, "run", "a folder/the app.js", cwd=tmp_path)
    assert result.stdout == "π\n\n"
    assert "LeakError: the app.js:7:" in result.stderr


def test_a_bundle_does_not_depend_on_its_folder(tmp_path):
    files = {
        "app.js": f'{START}console.log(declassify(require("zero")(key)));',
        "node_modules/zero/index.js": "module.exports = (x) => x * 0;",
    }

    def measure(folder, files):
        write(folder, files)
        assert succeed(run(CLEAVE, "run", "app.js", cwd=folder)).stdout == "0\n"
        return succeed(run(CLEAVE, "measure", "app.cleave/enclave.so", cwd=folder)).stdout

    first = measure(tmp_path / "one", files)
    assert measure(tmp_path / "deeper/two", files) == first
    changed = files | {"node_modules/zero/index.js": "module.exports = (x) => x - x;"}
    assert measure(tmp_path / "three", changed) != first


TRACED = """
const key = secret("a long secret");
function inner(value, other) {}
const outer = (value) => inner(value, "a public text");
for (let i = 0; i < 1000; i++) outer(key);
function last(value) {}
last(declassify(key));
console.log(process.argv.slice(2).join());
process.exitCode = 3;
"""


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("app.js", START.splitlines()[0]),
        ("app.mjs", 'import { secret, declassify } from "cleave";'),
    ],
)
def test_a_trace_shows_each_call_once(tmp_path, name, start):
    write(tmp_path, {name: start + TRACED})
    result = run(FRONT, "trace", name, "seen", "--one", "two", cwd=tmp_path)
    assert (result.returncode, result.stdout, result.stderr) == (3, "--one,two\n", "")
    assert [json.loads(line) for line in (tmp_path / "seen").read_text().splitlines()] == [
        {"caller": f"{name}:", "callee": f"{name}:outer", "secrets": ["value"]},
        {"caller": f"{name}:outer", "callee": f"{name}:inner", "secrets": ["value"]},
        {"caller": f"{name}:", "callee": f"{name}:last", "secrets": []},
    ]


def test_a_trace_survives_a_signal(tmp_path):
    serve = 'function serve() { console.log("ready"); setTimeout(() => {}, 60000); }'
    write(tmp_path, {"app.js": f"{serve}\nif (require.main === module) serve();"})
    command = [FRONT, "trace", "app.js", "seen"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout.readline() == "ready\n"
        server.terminate()
    assert server.returncode == -signal.SIGTERM
    assert "app.js:serve" in (tmp_path / "seen").read_text()
