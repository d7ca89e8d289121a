"""Real programs, stopped at each call of the kernel. enclave/store/tests has the power cuts."""

import errno
import random
from itertools import count

import pytest
from storage_support import IN_A_FILE, Machine, error, whole

from support import on_model

LIFE = ("save:1:1", "put:a:x", "save:2:2", "reseal", "save:3:3", "move:a:b", "save:4:4")
SECTOR = 512


def answers(lines):
    return [line for line in lines if not line.startswith("host:")]


@pytest.mark.parametrize("failure", [0, errno.ENOSPC, errno.EIO])
def test_a_stop_or_an_error_at_each_call(host, shell, tmp_path, failure):
    for step in count():
        machine = Machine(tmp_path / str(step))
        said = answers(machine.run(host, str(step), str(failure), shell, *LIFE))
        saved = sum(a == "ok" and b.startswith("save") for a, b in zip(said, LIFE, strict=False))
        shown = [",", "1,1", "2,2", "3,3", "4,4"][saved : saved + 2]
        restored, *rest = machine.run(shell, "restore", "put:c:1")
        assert (restored in shown, rest, machine.said) == (True, ["ok"], "")
        if said == ["ok"] * len(LIFE):
            break
        assert failure == 0 or said[-1].startswith("error")
    assert step > 15


def test_any_sectors_of_an_unfinished_commit_may_be_lost(host, shell, machine):
    machine.run(shell, "save:1:1")
    before = machine.store.read_bytes()
    (record,) = (machine.folder / "data/cleave/witness").iterdir()
    witnessed = record.read_bytes()
    # The first sync is that of opening the store.
    for step in count():
        machine.store.write_bytes(before)
        record.write_bytes(witnessed)
        if machine.run(host, str(step), "0", shell, "save:2:2").count("host: sync") == 2:
            break
    after, seen, chance = machine.store.read_bytes(), set(), random.Random(1)
    for kept in [0, 1] + [0.5, 0.9, 0.99] * 5:
        starts = range(0, len(before), SECTOR)
        sectors = ((after if chance.random() < kept else before)[at:][:SECTOR] for at in starts)
        machine.store.write_bytes(b"".join(sectors))
        record.write_bytes(witnessed)
        seen.update(machine.run(shell, "restore"))
    assert seen == {"1,1", "2,2"}


def test_a_file_that_cannot_grow_is_an_error_and_loses_nothing(shell, machine):
    machine.run(shell, "put:a:1")
    limit = f"--fsize={machine.store.stat().st_size}"
    puts = [f"put-unsynced:{number}:{'x' * 5000}" for number in range(150)]
    said = machine.run("prlimit", limit, shell, *puts, "get:a")
    assert (said[0], *said[-2:]) == ("ok", error("EFBIG"), "1")
    assert machine.run(shell, "get:0", "put:b:2") == ["x" * 5000, "ok"]


def test_a_commit_on_persistent_memory_makes_no_call(host, tmp_path):
    program = whole(tmp_path, IN_A_FILE + "insecure_allow_rollback = true")
    for words, syncs in ((["persistent-memory"], 0), ([], 4)):
        machine = Machine(tmp_path / str(syncs), on_model(*words))
        machine.run(program, "save:0:0")
        said = machine.run(host, "99", "0", program, "save:1:1", "save:2:2", "save:3:3")
        assert (said.count("host: sync"), len(said) > 3) == (syncs, syncs > 0)
        assert machine.run(program, "restore") == ["3,3"]
