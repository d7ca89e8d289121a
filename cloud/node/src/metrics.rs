//! `/metrics`, in Prometheus's text format. Each label is a name, which needs no escaping.

use std::collections::BTreeMap;

use cleave_cloud_wire::node::Count;

use crate::Node;
use crate::protocol::State;

/// Each with its type and its help.
type Family = (&'static str, &'static str, &'static str);

const CONNECTED: Family = (
    "cleave_nats_connected",
    "gauge",
    "Whether the node has a connection to NATS.",
);
const DROPPED: Family = (
    "cleave_dropped_total",
    "counter",
    "Packets and batches that the node could not pass on.",
);
const RUNNING: Family = (
    "cleave_running",
    "gauge",
    "Whether the member is running and has keys.",
);
const RESTARTS: Family = (
    "cleave_restarts_total",
    "counter",
    "Times that the member has crashed.",
);
const CLIENTS: Family = (
    "cleave_clients",
    "gauge",
    "Clients that are connected to the member.",
);
const REQUESTS: Family = (
    "cleave_requests_total",
    "counter",
    "Requests that have come to the member.",
);
const REFUSED: Family = (
    "cleave_refused_packets_total",
    "counter",
    "Packets that the member has not taken.",
);

const COUNTS: [(Count, Family, &str); Count::KINDS] = [
    (Count::Handled, REQUESTS, "outcome=\"handled\""),
    (Count::Repeated, REQUESTS, "outcome=\"repeated\""),
    (Count::OverLimit, REQUESTS, "outcome=\"over_limit\""),
    (Count::Forged, REFUSED, "cause=\"forged\""),
    (Count::Replayed, REFUSED, "cause=\"replayed\""),
    (Count::Early, REFUSED, "cause=\"early\""),
    (Count::Forbidden, REFUSED, "cause=\"forbidden\""),
];

pub fn text(node: &Node) -> String {
    let mut families = BTreeMap::<Family, String>::new();
    let mut add = |family: Family, labels: &str, value: usize| {
        *families.entry(family).or_default() += &format!("{}{{{labels}}} {value}\n", family.0);
    };
    let is_connected = node.fabric.as_ref().is_some_and(|it| it.is_connected());
    add(
        CONNECTED,
        &format!("node=\"{}\"", node.options.name),
        is_connected.into(),
    );
    for ((owner, name), application) in crate::lock(&node.applications).iter() {
        let exchange = application.exchange();
        let labels = format!(
            "owner=\"{}\",application=\"{name}\"",
            hex::encode(&owner[..8])
        );
        add(DROPPED, &labels, exchange.dropped);
        for (position, member) in exchange.members.iter().enumerate() {
            let function = &exchange.record.deployment.functions[member.seat.function].name;
            let labels = format!(
                "{labels},function=\"{function}\",member=\"{}\"",
                member.seat.instance
            );
            add(RUNNING, &labels, (member.state == State::Running).into());
            add(RESTARTS, &labels, member.restarts);
            add(CLIENTS, &labels, member.clients.len());
            for (count, family, label) in COUNTS {
                add(
                    family,
                    &format!("{labels},{label}"),
                    exchange.board.count(position, count),
                );
            }
        }
    }
    let describe = |((name, kind, help), samples)| {
        format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{samples}")
    };
    families.into_iter().map(describe).collect()
}
