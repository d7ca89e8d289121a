"""What a fault tells the user, in release and debug builds, and debuggers and profilers."""

import re
import signal
from pathlib import Path

import pytest
from runtime_support import FLAGS, PROGRAMS, helpers_of, status_of, unprivileged

from support import outcome, report, run, succeed

WHERE = "link with --debug to see where"
MORE_HEAP = "raise enclave.vault.heap in cleave.toml from 256 MiB"
FAULTS = [
    (signal.SIGABRT, f"called abort; {WHERE}"),
    (signal.SIGABRT, f"failed an assertion; {WHERE}"),
    (signal.SIGSEGV, f"used a null pointer; {WHERE}"),
    (signal.SIGFPE, f"divided by zero or overflowed a division; {WHERE}"),
    (
        signal.SIGSEGV,
        "overflowed its stack; recurse less,"
        " or raise enclave.vault.stack in cleave.toml from 8 MiB",
    ),
    (
        signal.SIGILL,
        f"reached a trap or an instruction that this processor lacks; check -march, and {WHERE}",
    ),
    (
        signal.SIGABRT,
        "was sent more bytes than the capacity given to cleave_classify_bytes;"
        f" check the length first, and {WHERE}",
    ),
    (signal.SIGSEGV, f"made an invalid memory access; {WHERE}"),
    (
        signal.SIGSEGV,
        f"is out of heap, and used a null pointer after an allocation had failed; {MORE_HEAP}",
    ),
    (signal.SIGABRT, f"is out of heap, and aborted after an allocation had failed; {MORE_HEAP}"),
]
DEEP = PROGRAMS / "deep_fault.c"


def line_of(marker):
    lines = DEEP.read_text().splitlines()
    return 1 + next(index for index, line in enumerate(lines) if f"/* {marker} */" in line)


def frames(text):
    return [(name, int(line)) for name, line in re.findall(r"(\w+) at .*deep_fault.c:(\d+)", text)]


@pytest.mark.parametrize("scenario", ["fault_then_wait", "fault_then_exit"])
@pytest.mark.parametrize("kind", range(len(FAULTS)))
def test_a_release_build_gives_the_signal_the_cause_and_the_remedy_and_no_more(
    built, scenario, kind
):
    number, text = FAULTS[kind]
    result = run(built("lifetime", "-g"), scenario, str(kind))
    assert outcome(result) == (-number, "")
    assert result.stderr == f'cleave: enclave "vault" {text}\n'


@pytest.mark.parametrize("kind", range(len(FAULTS)))
def test_a_debug_build_adds_the_lines_on_both_sides(built, kind):
    number, text = FAULTS[kind]
    result = run(built("lifetime", "--debug", "-O0"), "fault_then_wait", str(kind))
    inside, outside = result.stderr.split("  in the host:\n")
    assert outcome(result) == (-number, "")
    assert text.split(";")[0] in inside
    assert re.search(r"\n    (fault|descend) at \S*lifetime.c:\d+", inside)
    for side in (outside, inside) if kind != 4 else (outside,):
        assert re.search(r" fault_then_wait at \S*lifetime.c:\d+.*\n +main at ", side)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_backtrace_goes_through_the_c_library_on_both_sides(built, level):
    inside, outside = run(built(DEEP, "--debug", level), "crash").stderr.split("  in the host:\n")
    assert "strlen" in inside
    assert frames(inside) == [("measure", line_of("measure")), ("compare", line_of("compare"))]
    assert frames(outside)[-1] == ("main", line_of("sort"))
    assert "compare" in dict(frames(outside))


def test_without_a_symbolizer_a_backtrace_has_addresses(built):
    result = run(built(DEEP, "--debug", "-O2"), "crash", env={"PATH": "/nonexistent"})
    assert result.returncode == -signal.SIGSEGV
    assert re.search(r"partitioned.vault.debug 0x\w+\n", result.stderr)
    assert "llvm-symbolizer-22" in result.stderr


def test_a_debug_build_ignores_a_symbol_file_that_is_not_its_own(build, built):
    program = build.partitioned(DEEP, "--debug", *FLAGS)
    other = built("lifetime", "--debug").with_suffix(".vault.debug")
    for contents in (other.read_bytes(), b""):
        program.with_suffix(".vault.debug").write_bytes(contents)
        assert outcome(run(program)) == (0, "5\n")


def test_gdb_stops_at_a_line_in_the_enclave_and_shows_its_secret(built, cleave):
    program = built(DEEP, "--debug", "-O0")
    commands = [f"break deep_fault.c:{line_of('measure')}", "continue", "print text", "backtrace"]
    result = cleave("gdb", "--batch", *(f"--ex={it}" for it in commands), program)
    assert re.search(r'\$1 = 0x\w+ .*"still"', result.stdout), result.stdout + result.stderr
    assert ("compare", line_of("compare")) in frames(re.sub(r" \(.*\)", "", result.stdout))


def test_gdb_stops_at_a_fault(built, cleave):
    program = built("lifetime", "--debug")
    result = cleave("gdb", "--batch", "-e", "continue", "-e", "bt", program, "fault_then_exit", "1")
    assert re.search(r"cleave_enclave_stopping.*fault .*lifetime.c", result.stdout, re.DOTALL)


def test_gdb_is_refused_a_release_build(built, cleave):
    result = cleave("gdb", built("lifetime", "-g"))
    assert result.returncode == 1
    assert "link it with --debug" in result.stderr


@pytest.mark.parametrize("flag", ["--debug", "-g"])
def test_perf_finds_the_functions_of_a_debug_build_only(built, tmp_path, flag):
    data = tmp_path / "perf.data"
    record = ("perf", "record", "--no-buildid-cache", "-e", "cpu-clock:u", "-o", data)
    if run(*record, "true").returncode != 0:
        pytest.skip("perf may not record here")
    succeed(run(*record, built(DEEP, flag, "-O2"), "work"))
    symbols = succeed(run("perf", "report", "--stdio", "-i", data, "--sort=symbol")).stdout
    assert bool(re.search(r"\d\d\.\d+% +\[\.\] churn", symbols)) == (flag == "--debug")


@pytest.mark.parametrize("flag", ["--debug", "-g"])
def test_only_a_debug_build_is_open_to_its_user(built, flag):
    with unprivileged(built("lifetime", flag), "serve") as host:
        host.stdout.readline()
        enclave = helpers_of(host.pid)["cleave:vault"]
        # The kernel gives root the files of a process that is not dumpable.
        assert (Path(f"/proc/{enclave}/mem").stat().st_uid != 0) == (flag == "--debug")
        assert status_of(enclave)["Seccomp"] == "2"


def test_a_debug_build_has_another_identity_and_fails_a_check(built, cleave, tmp_path):
    release, debug = built("lifetime", "-g"), built("lifetime", "--debug")
    assert len({report(it)["enclaves"][0]["measurement"] for it in (release, debug)}) == 2
    (tmp_path / "baseline").write_text(cleave("report", "--json", release).stdout)
    result = cleave("report", "--check", tmp_path / "baseline", debug)
    assert result.returncode == 1
    assert "is a debug build" in result.stdout


def test_the_stack_protector_works_inside(build):
    source = """
        #include <cleave.h>
        static int color(vault) length;
        __attribute__((noinline)) static void fill(void) {
          volatile char color(vault) bytes[16];
          for (int i = 0; i < length; i++) bytes[i] = 1;
        }
        int main(int, char **argv) { length = cleave_classify(atoi(argv[1])); fill(); }"""
    program = build.partitioned(source, *FLAGS, "-fstack-protector-all")
    succeed(run(program, "16"))
    overrun = run(program, "40")
    assert overrun.returncode == -signal.SIGABRT
    assert "overran a buffer on its stack" in overrun.stderr
