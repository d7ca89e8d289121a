"""The SGX code inside an enclave, on a model of the processor whose host may lie."""

import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from sgx_support import ATTEST, CHALLENGE, identities

from support import MODEL, Builder, aesm_answer, on_model, run, succeed

LINKED = """#include <cleave.h>
#include <stdio.h>
static int color(blue) half = 21, *volatile nowhere;
static int color(red) whole;
static int deep(int color(blue) depth) {
  volatile char frame[512] = {depth};
  return depth < 0 ? 0 : deep(depth + 1) + frame[0];
}
int main(int count, char **words) {
  if (count == 2) half = *nowhere;
  if (count == 3) half = deep(half);
  whole = 2 * cleave_declassify(half);
  printf("%d\\n", cleave_declassify(whole));
}
"""


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    return Builder(tmp_path_factory.mktemp("linked"), MODEL).partitioned(LINKED)


@pytest.mark.parametrize("words", [[], ["sgx1"], ["interrupts"], ["sgx1", "interrupts"]])
def test_it_runs(linked, words):
    assert succeed(run(linked, env=on_model(*words))).stdout == "42\n"


@pytest.mark.parametrize("lie", ["channel-inside", "false-exception", "other-peer"])
def test_a_lying_host_stops_the_enclave(linked, lie):
    result = run(linked, env=on_model(lie, "interrupts"))
    assert result.returncode < 0
    assert result.stdout == ""
    assert 'cleave: enclave "' in result.stderr


@pytest.mark.parametrize("words", [[], ["sgx1"]])
@pytest.mark.parametrize("arguments", [["null"], ["stack", "overflow"]])
def test_a_fault_is_explained_as_on_the_process_back_end(linked, words, arguments):
    usual = run(linked, *arguments, env={"CLEAVE_BACKEND": "process"})
    assert arguments[0] in usual.stderr
    assert run(linked, *arguments, env=on_model(*words)).stderr == usual.stderr


def test_users_cannot_select_the_model(build):
    result = run(build.partitioned(LINKED), env=on_model("sgx1"))
    assert "failed to open /dev/sgx_enclave" in result.stderr


def quoting_service(listener):
    """Answers as AESM does, until it has been asked for a quote. Its quote is the request."""
    quoted = []
    while not quoted:
        with listener.accept()[0] as client, client.makefile("rb") as stream:
            request = stream.read(struct.unpack("<I", stream.read(4))[0])
            client.sendall(aesm_answer(request, lambda it: quoted.append(it) or it))


def test_the_report_goes_to_the_quoting_service(for_model, tmp_path):
    program, path = for_model.partitioned(ATTEST), tmp_path / "aesm"
    environment = on_model() | {"CLEAVE_AESM": str(path)}
    missing = run(program, "evidence", tmp_path / "quote", env=environment)
    assert missing.returncode == 1
    assert "no quote from SGX's quoting service" in missing.stderr
    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor(1) as pool:
        listener.bind(str(path))
        listener.listen()
        listener.settimeout(30)
        pool.submit(quoting_service, listener)
        succeed(run(program, "evidence", tmp_path / "quote", env=environment))
    quote = (tmp_path / "quote").read_bytes()
    report = quote.index(bytes.fromhex(identities(program)[0]["measurement"])) - 64
    assert quote[report + 320 :].startswith(CHALLENGE)
