"""Measurements and signatures, beside independent implementations."""

import hashlib
import re
import shutil
import subprocess

import pytest
from sgx_support import ATTEST, identities, refusal, release

from support import ROOT, on_model, run, succeed

SMALL = """#include <cleave.h>
static int color(vault) count = 7;
int main(void) { return cleave_declassify(++count); }
"""


@pytest.fixture
def exported(build, cleave, signing_key, tmp_path):
    (tmp_path / "small.toml").write_text('[enclave.vault]\nheap = "1 MiB"\nstack = "128 KiB"\n')
    program = build.partitioned(
        SMALL, f"--settings={tmp_path}/small.toml", *release(signing_key, 3)
    )
    succeed(cleave("measure", "--export", tmp_path, program))
    (identity,) = identities(program)
    forms = {"vault": identity["measurement"], "vault.sgx1": identity["sgx1_measurement"]}
    return identity, {tmp_path / stem: measurement for stem, measurement in forms.items()}


def test_the_export_hashes_to_the_measurement_and_openssl_signs_alike(exported, signing_key):
    for stem, measurement in exported[1].items():
        stream, signed = (
            stem.with_name(f"{stem.name}.{it}").read_bytes() for it in ("sgxs", "sigstruct")
        )
        assert hashlib.sha256(stream).hexdigest() == measurement == signed[960:992].hex()
        command = ["openssl", "dgst", "-sha256", "-sign", signing_key]
        theirs = subprocess.check_output(command, input=signed[:128] + signed[900:1028])
        assert theirs[::-1] == signed[516:900]
        assert hashlib.sha256(signed[128:512]).hexdigest() == exported[0]["signer"]


@pytest.mark.full
def test_sgxs_tools_makes_the_same_signature_structure(exported, signing_key, tmp_path):
    tools = ROOT / "build/sgxs-tools"
    if not (tools / "bin/sgxs-sign").exists():
        succeed(run(ROOT / "scripts/install-packages", "libssl-dev", "protobuf-compiler"))
        install = "cargo install --debug --locked sgxs-tools@0.10.0 --bin sgxs-sign --root"
        succeed(run(*install.split(), tools, seconds=1800))
    for stem, measurement in exported[1].items():
        ours = stem.with_name(f"{stem.name}.sigstruct").read_bytes()

        def masked(start, mask, size, ours=ours):
            value, mask = (int.from_bytes(ours[at : at + size], "little") for at in (start, mask))
            return f"{value:#x}/{~mask % (1 << 8 * size):#x}"

        options = ["-m", masked(900, 904, 4), "-a", masked(928, 944, 8), "-x", masked(936, 952, 8)]
        options += ["--date", ours[20:24][::-1].hex(), "-p", str(exported[0]["product"]), "-v", "3"]
        sign = (tools / "bin/sgxs-sign", "--key", signing_key, *options)
        assert measurement in succeed(run(*sign, f"{stem}.sgxs", tmp_path / "theirs")).stdout
        assert (tmp_path / "theirs").read_bytes() == ours


def test_only_the_source_decides_the_measurement(cleave, tmp_path):
    def built(folder, *flags):
        (tmp_path / folder).mkdir()
        shutil.copy(ATTEST, tmp_path / folder)
        succeed(cleave("cc", "-O2", *flags, "attest.c", cwd=tmp_path / folder))
        (identity,) = identities(tmp_path / folder / "a.out")
        return {identity["measurement"], identity["sgx1_measurement"]}

    first = built("one")
    assert first == built("another place")
    assert not first & built("changed", "-DCONSTANT=2")


def test_signing_in_two_steps_equals_signing_in_one(for_model, cleave, signing_key, tmp_path):
    program, folder = for_model.partitioned(SMALL), tmp_path / "to sign"
    at_once = shutil.copy(program, tmp_path / "at-once")
    assert identities(program)[0]["security_version"] == 0
    sign = ("sign", "--security-version", "2")
    succeed(cleave(*sign, "--key", signing_key, at_once))
    succeed(cleave(*sign, "--prepare", folder, program))
    for message in folder.glob("*.message"):
        signature = message.with_suffix(".signature")
        succeed(run("openssl", "dgst", "-sha256", "-sign", signing_key, "-out", signature, message))
    succeed(run("openssl", "pkey", "-in", signing_key, "-pubout", "-out", tmp_path / "public"))
    finish = ("--signatures", folder, "--public-key", tmp_path / "public", program)
    assert "signature" in refusal(cleave("sign", "--security-version", "3", *finish))
    succeed(cleave(*sign, *finish))
    assert program.read_bytes() == at_once.read_bytes()
    assert run(program, env=on_model()).returncode == 8


def test_a_release_needs_a_key_and_a_version(build, signing_key):
    for flags in (
        ["--release"],
        ["--release", f"--key={signing_key}"],
        [*release(signing_key, 1), "--debug"],
    ):
        assert "--release needs" in refusal(build.attempt(SMALL, *flags)[0])


def test_a_key_is_private_and_never_replaced(cleave, signing_key):
    before = signing_key.read_bytes()
    assert "exists" in refusal(cleave("keygen", "--caller", signing_key))
    assert (signing_key.read_bytes(), signing_key.stat().st_mode & 0o777) == (before, 0o600)


def test_the_drivers_interface_is_that_of_the_kernels_header(build, tmp_path):
    structs = {
        ("Run", "sgx_enclave_run"): "tcs function vector:exception_vector address:exception_addr "
        "error_code:exception_error_code handler:user_handler handler_data:user_data reserved",
        ("AddPages", "sgx_enclave_add_pages"): "source:src offset length info:secinfo flags count",
    }
    pairs = [
        (it, f"SGX_IOC_ENCLAVE_{it}") for it in ("CREATE", "ADD_PAGES", "INIT", "REMOVE_PAGES")
    ]
    pairs.append(("MEASURE", "SGX_PAGE_MEASURE"))
    for (ours, theirs), fields in structs.items():
        pairs.append((f"size_of::<{ours}>()", f"sizeof(struct {theirs})"))
        for names in (field.split(":") for field in fields.split()):
            pairs.append(
                (
                    f"core::mem::offset_of!({ours}, {names[0]})",
                    f"offsetof(struct {theirs}, {names[-1]})",
                )
            )
    prints = "".join(f'printf("%zu\\n", (size_t){theirs});' for _, theirs in pairs)
    includes = "#include <asm/sgx.h>\n#include <stddef.h>\n#include <stdio.h>\n"
    in_c = build.plain(f"{includes}int main(void) {{{prints}}}")
    prints = "".join(f'println!("{{}}", {ours});' for ours, _ in pairs)
    source = (ROOT / "host/loader/src/sgx.rs").read_text()
    succeed(run("rustc", "-", "-o", tmp_path / "in-rust", stdin=f"{source}fn main() {{{prints}}}"))
    numbers = run(in_c).stdout
    assert len(re.findall(r"\d+", numbers)) == len(pairs)
    assert run(tmp_path / "in-rust").stdout == numbers
