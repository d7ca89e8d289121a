"""An enclave reaches only the listed paths and variables, and takes only legal answers."""

import errno
import signal
from pathlib import Path

import pytest

from support import Builder, run, succeed

PROGRAMS = Path(__file__).parent / "programs"
SETTINGS = """
[enclave.whole]
read = ["in", "deep/er/file"]
write = ["./out/"]
environment = ["LISTED"]
"""
FILES = ("in/file", "out/file", "inner/file", "deep/er/file", "deep/other", "file")
PREAD, DUP, STAT, GETDENTS, EPOLL_WAIT = 17, 32, 4, 217, 281


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    build = Builder(tmp_path_factory.mktemp("built"))
    source = PROGRAMS / "one_call.c"

    def whole(place):
        (build.folder / "cleave.toml").write_text(f'{SETTINGS}store.place = "{place}"')
        settings = f"--settings={build.folder}/cleave.toml"
        return build.partitioned(source, "--whole", settings, name=place)

    return {
        "plain": build.plain(source),
        "whole": whole("none"),
        "with a store": whole("memory"),
        "liar": build.plain(PROGRAMS / "lying_host.c", "-shared", "-fPIC", name="liar.so"),
    }


@pytest.fixture
def folder(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("some text")
    return tmp_path


@pytest.mark.parametrize(
    ("call", "path"),
    [
        ("read", "in/file"),
        ("read", "{}/in//./file"),
        ("read", "out/../in/file"),
        ("read", "deep/er/file"),
        ("read", "out/file"),
        ("write", "out/file"),
        ("stat", "deep"),
        ("stat", "/"),
        ("move-to", "out/new"),
        ("bind", "out/socket"),
        ("read-from-in", "file"),
        ("read-after-chdir", "file"),
    ],
)
@pytest.mark.parametrize("which", ["whole", "with a store"])
def test_a_listed_path_can_be_used(built, folder, call, path, which):
    start = folder if which == "whole" else "/.start"
    result = succeed(run(built[which], call, path.format(start), cwd=folder))
    assert (result.stdout, result.stderr) == ("0 0\n", "")


@pytest.mark.parametrize(
    ("call", "path", "setting"),
    [
        ("read", "file", "read"),
        ("read", "inner/file", "read"),
        ("read", "in/../file", "read"),
        ("read", "deep", "read"),
        ("stat", "deep/other", "read"),
        ("write", "in/file", "write"),
        ("truncate", "in/file", "write"),
        ("unlink", "in/file", "write"),
        ("move-to", "in/new", "write"),
        ("bind", "in/socket", "write"),
        ("read-from-in", "../file", "read"),
        ("write-from-in", "file", "write"),
        ("read-after-chdir", "../file", "read"),
    ],
)
def test_any_other_fails_and_names_the_setting(built, folder, call, path, setting):
    result = succeed(run(built["whole"], call, path, cwd=folder))
    assert result.stdout == f"-1 {errno.EACCES}\n"
    assert f"enclave.whole.{setting} in cleave.toml" in result.stderr
    succeed(run(built["with a store"], call, path, cwd=folder))
    assert all((folder / name).read_text() == "some text" for name in FILES)
    assert run(built["plain"], call, path, cwd=folder).stdout == "0 0\n"


def test_a_link_cannot_make_dots_lead_elsewhere(built, folder):
    (folder / "in/link").symlink_to(folder / "deep/er")
    assert run(built["plain"], "read", "in/link/../other", cwd=folder).stdout == "0 0\n"
    result = run(built["whole"], "read", "in/link/../other", cwd=folder)
    assert result.stdout == f"-1 {errno.ENOENT}\n"


def test_only_listed_variables_are_seen(built):
    variables = {"LISTED": "four", "OTHER": "three"}
    lengths = [run(built["whole"], "getenv", name, env=variables).stdout for name in variables]
    assert lengths == ["4 0\n", "0 0\n"]


def lie(built, folder, call, **settings):
    variables = {name.upper(): str(value) for name, value in settings.items()}
    variables |= {"LD_PRELOAD": str(built["liar"]), "CALL": str(call[0])}
    return run(built["whole"], *call[1:], cwd=folder, env=variables)


@pytest.mark.parametrize(
    ("call", "legal", "illegal"),
    [
        ((PREAD, "pread", "in/file"), {"result": 8}, {"result": 9}),
        ((DUP, "dup-twice"), {"result": -errno.EMFILE}, {"result": 30}),
        ((STAT, "stat", "in/file"), {"result": 0}, {"result": 1}),
        ((STAT, "stat", "in/file"), {"poke": 5, "offset": 48}, {"poke": -5, "offset": 48}),
        (
            (GETDENTS, "list", "in"),
            {"result": 24, "poke": 0x61_00_0018, "offset": 16},
            {"result": 24, "poke": 0x61_00_0F00, "offset": 16},
        ),
        ((EPOLL_WAIT, "epoll"), {"result": 0}, {"result": 2}),
        ((EPOLL_WAIT, "epoll"), {"result": 0}, {"result": 1, "poke": 1 << 40, "offset": 4}),
    ],
)
def test_an_answer_that_no_kernel_gives_stops_it(built, folder, call, legal, illegal):
    assert succeed(lie(built, folder, call, **legal)).stdout
    result = lie(built, folder, call, **illegal)
    assert (result.returncode, result.stdout) == (-signal.SIGABRT, "")
    assert "answer to a system call was not legal" in result.stderr


def test_an_error_that_the_call_cannot_have_becomes_eio(built, folder):
    call = (PREAD, "pread", "in/file")
    said = [lie(built, folder, call, result=-it).stdout for it in (errno.EBADF, errno.ECHILD)]
    assert said == [f"-1 {errno.EBADF}\n", f"-1 {errno.EIO}\n"]


def test_the_host_cannot_choose_the_data_of_an_event(built, folder):
    assert run(built["whole"], "epoll").stdout == "77 0\n"
    result = lie(built, folder, (EPOLL_WAIT, "epoll"), result=1, poke=999, offset=4)
    assert result.stdout == f"-1 {errno.EINTR}\n"
