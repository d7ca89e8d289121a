"""Rewrites a statement for the enclave."""

import ast
import copy
from typing import Any

from .builder import Builder, Fields, node_id, scope_of
from .lower_statements import hidden_name
from .scopes import bound_name


class ForEnclave(ast.NodeTransformer):
    """What both worlds need. The secret one gets no more than this."""

    def __init__(self, builder: Builder, file: int, plan: Fields) -> None:
        self.builder = builder
        self.file = file
        self.releases = set(plan["releases"])
        self._from_enclave = plan["from_enclave"]

    def rewrite(self, statement: ast.stmt) -> ast.Module:
        module = self.generic_visit(ast.Module([copy.deepcopy(statement)], []))
        assert isinstance(module, ast.Module)
        return ast.fix_missing_locations(module)

    def visit(self, node: ast.AST) -> Any:
        if name := self._from_enclave.get(str(node_id(node))):
            module, _, rest = name.partition(".")
            return self._placed(ast.parse(f"__import__({module!r}).{rest}", mode="eval").body, node)
        if isinstance(node, ast.Call) and node_id(node) in self.releases:
            match [*node.args, *(it.value for it in node.keywords)]:
                case [value] if not isinstance(value, ast.Starred):
                    release = ast.Attribute(
                        ast.Name("__cleave__", ast.Load()), "release", ast.Load()
                    )
                    site = ast.Constant(node_id(node) + 1)
                    return ast.copy_location(ast.Call(release, [site, self.visit(value)], []), node)
        if isinstance(node, ast.Import | ast.ImportFrom) and node_id(node) >= 0:
            return [self._import(node, alias) for alias in node.names]
        return self.rewrite_node(node)

    def rewrite_node(self, node: ast.AST) -> Any:
        return self.generic_visit(node)

    @staticmethod
    def _placed(new: ast.expr, old: ast.AST) -> ast.expr:
        for part in ast.walk(new):
            ast.copy_location(part, old)
        return new

    def _import(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> ast.stmt:
        scope, hidden = scope_of(node), hidden_name(node, alias)
        if scope.kind != "module" and scope.find(hidden) is not None:
            target = ast.Name(bound_name(alias), ast.Store())
            return ast.copy_location(ast.Assign([target], ast.Name(hidden, ast.Load())), node)
        single = copy.copy(node)
        single.names = [alias]
        return single
