//! Everything that reads a source file.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::arguments::{Input, Source, Stage};
use super::{Build, object_file, output};
use crate::toolchain;

/// Bitcode is the same at every `-O`, and untouched by LLVM, so that verdicts are too.
const UNOPTIMISED_BITCODE: [&str; 9] = [
    "-O2",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-disable-lifetime-markers",
    "-g",
    "-Xclang",
    "-gsrc-hash=sha256",
    "-emit-llvm",
];

impl Build {
    /// `-E`, `-M`, `-fsyntax-only` and `-S`, whose output holds no bitcode.
    pub(super) fn run_clang_alone(&self) -> Result<()> {
        self.invocation.sources().try_for_each(require_file)?;
        let mut clang = self.front_end();
        self.add_users_codegen(&mut clang);
        if self.invocation.stage == Stage::Assembly {
            ensure!(
                self.invocation.color.is_none(),
                "-S makes host code, which cannot have a color; remove --color, or use -c"
            );
            clang.arg("-fplugin-arg-cleave-native");
        }
        for input in &self.invocation.inputs {
            match input {
                Input::Source(source) => clang.args(["-x", source.language]).arg(&source.path),
                Input::File(path) => clang.args(["-x", "none"]).arg(path),
                Input::Library(_) | Input::LinkerOption(_) => continue,
            };
        }
        if let Some(output) = &self.invocation.output {
            clang.arg("-o").arg(output);
        }
        self.run_front_end(&mut clang)
    }

    pub(super) fn compile(&self, source: &Source, object: &Path) -> Result<()> {
        ensure!(
            !source.is_header(),
            "{} is a header, and precompiled headers would lose their colors; \
             name only source files",
            source.path.display()
        );
        require_file(source)?;
        let mut clang = self.front_end();
        self.name_dependency_file(&mut clang, source);
        clang.args(["-c", "-x", source.language]).arg(&source.path);
        if source.is_assembly() {
            self.add_users_codegen(&mut clang);
            return self.run_front_end(clang.arg("-o").arg(object));
        }

        // Any function may end up in an enclave, where no frame may step over a stack's guard.
        clang.arg("-fstack-clash-protection");
        // These name the class at each virtual call, and mean nothing in C.
        clang.args([
            "-Xclang",
            "-fwhole-program-vtables",
            "-Xclang",
            "-flto-unit",
        ]);
        let bitcode = tempfile::NamedTempFile::new_in(&self.scratch)?.into_temp_path();
        self.run_front_end(clang.args(UNOPTIMISED_BITCODE).arg("-o").arg(&bitcode))?;
        output::write(
            object,
            &object_file::wrap(&bitcode, self.invocation.codegen)?,
        )
    }

    fn front_end(&self) -> Command {
        let mut plugin = OsString::from("-fplugin=");
        plugin.push(self.library.join("cleave-plugin.so"));
        let mut clang = toolchain::clang();
        // Ours comes first: another `cleave.h` on the path could define the colors away.
        clang.arg("-I").arg(self.library.join("include"));
        clang.arg(plugin).args(&self.invocation.options);
        if let Some(color) = &self.invocation.color {
            clang.arg(format!("-fplugin-arg-cleave-color={color}"));
        }
        // These come last, so that no -U undoes them. The second keeps glibc's inline functions
        // out, which would otherwise make the bitcode depend on -O.
        clang.args(["-D__CLEAVE__", "-D__NO_INLINE__"]);
        match self.invocation.codegen.level_option() {
            "-O0" => clang.arg("-U__OPTIMIZE__"),
            "-Os" | "-Oz" => clang.arg("-D__OPTIMIZE_SIZE__"),
            _ => &mut clang,
        };
        clang
    }

    fn add_users_codegen(&self, clang: &mut Command) {
        let codegen = self.invocation.codegen;
        clang.arg(codegen.level_option());
        clang.arg(if codegen.debug_info { "-g" } else { "-g0" });
    }

    /// clang would name the file, and the target in it, after our temporary output.
    fn name_dependency_file(&self, clang: &mut Command, source: &Source) {
        let invocation = &self.invocation;
        if !invocation.has_prefix("-MD -MMD -Wp,-MD, -Wp,-MMD,") {
            return;
        }
        let chosen = invocation.output.clone();
        let target = chosen.unwrap_or_else(|| source.object_name());
        if !invocation.has_prefix("-MF -Wp,-MD, -Wp,-MMD,") {
            clang.arg("-MF").arg(target.with_extension("d"));
        }
        if !invocation.has_prefix("-MT -MQ") {
            clang.arg("-MQ").arg(target);
        }
    }
}

/// clang would follow its own error with "no input files".
fn require_file(source: &Source) -> Result<()> {
    if source.path != Path::new("-") {
        let name = source.path.display();
        let file = (source.path.metadata()).with_context(|| format!("cannot read {name}"))?;
        ensure!(!file.is_dir(), "{name} is a folder; name a source file");
    }
    Ok(())
}
