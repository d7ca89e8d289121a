import json
from functools import cache
from pathlib import Path
from typing import Any

from support import CLEAVE, ROOT, Result, Word, run, succeed

ATTEST = Path(__file__).with_name("attest.c")
LAPTOP = 'allow_development = true\nprocess_platforms = ["this-machine"]\n'
CHALLENGE = b"challenge".ljust(32, b"\0")
# The collateral that comes with dcap-qvl was current then.
THEN = "2025-07-01T00:00:00Z"


@cache
def samples() -> Path:
    """The folder of a real quote and its collateral, in the source of the crate dcap-qvl."""
    command = (
        "cargo metadata --locked --format-version 1 --filter-platform x86_64-unknown-linux-gnu"
    )
    packages = json.loads(succeed(run(*command.split(), cwd=ROOT)).stdout)["packages"]
    (manifest,) = (it["manifest_path"] for it in packages if it["name"] == "dcap-qvl")
    return Path(manifest).with_name("sample")


def identities(program: Path) -> Any:
    return json.loads(succeed(run(CLEAVE, "measure", "--json", program)).stdout)


def policy_for(program: Path) -> str:
    return succeed(run(CLEAVE, "measure", program)).stdout


def release(key: Path, version: int) -> tuple[str, ...]:
    return "--release", f"--key={key}", f"--security-version={version}"


def verify(folder: Path, policy: str, *arguments: Word) -> Result:
    (folder / "policy.toml").write_bytes(policy.encode())
    return run(CLEAVE, "verify", "--policy", folder / "policy.toml", *arguments)


def refusal(result: Result) -> str:
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    return result.stderr
