//! The key of an application's owner. It signs commands, grants and statements, and is a TLS caller.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use cleave_cloud_wire::charter::KeyHash;
use cleave_flows::signed::hash_of;
use p256::ecdsa::SigningKey;
use p256::pkcs8::DecodePrivateKey;

use crate::attestation::caller;
use crate::identity::keys;

pub struct Owner {
    pub path: PathBuf,
    pub key: SigningKey,
    pub hash: KeyHash,
}

impl Owner {
    /// Without a path, this user's own.
    pub fn read(chosen: Option<&Path>) -> Result<Self> {
        let path = match chosen {
            Some(path) => path.into(),
            None => keys::own_file("owner.pem", || Ok(caller::generate()?.0))?,
        };
        let key = SigningKey::from_pkcs8_der(caller::read(&path)?.key.secret_der()).ok();
        let key =
            key.with_context(|| format!("{} is not from `cleave keygen --owner`", path.display()))?;
        let hash = hash_of(key.verifying_key());
        Ok(Self { path, key, hash })
    }
}
