"""Calls, values and exceptions, beside the plain JVM."""

import pytest
from java_support import Project, facts

from support import MODEL, on_model, succeed

SECRET = "hunter2"


@pytest.mark.parametrize(
    "scenario", ["calls", "callbacks", "values", "patterns", "random-graphs", "failures"]
)
def test_it_does_what_the_plain_jvm_does(either, scenario):
    either.agreed(scenario)


def test_virtual_threads_call_in_and_are_called_back(roomy):
    roomy.agreed("virtual")


def test_virtual_threads_and_scoped_values_work_inside(either):
    assert either.agreed("virtual-inside") == "sum: 10\n"


def test_it_runs_on_the_model_of_sgx(tmp_path):
    project = Project.copy("crossing", tmp_path).build(cleave=MODEL)
    result = succeed(project.partitioned("callbacks", env=on_model()))
    assert result.stdout == project.plain("callbacks").stdout


@pytest.mark.parametrize("kibibytes", [256, 300, 512, 777])
@pytest.mark.parametrize("mode", ["-Xmixed", "-Xint"])
def test_endless_calls_overflow_the_stack_as_usual(small, kibibytes, mode):
    small.agreed("out-of-stack", str(kibibytes << 10), jvm=("java", mode))


def test_only_the_class_of_an_exception_leaves(roomy):
    plain = roomy.plain("hidden-failures")
    assert plain.stdout.count(SECRET) >= 5
    assert SECRET in plain.stderr
    assert "Integer.parseInt" in plain.stdout

    result = succeed(roomy.partitioned("hidden-failures"))
    assert SECRET not in result.stdout + result.stderr
    assert "Integer.parseInt" not in result.stdout
    assert 'NumberFormatException: thrown in enclave "trusted", where its message' in result.stdout
    assert "Failures$Declined: declined, short of 8" in result.stdout
    assert "short of 7" not in result.stdout, "a subclass of a public exception is not public"
    assert "a thread has ended with an exception" in result.stderr


def test_a_value_that_cannot_cross_is_refused_and_the_program_goes_on(small):
    said = facts(succeed(small.partitioned("refused-values")).stdout)
    assert all("CannotCrossException" in said[it] for it in said if it != "afterwards")
    assert "a crossing.Values$Unnamed cannot cross" in said["unnamed"]
    assert "a java.lang.Integer cannot cross" in said["polluted"]
    assert "StringBuilder" not in said["inside"]
    assert "more than 1000 deep" in said["deep"]
    assert said["afterwards"] == "2"
