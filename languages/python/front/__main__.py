"""The front end for Python. docs/script-design.md describes it; tracer.py is its `trace`."""

import json
import sys
from pathlib import Path

from .assemble import assemble
from .emit import emit
from .libraries import Libraries
from .lower import lower
from .project import SourceError, find_sources
from .roles import Roles

# The parser refuses what nests deeper than this allows.
RECURSION_LIMIT = 20_000


def build(script: Path) -> None:
    try:
        sources = find_sources(script)
    except SourceError as error:
        print(json.dumps({"program": None, "errors": [error.fields]}))
        return
    sys.setrecursionlimit(RECURSION_LIMIT)
    # The first entry is this package's own folder.
    libraries = Libraries(sys.path[1:])
    builder = lower(sources, Roles(libraries))
    print(json.dumps({"program": builder.program(), "dependencies": libraries.files}), flush=True)
    if line := sys.stdin.readline():
        request = json.loads(line)
        folder, bundle = Path(request["folder"]), Path(request["bundle"])
        assemble(emit(builder, request["plan"]), libraries, folder, bundle)


build(Path(sys.argv[2]))
