"""Plays the host of subject.py, in the way that one function here says:

scenarios.py FOLDER NAME ARGUMENT...
"""

import gc
import json
import math
import random
import sys
import traceback
import weakref
from array import array
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from uuid import UUID

FOLDER, NAME, *ARGUMENTS = sys.argv[1:]
sys.path.insert(0, FOLDER)
import_module("_cleave.loader").main()
app: Any = sys.modules["__main__"]
edge, handles, native = (import_module(f"_cleave.{it}") for it in ("edge", "handles", "native"))
LeakError = import_module("cleave").LeakError
assert all(id(it) in handles.handle_of for it in app.TRUSTED)


@contextmanager
def raises(kind: type[BaseException], text: str = "") -> Iterator[list[Any]]:
    caught: list[Any] = []
    try:
        yield caught
    except kind as error:
        caught.append(error)
    assert caught, f"no {kind.__name__}"
    assert text in str(caught[0]), caught[0]


def line_of(mark: str) -> int:
    lines = Path(__file__).with_name("subject.py").read_text().splitlines()
    return next(number for number, it in enumerate(lines, 1) if it.endswith(f"line of the {mark}"))


def scalar(chance: random.Random) -> Any:
    text = "".join(chr(chance.choice([0, 97, 0xE9, 0xD800, 0xDFFF, 0x1F600])) for _ in range(3))
    edge_of_a_width = chance.choice([1, -1]) * 2 ** chance.choice([0, 8, 16, 32, 63, 64, 900])
    return chance.choice(
        [
            *(None, True, False, text, "x" * chance.randrange(70), chance.randbytes(40)),
            *(edge_of_a_width + chance.randint(-1, 1), chance.uniform(-1e9, 1e9), -0.0, math.inf),
            *(Decimal("1.10"), Fraction(2, 3), UUID(int=7), date(2020, 2, 29), timedelta(1, 2, 3)),
            *(datetime(2020, 1, 2, 3, tzinfo=UTC), 1 + 2j, range(1, 9, 2)),
        ]
    )


def plain(chance: random.Random, depth: int) -> Any:
    if depth == 0:
        return scalar(chance)
    items = [plain(chance, chance.randrange(depth)) for _ in range(chance.randrange(5))]
    pairs = {scalar(chance): it for it in items}
    return chance.choice(
        [
            *(items, tuple(items), pairs, OrderedDict(pairs), deque(items, 9), Counter("aab")),
            *(defaultdict(list, pairs), {scalar(chance)}, frozenset([scalar(chance)])),
            *(bytearray(chance.randbytes(5)), array("d", [chance.random()]), array("h")),
        ]
    )


def plain_data_comes_back_equal() -> None:
    chance = random.Random(1)
    for _ in range(1500):
        value = plain(chance, 4)
        assert repr(app.rebuilt(value)) == repr(value)
    assert math.isnan(app.rebuilt(math.nan))
    for size in [*range(70), *range(16370, 16390), 1 << 22]:
        assert app.echo(data := chance.randbytes(size)) == data


def sharing_and_cycles_are_kept() -> None:
    inner: list[Any] = []
    outer = [inner, inner, {"again": inner}]
    inner.append(outer)
    copy = app.rebuilt(outer)
    assert copy is not outer
    assert copy[0] is copy[1] is copy[2]["again"]
    assert copy[0][0] is copy
    assert app.echo(outer) is outer


def limits_give_errors() -> None:
    nested: list[Any] = []
    for _ in range(499):
        nested = [nested]
    assert app.echo(nested) is nested
    with raises(ValueError, "over 500 deep"):
        app.echo([[[[[nested]]]]])
    with raises(ValueError, "more than 1 GiB"):
        app.echo(bytes(1 << 30))
    with raises(TypeError, "secret takes"):
        app.rebuilt(print)
    assert app.descend(900) == 900
    with raises(RecursionError):
        app.descend(100_000)
    with raises(LeakError, "raise `heap`"):
        app.echo(bytes(300 << 20))


def changes_are_copied_back() -> None:
    for target, index in ([1], 0), ({}, "k"), (bytearray(2), 1), (array("d", [0]), 0):
        app.change(target, index, 7)
        assert target[index] == 7  # type: ignore[index]
    for growing in list[int](), deque[int](), bytearray(), array("i"):
        app.grow(growing, 3)
        assert list(growing) == [3]
    grid = array("i", range(6))
    assert app.change_grid(memoryview(grid).cast("B").cast("i", (2, 3))) == (2, 3)
    assert grid.tolist() == [0, 1, 2, 9, 4, 5]
    assert app.lend(lambda it: it.extend([1, 2])) == [0, 1, 2]
    assert app.total(array("d", [0.5]) * 1_000_000) == 500_041


def shared_classes_cross_by_copy() -> None:
    point = app.Point(1, [2])
    moved = app.move(point)
    assert moved == (app.Point([2], 2), app.Label("moved"), (1, 2), app.Color.BLUE)
    assert (point.x, moved[2].right) == (2, 2)
    assert moved[0].x is point.y


def calls_nest_and_take_keywords() -> None:
    assert (app.add(1, times=2), app.add.__name__, app.add.__doc__) == (83, "add", "Adds the key.")
    assert app.apply(lambda x, y: app.apply(app.add, x, times=y), 1, y=3) == 124
    assert list(app.count_to(3)) == [0, 1, 2]
    assert app.scaled(5) == 5
    app.set_rate(3)
    assert app.scaled(5) == 15


def the_enclave_uses_the_hosts_objects() -> None:
    class Thing(list[int]):
        count: Any = 0
        log = ""

        def __enter__(self) -> Thing:
            return self

        def __exit__(self, *failure: object) -> None:
            self.log = repr(failure)

        def describe(self, prefix: str) -> str:
            return prefix * 2

    thing = Thing([1, 2])
    assert app.use(thing) == ([2, 4], 2, "aa")
    assert (thing.count, thing.log) == (1, "(None, None, None)")
    assert app.echo(thing) is thing


def changes_to_the_hosts_data_are_copied_back() -> None:
    old, other = [0], [5]
    thing = SimpleNamespace(numbers=[9], table={"old": old, "other": other}, fresh=lambda: [0])
    thing.count_entries = lambda: len(thing.table)
    assert app.edit(thing) == 3
    assert (thing.numbers, thing.table) == ([9, 0], {"old": [0, 3], "other": [5], "new": [1, 2]})
    assert thing.table["old"] is old
    assert thing.table["other"] is other
    with raises(RuntimeError, "has changed there too"):
        app.edit_twice(thing)
    with raises(LeakError, "subject.py:"):
        app.plant(thing)
    assert 41 not in thing.numbers


def exceptions_keep_their_class() -> None:
    with raises(KeyError) as caught:
        app.fail("other")
    assert caught[0].args == ("other", 7)
    last = traceback.extract_tb(caught[0].__traceback__)[-1]
    assert (Path(last.filename).name, last.lineno) == ("subject.py", line_of("traceback"))
    with raises(app.Refusal, "403: no") as caught:
        app.fail("shared")
    assert caught[0].code == 403
    with raises(json.JSONDecodeError, "line 1 column 2"):
        app.fail("library")
    with raises(FileNotFoundError, "[Errno 2] gone: 'a.txt'"):
        app.fail("file")

    class Missing(KeyError):
        def __str__(self) -> str:
            return "its own text"

    def throw() -> None:
        raise error

    error = Missing(1)
    assert app.catch(throw) == ("Missing", (1,), "its own text")
    with raises(Missing) as caught:
        app.apply(throw)
    assert caught[0] is error


def handles_are_released() -> None:
    vault = app.Vault(3)
    assert app.echo(vault) is vault
    assert (isinstance(vault, app.Vault), len(vault), vault.size) == (True, 3, 3)
    assert vault.reveal(offset=1) == 45
    first = app.track()
    for _ in range(2000):
        app.track()
    assert app.count_closed() == 2000
    del first
    assert app.count_closed() == 2001

    def held() -> None:
        pass

    watch, before = weakref.ref(held), len(handles.exported)
    app.hold(held)
    del held
    for _ in range(2000):
        app.apply(lambda: 0)
    gc.collect()
    assert watch()
    app.hold(None)
    assert not watch()
    assert len(handles.exported) <= before + 1


def threads_take_turns() -> None:
    def work(number: int) -> int:
        return sum(app.apply(app.add, number + it) for it in range(200))

    for _ in range(3):
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(work, range(8)))
        assert results == [sum(range(it + 41, it + 241)) for it in range(8)]


def the_worlds_agree_but_for_chance() -> None:
    words = [f"word {it}" for it in range(100)]
    assert set(app.unique(words)) == {*words, None, 0}
    one, other = app.chances(), app.chances()
    assert [a == b for a, b in zip(one, other, strict=True)] == [False, False, False, True]
    assert one[3] == random.Random(5).random()


def only_listed_members_can_be_used() -> None:
    vault = app.Vault(3)
    for name in "unlisted", "never_called", "__dict__", "__class__", "__init__", "__globals__":
        for target in vault, app.add, app.Vault, app.count_to(1):
            handle = handles.handle_of[id(target)]
            with raises(AttributeError, "the host may not use"):
                edge.side.ask(edge.GET, handle, name)
            with raises(AttributeError, "the host may not use"):
                edge.side.ask(edge.METHOD, handle, name, (), None)
    with raises(TypeError, "cannot change 'size'"):
        vault.size = 4
    with raises(KeyError):
        edge.side.ask(edge.SET, handles.handle_of[id(vault)], "size", 4)
    with raises(TypeError, "has not given out the class"):
        type(app.track())()
    with raises(ReferenceError, "does not hold"):
        edge.side.ask(edge.CALL, 123_456, (), None)
    assert vault.size == 3
    with raises(LeakError, "a secret would leave"):
        _ = vault.code


def damaged_messages_give_errors() -> None:
    chance, refused = random.Random(2), 0
    start = native.encode((edge.CALL, handles.handle_of[id(app.echo)], None, None), False)[:-2]
    for _ in range(4000):
        data = bytearray(
            native.encode((plain(chance, 3), app.Point(1, 2))[: chance.randint(1, 2)], False)
        )
        for _ in range(chance.randint(1, 3)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        cut = chance.choice([None, None, chance.randrange(len(data))])
        reply, _ = native.exchange(start + data[:cut] + b"\xf6", [], [])
        refused += reply[0] == edge.RAISED
        with suppress(Exception):
            native.decode(bytes(data[:cut]))
    assert 1000 < refused < 4000
    huge_array, huge_text, endless = b"\x9b" + b"\x7f" * 8, b"\x7b" + b"\x7f" * 8, b"\x81" * 99_999
    for bad in huge_array, huge_text, endless, b"\x61\xff", b"\xca\x05", b"":
        reply, _ = native.exchange(start + bad, [], [])
        assert (reply[0], type(reply[1])) == (edge.RAISED, ValueError), reply
    assert app.add(1) == 42


def a_leak_stops_the_enclave_for_good() -> None:
    text = f"subject.py:{line_of('leak')}: a secret would leave as the result of a call"
    for function in app.leak, app.add:
        with raises(LeakError) as caught:
            function(1)
        assert str(caught[0]) == text


def an_exception_in_one_world_stops_it() -> None:
    with raises(LeakError, f"subject.py:{line_of('exception')}: a secret decides whether an exc"):
        app.divide(1)


def sealed_secrets_last() -> None:
    value = {"numbers": [1, 2.5, 2**70], "bytes": b"sealed-value"}
    assert app.keep("a.sealed", value) == app.keep("a.sealed", "another") == value
    assert [*Path().iterdir()] == [Path("a.sealed")]
    blob = Path("a.sealed").read_bytes()
    assert b"sealed-value" in native.encode(value, True)
    assert b"sealed-value" not in blob
    Path("b.sealed").write_bytes(blob)
    Path("a.sealed").write_bytes(blob[:-1] + bytes([blob[-1] ^ 1]))
    Path("c.sealed").touch()
    for file in "a.sealed", "b.sealed", "c.sealed":
        with raises(OSError, "the sealed file cannot be opened"):
            app.keep(file, 1)
    with raises(TypeError, "secret takes"):
        app.keep("d.sealed", print)


def _break_protocol(message: str) -> None:
    """`message` is in Python, with the names of edge.py."""
    with raises(LeakError, "the host broke the protocol"):
        edge.converse(eval(message, vars(edge)), [])
    with raises(LeakError):
        app.add(1)


def _spin() -> None:
    app.spin()


def _nest(depth: str) -> None:
    app.nest(int(depth))


def _speak() -> None:
    print("before")
    app.speak([1.5])
    print("after")


def _receive(owner: str) -> None:
    print(app.receive(owner), flush=True)
    sys.stdin.read()


globals()[NAME](*ARGUMENTS)
