"""How the functions of a manifest are built."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from cloud_support import Daemon

from support import CLEAVE, run, succeed

MANIFEST = """
name = "trial"

[function.greeter]
sources = ["greeter.c"]
settings = { ratio = 0.5, count = 1_000, is_on = true, text = 'a "b" \\\\' }
http = { types = ["get"] }
"""

GREETER = """
#include <cleave/function.h>
#include <string.h>

#include "greeting.h"

static const char *stage = "unstarted";

static int get(struct cleave_request *request, void *context) {
  const char *setting = cleave_setting((const char *)request->body);
  const char *text = setting ? setting : request->size ? stage : GREETING " from " __FILE__;
  return cleave_reply(request, text, strlen(text));
}

void cleave_function_init(void) { cleave_on("get", get, NULL); }
void cleave_function_start(void) { stage = "started"; }
"""


@dataclass
class Project:
    folder: Path
    data: Path

    def cleave(self, *arguments):
        return run(CLEAVE, *arguments, cwd=self.folder, env={"XDG_DATA_HOME": str(self.data)})

    def edit(self, name, old, new):
        file = self.folder / name
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def replies(self, *bodies):
        """Runs the application, from a folder that is not its own."""
        manifest = self.folder / "app.toml"
        command = [CLEAVE, "up", manifest]
        env = {"XDG_DATA_HOME": str(self.data)}
        with Daemon(command, self.folder / "up.log", "trial is up\n", env).running():
            invoke = ("invoke", manifest, "greeter", "get")
            return [succeed(self.cleave(*invoke, body)).stdout for body in bodies]

    def kept(self):
        [file] = self.data.glob("cleave/built/*")
        return file

    def identity(self):
        program = self.folder / "program"
        program.write_bytes(self.kept().read_bytes()[64:])
        return succeed(self.cleave("measure", program)).stdout


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "one"
    folder.mkdir()
    (folder / "app.toml").write_text(MANIFEST)
    (folder / "greeter.c").write_text(GREETER)
    (folder / "greeting.h").write_text('#define GREETING "hello"')
    (folder / "cleave.toml").write_text("this is never read")
    return Project(folder, tmp_path / "data")


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("int unused;", "does not define `void cleave_function_init(void)`"),
        ("int unfinished", "greeter.c:1:15: error"),
        pytest.param(
            "#include <cleave/store.h>\nvoid cleave_function_init(void) { cleave_store_begin(0); }",
            "put `state = true` under [function.greeter] in app.toml",
            marks=pytest.mark.full,
        ),
        pytest.param(
            "#include <sys/socket.h>\nvoid cleave_function_init(void) { socket(1, 1, 0); }",
            '"sockets"]` under [function.greeter] in app.toml',
            marks=pytest.mark.full,
        ),
    ],
    ids=["init", "syntax", "store", "permission"],
)
def test_errors_speak_of_the_manifest(project, source, advice):
    (project.folder / "greeter.c").write_text(source)
    result = project.cleave("up", "app.toml", "--listen=127.0.0.1:0")
    assert result.returncode == 1
    assert 'cannot build function "greeter"' in result.stderr
    assert advice in result.stderr
    assert "cleave.toml" not in result.stderr


@pytest.mark.full
def test_a_link_is_skipped_only_while_nothing_has_changed(project):
    replies = project.replies("", "ratio", "count", "is_on", "text")
    assert replies == ["hello from greeter.c", "0.5", "1000", "true", 'a "b" \\\\']
    first = project.kept().stat()
    assert project.replies("") == replies[:1]
    assert project.kept().stat().st_mtime_ns == first.st_mtime_ns

    project.edit("greeting.h", "hello", "howdy")
    assert project.replies("") == ["howdy from greeter.c"]
    project.edit("app.toml", "0.5", "0.7")
    assert project.replies("ratio") == ["0.7"]

    before = project.identity()
    project.edit("app.toml", "sources", 'heap = "32 MiB"\nsources')
    project.replies()
    assert project.identity() != before

    project.kept().write_bytes(project.kept().read_bytes().replace(b"howdy", b"rowdy"))
    assert project.replies("") == ["howdy from greeter.c"]


@pytest.mark.full
def test_another_folder_gives_the_same_measurement(project):
    project.replies()
    identity = project.identity()
    project.kept().unlink()
    other = Project(project.folder.with_name("another place"), project.data)
    shutil.copytree(project.folder, other.folder)
    other.replies()
    assert other.identity() == identity


@pytest.mark.full
def test_hooks_are_found_in_an_archive_of_cxx(project):
    succeed(project.cleave("c++", "-c", "greeter.c"))
    succeed(run("ar", "rc", "./-greeter.a", "greeter.o", cwd=project.folder))
    project.edit("app.toml", "greeter.c", "-greeter.a")
    assert project.replies("stage") == ["started"]
