"""A real kube-apiserver and its etcd, on loopback. They have no machines, so no pod ever runs."""

import fcntl
import json
import os
import secrets
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support import ROOT, Result, Word, run, succeed

PACKAGES = ("kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16")
PREFIX = ROOT / "build/kubernetes"
TOOLS = PREFIX / "bin"
START_SECONDS = 120


@dataclass(frozen=True)
class Cluster:
    # With these, kubectl knows of this server alone.
    env: dict[str, str]

    def kubectl(self, *arguments: Word, given: Any = None) -> Result:
        return run(TOOLS / "kubectl", *arguments, stdin=json.dumps(given), env=self.env)


def install() -> None:
    stamp, wanted = PREFIX / "packages.txt", " ".join(PACKAGES)
    with PREFIX.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == wanted:
            return
        assert shutil.which("micromamba"), "install micromamba, which fetches kube-apiserver"
        create = ("create", "--yes", "--override-channels", "--channel=conda-forge")
        succeed(run("micromamba", *create, "--prefix", PREFIX, *PACKAGES, seconds=900))
        stamp.write_text(wanted)


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [it.getsockname()[1] for it in held]


@contextmanager
def server(log: Path, name: str, **options: object) -> Iterator[subprocess.Popen[bytes]]:
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    with (
        log.open("ab") as output,
        subprocess.Popen([TOOLS / name, *flags], stdout=output, stderr=output) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def client(folder: Path, port: int, token: str) -> Cluster:
    address = {
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": str(folder / "apiserver.crt"),
    }
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": address}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    path = f"{TOOLS}:{os.environ['PATH']}"
    return Cluster({"KUBECONFIG": str(folder / "kubeconfig"), "HOME": str(folder), "PATH": path})


@contextmanager
def started(folder: Path) -> Iterator[Cluster]:
    install()
    port, *others = free_ports(3)
    clients, peers = (f"http://127.0.0.1:{it}" for it in others)
    log, key, token = folder / "log", folder / "accounts.pem", secrets.token_hex()
    succeed(run("openssl", "genrsa", "-out", key, "2048"))
    (folder / "tokens").write_text(f"{token},test,test,system:masters\n")
    cluster = client(folder, port, token)
    with (
        server(
            log,
            "etcd",
            data_dir=folder / "etcd",
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        ),
        server(
            log,
            "kube-apiserver",
            etcd_servers=clients,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            endpoint_reconciler_type="none",
            secure_port=port,
            cert_dir=folder,
            token_auth_file=folder / "tokens",
            authorization_mode="RBAC",
            service_cluster_ip_range="10.96.0.0/24",
            service_account_issuer=f"https://127.0.0.1:{port}",
            service_account_key_file=key,
            service_account_signing_key_file=key,
            # No controller is here to make the accounts that it would look for.
            disable_admission_plugins="ServiceAccount",
        ) as apiserver,
    ):
        deadline = time.monotonic() + START_SECONDS
        while cluster.kubectl("get", "--raw=/readyz").returncode != 0:
            assert apiserver.poll() is None, log.read_text()[-4000:]
            assert time.monotonic() < deadline, log.read_text()[-4000:]
            time.sleep(0.5)
        yield cluster
