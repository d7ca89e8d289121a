"""Small programs that say in comments what must become of them, in any language that has `//`.

conformance/README.md lists the directives. `build` is a `support.Builder`, or has its methods.
"""

import json
import re
import shlex
import signal
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import (
    Builder,
    Diagnostic,
    Result,
    diagnostics,
    memory_holds,
    on_model,
    outcome,
    paused,
    report,
    run,
    succeed,
)

DIRECTIVES = {
    "flags",
    "args",
    "stdin",
    "max-waits",
    "hidden",
    "not-entry",
    "expect",
    "signal",
    "says",
}
MANGLED_NAME = r"\b_[ZR][A-Z0-9a-z]\w+"


@dataclass(frozen=True)
class Case:
    path: Path

    def directives(self) -> dict[str, str]:
        return dict(re.findall(r"^// ([a-z-]+): (.*)$", self.path.read_text(), re.MULTILINE))

    def words(self, directive: str) -> list[str]:
        return shlex.split(self.directives().get(directive, ""))

    def text(self, directive: str) -> str:
        return self.directives().get(directive, "").replace("\\n", "\n")

    def marked(self, marker: str) -> set[int]:
        lines = self.path.read_text().splitlines()
        return {number for number, line in enumerate(lines, 1) if line.endswith(f"// {marker}")}

    def named(self, said: list[Diagnostic], *severities: str) -> set[int]:
        own = [item for item in said if Path(item.file).name == self.path.name]
        return {item.line for item in own if item.severity in severities}

    def run(self, program: Path, **env: str) -> Result:
        return run(program, *self.words("args"), stdin=self.text("stdin"), env=env)


def each_case(
    folder: Path, pattern: str, quick: Collection[str] | None = None
) -> pytest.MarkDecorator:
    """Gives a test each `case`. If `quick` names some, the others are only for the long run."""
    paths = sorted(folder.glob(pattern))
    assert set(quick or ()) <= {path.stem for path in paths}
    return pytest.mark.parametrize(
        "case",
        [
            pytest.param(
                Case(path),
                id=path.stem,
                marks=() if quick is None or path.stem in quick else pytest.mark.full,
            )
            for path in paths
        ],
    )


def holds_when_paused(case: Case, program: Path) -> bool:
    with paused(program, *case.words("args")) as process:
        return memory_holds(process.pid, bytes.fromhex(case.text("hidden")))


def expected_outcome(case: Case, plain: Path) -> tuple[int, str]:
    """The plain build's, once checked against what the case itself says of it."""
    status, output = outcome(case.run(plain))
    if "signal" in case.directives():
        assert status == -signal.Signals[case.text("signal")]
    if "expect" in case.directives():
        assert case.text("expect") in output
    return status, output


def check_accepted(case: Case, build: Builder, *flags: str) -> None:
    assert set(case.directives()) <= DIRECTIVES
    plain = build.plain(case.path)
    expected = expected_outcome(case, plain)

    built, program = build.attempt(case.path, *flags, *case.words("flags"))
    warned = case.named(diagnostics(succeed(built).stderr), "warning")
    assert case.marked("warning") <= warned, built.stderr
    assert not case.marked("no warning") & warned, built.stderr

    stats = build.folder / "stats.json"
    result = case.run(program, CLEAVE_STATS=str(stats))
    assert outcome(result) == expected, result.stderr

    if limit := case.text("max-waits"):
        assert 1 <= json.loads(stats.read_text())["waits"] <= int(limit)
    if case.text("hidden"):
        assert holds_when_paused(case, plain)
        assert not holds_when_paused(case, program)
    if function := case.text("not-entry"):
        enclaves = report(program)["enclaves"]
        entries = [entry["function"] for enclave in enclaves for entry in enclave["entries"]]
        assert entries
        assert function not in entries


def check_on_model(case: Case, for_model: Builder, model: str) -> None:
    flags = ["-O2", *case.words("flags")]
    program = for_model.partitioned(case.path, *flags)
    if "sgx1" in model:
        # It commits all of each, and has a fixed number of stacks.
        limits = 'heap = "128 MiB"\nstack = "512 KiB"\nsgx1_stacks = 80'
        tables = [f"[enclave.{it['color']}]\n{limits}\n" for it in report(program)["enclaves"]]
        settings = for_model.folder / "cleave.toml"
        settings.write_text("".join(tables))
        program = for_model.partitioned(case.path, *flags, f"--settings={settings}")
    result = case.run(program, **on_model(model))
    assert outcome(result) == expected_outcome(case, for_model.plain(case.path)), result.stderr


def check_refused(case: Case, build: Builder, *flags: str) -> list[Diagnostic]:
    assert set(case.directives()) <= DIRECTIVES
    assert case.marked("error")
    build.plain(case.path)  # so the refusal is not for a mistake in the program

    said = build.refused(case.path, *flags, *case.words("flags"))
    assert case.marked("error") <= case.named(said, "error", "note"), said

    errors = [item for item in said if item.severity == "error"]
    assert errors
    assert case.named(errors, "error") <= case.marked("error") | case.marked("may be named"), said
    assert max(Counter(errors).values()) == 1, said
    assert any(case.text("says") in item.message for item in errors), said
    assert not any(re.search(MANGLED_NAME, item.message) for item in said), said
    return said
