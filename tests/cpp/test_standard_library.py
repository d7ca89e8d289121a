"""The C++ library that is linked into enclaves, under code that is not sliced."""

import signal
from pathlib import Path

import pytest

from support import CLEAVE, CXX_STANDARD, HEADERS, MODEL, on_model, outcome, report, run, succeed

PROGRAMS = Path(__file__).parent / "programs"
CALLER = PROGRAMS / "calls_library.c"

ONLY_CONTAINERS = """
#include <iostream>
#include <map>
#include <string>
#include <vector>
extern "C" long run_case(int which, int seed) {
  std::map<std::string, std::vector<int>> rows;
  rows[std::string(40, 'x').substr(seed)].resize(seed, 7);
  return rows.begin()->second.at(which);
}
"""
WITHOUT_PREBUILT_CODE = """
#include <string>
#include <vector>
extern "C" long run_case(int which, int seed) {
  return std::vector<int>(seed, 2).back() + std::string(40, 'x').substr(which).size();
}
"""
WORKER = """
#include <cleave/message.h>
#include <stdexcept>
#include <string>
static const std::string reason(42, 'x');
void cleave_worker() try {
  throw std::runtime_error(reason);
} catch (const std::exception &error) {
  cleave_send(CLEAVE_HOST, 0, std::string(error.what()).size());
}
"""
WORKERS_HOST = """
#include <cleave/message.h>
#include <stdio.h>
int main(void) {
  struct cleave_message message;
  cleave_add_worker(cleave_load("inner"));
  cleave_recv(CLEAVE_ANY, 0, &message, NULL, 0, CLEAVE_FOREVER);
  printf("%d\\n", (int)message.word);
}
"""


def link_library(folder, source, *flags, cleave=CLEAVE):
    """Puts C++ in an enclave that may make no system call, behind calls_library.c."""
    if isinstance(source, str):
        (folder / "library.cpp").write_text(source)
        source = "library.cpp"
    succeed(run(cleave, "c++", CXX_STANDARD, "-O1", "--color=vault", "-c", source, cwd=folder))
    result = run(cleave, "c++", *flags, "library.o", "-xc", CALLER, cwd=folder)
    return result, folder / "a.out"


def functions(program):
    [enclave] = report(program)["enclaves"]
    return {function["name"]: function["origin"] for function in enclave["functions"]}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """programs/library.cpp, built plainly and in an enclave."""
    folder = tmp_path_factory.mktemp("library")
    source = PROGRAMS / "library.cpp"
    result, program = link_library(folder, source)
    succeed(result)
    plain = folder / "plain"
    succeed(run("c++", CXX_STANDARD, f"-I{HEADERS}", source, "-xc", CALLER, "-o", plain))
    return plain, program


@pytest.mark.full
@pytest.mark.parametrize("case", "0123", ids=["containers", "exceptions", "formatting", "statics"])
def test_a_library_behaves_as_it_does_plainly(library, case):
    plain, program = library
    assert outcome(run(program, case)) == outcome(succeed(run(plain, case)))


@pytest.mark.full
@pytest.mark.parametrize(
    ("case", "text"), [("4", "the secret is 5"), ("5", "bad_alloc"), ("6", "(which is 5)")]
)
def test_an_uncaught_exception_stops_the_enclave_and_shows_nothing(library, case, text):
    plain, inside = (run(program, case) for program in library)
    assert outcome(inside) == outcome(plain) == (-signal.SIGABRT, "")
    assert text in plain.stderr
    assert text not in inside.stderr


@pytest.mark.full
def test_a_library_needs_no_system_call_and_no_store(library):
    [enclave] = report(library[1])["enclaves"]
    assert (enclave["relayed"], enclave["store"]) == ([], [])
    assert functions(library[1])["_Unwind_RaiseException"] == "libcxx"


@pytest.mark.full
def test_a_library_on_the_model_of_sgx(library, tmp_path):
    result, program = link_library(tmp_path, PROGRAMS / "library.cpp", cleave=MODEL)
    succeed(result)
    inside = run(program, *"0123", env=on_model("interrupts"))
    assert outcome(inside) == outcome(succeed(run(library[0], *"0123")))


def test_containers_alone_bring_no_unwinder(tmp_path):
    result, program = link_library(tmp_path, ONLY_CONTAINERS)
    succeed(result)
    assert outcome(run(program, "4", "5")) == (-signal.SIGABRT, "7\n")
    held = functions(program)
    assert held["std::_Rb_tree_insert_and_rebalance"] == "libcxx"
    assert not [name for name in held if "_Unwind_" in name or "gxx_personality" in name]


def test_the_standard_streams_are_refused_by_name(tmp_path):
    source = ONLY_CONTAINERS.replace("return", "std::cout << seed; return")
    result, program = link_library(tmp_path, source)
    assert 'enclave "vault" uses std::cout' in result.stderr
    assert not program.exists()


@pytest.mark.full
def test_lvi_hardening_refuses_only_prebuilt_code(tmp_path):
    result, program = link_library(tmp_path, WITHOUT_PREBUILT_CODE, "--lvi")
    succeed(result)
    assert run(program, "0").stdout == "42\n"
    result, program = link_library(tmp_path, ONLY_CONTAINERS, "--lvi")
    assert "not hardened against LVI" in result.stderr
    assert "std::_Rb_tree_insert_and_rebalance" in result.stderr
    assert not program.exists()


def test_an_enclave_that_is_written_by_hand_runs_constructors_and_catches(tmp_path, build):
    (tmp_path / "inner.cpp").write_text(WORKER)
    succeed(run(CLEAVE, "c++", "--enclave=inner", "inner.cpp", cwd=tmp_path))
    assert run(build.partitioned(WORKERS_HOST, tmp_path / "inner.o")).stdout == "42\n"


@pytest.mark.full
def test_a_whole_program_has_streams_threads_and_every_exception(build):
    source, line = PROGRAMS / "whole.cpp", "ab12c 3.5\n"
    programs = build.plain(source), build.partitioned(source, "-O1", "--whole")
    plain, inside = (run(program, stdin=line) for program in programs)
    assert outcome(inside) == outcome(succeed(plain))

    plain, inside = (run(program, "throw", stdin=line) for program in programs)
    assert inside.returncode == plain.returncode == -signal.SIGABRT
    assert "ab12c" in plain.stderr
    assert "ab12c" not in inside.stderr
