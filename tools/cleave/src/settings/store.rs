//! The table `[enclave.NAME.store]`.

use std::ops::Range;

use anyhow::Result;
use cleave_image::{Place, Store};
use cleave_verify::Digest;
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{Source, path_fault};

const SMALLEST_CACHE: u64 = 128 << 10;

#[derive(Clone, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as [enclave.vault.store]"
)]
pub struct Table {
    place: Option<Spanned<Kept>>,
    file: Option<Spanned<String>>,
    cache: Option<Spanned<Value>>,
    binding: Option<Binding>,
    #[serde(default)]
    insecure_allow_rollback: bool,
    witness: Option<Spanned<String>>,
    witness_key: Option<Spanned<Digest>>,
    recovery_key: Option<Spanned<Digest>>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kept {
    Disk,
    Memory,
    None,
}

#[derive(Clone, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Binding {
    Product,
    Build,
}

impl Table {
    /// Where it says where the store is kept, if it does.
    pub fn choice_of_place(&self) -> Option<Range<usize>> {
        (self.place.as_ref().map(Spanned::span)).or(self.file.as_ref().map(Spanned::span))
    }
}

impl Source {
    pub(super) fn store(&self, table: Table, heap: u64) -> Result<Store> {
        let place = match table.place.as_ref().map(Spanned::get_ref) {
            None | Some(Kept::Disk) => Place::Disk,
            Some(Kept::Memory) => Place::Memory,
            Some(Kept::None) => Place::None,
        };
        let for_disk = [
            table.file.as_ref().map(Spanned::span),
            table.witness.as_ref().map(Spanned::span),
            table.recovery_key.as_ref().map(Spanned::span),
        ];
        if let Some(span) = for_disk
            .into_iter()
            .flatten()
            .find(|_| place != Place::Disk)
        {
            return Err(self.error(span, "only a store on disk has this; remove it, or `place`"));
        }
        let witness = match (table.witness, table.witness_key) {
            (Some(address), Some(key)) => {
                Some((self.checked(address, address_fault)?, key.get_ref().0))
            }
            (Some(address), None) => {
                return Err(self.error(
                    address.span(),
                    "a witness needs `witness_key` too, as `cleave keygen --witness` prints it",
                ));
            }
            (None, Some(key)) => {
                return Err(self.error(key.span(), "this needs `witness = \"HOST:PORT\"` too"));
            }
            (None, None) => None,
        };
        if let Some(key) = table
            .recovery_key
            .as_ref()
            .filter(|it| it.get_ref().0 == [0; 32])
        {
            return Err(self.error(
                key.span(),
                "this is no key; use what `cleave keygen --recovery` prints",
            ));
        }
        let cache = |value: Spanned<Value>| {
            let message = "a cache has at least 128 KiB, and at most half of the heap";
            let fitting =
                Some(self.size(&value)?).filter(|it| (SMALLEST_CACHE..=heap / 2).contains(it));
            fitting.ok_or_else(|| self.error(value.span(), message))
        };
        Ok(Store {
            place,
            file: table
                .file
                .map(|it| self.checked(it, file_fault))
                .transpose()?,
            cache: table.cache.map(cache).transpose()?,
            is_exact: table.binding == Some(Binding::Build),
            allows_rollback: table.insecure_allow_rollback,
            witness,
            recovery_key: table.recovery_key.map(|it| it.get_ref().0),
        })
    }
}

fn file_fault(path: &str) -> Option<String> {
    if path.len() > Store::LONGEST_FILE {
        return Some(format!(
            "this path is longer than {} bytes",
            Store::LONGEST_FILE
        ));
    }
    let is_folder = ["", ".", ".."].contains(&path.rsplit('/').next()?);
    is_folder
        .then(|| "a store is one file; name that".into())
        .or_else(|| path_fault(path))
}

pub fn address_fault(address: &str) -> Option<String> {
    let is_host =
        |host: &str| !host.is_empty() && host.bytes().all(|it| it.is_ascii_graphic() && it != b'/');
    let is_address = (address.rsplit_once(':'))
        .is_some_and(|(host, port)| is_host(host) && port.parse::<u16>().is_ok());
    (!is_address || address.len() > Store::LONGEST_ADDRESS).then(|| {
        format!(
            "expected HOST:PORT, in at most {} bytes",
            Store::LONGEST_ADDRESS
        )
    })
}
