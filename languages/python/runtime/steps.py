"""The script's modules, inside. Each takes its steps once, in order, until one fails."""

from __future__ import annotations

import builtins
import marshal
import sys
from _frozen_importlib import ModuleSpec

from . import api, copies, edge, native, stops
from .stops import BAD_MESSAGE, IS_SECRET, stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

# The states of a module that has no next step.
BUSY, FAILED = -1, -2

_LEAST_RECURSION_LIMIT, _MOST_RECURSION_LIMIT = 1000, 1_000_000
# The runtime has frames of its own, and the rehearsal has several for each of the script's.
_SPARE_FRAMES, _FRAMES_PER_CALL = 50, 1 if IS_SECRET else 4


class Script:
    """front/assemble.py describes its parts. It is also the finder and loader of its modules."""

    def __init__(self, modules: list[Any], watched: list[Any], from_host: list[str]) -> None:
        self._modules, self._watched = dict(enumerate(modules)), dict(enumerate(watched))
        self._from_host = from_host
        self._next = dict.fromkeys(self._modules, 0)
        self._index_of = {name: index for index, (name, *_) in self._modules.items()}
        self._made: dict[str, ModuleType] = {}
        self.globals: dict[str, object] = {"__builtins__": {**vars(builtins)}, "__cleave__": native}

    def has(self, name: object) -> bool:
        return type(name) is str and name in self._index_of

    def step(self, _: int, module: int, index: int, given: Any, recursion_limit: int) -> object:
        if self._next.get(module) == FAILED:
            raise ImportError(f"{self._modules[module][1]} has failed in the enclave before")
        if not (
            type(module) is type(index) is type(recursion_limit) is int and type(given) is dict
        ):
            stop(BAD_MESSAGE)
        if self._next.get(module) != index or not 0 <= index < len(self._modules[module][4]):
            stop(BAD_MESSAGE)
        name, _path, _is_package, _lines, steps = self._modules[module]
        codes, gives, exports, shared = steps[index]
        if not all(type(it) is str and it in gives for it in given):
            stop(BAD_MESSAGE)

        self._next[module] = BUSY
        code = marshal.loads(codes[IS_SECRET])
        try:
            limit = min(max(recursion_limit, _LEAST_RECURSION_LIMIT), _MOST_RECURSION_LIMIT)
            sys.setrecursionlimit(limit * _FRAMES_PER_CALL + _SPARE_FRAMES)
            self._take_from_host()
            space = vars(self._module(name))
            space |= given
            if code:
                exec(code, space)
        except BaseException:
            self._next[module] = FAILED
            raise
        finally:
            stops.served[0] = code
        self._next[module] = index + 1
        if shared in space:
            copies.share(module, index, space[shared])
        return {it: space[it] for it in exports if it in space}

    def give(self, _: int, number: int, value: object) -> None:
        if type(number) is not int or number not in self._watched:
            stop(BAD_MESSAGE)
        module, name = self._watched[number]
        vars(self._module(self._modules[module][0]))[name] = value

    def _take_from_host(self) -> None:
        names: Any = self.globals["__builtins__"]
        while self._from_host:
            name = self._from_host.pop()
            is_print = name == "print"
            names[name] = api.print if is_print else edge.side.ask(edge.SERVICE, "builtin", name)

    def _module(self, name: str) -> ModuleType:
        if name not in self._made:
            index = self._index_of.get(name)
            _, path, is_package, _, _ = self._modules.get(index, (name, None, True, 0, ()))  # type: ignore[arg-type]
            module = sys.modules[name] = self._made[name] = type(sys)(name)
            parent, _, last = name.rpartition(".")
            vars(module).update(self.globals, __file__=path, __package__=parent)
            if is_package:
                vars(module).update(__path__=[], __package__=name)
            if parent:
                setattr(self._module(parent), last, module)
        return self._made[name]

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        """The host's import of a module is what makes it take its steps."""
        if not any(it == name or it.startswith(f"{name}.") for it in self._index_of):
            return None
        edge.side.ask(edge.SERVICE, "import", name)
        module = self._module(name)
        is_package = hasattr(module, "__path__")
        module.__spec__ = ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]
        return module.__spec__

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return self._module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass
