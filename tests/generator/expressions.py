"""Random expressions of an exact label.

Each has type uint64_t and no side effect, so the order of evaluation does not matter. None is a
constant expression, which would let the front end drop the code that it guards.
"""

from scopes import (
    ANY,
    FREE,
    HOST,
    LENGTH,
    RECORD_FIELDS,
    SCALARS,
    U32,
    Frame,
    Function,
    Label,
    Object,
    Scope,
    Variable,
    is_secret,
)

# The most statements that one call may add to a run of its caller.
CALL_BUDGET = 1500

BINARY = (
    *("({} + {})", "({} + {})", "({} - {})", "({} ^ {})", "({} ^ {})", "({} | {})"),
    "({} * ({} | 1))",
    "({} >> ({} & 7))",
    "({} << ({} & 7))",
    "({} % (({} & 1023) + 1))",
    "(uint64_t)((int32_t){} / (int64_t)(({} & 15) + 1))",
    "(uint64_t)((int64_t){} >> ({} & 15))",
    "scramble({}, {})",
)
COMPARISONS = (
    "({} ^ {}) & 1",
    "({} + {}) % 3 == 0",
    "({} & 3) != ({} & 3)",
    "(uint8_t){} < (uint8_t){}",
    "(int8_t){} >= (int8_t){}",
    "(int16_t){} * 0.5 < (int16_t){}",
)


def constant(scope: Scope) -> str:
    return f"{scope.dice.getrandbits(scope.dice.choice((3, 8, 8, 16, 32, 64)))}ul"


def expression(scope: Scope, label: Label, depth: int = 2) -> str:
    if depth <= 0:
        return _variable(scope, label, 0)
    return scope.first_of(FORMS, label, depth - 1)


def operand(scope: Scope, label: Label, depth: int = 1) -> str:
    """Anything that combines with `label`."""
    if scope.chance(0.2):
        return constant(scope)
    return expression(scope, FREE if scope.chance(0.45) else label, depth)


def index(scope: Scope, label: Label, depth: int = 0) -> str:
    return f"{operand(scope, label, depth)} % {LENGTH}"


def condition(scope: Scope, label: Label, depth: int = 1) -> str:
    if depth <= 0 or scope.chance(0.7):
        return f"({scope.dice.choice(COMPARISONS).format(*_pair(scope, label, depth))})"
    # A host test may come before a secret one, never after.
    first = scope.dice.choice((FREE, label, HOST if scope.is_public and label != FREE else label))
    second = FREE if first == label and scope.chance(0.3) else label
    left = condition(scope, first, depth - 1)
    right = condition(scope.under(Frame(first)), second, depth)
    return f"({scope.dice.choice(('', '', '!'))}{left} {scope.dice.choice(('&&', '||'))} {right})"


def memory_place(scope: Scope, label: Label, depth: int = 0) -> Variable | None:
    """An element of an array, or a field of a struct."""
    if scope.chance(0.3) and (record := scope.pick(scope.records, label)):
        name, scalar = scope.dice.choice(list(RECORD_FIELDS.items()))
        return Variable(f"{record.text}.{name}", label, scalar, in_memory=True)
    if array := scope.pick(scope.arrays, label):
        return Variable(f"{array.text}[{index(scope, label, depth)}]", label, U32, in_memory=True)
    return None


def call(scope: Scope, callee: Function, binding: Label, depth: int = 1) -> str | None:
    """A call in which `binding` stands for ANY, if the scope has arguments for it."""
    arguments = []
    for parameter in callee.parameters:
        label = binding if parameter.label == ANY else parameter.label
        if isinstance(parameter, Object):
            array = scope.pick(scope.arrays, label)
            if not array:
                return None
            arguments.append(array.text)
        else:
            arguments.append(parameter.type.narrow(expression(scope, label, depth)))
    if callee.is_recursive:
        arguments[0] = f"{arguments[0]} & 3"
    scope.function.cost += callee.cost * scope.repeats
    scope.function.has_objects |= callee.has_objects
    return f"{callee.name}({', '.join(arguments)})"


def affordable(scope: Scope) -> list[Function]:
    return [callee for callee in scope.functions if callee.cost * scope.repeats <= CALL_BUDGET]


def _pair(scope: Scope, label: Label, depth: int) -> list[str]:
    pair = [expression(scope, label, depth), operand(scope, label, depth)]
    if pair[0] == pair[1]:
        pair[1] = constant(scope)
    scope.dice.shuffle(pair)
    return pair


def _variable(scope: Scope, label: Label, _depth: int) -> str:
    suitable = [variable for variable in scope.variables if variable.label == label]
    # The newest are the likeliest, so that computed values get used.
    variable = scope.dice.choice(suitable[-3:] if scope.chance(0.6) else suitable)
    return variable.type.widen(variable.text)


def _load(scope: Scope, label: Label, depth: int) -> str | None:
    place = memory_place(scope, label, depth)
    return place.type.widen(place.text) if place else None


def _lookup(scope: Scope, label: Label, depth: int) -> str:
    return f"(uint64_t)table[{expression(scope, label, depth)} % {LENGTH}]"


def _binary(scope: Scope, label: Label, depth: int) -> str:
    return scope.dice.choice(BINARY).format(*_pair(scope, label, depth))


def _truth(scope: Scope, label: Label, depth: int) -> str:
    return f"(uint64_t){condition(scope, label, depth)}"


def _choice(scope: Scope, label: Label, depth: int) -> str:
    test = scope.dice.choice((FREE, label, HOST if scope.is_public and label != FREE else label))
    inside = scope.under(Frame(test))
    if test == label and scope.chance(0.3):
        first = scope.dice.randrange(100)
        choices = [f"{first}ul", f"{first + scope.dice.randrange(1, 100)}ul"]
    else:
        choices = _pair(inside, label, depth)
    return f"({condition(scope, test, depth)} ? {choices[0]} : {choices[1]})"


def _classify(scope: Scope, label: Label, depth: int) -> str | None:
    if label != FREE:
        return None
    if scope.is_public:
        scalar = scope.dice.choice(SCALARS)
        return scalar.widen(f"cleave_classify({scalar.narrow(expression(scope, HOST, depth))})")
    earlier = [item for item in scope.variables if item.label == HOST and not item.in_memory]
    if not earlier:
        return None
    variable = scope.dice.choice(earlier)
    return variable.type.widen(f"cleave_classify({variable.text})")


def _declassify(scope: Scope, label: Label, depth: int) -> str | None:
    if label != FREE or not scope.is_public:
        return None
    scalar = scope.dice.choice(SCALARS)
    secret = expression(scope, scope.dice.choice(scope.colors), depth)
    return scalar.widen(f"cleave_declassify({scalar.narrow(secret)})")


def _helper(scope: Scope, label: Label, depth: int) -> str | None:
    helpers = [
        callee
        for callee in affordable(scope)
        if callee.is_pure and not (label == FREE and callee.has_objects)
    ]
    return call(scope, scope.dice.choice(helpers), label, depth) if helpers else None


def _function_pointer(scope: Scope, label: Label, depth: int) -> str:
    test = condition(scope, FREE if is_secret(label) else label, 0)
    return f"({test} ? scramble : rotate)({', '.join(_pair(scope, label, depth))})"


def _summary(scope: Scope, label: Label, _depth: int) -> str | None:
    array, other = scope.pick(scope.arrays, label), scope.pick(scope.arrays, label)
    if not array or not other:
        return None
    options = [f"digest({array.text})", f"(uint64_t)(memcmp({array.text}, {other.text}, 12) < 0)"]
    if chain := scope.pick(scope.lists, label):
        options.append(f"total({chain.text})")
    return scope.dice.choice(options)


FORMS = {
    _variable: 5,
    _load: 3,
    _lookup: 0.7,
    _binary: 5,
    _truth: 0.4,
    _choice: 1,
    _classify: 4,
    _declassify: 4,
    _helper: 1.5,
    _function_pointer: 0.15,
    _summary: 0.5,
}
