import pytest
from java_support import Project

SMALL = """
[enclave.trusted]
heap = "64 MiB"
"""
OPEN = """
[enclave.trusted]
executors = 2
allow = ["descriptors", "files", "polling", "sockets"]
write = ["host"]
"""


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """programs/crossing with a small heap, one executor and no I/O."""
    return Project.copy("crossing", tmp_path_factory.mktemp("small")).build(settings=SMALL)


@pytest.fixture(scope="session")
def roomy(tmp_path_factory):
    """The same with the usual heap, two executors, and the host's folder `host`."""
    project = Project.copy("crossing", tmp_path_factory.mktemp("roomy é"))
    (project.folder / "host").mkdir()
    return project.build(settings=OPEN)


@pytest.fixture(params=["small", "roomy"])
def either(request):
    return request.getfixturevalue(request.param)
