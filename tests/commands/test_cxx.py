"""`cleave c++` as a command: its inputs, its objects, and the names that it prints."""

import pytest
from project import MAIN, VAULT

from support import HEADERS, report

IS_CXX = """
#ifndef __cplusplus
#error
#endif
"""
SHARED_HEADER = """
inline int calls;
template <class T> T twice(T value) { return ++calls, value + value; }
"""
USES_A_TEMPLATE = """
#include "shared.h"
#include <cleave.h>
#include <stdio.h>
int native(int);
template <class T> T doubled(T value) { return value + value; }
static int color(vault) total = 10;
int main() {
  printf("%d ", cleave_declassify(doubled(total)));
  printf("%d ", twice(1) + native(2));
  printf("%d\\n", calls);
}
"""
NATIVE = """
#include "shared.h"
template <class T> T doubled(T value) { return value + value; }
int native(int value) { return doubled(twice(value)); }
"""
NAMESPACED = """
#include <cleave.h>
namespace bank {
static int color(vault) total;
template <class T> [[gnu::noinline]] T sum(T more) {
  return cleave_declassify(total += cleave_classify(more));
}
int deposit(int amount) { return sum(amount); }
}
"""


@pytest.mark.parametrize("extension", ["cpp", "cc", "cxx", "C", "c"])
def test_it_compiles_each_kind_of_file_as_cxx(project, extension):
    project.write(f"any.{extension}", IS_CXX)
    assert project.cxx("-fsyntax-only", f"any.{extension}").stderr == ""


def test_preprocessed_files_and_standard_input_keep_their_colors(project):
    project.write("vault.ii", project.cxx("-E", "vault.c").stdout)
    project.cxx("vault.ii", "-x", "c++", "-", stdin=MAIN)
    assert project.output() == "42\n"
    assert [enclave["color"] for enclave in report(project / "a.out")["enclaves"]] == ["vault"]


def test_cc_compiles_cxx_but_only_cxx_links_its_library(project):
    project.write("main.cpp", "int main() { try { throw 0; } catch (int code) { return code; } }")
    project.cc("-c", "main.cpp")
    assert "undefined symbol" in project.cc_fails("main.o")
    project.cxx("main.o")
    assert project.output() == ""


def test_a_c_enclave_is_the_same_whichever_command_links_it(project):
    project.cc("-c", "main.c", "vault.c")
    project.cc("main.o", "vault.o", "-o", "first")
    project.cxx("main.o", "vault.o", "-o", "second")
    [first], [second] = (report(project / name)["enclaves"] for name in ("first", "second"))
    assert first["measurement"] == second["measurement"]


def test_native_code_keeps_its_inline_functions_and_shares_inline_variables(project):
    project.write("shared.h", SHARED_HEADER)
    project.write("native.cpp", NATIVE)
    project.write("main.cpp", USES_A_TEMPLATE)
    project.run("c++", "-c", "native.cpp")
    project.cxx("main.cpp", "native.o")
    assert project.output() == "20 10 2\n"
    [enclave] = report(project / "a.out")["enclaves"]
    assert [entry["function"] for entry in enclave["entries"]] == ["main"]


def test_a_report_has_the_names_of_the_source(project):
    project.write("bank.cpp", NAMESPACED)
    project.cxx("-shared", "-fPIC", "bank.cpp", "-o", "libbank.so")
    [enclave] = report(project / "libbank.so")["enclaves"]
    [entry] = enclave["entries"]
    [release] = enclave["releases"]
    assert (entry["function"], release["function"]) == ("bank::deposit", "bank::sum")
    assert (release["file"], release["line"]) == ("bank.cpp", 6)
    assert "bank::sum<int>" in [function["name"] for function in enclave["functions"]]


@pytest.mark.parametrize("standard", ["c++11", "c++26"])
def test_the_headers_serve_old_and_new_cxx_without_warnings(project, standard):
    headers = [path.relative_to(HEADERS) for path in HEADERS.glob("cleave/*.h")]
    project.write("all.cpp", "".join(f"#include <{header}>\n" for header in headers) + VAULT)
    strict = (f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-c", "all.cpp")
    assert project.run("c++", f"-I{HEADERS}", *strict).stderr == ""
    assert project.cxx(*strict).stderr == ""


@pytest.mark.full
def test_the_short_name_breaks_no_standard_header(project):
    project.write("all.cpp", "#include <cleave.h>\n#include <bits/stdc++.h>\n")
    assert project.cxx("-std=c++23", "-fsyntax-only", "all.cpp").stderr == ""
