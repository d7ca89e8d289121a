"""`cleave deploy --kubernetes`."""

import json
import shutil
from contextlib import closing
from http.client import HTTPConnection

import kubernetes_support
import pytest
from cloud_support import Application, Daemon, probe
from manifest_support import deploy, objects, refusal

from support import CLEAVE, succeed

MANIFEST = """
name = "shop"

[node.a]
address = "a.example:7701"
[node.b]
address = "b.example:7700"
[node.spare]
address = "spare.example:7700"

[function.front]
sources = ["a.c"]
nodes = ["a", "b"]
instances = 2
heap = "16 MiB"
http = { port = 443, types = ["order"] }

[function.worker]
sources = ["a.c"]
nodes = ["b", "a"]
instances = 3
heap = "1 MiB"

[function.database]
sources = ["a.c"]
nodes = ["a"]
state = true
heap = "64 MiB"
http = { port = 8443, types = ["query"] }
"""


def container(workload):
    [only] = workload["spec"]["template"]["spec"]["containers"]
    return only


def test_each_node_asks_for_what_is_placed_on_it(tmp_path):
    found = objects(tmp_path, MANIFEST)
    for node, mebibytes, ports in [
        ("a", 16 + 1 + 64, [7701, 443, 8443]),
        ("b", 16 + 2, [7700, 443]),
        ("spare", 0, [7700]),
    ]:
        devices = {
            "sgx.intel.com/enclave": "1",
            "sgx.intel.com/provision": "1",
            "sgx.intel.com/epc": f"{mebibytes * 1024}Ki",
        }
        resources = container(found[f"StatefulSet/shop-node-{node}"])["resources"]
        assert resources == {"requests": devices, "limits": devices}
        assert [it["port"] for it in found[f"Service/shop-node-{node}"]["spec"]["ports"]] == ports


def test_each_service_selects_its_own_pod_alone(tmp_path):
    found = objects(tmp_path, MANIFEST).values()
    pods = {
        it["metadata"]["name"]: it["spec"]["template"]["metadata"]["labels"].items()
        for it in found
        if "template" in it["spec"]
    }
    services = [it for it in found if it["kind"] == "Service"]
    assert len(services) == 4
    for service in services:
        wanted = service["spec"]["selector"].items()
        assert [name for name, has in pods.items() if wanted <= has] == [
            service["metadata"]["name"]
        ]


def test_another_broker_takes_the_place_of_the_usual_one(tmp_path):
    usual = objects(tmp_path, MANIFEST)
    assert "--nats=nats://shop-nats:4222" in container(usual["StatefulSet/shop-node-a"])["args"]
    other = objects(tmp_path, MANIFEST, "--nats=nats://u:$(HOME)@broker")
    assert set(other) == {name for name in usual if not name.endswith("/shop-nats")}
    assert "--nats=nats://u:$$(HOME)@broker" in container(other["StatefulSet/shop-node-a"])["args"]


def test_it_says_what_is_left_to_do(tmp_path):
    advice = succeed(deploy(tmp_path, MANIFEST, "--print")).stderr
    assert "a.example:7701 -> service/shop-node-a" in advice
    assert "`cleave deploy app.toml`" in advice
    assert "`witness` under [function.database.store]" in advice


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("port = 8443, ", "", "[function.database.http]"),
        ("port = 8443", "port = 7700", "[function.database.http]"),
        ('"shop"', '"my_shop"', '"my_shop-node-a"'),
        ('"shop"', '"1shop"', "starting with a letter"),
        ("node.spare", "node." + "s" * 43, "at most 52"),
    ],
)
def test_what_a_cluster_cannot_have_is_refused(tmp_path, old, new, cause):
    assert cause in refusal(tmp_path, MANIFEST.replace(old, new))


def test_it_says_when_there_is_no_kubectl(tmp_path):
    result = deploy(tmp_path, MANIFEST, env={"PATH": str(tmp_path)})
    assert result.returncode == 1
    assert "cannot run kubectl; install it, or use --print" in result.stderr


@pytest.mark.full
def test_the_commands_of_the_pods_run_an_application(tmp_path):
    """Outside any container, with other ports and folders. Like the image, it has no compiler."""
    app = Application(tmp_path / "app")
    node, nats, health, exposed = kubernetes_support.free_ports(4)
    volume = tmp_path / "volume"
    tables = (
        f'node.a.address = "127.0.0.1:{node}"',
        probe("front", clients=f"port = {exposed}"),
    )
    app.write(*tables)
    printed = app.command("deploy", "--kubernetes", "--print", "--insecure-no-sgx")
    for old, new in [
        ("0.0.0.0:7700", f"127.0.0.1:{node}"),
        ("app-nats:4222", f"127.0.0.1:{nats}"),
        ("=4222", f"={nats}"),
        ("=8222", f"={health}"),
        ("/var/lib/cleave-node", str(volume)),
    ]:
        printed = printed.replace(old, new)
    items = json.loads(printed)["items"]
    broker, pod = (container(it) for it in items if "template" in it["spec"])
    commands = (
        ["nats-server", "--addr=127.0.0.1", *broker["args"]],
        [shutil.copy(CLEAVE, tmp_path), *pod["args"]],
    )
    env = {it["name"]: it["value"] for it in pod["env"]}
    with (
        Daemon(commands[0], tmp_path / "nats.log", "Server is ready").running(),
        Daemon(commands[1], tmp_path / "node.log", "is listening", env).running(),
    ):
        for port, probed in [(health, broker), (node, pod)]:
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                connection.request("GET", probed["readinessProbe"]["httpGet"]["path"])
                assert connection.getresponse().status == 200
        assert app.attempt("deploy").returncode == 1
        key = (volume / "data/cleave/platform-key.pub").read_bytes().hex()
        app.write(f'trust.process_platforms = ["{key}"]', *tables)
        app.command("deploy")
        assert app.invoke("front", "echo", "hello") == "hello"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes_support.started(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.mark.full
def test_a_real_server_accepts_the_objects(tmp_path, cluster):
    succeed(cluster.kubectl("create", "namespace", "trial"))
    options = ("--namespace=trial", "--storage=5", "--storage-class=local")
    wanted = objects(tmp_path, MANIFEST, *options)
    created = succeed(deploy(tmp_path, MANIFEST, *options, env=cluster.env))
    assert created.stdout.count(" created\n") == len(wanted) == 9
    assert "Warning" not in created.stderr

    changed = MANIFEST.replace("64 MiB", "128 MiB")
    succeed(deploy(tmp_path, changed, *options, env=cluster.env))
    kinds = "statefulset,deployment,service,networkpolicy"
    selection = (kinds, "--namespace=trial", "--selector=app.kubernetes.io/part-of=shop")
    items = json.loads(succeed(cluster.kubectl("get", *selection, "--output=json")).stdout)["items"]
    kept = {f"{it['kind']}/{it['metadata']['name']}": it for it in items}
    assert set(kept) == set(wanted)
    limits = container(kept["StatefulSet/shop-node-a"])["resources"]["limits"]
    assert limits["sgx.intel.com/epc"] == "145Mi"


@pytest.mark.full
def test_that_server_refuses_broken_objects(tmp_path, cluster):
    def apply(workload):
        flags = ("--validate=strict", "--dry-run=server", "--filename=-")
        return cluster.kubectl("apply", *flags, given=workload)

    workload = objects(tmp_path, MANIFEST)["StatefulSet/shop-node-a"]
    succeed(apply(workload))
    container(workload)["resources"]["requests"]["sgx.intel.com/epc"] = "1Ki"
    assert "must be equal to sgx.intel.com/epc limit" in apply(workload).stderr
    container(workload)["livenesProbe"] = {}
    assert "unknown field" in apply(workload).stderr

    result = deploy(tmp_path, MANIFEST, "--namespace=absent", env=cluster.env)
    assert result.returncode == 1
    assert "kubectl did not apply every object" in result.stderr


@pytest.mark.full
def test_the_pods_are_restricted_but_for_the_socket_of_aesm(tmp_path, cluster):
    succeed(cluster.kubectl("create", "namespace", "strict"))
    label = "pod-security.kubernetes.io/enforce=restricted"
    succeed(cluster.kubectl("label", "namespace", "strict", label))

    def admit(workload):
        """Offers the pod that its controller would make."""
        pod = {"apiVersion": "v1", "kind": "Pod", **workload["spec"]["template"]}
        pod["metadata"]["name"] = "trial"
        for claim in workload["spec"].get("volumeClaimTemplates", []):
            volume = {**claim["metadata"], "persistentVolumeClaim": {"claimName": "trial"}}
            pod["spec"]["volumes"].append(volume)
        flags = ("--namespace=strict", "--validate=strict", "--dry-run=server", "--filename=-")
        return cluster.kubectl("create", *flags, given=pod)

    plain = objects(tmp_path, MANIFEST, "--insecure-no-sgx")
    succeed(admit(plain["Deployment/shop-nats"]))
    succeed(admit(plain["StatefulSet/shop-node-a"]))
    objection = admit(objects(tmp_path, MANIFEST)["StatefulSet/shop-node-a"]).stderr
    assert objection.partition('"restricted:latest": ')[2].strip() == (
        'restricted volume types (volume "aesmd-socket" uses restricted volume type "hostPath")'
    )
