"""The channel, the fibers and the allocator under load. The programs hold the assertions."""

import signal

import pytest
from runtime_support import (
    CANNOT_RUN,
    FLAGS,
    ONE_CORE,
    PROGRAMS,
    helpers_of,
    next_answer,
    started,
    status_of,
)

from support import outcome, run, succeed

SCENARIOS = {
    "buffers": 16 << 20,
    "buffers_from_a_small_stack": 0,
    "host_lock": 64,
    "enclave_lock": 64,
    "all_at_once": 500,
    "callbacks": 30_000,
    "streams_of_releases": 4,
    "signals": 3000,
}

on_any_cores = pytest.mark.parametrize("cores", [(), ONE_CORE], ids=["all cores", "one core"])

# The channel counts as a file, so this leaves room for about a dozen lanes.
FEW_LANES = ("prlimit", f"--fsize={2 << 20}")


@on_any_cores
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_traffic(built, scenario, cores):
    succeed(run(*cores, built("traffic"), scenario, str(SCENARIOS[scenario])))


def test_threads_that_come_and_go_use_up_no_lanes(built):
    succeed(run(*FEW_LANES, built("traffic"), "threads_that_exit", "2000"))


@pytest.mark.parametrize("flags", [(), ("-DOWN_STATE",)])
def test_memory_stays_flat_through_50_000_threads(built, flags):
    with started(built("passers_by", *flags), "short_lived_threads", "50000") as host:
        assert host.stdout.readline() == "5000\n"
        processes = (host.pid, helpers_of(host.pid)["cleave:vault"])

        def kibibytes():
            return sum(int(status_of(process)["VmRSS"].split()[0]) for process in processes)

        before = kibibytes()
        assert [next_answer(host) for _ in range(9)][-1] == "50000\n"
        # The rings of four lanes may not all have been touched at first. A leak of 64 bytes a
        # thread would be more than that.
        assert kibibytes() - before < 2500


def test_more_activations_than_lanes_is_an_error(built):
    result = run(*FEW_LANES, built("traffic"), "all_at_once", "100")
    assert result.returncode == CANNOT_RUN
    assert "threads and nested callbacks use enclaves at once" in result.stderr


def test_more_stacks_than_address_space_is_an_error(built):
    result = run("prlimit", f"--as={1 << 30}", built("traffic"), "all_at_once", "200")
    assert result.returncode == -signal.SIGABRT
    assert "has no memory for another stack" in result.stderr


@on_any_cores
def test_full_rings_and_blocked_links_do_not_deadlock(build, built, cores):
    plain = succeed(run(build.plain(PROGRAMS / "busy_links.c", *FLAGS)))
    assert outcome(run(*cores, built("busy_links"))) == outcome(plain)


def test_random_words_differ_within_and_between_runs(built):
    runs = [run(built("traffic"), "random_words", "5") for _ in range(2)]
    assert len({word for result in runs for word in result.stdout.split()}) == 10


@pytest.mark.parametrize(("settings", "mebibytes"), [("", 256), ('heap = "64 MiB"', 64)])
def test_allocations_start_zeroed_and_a_full_heap_gives_null(built, tmp_path, settings, mebibytes):
    file = tmp_path / "cleave.toml"
    file.write_text(f"[enclave.vault]\n{settings}\n")
    result = run(built("heap", f"--settings={file}"))
    assert (result.returncode, result.stderr) == (mebibytes - 1, "")


def test_realloc_to_nothing_does_not_tell_whether_a_secret_pointer_is_null(build):
    program = build.partitioned("""
        #include <cleave.h>
        static char color(vault) *volatile block;
        static int color(vault) secret;
        int main(int argc, char **argv) {
          secret = cleave_classify(argc);
          if (secret == 2) block = malloc(8);
          char *shrunk = realloc(block, 0);
          block = shrunk;
          return shrunk == NULL ? 3 : 4;
        }""")
    assert run(program).returncode == run(program, "allocate").returncode == 4
