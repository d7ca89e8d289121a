"""A mock host deviates from the protocol in every way, against programs built by `cleave cc`.

Whatever an enclave releases ends up in the channel, so the tests search all of that. In each
control, the same search finds what the test says is never there.
"""

import itertools
import random
import re
import signal

import pytest
from mock_host import Step, assert_orderly, deviations, every_dialogue, record, replay, session
from runtime_support import PROGRAMS

from support import ROOT

(GUARD,) = (ROOT / "tests/conformance").rglob("guard_stays_inside.c")
KEY = b"example"
RIGHT_PIN, WRONG_PIN = "4711", "1000"

# For a mock that waits on an enclave which, because of the mock, will wait for ever.
GIVE_UP = Step("deadline", value=50)


def channels(program, honest, *last, enclaves=1):
    """The channel after each deviation. Some of them must have stopped an enclave."""
    stopped = 0
    for script in deviations(honest, enclaves):
        ending = replay(program, [*script, *last])
        assert_orderly(ending)
        stopped += ending.status == -signal.SIGABRT
        yield ending.channel
    assert stopped > 0


def test_no_deviation_gets_the_key(with_mock):
    program = with_mock(GUARD)
    assert KEY in replay(program, record(program, RIGHT_PIN)).channel
    assert not any(KEY in channel for channel in channels(program, record(program, WRONG_PIN)))


def test_the_messages_of_a_successful_run_do_not_work_with_the_wrong_pin(with_mock):
    program = with_mock(GUARD)
    wrong = [
        step._replace(value=int(WRONG_PIN)) if abs(step.value - int(RIGHT_PIN)) < 2 else step
        for step in record(program, RIGHT_PIN)
    ]
    assert not any(KEY in channel for channel in channels(program, wrong))


@pytest.mark.parametrize("source", [GUARD, PROGRAMS / "thrown_guard.cpp"], ids=lambda it: it.stem)
def test_no_dialogue_gets_the_key_without_the_pin(source, with_mock):
    def gets_key(*pins):
        return any(KEY in end.channel for end in every_dialogue(with_mock(source), pins, 12))

    assert gets_key(0, int(RIGHT_PIN))
    assert not gets_key(0, 1, int(RIGHT_PIN) + 1, 2**64 - 1)


def scribble(program, script, generator, changes):
    """Damages the words that the script has put in the channel, before the enclave reads them."""
    with session(program) as mock:
        with mock.holding("vault"):
            mock.play(*script)
            words = {at: word for part in mock.regions() for at, word in mock.words(part).items()}
            for address in generator.choices(list(words), k=changes):
                bit, other = 1 << generator.randrange(64), generator.choice(list(words.values()))
                word = generator.choice([words[address] ^ bit, other, generator.getrandbits(64)])
                mock.write(address + generator.choice([0, 0, 8, 64]), word.to_bytes(8, "little"))
        return mock.finish(*([GIVE_UP] if changes else []))


def test_scribbling_on_the_rings_gets_no_key(with_mock):
    program = with_mock(GUARD)
    generator = random.Random(1)
    assert KEY in scribble(program, record(program, RIGHT_PIN), generator, 0).channel
    wrong = record(program, WRONG_PIN)
    endings = [scribble(program, wrong, generator, 1 + round % 4) for round in range(120)]
    for ending in endings:
        assert_orderly(ending)
        assert KEY not in ending.channel
    assert any(ending.status == -signal.SIGABRT for ending in endings)


def all_channels(program, honest_input, longest):
    """The channel after each deviation from an honest run, and after every short dialogue."""
    yield from channels(program, record(program, stdin=honest_input))
    yield from (ending.channel for ending in every_dialogue(program, (ord("a"),), longest))


def key_reports(program):
    found = all_channels(program, "xx", 8)
    return {report for channel in found for report in re.findall(rb"<key (..)>", channel)}


def test_a_key_generation_is_neither_skipped_nor_repeated(with_mock):
    assert key_reports(with_mock("key_generation")) == {b"1+"}
    assert b"0-" in key_reports(with_mock("key_generation", "-DHOST_DECIDES"))


def tries(program):
    return (len(re.findall(rb"<try .>", channel)) for channel in all_channels(program, "abcd", 16))


def test_an_attempt_counter_is_not_reset(with_mock):
    assert max(tries(with_mock("attempt_counter"))) == 2
    assert any(count > 2 for count in tries(with_mock("attempt_counter", "-DHOST_DECIDES")))


def spliced(program):
    """The channel after each enclave has had its part of an honest run, but not of the same."""
    runs = [record(program, stdin=orders) for orders in ("+", "-", "+-", "-+")]
    for for_blue, for_red in itertools.product(runs, repeat=2):
        script = [step for step in for_blue if step.enclave == 0]
        script += [step for step in for_red if step.enclave == 1]
        yield replay(program, [*script, GIVE_UP]).channel


def verdicts(found):
    return {verdict for channel in found for verdict in re.findall(rb"<sum (.)>", channel)}


def test_two_enclaves_cannot_be_sent_different_ways(with_mock):
    program = with_mock("shared_direction")
    assert verdicts(spliced(program)) == {b"="}
    assert verdicts(channels(program, record(program, stdin="+"), GIVE_UP, enclaves=2)) == {b"="}
    assert b"!" in verdicts(spliced(with_mock("shared_direction", "-DHOST_DECIDES")))
