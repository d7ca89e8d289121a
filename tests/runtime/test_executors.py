"""Enclaves with several executors, and what limits their number."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from mock_host import Session
from runtime_support import (
    CANNOT_RUN,
    FLAGS,
    ONE_CORE,
    PROGRAMS,
    helpers_of,
    started,
    status_of,
)
from test_channel_traffic import SCENARIOS

from support import ROOT, outcome, report, run, succeed

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="this needs two cores")


@pytest.fixture(scope="session")
def several(tmp_path_factory):
    def option(*colors, count=2):
        file = tmp_path_factory.getbasetemp() / f"{'-'.join(colors)}-{count}.toml"
        file.write_text("".join(f"[enclave.{it}]\nexecutors = {count}\n" for it in colors))
        return f"--settings={file}"

    return option


def executors_of(*command):
    with started(*command, "serve") as host:
        assert host.stdout.readline() == "0\n", host.stderr.read()
        tasks = list(Path(f"/proc/{helpers_of(host.pid)['cleave:vault']}/task").iterdir())
        assert {status_of(int(task.name))["Seccomp"] for task in tasks} == {"2"}
        return len(tasks)


def test_two_threads_run_inside_at_once(built, several):
    succeed(run(built("parallel", several("vault")), "two_at_once"))
    with pytest.raises(subprocess.TimeoutExpired):
        run(built("parallel"), "two_at_once", seconds=1)


@pytest.mark.parametrize("scenario", ["heap", "twins", "locks"])
def test_the_runtimes_tables_are_shared_safely(built, several, scenario):
    succeed(run(built("parallel", several("vault")), scenario, "4"))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_traffic_keeps_its_order(built, several, scenario):
    succeed(run(built("traffic", several("vault")), scenario, str(SCENARIOS[scenario])))


def test_links_work_between_enclaves_with_different_counts(build, built, several):
    plain = succeed(run(build.plain(PROGRAMS / "busy_links.c", *FLAGS)))
    first = report(built("busy_links"))["enclaves"][0]["color"]
    assert outcome(run(built("busy_links", several(first)))) == outcome(plain)


def test_the_threads_of_a_whole_program(build, several):
    source = ROOT / "tests/system/programs/threads.c"
    program = build.partitioned(source, "--whole", *FLAGS, several("whole"))
    expected = outcome(succeed(run(build.plain(source, *FLAGS))))
    assert {outcome(run(program)) for _ in range(10)} == {expected}


@pytest.mark.parametrize(("lane", "answer"), [(2, "0\n"), (1, "")])
def test_an_executor_refuses_a_lane_that_is_anothers(built, several, lane, answer):
    with started(built("parallel", several("vault")), "serve") as host:
        host.stdout.readline()
        channel = Session(host)
        # The first hub's turns follow four pairs of lines. Lane 0 has taken turn 1.
        turns = channel.regions()[0].start + 4 * 128
        assert channel.words(range(turns, turns + 24)) == {turns + 8: 1 << 16}
        channel.write(turns + 16, (2 << 16 | lane).to_bytes(8, "little"))
        # The call that wakes it still belongs to turn 1. If it is awake, it stops before that.
        with suppress(BrokenPipeError):
            os.write(host.stdin.fileno(), b"\n\n")
        host.stdout.readline()
        assert host.stdout.readline() == answer
        assert answer or "the host broke the protocol" in host.stderr.read()


def test_affinity_limits_the_executors(built, several):
    program = built("parallel", several("vault", count=64))
    assert executors_of(program) <= len(os.sched_getaffinity(0))
    assert executors_of(built("parallel", several("vault"))) == 2
    assert executors_of(*ONE_CORE, program) == 1


@pytest.mark.parametrize(
    ("files", "count"),
    [
        ({"cpu.max": "max 100000"}, 2),
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "100000 100000"}, 1),
        ({"cpu.max": "max 100000", "a/cpu.max": "5000 100000", "a/b/cpu.max": "max 100000"}, 1),
        ({"cpu/c/cpu.cfs_quota_us": "-1", "cpu/c/cpu.cfs_period_us": "100000"}, 2),
        ({"cpu/c/cpu.cfs_quota_us": "50000", "cpu/c/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_a_cgroup_quota_limits_the_executors(built, several, tmp_path, files, count):
    """The files stand in for the kernel's, in a mount namespace of the test's own."""
    namespaces = ("unshare", "--map-root-user", "--mount")
    if run(*namespaces, "true").returncode != 0:
        pytest.skip("this needs user namespaces")
    for name, text in (files | {"own": "3:cpu,cpuacct:/c\n0::/a/b"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    script = (
        'mount --bind "$0" /sys/fs/cgroup && mount --bind "$0/own" /proc/$$/cgroup && exec "$@"'
    )
    program = built("parallel", several("vault"))
    assert executors_of(*namespaces, "sh", "-c", script, tmp_path, program) == count


@pytest.mark.parametrize("value", ["0", "65", "-1", '"2"', "1.5"])
def test_a_count_out_of_range_is_refused(build, tmp_path, value):
    (tmp_path / "cleave.toml").write_text(f"[enclave.vault]\nexecutors = {value}\n")
    result, _ = build.attempt(PROGRAMS / "keeper.c", *FLAGS, f"--settings={tmp_path}/cleave.toml")
    assert "cleave.toml:2: executors must be a whole number from 1 to 64" in result.stderr


@pytest.mark.parametrize(("count", "status"), [("0", 0), ("2", 0), ("many", CANNOT_RUN)])
def test_the_baseline_with_a_fixed_count_of_workers(lifetime, count, status):
    result = run(lifetime, "count_messages", "100", env={"CLEAVE_FIXED_WORKERS": count})
    assert result.returncode == status
