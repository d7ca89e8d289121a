//! The settings of a script's enclave. Its runtime checks every way out, so it can be given no other.

use std::path::Path;

use anyhow::{Result, ensure};
use cleave_image::{Permissions, Place};

use super::Settings;

/// For `provisioned`. A script cannot reach them by itself.
const ALLOWED: [&str; 2] = ["recvfrom", "sendto"];

/// `others` are the enclaves of the scripts beside it, which share the file.
pub fn read(path: Option<&Path>, color: &str, others: &[String]) -> Result<Settings> {
    let colors: Vec<_> = [color]
        .into_iter()
        .chain(others.iter().map(String::as_str))
        .collect();
    let mut settings = match path {
        Some(_) => super::read_file(path, &colors)?.swap_remove(0),
        None => super::usual(color),
    };
    let Permissions {
        allow,
        fail,
        read,
        write,
        environment,
    } = &settings.permissions;
    ensure!(
        [allow, fail, read, write, environment]
            .iter()
            .all(|it| it.is_empty())
            && settings.limits.executors == 1
            && settings.store.place == Place::Disk
            && settings.store.file.is_none(),
        "{}: the enclave of a script does no I/O and has one executor; under [enclave.{color}], set \
         only `heap`, `stack`, `product`, `sgx1_stacks` or `store.binding`",
        path.unwrap_or(Path::new(super::DEFAULT_PATH)).display()
    );
    let is_refused = |call: &String| !ALLOWED.contains(&call.as_str());
    settings.permissions.fail = cleave_image::relayed_calls().filter(is_refused).collect();
    settings.permissions.allow = ALLOWED.map(String::from).into();
    settings.store.place = Place::None;
    Ok(settings)
}
