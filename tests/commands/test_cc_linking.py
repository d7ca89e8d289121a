"""`cleave cc` in place of `cc`, from objects to a program."""

import pytest
from project import sample

from support import CLEAVE, report, run

CALLS_ADD = "void add(int amount);\nvoid native(void) { add(100); }\n"
CALLS_NATIVE = """
    #include <stdio.h>
    void native(void);
    int sum(void);
    int main(void) { native(); printf("%d\\n", sum()); }
"""


def entries(project):
    (enclave,) = report(project / "a.out")["enclaves"]
    return {entry["function"] for entry in enclave["entries"]}


@pytest.mark.parametrize(
    "flags",
    [
        "-static",
        "-static-pie -O2",
        "-no-pie -fno-pic",
        "-fPIC -pthread -Os -std=c99 -Wall -Werror",
        "-O3 -march=x86-64-v2 -flto -fuse-ld=gold -ggdb3 -gdwarf-4",
        "-O2 -D_FORTIFY_SOURCE=2 -fstack-protector-all -fcf-protection -Wl,-z,relro,-z,now",
        "-s -ffunction-sections -Wl,--gc-sections,--as-needed,--no-undefined,--fatal-warnings -lm",
    ],
)
def test_ordinary_flags_give_a_protected_program(project, flags):
    assert project.cc(*flags.split(), "main.c", "vault.c").stderr == ""
    assert project.output() == "42\n"
    assert entries(project) == {"main"}


@pytest.mark.parametrize(
    ("how", "use"),
    [("rcs", ["lib/libv.a"]), ("rcs", ["-L", "lib", "-lv"]), ("rcsT", ["-Llib", "-l:libv.a"])],
)
def test_only_needed_members_are_taken_from_an_archive(project, how, use):
    project.cc("-c", "vault.c", "leak.c")
    (project / "lib").mkdir()
    project.run("ar", how, "lib/libv.a", "leak.o", "vault.o")
    project.cc("main.c", *use)
    assert project.output() == "42\n"


def test_a_whole_archive_is_taken_whole(project):
    project.write("early.c", '#include <stdio.h>\n[[gnu::constructor]] void f() { puts("hi"); }')
    project.cc("-c", "vault.c", "early.c")
    project.run("ar", "rcs", "libv.a", "vault.o", "early.o")
    project.cc("main.c", "libv.a")
    assert project.output() == "42\n"
    project.cc("main.c", "-Wl,--whole-archive", "libv.a", "-Wl,--no-whole-archive")
    assert project.output() == "hi\n42\n"


@pytest.mark.parametrize("form", ["object", "member", "shared", "assembly"])
def test_what_native_code_calls_is_an_entry(project, form):
    project.write("main.c", CALLS_NATIVE)
    project.write("native.c", CALLS_ADD)
    project.cc("-c", "vault.c")
    project.run("cc", "-fPIC", "-c", "native.c")
    project.run("cc", "-fPIC", "-S", "native.c")
    project.run("cc", "-shared", "native.o", "-o", "libnative.so")
    project.run("ar", "rcs", "mixed.a", "vault.o", "native.o")
    inputs = {
        "object": ["vault.o", "native.o"],
        "member": ["mixed.a"],
        "shared": ["vault.o", "-L.", "-lnative", "-Wl,-rpath,$ORIGIN"],
        "assembly": ["vault.o", "native.s"],
    }
    project.cc("main.c", *inputs[form])
    assert project.output() == "100\n"
    assert entries(project) == {"main", "add"}


def test_rdynamic_makes_exported_functions_entries(project):
    project.cc("-rdynamic", "main.c", "vault.c")
    assert entries(project) == {"main", "add", "sum"}


def test_native_code_cannot_name_a_colored_variable(project):
    project.write("key.c", "#include <cleave.h>\nint color(vault) key;")
    project.write("main.c", "int peek(void); int main(void) { return peek(); }")
    project.write("peek.c", "extern int key; int peek(void) { return key; }")
    project.run("cc", "-c", "peek.c")
    assert "key" in project.cc_fails("main.c", "key.c", "peek.o")


def test_symbols_resolve_across_native_and_checked_code(project):
    project.write(
        "main.c",
        """
        #include <stdio.h>
        _Thread_local int ours = 1;
        extern _Thread_local int theirs;
        int tentative;
        __attribute__((weak)) int choice(void) { return 0; }
        __attribute__((weak)) int absent(void);
        int read_ours(void);
        int main(void) {
          printf("%d %d %d %d %d", read_ours(), theirs, tentative, choice(), !absent);
        }
        """,
    )
    project.write(
        "native.c",
        """
        extern _Thread_local int ours;
        _Thread_local int theirs = 2;
        int tentative = 3;
        int choice(void) { return 4; }
        int read_ours(void) { return ours; }
        """,
    )
    project.run("cc", "-c", "native.c")
    project.cc("-O2", "-fcommon", "main.c", "native.o")
    assert project.output() == "1 2 3 4 1"


def test_a_partial_link_is_checked_by_the_final_one(project):
    project.cc("-r", "main.c", "vault.c", "-o", "both.o")
    project.cc("both.o")
    assert project.output() == "42\n"
    project.cc("-r", "leak.c", "-o", "leak.o")
    assert "leak.c:5:" in project.cc_fails("leak.o")


@pytest.mark.parametrize(
    "linker",
    ["cc", "cc -shared", "cc -Wl,--gc-sections", "clang-22 -flto -fuse-ld=lld-22"],
)
def test_no_other_compiler_links_our_objects(project, linker):
    project.cc("-fPIC", "-c", "vault.c")
    result = run(*linker.split(), "-fPIC", "main.c", "vault.o", cwd=project.folder)
    assert result.returncode != 0
    assert "must_be_linked_by_cleave_cc" in result.stderr


def test_link_errors_are_the_linkers(project):
    assert "undefined symbol: add" in project.cc_fails("main.c")
    assert "duplicate symbol: add" in project.cc_fails("main.c", "vault.c", "./vault.c")
    assert "-lmissing" in project.cc_fails("main.c", "vault.c", "-lmissing")


def test_an_object_from_another_version_is_refused(project):
    project.cc("-c", "vault.c")
    current = (project / "vault.o").read_bytes()
    (project / "vault.o").write_bytes(current.replace(b"Cleave\0\x02", b"Cleave\0\x00"))
    assert "compile it again" in project.cc_fails("main.c", "vault.o")


def test_a_refusal_leaves_nothing_behind(project):
    project.cc("main.c", "vault.c")
    (project / "tmp").mkdir()
    result = run(CLEAVE, "cc", "leak.c", cwd=project.folder, env={"TMPDIR": str(project / "tmp")})
    assert result.returncode == 1
    assert {path.name for path in project.folder.rglob("*")} == {
        "leak.c", "main.c", "tmp", "vault.c",
    }  # fmt: skip


def test_the_mode_is_chosen_at_the_link(project):
    project.write("vault.c", (project / "vault.c").read_text().replace("cleave_classify", ""))
    project.cc("-c", "main.c", "vault.c")
    project.write("main.c", (project / "main.c").read_text().replace("add(2)", "add(getchar())"))
    assert "vault.c:3:" in project.cc_fails("main.c", "vault.o")
    project.cc("--mode=relaxed", "main.c", "vault.o")
    assert project.run(project / "a.out", stdin="\x02").stdout == "42\n"


@pytest.mark.parametrize("flags", [["-O2"], ["-g"]])
def test_the_folder_does_not_change_the_image(tmp_path, flags):
    one, other = sample(tmp_path / "one"), sample(tmp_path / "an other" / "földer")
    for project in (one, other):
        project.cc(*flags, "main.c", "vault.c")
    assert report(one / "a.out") == report(other / "a.out")
    if "-g" not in flags:
        assert (one / "a.out").read_bytes() == (other / "a.out").read_bytes()


def test_cmake_accepts_it_as_the_compiler(project):
    project.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 4.4)
        project(sample C)
        add_library(vault STATIC vault.c)
        add_executable(program main.c)
        target_link_libraries(program vault)
        """,
    )
    compiler = f"-DCMAKE_C_COMPILER={CLEAVE};cc"
    project.run("cmake", "-G", "Ninja", "-B", "out", "-DCMAKE_BUILD_TYPE=Release", compiler)
    project.run("ninja", "-C", "out")
    assert project.output("out/program") == "42\n"


def test_native_code_overrides_a_weak_definition_in_code_that_uses_secrets(project):
    project.write("strong.c", "int step(void) { return 40; }")
    project.write(
        "weak.c",
        """
        #include <cleave.h>
        #include <stdio.h>
        static int color(vault) total = 2;
        __attribute__((weak)) int step(void) { return 1; }
        int main(void) {
          total += cleave_classify(step());
          printf("%d\\n", cleave_declassify(total));
        }
        """,
    )
    project.cc("weak.c")
    assert project.output() == "3\n"
    for visibility in ("default", "hidden"):
        project.run("cc", "-c", f"-fvisibility={visibility}", "strong.c")
        project.cc("weak.c", "strong.o")
        assert project.output() == "42\n"
