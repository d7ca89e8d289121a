"""The docstring stays."""

from __future__ import annotations

import sys

import cleave


def main(arguments: list[str]) -> int:
    model = cleave.secret({"w": 2.0 * len(arguments)})
    print(__name__, len(sys.argv), file=sys.stderr)
    print(cleave.declassify(model["w"] + 1))
    return 3


if __name__ == "__main__":

    def unused(value: Missing) -> None:  # noqa: F821
        pass

    print(__doc__)
    sys.exit(main(sys.argv[1:]))
