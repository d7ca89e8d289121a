"""What the enclave has of the standard library."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# As in native/world.c, and `posix`, which runtime/system.py stands in for.
NATIVE = _names("""
    _abc _ast _bisect _blake2 _codecs _collections _contextvars _csv _datetime _decimal _functools
    _heapq _imp _io _json _md5 _opcode _operator _random _sha1 _sha2 _sha3 _sre _stat
    _statistics _string _struct _thread _tokenize _typing _warnings _weakref array atexit binascii
    builtins cmath errno gc itertools marshal math posix sys time unicodedata zlib
    _frozen_importlib
""")

# These only compute, so they mean the same inside. The rest are the host's, though a library
# inside may import one that it can load, such as `os`.
COMPUTING = _names("""
    __future__ abc array base64 binascii bisect calendar cmath codecs collections colorsys
    contextlib contextvars copy csv dataclasses datetime decimal difflib enum errno fnmatch
    fractions functools graphlib hashlib heapq hmac html io ipaddress itertools json keyword math
    numbers operator pprint random re reprlib secrets shlex statistics string struct textwrap time
    tomllib types typing unicodedata urllib.parse uuid weakref zlib
""")

# Names that their parents put in `sys.modules`.
ALIASES = {"collections.abc": "_collections_abc", "os.path": "posixpath"}

# What a standard module gets if it imports it only on some paths, besides those above.
WORTH_HAVING = _names("_strptime copyreg importlib.machinery posixpath warnings")

# What `typing` and `warnings.deprecated` import only when a package uses them in earnest.
FOR_PACKAGES = ["inspect"]

# Their optional imports serve rare functions, and would double every bundle.
SELF_SUFFICIENT = _names("copyreg operator os types warnings")

# What native code imports, and imports that a module cannot do without though they look optional.
UNSEEN_IMPORTS = {
    "_datetime": ["time"],
    "_decimal": ["numbers", "collections.abc"],
    "array": ["collections.abc"],
    "datetime": ["_strptime"],
    "importlib": ["importlib._bootstrap_external"],
    "os": ["posixpath"],
    "uuid": ["platform"],
}

# The interpreter looks codecs up by name.
CODECS = [
    f"encodings.{name}"
    for name in sorted(
        _names("""
            ascii cp1252 latin_1 raw_unicode_escape unicode_escape utf_16 utf_16_be utf_16_le
            utf_32 utf_32_be utf_32_le utf_8 utf_8_sig
        """)
    )
]

# Their values cross by copy, so the enclave needs them if the host can make one.
OF_VALUES = _names("collections datetime decimal fractions uuid")


def only_computes(module: str) -> bool:
    return module in COMPUTING or module.partition(".")[0] in COMPUTING
