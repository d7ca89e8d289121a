//! `cleave.toml`.

pub mod script;
mod store;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail};
use cleave_image::{Limits, Permissions, Store};
use serde::Deserialize;
use toml::{Spanned, Value};

pub const DEFAULT_PATH: &str = "cleave.toml";
const MAX_ITEMS: usize = 1000;
const MAX_PATH_BYTES: usize = 2048;
const UNITS: [(&str, u64); 4] = [
    ("", 1),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    enclave: BTreeMap<Spanned<String>, Enclave>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [enclave.vault]")]
struct Enclave {
    heap: Option<Spanned<Value>>,
    stack: Option<Spanned<Value>>,
    executors: Option<Spanned<Value>>,
    sgx1_stacks: Option<Spanned<Value>>,
    product: Option<u16>,
    store: Option<store::Table>,
    #[serde(default)]
    allow: List,
    #[serde(default)]
    fail: List,
    #[serde(default)]
    read: List,
    #[serde(default)]
    write: List,
    #[serde(default)]
    environment: List,
}

type List = Vec<Spanned<String>>;

#[derive(Clone, Default)]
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
    for (color, enclave) in source.parse()?.enclave {
        let Some(index) = colors.iter().position(|known| known == color.get_ref()) else {
            let message = format!(
                "the program has no enclave \"{color}\"; remove this table, or name one of: {}",
                colors.join(", ")
            );
            return Err(source.error(color.span(), &message));
        };
        settings[index].permissions = Permissions {
            allow: source.list(enclave.allow, call_fault)?,
            fail: source.list(enclave.fail, call_fault)?,
            read: source.list(enclave.read, path_fault)?,
            write: source.list(enclave.write, path_fault)?,
            environment: source.list(enclave.environment, variable_fault)?,
        };
        settings[index].product = enclave.product.unwrap_or(settings[index].product);
        let chosen = &mut settings[index].limits;
        if let Some(heap) = &enclave.heap {
            chosen.heap = source.size(heap)?;
            source.check(chosen, heap)?;
        }
        if let Some(stack) = &enclave.stack {
            chosen.stack = source.size(stack)?;
            source.check(chosen, stack)?;
        }
        if let Some(executors) = &enclave.executors {
            chosen.executors = count(executors);
            source.check(chosen, executors)?;
        }
        if let Some(stacks) = &enclave.sgx1_stacks {
            chosen.sgx1_stacks = count(stacks);
            source.check(chosen, stacks)?;
        }
        if let Some(table) = enclave.store {
            settings[index].store = source.store(table, chosen.heap)?;
        }
    }
    Ok(settings)
}

struct Source {
    path: PathBuf,
    text: String,
}

impl Source {
    fn read(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path)
            .with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?;
        let path = path.to_owned();
        Ok(Self { path, text })
    }

    fn parse(&self) -> Result<File> {
        toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().unwrap_or_default(), error.message()))
    }

    fn list(&self, items: List, fault: fn(&str) -> Option<String>) -> Result<Vec<String>> {
        if let Some(extra) = items.get(MAX_ITEMS) {
            let message =
                format!("this list has more than {MAX_ITEMS} items; name folders or groups");
            return Err(self.error(extra.span(), &message));
        }
        items
            .into_iter()
            .map(|item| self.checked(item, fault))
            .collect()
    }

    fn checked(&self, item: Spanned<String>, fault: fn(&str) -> Option<String>) -> Result<String> {
        match fault(item.get_ref()) {
            Some(message) => Err(self.error(item.span(), &message)),
            None => Ok(item.into_inner()),
        }
    }

    fn size(&self, value: &Spanned<Value>) -> Result<u64> {
        let bytes = match value.get_ref() {
            Value::Integer(bytes) => u64::try_from(*bytes).ok(),
            Value::String(text) => parse_size(text),
            _ => None,
        };
        let message = "this is not a size; write a whole number of bytes, KiB, MiB or GiB, \
                       as in \"64 MiB\"";
        bytes.ok_or_else(|| self.error(value.span(), message))
    }

    fn check(&self, limits: &Limits, changed: &Spanned<Value>) -> Result<()> {
        limits
            .check()
            .map_err(|error| self.error(changed.span(), &error.to_string()))
    }

    fn error(&self, span: Range<usize>, message: &str) -> Error {
        let before = self.text.bytes().take(span.start);
        let index = before.filter(|&byte| byte == b'\n').count();
        let line = self.text.lines().nth(index).unwrap_or_default();
        let (path, number) = (self.path.display(), index + 1);
        let line = line.replace('\t', " ").replace('\u{feff}', "");
        anyhow!("{path}:{number}: {message}\n{number:5} | {line}")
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

/// `MB` and `M` are refused, since people mean both 10^6 and 2^20 by them.
fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let count: u64 = text.strip_suffix(unit)?.parse().ok()?;
    let (_, scale) = UNITS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()))?;
    count.checked_mul(*scale)
}
