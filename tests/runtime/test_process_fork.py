"""Who has the enclave after a fork."""

import os
import signal

import pytest
from runtime_support import CANNOT_RUN, helpers_of, next_answer, started, within

from support import run

LOST = "cannot use the enclaves: after a fork they go to the first process that has work"


@pytest.fixture
def forks(built):
    return built("forks")


@pytest.mark.parametrize("scenario", ["fork_twice", "call_daemon"])
def test_a_daemon_keeps_the_enclave_and_ends_with_it(forks, scenario):
    with started(forks, scenario) as host:
        assert host.wait() == 0
        assert [host.stdout.readline(), next_answer(host)] == ["41\n", "42\n"]
        os.kill(helpers_of(host.pid)["cleave:vault"], signal.SIGKILL)
        assert 'enclave "vault" was killed' in host.stderr.read()


def test_the_enclave_ends_with_the_daemon(forks):
    with started(forks, "call_daemon") as host:
        assert host.stdout.readline() == "41\n"
        assert helpers_of(host.pid)
        host.stdin.close()
        assert (host.stdout.read(), host.stderr.read()) == ("", "")
        assert within(1, lambda: not helpers_of(host.pid))


@pytest.mark.parametrize(
    ("scenario", "status", "output", "refusals"),
    [
        ("child_is_first", CANNOT_RUN, [1, 0, 2], 1),
        ("parent_is_first", 0, [1, CANNOT_RUN, 4], 1),
        ("child_has_no_work", 0, [0, 1], 0),
        ("child_skips_the_handlers", 0, [CANNOT_RUN, 1], 1),
        ("children_run_commands", 0, [3, 4, 5, 3], 0),
    ],
)
def test_the_first_with_work_has_the_enclave(forks, scenario, status, output, refusals):
    result = run(forks, scenario)
    assert (result.returncode, list(map(int, result.stdout.split()))) == (status, output)
    assert result.stderr.count(LOST) == refusals


def test_a_child_that_has_lost_the_enclave_does_not_keep_it_alive(forks):
    with started(forks, "child_outlives_parent", "1") as host:
        assert host.wait() == 0
        assert within(1, lambda: not helpers_of(host.pid))


def test_an_enclave_on_offer_lasts_as_long_as_a_process_could_claim_it(forks):
    with started(forks, "child_outlives_parent", "0") as host:
        assert host.wait() == 0
        assert not within(0.6, lambda: not helpers_of(host.pid))
        host.stdin.close()
        assert within(1, lambda: not helpers_of(host.pid))
