//! What a node keeps of an application.
//!
//! ```text
//! OWNER/APPLICATION/deployment   a line that names the format, and then a Record in postcard's encoding
//!                   programs/    its functions, which are written again at each start
//!                   state/       where they run, and so their sealed stores
//!                   lock
//! ```

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use cleave_cloud_wire::charter::KeyHash;
use cleave_cloud_wire::packet::Member;
use cleave_cloud_wire::{decode, encode};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::protocol::Deployment;

const RECORD: &str = "deployment";
const FORMAT: &[u8] = b"Cleave deployment, form 1\n";

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub deployment: Deployment,
    /// The grants that members have sealed.
    pub kept: BTreeMap<Member, Vec<u8>>,
}

/// An application's folder within a node's.
pub fn path_of(node_folder: &Path, owner: &KeyHash, application: &str) -> PathBuf {
    node_folder.join(hex::encode(owner)).join(application)
}

/// The names of an owner's applications that have been left running.
pub fn deployed(node_folder: &Path, owner: &KeyHash) -> Vec<String> {
    let entries = fs::read_dir(path_of(node_folder, owner, ""))
        .into_iter()
        .flatten()
        .flatten();
    let entries = entries.filter(|it| it.path().join(RECORD).exists());
    entries
        .filter_map(|it| it.file_name().into_string().ok())
        .collect()
}

/// The names of the stores in an application's folder that hold anything.
pub fn stores(path: &Path) -> Vec<String> {
    let entries = fs::read_dir(path.join("state"))
        .into_iter()
        .flatten()
        .flatten();
    let entries = entries.filter(|it| it.path().metadata().is_ok_and(|it| it.len() > 0));
    entries
        .filter_map(|it| it.file_name().into_string().ok())
        .collect()
}

/// One that no other node is using.
pub struct Folder {
    path: PathBuf,
    _lock: File,
}

impl Folder {
    pub fn take(path: PathBuf) -> Result<Self> {
        let unwritable = || format!("cannot write in {}", path.display());
        for part in ["programs", "state"] {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(path.join(part))
                .with_context(unwritable)?;
        }
        let lock = File::create(path.join("lock")).with_context(unwritable)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!(
                "another node is running the application in {}; stop it with `cleave down`",
                path.display()
            ),
            locked => locked.with_context(unwritable)?,
        }
        Ok(Self { path, _lock: lock })
    }

    pub fn state(&self) -> PathBuf {
        self.path.join("state")
    }

    pub fn program(&self, function: &str) -> PathBuf {
        self.path.join("programs").join(function)
    }

    pub fn write_programs(&self, deployment: &Deployment) -> Result<()> {
        for old in fs::read_dir(self.program(""))? {
            fs::remove_file(old?.path())?;
        }
        for function in deployment
            .functions
            .iter()
            .filter(|it| !it.program.is_empty())
        {
            let path = self.program(&function.name);
            let written = fs::write(&path, &function.program)
                .and_then(|()| fs::set_permissions(&path, PermissionsExt::from_mode(0o700)));
            written.with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    pub fn load(&self) -> Result<Record> {
        let path = self.path.join(RECORD);
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let record = bytes.strip_prefix(FORMAT).and_then(decode);
        record.with_context(|| {
            format!(
                "{} is damaged, or from a later Cleave; deploy again",
                path.display()
            )
        })
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        let replace = || {
            let mut draft = NamedTempFile::new_in(&self.path)?;
            draft.write_all(&[FORMAT, &encode(record)].concat())?;
            draft.as_file().sync_all()?;
            draft.persist(self.path.join(RECORD))?;
            File::open(&self.path)?.sync_all()
        };
        replace().with_context(|| format!("cannot write in {}", self.path.display()))
    }
}

/// Keeps the application in this folder from being started again. Its state stays.
pub fn forget(path: &Path) -> Result<()> {
    match fs::remove_file(path.join(RECORD)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => Ok(removed?),
    }
}
