"""Runs every example as `make example-NAME` does. Each checks its own results."""

import os

import pytest

from support import CLEAVE, ROOT, run, succeed

EXAMPLES = sorted(folder.name for folder in (ROOT / "examples").iterdir() if folder.is_dir())


def run_example(name, commands):
    path = f"{commands}{os.pathsep}{os.environ['PATH']}"
    return run(ROOT / "examples" / name / "run", env={"PATH": path})


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_passes_its_own_checks(name):
    assert (ROOT / "examples" / name / "README.md").is_file()
    assert succeed(run_example(name, CLEAVE.parent)).stdout


def test_signing_server_fails_with_a_compiler_that_protects_nothing(tmp_path):
    impostor = tmp_path / "cleave"
    impostor.write_text(f'#!/bin/sh\nshift\nexec cc -I"{ROOT}/sysroot/include" "$@"\n')
    impostor.chmod(0o755)
    result = run_example("signing-server", tmp_path)
    assert result.returncode == 1
    assert "is not: The over-read still happens, but no 32 bytes" in result.stderr
