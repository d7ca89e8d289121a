"""Runs the Rust cases. Those in run/ and reject/ have the directives of conformance/README.md.

Each in stop/ panics on a secret. Its plain build prints the text after `// unprinted:`.
"""

import signal
from pathlib import Path

import pytest

from cases import check_accepted, check_on_model, check_refused, each_case
from support import report

HERE = Path(__file__).parent

profiles = pytest.mark.parametrize("level", ["-O0", pytest.param("-O2", marks=pytest.mark.full)])


@profiles
@each_case(HERE / "run", "*.rs", quick={"hidden_heap", "host_panic_caught"})
def test_accepted(case, level, build):
    check_accepted(case, build, level)
    assert report(build.partitioned(case.path, level, *case.words("flags")))["enclaves"]


@pytest.mark.full
@each_case(HERE / "run", "*.rs")
def test_on_the_model_of_sgx(case, for_model):
    check_on_model(case, for_model, "interrupts")


@profiles
@each_case(HERE / "reject", "*.rs", quick={"print_formatted"})
def test_refused(case, level, build):
    said = check_refused(case, build, level)
    places = {item.file for item in said if item.severity == "error"}
    assert places == {f"src/bin/{case.path.name}"}, said


@profiles
@each_case(HERE / "stop", "*.rs", quick={"index_out_of_bounds"})
def test_a_panic_on_a_secret_stops_the_enclave_and_prints_none_of_it(case, level, build):
    text = case.text("unprinted")
    control = case.run(build.plain(case.path))
    assert text and text in control.stderr

    result = case.run(build.partitioned(case.path, level), RUST_BACKTRACE="1")
    assert (result.returncode, result.stdout) == (-signal.SIGABRT, "started\n"), result.stderr
    assert "vault" in result.stderr
    assert text not in result.stderr
