"""<cleave/message.h>. programs/post_host.c holds most of the assertions."""

import functools
import re
import signal

import pytest
from mock_host import Session
from runtime_support import FLAGS, ONE_CORE, PROGRAMS, helpers_of, next_answer, started, within

from support import CLEAVE, memory_holds, outcome, report, run, succeed

SCENARIOS = {
    "bad_arguments": 0,
    "buffers": 0,
    "filters": 0,
    "time_limits": 0,
    "workers_come_and_go": 300,
    "full_rings": 0,
    "many_threads": 64,
    "beside_colors": 0,
}
SECRET = b"FOR ENCLAVES ONLY"
WORKER = "#include <cleave/message.h>\nvoid cleave_worker(void) {}\n"
HOST = '#include <cleave/message.h>\nint main(void) { return cleave_load("box") != 1; }\n'


@pytest.fixture(scope="session")
def post(built, tmp_path_factory):
    @functools.cache
    def build(executors=1, *flags):
        folder = tmp_path_factory.mktemp("post")
        for name in ("left", "right"):
            source = PROGRAMS / "post_worker.c"
            succeed(run(CLEAVE, "cc", *FLAGS, f"--enclave={name}", source, cwd=folder))
        tables = [f"[enclave.{name}]\nexecutors = {executors}\n" for name in ("left", "right")]
        (folder / "cleave.toml").write_text("".join(tables))
        settings = f"--settings={folder}/cleave.toml"
        return built("post_host", folder / "left.o", folder / "right.o", settings, *flags)

    return build


@pytest.mark.parametrize(("executors", "cores"), [(1, ()), (1, ONE_CORE), (2, ())], ids=str)
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_scenario(post, scenario, executors, cores):
    succeed(run(*cores, post(executors), scenario, str(SCENARIOS[scenario])))


def test_threads_that_come_and_go_use_up_no_lanes(post):
    succeed(run("prlimit", f"--fsize={20 << 20}", post(), "short_lived_threads", "2000"))


@pytest.mark.parametrize("to_host", [False, True])
def test_the_host_can_read_only_what_is_sent_to_it(post, to_host):
    with started(post(), "whisper", str(int(to_host))) as host:
        host.stdout.readline()
        assert memory_holds(host.pid, SECRET) == to_host
        if not to_host:
            assert next_answer(host) == f"{1000 + len(SECRET) + 1}\n"


def sealed_frames(channel):
    """The envelope's frame has four words, and that of the 18 bytes has five."""
    words = {at: word for part in channel.regions() for at, word in channel.words(part).items()}
    headers = {word: at for at, word in words.items() if at % 64 == 0}
    return headers[4 << 14 | 1], headers[5 << 14 | 1]


@pytest.mark.parametrize("offset", [8, 12, 16, 24, 39, 64 + 8, 64 + 25, 64 + 32, 64 + 47])
def test_a_changed_bit_between_enclaves_is_refused(post, offset):
    with started(post(), "whisper", "0") as host:
        host.stdout.readline()
        channel = Session(host)
        envelope, body = sealed_frames(channel)
        assert body == envelope + 64
        (byte,) = channel.read(range(envelope + offset, envelope + offset + 1))
        channel.write(envelope + offset, bytes([byte ^ 1]))
        assert next_answer(host) == ""
        assert host.wait() == -signal.SIGABRT
        assert 'enclave "right" stopped because a message from another' in host.stderr.read()


def test_a_repeated_message_between_enclaves_is_refused(post):
    with started(post(), "whisper", "0") as host:
        host.stdout.readline()
        channel = Session(host)
        envelope, _ = sealed_frames(channel)
        channel.write(envelope + 128, channel.read(range(envelope, envelope + 128)))
        next_answer(host)
        assert host.wait(timeout=10) == -signal.SIGABRT
        assert "tampered with" in host.stderr.read()


def test_a_ring_that_is_enrolled_twice_is_refused(post):
    with started(post(), "whisper", "0") as host:
        host.stdout.readline()
        channel = Session(host)
        # Each post is a bell and 32,768 sources, and the last is that of "right".
        commons = channel.words(channel.regions()[0])
        first_source = max(commons)
        channel.write(first_source + 8, commons[first_source].to_bytes(8, "little"))
        assert next_answer(host) == ""
        assert 'enclave "right" stopped because the host broke' in host.stderr.read()


def test_exit_does_not_wait_for_a_worker(post):
    with started(post(), "exit_while_a_worker_loops") as host:
        assert host.wait(timeout=30) == 0
        assert within(1, lambda: not helpers_of(host.pid))


def test_a_debug_build_shows_where_a_worker_crashed(post):
    result = run(post(1, "--debug"), "crash", "0")
    source = (PROGRAMS / "post_worker.c").read_text().splitlines()
    line = 1 + next(index for index, text in enumerate(source) if "the crash" in text)
    assert result.returncode == -signal.SIGSEGV
    assert re.search(rf"handle at \S*post_worker.c:{line}:.*\n +cleave_worker at", result.stderr)


def test_the_report_says_which_enclaves_are_unchecked(post, cleave):
    enclaves = {enclave["color"]: enclave for enclave in report(post())["enclaves"]}
    assert {name: (it["by_hand"], it["links"]) for name, it in enclaves.items()} == {
        "vault": (False, []),
        "left": (True, ["right"]),
        "right": (True, ["left"]),
    }
    assert cleave("report", post()).stdout.count("written by hand") == 2


def test_an_enclave_is_gathered_from_objects_and_archives_and_none_of_it_is_the_hosts(
    cleave, tmp_path
):
    files = {
        "worker.c": """#include <cleave/message.h>
            #include <math.h>
            int helper(void); const char *native(void);
            void cleave_worker(void) { cleave_send(0, 0, cbrt(helper() + *native())); }""",
        "helper.c": "int helper(void) { return 1001 - 'a'; }",
        "native.c": 'const char *native(void) { return "a text of the enclave"; }',
        "host.c": """#include <cleave/message.h>
            int helper(void) { return 1; }
            int main(void) {
              struct cleave_message message;
              cleave_add_worker(cleave_load("box"));
              cleave_recv(CLEAVE_ANY, CLEAVE_ANY, &message, 0, 0, CLEAVE_FOREVER);
              return (int)message.word + helper();
            }""",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    succeed(cleave("cc", "-c", "worker.c", "helper.c", cwd=tmp_path))
    succeed(run("cc", "-fPIC", "-c", "native.c", cwd=tmp_path))
    succeed(run("ar", "rcs", "libparts.a", "worker.o", "helper.o", "native.o", cwd=tmp_path))
    succeed(cleave("cc", "--enclave", "box", "-L.", "-lparts", "-lm", cwd=tmp_path))
    succeed(cleave("cc", "host.c", "box.o", cwd=tmp_path))
    assert run(tmp_path / "a.out").returncode == 11
    symbols = succeed(run("nm", tmp_path / "a.out")).stdout.split()
    assert ("helper" in symbols, "native" in symbols) == (True, False)


@pytest.mark.parametrize(
    ("worker", "flags", "message"),
    [
        ("int x;", [], "does not define `void cleave_worker(void)`"),
        (WORKER, ["--whole"], "remove --whole"),
        (WORKER, ["-S"], "remove --whole, --color or -S"),
        (WORKER, ["--enclave=a b"], "cannot name an enclave"),
    ],
)
def test_what_cannot_be_gathered(build, worker, flags, message):
    result, output = build.attempt(worker, "--enclave=box", *flags)
    assert (result.returncode, output.exists()) == (1, False)
    assert message in result.stderr


@pytest.mark.parametrize(
    ("worker", "copies", "flags", "message"),
    [
        (WORKER, 2, [], 'two enclaves are called "box"'),
        (WORKER, 1, ["--whole"], "no host code to load other enclaves"),
        (f"#include <cleave.h>\nint color(red) x;\n{WORKER}", 1, [], "would not be checked"),
        (f"#include <stdio.h>\n{WORKER}".replace("{}", '{ puts(""); }'), 1, [], "not allowed"),
        (WORKER.replace("{}", "{ cleave_add_worker(1); }"), 1, [], "`cleave_add_worker`"),
    ],
)
def test_what_cannot_be_linked(build, worker, copies, flags, message):
    box = build.partitioned(worker, "--enclave=box", name="box")
    result, program = build.attempt(HOST, *[box] * copies, *flags)
    assert (result.returncode, program.exists()) == (1, False)
    assert message in result.stderr


def test_a_workers_streams_are_flushed_at_exit(build, tmp_path):
    worker = """#include <cleave/message.h>
        #include <stdio.h>
        void cleave_worker(void) {
          fputs("kept", fopen("log", "w"));
          cleave_send(CLEAVE_HOST, 0, 0);
          cleave_recv(CLEAVE_ANY, 1, 0, 0, 0, CLEAVE_FOREVER);
        }"""
    host = """#include <cleave/message.h>
        int main(void) {
          cleave_add_worker(cleave_load("box"));
          return cleave_recv(CLEAVE_ANY, 0, 0, 0, 0, CLEAVE_FOREVER);
        }"""
    settings = tmp_path / "cleave.toml"
    settings.write_text('[enclave.box]\nallow = ["files", "descriptors"]\nwrite = ["log"]')
    box = build.partitioned(worker, "--enclave=box", name="box")
    result = run(build.partitioned(host, box, f"--settings={settings}"), cwd=tmp_path)
    assert (outcome(result), result.stderr) == ((0, ""), "")
    assert (tmp_path / "log").read_text() == "kept"


def test_a_secret_cannot_be_sent_from_colored_code(build):
    errors = build.refused("""
        #include <cleave.h>
        #include <cleave/message.h>
        static uint64_t color(vault) key;
        int main(void) { return cleave_send(1, 0, key); }""")
    assert "cleave_send" in errors[0].message
