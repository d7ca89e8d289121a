"""Compiles the enclave's code. It runs on the enclave's own CPython, for that one's bytecode.

It reads a pickle of (script, boot, modules) from assemble.py, and writes:

    bundle = marshal((code of runtime/boot.py, {module: (start, end, is_package)})), module...

Each module is marshalled code, whose place is counted back from the bundle's end. The one named
`SCRIPT` is instead what runtime/inside.py needs to know of the script.
"""

import __future__

import ast
import marshal
import pickle
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

SCRIPT = "_cleave.script"
# Later versions mark the objects that have several references, which differs from run to run.
MARSHAL_VERSION = 2
RECURSION_LIMIT = 20_000


def dumps(content: Any) -> bytes:
    return marshal.dumps(content, MARSHAL_VERSION)


def tree_of(plain: Any) -> Any:
    """Undoes `_plain` in assemble.py. Fields that only a later Python has are dropped."""
    if isinstance(plain, list):
        return [tree_of(it) for it in plain]
    if not isinstance(plain, dict):
        return plain
    kind = getattr(ast, plain["kind of node"])
    names = [it for it in kind._fields + kind._attributes if it in plain]
    return kind(**{name: tree_of(plain[name]) for name in names})


def step_code(plain: Any, path: str) -> CodeType | None:
    """Annotations are not evaluated, since they may name what only the host has."""
    flags = __future__.annotations.compiler_flag
    return plain and compile(tree_of(plain), path, "exec", flags, dont_inherit=True)  # type: ignore[no-any-return]


def script_of(modules: list[Any], *facts: object) -> object:
    def step(path: str, worlds: list[Any], *rest: object) -> object:
        return (tuple(dumps(step_code(it, path)) for it in worlds), *rest)

    compiled = [(*head, [step(head[1], *it) for it in steps]) for *head, steps in modules]
    return (compiled, *facts)


def module_code(name: str, file: str | None, origin: str) -> CodeType:
    loader = SourceFileLoader(name, file or "")
    if origin == "standard" and file and (cached := loader.get_code(name)):
        return renamed(cached, f"<{name}>")
    text, level = loader.get_data(file) if file else b"", 2 if origin == "runtime" else 0
    return compile(text, f"<{name}>", "exec", dont_inherit=True, optimize=level)


def renamed(code: CodeType, file_name: str) -> CodeType:
    """No path of the build machine's may reach the image."""
    constants = (renamed(it, file_name) if type(it) is CodeType else it for it in code.co_consts)
    return code.replace(co_filename=file_name, co_consts=tuple(constants))


sys.setrecursionlimit(RECURSION_LIMIT)
script, boot, modules = pickle.load(sys.stdin.buffer)
contents = [(SCRIPT, script_of(*script), False)]
contents += [(it[0], module_code(*it), is_package) for *it, is_package in modules]
index, blobs, end = {}, [], 0
for name, content, is_package in contents:
    blobs.append(dumps(content))
    index[name] = (end + len(blobs[-1]), end, is_package)
    end += len(blobs[-1])
sys.stdout.buffer.writelines([dumps((module_code(*boot), index)), *reversed(blobs)])
