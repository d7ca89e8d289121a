"""Sealing, attestation, files, randomness and reflection in trusted code; and whole programs."""

import struct

import pytest
from java_support import Project, facts

from support import outcome, succeed

SECRET = "hunter2"
LAX = 'process_platforms = ["this-machine"]\nallow_development = true\n'


def test_a_secret_is_sealed_in_one_run_and_unsealed_in_the_next(small, tmp_path):
    blob = tmp_path / "blob"
    succeed(small.partitioned("seal", blob))
    assert len(blob.read_bytes()) == len(SECRET) + 164
    assert SECRET.encode() not in blob.read_bytes()
    said = facts(succeed(small.partitioned("unseal", blob)).stdout)
    assert said.pop("opens") == "true"
    assert set(said.values()) == {"class java.security.GeneralSecurityException"}
    assert "work only in an enclave" in small.plain("seal", blob).stderr


def test_evidence_verifies_against_the_jars_measurement(small, cleave, tmp_path):
    evidence, policy, data = tmp_path / "evidence", tmp_path / "policy.toml", "ab" * 32
    succeed(small.partitioned("evidence", data, evidence))
    other, trusted = succeed(cleave("measure", small.jar)).stdout.split("\n\n")
    policy.write_text(LAX + other)
    assert cleave("verify", "--policy", policy, "--data", data, evidence).returncode == 1
    policy.write_text(LAX + trusted)
    succeed(cleave("verify", "--policy", policy, "--data", data, evidence))
    assert cleave("verify", "--policy", policy, "--data", "cd" * 32, evidence).returncode == 1


def test_secure_random_reads_the_enclaves_own_device(small):
    results = [succeed(small.partitioned("random")) for _ in range(2)]
    words = [facts(it.stdout)["random"].split() for it in results]
    assert words[0][0] == "NativePRNG"
    assert len({*words[0][1:], *words[1][1:]}) == 4
    assert results[0].stderr == ""


@pytest.mark.parametrize("scenario", ["encrypt", "library", "reflection"])
def test_the_jdk_works_inside(small, scenario):
    small.agreed(scenario)


def test_a_socket_works_where_it_is_allowed(roomy):
    assert roomy.agreed("socket") == "answer: 21\n"


def test_printing_needs_a_permission(small, roomy):
    assert succeed(roomy.partitioned("print")).stdout == f"{SECRET}\n"
    result = succeed(small.partitioned("print"))
    assert SECRET not in result.stdout + result.stderr
    assert 'add "descriptors" to enclave.trusted.allow' in result.stderr


def test_an_exit_status_does_not_leave(small):
    assert small.plain("exit").returncode == len(SECRET)
    result = small.partitioned("exit")
    assert result.returncode not in (0, len(SECRET))
    assert "abort" in result.stderr


def test_a_file_that_is_not_listed_is_sealed_and_lasts(roomy, tmp_path):
    env = {"XDG_DATA_HOME": str(tmp_path)}
    for times in (1, 2):
        for folder in ("sealed", "host"):
            result = succeed(roomy.partitioned("append", f"{folder}/notes/file", env=env))
            assert result.stdout == f"files: [{folder}/notes/file {times * len(SECRET)}]\n"
    assert (roomy.folder / "host/notes/file").read_text() == SECRET * 2
    assert not (roomy.folder / "sealed").exists()
    stored = [it.read_bytes() for it in tmp_path.rglob("*") if it.is_file()]
    assert max(map(len, stored)) > 4096
    assert not any(SECRET.encode() in it for it in stored)


def test_a_mapped_file_stays_in_step_with_its_reads_and_writes(roomy, tmp_path):
    plain = succeed(roomy.plain("map", "host/plain")).stdout
    for path in ("host/mapped", "sealed-mapped"):
        result = roomy.partitioned("map", path, env={"XDG_DATA_HOME": str(tmp_path)})
        assert succeed(result).stdout == plain == "seen: [11, 22, 33, 55, 0, 0]\n"
    mapped = (roomy.folder / "host/mapped").read_bytes()
    assert mapped == (roomy.folder / "host/plain").read_bytes()
    assert struct.unpack_from(">q", mapped, 100) == (66,)


def test_a_whole_program_starts_and_ends_as_on_the_plain_jvm(tmp_path):
    project = Project.copy("whole", tmp_path).build("-Dcleave.whole")
    for way in ("return", "exit", "throw"):
        result, plain = project.partitioned(way, "b c"), project.plain(way, "b c")
        assert outcome(result) == outcome(plain)
        assert result.stderr.splitlines()[:1] == plain.stderr.splitlines()[:1]
    assert project.partitioned("exit").returncode == 7
    assert b"whole/Main.class" not in project.jar.read_bytes()
    assert b"whole/Main.class" in (tmp_path / "target/cleave/unpartitioned").read_bytes()
