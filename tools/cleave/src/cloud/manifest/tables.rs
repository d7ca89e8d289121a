//! The manifest as it is written.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::{Spanned, Value};

use crate::settings::source::List;
use crate::settings::store;

pub type Named<T> = BTreeMap<Spanned<String>, T>;

/// A value whose reader can say more of a wrong type than serde would.
pub type Any = Option<Spanned<Value>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub name: Spanned<String>,
    #[serde(default)]
    pub trust: Trust,
    #[serde(default)]
    pub node: Named<Node>,
    #[serde(default)]
    pub function: Named<Function>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "the table [trust]")]
pub struct Trust {
    pub process_platforms: Option<List>,
    pub states: Option<List>,
    pub advisories: List,
    pub collateral: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [node.a]")]
pub struct Node {
    pub address: Spanned<String>,
}

/// It repeats the keys of an enclave's table, since serde loses lines in a flattened one.
#[derive(Clone, Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table such as [function.echo]"
)]
pub struct Function {
    pub sources: List,
    #[serde(rename = "crate")]
    pub package: Option<Spanned<String>>,
    pub options: List,
    pub calls: List,
    pub group: Option<Spanned<String>>,
    pub nodes: Option<Spanned<List>>,
    pub instances: Any,
    pub warm: Any,
    pub state: bool,
    pub in_flight: Any,
    pub message: Any,
    pub rate: Any,
    pub timeout: Any,
    pub settings: Named<Value>,
    pub http: Option<Http>,

    pub heap: Any,
    pub stack: Any,
    pub sgx1_stacks: Any,
    pub product: Option<Spanned<u16>>,
    pub store: Option<store::Table>,
    pub allow: List,
    pub fail: List,
    pub read: List,
    pub write: List,
    pub environment: List,
}

#[derive(Clone, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as [function.echo.http]"
)]
pub struct Http {
    pub port: Any,
    pub types: Spanned<List>,
    pub callers: Option<Spanned<List>>,
}

/// That of the file.
pub fn in_order<T>(tables: Named<T>) -> Vec<(Spanned<String>, T)> {
    let mut tables = Vec::from_iter(tables);
    tables.sort_by_key(|(name, _)| name.span().start);
    tables
}
