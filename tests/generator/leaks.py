"""Plants one line that breaks a rule in a well-typed program."""

from dataclasses import dataclass, replace
from itertools import count
from random import Random
from string import Template

from expressions import condition, expression
from scopes import FREE, HOST, Scope, is_secret

from programs import Program

MARK = "// planted:"

# $secret and $test have the color $color; $other is another color; $host and $host_test are the
# host's. These break a rule whatever branches are round them.
ANYWHERE = {
    "printed": 'printf("%lx", $secret);',
    "stored_in_the_host": "host_array[1] = $secret;",
    "stored_through_a_pointer": "uint32_t *out = host_cursor + 2; *out = $secret;",
    "stored_by_a_helper": "push(&host_list, $secret);",
    "returned_by_a_helper": "host_array[1] = scramble(1, $secret);",
    "through_a_local_array": "uint64_t copy[2] = {0, $secret}; putchar(copy[1]);",
    "through_the_heap": "uint64_t *box = allocate(8); *box = $secret; putchar(*box);",
    "through_a_struct": "host_record = make_record($secret);",
    "struct_copied_out": "host_record = ${color}_record;",
    "bytes_copied_out": "memcpy(host_array, ${color}_cursor, 4);",
    "pointer_escapes": "host_cursor = ${color}_array;",
    "pointer_enters": "${color}_cursor = host_array;",
    "exit_status": "if (getchar() == 1) exit($secret & 1);",
    "field_printed": 'printf("%lx", accounts[1].blue_part);',
    "stored_in_a_host_field": "accounts[1].host_part = $secret;",
    "through_variable_arguments": "putchar(sum_of(1, (uint64_t)$secret));",
    "through_assembly": "putchar(swap_bytes($secret));",
    "host_lock_under_a_branch": "if $test pthread_mutex_lock(&host_lock);",
    "host_index": "host_array[$secret % 8] = 1;",
    "host_length": "memset(host_array, 0, $secret % 8);",
    "classify_is_no_release": "putchar(cleave_classify($secret));",
    "output_under_a_branch": "if $test putchar('x');",
    "store_under_a_branch": "if $test host_array[1] = 1;",
    "helper_under_a_branch": "if $test pop(&host_list);",
    "release_under_a_branch": "if $test cleave_declassify_bytes(host_array, ${color}_array, 4);",
    "input_after_a_test": "if ($test && getchar() > 0) ${color}_array[0] = 1;",
    "chosen_constant": "int chosen = 1; if $test chosen = 2; putchar(chosen);",
    "number_of_turns": "for (int left = $secret & 3; left > 0; left--) putchar('x');",
    "early_break": "for (int turn = 0; turn < 3; turn++) { putchar('x'); if $test break; }",
    "skipped_by_goto": "if $test goto skipped; host_array[1] = 1; skipped:;",
    "switch_case": "switch ($secret % 3) { case 1: putchar('x'); }",
    "colors_in_one_sum": "${color}_array[0] = $secret + ${other}_array[0];",
    "stored_in_another_enclave": "${other}_array[0] = $secret;",
    "index_in_another_enclave": "${other}_array[$secret % 8] = 1;",
    "branch_steers_another_enclave": "if $test ${other}_array[0] = 1;",
}
WHERE_THE_HOST_ACTS = {
    "unchecked_value": "${color}_array[0] = $host;",
    "unchecked_operand": "${color}_array[0] = $secret ^ $host;",
    "unchecked_index": "${color}_array[$host % 8] = 1;",
    "unchecked_argument": "push(&${color}_list, $host);",
    "unchecked_bytes": "memcpy(${color}_array, host_array, 4);",
    "unchecked_release_length": "cleave_declassify_bytes(host_array, ${color}_array, $host % 8);",
    "unchecked_capacity": "cleave_classify_bytes(${color}_array, $host % 8, host_array, 1);",
    "unchecked_choice": "int slot = 0; if $host_test slot = 3; ${color}_array[slot] = 1;",
    "unbounded_counter": "for (int slot = 0; getchar() > 0; slot++) ${color}_array[slot] = 1;",
}
# These are harmless but for the secret branch that the program already has round them.
UNDER_A_SECRET_BRANCH = {
    "guarded_output": "putchar('x');",
    "guarded_host_store": "host_array[1] = 1;",
    "guarded_other_enclave": "${other}_array[0] = 1;",
    "guarded_release": "${color}_array[0] = cleave_declassify(${color}_array[1]);",
    "guarded_input": "cleave_classify_bytes(${color}_array, 32, host_array, 4);",
}
KINDS = ANYWHERE | WHERE_THE_HOST_ACTS | UNDER_A_SECRET_BRANCH


@dataclass(frozen=True)
class Leak:
    kind: str
    source: str

    @property
    def line(self) -> int:
        return self.source[: self.source.index(MARK)].count("\n") + 1


def plant(program: Program, seed: int) -> Leak:
    """Successive seeds take the kinds in turn, but for those that the program has no place for."""
    dice = Random(seed)
    kinds = list(KINDS)
    for turn in count(seed):
        kind = kinds[turn % len(kinds)]
        places = [
            (position, line)
            for position, line in enumerate(program.lines)
            if isinstance(line, Scope) and _suits(kind, line)
        ]
        if places:
            break
    position, scope = dice.choice(places)
    # Without the program's own helpers, the leak cannot change how they are specialised.
    statement = _statement(replace(scope, dice=dice, functions=()), KINDS[kind])
    lines = list(program.lines)
    lines[position] = f"{{ {statement} }} {MARK} {kind}"
    return Leak(kind, Program(lines).source())


def _suits(kind: str, scope: Scope) -> bool:
    if scope.function.is_generic:
        return False
    if kind in UNDER_A_SECRET_BRANCH:
        return any(frame.is_guarded and is_secret(frame.label) for frame in scope.frames)
    return kind in ANYWHERE or scope.is_public


def _statement(scope: Scope, template: str) -> str:
    color = scope.secret or scope.dice.choice(scope.colors)
    public = HOST if scope.is_public else FREE
    return Template(template).substitute(
        color=color,
        other=scope.dice.choice([other for other in scope.colors if other != color]),
        secret=expression(scope, color, 1),
        test=condition(scope, color, 0),
        host=expression(scope, public, 1),
        host_test=condition(scope, public, 0),
    )
