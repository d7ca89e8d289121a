"""Random statements that use features.h. Each function gives None where it would be ill-typed."""

from expressions import condition, expression, operand
from scopes import FREE, HOST, Label, Scope, Statement
from statements import THREAD_COST, new_value

ACCOUNTS = 4
WITH_FIELDS = (HOST, "blue", "red")


def _account(scope: Scope) -> str:
    """The host may choose among structs, though not under a secret branch."""
    if scope.is_public:
        return f"accounts[{operand(scope, scope.dice.choice((FREE, HOST)), 1)} % {ACCOUNTS}]"
    return f"accounts[{scope.dice.randrange(ACCOUNTS)}]"


def _field(scope: Scope, label: Label) -> str:
    return f"{_account(scope)}.{label}_part"


def _field_change(scope: Scope) -> Statement | None:
    label = scope.owner()
    if label not in WITH_FIELDS:
        return None
    if scope.chance(0.3):
        return new_value(scope, label, _field(scope, label))
    return [f"{_field(scope, label)} += {_field(scope, label)} + {operand(scope, label)};"], scope


def _struct_change(scope: Scope) -> Statement | None:
    if not scope.is_public:
        return None
    target, source, some = _account(scope), _account(scope), f"{operand(scope, HOST)} % {ACCOUNTS}"
    options = (
        f"{target} = {source};",
        f"{target} = doubled({source});",
        f"memset(&{target}, 0, sizeof *accounts);",
        f"move_bytes(accounts + 1, accounts, {some} * sizeof *accounts);",
        f"file_away(&{target}, {some} * 100);",
    )
    return [scope.dice.choice(options)], scope


def _unusual_call(scope: Scope) -> Statement:
    """Through a pointer, with variable arguments, or with assembly or vectors inside."""
    label = scope.owner()
    first, second = expression(scope, label, 1), operand(scope, label)
    options = (
        f"({condition(scope, label, 0)} ? scramble : rotate)({first}, {second})",
        f"sum_of(3, (uint64_t){first}, (uint64_t){second}, 5UL)",
        f"swap_bytes({first})",
        f"in_lanes({first})",
    )
    # Given only free values, assembly and a list of arguments are the host's, as objects are.
    scope.function.has_objects = True
    return new_value(scope, label, scope.dice.choice(options))


def _parallel(scope: Scope) -> Statement | None:
    if not scope.is_public:
        return None
    scope.function.cost += 3 * THREAD_COST * scope.repeats
    return [f"add_in_parallel({operand(scope, HOST)});"], scope


FEATURES = {_field_change: 2.5, _struct_change: 1.5, _unusual_call: 1.5, _parallel: 0.3}
