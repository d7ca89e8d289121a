"""The first code that a world runs. It makes the bundle importable, and then serves the host."""

import _frozen_importlib as importlib
import marshal
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType

    # native/world.c binds these. front/bundler.py describes the bundle.
    BUNDLE: memoryview
    INDEX: dict[str, tuple[int, int, bool]]
    NATIVE: ModuleType
    START_CODECS: Callable[[], None]

_bundle, _index = BUNDLE, INDEX  # noqa: F821


def _load(name: str) -> object:
    start, end, _ = _index[name]
    return marshal.loads(_bundle[-start : len(_bundle) - end])


class Bundle:
    @staticmethod
    def find_spec(name: str, *_: object) -> "ModuleSpec | None":
        if name not in _index:
            return None
        return importlib.ModuleSpec(name, Bundle, is_package=_index[name][2])  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: "ModuleSpec") -> None:
        return None

    @staticmethod
    def exec_module(module: "ModuleType") -> None:
        exec(_load(module.__name__), vars(module))  # type: ignore[arg-type]


sys.meta_path.append(Bundle)
START_CODECS()  # noqa: F821
sys.modules["_cleave.native"] = NATIVE  # noqa: F821
__import__("_cleave.inside").inside.serve(_load("_cleave.script"))
