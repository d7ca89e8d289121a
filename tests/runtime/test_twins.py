"""The host chooses among structs with colored fields, but gains nothing by choosing wrongly."""

import signal

import pytest

from support import CLEAVE, diagnostics, run

PROGRAM = """
#include <cleave.h>
#include <stdio.h>
struct note {{ int id; long color(vault) *text; }};
struct key {{ int id; long color(vault) bits; }};
static void *volatile chosen;
int main(int argc, char **argv) {{
  struct key *key = malloc(sizeof *key);
  struct note *note = malloc(sizeof *note), *copy = malloc(sizeof *copy);
  key->bits = 0x1111222233334444;
  note->text = malloc(8);
  *note->text = 7;
  {}
  return 0;
}}
"""


def test_a_struct_named_as_another_type_has_none_of_its_secrets(build):
    source = """
        struct other { int id; long color(vault) shown; };
        chosen = key;
        printf("%lx", cleave_declassify(((struct other *)chosen)->shown));
    """
    assert run(build.plain(PROGRAM.format(source), "-O0")).stdout == "1111222233334444"
    assert run(build.partitioned(PROGRAM.format(source))).stdout == "0"


def test_a_stale_pointer_does_not_reach_the_next_secret(build):
    source = """
        *copy = *note;
        free(note->text);
        note->text = malloc(8);
        *note->text = key->bits;
        printf("%lx", cleave_declassify(*copy->text));
    """
    assert run(build.plain(PROGRAM.format(source), "-O0")).stdout == "1111222233334444"
    result = run(build.partitioned(PROGRAM.format(source)))
    assert result.stdout == ""
    assert -result.returncode in (signal.SIGSEGV, signal.SIGABRT)


@pytest.mark.parametrize("change", ["memset(chosen, 0, size);", "memcpy(chosen, other, size);"])
def test_part_of_a_field_cannot_be_changed(build, change):
    """That would let the host find a key a byte at a time."""
    source = f"""
        size_t size = (size_t)atoi(argv[1]);
        struct key *other = calloc(1, sizeof *other);
        other->bits = 0;
        chosen = key;
        {change}
        printf("%lx", cleave_declassify(key->bits));
    """
    program = build.partitioned(PROGRAM.format(source))
    assert [run(program, size).stdout for size in ("8", "16")] == ["1111222233334444", "0"]
    result = run(program, "15")
    assert (result.returncode, result.stdout) == (-signal.SIGABRT, "")
    assert "only some of its struct's colored bytes" in result.stderr


@pytest.mark.parametrize("color", ["", "color(other)"])
def test_files_must_agree_on_the_color_of_a_field(tmp_path, color):
    start = "#include <cleave.h>\nstruct key {{ int id; long {} bits; }};\n"
    (tmp_path / "set.c").write_text(
        start.format("color(vault)") + "void set(struct key *key) { key->bits = 5; }"
    )
    (tmp_path / "main.c").write_text(
        start.format(color)
        + "void set(struct key *);\n"
        + "int main(void) { struct key key; set(&key); return cleave_declassify(key.bits); }"
    )
    result = run(CLEAVE, "cc", "set.c", "main.c", cwd=tmp_path)
    assert result.returncode == 1
    assert any("bits" in it.message for it in diagnostics(result.stderr))
