//! What a crossing is, in the program's own terms.

use std::collections::HashMap;

use cleave_profile::{Crossing, Kind};
use serde::Serialize;

use crate::plan::{self, Place};
use crate::report::Report;

/// Crossings with the same name share a row.
#[derive(Clone, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Name {
    pub enclave: String,
    /// Empty unless it is at a line of source.
    pub file: String,
    pub line: usize,
    /// The function that has that line, or else what crosses.
    pub what: String,
}

impl Name {
    pub fn place(&self) -> Place {
        Place {
            file: self.file.clone(),
            line: self.line,
            ..Place::default()
        }
    }

    pub fn title(&self) -> String {
        match self.line {
            0 => self.what.clone(),
            line => format!("{}:{line} in {}", self.file, self.what),
        }
    }
}

pub struct Names<'a> {
    report: &'a Report,
    sites: HashMap<(usize, u32), &'a plan::Crossing>,
}

impl<'a> Names<'a> {
    pub fn new(report: &'a Report) -> Self {
        let mut sites = HashMap::new();
        for (index, enclave) in report.enclaves.iter().enumerate() {
            let releases = enclave.boundary.releases.iter().map(|it| &it.crossing);
            for crossing in releases.chain(&enclave.boundary.inputs) {
                sites.entry((index, crossing.site)).or_insert(crossing);
            }
        }
        Self { report, sites }
    }

    pub fn of(
        &self,
        Crossing {
            kind,
            enclave,
            site,
        }: Crossing,
    ) -> Name {
        let index = usize::from(enclave);
        let enclave = self
            .report
            .enclaves
            .get(index)
            .map_or("host", |it| &it.color);
        let (place, what) = match (kind, self.sites.get(&(index, site))) {
            (Kind::Call, _) => (None, cleave_image::name_of_row(site)),
            (Kind::Sent, _) => (None, format!("message {site} to it")),
            (Kind::Received, _) => (None, format!("message {site} from it")),
            (_, Some(crossing)) => (Some(&crossing.place), crossing.function.clone()),
            (_, None) => (None, "the start or end of an entry".into()),
        };
        Name {
            enclave: enclave.into(),
            file: place.map(|it| it.file.clone()).unwrap_or_default(),
            line: place.map_or(0, |it| it.line),
            what,
        }
    }
}
