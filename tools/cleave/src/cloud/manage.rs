//! `cleave status`, `cleave logs` and `cleave down`. What they show is the nodes' word.

use anyhow::{Result, bail, ensure};
use cleave_node::protocol::{Answer, Command, LogLine};
use serde_json::json;

use super::nodes::Nodes;
use super::{Application, Subject};
use crate::terminal;

#[derive(clap::Args)]
pub struct StatusOptions {
    #[command(flatten)]
    subject: Subject,
    /// Print JSON, in place of a table
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct LogsOptions {
    #[command(flatten)]
    subject: Subject,
    /// Show only this function's lines
    function: Option<String>,
}

/// Shows what the nodes that answer have said, and then fails if any has not.
fn with_answers(
    application: &Application,
    command: impl Fn() -> Command + Sync,
    show: impl FnOnce(&Nodes<'_>, Vec<(usize, Answer)>) -> Result<()>,
) -> Result<()> {
    let nodes = Nodes::of(application)?;
    let (mut answers, mut failures) = (Vec::new(), Vec::new());
    for (node, answer) in nodes.ask_each(|_| command()).into_iter().enumerate() {
        match answer {
            Ok(Answer::Absent) => {}
            Ok(answer) => answers.push((node, answer)),
            Err(error) => failures.push(format!("{error:#}")),
        }
    }
    if !answers.is_empty() {
        show(&nodes, answers)?;
    } else if failures.is_empty() {
        bail!("{} is not deployed", application.manifest.name);
    }
    ensure!(failures.is_empty(), failures.join("\n"));
    Ok(())
}

pub fn status(options: &StatusOptions) -> Result<()> {
    const COLUMNS: [&str; 7] = [
        "function", "instance", "node", "state", "restarts", "process", "address",
    ];
    with_answers(
        &options.subject.read()?,
        || Command::Status,
        |nodes, answers| {
            let mut rows = Vec::new();
            for (node, answer) in answers {
                let Answer::Status(members) = answer else {
                    continue;
                };
                for member in members {
                    let mut row = json!(member);
                    row["address"] = json!(nodes.address_of(node, &member));
                    rows.push(row);
                }
            }
            if options.json {
                return terminal::print(&format!("{:#}", json!({"members": rows})));
            }
            let cell = |value: &serde_json::Value| match value {
                serde_json::Value::Null => "-".into(),
                _ => value
                    .as_str()
                    .map_or_else(|| value.to_string(), terminal::printable),
            };
            let mut table = vec![COLUMNS.map(str::to_uppercase)];
            table.extend(rows.iter().map(|row| COLUMNS.map(|it| cell(&row[it]))));
            terminal::print(&aligned(&table))
        },
    )
}

fn aligned<const N: usize>(table: &[[String; N]]) -> String {
    let widths: [_; N] =
        std::array::from_fn(|column| table.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "));
        String::from_iter(cells).trim_end().to_owned()
    };
    Vec::from_iter(table.iter().map(line)).join("\n")
}

pub fn logs(options: &LogsOptions) -> Result<()> {
    let application = options.subject.read()?;
    options
        .function
        .iter()
        .try_for_each(|it| application.function(it).map(drop))?;
    with_answers(
        &application,
        || Command::Logs(options.function.clone()),
        |_, answers| {
            let mut lines = Vec::new();
            for (_, answer) in answers {
                let Answer::Logs(log) = answer else { continue };
                lines.extend(log);
            }
            lines.sort_by_key(|it| it.time);
            lines.iter().try_for_each(
                |LogLine {
                     time,
                     function,
                     instance,
                     text,
                 }| {
                    let time = humantime::format_rfc3339_millis(*time);
                    terminal::print(&terminal::printable(&format!(
                        "{time} {function}/{instance}: {text}"
                    )))
                },
            )
        },
    )
}

pub fn down(subject: &Subject) -> Result<()> {
    let application = subject.read()?;
    with_answers(&application, || Command::Down, |_, _| Ok(()))?;
    // Once `cleave up` has let go of this, another can start.
    if let Ok(file) = std::fs::File::open(super::nodes::address_file(&application)?) {
        file.lock_shared()?;
    }
    terminal::print(&format!(
        "{} is down, and its state is kept",
        application.manifest.name
    ))
}
