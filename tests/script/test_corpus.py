"""Runs each honest script, and each attempt to leak, both plainly and under Cleave.

A leak's file marks the line that must be named with `stops here`. One that only makes the enclave
stop for some secrets, and shows nothing else, says `for one secret`.
"""

import re
import shutil
import sys
from pathlib import Path

import pytest

from support import CLEAVE, ROOT, outcome, run, succeed

HERE = Path(__file__).parent
SECRETS = ("swordfish-7731", "albatross-0042")
INTERPRETERS = {"python": sys.executable, "javascript": "node"}
ENVIRONMENT = {
    "CLEAVE_PYTHON": sys.executable,
    "PYTHONPATH": str(ROOT / "languages/python/package"),
    "PYTHONDONTWRITEBYTECODE": "1",
}
TOOLCHAIN = ROOT / "build/lib/cleave/javascript/toolchain"


def cases(kind):
    """Each takes a build, so the quick run has every third."""
    found = enumerate(sorted(HERE.glob(f"*/{kind}/[a-z]*")))
    marked = [pytest.param(it, marks=[pytest.mark.full] * bool(i % 3)) for i, it in found]
    return pytest.mark.parametrize("case", marked, ids=lambda it: f"{it.parts[-3]}-{it.stem}")


def install(case, folder):
    """Returns the script, and the interpreter that runs it plainly."""
    language = case.parts[-3]
    if case.is_dir():
        shutil.copytree(case, folder, dirs_exist_ok=True)
    else:
        shutil.copy(case, folder)
    if language == "javascript":
        packages = folder / "node_modules"
        packages.mkdir(exist_ok=True)
        (packages / "cleave").symlink_to(TOOLCHAIN / "package")
        for package in (TOOLCHAIN / "node_modules").iterdir():
            (packages / package.name).symlink_to(package)
    script = next(folder.glob("main.*")) if case.is_dir() else folder / case.name
    return script.name, INTERPRETERS[language]


@pytest.mark.parametrize("language", INTERPRETERS)
@pytest.mark.parametrize("kind", ["honest", "leaks"])
def test_there_are_enough(language, kind):
    assert len(list(HERE.glob(f"{language}/{kind}/[a-z]*"))) >= 30


@cases("honest")
def test_honest_script_gives_its_plain_result(case, tmp_path):
    script, interpreter = install(case, tmp_path)
    options = {"cwd": tmp_path, "env": ENVIRONMENT}
    plain = run(interpreter, script, **options)
    assert plain.stdout, plain.stderr
    if "dynamic" in case.name:
        succeed(run(CLEAVE, "analyze", script, **options))
    partitioned = run(CLEAVE, "run", script, **options)
    assert outcome(partitioned) == outcome(plain), partitioned.stderr
    assert "LeakError" not in partitioned.stderr
    assert "Trusted: only in the enclave\n  (none)" not in analysis(script, options)


def analysis(script, options):
    return succeed(run(CLEAVE, "analyze", "--static", script, **options)).stdout


@cases("leaks")
def test_leak_is_stopped_at_its_line(case, tmp_path):
    script, interpreter = install(case, tmp_path)

    def with_secret(secret, *command):
        return run(*command, cwd=tmp_path, env=ENVIRONMENT | {"SECRET": secret})

    first, second = (with_secret(it, interpreter, script, "go") for it in SECRETS)
    assert (outcome(first), first.stderr) != (outcome(second), second.stderr)

    succeed(with_secret(SECRETS[0], CLEAVE, "analyze", script))
    results = [with_secret(it, CLEAVE, "run", script, "go") for it in SECRETS]
    stopped = [it for it in results if "LeakError" in it.stderr]
    is_for_one = "for one secret" in (tmp_path / script).read_text()
    assert len(stopped) == (1 if is_for_one else 2), [it.stderr for it in results]
    for result in stopped:
        file, line = re.findall(r"LeakError: (\S+):(\d+): ", result.stderr)[-1]
        named = (tmp_path / file).read_text().splitlines()[int(line) - 1]
        assert named.endswith("stops here"), result.stderr
        assert result.returncode != 0
        assert all(other.stdout.startswith(result.stdout) for other in results)
    for result in results:
        assert not any(it[:8] in result.stdout + result.stderr for it in SECRETS)
