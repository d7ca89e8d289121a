"""Fetches libsodium, builds its Ed25519 code unmodified, and lends it to the demo's client."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from shared import run, unpack

SOURCES = (
    "crypto_core/ed25519/ref10/ed25519_ref10.c",
    "crypto_hash/sha512/cp/hash_sha512_cp.c",
    "crypto_sign/ed25519/ref10/keypair.c",
    "crypto_sign/ed25519/ref10/open.c",
    "crypto_sign/ed25519/ref10/sign.c",
    "crypto_verify/sodium/verify.c",
    "sodium/utils.c",
)
# These stand in for its configure script, and select its portable field arithmetic.
DEFINES = ("-DCONFIGURED", "-DHAVE_EXPLICIT_BZERO", "-DNATIVE_LITTLE_ENDIAN")
# Functions that the demo never calls refer to parts of the library that it does not build.
DROP_UNUSED = "-Wl,--gc-sections"
SEED_BYTES, PUBLIC_KEY_BYTES, SECRET_KEY_BYTES, SIGNATURE_BYTES = 32, 32, 64, 64


class Source:
    def __init__(self, folder: Path) -> None:
        self.root = unpack("libsodium", folder / "libsodium") / "src/libsodium"
        self.headers = self.root / "include/sodium"

    def compile(self, compiler: list[str], folder: Path) -> list[Path]:
        folder.mkdir()
        flags = ["-O2", "-w", "-fPIC", "-ffunction-sections", f"-I{self.headers}", *DEFINES]

        def compile_one(source: str) -> Path:
            output = folder / Path(source).with_suffix(".o").name
            run(*compiler, *flags, "-c", self.root / source, "-o", output)
            return output

        with ThreadPoolExecutor() as pool:
            return list(pool.map(compile_one, SOURCES))


class Ed25519:
    """The plain build of the library, loaded into this process."""

    def __init__(self, objects: list[Path], folder: Path) -> None:
        exports, library = folder / "exports", folder / "ed25519.so"
        names = ("seed_keypair", "detached", "verify_detached")
        listed = " ".join(f"crypto_sign_ed25519_{name};" for name in names)
        exports.write_text(f"{{ global: {listed} local: *; }};")
        flags = ["-shared", DROP_UNUSED, f"-Wl,--version-script={exports}"]
        run("cc", *flags, *objects, "-o", library)
        self._library = ctypes.CDLL(str(library))

    def key_pair(self, seed: bytes) -> tuple[bytes, bytes]:
        """The public key and the secret key."""
        assert len(seed) == SEED_BYTES
        public = ctypes.create_string_buffer(PUBLIC_KEY_BYTES)
        secret = ctypes.create_string_buffer(SECRET_KEY_BYTES)
        self._library.crypto_sign_ed25519_seed_keypair(public, secret, seed)
        return public.raw, secret.raw

    def sign(self, message: bytes, seed: bytes) -> bytes:
        signature = ctypes.create_string_buffer(SIGNATURE_BYTES)
        length, secret = ctypes.c_ulonglong(len(message)), self.key_pair(seed)[1]
        self._library.crypto_sign_ed25519_detached(signature, None, message, length, secret)
        return signature.raw

    def verifies(self, signature: bytes, message: bytes, public_key: bytes) -> bool:
        if (len(signature), len(public_key)) != (SIGNATURE_BYTES, PUBLIC_KEY_BYTES):
            return False
        verify = self._library.crypto_sign_ed25519_verify_detached
        return bool(verify(signature, message, ctypes.c_ulonglong(len(message)), public_key) == 0)
