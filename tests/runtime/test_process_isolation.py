"""The lock-down of the `process` back end."""

import ctypes
import os
import signal
import subprocess
from pathlib import Path

import pytest
from runtime_support import (
    CANNOT_RUN,
    FLAGS,
    PROGRAMS,
    compile_natively,
    helpers_of,
    started,
    status_of,
    unprivileged,
)

from support import ROOT, memory_holds, outcome, run, succeed

LOADER = ROOT / "build/lib/cleave/cleave-loader"
SECRET = "".join(chr(ord("a") + (i * 7 + 1) % 26) for i in range(26))
WAYS_IN = {"mem", "maps", "environ", "auxv", "fd", "map_files", "pagemap"}
WAYS_IN |= {"process_vm_readv", "ptrace"}

SCHED_YIELD = 24
STACK_FLAGS = 0x104022  # MAP_PRIVATE, MAP_ANONYMOUS, MAP_NORESERVE and MAP_FIXED_NOREPLACE
UNUSED_ADDRESS = 1 << 32
FORBIDDEN = {
    "read": (0,),
    "write": (1, 2),
    "open": (2,),
    "executable memory": (9, UNUSED_ADDRESS, 4096, 7, STACK_FLAGS),
    "shared memory": (9, UNUSED_ADDRESS, 4096, 3, STACK_FLAGS ^ 3),
    "mprotect": (10,),
    "socket": (41,),
    "fork": (57,),
    "execve": (59,),
    "kill": (62, os.getpid(), 0),
    "prctl": (157,),
    "another kind of futex": (202, 0, 3),
    "another process's cores": (204, os.getpid()),
    "x32": (1 << 30 | SCHED_YIELD,),
}


@pytest.fixture
def ways_into(tmp_path):
    probe = compile_natively(PROGRAMS / "probe.c", tmp_path / "probe")

    def ways(process):
        with unprivileged(probe, str(process), SECRET) as probing:
            found = set(probing.stdout.read().split())
            assert probing.wait() == 0
        return found

    return ways


def test_a_process_of_the_same_user_cannot_look_in(built, ways_into):
    with unprivileged(built("keeper")) as host:
        assert host.stdout.readline() == "26\n"
        helpers = helpers_of(host.pid)
        assert helpers.keys() == {"cleave-monitor", "cleave:vault"}
        for helper in helpers.values():
            assert status_of(helper)["Uid"] == status_of(host.pid)["Uid"]
            assert ways_into(helper) == set()
        assert ways_into(host.pid) == WAYS_IN


def test_the_same_probe_reads_the_secret_of_the_plain_build(build, ways_into):
    with unprivileged(build.plain(PROGRAMS / "keeper.c", *FLAGS)) as plain:
        assert plain.stdout.readline() == "26\n"
        assert ways_into(plain.pid) == WAYS_IN | {"secret"}


@pytest.mark.parametrize("call", FORBIDDEN)
def test_a_forbidden_system_call_kills_the_enclave(built, call):
    result = run(built("hijacked"), *map(str, FORBIDDEN[call]))
    assert outcome(result) == (-signal.SIGSYS, "")
    assert 'enclave "vault" made a forbidden system call' in result.stderr


def test_a_32_bit_system_call_with_an_allowed_number_kills_it_too(built):
    result = run(built("hijacked", "-DLEGACY_GATE"), str(SCHED_YIELD))
    # A kernel without 32-bit support faults before the filter is asked.
    assert outcome(result) in ((-signal.SIGSYS, ""), (-signal.SIGSEGV, ""))


def test_allowed_system_calls_made_the_same_way_work(built):
    assert outcome(run(built("hijacked"), str(SCHED_YIELD))) == (0, "0\n")
    stack = (9, UNUSED_ADDRESS, 4096, 3, STACK_FLAGS)
    assert int(succeed(run(built("hijacked"), *map(str, stack))).stdout) == UNUSED_ADDRESS


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can look into an enclave")
def test_the_enclave_has_nothing_of_the_hosts(lifetime):
    marker = "only-in-the-hosts-environment"
    with started(lifetime, "serve", env=os.environ | {"MARKER": marker}) as host:
        host.stdout.readline()
        enclave = helpers_of(host.pid)["cleave:vault"]
        assert not list(Path(f"/proc/{enclave}/fd").iterdir())
        assert Path(f"/proc/{enclave}/cwd").readlink() == Path("/")
        assert Path(f"/proc/{enclave}/environ").read_bytes() == b""
        assert memory_holds(host.pid, marker.encode())
        regions = [line.split() for line in Path(f"/proc/{enclave}/maps").read_text().splitlines()]
    files = {region[5] for region in regions if region[5:] and region[5].startswith("/")}
    assert files == {"/memfd:cleave-loader", "/memfd:cleave-channel"}
    assert not [region for region in regions if "wx" in region[1]]


def test_the_watcher_thread_is_confined_and_the_program_is_not(lifetime):
    def filters(thread):
        return int(status_of(thread)["Seccomp_filters"]) - int(
            status_of(os.getpid())["Seccomp_filters"]
        )

    with started(lifetime, "serve") as host:
        host.stdout.readline()
        (watcher,) = {int(task.name) for task in Path(f"/proc/{host.pid}/task").iterdir()} - {
            host.pid
        }
        assert filters(watcher) == 1
        assert filters(host.pid) == 0


@pytest.mark.parametrize("traced", [True, False])
def test_the_loader_refuses_a_tracer(tmp_path, traced):
    """With no enclaves to load, it fails either way; the control page says at which step."""
    traced_step, trace_me, resume = 3, 0, 7
    ptrace = ctypes.CDLL(None).ptrace
    control = tmp_path / "control"
    control.write_bytes(bytes(4096))
    with control.open("r+b") as page:
        attach = (lambda: ptrace(trace_me, 0, 0, 0)) if traced else None
        loader = subprocess.Popen([LOADER], stdin=page, preexec_fn=attach)
    if traced:
        os.waitpid(loader.pid, 0)
        ptrace(resume, loader.pid, 0, 0)
    assert loader.wait() == CANNOT_RUN
    step = max(memoryview(control.read_bytes()).cast("I")[1::2]) - 1
    assert (step == traced_step) == traced


@pytest.mark.parametrize(
    ("name", "cause"),
    [("sgx", "failed to open /dev/sgx_enclave"), ("proces", '"proces", which is not a')],
)
def test_a_back_end_that_is_not_there_is_not_replaced(lifetime, name, cause):
    result = run(lifetime, "add_once", "1", env={"CLEAVE_BACKEND": name})
    assert (result.returncode, result.stdout) == (CANNOT_RUN, "")
    assert cause in result.stderr
    assert "process" in result.stderr.split(";", 1)[1]


def test_an_sgx_device_is_not_passed_over(lifetime):
    namespaces = ("unshare", "--map-root-user", "--mount")
    if run(*namespaces, "true").returncode != 0:
        pytest.skip("a private /dev needs user namespaces")
    script = 'mount -t tmpfs none /dev && touch /dev/sgx_enclave && exec "$0" add_once 1'

    def with_backend(name):
        return run(*namespaces, "sh", "-c", script, lifetime, env={"CLEAVE_BACKEND": name})

    refused = with_backend("")
    assert (refused.returncode, refused.stdout) == (CANNOT_RUN, "")
    assert "this machine's SGX" in refused.stderr
    assert with_backend("process").stdout == "1\n"
