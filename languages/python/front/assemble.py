"""Writes the folder that the host runs, and the bundle that the enclave does.

    bundle = marshal((code of runtime/boot.py, {module: (start, end, is_package)})), module...

Each module is marshalled code, whose place is counted back from the bundle's end. The one named
`SCRIPT` is instead what runtime/inside.py needs to know of the script.
"""

import marshal
import py_compile
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from . import standard
from .libraries import Libraries, scan

RUNTIME = Path(__file__).parent.parent / "runtime"
PACKAGE = "_cleave"
SCRIPT = f"{PACKAGE}.script"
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

# Later versions mark the objects that have several references, which differs from run to run.
MARSHAL_VERSION = 2


@dataclass(frozen=True)
class Step:
    """A trusted statement. Each code runs in its module's globals, in its world."""

    secret: CodeType | None
    public: CodeType | None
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
    contents: dict[str, tuple[Any, bool]] = {SCRIPT: (_script(build), False)}
    wanted = [*build.bundled, *standard.CODECS, "array", "copyreg"]
    for module in build.modules:
        for chunk in module.host:
            imports = scan(chunk, module.name, module.is_package)
            wanted += standard.OF_VALUES.intersection(imports.needed + imports.optional)
    for name in INSIDE:
        is_package = name == "__init__"
        full_name = PACKAGE if is_package else f"{PACKAGE}.{name}"
        contents[full_name] = (_runtime_code(name), is_package)
        wanted += scan(_runtime_source(name), full_name, is_package).needed
    own = {it.name for it in build.modules} | {"cleave"}
    wanted = [it for it in wanted if it.partition(".")[0] not in own]
    for name, source in libraries.closure(wanted).items():
        contents[name] = (_renamed(source.compile(name), f"<{name}>"), bool(source.folders))

    index, blobs, end = {}, [], 0
    for name, (content, is_package) in contents.items():
        blobs.append(marshal.dumps(content, MARSHAL_VERSION))
        index[name] = (end + len(blobs[-1]), end, is_package)
        end += len(blobs[-1])
    head = marshal.dumps((_runtime_code("boot"), index), MARSHAL_VERSION)
    return b"".join([head, *reversed(blobs)])


def _script(build: Build) -> object:
    def step(it: Step) -> object:
        codes = (marshal.dumps(code, MARSHAL_VERSION) for code in (it.public, it.secret))
        return (tuple(codes), it.gives, it.exports, it.shared)

    modules = [
        (it.name, it.path, it.is_package, it.lines, [step(each) for each in it.steps])
        for it in build.modules
    ]
    return (modules, build.watched, sorted(build.members), build.from_host)


def _runtime_source(name: str) -> str:
    return (RUNTIME / f"{name}.py").read_text(encoding="utf-8")


def _runtime_code(name: str) -> CodeType:
    file_name = f"<{PACKAGE}.{name}>"
    return compile(_runtime_source(name), file_name, "exec", dont_inherit=True, optimize=2)


def _renamed(code: CodeType, file_name: str) -> CodeType:
    """No path of the build machine's may reach the image."""
    constants = (_renamed(it, file_name) if type(it) is CodeType else it for it in code.co_consts)
    return code.replace(co_filename=file_name, co_consts=tuple(constants))
