"""Turns a plan into the host's modules and the enclave's steps."""

import ast
import copy

from .assemble import Build, Module, Step
from .builder import Builder, Fields, Unit
from .emit_host import Change, host_chunks
from .emit_inside import ForEnclave
from .rehearse import Rehearsal
from .roles import BUILTINS


def emit(builder: Builder, plan: Fields) -> Build:
    variables = builder.variables
    watched = [(variables[it]["scope"]["module"], variables[it]["name"]) for it in plan["watched"]]
    builtins = (it for it in plan["from_host"].values() if it.startswith(BUILTINS))
    return Build(
        modules=[_module(builder, plan, file) for file in range(len(builder.sources))],
        watched=watched,
        members=[it for it in plan["members"] if not it.startswith("__")],
        from_host=sorted({it.removeprefix(BUILTINS) for it in builtins}),
        bundled=[it for it in plan["bundled"] if not it.startswith(BUILTINS)],
    )


def _module(builder: Builder, plan: Fields, file: int) -> Module:
    source = builder.sources[file]
    worlds = ForEnclave(builder, file, plan), Rehearsal(builder, file, plan)
    steps: list[Step] = []
    first = Change()
    changes: dict[ast.stmt, Change] = {}

    def names(placement: Fields, key: str) -> list[str]:
        named = (builder.variables[it] for it in placement[key])
        return [it["name"] for it in named if it["scope"] == {"module": file}]

    for unit, placement in zip(builder.units, plan["units"], strict=True):
        side, gives = placement["side"], names(placement, "gives")
        if unit.file != file or isinstance(unit.statement, ast.Pass):
            continue
        if side == "host" and not gives:
            continue
        change = changes.setdefault(unit.written, Change()) if unit.written else first
        if not unit.written:
            change.after.append(ast.unparse(unit.statement))
        outer, inner = _split_decorators(unit, placement["host_decorators"])
        secret, public = (None if side == "host" else world.rewrite(inner) for world in worlds)
        name = getattr(inner, "name", "")
        shared = name if placement["is_shared"] else None
        if hidden := names(placement, "hides"):
            change.after.append(f"__cleave__.hide({', '.join(map(repr, hidden))})")
        change.is_removed = side == "enclave"
        change.after.append(f"__cleave__.step({len(steps)})")
        change.after += [f"{name} = ({ast.unparse(it)})({name})" for it in reversed(outer)]
        steps.append(Step(secret, public, gives, names(placement, "exports"), shared))
    host = host_chunks(source, first.after, changes)
    return Module(
        source.name, source.path, source.is_package, source.text.count("\n") + 1, host, steps
    )


def _split_decorators(unit: Unit, count: int) -> tuple[list[ast.expr], ast.stmt]:
    """The host's decorators, and the statement without them."""
    inner = copy.copy(unit.statement)
    decorators: list[ast.expr] = getattr(inner, "decorator_list", [])
    if count:
        inner.__dict__["decorator_list"] = decorators[count:]
    return decorators[:count], inner
