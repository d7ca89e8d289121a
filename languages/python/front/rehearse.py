"""Rewrites a statement for the public world. runtime/rehearsal.py has what it calls."""

import ast
from typing import Any

from .builder import Builder, Fields, node_id, scope_of
from .lower_expressions import ARITHMETIC
from .rehearse_regions import Regions, function_of, rehearsal, runtime
from .scopes import Comprehension, can_be_wrapped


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
                    return ast.Subscript(
                        runtime("Target", self.visit(holder)), self.visit(index), node.ctx
                    )
            case ast.Subscript(holder, index) if not isinstance(index, ast.Slice | ast.Tuple):
                if self._any_unknown(holder, index):
                    return runtime("item", self.visit(holder), self.visit(index))
            case (
                ast.BinOp()
                | ast.UnaryOp()
                | ast.Compare()
                | ast.JoinedStr()
                | ast.Attribute()
                | ast.Subscript()
            ):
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
        call = runtime("operate", template, *map(self.visit, operands))
        if not all(isinstance(it, ast.Name) for it in operands):
            return call
        # This spares the commonest case a call.
        likely = next(it for it in operands if self._any_unknown(it))
        tests: list[ast.expr] = [
            ast.Compare(likely, [ast.Is()], [rehearsal(it)]) for it in ("FRESH", "UNKNOWN")
        ]
        return ast.IfExp(ast.BoolOp(ast.Or(), tests), rehearsal("UNKNOWN"), call)

    def _call(self, node: ast.Call) -> ast.AST:
        given = [
            getattr(it, "value", it) if isinstance(it, ast.Starred) else it for it in node.args
        ]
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
            return ast.Expr(
                runtime("update_field", runtime("field_at", holder, name), operator, value)
            )
        index = ast.Subscript(rehearsal("INDEX"), self.visit(target.slice), ast.Load())
        return ast.Expr(runtime("update_item", runtime("item_at", holder, index), operator, value))


def _operands(node: ast.AST) -> list[ast.expr]:
    """What it evaluates before it acts, but for constants."""
    found = []
    for child in ast.iter_child_nodes(node):
        is_index = isinstance(node, ast.Subscript) and child is node.slice
        is_format = isinstance(node, ast.FormattedValue) and child is node.format_spec
        is_tuple = is_index and isinstance(child, ast.Tuple)
        if is_format or is_tuple or isinstance(child, ast.Slice | ast.FormattedValue):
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
