"""Builds each program in programs/ once for each set of options."""

import functools

import pytest

pytest.register_assert_rewrite("runtime_support", "mock_host")

# Their assertions are rewritten only if they are imported after that call.
from mock_host import mock_flags  # noqa: E402
from runtime_support import FLAGS, PROGRAMS  # noqa: E402

from support import Builder  # noqa: E402


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """`built(name, *flags)` is programs/NAME.c, or the file at a path, as `cleave cc` builds it."""

    @functools.cache
    def build(source, *flags):
        file = PROGRAMS / f"{source}.c" if isinstance(source, str) else source
        usual = FLAGS if file.suffix == ".c" else ("-O2",)
        return Builder(tmp_path_factory.mktemp(file.stem)).partitioned(file, *usual, *flags)

    return build


@pytest.fixture(scope="session")
def with_mock(built, tmp_path_factory):
    """Like `built`, with programs/mock_host.c linked in."""
    mock = mock_flags(tmp_path_factory.mktemp("mock"))
    return lambda source, *flags: built(source, *flags, *mock)


@pytest.fixture
def lifetime(built):
    return built("lifetime")
