"""How refusals, settings and reports read."""

import os
import pty
import re
import subprocess

import pytest
from project import LEAK

from support import CLEAVE, diagnostics, report, run

GUARDED = """\
#include <cleave.h>
#include <stdio.h>
static int color(vault) pin, key;
int main(void) {
  if (cleave_declassify(cleave_classify(getchar()) == pin))
    putchar(cleave_declassify(key));
}
"""


def test_a_refusal_shows_the_line_the_origin_and_the_fix(project):
    said = project.cc_fails("leak.c")
    assert re.match(r"leak\.c:5:3: error: .+\n    5 \|   putchar\(key\);\n      \|   \^\n", said)
    assert ("note", 3) in [(item.severity, item.line) for item in diagnostics(said)]
    assert said.splitlines()[-1].startswith("help: ")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_other_line_ends_and_a_byte_order_mark_change_nothing(project, line_end):
    clean = project.cc_fails("leak.c")
    project.write("leak.c", "\ufeff" + LEAK.replace("\n", line_end))
    assert project.cc_fails("leak.c") == clean


def test_control_characters_in_the_source_are_spelled_out(project):
    project.write("leak.c", LEAK.replace("  putchar", "/*\x1b[2J\u202e*/putchar"))
    assert "| /*<U+001B>[2J<U+202E>*/putchar(key);\n      | " + " " * 23 + "^" in (
        project.cc_fails("leak.c")
    )


def test_the_source_is_found_from_another_folder_and_may_be_gone(project):
    project.cc("-c", "leak.c")
    (project / "elsewhere").mkdir()

    def said():
        return run(CLEAVE, "cc", "../leak.o", cwd=project / "elsewhere").stderr

    assert "putchar(key);" in said()
    (project / "leak.c").unlink()
    assert "leak.c:5:3: error: " in said()


@pytest.mark.parametrize(("no_color", "colored"), [("", True), ("1", False)])
def test_color_is_used_only_on_a_terminal(project, no_color, colored):
    assert "\x1b" not in project.cc_fails("leak.c")
    screen, terminal = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run([CLEAVE, "cc", "leak.c"], cwd=project.folder, stderr=terminal, env=environment)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"error:" in shown
    assert (b"\x1b[" in shown) == colored


def test_settings_set_the_limits_and_are_measured(project):
    project.cc("main.c", "vault.c")
    (default,) = report(project / "a.out")["enclaves"]
    assert default["heap_bytes"] == 256 << 20

    project.write("cleave.toml", '\ufeff[enclave.vault]\r\nheap = "64 MiB"\r\nstack = 262144\r\n')
    project.cc("main.c", "vault.c")
    (chosen,) = report(project / "a.out")["enclaves"]
    assert (chosen["heap_bytes"], chosen["stack_bytes"]) == (64 << 20, 256 << 10)
    assert chosen["measurement"] != default["measurement"]
    assert project.output() == "42\n"


def test_settings_can_be_in_another_file(project):
    assert "cannot read limits.toml" in project.cc_fails(
        "--settings=limits.toml", "main.c", "vault.c"
    )
    project.write("limits.toml", 'enclave.vault.heap = "1GiB"')
    project.cc("--settings=limits.toml", "main.c", "vault.c")
    assert report(project / "a.out")["enclaves"][0]["heap_bytes"] == 1 << 30


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("[enclave.vault]\nhaep = 1", 2, "did you mean `heap`?"),
        ("\n[enclaves.vault]", 2, "did you mean `enclave`?"),
        ("[enclave]\nheap = 1", 2, "[enclave.vault]"),
        ("# limits\n[enclave.valut]", 2, "name one of: vault"),
        ('[enclave.vault]\nheap = "64 MB"', 2, '"64 MiB"'),
        ('[enclave.vault]\nallow = ["clocks",\n"network"]', 3, "sockets"),
        ('[enclave.vault]\nfail = "fork"', 2, "sequence"),
        ('[enclave.vault]\nread = ["~/keys"]', 2, "would not be expanded"),
        ('[enclave.vault]\nwrite = ["*.db"]', 2, "wildcard"),
        ('[enclave.vault]\nread = ["a\\u0000b"]', 2, "control character"),
        ('[enclave.vault]\nenvironment = ["TZ=UTC"]', 2, "names only"),
        ("[enclave.vault]\nheap = -1", 2, '"64 MiB"'),
        ("[enclave.vault]\nstack = 1.5", 2, '"64 MiB"'),
        ('[enclave.vault]\nheap = "99999999999999 GiB"', 2, '"64 MiB"'),
        ("[enclave.vault]\nheap = 64 MiB", 2, "quoted"),
        ('[enclave.vault]\nheap = "1 MiB"\nstack = 1', 3, "stack"),
        ('[enclave.vault]\nheap = "9999999 GiB"', 2, "heap"),
    ],
)
def test_bad_settings_name_the_line_and_the_remedy(project, text, line, remedy):
    project.write("cleave.toml", text)
    first_line = project.cc_fails("main.c", "vault.c").splitlines()[0]
    assert first_line.startswith(f"cleave: error: cleave.toml:{line}: ")
    assert remedy in first_line


def test_the_report_lists_entries_inputs_and_guarded_releases(project):
    project.write("pin.c", GUARDED)
    project.cc("pin.c")
    (enclave,) = report(project / "a.out")["enclaves"]
    assert enclave["color"] == "vault"
    assert re.fullmatch("[0-9a-f]{64}", enclave["measurement"])
    assert enclave["code_bytes"] > 0
    assert [(entry["function"], entry["once"]) for entry in enclave["entries"]] == [("main", True)]
    assert ("value", 5) in [(item["kind"], item["line"]) for item in enclave["inputs"]]
    guards = {
        release["line"]: [(guard["decided_by"], guard["line"]) for guard in release["guards"]]
        for release in enclave["releases"]
    }
    assert guards == {5: [], 6: [("enclave", 5)]}

    text = project.run(CLEAVE, "report", "a.out").stdout
    assert enclave["measurement"] in text
    assert re.search(r"pin\.c:6:\d+: value in main, to host\n.*\n +pin\.c:5:\d+: guard", text)


@pytest.mark.parametrize("strip", [["strip"], ["llvm-strip-22", "--strip-sections"]])
def test_a_stripped_program_keeps_its_report(project, strip):
    project.cc("-g", "main.c", "vault.c")
    before = report(project / "a.out")
    project.run(*strip, "a.out")
    assert report(project / "a.out") == before
    assert project.output() == "42\n"


def test_the_report_says_when_nothing_is_protected(project):
    project.cc("-xc", "-", stdin="int main(void) {}")
    assert report(project / "a.out")["enclaves"] == []
    assert "nothing in it is protected" in project.run(CLEAVE, "report", "a.out").stdout


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        ("missing", "cannot read missing"),
        (".", "is not a file"),
        ("main.c", "has no report"),
        ("main.o", "has no report"),
        ("plain", "has no report"),
        ("cut", "has no report"),
        ("damaged", "is damaged"),
    ],
)
def test_the_report_refuses_other_files(cleave, project, file, reason):
    project.write("main.c", "int main(void) {}")
    project.cc("-c", "main.c")
    project.cc("main.o")
    project.run("cc", "main.c", "-o", "plain")
    program = (project / "a.out").read_bytes()
    (project / "cut").write_bytes(program[:100])
    (project / "damaged").write_bytes(program.replace(b'"enclaves"', b"'enclaves'"))
    result = cleave("report", file, cwd=project.folder)
    assert (result.returncode, result.stdout) == (1, "")
    assert reason in result.stderr
