"""A real quote, Intel's collateral for it, and a mock of the service that collateral comes from."""

import json
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest
from sgx_support import THEN, refusal, samples, verify

from support import succeed

STATE = 'states = ["ConfigurationAndSWHardeningNeeded"]\n'
ADVISORIES = 'advisories = ["INTEL-SA-00289", "INTEL-SA-00615"]\n'


@pytest.fixture
def real():
    return samples() / "sgx_quote"


@pytest.fixture
def policy(real):
    measurement = real.read_bytes()[112:144].hex()
    return f'measurement = ["{measurement}"]\nallow_development = true\n{STATE}{ADVISORIES}'


@pytest.fixture
def check(tmp_path, real):
    def check(policy, evidence=real, at=THEN, collateral=None):
        collateral = collateral or samples() / "sgx_quote_collateral.json"
        return verify(tmp_path, policy, "--collateral", collateral, "--at", at, evidence)

    return check


def test_the_real_quote_verifies(check, policy, real):
    verdict = tomllib.loads(succeed(check(policy)).stdout)
    assert verdict["backend"] == "sgx"
    assert verdict["signer"] == real.read_bytes()[176:208].hex()
    assert bytes.fromhex(verdict["data"]).startswith(b"Hello, world!")
    assert check("\ufeff" + policy.replace("\n", "\r\n")).returncode == 0


@pytest.mark.parametrize("at", ["2026-01-01T00:00:00Z", "2024-01-01T00:00:00Z"])
def test_collateral_is_good_only_for_a_time(check, policy, at):
    assert "has expired, or is not valid yet" in refusal(check(policy, at=at))


def test_each_unmet_rule_has_its_own_refusal(check, policy, tmp_path, real):
    other = "00" * 32
    for changed, cause in [
        (policy.replace(STATE, ""), "state is ConfigurationAndSWHardeningNeeded"),
        (policy.replace(', "INTEL-SA-00615"', ""), "affected by INTEL-SA-00615"),
        (policy.replace(policy.split('"')[1], other), "its measurement is"),
        (policy.replace("true", "false"), "development build"),
        (policy + f'signer = "{other}"', "its signer is"),
        (policy + "product = 9", "it is product 0"),
        (policy + "minimum_version = 1", "below `minimum_version`"),
    ]:
        assert cause in refusal(check(changed))
    assert "needs Intel's collateral" in refusal(verify(tmp_path, policy, real))


@pytest.mark.parametrize("offset", [8, 48, 96, 120, 400, 440, 510, 600, 960])
def test_a_flipped_bit_is_refused(check, policy, real, tmp_path, offset):
    changed = bytearray(real.read_bytes())
    changed[offset] ^= 1
    (tmp_path / "quote").write_bytes(changed)
    assert "not authentic" in refusal(check(policy, tmp_path / "quote"))


def test_what_is_no_sgx_evidence_is_refused(check, policy):
    for path in (samples() / "tdx_quote", "/dev/null"):
        assert "this is not evidence" in refusal(check(policy, path))
    assert "limit of 1 MiB" in refusal(check(policy, "/dev/zero"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no enclave"),
        (f'signer = "{"00" * 32}"', "names no enclave"),
        ('measurement = ["12"]', "64 hexadecimal digits"),
        ("measurement = []\nallow_debugging = true", "unknown field `allow_debugging`"),
        ('measurement = []\nstates = ["Revoked"]', "is not a state"),
        ('measurement = []\nprocess_platforms = ["any"]', '"any" is neither'),
    ],
)
def test_a_faulty_policy_trusts_nothing(check, text, cause):
    assert cause in refusal(check(text))


@pytest.fixture
def service():
    """Yields the URL of a PCCS, and its answers by resource, which a test may change."""
    have = json.loads((samples() / "sgx_quote_collateral.json").read_text())

    def signed(field, name):
        return f'{{"{field}":{have[name]},"signature":"{have[name + "_signature"]}"}}'.encode()

    answers = {
        "pckcrl?ca=processor&encoding=der": (
            bytes.fromhex(have["pck_crl"]),
            {"SGX-PCK-CRL-Issuer-Chain": have["pck_crl_issuer_chain"]},
        ),
        f"tcb?fmspc={json.loads(have['tcb_info'])['fmspc'].upper()}": (
            signed("tcbInfo", "tcb_info"),
            {"TCB-Info-Issuer-Chain": have["tcb_info_issuer_chain"]},
        ),
        "qe/identity": (
            signed("enclaveIdentity", "qe_identity"),
            {"SGX-Enclave-Identity-Issuer-Chain": have["qe_identity_issuer_chain"]},
        ),
        "rootcacrl": (have["root_ca_crl"].encode(), {}),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            resource = self.path.removeprefix("/sgx/certification/v4/")
            body, headers = answers.get(resource, (b"", {}))
            self.send_response(200 if body else 404)
            for name, value in headers.items():
                self.send_header(name, quote(value))
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", answers
        server.shutdown()


def test_only_collateral_that_verifies_is_kept(cleave, service, check, policy, real, tmp_path):
    (url, answers), output = service, tmp_path / "collateral.json"

    def fetch():
        options = ("--from", url, "--at", THEN, "-o", output)
        return cleave("collateral", "fetch", real, *options, env={"NO_PROXY": "127.0.0.1"})

    succeed(fetch())
    body, headers = answers["qe/identity"]
    answers["qe/identity"] = body.replace(b"UpToDate", b"OutOfDate"), headers
    assert "does not verify the quote" in refusal(fetch())
    del answers["qe/identity"]
    assert "404" in refusal(fetch())
    succeed(check(policy, collateral=output))
