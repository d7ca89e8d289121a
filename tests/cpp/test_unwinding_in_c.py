"""C that is compiled with -fexceptions unwinds as C++ does, without the C++ library."""

from pathlib import Path

from support import outcome, run


def test_a_thread_that_exits_runs_a_cleanup_that_uses_a_secret(build):
    source = Path(__file__).parent / "programs/cleanup_in_c.c"
    assert outcome(run(build.plain(source, "-fexceptions"))) == (0, "6\n")
    assert outcome(run(build.partitioned(source, "-fexceptions"))) == (0, "6\n")
