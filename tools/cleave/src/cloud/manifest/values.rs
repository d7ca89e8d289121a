//! The kinds of value that several of a manifest's keys have.

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::RangeInclusive;

use anyhow::Result;
use cleave_cloud_wire::charter::is_name;
use toml::Spanned;

use super::Reader;
use super::tables::Any;
use crate::settings::source::{List, suggestion};

/// An error lists the names that it could have been, unless they are more than this.
const MOST_LISTED: usize = 12;

impl Reader<'_> {
    pub(super) fn number<T>(
        &self,
        key: &str,
        value: &Any,
        range: RangeInclusive<T>,
    ) -> Result<Option<T>>
    where
        T: TryFrom<i64> + PartialOrd + Display,
    {
        let Some(value) = value else {
            return Ok(None);
        };
        let number = (value.get_ref().as_integer()).and_then(|it| T::try_from(it).ok());
        if number.as_ref().is_some_and(|it| range.contains(it)) {
            return Ok(number);
        }
        let (least, most) = range.into_inner();
        let message = format!("`{key}` must be a whole number from {least} to {most}");
        Err(self.source.error(value.span(), &message))
    }

    /// A list in which nothing comes twice.
    pub(super) fn set(
        &self,
        items: List,
        fault: impl Fn(&str) -> Option<String>,
    ) -> Result<Vec<String>> {
        let mut seen = HashSet::new();
        let check = |item: &Spanned<String>| {
            if !seen.insert(item.get_ref().clone()) {
                let message = format!("{:?} is in this list twice", item.get_ref());
                return Err(self.source.error(item.span(), &message));
            }
            self.source.checked(item.clone(), &fault)
        };
        items.iter().map(check).collect()
    }

    /// The items of a list that needs some.
    pub(super) fn filled(&self, list: Spanned<List>, remedy: &str) -> Result<List> {
        if list.get_ref().is_empty() {
            let message = format!("this list is empty; {remedy}");
            return Err(self.source.error(list.span(), &message));
        }
        Ok(list.into_inner())
    }

    pub(super) fn file_fault(&self, path: &str) -> Option<String> {
        match self.folder.join(path).metadata() {
            Ok(found) if found.is_dir() => Some(format!("{path:?} is a folder; name a file")),
            Ok(_) => None,
            Err(error) => Some(format!(
                "cannot find {path:?} from the manifest's folder: {error}"
            )),
        }
    }
}

pub fn name_fault(name: &str) -> Option<String> {
    (!is_name(name))
        .then(|| format!("{name:?} is not a name; use 1 to 63 ASCII letters, digits, '-' and '_'"))
}

/// Says that `name` is not among the `known` things of its kind.
pub fn unknown(kind: &str, name: &str, known: &[&str]) -> String {
    let mut advice = suggestion(name, known.iter().copied());
    if advice.is_empty() && known.len() <= MOST_LISTED {
        advice = format!("; the manifest has: {}", known.join(", "));
    }
    format!("there is no {kind} {name:?}{advice}")
}
