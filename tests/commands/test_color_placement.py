"""A color reaches the checker wherever users write it, or it is an error."""

import re

import pytest

from support import HEADERS, diagnostics, run, succeed

PRELUDE = "#include <cleave.h>\n#include <stdio.h>\nstruct s { int a; };\n"
FIRST_LINE = PRELUDE.count("\n") + 1


@pytest.fixture
def compile_only(cleave, tmp_path):
    def compile_only(text, *flags):
        result = cleave("cc", "-c", *flags, "-xc", "-", "-o", "x.o", stdin=text, cwd=tmp_path)
        assert (tmp_path / "x.o").exists() == (result.returncode == 0)
        return result

    return compile_only


@pytest.mark.parametrize(
    ("outside", "inside", "value"),
    [
        ("int color(b) x;", "", "x"),
        ("color(b) int x;", "", "x"),
        ("int x color(b);", "", "x"),
        ("static int CLEAVE_COLOR(b) x;", "", "x"),
        ("char color(b) *p;", "", "*p"),
        ("char *color(b) p;", "", "*p"),
        ("struct s color(b) x;", "", "x.a"),
        ("struct { int a; } x color(b);", "", "x.a"),
        ("int color(b) w, x[2];", "", "x[1]"),
        ("int w, x color(b);", "", "x"),
        ("extern int color(b) x; int color(b) x;", "", "x"),
        ("static int id(int color(b) x) { return x; }", "", "id(1)"),
        ("", "int color(b) x = 1;", "x"),
        ("", "static int color(b) x;", "x"),
        ("const int color(b) x = 1;", "", "x"),
        ("static const int color(b) x[] = {1, 2};", "", "x[1] ? 1 : 2"),
        ("typedef const int T; static T color(b) x = 1;", "const int y = x;", "y + 1"),
        ("", "const int color(b) x = 1;", "x"),
    ],
)
def test_the_checker_sees_the_color(build, outside, inside, value):
    text = f"{PRELUDE}{outside}\nint main(void) {{ {inside}\nputchar({value}); }}"
    assert any(item.line == FIRST_LINE + 2 for item in build.refused(text))
    build.partitioned(re.sub(r"\w+\(b\)", "", text))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("typedef int color(b) T;", "no effect on a typedef"),
        ("int color(b) f(void);", "no effect on a function"),
        ("char *color(b) f(void) { return 0; }", "no effect on a function"),
        ("int color(b) x, f(void);", "no effect on a function"),
        ("int f(int x) { return (int color(b))x; }", "no effect here"),
        ("int f(void) { return (int color(b)){1}; }", "no effect here"),
        ("int n = sizeof(int color(b));", "no effect here"),
        ("void f(void) { label: color(b); }", "no effect here"),
        ("color(b) struct t { int a; };", "no effect here"),
        ("struct color(b) t { int a; };", "no effect on a struct"),
        ("struct { int a; } color(b) x;", "write the color after its name"),
        ("enum { A color(b) };", "no effect here"),
        ("void (*f)(int color(b) x);", "parameter of a function pointer"),
        ("void f(void (*g)(int color(b)));", "parameter of a function pointer"),
        ("typedef void F(int color(b) x);", "parameter of a function pointer"),
        ('int x; extern int color(b) y __attribute__((alias("x")));', "no effect on an alias"),
        ("void f(int n) { switch (n) { int color(b) x; case 1: x = 1; } }", "jumped over"),
        ("void f(void) { goto a; int color(b) x; a: x = 1; }", "jumped over"),
        ("void f(void) { const __auto_type color(b) x = 1; }", "deduced type"),
        ("struct t { int color(b) a : 3; };", "a bit-field cannot"),
        ("union t { int color(b) a; };", "member of a union"),
        ("struct t { int n; int color(b) a[]; };", "no fixed size"),
        ("struct t { int color(b) a; }; union u { struct t t; };", "part of a union"),
        ("struct t { int color(b) a; }; _Thread_local struct t x;", "be thread-local"),
        ("struct t { int color(b) a; } *p = &(struct t){1};", "static compound literal"),
        ("int color(a) x color(b);", "two colors"),
        ("extern int x; int color(b) x;", "give them the same color"),
        ("int color(b) x; void f(void) { extern int x; }", "give them the same color"),
        ("extern int color(a) x; int color(b) x;", "give them the same color"),
        ("void f(int); void f(int color(b) x) {}", "parameter 1 of 'f'"),
        ("int color(host) x;", "'host' cannot name an enclave"),
        ('int color("b") x;', "must be an identifier"),
        ("int color(a b) x;", "must be an identifier"),
        ("int color() x;", "must be an identifier"),
        (f"int color({'a' * 64}) x;", "at most 63"),
        ("const int color(b) x[1]; void f(void) { x[0]++; }", "declared 'const'"),
        ("const int color(b) x = 1; int y = x;", "not a compile-time constant"),
    ],
)
def test_a_misplaced_color_is_an_error_even_with_warnings_off(compile_only, text, reason):
    result = compile_only(PRELUDE + text, "-w")
    errors = [item for item in diagnostics(result.stderr) if item.severity == "error"]
    assert [(error.line, reason in error.message) for error in errors] == [(FIRST_LINE, True)]
    assert result.returncode == 1


def test_all_misplaced_colors_are_reported_in_one_run(compile_only):
    result = compile_only(PRELUDE + "typedef int color(b) T;\nint n = sizeof(int color(b));")
    errors = [item.line for item in diagnostics(result.stderr) if item.severity == "error"]
    assert errors == [FIRST_LINE, FIRST_LINE + 1]


def test_files_that_disagree_on_a_color_do_not_link(build):
    other = build.folder / "other.c"
    other.write_text("#include <cleave.h>\nint color(b) x;\n")
    found = build.refused("extern int x;\nint main(void) { return x; }", other)
    assert any(item.file.endswith("other.c") and item.line == 2 for item in found)


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        ('char color(b) key[] = "secret";', True),
        ('struct { char a[9]; } key color(b) = {.a = "secret"};', True),
        ('void f(void) { char color(b) key[] = "secret"; }', True),
        ('char color(b) key[9] = "";', False),
        ('char color(b) key[9] = {sizeof "secret"};', False),
    ],
)
def test_a_string_literal_in_colored_memory_gets_a_warning(compile_only, text, warns):
    assert ("is public" in succeed(compile_only(PRELUDE + text)).stderr) == warns


@pytest.mark.parametrize("standard", ["c89", "c99", "c11", "gnu17", "c2x"])
def test_the_header_is_free_of_warnings(compile_only, standard):
    text = """
        #include <cleave.h>
        static int color(linux) x;
        int f(const int n) { return cleave_declassify(x + cleave_classify(n)); }
    """
    flags = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Werror"]
    assert succeed(compile_only(text, *flags)).stderr == ""
    for plain in ("cc", "clang-22"):
        succeed(run(plain, *flags, "-I", HEADERS, "-fsyntax-only", "-xc", "-", stdin=text))


def test_the_short_name_can_be_dropped(compile_only):
    text = "#include <cleave.h>\nint color(int x); int CLEAVE_COLOR(b) y;"
    assert compile_only(text).returncode == 1
    succeed(compile_only(text, "-DCLEAVE_NO_SHORT_NAMES"))
