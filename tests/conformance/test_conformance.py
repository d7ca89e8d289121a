"""Runs the C cases in run/ and reject/. README.md lists the directives that they may hold."""

import json
import re
import shlex
import signal
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import diagnostics, memory_holds, on_model, outcome, paused, report, run, succeed

DIRECTIVES = {"flags", "args", "stdin", "max-waits", "hidden", "not-entry", "expect", "signal"}


@dataclass(frozen=True)
class Case:
    path: Path

    def directives(self):
        return dict(re.findall(r"^// ([a-z-]+): (.*)$", self.path.read_text(), re.MULTILINE))

    def words(self, directive):
        return shlex.split(self.directives().get(directive, ""))

    def text(self, directive):
        return self.directives().get(directive, "").replace("\\n", "\n")

    def marked(self, marker):
        lines = self.path.read_text().splitlines()
        return {number for number, line in enumerate(lines, 1) if line.endswith(f"// {marker}")}

    def named(self, said, *severities):
        own = [item for item in said if Path(item.file).name == self.path.name]
        return {item.line for item in own if item.severity in severities}

    def run(self, program, **env):
        return run(program, *self.words("args"), stdin=self.text("stdin"), env=env)


def cases(folder):
    paths = sorted((Path(__file__).parent / folder).glob("*.c"))
    return pytest.mark.parametrize(
        "case", [Case(path) for path in paths], ids=lambda case: case.path.stem
    )


levels = pytest.mark.parametrize("level", ["-O0", "-O2"])


def holds_when_paused(case, program):
    with paused(program, *case.words("args")) as process:
        return memory_holds(process.pid, bytes.fromhex(case.text("hidden")))


def expected_outcome(case, plain):
    """The plain build's, once checked against what the case itself says of it."""
    status, output = outcome(case.run(plain))
    if "signal" in case.directives():
        assert status == -signal.Signals[case.text("signal")]
    if "expect" in case.directives():
        assert case.text("expect") in output
    return status, output


@levels
@cases("run")
def test_accepted(case, level, build, tmp_path):
    assert set(case.directives()) <= DIRECTIVES
    plain = build.plain(case.path)
    expected = expected_outcome(case, plain)

    built, program = build.attempt(case.path, level, *case.words("flags"))
    warned = case.named(diagnostics(succeed(built).stderr), "warning")
    assert case.marked("warning") <= warned, built.stderr
    assert not case.marked("no warning") & warned, built.stderr

    stats = tmp_path / "stats.json"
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


@pytest.mark.parametrize(
    "model",
    [
        "interrupts",
        pytest.param("", marks=pytest.mark.full),
        pytest.param("sgx1,interrupts", marks=pytest.mark.full),
    ],
)
@cases("run")
def test_on_the_model_of_sgx(case, model, for_model, tmp_path):
    flags = ["-O2", *case.words("flags")]
    program = for_model.partitioned(case.path, *flags)
    if "sgx1" in model:
        # It commits all of each, and has a fixed number of stacks.
        limits = 'heap = "128 MiB"\nstack = "512 KiB"\nsgx1_stacks = 80'
        tables = [f"[enclave.{it['color']}]\n{limits}\n" for it in report(program)["enclaves"]]
        (tmp_path / "cleave.toml").write_text("".join(tables))
        program = for_model.partitioned(case.path, *flags, f"--settings={tmp_path}/cleave.toml")
    result = case.run(program, **on_model(model))
    assert outcome(result) == expected_outcome(case, for_model.plain(case.path)), result.stderr


@pytest.mark.full
@cases("run")
def test_with_several_executors(case, build, tmp_path):
    expected = expected_outcome(case, build.plain(case.path))
    flags = ("-O2", *case.words("flags"))
    colors = [it["color"] for it in report(build.partitioned(case.path, *flags))["enclaves"]]
    settings = tmp_path / "cleave.toml"
    settings.write_text("".join(f"[enclave.{color}]\nexecutors = 2\n" for color in colors))
    result = case.run(build.partitioned(case.path, *flags, f"--settings={settings}"))
    assert outcome(result) == expected, result.stderr


@pytest.mark.full
@cases("run")
def test_as_a_debug_build(case, build):
    result = case.run(build.partitioned(case.path, "-O2", "--debug", *case.words("flags")))
    assert outcome(result) == expected_outcome(case, build.plain(case.path)), result.stderr


@levels
@cases("reject")
def test_refused(case, level, build):
    assert set(case.directives()) <= DIRECTIVES
    assert case.marked("error")
    build.plain(case.path)  # so the refusal is not for a mistake in the C

    said = build.refused(case.path, level, *case.words("flags"))
    assert case.marked("error") <= case.named(said, "error", "note"), said

    errors = [item for item in said if item.severity == "error"]
    assert errors
    assert case.named(errors, "error") <= case.marked("error") | case.marked("may be named"), said
    assert max(Counter(errors).values()) == 1, said


@pytest.mark.full
@cases("run")
def test_hardened_against_lvi(case, build):
    flags = ("-O2", "--lvi", *case.words("flags"))
    if case.path.stem == "wide_arithmetic":
        # It needs the compiler's prebuilt routines, which have no fences.
        assert "is not hardened against LVI" in build.attempt(case.path, *flags)[0].stderr
        return
    result = case.run(build.partitioned(case.path, *flags))
    assert outcome(result) == expected_outcome(case, build.plain(case.path)), result.stderr
