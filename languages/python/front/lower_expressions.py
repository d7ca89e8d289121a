"""Lowers expressions, and the targets of assignments."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from .builder import Builder, Fields
from .roles import BUILTINS
from .scopes import Comprehension, Scope, can_be_wrapped

Display = ast.List | ast.Tuple | ast.Set | ast.Dict

INITIALIZER = "new"
FALLIBLE = ast.Call | ast.BoolOp | ast.IfExp | Comprehension | Display
TEMPLATES = "string.templatelib"


ARITHMETIC = {
    **{"Add": "add", "Sub": "sub", "Mult": "mul", "MatMult": "matmul", "Div": "truediv"},
    **{"FloorDiv": "floordiv", "Mod": "mod", "Pow": "pow", "LShift": "lshift"},
    **{"RShift": "rshift", "BitAnd": "and", "BitXor": "xor", "BitOr": "or"},
}


def special_methods(node: ast.AST) -> list[str] | None:
    """Those that an operator can call, or None if it is not worth listing them."""
    match node:
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
            names = [prefix + ARITHMETIC[type(operator).__name__] for prefix in ("", "r", "i")]
            names += ["str", "repr"] if isinstance(operator, ast.Mod) else []
        case ast.UnaryOp() | ast.Assert():
            names = ["neg", "pos", "invert", "bool", "len"]
        case ast.Compare(ops=[ast.Is() | ast.IsNot()]):
            names = []
        case ast.Compare():
            names = ["eq", "ne", "lt", "le", "gt", "ge", "hash", "contains", "iter"]
        case _:
            return None
    return [f"__{name}__" for name in names]


def field_of(index: ast.expr) -> str | None:
    match index:
        case ast.Constant(str(key) | int(key)) if str(key).isprintable() and key != "*":
            return str(key)
    return None


class Expressions(ABC):
    def __init__(self, builder: Builder, file: int) -> None:
        self.builder = builder
        self.node = builder.node
        self.file = file
        self.scope = builder.modules[file]

    @abstractmethod
    def lambda_(self, node: ast.Lambda) -> int: ...

    @contextmanager
    def within(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        yield
        self.scope = outer

    def local(self, name: str = "") -> int:
        """A new variable that is no global. Without a name it is a temporary."""
        function = self.scope.function
        return self.builder.variable(name, "unit" if function is None else {"function": function})

    def read(self, at: ast.AST, variable: int) -> int:
        return self.node(at, "variable", variable=variable)

    def assign(self, at: ast.AST, variable: int | None, value: int) -> int:
        return self.node(at, "assign", variable=variable, value=value)

    def block(self, at: ast.AST, items: Sequence[int]) -> int:
        return self.node(at, "block", items=items)

    def either(self, at: ast.AST, arms: Sequence[int]) -> int:
        return self.node(at, "branch", test=self.node(at, "constant"), arms=arms)

    def call(self, at: ast.AST, callee: int, *arguments: int) -> int:
        return self.node(at, "call", callee=callee, arguments=[{"value": it} for it in arguments])

    def attribute(self, name: str) -> str:
        return INITIALIZER if name == "__init__" else self.scope.mangled(name)

    def operation(self, at: ast.AST, *operands: ast.expr | None) -> int:
        lowered = [self.expression(it) for it in operands if it]
        return self.node(at, "operation", operands=lowered, methods=special_methods(at))

    def expression(self, node: ast.expr) -> int:
        lowered = self._expression(node)
        may_be_given_up = isinstance(node, FALLIBLE)
        is_free = may_be_given_up and self.scope.kind != "class" and can_be_wrapped(node)
        return self.builder.link(node, lowered, self.scope, "expression" if is_free else "part")

    def _expression(self, node: ast.expr) -> int:
        match node:
            case ast.Constant(value):
                return self.node(node, "constant", is_literal=value is not None)
            case ast.Name(name):
                if (variable := self.scope.find(name)) is None:
                    return self.node(node, "library", name=BUILTINS + name)
                # A class's body reads a global until it has assigned that name itself.
                shadowed = self.builder.modules[self.file].find(name)
                if self.scope.kind == "class" and shadowed not in (None, variable):
                    return self.either(
                        node, [self.read(node, it) for it in (variable, shadowed or 0)]
                    )
                return self.read(node, variable)
            case ast.Subscript(whole, ast.Slice() as bounds):
                return self.operation(node, whole, bounds)
            case ast.Attribute() | ast.Subscript():
                return self.node(node, "get", **self.place(node))
            case ast.Call():
                return self._call(node)
            case ast.Lambda():
                return self.lambda_(node)
            case ast.NamedExpr(ast.Name(name), value):
                return self.assign(node, self.scope.find(name), self.expression(value))
            case ast.IfExp(test, body, orelse):
                tested, *arms = map(self.expression, (test, body, orelse))
                return self.node(node, "branch", test=tested, arms=arms)
            case ast.BoolOp(_, values):
                *tests, last = map(self.expression, values)
                for tested in reversed(tests):
                    last = self.node(node, "branch", test=tested, arms=[last])
                return last
            case ast.List(items) | ast.Tuple(items):
                is_exact = not any(isinstance(it, ast.Starred) for it in items)
                entries = [
                    self.entry(it, str(i) if is_exact else None) for i, it in enumerate(items)
                ]
                return self.node(node, "container", entries=entries)
            case ast.Set(items):
                return self.node(node, "container", entries=[self.entry(it) for it in items])
            case ast.Dict(keys, values):
                pairs = (self._pair(*pair) for pair in zip(keys, values, strict=True))
                return self.node(node, "container", entries=[it for pair in pairs for it in pair])
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                return self._comprehension(node)
            case ast.TemplateStr(pieces):
                self.builder.roles.of_module(TEMPLATES)
                maker = self.node(node, "library", name=TEMPLATES)
                return self.call(node, maker, *map(self.expression, pieces))
            case ast.Yield(value):
                given = self.expression(value) if value else self.node(node, "constant")
                return self.node(node, "yield", value=given)
            case ast.YieldFrom(value):
                item, source = self.local(), self.expression(value)
                each = self.node(node, "yield", value=self.read(node, item))
                return self.node(node, "loop", test=source, item=item, body=each)
        parts = ast.iter_child_nodes(node)
        return self.operation(node, *(it for it in parts if isinstance(it, ast.expr)))

    def entry(self, node: ast.expr, name: str | None = None) -> Fields:
        if isinstance(node, ast.Starred):
            return {"value": self.expression(node.value), "is_spread": True}
        return {"name": name, "value": self.expression(node)}

    def _pair(self, key: ast.expr | None, value: ast.expr) -> list[Fields]:
        if key is None:
            return [{"value": self.expression(value), "is_spread": True}]
        name = field_of(key)
        return [self.entry(value, name)] if name else [self.entry(key), self.entry(value)]

    def place(self, node: ast.Attribute | ast.Subscript) -> Fields:
        """The fields that a `get` and a `set` share."""
        holder = self.expression(node.value)
        if isinstance(node, ast.Attribute):
            return {"object": holder, "field": self.attribute(node.attr)}
        if name := field_of(node.slice):
            return {"object": holder, "field": name}
        return {"object": holder, "index": self.expression(node.slice)}

    def _call(self, node: ast.Call) -> int:
        receiver = next((it.receiver for it in self.scope.chain() if it.receiver is not None), None)
        callee, given = None, node.args
        match node:
            case ast.Call(ast.Name("super")) if receiver is not None:
                return self.read(node, receiver)
            case ast.Call(ast.Name("getattr"), [holder, ast.Constant(str(name))]):
                return self.node(node, "get", object=self.expression(holder), field=name)
            # The old spelling of `super().method(...)`.
            case ast.Call(ast.Attribute(ast.Name() as base, name), [ast.Name(first), *rest]) if (
                receiver is not None
                and self.scope.find(first) == receiver
                and self.scope.name.endswith(f".{name}")
            ):
                holder_node = self.block(node, [self.expression(base), self.read(node, receiver)])
                callee = self.node(node, "get", object=holder_node, field=self.attribute(name))
                given = rest
        callee = self.expression(node.func) if callee is None else callee
        arguments = [self.entry(it) for it in given]
        for keyword in node.keywords:
            arguments.append(
                self.entry(keyword.value, keyword.arg) | {"is_spread": not keyword.arg}
            )
        return self.node(node, "call", callee=callee, arguments=arguments)

    def _comprehension(self, node: Comprehension) -> int:
        """Its clauses nest, and the innermost adds to a container that the whole then gives."""
        first = self.expression(node.generators[0].iter)
        scope = Scope("comprehension", self.scope, self.scope.function, self.scope.name)
        for clause in node.generators:
            names = (it.id for it in ast.walk(clause.target) if isinstance(it, ast.Name))
            scope.variables |= {name: self.local(name) for name in names}
        with self.within(scope):
            if isinstance(node, ast.DictComp):
                assert node.value, "downgrade.py has rewritten those that unpack"
                value = self.either(node, [self.expression(node.key), self.expression(node.value)])
            else:
                value = self.expression(node.elt)
            for depth, clause in reversed(list(enumerate(node.generators))):
                for condition in reversed(clause.ifs):
                    value = self.node(node, "branch", test=self.expression(condition), arms=[value])
                items = self.expression(clause.iter) if depth else first
                value = self.for_each(node, clause.target, items, value)
                if depth:
                    value = self.node(node, "get", object=value, index=self.node(node, "constant"))
        return value

    def for_each(self, at: ast.AST, target: ast.expr, items: int, body: int) -> int:
        item = self.local()
        steps = self.block(at, [self.store(target, self.read(at, item)), body])
        return self.node(at, "loop", test=items, item=item, body=steps)

    def store(self, target: ast.expr, value: int) -> int:
        match target:
            case ast.Name(name):
                return self.assign(target, self.scope.find(name), value)
            case ast.Subscript(holder, ast.Slice() as bounds):
                # Its length may change too.
                extend = self.node(target, "get", object=self.expression(holder), field="extend")
                return self.call(target, extend, self.expression(bounds), value)
            case ast.Attribute() | ast.Subscript():
                return self.node(target, "set", **self.place(target), value=value)
            case ast.Starred(inner):
                return self.store(inner, self.node(target, "container", entries=[{"value": value}]))
        assert isinstance(target, ast.Tuple | ast.List)
        whole = self.local()
        steps = [self.assign(target, whole, value)]
        is_exact = not any(isinstance(it, ast.Starred) for it in target.elts)
        for position, part in enumerate(target.elts):
            field = str(position) if is_exact else None
            taken = self.node(target, "get", object=self.read(target, whole), field=field)
            steps.append(self.store(part, taken))
        return self.block(target, steps)
