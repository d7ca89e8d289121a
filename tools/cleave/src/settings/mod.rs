//! `cleave.toml`.

pub mod script;
pub mod source;
pub mod store;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, bail};
use cleave_image::{Limits, Permissions, Store};
use serde::Deserialize;
use toml::{Spanned, Value};

use self::source::{List, Source};

pub const DEFAULT_PATH: &str = "cleave.toml";
const MAX_PATH_BYTES: usize = 2048;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    enclave: BTreeMap<Spanned<String>, Enclave>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [enclave.vault]")]
pub struct Enclave {
    pub heap: Option<Spanned<Value>>,
    pub stack: Option<Spanned<Value>>,
    pub executors: Option<Spanned<Value>>,
    pub sgx1_stacks: Option<Spanned<Value>>,
    pub product: Option<u16>,
    pub store: Option<store::Table>,
    #[serde(default)]
    pub allow: List,
    #[serde(default)]
    pub fail: List,
    #[serde(default)]
    pub read: List,
    #[serde(default)]
    pub write: List,
    #[serde(default)]
    pub environment: List,
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub limits: Limits,
    pub permissions: Permissions,
    pub product: u16,
    pub store: Store,
}

/// The settings of each of `colors`, from the file that the user chose or else the default one.
pub fn read(chosen: Option<&Path>, colors: &[&str]) -> Result<Vec<Settings>> {
    let settings = read_file(chosen, colors)?;
    for (index, (color, own)) in colors.iter().zip(&settings).enumerate() {
        if let Some(other) = settings[..index]
            .iter()
            .position(|it| it.product == own.product)
        {
            bail!(
                "enclaves \"{}\" and \"{color}\" are both product {}, so they would share an identity and keys; set another `product` for one in cleave.toml",
                colors[other],
                own.product
            );
        }
        if let Some(other) = settings[..index]
            .iter()
            .position(|it| it.store.file.is_some() && it.store.file == own.store.file)
        {
            bail!(
                "enclaves \"{}\" and \"{color}\" cannot share a store; set another `file` for one in cleave.toml",
                colors[other]
            );
        }
    }
    Ok(settings)
}

fn usual(color: &str) -> Settings {
    Settings {
        product: cleave_image::product_named(color),
        ..Settings::default()
    }
}

fn read_file(chosen: Option<&Path>, colors: &[&str]) -> Result<Vec<Settings>> {
    let mut settings: Vec<_> = colors.iter().copied().map(usual).collect();
    let path = chosen.unwrap_or(Path::new(DEFAULT_PATH));
    if chosen.is_none() && !path.is_symlink() && !path.exists() {
        return Ok(settings);
    }
    let source = Source::read(path)?;
    for (color, enclave) in source.parse::<File>(&[])?.enclave {
        let Some(index) = colors.iter().position(|known| known == color.get_ref()) else {
            let message = format!(
                "the program has no enclave \"{color}\"; remove this table, or name one of: {}{}",
                colors.join(", "),
                source::suggestion(color.get_ref(), colors.iter().copied())
            );
            return Err(source.error(color.span(), &message));
        };
        settings[index] = source.settings(enclave, usual(color.get_ref()))?;
    }
    Ok(settings)
}

impl Source {
    /// `usual`, with the changes that the table makes.
    pub fn settings(&self, enclave: Enclave, usual: Settings) -> Result<Settings> {
        let permissions = Permissions {
            allow: self.list(enclave.allow, call_fault)?,
            fail: self.list(enclave.fail, call_fault)?,
            read: self.list(enclave.read, path_fault)?,
            write: self.list(enclave.write, path_fault)?,
            environment: self.list(enclave.environment, variable_fault)?,
        };
        let mut limits = usual.limits;
        if let Some(heap) = &enclave.heap {
            limits.heap = self.size(heap)?;
            self.check(&limits, heap)?;
        }
        if let Some(stack) = &enclave.stack {
            limits.stack = self.size(stack)?;
            self.check(&limits, stack)?;
        }
        if let Some(executors) = &enclave.executors {
            limits.executors = count(executors);
            self.check(&limits, executors)?;
        }
        if let Some(stacks) = &enclave.sgx1_stacks {
            limits.sgx1_stacks = count(stacks);
            self.check(&limits, stacks)?;
        }
        Ok(Settings {
            limits,
            permissions,
            product: enclave.product.unwrap_or(usual.product),
            store: match enclave.store {
                Some(table) => self.store(table, limits.heap)?,
                None => usual.store,
            },
        })
    }

    fn check(&self, limits: &Limits, changed: &Spanned<Value>) -> Result<()> {
        limits
            .check()
            .map_err(|error| self.error(changed.span(), &error.to_string()))
    }
}

/// 0, which is refused, stands for all that is not a count.
fn count(value: &Spanned<Value>) -> usize {
    (value.get_ref().as_integer())
        .and_then(|count| count.try_into().ok())
        .unwrap_or(0)
}

fn call_fault(name: &str) -> Option<String> {
    let groups = cleave_image::groups().join(", ");
    (!cleave_image::names_calls(name))
        .then(|| format!("{name:?} is not the name of a Linux system call, or one of: {groups}"))
}

fn path_fault(path: &str) -> Option<String> {
    let fault = if path.is_empty() {
        "is empty; the current folder is \".\""
    } else if path.len() > MAX_PATH_BYTES {
        return Some(format!("this path is longer than {MAX_PATH_BYTES} bytes"));
    } else if path.contains(char::is_control) {
        "has a control character"
    } else if path.contains('*') {
        "has a wildcard, but is taken as written; a folder stands for all that is in it"
    } else if path.starts_with(['~', '$']) {
        "would not be expanded; write it out, or start it with \"./\""
    } else {
        return None;
    };
    Some(format!("the path {path:?} {fault}"))
}

fn variable_fault(name: &str) -> Option<String> {
    let is_name = !name.is_empty() && !name.contains(['=', '\0', '*', '$']);
    (!is_name).then(|| {
        format!("{name:?} is not the name of a variable; list names only, such as \"HOME\"")
    })
}
