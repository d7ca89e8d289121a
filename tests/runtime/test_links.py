"""A host that reads and rewrites the link between the enclaves of programs/relay.c."""

import signal

import pytest
from mock_host import Step, record, replay, session

BLUE, RED = 0, 1

# After its header, each frame of a link holds two words of ciphertext and two of tag.
SEALED_WORDS = 4
FRAME_BYTES = 64

# The links follow the bell and the four rings between the host and the enclaves.
PORTS_BYTES = 128 + 4 * (256 + (64 << 10))


@pytest.fixture
def relay(with_mock):
    return with_mock("relay")


def spread(byte):
    return bytes([byte]) * 8


def script_for(enclave, relay, lines):
    """What an honest host sends to one of the two, after it has entered `main`."""
    return [step for step in record(relay, stdin=lines)[1:] if step.enclave == enclave]


def sealed_by_blue(mock, relay, lines, lane=0):
    """Lets blue alone run. Returns its messages, by address."""
    start = record(relay)[0]
    mock.play(*[start] * (lane + 1), *script_for(BLUE, relay, lines), Step("drain"))
    words = mock.words(mock.regions()[1 + lane][PORTS_BYTES:])
    assert len(words) == len(lines.split()) * (1 + SEALED_WORDS)
    payloads = [address + 8 for address in words if address % FRAME_BYTES == 0]
    return {at: mock.read(range(at, at + 8 * SEALED_WORDS)) for at in payloads}


def assert_refused(ending):
    assert ending.status == -signal.SIGABRT
    assert 'enclave "red" stopped because a message from another enclave' in ending.message
    assert not any(spread(byte) in ending.channel for byte in (0x11, 0x22, 0x33))


def test_the_host_sees_a_word_only_once_it_is_released(relay):
    with session(relay) as mock:
        sealed_by_blue(mock, relay, "+11 +22")
        assert not any(spread(0x11) in mock.read(region) for region in mock.regions())
        ending = mock.finish(*script_for(RED, relay, "+11 +22"))
    assert ending.status == 0
    assert spread(0x11) in ending.channel
    assert spread(0x33) in ending.channel


def test_equal_words_never_look_equal(relay):
    ciphertexts = set()
    for _ in range(2):
        with session(relay) as mock:
            ciphertexts |= {sealed[:8] for sealed in sealed_by_blue(mock, relay, "+7 +7").values()}
    assert len(ciphertexts) == 4


@pytest.mark.parametrize("byte", range(0, 8 * SEALED_WORDS, 3))
def test_a_changed_bit_is_refused(relay, byte):
    with session(relay) as mock:
        ((address, sealed),) = sealed_by_blue(mock, relay, "+11").items()
        mock.write(address + byte, bytes([sealed[byte] ^ 1]))
        assert_refused(mock.finish(*script_for(RED, relay, "+11")))


def test_messages_out_of_order_are_refused(relay):
    with session(relay) as mock:
        messages = sealed_by_blue(mock, relay, "+11 +22")
        for address, sealed in zip(messages, reversed(messages.values()), strict=True):
            mock.write(address, sealed)
        assert_refused(mock.finish(*script_for(RED, relay, "+11 +22")))


def test_a_repeated_message_is_refused(relay):
    with session(relay) as mock:
        (_, first), (second_address, _) = sealed_by_blue(mock, relay, "+44 +44").items()
        mock.write(second_address, first)
        ending = mock.finish(*script_for(RED, relay, "+44 +44"))
    assert_refused(ending)
    assert spread(0x44) in ending.channel
    assert spread(0x88) not in ending.channel


@pytest.mark.parametrize("lane", [0, 1])
def test_a_message_opens_only_in_its_own_lane(relay, lane):
    """Blue runs in lane 1. The host copies the link to red's lane."""
    with session(relay) as mock:
        (address,) = sealed_by_blue(mock, relay, "+11", lane=1)
        lanes = mock.regions()[1:]
        frame = range(address - 8, address - 8 + FRAME_BYTES)
        mock.write(frame.start - lanes[1].start + lanes[lane].start, mock.read(frame))
        ending = mock.finish(*[Step("leave")] * (1 - lane), *script_for(RED, relay, "+11"))
    if lane == 1:
        assert spread(0x11) in ending.channel
    else:
        assert_refused(ending)


def test_a_message_from_another_run_is_refused(relay):
    with session(relay) as mock:
        (other,) = sealed_by_blue(mock, relay, "+11").values()
    with session(relay) as mock:
        (address,) = sealed_by_blue(mock, relay, "+11")
        mock.write(address, other)
        assert_refused(mock.finish(*script_for(RED, relay, "+11")))


def test_a_message_from_an_earlier_activation_is_refused(relay):
    start = record(relay)[0]
    blue, red = (script_for(enclave, relay, "+11") for enclave in (BLUE, RED))
    assert_refused(replay(relay, [start, *blue, Step("leave"), start, *red]))


def test_different_directions_for_the_two_enclaves_are_refused(relay):
    blue, red = script_for(BLUE, relay, "+11"), script_for(RED, relay, "-11")
    assert_refused(replay(relay, [record(relay)[0], *blue, *red]))
