"""Random statements that hold no others. Each function gives None where it would be ill-typed."""

from dataclasses import replace

from expressions import (
    affordable,
    call,
    condition,
    constant,
    expression,
    index,
    memory_place,
    operand,
)
from scopes import (
    ANY,
    FREE,
    HOST,
    LENGTH,
    SCALARS,
    U64,
    Frame,
    Function,
    Label,
    Lines,
    Object,
    Scope,
    Statement,
    Variable,
)

ARRAY_BYTES = 4 * LENGTH
THREAD_COST = 50
CALLERS = ("call_back", "call_on_thread", "call_at_exit", "call_and_jump", "call_in_handler")


def coloring(label: Label) -> str:
    return "" if label in (FREE, HOST, ANY) else f"color({label}) "


def new_value(scope: Scope, label: Label, value: str) -> Statement:
    variable = Variable(scope.name("v"), label, scope.dice.choice(SCALARS))
    line = f"{variable.type.name} {variable.text} = {variable.type.narrow(value)};"
    return [line], scope.declaring(variable)


def call_statement(scope: Scope, callee: Function) -> Statement | None:
    if scope.is_public or callee.is_generic:
        binding = scope.owner()
    elif callee.control == scope.secret and all(item.label != HOST for item in callee.parameters):
        binding = callee.control
    else:
        return None
    text = call(scope, callee, binding)
    if not text:
        return None
    return new_value(scope, binding if callee.is_generic else callee.result, text)


def keep_results(start: Scope, end: Scope) -> Lines:
    """Folds most locals declared since `start` into older ones, so that a wrong one shows."""
    variables = end.variables[len(start.variables) :]
    values = [(item.label, item.type.widen(item.text)) for item in variables]
    values += [(item.label, f"digest({item.text})") for item in end.arrays[len(start.arrays) :]]
    lines: Lines = []
    for label, value in values:
        owner = end.owner() if label == FREE else label
        kept = next(item for item in end.variables if item.label == owner and not item.read_only)
        if end.chance(0.75):
            folded = f"({kept.type.widen(kept.text)} * 5 + {value})"
            lines.append(f"{kept.text} = {kept.type.narrow(folded)};")
    return lines


def _call(scope: Scope) -> Statement | None:
    callees = affordable(scope)
    return call_statement(scope, scope.dice.choice(callees)) if callees else None


def _value(scope: Scope) -> Statement:
    label = scope.label()
    return new_value(scope, label, expression(scope, label))


def _colored_local(scope: Scope) -> Statement | None:
    label = scope.owner()
    if not coloring(label):
        return None
    variable = Variable(scope.name("v"), label, scope.dice.choice(SCALARS), in_memory=True)
    storage, value = (
        ("static ", constant(scope)) if scope.chance(0.3) else ("", operand(scope, label))
    )
    declared = f"{storage}{variable.type.name} {coloring(label)}{variable.text}"
    return [f"{declared} = {variable.type.narrow(value)};"], scope.declaring(variable)


def _assignment(scope: Scope) -> Statement | None:
    label = scope.label()
    targets = [item for item in scope.variables if item.label == label and scope.may_assign(item)]
    target = memory_place(scope, label, 1) if scope.chance(0.4) else None
    if not target and not targets:
        return None
    target = target or scope.dice.choice(targets)
    if scope.chance(0.6):
        # Keeping the old value lets every earlier step show in the output.
        value = f"({target.type.widen(target.text)} * 3 + {operand(scope, label, 2)})"
    elif target.in_memory and "." not in target.text:
        value = operand(scope, label, 2)
    else:
        value = expression(scope, label)
    return [f"{target.text} = {target.type.narrow(value)};"], scope


def _local_array(scope: Scope) -> Statement:
    array = Object(scope.name("a"), scope.owner())
    color = coloring(array.label) if scope.chance(0.4) else ""
    first = (operand if color else expression)(scope, array.label, 1)
    elements = f"{first}, {operand(scope, array.label, 0)}, {scope.dice.randrange(1000)}"
    scope.function.has_objects = True
    return [f"uint32_t {color}{array.text}[{LENGTH}] = {{{elements}}};"], scope.with_array(array)


def _local_record(scope: Scope) -> Statement:
    record = Object(scope.name("r"), scope.owner())
    source = scope.pick(scope.records, record.label) if scope.chance(0.5) else None
    value = source.text if source else f"make_record({expression(scope, record.label, 1)})"
    scope.function.has_objects = True
    line = f"struct record {record.text} = {value};"
    return [line], replace(scope, records=(*scope.records, record))


def _record_copy(scope: Scope) -> Statement | None:
    label = scope.owner()
    target, source = scope.pick(scope.records, label), scope.pick(scope.records, label)
    if not target or not source:
        return None
    value = source.text if scope.chance(0.4) else f"blend({source.text}, {operand(scope, label)})"
    return [f"{target.text} = {value};"], scope


def _scalar_pointer(scope: Scope) -> Statement | None:
    place = memory_place(scope, scope.owner(), 1)
    if not place:
        return None
    name = scope.name("p")
    line = f"{place.type.name} *{name} = &{place.text};"
    return [line], scope.declaring(replace(place, text=f"(*{name})"))


def _array_pointer(scope: Scope) -> Statement | None:
    label = scope.owner()
    first, second = scope.pick(scope.arrays, label), scope.pick(scope.arrays, label)
    if not first or not second:
        return None
    test = condition(scope, scope.dice.choice((FREE, label, HOST if scope.is_public else label)))
    choice = f"{test} ? {first.text} : {second.text}"
    if first.is_global and second.is_global:
        return [f"{label}_cursor = {choice};"], scope
    pointer = Object(scope.name("p"), label)
    return [f"uint32_t *{pointer.text} = {choice};"], scope.with_array(pointer)


def _list_change(scope: Scope) -> Statement | None:
    chain = scope.pick(scope.lists, scope.owner())
    if not chain:
        return None
    if scope.chance(0.3):
        return new_value(scope, chain.label, f"pop(&{chain.text})")
    return [f"push(&{chain.text}, {operand(scope, chain.label)});"], scope


def _library_call(scope: Scope) -> Statement | None:
    label = scope.owner()
    target, source = scope.pick(scope.arrays, label), scope.pick(scope.arrays, label)
    if not target or not source:
        return None
    size = f"{operand(scope, label, 0)} % {ARRAY_BYTES - 3}"
    value = operand(scope, label, 0)
    options = (
        f"memmove({target.text}, {source.text} + 1, {size});",
        f"memset({target.text}, (uint8_t){value}, {size});",
        f"qsort({target.text}, {LENGTH}, sizeof(uint32_t), ascending);",
        f'snprintf((char *){target.text}, {ARRAY_BYTES}, "%lx", {value});',
    )
    return [scope.dice.choice(options)], scope


def _bytes_crossing(scope: Scope) -> Statement | None:
    if not scope.is_public:
        return None
    color = scope.dice.choice(scope.colors)
    inside, outside = scope.pick(scope.arrays, color), scope.pick(scope.arrays, HOST)
    assert inside and outside
    if scope.chance(0.5):
        size = f"{operand(scope, color)} % {ARRAY_BYTES + 1}"
        return [f"cleave_declassify_bytes({outside.text}, {inside.text}, {size});"], scope
    size = f"{operand(scope, HOST)} % {ARRAY_BYTES + 1}"
    copy = f"cleave_classify_bytes({inside.text}, {ARRAY_BYTES}, {outside.text}, {size})"
    return new_value(scope, FREE, copy)


def _input(scope: Scope) -> Statement | None:
    return new_value(scope, HOST, "(uint64_t)getchar()") if scope.is_public else None


def _output(scope: Scope) -> Statement | None:
    if not scope.is_public:
        return None
    label = scope.label()
    value = expression(scope, label, 1)
    shown = f"cleave_declassify({value})" if coloring(label) else value
    return [f'printf("{scope.name("o")} %lx\\n", {shown});'], scope


def _assertion(scope: Scope) -> Statement:
    failure = f"({expression(scope, scope.label(), 1)} | 1) == 0"
    return [f"assert(!({failure}));" if scope.chance(0.5) else f"if ({failure}) abort();"], scope


def _chosen_value(scope: Scope) -> Statement:
    """Free values, which take the label of the branch that chooses between them."""
    variable = Variable(scope.name("v"), scope.owner(), U64)
    inside = scope.under(Frame(variable.label))
    chosen = f"{expression(inside, FREE, 1)} + 1"
    return [
        f"uint64_t {variable.text} = {operand(scope, FREE)};",
        f"if {condition(scope, variable.label)} {variable.text} = {chosen};",
    ], scope.declaring(variable)


def _secret_or_free(scope: Scope) -> Statement | None:
    """The host may choose between a secret and free values."""
    if not scope.is_public:
        return None
    variable = Variable(scope.name("v"), scope.dice.choice(scope.colors), U64)
    choices = [expression(scope, variable.label, 1), operand(scope, FREE)]
    scope.dice.shuffle(choices)
    return [
        f"uint64_t {variable.text} = {choices[0]};",
        f"if {condition(scope, HOST)} {variable.text} = {choices[1]};",
    ], scope.declaring(variable)


def _entry(scope: Scope) -> Statement | None:
    """Hands a function to the host, which calls it back, perhaps on another thread or later."""
    entries = [callee for callee in affordable(scope) if callee.is_entry]
    if not scope.is_public or not entries:
        return None
    entry = scope.dice.choice(entries)
    scope.function.cost += (entry.cost + THREAD_COST) * scope.repeats
    caller = scope.dice.choice(CALLERS)
    return new_value(scope, HOST, f"{caller}({entry.name}, {expression(scope, HOST, 1)})")


def allocation(scope: Scope) -> tuple[Statement, str]:
    """An uncolored allocation that takes the label of what is stored in it, and its release."""
    array = Object(scope.name("h"), scope.owner())
    count = f"{LENGTH} + {index(scope, array.label)}"
    maker = scope.dice.choice((f"calloc({count}, 4)", f"allocate(({count}) * 4)"))
    store = f"{array.text}[{index(scope, array.label)}] = {expression(scope, array.label, 1)};"
    scope.function.has_objects = True
    made: Statement = ([f"uint32_t *{array.text} = {maker};", store], scope.with_array(array))
    return made, f"free({array.text});"


SIMPLE = {
    _value: 4,
    _colored_local: 1,
    _assignment: 10,
    _call: 4,
    _chosen_value: 0.8,
    _secret_or_free: 0.8,
    _entry: 2.5,
    _local_array: 1,
    _local_record: 0.6,
    _record_copy: 0.6,
    _scalar_pointer: 0.8,
    _array_pointer: 1.2,
    _list_change: 1.2,
    _library_call: 1,
    _bytes_crossing: 2.5,
    _input: 2,
    _output: 5,
    _assertion: 0.4,
}
