import settings
from vault import store
from vault.tools import *  # noqa: F403

print(settings.NAME, store.check("abc"), store.check("xyz"), checksum(b"public"))  # noqa: F405
