//! What an image holds of the settings of its sealed store.

use bytemuck::Zeroable;
use cleave_boundary::store::Settings;

use crate::Spec;

/// The symbol of the code that serves sealed paths.
const PATHS: &str = "cleave_store_serve_path";
const USUAL_CACHE: u64 = 16 << 20;

/// Where a store is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Place {
    /// In a file.
    #[default]
    Disk,
    /// In the host's memory, for one run.
    Memory,
    /// There is none, and paths that are not listed are refused.
    None,
}

/// What `cleave.toml` says of a store. An image gets one only if its code can use it.
#[derive(Clone, Debug, Default)]
pub struct Store {
    /// See above.
    pub place: Place,
    /// Shorter than [`Self::LONGEST_FILE`].
    pub file: Option<String>,
    /// In bytes.
    pub cache: Option<u64>,
    /// Whether only this exact build may have its keys.
    pub is_exact: bool,
    /// Whether it may do without a witness.
    pub allows_rollback: bool,
    /// Its address, shorter than [`Self::LONGEST_ADDRESS`], and the hash of its key.
    pub witness: Option<(String, [u8; 32])>,
    /// The owner's public key.
    pub recovery_key: Option<[u8; 32]>,
}

impl Store {
    /// In bytes.
    pub const LONGEST_FILE: usize = 255;
    /// Likewise.
    pub const LONGEST_ADDRESS: usize = 127;

    /// The code behind these is never run, and so is left out.
    pub(crate) fn unwanted_symbols(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.place == Place::None, PATHS),
            (self.witness.is_none(), "cleave_store_service"),
            (self.recovery_key.is_none(), "cleave_store_owner"),
        ];
        all.into_iter()
            .filter_map(|(is_unwanted, symbol)| is_unwanted.then_some(symbol))
    }
}

fn filled<const N: usize>(text: &str) -> [u8; N] {
    let mut bytes = [0; N];
    bytes[..text.len()].copy_from_slice(text.as_bytes());
    bytes
}

pub fn settings(spec: &Spec<'_>, is_used: bool) -> Settings {
    let store = spec.store;
    // Blobs have this too.
    let is_exact = store.is_exact.into();
    if !is_used {
        return Settings {
            is_exact,
            ..Settings::zeroed()
        };
    }
    let usual_file = format!(
        "stores/product-{}{}",
        spec.product,
        if spec.is_debug { "-debug" } else { "" }
    );
    let (address, witness_key) = store.witness.clone().unwrap_or_default();
    Settings {
        kind: if store.place == Place::Memory {
            Settings::IN_MEMORY
        } else {
            Settings::ON_DISK
        },
        cache: crate::elf::word(store.cache.unwrap_or(USUAL_CACHE.min(spec.limits.heap / 4))),
        is_exact,
        allows_rollback: store.allows_rollback.into(),
        is_in_data_folder: store.file.is_none().into(),
        file: filled(store.file.as_ref().unwrap_or(&usual_file)),
        witness: filled(&address),
        witness_key,
        recovery_key: store.recovery_key.unwrap_or_default(),
    }
}

/// What is wrong with these settings for an image that can use a store.
pub fn conflict(spec: &Spec<'_>) -> Option<String> {
    let climbs = |path: &&String| {
        let mut depths = path.split('/').scan(0, |depth, name| {
            *depth += match name {
                ".." => -1,
                "" | "." => 0,
                _ => 1,
            };
            Some(*depth)
        });
        !path.starts_with('/') && depths.any(|depth: i32| depth < 0)
    };
    let color = spec.color;
    if spec.store.place == Place::None {
        return Some(format!(
            "enclave \"{color}\" uses <cleave/store.h>, but has no store; remove `place = \"none\"` from cleave.toml"
        ));
    }
    let path = (spec.permissions.read.iter().chain(&spec.permissions.write)).find(climbs)?;
    Some(format!(
        "enclave \"{color}\" has a sealed store, and so has no name for what is above the folder that it starts in; in cleave.toml, write {path:?} as an absolute path"
    ))
}
