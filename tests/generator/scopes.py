"""What is known at a point of a generated program: the labels of its names and of its branches.

Programs are well-typed by construction. Labels are exact, not upper bounds: a value that is meant
to be secret must depend on a secret, or a host branch that chose it would make it the host's.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

Label = str
FREE = "free"
HOST = "host"
# The label of a helper's arguments. Code that treats it as a color is valid for every label.
ANY = "any"

# Every array and table has this many uint32_t.
LENGTH = 8

Item = TypeVar("Item")


def is_secret(label: Label) -> bool:
    return label not in (FREE, HOST)


@dataclass(frozen=True)
class Scalar:
    """A C type, with conversions from and to uint64_t that are defined for every value."""

    name: str
    narrowing: str = "({type}){value}"
    widening: str = "(uint64_t){value}"

    def narrow(self, value: str) -> str:
        return self.narrowing.format(type=self.name, value=value)

    def widen(self, value: str) -> str:
        return self.widening.format(value=value)


U8, U16, U32, I32 = map(Scalar, ("uint8_t", "uint16_t", "uint32_t", "int32_t"))
U64 = Scalar("uint64_t", "{value}", "{value}")
DOUBLE = Scalar("double", "((int32_t){value} / 4.0)", "(uint64_t)(int64_t)({value} * 4)")
SCALARS = (
    *(U8, U16, U32, U32, I32, U64, U64, DOUBLE),
    *map(Scalar, ("int8_t", "int16_t", "int64_t")),
    Scalar("_Bool", "(_Bool)({value} & 1)"),
    Scalar("float", "((int16_t){value} / 4.0f)", "(uint64_t)(int64_t)({value} * 4)"),
    Scalar("__uint128_t", "((__uint128_t){value} << 40)", "(uint64_t)({value} >> 40)"),
)
RECORD_FIELDS = {"tag": U8, "count": I32, "weight": DOUBLE, "cells[1]": U16, "cells[2]": U16}


@dataclass(frozen=True)
class Variable:
    text: str
    label: Label
    type: Scalar
    # Otherwise it is a local whose address is never taken, so it has the label of what it is given.
    in_memory: bool = False
    read_only: bool = False
    # How many frames are round its declaration.
    depth: int = 0


@dataclass(frozen=True)
class Object:
    """An array, a `struct record` or a linked list."""

    text: str
    label: Label
    is_global: bool = False


@dataclass(frozen=True)
class Frame:
    """A branch, loop, labelled block or function. Tests of `label` may decide what runs in it."""

    label: Label
    # The statements that leave it, or its present turn.
    jumps: tuple[str, ...] = ()
    # Whether such a test does guard all of it. Otherwise that depends on the jumps that it gets.
    is_guarded: bool = False


@dataclass
class Function:
    name: str
    result: Label
    # The label of its early returns, and of the test that ends its recursion.
    control: Label
    parameters: tuple[Variable | Object, ...]
    is_recursive: bool = False
    # It takes and returns one host value, so the host can be given its address.
    is_entry: bool = False
    # Roughly how many statements one call runs.
    cost: int = 1
    # Objects that hold only free values are the host's, so such a helper has no free result.
    has_objects: bool = False

    @property
    def is_generic(self) -> bool:
        return self.result == ANY

    @property
    def is_pure(self) -> bool:
        return self.is_generic and all(isinstance(item, Variable) for item in self.parameters)


@dataclass(frozen=True)
class Scope:
    dice: Random
    serials: Iterator[int]
    colors: tuple[Label, ...]
    function: Function
    frames: tuple[Frame, ...] = ()
    variables: tuple[Variable, ...] = ()
    arrays: tuple[Object, ...] = ()
    records: tuple[Object, ...] = ()
    lists: tuple[Object, ...] = ()
    functions: tuple[Function, ...] = ()
    # The most times that this point runs in one call.
    repeats: int = 1

    @property
    def secret(self) -> Label | None:
        """The color of the secret branch that this point may be under."""
        return next((frame.label for frame in self.frames if is_secret(frame.label)), None)

    @property
    def is_public(self) -> bool:
        """Whether the host and every enclave may act here."""
        return not self.secret and not self.function.is_generic

    @property
    def owners(self) -> tuple[Label, ...]:
        """Who may act here."""
        if self.secret:
            return (self.secret,)
        return (ANY,) if self.function.is_generic else (HOST, *self.colors)

    def owner(self) -> Label:
        return self.dice.choice(self.owners)

    def label(self) -> Label:
        """Any label that can be computed here. Colors together get no more than the host does."""
        if self.is_public:
            return self.dice.choice((FREE, HOST, self.dice.choice(self.colors)))
        return FREE if self.chance(0.3) else self.owner()

    def chance(self, probability: float) -> bool:
        return self.dice.random() < probability

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.serials)}"

    def pick(self, objects: tuple[Object, ...], label: Label) -> Object | None:
        suitable = [item for item in objects if item.label == label]
        return self.dice.choice(suitable) if suitable else None

    def first_of(self, options: Mapping[Callable[..., Item | None], float], *more: object) -> Item:
        """Draws options by weight, and calls each with this scope, until one is possible here."""
        while True:
            (option,) = self.dice.choices(list(options), list(options.values()))
            if (made := option(self, *more)) is not None:
                return made

    def under(self, frame: Frame, repeats: int = 1) -> Scope:
        return replace(self, frames=(*self.frames, frame), repeats=self.repeats * repeats)

    def declaring(self, variable: Variable) -> Scope:
        declared = replace(variable, depth=len(self.frames))
        return replace(self, variables=(*self.variables, declared))

    def with_array(self, array: Object) -> Scope:
        return replace(self, arrays=(*self.arrays, array))

    def may_assign(self, variable: Variable) -> bool:
        if variable.read_only:
            return False
        if variable.label == FREE:
            return all(frame.label == FREE for frame in self.frames[variable.depth :])
        return variable.label in self.owners

    def jumps(self, test: Label) -> list[str]:
        """The jumps that a test of this label may guard. Each frame crossed must allow them."""
        found: list[str] = []
        shadowed: set[str] = set()
        labels = {test}
        for frame in reversed(self.frames):
            if frame.jumps and not labels <= {FREE, frame.label}:
                break
            found += [jump for jump in frame.jumps if jump not in shadowed]
            shadowed.update(frame.jumps)
            labels.add(frame.label)
        return found


# A scope among the lines marks a place where a leak could be planted.
Lines = list[str | Scope]
# A statement, and the scope after it.
Statement = tuple[Lines, Scope]
