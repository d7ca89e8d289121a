"""A stand-in for SGX's quoting service. Only Intel can make a quote, so it signs statements."""

import socket
import socketserver
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from support import aesm_answer


class Quoter(socketserver.UnixStreamServer):
    def __init__(self, folder: Path) -> None:
        self.folder, self.address = folder, str(folder / "aesm")
        super().__init__(self.address, socketserver.BaseRequestHandler)
        self.openssl("genpkey -algorithm=ed25519 -out quoter.pem")
        self.public_key = self.openssl("pkey -pubout -outform=DER -in quoter.pem")[-32:]

    def finish_request(self, request: object, client_address: object) -> None:
        assert isinstance(request, socket.socket)
        size = int.from_bytes(request.recv(4, socket.MSG_WAITALL), "little")
        request.sendall(aesm_answer(request.recv(size, socket.MSG_WAITALL), self.statement))

    def statement(self, request: bytes) -> bytes:
        report, public = request[request.index(b"\x0a\xb0\x03") + 3 :], self.public_key
        signed = b"Cleave process evidence, form 1\n" + public + report[:320] + public + bytes(32)
        signed += self.signature(signed) + report[320:384]
        return signed + self.signature(signed)

    def signature(self, message: bytes) -> bytes:
        (self.folder / "message").write_bytes(message)
        return self.openssl("pkeyutl -sign -rawin -inkey quoter.pem -in message")

    def openssl(self, words: str) -> bytes:
        return subprocess.check_output(["openssl", *words.split()], cwd=self.folder)


@contextmanager
def quoting_service(folder: Path) -> Iterator[Quoter]:
    with Quoter(folder) as quoter:
        threading.Thread(target=quoter.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield quoter
        finally:
            quoter.shutdown()
