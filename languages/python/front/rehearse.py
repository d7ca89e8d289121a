"""Rewrites a statement for one of the enclave's worlds. runtime/rehearsal.py has what it calls."""

import ast
import copy
from collections.abc import Sequence
from typing import Any

from .builder import Builder, Fields, node_id, scope_of
from .lower_expressions import ARITHMETIC
from .lower_statements import hidden_name
from .scopes import Comprehension, bound_name, can_be_wrapped


def runtime(name: str, *arguments: ast.expr | str | int | tuple[Any, ...] | None) -> ast.expr:
    values = [it if isinstance(it, ast.expr) else ast.Constant(it) for it in arguments]  # type: ignore[arg-type]
    return ast.Call(rehearsal(name), values, [])


def rehearsal(name: str) -> ast.expr:
    return ast.Attribute(ast.Name("__rehearsal__", ast.Load()), name, ast.Load())


def function_of(body: ast.expr, parameters: Sequence[str] = ()) -> ast.expr:
    names = [ast.arg(it) for it in parameters]
    return ast.Lambda(ast.arguments([], names, None, [], [], None, []), body)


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
                    release = ast.Attribute(ast.Name("__cleave__", ast.Load()), "release", ast.Load())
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
        steps = [*map(ast.Expr, effects), *self._assignments(node, region), *self._end(node, region)]
        steps = [ast.copy_location(it, node) for it in steps]
        if is_skipped:
            return [*steps, *self._unreached(node)]
        body = super().visit(node)
        handler = ast.ExceptHandler(rehearsal("Unknown"), None, steps)
        tried = ast.Try(body if isinstance(body, list) else [body], [handler], [], [])
        return ast.copy_location(tried, node)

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

    def _effects(self, node: ast.AST, region: Fields) -> list[ast.expr]:
        if line := region["crossing"]:
            return [runtime("stop", self.builder.sources[line["file"]].path, line["line"])]
        effects = []
        for path in region["spoiled"]:
            if root := self._getter(node, path["variable"]):
                key = None if path["key"] is None else self._getter(node, path["key"])
                effects.append(runtime("spoil_path", root, tuple(path["fields"]), path["last"], key))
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


class Rehearsal(Regions):
    """Makes each operation that may meet the unknown allow for it."""

    def __init__(self, builder: Builder, file: int, plan: Fields) -> None:
        super().__init__(builder, file, plan)
        self._unknown = set(plan["rehearsal"]["unknown"])
        self._dropped: ast.expr | None = None

    def _any_unknown(self, *nodes: ast.AST | None) -> bool:
        return any(it and node_id(it) in self._unknown for it in nodes)

    def _guarded(self, name: str, node: ast.expr, *more: tuple[Any, ...]) -> ast.expr:
        is_needed, visited = self._any_unknown(node), self.visit(node)
        assert isinstance(visited, ast.expr)
        return ast.copy_location(runtime(name, visited, *more), node) if is_needed else visited

    def rewrite_node(self, node: ast.AST) -> Any:
        if isinstance(node, ast.expr):
            return ast.copy_location(self._expression(node), node)
        if isinstance(node, ast.AugAssign):
            return ast.copy_location(self._update(node), node)
        # Each of these is rewritten here, and so kept from the walk of the other children.
        own: Fields = {}
        match node:
            case ast.If(test) | ast.While(test):
                own = {"test": self._guarded("known", test)}
            case ast.Assert(test):
                own = {"test": self._guarded("assumed", test)}
            case ast.Match(subject):
                own = {"subject": self._guarded("wholly_known", subject)}
            case ast.match_case(guard=ast.expr() as guard):
                own = {"guard": self._guarded("known", guard), "pattern": node.pattern}
            case ast.match_case(pattern):
                own = {"pattern": pattern}
            case ast.withitem(manager):
                own = {"context_expr": self._guarded("holder", manager)}
            case ast.For(target, items) | ast.comprehension(target, items, is_async=0):
                own = {"iter": self._guarded("each", items, _shape(target))}
                if isinstance(node, ast.comprehension):
                    own["ifs"] = [self._guarded("known", it) for it in node.ifs]
            case ast.Assign([ast.Tuple() | ast.List() as target], value):
                own = {"value": self._guarded("unpack", value, _shape(target))}
            case ast.Raise(ast.expr() as thrown):
                own = {"exc": self._guarded("known", thrown)}
            case ast.Return(ast.expr() as value) if node_id(value) not in self.releases:
                own = {"value": self.returning(self.visit(value), node)}
            case ast.Expr(value):
                self._dropped = value
        for name in own:
            setattr(node, name, None)
        self.generic_visit(node)
        node.__dict__.update(own)
        if isinstance(node, ast.Try) and node.handlers:
            passing = ast.ExceptHandler(rehearsal("Unknown"), None, [ast.Raise(None, None)])
            node.handlers.insert(0, passing)
        return node

    def _expression(self, node: ast.expr) -> ast.AST:
        match node:
            case ast.IfExp(test, body, orelse):
                return ast.IfExp(self._guarded("known", test), self.visit(body), self.visit(orelse))
            case ast.BoolOp(operator, [*tests, last]):
                guarded = [self._guarded("known", it) for it in tests]
                return ast.BoolOp(operator, [*guarded, self.visit(last)])
            case ast.Call():
                return self._call(node)
            case ast.Lambda(parameters, body) if self._any_unknown(body):
                return ast.Lambda(self.visit(parameters), self.returning(self.visit(body), node))
            case ast.Compare(left, [ast.Is() | ast.IsNot()], [ast.Constant(None)]):
                if self._any_unknown(left):
                    return runtime("is_none", self.visit(left), isinstance(node.ops[0], ast.Is))
            case ast.Attribute(holder, _, ast.Store() | ast.Del()):
                return ast.Attribute(self._guarded("holder", holder), node.attr, node.ctx)
            case ast.Subscript(holder, index, ast.Store() | ast.Del()):
                if self._any_unknown(holder, index):
                    return ast.Subscript(runtime("Target", self.visit(holder)), self.visit(index), node.ctx)
            case ast.Subscript(holder, index) if not isinstance(index, ast.Slice | ast.Tuple):
                if self._any_unknown(holder, index):
                    return runtime("item", self.visit(holder), self.visit(index))
            case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.JoinedStr() | ast.Attribute() | ast.Subscript():
                return self._operation(node)
            case ast.Dict(keys) | ast.Set(keys) if self._any_unknown(*keys):
                return self._fallible(node)
            case ast.SetComp() | ast.DictComp() if self._any_unknown(node):
                return self._fallible(node)
            case ast.Starred(value, ast.Load()):
                return ast.Starred(self._guarded("known", value), node.ctx)
        return self.generic_visit(node)

    def _fallible(self, node: ast.Dict | ast.Set | Comprehension) -> ast.AST:
        """It hashes what it is given."""
        is_free = scope_of(node).kind != "class" and can_be_wrapped(node)
        self.generic_visit(node)
        is_region = str(node_id(node)) in self.regions
        return runtime("attempt", function_of(node), None) if is_free and not is_region else node

    def _operation(self, node: ast.expr) -> ast.AST:
        """`a + f(b)` becomes `operate(lambda _0, _1: _0 + _1, a, f(b))`."""
        if not self._any_unknown(*_operands(node)):
            return self.generic_visit(node)
        operands = list(_operands(node))
        names = {it: f"_{position}" for position, it in enumerate(operands)}
        template = function_of(_Substitution(names).generic_visit(node), list(names.values()))  # type: ignore[arg-type]
        return runtime("operate", template, *map(self.visit, operands))

    def _call(self, node: ast.Call) -> ast.AST:
        given = [getattr(it, "value", it) if isinstance(it, ast.Starred) else it for it in node.args]
        given += [it.value for it in node.keywords]
        holder = node.func.value if isinstance(node.func, ast.Attribute) else None
        is_dropped = node is self._dropped
        # These look at the frame that calls them.
        is_bound = isinstance(node.func, ast.Name) and not can_be_wrapped(node.func)
        is_needed = self._any_unknown(node, node.func, holder, *given) and not is_bound
        self.generic_visit(node)
        if is_needed:
            node.func = runtime("callee", node.func, is_dropped, str(node_id(node)) in self.regions)
        return node

    def _update(self, node: ast.AugAssign) -> ast.AST:
        target = node.target
        if not self._any_unknown(node.value, target, *ast.iter_child_nodes(target)):
            return self.generic_visit(node)
        operator, value = f"__i{ARITHMETIC[type(node.op).__name__]}__", self.visit(node.value)
        if isinstance(target, ast.Name):
            old = ast.Name(target.id, ast.Load())
            return ast.Assign([target], runtime("updated", old, operator, value))
        holder = self.visit(target.value)
        if isinstance(target, ast.Attribute):
            name = scope_of(target).mangled(target.attr)
            return ast.Expr(runtime("update_field", holder, name, operator, value))
        index = ast.Subscript(rehearsal("INDEX"), self.visit(target.slice), ast.Load())
        return ast.Expr(runtime("update_item", holder, index, operator, value))


def _operands(node: ast.AST) -> list[ast.expr]:
    """What it evaluates before it acts, but for constants."""
    found = []
    for child in ast.iter_child_nodes(node):
        is_index = isinstance(node, ast.Subscript) and child is node.slice
        is_format = isinstance(node, ast.FormattedValue) and child is node.format_spec
        if is_format or isinstance(child, ast.Slice | ast.FormattedValue):
            found += _operands(child)
        elif is_index and isinstance(child, ast.Tuple):
            found += _operands(child)
        elif isinstance(child, ast.expr) and not isinstance(child, ast.Constant):
            found.append(child)
    return found


class _Substitution(ast.NodeTransformer):
    def __init__(self, names: dict[ast.expr, str]) -> None:
        self._names = names

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.expr) and node in self._names:
            return ast.Name(self._names[node], ast.Load())
        return self.generic_visit(node)


def _shape(target: ast.expr) -> tuple[Any, ...]:
    """A tuple with the shape of each part that it unpacks to. It is empty for a single target."""
    return tuple(map(_shape, target.elts)) if isinstance(target, ast.Tuple | ast.List) else ()
