"""`cleave witness`, with enclaves on the model of SGX."""

import socket
import subprocess
from contextlib import contextmanager

import pytest
from storage_support import BROKEN, IN_A_FILE, Machine, error, new_key, release, whole, write_policy

from quoter import quoting_service
from support import CLEAVE, on_model


class World:
    def __init__(self, folder, quoter):
        self.folder, self.quoter = folder, quoter
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        key = new_key("witness", folder / "witness.pem")
        self.settings = f'{IN_A_FILE}witness = "{self.address}"\n{key}'
        self.program = whole(folder, self.settings, *release(1))
        write_policy(folder / "policy.toml", self.program, quoter.public_key.hex())

    def machine(self, name="machine", *words):
        variables = on_model(*words) | {"CLEAVE_AESM": self.quoter.address}
        return Machine(self.folder / name, variables)

    @contextmanager
    def witness(self, key="witness.pem"):
        options = f"--policy policy.toml --key {key} --records records --listen {self.address}"
        command, pipe = [CLEAVE, "witness", *options.split()], subprocess.PIPE
        with subprocess.Popen(command, cwd=self.folder, stdout=pipe, stderr=pipe, text=True) as it:
            try:
                assert it.stdout.readline() == f"Listening on {self.address}\n"
                yield it
            finally:
                it.kill()


@pytest.fixture
def world(tmp_path):
    with quoting_service(tmp_path) as quoter:
        yield World(tmp_path, quoter)


def test_it_notices_a_rollback_and_keeps_machines_apart(world):
    machine, other = world.machine(), world.machine("other", "other-processor")
    with world.witness():
        machine.run(world.program, "put:tries:3")
        assert other.run(world.program, "put:tries:9") == ["ok"]
        old = machine.store.read_bytes()
        machine.run(world.program, "put:tries:2")
    with world.witness():
        machine.variables |= on_model("updated-processor")
        assert machine.run(world.program, "get:tries") == ["2"]
        assert other.run(world.program, "get:tries") == ["9"]
        machine.store.write_bytes(old)
        assert machine.run(world.program, "get:tries") == BROKEN


def test_of_two_copies_only_one_commits(world):
    first, second = world.machine(), world.machine("second")
    with world.witness(), first.waiting(world.program, "put:a:1", "wait", "put:a:2") as waiting:
        second.store.write_bytes(first.store.read_bytes())
        assert second.run(world.program, "put:a:3") == ["ok"]
        said, complaint = waiting.communicate("\n")
        assert said.splitlines()[1:] == BROKEN
        assert "a commit by another copy" in complaint
        assert first.run(world.program, "get:a") == BROKEN
        assert "rolled back" in first.said


def test_a_program_outlasts_its_witness_being_away(world):
    machine, steps = world.machine(), ("put:a:1", "wait", "put:a:2", "wait", "put:a:3")
    with world.witness() as witness, machine.waiting(world.program, *steps) as waiting:
        witness.kill()
        witness.wait()
        print(file=waiting.stdin, flush=True)
        assert [waiting.stdout.readline().strip() for _ in range(3)] == ["ok", *BROKEN, "waiting"]
        with world.witness():
            said, complaint = waiting.communicate("\n")
            assert said == "ok\nok\n"
            assert "its witness cannot be used: Connection refused" in complaint
            assert machine.run(world.program, "get:a") == ["3"]


def test_each_side_checks_the_other(world, tmp_path):
    machine = world.machine()
    new_key("witness", tmp_path / "impostor.pem")
    with world.witness("impostor.pem"):
        assert machine.run(world.program, "put:a:1") == BROKEN
    stranger = whole(tmp_path, world.settings, name="stranger")
    with world.witness() as witness:
        assert machine.run(stranger, "put:a:1") == BROKEN
        assert "its signer is" in witness.stderr.readline()
    assert not list((tmp_path / "records").iterdir())


def test_an_old_version_gets_no_share_even_with_an_old_copy(world, tmp_path):
    machine, newer = world.machine(), whole(tmp_path, world.settings, *release(2), name="newer")
    with world.witness():
        machine.run(world.program, "put:a:1")
        old = machine.store.read_bytes()
        assert machine.run(newer, "get:a") == ["1"]
        machine.store.write_bytes(old)
        assert machine.run(world.program, "get:a") == [error("EACCES")]
