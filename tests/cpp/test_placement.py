"""In C++ too, a color reaches the checker wherever users write it, or it is an error."""

import pytest

from support import CXX_STANDARD, diagnostics, outcome, run

PRELUDE = "#include <cleave.h>\n#include <stdio.h>\n"
FIRST_LINE = PRELUDE.count("\n") + 1
ACCOUNT = "struct A { int id; int color(b) n; }; "
COROUTINE = (
    "struct T { struct promise_type { T get_return_object(); void return_void(); "
    "std::suspend_never initial_suspend(); std::suspend_never final_suspend() noexcept; "
    "void unhandled_exception(); }; }; "
)
full = pytest.mark.full

# What stands outside `main` and inside it, and a value that is secret because of that.
PLACES = [
    ("namespace n { int color(b) x; }", "", "n::x"),
    ("namespace m { const int color(b) x = 1; int f() { return x + 1; } }", "", "m::f()"),
    ("struct S { static int color(b) x; }; int color(b) S::x;", "", "S::x"),
    ("struct S2 { static inline const int color(b) x = 1; };", "", "S2::x"),
    ("inline int color(b) x1;", "", "x1"),
    ("constinit int color(b) x2 = 1;", "", "x2"),
    ("const char color(b) x3[] = {1, 2};", "", "x3[1] ? 1 : 2"),
    ("template <class T> T color(b) x4 = T(1);", "", "x4<int>"),
    ("template <class T> struct S3 { static inline T color(b) x; };", "", "S3<int>::x"),
    ("template <class T> T f1() { const T color(b) x = 1; return x; }", "", "f1<int>()"),
    ("template <class T> T f2() { static T color(b) x; return x; }", "", "f2<int>()"),
    ("int f3() { thread_local int color(b) x; return x; }", "", "f3()"),
    ("template <class... T> int f4(T color(b)... x) { return (x + ...); }", "", "f4(1, 2)"),
    ("struct S4 { int operator()(int color(b) x) { return x; } };", "", "S4()(1)"),
    ("struct S5 { int n; S5(int color(b) x) : n(x) {} };", "", "S5(1).n"),
    ("struct S6 { int n; ~S6() {} }; S6 f5() { S6 color(b) s{1}; return s; }", "", "f5().n"),
    ("struct S7 { int n; ~S7() {} }; int f6(S7 color(b) s) { return s.n; }", "", "f6({1})"),
    ("struct S8 { int x, y; };", "auto color(b) [x, y] = S8{1, 2};", "y"),
    ("", "auto f = [](auto color(b) x) { return x; };", "f(1)"),
    ("", "const auto color(b) x = 1;", "x"),
    ("", "const int color(b) x = 1; const int y = x; int z[] = {y};", "z[0]"),
    ("", "const int color(b) &x = 1;", "x"),
    ("", "int y = 0; if (int color(b) x = 1) y = x;", "y"),
    ("", "const int all[] = {1, 2}; int y = 0; for (int color(b) x : all) y += x;", "y"),
]


@pytest.fixture
def errors_in(cleave, tmp_path):
    def errors_in(text):
        command = ("c++", CXX_STANDARD, "-w", "-c", "-xc++", "-", "-o", "x.o")
        result = cleave(*command, stdin=text, cwd=tmp_path)
        assert result.returncode == 1
        assert not (tmp_path / "x.o").exists()
        return [item for item in diagnostics(result.stderr) if item.severity == "error"]

    return errors_in


def source(build, name, text):
    path = build.folder / name
    path.write_text(text)
    return path


def test_the_checker_sees_each_color(build):
    uses = [
        f"{outside} void use{index}() {{ {inside} putchar({value}); }}\n"
        for index, (outside, inside, value) in enumerate(PLACES)
    ]
    calls = "".join(f"use{index}();" for index in range(len(uses)))
    text = f"{PRELUDE}{''.join(uses)}int main() {{ {calls} }}"
    found = build.refused(source(build, "colored.cpp", text))
    leaks = {item.line - FIRST_LINE for item in found if "host function 'putchar'" in item.message}
    assert [place for index, place in enumerate(PLACES) if index not in leaks] == []
    build.partitioned(source(build, "bare.cpp", text.replace("color(b)", "")))


def test_a_colored_constant_chooses_the_overloads_of_a_constant(build):
    text = """
        static const int color(b) key[] = {1, 2};
        static int kind(int &) { return 1; }
        static int kind(const int &) { return 2; }
        int main() {
          const int color(b) x = 3;
          printf("%d %d %d", kind(x), kind(key[1]), cleave_declassify(x + key[1]));
        }
    """
    program = build.partitioned(source(build, "constant.cpp", PRELUDE + text))
    assert outcome(run(program)) == (0, "2 2 5")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("using T = int color(b);", "no effect"),
        ("template <int color(b) N> int f() { return N; }", "no effect here"),
        ("struct S { int color(b) operator()(); };", "no effect on a function"),
        ("int f(int x) { return static_cast<int color(b)>(x); }", "no effect here"),
        ("int *p = new int color(b);", "no effect here"),
        ("constexpr int color(b) x = 1;", "on a 'constexpr' variable"),
        ("template <class T> constexpr T color(b) x = 1; int y = x<int>;", "'constexpr' variable"),
        ("consteval int f(int color(b) x) { return x; }", "in a 'consteval' function"),
        ("void f() { const int color(b) x = 1; int a[x]; }", "not a compile-time constant"),
        ("void f() { const int color(b) x = 1; [] { return x; }(); }", "not a compile-time"),
        ("void f() { const int color(b) x = 1; constexpr int y = x; }", "not a compile-time"),
        (
            "template <class T> void f() { goto a; T color(b) x; a: x = 1; } auto p = f<int>;",
            "jumped over",
        ),
        ("struct S { static int color(b) x; }; int S::x;", "give them the same color"),
        ("struct S { S(int); }; S::S(int color(b) x) {}", "parameter 1 of 'S'"),
        (
            "struct S { virtual void f(int color(b)) = 0; }; struct D : S { void f(int); };",
            "parameter 1 of 'f'",
        ),
        ("struct S { int color(b) &r; };", "a member that is a reference"),
        ("struct S { [[no_unique_address]] int color(b) n; };", "no unique address"),
        (
            "template <class T> struct S { T color(b) r; }; S<int &> *p; int n = sizeof *p;",
            "a member that is a reference",
        ),
        (ACCOUNT + "auto p = &A::n;", "no pointer to it as a member"),
        (ACCOUNT + "struct D : virtual A {};", "cannot be a virtual base"),
        (ACCOUNT + "union U { A a; long n; };", "part of a union"),
        (ACCOUNT + "void f() { throw A{}; }", "cannot be thrown"),
        (ACCOUNT + "void g(); void f() { try { g(); } catch (A a) {} }", "cannot be caught"),
        (ACCOUNT + "constexpr A a{1, 2};", "cannot be 'constexpr'"),
        (ACCOUNT + "consteval A g() { return {}; } void f() { A a = g(); }", "at compile time"),
        (ACCOUNT + "template <A a> int f() { return a.n; } int n = f<A{}>();", "at compile time"),
        (ACCOUNT + "const A &a = A{1, 2};", "static temporary"),
        (ACCOUNT + "thread_local A a;", "be thread-local"),
    ],
)
def test_a_misplaced_color_is_an_error_even_with_warnings_off(errors_in, text, reason):
    errors = errors_in(PRELUDE + text)
    assert [(error.line, reason in error.message) for error in errors] == [(FIRST_LINE, True)]


@pytest.mark.parametrize(
    ("header", "text", "reason"),
    [
        ("coroutine", COROUTINE + "T f() { int color(b) x = 1; co_return; }", "of a coroutine"),
        ("coroutine", COROUTINE + ACCOUNT + "T f() { A a; co_return; }", "in a coroutine"),
        ("new", ACCOUNT + "struct { char b[8]; } s; A *p = new (s.b) A;", "so small a member"),
        ("bit", ACCOUNT + "long f(A &a) { return std::bit_cast<long>(a); }", "from its bits"),
        pytest.param(
            "atomic", ACCOUNT + "void f(std::atomic<A> &a) { a.store({}); }", "atomic", marks=full
        ),
        pytest.param(
            "variant", ACCOUNT + "std::variant<long, A> v = -1L;", "of a variant", marks=full
        ),
        pytest.param(
            "functional",
            ACCOUNT + "void f(A a) { std::function<int()> g = [a] { return a.id; }; }",
            "std::function",
            marks=full,
        ),
        pytest.param(
            "functional",
            ACCOUNT + "void f(A a) { std::move_only_function<void()> g = [a] {}; }",
            "std::function",
            marks=full,
        ),
    ],
)
def test_an_error_in_the_library_is_on_the_users_line(errors_in, header, text, reason):
    errors = errors_in(f"{PRELUDE}#include <{header}>\n{text}")
    assert {(error.line, reason in error.message) for error in errors} == {(FIRST_LINE + 1, True)}


def test_files_that_disagree_on_a_color_do_not_link(build):
    other = source(build, "other.cpp", PRELUDE + "namespace n { int color(b) x; }")
    main = source(build, "main.cpp", "namespace n { extern int x; }\nint main() { return n::x; }")
    found = build.refused(main, other)
    assert any("and with" in item.message for item in found)
    assert any(item.file.endswith("other.cpp") and item.line == FIRST_LINE for item in found)
