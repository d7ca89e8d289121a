"""The part of the rehearsal that gives nodes up. runtime/rehearsal.py has what it calls."""

import ast
from collections.abc import Sequence
from typing import Any

from .builder import Builder, Fields, node_id, scope_of
from .emit_inside import ForEnclave


def runtime(name: str, *arguments: ast.expr | str | int | tuple[Any, ...] | None) -> ast.expr:
    values = [it if isinstance(it, ast.expr) else ast.Constant(it) for it in arguments]  # type: ignore[arg-type]
    return ast.Call(rehearsal(name), values, [])


def rehearsal(name: str) -> ast.expr:
    return ast.Attribute(ast.Name("__rehearsal__", ast.Load()), name, ast.Load())


def function_of(body: ast.expr, parameters: Sequence[str] = ()) -> ast.expr:
    names = [ast.arg(it) for it in parameters]
    return ast.Lambda(ast.arguments([], names, None, [], [], None, []), body)


class Regions(ForEnclave):
    """Gives up statements and expressions, as the plan says."""

    def __init__(self, builder: Builder, file: int, plan: Fields) -> None:
        super().__init__(builder, file, plan)
        self._skipped = set(plan["rehearsal"]["skipped"])
        self.regions: dict[str, Fields] = plan["rehearsal"]["regions"]

    def visit(self, node: ast.AST) -> Any:
        if not (region := self.regions.get(str(node_id(node)))):
            return super().visit(node)
        is_skipped = node_id(node) in self._skipped
        effects = self._effects(node, region)
        if isinstance(node, ast.expr):
            forget = function_of(ast.Tuple(effects, ast.Load()))
            work = None if is_skipped else function_of(super().visit(node))
            return ast.copy_location(runtime("attempt", work, forget), node)
        steps = [
            *map(ast.Expr, effects),
            *self._assignments(node, region),
            *self._end(node, region),
        ]
        steps = [ast.copy_location(it, node) for it in steps]
        if is_skipped:
            return [*steps, *self._unreached(node)]
        body = super().visit(node)
        handler = ast.ExceptHandler(rehearsal("Unknown"), None, steps)
        tried = ast.Try(body if isinstance(body, list) else [body], [handler], [], [])
        first = map(ast.Expr, self._spoilings(node, region["beforehand"]))
        return [ast.copy_location(it, node) for it in [*first, tried]]

    @staticmethod
    def _unreached(node: ast.AST) -> list[ast.stmt]:
        """Keeps a skipped statement's declarations, and its function a generator."""
        assert isinstance(node, ast.stmt)
        return [ast.copy_location(ast.If(ast.Constant(False), [node], []), node)]

    def _getter(self, node: ast.AST, variable: int) -> ast.expr | None:
        fields = self.builder.variables[variable]
        if scope_of(node).find(fields["name"]) == variable:
            return function_of(ast.Name(fields["name"], ast.Load()))
        if module := self._module_of(variable):
            return runtime("global_getter", module, fields["name"])
        return None

    def _module_of(self, variable: int) -> str | None:
        scope = self.builder.variables[variable]["scope"]
        return self.builder.sources[scope["module"]].name if "module" in scope else None

    def _spoilings(self, node: ast.AST, paths: list[Fields]) -> list[ast.expr]:
        calls = []
        for path in paths:
            if root := self._getter(node, path["variable"]):
                key = None if path["key"] is None else self._getter(node, path["key"])
                calls.append(runtime("spoil_path", root, tuple(path["fields"]), path["last"], key))
        return calls

    def _effects(self, node: ast.AST, region: Fields) -> list[ast.expr]:
        if line := region["crossing"]:
            return [runtime("stop", self.builder.sources[line["file"]].path, line["line"])]
        effects = self._spoilings(node, region["spoiled"])
        for variable in region["variables"]:
            if module := self._module_of(variable):
                effects.append(runtime("forget", module, self.builder.variables[variable]["name"]))
        return effects

    def _assignments(self, node: ast.AST, region: Fields) -> list[ast.stmt]:
        scope = scope_of(node)
        own = {**scope.variables, **{it: scope.find(it) for it in sorted(scope.nonlocals)}}
        names = [name for name, variable in own.items() if variable in region["variables"]]
        if scope.kind == "module" or not names:
            return []
        return [ast.Assign([ast.Name(it, ast.Store()) for it in names], rehearsal("UNKNOWN"))]

    def _end(self, node: ast.AST, region: Fields) -> list[ast.stmt]:
        if region["then"] == "rethrow":
            return [ast.Raise(rehearsal("Unknown"), None)]
        if region["then"] == "continue":
            return [ast.Pass()]
        if scope_of(node).name.endswith(".__init__"):
            return [ast.Return(None)]
        first = next(it for it in ast.walk(node) if isinstance(it, ast.Return))
        return [ast.Return(self.returning(rehearsal("UNKNOWN"), first))]

    def returning(self, value: ast.expr, at: ast.stmt | ast.expr) -> ast.expr:
        return runtime("returning", value, self.builder.sources[self.file].path, at.lineno)
