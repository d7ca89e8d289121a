"""Random control flow.

A loop or labelled block takes its label before its body is written. The body then obeys the rules
for a branch of that label throughout, so a jump anywhere in it cannot make earlier lines ill-typed.
"""

from collections.abc import Callable

from expressions import condition, expression, operand
from features import FEATURES
from scopes import FREE, HOST, U32, Frame, Lines, Scope, Statement, Variable
from statements import SIMPLE, allocation, keep_results

MOST_TURNS = 4
MOST_FRAMES = 5
# These stand for statements that need a value of the function's result label.
RETURN = "return {};"
FINISH = "return finish({});"
EXIT = "exit(finish({}));"


def block(scope: Scope, size: int) -> Statement:
    """About `size` statements, nested ones included."""
    lines: Lines = []
    start = scope
    while size > 0:
        lines.append(scope)
        scope.function.cost += scope.repeats
        if size > 1 and len(scope.frames) < MOST_FRAMES and scope.chance(0.45):
            used = scope.dice.randint(2, min(size, 10))
            lines += scope.first_of(COMPOUND, used - 1)
        else:
            used = 1
            more, scope = scope.first_of({**SIMPLE, **FEATURES, _jump: 20})
            lines += more
        size -= used
    return [*lines, *keep_results(start, scope)], scope


def leaving(scope: Scope, jump: str) -> str:
    return jump.format(expression(scope, scope.function.result, 1)) if "{}" in jump else jump


def _body(scope: Scope, size: int) -> Lines:
    return block(scope, size)[0]


def _jump(scope: Scope) -> Statement | None:
    label = scope.label()
    jumps = scope.jumps(label)
    if not jumps:
        return None
    jump = scope.dice.choice(jumps)
    test = condition(scope, label)
    if "{}" in jump:
        # Leaving a function often would leave most of it untried.
        if scope.chance(0.5 if jump == RETURN else 0.85):
            return None
        test = f"({expression(scope, label, 1)} % 7 == 3)"
    return [f"if {test} {leaving(scope.under(Frame(label)), jump)}"], scope


def _branch(scope: Scope, size: int) -> Lines:
    label = scope.label()
    inside = scope.under(Frame(label, is_guarded=True))
    other = size // 2 if scope.chance(0.5) else 0
    lines = [f"if {condition(scope, label)} {{", *_body(inside, size - other)]
    if other:
        lines += ["} else {", *_body(inside, other)]
    return [*lines, "}"]


def _switch(scope: Scope, size: int) -> Lines:
    label = scope.label()
    inside = scope.under(Frame(label, ("break;",)))
    cases = ["case 0:", "case 1: case 4:", "case 2:", "default:"]
    lines: Lines = [f"switch ({expression(scope, label, 1)} % 5) {{"]
    count = min(size + 1, scope.dice.randint(2, 4))
    for case in scope.dice.sample(cases, count):
        lines += [f"{case} {{", *_body(inside, max(1, size // count))]
        lines += ["break;", "}"] if scope.chance(0.7) else ["}"]
    return [*lines, "}"]


def _counted_loop(scope: Scope, size: int) -> Lines:
    """Its counter stays free even if the host can end it, since a free test bounds every turn."""
    label = scope.label()
    counter, limit, again = scope.name("i"), scope.name("n"), scope.name("again")
    shape = scope.dice.choice(("up", "up", "down", "do", "goto"))
    jumps = (f"goto {again}_end;",) if shape == "goto" else ("break;", "continue;")
    inside = scope.under(Frame(label, jumps), MOST_TURNS)
    inside = inside.declaring(Variable(counter, FREE, U32, read_only=True))

    def tests(bound: str) -> str:
        if scope.chance(0.6):
            return bound
        both = [bound, f"({condition(inside, label, 0)} || {condition(inside, label, 0)})"]
        scope.dice.shuffle(both)
        return " && ".join(both)

    lines: Lines = [f"int {limit} = {operand(scope, FREE)} % {MOST_TURNS} + 1;"]
    body = _body(inside, size)
    if shape == "up":
        head = f"int {counter} = 0; {tests(f'{counter} < {limit}')}; {counter}++"
        return [*lines, f"for ({head}) {{", *body, "}"]
    if shape == "down":
        head = f"int {counter} = 2 * {limit}; {tests(f'{counter} > 0')}; {counter} -= 2"
        return [*lines, f"for ({head}) {{", *body, "}"]
    lines.append(f"int {counter} = 0;")
    test = tests(f"++{counter} < {limit}")
    if shape == "do":
        return [*lines, "do {", *body, f"}} while ({test});"]
    return [*lines, f"{again}: {{", *body, "}", f"if ({test}) goto {again};", f"{again}_end:;"]


def _owned_loop(scope: Scope, size: int) -> Lines:
    """The host, or a secret, sets the number of turns."""
    label = scope.owner()
    counter = scope.name("i")
    inside = scope.under(Frame(label, ("break;", "continue;"), is_guarded=True), MOST_TURNS)
    inside = inside.declaring(Variable(counter, label, U32, read_only=True))
    turns = "(uint64_t)getchar()" if label == HOST else expression(scope, label, 1)
    start = f"uint32_t {counter} = {turns} % {MOST_TURNS + 1};"
    return [start, f"while ({counter}--) {{", *_body(inside, size), "}"]


def _irreducible_loop(scope: Scope, size: int) -> Lines:
    """A goto may enter it halfway."""
    label = scope.label()
    counter, middle = scope.name("i"), scope.name("middle")
    inside = scope.under(Frame(label, ("break;", "continue;")), MOST_TURNS)
    inside = inside.declaring(Variable(counter, label, U32, read_only=True))
    return [
        f"uint32_t {counter} = {expression(scope, label, 1)} % {MOST_TURNS};",
        f"if {condition(scope, label)} goto {middle};",
        f"while ({counter}--) {{",
        *("{", *_body(inside, size // 2), "}"),
        f"{middle}:;",
        *_body(inside, size - size // 2),
        "}",
    ]


def _labelled_block(scope: Scope, size: int) -> Lines:
    end = scope.name("done")
    inside = scope.under(Frame(scope.label(), (f"goto {end};",)))
    return ["{", *_body(inside, size), "}", f"{end}:;"]


def _heap_block(scope: Scope, size: int) -> Lines:
    (lines, inside), release = allocation(scope)
    return ["{", *lines, *_body(inside, size), release, "}"]


COMPOUND: dict[Callable[..., Lines | None], float] = {
    _branch: 6,
    _switch: 1.5,
    _counted_loop: 4,
    _owned_loop: 2,
    _irreducible_loop: 0.7,
    _labelled_block: 1,
    _heap_block: 1,
}
