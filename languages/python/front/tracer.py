"""Runs a script on the user's interpreter, and notes who calls whom, and with which secrets.

    tracer.py SCRIPT LOG ARGUMENT...

Each of the user's functions begins with a test of a global, which is cleared once that function has
been watched enough. Secrets are known by their identity.
"""

# ruff: noqa: PTH100, PTH120 (importing pathlib would slow a short run)

import ast
import json
import os
import sys
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType, ModuleType
lazy from collections.abc import Callable
lazy from typing import Any

WATCHED_CALLS = 200
MOST_SECRETS = 100_000
NOT_FUNCTIONS = {"<locals>", "<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>", "<module>"}

script, log, *arguments = sys.argv[1:]
folder, name = os.path.split(os.path.abspath(script))
# Each of the user's modules that has been loaded, with its path from that folder.
paths: dict[str, str] = {}
output = os.open(log, os.O_WRONLY | os.O_APPEND)
seen: set[str] = set()
# They are kept, so that no other object takes the identity of one.
secrets: dict[int, object] = {}


def mark(value: Any) -> None:
    """The interpreter shares small numbers and short strings, which so cannot be told apart."""
    pending = [value]
    while pending and len(secrets) < MOST_SECRETS:
        value = pending.pop()
        is_small = isinstance(value, int) and -6 < value < 257
        is_short = isinstance(value, str | bytes | tuple) and len(value) < 2
        if value is None or is_small or is_short or id(value) in secrets:
            continue
        secrets[id(value)] = value
        if isinstance(value, dict | list | tuple):
            pending += value.values() if isinstance(value, dict) else value


def marking(source: Callable[..., Any]) -> Callable[..., Any]:
    def marked(*given: object, **named: object) -> object:
        mark(value := source(*given, **named))
        return value

    return marked


def name_of(frame: FrameType) -> str | None:
    if not (path := paths.get(frame.f_code.co_filename)):
        return None
    parts = frame.f_code.co_qualname.split(".")
    return f"{path}:{'.'.join(it for it in parts if it not in NOT_FUNCTIONS)}"


def probe(flag: str) -> None:
    callee = sys._getframe(1)
    callee.f_globals[flag] = max(callee.f_globals[flag] - 1, 0)
    caller = callee.f_back
    while caller and not name_of(caller):
        caller = caller.f_back
    held = [name for name, value in callee.f_locals.items() if id(value) in secrets]
    if caller:
        line = json.dumps({"caller": name_of(caller), "callee": name_of(callee), "secrets": held})
        if line not in seen:
            seen.add(line)
            os.write(output, f"{line}\n".encode())


def instrumented(source: bytes, file: str, names: dict[str, Any]) -> CodeType:
    tree = ast.parse(source, file)
    names["__cleave_probe__"] = probe
    for number, node in enumerate(list(ast.walk(tree))):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            flag = f"__cleave_{number}__"
            names[flag] = WATCHED_CALLS
            test = ast.parse(f"if {flag}: __cleave_probe__({flag!r})").body[0]
            for part in ast.walk(test):
                ast.copy_location(part, node.body[0])
            node.body.insert(ast.get_docstring(node) is not None, test)
    return compile(tree, file, "exec", dont_inherit=True)


def execute(loader: SourceFileLoader, module: ModuleType) -> None:
    path, stem = loader.path.removeprefix(f"{folder}/"), module.__name__.replace(".", "/")
    if module is main or (path in (f"{stem}.py", f"{stem}/__init__.py") and stem != "cleave"):
        paths[loader.path] = path
        exec(instrumented(loader.get_data(loader.path), loader.path, vars(module)), vars(module))
        return
    execute_as_usual(loader, module)
    if module.__name__ == "cleave":
        for name in ("secret", "random", "sealed", "provisioned"):
            setattr(module, name, marking(getattr(module, name)))
        release = module.declassify

        def declassify(value: object) -> object:
            secrets.pop(id(value), None)
            return release(value)

        vars(module)["declassify"] = declassify


execute_as_usual = SourceFileLoader.exec_module
SourceFileLoader.exec_module = execute  # type: ignore[method-assign, assignment]
sys.argv = [script.removeprefix("./"), *arguments]
sys.path.insert(0, folder)
# For a user who has not installed the package.
sys.path.append(f"{os.path.dirname(__file__)}/../package")
main = sys.modules["__main__"] = ModuleType("__main__")
main.__file__ = f"{folder}/{name}"
execute(SourceFileLoader("__main__", main.__file__), main)
