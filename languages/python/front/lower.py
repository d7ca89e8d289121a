"""Cuts each module into units, and lowers them."""

import ast
import builtins
import copy

from .builder import Builder, Unit
from .lower_statements import Statements, hidden_name
from .project import MAIN, Source
from .roles import Roles
from .scopes import Function, Scope, bound_names, own_nodes

Import = ast.Import | ast.ImportFrom


def lower(sources: list[Source], roles: Roles) -> Builder:
    builder = Builder(sources, roles, [Scope("module") for _ in sources])
    served = [_served_imports(builder, source) for source in sources]
    for file, source in enumerate(sources):
        stated = (it.names for it in ast.walk(source.tree) if isinstance(it, ast.Global))
        names = [
            *bound_names([*served[file], source.tree]),
            *(it for each in stated for it in each),
        ]
        for name in names:
            _declare(builder, file, name)
    for file, source in enumerate(sources):
        lowering = Statements(builder, file)
        stars = {it: _star_names(builder, file, it) for it in source.tree.body if _is_star(it)}
        for statement in served[file]:
            _add(lowering, statement, None, "link", lowering.statement(statement))
        for statement in top_level(source):
            _add_statement(lowering, statement, stars.get(statement, []))
        _bind_in_package(lowering, source)
    return builder


def top_level(source: Source) -> list[ast.stmt]:
    """With `if __name__ == "__main__":` decided, so that its statements are placed one by one."""
    statements = []
    for statement in source.tree.body:
        if (
            isinstance(statement, ast.If)
            and ast.unparse(statement.test) == "__name__ == '__main__'"
        ):
            statements += statement.body if source.name == MAIN else statement.orelse
        else:
            statements.append(statement)
    return statements


def _declare(builder: Builder, file: int, name: str) -> int:
    variables = builder.modules[file].variables
    if name not in variables:
        variables[name] = builder.variable(name, {"module": file})
    return variables[name]


def _add(
    lowering: Statements, statement: ast.stmt, written: ast.stmt | None, kind: str, body: int
) -> None:
    decorators = getattr(statement, "decorator_list", [])
    fields = {"file": lowering.file, "kind": kind, "body": body}
    fields["decorators"] = [lowering.expression(it) for it in decorators]
    lowering.builder.units.append(Unit(lowering.file, statement, written))
    lowering.builder.unit_fields.append(fields)


def _add_statement(lowering: Statements, statement: ast.stmt, star_names: list[str]) -> None:
    scope = lowering.scope
    if isinstance(statement, Function | ast.ClassDef):
        body = lowering.assign(
            statement, scope.find(statement.name), lowering.definition(statement)
        )
        _add(lowering, statement, statement, "definition", body)
    elif isinstance(statement, Import):
        aliases = [ast.alias(it) for it in star_names] if _is_star(statement) else statement.names
        for alias in aliases:
            single = _with_names(statement, alias)
            _add(lowering, single, statement, "link", lowering.import_(single, alias))
    else:
        _add(lowering, statement, statement, "statement", lowering.statement(statement))


def _with_names(statement: Import, alias: ast.alias) -> Import:
    single = copy.copy(statement)
    single.names = [ast.copy_location(alias, statement)]
    return single


def _is_star(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*"


def _star_names(builder: Builder, file: int, statement: ast.stmt) -> list[str]:
    """Those that the module uses. A library is taken to have all that are not found elsewhere."""
    assert isinstance(statement, ast.ImportFrom)
    source = builder.sources[file]
    used = {it.id for it in ast.walk(source.tree) if isinstance(it, ast.Name)}
    if (origin := builder.file_of(source.origin(statement))) is not None:
        names = {it for it in used & builder.modules[origin].variables.keys() if it[0] != "_"}
    else:
        every = {name for it in ast.walk(source.tree) for name in _names_bound_by(it)}
        theirs = (it.variables for it in builder.modules if it is not builder.modules[file])
        names = used.difference(every, dir(builtins), *theirs)
    for name in sorted(names):
        _declare(builder, file, name)
    return sorted(names)


def _names_bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.arg):
        return [node.arg]
    is_leaf = isinstance(node, ast.Name | ast.alias | Function | ast.ClassDef | ast.ExceptHandler)
    return list(bound_names([node])) if is_leaf else []


def _served_imports(builder: Builder, source: Source) -> list[ast.stmt]:
    """Top-level imports that stand in for functions' imports of the host's modules."""
    top = set(own_nodes([source.tree]))
    served: dict[str, ast.stmt] = {}
    for node in ast.walk(source.tree):
        if not isinstance(node, Import) or node in top:
            continue
        for alias in node.names:
            if isinstance(node, ast.Import):
                module = name = alias.name if alias.asname else alias.name.partition(".")[0]
            else:
                module, name = source.origin(node), alias.name
            if builder.file_of(module) is None and builder.roles.of_module(module) == "host":
                hidden = hidden_name(node, alias)
                served[hidden] = _with_names(node, ast.alias(name, hidden))
    return list(served.values())


def _bind_in_package(lowering: Statements, source: Source) -> None:
    """Importing a module makes it a field of its package."""
    package, _, name = source.name.rpartition(".")
    if (file := lowering.builder.file_of(package)) is not None:
        nothing = ast.fix_missing_locations(ast.Pass())
        variable = _declare(lowering.builder, file, name)
        body = lowering.assign(nothing, variable, lowering.module(nothing, source.name))
        _add(lowering, nothing, None, "link", body)
