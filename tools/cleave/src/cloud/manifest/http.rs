//! The table `[function.NAME.http]`.

use anyhow::Result;
use cleave_cloud_wire::charter::{Exposure, KeyHash};
use cleave_verify::Digest;

use super::values::name_fault;
use super::{Reader, tables};
use crate::settings::source::suggestion;

const OWNER: &str = "owner";
const ANYONE: &str = "anyone";

pub struct Http {
    /// 0 for any that is free.
    pub port: u16,
    pub types: Vec<String>,
    /// If there are none, anyone may call.
    callers: Vec<Caller>,
}

enum Caller {
    Owner,
    Key(KeyHash),
}

impl Http {
    pub(super) fn exposure(&self, owner: KeyHash) -> Exposure {
        let key = |caller: &Caller| match *caller {
            Caller::Owner => owner,
            Caller::Key(key) => key,
        };
        Exposure {
            types: self.types.clone(),
            callers: self.callers.iter().map(key).collect(),
        }
    }
}

impl Reader<'_> {
    pub(super) fn http(&self, table: tables::Http) -> Result<Http> {
        let port = self.number("port", &table.port, 0..=u16::MAX)?;
        let types = self.filled(table.types, "name the requests that clients can make")?;
        let callers = match table.callers {
            Some(list) => {
                let list = self.filled(list, "write \"owner\", a key's hash, or \"anyone\"")?;
                let is_alone = list.len() == 1;
                self.set(list, |it| caller_fault(it, is_alone))?
            }
            None => vec![OWNER.into()],
        };
        Ok(Http {
            port: port.unwrap_or(0),
            types: self.set(types, name_fault)?,
            callers: callers.iter().filter_map(|it| caller(it)).collect(),
        })
    }
}

fn caller(text: &str) -> Option<Caller> {
    match text {
        OWNER => Some(Caller::Owner),
        _ => text.parse().ok().map(|Digest(key)| Caller::Key(key)),
    }
}

fn caller_fault(text: &str, is_alone: bool) -> Option<String> {
    if text == ANYONE {
        return (!is_alone).then(|| "\"anyone\" must be the only one of `callers`".into());
    }
    caller(text).is_none().then(|| {
        format!(
            "the caller {text:?} is not \"owner\", \"anyone\" or the 64 hexadecimal digits that \
             `cleave keygen --caller` prints{}",
            suggestion(text, [OWNER, ANYONE])
        )
    })
}
