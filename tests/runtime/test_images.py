"""What the image builder refuses, what it leaves out, and that it always builds the same."""

import shutil

import pytest
from runtime_support import PROGRAMS

from support import CLEAVE, ROOT, report, run, succeed

PROGRAM = """
#include <cleave.h>
{prelude}
static volatile long color(vault) secret;
__attribute__((noinline)) static void culprit(void) {{ {body}; }}
int main(void) {{ culprit(); return (int)cleave_declassify(secret); }}
"""


def with_assembly(text):
    """Assembly runs where its operand points."""
    return PROGRAM.format(prelude="", body=f'__asm__ volatile("{text}" :: "b"(&secret) : "memory")')


def refusal(build, source):
    result, program = build.attempt(source)
    assert result.returncode == 1
    assert not program.exists()
    return result.stderr


@pytest.mark.parametrize("text", ["syscall", "sysenter", "int $0x80", "rdtsc", "rdtscp"])
def test_a_forbidden_instruction_is_refused_with_its_function(build, text):
    assert f"has a `{text.split()[0]}` instruction in culprit" in refusal(
        build, with_assembly(text)
    )


def test_cpuid_is_refused_unless_it_can_be_redirected(build):
    assert "has a `cpuid` instruction in culprit" in refusal(build, with_assembly(".byte 15, 162"))


def test_the_same_bytes_in_a_constant_are_not_an_instruction(build):
    assert run(build.partitioned(with_assembly("movl $0xa20f050f, (%0)"))).returncode == 0x0F


def in_section(section, contents):
    return f"lea there(%%rip), %%rax; .pushsection {section}; there: {contents}; .popsection"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("call missing", "uses what no enclave has:\n  `missing`"),
        (".byte 6", "that are not instructions"),
        (in_section(r".patch, \"awx\"", "ret"), "writable code"),
        (
            "mov %%fs:mine@tpoff, %%rax; .pushsection .tbss; mine: .zero 8; .popsection",
            "a thread-local variable",
        ),
        (in_section(".init_array", ".quad 0"), "a table of constructors"),
        ("call picked; .type picked, @gnu_indirect_function; picked: ret", "chosen at load time"),
    ],
)
def test_what_an_image_cannot_have_is_named(build, text, message):
    assert message in refusal(build, with_assembly(text))


def test_compiler_builtins_and_musl_link_without_cpuid(build):
    prelude = """#include <math.h>
        static volatile __int128 color(vault) n = 3;
        static volatile double _Complex color(vault) z = 2;"""
    body = "n = n * 7 / n; z *= z; z /= z; secret = (long)fma((double)n, (double)n, __real__ z)"
    assert run(build.partitioned(PROGRAM.format(prelude=prelude, body=body))).returncode == 50


def test_the_host_runtime_brings_no_arithmetic_of_its_own(build):
    prelude = "volatile __int128 n = 84;"
    program = build.partitioned(PROGRAM.format(prelude=prelude, body="n /= n; secret = 1"))
    assert run(program).returncode == 1
    assert "compiler_builtins" not in succeed(run("nm", "--debug-syms", program)).stdout


@pytest.mark.parametrize(("name", "has_links"), [("relay", True), ("keeper", False)])
def test_only_images_with_links_have_the_cipher(built, tmp_path, name, has_links):
    program = built(name, "-g")
    section = f".debug_cleave.{report(program)['enclaves'][0]['color']}=image"
    succeed(run("objcopy", "--dump-section", section, program, "copy", cwd=tmp_path))
    symbols = succeed(run("nm", tmp_path / "image")).stdout
    assert "cleave_enclave_entry" in symbols
    assert ("polyval" in symbols) == has_links


def measurements(program):
    return [enclave["measurement"] for enclave in report(program)["enclaves"]]


def test_a_build_elsewhere_gives_the_same_images(tmp_path):
    def bundle_from(folder, command):
        folder.mkdir()
        shutil.copy(PROGRAMS / "relay.c", folder)
        succeed(run(command, "cc", "-O2", "relay.c", "-o", "relay", cwd=folder))
        extract = ("objcopy", "--dump-section", ".cleave.bundle=bundle", "relay")
        succeed(run(*extract, cwd=folder))
        return measurements(folder / "relay"), (folder / "bundle").read_bytes()

    for part in ("bin", "lib"):
        shutil.copytree(ROOT / "build" / part, tmp_path / "moved" / part)
    here = bundle_from(tmp_path / "one", CLEAVE)
    assert here == bundle_from(tmp_path / "another folder", tmp_path / "moved/bin/cleave")
    assert len(set(here[0])) == 2


def test_code_data_and_limits_are_measured_and_the_host_is_not(build, tmp_path):
    def measure(body="secret += 1", prelude="", settings=""):
        (tmp_path / "limits").write_text(f"[enclave.vault]\n{settings}\n")
        source = PROGRAM.format(prelude=prelude, body=body)
        return measurements(build.partitioned(source, f"--settings={tmp_path}/limits"))[0]

    original = measure()
    assert measure(prelude="int only_on_the_host = 7;") == original
    changed = {
        measure(body="secret += 2"),
        measure(prelude="static volatile long color(vault) secret = 1;"),
        measure(settings='heap = "1 MiB"'),
        measure(settings='stack = "1 MiB"'),
    }
    assert len(changed - {original}) == 4
