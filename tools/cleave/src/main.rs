//! The `cleave` command.

mod cc;
mod diagnostics;
mod elf;
mod plan;
mod report;
mod settings;
mod terminal;
mod toolchain;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::toolchain::AlreadyReported;

/// Builds C programs whose secrets live in enclaves.
#[derive(Parser)]
#[command(name = "cleave", version)]
enum Command {
    /// Compile and link C, in place of cc
    #[command(disable_help_flag = true)]
    Cc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Show what to audit in a program: its enclaves, entries, inputs and releases
    Report {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// A program built by `cleave cc`
        program: PathBuf,
    },
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Cc { arguments } => cc::run(arguments),
        Command::Report { json, program } => report::print(&program, json),
    };
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    if !error.is::<AlreadyReported>() {
        let text = format!("{error:#}");
        let lines: Vec<_> = text.lines().map(terminal::printable).collect();
        terminal::show(format!("cleave: error: {}\n", lines.join("\n")).as_bytes());
    }
    ExitCode::FAILURE
}
