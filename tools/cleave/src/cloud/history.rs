//! What this machine remembers of an application's last deployment to its nodes.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use cleave_node::protocol::{Answer, Command};
use serde::{Deserialize, Serialize};

use super::Application;
use super::nodes::Nodes;
use crate::draft;
use crate::identity::{keys, make_folder};

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    /// As in its statements.
    issued: String,
    /// The node of each function with state.
    homes: BTreeMap<String, String>,
}

fn path(application: &Application) -> Result<PathBuf> {
    let (owner, name) = (&application.owner.hash, &application.manifest.name);
    let folder = cleave_node::path_of(&keys::data_folder()?.join("deployed"), owner, name);
    Ok(folder.join("last-1.json"))
}

/// Each function with state, and the position of its node.
fn homes(application: &Application) -> impl Iterator<Item = (&String, usize)> {
    let stateful = application
        .manifest
        .functions
        .iter()
        .filter(|it| it.is_stateful);
    stateful.map(|it| (&it.name, it.node_of(0)))
}

impl History {
    pub fn read(application: &Application) -> Result<Self> {
        let path = path(application)?;
        let history = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            read => read.and_then(|it| Ok(serde_json::from_slice(&it)?)),
        };
        history.with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn record(application: &Application, nodes: &Nodes<'_>, issued: &str) -> Result<()> {
        let (mut this, path) = (Self::read(application)?, path(application)?);
        this.issued = issued.into();
        this.homes.extend(
            homes(application)
                .map(|(function, node)| (function.clone(), nodes.all[node].name.clone())),
        );
        make_folder(path.parent().context("it is in a folder")?)?;
        draft::beside(&path, &serde_json::to_vec(&this)?)?.persist(&path)?;
        Ok(())
    }

    /// A node could keep an earlier deployment running.
    pub fn require_latest(&self, issued: &str) -> Result<()> {
        let last = &self.issued;
        // Times in this form sort as text.
        ensure!(
            issued >= last.as_str(),
            "it belongs to the deployment of {issued}, which that of {last} has replaced"
        );
        Ok(())
    }

    /// A function that the manifest has moved would otherwise start afresh, with no sign of it.
    pub fn require_state_to_follow(
        &self,
        application: &Application,
        nodes: &Nodes<'_>,
    ) -> Result<()> {
        let answers = nodes
            .ask_each(|_| Command::Stores)
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        for (function, node) in homes(application) {
            let ending = format!(".{}.{function}.store", application.manifest.name);
            let has_store = |&node: &usize| matches!(&answers[node], Answer::Stores(names) if names.iter().any(|it| it.ends_with(&ending)));
            let (home, holder) = (&nodes.all[node].name, (0..answers.len()).find(has_store));
            let earlier = holder
                .map(|it| &nodes.all[it].name)
                .or(self.homes.get(function))
                .unwrap_or(home);
            ensure!(
                has_store(&node) || earlier == home,
                "the state of \"{function}\" is on node \"{earlier}\", but the manifest puts it on \"{home}\"; put it back, \
                 move its store, or start it afresh with --leave-state"
            );
        }
        Ok(())
    }
}
