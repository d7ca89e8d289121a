"""Objects are released when their proxies die, and not before."""

import pytest
from java_support import facts

from support import succeed

full = pytest.mark.full


@pytest.mark.parametrize("count", [5_000, pytest.param(100_000, marks=full)])
def test_dropped_objects_of_1_mib_pass_through_a_64_mib_heap(small, count):
    said = facts(succeed(small.partitioned("dropped", str(count))).stdout)
    assert int(said["total"]) == count * 2**20 + sum(range(count))


def test_objects_that_are_kept_do_not_fit_and_the_heap_recovers(small):
    said = facts(succeed(small.partitioned("full")).stdout)
    assert 'OutOfMemoryError: enclave "trusted" is out of heap' in said["failure"]
    assert 20 <= int(said["kept"]) < 64
    assert said["then one large"] == "true"


def test_2000_mib_that_the_enclave_drops_pass_through_a_64_mib_host(roomy):
    roomy.agreed("dropped-by-enclave", jvm=("java", "-Xmx64m"))


def test_500_000_live_proxies_never_alias(roomy):
    said = facts(succeed(roomy.partitioned("live", "500000")).stdout)
    assert said == {"distinct": "500000", "right": "500000"}


@pytest.mark.parametrize("rounds", [300, pytest.param(20_000, marks=full)])
def test_8_threads_make_nested_callbacks_under_constant_collection(either, rounds):
    assert len(either.agreed("storm", str(rounds)).splitlines()) == 8


def test_threads_that_end_leave_nothing_behind(small):
    small.agreed("threads")
