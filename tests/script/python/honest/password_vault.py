import hashlib
import hmac
import json
from dataclasses import asdict, dataclass

import cleave


class Locked(Exception):
    pass


@dataclass
class Entry:
    site: str
    user: str
    password: str
    uses: int = 0


def stretch(password, salt):
    digest = password.encode()
    for _ in range(50):
        digest = hashlib.sha256(salt + digest).digest()
    return digest


class Vault:
    LIMIT = 2

    def __init__(self, master):
        self._salt = b"pepper"
        self._check = stretch(cleave.secret(master), self._salt)
        self._entries = {}
        self._failures = 0
        self.is_open = False
        self.log = []

    def unlock(self, attempt):
        if self._failures >= self.LIMIT:
            raise Locked(f"{self._failures} failures")
        self.is_open = cleave.declassify(
            hmac.compare_digest(stretch(attempt, self._salt), self._check)
        )
        self._failures = 0 if self.is_open else self._failures + 1
        self.log.append(("unlock", self.is_open))
        return self.is_open

    def _require_open(self):
        if not self.is_open:
            raise Locked("closed")

    def add(self, site, user, password):
        self._require_open()
        if site in self._entries:
            raise ValueError(f"{site} exists")
        self._entries[site] = Entry(site, user, cleave.secret(password))

    def listing(self):
        return [
            f"{entry.user}@{site} x{entry.uses}" for site, entry in sorted(self._entries.items())
        ]

    def weak(self):
        return cleave.declassify([e.site for e in self._entries.values() if len(e.password) < 6])

    def strengthen(self):
        for entry in self._entries.values():
            while len(entry.password) < 6:
                entry.password += "!"

    def export(self, site):
        self._require_open()
        entry = self._entries[site]
        entry.uses += 1
        return cleave.declassify(json.dumps(asdict(entry)))


def main():
    vault = Vault("open sesame")
    for step in (lambda: vault.add("a", "b", "c"), lambda: vault.unlock("no")):
        try:
            print(step())
        except Locked as error:
            print("locked:", error)
    vault.unlock("open sesame")
    vault.add("mail", "ada", "hunter2")
    vault.add("bank", "ada", "123")
    print(vault.weak(), vault.listing())
    vault.strengthen()
    print(vault.export("bank"), vault.listing(), vault.log)
    try:
        vault.export("shop")
    except KeyError as error:
        print("no", error)


main()
