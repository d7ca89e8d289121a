"""What each library is to an enclave."""

import sys

from .libraries import TOO_NEW, Libraries

BUILTINS = "builtins."

NOT_A_MODULE = "it is not installed"

NEWER_BUILTINS = ["frozendict", "sentinel"]
HOST_BUILTINS = ["print", "input", "open", "exit", "quit", "breakpoint", "help"]

SCALAR_BUILTINS = [
    *("bin", "bool", "callable", "chr", "float", "format", "hasattr", "hash", "hex", "id", "int"),
    *("isinstance", "issubclass", "len", "ord", "range", "repr", "str"),
]
SCALARS = [*(BUILTINS + it for it in SCALAR_BUILTINS), "math", "secrets.compare_digest"]

# Two sides that each called one of these would get different answers.
CHANCES = [
    *("random", "secrets", "os.urandom", "uuid.uuid4", "datetime.date.today"),
    *("datetime.datetime.now", "datetime.datetime.today", "datetime.datetime.utcnow"),
]

# Trusted code reaches these through proxies. It cannot use the system's other modules at all.
HOST_MODULES = {
    *("argparse", "getpass", "glob", "logging", "os", "os.path", "pathlib", "platform", "shutil"),
    *("sys", "tempfile", "time", "traceback", "warnings"),
}

MUTATORS = [
    *("add", "append", "appendleft", "clear", "discard", "extend", "extendleft", "frombytes"),
    *("insert", "pop", "popitem", "popleft", "remove", "reverse", "setdefault", "sort", "update"),
    *("write", "writelines", "heappop", "heappushpop", "heapreplace", "next", "send"),
]
COPIERS = ["copy", "difference", "intersection", "items", "keys", "union", "values"]

Role = str | dict[str, dict[str, str]]


class Roles:
    """Grows as imports are met."""

    def __init__(self, libraries: Libraries) -> None:
        self._libraries = libraries
        self.table: dict[str, Role] = {"cleave": "pure", "cleave.declassify": "release"}
        sources = ["secret", "random", "sealed", "provisioned"]
        self.table |= {f"cleave.{name}": "source" for name in sources}
        self.table |= {BUILTINS + name: "host" for name in HOST_BUILTINS}
        self.table |= dict.fromkeys(CHANCES, "random")
        too_new = {"missing": {"because": f"it {TOO_NEW}"}}
        self.table |= {BUILTINS + name: too_new for name in NEWER_BUILTINS}
        self.table |= dict.fromkeys(SCALARS, "scalar")

    def of_module(self, module: str) -> Role:
        if module not in self.table:
            lack = None if module in HOST_MODULES else self._libraries.lack(module)
            usual = "host" if module in HOST_MODULES else "pure"
            self.table[module] = {"missing": {"because": lack}} if lack else usual
        return self.table[module]

    def is_installed(self, module: str) -> bool:
        return module == "cleave" or self._libraries.lack(module) != NOT_A_MODULE

    def of_member(self, module: str, name: str) -> Role:
        """For `from module import name`, which may name a module in a package."""
        role, full = self.of_module(module), f"{module}.{name}"
        is_third_party = module.partition(".")[0] not in {"cleave", *sys.stdlib_module_names}
        if role == "pure" and is_third_party and self._libraries.lack(full) != NOT_A_MODULE:
            return self.of_module(full)
        return self.table.get(full, role)
