"""Hardening against load value injection."""

import pytest
from sgx_support import ATTEST, refusal

from support import on_model, report, run, succeed

SOURCE = """#include <cleave.h>
#include <stdio.h>
static char color(blue) text[] = {'4', '2', 0};
static long color(red) number;
int main(void) {
  number = cleave_declassify(strtol(text, NULL, 10));
  printf("%ld\\n", cleave_declassify(number));
}
"""
LFENCE = bytes.fromhex("0faee8")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_hardened_program_runs_and_is_reported(for_model, cleave, level):
    usual = for_model.partitioned(SOURCE, level, name="usual")
    hardened = for_model.partitioned(SOURCE, level, "--lvi")
    for backend in ({}, on_model(), on_model("sgx1", "interrupts")):
        assert succeed(run(hardened, env=backend)).stdout == "42\n"
    assert hardened.read_bytes().count(LFENCE) > usual.read_bytes().count(LFENCE) + 1000
    for program in (usual, hardened):
        assert {it["lvi"] for it in report(program)["enclaves"]} == {program == hardened}
        assert ("against LVI" in cleave("report", program).stdout) == (program == hardened)


def test_evidence_and_tls_can_be_hardened(build, tmp_path):
    settings = f"--settings={tmp_path}/settings.toml"
    (tmp_path / "settings.toml").write_text('[enclave.vault]\nallow = ["recvfrom", "sendto"]\n')
    program = build.partitioned(ATTEST, "--lvi", "-DOWNER={{1}}", settings)
    succeed(run(program, "evidence", tmp_path / "evidence"))
    assert (tmp_path / "evidence").read_bytes().startswith(b"Cleave process evidence")


def test_native_code_without_fences_is_refused(build, tmp_path):
    native = tmp_path / "native.o"
    compile_native = ("clang-22", "-fPIE", "-O2", "-xc", "-c", "-", "-o", native)
    library = "int seven(void) { return 7; }"
    program = "int seven(void); int main(void) { return seven(); }"
    succeed(run(*compile_native, stdin=library))
    assert 'seven in enclave "whole" is not hardened' in refusal(
        build.attempt(program, "--whole", "--lvi", native)[0]
    )
    succeed(run(*compile_native, "-mlvi-hardening", stdin=library))
    assert run(build.partitioned(program, "--whole", "--lvi", native)).returncode == 7
