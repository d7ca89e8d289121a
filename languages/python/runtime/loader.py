"""Runs a built script on the host, as `python` would run the original beside its folder."""

# It uses `os.path`, since `pathlib` takes longer to import than all of this does to start.
# ruff: noqa: PTH100, PTH118, PTH120

from __future__ import annotations

import _imp
import os
import sys
from importlib.machinery import ExtensionFileLoader, ModuleSpec, SourceFileLoader
from types import LazyImportType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any, NoReturn

_PACKAGE = os.path.dirname(os.path.abspath(__file__))
_FOLDER = os.path.dirname(os.path.dirname(_PACKAGE))


def _load_enclave() -> None:
    name, path = f"{__package__}.native", os.path.join(os.path.dirname(_PACKAGE), "enclave.so")
    spec = ModuleSpec(name, ExtensionFileLoader(name, path), origin=path)
    sys.modules[name] = _imp.create_dynamic(spec)


_load_enclave()

# These need the native module.
from . import copies, edge, host, mirrors, services  # noqa: E402

_script: Any = __import__("script", globals(), level=1)
_MODULES: list[tuple[str, str, bool, int, list[Any]]] = _script.MODULES
_INDEX_OF = {name: index for index, (name, *_) in enumerate(_MODULES)}
_HOST = host.Host(list(_INDEX_OF), [path for _, path, *_ in _MODULES], _FOLDER)


class Hidden:
    """Stands for a global that only the enclave has."""

    def __init__(self, name: str) -> None:
        self.__text = f"`{name}` is in the enclave, and the host cannot use it"

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(self.__text)

    def __repr__(self) -> str:
        return f"<{self.__text}>"

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(self.__text)


for _name in mirrors.SPECIALS:
    if _name not in ("__repr__", "__hash__"):
        setattr(Hidden, _name, Hidden._refuse)


class Steps:
    """`__cleave__` in the host's copy of a module."""

    def __init__(self, module: int, space: dict[str, Any]) -> None:
        self._module, self._space = module, space
        for number, (owner, name) in enumerate(_script.WATCHED):
            if owner == module:
                _HOST.watch(host.Watched(number, space, name))

    def step(self, index: int) -> None:
        gives, shared = _MODULES[self._module][4][index]
        if shared in self._space:
            copies.share(self._module, index, self._space[shared])
        given = {name: self._space[name] for name in gives if name in self._space}
        given |= {name: it.resolve() for name, it in given.items() if type(it) is LazyImportType}
        self._space |= _HOST.ask(edge.STEP, self._module, index, given, sys.getrecursionlimit())

    def hide(self, *names: str) -> None:
        self._space |= {name: Hidden(name) for name in names}


class Loader:
    """Loads the host's copy of a module, under the original's file name."""

    def __init__(self, index: int) -> None:
        self.index, self.original = index, os.path.join(_FOLDER, _MODULES[index][1])

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        space = vars(module)
        space |= {"__file__": self.original, "__cleave__": Steps(self.index, space)}
        for chunk in range(_MODULES[self.index][3]):
            file = os.path.join(_PACKAGE, "modules", f"{self.index}_{chunk}.py")
            code: Any = SourceFileLoader(file, file).get_code(file)
            _imp._fix_co_filename(code, self.original)  # type: ignore[attr-defined]
            exec(code, space)

    @staticmethod
    def find_spec(name: str, *_: object) -> ModuleSpec | None:
        """A folder without `__init__.py` is a package too, whether or not it is still there."""
        index = _INDEX_OF.get(name)
        if index is not None:
            loader: Any = Loader(index)
            spec = ModuleSpec(name, loader, origin=loader.original, is_package=_MODULES[index][2])
            folder = os.path.dirname(loader.original)
        elif any(other.startswith(f"{name}.") for other in _INDEX_OF):
            spec = ModuleSpec(name, None, is_package=True)
            folder = os.path.join(_FOLDER, *name.split("."))
        else:
            return None
        if spec.submodule_search_locations is not None:
            spec.submodule_search_locations.append(folder)
        return spec


def _api() -> ModuleType:
    """`cleave`, as the host has it. No secret is here, so none can be made here."""

    def refuse(*_: object, **__: object) -> NoReturn:
        raise RuntimeError(
            "the host cannot make a secret; call cleave's functions directly, by their own names, "
            "so that `cleave build` sees the call"
        )

    api = ModuleType("cleave")
    vars(api).update(dict.fromkeys(("secret", "random", "sealed", "provisioned"), refuse))
    vars(api).update(declassify=lambda value: value, LeakError=host.LeakError)
    return api


def _without_runtime(entry: TracebackType | None) -> TracebackType | None:
    kept = []
    while entry:
        if entry.tb_frame.f_globals.get("__package__") != __package__:
            kept.append(entry)
        entry = entry.tb_next
    for outer in reversed(kept):
        outer.tb_next, entry = entry, outer
    return entry


def main() -> None:
    edge.handlers[edge.SERVICE] = services.serve
    sys.modules["cleave"] = _api()
    sys.meta_path.insert(0, Loader)
    loader: Any = Loader(_INDEX_OF["__main__"])
    sys.path[0] = _FOLDER
    beside = os.path.dirname(os.path.normpath(sys.argv[0]))
    sys.argv[0] = os.path.join(beside, _MODULES[loader.index][1])
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__loader__ = loader
    try:
        loader.exec_module(module)
    except Exception as error:
        error.__traceback__ = _without_runtime(error.__traceback__)
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)
