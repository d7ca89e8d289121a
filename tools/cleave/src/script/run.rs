//! `cleave run`.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::stamp::Stamp;
use super::{Script, build};

#[derive(clap::Args)]
pub struct Options {
    /// The script, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "SCRIPT")]
    command: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<()> {
    let script = Script::new(Path::new(&options.command[0]))?;
    let built = script.built();
    match Stamp::read(&built) {
        Some(stamp) if stamp.is_fresh(&script) => {}
        Some(stamp) if stamp.has_options => bail!(
            "{} is out of date, and was built with options; run `cleave build` again",
            built.display()
        ),
        _ => build::build(&script, &build::Choices::default())?,
    }
    let interpreter = script.interpreter();
    let mut command = Command::new(&interpreter);
    let error = command
        .arg(Path::new(".").join(built))
        .args(&options.command[1..])
        .exec();
    let variable = script.language.variable;
    Err(error).with_context(|| {
        format!(
            "cannot run {}; install it, or set {variable}",
            interpreter.display()
        )
    })
}
