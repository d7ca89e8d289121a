"""Fixtures for every integration test. The helpers behind them are in support.py."""

import os
import resource

import pytest

pytest.register_assert_rewrite("support", "cases")

import support  # noqa: E402 (its assertions are rewritten only if it is imported after that call)


def pytest_configure(config):
    config.addinivalue_line("markers", "full: a long run, for `make test-full`")
    # The tests make keys of their own, and ignore those of this user and this machine.
    os.environ["XDG_DATA_HOME"] = str(support.ROOT / "build/test-data")
    # Many programs under test end in a signal on purpose.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


@pytest.fixture
def cleave():
    """Runs the `cleave` command: `cleave("report", program)`, with the options of `run`."""
    return lambda *arguments, **options: support.run(support.CLEAVE, *arguments, **options)


@pytest.fixture
def for_model(tmp_path):
    """Like `build`, with the toolchain for the model of SGX."""
    return support.Builder(tmp_path, support.MODEL)


@pytest.fixture
def build(tmp_path):
    """Builds C files or text in a folder of the test's own: `build.plain`, `build.partitioned`."""
    return support.Builder(tmp_path)
