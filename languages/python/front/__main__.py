"""The front end for Python. docs/script-design.md describes it; tracer.py is its `trace`."""

import json
import os
import subprocess
import sys
from pathlib import Path

from .assemble import assemble
from .emit import emit
from .libraries import Libraries
from .lower import lower
from .project import SourceError, find_sources
from .roles import Roles

INTERPRETER = os.environ.get("CLEAVE_PYTHON") or "python3"
# The parser refuses what nests deeper than this allows.
RECURSION_LIMIT = 20_000


def build(script: Path) -> None:
    asking = [INTERPRETER, "-P", "-c", "import sys; print(*sys.path, sep='\\0', end='')"]
    with subprocess.Popen(asking, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as asked:
        try:
            sources = find_sources(script)
        except SourceError as error:
            print(json.dumps({"program": None, "errors": [error.fields]}))
            return
        search_path = os.fsdecode(asked.communicate()[0]).split("\0")
    if asked.returncode:
        sys.exit(f"cleave: {INTERPRETER} must be Python 3.11 or later; CLEAVE_PYTHON names another")

    sys.setrecursionlimit(RECURSION_LIMIT)
    libraries = Libraries(search_path)
    builder = lower(sources, Roles(libraries))
    print(json.dumps({"program": builder.program(), "dependencies": libraries.files}), flush=True)
    if line := sys.stdin.readline():
        request = json.loads(line)
        folder, bundle = Path(request["folder"]), Path(request["bundle"])
        assemble(emit(builder, request["plan"]), libraries, folder, bundle)


try:
    build(Path(sys.argv[2]))
except FileNotFoundError as error:
    sys.exit(f"cleave: cannot find {error.filename}")
