"""Runs every example as `make example-NAME` does. Each checks its own results."""

import os

import pytest

from support import CLEAVE, ROOT, run, succeed

EXAMPLES = sorted(
    folder.name for folder in (ROOT / "examples").iterdir() if (folder / "run").is_file()
)
# Each spends minutes on compiling.
LONG = {
    "cloud-database",
    "cloud-echo",
    "cloud-pipeline",
    "cpp-vault",
    "java-bank",
    "java-graphchi",
    "java-paldb",
    "memcached",
    "rust-signer",
    "sqlite",
    "training",
    "whole",
}


def run_example(name, commands, *options):
    path = f"{commands}{os.pathsep}{os.environ['PATH']}"
    return run(ROOT / "examples" / name / "run", *options, env={"PATH": path}, seconds=1200)


@pytest.mark.parametrize(
    "name", [pytest.param(it, marks=[pytest.mark.full] * (it in LONG)) for it in EXAMPLES]
)
def test_example_passes_its_own_checks(name):
    assert (ROOT / "examples" / name / "README.md").is_file()
    options = ["--short"] if name == "training" else []
    assert succeed(run_example(name, CLEAVE.parent, *options)).stdout


@pytest.mark.full
def test_the_whole_training_reaches_its_accuracy():
    assert "of 2800" in succeed(run_example("training", CLEAVE.parent)).stdout


@pytest.mark.full
def test_memcached_passes_all_of_upstreams_tests_but_those_listed():
    assert "These fail:" in succeed(run_example("memcached", CLEAVE.parent, "--all")).stdout


def test_signing_server_fails_with_a_compiler_that_protects_nothing(tmp_path):
    impostor = tmp_path / "cleave"
    impostor.write_text(f'#!/bin/sh\nshift\nexec cc -I"{ROOT}/sysroot/include" "$@"\n')
    impostor.chmod(0o755)
    result = run_example("signing-server", tmp_path)
    assert result.returncode == 1
    assert "is not: The over-read still happens, but no 32 bytes" in result.stderr
