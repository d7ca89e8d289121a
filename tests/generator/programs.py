"""Whole random programs: globals of every label, helpers, functions and `main`."""

from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from random import Random
from string import ascii_letters, digits

from blocks import EXIT, FINISH, RETURN, block, leaving
from expressions import constant, expression
from scopes import (
    ANY,
    FREE,
    HOST,
    LENGTH,
    SCALARS,
    U32,
    U64,
    Frame,
    Function,
    Label,
    Lines,
    Object,
    Scope,
    Statement,
    Variable,
    is_secret,
)
from statements import call_statement, coloring, new_value

COLORS = ("blue", "red", "green")
HELPERS = "".join(
    Path(__file__).with_name(name).read_text(encoding="utf-8")
    for name in ("helpers.h", "features.h")
)
LEVELS = ("-O0", "-O2", "-O1", "-O0", "-O3", "-O0", "-Os")
MOST_RECURSIONS = 4


@dataclass(frozen=True)
class Program:
    lines: Lines

    def source(self) -> str:
        text = [HELPERS]
        depth = 0
        for line in self.lines:
            if isinstance(line, str):
                depth -= line.startswith("}")
                text.append("  " * depth + line)
                depth += line.endswith("{")
        return "\n".join(text) + "\n"


def generate(seed: int) -> Program:
    """Every function of the program can be reached from `main`."""
    dice = Random(seed)
    main = Function("main", HOST, dice.choice((FREE, HOST)), ())
    scope = Scope(dice, count(1), COLORS[: dice.choice((2, 2, 3))], main)
    lines: Lines = []
    for label in scope.owners:
        more, scope = _globals(scope, label)
        lines += more
    lines += _finish(scope)
    for is_generic in [True] * dice.randint(1, 2) + [False] * dice.randint(1, 3):
        function = _signature(scope, is_generic)
        lines += _definition(scope, function)
        scope = replace(scope, functions=(*scope.functions, function))
    return Program([*lines, *_main(scope)])


def host_inputs(seed: int) -> list[str]:
    """One that ends early, and two that seldom do."""
    dice = Random(seed)
    return ["".join(dice.choices(ascii_letters + digits, k=size)) for size in (12, 100, 100)]


def compiler_flags(seed: int) -> list[str]:
    return ["-w", LEVELS[seed % len(LEVELS)], *(["-g"] if seed % 3 == 0 else [])]


def _globals(scope: Scope, label: Label) -> Statement:
    color = coloring(label)
    lines: Lines = []
    for scalar in (U64, scope.dice.choice(SCALARS)):
        variable = Variable(scope.name(f"{label}_value"), label, scalar, in_memory=True)
        value = scalar.narrow(constant(scope))
        storage = "static _Thread_local" if scope.chance(0.15) else "static"
        lines.append(f"{storage} {scalar.name} {color}{variable.text} = {value};")
        scope = scope.declaring(variable)
    for name in ("array", "spare"):
        elements = ", ".join(str(scope.dice.getrandbits(12)) for _ in range(LENGTH))
        lines.append(f"static uint32_t {color}{label}_{name}[{LENGTH}] = {{{elements}}};")
        scope = scope.with_array(Object(f"{label}_{name}", label, is_global=True))
    lines += [
        f"static uint32_t {color}*{label}_cursor = {label}_array;",
        f"static struct record {color}{label}_record = {{7, -2, 1.5, {{1, 2, 3, 4}}}};",
        f"static struct node {color}*{label}_list;",
        "",
    ]
    return lines, replace(
        scope.with_array(Object(f"{label}_cursor", label, is_global=True)),
        records=(*scope.records, Object(f"{label}_record", label)),
        lists=(*scope.lists, Object(f"{label}_list", label)),
    )


def _finish(scope: Scope) -> Lines:
    """A function that shows all global state, and makes the exit status."""
    lines: Lines = ["static int finish(uint64_t result) {"]
    for label in scope.owners:
        parts = [item.type.widen(item.text) for item in scope.variables if item.label == label]
        parts += [f"digest({item.text})" for item in scope.arrays if item.label == label]
        parts += [f"digest_record(&{label}_record)", f"total({label}_list)"]
        state = " + ".join(f"{part} * {2 * place + 1}" for place, part in enumerate(parts))
        shown = f"cleave_declassify({state})" if is_secret(label) else state
        lines.append(f'printf("{label} %lx\\n", {shown});')
    return [*lines, "show_features();", "return result % 100;", "}", ""]


def _signature(scope: Scope, is_generic: bool) -> Function:
    dice = scope.dice
    if not is_generic and scope.chance(0.25):
        argument = Variable(scope.name("x"), HOST, U64)
        control = dice.choice((FREE, HOST))
        return Function(scope.name("entry"), HOST, control, (argument,), is_entry=True)
    if is_generic:
        control, result, labels = dice.choice((FREE, ANY)), ANY, [ANY]
    else:
        control = scope.label()
        labels = [control] if is_secret(control) else list(scope.owners)
        result = dice.choice([*labels, FREE, FREE] if control == FREE else labels)
    is_recursive = scope.chance(0.3)
    parameters: list[Variable | Object] = []
    if is_recursive:
        parameters.append(Variable("depth", control, U32, read_only=True))
    parameters.append(Variable(scope.name("x"), dice.choice(labels), dice.choice(SCALARS)))
    # A free value that a recursion carries could become the host's, as in a loop.
    others = labels if is_recursive else [*labels, FREE, *([] if is_generic else [HOST])]
    for _ in range(dice.randint(0, 2)):
        parameters.append(Variable(scope.name("x"), dice.choice(others), dice.choice(SCALARS)))
    if scope.chance(0.4):
        parameters.append(Object(scope.name("p"), dice.choice(labels)))
    name = scope.name("helper" if is_generic else "function")
    return Function(name, result, control, tuple(parameters), is_recursive)


def _entered(scope: Scope, function: Function, jumps: tuple[str, ...]) -> Statement:
    """The start of a body. Its first variable is there for free expressions to use."""
    scope = replace(scope, function=function, frames=(Frame(function.control, jumps),))
    if function.is_generic:
        scope = replace(scope, variables=(), arrays=(), records=(), lists=())
    for parameter in function.parameters:
        if isinstance(parameter, Object):
            scope = scope.with_array(parameter)
        else:
            scope = scope.declaring(parameter)
    variable = Variable(scope.name("v"), FREE, U64)
    return [f"uint64_t {variable.text} = {constant(scope)};"], scope.declaring(variable)


def _declaration(scope: Scope, parameter: Variable | Object) -> str:
    color = coloring(parameter.label) if scope.chance(0.3) else ""
    if isinstance(parameter, Object):
        return f"uint32_t {color}*{parameter.text}"
    return f"{parameter.type.name} {color}{parameter.text}"


def _definition(outside: Scope, function: Function) -> Lines:
    lines, scope = _entered(outside, function, (RETURN,))
    size = scope.dice.randint(2, 6) if function.is_generic else scope.dice.randint(4, 12)
    if function.is_recursive:
        size //= 2
        more, scope = block(scope, size)
        lines += [*more, f"if (depth == 0) {leaving(scope, RETURN)}"]
        more, scope = new_value(scope, function.result, _recursive_call(scope))
        lines += more
    more, scope = block(scope, size)
    lines += [*more, RETURN.format(expression(scope, function.result))]
    if function.is_recursive:
        function.cost *= MOST_RECURSIONS
    parameters = ", ".join(_declaration(scope, item) for item in function.parameters)
    return [f"static uint64_t {function.name}({parameters}) {{", *lines, "}", ""]


def _recursive_call(scope: Scope) -> str:
    arguments = [
        item.text if isinstance(item, Object) else item.type.narrow(expression(scope, item.label))
        for item in scope.function.parameters[1:]
    ]
    return f"{scope.function.name}(depth - 1, {', '.join(arguments)})"


def _main(outside: Scope) -> Lines:
    lines, scope = _entered(outside, outside.function, (FINISH, EXIT))
    more, scope = new_value(scope, HOST, "(uint64_t)getchar()")
    lines += [
        "for (int i = 0; i < 8; i++) host_array[i] += getchar();",
        "host_tally = digest(host_array);",
        *more,
    ]
    for function in scope.functions:
        more, scope = block(scope, scope.dice.randint(2, 9))
        called = call_statement(scope, function)
        assert called
        scope = called[1]
        result = scope.variables[-1]
        shown = result.type.widen(result.text)
        shown = f"cleave_declassify({shown})" if is_secret(result.label) else shown
        lines += [*more, *called[0], f'printf("{function.name} %lx\\n", {shown});']
    more, scope = block(scope, scope.dice.randint(4, 12))
    return ["int main(void) {", *lines, *more, leaving(scope, FINISH), "}"]
