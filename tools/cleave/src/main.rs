//! The `cleave` command.

mod attestation;
mod cargo;
mod cc;
mod cloud;
mod diagnostics;
mod doctor;
mod draft;
mod elf;
mod gdb;
mod identity;
mod plan;
mod profile;
mod program_file;
mod report;
mod sarif;
mod script;
mod settings;
mod source_text;
mod storage;
mod symbols;
mod terminal;
mod toolchain;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use crate::toolchain::AlreadyReported;

/// Builds programs whose secrets live in enclaves.
#[derive(Parser)]
#[command(name = "cleave", version)]
enum Command {
    /// Compile and link C, in place of cc
    #[command(disable_help_flag = true)]
    Cc {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Compile and link C++, in place of c++
    #[command(name = "c++", disable_help_flag = true)]
    Cxx {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Show which functions of a Python or JavaScript program must be trusted, and why
    Analyze(script::analyze::Options),
    /// Partition a Python or JavaScript program
    Build(script::build::Options),
    /// Run a Python or JavaScript program partitioned, after building it if it has changed
    Run(script::run::Options),
    /// Show what to audit in a program: its enclaves, entries, inputs and releases
    Report(report::Options),
    /// Run a program, and show the lines that cross into its enclaves most
    Profile(profile::Options),
    /// Run a debug build under gdb, with its enclaves attached
    Gdb(gdb::Options),
    /// Make a key: to sign releases with, or of another kind
    Keygen(identity::keys::Options),
    /// Sign the enclaves of a program, as a release
    Sign(identity::sign::Options),
    /// Show the identity of each enclave of a program
    Measure(identity::measure::Options),
    /// Check an enclave's evidence against a policy
    Verify(attestation::verify::Options),
    /// Verify an enclave, and then give it a secret
    Provision(attestation::provision::Options),
    /// Keep Intel's collateral, which quotes are verified with
    #[command(subcommand)]
    Collateral(attestation::collateral::Action),
    /// Seal a file under an application key, for an enclave to unseal
    Seal(storage::blobs::Options),
    /// Unseal a blob that is under an application key
    Unseal(storage::blobs::Options),
    /// Look at a sealed store, or move it to another machine
    #[command(subcommand)]
    Store(storage::transfer::Action),
    /// Keep sealed stores on other machines from being rolled back
    Witness(storage::witness::Options),
    /// Run an application's cloud functions on this machine, until it is interrupted
    Up(cloud::deploy::UpOptions),
    /// Build an application, start it on its nodes, attest it, and give it keys
    Deploy(cloud::deploy::Options),
    /// Show what each instance of an application's functions is doing
    Status(cloud::manage::StatusOptions),
    /// Show what an application's functions have logged
    Logs(cloud::manage::LogsOptions),
    /// Verify a cloud function, send it a request, and print the reply
    Invoke(cloud::invoke::Options),
    /// Stop an application, and keep its state
    Down(cloud::Subject),
    /// Run the cloud functions that owners deploy to this machine
    Node(cloud::node::Options),
    /// Show which back ends work here, and what the others lack
    Doctor(doctor::Options),
}

/// `cleave-cc` is `cleave cc`, and `cleave-c++` likewise, for builds whose compiler must be one path.
fn command_line() -> Vec<OsString> {
    let mut words: Vec<_> = std::env::args_os().collect();
    for compiler in ["cc", "c++"] {
        let link = format!("cleave-{compiler}");
        if (words.first()).is_some_and(|name| Path::new(name).ends_with(&link)) {
            words.insert(1, compiler.into());
        }
    }
    words
}

fn run(words: Vec<OsString>) -> anyhow::Result<ExitCode> {
    if let Some(outcome) = cargo::stand_in(&words) {
        return outcome;
    }
    let success = |()| ExitCode::SUCCESS;
    match Command::parse_from(words) {
        Command::Cc { arguments } => cc::run(arguments).map(success),
        Command::Cxx { arguments } => cc::run_as_cxx(arguments).map(success),
        Command::Analyze(options) => script::analyze::run(&options),
        Command::Build(options) => script::build::run(&options).map(success),
        Command::Run(options) => script::run::run(&options).map(success),
        Command::Report(options) => report::run(&options).map(success),
        Command::Profile(options) => profile::run(&options),
        Command::Gdb(options) => gdb::run(&options).map(success),
        Command::Keygen(options) => identity::keys::generate(&options).map(success),
        Command::Sign(options) => identity::sign::run(&options).map(success),
        Command::Measure(options) => identity::measure::run(&options).map(success),
        Command::Verify(options) => attestation::verify::run(&options).map(success),
        Command::Provision(options) => attestation::provision::run(&options).map(success),
        Command::Collateral(action) => attestation::collateral::run(&action).map(success),
        Command::Seal(options) => storage::blobs::seal(&options).map(success),
        Command::Unseal(options) => storage::blobs::unseal(&options).map(success),
        Command::Store(action) => storage::transfer::run(&action).map(success),
        Command::Witness(options) => storage::witness::run(&options).map(success),
        Command::Up(options) => cloud::deploy::up(&options).map(success),
        Command::Deploy(options) => cloud::deploy::run(&options).map(success),
        Command::Status(options) => cloud::manage::status(&options).map(success),
        Command::Logs(options) => cloud::manage::logs(&options).map(success),
        Command::Invoke(options) => cloud::invoke::run(&options).map(success),
        Command::Down(subject) => cloud::manage::down(&subject).map(success),
        Command::Node(options) => cloud::node::run(options).map(success),
        Command::Doctor(options) => doctor::run(&options).map(success),
    }
}

fn main() -> ExitCode {
    run(command_line()).unwrap_or_else(|error| {
        terminal::show(explain(&error).as_bytes());
        ExitCode::FAILURE
    })
}

/// What the user has yet to be told of `error`.
fn explain(error: &anyhow::Error) -> String {
    if error.is::<AlreadyReported>() {
        return String::new();
    }
    let text = format!("{error:#}");
    let lines: Vec<_> = text.lines().map(terminal::printable).collect();
    format!("cleave: error: {}\n", lines.join("\n"))
}
