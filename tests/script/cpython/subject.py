"""The script whose enclave scenarios.py talks to. Each trusted function touches `key`."""

import dataclasses
import datetime
import decimal
import enum
import fractions
import json
import os
import random
import uuid
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import cleave
from cleave import declassify

key = cleave.secret(41)
rate = 1
kept: list[Any] = [key]
closed = [key]


@dataclasses.dataclass
class Point:
    x: Any
    y: Any


@dataclasses.dataclass(frozen=True, slots=True)
class Label:
    text: str


class Pair(NamedTuple):
    left: int
    right: int


class Color(enum.Enum):
    RED = 1
    BLUE = 2


class Refusal(Exception):
    def __init__(self, code: int, why: str) -> None:
        super().__init__(f"{code}: {why}")
        self.code = code


def echo(value: Any) -> Any:
    declassify(key * 0)
    return value


def rebuilt(value: Any) -> Any:
    """Unlike `echo`, it gives a new copy."""
    return declassify(cleave.secret([value]))[0]


def add(x: int, *, times: int = 1) -> int:
    """Adds the key."""
    return declassify(x + key * times)


def scaled(x: int) -> int:
    return declassify(x * rate + key * 0)


def set_rate(value: int) -> None:
    global rate
    rate = value


def apply(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    declassify(key * 0)
    return function(*arguments, **keywords)


def change(target: Any, index: Any, value: Any) -> None:
    declassify(key * 0)
    target[index] = value


def grow(target: Any, value: Any) -> None:
    declassify(key * 0)
    target.append(value)


def change_grid(grid: Any) -> Any:
    declassify(key * 0)
    grid[1][0] = 9
    return len(grid), len(grid[0])


def lend(function: Callable[[list[int]], None]) -> list[int]:
    numbers = [declassify(key * 0)]
    function(numbers)
    return numbers


def total(numbers: Any) -> Any:
    return declassify(sum(numbers) + key)


def move(point: Point) -> tuple[Point, Label, Pair, Color]:
    point.x += 1 + declassify(key * 0)
    return Point(point.y, point.x), Label("moved"), Pair(1, 2), Color.BLUE


def fail(kind: str) -> None:
    declassify(key * 0)
    if kind == "shared":
        raise Refusal(403, "no")
    if kind == "library":
        json.loads("{")
    if kind == "file":
        raise FileNotFoundError(2, "gone", "a.txt")
    raise KeyError(kind, 7)  # the line of the traceback


def catch(function: Callable[[], None]) -> Any:
    declassify(key * 0)
    try:
        function()
    except LookupError as error:
        return type(error).__name__, error.args, str(error)


def use(thing: Any) -> Any:
    declassify(key * 0)
    with thing as inner:
        inner.count += 1
        return [item * 2 for item in inner], len(inner), inner.describe(prefix="a")


def edit(thing: Any) -> int:
    thing.numbers.append(declassify(key * 0))
    table = thing.table
    table["new"] = added = [1]
    seen = thing.count_entries()
    added.append(2)
    table["old"].append(3)
    thing.fresh()[0] = key
    return int(seen)


def edit_twice(thing: Any) -> None:
    one, other = thing.numbers, thing.numbers
    one.append(declassify(key * 0))
    other.append(1)


def plant(thing: Any) -> None:
    thing.numbers.append(key)


def hold(thing: Any) -> None:
    kept[1:] = [thing]


def count_to(end: int) -> Iterator[int]:
    for number in range(end):
        yield number + declassify(key * 0)


class Vault:
    def __init__(self, size: int) -> None:
        self.size = size
        self.code = key + size
        self.unlisted = 5

    def reveal(self, offset: int = 0) -> int:
        return declassify(self.code + offset)

    def never_called(self) -> int:
        return declassify(self.code)

    def __len__(self) -> int:
        return self.size


class Tracked:
    def __init__(self) -> None:
        self.code = key

    def __del__(self) -> None:
        closed.append(1)


def track() -> Tracked:
    declassify(key * 0)
    return Tracked()


def count_closed() -> int:
    return declassify(len(closed) - 1)


def descend(depth: int) -> int:
    return declassify(key * 0) if depth == 0 else descend(depth - 1) + 1


def chances() -> Any:
    declassify(key * 0)
    return declassify([random.random(), os.urandom(8), cleave.random(8), random.Random(5).random()])


def unique(words: list[str]) -> list[Any]:
    return list({*words, None, declassify(key * 0)})


def speak(value: Any) -> None:
    print("inside", value, declassify(key * 0), sep="-")


def keep(file: str, value: Any) -> Any:
    return declassify(cleave.sealed(file, lambda: value))


def receive(owner: str) -> int:
    return declassify(sum(cleave.provisioned("token", owner, "127.0.0.1:0")))


def leak(x: int) -> int:
    return x + key  # the line of the leak


def divide(x: int) -> None:
    x // (key - 41)  # the line of the exception


def spin() -> None:
    print("spinning", flush=True)
    while key:
        pass


def nest(depth: int) -> None:
    """It recurses in C."""
    nested: Any = key
    for _ in range(depth):
        nested = (nested,)
    hash(nested)


def members(vault: Vault) -> object:
    """The host's code has to name what it uses."""
    return vault.size, vault.reveal(), vault.code


TRUSTED = [
    *(echo, rebuilt, add, scaled, apply, change, grow, change_grid, lend, total, move),
    *(fail, catch, use, hold, count_to, Vault, track, count_closed, descend, chances),
    *(unique, speak, keep, receive, leak, divide, edit, edit_twice, plant, spin, nest),
]
ON_THE_HOST = [set_rate, Point, Label, Pair, Color, Refusal, datetime, decimal, fractions, uuid]
