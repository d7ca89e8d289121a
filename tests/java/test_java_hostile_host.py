"""A host that forges its messages gets no object, type or state that a signature does not allow."""

import pytest
from java_support import facts

from support import report, succeed


def attack(project, name):
    enclave = next(it for it in report(project.jar)["enclaves"] if it["color"] == "trusted")
    (entry,) = (it for it in enclave["entries"] if "Safe.open" in it["function"])
    result = project.partitioned("hostile", name, str(entry["id"]))
    assert facts(result.stdout)["honestly"] == "gold [Literal[value=1]]"
    return result


def test_a_forged_message_that_is_well_formed_is_answered(small):
    assert facts(succeed(attack(small, "none")).stdout)["answer"] == "gold [Literal[value=6]]"


@pytest.mark.parametrize(
    "name",
    [
        "other-class",
        "half-made",
        "no-target",
        "no-such-entry",
        "constructed-twice",
        "cut-short",
        "no-such-form",
        "no-such-reference",
        "huge-count",
        "negative-count",
        "list-as-element",
    ],
)
def test_a_malformed_message_stops_the_enclave(small, name):
    result = attack(small, name)
    assert result.returncode != 0
    assert "answer" not in result.stdout
    assert "protocol" in result.stderr


@pytest.mark.parametrize(
    ("name", "failure"),
    [("invalid-record", "IllegalArgumentException"), ("too-deep", "CannotCrossException")],
)
def test_a_value_that_cannot_be_made_is_an_exception(small, name, failure):
    assert facts(succeed(attack(small, name)).stdout)["answer"].endswith(failure)
