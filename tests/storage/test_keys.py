"""Who can open a store or a blob, and which copy of it."""

import gzip
import shutil
import tomllib

import pytest
from storage_support import (
    BLOCK,
    BROKEN,
    FIXTURE,
    IN_A_FILE,
    REFUSED,
    error,
    new_key,
    release,
    whole,
)

from support import CLEAVE, on_model, platform_service, run, succeed

ROLLBACK = IN_A_FILE + "insecure_allow_rollback = true\n"
OUT = 'write = ["out"]'


def label(machine):
    return tomllib.loads(succeed(run(CLEAVE, "store", "show", machine.store)).stdout)


def identity(program):
    return tomllib.loads(succeed(run(CLEAVE, "measure", program)).stdout)


def test_an_old_copy_a_cut_one_and_none_are_refused(shell, machine):
    machine.run(shell, "put:tries:3")
    old = machine.store.read_bytes()
    machine.run(shell, "put:tries:2")
    latest = machine.store.read_bytes()
    for contents, cause in [
        (old, "rolled back"),
        (latest[:-BLOCK], "damaged"),
        (latest[: 20 * BLOCK] + old[20 * BLOCK :], "damaged"),
        (b"", "it is gone"),
    ]:
        machine.store.write_bytes(contents)
        assert machine.run(shell, "get:tries", "put:tries:3") == BROKEN * 2
        assert cause in machine.said
    record = machine.said.split("witness/")[1].split()[0]
    machine.store.write_bytes(latest)
    assert machine.run(shell, "get:tries") == ["2"]

    machine.store.unlink()
    (machine.platform_key.parent / "witness" / record).unlink()
    assert machine.run(shell, "get:tries", "put:tries:3") == [error("ENOENT"), "ok"]


def test_without_a_witness_an_old_copy_opens_until_a_build_has_one(tmp_path, machine):
    careless, careful = whole(tmp_path, ROLLBACK), whole(tmp_path, IN_A_FILE, name="careful")
    machine.run(careless, "put:tries:3")
    old = machine.store.read_bytes()
    machine.run(careless, "put:tries:2")
    machine.store.write_bytes(old)
    assert machine.run(careless, "get:tries") == machine.run(careful, "get:tries") == ["3"]
    assert label(machine)["witnessed"]
    machine.store.write_bytes(old)
    assert machine.run(careful, "get:tries") == BROKEN


def test_a_build_that_allows_it_takes_a_backup_of_a_witnessed_store(shell, tmp_path, machine):
    machine.run(shell, "put:a:1")
    backup = machine.store.read_bytes()
    machine.run(shell, "put:a:2", "put:a:3")
    latest = machine.store.read_bytes()
    machine.store.write_bytes(backup)
    assert machine.run(shell, "get:a") == BROKEN
    assert machine.run(whole(tmp_path, ROLLBACK, *release(1)), "get:a") == ["1"]
    assert machine.run(shell, "get:a") == ["1"]
    machine.store.write_bytes(latest)
    assert machine.run(shell, "get:a") == BROKEN


@pytest.mark.parametrize("end", ["destroy", "reseal"])
def test_a_key_that_has_gone_opens_no_copy(shell, machine, end):
    machine.run(shell, "put:a:1")
    (record,) = (machine.platform_key.parent / "witness").iterdir()
    old, share = machine.store.read_bytes(), record.read_bytes()[88:120]
    assert record.read_bytes().count(share) == 4
    after = error("ENOENT") if end == "destroy" else "1"
    assert machine.run(shell, end, "get:a", "put:b:2") == ["ok", after, "ok"]
    assert share not in record.read_bytes()
    machine.store.write_bytes(old)
    assert machine.run(shell, "get:a") == BROKEN
    assert "has no share of its key" in machine.said


@pytest.mark.parametrize("on_sgx", [False, True])
def test_an_upgrade_opens_it_and_the_old_version_no_longer_can(tmp_path, machine, on_sgx):
    machine.variables |= on_model() if on_sgx else {}
    store = ROLLBACK if on_sgx else IN_A_FILE
    old, new = (whole(tmp_path, store, *release(it), name=f"v{it}") for it in (1, 2))
    machine.run(old, "put:a:1")
    assert machine.run(new, "get:a") == ["1"]
    assert label(machine)["security_version"] == 2
    assert machine.run(old, "get:a") == REFUSED
    assert "at security version 2, but this build has 1" in machine.said


def test_the_platform_service_is_the_witness_of_the_programs_that_it_starts(
    shell, tmp_path, machine
):
    machine.variables["CLEAVE_PLATFORM"] = str(tmp_path / "socket")
    with platform_service(tmp_path / "socket", tmp_path / "state", 2):
        machine.run(shell, "put:a:1")
        assert machine.run(shell, "get:a") == ["1"]
    assert len(list((tmp_path / "state/witness").iterdir())) == 1
    assert not machine.platform_key.parent.exists()


def test_the_wrong_signer_is_told_both(shell, tmp_path, machine):
    other = whole(tmp_path, IN_A_FILE)
    machine.run(shell, "put:a:1")
    assert machine.run(other, "put:a:2") == REFUSED
    assert identity(shell)["signer"] in machine.said
    assert identity(other)["signer"] in machine.said
    assert machine.run(shell, "get:a") == ["1"]


def test_exact_build_sealing(tmp_path, machine):
    exact = IN_A_FILE + 'binding = "build"'
    first, second = (whole(tmp_path, exact, f"-DCONSTANT={it}", name=f"b{it}") for it in (1, 2))
    machine.run(first, "put:a:1")
    assert machine.run(second, "get:a") == REFUSED
    assert identity(first)["measurement"][0] in machine.said
    assert machine.run(first, "get:a") == ["1"]


def test_a_store_outlasts_an_update_of_the_processor(tmp_path, machine):
    program = whole(tmp_path, ROLLBACK)
    machine.variables |= on_model()
    machine.run(program, "put:a:1")
    assert label(machine)["processor_version"] == "02" * 16
    machine.variables |= on_model("updated-processor")
    assert machine.run(program, "get:a") == ["1"]
    assert label(machine)["processor_version"] == "03" * 16
    for words in ([], ["updated-processor", "other-processor"]):
        machine.variables |= on_model(*words)
        assert machine.run(program, "get:a") == REFUSED


def test_on_sgx_a_store_needs_a_witness_or_the_setting(shell, machine):
    machine.variables |= on_model()
    assert machine.run(shell, "get:a", "put:a:1") == [error("ENOENT"), *REFUSED]
    assert "insecure_allow_rollback" in machine.said
    assert machine.store.read_bytes() == b""


def test_format_1_opens(shell, machine):
    """format-1/README.md says how it was made."""
    shutil.copytree(FIXTURE / "machine", machine.folder, dirs_exist_ok=True)
    for packed in list(machine.folder.rglob("*.gz")):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    steps = {
        "get:greeting": "hello",
        "get:/var/lib/app/long": "0123456789" * 600,
        "get:crowd-299": "299",
        "get:moved": error("ENOENT"),
        "restore": "first,second",
        "unseal:out/machine.blob": "one",
        "key:out/application.key": "ok",
        "unseal:out/application.blob": "two",
    }
    assert machine.run(shell, *steps) == list(steps.values())
    assert machine.run(shell, *(f"put-unsynced:new-{it}:x" for it in range(400))) == ["ok"] * 400
    assert machine.run(shell, *steps) == list(steps.values())


def test_a_later_format_is_left_alone(shell, machine):
    machine.run(shell, "put:a:1")
    contents = bytearray(machine.store.read_bytes())
    contents[16] = 2
    machine.store.write_bytes(contents)
    assert machine.run(shell, "put:a:2") == BROKEN
    assert "it has format 2" in machine.said
    assert machine.store.read_bytes() == contents


def test_a_blob_under_the_machines_key(shell, tmp_path, machine):
    (machine.folder / "out").mkdir()
    blob, bad = machine.folder / "out/blob", [error("EBADMSG")]
    newer = whole(tmp_path, "", *release(2), "-DBLOBS", enclave=OUT)
    stranger = whole(tmp_path, "", "-DBLOBS", enclave=OUT, name="stranger")
    machine.run(shell, "seal:out/blob:my secret", "put:out/plain:my secret")
    sealed = blob.read_bytes()
    assert b"my secret" not in sealed
    assert b"my secret" in blob.with_name("plain").read_bytes()
    assert machine.run(shell, "unseal:out/blob:another label") == bad
    assert machine.run(stranger, "unseal:out/blob") == REFUSED
    assert identity(shell)["signer"] in machine.said

    changes = [
        sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :] for at in range(len(sealed))
    ]
    for at, changed in enumerate(changes + [sealed[:at] for at in range(len(sealed))]):
        blob.with_name(str(at)).write_bytes(changed)
    said = machine.run(shell, *(f"unseal:out/{at}" for at in range(2 * len(sealed))))
    assert set(said) == {*bad, *REFUSED, error("ENOKEY")}

    steps = ("unseal:out/blob", "reseal-blob:out/blob", "unseal:out/blob")
    assert machine.run(newer, *steps) == ["my secret", "ok", "my secret"]
    assert machine.run(shell, "unseal:out/blob") == REFUSED


def test_application_keys_rotate_and_work_on_any_machine(shell, cleave, machine):
    out = machine.folder / "out"
    out.mkdir()
    old_id = new_key("application", out / "old").split()[-1]
    new_key("application", out / "new")
    (out / "text").write_text("my secret")
    succeed(cleave("seal", "--key=old", "--label=x", "text", "-o", "blob", cwd=out))
    assert machine.run(shell, "key:out/new", "unseal:out/blob")[1] == error("ENOKEY")
    assert f"application key {old_id}" in machine.said
    both = ("key:out/new", "key:out/old", "unseal:out/blob", "reseal-blob:out/blob")
    assert machine.run(shell, *both)[2:] == ["my secret", "ok"]
    for key, status in (("old", 1), ("text", 1), ("new", 0)):
        unsealed = cleave("unseal", f"--key={key}", "--label=x", "blob", "-o", "back", cwd=out)
        assert (unsealed.returncode, (out / "back").exists()) == (status, status == 0)
    assert (out / "back").read_text() == "my secret"


def test_a_hardened_build_has_a_store_too(tmp_path, machine):
    program = whole(tmp_path, IN_A_FILE, "--lvi")
    machine.run(program, "put:a:1")
    assert machine.run(program, "get:a") == ["1"]
