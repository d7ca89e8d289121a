"""Runs the C cases in run/ and reject/. README.md lists the directives that they may hold."""

from pathlib import Path

import pytest

from cases import check_accepted, check_on_model, check_refused, each_case, expected_outcome
from support import outcome, report


def cases(folder):
    return each_case(Path(__file__).parent / folder, "*.c")


levels = pytest.mark.parametrize("level", ["-O0", "-O2"])


@levels
@cases("run")
def test_accepted(case, level, build):
    check_accepted(case, build, level)


@pytest.mark.parametrize(
    "model",
    [
        "interrupts",
        pytest.param("", marks=pytest.mark.full),
        pytest.param("sgx1,interrupts", marks=pytest.mark.full),
    ],
)
@cases("run")
def test_on_the_model_of_sgx(case, model, for_model):
    check_on_model(case, for_model, model)


@pytest.mark.full
@cases("run")
def test_with_several_executors(case, build, tmp_path):
    expected = expected_outcome(case, build.plain(case.path))
    flags = ("-O2", *case.words("flags"))
    colors = [it["color"] for it in report(build.partitioned(case.path, *flags))["enclaves"]]
    settings = tmp_path / "cleave.toml"
    settings.write_text("".join(f"[enclave.{color}]\nexecutors = 2\n" for color in colors))
    result = case.run(build.partitioned(case.path, *flags, f"--settings={settings}"))
    assert outcome(result) == expected, result.stderr


@pytest.mark.full
@cases("run")
def test_as_a_debug_build(case, build):
    result = case.run(build.partitioned(case.path, "-O2", "--debug", *case.words("flags")))
    assert outcome(result) == expected_outcome(case, build.plain(case.path)), result.stderr


@levels
@cases("reject")
def test_refused(case, level, build):
    check_refused(case, build, level)


@pytest.mark.full
@cases("run")
def test_hardened_against_lvi(case, build):
    flags = ("-O2", "--lvi", *case.words("flags"))
    if case.path.stem == "wide_arithmetic":
        # It needs the compiler's prebuilt routines, which have no fences.
        assert "is not hardened against LVI" in build.attempt(case.path, *flags)[0].stderr
        return
    result = case.run(build.partitioned(case.path, *flags))
    assert outcome(result) == expected_outcome(case, build.plain(case.path)), result.stderr
