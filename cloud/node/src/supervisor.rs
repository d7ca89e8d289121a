//! Keeps one member's process running for as long as it is wanted.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use cleave_cloud_wire::node::MAX_LOG_LINE;
use cleave_loader::switchboard::SLOT_VARIABLE;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::application::Application;
use crate::member::Ending;
use crate::protocol::State;

/// The wait before a restart. It doubles with each run that is shorter than the longest.
const FIRST_WAIT: Duration = Duration::from_millis(50);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// A process that has been asked to end is killed after this.
const TIME_TO_STOP: Duration = Duration::from_secs(10);

pub async fn supervise(application: Arc<Application>, member: usize) {
    let changed = application.exchange().members[member].changed.clone();
    let mut wait = FIRST_WAIT;
    loop {
        let (is_wanted, ending) = application.with_member(member, |it| (it.is_wanted, it.ending));
        if ending == Some(Ending::ForGood) {
            return application.exchange().set_state(member, State::Stopped);
        } else if !is_wanted {
            changed.notified().await;
            continue;
        }
        let start = Instant::now();
        let outcome = run(&application, member, &changed).await;
        if conclude(&application, member, outcome) {
            wait = if start.elapsed() > LONGEST_WAIT {
                FIRST_WAIT
            } else {
                wait
            };
            let _ = timeout(wait, until_ending(&application, member, &changed)).await;
            wait = LONGEST_WAIT.min(2 * wait);
        }
    }
}

async fn until_ending(application: &Application, member: usize, changed: &Notify) {
    while application.with_member(member, |it| it.ending.is_none()) {
        changed.notified().await;
    }
}

async fn run(application: &Application, member: usize, changed: &Notify) -> Result<ExitStatus> {
    let (mut child, output) = spawn(application, member)?;
    let mut copying = std::pin::pin!(copy_output(application, member, output));
    let overdue = async {
        until_ending(application, member, changed).await;
        sleep(TIME_TO_STOP).await;
    };
    let (mut overdue, mut is_overdue, mut has_output) = (std::pin::pin!(overdue), false, true);
    loop {
        tokio::select! {
            biased;
            () = &mut copying, if has_output => has_output = false,
            status = child.wait() => {
                if has_output {
                    let _ = timeout(FIRST_WAIT, copying).await;
                }
                return Ok(status?);
            }
            () = &mut overdue, if !is_overdue => {
                is_overdue = true;
                child.start_kill()?;
            }
        }
    }
}

/// The process ends with the thread that starts it, which is the node's first.
fn spawn(application: &Application, member: usize) -> Result<(Child, pipe::Receiver)> {
    let (reader, writer) = std::io::pipe()?;
    let mut exchange = application.exchange();
    let position = exchange.members[member].seat.function;
    let function = &exchange.record.deployment.functions[position];
    let program = application.folder.program(&function.name);
    exchange.begin(member);
    let child = Command::new(&program)
        .current_dir(application.folder.state())
        .env(SLOT_VARIABLE, (member + 1).to_string())
        .stdin(exchange.board.file()?)
        .stdout(application.loaders[&position].try_clone()?)
        .stderr(writer)
        // A terminal's signals are for the node, which then stops it in good order.
        .process_group(0)
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    exchange.members[member].process = child.id();
    exchange.set_state(member, State::Starting);
    Ok((child, pipe::Receiver::from_owned_fd(reader.into())?))
}

async fn copy_output(application: &Application, member: usize, output: pipe::Receiver) {
    let (mut output, mut line) = (BufReader::with_capacity(1024, output), Vec::new());
    while let Ok(1..) = (&mut output)
        .take(MAX_LOG_LINE as u64)
        .read_until(b'\n', &mut line)
        .await
    {
        application.with_member(member, |it| it.note(&line));
        line.clear();
    }
}

/// Returns whether the member has crashed.
fn conclude(application: &Application, member: usize, outcome: Result<ExitStatus>) -> bool {
    let mut exchange = application.exchange();
    exchange.board.suspect_news();
    exchange.pump();
    let local = &mut exchange.members[member];
    local.forget_run();
    let has_crashed = local.ending.is_none();
    match outcome {
        Ok(status) if status.success() && !has_crashed => {}
        Ok(status) => local.note(format!("it has ended with {status}").as_bytes()),
        Err(error) => local.note(format!("{error:#}").as_bytes()),
    }
    local.restarts += usize::from(has_crashed);
    local.ending.take_if(|it| *it == Ending::UntilNeeded);
    exchange.set_state(
        member,
        if has_crashed {
            State::Crashed
        } else {
            State::Dormant
        },
    );
    has_crashed
}
