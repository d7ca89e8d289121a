//! The report for a terminal.

use std::collections::BTreeSet;

use super::sizes::Origin;
use super::sources::Sources;
use super::{Enclave, Io, Report};
use crate::plan::{Boundary, Crossing, Place};

/// How many of the program's functions are listed by size.
const LARGEST: usize = 10;

pub fn lines(report: &Report, sources: &Sources) -> Vec<String> {
    if report.enclaves.is_empty() {
        return vec!["This program has no enclaves: nothing in it is protected.".into()];
    }
    let lines = vec![format!("Checked in {} mode.", report.mode)];
    let mut page = Page { lines, sources };
    for warning in &report.warnings {
        let remark = &warning.remark;
        page.place(0, &remark.place, &format!("warning: {}", remark.message));
    }
    for enclave in &report.enclaves {
        page.identity(enclave);
        page.boundary(&enclave.boundary);
        page.io(&enclave.io);
        page.sizes(enclave);
    }
    page.lines
}

struct Page<'a> {
    lines: Vec<String>,
    sources: &'a Sources,
}

impl Page<'_> {
    fn identity(&mut self, enclave: &Enclave) {
        self.lines.extend([
            String::new(),
            format!("Enclave \"{}\"", enclave.color),
            format!("  measurement  {}", enclave.measurement),
            format!("  image        {}", size(enclave.code_bytes)),
            format!("  heap         {}", size(enclave.heap_bytes)),
            format!("  stack        {}", size(enclave.stack_bytes)),
        ]);
        if enclave.lvi {
            self.lines.push("  hardened     against LVI".into());
        }
        if enclave.executors > 1 {
            self.lines
                .push(format!("  executors    {}", enclave.executors));
        }
        self.lines
            .extend(enclave.cautions().map(|it| format!("  caution      {it}")));
        if !enclave.links.is_empty() {
            self.lines
                .push(format!("  links        {}", enclave.links.join(", ")));
        }
    }

    fn boundary(&mut self, boundary: &Boundary) {
        self.heading(
            "Entries, where the host can start it",
            boundary.entries.len(),
        );
        for entry in &boundary.entries {
            let times = if entry.once { "once" } else { "repeatedly" };
            self.place(4, &entry.place, &format!("{}, {times}", entry.function));
            if !entry.returns.is_empty() {
                let types = entry.returns.join(", ");
                self.lines.push(format!("      can return {types}"));
            }
            for place in &entry.opened_at {
                self.place(6, place, "opened here");
            }
        }

        let inputs = boundary.distinct_inputs();
        self.heading("Inputs, which the host chooses", inputs.len());
        let mut shown = BTreeSet::new();
        for input in inputs {
            if shown.insert((&input.place.file, input.place.line)) {
                self.place(4, &input.place, &describe(input));
            } else {
                self.lines
                    .push(format!("    {}: {}", input.place, describe(input)));
            }
        }

        let releases = boundary.distinct_releases();
        self.heading("Releases, where secrets leave it", releases.len());
        for release in releases {
            let (what, to) = (describe(&release.crossing), release.to.join(" and "));
            let warning = if release.guards.is_empty() {
                ", unguarded"
            } else {
                ""
            };
            self.place(
                4,
                &release.crossing.place,
                &format!("{what}, to {to}{warning}"),
            );
            for guard in &release.guards {
                let side = &guard.decided_by;
                self.place(6, &guard.place, &format!("guard, decided by the {side}"));
            }
        }
    }

    fn io(&mut self, io: &Io) {
        let chain = |call: &str, chain: &[String]| format!("{call}: {}", chain.join(" > "));
        let relayed: Vec<_> = io
            .relayed
            .iter()
            .map(|c| chain(&c.call, &c.chain))
            .collect();
        let failing: Vec<_> = io
            .failing
            .iter()
            .map(|c| chain(&c.call, &c.chain))
            .collect();
        for (title, items) in [
            ("System calls that the host performs, and sees", &relayed),
            ("System calls that always fail", &failing),
            ("Paths that it may read", &io.read),
            ("Paths that it may write", &io.write),
            ("Environment variables that it sees", &io.environment),
            ("What holds of its sealed store", &io.store),
        ] {
            if !items.is_empty() {
                self.heading(title, items.len());
                self.lines
                    .extend(items.iter().map(|item| format!("    {item}")));
            }
        }
    }

    fn sizes(&mut self, enclave: &Enclave) {
        self.lines
            .extend([String::new(), "  Trusted size, in bytes".into()]);
        for origin in enclave.origins() {
            let (bytes, label) = (enclave.bytes_from(origin), origin.label());
            let count = enclave.functions_from(origin).count();
            self.lines
                .push(format!("  {bytes:9}  {label}, functions: {count}"));
            if origin == Origin::Program {
                let largest = enclave.functions_from(origin).take(LARGEST);
                self.lines
                    .extend(largest.map(|f| format!("  {:9}    {}", f.bytes, f.name)));
            }
        }
        let other = enclave.other_bytes();
        self.lines.push(format!("  {other:9}  data and padding"));
    }

    fn heading(&mut self, title: &str, count: usize) {
        self.lines
            .extend([String::new(), format!("  {title}: {count}")]);
    }

    fn place(&mut self, indent: usize, place: &Place, remark: &str) {
        self.lines.push(format!("{:indent$}{place}: {remark}", ""));
        if let Some(text) = self.sources.excerpt(place) {
            self.lines.push(format!("{:indent$}  | {text}", ""));
        }
    }
}

fn describe(crossing: &Crossing) -> String {
    format!("{} in {}", crossing.kind, crossing.function)
}

/// In the largest unit that it reaches, to a tenth.
pub fn size(bytes: u64) -> String {
    let units = [("GiB", 30), ("MiB", 20), ("KiB", 10)];
    let Some((unit, shift)) = units.into_iter().find(|(_, shift)| bytes >> shift > 0) else {
        return format!("{bytes} bytes");
    };
    let tenths = (u128::from(bytes) * 10 + (1 << (shift - 1))) >> shift;
    match tenths % 10 {
        0 => format!("{} {unit}", tenths / 10),
        tenth => format!("{}.{tenth} {unit}", tenths / 10),
    }
}
