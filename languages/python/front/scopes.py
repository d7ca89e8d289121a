"""Resolves names to variables, by Python's rules."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

Function = ast.FunctionDef | ast.AsyncFunctionDef
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


@dataclass(eq=False)
class Scope:
    """A module, function, class or comprehension. `function` is the nearest that it is or is in."""

    kind: str
    parent: Scope | None = None
    function: int | None = None
    name: str = ""
    variables: dict[str, int] = field(default_factory=dict)
    globals: set[str] = field(default_factory=set)
    nonlocals: set[str] = field(default_factory=set)
    receiver: int | None = None

    def chain(self) -> Iterator[Scope]:
        """The scopes whose names it can see."""
        scope: Scope | None = self
        while scope:
            if scope is self or scope.kind != "class":
                yield scope
            scope = scope.parent

    def find(self, name: str) -> int | None:
        *inner, module = self.chain()
        for scope in inner:
            if name in scope.globals:
                break
            if name in scope.variables:
                return scope.variables[name]
        return module.variables.get(name)

    def mangled(self, name: str) -> str:
        """What the compiler makes of a private attribute's name."""
        scope: Scope | None = self
        while scope and scope.kind != "class":
            scope = scope.parent
        if not scope or not name.startswith("__") or name.endswith("__"):
            return name
        return f"_{scope.name.rpartition('.')[2].lstrip('_')}{name}"

    def qualified(self, name: str) -> str:
        return f"{self.name}.{name}" if self.name else name


def own_nodes(roots: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All that is evaluated in one scope, and the definitions in it, but not their bodies."""
    pending = list(roots)[::-1]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif not isinstance(node, Function | ast.Lambda | ast.ClassDef):
            pending += reversed(list(ast.iter_child_nodes(node)))


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def bound_names(roots: Iterable[ast.AST]) -> Iterator[str]:
    for node in own_nodes(roots):
        match node:
            case ast.Name(name, ast.Store() | ast.Del()):
                yield name
            case ast.alias(name) if name != "*":
                yield bound_name(node)
            case (
                ast.FunctionDef(name)
                | ast.AsyncFunctionDef(name)
                | ast.ClassDef(name)
                | ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
                | ast.MatchStar(str(name))
                | ast.MatchMapping(rest=str(name))
            ):
                yield name


def declared(roots: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> set[str]:
    return {name for node in own_nodes(roots) if isinstance(node, kind) for name in node.names}


def can_be_wrapped(node: ast.AST) -> bool:
    """Whether an expression means the same inside a lambda."""
    for part in ast.walk(node):
        match part:
            case ast.NamedExpr() | ast.Yield() | ast.YieldFrom() | ast.Await():
                return False
            case ast.Name("super" | "locals" | "vars" | "eval" | "exec"):
                return False
            case ast.comprehension(is_async=1):
                return False
    return True
