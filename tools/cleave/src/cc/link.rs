//! The link: check and split the whole program, compile each part, and join them in one file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::Build;
use super::arguments::{Codegen, Input};
use super::by_hand::ENCLAVES;
use super::object_file::{PLACEHOLDER_CODE, PLACEHOLDER_DATA, UNITS};
use super::parts::{Bitcode, Code, Part};
use super::survey::Survey;
use crate::plan::{Diagnostic, Plan, Severity};
use crate::report::{Report, sources};
use crate::sarif::Rule;
use crate::toolchain::{self, AlreadyReported};
use crate::{diagnostics, symbols, terminal};

pub const USE_LLD: &str = "-fuse-ld=lld-22";

impl Build {
    pub(super) fn link(&self, inputs: &[Input], program: &Path) -> Result<()> {
        // A partial link only gathers objects. The check comes with the final one.
        if self.invocation.has("-r") {
            return toolchain::run(self.linker(&[], inputs).arg("-o").arg(program));
        }

        let survey = self.survey(inputs)?;
        let codegen = self.codegen_of(&survey);
        let is_whole = self.invocation.codegen.whole || codegen.is_some_and(|it| it.whole);
        ensure!(
            !is_whole || codegen.is_some() && !self.is_shared(),
            "--whole makes a program from source that `cleave cc` has compiled; give it some, or for a \
             library use --color"
        );
        let mut report = Report {
            mode: if is_whole {
                "whole"
            } else {
                self.invocation.mode()
            }
            .into(),
            ..Report::default()
        };
        ensure!(
            !is_whole || survey.by_hand.is_empty(),
            "--whole leaves no host code to load other enclaves; remove it, or their objects"
        );
        let mut parts = Vec::new();
        if let Some(mut codegen) = codegen {
            codegen.whole = is_whole;
            let mut plan = self.split(&survey, codegen, self.scratch.path(), None)?;
            report.sources = sources::list(&mut plan);
            report.warnings = plan.diagnostics;
            for (index, plan) in plan.enclaves.into_iter().enumerate() {
                let path = self.scratch.path().join(format!("enclave-{index}.bc"));
                let bitcode = Bitcode { path, codegen };
                let code = if is_whole {
                    let rest = self.inputs_of_image(inputs)?;
                    Code::Whole { bitcode, rest }
                } else {
                    Code::Sliced(bitcode)
                };
                parts.push(Part { plan, code });
            }
        }
        for (index, enclave) in survey.by_hand.iter().enumerate() {
            parts.push(self.prepare_by_hand(index, enclave)?);
        }
        if let Some(guests) = &self.invocation.guests {
            ensure!(parts.is_empty(), "--guests cannot be beside other enclaves");
            parts = super::guests::read(guests, &mut report)?;
        }
        let mut objects;
        (objects, report.enclaves) =
            self.compile_parts(codegen.filter(|_| !is_whole), parts, program)?;
        objects.push(self.scratch_file("report.o", &report.to_object()?)?);

        let mut linker = self.linker(&objects, if is_whole { &[] } else { inputs });
        if !report.enclaves.is_empty() {
            linker.args(cleave_image::host_link_args(&self.library));
        }
        // Not before this link, which alone has the host runtime.
        if let Some(main) = (self.invocation.host_main).or(is_whole.then_some("cleave_host_main")) {
            linker.arg(format!("-Wl,--defsym=main={main}"));
        }
        for option in self.placeholder_options()? {
            linker.arg("-Xlinker").arg(option);
        }
        // lld writes to a temporary file and renames it.
        toolchain::run(linker.arg("-o").arg(program))
    }

    /// The placeholders are still among the inputs. The real definitions come first and win; the
    /// survey has refused true duplicates; and a use of a discarded placeholder is an error.
    pub(super) fn placeholder_options(&self) -> Result<Vec<OsString>> {
        let script = format!(
            "SECTIONS {{ /DISCARD/ : {{ *({PLACEHOLDER_CODE} {PLACEHOLDER_DATA} {UNITS} {ENCLAVES}) }} }} \
             INSERT AFTER .text;"
        );
        let script = self.scratch_file("placeholders.ld", script.as_bytes())?;
        Ok(vec![
            "--allow-multiple-definition".into(),
            joined("--script=", &script),
        ])
    }

    pub(super) fn linker<'a>(
        &self,
        first: &[PathBuf],
        inputs: impl IntoIterator<Item = &'a Input>,
    ) -> Command {
        let mut clang = self.invocation.clang();
        clang
            .arg(USE_LLD)
            // Version scripts are written for GNU ld, which lets them name what is not defined.
            .arg("-Wl,--undefined-version")
            .args(&self.invocation.options)
            .args(first);
        for input in inputs {
            match input {
                // Given to the linker directly, so that clang cannot take it for a source.
                Input::File(path) => clang.arg("-Xlinker").arg(path),
                Input::Library(name) => clang.arg(format!("-l{name}")),
                Input::LinkerOption(option) => clang.arg(format!("--for-linker={option}")),
                Input::Source(_) => unreachable!("sources are compiled before the link"),
            };
        }
        clang
    }

    pub(super) fn is_shared(&self) -> bool {
        let options = ["-shared", "--shared", "-Bshareable"];
        self.invocation.tells_linker(&options) || options.iter().any(|o| self.invocation.has(o))
    }

    /// The parts mix code from all files, so they get the most that any file asked for.
    pub(super) fn codegen_of(&self, survey: &Survey) -> Option<Codegen> {
        let each = survey.units.iter().map(|unit| unit.codegen);
        let mut all = each.reduce(|one, other| Codegen {
            level: one.level.max(other.level),
            debug_info: one.debug_info || other.debug_info,
            whole: one.whole || other.whole,
        })?;
        all.debug_info |= self.invocation.debug;
        Some(all)
    }

    /// Leaves the bitcode of each part in `folder`, if the program is accepted.
    pub(super) fn split(
        &self,
        survey: &Survey,
        codegen: Codegen,
        folder: &Path,
        by_hand: Option<&str>,
    ) -> Result<Plan> {
        let mut split = Command::new(self.library.join("cleave-split"));
        split.arg(joined("--out=", folder));
        for (name, symbols) in [
            ("exports", &survey.exports),
            ("offered", &survey.offered),
            ("natives", &survey.natives),
        ] {
            let lines: String = symbols.iter().flat_map(|symbol| [symbol, "\n"]).collect();
            let list = self.scratch_file(name, lines.as_bytes())?;
            split.arg(joined(&format!("--{name}="), &list));
        }
        split.arg(format!("--mode={}", self.invocation.mode()));
        if codegen.debug_info {
            split.arg("--keep-debug-info");
        }
        split.args(self.invocation.debug.then_some("--keep-frames"));
        split.args(self.invocation.lvi.then_some("--lvi"));
        split.args(codegen.whole.then_some("--whole"));
        split.args(by_hand.map(|name| format!("--by-hand={name}")));

        for (index, unit) in survey.units.iter().enumerate() {
            split.arg(self.scratch_file(&format!("unit-{index}.bc"), &unit.bitcode)?);
        }

        let output = toolchain::capture(&mut split)?;
        terminal::show(&output.stderr);
        let json = std::fs::read(folder.join("plan.json"));
        let mut plan: Plan =
            serde_json::from_slice(&json.context("cleave-split wrote no plan")?)
                .context("cleave-split is from another version of Cleave; run `make`")?;
        symbols::demangle(plan.names_mut())?;
        self.show_diagnostics(plan.diagnostics.clone())?;
        ensure!(output.status.success(), "cleave-split failed");
        Ok(plan)
    }

    fn show_diagnostics(&self, mut found: Vec<Diagnostic>) -> Result<()> {
        let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
        let mut options = self.invocation.options.iter();
        let strictness = options.rfind(|option| ["-Werror", "-Wno-error"].contains(&&***option));
        if self.invocation.has("-w") {
            found.retain(is_error);
        } else if strictness.is_some_and(|option| option == "-Werror") {
            for diagnostic in &mut found {
                diagnostic.severity = Severity::Error;
            }
        }
        terminal::show(diagnostics::render(&found, terminal::has_color()).as_bytes());
        let is_refused = found.iter().any(is_error);
        self.findings.add(Rule::Colors, found);
        ensure!(!is_refused, AlreadyReported);
        Ok(())
    }
}

fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}
