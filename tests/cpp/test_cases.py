"""Runs the C++ cases in run/ and reject/, which have the directives of conformance/README.md."""

from pathlib import Path

import pytest

from cases import check_accepted, check_on_model, check_refused, each_case

HERE = Path(__file__).parent
QUICK_TO_RUN = (
    "caught_inside",
    "host_exception_unwinds",
    "lambdas",
    "maps",
    "members_initialized",
    "members_of_class_type",
    "virtual_calls_inside",
)
QUICK_TO_REJECT = (
    "leak_in_a_destructor",
    "leak_in_one_instantiation",
    "members_printed_by_a_getter",
    "printed_string",
    "throw_that_escapes",
    "thrown_secret",
    "unclassified_element",
    "virtual_call_with_host_effects",
)

levels = pytest.mark.parametrize("level", [pytest.param("-O0", marks=pytest.mark.full), "-O2"])


@levels
@each_case(HERE / "run", "*.cpp", QUICK_TO_RUN)
def test_accepted(case, level, build):
    check_accepted(case, build, level)


@pytest.mark.full
@pytest.mark.parametrize("model", ["interrupts", "sgx1,interrupts"])
@each_case(HERE / "run", "*.cpp")
def test_on_the_model_of_sgx(case, model, for_model):
    check_on_model(case, for_model, model)


@levels
@each_case(HERE / "reject", "*.cpp", QUICK_TO_REJECT)
def test_refused(case, level, build):
    said = check_refused(case, build, level)
    # Never in a header of the library's.
    assert {Path(it.file).name for it in said if it.severity == "error"} == {case.path.name}
