"""What a manifest's author is told. The line at fault in each case ends in `#!`."""

import re

import pytest
from manifest_support import objects, refusal

from support import ROOT

NAME = 'name = "shop"\n'
A = '[function.a]\nsources = ["a.c"]\n'
B = '[function.backend]\nsources = ["a.c"]\n'
FLAGGED_A = '[function.a] #!\nsources = ["a.c"]\n'
NODES = '[node.east]\naddress = "east:7700"\n[node.west]\naddress = "west:7700"\n'
HTTP = A + "[function.a.http]\n"
TYPES = 'types = ["get"]\n'

SLIPS = [
    ('[functions.a] #!\nsources = ["a.c"]', "function"),
    ('[nodes.a] #!\naddress = "a:1"', "node"),
    ("[trsut] #!", "trust"),
    ("[trust]\nadvisory = [] #!", "advisories"),
    ('[node.a]\nadress = "a:1" #!', "address"),
    ('[function.a]\nsource = ["a.c"] #!', "sources"),
    (A + "sate = true #!", "state"),
    (A + "in-flight = 3 #!", "in_flight"),
    (A + 'Heap = "1 MiB" #!', "heap"),
    (A + "[function.a.htpp] #!", "http"),
    (HTTP + 'type = ["get"] #!', "types"),
    (HTTP + TYPES + 'callers = ["onwer"] #!', "owner"),
    (A + 'state = true\nstore = { cahce = "1 MiB" } #!', "cache"),
    (A + 'state = true\nstore = { binding = "biuld" } #!', "build"),
    (B + A + 'calls = [\n"bakend", #!\n]', "backend"),
    (NODES + A + 'nodes = ["wset"] #!', "west"),
    (B + A + 'group = "mian"\ncalls = ["backend"] #!', "main"),
    (B + 'group = "mian"\n' + A + 'calls = ["backend"] #!', "main"),
]

MISTAKES = [
    (A + "zzz = 1 #!", "expected one of `sources`, `crate`"),
    (A + "executors = 2 #!", "raise `instances`"),
    (A + "state = #!", "quoted"),
    (A + 'state = "yes" #!', "expected a boolean"),
    (A + FLAGGED_A, "duplicate key"),
    *[
        (f'[function.{name}] #!\nsources = ["a.c"]', "cannot name an enclave")
        for name in ["my-echo", "host", "1st", '"a.b"', '"é"', "a" * 64]
    ],
    ('[node."a/b"] #!\naddress = "a:1"\n' + A, "is not a name"),
    ('[node.a]\naddress = "a" #!\n' + A, "HOST:PORT"),
    ('[node.a]\naddress = "a:0" #!\n' + A, "cannot be 0"),
    (NODES + '[node.c]\naddress = "east:7700" #!\n' + A, '"east" has this address too'),
    ('[trust]\nstates = ["Fine"] #!\n' + A, "is not a state"),
    ('[trust]\nprocess_platforms = ["mine\\""] #!\n' + A, "64 hexadecimal digits"),
    ('[trust]\ncollateral = "gone.json" #!\n' + A, 'cannot find "gone.json"'),
    ("[function.a] #!", "has no code"),
    ('[function.a]\nsources = ["gone.c"] #!', 'cannot find "gone.c"'),
    ('[function.a]\nsources = ["."] #!', "is a folder"),
    ('[function.a]\nsources = ["a.c", "a.c"] #!', "twice"),
    ('[function.a]\ncrate = "gone" #!', "gone/Cargo.toml"),
    (A + 'crate = "." #!', "not both"),
    (A + 'options = ["--debug"] #!', "for the whole application"),
    (A + 'options = ["-o", "x"] #!', "would not build a function"),
    (A + 'group = "a b" #!', "is not a name"),
    (A + 'calls = ["a"] #!', "cannot call itself"),
    (A + 'calls = ["zzz"] #!', "the manifest has: a"),
    (B + A + 'calls = ["backend", "backend"] #!', "twice"),
    (B + A + 'group = "other"\ncalls = ["backend"] #!', "calls stay within a group"),
    (A + "nodes = [] #!", "is empty"),
    (A + 'nodes = ["east"] #!', "the manifest has: local"),
    (NODES + FLAGGED_A + "state = true", 'nodes = ["east"]'),
    (NODES + A + 'state = true\nnodes = ["west", "east"] #!', 'nodes = ["west"]'),
    (A + "state = true\ninstances = 2 #!", "has one instance"),
    (A + "instances = 0 #!", "from 1 to 4096"),
    (A + 'instances = "2" #!', "whole number"),
    (B + A + "instances = 4096 #!", "4097 instances"),
    (A + "instances = 2\nwarm = 3 #!", "from 0 to 2"),
    (A + "in_flight = 1025 #!", "from 1 to 1024"),
    (A + "rate = -1 #!", "from 1 to 1000000000"),
    (A + 'message = "1 MiB" #!', "1000000 bytes, not 1048576"),
    (A + 'message = "1 MB" #!', "is not a size"),
    *[(A + f"timeout = {it} #!", '"1 ms" to "24 h"') for it in ["30", '"0 s"', '"25 h"']],
    (A + 'heap = "1 KiB" #!', "128 KiB"),
    (A + 'allow = ["zzz"] #!', "system call"),
    (A + 'settings = { a = "x\\u0000" } #!', "zero byte"),
    (A + 'settings = { "\\u0000" = 1 } #!', "zero byte"),
    (A + "settings = { a = [1] } #!", "a string, a number or a boolean"),
    (FLAGGED_A + 'store = { cache = "1 MiB" }', "state = true"),
    (A + 'state = true\nstore = { file = "x" } #!', "remove `place` and `file`"),
    (B + "state = true\nproduct = 7\n" + A + "product = 7 #!", "both product 7"),
    (A + "[function.a.http] #!\nport = 1", "missing field `types`"),
    (HTTP + "types = [] #!", "is empty"),
    (HTTP + 'types = ["a/b"] #!', "is not a name"),
    (HTTP + TYPES + "callers = [] #!", "is empty"),
    (HTTP + TYPES + 'callers = ["owner", "anyone"] #!', "the only one"),
    (HTTP + TYPES + "port = 65536 #!", "from 0 to 65535"),
    (HTTP + TYPES + "port = 7700 #!", 'node "local" and function "a"'),
    (A + 'instances = 2\nhttp = { types = ["a"], port = 81 } #!', 'instance 1 of "a"'),
    (
        B + 'http = { types = ["a"], port = 81 }\n' + HTTP + TYPES + "port = 81 #!",
        'function "backend" and function "a"',
    ),
]

ACCEPTED = [
    A + 'nodes = ["local"]\nwarm = 0\nmessage = 1000000\ntimeout = "24 h"\nin_flight = 1024',
    A + 'instances = 4096\ntimeout = "1 ms"\noptions = ["-O3", "-DX=-o", "-lm"]',
    A + 'settings = { a = "é", b = 1, c = 0.5, d = true, "e f" = "" }',
    A + "product = 7\n" + B + "product = 7",
    A + 'product = 7\nstate = true\nstore.binding = "build"\n' + B + "product = 7",
    NODES + A + 'instances = 2\nhttp = { types = ["a"], port = 81, callers = ["anyone"] }',
    HTTP + TYPES + f'port = 81\ncallers = ["owner", "{"ab" * 32}"]',
    '[trust]\nstates = ["OutOfDate"]\nprocess_platforms = ["this-machine"]\n' + A,
]


def flagged_error(folder, text):
    """The message, once its place has been checked."""
    lines = (NAME + text).splitlines()
    [(number, line)] = [it for it in enumerate(lines, 1) if it[1].endswith("#!")]
    message, shown = refusal(folder, NAME + text).splitlines()
    assert message.startswith(f"cleave: error: app.toml:{number}: ")
    assert shown == f"{number:5} | {line}"
    return message


@pytest.mark.parametrize(("text", "meant"), SLIPS, ids=[it[1] for it in SLIPS])
def test_a_slip_gets_its_line_and_the_likely_name(tmp_path, text, meant):
    assert flagged_error(tmp_path, text).endswith(f"; did you mean `{meant}`?")


@pytest.mark.parametrize(("text", "cause"), MISTAKES, ids=[it[1] for it in MISTAKES])
def test_a_mistake_gets_its_line_and_cause(tmp_path, text, cause):
    message = flagged_error(tmp_path, text)
    assert cause in message
    assert "did you mean" not in message


@pytest.mark.parametrize("text", ACCEPTED, ids=range(len(ACCEPTED)))
def test_what_is_just_within_the_rules_is_accepted(tmp_path, text):
    assert "Deployment/shop-nats" in objects(tmp_path, NAME + text)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "missing field `name`"),
        (NAME, "has no function"),
        ('name = "a.b"\n' + A, "is not a name"),
        (b'name = "\xe9"', "not UTF-8"),
        (NAME + A + "#" * (4 << 20), "limit of 4 MiB"),
        (NAME + A + "settings.a = " + "[" * 100_000, "recurs"),
        (NAME + A + "x" * 100_000 + " = 1", "unknown field"),
    ],
    ids=["empty", "bare", "name", "encoding", "large", "deep", "long"],
)
def test_a_hopeless_file_gets_a_short_error(tmp_path, contents, cause):
    error = refusal(tmp_path, contents)
    assert cause in error
    assert len(error) < 1500


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_reads_like_a_clean_one(tmp_path, encoding):
    def from_windows(text):
        return text.replace("\n", "\r\n").encode(encoding)

    good, bad = NAME + NODES + A, NAME + A + "sate = true\n"
    assert objects(tmp_path, from_windows(good)) == objects(tmp_path, good)
    assert refusal(tmp_path, from_windows(bad)) == refusal(tmp_path, bad)


def test_the_manual_is_true_of_its_example(tmp_path):
    manual = (ROOT / "docs/manifest.md").read_text()
    [example] = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    for source in re.findall(r"\w+\.c\b", example):
        (tmp_path / source).touch()
    assert "StatefulSet/shop-node-local" in objects(tmp_path, example)
    for line in refusal(tmp_path, example.replace("state", "sate")).splitlines():
        assert line in manual


def test_cleave_toml_gets_the_likely_key_too(build):
    settings = build.folder / "cleave.toml"
    settings.write_text("[enclave.vault]\nhaep = 1\n")
    source = "#include <cleave.h>\nint color(vault) n;\nint main(void) { n++; }"
    result, _ = build.attempt(source, f"--settings={settings}")
    assert "cleave.toml:2: unknown field `haep`; did you mean `heap`?" in result.stderr
