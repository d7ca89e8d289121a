import pytest

pytest.register_assert_rewrite("storage_support")

from storage_support import IN_A_FILE, PROGRAMS, Machine, release, whole  # noqa: E402

from support import Builder  # noqa: E402


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "machine")


@pytest.fixture(scope="session")
def shell(tmp_path_factory):
    """Version 1 of programs/shell.c, with its store in `data.store`. It lists the folder `out`."""
    folder = tmp_path_factory.mktemp("shell")
    return whole(folder, IN_A_FILE, *release(1), "-DBLOBS", enclave='write = ["out"]')


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("host")).plain(PROGRAMS / "faulty_host.c")
