"""What the Python and JavaScript examples share: their data, and what is checked of them."""

import base64
import hmac
import json
import os
import random
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import IO, Any

from shared import heading, require, run, show, writable_memory

NO_OWNER = "0" * 64
LAPTOP = 'process_platforms = ["this-machine"]\nallow_development = true'


@dataclass(frozen=True)
class Scripts:
    """Each is a file in the current folder. `loaders` are the functions that read the data."""

    interpreter: str
    regression: str
    pagerank: str
    tokens: str
    loaders: tuple[str, str]


def copy_example(source: Path, folder: Path) -> None:
    """Goes on in the copy, with keys of its own."""
    ignored = shutil.ignore_patterns("*.cleave", "node_modules")
    shutil.copytree(source, folder, dirs_exist_ok=True, ignore=ignored)
    os.chdir(folder)
    os.environ["XDG_DATA_HOME"] = str(folder)


def write_samples(file: Path, count: int, seed: int = 1) -> Path:
    generator = random.Random(seed)
    rows = [[round(generator.uniform(-1, 1), 4) for _ in range(4)] for _ in range(count)]
    for row in rows:
        row.append(round(3 * row[0] - 2 * row[1] + row[3] / 2 + generator.gauss(1, 0.1), 4))
    file.write_text("".join(",".join(map(str, row)) + "\n" for row in ["abcdy", *rows]))
    return file


def write_graph(file: Path, pages: int, seed: int = 1) -> Path:
    """Low numbers draw the most links."""
    generator = random.Random(seed)
    links = (
        (generator.randrange(pages), generator.random() ** 3 * pages) for _ in range(6 * pages)
    )
    file.write_text("".join(f"{source} {int(target)}\n" for source, target in links))
    return file


def check(scripts: Scripts) -> None:
    data = write_samples(Path("samples.csv"), 400), write_graph(Path("links.txt"), 3000)
    names = scripts.regression, scripts.pagerank
    for script, file, loader in zip(names, data, scripts.loaders, strict=True):
        heading(script)
        classes = analyzed(script, str(file))
        require(classes[loader] == "untrusted", f"`{loader}` stays outside")
        printed = run("cleave", "run", script, file)
        for line in printed.splitlines():
            show(line)
        plain = run(scripts.interpreter, script, file)
        require(
            printed == plain and printed.count("\n") == 5, "That is what the plain script prints"
        )
    check_tokens(scripts)


def analyzed(script: str, *arguments: str) -> dict[str, str]:
    options = [] if arguments else ["--static"]
    verdicts = json.loads(run("cleave", "analyze", "--json", *options, script, *arguments))
    for verdict in verdicts:
        show(f"{verdict['class']:10} {verdict['name'] or '(statement)':18} {verdict['reason']}")
    print()
    require(any(it["class"] == "trusted" for it in verdicts), "Some of it is trusted")
    return {it["name"]: it["class"] for it in verdicts}


def check_tokens(scripts: Scripts) -> None:
    heading(scripts.tokens)
    script, key = Path(scripts.tokens), os.urandom(32)
    Path("secrets").mkdir()
    Path("secrets/token-key").write_bytes(key)
    owner = run("cleave", "keygen", "--owner", "owner.pem").strip()
    script.write_text(script.read_text().replace(NO_OWNER, owner))
    trusted = {name for name, it in analyzed(str(script)).items() if it == "trusted"}
    require(
        trusted == {None, "mac", "sign", "verify"}, "The web framework and its handlers are not"
    )

    with serving(scripts.interpreter, script, "0") as plain:
        expected = use_service(plain, key)
        require(holds(plain.pid, key), "The plain service has the key in its memory", is_good=False)

    run("cleave", "build", script)
    measured = run("cleave", "measure", script.with_suffix(".cleave"))
    Path("policy.toml").write_text(f"{LAPTOP}\n{measured}")
    Path("secrets").rename("delivered")
    with serving("cleave", "run", script, "0") as service:
        address = heard(service.stderr, r"127\.0\.0\.1:\d+")
        options = ["--policy=policy.toml", "--owner=owner.pem", f"--connect={address}"]
        run("cleave", "provision", *options, "delivered/token-key")
        require(use_service(service, key) == expected, "The partitioned one gives the same answers")
        require(not holds(service.pid, key), "Its host's memory does not hold the key")


@contextmanager
def serving(*command: str | Path) -> Iterator[subprocess.Popen[str]]:
    pipe, environment = subprocess.PIPE, os.environ | {"PROVISION": "127.0.0.1:0"}
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


def heard(stream: IO[str] | None, pattern: str) -> str:
    assert stream
    for line in stream:
        if found := re.search(pattern, line):
            return found[0]
        show(line.rstrip())
    raise SystemExit("the service has ended")


def post(port: int, path: str, body: object) -> tuple[int, Any]:
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
    with connection.getresponse() as response:
        return response.status, json.load(response)


def use_service(service: subprocess.Popen[str], key: bytes) -> list[tuple[int, Any]]:
    port = int(heard(service.stdout, r"\d+$"))
    claims = {"sub": "zoë", "admin": False, "scopes": ["read"]}
    token = post(port, "/sign", claims)[1]["token"]
    text, _, signature = token.rpartition(".")
    right = base64.urlsafe_b64encode(hmac.digest(key, text.encode(), "sha256")).rstrip(b"=")
    tried = [token, f"x{token}", "", "é.é.é"]
    answers = [post(port, "/verify", {"token": it}) for it in tried]
    require(
        signature == right.decode()
        and answers[0] == (200, {"claims": claims})
        and all(status == 401 for status, _ in answers[1:]),
        "It signs with the key, accepts its token, and refuses others",
    )
    return [(200, token), *answers]


def holds(pid: int, key: bytes) -> bool:
    """Whether it has the key, or either of the forms that HMAC makes of it."""
    forms = [bytes(byte ^ pad for byte in key) for pad in (0, 0x36, 0x5C)]
    return any(form in part for part in writable_memory(pid) for form in forms)
