"""Whole programs behave in an enclave as they do outside, or do not link."""

import signal
from pathlib import Path

import pytest

from support import CLEAVE, memory_holds, outcome, paused, report, run, succeed

PROGRAMS = Path(__file__).parent / "programs"

SPAWNS = """
#include <stdio.h>
#include <unistd.h>
static int start_helper(void) { return fork(); }
static int prepare(void) { return start_helper(); }
int main(void) { if (prepare() < 0) perror("no helper"); return 0; }
"""


def settings(build, text):
    (build.folder / "cleave.toml").write_text(f"[enclave.whole]\n{text}\n")
    return f"--settings={build.folder}/cleave.toml"


@pytest.mark.parametrize("flags", [["-O0"], ["-O2", "-D_FORTIFY_SOURCE=2", "-g"]], ids=str)
@pytest.mark.parametrize("name", ["files", "sockets", "threads", "process"])
def test_it_does_what_its_plain_build_does(build, name, flags):
    source = PROGRAMS / f"{name}.c"
    whole = build.partitioned(source, "--whole", settings(build, 'write = ["."]'), *flags)
    expected, got = (
        run(program, "first", "-a", "", "-b", "naïve text", cwd=build.folder)
        for program in (build.plain(source, "-w"), whole)
    )
    assert expected.returncode >= 0
    assert len(expected.stdout.splitlines()) > 20
    assert outcome(got) == outcome(expected)
    assert got.stderr == ""


def test_its_memory_is_not_the_hosts(build):
    source = """
        #include <stdio.h>
        volatile char secret[17];
        int main(void) {
          for (int i = 0; i < 16; i++) secret[i] = (char)('z' - 2 * i);
          puts("ready"), fflush(stdout);
          return getchar();
        }
    """
    needle = bytes(range(ord("z"), ord("z") - 32, -2))
    for program, is_found in (
        (build.plain(source), True),
        (build.partitioned(source, "--whole"), False),
    ):
        with paused(program) as process:
            assert memory_holds(process.pid, needle) == is_found


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_an_unsupported_call_is_a_link_error_with_its_chain(build, level):
    result, program = build.attempt(SPAWNS, "--whole", level)
    assert (result.returncode, program.exists()) == (1, False)
    assert "`fork`, by main > prepare > start_helper > fork" in result.stderr
    assert 'fail = ["fork"]' in result.stderr


def test_a_call_can_be_made_to_fail(build):
    program = build.partitioned(SPAWNS, "--whole", settings(build, 'fail = ["fork"]'))
    assert run(program).stderr == "no helper: Function not implemented\n"
    [enclave] = report(program)["enclaves"]
    assert [call["call"] for call in enclave["failing"]] == ["fork"]
    assert "writev" in [call["call"] for call in enclave["relayed"]]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("long syscall(long, ...); int main(int n) { return syscall(n); }", "`syscall`, by main"),
        ("int regcomp(); int main(void) { return regcomp(); }", "`regcomp`, by main"),
        ("#include <cleave.h>\nint color(a) x; int main(void) { x++; }", "without --whole"),
        ("void *malloc(unsigned long n) { return 0; } int main(void) {}", "replace 'malloc'"),
    ],
)
def test_what_cannot_be_whole_is_refused(build, source, reason):
    result, _ = build.attempt(source, "--whole", "-w")
    assert result.returncode == 1
    assert reason in result.stderr


def test_objects_remember_it_and_native_archives_go_inside(build):
    folder = build.folder
    (folder / "main.c").write_text(
        "int half(int); int twice(int n) { return 2 * n; } int main(void) { return half(9); }"
    )
    (folder / "half.c").write_text("int twice(int); int half(int n) { return twice(n) / 4; }")
    for command in (
        (CLEAVE, "cc", "--whole", "-c", "main.c"),
        ("cc", "-c", "half.c"),
        ("ar", "rc", "libhalf.a", "half.o"),
        (CLEAVE, "cc", "main.o", "-L.", "-lhalf", "-lm", "-s"),
    ):
        succeed(run(*command, cwd=folder))
    assert run(folder / "a.out").returncode == 4
    [enclave] = report(folder / "a.out")["enclaves"]
    assert ("half", "program") in [(it["name"], it["origin"]) for it in enclave["functions"]]


def test_a_jump_out_of_a_signal_handler_stops_it(build):
    source = """
        #include <setjmp.h>
        #include <signal.h>
        static sigjmp_buf point;
        static void leave(int signal) { siglongjmp(point, 1); }
        int main(void) { signal(SIGUSR1, leave); return sigsetjmp(point, 1) ? 0 : raise(SIGUSR1); }
    """
    result = run(build.partitioned(source, "--whole"))
    assert result.returncode == -signal.SIGABRT
    assert "longjmp out of a signal handler" in result.stderr
