"""Collects the program that the analysis reads. tools/partition/src/program.rs defines it."""

import ast
from dataclasses import dataclass, field
from typing import Any

from .project import Source
from .roles import COPIERS, MUTATORS, Roles
from .scopes import Scope

Fields = dict[str, Any]


def node_id(node: ast.AST) -> int:
    """What it was lowered to, or -1. A copy of a node keeps this."""
    return int(getattr(node, "cleave_node", -1))


def scope_of(node: ast.AST) -> Scope:
    """The scope that a lowered node is evaluated in."""
    scope: Scope = getattr(node, "cleave_scope")()  # noqa: B009 (no node declares it)
    return scope


@dataclass
class Unit:
    """`statement` is what the enclave runs. It is a part of `written`, or has no source."""

    file: int
    statement: ast.stmt
    written: ast.stmt | None


@dataclass
class Builder:
    sources: list[Source]
    roles: Roles
    modules: list[Scope] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    variables: list[Fields] = field(default_factory=list)
    functions: list[Fields] = field(default_factory=list)
    nodes: list[Fields] = field(default_factory=list)
    unit_fields: list[Fields] = field(default_factory=list)

    def variable(self, name: str, scope: Fields | str) -> int:
        self.variables.append({"name": name, "scope": scope})
        return len(self.variables) - 1

    def node(self, at: ast.AST, kind: str, **fields: object) -> int:
        line, column = getattr(at, "lineno", 1), getattr(at, "col_offset", -1) + 1
        self.nodes.append({"kind": kind, "line": line, "column": column, **fields})
        return len(self.nodes) - 1

    def link(self, source: ast.AST, node: int, scope: Scope, form: str) -> int:
        # Behind a function, the scope is not copied with the node.
        source.__dict__.update(cleave_node=node, cleave_scope=lambda: scope)
        self.nodes[node]["form"] = form
        return node

    def file_of(self, module: str) -> int | None:
        return next((i for i, it in enumerate(self.sources) if it.name == module), None)

    def program(self) -> Fields:
        files = zip(self.sources, self.modules, strict=True)
        return {
            "files": [{"path": it.path, "exports": scope.variables} for it, scope in files],
            "variables": self.variables,
            "functions": self.functions,
            "units": self.unit_fields,
            "nodes": self.nodes,
            "libraries": self.roles.table,
            "mutators": MUTATORS,
            "copiers": COPIERS,
        }
