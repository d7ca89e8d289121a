//! The objects that an application has on a cluster.

use std::collections::BTreeSet;

use cleave_cloud_wire::charter::KeyHash;
use serde_json::{Value, json};

use super::Options;
use crate::cloud::manifest::Node;

/// Inside its pod. Its Service has the port of its address.
pub const NODE_PORT: u16 = 7700;
const NATS_IMAGE: &str = "nats:2.15.4";
const NATS_PORT: u16 = 4222;
const NATS_HEALTH_PORT: u16 = 8222;
/// As in cloud/Dockerfile.
const USER: u32 = 65532;
const VOLUME: &str = "/var/lib/cleave-node";
const AESM_FOLDER: &str = "/var/run/aesmd";

const PART_OF: &str = "app.kubernetes.io/part-of";

pub struct Cluster<'a> {
    pub application: &'a str,
    pub owner: KeyHash,
    pub options: &'a Options,
}

/// A node, and what is placed on it.
pub struct Pod<'a> {
    /// That of its StatefulSet and its Service.
    pub name: String,
    pub node: &'a Node,
    pub heap_bytes: u64,
    /// Those that clients reach functions at.
    pub ports: BTreeSet<u16>,
}

impl Cluster<'_> {
    pub fn objects(&self, pods: &[Pod<'_>]) -> Vec<Value> {
        let (mut objects, nats) = match &self.options.nats {
            Some(url) => (Vec::new(), url.clone()),
            None => {
                let name = format!("{}-nats", self.application);
                (self.broker(&name), format!("nats://{name}:{NATS_PORT}"))
            }
        };
        for pod in pods {
            objects.extend([self.node_service(pod), self.node(pod, &nats)]);
        }
        objects
    }

    fn node_service(&self, pod: &Pod<'_>) -> Value {
        let port = pod.node.host_and_port().1;
        let own = json!({"name": "node", "port": port, "targetPort": NODE_PORT});
        let exposed =
            (pod.ports.iter()).map(|it| json!({"name": format!("https-{it}"), "port": it}));
        self.service(&pod.name, [own].into_iter().chain(exposed).collect())
    }

    fn node(&self, pod: &Pod<'_>, nats: &str) -> Value {
        let mut container = self.node_container(pod, nats);
        let mut mounts = vec![
            json!({"name": "data", "mountPath": VOLUME}),
            json!({"name": "temporary", "mountPath": "/tmp"}),
        ];
        let mut volumes = vec![json!({"name": "temporary", "emptyDir": {}})];
        if !self.options.insecure_no_sgx {
            let devices = json!({
                "sgx.intel.com/enclave": "1",
                "sgx.intel.com/provision": "1",
                "sgx.intel.com/epc": format!("{}Ki", pod.heap_bytes.div_ceil(1 << 10)),
            });
            container["resources"] = json!({"requests": devices, "limits": devices});
            mounts.push(json!({"name": "aesmd-socket", "mountPath": AESM_FOLDER}));
            let folder = json!({"path": AESM_FOLDER, "type": "Directory"});
            volumes.push(json!({"name": "aesmd-socket", "hostPath": folder}));
        }
        container["volumeMounts"] = mounts.into();

        let mut template = self.template(&pod.name, container);
        template["spec"]["volumes"] = volumes.into();
        template["metadata"]["annotations"] = json!({
            "prometheus.io/scrape": "true",
            "prometheus.io/port": NODE_PORT.to_string(),
            "prometheus.io/path": "/metrics",
        });
        if let Some(lowest) = pod.ports.first().filter(|&&port| port < 1024) {
            template["spec"]["securityContext"]["sysctls"] = json!([
                {"name": "net.ipv4.ip_unprivileged_port_start", "value": lowest.to_string()},
            ]);
        }
        let mut claim = json!({
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": format!("{}Gi", self.options.storage)}},
        });
        if let Some(class) = &self.options.storage_class {
            claim["storageClassName"] = json!(class);
        }
        let spec = json!({
            "serviceName": pod.name,
            "replicas": 1,
            "selector": {"matchLabels": self.labels(&pod.name)},
            "template": template,
            "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
        });
        self.object("apps/v1", "StatefulSet", &pod.name, spec)
    }

    fn node_container(&self, pod: &Pod<'_>, nats: &str) -> Value {
        let backend = if self.options.insecure_no_sgx {
            "process"
        } else {
            "sgx"
        };
        let mut container = container("node", &self.options.image, NODE_PORT);
        container["args"] = json!([
            "node",
            format!("--name={}", pod.node.name),
            format!("--owner={}", hex::encode(self.owner)),
            format!("--listen=0.0.0.0:{NODE_PORT}"),
            // Kubernetes would take `$(NAME)` for a variable.
            format!("--nats={}", nats.replace('$', "$$")),
            format!("--folder={VOLUME}/node"),
        ]);
        container["env"] = json!([
            {"name": "XDG_DATA_HOME", "value": format!("{VOLUME}/data")},
            {"name": "CLEAVE_BACKEND", "value": backend},
        ]);
        let ports = [&NODE_PORT].into_iter().chain(&pod.ports);
        container["ports"] = ports.map(|it| json!({"containerPort": it})).collect();
        container
    }

    /// It keeps nothing, and only the application's own pods can reach it.
    fn broker(&self, name: &str) -> Vec<Value> {
        let mut container = container("nats", NATS_IMAGE, NATS_HEALTH_PORT);
        container["args"] = json!([
            format!("--port={NATS_PORT}"),
            format!("--http_port={NATS_HEALTH_PORT}"),
        ]);
        container["ports"] = json!([{"containerPort": NATS_PORT}]);
        let selector = json!({"matchLabels": self.labels(name)});
        let deployment = json!({
            "replicas": 1,
            // Two at once would part the nodes.
            "strategy": {"type": "Recreate"},
            "selector": selector,
            "template": self.template(name, container),
        });
        let policy = json!({
            "podSelector": selector,
            "policyTypes": ["Ingress"],
            "ingress": [{
                "from": [{"podSelector": {"matchLabels": {PART_OF: self.application}}}],
                "ports": [{"port": NATS_PORT}],
            }],
        });
        vec![
            self.object("networking.k8s.io/v1", "NetworkPolicy", name, policy),
            self.service(name, json!([{"name": "nats", "port": NATS_PORT}])),
            self.object("apps/v1", "Deployment", name, deployment),
        ]
    }

    fn service(&self, name: &str, ports: Value) -> Value {
        let spec = json!({"selector": self.labels(name), "ports": ports});
        self.object("v1", "Service", name, spec)
    }

    fn template(&self, name: &str, container: Value) -> Value {
        json!({
            "metadata": {"labels": self.labels(name)},
            "spec": {
                "automountServiceAccountToken": false,
                "enableServiceLinks": false,
                "nodeSelector": {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"},
                "securityContext": {
                    "runAsNonRoot": true,
                    "runAsUser": USER,
                    "runAsGroup": USER,
                    "fsGroup": USER,
                    // Otherwise each start would open the volume's keys to the group.
                    "fsGroupChangePolicy": "OnRootMismatch",
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
                "containers": [container],
            },
        })
    }

    fn object(&self, version: &str, kind: &str, name: &str, spec: Value) -> Value {
        let mut metadata = json!({"name": name, "labels": self.labels(name)});
        if let Some(namespace) = &self.options.namespace {
            metadata["namespace"] = json!(namespace);
        }
        json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})
    }

    fn labels(&self, name: &str) -> Value {
        json!({
            "app.kubernetes.io/managed-by": "cleave",
            "app.kubernetes.io/instance": name,
            PART_OF: self.application,
        })
    }
}

fn container(name: &str, image: &str, health_port: u16) -> Value {
    let probe = |seconds: u32, failures: u32| {
        json!({
            "httpGet": {"path": "/healthz", "port": health_port},
            "periodSeconds": seconds,
            "timeoutSeconds": seconds,
            "failureThreshold": failures,
        })
    };
    json!({
        "name": name,
        "image": image,
        "startupProbe": probe(2, 150),
        "readinessProbe": probe(5, 3),
        "livenessProbe": probe(10, 6),
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true,
            "capabilities": {"drop": ["ALL"]},
        },
    })
}
