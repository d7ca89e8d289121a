"""Ordinary file calls land in the sealed store, and behave as on a plain file system."""

import time

import pytest
from storage_support import IN_A_FILE, PROGRAMS, Machine, error, release, whole

from support import CLEAVE, memory_holds, on_model, report, succeed

SECRET = "the quick brown fox jumps over the lazy dog"
SMALL_CACHE = IN_A_FILE + 'cache = "128 KiB"\n'


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("runs", [6, pytest.param(150, marks=pytest.mark.full)])
def test_random_calls_agree_with_a_plain_file_system(build, tmp_path, runs):
    source = PROGRAMS / "model.c"
    programs = build.plain(source), whole(tmp_path, SMALL_CACHE, source=source)
    machines, succeeded = [Machine(tmp_path / name) for name in ("host", "enclave")], set()
    for seed in range(runs):
        plain, sealed = (
            machine.run(program, str(seed), "1500")
            for machine, program in zip(machines, programs, strict=True)
        )
        assert sealed == plain
        succeeded |= {line.split()[0] for line in plain if line.endswith(" 0")}
    assert len(succeeded) == 29
    assert names_in(machines[1].folder) == ["data", "data.store"]


def test_names_and_contents_are_hidden(shell, machine):
    (machine.folder / "out").mkdir()
    machine.run(shell, f"put:a-telling-name:{SECRET}", f"put:out/copy:{SECRET}")
    assert machine.run(shell, "get:a-telling-name") == [SECRET]
    files = [path for path in machine.folder.rglob("*") if path.is_file()]
    assert [it.name for it in files if SECRET.encode() in it.read_bytes()] == ["copy"]
    assert not any(b"telling" in it.read_bytes() + bytes(it) for it in files)


def test_what_is_read_does_not_pass_through_the_host(build, tmp_path, machine):
    source = """#include <stdio.h>
    int main(int count, char **words) {
      char text[100]; FILE *file = fopen(words[1], "w+");
      fprintf(file, "number %d", 1234567); rewind(file); fgets(text, sizeof text, file);
      puts("waiting"); fflush(stdout); return getchar() + text[0]; }"""
    for program in (whole(tmp_path, IN_A_FILE, source=source), build.plain(source)):
        with machine.waiting(program, "file") as process:
            assert memory_holds(process.pid, b"number 1234567") == (program.name == "plain")


def test_a_write_after_a_failed_open_or_a_close_stays_inside(tmp_path, machine):
    source = """#include <fcntl.h>
    #include <unistd.h>
    int main(int count, char **words) {
      int file = count > 1 ? 77 : open("closed", O_CREAT | O_WRONLY, 0600);
      return close(file), write(file, "secret", 6) + write(-1, "secret", 6) != -2; }"""
    program = whole(tmp_path, IN_A_FILE, source=source)
    for words, is_relayed in (([], False), (["a descriptor of the host's"], True)):
        said = machine.attempt(CLEAVE, "profile", program, *words)
        assert ("`write`" in said.stdout + said.stderr) == is_relayed


def test_where_the_program_starts_does_not_change_what_is_sealed(tmp_path, machine):
    """Or the host could make a listed folder the current one, and have a secret written there."""
    listed = tmp_path / "listed"
    listed.mkdir()
    program = whole(tmp_path, "", enclave=f'write = ["{listed}", "out"]')
    machine.run(program, "put:state:1")
    inside = Machine(listed)
    inside.variables = machine.variables
    said = inside.run(program, "get:state", "put:new:2", "pwd", f"put:{listed}/shown:3")
    assert said == ["1", "ok", "/.start", "ok"]
    assert names_in(listed) == ["shown"]


def test_listed_paths_stay_with_the_host(shell, machine):
    (machine.folder / "out").mkdir()
    steps = {
        "put:out/a:1": "ok",
        "put:/.start/out/b:2": "ok",
        "put:sealed:3": "ok",
        "move:sealed:out/c": error("EXDEV"),
        "cd:out": "ok",
        "put:d:4": "ok",
        "get:../sealed": "3",
        "cd:/tmp": "ok",
        "put:e:5": "ok",
        "get:/tmp/e": "5",
        "put:/var/lib/app/f:6": "ok",
        "put:/.start/no/such/folder:7": error("ENOENT"),
        "get:/etc/passwd": error("ENOENT"),
        "put:/dev/null:8": error("EACCES"),
        "get:/.start/../x": error("EACCES"),
    }
    assert machine.run(shell, *steps) == list(steps.values())
    assert names_in(machine.folder / "out") == ["a", "b", "d"]
    assert 'may not write "/dev/null"' in machine.said
    assert "no path can lead above" in machine.said


def test_what_outlasts_a_kill_and_an_exit(shell, machine):
    with machine.waiting(shell, "put-unsynced:a:1", "move:a:b", "leave-open:c:2", "wait"):
        pass
    assert machine.run(shell, "get:b", "get:c", "leave-open:d:3") == ["1", "2", "ok"]
    assert machine.run(shell, "get:d") == ["3"]


@pytest.mark.parametrize("ending", ["abort()", "getchar()", 'write(1, "\\n", 1); for (;;)'])
def test_a_write_to_an_open_file_outlasts_the_process(shell, tmp_path, machine, ending):
    source = f"""#include <fcntl.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    int main(void) {{
      int file = open("log", O_CREAT | O_WRONLY, 0600);
      puts("waiting"); fflush(stdout);
      write(file, "last words", 10); {ending}; }}"""
    program = whole(tmp_path, IN_A_FILE, *release(1), source=source)
    with machine.waiting(program) as process:
        if ending == "getchar()":
            # Nothing outside tells when it has gone idle.
            time.sleep(1)
        else:
            process.stdout.readline()
    assert machine.run(shell, "get:log") == ["last words"]


def test_a_transaction_spans_files_and_is_dropped_unless_committed(shell, machine):
    both = ("get:a", "get:b")
    machine.run(shell, "begin", "put:a:1", "put:b:1", "commit")
    assert machine.run(shell, "begin", "put:a:2", "move:a:b", "abort", *both)[4:] == ["1", "1"]
    machine.run(shell, "begin", "put:a:3")
    with machine.waiting(shell, "begin", "put:b:4", "wait"):
        pass
    assert machine.run(shell, *both) == ["1", "1"]


def test_a_second_opener_is_refused(shell, machine):
    with machine.waiting(shell, "put:a:1", "wait"):
        assert machine.run(shell, "put:a:2", "get:a") == [error("EBUSY")] * 2
        assert machine.said.count("(data.store): another process has it open") == 1

        # So is one that has a copy of the file.
        elsewhere = Machine(machine.folder / "elsewhere")
        elsewhere.variables = machine.variables
        elsewhere.store.write_bytes(machine.store.read_bytes())
        assert elsewhere.run(shell, "get:a") == [error("EBUSY")]
    assert machine.run(shell, "get:a") == ["1"]


def test_programs_that_only_look_make_no_store(shell, machine):
    with machine.waiting(shell, "get:a", "wait"):
        assert machine.run(shell, "get:a") == [error("ENOENT")]
    assert (machine.store.read_bytes(), machine.said) == (b"", "")


def test_without_a_home_only_the_store_fails(tmp_path, machine):
    program = whole(tmp_path, IN_A_FILE)
    machine.variables = {"XDG_DATA_HOME": "", "HOME": ""}
    assert machine.run(program, "pwd", "put:a:1") == ["/.start", error("EACCES")]
    assert "there is no platform key" in machine.said


def test_another_file_is_never_overwritten(shell, machine):
    for contents in (b"notes\n", b"x" * 4096):
        machine.store.write_bytes(contents)
        assert machine.run(shell, "put:a:1") == [error("EIO")]
        assert "not something that Cleave has sealed" in machine.said
        assert machine.store.read_bytes() == contents


@pytest.mark.parametrize("on_sgx", [False, True])
def test_a_store_in_memory_ends_with_the_run(tmp_path, machine, on_sgx):
    program = whole(tmp_path, 'place = "memory"')
    machine.variables |= on_model() if on_sgx else {}
    assert machine.run(program, "put:a:1", "get:a") == ["ok", "1"]
    assert machine.run(program, "get:a") == [error("ENOENT")]
    assert not names_in(machine.folder)


@pytest.mark.parametrize(
    "size", [(64, 20_000), pytest.param((2048, 500_000), marks=pytest.mark.full)]
)
def test_a_small_heap_serves_a_large_store(tmp_path, machine, size):
    program = whole(tmp_path, IN_A_FILE, source=PROGRAMS / "large.c", enclave='heap = "1 MiB"')
    for _ in range(2):
        machine.run(program, *map(str, size))
    assert size[0] << 20 < machine.store.stat().st_size < 2.6 * (size[0] << 20)
    machine.store.unlink()


@pytest.mark.parametrize("executors", [1, 2])
def test_locks_and_transactions_keep_threads_apart(tmp_path, machine, executors):
    source = PROGRAMS / "threads.c"
    program = whole(tmp_path, IN_A_FILE, source=source, enclave=f"executors = {executors}")
    assert machine.run(program) == ["400 200"]


def test_standard_output_can_be_sent_to_a_sealed_file(tmp_path, machine):
    source = """#include <stdio.h>
    #include <unistd.h>
    int main(void) {
      char text[20]; int saved = dup(1);
      if (!freopen("log", "w", stdout) || puts("inside") < 0 || fflush(stdout)) return 1;
      dup2(saved, 1);
      printf("read %s", fgets(text, sizeof text, fopen("log", "r"))); }"""
    assert machine.run(whole(tmp_path, IN_A_FILE, source=source)) == ["read inside"]


def test_colored_code_has_objects_heaps_mirrors_and_blobs(build, machine):
    program = build.partitioned(PROGRAMS / "colored.c", "-O2")
    said = [machine.run(program, *words) for words in (["5"], ["100", "unfinished"], ["7"])]
    assert said == [["1 5 5"], [], ["2 12 12"]]
    assert report(program)["enclaves"][0]["store"][0] == "in the user's data folder"


def test_each_enclave_has_its_own_store_and_a_mirror_keeps_its_shape(build, machine):
    source = """#include <cleave.h>
    #include <cleave/store.h>
    #include <stdio.h>
    #define COUNT(name, step) do { \\
        static struct cleave_mirror color(name) *mirror; static long color(name) sum[SIZE]; \\
        cleave_mirror_open(&mirror, "sum"); cleave_mirror_add(mirror, sum, sizeof sum); \\
        int restored = cleave_declassify(cleave_mirror_restore(mirror)); sum[0] += step; \\
        int saved = cleave_declassify(cleave_mirror_save(mirror)); \\
        printf("%d %d %ld\\n", restored, saved, cleave_declassify(sum[0])); } while (0)
    static int color(between) nothing;
    int main(void) { COUNT(first, 1); nothing++; COUNT(second, 10); }"""
    usual, wider = (build.partitioned(source, f"-DSIZE={it}", name=f"p{it}") for it in (1, 2))
    assert machine.run(usual) == ["0 0 1", "0 0 10"]
    assert machine.run(wider) == ["-1 -1 1", "-1 -1 10"]
    assert machine.run(usual) == ["1 0 2", "1 0 20"]


def test_the_store_cannot_be_read_into_host_memory(build):
    source = """#include <cleave.h>
    #include <cleave/store.h>
    static struct cleave_store color(vault) *store;
    static char color(PLACE) text[8];
    int main(void) { cleave_store_open(&store);
      cleave_store_read(store, "name", text, 8, 0); }"""
    build.partitioned(source.replace("PLACE", "vault"))
    assert build.refused(source.replace("color(PLACE)", ""))[0].line == 6


def test_a_library_needs_no_permission_for_sealed_files_and_gets_no_other(build, tmp_path, machine):
    source = """#include <cleave.h>
    #include <stdio.h>
    #include <unistd.h>
    static int count(void) {
      FILE *file = fopen("runs", "a");
      fputc('x', file);
      return write(1, "leak", 4) < 0 ? (int)ftell(file) : -1; }
    int runs(void) { return cleave_declassify(count()); }"""
    (tmp_path / "library.c").write_text(source)
    compile_library = (build.cleave, "cc", "--color=vault", "-c", "../library.c", "-o", "library.o")
    succeed(machine.attempt(*compile_library))
    host = "int runs(void); int main(void) { return runs(); }"
    program = build.partitioned(host, machine.folder / "library.o")
    results = [machine.attempt(program) for _ in range(2)]
    assert [(it.returncode, it.stdout) for it in results] == [(1, ""), (2, "")]
    assert ".allow in cleave.toml" in machine.said
    assert not report(program)["enclaves"][0]["relayed"]


def test_an_image_holds_only_what_its_settings_need(tmp_path):
    def symbols(name, store):
        program = whole(tmp_path, store, "-DFILES_ONLY", name=name)
        return " ".join(it["name"] for it in report(program)["enclaves"][0]["functions"])

    key = '"' + "09" * 32 + '"'
    everything = symbols("all", f'witness = "a:1"\nwitness_key = {key}\nrecovery_key = {key}')
    usual, none = symbols("usual", ""), symbols("none", 'place = "none"')
    for part, is_usual in (("rustls", False), ("hpke", False), ("ring_core", True)):
        assert (part in everything, part in usual, part in none) == (True, is_usual, False)
    printer = whole(tmp_path, "", source='int puts(char *); int main(void) { puts("a"); }')
    assert report(printer)["enclaves"][0]["store"] == []


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ('place = "cloud"', "expected one of `disk`, `memory`, `none`"),
        ('place = "none"', "uses <cleave/store.h>, but has no store"),
        ('place = "memory"\nfile = "a"', "only a store on disk has this"),
        ('file = "folder/"', "a store is one file"),
        ('file = "~/a"', "would not be expanded"),
        (f'file = "{"a" * 256}"', "longer than 255 bytes"),
        ('cache = "200 MiB"', "at most half of the heap"),
        ('witness = "a:1"', "needs `witness_key` too"),
        (f'witness = "a"\nwitness_key = "{"1" * 64}"', "expected HOST:PORT"),
        ('recovery_key = "12"', "64 hexadecimal digits"),
        ("allow_rollback = true", "unknown field"),
        ('[enclave.whole]\nread = ["a/../../b"]', "as an absolute path"),
    ],
)
def test_a_wrong_setting_is_named(build, tmp_path, table, cause):
    (tmp_path / "s.toml").write_text(f"[enclave.whole.store]\n{table}")
    result, _ = build.attempt(PROGRAMS / "shell.c", "--whole", f"--settings={tmp_path}/s.toml")
    assert result.returncode == 1
    assert cause in result.stderr
