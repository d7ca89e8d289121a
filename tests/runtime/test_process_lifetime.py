"""How enclaves start and end with their host."""

import ctypes
import json
import os
import resource
import signal
import subprocess
import time

import pytest
from runtime_support import (
    CANNOT_RUN,
    NOBODY,
    helpers_of,
    next_answer,
    started,
    status_of,
    within,
)

from support import outcome, run, succeed

UNDISTURBED = "constructor 1 signals 0 files 0 single-threaded 1 children 0\n"


def become_subreaper():
    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, 1, 0, 0, 0)


@pytest.mark.parametrize(
    ("victim", "message"),
    [
        ("cleave:vault", 'enclave "vault" was killed'),
        ("cleave-monitor", "monitor process was killed"),
    ],
)
def test_a_host_blocked_in_read_ends_with_its_enclave(lifetime, victim, message):
    with started(lifetime, "serve") as host:
        host.stdout.readline()
        os.kill(helpers_of(host.pid)[victim], signal.SIGKILL)
        assert host.wait(timeout=1) == -signal.SIGKILL
        assert message in host.stderr.read()
        assert within(1, lambda: not helpers_of(host.pid))


@pytest.mark.parametrize("adopts_orphans", [None, become_subreaper])
@pytest.mark.parametrize("scenario", ["serve", "loop_inside"])
def test_the_enclave_ends_with_its_host(lifetime, scenario, adopts_orphans):
    with started(lifetime, scenario, preexec_fn=adopts_orphans) as host:
        host.stdout.readline()
        assert helpers_of(host.pid)
        host.kill()
        assert within(1, lambda: not helpers_of(host.pid))


def test_the_enclave_ends_when_the_host_executes_another_program(lifetime):
    with started(lifetime, "execute") as host:
        assert host.stdout.readline() == "1\n"
        assert next_answer(host) == "\n"
        assert within(1, lambda: not helpers_of(host.pid))


def test_exit_does_not_wait_for_another_threads_loop(lifetime):
    with started(lifetime, "exit_while_a_thread_loops") as host:
        assert host.wait(timeout=60) == 0
        assert within(1, lambda: not helpers_of(host.pid))


def test_exit_gives_up_on_work_that_is_behind_another_threads_loop(lifetime):
    with started(lifetime, "exit_with_work_behind_the_loop") as host:
        assert host.wait(timeout=60) == 0
        assert "another thread keeps an enclave busy" in host.stderr.read()
        assert within(1, lambda: not helpers_of(host.pid))


def test_ctrl_c_while_another_thread_loops_leaves_no_process(lifetime):
    def as_from_a_shell():
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with started(lifetime, "wait_while_a_thread_loops", preexec_fn=as_from_a_shell) as host:
        host.stdout.readline()
        assert helpers_of(host.pid)
        os.killpg(host.pid, signal.SIGINT)
        assert host.wait(timeout=10) == -signal.SIGINT
        assert within(1, lambda: not helpers_of(host.pid))


def test_the_first_process_of_a_container_sees_no_children_and_ends_with_a_fault(lifetime):
    container = ("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc")
    if run(*container, "true").returncode != 0:
        pytest.skip("a container needs user namespaces")
    assert outcome(run(*container, lifetime, "look_around")) == (0, UNDISTURBED)
    assert outcome(run(*container, lifetime, "fault_then_wait", "0")) == (128 + signal.SIGABRT, "")


@pytest.mark.parametrize("adopts_orphans", [None, become_subreaper])
def test_the_host_sees_no_children_files_threads_or_handlers(lifetime, adopts_orphans):
    with started(lifetime, "look_around", preexec_fn=adopts_orphans) as host:
        assert host.stdout.read() == UNDISTURBED


@pytest.mark.parametrize("linking", ["-static", "-static-pie", "-no-pie"])
def test_other_ways_to_link_the_host(built, linking):
    program = built("lifetime", linking)
    assert outcome(run(program, "look_around")) == (0, UNDISTURBED)


def test_signals_for_the_terminal_or_the_service_spare_the_enclave(lifetime):
    signals = (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP, signal.SIGTERM)
    with started(lifetime, "serve") as host:
        host.stdout.readline()
        for helper in helpers_of(host.pid).values():
            assert os.getsid(helper) != os.getsid(host.pid)
            for number in signals:
                os.kill(helper, number)
        assert [next_answer(host), next_answer(host)] == ["2\n", "3\n"]


def test_a_host_that_starts_without_standard_streams(lifetime):
    result = subprocess.run(
        [lifetime, "close_everything"], preexec_fn=lambda: os.closerange(0, 3), check=False
    )
    assert result.returncode == 42


def test_a_host_that_closes_everything(lifetime):
    with started(lifetime, "close_everything") as host:
        assert (host.stdout.read(), host.stderr.read()) == ("1\n", "")
        assert helpers_of(host.pid)
        host.stdin.close()
        assert host.wait() == 42


@pytest.mark.skipif(os.geteuid() != 0, reason="only root has privileges to drop")
def test_a_host_that_drops_its_privileges_still_ends_with_its_enclave(lifetime):
    with started(lifetime, "drop_privileges", str(NOBODY)) as host:
        assert [host.stdout.readline(), next_answer(host)] == ["1\n", "2\n"]
        os.kill(helpers_of(host.pid)["cleave:vault"], signal.SIGKILL)
        assert host.wait(timeout=1) == -signal.SIGKILL


def test_an_idle_enclave_sleeps(lifetime):
    with started(lifetime, "serve") as host:
        host.stdout.readline()
        enclave = helpers_of(host.pid)["cleave:vault"]
        assert within(10, lambda: status_of(enclave)["State"].startswith("S"))
        sleeps = int(status_of(enclave)["voluntary_ctxt_switches"])
        time.sleep(0.3)
        # It may have been dozing, which one sleep without a limit follows.
        assert int(status_of(enclave)["voluntary_ctxt_switches"]) <= sleeps + 1


def test_the_monitor_of_a_live_host_sleeps(lifetime):
    with started(lifetime, "serve") as host:
        host.stdout.readline()
        monitor = helpers_of(host.pid)["cleave-monitor"]
        assert within(10, lambda: status_of(monitor)["State"].startswith("S"))
        sleeps = int(status_of(monitor)["voluntary_ctxt_switches"])
        time.sleep(0.8)
        # One short sleep may have begun before the host was watched.
        assert int(status_of(monitor)["voluntary_ctxt_switches"]) <= sleeps + 1


def test_many_starts_and_exits(lifetime):
    assert {outcome(run(lifetime, "add_once", "7")) for _ in range(500)} == {(0, "7\n")}


@pytest.mark.parametrize(
    ("limit", "size", "message"),
    [
        (resource.RLIMIT_AS, 512 << 20, ""),
        (resource.RLIMIT_AS, 128 << 20, "lower the heap in cleave.toml"),
        (resource.RLIMIT_FSIZE, 4 << 20, ""),
        (resource.RLIMIT_FSIZE, 4 << 10, "ulimit -f"),
        (resource.RLIMIT_NOFILE, 5, "ulimit -n"),
    ],
)
def test_under_resource_limits_it_runs_or_says_which(lifetime, limit, size, message):
    def lower():
        resource.setrlimit(limit, (size, size))

    with started(lifetime, "add_once", "7", preexec_fn=lower) as host:
        output, errors = host.communicate()
    assert (host.returncode, output) == ((CANNOT_RUN, "") if message else (0, "7\n"))
    assert message in errors


def test_stats_count_a_wait_for_each_turn_from_sending_to_receiving(lifetime, tmp_path):
    succeed(run(lifetime, "count_messages", "10", cwd=tmp_path, env={"CLEAVE_STATS": "é s.json"}))
    succeed(run(lifetime, "count_messages", "0", env={"CLEAVE_STATS": str(tmp_path / "none")}))
    ten, none = (json.loads((tmp_path / name).read_text()) for name in ("é s.json", "none"))
    # Each call is one batch in, and two releases out.
    assert {name: ten[name] - none[name] for name in ten} == {"messages": 30, "waits": 10}


def test_stats_that_cannot_be_written_are_reported(lifetime, tmp_path):
    result = run(lifetime, "add_once", "7", env={"CLEAVE_STATS": str(tmp_path / "missing/stats")})
    assert outcome(result) == (0, "7\n")
    assert "cannot write CLEAVE_STATS" in result.stderr
    assert "No such file or directory" in result.stderr


def test_an_enclave_can_be_stopped_in_any_sleep_and_continued(build):
    source = """
        #include <cleave.h>
        #include <stdio.h>
        static int color(vault) count;
        int main(void) {
          while (getchar() != EOF) printf("%d\\n", cleave_declassify(++count)), fflush(stdout);
        }
    """
    with started(build.partitioned(source)) as host:
        assert next_answer(host) == "1\n"
        enclave = helpers_of(host.pid)["cleave:vault"]
        for count in range(2, 30):
            time.sleep(count / 4000)
            os.kill(enclave, signal.SIGSTOP)
            assert within(5, lambda: status_of(enclave)["State"].startswith("T"))
            os.kill(enclave, signal.SIGCONT)
            assert next_answer(host) == f"{count}\n"
