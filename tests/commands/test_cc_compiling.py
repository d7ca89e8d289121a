"""`cleave cc` in place of `cc`, up to the object file."""

import pytest
from project import VAULT

from support import CLEAVE, HEADERS, report, run


def test_objects_are_named_after_their_sources(project):
    project.write("sub dir/größe.v2.c", "int unused;")
    project.cc("-c", "main.c", "vault.c", "sub dir/größe.v2.c")
    project.cc("main.o", "vault.o", "größe.v2.o")
    assert project.output() == "42\n"


def test_the_language_can_be_named_and_the_source_piped(project):
    project.write("vault.txt", VAULT)
    project.cc("-x", "c", "vault.txt", "-x", "none", "main.c", "-ofirst")
    project.cc("-xc", "-", "main.c", "-o", "second", stdin=VAULT)
    assert project.output("first") == project.output("second") == "42\n"


def test_preprocessed_source_keeps_its_colors(project):
    project.write("leak.i", project.cc("-E", "leak.c").stdout)
    assert "leak.c:5:" in project.cc_fails("leak.i")


def test_assembly_is_made_only_of_files_without_colors(project):
    project.cc("-S", "-O2", "main.c")
    assert "main:" in (project / "main.s").read_text()
    assert "would run unprotected" in project.cc_fails("-S", "vault.c")
    assert not (project / "vault.s").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["-c", "-MD", "main.c"],
        ["-c", "-MMD", "-MP", "main.c", "-o", "out/a b.o"],
        ["-c", "-MMD", "-MT", "goal", "-MF", "out/list.d", "main.c"],
        ["-c", "-Wp,-MMD,out/list.d", "main.c", "-o", "out/x.o"],
        ["-MMD", "main.c", "-o", "out/program"],
        ["-MM", "-MF", "list.d", "main.c"],
    ],
)
def test_dependency_files_are_clangs(project, arguments):
    project.write("out/local.h", "")
    project.write("main.c", '#include "out/local.h"\nint main(void) {}')

    def written_by(*compiler):
        project.run(*compiler, *arguments)
        (file,) = project.folder.rglob("*.d")
        text = file.read_text()
        file.unlink()
        return file, text

    assert written_by(CLEAVE, "cc") == written_by("clang-22")


def test_response_files_nest_and_can_come_from_windows(project):
    project.write("my files/vault.c", VAULT)
    project.write("outer", "\ufeff-O2\r\n@inner -o 'the program'\r\n")
    project.write("inner", 'main.c "my files/vault.c"\r\n')
    project.cc("@outer")
    assert project.output("the program") == "42\n"


@pytest.mark.parametrize("level", ["-O0", "-O", "-Og", "-O2", "-O9", "-Os", "-Oz"])
def test_optimisation_macros_follow_the_level(project, level):
    source = """
        #include <stdio.h>
        #define TEXT(x) #x
        #define VALUE(x) TEXT(x)
        int main(void) { puts(VALUE(__OPTIMIZE__) VALUE(__OPTIMIZE_SIZE__)); }
    """
    project.cc(level, "-xc", "-", stdin=source)
    project.run("clang-22", level, "-xc", "-", "-o", "plain", stdin=source)
    assert project.output() == project.output("plain")


def test_objects_remember_their_level(project):
    def measurement(compile_level, *link_flags):
        project.cc("-c", compile_level, "main.c", "vault.c")
        project.cc(*link_flags, "main.o", "vault.o")
        return report(project / "a.out")["enclaves"][0]["measurement"]

    assert measurement("-O2") == measurement("-O2", "-O2") != measurement("-O0")


@pytest.mark.parametrize(("flags", "kept"), [([], False), (["-g"], True), (["-g3", "-g0"], False)])
def test_debug_info_stays_only_if_asked_for(project, flags, kept):
    project.cc("-c", *flags, "main.c", "vault.c")
    project.cc("main.o", "vault.o")
    assert ("main.c" in project.run("llvm-dwarfdump-22", "a.out").stdout) == kept


def test_no_option_switches_colors_off(project):
    project.write("other/cleave.h", "#define color(name)\n")
    flags = ["-Iother", "-I", HEADERS, "-U__CLEAVE__", "-g0", "-gline-tables-only", "-flto", "-w"]
    assert "leak.c:5:" in project.cc_fails(*flags, "leak.c")


def test_errors_in_all_files_are_shown(project):
    project.write("one.c", "int one = ;")
    project.write("two.c", "int two = ;")
    said = project.cc_fails("one.c", "main.c", "two.c")
    assert "one.c:1:11: error" in said
    assert "two.c:1:11: error" in said


def test_probes_are_answered(project):
    assert project.cc("--version").stdout.startswith("cleave 0.")
    assert "clang version 22" in project.cc("-v").stderr
    assert project.cc("-dumpmachine").stdout.startswith("x86_64")
    assert "LLD" in project.cc("-Wl,--version").stdout
    assert "--mode=relaxed" in project.cc("--help").stdout
    assert "#define __CLEAVE__ 1" in project.cc("-dM", "-E", "-").stdout
    assert "unknown argument" in project.cc_fails("-fno-such-option", "-c", "main.c")


def test_a_device_can_be_the_output(project):
    assert run(CLEAVE, "cc", "-c", project / "main.c", "-o", "/dev/null").returncode == 0
    project.cc("main.c", "vault.c", "-o", "/dev/null")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([], "no input files"),
        (["missing.c"], "missing.c"),
        (["missing.o"], "missing.o"),
        (["main.c", "-o"], "-o needs a value"),
        (["-c", "main.c", "vault.c", "-o", "x.o"], "compile them separately"),
        (["-c", "main.c", "-o", "no/such/x.o"], "cannot write no/such/x.o"),
        (["-c", "main.c", "-o", "./main.c"], "both an input and the output"),
        (["-o", "main.c", "vault.c"], "would replace the source file"),
        (["--mode=strict", "main.c"], "--mode=hardened or --mode=relaxed"),
        (["-Ofoo", "main.c"], "is not a level"),
        (["main.mm"], "is not C or C++"),
        (["-stdlib=libc++", "main.c"], "is libstdc++"),
        (["-xobjective-c", "main.c"], "is not C or C++"),
        (["-c", "main.h"], "precompiled headers"),
        (["-fsanitize=address", "main.c"], "on a plain build"),
        (["--coverage", "main.c"], "on a plain build"),
        (["-pg", "main.c"], "on a plain build"),
        (["-m32", "main.c"], "x86-64 only"),
        (["@missing"], "cannot read the response file missing"),
        (["@loop"], "name itself"),
        (["@unclosed"], "inside a quotation"),
    ],
)
def test_bad_command_lines_name_the_cause(project, arguments, reason):
    project.write("loop", "@loop")
    project.write("unclosed", "'main.c")
    assert reason in project.cc_fails(*arguments)
    assert (project / "main.c").read_text().startswith("#include")
