"""Evidence on the `process` back end, sealing keys on both, provisioning, and the doctor."""

import ctypes
import os
import secrets
import subprocess

import pytest
from sgx_support import ATTEST, CHALLENGE, LAPTOP, policy_for, refusal, release, verify

from support import memory_holds, on_model, platform_service, report, run, succeed

THIS_PRODUCT, THIS_BUILD = "1", "2"


def evidence(program, **options):
    path = program.with_suffix(".evidence")
    succeed(run(program, "evidence", path, **options))
    return path


def test_only_a_policy_that_names_them_accepts_a_process_and_a_development_build(build, tmp_path):
    program = build.partitioned(ATTEST)
    shown, policy = evidence(program), policy_for(program)
    succeed(verify(tmp_path, LAPTOP + policy, shown, "--data", CHALLENGE.hex()))
    assert "other data" in refusal(verify(tmp_path, LAPTOP + policy, shown, "--data", "00" * 32))
    assert "is a process" in refusal(verify(tmp_path, policy, shown))
    assert "development" in refusal(
        verify(tmp_path, LAPTOP.replace("true", "false") + policy, shown)
    )

    whole = shown.read_bytes()
    for offset in range(32, len(whole), 32):
        shown.write_bytes(whole[:offset] + bytes([whole[offset] ^ 1]) + whole[offset + 1 :])
        assert "not authentic" in refusal(verify(tmp_path, LAPTOP + policy, shown))

    elsewhere = evidence(program, env={"XDG_DATA_HOME": str(tmp_path / "another user")})
    assert "is a process" in refusal(verify(tmp_path, LAPTOP + policy, elsewhere))


def test_a_debug_enclave_is_refused(build, tmp_path):
    program = build.partitioned(ATTEST, "--debug")
    shown, policy = evidence(program), LAPTOP + policy_for(program)
    assert "debug enclave" in refusal(verify(tmp_path, policy, shown))
    succeed(verify(tmp_path, "allow_debug = true\n" + policy, shown))


def test_a_changed_image_gets_no_credentials(build, tmp_path):
    program = build.partitioned(ATTEST)
    program.write_bytes(program.read_bytes().replace(b"challenge", b"Challenge"))
    assert "not as they were signed" in run(program, "evidence", tmp_path / "out").stderr


def sealable_file():
    allow_sealing = 2
    return ctypes.CDLL(None).memfd_create(b"test", allow_sealing)


def test_instances_share_a_file_that_is_sealed_and_was_measured(build, tmp_path):
    program, shown = build.partitioned(ATTEST), tmp_path / "shown"
    switchboard = sealable_file()
    os.ftruncate(switchboard, 1 << 20)

    def start_instance(loader_file):
        return subprocess.run(
            [program, "evidence", shown],
            stdin=switchboard,
            stdout=loader_file,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"CLEAVE_SLOT": "1"},
            check=False,
        )

    genuine, changed = sealable_file(), sealable_file()
    for _ in range(2):
        succeed(start_instance(genuine))
        succeed(verify(tmp_path, LAPTOP + policy_for(program), shown))
        shown.unlink()
    assert b"challenge" in os.pread(genuine, 1 << 24, 0)
    with pytest.raises(PermissionError):
        os.pwrite(genuine, b"x", 0)

    program.write_bytes(program.read_bytes().replace(b"challenge", b"Challenge"))
    for _ in range(2):
        assert "not as they were signed" in start_instance(changed).stderr
    for file in (switchboard, genuine, changed):
        os.close(file)


def test_these_functions_exist_only_in_an_enclave(build):
    source = """#include <cleave.h>
    #include <cleave/attest.h>
    static int color(vault) count;
    int main(void) { struct cleave_key_id id;
      return cleave_new_key_id(&id, 1) + cleave_declassify(count); }"""
    assert "exists only in an enclave" in build.refused(source)[0].message


def test_asking_for_evidence_is_a_release(build):
    source = """#include <cleave/attest.h>
    static unsigned char color(vault) data[32], out[CLEAVE_MAX_EVIDENCE];
    int main(void) { if (WHEN)
      cleave_evidence(out, sizeof out, data); }"""
    (enclave,) = report(build.partitioned(source, "-DWHEN=1"))["enclaves"]
    assert [it["line"] for it in enclave["releases"]] == [4]
    assert build.refused(source, "-DWHEN=data[0]")[0].line == 4


def test_a_whole_program_has_evidence_too(build):
    source = """#include <cleave/attest.h>
    static unsigned char data[32], out[CLEAVE_MAX_EVIDENCE];
    int main(void) { return cleave_evidence(out, sizeof out, data) < 0 || out[0] != 'C'; }"""
    succeed(run(build.partitioned(source, "--whole")))


@pytest.mark.parametrize("on_sgx", [False, True])
def test_who_gets_a_sealing_key(for_model, signing_key, tmp_path, on_sgx):
    here = on_model() if on_sgx else {}
    elsewhere = on_model("other-processor") if on_sgx else {"XDG_DATA_HOME": str(tmp_path)}
    first = for_model.partitioned(ATTEST, *release(signing_key, 1), name="first")
    second = for_model.partitioned(ATTEST, *release(signing_key, 2), "-DCONSTANT=2", name="second")
    others = for_model.partitioned(ATTEST, name="development")
    debug = for_model.partitioned(ATTEST, "--debug", name="debug")

    def seal(program, binding):
        return succeed(run(program, "seal", binding, tmp_path / "id", env=here)).stdout

    def unseal(program, env=here):
        return run(program, "unseal", tmp_path / "id", env=env).stdout

    key = seal(first, THIS_PRODUCT)
    assert len(key) == 64
    assert unseal(first) == unseal(second) == key != unseal(first, elsewhere)
    assert unseal(first) != seal(first, THIS_PRODUCT)
    assert seal(first, THIS_BUILD) == unseal(first) != unseal(second)
    assert seal(second, THIS_PRODUCT) == unseal(second)
    assert unseal(first) == ""
    key = seal(others, THIS_PRODUCT)
    assert len({key, unseal(first), unseal(debug)} - {""}) == 3


def test_every_later_version_has_a_key_and_no_earlier_one(build, cleave, signing_key, tmp_path):
    program, versions, keys = build.partitioned(ATTEST), (1, 255, 256, 257, 600, 65535), {}
    for own in (*versions, *versions):
        succeed(cleave("sign", f"--key={signing_key}", f"--security-version={own}", program))
        if own not in keys:
            keys[own] = succeed(run(program, "seal", THIS_PRODUCT, tmp_path / str(own))).stdout
        for version, key in keys.items():
            found = run(program, "unseal", tmp_path / str(version)).stdout
            assert found == (key if version <= own else "")


def test_the_platform_service_keeps_the_key(build, tmp_path):
    program, path, state = build.partitioned(ATTEST), tmp_path / "socket", tmp_path / "state"
    environment = {"CLEAVE_PLATFORM": str(path), "XDG_DATA_HOME": str(tmp_path / "user")}
    missing = run(program, "evidence", tmp_path / "out", env=environment)
    assert "have the platform service start them" in missing.stderr

    with platform_service(path, state, 1):
        shown = evidence(program, env=environment)
    assert not (tmp_path / "user").exists()
    assert (state / "platform-key").stat().st_mode & 0o777 == 0o600
    platform = (state / "platform-key.pub").read_bytes().hex()
    succeed(verify(tmp_path, LAPTOP.replace("this-machine", platform) + policy_for(program), shown))


def test_provisioning(build, cleave, tmp_path):
    owner = succeed(cleave("keygen", "--caller", tmp_path / "owner")).stdout.strip()
    succeed(cleave("keygen", "--caller", tmp_path / "stranger"))
    settings = f"--settings={tmp_path}/settings.toml"
    (tmp_path / "settings.toml").write_text('[enclave.vault]\nallow = ["recvfrom", "sendto"]\n')
    program = build.partitioned(ATTEST, f"-DOWNER={owner}", settings)
    trusting, secret = LAPTOP + policy_for(program), secrets.token_hex(500).encode()

    def provision(policy=trusting, who="owner", text=secret):
        (tmp_path / "policy").write_text(policy)
        (tmp_path / "secret").write_bytes(text)
        pipe = subprocess.PIPE
        with subprocess.Popen([program, "provision"], stdin=pipe, stdout=pipe) as server:
            address = server.stdout.readline().decode().strip()
            options = ("--policy", "policy", "--owner", who, "--connect", address)
            result = cleave("provision", *options, "secret", cwd=tmp_path)
            assert server.stdout.readline() == b"received\n"
            assert memory_holds(server.pid, b"received\n")
            assert not memory_holds(server.pid, text[:40])
            return result, server.communicate(b"\n")[0]

    result, received = provision()
    assert (result.returncode, received) == (0, secret)
    for options, cause in [
        ({"policy": policy_for(program)}, "is a process"),
        ({"who": "stranger"}, "expects this owner"),
        ({"text": secret * 5}, "room"),
    ]:
        result, received = provision(**options)
        assert cause in refusal(result)
        assert received == b""


def test_the_doctor_gives_remedies_and_tests_the_back_end(cleave, tmp_path):
    environment = {"CLEAVE_BACKEND": "process", "CLEAVE_AESM": str(tmp_path / "none")}
    said = succeed(cleave("doctor", "--self-test", env=environment)).stdout
    assert "process: available" in said
    assert "no quoting service; install" in said
    assert said.count("on process: passed") == 4
    broken = cleave(
        "doctor", "--self-test", env=environment | {"CLEAVE_PLATFORM": str(tmp_path / "none")}
    )
    assert broken.returncode == 1
    assert "the self-test of computing failed" in broken.stderr
