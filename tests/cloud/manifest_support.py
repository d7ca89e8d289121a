"""Reading a manifest as `cleave deploy --kubernetes --print` does, which builds nothing."""

import json
from pathlib import Path
from typing import Any

from support import CLEAVE, Result, run, succeed


def deploy(
    folder: Path, manifest: str | bytes, *options: str, env: dict[str, str] | None = None
) -> Result:
    (folder / "a.c").touch()
    contents = manifest.encode() if isinstance(manifest, str) else manifest
    (folder / "app.toml").write_bytes(contents)
    return run(CLEAVE, "deploy", "app.toml", "--kubernetes", *options, cwd=folder, env=env)


def objects(folder: Path, manifest: str | bytes, *options: str) -> dict[str, Any]:
    """By `Kind/name`."""
    items = json.loads(succeed(deploy(folder, manifest, "--print", *options)).stdout)["items"]
    return {f"{it['kind']}/{it['metadata']['name']}": it for it in items}


def refusal(folder: Path, manifest: str | bytes, *options: str) -> str:
    result = deploy(folder, manifest, "--print", *options)
    assert result.returncode in (1, 2), result.stderr
    assert not result.stdout
    return result.stderr
