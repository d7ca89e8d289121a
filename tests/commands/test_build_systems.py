"""`cleave cc` as the compiler of make, autoconf and CMake, and as the maker of shared libraries."""

import sys

import pytest
from project import MAIN, VAULT

from support import CLEAVE, ROOT, report, run

PREFIX = ROOT / "build"
MAKEFILE = """\
a.out: main.o libvault.a
\t$(CC) $^ -o $@
libvault.a: vault.o
\t$(AR) rc $@ $^
CFLAGS = -O2 -MMD
-include *.d
"""
LISTS = """
cmake_minimum_required(VERSION 4.4)
{before}
project(sample C)
{after}
add_library(counter STATIC counter.c)
cleave_target(counter COLOR inner)
add_executable(sample main.c outer.c)
target_link_libraries(sample counter)
cleave_target(sample SETTINGS limits.toml)
"""
LISTS_OF_CXX = """
cmake_minimum_required(VERSION 4.4)
{before}
project(sample CXX)
{after}
add_executable(sample main.cpp vault.cpp)
target_compile_features(sample PRIVATE cxx_std_23)
"""
FIND = "find_package(Cleave REQUIRED)"
LOADER = """
import ctypes, sys, threading
library = ctypes.CDLL(sys.argv[1])
threads = [threading.Thread(target=library.add, args=[amount]) for amount in range(10)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print(library.sum())
"""


def colors(program):
    return [enclave["color"] for enclave in report(program)["enclaves"]]


def test_make_rebuilds_what_a_header_touches(project):
    project.write("Makefile", MAKEFILE)
    project.write("amount.h", "#define AMOUNT 40\n")
    project.write(
        "main.c", '#include "amount.h"\n' + (project / "main.c").read_text().replace("40", "AMOUNT")
    )
    make = ("env", "MAKEFLAGS=", "make", f"CC={CLEAVE} cc")
    project.run(*make)
    assert (project.output(), colors(project / "a.out")) == ("42\n", ["vault"])
    project.write("amount.h", "#define AMOUNT 50\n")
    said = project.run(*make, "--what-if=amount.h").stdout
    assert ("main.c" in said, "vault.c" in said, project.output()) == (True, False, "52\n")


def cmake(project, *options):
    package = f"-DCleave_DIR={PREFIX}/lib/cmake/Cleave"
    return run("cmake", "-Bout", "-GNinja", package, *options, cwd=project.folder)


def configure(project, before, after, *options):
    project.write("CMakeLists.txt", LISTS.format(before=before, after=after))
    project.write("limits.toml", '[enclave.inner]\nheap = "1 MiB"\n')
    project.write("counter.c", "static int total; int count(int n) { return total += n; }")
    project.write(
        "outer.c",
        """#include <cleave.h>
        int count(int);
        void add(int amount) { count(cleave_classify(amount)); }
        int sum(void) { return cleave_declassify(count(0)); }""",
    )
    return cmake(project, *options)


@pytest.mark.parametrize(
    ("before", "after", "options"),
    [(FIND, "", []), ("", FIND, [f"-DCMAKE_C_COMPILER={PREFIX}/bin/cleave-cc"])],
)
def test_the_cmake_package_colors_a_target(project, before, after, options):
    result = configure(project, before, after, *options)
    assert result.returncode == 0, result.stderr
    project.run("cmake", "--build", "out")
    assert project.output("out/sample") == "42\n"
    [enclave] = report(project / "out/sample")["enclaves"]
    assert (enclave["color"], enclave["heap_bytes"]) == ("inner", 1 << 20)


def test_the_cmake_package_builds_plainly_only_when_asked(project):
    assert "makes no enclaves" in configure(project, "", FIND).stderr
    assert configure(project, "", FIND, "-DCLEAVE_PLAIN=ON").returncode == 0
    project.run("cmake", "--build", "out")
    assert project.output("out/sample") == "42\n"


def configure_cxx(project, before, after, *options):
    project.write("CMakeLists.txt", LISTS_OF_CXX.format(before=before, after=after))
    project.write("main.cpp", MAIN)
    project.write("vault.cpp", VAULT)
    return cmake(project, *options)


def test_the_cmake_package_chooses_the_cxx_compiler(project):
    result = configure_cxx(project, FIND, "")
    assert result.returncode == 0, result.stderr
    project.run("cmake", "--build", "out")
    assert (project.output("out/sample"), colors(project / "out/sample")) == ("42\n", ["vault"])


def test_the_cmake_package_refuses_another_cxx_compiler(project):
    said = configure_cxx(project, "", FIND).stderr
    assert "makes no enclaves" in said
    assert f"-DCMAKE_CXX_COMPILER={PREFIX}/bin/cleave-c++" in said


def test_a_copy_of_the_installed_files_answers_pkg_config(project):
    project.run("cp", "-R", PREFIX / "bin", PREFIX / "lib", ".")
    ask = ("pkg-config", f"--with-path={project.folder}/lib/pkgconfig", "cleave")
    assert project.run(*ask, "--modversion").stdout in project.run(CLEAVE, "--version").stdout
    project.run("cc", *project.run(*ask, "--cflags").stdout.split(), "main.c", "vault.c")
    assert project.output() == "42\n"
    for compiler in ("cc", "cxx"):
        path = project.run(*ask, f"--variable={compiler}").stdout.strip()
        project.run(path, "main.c", "vault.c", "-o", compiler)
        assert (project.output(compiler), colors(project / compiler)) == ("42\n", ["vault"])


def test_a_shared_library_serves_c_and_python(project):
    project.cc("-shared", "-fPIC", "vault.c", "-Wl,--no-undefined", "-o", "libvault.so")
    [enclave] = report(project / "libvault.so")["enclaves"]
    assert {entry["function"] for entry in enclave["entries"]} == {"add", "sum"}
    project.run("cc", "main.c", project / "libvault.so")
    assert project.output() == "42\n"
    assert project.run(sys.executable, "-c", LOADER, project / "libvault.so").stdout == "45\n"


def test_a_shared_library_offers_nothing_colored_or_hidden(project):
    project.write("inner.c", "int tally; int count(int n) { return tally += n; }")
    project.write(
        "outer.c",
        """#include <cleave.h>
        int count(int), color(vault) total;
        __attribute__((visibility("hidden"))) int peek(void) { return cleave_declassify(total); }
        void add(int amount) { total = count(cleave_classify(amount)); }
        int sum(void) { return peek(); }""",
    )
    project.cc("--color=vault", "-fPIC", "-c", "inner.c")
    project.cc("-shared", "-fPIC", "outer.c", "inner.o", "-o", "libvault.so")
    [enclave] = report(project / "libvault.so")["enclaves"]
    assert {entry["function"] for entry in enclave["entries"]} == {"add", "sum"}
    project.run("cc", "main.c", project / "libvault.so")
    assert project.output() == "42\n"


def test_a_version_script_decides_a_shared_librarys_entries(project):
    project.write("exports", "{ global: add; local: *; };")
    project.cc("-shared", "-fPIC", "vault.c", "-Wl,--version-script=exports", "-o", "libvault.so")
    [enclave] = report(project / "libvault.so")["enclaves"]
    assert [entry["function"] for entry in enclave["entries"]] == ["add"]
    assert enclave["releases"] == []
