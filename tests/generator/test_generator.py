"""Random well-typed programs behave as their plain builds do, and are refused once they leak."""

import pytest
from leaks import KINDS, plant

from programs import compiler_flags, generate, host_inputs
from support import outcome, run

QUICK = range(len(KINDS))
FULL = range(2000)
SEEDS = [pytest.param(seed, marks=[] if seed in QUICK else [pytest.mark.full]) for seed in FULL]


def outcomes(program, seed):
    return [outcome(run(program, stdin=text)) for text in host_inputs(seed)]


@pytest.mark.parametrize("seed", SEEDS)
def test_program_matches_its_plain_build_and_its_leak_is_refused(build, seed):
    program = generate(seed)
    flags = compiler_flags(seed)
    expected = outcomes(build.plain(program.source(), "-O0", "-w"), seed)
    assert all(status >= 0 and "\nblue " in output for status, output in expected)
    # Relaxed mode accepts all that hardened mode does.
    mode = "--mode=relaxed" if seed % 10 == 9 else "--mode=hardened"
    assert outcomes(build.partitioned(program.source(), *flags, mode), seed) == expected

    leak = plant(program, seed)
    said = build.refused(leak.source, *flags)
    assert any(item.severity == "error" for item in said)
    assert leak.line in {item.line for item in said}, f"{leak.kind} is not named"


@pytest.mark.parametrize("seed", range(4))
def test_program_has_no_undefined_behaviour_and_depends_on_its_input(build, seed):
    checks = ("-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error")
    results = outcomes(build.plain(generate(seed).source(), "-w", *checks), seed)
    assert all(status >= 0 for status, _ in results)
    assert len(set(results)) == len(results)


def test_seed_fixes_the_program():
    sources = [generate(seed).source() for seed in (1, 2, 1)]
    assert sources[0] == sources[2] != sources[1]


def test_every_kind_of_leak_gets_planted():
    kinds = {plant(generate(seed), seed).kind for seed in range(3 * len(KINDS))}
    assert kinds == set(KINDS)
