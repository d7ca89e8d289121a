"""Stands in for the module `_random`. A generator that the script has not seeded is secret."""

from __future__ import annotations

import _random

from . import native
from .stops import IS_SECRET

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Twister: Any = _random.Random
SEED_BYTES = 32


class SecretRandom(Twister):  # type: ignore[misc]
    def seed(self, value: object = None) -> None:
        Twister.seed(self, int.from_bytes(native.random(SEED_BYTES)) if value is None else value)


class PublicRandom(Twister):  # type: ignore[misc]
    _is_known = False

    def seed(self, value: object = None) -> None:
        self._is_known = value is not None
        Twister.seed(self, value or 0)

    def setstate(self, state: object) -> None:
        Twister.setstate(self, state)
        self._is_known = True

    def _known(self) -> PublicRandom:
        if not self._is_known:
            from .rehearsal import Unknown

            raise Unknown
        return self

    def getstate(self) -> Any:
        return Twister.getstate(self._known())

    def random(self) -> Any:
        return Twister.random(self._known())

    def getrandbits(self, count: int) -> Any:
        return Twister.getrandbits(self._known(), count)


Random = SecretRandom if IS_SECRET else PublicRandom
