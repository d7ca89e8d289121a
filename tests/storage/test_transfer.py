"""An owner moves and recovers stores."""

import shutil
from itertools import count

import pytest
from storage_support import (
    BROKEN,
    IN_A_FILE,
    REFUSED,
    Machine,
    error,
    new_key,
    release,
    whole,
    write_policy,
)

from support import CLEAVE, run, succeed


class Owner:
    def __init__(self, folder):
        self.folder, self.key = folder, folder / "recovery.pem"
        self.settings = IN_A_FILE + new_key("recovery", self.key)
        self.program = whole(folder, self.settings)

    def grant(self, verb, machine, *platforms, key=None):
        policy = write_policy(self.folder / "policy.toml", self.program, *platforms)
        options = ("--key", key or self.key, "--policy", policy)
        return run(CLEAVE, "store", verb, *options, machine.store)


@pytest.fixture
def owner(tmp_path):
    return Owner(tmp_path)


def test_the_recovery_key_outlasts_the_platform_key(owner, machine, tmp_path):
    machine.run(owner.program, "put:a:1")
    lost = machine.platform()
    shutil.rmtree(machine.platform_key.parent)
    assert "no enclave has asked" in owner.grant("recover", machine, lost).stderr
    assert machine.run(owner.program, "get:a") == BROKEN
    new, other = machine.platform(), tmp_path / "other.pem"
    new_key("recovery", other)
    for result, cause in [
        (owner.grant("recover", machine, new), "that sealed the store is refused"),
        (owner.grant("recover", machine, lost), "that asks for the store is refused"),
        (owner.grant("import", machine, lost, new), "has not been exported"),
        (owner.grant("recover", machine, lost, new, key=other), "was not made with"),
    ]:
        assert (result.returncode, cause in result.stderr) == (1, True)
    assert machine.run(owner.program, "get:a") == BROKEN

    succeed(owner.grant("recover", machine, lost, new))
    granted = machine.store.read_bytes()
    assert machine.run(owner.program, "get:a", "put:a:2") == ["1", "ok"]
    machine.store.write_bytes(granted)
    assert machine.run(owner.program, "get:a") == BROKEN, "a grant works once"


def test_an_owner_can_bring_back_a_backup(owner, machine):
    machine.run(owner.program, "put:a:1")
    backup = machine.store.read_bytes()
    machine.run(owner.program, "put:a:2")
    machine.store.write_bytes(backup)
    assert machine.run(owner.program, "get:a") == BROKEN
    succeed(owner.grant("recover", machine, machine.platform()))
    assert machine.run(owner.program, "get:a") == ["1"]


def test_an_export_moves_it_and_leaves_none_behind(owner, machine, tmp_path):
    target, third = Machine(tmp_path / "target"), Machine(tmp_path / "third")
    machine.run(owner.program, "put:a:1")
    before = machine.store.read_bytes()
    assert machine.run(owner.program, "put:a:2", "export", "get:a") == ["ok", "ok", *REFUSED]
    assert machine.run(owner.program, "get:a") == REFUSED
    assert "has been exported" in machine.said

    shutil.copy(machine.store, target.store)
    assert target.run(owner.program, "get:a") == BROKEN
    succeed(owner.grant("import", target, machine.platform(), target.platform()))
    shutil.copy(target.store, third.store)
    assert third.run(owner.program, "get:a") == BROKEN
    assert target.run(owner.program, "get:a", "put:a:3") == ["2", "ok"]
    machine.store.write_bytes(before)
    assert machine.run(owner.program, "get:a") == BROKEN


def test_only_a_store_with_an_owner_is_exported(shell, machine):
    assert machine.run(shell, "put:a:1", "export", "get:a") == ["ok", error("EOPNOTSUPP"), "1"]


def test_an_owner_can_give_it_to_another_signer(owner, cleave, machine, tmp_path):
    successor = whole(tmp_path, owner.settings + 'binding = "build"', *release(1), name="successor")
    machine.run(owner.program, "put:a:1")
    assert machine.run(successor, "get:a") == REFUSED
    old, new = (
        write_policy(it.with_suffix(".policy"), it, machine.platform())
        for it in (owner.program, successor)
    )
    succeed(cleave("store", "show", "--evidence", tmp_path / "shown", machine.store))
    for policy, name in ((old, "origin"), (new, "request")):
        succeed(cleave("verify", "--policy", policy, tmp_path / "shown" / name))
    recover = ("store", "recover", "--key", owner.key, "--policy", new, machine.store)
    assert "its signer is" in cleave(*recover).stderr
    succeed(cleave(*recover, "--origin-policy", old))
    assert machine.run(successor, "get:a") == ["1"]


def test_a_stop_at_any_call_of_a_move_loses_nothing(owner, host, tmp_path):
    """Either the export has not happened and the store still opens, or it can be imported."""
    imports = 0
    for step in count():
        source, target = (Machine(tmp_path / f"{name}-{step}") for name in ("source", "target"))
        source.run(owner.program, "put:a:1")
        has_finished = "ok" in source.run(host, str(step), "0", owner.program, "export")
        if source.run(owner.program, "get:a") == ["1"]:
            assert not has_finished
            continue
        shutil.copy(source.store, target.store)
        target.run(owner.program, "get:a")
        succeed(owner.grant("import", target, source.platform(), target.platform()))
        granted = tmp_path / "granted"
        shutil.copytree(target.folder, granted)
        for later in count() if has_finished else [999]:
            shutil.copytree(granted, target.folder, dirs_exist_ok=True)
            is_whole = "1" in target.run(host, str(later), "0", owner.program, "get:a")
            assert target.run(owner.program, "get:a") == ["1"]
            imports += 1
            if is_whole:
                break
        shutil.rmtree(granted)
        if has_finished:
            break
    assert imports > 10
