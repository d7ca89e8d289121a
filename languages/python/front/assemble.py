"""Writes the folder that the host runs, and has bundler.py make the enclave's bundle."""

import ast
import pickle
import py_compile
import shutil
import subprocess
import warnings
from dataclasses import dataclass
from pathlib import Path

from . import standard
from .libraries import INTERPRETER, Libraries, scan

RUNTIME = Path(__file__).parent.parent / "runtime"
PACKAGE = "_cleave"
ON_BOTH_SIDES = [
    "__init__",
    "copies",
    "edge",
    "failures",
    "handles",
    "loans",
    "mirrors",
    "values",
    "wire",
]
ON_THE_HOST = [*ON_BOTH_SIDES, "host", "loader", "services"]
INSIDE = [
    *ON_BOTH_SIDES,
    "api",
    "chance",
    "inside",
    "policy",
    "rehearsal",
    "steps",
    "stops",
    "system",
]

# The enclave's CPython must be able to read it.
PICKLE_PROTOCOL = 5


@dataclass(frozen=True)
class Step:
    """A trusted statement. Each tree runs in its module's globals, in its world."""

    secret: ast.Module | None
    public: ast.Module | None
    gives: list[str]
    exports: list[str]
    shared: str | None


@dataclass(frozen=True)
class Module:
    """One of the user's files. `path` is relative to the script's folder, and is the file name
    of its steps' code. `host` is the source of the host's copy, in chunks that run in order."""

    name: str
    path: str
    is_package: bool
    lines: int
    host: list[str]
    steps: list[Step]


@dataclass(frozen=True)
class Build:
    """`watched` has the index of a module, and a global. `from_host` has built-in names."""

    modules: list[Module]
    watched: list[tuple[int, str]]
    members: list[str]
    from_host: list[str]
    bundled: list[str]


def assemble(build: Build, libraries: Libraries, folder: Path, bundle: Path) -> None:
    _write_folder(build, folder)
    with warnings.catch_warnings(action="ignore"):
        bundle.write_bytes(_bundle(build, libraries))


def _write_folder(build: Build, folder: Path) -> None:
    package = folder / PACKAGE
    shutil.rmtree(package, ignore_errors=True)
    (package / "modules").mkdir(parents=True)
    modules = [
        (it.name, it.path, it.is_package, len(it.host), [(s.gives, s.shared) for s in it.steps])
        for it in build.modules
    ]
    facts = {"MODULES": modules, "WATCHED": build.watched}
    texts = {name: _runtime_source(name) for name in ON_THE_HOST}
    texts["script"] = "".join(f"{name} = {value!r}\n" for name, value in facts.items())
    for index, module in enumerate(build.modules):
        texts |= {f"modules/{index}_{number}": it for number, it in enumerate(module.host)}
    files = {package / f"{name}.py": text for name, text in texts.items()}
    files[folder / "__main__.py"] = f"from {PACKAGE}.loader import main\n\nmain()\n"
    for file, text in files.items():
        file.write_text(_without_coding(text), encoding="utf-8")
        mode = py_compile.PycInvalidationMode.CHECKED_HASH
        with warnings.catch_warnings(action="ignore"):
            py_compile.compile(str(file), dfile=file.name, doraise=True, invalidation_mode=mode)


def _without_coding(text: str) -> str:
    """The host's copy is UTF-8, whatever a comment at the top says of the original."""
    lines = text.split("\n", 2)
    lines[:2] = ("#" if it.lstrip().startswith("#") else it for it in lines[:2])
    return "\n".join(lines)


def _bundle(build: Build, libraries: Libraries) -> bytes:
    wanted = [*build.bundled, *standard.CODECS, "array", "copyreg"]
    for module in build.modules:
        for chunk in module.host:
            imports = scan(ast.parse(chunk), module.name, module.is_package)
            wanted += standard.OF_VALUES.intersection(imports.needed + imports.optional)
    modules: list[tuple[str, str | None, str, bool]] = []
    for name in INSIDE:
        is_package = name == "__init__"
        full_name = PACKAGE if is_package else f"{PACKAGE}.{name}"
        modules.append((full_name, str(RUNTIME / f"{name}.py"), "runtime", is_package))
        wanted += scan(ast.parse(_runtime_source(name)), full_name, is_package).needed
    own = {it.name for it in build.modules} | {"cleave"}
    wanted = [it for it in wanted if it.partition(".")[0] not in own]
    for name, source in libraries.closure(wanted).items():
        origin = "standard" if source.is_standard else "package"
        file = str(source.file) if source.file else None
        modules.append((name, file, origin, bool(source.folders)))

    boot = (f"{PACKAGE}.boot", str(RUNTIME / "boot.py"), "runtime")
    request = pickle.dumps((_script(build), boot, modules), PICKLE_PROTOCOL)
    command = [str(INTERPRETER), "-ISB", "-Wignore", str(Path(__file__).with_name("bundler.py"))]
    return subprocess.run(command, input=request, stdout=subprocess.PIPE, check=True).stdout


def _script(build: Build) -> object:
    def step(it: Step) -> object:
        return (_plain([it.public, it.secret]), it.gives, it.exports, it.shared)

    modules = [
        (it.name, it.path, it.is_package, it.lines, [step(each) for each in it.steps])
        for it in build.modules
    ]
    return (modules, build.watched, sorted(build.members), build.from_host)


def _plain(node: object) -> object:
    """A syntax tree as lists and dicts, which another version of Python can read."""
    if isinstance(node, list):
        return [_plain(it) for it in node]
    if not isinstance(node, ast.AST):
        return node
    names = (it for it in node._fields + node._attributes if hasattr(node, it))
    return {"kind of node": type(node).__name__} | {it: _plain(getattr(node, it)) for it in names}


def _runtime_source(name: str) -> str:
    return (RUNTIME / f"{name}.py").read_text(encoding="utf-8")
