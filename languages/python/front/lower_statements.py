"""Lowers statements, functions and classes."""

import ast
from collections.abc import Sequence

from .builder import Builder, Fields
from .lower_expressions import INITIALIZER, Expressions, special_methods
from .scopes import Function, Scope, bound_name, bound_names, declared

ACCESSORS = {"property", "cached_property", "getter", "setter", "deleter"}
# The special methods that loops and libraries commonly call. Operators name their own.
IMPLICIT = {
    *("__iter__", "__next__", "__getitem__", "__setitem__", "__call__", "__len__", "__contains__"),
    *("__str__", "__repr__", "__format__", "__eq__", "__lt__", "__hash__", "__radd__"),
}
DECLARATIONS = ast.Pass | ast.Global | ast.Nonlocal


def hidden_name(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> str:
    """The global through which a function's import of one of the host's modules is served."""
    origin = statement.module if isinstance(statement, ast.ImportFrom) else None
    name = f"{origin}.{alias.name}" if origin else alias.name if alias.asname else bound_name(alias)
    return f"__cleave_{name.replace('.', '_')}__"


class Statements(Expressions):
    def __init__(self, builder: Builder, file: int) -> None:
        super().__init__(builder, file)
        self._loops: list[list[int]] = []
        # The statements that a `try` holds directly.
        self._optional: set[ast.stmt] = set()

    def statements(self, at: ast.AST, body: Sequence[ast.stmt]) -> int:
        return self.block(at, [self.statement(it) for it in body])

    def statement(self, node: ast.stmt) -> int:
        is_free = self.scope.kind != "class" and not isinstance(node, DECLARATIONS)
        form = "statement" if is_free else "part"
        return self.builder.link(node, self._statement(node), self.scope, form)

    def _statement(self, node: ast.stmt) -> int:
        match node:
            case ast.Expr(value):
                inner = self.expression(value)
                self.builder.nodes[inner]["form"] = "part"
                return self.block(node, [inner])
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                return self.store(target, self.expression(value))
            case ast.Assign(targets, value):
                whole = self.local()
                first = self.assign(node, whole, self.expression(value))
                rest = [self.store(it, self.read(node, whole)) for it in targets]
                return self.block(node, [first, *rest])
            case ast.TypeAlias(name):
                return self.store(name, self.node(node, "constant"))
            case ast.AugAssign():
                return self._update(node)
            case ast.Delete(targets):
                return self.block(
                    node, [self.store(it, self.node(it, "constant")) for it in targets]
                )
            case ast.Return(value) | ast.Raise(value):
                given = self.expression(value) if value else self.node(node, "constant")
                if isinstance(node, ast.Raise) and node.cause:
                    given = self.block(node, [self.expression(node.cause), given])
                return self.node(node, type(node).__name__.lower(), value=given)
            case ast.Assert(test, message):
                return self.operation(node, test, message)
            case ast.If(test, body, orelse):
                tested = self.expression(test)
                arms = [self.statements(node, body), self.statements(node, orelse)]
                return self.node(node, "branch", test=tested, arms=arms)
            case ast.Match():
                return self._match(node)
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._loop(node)
            case ast.Break() | ast.Continue():
                self._loops[-1].append(self.node(node, "jump"))
                return self._loops[-1][-1]
            case ast.With() | ast.AsyncWith():
                return self._with(node)
            case ast.Try() | ast.TryStar():
                return self._try(node)
            case ast.Import(names) | ast.ImportFrom(names=names):
                return self.block(node, [self.import_(node, alias) for alias in names])
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                return self._decorated(node)
        return self.block(node, [])

    def _update(self, node: ast.AugAssign) -> int:
        target, value = node.target, self.expression(node.value)
        if isinstance(target, ast.Name):
            old = self.expression(target)
            if isinstance(node.value, ast.List | ast.ListComp):
                return self.call(node, self.node(node, "get", object=old, field="extend"), value)
            return self.store(
                target,
                self.node(node, "operation", operands=[old, value], methods=special_methods(node)),
            )
        old = self.builder.link(
            target, self.node(node, "get", **self.place(target)), self.scope, "part"
        )
        return self.store(
            target,
            self.node(node, "operation", operands=[old, value], methods=special_methods(node)),
        )

    def _match(self, node: ast.Match) -> int:
        subject = self.local()
        tested = self.assign(node, subject, self.expression(node.subject))
        arms = []
        for case in node.cases:
            patterns = (it for it in ast.walk(case.pattern) if isinstance(it, ast.pattern))
            parts = (it for pattern in patterns for it in ast.iter_child_nodes(pattern))
            steps = [self.operation(node, *(it for it in parts if isinstance(it, ast.expr)))]
            for name in bound_names([case.pattern]):
                part = self.node(node, "get", object=self.read(node, subject))
                captured = self.either(node, [self.read(node, subject), part])
                steps.append(self.assign(node, self.scope.find(name), captured))
            guard = self.expression(case.guard) if case.guard else self.node(node, "constant")
            body = self.node(node, "branch", test=guard, arms=[self.statements(node, case.body)])
            arms.append(self.block(node, [*steps, body]))
        whole = self.node(node, "operation", operands=[tested])
        return self.node(node, "branch", test=whole, arms=arms)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> int:
        tested = self.expression(node.test if isinstance(node, ast.While) else node.iter)
        self._loops.append([])
        body = self.statements(node, node.body)
        jumps = self._loops.pop()
        if isinstance(node, ast.While):
            loop = self.node(node, "loop", test=tested, body=body)
        else:
            loop = self.for_each(node, node.target, tested, body)
        for jump in jumps:
            self.builder.nodes[jump]["target"] = loop
        if not node.orelse:
            return loop
        # What ends the loop decides whether its `else` runs.
        return self.node(node, "branch", test=loop, arms=[self.statements(node, node.orelse)])

    def _with(self, node: ast.With | ast.AsyncWith) -> int:
        entries, exits = [], []
        for item in node.items:
            manager = self.local()
            entries.append(self.assign(node, manager, self.expression(item.context_expr)))
            enter, leave = (
                self.call(node, self.node(node, "get", object=self.read(node, manager), field=name))
                for name in ("__enter__", "__exit__")
            )
            target = item.optional_vars
            entries.append(self.store(target, enter) if target else self.block(node, [enter]))
            exits.append(self.block(node, [leave]))
        return self.block(node, [*entries, self.statements(node, node.body), *exits])

    def _try(self, node: ast.Try | ast.TryStar) -> int:
        self._optional.update(node.body if node.handlers else ())
        body, caught, handlers = self.statements(node, node.body), self.local(), []
        for handler in node.handlers:
            steps = [self.expression(handler.type)] if handler.type else []
            if handler.name:
                steps.append(
                    self.assign(node, self.scope.find(handler.name), self.read(node, caught))
                )
            handlers.append(self.block(node, [*steps, self.statements(node, handler.body)]))
        tried = self.node(node, "try", body=body, caught=caught, handlers=handlers)
        orelse = self.either(node, [self.statements(node, node.orelse)])
        return self.block(node, [tried, orelse, self.statements(node, node.finalbody)])

    def import_(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> int:
        served = self.scope.find(hidden_name(node, alias)) if self.scope.kind != "module" else None
        if served is not None:
            value = self.read(node, served)
        elif node in self._optional and self._is_absent(node, alias):
            value = self.node(node, "constant")
        elif isinstance(node, ast.ImportFrom):
            value = self.member(node, self.builder.sources[self.file].origin(node), alias.name)
        else:
            value = self.module(node, alias.name)
            if "." in alias.name and not alias.asname:
                value = self.block(node, [value, self.module(node, bound_name(alias))])
        variable = self.scope.find(bound_name(alias))
        return value if variable is None else self.assign(node, variable, value)

    def _is_absent(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> bool:
        """Whether the import fails on the host too."""
        source = self.builder.sources[self.file]
        name = source.origin(node) if isinstance(node, ast.ImportFrom) else alias.name
        return self.builder.file_of(name) is None and not self.builder.roles.is_installed(name)

    def module(self, at: ast.AST, name: str) -> int:
        if (file := self.builder.file_of(name)) is not None:
            return self.node(at, "module", file=file)
        self.builder.roles.of_module(name)
        return self.node(at, "library", name=name)

    def member(self, at: ast.AST, module: str, name: str) -> int:
        if self.builder.file_of(f"{module}.{name}") is not None:
            return self.module(at, f"{module}.{name}")
        if self.builder.file_of(module) is not None:
            return self.node(at, "get", object=self.module(at, module), field=name)
        self.builder.roles.of_member(module, name)
        return self.node(at, "library", name=f"{module}.{name}")

    def definition(self, node: Function | ast.ClassDef) -> int:
        """Its value, before any decorator."""
        if isinstance(node, ast.ClassDef):
            return self._class(node)
        return self.block(node, self._function(node, node.name, has_receiver=False))

    def lambda_(self, node: ast.Lambda) -> int:
        return self.block(node, self._function(node, "<lambda>", has_receiver=False))

    def _decorated(self, node: Function | ast.ClassDef) -> int:
        made = self.local()
        steps = [self.assign(node, made, self.definition(node))]
        for decorator in reversed(node.decorator_list):
            result = self.call(decorator, self.expression(decorator), self.read(node, made))
            steps.append(
                self.assign(node, made, self.either(node, [self.read(node, made), result]))
            )
        return self.assign(node, self.scope.find(node.name), self.block(node, steps))

    def _function(self, node: Function | ast.Lambda, name: str, has_receiver: bool) -> list[int]:
        """The evaluation of its defaults, and then its closure."""
        given = node.args
        positional = [*given.posonlyargs, *given.args]
        pairs = [*zip(positional[::-1], given.defaults[::-1], strict=False)]
        pairs += [
            (it, value)
            for it, value in zip(given.kwonlyargs, given.kw_defaults, strict=True)
            if value
        ]
        defaults = {
            it.arg: (self.local(), value)
            for it, value in pairs
            if not isinstance(value, ast.Constant)
        }
        steps = [
            self.assign(node, kept, self.expression(value)) for kept, value in defaults.values()
        ]

        fields: Fields = {"name": self.scope.qualified(name)}
        self.builder.functions.append(fields)
        scope = Scope("function", self.scope, len(self.builder.functions) - 1, fields["name"])
        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
        rests = [it for it in (given.vararg, given.kwarg) if it]
        everything = filter(None, [*positional, given.vararg, *given.kwonlyargs, given.kwarg])
        parameters = list(everything)
        with self.within(scope):
            self._declare(body, [it.arg for it in parameters])
            if has_receiver and positional:
                scope.receiver = scope.variables[parameters.pop(0).arg]
            items = []
            for parameter, (kept, _) in defaults.items():
                variable = scope.variables[parameter]
                choices = [self.read(node, variable), self.read(node, kept)]
                items.append(self.assign(node, variable, self.either(node, choices)))
            if isinstance(node, ast.Lambda):
                items.append(self.node(node, "return", value=self.expression(node.body)))
            else:
                items += map(self.statement, node.body)
        fields["parameters"] = [
            {"variable": scope.variables[it.arg], "is_rest": it in rests} for it in parameters
        ]
        fields |= {"receiver": scope.receiver, "body": self.block(node, items)}
        fields["is_async"] = isinstance(node, ast.AsyncFunctionDef)
        return [*steps, self.node(node, "function", function=scope.function)]

    def _declare(self, body: Sequence[ast.AST], parameters: list[str]) -> None:
        scope = self.scope
        scope.globals, scope.nonlocals = declared(body, ast.Global), declared(body, ast.Nonlocal)
        for name in dict.fromkeys([*parameters, *bound_names(body)]):
            if name not in scope.globals | scope.nonlocals:
                scope.variables[name] = self.local(name)

    def _class(self, node: ast.ClassDef) -> int:
        bases = [self.expression(it) for it in [*node.bases, *(it.value for it in node.keywords)]]
        # The interpreter imports it by itself, for `Generic`.
        bases += [self.node(node, "library", name="typing")] if node.type_params else []
        scope = Scope("class", self.scope, self.scope.function, self.scope.qualified(node.name))
        with self.within(scope):
            self._declare(node.body, [])
            members = [it for statement in node.body for it in self._members(statement)]
        # Those that have no name come last, where they are not taken for a record's fields.
        members.sort(key=lambda it: not it["name"])
        return self.node(node, "class", name=node.name, bases=bases, members=members)

    def _members(self, node: ast.stmt) -> list[Fields]:
        def unnamed(values: list[int]) -> list[Fields]:
            return [{"name": "", "value": value} for value in values]

        match node:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                marks = {ast.unparse(it).rpartition(".")[2] for it in node.decorator_list}
                *defaults, closure = self._function(node, name, "staticmethod" not in marks)
                trigger = (
                    "access" if marks & ACCESSORS else "implicit" if name in IMPLICIT else "call"
                )
                name = INITIALIZER if name == "__post_init__" else self.attribute(name)
                others = unnamed(defaults + [self.expression(it) for it in node.decorator_list])
                return [{"name": name, "value": closure, "trigger": trigger}, *others]
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) | ast.ClassDef(name):
                member = {"name": self.attribute(name), "value": self.statement(node)}
                # A dataclass looks these up, though no annotation is evaluated in the enclave.
                if isinstance(node, ast.AnnAssign) and "Var" in ast.unparse(node.annotation):
                    mark = getattr(node.annotation, "value", node.annotation)
                    is_name = isinstance(mark, ast.expr)
                    return [member, *unnamed([self.expression(mark)] if is_name else [])]
                return [member]
        return unnamed([self.statement(node)])
