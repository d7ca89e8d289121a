"""JavaScript's runtime, without its front end. node/ has the trusted code and Node's tests."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import pytest

from support import CLEAVE, ROOT, memory_holds, run, succeed

HERE = Path(__file__).parent / "node"
INSTALLED = ROOT / "build/lib/cleave/javascript"
BUNDLE_OBJECT = """.section .rodata
.globl cleave_script_bundle
cleave_script_bundle: .quad 1f - 0f
0: .incbin "bundle"
1:
.section .note.GNU-stack, "", @progbits
"""
SETTINGS = '[enclave.app]\nallow = ["recvfrom", "sendto"]\nstore.place = "none"\n'
LENIENT = 'process_platforms = ["this-machine"]\nallow_development = true\n'


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    """The built folder. There is no app.js beside it."""
    folder = tmp_path_factory.mktemp("a folder")
    built = folder / "app.cleave"
    succeed(run("node", HERE / "assemble.mjs", INSTALLED / "toolchain", built, folder / "bundle"))
    succeed(run("cc", "-c", "-xassembler", "-", "-o", "bundle.o", stdin=BUNDLE_OBJECT, cwd=folder))
    enclave = {
        "color": "app",
        "object": str(INSTALLED / "enclave.o"),
        "link": [str(folder / "bundle.o")],
        "has_threads": True,
        "links": [],
        "sources": [],
        "uses": {},
    }
    (folder / "guests.json").write_text(json.dumps({"mode": "script", "enclaves": [enclave]}))
    (folder / "cleave.toml").write_text(SETTINGS)
    link = ["-shared", "--guests=guests.json", INSTALLED / "host.o", "-o", built / "enclave.so"]
    succeed(run(CLEAVE, "cc", *link, cwd=folder))
    return built


def inside(app, function, **options):
    """The lines that run.js prints for a function in JavaScript."""
    return succeed(run("node", app, HERE / "run.js", function, **options)).stdout.splitlines()


@pytest.mark.parametrize("name", ["codec", "protocol", "library"])
def test_in_node(app, name):
    result = run("node", "--expose-gc", "--test-reporter=tap", app, HERE / f"{name}.js")
    assert result.returncode == 0, result.stdout + result.stderr
    count = len(re.findall(r"^test\(", (HERE / f"{name}.js").read_text(), re.MULTILINE))
    assert f"# pass {count}\n" in result.stdout


@pytest.mark.parametrize(
    ("body", "phrase"),
    [
        ("return X", "would leave as the result of a call"),
        ("return new Map([[1, {a: [X]}]])", "would leave as the result of a call"),
        ("callback(X)", "would leave as an argument of a call to the host"),
        ("callback.field = X", "would leave as an argument of a call to the host"),
        ("list.push(X)", "would leave in an argument that the call has changed"),
        ("callback.list = []; callback.list.push(X)", "an argument that the call has changed"),
        ("console.log(new (class { a = X })())", "would leave in printed text"),
        ("throw X", "would leave in an exception"),
        ("fail(Object.assign(new Error(), {a: X}))", "would leave in an exception"),
        ("return typeof X", "what leaves here depends on a secret"),
        ("if (X === 41) callback()", "what leaves here depends on a secret"),
        ("if (X === 41) fail()", "decides whether an exception is raised here"),
    ],
)
def test_a_leak_stops_the_enclave_for_good(app, body, phrase):
    function = f"(list, callback) => {{ {body} }}"
    first, second = inside(app, function.replace("X", "secret(41)"))
    assert first == second
    assert first.startswith("LeakError: ")
    assert first.endswith(phrase)
    assert "41" not in first.replace("app.js:41", "")
    assert "LeakError" not in inside(app, function.replace("X", "declassify(secret(41))"))[0]


def test_running_out_of_heap_is_named(app):
    function = "() => { for (const all = []; ; ) all.push(new ArrayBuffer(1e7)); }"
    assert "out of heap; raise `heap`" in inside(app, function)[0]


@pytest.mark.parametrize("is_full", [False, True])
def test_a_message_that_the_secret_world_has_crowded_out_stops_the_enclave(app, tmp_path, is_full):
    (tmp_path / "crowd.js").write_text(f"""const {{ trusted }} = globalThis.harness;
trusted(() => {{ if (secret(1) === {int(is_full)}) globalThis.hog = new ArrayBuffer(230e6); }})();
const measure = trusted((bytes) => bytes.length);
try {{ console.log(measure(new Uint8Array(4e7))); }} catch (error) {{ console.log(`${{error}}`); }}
""")
    printed = succeed(run("node", app, tmp_path / "crowd.js")).stdout
    assert re.fullmatch("LeakError: .*out of heap.*\n" if is_full else "40000000\n", printed)


# [STEP, file 0, step 0, "a"], after which the handle 1 is the function that compiles a text.
FIRST_STEP = "0700006161"
BROKEN = "stopped: the enclave has stopped, since the host broke the protocol"


def answers(app, *messages):
    return succeed(run("node", HERE / "raw.js", app, *messages)).stdout.splitlines()


def text(value):
    return f"78{len(value):02x}{value.encode().hex()}"


def thrown(answer):
    assert answer.startswith("21"), answer
    return bytes.fromhex(answer).decode(errors="replace")


@pytest.mark.parametrize(
    "message",
    [
        pytest.param("00", id="no subject"),
        pytest.param("0001" + "81" * 600 + "00", id="too deep"),
        pytest.param("00019affffffff", id="an array longer than the message"),
        pytest.param("000162ffff", id="not UTF-8"),
        pytest.param("0001a10101", id="a key that is a number"),
        pytest.param("0001d81d00", id="an earlier object that is not there"),
        pytest.param("0001d88000", id="an argument of no call"),
        pytest.param("0001d8c71863", id="a handle that was never given"),
        pytest.param("0001d8c31863", id="a definition that is not shared"),
        pytest.param("0001d887d8c70180", id="an instance of what is not shared"),
        pytest.param("0001d8991a7fffffff80", id="a typed array with a size for its bytes"),
        pytest.param("0001d8ff00", id="a tag that means nothing"),
        pytest.param("2000f7", id="an answer to no call"),
    ],
)
def test_a_malformed_message_stops_the_enclave(app, message):
    started, *rest = answers(app, FIRST_STEP, message, "0001" + text("1"))
    assert started.startswith("20")
    assert rest == [BROKEN, BROKEN]


def test_the_enclave_refuses_what_the_hosts_runtime_would_never_ask(app):
    def get(key):
        return "0302" + text(key)

    def invoke(key):
        return "0202" + text(key)

    counter = "0001" + text("new Counter()")
    forbidden = [get("constructor"), invoke("constructor"), invoke("reset"), get("key")]
    absent = [get("__proto__"), "0301" + text("call"), "0301" + text("constructor")]
    other = [invoke("__defineGetter__"), "001863", "0b02" + text("total") + "01", get("total")]
    replies = answers(app, FIRST_STEP, counter, *forbidden, *absent, *other)[2:]
    assert all("never names it" in thrown(reply) for reply in replies[:4])
    assert replies[4:7] == ["20008100"] * 3
    assert "not a function" in thrown(replies[7])
    assert "no object has the handle 99" in thrown(replies[8])
    assert thrown(replies[9])
    assert replies[10] == "2000820100"


@pytest.mark.parametrize(
    ("crossing", "outcome"), [("callback(state)", "200009"), ("console.log(state)", "21")]
)
def test_the_host_can_change_only_what_it_is_called_with(app, crossing, outcome):
    function = f"(callback) => {{ const state = [1]; {crossing}; return state[0]; }}"
    call, change = "0002d8c501", "2000f7008109"
    assert answers(app, FIRST_STEP, "0001" + text(function), call, change)[3].startswith(outcome)


def test_damaged_messages_never_crash_the_enclave(app):
    # A call whose arguments have an array, a map, a Map, bytes, a reference and a handle.
    whole = bytes.fromhex("000182a1616101d882f78201d81d00d88d4301020380d8c401d8c0626666d8814200d8")
    chance = random.Random(1)
    assert answers(app, FIRST_STEP, whole.hex())[1][:2] in ("20", "21")
    for _ in range(12):
        damaged = bytearray(whole)
        damaged[chance.randrange(2, len(whole))] = chance.choice(whole) ^ chance.randrange(2)
        reply = answers(app, FIRST_STEP, damaged.hex())[1]
        assert reply == BROKEN or not reply.startswith("stopped"), damaged.hex()


def test_a_sealed_secret_is_made_once_and_is_not_in_its_file(app, tmp_path):
    def sealing(word):
        return f'() => declassify(cleave.sealed("key", () => ["{word}"]))[0]'

    assert inside(app, sealing("swordfish"), cwd=tmp_path) == ["swordfish"]
    assert inside(app, sealing("another"), cwd=tmp_path) == ["swordfish"]
    assert "LeakError" in inside(app, '() => cleave.sealed("key")', cwd=tmp_path)[0]
    file = tmp_path / "key"
    assert list(tmp_path.iterdir()) == [file]
    blob = file.read_bytes()
    assert b"swordfish" not in blob

    (tmp_path / "moved").write_bytes(blob)
    file.write_bytes(blob[:-1] + bytes([blob[-1] ^ 1]))
    for name in ("key", "moved"):
        refusal = inside(app, f'() => cleave.sealed("{name}")', cwd=tmp_path)[0]
        assert refusal.startswith(f"Error: cannot open the secret in {name}: ")


def test_without_an_enclave_secrets_are_in_plain_files(tmp_path):
    def plain(code, **environment):
        package = json.dumps(str(INSTALLED / "toolchain/package/index.js"))
        script = f"const cleave = require({package});"
        return run("node", "-p", script + code, cwd=tmp_path, env=environment)

    for word in ("swordfish", "another"):
        assert plain(f'cleave.sealed("key", () => "{word}")').stdout == "swordfish\n"
    assert b"swordfish" in (tmp_path / "key.plain").read_bytes()
    assert (tmp_path / "key.plain").stat().st_mode & 0o777 == 0o600

    ask = f'cleave.provisioned("token", {{owner: "{"ab" * 32}"}}).toString()'
    assert "secrets/token, which does not exist" in plain(ask).stderr
    (tmp_path / "token").write_text("delivered")
    assert plain(ask, CLEAVE_SECRETS=".").stdout == "delivered\n"


@pytest.mark.parametrize("is_released", [False, True])
def test_only_its_owner_provisions_a_secret(app, tmp_path, cleave, is_released):
    key = os.urandom(16).hex().encode()
    (tmp_path / "key").write_bytes(key)
    policy = succeed(cleave("measure", app / "enclave.so")).stdout
    (tmp_path / "policy.toml").write_text(LENIENT + policy)
    succeed(cleave("keygen", "--caller", tmp_path / "stranger.pem"))
    printed = succeed(cleave("keygen", "--caller", tmp_path / "owner.pem")).stdout
    owner = "".join(re.findall(r"0x(\w\w)", printed))
    function = f"""() => {{
        globalThis.key = cleave.provisioned("key", {{owner: "{owner}", listen: "127.0.0.1:0"}});
        return {"declassify(key).toString()" if is_released else "declassify(key.length)"};
    }}"""
    command = ["node", app, HERE / "run.js", function, "pause"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as host:
        try:
            address = re.search(rb'"key" on (\S+);', host.stderr.readline())[1].decode()

            def provision(caller):
                options = ["--policy=policy.toml", f"--owner={caller}.pem", f"--connect={address}"]
                return cleave("provision", *options, "key", cwd=tmp_path)

            assert provision("stranger").returncode != 0
            assert b"refused a caller" in host.stderr.readline()
            succeed(provision("owner"))
            assert host.stdout.readline().strip() == (key if is_released else b"32")
            assert memory_holds(host.pid, key) == is_released
        finally:
            host.kill()
