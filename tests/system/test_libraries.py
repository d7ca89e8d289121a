"""Files compiled with --color run in that enclave as they were written."""

import pytest

from support import (
    CLEAVE,
    HEADERS,
    diagnostics,
    memory_holds,
    outcome,
    paused,
    report,
    run,
    succeed,
)

STORE = """
#include <stdlib.h>
#include <string.h>
static char *text;
int uses;
void make_text(int step) {
  text = calloc(1, 17);
  for (int i = 0; i < 16; i++) text[i] = (char)('z' - step * i);
}
int length(void) { return uses++, (int)strlen(text); }
int fold(int (*combine)(int, int)) {
  int sum = 0;
  for (char *next = text; *next; next++) sum = combine(sum, *next);
  return sum;
}
void copy_to(char *to) { strcpy(to, text); }
"""
USES_STORE = """
#include <cleave.h>
#include <stdio.h>
void make_text(int), copy_to(char *);
int length(void), fold(int (*)(int, int));
extern int uses;
static int add(int sum, int next) {{ return sum + next; }}
static char outside[17];
int main(int argc, char **argv) {{
  make_text(cleave_classify(argc + 1));
  {}
  fflush(stdout);
  return getchar() == 'x';
}}
"""
LOGGER = """
#include <stdio.h>
static void write_line(int number) { printf("library %d\\n", number); }
void note(int number) { write_line(number); }
void save(int number) {
  static FILE *file;
  if (file || (file = fopen("log", "w"))) fprintf(file, "%d\\n", number);
}
"""
USES_LOGGER = """
#include <cleave.h>
#include <stdio.h>
void note(int), save(int);
int main(void) {
  for (int i = 0; i < 3; i++) {
    printf("host %d\\n", i);
    note(i);
    save(i);
  }
}
"""
WORKERS = """
#include <pthread.h>
#include <stdlib.h>
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local long calls;
static long total;
static void *work(void *amount) {
  pthread_mutex_lock(&lock);
  total += (long)amount + calls++;
  pthread_mutex_unlock(&lock);
  return NULL;
}
long add_twice(long amount) {
  pthread_t helper;
  if (pthread_create(&helper, NULL, work, (void *)amount) || pthread_join(helper, NULL)) abort();
  work((void *)amount);
  return calls;
}
long sum(void) { return total; }
"""
USES_WORKERS = """
#include <cleave.h>
#include <pthread.h>
#include <stdio.h>
long add_twice(long), sum(void);
static void *run(void *amount) {
  for (int i = 0; i < 20; i++) add_twice(cleave_classify((long)amount));
  return (void *)cleave_declassify(add_twice(0));
}
int main(void) {
  pthread_t threads[4];
  for (long i = 0; i < 4; i++) pthread_create(&threads[i], NULL, run, (void *)i);
  for (int i = 0; i < 4; i++) {
    void *calls;
    pthread_join(threads[i], &calls);
    printf("%ld\\n", (long)calls);
  }
  printf("%ld\\n", cleave_declassify(sum()));
}
"""


def compile_library(build, source, settings=""):
    """Returns the arguments that link it plainly, and those that link it in the enclave `lib`."""
    (build.folder / "lib.c").write_text(source)
    (build.folder / "cleave.toml").write_text(f"[enclave.lib]\n{settings}\n")
    succeed(run("cc", f"-I{HEADERS}", "-c", "lib.c", "-o", "plain.o", cwd=build.folder))
    succeed(run(CLEAVE, "cc", "--color", "lib", "-O2", "-c", "lib.c", cwd=build.folder))
    colored = [build.folder / "lib.o", f"--settings={build.folder}/cleave.toml"]
    return [build.folder / "plain.o"], colored


def test_its_globals_and_heap_are_in_the_enclave(build):
    plain, colored = compile_library(build, STORE)
    source = USES_STORE.format("""
        printf("%d ", cleave_declassify(length()));
        printf("%d %d\\n", cleave_declassify(fold(add)), cleave_declassify(uses));
    """)
    programs = build.plain(source, *plain), build.partitioned(source, *colored)
    assert outcome(run(programs[1])) == outcome(run(programs[0])) == (0, "16 1712 1\n")
    for program, is_found in zip(programs, (True, False), strict=True):
        with paused(program) as process:
            assert memory_holds(process.pid, bytes(range(122, 90, -2))) == is_found


@pytest.mark.parametrize(
    "leak",
    [
        'printf("%d", length());',
        'printf("%d", uses);',
        "copy_to(outside);",
        "make_text(argc);",
        "fold((int (*)(int, int))argv);",
    ],
)
def test_its_results_are_secret_and_its_arguments_checked(build, leak):
    _, colored = compile_library(build, STORE)
    assert ("error", 11) in [
        (it.severity, it.line) for it in build.refused(USES_STORE.format(leak), *colored)
    ]


@pytest.mark.parametrize(
    ("callback", "reason"),
    [
        ('static int add(int sum, int next) { return printf("%d", next); }', "printf"),
        ("static int seen; static int add(int sum, int next) { return seen = 1; }", "host"),
    ],
)
def test_a_callback_from_it_cannot_reach_the_host(build, callback, reason):
    _, colored = compile_library(build, STORE)
    source = f"#include <stdio.h>\nint fold(int (*)(int, int));\n{callback}\n"
    source += "int main(void) { fold(add); }"
    assert any(reason in it.message and it.line == 3 for it in build.refused(source, *colored))


def test_it_cannot_use_the_hosts_variables(build):
    _, colored = compile_library(
        build, "extern int shared; int own; void put(void) { shared = own; }"
    )
    result, _ = build.attempt(
        "int shared; void put(void); int main(void) { put(); return shared; }", *colored
    )
    assert any("'shared', which is the host's" in it.message for it in diagnostics(result.stderr))


@pytest.mark.parametrize("settings", ['write = ["log"]', 'store.place = "none"'])
def test_its_io_must_be_allowed(build, settings):
    _, colored = compile_library(build, LOGGER, settings)
    result, program = build.attempt(USES_LOGGER, "-O2", *colored)
    assert (result.returncode, program.exists()) == (1, False)
    assert "`open`, by main > save > fopen" in result.stderr
    assert 'allow = ["descriptors", "files"]' in result.stderr


def test_allowed_io_is_reported_keeps_its_order_and_is_flushed(build):
    settings = 'allow = ["descriptors", "open"]\nwrite = ["log"]'
    plain, colored = compile_library(build, LOGGER, settings)
    program = build.partitioned(USES_LOGGER, *colored)
    got = run(program, cwd=build.folder)
    assert (build.folder / "log").read_text() == "0\n1\n2\n"
    assert outcome(got) == outcome(run(build.plain(USES_LOGGER, *plain), cwd=build.folder))
    [enclave] = report(program)["enclaves"]
    assert {"open", "writev"} <= {call["call"] for call in enclave["relayed"]}
    assert enclave["write"] == ["log"]


def test_io_that_is_to_fail_never_reaches_the_host(build):
    _, colored = compile_library(build, LOGGER, 'fail = ["descriptors", "files"]')
    program = build.partitioned(USES_LOGGER, *colored)
    assert outcome(run(program, cwd=build.folder)) == (0, "host 0\nhost 1\nhost 2\n")
    assert report(program)["enclaves"][0]["relayed"] == []


def test_it_can_lock_and_start_threads_without_any_permission(build):
    plain, colored = compile_library(build, WORKERS)
    expected = outcome(run(build.plain(USES_WORKERS, *plain)))
    assert (
        outcome(run(build.partitioned(USES_WORKERS, *colored)))
        == expected
        == (0, "21\n" * 4 + "1080\n")
    )
