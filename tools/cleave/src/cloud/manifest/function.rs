//! The table `[function.NAME]`, as far as it can be checked without the other functions.

use std::ops::{Range, RangeInclusive};

use anyhow::Result;
use cleave_cloud_wire::charter::{Limits, MAX_IN_FLIGHT, MAX_MEMBERS, MAX_MESSAGE};
use cleave_image::Place;
use toml::{Spanned, Value};

use super::values::{name_fault, unknown};
use super::{Code, Function, Manifest, Reader, tables};
use crate::cc;
use crate::settings::{Enclave, Settings};

const USUAL_GROUP: &str = "main";
const MAX_RATE: u32 = 1_000_000_000;
/// In milliseconds.
const TIMEOUTS: RangeInclusive<u64> = 1..=24 * 60 * 60 * 1000;

/// Options of `cleave cc` that belong to the command which builds the application.
const OF_THE_COMMAND: &str = "--debug --lvi --key --release --security-version";
/// Those that would make something other than a function.
const OF_OTHER_OUTPUT: &str = "-c -S -E -M -MM -fsyntax-only -shared --help --version \
    --color --enclave --guests --settings --whole";

impl Reader<'_> {
    /// `manifest` has its name and nodes.
    pub(super) fn function(
        &self,
        manifest: &Manifest,
        name: Spanned<String>,
        table: tables::Function,
    ) -> Result<Function> {
        let header = name.span();
        let name = self.source.checked(name, function_name_fault)?;
        let instances = self.number("instances", &table.instances, 1..=MAX_MEMBERS)?;
        let instances = instances.unwrap_or(1);
        if let Some(written) = table.instances.as_ref()
            && table.state
            && instances > 1
        {
            let message = "a function with state has one instance; remove `instances` or `state`";
            return Err(self.source.error(written.span(), message));
        }
        let warm = self.number("warm", &table.warm, 0..=instances)?;
        // Equal names in two applications must not give equal sealing keys.
        let product = cleave_image::product_named(&format!("{}/{name}", manifest.name));
        Ok(Function {
            name,
            nodes: self.placement(manifest, &table, header.clone())?,
            instances,
            warm: warm.unwrap_or(instances),
            is_stateful: table.state,
            limits: self.limits(&table)?,
            code: self.code(&table, header.clone())?,
            enclave: self.enclave(table.clone(), product, header)?,
            group: match table.group {
                Some(group) => self.source.checked(group, name_fault)?,
                None => USUAL_GROUP.into(),
            },
            calls: self.set(table.calls, |_| None)?,
            http: table.http.map(|it| self.http(it)).transpose()?,
            options: self.source.list(table.options, option_fault)?,
            settings: (table.settings.into_iter())
                .map(|(name, value)| self.setting(name, value))
                .collect::<Result<_>>()?,
        })
    }

    fn code(&self, table: &tables::Function, header: Range<usize>) -> Result<Code> {
        match (&table.package, table.sources.is_empty()) {
            (None, false) => {
                let sources = self.set(table.sources.clone(), |it| self.file_fault(it))?;
                Ok(Code::Sources(sources))
            }
            (Some(folder), true) => {
                let fault = |it: &str| self.file_fault(&format!("{it}/Cargo.toml"));
                Ok(Code::Crate(self.source.checked(folder.clone(), fault)?))
            }
            (Some(folder), false) => {
                let message = "a function has `sources` or `crate`, not both; remove one";
                Err(self.source.error(folder.span(), message))
            }
            (None, true) => {
                let message = "this function has no code; give it `sources = [\"FILE.c\"]`, or \
                               `crate = \"FOLDER\"` for Rust";
                Err(self.source.error(header, message))
            }
        }
    }

    fn placement(
        &self,
        manifest: &Manifest,
        table: &tables::Function,
        header: Range<usize>,
    ) -> Result<Vec<usize>> {
        let all = manifest.nodes_or_local();
        let known: Vec<_> = all.iter().map(|it| &*it.name).collect();
        let position = |name: &str| known.iter().position(|it| *it == name);
        let (span, nodes): (_, Vec<_>) = match table.nodes.clone() {
            None => (header, (0..known.len()).collect()),
            Some(list) => {
                let span = list.span();
                let list = self.filled(list, "name a node, or remove `nodes` to use them all")?;
                let fault = |it: &str| position(it).is_none().then(|| unknown("node", it, &known));
                let names = self.set(list, fault)?;
                (span, names.iter().filter_map(|it| position(it)).collect())
            }
        };
        if table.state && nodes.len() > 1 {
            let message = format!(
                "a function with state stays on the node that has its store; name one, as in \
                 `nodes = [\"{}\"]`",
                known[nodes[0]]
            );
            return Err(self.source.error(span, &message));
        }
        Ok(nodes)
    }

    fn limits(&self, table: &tables::Function) -> Result<Limits> {
        let usual = Limits::default();
        let in_flight = self.number("in_flight", &table.in_flight, 1..=MAX_IN_FLIGHT)?;
        let rate = self.number("rate", &table.rate, 1..=MAX_RATE)?;
        Ok(Limits {
            in_flight: in_flight.unwrap_or(usual.in_flight),
            message: (table.message.as_ref()).map_or(Ok(usual.message), |it| self.message(it))?,
            rate: rate.unwrap_or(usual.rate),
            timeout: (table.timeout.as_ref()).map_or(Ok(usual.timeout), |it| self.timeout(it))?,
        })
    }

    fn message(&self, value: &Spanned<Value>) -> Result<usize> {
        let bytes = usize::try_from(self.source.size(value)?)?;
        if !(1..=MAX_MESSAGE).contains(&bytes) {
            let message = format!("`message` must be from 1 to {MAX_MESSAGE} bytes, not {bytes}");
            return Err(self.source.error(value.span(), &message));
        }
        Ok(bytes)
    }

    fn timeout(&self, value: &Spanned<Value>) -> Result<u64> {
        let message = "`timeout` must be a time from \"1 ms\" to \"24 h\", such as \"30 s\"";
        (value.get_ref().as_str())
            .and_then(|text| humantime::parse_duration(text).ok())
            .and_then(|time| time.as_millis().try_into().ok())
            .filter(|milliseconds| TIMEOUTS.contains(milliseconds))
            .ok_or_else(|| self.source.error(value.span(), message))
    }

    fn setting(&self, name: Spanned<String>, value: Value) -> Result<(String, String)> {
        let refuse = |message| Err(self.source.error(name.span(), message));
        let text = match value {
            Value::String(text) => text,
            Value::Integer(number) => number.to_string(),
            Value::Float(number) => format!("{number:?}"),
            Value::Boolean(truth) => truth.to_string(),
            _ => return refuse("a setting is a string, a number or a boolean; put this in quotes"),
        };
        if name.get_ref().contains('\0') || text.contains('\0') {
            return refuse("a setting cannot have a zero byte, where a C string would end");
        }
        Ok((name.into_inner(), text))
    }

    fn enclave(
        &self,
        table: tables::Function,
        product: u16,
        header: Range<usize>,
    ) -> Result<Settings> {
        if let Some(store) = &table.store {
            if let Some(span) = store.choice_of_place() {
                let message = "a function's store is kept in its node's folder; remove `place` \
                               and `file`";
                return Err(self.source.error(span, message));
            }
            if !table.state {
                let message = "this function has `store` but no state; add `state = true`";
                return Err(self.source.error(header, message));
            }
        }
        let mut usual = Settings {
            product,
            ..Settings::default()
        };
        if !table.state {
            usual.store.place = Place::None;
        }
        let enclave = Enclave {
            heap: table.heap,
            stack: table.stack,
            executors: None,
            sgx1_stacks: table.sgx1_stacks,
            product: table.product.map(Spanned::into_inner),
            store: table.store,
            allow: table.allow,
            fail: table.fail,
            read: table.read,
            write: table.write,
            environment: table.environment,
        };
        self.source.settings(enclave, usual)
    }
}

fn function_name_fault(name: &str) -> Option<String> {
    if cc::is_enclave_name(name) {
        return name_fault(name);
    }
    Some(format!(
        "{name:?} cannot name a function, as it cannot name an enclave; use a C identifier of up \
         to 63 ASCII characters, other than `host`"
    ))
}

fn option_fault(option: &str) -> Option<String> {
    let name = option.split_once('=').map_or(option, |(name, _)| name);
    let is_among = |names: &str| names.split(' ').any(|it| it == name);
    let fault = if option.contains('\0') {
        "has a zero byte"
    } else if is_among(OF_THE_COMMAND) {
        "is for the whole application; see `cleave deploy --help`"
    } else if is_among(OF_OTHER_OUTPUT) || option.starts_with("-o") {
        "would not build a function; remove it"
    } else {
        return None;
    };
    Some(format!("the option {option:?} {fault}"))
}
