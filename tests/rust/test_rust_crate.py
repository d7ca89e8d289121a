"""The crate: what it checks on the way in, and its bindings for sealing, evidence and messages."""

import signal

import pytest
from rust_support import PROGRAMS, Package

from support import ROOT, run, succeed

pytestmark = pytest.mark.full

NOT_PARTITIONED = "the program has no enclaves"
SECRET = "the sealed secret\n"


def failure(*command):
    result = run(*command)
    assert result.returncode == 1, result.stderr
    return result.stdout + result.stderr


def test_its_documentation_is_true(tmp_path):
    crate = ROOT / "languages/rust/Cargo.toml"
    result = Package(tmp_path).cargo("test", "--doc", "--locked", "--manifest-path", crate)
    assert "compile fail ... ok" in succeed(result).stdout


def test_ordinary_crates_work_on_secrets(tmp_path):
    words = ("run", "--locked", "--manifest-path", PROGRAMS.with_name("crates") / "Cargo.toml")
    expected = succeed(Package(tmp_path).cargo(*words)).stdout
    assert expected.startswith("[f7, bc, 83, f4, 30, 53, 84, 24,")
    for profile in ("dev", "release"):
        assert succeed(Package(tmp_path).cleave(*words, "--profile", profile)).stdout == expected


@pytest.mark.parametrize(
    ("kind", "valid", "count", "invalid"),
    [("bool", "01000101", 1, "01020101"), ("char", "20ac", 3, "d800"), ("str", "a9c3", 3, "c3")],
)
def test_a_value_that_its_type_cannot_have_stops_the_enclave(kind, valid, count, invalid, build):
    program = build.partitioned(PROGRAMS / "invalid_input.rs")
    assert succeed(run(program, kind, valid)).stdout == f"{count}\n"
    result = run(program, kind, invalid)
    assert (result.returncode, result.stdout) == (-signal.SIGABRT, "")
    assert 'enclave "vault"' in result.stderr


def test_a_blob_opens_only_as_it_was_sealed(build, tmp_path):
    program, blob = build.partitioned(PROGRAMS / "sealing.rs"), tmp_path / "blob"
    succeed(run(program, "seal", blob))
    assert succeed(run(program, "unseal", blob)).stdout == SECRET
    sealed = blob.read_bytes()
    assert len(sealed) == len(SECRET.strip()) + 164
    assert b"secret" not in sealed

    assert "not authentic" in failure(program, "other-label", blob)
    for damaged in (sealed[:-1] + bytes([sealed[-1] ^ 1]), sealed[:20], b""):
        blob.write_bytes(damaged)
        said = failure(program, "unseal", blob)
        assert said.startswith("as it was\n")
        assert "not authentic" in said


def test_application_keys_rotate_and_suit_the_command(build, cleave, tmp_path):
    program, blob = build.partitioned(PROGRAMS / "sealing.rs"), tmp_path / "blob"
    old, new, opened = tmp_path / "old", tmp_path / "new", tmp_path / "opened"
    for key in (old, new):
        succeed(cleave("keygen", "--application", key))
    succeed(run(program, "seal", blob, old))
    assert "under none of these keys" in failure(program, "unseal", blob, new)
    succeed(run(program, "reseal", blob, new, old))
    assert succeed(run(program, "unseal", blob, new)).stdout == SECRET
    succeed(cleave("unseal", "--key", new, "--label", "notes", blob, "-o", opened))
    assert opened.read_text() == SECRET.strip()


def test_evidence_verifies_for_its_data_alone(build, cleave, tmp_path):
    program = build.partitioned(PROGRAMS / "attestation.rs")
    evidence, policy = tmp_path / "evidence", tmp_path / "policy.toml"
    succeed(run(program, "evidence", evidence))
    allowances = 'process_platforms = ["this-machine"]\nallow_development = true\n'
    policy.write_text(allowances + succeed(cleave("measure", program)).stdout)
    verify = ("verify", "--policy", policy, evidence, "--data")
    succeed(cleave(*verify, "07" * 32))
    assert "other data" in cleave(*verify, "08" * 32).stderr


def test_a_sealing_key_is_found_again_by_those_it_is_bound_to(build, tmp_path):
    source = PROGRAMS / "attestation.rs"
    program, other_build = build.partitioned(source), build.partitioned(source, "-O2")
    for binding in ("product", "build"):
        key = succeed(run(program, binding, tmp_path / "id")).stdout
        assert succeed(run(program, "find", tmp_path / "id")).stdout == key
        is_shared = run(other_build, "find", tmp_path / "id").stdout == key
        assert is_shared == (binding == "product")
        assert succeed(run(program, binding, tmp_path / "id")).stdout != key


def test_a_plain_build_says_that_it_cannot_seal_or_attest(build, tmp_path):
    for name, action in (("sealing", "seal"), ("attestation", "evidence")):
        program = build.plain(PROGRAMS / f"{name}.rs")
        assert NOT_PARTITIONED in failure(program, action, tmp_path / "output")
        assert not (tmp_path / "output").exists()


def test_messages_reach_an_enclave_that_is_written_by_hand(package):
    places = {"src/main.rs": "messages.rs", "build.rs": "build_reverser.rs"}
    places["reverser.c"] = "reverser.c"
    package.write({place: (PROGRAMS / name).read_text() for place, name in places.items()})
    assert succeed(package.cleave("run")).stdout == "42 desserts\n"
    assert NOT_PARTITIONED in package.cargo("run").stderr
