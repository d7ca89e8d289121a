//! The report as one page, with no scripts and nothing to load. Every value passes through the
//! template's escaping; anchors and classes are made of numbers alone.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, UndefinedBehavior, context, escape_formatter};
use serde::Serialize;

use super::sources::{Sources, Text};
use super::{Enclave, Report, text};
use crate::plan::{Guard, Place};
use crate::source_text;
use crate::terminal::printable;

const PAGE: &str = concat!(
    include_str!("page/head.html"),
    "<style>\n",
    include_str!("page/style.css"),
    "</style>\n",
    include_str!("page/body.html"),
);

/// Lines left open round those that concern an enclave, and the fewest that are worth folding.
const CONTEXT: usize = 3;
const SHORTEST_FOLD: usize = 8;

pub fn render(program: &str, report: &Report, sources: &Sources) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_syntax(
        SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build()?,
    );
    environment.set_formatter(|out, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => escape_formatter(out, state, &printable(text).into()),
        _ => escape_formatter(out, state, value),
    });
    environment.add_filter("size", text::size);

    let mut listing = Listing::new(sources);
    let numbered = report.enclaves.iter().enumerate();
    let enclaves: Vec<_> = numbered
        .map(|(index, each)| listing.enclave(index, each))
        .collect();
    let warnings: Vec<_> = (report.warnings.iter().enumerate())
        .map(|(number, warning)| {
            let id = format!("w{number}");
            let at = listing.mark(&warning.remark.place, "warning", &id);
            context! { id, at, message => &warning.remark.message, help => &warning.help }
        })
        .collect();
    let values =
        context! { program, mode => &report.mode, enclaves, warnings, files => listing.files() };
    // The name's extension turns the escaping on.
    Ok(environment.render_named_str("report.html", PAGE, values)?)
}

/// What is known of one line of source.
#[derive(Clone, Default, Serialize)]
struct Line {
    number: usize,
    text: String,
    /// The positions of the enclaves that run some of it.
    enclaves: BTreeSet<usize>,
    shared: bool,
    /// From what happens here to the id of its first row in the lists.
    marks: BTreeMap<&'static str, String>,
}

impl Line {
    fn is_notable(&self) -> bool {
        !self.enclaves.is_empty() || !self.marks.is_empty()
    }
}

/// The source, which gathers tints and marks as the lists that refer to it are made.
struct Listing<'a> {
    sources: &'a Sources,
    /// The number and lines of each file.
    files: BTreeMap<&'a str, (usize, Vec<Line>)>,
}

impl<'a> Listing<'a> {
    fn new(sources: &'a Sources) -> Self {
        let files = sources.0.iter().enumerate().map(|(index, (name, text))| {
            let lines = match text {
                Text::Found { lines, .. } => &lines[..],
                _ => &[],
            };
            let lines = lines.iter().zip(1..).map(|(line, number)| Line {
                number,
                text: source_text::shown(line),
                ..Line::default()
            });
            (name.as_str(), (index, lines.collect()))
        });
        Self {
            sources,
            files: files.collect(),
        }
    }

    fn enclave(&mut self, index: usize, enclave: &Enclave) -> Value {
        self.tint(index, enclave);
        let boundary = &enclave.boundary;
        let id = |letter, number| format!("e{index}{letter}{number}");

        let mut releases = Vec::new();
        for (number, release) in boundary.distinct_releases().into_iter().enumerate() {
            let (id, crossing) = (id('r', number), &release.crossing);
            let guards: Vec<_> = (release.guards.iter())
                .map(|guard| {
                    context! {
                        at => self.mark(&guard.place, "guard", &id),
                        by_enclave => guard.is_enclaves(),
                    }
                })
                .collect();
            releases.push(context! {
                at => self.mark(&crossing.place, "release", &id),
                id, guards,
                kind => &crossing.kind,
                function => &crossing.function,
                to => release.to.join(" and "),
                is_held => release.guards.iter().any(Guard::is_enclaves),
            });
        }
        let mut entries = Vec::new();
        for (number, entry) in boundary.entries.iter().enumerate() {
            let id = id('n', number);
            let openings = entry.opened_at.iter();
            let opened: Vec<_> = openings
                .map(|place| self.mark(place, "opens", &id))
                .collect();
            let at = self.mark(&entry.place, "entry", &id);
            entries
                .push(context! { id, at, opened, function => &entry.function, once => entry.once, returns => &entry.returns });
        }
        let mut inputs = Vec::new();
        for (number, input) in boundary.distinct_inputs().into_iter().enumerate() {
            let id = id('i', number);
            let label = match &*input.kind {
                "direction" => "direction",
                "token" => "token",
                _ => "input",
            };
            let at = self.mark(&input.place, label, &id);
            inputs
                .push(context! { id, at, label, kind => &input.kind, function => &input.function });
        }
        let origins = enclave.origins().map(|origin| {
            context! {
                label => origin.label(),
                bytes => enclave.bytes_from(origin),
                functions => Serde(Vec::from_iter(enclave.functions_from(origin))),
            }
        });
        context! {
            index, releases, entries, inputs,
            origins => Vec::from_iter(origins),
            other_bytes => enclave.other_bytes(),
            io => Serde(&enclave.io),
            color => &enclave.color,
            measurement => &enclave.measurement,
            code_bytes => enclave.code_bytes,
            heap_bytes => enclave.heap_bytes,
            lvi => enclave.lvi,
            stack_bytes => enclave.stack_bytes,
            cautions => Vec::from_iter(enclave.cautions()),
            links => enclave.links.join(", "),
        }
    }

    fn tint(&mut self, index: usize, enclave: &Enclave) {
        for span in &enclave.boundary.spans {
            let Some((_, lines)) = self.files.get_mut(&*span.place.file) else {
                continue;
            };
            let first = span.place.line.saturating_sub(1);
            for line in lines.iter_mut().take(span.last).skip(first) {
                line.enclaves.insert(index);
                line.shared |= span.shared;
            }
        }
    }

    /// Labels a line with a link to the row `id`, and describes the way back.
    fn mark(&mut self, place: &Place, label: &'static str, id: &str) -> Value {
        let anchor = self.files.get_mut(&*place.file).and_then(|(file, lines)| {
            let line = lines.get_mut(place.line.checked_sub(1)?)?;
            line.marks.entry(label).or_insert_with(|| id.to_owned());
            Some(format!("f{file}-{}", line.number))
        });
        context! { anchor, name => place.to_string(), text => self.sources.excerpt(place) }
    }

    fn files(&self) -> Vec<Value> {
        let describe = |(&name, (index, lines)): (&&str, &(usize, Vec<Line>))| {
            context! {
                name,
                index => *index,
                gap => self.sources.0[name].gap(),
                total => lines.len(),
                tinted => lines.iter().filter(|line| !line.enclaves.is_empty()).count(),
                blocks => fold(lines),
            }
        };
        self.files.iter().map(describe).collect()
    }
}

/// Cuts a file into stretches, and folds those that are far from any enclave.
fn fold(lines: &[Line]) -> Vec<Value> {
    let is_near = |line: &Line| {
        let from = line.number.saturating_sub(1 + CONTEXT);
        let to = lines.len().min(line.number + CONTEXT);
        lines[from..to].iter().any(Line::is_notable)
    };
    let stretches = lines.chunk_by(|one, next| is_near(one) == is_near(next));
    let describe = |stretch: &[Line]| {
        context! {
            folded => !is_near(&stretch[0]) && stretch.len() >= SHORTEST_FOLD,
            lines => Serde(stretch),
        }
    };
    stretches.map(describe).collect()
}
