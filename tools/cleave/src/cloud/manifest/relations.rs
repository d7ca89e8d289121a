//! What must hold between the functions of a manifest.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use cleave_cloud_wire::charter::MAX_MEMBERS;
use toml::Spanned;

use super::values::unknown;
use super::{Function, Manifest, Node, tables};
use crate::settings::source::{Source, suggestion};

/// A function, and where it was written.
struct Entry<'a> {
    function: &'a Function,
    header: Range<usize>,
    table: &'a tables::Function,
}

type Checked = Result<(), (Range<usize>, String)>;

pub fn check(
    source: &Source,
    manifest: &Manifest,
    tables: &[(Spanned<String>, tables::Function)],
) -> Result<()> {
    let entries: Vec<_> = (manifest.functions.iter().zip(tables))
        .map(|(function, (name, table))| Entry {
            function,
            header: name.span(),
            table,
        })
        .collect();
    members(&entries)
        .and_then(|()| calls(&entries))
        .and_then(|()| ports(&entries, &manifest.nodes_or_local()))
        .and_then(|()| products(&entries))
        .map_err(|(span, message)| source.error(span, &message))
}

fn members(entries: &[Entry<'_>]) -> Checked {
    if entries.is_empty() {
        let message = "the application has no function; add a table such as [function.echo]";
        return Err((0..0, message.into()));
    }
    let mut total = 0;
    for entry in entries {
        total += entry.function.instances;
        if total > MAX_MEMBERS {
            let written = entry.table.instances.as_ref();
            return Err((
                written.map_or(entry.header.clone(), Spanned::span),
                format!("this makes {total} instances; an application has at most {MAX_MEMBERS}"),
            ));
        }
    }
    Ok(())
}

fn calls(entries: &[Entry<'_>]) -> Checked {
    let functions = || entries.iter().map(|it| it.function);
    let groups: HashMap<_, _> = functions().map(|it| (&it.name, &it.group)).collect();
    for entry in entries {
        let Function { name, group, .. } = entry.function;
        for call in &entry.table.calls {
            let callee = call.get_ref();
            let message = match groups.get(callee) {
                None => {
                    let known: Vec<_> = functions().map(|it| &*it.name).collect();
                    unknown("function", callee, &known)
                }
                Some(_) if callee == name => {
                    format!("\"{name}\" cannot call itself; remove it from `calls`")
                }
                Some(&other) if other != group => {
                    // A group is only a name, so this is where a slip in one shows.
                    let size = |group: &String| functions().filter(|it| it.group == *group).count();
                    let is_own_likelier = entry.table.group.is_none() || size(group) > size(other);
                    let (rare, usual) = if is_own_likelier {
                        (other, group)
                    } else {
                        (group, other)
                    };
                    format!(
                        "calls stay within a group, but \"{name}\" is in \"{group}\" and \
                         \"{callee}\" is in \"{other}\"{}",
                        suggestion(rare, [usual.as_str()])
                    )
                }
                Some(_) => continue,
            };
            return Err((call.span(), message));
        }
    }
    Ok(())
}

/// Nodes whose addresses have the same host share its ports.
fn ports(entries: &[Entry<'_>], nodes: &[Node]) -> Checked {
    let mut users: HashMap<_, _> = (nodes.iter())
        .map(|node| (node.host_and_port(), format!("node \"{}\"", node.name)))
        .collect();
    for entry in entries {
        let function = entry.function;
        let port = function.http.as_ref().map_or(0, |it| it.port);
        let written = entry.table.http.as_ref().and_then(|it| it.port.as_ref());
        let Some(written) = written.filter(|_| port != 0) else {
            continue;
        };
        for instance in 0..function.instances {
            let node = &nodes[function.node_of(instance)];
            let user = match function.instances {
                1 => format!("function \"{}\"", function.name),
                _ => format!("instance {instance} of \"{}\"", function.name),
            };
            let host = node.host_and_port().0;
            if let Some(other) = users.insert((host, port), user.clone()) {
                let message = format!(
                    "{other} and {user} would both listen on port {port} of {host}; choose another \
                     port or node, or port 0 for any that is free"
                );
                return Err((written.span(), message));
            }
        }
    }
    Ok(())
}

/// An enclave can derive the keys of any store that is bound to its product.
fn products(entries: &[Entry<'_>]) -> Checked {
    let is_exposed = |it: &Function| it.is_stateful && !it.enclave.store.is_exact;
    let mut holders = HashMap::new();
    for entry in entries {
        let (function, product) = (entry.function, entry.function.enclave.product);
        if let Some(other) = holders.insert(product, function)
            && (is_exposed(other) || is_exposed(function))
        {
            let written = entry.table.product.as_ref();
            return Err((
                written.map_or(entry.header.clone(), Spanned::span),
                format!(
                    "\"{}\" and \"{}\" are both product {product}, so one would have the keys of \
                     the other's store; set another `product` for one that has no state yet",
                    other.name, function.name
                ),
            ));
        }
    }
    Ok(())
}
