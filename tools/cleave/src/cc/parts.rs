//! Compiles the parts of a split program: the host's code, and an image for each enclave.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use cleave_image::{Bundle, Image, Kind, Spec};

use super::arguments::Codegen;
use super::{Build, in_parallel, output};
use crate::identity::keys;
use crate::report::{self, sizes};
use crate::settings::{self, Settings};
use crate::{plan, symbols, toolchain};

/// The splitter has marked each function. This is for assembly.
const HARDENED: &[&str] = &[
    "-fPIE",
    "-mlvi-hardening",
    "-mllvm",
    "-x86-experimental-lvi-inline-asm-hardening",
];

/// An enclave that is yet to be compiled.
pub struct Part {
    pub plan: plan::Enclave,
    pub code: Code,
}

/// `rest` is the linker's arguments for its native code.
pub enum Code {
    Sliced(Bitcode),
    Whole {
        bitcode: Bitcode,
        rest: Vec<OsString>,
    },
    ByHand {
        bitcode: Bitcode,
        rest: Vec<OsString>,
    },
    Guest {
        object: PathBuf,
        rest: Vec<OsString>,
        is_whole: bool,
    },
}

pub struct Bitcode {
    pub path: PathBuf,
    pub codegen: Codegen,
}

impl Part {
    fn is_by_hand(&self) -> bool {
        matches!(self.code, Code::ByHand { .. })
    }
}

impl Build {
    /// The objects to link, and what they hold. Parts that are written by hand come last.
    pub(super) fn compile_parts(
        &self,
        host: Option<Codegen>,
        parts: Vec<Part>,
        program: &Path,
    ) -> Result<(Vec<PathBuf>, Vec<report::Enclave>)> {
        let model = if self.is_shared() { "-fPIC" } else { "-fPIE" };
        let bitcode = self.scratch.path().join("host.bc");
        let compile_host =
            || (host.map(|it| self.compile_part(&bitcode, it, &[model]))).transpose();
        // Settings are not read, so that a build system's probes pass beside any cleave.toml.
        if parts.is_empty() {
            return Ok((Vec::from_iter(compile_host()?), Vec::new()));
        }

        let colors: Vec<_> = parts.iter().map(|part| &*part.plan.color).collect();
        for (index, color) in colors.iter().enumerate() {
            ensure!(
                !colors[..index].contains(color),
                "two enclaves are called \"{color}\"; give --enclave all the files of one in one \
                 command, and a name that is not also a color"
            );
        }
        let by_hand = parts.iter().filter(|part| part.is_by_hand());
        let parties: Vec<_> = by_hand.map(|part| &*part.plan.color).collect();
        let settings = match &self.invocation.fixed_settings {
            Some(fixed) => fixed.clone(),
            None => settings::read(self.invocation.settings.as_deref(), &colors)?,
        };
        let key = || {
            self.invocation
                .key
                .as_deref()
                .map_or_else(keys::development, keys::read)
        };
        let ((host, key), images) = rayon::join(
            || rayon::join(compile_host, key),
            || {
                in_parallel(&parts, |index, part| {
                    let kind = match &part.code {
                        Code::Sliced(_) => Kind::Sliced,
                        Code::Whole { rest, .. } => Kind::Whole(rest),
                        &Code::Guest {
                            ref rest, is_whole, ..
                        } => Kind::Guest { rest, is_whole },
                        Code::ByHand { rest, .. } => Kind::ByHand {
                            rest,
                            parties: &parties,
                            first: parts.len() - parties.len(),
                        },
                    };
                    self.build_image((index, parts.len()), part, kind, &settings[index])
                })
            },
        );
        let mut objects = Vec::from_iter(host?);
        let (mut images, functions): (Vec<_>, Vec<_>) = images?.into_iter().unzip();
        for image in images.iter_mut().filter(|_| self.invocation.debug) {
            write_debug_file(image, program)?;
        }
        let mut bundle = Bundle::assemble(&images, &cleave_image::loader(&self.library)?);
        bundle.sign(self.invocation.security_version, &key?)?;
        let embedded = cleave_image::embed(&bundle, &images)?;
        objects.push(self.scratch_file("images.o", &embedded)?);

        let summaries = parts
            .into_iter()
            .zip(&images)
            .zip(settings)
            .zip(functions)
            .enumerate();
        let summaries =
            summaries.map(
                |(index, (((part, image), settings), functions))| report::Enclave {
                    by_hand: part.is_by_hand(),
                    color: part.plan.color,
                    measurement: hex::encode(bundle.measurement(index)),
                    code_bytes: image.code_bytes,
                    heap_bytes: settings.limits.heap,
                    stack_bytes: settings.limits.stack,
                    executors: settings.limits.executors,
                    lvi: self.invocation.lvi,
                    debug_file: image.debug_file.clone(),
                    links: (image.links.iter())
                        .map(|&peer| images[peer].color.clone())
                        .collect(),
                    boundary: part.plan.boundary,
                    io: report::Io::new(
                        &image.calls,
                        settings.permissions,
                        image.has_store.then_some(&settings.store),
                    ),
                    functions,
                },
            );
        Ok((objects, summaries.collect()))
    }

    fn build_image(
        &self,
        (index, enclaves): (usize, usize),
        part: &Part,
        kind: Kind<'_>,
        settings: &Settings,
    ) -> Result<(Image, Vec<sizes::Function>)> {
        let (options, library) = if self.invocation.lvi {
            (HARDENED, self.library.join("lvi"))
        } else {
            (&["-fPIE"][..], self.library.clone())
        };
        let (object, debug_info) = match &part.code {
            Code::Guest { object, .. } => (object.clone(), self.invocation.debug),
            Code::Sliced(bitcode) | Code::Whole { bitcode, .. } | Code::ByHand { bitcode, .. } => {
                let object = self.compile_part(&bitcode.path, bitcode.codegen, options)?;
                (object, bitcode.codegen.debug_info)
            }
        };
        let spec = Spec {
            color: &part.plan.color,
            index,
            links: &part.plan.links,
            limits: settings.limits,
            permissions: &settings.permissions,
            store: &settings.store,
            uses: &part.plan.uses,
            has_threads: part.plan.has_threads,
            enclaves,
            product: settings.product,
            is_debug: self.invocation.debug,
            is_hardened: self.invocation.lvi,
            choice_of_gcc: &self.invocation.choice_of_gcc(),
            kind,
        };
        let mut image = cleave_image::build(&object, &spec, &library).or_else(|error| {
            let mut message = error.to_string();
            symbols::demangle([&mut message])?;
            bail!(message)
        })?;
        symbols::demangle(image.calls.iter_mut().flat_map(|call| &mut call.chain))?;
        let functions = sizes::measure(&image, &object, &library)?;
        image.for_debuggers.take_if(|_| !debug_info);
        Ok((image, functions))
    }

    /// Options such as `-march` need not be repeated: each function's attributes hold them.
    fn compile_part(&self, bitcode: &Path, codegen: Codegen, options: &[&str]) -> Result<PathBuf> {
        let object = bitcode.with_extension("o");
        let mut clang = toolchain::clang();
        clang.args(["-c", "-ffunction-sections", "-fdata-sections"]);
        clang.arg(codegen.level_option()).args(options);
        if self.invocation.debug {
            // A function must have made its frame before it can fault, and know on which line.
            clang.args([
                "-mllvm",
                "-enable-shrink-wrap=false",
                "-mllvm",
                "-enable-tail-merge=false",
            ]);
        }
        toolchain::run(clang.arg(bitcode).arg("-o").arg(&object))?;
        Ok(object)
    }
}

/// Debuggers and profilers need the symbols in a file of their own.
fn write_debug_file(image: &mut Image, program: &Path) -> Result<()> {
    let mut path = std::path::absolute(program)
        .context("cannot find the current folder")?
        .into_os_string();
    path.push(format!(".{}.debug", image.color));
    output::write(
        path.as_ref(),
        &image.for_debuggers.take().unwrap_or_default(),
    )?;
    image.debug_file = Some(path.into());
    Ok(())
}
