"""Python and JavaScript: code inside beside the same interpreter outside, calls, and the tools."""

import json
import os
import shutil
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from sampling import (
    CLEAVE,
    ROOT,
    BenchmarkError,
    Pair,
    Row,
    Session,
    Target,
    Worker,
    compare,
    interleave,
    nanoseconds_of,
    started,
    times,
)

sys.path.append(str(ROOT / "examples"))

from script_examples import write_graph, write_samples

TOOLCHAINS = ROOT / "build/lib/cleave"
# Neither interpreter is slowed by what this machine has installed: packages, or authorities.
ENVIRONMENT = ROOT / "build/benches/python"
USERS_PYTHON = str(ENVIRONMENT / "bin/python3")
VARIABLES = {
    "CLEAVE_PYTHON": USERS_PYTHON,
    "PYTHONPATH": str(ROOT / "languages/python/package"),
    "NODE_EXTRA_CA_CERTS": "",
}


@dataclass(frozen=True)
class Language:
    name: str
    extension: str
    interpreter: str
    kernels: tuple[str, ...]
    pagerank: str
    # Makes its data large enough for a plain run to take about a second.
    scale: int


KERNELS = ("regression", "pagerank", "recursion", "words")
PYTHON = Language("python", "py", USERS_PYTHON, (*KERNELS, "hashing"), "pagerank.py", 1)
JAVASCRIPT = Language("javascript", "js", "node", KERNELS, "pagerank.mjs", 20)


def output(*command: str | Path, cwd: Path) -> str:
    environment = os.environ | VARIABLES
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise BenchmarkError(f"{command} failed: {done.stderr}")
    return done.stdout


@cache
def project(language: Language, session: Session) -> Path:
    """A folder with the worker and the examples, and data that the examples' tests do not use."""
    venv.create(ENVIRONMENT, symlinks=True)
    folder = session.folder / language.name
    ignored = shutil.ignore_patterns("*.cleave", "node_modules")
    shutil.copytree(ROOT / "examples" / language.name, folder, ignore=ignored)
    for name in ("kernels", "worker"):
        shutil.copy(ROOT / f"benches/scripted/{name}.{language.extension}", folder)
    shutil.copytree(ROOT / "languages/javascript/package", folder / "node_modules/cleave")
    write_samples(folder / "samples.csv", 3000 * language.scale, seed=2)
    write_graph(folder / "links.txt", 20_000 * language.scale, seed=2)
    write_graph(folder / "few.txt", 2, seed=2)
    for script in (
        f"worker.{language.extension}",
        f"regression.{language.extension}",
        language.pagerank,
    ):
        output("cleave", "build", script, cwd=folder)
    return folder


@contextmanager
def worker(language: Language, session: Session, *command: str | Path) -> Iterator[Worker]:
    program, *arguments = map(str, [*command, f"worker.{language.extension}"])
    with started(Path(program), VARIABLES, project(language, session), arguments) as running:
        yield running
        if program == "cleave":
            # This fails if it had no enclave, which would make any target easy.
            running.family()


def on_quickjs(folder: Path, case: str, count: int) -> tuple[float, int]:
    """The plain interpreter reads no input, so each sample is a program of its own."""
    program = folder / "sample.js"
    program.write_text(
        "const module = {}, require = () => ({ secret: (it) => it, declassify: (it) => it });"
        f"(() => {{{(folder / 'kernels.js').read_text()}}})();"
        f"module.exports.{case}({count // 4 + 1}); const start = performance.now();"
        f"const checksum = module.exports.{case}({count});"
        f"console.log((performance.now() - start) * 1e6 / {count}, checksum);"
    )
    nanoseconds, checksum = output(TOOLCHAINS / "javascript/quickjs", program, cwd=folder).split()
    return float(nanoseconds), int(checksum)


def beside_quickjs(case: str, session: Session) -> list[Pair]:
    folder = project(JAVASCRIPT, session)
    count = max(1, int(20e6 / on_quickjs(folder, case, 50)[0]))
    with worker(JAVASCRIPT, session, "cleave", "run") as inside:
        if inside.sample(case, count)[1] != on_quickjs(folder, case, count)[1]:
            raise BenchmarkError(f"the two programs disagree on the result of '{case}'")
        return interleave(
            session.pairs,
            lambda: inside.sample(case, count, count // 4 + 1)[0],
            lambda: on_quickjs(folder, case, count)[0],
        )


def beside(
    language: Language, interpreter: str | Path, ours: str, theirs: str, session: Session
) -> list[Pair]:
    with (
        worker(language, session, "cleave", "run") as inside,
        worker(language, session, interpreter) as outside,
    ):
        return compare(session.pairs, (inside, ours), (outside, theirs), same_work=ours == theirs)


def call(language: Language, session: Session) -> list[Pair]:
    with (
        worker(language, session, "cleave", "run") as script,
        started(session.build(CLEAVE, "calls")) as c,
    ):
        return compare(session.pairs, (script, "calls"), (c, "reply"), same_work=False)


def timed(folder: Path, *command: str | Path) -> Callable[[], float]:
    def sample() -> float:
        # The last run's enclave ends after its host, and must not slow this one.
        time.sleep(0.02)
        return nanoseconds_of(partial(output, *command, cwd=folder))

    return sample


def start_up(language: Language, session: Session) -> list[Pair]:
    folder, run = project(language, session), (language.pagerank, "few.txt")
    ours, theirs = timed(folder, "cleave", "run", *run), timed(folder, language.interpreter, *run)
    return interleave(session.pairs // 2 + 2, ours, theirs)


def analysis(language: Language, script: str, data: str, session: Session) -> list[Pair]:
    """The whole command: the traced run, and both readings of the source."""
    folder = project(language, session)
    ours = timed(folder, "cleave", "analyze", script, data)
    return interleave(
        session.pairs // 8 + 4, ours, timed(folder, language.interpreter, script, data)
    )


def rebuild(language: Language, session: Session) -> list[Pair]:
    script = project(language, session) / f"regression.{language.extension}"

    def sample() -> Pair:
        script.write_text(script.read_text().replace("RATE = 0.1", "RATE = 0.10"))
        return timed(script.parent, "cleave", "build", script)(), 0

    return [sample() for _ in range(session.pairs // 8 + 4)]


def size(language: Language, session: Session) -> list[Pair]:
    text = output("cleave", "report", "--json", "regression.cleave", cwd=project(language, session))
    return [(json.loads(text)["enclaves"][0]["code_bytes"], 0)]


def under(text: str, nanoseconds: float) -> Target:
    return Target(f"under {text}", lambda _: nanoseconds)


def rows_of(language: Language) -> Iterator[Row]:
    def row(
        name: str,
        title: str,
        baseline: str | None,
        target: Target | None,
        measure: Callable[[Session], list[Pair]],
        unit: str = "ns",
    ) -> Row:
        return Row(f"{language.name}-{name}", title, baseline, target, measure, unit)

    own = TOOLCHAINS / "python/bin/python3"
    users = Path(language.interpreter).name
    for case in language.kernels:
        same = (
            partial(beside, PYTHON, own, case, case)
            if language is PYTHON
            else partial(beside_quickjs, case)
        )
        yield row(f"compute-{case}", "A round inside", "the same interpreter", times(1.15), same)
    for case in language.kernels:
        yield row(
            f"usual-{case}",
            "The same",
            users,
            None,
            partial(beside, language, language.interpreter, case, case),
        )
    near = Target("at most 3 µs more", lambda baseline: baseline + 3000)
    yield row("call", "A call that declassifies a sum", "one in C", near, partial(call, language))
    if language is PYTHON:
        twice = partial(beside, PYTHON, own, "histogram", "histogram")
        yield row("mixed", "A loop with a public result too", "the same interpreter", None, twice)
        yield row(
            "token",
            "A call that signs a token",
            "the same interpreter",
            None,
            partial(beside, PYTHON, own, "tokens", "tokens"),
        )
    yield row(
        "bulk",
        "A call with 8 MiB of numbers",
        "a copy",
        None,
        partial(beside, language, language.interpreter, "bulk", "copies"),
    )
    yield row(
        "start",
        "`cleave run` on little data",
        users,
        under("100 ms", 100e6),
        partial(start_up, language),
    )
    for script, data in (
        (f"regression.{language.extension}", "samples.csv"),
        (language.pagerank, "links.txt"),
    ):
        name = f"analysis-{Path(script).stem}"
        yield row(
            name, "`cleave analyze`", users, times(1.3), partial(analysis, language, script, data)
        )
    short = partial(analysis, language, language.pagerank, "few.txt")
    yield row("analysis-short", "`cleave analyze` on little data", users, None, short)
    yield row(
        "rebuild",
        "`cleave build` after an edit",
        None,
        under("2 s", 2e9),
        partial(rebuild, language),
    )
    yield row("size", "The image of the regression", None, None, partial(size, language), "B")


ROWS = [*rows_of(PYTHON), *rows_of(JAVASCRIPT)]
