"""`cleave profile`."""

import json
import os
import signal
import subprocess

import pytest

from support import CLEAVE, run, succeed

SOURCE = """#include <cleave.h>
#include <stdio.h>
#include <unistd.h>
static char color(vault) block[1000];
static long color(vault) total;
static char text[1000];
int main(int argc, char **argv) {
  for (long i = 0; i < atol(argv[1]); i++) {
    total += cleave_classify(text[0]);
    text[0] = (char)cleave_declassify(total);
  }
  for (int i = 0; i < 3; i++) cleave_classify_bytes(block, sizeof block, text, sizeof text);
  cleave_declassify_bytes(text, block, 10);
  printf("done\\n"), fflush(stdout);
  if (argc > 2) pause();
  return 7;
}
"""
ADD, READ, COPY_IN, COPY_OUT = 9, 10, 12, 13


@pytest.fixture
def program(build):
    return build.partitioned(SOURCE, "-O2")


def profiled(cleave, folder, *arguments):
    result = cleave("profile", "--json=rows.json", *arguments, cwd=folder)
    rows, trace = (
        json.loads((folder / it).read_text()) for it in ("rows.json", "cleave-trace.json")
    )
    return result, rows, trace["traceEvents"]


def test_each_line_has_its_crossings_waits_bytes_and_time(cleave, program, tmp_path):
    result, rows, events = profiled(cleave, tmp_path, program.name, "5000")
    assert (result.returncode, result.stdout) == (7, "done\n")
    by_line = {row["line"]: row for row in rows}
    assert (by_line[READ]["waits"], by_line[ADD]["waits"], by_line[COPY_OUT]["waits"]) == (
        5000,
        0,
        1,
    )
    assert by_line[ADD]["bytes"] == 8 * by_line[ADD]["crossings"] >= 8 * 5000
    assert 3000 <= by_line[COPY_IN]["bytes"] < 3100
    assert rows == sorted(rows, key=lambda row: -row["nanoseconds"])
    assert f"partitioned.c:{READ} in main\n" in result.stderr
    assert "text[0] = (char)cleave_declassify(total);" in result.stderr

    releases = [event for event in events if event["name"].endswith(f":{READ} in main")]
    releases = [event for event in releases if event["cat"] == "release"]
    assert len(releases) == 5000
    assert sum(event["dur"] for event in releases) * 1000 <= by_line[READ]["nanoseconds"] + 1
    assert all(event["ph"] == "X" and event["ts"] >= 0 for event in events)


def test_a_long_run_is_counted_in_full_and_traced_in_part(cleave, program, tmp_path):
    result, rows, events = profiled(cleave, tmp_path, program, "200000")
    assert next(row for row in rows if row["line"] == READ)["waits"] == 200_000
    assert len(events) == 250_000
    assert "the first 250000 crossings" in result.stderr


def test_ctrl_c_ends_the_program_and_leaves_the_profile(program, tmp_path):
    pipe = subprocess.PIPE
    command = [CLEAVE, "profile", program, "10", "pause"]
    with subprocess.Popen(
        command, cwd=tmp_path, stdout=pipe, stderr=pipe, text=True, process_group=0
    ) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 128 + signal.SIGINT
        assert f":{READ} in main" in process.stderr.read()


def test_system_calls_and_messages_are_named(build, cleave, tmp_path):
    worker = """#include <cleave/message.h>
        #include <unistd.h>
        void cleave_worker(void) {
          cleave_recv(CLEAVE_HOST, 4, 0, 0, 0, CLEAVE_FOREVER);
          write(1, "12345", 5);
          cleave_send_bytes(CLEAVE_HOST, 6, "abc", 3);
        }"""
    host = """#include <cleave/message.h>
        int main(void) {
          int box = cleave_load("box");
          int worker = cleave_add_worker(box);
          cleave_send(box, 4, 0);
          cleave_recv(box, 6, 0, (char[3]){0}, 3, CLEAVE_FOREVER);
          /* Its thread notes a call after answering it, and exit would not wait for that. */
          return cleave_remove_worker(worker);
        }"""
    (tmp_path / "cleave.toml").write_text('[enclave.box]\nallow = ["descriptors"]')
    box = build.partitioned(worker, "--enclave=box", name="box")
    program = build.partitioned(host, box, f"--settings={tmp_path}/cleave.toml")
    _, rows, _ = profiled(cleave, tmp_path, program)
    assert {(row["enclave"], row["what"], row["bytes"]) for row in rows} == {
        ("box", "system call `write`", 5),
        ("box", "message 4 to it", 8),
        ("box", "message 6 from it", 3),
    }


def test_a_program_that_a_script_starts_is_told_from_others(build, cleave, program, tmp_path):
    other = build.partitioned(SOURCE.replace("total +=", "total -="), name="other")
    script = f"{other} 50; {program} 20; {program} 2"
    _, rows, _ = profiled(cleave, tmp_path, "--of", program, "sh", "-c", script)
    assert next(row for row in rows if row["line"] == READ)["waits"] == 22


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing"], "there is no program missing"),
        (["true"], "has no report"),
        (["--of=partitioned", "true"], "never started the enclaves"),
        (["--trace=missing/trace", "partitioned", "1"], "cannot write missing/trace"),
        (["--trace=.", "partitioned", "1"], ". is not a file"),
    ],
)
def test_a_refusal_keeps_the_last_trace(cleave, program, tmp_path, arguments, message):
    (tmp_path / "cleave-trace.json").write_text("older")
    result = cleave("profile", *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr
    assert (tmp_path / "cleave-trace.json").read_text() == "older"


def test_a_program_runs_as_usual_if_the_profile_has_gone(program, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for name in ("notes", "missing"):
        assert run(program, "1", env={"CLEAVE_PROFILE": str(tmp_path / name)}).returncode == 7
    assert succeed(run("cat", tmp_path / "notes")).stdout == "mine"
